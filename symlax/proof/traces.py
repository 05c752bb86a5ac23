"""The verdict on a pair of many bodies, whose integrals stay traces of powers of L.

Identities are exact, but summed term by term. Involution follows from an r-matrix. Ranks are lower
bounds at a point, where a power of L is only a product of numbers.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import count as naturals
from operator import add

import sympy as sp
from flint import nmod_mat

from symlax.algebra import Element, Point, Span, UnsupportedError
from symlax.algebra.termwise import Terms, poles
from symlax.algebra.undetermined import LinearAnsatz
from symlax.errors import LimitError
from symlax.language.names import lam
from symlax.proof.blocks import MIXTURES
from symlax.proof.bodies import Bodies, Sparse, mismatch, value
from symlax.proof.connection import mechanics_remedies, spectral_generators
from symlax.proof.excluded import excluded_among
from symlax.proof.involution import traces_commute
from symlax.proof.mechanics import HOLDS
from symlax.proof.verdict import WITNESS_TERMS, Finding, Proof, Verdict, Witness
from symlax.proof.work import Meter, Undecided
from symlax.systems.kinds import MECHANICS
from symlax.systems.model import System
from symlax.systems.pair import Pair

#: From this size of L, or this many denominators in several variables, traces come first.
LARGE_SIZE, MANY_POLES = 10, 10
#: Past this many, a common denominator is out of reach, and there is no other proof to try.
TOO_MANY_POLES = 15
#: Or from this product of the denominators and the terms of L.
MANY_TERMS = 350
EIGENVALUE_TRIES = 40  # each succeeds with a probability of at least 1/2
PLACES = 3  # values of λ at which traces are taken

Power = tuple[int, int]  # (λ, k) stands for tr L(λ)ᵏ


def pole_count(system: System) -> int:
    """The denominators of a mechanical Hamiltonian that hold several variables."""
    if system.kind is not MECHANICS or system.hamiltonian is None:
        return 0
    return len(poles([system.hamiltonian], system.variables))


def is_large(system: System, pair: Pair) -> bool:
    many = pole_count(system)
    terms = sum(len(sp.Add.make_args(entry)) for entry in pair.first.values()) if many else 0
    return pair.first.rows >= LARGE_SIZE or many >= MANY_POLES or many * terms >= MANY_TERMS


def takes_traces(system: System, pair: Pair) -> bool:
    """Whether the pair can be held term by term, as `Bodies`."""
    if system.kind is not MECHANICS or system.hamiltonian is None:
        return False
    stated = sp.Tuple(system.hamiltonian, *pair.first.values(), *pair.second.values())
    # Roots may hide a kink, and any further symbol is a spectral parameter.
    roots = sp.Tuple(*(p.base for p in stated.atoms(sp.Pow) if not p.exp.is_Integer))
    foreign = stated.free_symbols - {lam, *system.declared}
    return not (system.constraints or pair.curve or foreign or system.jets_in(roots))


def proof_by_traces(system: System, pair: Pair, meter: Meter) -> Proof | None:
    """None where this proof does not apply."""
    if not takes_traces(system, pair):
        return None
    proof = Proof("undecided", "Whether the pair holds was not decided.", decided=False)
    try:
        for better in _Judge(Bodies(system, pair, meter), pair).proofs():
            proof = better
    except UnsupportedError:
        return None
    except (Undecided, LimitError) as error:
        stopped = str(error).rstrip(".")
        stopped = stopped if isinstance(error, Undecided) else stopped[0].lower() + stopped[1:]
        proof = replace(proof, reason=f"{proof.reason} The proof stopped: {stopped}.")
    return proof


class _Judge:
    def __init__(self, bodies: Bodies, pair: Pair) -> None:
        self.bodies, self.ring, self.pair = bodies, bodies.ring, pair
        self.dimension = len(bodies.system.variables)
        self.places = _regular_places(pair.first.xreplace(bodies.system.parameters), bodies)

    def proofs(self) -> Iterator[Proof]:
        """Ever better ones. Each stands if the proof stops before the next."""
        bodies, ring = self.bodies, self.ring
        bodies.check_equations()
        rate, commutator = bodies.rate(), bodies.commutator()
        if wrong := mismatch(rate, commutator, ring.one):
            yield self._wrong(rate, commutator, *wrong)
            return
        yield self._proof("undecided", f"{HOLDS}. What its spectrum gives was not decided.")
        point = Point(ring)
        if not (self._is_irreducible(point) and any(value(point, t) for t in rate.values())):
            raise Undecided("L is too large to be split into its irreducible blocks")
        chosen, flows, beside_energy = self._count(point)
        if beside_energy < 2:
            raise Undecided("L is too large to prove that it gives no new integral")
        reason = f"{HOLDS} and gives a new integral. The further tests were not decided."
        yield self._proof("partial", reason, chosen)
        if len(chosen) + flows < self.dimension:
            raise Undecided("too few traces of powers of L are independent")
        translations = self._translations()
        if self._seen(point, translations) < self.dimension:
            raise Undecided("L does not determine the state up to translations")
        if not traces_commute(bodies, self.pair.first, point):
            raise Undecided("no r-matrix was found, and the traces are too long to multiply out")
        genuine = self._genuine(chosen, flows, translations)
        if bodies.system.symbols:
            yield replace(genuine, reason=f"{genuine.reason} No excluded values are listed.")
            genuine = self._with_excluded(genuine, rate, translations, point)
        yield genuine

    def _proof(self, verdict: Verdict, reason: str, powers: list[Power] | None = None) -> Proof:
        size, has_lam = self.bodies.size, self.pair.first.has(lam)
        traces = (
            sp.Trace(sp.MatrixSymbol(f"L({place})" if has_lam else "L", size, size) ** k)
            for place, k in powers or ()
        )
        positive = tuple(dict.fromkeys(c.args[0] for c in self.ring.conditions))
        decided = verdict in ("wrong", "genuine")
        own = Proof(verdict, reason, integrals=tuple(traces), decided=decided, positive=positive)
        return replace(own, holds=verdict != "wrong")

    def _wrong(
        self, rate: Sparse, commutator: Sparse, place: tuple[int, int], left: Terms
    ) -> Proof:
        ring = self.ring
        entry = f"entry ({place[0] + 1}, {place[1] + 1}) of {MECHANICS.residual}"
        reason = f"The Lax equation fails: {entry} is not zero on solutions."
        for factor, advice in mechanics_remedies(ring):
            if not mismatch(rate, commutator, factor):
                reason += f" It holds in {advice} to mend it."
                break
        proof = self._proof("wrong", reason)
        if sum(map(Element.size, left)) > WITNESS_TERMS:
            return proof
        return replace(proof, witness=(Witness(entry, sp.Add(*map(ring.to_sympy, left))),))

    def _is_irreducible(self, point: Point) -> bool:
        """Whether L's values generate all matrices, by Norton's test.

        Let one value have a simple eigenvalue. If the values carry its eigenvector to every
        vector, and likewise from the left, they give every matrix of rank one.
        """
        state = {k for k, generator in enumerate(self.ring.generators) if not generator.constant}
        values = [self._values(self.bodies.lax, point.moved(state)) for _ in range(MIXTURES)]
        for _ in range(EIGENVALUE_TRIES):
            terms = (m * c for m, c in zip(values, point.random(MIXTURES), strict=True))
            mixture = reduce(add, terms)
            if simple := [root for root, power in mixture.charpoly().roots() if power == 1]:
                singular = mixture - mixture**0 * simple[0]
                transposed = [matrix.transpose() for matrix in values]
                return _spins(singular, values) and _spins(singular.transpose(), transposed)
        return False

    def _values(self, matrix: Sparse, point: Point) -> nmod_mat:
        values = nmod_mat(self.bodies.size, self.bodies.size, point.prime)
        for (i, j), terms in matrix.items():
            values[i, j] = value(point, terms)
        return values

    def _gradient(self, point: Point, terms: Terms) -> dict[int, int]:
        return {a: value(point, slopes) for a, slopes in self.bodies.gradient(terms).items()}

    def _dense(self, vector: dict[int, int]) -> list[int]:
        return [vector.get(a, 0) for a in range(self.dimension)]

    def _count(self, point: Point) -> tuple[list[Power], int, int]:
        """Independent traces, the rank of their flows, and that rank with H's flow."""
        bodies, prime, size = self.bodies, point.prime, self.bodies.size
        poisson = nmod_mat(self.dimension, self.dimension, prime)
        for a, row in bodies.poisson.items():
            for b, weight in row.items():
                poisson[a, b] = point(weight)
        chosen, slopes, flows = [], Span(prime), Span(prime)
        for place, lax in self.places.items():
            if len(slopes) + len(flows) >= self.dimension:
                break
            values = self._values(lax, point)
            power = values**0
            gradients = {entry: self._gradient(point, terms) for entry, terms in lax.items()}
            for k in range(1, size + 1):
                self.ring.meter(100 * len(lax) + size**3)
                vector = [0] * self.dimension  # d tr Lᵏ = k tr(Lᵏ⁻¹ dL)
                for (i, j), gradient in gradients.items():
                    for a, slope in gradient.items():
                        vector[a] = (vector[a] + int(power[j, i]) * slope) % prime
                if slopes.add(vector):
                    chosen.append((place, k))
                    flows.add((poisson * nmod_mat(self.dimension, 1, vector, prime)).entries())
                power *= values
        own, motion = len(flows), [value(point, rate) for rate in bodies.rates]
        flows.add(motion)
        return chosen, own, len(flows) if any(motion) else 0

    def _translations(self) -> list[dict[int, Element]]:
        """Constant shifts that change no term of L or of the equations."""
        bodies = self.bodies
        terms = dict.fromkeys(t for own in (*bodies.lax.values(), *bodies.rates) for t in own)
        columns: list[dict[int, Element]] = [{} for _ in range(self.dimension)]
        for number, term in enumerate(terms):
            for a, slope in bodies.slopes(term).items():
                columns[a][number] = slope
        return LinearAnsatz(self.ring, columns, free_of=spectral_generators(self.ring)).kernel()

    def _seen(self, point: Point, translations: list[dict[int, Element]]) -> int:
        """The rank of L's entries plus that of the translations, which lie in their kernel."""
        entries = (terms for lax in self.places.values() for terms in lax.values())
        gradients = (self._gradient(point, terms) for terms in entries)
        shifts = ({a: point(c) for a, c in shift.items()} for shift in translations)
        return sum(len(Span(point.prime, map(self._dense, rows))) for rows in (gradients, shifts))

    def _genuine(
        self, chosen: list[Power], flows: int, translations: list[dict[int, Element]]
    ) -> Proof:
        up_to = " up to point symmetries" if translations else ""
        rank = f" and a bracket of rank {2 * flows}" if len(chosen) > flows else ""
        included = ", Casimirs included" if rank else ""
        reason = (
            f"{HOLDS}, so L's eigenvalues are conserved. L is irreducible, changes along orbits "
            f"and determines the state{up_to}. An r-matrix proves that the traces of its powers "
            f"are in involution, and {len(chosen)} of them are independent. A state of "
            f"{self.dimension} dimensions{rank} needs {len(chosen)}{included}. So the system is "
            "integrable, by the theorem of Liouville."
        )
        ring, variables = self.ring, self.bodies.system.variables
        label = f"a translation of ({', '.join(map(str, variables))}) that is a symmetry"
        rows = ([shift.get(a, ring.zero) for a in range(self.dimension)] for shift in translations)
        witness = (Witness(label, sp.ImmutableMatrix([list(map(ring.to_sympy, r))])) for r in rows)
        return replace(self._proof("genuine", reason, chosen), witness=tuple(witness))

    def _with_excluded(
        self, proof: Proof, rate: Sparse, translations: list[dict[int, Element]], point: Point
    ) -> Proof:
        """Involution holds by continuity wherever L is regular, so r's poles exclude nothing."""
        bodies = self.bodies

        def ranks(at: Point) -> tuple[object, ...]:
            moves = any(value(at, terms) for terms in rate.values())
            chosen, flows, _ = self._count(at)
            return self._is_irreducible(at), moves, chosen, flows, self._seen(at, translations)

        generic = ranks(point)
        sums = (*bodies.lax.values(), *bodies.partner.values(), *bodies.rates)
        finding = Finding("genuine", "", holds_at=lambda at: ranks(at) == generic)
        given = list(dict.fromkeys(term for terms in sums for term in terms))
        found = excluded_among(self.ring, given, finding)
        groups = [tuple(map(self.ring.to_sympy, group)) for group in found]
        alone, together = (g[0] for g in groups if not g[1:]), (g for g in groups if g[1:])
        return replace(proof, excluded=tuple(alone), excluded_together=tuple(together))


