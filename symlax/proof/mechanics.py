"""The verdict on a pair that solves the Lax equation of a mechanical system."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, combinations

from symlax.algebra import Element, Point, entries, row_reduce, split, trace
from symlax.proof.blocks import MovingBlocks, factored, spectrum
from symlax.proof.casimirs import with_casimirs
from symlax.proof.connection import Connection
from symlax.proof.excluded import leading_minor
from symlax.proof.hollow import is_hollow
from symlax.proof.integrability import counted, theorem
from symlax.proof.kinks import check_no_kink
from symlax.proof.liouville import Count, PhaseSpace
from symlax.proof.surface import Surface
from symlax.proof.symmetries import Symmetries, hidden_by_symmetry, point_integrals
from symlax.proof.verdict import Finding, Proof, Witnesses
from symlax.proof.work import Undecided

HOLDS = "The Lax equation dL/dt = [L, M] holds"
HOLLOW = (
    " The pair is hollow: it rests on a block whose eigenvectors do not move on the Jacobian of "
    "its spectral curve (Griffiths's criterion). That block only carries integrals along, and does "
    "not solve the motion."
)
ASSEMBLED = (
    " The pair is hollow: the search found it with an integral pasted into its entries. It only "
    "carries integrals along, and does not solve the motion."
)


def as_assembled(proof: Proof) -> Proof:
    """For a pair that a search has built around an integral. The label claims nothing more."""
    if proof.hollow or proof.verdict not in ("genuine", "partial"):
        return proof
    return replace(proof, hollow=True, reason=proof.reason + ASSEMBLED)


def mechanics_findings(connection: Connection, _: Surface) -> Iterator[Finding]:
    """Ever better findings. Each stands if the proof stops before the next."""
    yield Finding("undecided", f"{HOLDS}. What its spectrum gives was not decided.", decided=False)
    ring = connection.ring
    if any(generator.expression in ring.system.coordinates for generator in ring.generators):
        raise Undecided("the pair holds t, so its eigenvalues are no functions of the state")
    judge = _Judge(connection)
    for finding in judge.findings():
        yield finding
    if finding.verdict != "fake" and is_hollow(judge.lax, judge.rate, judge.spectral, judge.sees):
        finding.hollow = True
        finding.reason += HOLLOW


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
        count, new = Count([], 0, space.dimension), False
        for coefficient in spectrum(self.lax, self.blocks.projector()):
            characteristic.append(coefficient)
            moving += self._conserved([coefficient])
            if not new and (new := self._is_new(moving, point)):
                reason = f"{HOLDS} and gives a new integral. The further tests were not decided."
                integrals = space.independent(moving, point)
                yield Finding("partial", reason, integrals=integrals, decided=False)
            count = space.count(self._with_energy(traces + moving), point)
            if count.enough:
                break
        if not count.enough and space.may_combine(traces + moving, point):
            # Blocks whose integrals do not commute spoil each other's in the product.
            moving = self._conserved(factored(characteristic)) + moving
            count = space.count(self._with_energy(traces + moving), point)
        own = traces + moving
        count = self._completed(count, own)
        seen = space.independent(self._seen(self.blocks), point)
        if count.enough:
            symmetries = hidden_by_symmetry(space, seen, self.spectral, point, True)
            if symmetries is not None:
                yield self._genuine(count, own, symmetries)
                return
        shortfall, witness = self._shortfall(count, own, seen)
        if not new:
            known = " beyond H and the Casimirs" if space.poisson else ""
            why = f"no moving block of L gives an integral{known}, and {shortfall}"
            yield self._fake(why, moving)
            return
        yield Finding(
            "partial",
            f"{HOLDS} and a moving block of L gives a new integral, but {shortfall}",
            witness,
            space.independent(own, point),
            decided=count.enough or not space.may_combine(own, point),
            holds_at=lambda at: self._is_new(moving, at),
            suspects=lambda: moving,
        )

    def _completed(self, count: Count, own: list[Element]) -> Count:
        """With the Casimirs and Noether's integrals that L lacks. Its own must give the motion."""
        space, point = self.space, self.point
        if count.enough or space.poisson is None or not space.flow_rank(own, point):
            return count
        if count.flows >= space.degrees_of_freedom:
            known = with_casimirs(space, own)
            return space.count(self._with_energy(known), point)
        # Level sets of fewer dimensions lie in those of H, so H's flow is among L's.
        assert space.hamiltonian is not None
        if space.flow_rank([*own, space.hamiltonian], point) == space.flow_rank(own, point):
            known = with_casimirs(space, own)
            for generators in chain([[]], point_integrals(space, self.spectral)):
                wider = space.count_noncommuting(self._with_energy(generators + known), point)
                if wider and space.tangent_flows(own, wider.chosen, point) == wider.flows:
                    return wider
        return count

    def _trace_alone(self, traces: list[Element]) -> Iterator[Finding]:
        """With no moving block the trace must do it all, as p does for a free particle."""
        space, point = self.space, self.point
        count = space.count(self._with_energy(traces), point)
        if space.poisson is not None and count.flows == space.degrees_of_freedom:
            count = self._completed(count, traces)
        if count.chosen and count.flows and count.enough:
            seen = space.independent(traces, point)
            if symmetries := hidden_by_symmetry(space, seen, self.spectral, point, False):
                yield self._genuine(count, traces, symmetries)
                return
        yield self._fake(
            "no irreducible block of L moves along orbits. In some constant basis L is block "
            "triangular and its diagonal blocks are conserved, so its spectrum says nothing "
            "about the motion.",
            [],
        )

    def _conserved(self, functions: Iterable[Element]) -> list[Element]:
        return [f for f in self._coefficients(functions) if not self.ring.d_t(f)]

    def sees(self, functions: Iterable[Element]) -> int:
        """How many of the state's dimensions their coefficients in λ determine."""
        return self.space.rank(self._coefficients(functions), self.point)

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

    def _energy(self) -> list[Element]:
        """H, unless a constraint fixes it or it is a Casimir: then it adds nothing to a rank."""
        space, energy = self.space, self.space.hamiltonian
        vector = space.gradient if space.poisson is None else space.flow
        return [energy] if energy is not None and any(vector(energy)) else []

    def _is_new(self, integrals: list[Element], point: Point) -> bool:
        space = self.space
        known = self._energy()
        rank = space.rank if space.poisson is None else space.flow_rank
        return rank([*known, *integrals], point) > len(known)

    def _fake(self, why: str, moving: list[Element]) -> Finding:
        """The ranks at the point were low. This proves them by elimination."""
        space = self.space
        known = self._energy()
        vector = space.gradient if space.poisson is None else space.flow

        def adds_nothing(integrals: list[Element]) -> bool:
            rows = (dict(enumerate(vector(f))) for f in [*known, *integrals])
            return len(row_reduce(rows)) <= len(known)

        whole = moving
        if not self.blocks.all_move:
            whole = self._conserved(spectrum(self.lax, self.blocks.identity))
        if not (adds_nothing(whole) or (self.blocks.is_exact() and adds_nothing(moving))):
            raise Undecided("a rank is low at one point, and not identically")
        return Finding(
            "fake", f"{HOLDS}, but {why}", integrals=space.independent(whole, self.point)
        )

    def _shortfall(
        self, count: Count, integrals: list[Element], seen: list[Element]
    ) -> tuple[str, Witnesses]:
        space = self.space
        if count.enough:
            return (
                f"L's trace and moving blocks determine only {len(seen)} of the state's "
                f"{space.dimension} dimensions, and no point symmetry was found for the rest."
            ), []
        text = f"L's trace and moving blocks give {counted(space, count)}."
        if space.poisson is None:
            return text, []
        if space.may_combine(integrals, self.point) and count.flows < space.degrees_of_freedom:
            text += " Whether other functions of the spectrum commute was not decided."
        independent = space.independent(integrals, self.point)
        for f, g in combinations(independent, 2):
            if bracket := space.bracket(f, g):
                return text, [("f", f), ("g", g), ("{f, g}, which is not zero", bracket)]
        return text, []

    def _genuine(self, count: Count, own: list[Element], symmetries: Symmetries) -> Finding:
        space, chosen = self.space, count.chosen
        check_no_kink(self.ring, chosen)
        up_to = " up to point symmetries" if symmetries else ""
        beside = ""
        if space.rank(own, self.point) < len(chosen):
            beside = "Casimirs" if count.commute else "Casimirs and generators of symmetries"
            beside = f", with the {beside} that they lack"
        reason = (
            f"{HOLDS}, so L's eigenvalues are conserved. L's trace and its irreducible blocks that "
            f"change along orbits determine the state{up_to}. Their eigenvalues{beside}"
            f"{',' if beside else ''} give {counted(space, count)}. {theorem(space, count)}"
        )

        def ranks(at: Point) -> list[int]:
            blocks = MovingBlocks(self.lax, self.rate, at)
            flows = 0 if space.poisson is None else space.tangent_flows(chosen, chosen, at)
            others = [space.rank(self._seen(blocks), at), symmetries.rank(space, at)]
            return [space.rank(chosen, at), flows, int(blocks.all_move), *others]

        def suspects() -> list[Element]:
            held = self._coefficients(entries(self.lax))
            matrices = [list(map(space.gradient, functions)) for functions in (chosen, held)]
            matrices += [] if space.poisson is None else [list(map(space.flow, chosen))]
            return [*chosen, *(leading_minor(rows, self.point) for rows in matrices)]

        generic = cache(lambda: ranks(self.point))
        witness: Witnesses = [("generator of a point symmetry", g) for g in symmetries.generators]
        shift = f"a translation of ({', '.join(map(str, space.variables))}) that is a symmetry"
        witness += [(shift, [vector]) for vector in symmetries.translations]
        finding = Finding("genuine", reason, witness, chosen, suspects=suspects)
        finding.holds_at = lambda at: ranks(at) == generic()
        return finding
