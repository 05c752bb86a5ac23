"""Symmetric ansätze, the proof by traces, and formulas for every N."""

import json
from dataclasses import replace
from itertools import combinations

import pytest
import sympy as sp

import symlax
from symlax.algebra import Point, Ring
from symlax.algebra.termwise import vanishes
from symlax.ansatz.model import Model
from symlax.errors import InputError
from symlax.proof import prove
from symlax.proof.bodies import Bodies
from symlax.proof.every_n import holds_for_every_n
from symlax.proof.involution import TraceRelation, traces_commute
from symlax.proof.traces import proof_by_traces
from symlax.proof.work import WORK_LIMIT, Meter
from symlax.reading import as_system
from symlax.reading.particles import read_particles
from symlax.results.discovery import Discovery
from symlax.search.bodies.propose import symmetric_pairs
from symlax.search.proving import Found
from symlax.systems import Pair, change_variables
from symlax.systems.particles import Entries

FREE = "H = sum_i p_i^2/2"
CALOGERO = f"{FREE} + sum_{{i<j}} 1/(q_i - q_j)^2"
TRAP = f"{CALOGERO} + sum_i q_i^2/2"
SUTHERLAND = f"{FREE} + sum_{{i<j}} 1/sin(q_i - q_j)^2"
RING = f"{FREE} + sum_i exp(q_i - q_{{i+1}})"
CHAIN = f"{FREE} + sum_{{i<N}} exp(q_i - q_{{i+1}})"
TWO = "H = p1^2/2 + p2^2/2"
G2 = "H = p1^2/3 - p1 p2 + p2^2 + exp(q1) + exp(q2)"


def discover(system, **options):
    return symlax.discover(system, jobs=1, progress=False, time_limit=30, **options)


def relativistic(factor, count):
    numbers = range(1, count + 1)
    products = (
        "*".join([f"exp(p{i})", *(factor.format(f"(q{i} - q{j})") for j in numbers if j != i)])
        for i in numbers
    )
    return "H = " + " + ".join(products)


def with_pair(text, count):
    system = as_system(f"{text}; N = {count}")
    return system, next(symmetric_pairs(system))


def by_traces(system, pair):
    return proof_by_traces(system, pair, Meter(WORK_LIMIT, None))


@pytest.mark.parametrize(
    ("system", "size"),
    [
        (f"{CALOGERO}; N = 4", 4),
        (f"{SUTHERLAND}; N = 3", 3),
        (f"{FREE} + sum_{{i<j}} 1/sinh(q_i - q_j)^2; N = 5", 5),
        ("H = sum_i p_i^2/(2 m) + sum_{i<j} g/(1 - cos(x_i - x_j)); N = 3", 3),
        (f"{TWO}/4 + 9 p3^2/2 + 5/(q1 - 2 q2)^2 + 5/(2 q2 - q3/3)^2 + 5/(q1 - q3/3)^2", 3),
        (f"{TWO} + 1/(q1 - q2)^2 + 1/(q1 + q2)^2 + 3/q1^2 + 3/q2^2", 4),
        (relativistic("(1 + 1/{})", 3), 3),
        (relativistic("(3 exp{0} - 1)/(exp{0} - 1)", 3), 3),
        (f"{CHAIN}; N = 5", 5),
        (f"{RING}; N = 8", 8),
        (G2, 7),
        (f"{G2} + exp(-3 q1 - 2 q2)", 7),
        (f"{TWO} + exp(q1 - q2) + exp(q2) + exp(-2 q1)", 5),
        (f"{TWO} + a exp(2 q1 - 2 q2) + 3 exp(2 q2) + exp(-2 q1)", 4),
        ("H = sum_i exp(p_i) (1 + exp(q_{i+1} - q_i)); N = 3", 2),
    ],
)
def test_the_symmetric_pair_comes_with_no_random_start(system, size):
    result = discover(system)
    assert (result.verdict, result.hollow, result.starts) == ("genuine", False, 0)
    assert result.L.rows == size


