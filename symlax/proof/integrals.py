"""Integrals of an ODE: that they are conserved, and how far they go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import prod

import sympy as sp

from symlax.algebra import Element, Point, UnsupportedError, split
from symlax.errors import InputError
from symlax.language.names import unused_name
from symlax.proof.assumptions import check_brackets, check_form, check_one_component
from symlax.proof.blocks import spectrum
from symlax.proof.bodies import Bodies
from symlax.proof.connection import spectral_generators
from symlax.proof.conservation import Rings
from symlax.proof.integrability import best_count, counted, theorem
from symlax.proof.involution import traces_commute
from symlax.proof.kinks import check_no_kink
from symlax.proof.liouville import PhaseSpace
from symlax.proof.traces import takes_traces
from symlax.proof.work import OutOfWork, Undecided
from symlax.systems import System

_Conclusion = tuple[str, bool, list[Element]]  # in words, whether it is enough, and what counted


@dataclass(frozen=True)
class IntegralSet:
    """Proved integrals. The first `independent` are functionally independent.

    `conclusion` says in words how far they go, and `enough` whether that proves integrability.
    """

    values: tuple[sp.Expr, ...] = ()
    names: tuple[sp.Symbol, ...] = ()
    independent: int = 0
    conclusion: str = ""
    enough: bool = False
    has_bracket: bool = False
    casimirs: tuple[sp.Symbol, ...] = ()
    brackets: sp.ImmutableMatrix | None = None
    hamiltonian: sp.Expr | None = None
    hamiltonian_is_independent: bool = False


class ProvedIntegrals(Rings):
    @cached_property
    def space(self) -> PhaseSpace:
        return PhaseSpace(self.exact)

    def holds_time(self, integrals: Sequence[sp.Expr] = ()) -> bool:
        """With t in an integral or in the equations, the usual count does not apply."""
        system = self.system
        return bool(system.explicit) or sp.Tuple(*integrals).has_free(*system.coordinates)

    def prove_involution(
        self, integrals: Mapping[sp.Symbol, sp.Expr], coefficients: Sequence[sp.Expr]
    ) -> bool:
        """From an r-matrix, which spares `count` their brackets. False proves nothing.

        The `coefficients` claim to be those of det(z − L) from z⁰ up, as polynomials c(F) in the
        integrals' names. Then {c, c} = c′ {F, F} c′ᵀ. The left side vanishes by the r-matrix. So
        {F, F} does too, if as many c are independent as there are F.
        """
        ring, system = self.exact, self.exact.system
        if self.pair is None or not takes_traces(system, pair := self._forward(self.pair)):
            return False
        values, size = list(map(self.to_exact, integrals.values())), range(pair.first.rows)
        identity = [[ring.number(int(i == j)) for j in size] for i in size]
        true = [ring.one, *spectrum(ring.matrix(pair.first), identity)][::-1]
        for claim, coefficient in zip(coefficients, true, strict=True):
            terms = [(ring(c), k) for k, c in sp.Poly(claim, *integrals, domain="EX").terms()]
            products = (prod(map(pow, values, powers), start=c) for c, powers in terms)
            if not all(c.is_constant() for c, _ in terms) or ring.total(products) != coefficient:
                return False
        spectral = spectral_generators(ring)
        rank = self.space.rank((part for c in true for part in split(c, spectral)), Point(ring))
        if rank < len(values) or not all(value.free_of(spectral) for value in values):
            return False
        with suppress(UnsupportedError):
            bodies = Bodies(system, pair, ring.meter)
            if (
                traces_commute(bodies, pair.first, Point(bodies.ring))
                and not bodies.ring.conditions
            ):
                self.space.note_involution(values)
                return True
        return False

    def count(self, integrals: Sequence[sp.Expr]) -> IntegralSet:
        """Prove that they are conserved, and see how far they go."""
        space, energy = self.space, self.space.hamiltonian
        spelt = {self.to_exact(f): f for f in integrals}
        for value, integral in spelt.items():
            # A function may be constant on one component of the constraints alone.
            if self.exact.d_t(value) or self.ring.normal(self.ring(integral)).is_constant():
                raise InputError(f"{integral} is not an integral of motion.")
        if self.holds_time(integrals):
            energy, conclude = None, _conclusion_with_time
        else:
            conclude = _conclusion
        try:
            conclusion, enough, chosen = conclude(space, list(spelt))
        except OutOfWork:
            raise
        except Undecided as error:
            conclusion, enough, chosen = f"They were not counted: {error}.", False, []
        known = [*spelt, energy] if energy else list(spelt)
        spelt |= {f: self.from_exact(f) for f in chosen if f not in known}  # Casimirs and brackets
        if not enough:
            conclusion += " That proves neither integrability nor its absence."
        point = Point(self.exact)
        independent = space.independent(spelt, point)
        values = independent + [f for f in spelt if f not in independent]
        names = integral_names(self.system, len(values))
        with_energy = space.independent([*independent, *([energy] if energy else [])], point)
        beside = with_energy[len(independent) :]
        has_bracket = space.poisson is not None
        return IntegralSet(
            values=tuple(spelt[f] for f in values),
            names=names,
            independent=len(independent),
            conclusion=conclusion,
            enough=enough,
            has_bracket=has_bracket,
            casimirs=tuple(
                n
                for n, f in zip(names, values, strict=True)
                if has_bracket and not any(space.flow(f))
            ),
            hamiltonian_is_independent=bool(beside),
        )


def _conclusion(space: PhaseSpace, integrals: list[Element]) -> _Conclusion:
    count = best_count(space, integrals)
    text = f"The count is {counted(space, count)}."
    return f"{text} {theorem(space, count)}" if count.enough else text, count.enough, count.chosen


def _conclusion_with_time(space: PhaseSpace, integrals: list[Element]) -> _Conclusion:
    """With t as one more coordinate, H does not count, and one more integral is needed."""
    ring, system, point = space.ring, space.system, Point(space.ring)
    check_form(system)
    check_brackets(ring)
    check_one_component(ring)
    chosen = space.independent(integrals, point)
    text = (
        f"With {system.directions[-1].coordinate} in the formulas, a state of {space.dimension} "
        f"dimensions needs {space.dimension} independent integrals"
    )
    proved = "So they fix every solution." if len(chosen) == space.dimension else ""
    geometry = sp.Tuple(*system.constraints, *(system.brackets or ()))
    if space.poisson is not None and not geometry.has_free(*system.coordinates):
        text += f", or {space.needed} in involution"
        if not proved and (count := space.count(integrals, point)).enough:
            chosen, proved = count.chosen, theorem(space, count)
    if proved:
        check_no_kink(ring, chosen)
    return f"{text}. {proved}".strip(), bool(proved), chosen


def integral_names(system: System, count: int) -> tuple[sp.Symbol, ...]:
    """F1, F2, …, or another name if the system has such a name."""
    taken = {symbol.name.replace("_", "").rstrip("0123456789") for symbol in system.declared}
    stem = unused_name(["F", "G", "J", "K"], taken)
    return tuple(sp.Symbol(f"{stem}{k}") for k in range(1, count + 1))
