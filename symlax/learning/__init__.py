"""From trajectories to a Hamiltonian: a network H(q, p; parameters), then a formula.

trajectories   a table -> orbits, sorted and checked
windows        orbits -> Hamilton's equations in weak form, with no derivative of the data
selection      windows -> the settings that predict best what was left out
features       windows and settings -> a network, by one linear solve
adam           windows -> a network, by the recipe of Han et al.
assembly       networks -> a model, with its zero of energy and its range
model          a model -> energies and their spread; in analysis, Taylor series and errors
field          a model -> a vector field for the chaos tools
formula        windows -> a few terms with exact coefficients, or nothing
"""