def _spins(singular: nmod_mat, matrices: list[nmod_mat]) -> bool:
    """Whether the matrices carry a vector in the kernel of `singular` to the whole space."""
    size, prime = singular.nrows(), singular.modulus()
    kernel = singular.nullspace()[0]
    vectors = [nmod_mat(size, 1, [kernel[i, 0] for i in range(size)], prime)]
    span = Span(prime, [vectors[0].entries()])
    for vector in vectors:  # it grows as we go
        vectors += [v for v in (matrix * vector for matrix in matrices) if span.add(v.entries())]
    return len(span) == size


def _regular_places(lax: sp.ImmutableMatrix, bodies: Bodies) -> dict[int, Sparse]:
    """L at the first few whole λ where it has no pole. Nothing, unless it is rational in λ."""
    if not lax.has(lam):
        return {0: bodies.lax}
    ring, [index] = bodies.ring, bodies.ring(lam).support()
    if ring.descendants([index]) != {index}:
        return {}
    found: dict[int, Sparse] = {}
    below = {term.denominator() for terms in bodies.lax.values() for term in terms}
    for place in naturals(1):
        if len(found) == PLACES:
            break
        if all(denominator.at({index: place}) for denominator in below):
            found[place] = {
                e: [t.at({index: place}) for t in terms] for e, terms in bodies.lax.items()
            }
    return found
