"""Systems and pairs: from sympy objects, from text and from the catalogue."""

from symlax.systems.builtin import catalogue
from symlax.systems.change import Change, Substitution, change_variables
from symlax.systems.constructors import (
    field_system,
    hamiltonian_system,
    lagrangian_system,
    ode_system,
    poisson_system,
)
from symlax.systems.files import SystemFile, read_file, read_system
from symlax.systems.model import Equation, Jet, System
from symlax.systems.pair import Pair, lam
from symlax.systems.parse import parse_equation, parse_expression
from symlax.systems.sources import as_system
from symlax.systems.statement import system_from_dict
from symlax.systems.tables import (
    PairParts,
    matrix_from_rows,
    matrix_to_rows,
    pair_from_dict,
    pair_names,
    pair_to_dict,
    system_to_dict,
)
from symlax.systems.text import to_text

__all__ = [
    "Change",
    "Equation",
    "Jet",
    "Pair",
    "PairParts",
    "Substitution",
    "System",
    "SystemFile",
    "as_system",
    "catalogue",
    "change_variables",
    "field_system",
    "hamiltonian_system",
    "lagrangian_system",
    "lam",
    "matrix_from_rows",
    "matrix_to_rows",
    "ode_system",
    "pair_from_dict",
    "pair_names",
    "pair_to_dict",
    "parse_equation",
    "parse_expression",
    "poisson_system",
    "read_file",
    "read_system",
    "system_from_dict",
    "system_to_dict",
    "to_text",
]
