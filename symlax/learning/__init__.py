"""From trajectories to a law: a network H(q, p; parameters), and a formula.

course         the order of all these steps, with momenta and without
trajectories   a table -> orbits, sorted and checked; in angles, unwrapped
coverage       orbits -> whether they can fix a law at all
windows        orbits -> Hamilton's equations in weak form, with no derivative of the data
selection      windows -> the settings that predict best what was left out
features       windows and settings -> a network, by one linear solve
adam           windows -> a network, by the recipe of Han et al.
assembly       networks -> a model, with its zero of energy and its range
model          a model -> energies and their spread; in analysis, Taylor series and errors
field          a model -> a vector field for the chaos tools
formula        windows -> the best few terms of H, with exact coefficients, and a verdict
splines        positions -> smooth curves, with their errors
action         curves and terms -> Lagrange's equations in weak form, weighted by their errors
lagrangian     those equations -> the best few terms of L and of friction, in rounds
proposals      one round -> sets of terms, each by the sparse regression in choice
scrutiny       the best set -> the terms that the data fix, and any doubt
coefficients   those terms -> a fit, with margins
series         a fit of H or L -> whether it may be a Taylor series cut short
momenta        that fit -> exact terms, momenta, and Hamilton's equations without friction
mechanics      exact terms -> the Hamiltonian and the accelerations, in symbols
"""
