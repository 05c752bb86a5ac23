"""Indices, sums, jumps and named directions: read as they were meant, or refused with the cause."""

import json
import random
import re

import pytest
import sympy as sp

from symlax import InputError, as_system, scan
from symlax.printing import pretty
from symlax.reading import parse_expression, system_from_dict, system_to_dict

KINETIC = "H = sum_i p_i^2/2 + "
VOLTERRA = "u_t[n] = u[n]*(u[n+1] - u[n-1])"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("x'[t] == y[t]; y' == -x[t]", "x' = y; y' = -x"),
        ("u_t = u[x, t] u_x", "u_t = u u_x"),
        ("x' = a x[1 - x] + a[x + 1]", "x' = a x (1 - x) + a (x + 1)"),
        ("u_t[n] = u[n]*(u[n+1] - u[n–1])", VOLTERRA),
        ("diff(u(n, t), t) = u(n, t) (u(n+1, t) - u(n-1, t))", VOLTERRA),
        ("u_n' = (u_n-1) u_{n+1}", "u_t[n] = (u[n] - 1) u[n+1]"),
        ("i q_t = 2 conj(q_t) + q_xx", "3 q_t = i q_xx - 2 conj(q_xx)"),
        ("u_t = i u'^* + u''", "u_t = i conj(u_x) + u_xx"),
        (KINETIC + r"2 \cdot \sum_i q_i^4; N = 2", KINETIC + "sum_i 2 q_i^4; N = 2"),
        (KINETIC + "a sum_{i<j} |q_i - q_j|; N = 2", "H = p1^2/2 + p2^2/2 + a abs(q1 - q2)"),
    ],
)
def test_read(typed, meant):
    assert as_system(typed) == as_system(meant)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("H = p[1]^2 + p[2]^2 + q[1]^2 q[2]^2", "looks like an index"),
        ("x'' = a[1] x + a[2] x^3", "looks like an index"),
        ("u_t[n] = u[n]*(u[n+1] - u[m])", "looks like an index"),
        ("u_t[n] = u[n]*(u[n+1] - u[0])", "looks like an index"),
        ("x'' = -x + V[x]", "unknown function"),
        ("x'' = -x + f[t]", "cannot depend on"),
        ("x' = -x[t-1]", "delay"),
        ("u_n' = u_n (u_n+1 - u_n-1)", "index as _{n+1}"),
        ({"sites": "n", "fields": "u", "equations": "u_t[n] = u_n-1"}, "index as _{n-1}"),
        (KINETIC + "sum_i exp(q_i - q_i+1); N = 3", "index as _{i+1}"),
        ("u_t[i] = u[i+1] - i u[i]", "The imaginary unit is I"),
        ("i q_t + q_xx + |q_t|^2 q = 0", "not linear"),
        ("f_t[n+1] f_t[n] = f[n]", "not linear"),
        (KINETIC + "q_i sum_i q_i; N = 3", "outside its sum"),
        (KINETIC + "sum(q_i, i)*q_i; N = 3", "outside its sum"),
        (KINETIC + "sum_i q_i^2 x y'; N = 3", "no derivative"),
        (KINETIC + "sum_i q[]^2; N = 3", "no sum runs over"),
        (KINETIC + "sum_i q_i^2; N = 3; N = 4", "two values"),
        (KINETIC + "sum_i a q_i^2; N = 3; b = 1", "It has a."),
        ("H = p^2 + q^2; sum_i q_i", "'sum_i' is not declared"),
        ("u_t = heaviside(i) u_x", "real arguments"),
        ("x'' = sign(i x)", "real arguments"),
        ("u_t = (sign(u))_x", "delta function"),
        ("L = u_t u_x + heaviside(u)", "delta function"),
        ("u_t = u_r; independent = r*, t", "is not a name"),
        ("u_t = u_x; independent = x, y, t", "third independent variable"),
        ("y' = y; independent = z; independent = s", "twice"),
    ],
)
def test_refused(typed, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        as_system(typed)


SEEDS = [
    VOLTERRA,
    r"\ddot{q}_n = e^{q_{n+1} - q_n} - e^{q_n - q_{n-1}}",
    KINETIC + "sum_{i<j} g^2/(q_i - q_j)^2; N = 3",
    "H = sum(p[k]^2/2 + exp(q[k] - q[k+1]), k); N = 3",
    "u_t + u u_r + u/(2 t) = 0; independent = r, t",
    "x'' = -sign(x') - min(x, 1) + abs(x) cos(t)",
    "L = u_t^2 - u_x^2 + t cos(u); reduction: u = a(t)",
]
PIECES = "u q i n t x 0 2 + - * / ^ = ; , ( ) [ ] { } _ ' [n] [] _i _t sum_i sign( max( \x1b"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_text_gives_a_system_that_reads_back_or_a_plain_message(seed):
    rng, read = random.Random(seed), 0
    for _ in range(120):
        parts = re.findall(r"\\?[A-Za-z]+|.", seed)
        start = rng.randrange(len(parts))
        parts[start : start + rng.randrange(3)] = rng.sample(PIECES.split(), rng.randrange(2))
        try:
            system = as_system("".join(parts))
        except InputError as error:
            assert not re.search("[⟦⟧\x1b]|Z90", str(error))
            continue
        again = system_from_dict(json.loads(json.dumps(system_to_dict(system))))
        for ours, theirs in zip(system.equations, again.equations, strict=True):
            assert ours.lhs == theirs.lhs and sp.expand(ours.rhs - theirs.rhs) == 0
        read += system.latex().isascii()
    assert read > 5


@pytest.mark.parametrize("typed", ["x' = 2*2^(1/3) x", "x' = x*3^x", "u_t[i] = I u[i+1]"])
def test_what_the_terminal_shows_reads_back(typed):
    system = as_system(typed)
    rate = system.equations[0].rhs
    assert parse_expression(pretty(rate), system) == rate


def test_a_message_shows_an_unknown_function_as_it_was_typed():
    with pytest.raises(InputError, match=re.escape("Write (f'(u)/2)*u_x")):
        scan("u_t = u_xxx + f'(u)/2 u_x")


def test_a_lagrangian_with_a_kink_reads_back():
    system = as_system("L = u_t u_x abs(u) + log(u)")
    assert system_from_dict(system_to_dict(system)).origin == system.origin


def test_a_long_constraint_breaks_outside_its_fractions_and_brackets():
    constraint = " + ".join(f"(a + {k} b + c)^2 q^{k}/(a - {k} c)" for k in range(1, 9))
    rows = as_system(f"q' = 0; r' = 0; {constraint} = r").latex().splitlines()[1:-1]
    assert sum(r"\quad" in row for row in rows) > 0
    for row in rows:
        assert row.count("{") == row.count("}") and row.count(r"\left") == row.count(r"\right")


def test_a_metric_may_hold_a_field_inside_and_outside_a_hyperbolic_function():
    system = as_system({"fields": "u v", "metric": "tanh(v) du^2 + du dv (2 + u) + tanh(u) dv^2"})
    assert not any(rhs.has(sp.I, sp.exp) for _, rhs in system.equations)
