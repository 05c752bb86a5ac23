"""Systems of any size, with random rational coefficients, as the text of system files."""

import json
import random
from fractions import Fraction
from math import comb


def coefficients(count: int) -> list[str]:
    draw = random.Random(count)
    return [f"({Fraction(draw.randint(2, 9), draw.randint(2, 9))})" for _ in range(count)]


def toml(table: dict) -> str:
    """JSON's strings and lists are TOML's too. Inner tables must come last."""
    return "".join(
        f"[{key}]\n{toml(value)}" if isinstance(value, dict) else f"{key} = {json.dumps(value)}\n"
        for key, value in table.items()
    )


def matrix(size: int, entries: dict[tuple[int, int], str]) -> list[list[str]]:
    return [[entries.get((i, j), "0") for j in range(size)] for i in range(size)]


def chain(size: int, potential: list[str]) -> dict:
    kinetic = [f"p{k}**2/2" for k in range(size)]
    return {
        "coordinates": [f"q{k}" for k in range(size)],
        "momenta": [f"p{k}" for k in range(size)],
        "hamiltonian": " + ".join(kinetic + potential),
    }


def toda(size: int) -> dict:
    """The periodic Toda chain with unequal bonds, and its pair."""
    bonds = [f"{c}*exp(q{k} - q{(k + 1) % size})" for k, c in enumerate(coefficients(size))]
    lax, partner = {(k, k): f"p{k}" for k in range(size)}, {}
    for k, bond in enumerate(bonds):
        after = (k + 1) % size
        twist = "1" if after else "lam"
        lax[k, after], lax[after, k] = twist, f"{bond}/{twist}"
        partner[after, k] = f"-{bond}/{twist}"
    return chain(size, bonds) | {"pair": {"L": matrix(size, lax), "M": matrix(size, partner)}}


def springs(size: int) -> dict:
    """Masses between two walls, joined by springs with a quartic term."""
    ends = ["0", *(f"q{k}" for k in range(size)), "0"]
    stretches = [f"({ends[k + 1]} - {ends[k]})" for k in range(size + 1)]
    terms = zip(stretches, coefficients(size + 1), strict=True)
    return chain(size, [f"{d}**2/2 + {c}*{d}**4" for d, c in terms])


def vector_nls(count: int) -> dict:
    """The NLS equation with unequally weighted components, and its pair of size `count` + 1."""
    weights = dict(enumerate(coefficients(count), 1))
    density = " + ".join(f"{c}*q{k}*r{k}" for k, c in weights.items())
    a_x, a_t = {(0, 0): "lam"}, {(0, 0): f"lam**2 - ({density})"}
    for k, c in weights.items():
        a_x[0, k], a_t[0, k] = f"{c}*q{k}", f"{c}*(lam*q{k} + q{k}_x)"
        a_x[k, 0], a_t[k, 0] = f"r{k}", f"lam*r{k} - r{k}_x"
        a_t |= {(j, k): f"{c}*r{j}*q{k}" for j in weights}
    return {
        "fields": [f"{name}{k}" for name in "qr" for k in weights],
        "equations": [
            f"{name}{k}_t = {sign}({name}{k}_xx - 2*({density})*{name}{k})"
            for name, sign in (("q", ""), ("r", "-"))
            for k in weights
        ],
        "field_brackets": [f"{{q{k}, r{k}}} = 1/{c}" for k, c in weights.items()],
        "pair": {"A_x": matrix(count + 1, a_x), "A_t": matrix(count + 1, a_t)},
    }


def gelfand_dickey(order: int) -> dict:
    """dL/dt = [P, L] for a scalar L of this order and P of the second, which is left out."""
    last = order - 2
    u = {k: f"u{k}" for k in range(last + 1)} | {order: "1"}

    def rate(k: int) -> str:
        pushes = [f"u{k}_xx", *([f"2*u{k - 1}_x"] if k else [])]
        pulls = [f"{comb(j, k)}*{u[j]}*u{last}_{'x' * (j - k)}" for j in u if j > k]
        return f"{' + '.join(pushes)} - 2*({' + '.join(pulls)})/{order}"

    return {
        "fields": [u[k] for k in range(last + 1)],
        "equations": [f"u{k}_t = {rate(k)}" for k in range(last + 1)],
        "operators": {"L": " + ".join(f"{name}*D**{k}" for k, name in u.items())},
    }


def bogoyavlensky(reach: int) -> dict:
    """The lattice in which a site feels `reach` neighbours on each side, and its pair."""
    (c,) = coefficients(reach)[:1]
    pushes = " + ".join(f"u[n+{k}] - u[n-{k}]" for k in range(1, reach + 1))
    size, u = reach + 1, lambda k: f"{c}*u[n{k:+}]"
    # ψ[n+size] = λ ψ[n+reach] − u ψ[n], for the vector of ψ[n] to ψ[n+reach].
    lax = {(k, k + 1): "1" for k in range(reach)} | {(reach, 0): f"-{u(0)}", (reach, reach): "lam"}
    return {
        "sites": ["n"],
        "fields": ["u"],
        "equations": [f"u_t[n] = {c}*u[n]*({pushes})"],
        "pair": {"L": matrix(size, lax)},
    }


def forced_nls(count: int) -> dict:
    """`vector_nls` in a linear potential, where λ drifts in time."""
    table = vector_nls(count)
    pair = {
        name: [[entry.replace("lam", "(lam + 2*t/3)") for entry in row] for row in rows]
        for name, rows in table["pair"].items()
    }
    pair["A_t"][0][0] += " + 2*x/3"
    equations = [
        f"{equation} {'+' if field[0] == 'q' else '-'} 2*x*{field}/3"
        for field, equation in zip(table["fields"], table["equations"], strict=True)
    ]
    return {"fields": table["fields"], "equations": equations, "pair": pair}


def sphere(dimension: int) -> dict:
    """The sigma model on a sphere, by its metric in polar angles."""
    (radius,) = coefficients(dimension)[:1]
    sines = [f"sin(a{k})**2" for k in range(dimension)]
    return {
        "fields": [f"a{k}" for k in range(dimension)],
        "metric": ["*".join([radius, *sines[:k]]) for k in range(dimension)],
    }


def calogero(size: int) -> str:
    return f"H = sum_i p_i^2/2 + sum_{{i<j}} 7/(3 sinh(q_i - q_j)^2); N = {size}"


def oscillator_ring(size: int, force: str) -> str:
    """Oscillators on a ring. Each feels the `force`, a formula in its own {x}, {v} and {c}."""
    return "; ".join(
        f"x{k}_t = v{k}; v{k}_t = (x{(k + 1) % size} - 3*x{k})/2 + "
        + force.format(x=f"x{k}", v=f"v{k}", c=c)
        for k, c in enumerate(coefficients(size))
    )
