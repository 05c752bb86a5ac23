"""The tests for each kind of system, and running them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp

from symlax.errors import InputError
from symlax.proof.obstructions.finding import DoesNotApply, Finding, Test
from symlax.proof.obstructions.formal_symmetry import FORMAL_SYMMETRY
from symlax.proof.obstructions.homogeneous import HOMOGENEOUS_POTENTIAL
from symlax.proof.obstructions.klein_gordon import KLEIN_GORDON
from symlax.proof.obstructions.painleve import PAINLEVE
from symlax.proof.obstructions.planes import NORMAL_VARIATION, on_plane
from symlax.proof.obstructions.yamilov import YAMILOV
from symlax.proof.work import Meter, OutOfTime, Overdue, Undecided, look_at_the_clock
from symlax.systems import System

#: Limits for each test, in products of two terms.
FULL_WORK = 200_000_000
QUICK_WORK = 2_000_000

#: By the name of the kind, in the order in which they are shown.
TESTS: dict[str, tuple[Test, ...]] = {
    "mechanics": (HOMOGENEOUS_POTENTIAL, NORMAL_VARIATION, PAINLEVE),
    "fields": (FORMAL_SYMMETRY, KLEIN_GORDON, PAINLEVE),
    "lattice": (YAMILOV,),
    "driven": (PAINLEVE,),
}


def findings(
    system: System, *, quick: bool = False, plane: Sequence[sp.Expr] = ()
) -> tuple[Finding, ...]:
    """Every test of the system's kind. The `quick` ones alone stop at the first proof."""
    tests = TESTS.get(system.kind.name, ())
    if plane:
        tests = (on_plane(system, plane), *tests)
    tests = tuple(test for test in tests if test.quick or not quick)
    found: list[Finding] = []
    try:
        for test in tests:
            if not (quick and any(finding.proves for finding in found)):
                found += run_tests(system, [test], QUICK_WORK if quick else FULL_WORK)
    except Overdue:
        found += [_stopped(test, OutOfTime()) for test in tests[len(found) :]]
    return tuple(found)


def run_tests(system: System, tests: Iterable[Test], work: int = FULL_WORK) -> tuple[Finding, ...]:
    return tuple(_run(system, test, Meter(work, None)) for test in tests)


def _run(system: System, test: Test, meter: Meter) -> Finding:
    try:
        look_at_the_clock()
        return test.run(system, meter)
    except Undecided as cause:
        return _stopped(test, cause)
    except (DoesNotApply, InputError) as cause:
        return Finding(test.name, "does not apply", str(cause))


def _stopped(test: Test, cause: Undecided) -> Finding:
    return Finding(test.name, "does not apply", f"The test stopped early: {cause}.")