@pytest.mark.parametrize(
    "text", [f"{TRAP}; N = 4", relativistic("(1 + 1/{})", 3), f"{RING}; N = 5"]
)
def test_names_and_units_hide_nothing(text):
    system = as_system(text)
    units = [sp.Rational(k + 2, 7 - k % 3) for k in range(len(system.variables))]
    names = [f"w{90 - k}" for k in range(len(units))]
    result = discover(change_variables(system, sp.diag(*units), names).system)
    assert (result.verdict, result.starts) == ("genuine", 0)


def test_a_pair_built_around_an_integral_stays_hollow_when_saved(tmp_path):
    plain = symlax.complete("H = p^2/2 + 1/q", [["-p", 1], ["2/q", "p"]])
    assert not plain.hollow  # without λ, Griffiths's criterion says nothing
    found = Found(plain.pair, plain.proof, 0.0, is_plain=True, is_hollow=True)
    result = Discovery(plain.system, found.pair, found.labelled)
    assert (result.verdict, result.hollow) == ("genuine", True)
    result.save(tmp_path / "pair.json")
    assert symlax.load(tmp_path / "pair.json").hollow


def test_calogero_gets_mosers_pair():
    q, p = sp.symbols("q1:5"), sp.symbols("p1:5")
    moser = sp.Matrix(4, 4, lambda i, j: p[i] if i == j else sp.I / (q[i] - q[j]))
    assert moser == discover(f"{CALOGERO}; N = 4").L


def test_a_top_on_so5_gets_a_spectral_parameter():
    planes = list(combinations(range(5), 2))
    m = {(i, j): sp.Symbol(f"m{i}{j}") for i, j in planes}
    signed = m | {(j, i): -value for (i, j), value in m.items()}
    brackets = {}
    for a, b in combinations(planes, 2):
        for shared in set(a) & set(b):
            [j], [k] = set(a) - {shared}, set(b) - {shared}
            brackets[m[a], m[b]] = -signed[j, k] * (1 if (shared < j) == (shared < k) else -1)
    energy = sum(value**2 / (2 + i * i + j * j) for (i, j), value in m.items())
    result = discover(symlax.poisson_system(energy, list(m.values()), brackets))
    assert (result.verdict, result.L.rows, result.starts) == ("genuine", 5, 0)
    assert all(entry.has(symlax.lam) for entry in result.L.diagonal()[1:])


@pytest.mark.parametrize(
    "system",
    [
        f"{FREE} + sum_{{i<j}} 1/(q_i - q_j)^4; N = 3",
        f"{TWO} + p3^2/2 + 1/(q1 - q2)^2 + 1/(q2 - q3)^2 + 2/(q1 - q3)^2",
        f"{TWO} + p3^2 + exp(q1 - q2) + exp(q2 - q3) + exp(q3 - q1)",
    ],
)
def test_a_broken_symmetry_gives_no_pair(system):
    system = as_system(system)
    assert not any(prove(system, pair).holds for pair in symmetric_pairs(system))


def test_the_random_search_takes_hyperbolic_forces():
    system = f"{FREE} + sum_{{i<j}} 1/sinh(q_i - q_j)^2; N = 4"
    assert len(Model(as_system(system), []).flows) == 8


def test_terms_cancel_only_where_their_sum_does():
    ring, (x, y, z) = Ring(), sp.symbols("x y z")
    terms = [1 / ((x - y) * (y - z)), 1 / ((y - z) * (z - x)), 1 / ((z - x) * (x - y))]
    assert vanishes(map(ring, terms))
    assert not vanishes(map(ring, terms[1:]))


@pytest.mark.parametrize(("text", "count"), [(RING, 12), (CALOGERO, 6), (TRAP, 4)])
def test_large_pairs_keep_their_integrals_as_traces(text, count, tmp_path):
    system, pair = with_pair(text, count)
    result = symlax.verify(system, pair.first, pair.second)
    assert result.verdict == "genuine"
    assert len(result.integrals) == count
    assert all(isinstance(integral, sp.Trace) for integral in result.integrals)
    result.save(tmp_path / "pair.json")
    assert symlax.load(tmp_path / "pair.json").proof == result.proof


