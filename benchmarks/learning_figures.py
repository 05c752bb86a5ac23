"""Figures 3 to 9 of Han, Glaz, Haile and Lai, "Adaptable Hamiltonian neural networks".

Run `python benchmarks/learning_figures.py FOLDER`. It draws each figure there, and writes the
numbers behind them to `figures.json`. `--quick` shortens the orbits and coarsens the grids.
"""

import argparse
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import symlax

QUADRATIC = "(p1**2 + p2**2 + q1**2 + q2**2)/2"
HENON_HEILES = symlax.hamiltonian_system(
    f"{QUADRATIC} + alpha*(q1**2*q2 - q2**3/3)", "q1 q2", "p1 p2"
)
ASYMMETRIC = symlax.hamiltonian_system(
    f"{QUADRATIC} + alpha1*q1**2*q2 - alpha2*q2**3/3", "q1 q2", "p1 p2"
)
MORSE = symlax.hamiltonian_system("p**2/2 + (1 - exp(-a*(x - 1)))**2 - 1", "x", "p")
ESCAPE = 1 / 6
TRAINED = [0.2, 0.4, 0.6, 0.8]
#: The paper leaves Morse's energies open. These are above the bottom of a well of depth 1.
MORSE_ENERGY = 0.9


@dataclass
class Experiments:
    """The paper's training sets, from one seed, and the networks that learn them."""

    seed: int = 0
    quick: bool = False
    options: dict = field(default_factory=dict)

    def data(self, system, parameters, orbits, energy=(0, ESCAPE), time=1000, noise=0.0):
        time = min(time, 50) if self.quick else time
        return symlax.training_data(
            system, energy, orbits, parameters=parameters, time=time, noise=noise, seed=self.seed
        )

    def learn(self, *arguments, **settings):
        return symlax.learn(self.data(*arguments, **settings), **self.options)

    @cached_property
    def henon_heiles(self):
        return self.learn(HENON_HEILES, {"alpha": TRAINED}, 7)

    @cached_property
    def asymmetric(self):
        return self.learn(ASYMMETRIC, {"alpha1": TRAINED, "alpha2": TRAINED}, 5)

    @cached_property
    def morse(self):
        return self.learn(MORSE, {"a": [0.5, 1, 2, 4]}, 5, (-1, MORSE_ENERGY - 1), 100)

    def grid(self, count):
        return np.linspace(0, 1, 3 if self.quick else count)


def errors(model, alphas):
    return np.array(
        [model.potential_error(HENON_HEILES, ESCAPE, {"alpha": a}).error for a in alphas]
    )


def error_map(model, values):
    pairs = [[{"alpha1": a, "alpha2": b} for a in values] for b in values]
    return np.array(
        [[model.potential_error(ASYMMETRIC, ESCAPE, p).error for p in row] for row in pairs]
    )


def chaos_beside_truth(model, alphas, orbits, time, seed):
    """The true system's runs at the escape energy, and the network's from the same starts."""
    true = symlax.chaos(
        HENON_HEILES,
        energy=ESCAPE,
        orbits=orbits,
        time=time,
        parameters={"alpha": alphas},
        seed=seed,
    )
    starts = np.vstack(
        [np.insert(run.initial, 4, run.parameters["alpha"], axis=1) for run in true.runs]
    )
    initial = dict(zip([*true.variables, "alpha"], starts.T, strict=True))
    return true, symlax.chaos(model, initial=initial, time=time, seed=seed)


def figure_3(study, figure):
    """The potential's error, and the Taylor coefficients, against α."""
    left, right = figure.subplots(1, 2)
    alphas = study.grid(41)
    error = errors(study.henon_heiles, alphas)
    left.semilogy(alphas, error)
    left.plot(TRAINED, errors(study.henon_heiles, TRAINED), "p", color="green", label="trained")
    left.axvspan(TRAINED[0], TRAINED[-1], alpha=0.1)
    left.set(xlabel="α", ylabel="⟨ΔV⟩")
    left.legend()
    series = [study.henon_heiles.taylor({"alpha": alpha}) for alpha in alphas]
    curves = {"".join(map(str, power)): np.array([s[power] for s in series]) for power in series[0]}
    largest = sorted(curves, key=lambda power: -np.abs(curves[power]).max())[:8]
    for power in largest:
        right.plot(alphas, curves[power], label=rf"$\beta_{{{power}}}$")
    right.set(xlabel="α", ylabel="Taylor coefficient")
    right.legend(ncols=2)
    return {"alpha": alphas, "error": error, "coefficients": {k: curves[k] for k in largest}}


def potentials_and_orbits(study, figure, alpha):
    axes, at = figure.subplots(1, 4, sharex=True, sharey=True), {"alpha": alpha}
    x, y = np.meshgrid(*[np.linspace(-1, 1.05, 41 if study.quick else 161)] * 2)
    true = (x**2 + y**2) / 2 + alpha * (x**2 * y - y**3 / 3)
    learned = study.henon_heiles.potential({"q1": x.ravel(), "q2": y.ravel()}, at).H.reshape(
        x.shape
    )
    start, status = [0, 0, 6**-0.5, 6**-0.5], {}
    for i, (name, potential, source) in enumerate(
        [("true", true, HENON_HEILES), ("learned", learned, study.henon_heiles)]
    ):
        axes[i].contourf(x, y, potential, np.linspace(-1e-3, ESCAPE, 12))
        axes[i].set(title=f"{name} potential, α = {alpha}", xlabel="$q_1$", aspect="equal")
        orbit = symlax.orbit(source, [start], time=20 if study.quick else 1000, parameters=at)
        axes[i + 2].plot(*orbit.paths[0][:, 1:3].T, linewidth=0.3)
        axes[i + 2].set(title=f"{name} orbit", xlabel="$q_1$", aspect="equal")
        status[name] = str(orbit.runs[0].status[0])
    axes[0].set(ylabel="$q_2$")
    return status


