"""From a numerical solution to an exact pair, with no guessing of digits.

gauge         conjugate to a basis in which most entries vanish
sparsify      slide along the family until no further entry can vanish
exact         solve what is left exactly; the numbers only say which branch to follow
specialise    give values to all parameters but λ
tidy          choose λ and the diagonal gauge so that the pair is short
textbook      return to the user's variables, in the basis that reads best
grouping      write each entry as narrowly as it can be
coefficients  the values on which `tidy` and `grouping` try their changes
learned       the same for a pair that was learned from samples
"""
