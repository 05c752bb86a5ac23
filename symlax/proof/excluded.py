"""The values of the free symbols at which a proof for generic values may fail."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from symlax.algebra import Element, Point, entries
from symlax.algebra.linear import by_monomial
from symlax.algebra.points import NoRootError
from symlax.errors import LimitError
from symlax.proof.connection import Connection
from symlax.proof.verdict import Finding


def excluded_values(connection: Connection, finding: Finding) -> Iterator[Element]:
    """Irreducible polynomials in the symbols: denominators, and those on which a rank drops."""
    ring, system = connection.ring, connection.ring.system
    if not system.symbols or finding.holds_at is None:
        return
    symbols = {k for k, g in enumerate(ring.generators) if g.expression in system.symbols}
    given = [ring(e.rhs) for e in system.equations] + entries(connection.a_x, connection.a_t)
    given += [c for g in ring.generators for c in g.inputs]
    used = given + finding.integrals
    poles = _factors(_contents(ring.polynomial(e.parts()[1]), symbols) for e in used)
    yield from poles
    coefficients = (c for e in used + finding.suspects() for c in _coefficients(e, symbols))
    for factor in _factors(coefficients):
        if factor not in poles and not _holds_on(finding, factor):
            yield factor


def _coefficients(element: Element, symbols: set[int]) -> list[Element]:
    """The polynomials in the symbols that multiply each monomial in the other generators."""
    tower = element.tower
    others = [tower.slot(k) for k in element.support() if k not in symbols]
    return [tower.polynomial(c) for c in by_monomial(element.parts()[0], others).values()]


def _contents(element: Element, symbols: set[int]) -> Element:
    tower, common = element.tower, element.tower.zero.parts()[0]
    for coefficient in _coefficients(element, symbols):
        common = common.gcd(coefficient.parts()[0])
    return tower.polynomial(common)


def _factors(polynomials: Iterable[Element]) -> list[Element]:
    found: dict[Element, None] = {}
    for element in polynomials:
        if element.rational() is None:
            element.tower.meter(100 * element.size())
            _, factors = element.parts()[0].factor()
            found |= {element.tower.polynomial(factor): None for factor, _ in factors}
    return sorted(found, key=Element.size)


def _holds_on(finding: Finding, factor: Element) -> bool:
    assert finding.holds_at is not None
    try:
        return finding.holds_at(Point(factor.tower, on=factor))
    except (ZeroDivisionError, NoRootError, LimitError):
        return False
