"""The verdict on an isomonodromic pair of an ODE that holds t.

The monodromy data of ∂Ψ/∂λ = A_lam Ψ are constant along solutions. A change δy of the state at
fixed t keeps them exactly if δA_lam = ∂T/∂λ − [A_lam, T] for a matrix T that is rational in λ. So
they determine the solution if no combination of the ∂A_lam/∂y_j has that form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from math import prod

from flint import nmod_poly

from symlax.algebra import Derivation, Element, Matrix, Point, entries, row_reduce
from symlax.algebra.element import coefficients_in
from symlax.algebra.linear import Row
from symlax.algebra.rational_solutions import LinearSystem, doubtful_exponents, rational_rank
from symlax.language.names import lam
from symlax.proof.connection import Connection
from symlax.proof.kinks import check_no_kink
from symlax.proof.surface import Surface
from symlax.proof.verdict import Finding, Witnesses
from symlax.proof.work import Undecided
from symlax.systems.model import Jet

FLAT = "The pair is flat on solutions"
KEPT = (
    f"{FLAT}, so the monodromy data of dΨ/dλ = A_lam Ψ (monodromy and Stokes matrices, and "
    "exponents) are constant along each. A change of the state at fixed t keeps these data "
    "exactly if it changes A_lam by dT/dλ − [A_lam, T], with T rational in λ "
    "(Jimbo, Miwa and Ueno)."
)
GAUGE_POLES = 3  # the highest power of A_lam's denominator in a T that is written out
PRIMES, REDRAWS = 12, 10  # the tries to show that an exponent is no whole number


def isomonodromy_findings(connection: Connection, _: Surface) -> Iterator[Finding]:
    """Ever better findings. Each stands if the proof stops before the next."""
    yield Finding("undecided", f"{FLAT}. What its monodromy fixes was not decided.", decided=False)
    ring, a_lam = connection.ring, connection.a_x
    [index] = ring(lam).support() or [0]
    held = {k for element in entries(a_lam, connection.a_t) for k in element.support()}
    if ring.generators[index].relation or ring.ancestors(held) & connection.spectral - {index}:
        raise Undecided("the pair is not rational in λ")
    state = [v for v in ring.system.variables if Jet(v) not in ring.eliminated]
    changes = [Derivation.partial(ring, v).matrix(a_lam) for v in state]

    equation = partial(_gauge_equation, a_lam, changes, index)

    def rank(point: Point) -> int:
        if (found := rational_rank(equation(point), point)) is None:
            raise Undecided("its exponents differ by too large a whole number")
        return found

    found = rank(Point(ring))
    if not found:
        labels = (f"the T of a change of {variable}" for variable in state)
        witness: Witnesses = list(zip(labels, _gauges(connection, changes, index), strict=True))
        reason = f"{KEPT} Every change has that form: all solutions have the same data."
        yield Finding("fake", reason, witness)
        return
    if not any(_has_no_huge_exponent(equation, Point(ring, seed)) for seed in range(PRIMES)):
        raise Undecided("its exponents may differ by a very large whole number")
    if found == len(state):
        check_no_kink(ring)
        conclusion = (
            "No change has that form: the poles of T are bounded by its exponents, and within "
            "those bounds there is no solution. So the data are not trivial, and they determine "
            "the solution among its neighbours."
        )
    else:
        conclusion = (
            f"They fix only {found} of the state's {len(state)} dimensions. By itself this is no "
            "evidence of integrability."
        )
    yield Finding(
        "genuine" if found == len(state) else "partial",
        f"{KEPT} {conclusion}",
        holds_at=lambda at: rank(at) == found,
        suspects=lambda: entries(*changes),
    )


def _has_no_huge_exponent(equation: Callable[[Point], LinearSystem], point: Point) -> bool:
    """A whole number has a residue at every prime, and keeps it when all else is drawn again."""
    everything = set(range(len(point.tower.generators)))
    doubtful = doubtful_exponents(equation(point), point)
    for _ in range(REDRAWS):
        if doubtful:
            point = point.moved(everything)
            doubtful &= doubtful_exponents(equation(point), point)
    return not doubtful


def _gauge_equation(a_lam: Matrix, changes: list[Matrix], index: int, point: Point) -> LinearSystem:
    """dT/dλ = [A_lam, T] + Σ q_j changes[j], at the point."""
    size, prime = range(len(a_lam)), point.prime
    line, common = {index: nmod_poly([0, 1], prime)}, nmod_poly([1], prime)
    fractions = [[point.along(p, line) for p in e.parts()] for e in entries(a_lam, *changes)]
    for _, below in fractions:
        common *= below // common.gcd(below)
    values = [above * common // below for above, below in fractions]
    a, *sources = (values[k : k + len(size) ** 2] for k in range(0, len(values), len(size) ** 2))
    places = list(product(size, size))
    # Entry (i, j) of [A, T] is Σ A_ik T_kj − T_ik A_kj.
    adjoint = [
        [a[i * len(size) + k] * (j == n) - a[n * len(size) + j] * (i == k) for k, n in places]
        for i, j in places
    ]
    return LinearSystem(common, adjoint, sources)


def _gauges(connection: Connection, changes: list[Matrix], index: int) -> list[Matrix]:
    """For each change its T, by exact elimination."""
    ring, size = connection.ring, range(len(connection.a_x))
    slot, spectral = ring.slot(index), ring(lam)
    denominators = {ring.polynomial(e.parts()[1]) for e in entries(connection.a_x)}
    poles = prod((d for d in denominators if not d.free_of({index})), start=ring.one)
    highest = max(int(e.parts()[0].degrees()[slot]) for e in entries(connection.a_x, *changes))
    for power in range(GAUGE_POLES + 1):
        degree = max(highest, 0) * (1 + power) + 1 + power * int(poles.parts()[0].degrees()[slot])
        unknowns = [
            [[spectral**k / poles**power * int((a, b) == place) for b in size] for a in size]
            for k in range(degree + 1)
            for place in product(size, size)
        ]
        rows: dict[tuple[int, int], Row] = {}
        for column, matrix in enumerate([*map(connection.covariant_x, unknowns), *changes]):
            for place, entry in enumerate(entries(matrix)):
                above, below = (entry * poles ** (power + 2)).parts()
                for k, part in enumerate(coefficients_in(above, ring.slot(index))):
                    rows.setdefault((place, k), {})[column] = ring.fraction(part, below)
        solved = row_reduce(rows.values())
        if max(solved, default=0) < len(unknowns):
            columns = range(len(unknowns), len(unknowns) + len(changes))
            return [_combination(unknowns, solved, column) for column in columns]
    raise Undecided("the monodromy is fixed at one point, but no gauge was found that proves it")


def _combination(unknowns: list[Matrix], solved: dict[int, Row], column: int) -> Matrix:
    ring, size = unknowns[0][0][0].tower, range(len(unknowns[0]))
    terms: list[tuple[Element, Matrix]] = [
        (row[column], unknowns[k]) for k, row in solved.items() if column in row
    ]
    return [[ring.dot((c, matrix[i][j]) for c, matrix in terms) for j in size] for i in size]
