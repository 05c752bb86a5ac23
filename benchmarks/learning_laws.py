"""Laws from what an experiment records: beside PySINDy, and on measured motion.

Run `python benchmarks/learning_laws.py [peer] [double] [--measured FOLDER]`. The folder holds
pendulum.csv, two-masses.csv and double-pendulum.csv. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import warnings
from itertools import combinations_with_replacement, product
from pathlib import Path

import numpy as np
import sympy as sp
from learning import report
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

import symlax

x, y, z, u, v, w = STATE = sp.symbols("x y z u v w")
#: Accelerations of x, y and z, whose velocities are u, v and w; then the size of the starts.
#: Their coefficients are no simple numbers, so that rounding gains symlax nothing.
SYSTEMS = {
    "double well": ("0.937*x - 1.213*x**3 - 0.0731*u", 1.8),
    "Helmholtz": ("-2.371*x + 0.613*x**2 - 0.0437*u", 0.9),
    "quintic spring": ("-1.427*x - 0.571*x**5 - 0.0613*u", 1.4),
    "Rayleigh": ("-1.871*x + 0.413*u - 0.293*u**3", 1.9),
    "pendulum with a torque": ("-6.137*sin(x) + 0.871 - 0.1213*u", 1.6),
    "two damped masses": ("-5.213*x + 1.871*y - 0.0913*u; 0.7484*x - 2.713*y - 0.0571*v", 1.0),
    "Barbanis": ("-1.613*x + 0.437*y**2; -0.913*y + 0.874*x*y", 0.4),
    "quartic coupling": ("-1.137*x - 0.713*x*y**2; -2.291*y - 0.713*x**2*y - 0.0371*v", 1.3),
    "charge in a trap": ("-1.313*x + 0.671*v; -2.137*y - 0.671*u - 0.571*y**3", 1.0),
    "three masses": (
        "-3.137*x + 1.213*y - 0.613*x**3; 1.213*x - 2.871*y + 0.937*z;0.937*y - 1.713*z - 0.0713*w",
        1.0,
    ),
}
NOISE, TIMES, ORBITS, DRAWS = 0.02, np.arange(0, 30, 0.02), 3, 3
DOUBLE_PENDULUM = "u**2/2 + v**2/4 + u*v*cos(x - y)/2 + 981*cos(x)/100 + 981*cos(y)/200"


def orbits(laws, starts, times):
    size = len(laws)
    rates = sp.lambdify([*STATE[:size], *STATE[3 : 3 + size]], [*STATE[3 : 3 + size], *laws])
    span, options = (0, times[-1]), {"rtol": 1e-9, "atol": 1e-10}
    return np.array(
        [solve_ivp(lambda _, s: rates(*s), span, s, "DOP853", times, **options).y.T for s in starts]
    )


def table(paths, names, times):
    columns = dict(zip(map(str, names), np.vstack(paths).T, strict=False))
    return columns | {
        "t": np.tile(times, len(paths)),
        "orbit": np.repeat(range(len(paths)), len(times)),
    }


def coefficients(laws):
    return {
        (i, term): float(value)
        for i, law in enumerate(laws)
        for term, value in sp.expand(law).as_coefficients_dict().items()
        if value
    }


def score(found, true):
    """The error of all coefficients over their norm, and the number of false terms."""
    errors = [found.get(key, 0.0) - true.get(key, 0.0) for key in found | true]
    return np.linalg.norm(errors) / np.linalg.norm(list(true.values())), len(found.keys() - true)


def by_pysindy(paths, names, true):
    """The scores of 3 widths × 2 test functions × 8 thresholds.

    Its library is the smallest of its kind that holds the true terms.
    """
    import pysindy

    degree = max(sp.total_degree(term, *names) for _, term in true if not term.has(sp.sin))
    terms = [sp.Mul(*c) for d in range(degree + 1) for c in combinations_with_replacement(names, d)]
    terms += [sp.sin(x), sp.cos(x)] * any(term.has(sp.sin) for _, term in true)
    library = pysindy.CustomLibrary([sp.lambdify(names, term) for term in terms])
    size, scores = len(names) // 2, []
    for width, power in product([0.5, 1.0, 2.0], [2, 4]):
        np.random.seed(0)  # PySINDy draws its windows from this generator.
        weak = pysindy.WeakPDELibrary(
            function_library=library, spatiotemporal_grid=TIMES, K=400, H_xt=width, p=power
        )
        model = pysindy.SINDy(pysindy.STLSQ(), weak).fit(list(paths), t=TIMES[1])
        design = np.asarray(model.optimizer.Theta_)
        rates = np.vstack([weak.convert_u_dot_integral(path) for path in paths])[:, size:]
        for threshold in [0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.4]:
            fitted = pysindy.STLSQ(threshold, alpha=1e-8).fit(design, rates).coef_
            found = {(i, terms[j]): value for (i, j), value in np.ndenumerate(fitted) if value}
            scores.append(score(found, true))
    return scores


def peer(seed):
    """PySINDy gets the settings that prove best for each system; and, luckier, for each draw."""
    rng, ratios, false_terms = np.random.default_rng(seed), [], []
    print(f"{'':24} {'symlax':>8} false {'PySINDy':>8} false  ratio  by draw")
    for title, (text, reach) in SYSTEMS.items():
        laws = list(map(sp.sympify, text.split(";")))
        size, true, scores = len(laws), coefficients(laws), []
        names = [*STATE[:size], *STATE[3 : 3 + size]]
        clean = orbits(laws, reach * rng.uniform(-1, 1, (ORBITS, 2 * size)), TIMES)
        for _ in range(DRAWS):
            paths = clean + NOISE * clean.std(axis=(0, 1)) * rng.standard_normal(clean.shape)
            data = table(paths, names, TIMES)
            model = symlax.learn(data, names[:size], velocities=names[size:], progress=False)
            ours = score(coefficients((model.accelerations or {}).values()), true)
            with warnings.catch_warnings(action="ignore"):
                scores.append([ours, *by_pysindy(paths, names, true)])
        squares, false = np.transpose(scores)[0] ** 2, np.transpose(scores)[1].sum(axis=1)
        errors = np.sqrt(squares.mean(axis=1))
        best, luckiest = 1 + errors[1:].argmin(), np.sqrt(squares[1:].min(axis=0).mean())
        ratios.append(errors[0] / np.array([errors[best], luckiest]))
        false_terms.append(false[0])
        figures = " ".join(f"{errors[i]:8.1e} {false[i]:5.0f}" for i in (0, best))
        print(f"{title:24} {figures} {ratios[-1][0]:6.2f} {ratios[-1][1]:8.2f}")
    by_system, by_draw = np.median(ratios, axis=0)
    print(f"Median ratio with PySINDy's settings chosen for each draw: {by_draw:.2f}")
    return [
        report("Coefficient error over PySINDy's, median", [by_system], 0.5),
        report("False terms", false_terms, 0),
    ]


def double(seed):
    """Equal masses on equal rods, from the two angles alone."""
    rng, times, true = (
        np.random.default_rng(seed),
        np.arange(0, 20, 0.01),
        sp.sympify(DOUBLE_PENDULUM),
    )
    momenta = sp.Matrix([true.diff(u), true.diff(v)])
    forces = sp.Matrix([true.diff(x), true.diff(y)]) - momenta.jacobian([x, y]) * sp.Matrix([u, v])
    laws = list(momenta.jacobian([u, v]).LUsolve(forces))
    paths = orbits(laws, [[*rng.uniform(-2, 2, 2), 0, 0] for _ in range(ORBITS)], times)[..., :2]
    wrapped = (paths + np.pi) % (2 * np.pi) - np.pi
    paths += 0.005 * wrapped.std(axis=(0, 1)) * rng.standard_normal(paths.shape)
    model = symlax.learn(table(paths, [x, y], times), "x,y", progress=False)
    found = sp.sympify(model.lagrangian or 0).subs({"xdot": u, "ydot": v})
    print(f"L = {found.n(5)}; R = {model.dissipation}")
    error, false = score(coefficients([found]), coefficients([true]))
    return [report("Double pendulum: error of L", [error], 1e-3), report("False terms", [false], 0)]


def by_modes(path):
    """The two masses' law from two damped sines fitted to their positions, without symlax."""
    t, *positions = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2, 3)).T

    def fit(rates):
        waves = np.exp(np.outer(t, 1j * rates[:2] - rates[2:]))
        basis = np.column_stack([waves.real, waves.imag, 1 + 0 * t])
        weights = np.linalg.lstsq(basis, np.transpose(positions), rcond=None)[0]
        return (basis @ weights - np.transpose(positions)).ravel(), weights

    rates = least_squares(lambda rates: fit(rates)[0], [2.1, 10.7, 0, 0]).x
    left, weights = fit(rates)
    print(f"Frequencies {rates[:2].round(2)}, which leave {left.std():.1f} pixels")
    amplitudes = weights[:2] - 1j * weights[2:4]
    shapes = (amplitudes / amplitudes[:, :1]).real.T
    springs = shapes @ np.diag(-(rates[:2] ** 2)) @ np.linalg.inv(shapes)
    return list(springs @ (np.array(sp.symbols("x1 x2")) - weights[4]))


