"""The verdict on a pair that solves the Lax equation of a mechanical system."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations

from symlax.algebra import Element, Point, entries, split, trace
from symlax.proof.blocks import MovingBlocks, factored, spectrum
from symlax.proof.connection import Connection
from symlax.proof.excluded import leading_minor
from symlax.proof.liouville import Count, PhaseSpace
from symlax.proof.surface import Surface
from symlax.proof.symmetries import Symmetries, hidden_by_symmetry
from symlax.proof.verdict import Finding, Witnesses

HOLDS = "The Lax equation holds"


def mechanics_findings(connection: Connection, _: Surface) -> Iterator[Finding]:
    """Ever better findings. Each stands if the work runs out before the next."""
    yield Finding("fake", f"{HOLDS}. What its spectrum gives was not decided.", decided=False)
    yield from _Judge(connection).findings()


def _integrals(count: int) -> str:
    return f"{count} independent integral{'' if count == 1 else 's'}"


class _Judge:
    def __init__(self, connection: Connection) -> None:
        self.ring, self.lax = connection.ring, connection.a_x
        self.space = PhaseSpace(self.ring)
        self.spectral, self.d_lam = connection.spectral, connection.d_lam
        self.point = Point(self.ring)
        self.rate = self.ring.d_t.matrix(self.lax)
        self.blocks = MovingBlocks(self.lax, self.rate, self.point)

    def findings(self) -> Iterator[Finding]:
        space, point = self.space, self.point
        traces = self._conserved([trace(self.lax)])
        if not self.blocks:
            yield from self._trace_alone(traces)
            return
        moving: list[Element] = []
        characteristic: list[Element] = []
        count, new = Count([], 0, 1), False
        for coefficient in spectrum(self.lax, self.blocks.projector()):
            characteristic.append(coefficient)
            moving += self._conserved([coefficient])
            if not new and (new := self._is_new(moving, point)):
                reason = f"{HOLDS} and gives a new integral. The further tests were not decided."
                integrals = space.independent(moving, point)
                yield Finding("partial", reason, integrals=integrals, decided=False)
            count = space.count(self._with_energy(traces + moving), point)
            if space.is_maximal(count):
                break
        if not count.enough and space.may_combine(traces + moving, point):
            # Blocks whose integrals do not commute spoil each other's in the product.
            moving = self._conserved(factored(characteristic)) + moving
            count = space.count(self._with_energy(traces + moving), point)
        seen = space.independent(self._seen(self.blocks), point)
        if count.enough:
            symmetries = hidden_by_symmetry(space, seen, self.spectral, point)
            if symmetries is not None:
                yield self._genuine(count, symmetries)
                return
        shortfall, witness = self._shortfall(count, traces + moving, seen)
        if not new:
            known = " beyond H and the Casimirs" if space.poisson else ""
            yield from self._fake(f"no moving block of L gives an integral{known}, and {shortfall}")
            return
        yield Finding(
            "partial",
            f"{HOLDS} and a moving block of L gives a new integral, but {shortfall}",
            witness,
            space.independent(traces + moving, point),
            decided=count.enough or not space.may_combine(traces + moving, point),
            holds_at=lambda at: self._is_new(moving, at),
            suspects=lambda: moving,
        )

    def _trace_alone(self, traces: list[Element]) -> Iterator[Finding]:
        """With no moving block the trace must do it all, as p does for a free particle."""
        space, point = self.space, self.point
        count = space.count(self._with_energy(traces), point)
        if count.found and count.enough:
            seen = space.independent(traces, point)
            if symmetries := hidden_by_symmetry(space, seen, self.spectral, point):
                yield self._genuine(count, symmetries)
                return
        yield from self._fake(
            "no irreducible block of L moves along orbits. In some constant basis L is block "
            "triangular and its diagonal blocks are conserved, so its spectrum says nothing "
            "about the motion."
        )

    def _conserved(self, functions: Iterable[Element]) -> list[Element]:
        return [f for f in self._coefficients(functions) if not self.ring.d_t(f)]

    def _seen(self, blocks: MovingBlocks) -> list[Element]:
        return self._coefficients([trace(self.lax), *blocks.entries()])

    def _coefficients(self, functions: Iterable[Element]) -> list[Element]:
        """Their coefficients in λ that are not constant, the simplest first."""
        found = [part for f in functions for part in self._parts(f)]
        return sorted((f for f in found if not f.is_constant()), key=Element.size)

    def _parts(self, function: Element) -> list[Element]:
        held = self.spectral.intersection(function.support())
        plain = all(self.ring.generators[k].constant for k in held)
        if plain and not self._holds_conjugates(function):
            return split(function, held)
        # Beside exp(λq) a coefficient is not determined by the function, but its λ-derivatives are.
        parts = [function]
        while len(parts) < self.space.dimension:
            parts.append(self.d_lam(parts[-1]))
        return parts

    def _holds_conjugates(self, function: Element) -> bool:
        """1/(λ − x − iy) is stored over (λ − x)² + y², whose coefficients it does not determine."""
        others = set(function.support()) - self.spectral
        if not any(self.ring.generators[k].relation for k in others):
            return False
        denominator = self.ring.polynomial(function.parts()[1])
        return not (self.d_lam(denominator) / denominator).is_constant()

    def _with_energy(self, integrals: list[Element]) -> list[Element]:
        """H commutes with them all, so it is the best choice wherever they determine it."""
        energy, space = self.space.hamiltonian, self.space
        if energy is None or space.poisson is None:
            return integrals
        extended = [*integrals, energy]
        is_new = space.rank(extended, self.point) > space.rank(integrals, self.point)
        return integrals if is_new else extended

    def _is_new(self, integrals: list[Element], point: Point) -> bool:
        space = self.space
        known = [] if space.hamiltonian is None else [space.hamiltonian]
        rank = space.rank if space.poisson is None else space.flow_rank
        return rank([*known, *integrals], point) > len(known)

    def _fake(self, why: str) -> Iterator[Finding]:
        finding = Finding("fake", f"{HOLDS}, but {why}")
        yield finding
        conserved = self._conserved(spectrum(self.lax, self.blocks.identity))
        finding.integrals = self.space.independent(conserved, self.point)

    def _shortfall(
        self, count: Count, integrals: list[Element], seen: list[Element]
    ) -> tuple[str, Witnesses]:
        space = self.space
        if count.enough:
            return (
                f"L's trace and moving blocks determine only {len(seen)} of the state's "
                f"{space.dimension} dimensions, and no point symmetry was found for the rest."
            ), []
        gives = "L's trace and moving blocks give"
        if space.poisson is None:
            lacking = "" if space.system.brackets is None else " on the constraint surface"
            return (
                f"{gives} {_integrals(count.found)}. Without a Poisson bracket{lacking}, "
                f"{space.dimension} dimensions need {count.needed}."
            ), []
        text = (
            f"{gives} {_integrals(count.found)} in involution, Casimirs aside, where Liouville's "
            f"theorem needs {count.needed}."
        )
        if space.may_combine(integrals, self.point):
            text += " Whether other functions of the spectrum commute was not decided."
        independent = space.independent(integrals, self.point)
        for f, g in combinations(independent, 2):
            if bracket := space.bracket(f, g):
                return text, [("f", f), ("g", g), ("{f, g}, which is not zero", bracket)]
        return text, []

    def _genuine(self, count: Count, symmetries: Symmetries) -> Finding:
        space, chosen = self.space, count.chosen
        up_to = " up to point symmetries" * bool(symmetries)
        if space.poisson is None:
            enough = f", one fewer than the state's {space.dimension} dimensions"
        else:
            casimirs = len(chosen) - count.found
            enough = " in involution" * (len(chosen) > 1)
            enough += f". Liouville's theorem needs {count.needed}"
            enough += f" besides the Casimirs, which account for {casimirs}" * bool(casimirs)
        reason = (
            f"{HOLDS}. L's trace and moving blocks determine the state{up_to}, and their spectrum "
            f"gives {_integrals(len(chosen))}{enough}. So the system is integrable."
        )

        def ranks(at: Point) -> list[int]:
            blocks = MovingBlocks(self.lax, self.rate, at)
            rank = space.rank if space.poisson is None else space.flow_rank
            others = [space.rank(self._seen(blocks), at), symmetries.rank(space, at)]
            return [rank(chosen, at), int(blocks.all_move), *others]

        def suspects() -> list[Element]:
            vector = space.gradient if space.poisson is None else space.flow
            held = self._coefficients(entries(self.lax))
            matrices = [list(map(vector, chosen)), list(map(space.gradient, held))]
            return [*chosen, *(leading_minor(rows, self.point) for rows in matrices)]

        generic = cache(lambda: ranks(self.point))
        witness: Witnesses = [("generator of a point symmetry", g) for g in symmetries.generators]
        shift = f"a translation of ({', '.join(map(str, space.variables))}) that is a symmetry"
        witness += [(shift, [vector]) for vector in symmetries.translations]
        finding = Finding("genuine", reason, witness, chosen, suspects=suspects)
        finding.holds_at = lambda at: ranks(at) == generic()
        return finding
