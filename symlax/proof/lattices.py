"""The verdict on a pair that holds on a lattice."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations

from symlax.algebra import (
    Derivation,
    Element,
    Matrix,
    Point,
    add,
    commutator,
    entries,
    inverse,
    product,
)
from symlax.algebra.linear import MatrixSpan
from symlax.errors import InputError
from symlax.proof.connection import Connection
from symlax.proof.kinks import check_no_kink
from symlax.proof.lattice_surface import LatticeSurface
from symlax.proof.lie import is_solvable, lie_algebra
from symlax.proof.periodic import PeriodicPair
from symlax.proof.solvable import described
from symlax.proof.surface import Surface
from symlax.proof.verdict import WITNESS_TERMS, Finding, Witnesses
from symlax.proof.work import Undecided
from symlax.systems.lattice_ring import LatticeRing

HOLDS = "The pair holds"
NOT_SOLVABLE = f"{HOLDS} and is not solvable in any gauge"
TERMS = (
    "With T the product of L over a long stretch of sites, its characteristic matrices are "
    "C_j[n] = T⁻¹ ∂T/∂u_j[n]. A local gauge only conjugates them."
)
SHORTEST_PERIOD, PERIODS_TRIED = 3, 3


def lattice_findings(connection: Connection, surface: Surface) -> Iterator[Finding]:
    """Ever better findings. Each stands if the proof stops before the next."""
    assert isinstance(surface, LatticeSurface)
    yield Finding("undecided", f"{HOLDS}. Whether it is solvable was not decided.", decided=False)
    yield from _Judge(connection, surface).findings()


class _Judge:
    def __init__(self, connection: Connection, surface: LatticeSurface) -> None:
        self.ring = ring = surface.ring
        self._pair, self._surface, self.unknowns = connection, surface, ring.unknowns()
        fields = [ring(jet.symbol) for jet in connection.ring.free_jets(entries(connection.a_x))]
        self.held = ring.sites(fields)
        if tied := [j for j in ring.free_jets(fields) if j._replace(x=0) not in self.unknowns]:
            raise Undecided(
                f"L holds {tied[0].symbol}, which the equations tie to every site. Give the pair "
                "in a gauge where L is free of it"
            )

    @cached_property
    def lax(self) -> Matrix:
        return self._surface.matrix(self._pair.a_x)

    def findings(self) -> Iterator[Finding]:
        # On fewer sites than L has rows, even a genuine pair can look solvable.
        shortest = sorted({SHORTEST_PERIOD, max(SHORTEST_PERIOD, len(self._pair.a_x))})
        tried = filter(None, map(self._periodic, shortest if self.held else ()))
        periodic = next((p for p in tried if not _is_solvable(p, Point(p.states))), None)
        if periodic is None:
            yield self._by_identities()
            return
        yield Finding(
            "partial", f"{NOT_SOLVABLE}. The other tests were not decided.", decided=False
        )
        if not periodic.is_algebraic:
            raise Undecided("the pair is not algebraic in one spectral parameter")
        if lack := self._shortfall(periodic, Point(periodic.states)):
            reason = f"{NOT_SOLVABLE}, but {lack} By itself this is no evidence of integrability."
            yield Finding(
                "partial",
                f"{reason} {TERMS}",
                self._shown(),
                holds_at=lambda at: not _is_solvable(periodic, _alike(at, periodic)),
            )
            return
        check_no_kink(self.ring)
        self._check_free_functions()
        finding = Finding(
            "genuine",
            f"{HOLDS} on solutions. {TERMS} They generate a Lie algebra that is not solvable "
            "(Cartan's criterion). No gauge removes λ, since the ratios of the monodromy's "
            "eigenvalues depend on it. In the simple factors where they do, the C_j[n] obey no "
            "linear relation free of λ, over any number of sites. So the Lax equation for all λ "
            "gives back every equation, and the pair is blind to no local change of the fields. "
            "In each of these factors the flow reaches ever further along the lattice.",
            holds_at=lambda at: not self._shortfall(periodic, _alike(at, periodic)),
        )
        yield finding
        finding.witness = self._shown()

    def _periodic(self, least: int) -> PeriodicPair | None:
        """On the shortest period that is longer than L's reach, and leaves the pair regular."""
        first = max(least, len(self.held) + 1)
        for period in range(first, first + PERIODS_TRIED + len(self.ring.sites(self._rates()))):
            with suppress(InputError, ZeroDivisionError):
                periodic = PeriodicPair(self._pair, self._surface, self.held, period)
                periodic.waves(Point(periodic.states))
                return periodic
        return None

    def _rates(self) -> list[Element]:
        return [self.ring(rhs) for _, rhs in self.ring.system.equations]

    def _shortfall(self, periodic: PeriodicPair, point: Point) -> str:
        """The first test that fails, in words, or nothing."""
        if periodic.variable is None:
            return "it has no spectral parameter."
        waves = periodic.waves(point)
        unseen = waves.unseen()
        if unseen is None:
            return "no invariant of its simple factors was found to depend on λ."
        if unseen:
            names = ", ".join(str(self.unknowns[j].symbol) for j in unseen)
            return (
                f"the simple factors in which λ is essential were not shown to see every change of "
                f"{names}: an equation, or a combination of them, need not follow."
            )
        if not waves.all_move(periodic.fixed_poles(point)):
            return (
                "in a simple factor the frequency of its waves has no pole in λ: there the flow "
                "was not shown to carry anything along the lattice."
            )
        return ""

    def _check_free_functions(self) -> None:
        """Where f_t[n+1] is given by f_t[n], a solution holds a free function of t.

        If the equation joins just these two sites, that is its only one, and a factor that moves
        sees it. With more of them, another could hide.
        """
        ring = self.ring
        tied = [equation for equation in ring.system.equations if equation.lhs.x]
        sites = {jet.x for _, rhs in tied for jet in ring.system.jets_in(rhs).values()}
        if tied and not (len(self.unknowns) == 1 and tied[0].lhs.x == 1 and sites <= {0, 1}):
            raise Undecided(
                "its solutions hold free functions of t, and the pair is shown to see them only "
                "for one equation of first order that joins two neighbouring sites"
            )

    def _characteristics(self) -> list[Matrix]:
        """The C_j, in the frame of the first site whose L holds u_j[n]."""
        ring, lax = self.ring, self.lax
        back = inverse(lax)
        if back is None:
            raise Undecided("L is singular, so it transports nothing along the lattice")
        found = []
        for unknown in self.unknowns:
            total = [[ring.zero for _ in row] for row in lax]
            for x in self.held:  # by Horner's rule, from the last L that holds the unknown
                slope = Derivation.partial(ring, unknown._replace(x=x).symbol).matrix(lax)
                total = product(back, add(slope, product(ring.shift_matrix(total), lax)))
            found.append(total)
        return found

    def _by_identities(self) -> Finding:
        """The derived series of the smallest algebra that holds the C_j[n] of every site."""
        ring, lax = self.ring, self.lax
        algebra = MatrixSpan(self._characteristics())
        back = inverse(lax) or []
        for position, member in enumerate(algebra.basis):  # it grows as we go
            algebra.extend([product(back, product(ring.shift_matrix(member), lax))])
            algebra.extend(commutator(member, other) for other in algebra.basis[:position])
        dimensions = [len(algebra.basis)]
        while dimensions[-1]:
            algebra = MatrixSpan(commutator(*pair) for pair in combinations(algebra.basis, 2))
            if len(algebra.basis) == dimensions[-1]:
                reason = f"{NOT_SOLVABLE}. The other tests found no periodic state to run on."
                return Finding("partial", reason, decided=False)
            dimensions.append(len(algebra.basis))
        if not dimensions[0]:
            reason = (
                f"{HOLDS}, but it is pure gauge: its characteristic matrices vanish, so it says "
                f"nothing about the equations. {TERMS}"
            )
            return Finding("fake", reason)
        kind = described(dimensions)
        reason = (
            f"{HOLDS}, but the characteristic matrices of all sites generate {kind}. So it states "
            f"only conservation laws, or linear equations on top of them. {TERMS}"
        )
        return Finding("fake", reason, self._shown())

    def _shown(self) -> Witnesses:
        if (
            sum(entry.size() for entry in entries(self._pair.a_x)) * len(self.held)
            > WITNESS_TERMS / 4
        ):
            return []
        last = self.held.stop - 1
        return [
            (f"characteristic matrix of {jet._replace(x=last).symbol}", matrix)
            for jet, matrix in zip(self.unknowns, self._characteristics(), strict=True)
        ]


def _is_solvable(periodic: PeriodicPair, point: Point) -> bool:
    """False is a proof: Cartan's trace is not zero on this state."""
    return is_solvable(point, lie_algebra(point, periodic.waves(point).values()))


def _alike(point: Point, periodic: PeriodicPair) -> Point:
    """A periodic state at which the free symbols are as special as at this point."""
    ring = point.tower
    assert isinstance(ring, LatticeRing)
    return Point(
        periodic.states, on=[periodic.states(ring.to_sympy(factor)) for factor in point.on]
    )
