"""What is conserved, from a pair or by a search, as far as the time allows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from symlax.conserved.densities import Densities
from symlax.conserved.laws import Laws, from_pair
from symlax.conserved.mechanics import Mechanics
from symlax.conserved.search import (
    count_monomials,
    functions_to_come,
    is_simple,
    laws_among,
    polynomial_laws,
)
from symlax.conserved.stopping import TIME_LIMIT, running_for
from symlax.errors import InputError, LimitError
from symlax.language import limits
from symlax.language.names import unused_name
from symlax.proof.conservation import Law, Trial, tried
from symlax.proof.integrals import IntegralSet
from symlax.proof.work import Meter, OutOfTime, OutOfWork
from symlax.systems import Pair, System
from symlax.systems.kinds import DRIVEN

MAX_COUNT = 30
MAX_DEGREE = 30
MAX_ORDER = 20
MAX_MONOMIALS = 100_000

# The defaults aim at an answer within about a second, and one short enough to read.
_COUNT = 5
_LONGEST_DENSITY = 400
_SERIES_WORK = 30_000_000
_LATTICE_MONOMIALS = {True: 150, False: 20}  # without roots and denominators, and with them
_DARBOUX_WORK = 30_000_000
# For (whether it is a field system, whether its search is simple):
_MONOMIALS = {(False, True): 3000, (False, False): 300, (True, True): 1500, (True, False): 250}


@dataclass(frozen=True)
class Request:
    """With a pair and no degree, use the pair. None asks for the default.

    `terms` are further factors for a search. Functions to `test` take the place of one.
    """

    pair: Pair | None = None
    degree: int | None = None
    order: int | None = None
    count: int | None = None
    terms: tuple[sp.Expr, ...] = ()
    test: tuple[sp.Expr, ...] = ()

    def __post_init__(self) -> None:
        bounds = {"degree": (1, MAX_DEGREE), "order": (0, MAX_ORDER), "count": (1, MAX_COUNT)}
        for name, (least, most) in bounds.items():
            value = getattr(self, name)
            if value is not None and (not hasattr(value, "__index__") or value < least):
                raise InputError(f"the {name} must be a whole number, at least {least}.")
            limits.require_at_most(value or 0, most, f"the {name}")


@dataclass
class Findings:
    """`degree` and `order` are those up to which a search was completed."""

    pair: Pair | None = None
    degree: int | None = None
    order: int | None = None
    integrals: IntegralSet = field(default_factory=IntegralSet)
    laws: list[Law] = field(default_factory=list)
    curve: sp.Expr | None = None
    eigenvalue: sp.Symbol | None = None
    notes: list[str] = field(default_factory=list)
    terms: tuple[sp.Expr, ...] = ()
    trials: list[Trial] = field(default_factory=list)
    is_complete: bool = True  # whether a search finds all there is up to its degree
    beyond: int = 0  # how many of the integrals a wider search found


def find(
    system: System,
    request: Request,
    time_limit: float | None = TIME_LIMIT,
    known: Sequence[Any] | None = None,
    notes: Iterable[str] = (),
) -> tuple[Findings, bool]:
    """The findings, and whether Ctrl-C cut them short. `known` ones are proved and come first."""
    if not system.kind.extended and (request.order, request.count) != (None, None):
        raise InputError("'order' and 'count' are for fields. In mechanics, give a degree.")
    found, finished = Findings(request.pair, notes=list(notes), terms=request.terms), False
    search = system.kind.pick(
        fields=_fields, mechanics=_mechanics, driven=_mechanics, lattice=_lattice
    )
    why = " where its ansatz grew too large"
    with running_for(time_limit) as run:
        try:
            search(found, system, request, run.meter, known)
            finished = True
        except OutOfWork as error:
            why = f": {error}" if isinstance(error, LimitError) else why
    if not finished:
        why = f" at {run.stopped_at}" if run.stopped_at else why
        found.notes.append(f"The search stopped{why}.")
        found.trials += [Trial(f, None, None) for f in request.test[len(found.trials) :]]
    return found, run.interrupted


def _mechanics(
    found: Findings, system: System, request: Request, meter: Meter, known: Sequence[Any] | None
) -> None:
    """Each step is kept as it is finished, since the next may run out of time."""
    more = [*functions_to_come(system), *request.terms, *request.test]
    mechanics = Mechanics(system, request.pair, meter, more)
    if request.test:
        found.trials.extend(tried(mechanics, function) for function in request.test)
        conserved = (trial.function for trial in found.trials if trial.is_conserved)
        known = [f for f in conserved if not mechanics.to_exact(f).is_constant()]
    if request.pair is not None and system.kind is DRIVEN:
        request, found.pair = replace(request, pair=None), None
        found.notes.append(
            "The pair was not used: it conserves monodromy data, which are transcendental."
        )
    if request.pair is None and (known is None or request.degree is not None):
        for degree, _ in _stages(system, request):
            found.integrals = mechanics.count(mechanics.from_search(degree, request.terms))
            found.degree = degree
        _beyond_polynomials(found, mechanics, meter, known)
    elif request.pair is None:
        found.integrals = mechanics.count(known or [])
    else:
        found.integrals = mechanics.count_spectral(known or mechanics.from_spectrum())
    found.integrals = mechanics.relate(found.integrals)
    if request.pair is not None:
        taken = {s.name for s in (*system.declared, *sp.Tuple(*request.pair.curve).free_symbols)}
        found.eigenvalue = sp.Symbol(unused_name(["mu", "zeta", "kappa"], taken))
        found.curve = mechanics.curve(found.integrals, found.eigenvalue)


def _beyond_polynomials(
    found: Findings, mechanics: Mechanics, meter: Meter, known: Sequence[Any] | None
) -> None:
    """A stored result keeps its own integrals in their order, and gains any that it lacks."""
    polynomial = found.integrals.independent
    if known is not None:
        more = mechanics.count([*known, *found.integrals.values])
        new = more.values[: more.independent]
        found.integrals = mechanics.count(list(dict.fromkeys([*known, *new])))
        found.beyond = found.integrals.independent - polynomial
    elif not (found.integrals.enough or mechanics.holds_time()):
        meter.limit = meter.spent + _DARBOUX_WORK
        try:
            for wider in mechanics.beyond_polynomials(found.integrals):
                found.integrals, found.beyond = wider, wider.independent - polynomial
        except OutOfTime:
            raise
        except (OutOfWork, InputError):
            pass  # too much work, or a pole or a logarithm that the constraints do not allow
        meter.lift_limit()


def _fields(
    found: Findings, system: System, request: Request, meter: Meter, known: Sequence[Any] | None
) -> None:
    laws = Laws(system, request.pair, meter, [*request.terms, *request.test])
    found.laws = laws.found
    for density in request.test:
        trial = tried(laws, density)
        own = (
            []
            if trial.is_conserved is False
            else laws_among(laws.ring, [laws.ring(density)], False)
        )
        found.trials.append(trial._replace(is_conserved=True) if own else trial)
        for law in own:
            laws.offer(*law)
    if request.test:
        return
    _accept_stored(laws, known)
    if known is not None and request.degree is None:
        return
    if request.pair is not None:
        if note := _from_pair(laws, request.pair, request.count, meter):
            found.notes.append(note)
        if laws.found or note:
            return
        found.pair = None
        found.notes.append("The pair was not used: no pole of A_x in λ gave a local law.")
    for degree, order in _stages(system, request):
        for density, flux in polynomial_laws(laws.ring, degree, order, request.terms):
            laws.offer(density, flux)
        found.is_complete = is_simple(system) and not request.terms
        found.degree, found.order = degree, order


def _lattice(
    found: Findings, system: System, request: Request, meter: Meter, known: Sequence[Any] | None
) -> None:
    """`order` is the reach: a density holds the sites n to n + order."""
    laws = Densities(system, meter)
    found.laws, found.pair = laws.found, None
    _accept_stored(laws, known)
    if known is not None and request.degree is None:
        return
    if request.pair is not None:
        found.notes.append("The pair was not used: a lattice's densities come from a search.")
    powers = sp.Tuple(*(e.rhs for e in system.equations)).atoms(sp.Pow)
    is_simple = not system.constraints and all(p.exp.is_Integer and p.exp > 0 for p in powers)
    budget = MAX_MONOMIALS if request.count or request.degree else _LATTICE_MONOMIALS[is_simple]
    held = system.jets_in(sp.Tuple(*(e.rhs for e in system.equations))).values()
    step = max([1, *(abs(jet.x) for jet in held)])
    for degree in range(1, (request.degree or (MAX_DEGREE if request.count else 4)) + 1):
        reach = step * (degree - 1) if request.order is None else request.order
        while request.order is None and reach > 1 and laws.size(degree, reach) > budget:
            reach -= 1
        if laws.size(degree, reach) > budget and degree > 1 and not request.degree:
            return
        limits.require_at_most(laws.size(degree, reach), MAX_MONOMIALS, "the number of monomials")
        laws.search(degree, reach)
        found.degree, found.order = degree, reach
        if request.count and len(laws.found) >= request.count:
            del laws.found[request.count :]
            found.degree = found.order = None
            return


def _accept_stored(laws: Laws | Densities, known: Sequence[Any] | None) -> None:
    for number, law in enumerate(known or (), 1):
        if not laws.accept(law):
            raise InputError(f"law {number} is false, or trivial given the others.")


def _from_pair(laws: Laws, pair: Pair, count: int | None, meter: Meter) -> str:
    """Why there are fewer laws than were wanted, if there are some."""
    if count is None:
        meter.limit = meter.spent + _SERIES_WORK
    try:
        too_long = from_pair(laws, pair, count or _COUNT, math.inf if count else _LONGEST_DENSITY)
    except OutOfTime:
        raise
    except OutOfWork:
        too_long = True
    meter.lift_limit()
    if too_long:
        return "The next laws are very long; ask for them with a count."
    is_short = 0 < len(laws.found) < (count or _COUNT)
    return "The next orders in λ gave nothing new." if is_short else ""


def _stages(system: System, request: Request) -> list[tuple[int, int]]:
    """(degree, order): a much smaller search first, so that a time limit leaves something."""

    def with_order(degree: int) -> tuple[int, int]:
        usual = max(1, min(degree - 2, 4)) if system.kind.extended else 0
        return degree, usual if request.order is None else request.order

    budget = _MONOMIALS[system.kind.extended, is_simple(system)]
    fitting = (
        d
        for d in range(6, 1, -1)
        if count_monomials(system, *with_order(d), request.terms) <= budget
    )
    degree, order = with_order(int(request.degree or next(fitting, 2)))
    size = count_monomials(system, degree, order, request.terms)
    limits.require_at_most(size, MAX_MONOMIALS, f"at degree {degree}, the number of monomials")
    smaller = (d for d in range(degree, 0, -1) if 8 * count_monomials(system, d, order) <= size)
    first = next(smaller, 0) if size > budget else 0
    return [(d, order) for d in (first, degree) if d]
