"""The values of the free symbols at which a proof for generic values fails.

An identity in the symbols holds wherever its denominators do not vanish. A rank can drop, so the
rank tests run again on each factor of the coefficients and minors that the proof met.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from symlax.algebra import Element, Matrix, Point, Span, costly, entries
from symlax.algebra.linear import coefficients, content
from symlax.algebra.points import NoRootError
from symlax.errors import LimitError
from symlax.proof.blocks import spectrum
from symlax.proof.connection import Connection
from symlax.proof.surface import Surface
from symlax.proof.verdict import Finding
from symlax.systems.calculus import SystemRing

MAX_SUSPECTS = 16  # besides the factors that divide a whole minor or entry


def excluded_values(
    connection: Connection, surface: Surface, finding: Finding
) -> Iterator[list[Element]]:
    """Sets of irreducible polynomials in the symbols that must not vanish together."""
    ring, system = surface.ring, surface.ring.system
    if not system.symbols or finding.holds_at is None:
        return
    given = [ring(equation.rhs) for equation in system.equations]
    given += entries(surface.matrix(connection.a_x), surface.matrix(connection.a_t))
    yield from excluded_among(ring, given, finding)


def excluded_among(
    ring: SystemRing, given: list[Element], finding: Finding
) -> Iterator[list[Element]]:
    """The same, from the functions that the equations and the pair are made of."""
    holds_at = finding.holds_at
    assert holds_at is not None
    symbols = {k for k, g in enumerate(ring.generators) if g.expression in ring.system.symbols}
    given += [element for generator in ring.generators for element in generator.inputs]
    poles = _factors(content(ring.polynomial(e.parts()[1]), symbols) for e in given)
    yield from ([pole] for pole in poles)

    def fails_on(factors: list[Element]) -> bool:
        try:
            point = Point(ring, on=factors)
            for element in given:
                point(element)
            return not holds_at(point)
        except (ZeroDivisionError, NoRootError, LimitError):
            return True

    met = [element for element in given + finding.suspects() if not element.free_of(symbols)]
    suspects = _factors(content(element, symbols) for element in met)
    suspects += _factors(c for element in met for c in coefficients(element, symbols))[
        :MAX_SUSPECTS
    ]
    named, harmless = list(poles), []
    for factor in dict.fromkeys(suspects):
        if factor not in named and fails_on([factor]):
            named.append(factor)
            yield [factor]
        elif factor not in named:
            harmless.append(factor)
    yield from _together(harmless, fails_on, named)


def _together(
    harmless: list[Element], fails_on: Callable[[list[Element]], bool], named: list[Element]
) -> list[list[Element]]:
    """From each factor, let more and more vanish, until the proof fails."""
    found: list[list[Element]] = []
    for start in range(len(harmless) - 1):
        chain = [harmless[start]]
        for factor in harmless[start + 1 :]:
            trial = [*chain, factor]
            if len({max(f.support()) for f in trial}) < len(trial) or _covered(trial, named, found):
                continue
            if not fails_on(trial):
                chain = trial
                continue
            for other in chain:
                shorter = [f for f in trial if f is not other]
                trial = shorter if fails_on(shorter) else trial
            found = [group for group in found if not _covered(group, [], [trial])] + [trial]
    return found


def _covered(factors: list[Element], named: list[Element], found: list[list[Element]]) -> bool:
    """Whether their common zeros are among those named so far, or there are none."""
    try:
        point = Point(factors[0].tower, on=factors)
    except LimitError:
        return True
    return not all(map(point, named)) or any(not any(map(point, group)) for group in found)


def leading_minor(rows: Matrix, point: Point) -> Element:
    """A largest minor that is not zero. Wherever the rank drops, it vanishes."""
    for _ in range(2):  # independent rows, then independent columns of those
        span = Span(point.prime)
        simplest = sorted(rows, key=lambda row: sum(map(Element.size, row)))
        kept = [row for row in simplest if span.add(list(map(point, row)))]
        rows = [list(column) for column in zip(*kept, strict=True)]
    size = range(len(rows))
    identity = [[point.tower.number(int(i == j)) for j in size] for i in size]
    return list(spectrum(rows, identity))[-1] if rows else point.tower.one


def _factors(polynomials: Iterable[Element]) -> list[Element]:
    """Their irreducible factors, the simplest first."""
    found: dict[Element, None] = {}
    for element in dict.fromkeys(polynomials):
        if element.rational() is None:
            element.tower.meter(1000 * element.size())
            _, factors = costly.factor(element.parts()[0])
            found |= {element.tower.polynomial(factor): None for factor, _ in factors}
    return sorted(found, key=lambda factor: (factor.parts()[0].total_degree(), factor.size()))