def figure_4(study, figure):
    """Between two trained values."""
    return potentials_and_orbits(study, figure, 0.7)


def figure_5(study, figure):
    """Beyond the trained values."""
    return potentials_and_orbits(study, figure, 1.0)


def figure_6(study, figure):
    """The road to chaos."""
    alphas, orbits = study.grid(100), 16 if study.quick else 200
    both = chaos_beside_truth(study.henon_heiles, alphas, orbits, 1000, study.seed)
    labels = {
        "max_lyapunov": r"$\lambda_M$",
        "min_sali": r"$\gamma_m$",
        "chaotic_fraction": "$f_c$",
    }
    numbers = {"alpha": alphas}
    for axes, (indicator, label) in zip(figure.subplots(1, 3), labels.items(), strict=True):
        numbers[indicator] = {
            name: r.values(indicator) for name, r in zip(["true", "learned"], both, strict=True)
        }
        for (name, values), style in zip(numbers[indicator].items(), "-.", strict=True):
            axes.plot(alphas, np.maximum(values, 1e-16), style, label=name)
        axes.set(xlabel="α", ylabel=label, yscale="log" if indicator == "min_sali" else "linear")
    figure.axes[0].legend()
    figure.axes[1].axhline(1e-8, color="grey", linestyle=":")
    return numbers


def figure_7(study, figure):
    """Three, four and five trained values, with about as many orbits in all."""
    axes, alphas = figure.subplots(), study.grid(41)
    numbers = {"alpha": alphas}
    for values, orbits in [([0.25, 0.5, 0.75], 9), (TRAINED, 7), ([0.1, 0.3, 0.5, 0.7, 0.9], 5)]:
        label = f"N = {len(values)}"
        numbers[label] = errors(study.learn(HENON_HEILES, {"alpha": values}, orbits), alphas)
        axes.semilogy(alphas, numbers[label], label=label)
    axes.set(xlabel="α", ylabel="⟨ΔV⟩")
    axes.legend()
    return numbers


def figure_8(study, figure):
    """Two parameter channels."""
    axes, values = figure.subplots(), study.grid(11)
    error = error_map(study.asymmetric, values)
    figure.colorbar(axes.pcolormesh(values, values, error, norm="log"), label="⟨ΔV⟩")
    axes.scatter(*np.meshgrid(TRAINED, TRAINED), marker="p", color="lime")
    axes.set(xlabel=r"$\alpha_1$", ylabel=r"$\alpha_2$", aspect="equal")
    return {"values": values, "error": error}


def figure_9(study, figure):
    """The Morse oscillator. The network's zero is the well's bottom, where the true H is −1."""
    left, right = figure.subplots(1, 2)
    x = np.linspace(0.3, 4, 300)
    for a in (1.0, 1.5, 2.0):
        learned = study.morse.potential({"x": x}, {"a": a})
        [line] = left.plot(x, np.where(learned.outside, np.nan, learned.H - 1), label=f"a = {a}")
        left.plot(x, learned.H - 1, ":", color=line.get_color())
        left.plot(x, (1 - np.exp(-a * (x - 1))) ** 2 - 1, "--", color=line.get_color())
    left.set(
        xlabel="x", ylabel="V", ylim=(-1.05, 0.5), title="true: dashed; beyond the data: dotted"
    )
    left.legend()
    for name, source, style in [("learned", study.morse, "-"), ("true", MORSE, "--")]:
        path = symlax.orbit(source, [[1, 1]], time=5, parameters={"a": 1.5}).paths[0]
        right.plot(*path[:, 1:].T, style, label=name)
    right.set(xlabel="x", ylabel="p", title="a = 1.5")
    right.legend()
    return {"error": study.morse.potential_error(MORSE, MORSE_ENERGY, {"a": 1.5}).error}


FIGURES = {
    figure_3: 9, figure_4: 12, figure_5: 12, figure_6: 12, figure_7: 5, figure_8: 5, figure_9: 9,
}  # fmt: skip


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--preset", default="default", choices=["default", "paper"])
    parser.add_argument("--members", type=int)
    parser.add_argument("--epochs", type=int)
    options = vars(parser.parse_args(arguments))
    folder = options.pop("folder")
    folder.mkdir(parents=True, exist_ok=True)
    study, numbers = Experiments(options.pop("seed"), options.pop("quick"), options), {}
    for draw, width in FIGURES.items():
        figure = Figure((width, 3.6), layout="constrained")
        numbers[draw.__name__] = draw(study, figure)
        figure.savefig(folder / f"{draw.__name__}.png", dpi=40 if study.quick else 120)
        print(folder / f"{draw.__name__}.png", flush=True)
    (folder / "figures.json").write_text(json.dumps(numbers, default=np.ndarray.tolist))


if __name__ == "__main__":
    main()
