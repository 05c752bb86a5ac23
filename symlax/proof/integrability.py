"""The claim that a mechanical system is integrable, for every verb that makes it."""

from __future__ import annotations

from collections.abc import Sequence

from symlax.algebra import Element, Point
from symlax.errors import InputError
from symlax.proof.assumptions import (
    check_brackets,
    check_form,
    check_one_component,
)
from symlax.proof.casimirs import with_casimirs
from symlax.proof.kinks import check_no_kink
from symlax.proof.liouville import Count, PhaseSpace
from symlax.systems.kinds import MECHANICS


def best_count(space: PhaseSpace, integrals: Sequence[Element]) -> Count:
    """How far these integrals go, with H and the Casimirs. If it is enough, that is a proof.

    Raises Undecided where the constraints may have a component that the ring does not cover,
    or an integral may jump.
    """
    ring = space.ring
    space.system.kind.require("A count of integrals", MECHANICS)
    check_form(space.system)
    check_brackets(ring)
    check_one_component(ring)
    known = [*integrals, *([] if space.hamiltonian is None else [space.hamiltonian])]
    if (false := next((f for f in known if ring.d_t(f)), None)) is not None:
        raise InputError(f"{ring.to_sympy(false)} is not an integral of motion.")
    count = space.count(known, Point(ring))
    if not count.enough and space.poisson is not None:
        known = with_casimirs(space, known)
        point = Point(ring)
        count = space.count(known, point)
        count = count if count.enough else space.count_noncommuting(known, point) or count
    if count.enough:
        check_no_kink(ring, count.chosen)
    return count


def counted(space: PhaseSpace, count: Count) -> str:
    """What there is and what is needed, as the object of a sentence."""
    number, dimension = len(count.chosen), space.dimension
    text = f"{number} independent integral{'' if number == 1 else 's'}"
    if space.poisson is None:
        lacking = "" if space.system.brackets is None else " on the constraint surface"
        return (
            f"{text}. Without a Poisson bracket{lacking}, a state of {dimension} dimensions needs "
            f"{space.needed}"
        )
    casimirs = dimension - 2 * space.degrees_of_freedom
    rank = f"{dimension} dimensions"
    rank += f" and a bracket of rank {dimension - casimirs}" if casimirs else ""
    if not count.commute:
        return (
            f"{text}, whose brackets are functions of them. The state has {rank}. The flows of "
            f"{count.flows} of their functions keep them all, and {number} + {count.flows} = "
            f"{dimension}"
        )
    text += " in involution, which means that their brackets vanish" if number > 1 else ""
    included = ", Casimirs included" if casimirs else ""
    return f"{text}. A state of {rank} needs {space.needed}{included}"


def theorem(space: PhaseSpace, count: Count) -> str:
    if space.poisson is None:
        return "So every orbit is a level curve of them, and the system is integrable."
    name = "Liouville" if count.commute else "Mishchenko and Fomenko"
    return f"So the system is integrable, by the theorem of {name}."