def measured(folder):
    """Beside the least-squares fits of the weak form that came with the recordings."""
    met = []
    for name, coordinates, velocities, fits in [
        ("pendulum", "th", "w", ["-1.35*sin(th) - 0.013*w + 0.01"]),
        ("two-masses", "x1,x2", "v1,v2", ["-80*x1 + 73*x2 + 9570", "30*x1 - 33*x2 - 3970"]),
        ("double-pendulum", "th1,th2", "w1,w2", []),
    ]:
        model = symlax.learn(folder / f"{name}.csv", coordinates, velocities=velocities)
        print(model)
        if fits:
            found = coefficients((model.accelerations or {}).values())
            error = score(found, coefficients(map(sp.sympify, fits)))[0]
            met.append(report(f"{name}: difference from the fit", [error], 0.05))
        if name == "two-masses":
            error = score(found, coefficients(by_modes(folder / f"{name}.csv")))[0]
            met.append(report(f"{name}: difference from its two modes", [error], 0.05))
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--measured", type=Path)
    parser.add_argument("--seed", type=int, default=203)
    options = parser.parse_args()
    options.parts = options.parts or ([] if options.measured else ["peer", "double"])
    met = [
        ok for part in (peer, double) if part.__name__ in options.parts for ok in part(options.seed)
    ]
    return int(not all([*met, *(measured(options.measured) if options.measured else [])]))


if __name__ == "__main__":
    sys.exit(main())