def test_both_proofs_exclude_the_same_couplings():
    system, pair = with_pair(f"{FREE} + sum_{{i<j}} g^2/(q_i - q_j)^2", 3)
    assert by_traces(system, pair).excluded == prove(system, pair).excluded == (sp.Symbol("g"),)


def test_one_wrong_coupling_is_wrong():
    system, pair = with_pair(CALOGERO, 8)
    q1, q8 = sp.symbols("q1 q8")
    changed = system.hamiltonian + 1 / (q1 - q8) ** 2
    other = symlax.hamiltonian_system(changed, system.variables[:8], system.variables[8:])
    assert prove(other, pair).verdict == "wrong"


def test_equations_that_the_hamiltonian_does_not_give_are_refused():
    system, pair = with_pair(RING, 10)
    with pytest.raises(InputError, match="is not"):
        prove(replace(system, hamiltonian=2 * system.hamiltonian), pair)


def test_traces_that_do_not_commute_are_not_genuine():
    """L moves, is irreducible and sees the state, and its traces are independent integrals."""
    system, pair = with_pair(CALOGERO, 3)
    q, p = system.variables[:3], system.variables[3:]
    # A further integral of Calogero's system, which does not commute with the momentum:
    energy, momentum = system.hamiltonian, sum(p)
    extra = 2 * energy * sum(q) - momentum * sum(a * b for a, b in zip(q, p, strict=True))
    shifted = Pair(pair.first + symlax.lam * extra * sp.eye(3), pair.second)
    proof = by_traces(system, shifted)
    assert proof.holds
    assert proof.verdict == "partial"
    assert "no r-matrix" in proof.reason


def test_a_relation_with_a_changed_entry_is_refused():
    system, pair = with_pair(CALOGERO, 4)
    bodies = Bodies(system, pair, Meter(WORK_LIMIT, None))
    relation = TraceRelation(bodies, [(bodies.lax, bodies.lax, 0)])
    solution = next(relation.solutions(Point(bodies.ring)))
    assert relation.is_solved_by(solution)
    unknown = next(iter(solution))
    assert not relation.is_solved_by(solution | {unknown: 2 * solution[unknown]})


def test_no_r_matrix_is_found_where_traces_do_not_commute():
    system, pair = with_pair(CALOGERO, 4)
    q1, q2 = system.variables[:2]
    lax = pair.first.as_mutable()
    lax[0, 1] = 2 * sp.I / (q1 - q2)
    bodies = Bodies(system, Pair(lax.as_immutable(), pair.second), Meter(WORK_LIMIT, None))
    assert not traces_commute(bodies, lax.as_immutable(), Point(bodies.ring))


def test_a_frozen_block_or_an_unseen_oscillator_is_not_genuine():
    system, pair = with_pair(CHAIN, 3)
    x, y = sp.symbols("x y")
    energy, names = y**2 / 2 + x**4, system.variables
    wider = symlax.hamiltonian_system(system.hamiltonian + energy, [*names[:3], x], [*names[3:], y])
    glued = Pair(sp.diag(pair.first, energy).as_immutable(), sp.diag(pair.second, 0).as_immutable())
    shifted = Pair(pair.first + symlax.lam * energy * sp.eye(3), pair.second)
    assert [by_traces(wider, p).verdict for p in (glued, shifted, pair)] == [
        "undecided",
        "partial",
        "partial",
    ]


def test_other_verbs_stop_before_a_huge_denominator():
    shown = " ".join(str(symlax.integrals(f"{CALOGERO}; N = 8")).split())
    assert "stopped: a common denominator is past the limit" in shown


def test_repair_of_a_large_pair_tries_conventions_first():
    system, pair = with_pair(CALOGERO, 5)
    result = symlax.repair(system, pair.first, -pair.second)
    assert (result.verdict, result.convention) == ("genuine", "M is negated")


