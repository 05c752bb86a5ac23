"""A learned law: the network, how good it is, and the best formula."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import sympy as sp

from symlax.errors import InputError
from symlax.language.limits import require_at_most
from symlax.language.messages import check_keys
from symlax.language.names import plain_name
from symlax.learning import analysis, storage
from symlax.learning.course import Errors
from symlax.learning.formula import Term, Verdict, sum_of
from symlax.learning.library import read_term
from symlax.learning.mechanics import Law, Mechanics, real_slope
from symlax.learning.model import Model
from symlax.learning.stepwise import MOST_TERMS
from symlax.learning.trajectories import Names
from symlax.learning.windows import Survey
from symlax.printing import Block, Heading, Table
from symlax.reading import as_system, hamiltonian_system, parse_expression, system_to_dict
from symlax.reading.values import as_number
from symlax.results.base import Result, save_bytes
from symlax.results.learn_notes import formula_blocks, notes
from symlax.results.prediction import Prediction
from symlax.results.records import record
from symlax.results.stored import stored
from symlax.systems import System
from symlax.tables import has_columns, read_table

if TYPE_CHECKING:
    from symlax.dynamics.flow import Flow

#: Every report on the formula's system shows its name, and so says what it is about.
FITTED = "A formula fitted to data (a proof is about the formula, not about the data)"
CONSERVATIVE = (
    "The conservative part of a formula fitted to data (its friction is left out, and a proof is "
    "about this part, not about the data)"
)
_LAW = "hamiltonian", "lagrangian", "dissipation", "accelerations"
_NOT_TRIED = "no terms were offered|there are too many terms|the run was interrupted"


@dataclass(frozen=True, repr=False, eq=False)
class Learned(Result):
    """It stands for a system in `chaos`, `orbit` and `section`, and for its formula elsewhere."""

    kind = "learn"
    version = 2

    model: Model
    formula: Verdict
    survey: Survey
    errors: Errors
    history: tuple[float, ...]
    has_well: bool
    is_complete: bool = True
    interrupted: bool = False
    own_symbols: tuple[sp.Symbol, ...] = ()
    mechanics: Mechanics | None = None

    @property
    def hamiltonian(self) -> sp.Expr | None:
        """The accepted formula, or None. With friction, this is the conservative part."""
        return self._as_given(self._law.hamiltonian)

    @property
    def lagrangian(self) -> sp.Expr | None:
        """The same law in coordinates and velocities, if H is quadratic in the momenta."""
        return self._as_given(self._law.lagrangian)

    @property
    def dissipation(self) -> sp.Expr | None:
        """Rayleigh's function R of the accepted law. The force of friction is −∂R/∂v."""
        return self._as_given(self._law.dissipation)

    @property
    def accelerations(self) -> dict[str, sp.Expr] | None:
        """Each coordinate's accepted law, friction included."""
        laws = self._law.accelerations
        return laws and {name: law.xreplace(self._own) for name, law in laws.items()}

    @property
    def momenta(self) -> dict[str, sp.Expr] | None:
        """∂L/∂v by the best formula, if the network's momenta come from it."""
        laws = self._law.momenta
        return laws and {name: law.xreplace(self._own) for name, law in laws.items()}

    @property
    def best_formula(self) -> sp.Expr | None:
        """The best H, or the best L if one was sought, accepted or not."""
        return self._as_given(sum_of(self.formula.terms) if self.formula.terms else None)

    @property
    def angles(self) -> tuple[str, ...]:
        """The coordinates in which the network is periodic."""
        return tuple(compress(self.model.names.state, self.model.scaling.turns))

    @cached_property
    def _law(self) -> Law:
        return Law(self.model.names, self.formula, self.mechanics)

    def _as_given(self, formula: sp.Expr | None) -> sp.Expr | None:
        return formula if formula is None else formula.xreplace(self._own)

    @cached_property
    def _own(self) -> dict[sp.Symbol, sp.Symbol]:
        return {sp.Symbol(plain_name(symbol.name)): symbol for symbol in self.own_symbols}

    @property
    def system(self) -> System:
        """The formula as a system, without its friction, with the parameters as free symbols."""
        if self.hamiltonian is None:
            reason = self.formula.reason or "its mass matrix cannot be inverted"
            raise InputError(f"this model has no formula that is accepted: {reason}.")
        q, p = (
            [self._own.get(s, s) for s in map(sp.Symbol, names)]
            for names in astuple(self.model.names)[:2]
        )
        name = CONSERVATIVE if self.dissipation else FITTED
        return hamiltonian_system(self.hamiltonian, q, p, name=name)

    def predict(self, points: Any, parameters: Mapping[Any, float] | None = None) -> Prediction:
        """H at a table of states. Each parameter is a column of it, or a key of `parameters`.

        A model whose momenta come from its Lagrangian takes velocities in their place too.
        """
        return self._predict(points, self.state_columns(points), parameters)

    def state_columns(self, points: Any) -> tuple[str, ...]:
        """The coordinates, then the momenta if `points` holds them, or else the velocities."""
        names = self.model.names
        if (
            self.mechanics
            and has_columns(points, self.mechanics.velocities)
            and not has_columns(points, names.momenta)
        ):
            return (*names.coordinates, *self.mechanics.velocities)
        return names.state

    def potential(self, points: Any, parameters: Mapping[Any, float] | None = None) -> Prediction:
        """H at p = 0, at a table of coordinates."""
        return self._predict(points, self.model.names.coordinates, parameters)

    def _predict(self, points: Any, given: tuple[str, ...], parameters: Any) -> Prediction:
        names, fixed = self.model.names, self._values(parameters, complete=False)
        table = read_table(points, [*given, *(n for n in names.parameters if n not in fixed)])
        columns = [table.columns.get(name, fixed.get(name, 0.0)) for name in names.inputs]
        inputs, half = np.column_stack(np.broadcast_arrays(*columns)), len(names.coordinates)
        if given[half:] not in (names.momenta, ()):
            inputs[:, half : 2 * half] = table.numbers(given[half:])
            inputs[:, half : 2 * half] = self._law.momenta_at(inputs)
        energy, spread, outside = self.model.predict(inputs)
        if not np.isfinite(energy).all():
            place = table.place(int(np.isfinite(energy).argmin()))
            raise InputError(f"{place}: the point is too far from the data for H to be a number.")
        return Prediction(energy, spread if self.model.members[1:] else None, outside)

    def taylor(
        self, parameters: Mapping[Any, float] | None = None, order: int = 3, about: Any = 0.0
    ) -> dict[tuple[int, ...], float]:
        """The network's Taylor coefficients, by the powers of the coordinates, then the momenta."""
        if order < 0:
            raise InputError("the order must not be negative.")
        about = np.zeros(len(self.model.names.state)) + about
        return analysis.taylor_coefficients(self.model, self._vector(parameters), order, about)

    def potential_error(
        self, system: Any, energy: float, parameters: Mapping[Any, float] | None = None
    ) -> analysis.PotentialError:
        """The mean error of the network's potential, relative to the mean of that of `system`.

        The means are over the well, up to `energy` above its bottom. Variables match by position.
        """
        from symlax.codegen import generate

        system, names = as_system(system), self.model.names
        if system.form != "hamiltonian" or len(system.variables) != len(names.state):
            raise InputError(
                f"the true system needs a Hamiltonian in {len(names.state)} variables."
            )
        shared = list(map(sp.Symbol, names.parameters))
        others = {s: value for s, value in system.parameters.items() if s not in shared}
        true = generate(sp.Expr.xreplace(system.hamiltonian, others), [*system.variables, *shared])
        return analysis.potential_error(self.model, true, self._vector(parameters), float(energy))

    def _values(self, parameters: Mapping[Any, float] | None, complete: bool) -> dict[str, float]:
        values = {plain_name(str(n)): as_number(v, str(n)) for n, v in (parameters or {}).items()}
        check_keys(values, self.model.names.parameters)
        for name in self.model.names.parameters if complete else ():
            if name not in values:
                raise InputError(f'give a value of {name}, as in parameters={{"{name}": 1}}.')
        return values

    def _vector(self, parameters: Mapping[Any, float] | None) -> np.ndarray:
        values = self._values(parameters, complete=True)
        vector = np.array([values[name] for name in self.model.names.parameters])
        self.model.check_parameters(vector[None])
        return vector

    def plot(self, ax: Any = None) -> Any:
        """How the error fell during training. Returns the axes."""
        from symlax.plots.learning import training

        return training(self, ax)

    def torch(self) -> Any:
        """The network as a `torch.nn.Module`, from points (states, then parameters) to H."""
        from symlax.learning.module import HamiltonianNetwork

        return HamiltonianNetwork(self.model)

    def flow(self) -> Flow:
        """The network's vector field, for the chaos tools."""
        from symlax.dynamics.flow import Flow
        from symlax.learning.field import KERNELS, Field

        field, names = Field(self.model), self.model.names
        ranges = {name: field.ranges[name] for name in names.parameters}
        return Flow(
            source=field.source,
            variables=names.state,
            structure=field.structure,
            parameters={name: low if low == high else None for name, (low, high) in ranges.items()},
            weights=field.weights({name: high for name, (_, high) in ranges.items()}),
            weights_at=field.weights,
            uses=(KERNELS,),
            ranges=field.ranges,
            periods=field.periods,
            name="Learned Hamiltonian"
            + ", without its friction" * bool(self.mechanics and self.mechanics.friction),
        )

    def blocks(self) -> list[Block]:
        labels = ["Network, on the data", "Network, on orbits left out"]
        labels += ["Network, on parameter values left out"]
        labels += ["Formula, on the data" if self.mechanics else "Formula, on orbits left out"]
        errors = [*self.errors, self.formula.error if self.formula.terms else None]
        rows = [
            (label, f"{e:.1e}") for label, e in zip(labels, errors, strict=True) if e is not None
        ]
        return [
            Heading(f"Learned H({', '.join(self.model.names.inputs)})"),
            *formula_blocks(self),
            Table(["Hamilton's equations", "Relative error"], rows),
            *notes(self),
        ]

    def to_data(self) -> dict[str, Any]:
        law = self._law
        return {
            "accepted": self.formula.is_accepted,
            **{name: getattr(law, name) for name in _LAW},
            "friction": self.mechanics.friction if self.mechanics else None,
            **asdict(self.model.names),
            "velocities": law.velocities,
            "angles": self.angles,
            "formula": {key: getattr(self.formula, key) for key in ("terms", "error", "reason")},
            "mechanics": self.mechanics and vars(self.mechanics),
            "errors": self.errors,
            "data": asdict(self.survey),
            **self.attributes("history has_well is_complete"),
            "weights": storage.as_text(self.model.tensors()),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        names = stated = Names.of(data["coordinates"], data["momenta"], data["parameters"])
        own, mechanics = data["formula"], data["mechanics"] if version > 1 else None
        if mechanics is not None:
            stated = Names.of(
                names.coordinates, mechanics["velocities"], names.parameters, "velocity"
            )
            dissipation = tuple(
                term._replace(expression=real_slope(term.expression))
                for term in _read_terms(mechanics["dissipation"], stated)
            )
            mechanics = record(
                Mechanics, mechanics, velocities=stated.momenta, dissipation=dissipation
            )
        terms = _read_terms(own["terms"], stated)
        formula = record(Verdict, own, terms=terms, reason=stored(own["reason"], _NOT_TRIED))
        model = storage.checked_model(names, storage.from_text(data["weights"]))
        survey = record(Survey, data["data"])
        return record(cls, data, model=model, formula=formula, survey=survey, mechanics=mechanics)

    def save(self, path: str | PathLike[str]) -> None:
        """Write safetensors with JSON metadata, or plain JSON if the name ends in `.json`."""
        if Path(path).suffix.lower() == ".json":
            super().save(path)
        else:
            # A model may go back to the file that it was loaded from.
            save_bytes(
                path, storage.pack(self.to_dict()), () if self.is_loaded else self.input_files
            )

    def save_system(self, path: str | PathLike[str]) -> None:
        """Write the formula as a system file."""
        lines = (
            f"{key} = {json.dumps(value)}\n" for key, value in system_to_dict(self.system).items()
        )
        save_bytes(path, "".join(lines).encode(), self.input_files)


def _read_terms(saved: Any, names: Names) -> tuple[Term, ...]:
    require_at_most(len(saved), 4 * MOST_TERMS, "the number of terms")
    return tuple(
        record(
            Term,
            term,
            expression=read_term(term["expression"], names),
            coefficient=sp.Rational(parse_expression(term["coefficient"])),
        )
        for term in saved
    )
