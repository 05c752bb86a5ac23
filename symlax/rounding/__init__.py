"""From a numerical solution to an exact pair, with no guessing of digits.

gauge        conjugate to a basis in which most entries vanish
sparsify     slide along the family until no further entry can vanish
elimination  solve what is left exactly; the numbers only say which branch to follow
curves       parametrise the last relations, or keep them as a spectral curve
specialise   give values to all parameters but λ
tidy         choose λ and the diagonal gauge so that the pair is short
"""