@pytest.mark.parametrize("text", [CALOGERO, TRAP, SUTHERLAND, RING, CHAIN])
def test_formulas_for_every_n(text):
    result = discover(text)
    assert result.holds
    assert set(result.verdicts.values()) == {"genuine"}
    assert result.at(2).proof.holds
    particles = result.statement.particles
    six = particles.pair(result.formulas, 6).first
    i, j, count = sp.symbols("i j N")
    for row, column in [(2, 2), (2, 3), (6, 1)]:
        entry = result.L.subs({i: row, j: column, count: 6}).doit()
        plain = {x: sp.Symbol(f"{x.base}{x.indices[0]}") for x in entry.atoms(sp.Indexed)}
        assert entry.xreplace(plain) == six[row - 1, column - 1]


def test_spellings_of_a_sum_agree():
    i, j, count = sp.symbols("i j N")
    q, p = map(sp.IndexedBase, "qp")
    spellings = [
        "H = sum(p[k]^2/2, k) + sum(1/(q[k] - q[n])^2, k<n)",
        r"H = \frac{1}{2}\sum_{i=1}^N p_i^2 + \frac{1}{2}\sum_{i\neq j} \frac{1}{(q_i-q_j)^2}",
        sp.Sum(p[i] ** 2 / 2, (i, 1, count))
        + sp.Sum((q[i] - q[j]) ** -2, (j, i + 1, count), (i, 1, count)),
    ]
    wanted = as_system(f"{CALOGERO}; N = 3").hamiltonian
    for spelling in spellings:
        assert sp.cancel(read_particles(spelling).particles.system(3).hamiltonian - wanted) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{FREE} + sum_{{i<j}} 1/(q_i - q_j)^3", "symmetric"),
        (f"{CALOGERO} + q_1^2", "one particle"),
        (f"{FREE} + q_i^2", "outside the sums"),
        (f"{FREE} + sum_i q_j^2", "no sum runs"),
        (f"{FREE} + (sum_i q_i)^2", "inside another sum"),
        (f"{FREE} + sum_i m_i q_i^2", "nothing else with an index"),
        (f"{FREE} + sum_i N q_i^2", "alike"),
        (f"{CALOGERO} + sum_i i q_i^2", "alike"),
        (f"{FREE} + sum_i (-1)^i exp(q_i - q_{{i+1}})", "alike"),
        (f"{FREE} + sum_i j exp(q_i - q_{{i+1}})", "alike"),
        (f"{FREE} + sum_{{i<j}} g_ij/(q_i - q_j)^2", "alike"),
        (f"{FREE} + sum_i g_{{2i}} q_i^2", "alike"),
        (f"{FREE} + sum_i (q_i - q_N)^2", "alike"),
        (f"{FREE} + sum_i exp(q_i - q_{{i+2}})", "only i and the next"),
        (f"{CALOGERO} + sum_i exp(q_i - q_{{i+1}})", "not both"),
        (f"{CALOGERO}; N = 2.5", "whole number"),
    ],
)
def test_sums_that_cannot_be_read(text, message):
    with pytest.raises(InputError, match=message):
        discover(text)


def test_no_sum_runs_over_a_coupling_called_k():
    result = discover(f"{FREE} + sum_{{i<j}} k^2/(q_i - q_j)^2")
    [diagonal] = result.M.atoms(sp.Sum)
    assert sp.Symbol("k") in diagonal.free_symbols


def test_a_pair_for_two_particles_is_not_one_for_all():
    particles = read_particles(f"{FREE} + sum_{{i<j}} 1/(q_i - q_j)^4").particles
    q1, q2, p1 = sp.symbols("q1 q2 p1")
    hop = 1 / (q1 - q2) ** 2
    formulas = Entries(p1, beside=hop), Entries(beside=hop.diff(q1))
    assert prove(particles.system(2), particles.pair(formulas, 2)).holds
    assert not holds_for_every_n(particles, formulas)


def test_saved_formulas_are_proved_again(tmp_path):
    path = tmp_path / "formulas.json"
    discover(RING).save(path)
    assert symlax.verify(path).holds
    data = json.loads(path.read_text())
    data["formulas"]["L"]["below"] = "2"
    path.write_text(json.dumps(data))
    assert not symlax.load(path).holds
