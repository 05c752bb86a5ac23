"""The normal variational equation of a motion along a straight line, in a rational form.

The motion is q̈ = U(q) + Γ(q, q̇), with Γ quadratic in q̇. On a line that is run at the speed v,
a normal mode obeys ξ̈ = v d ξ̇ + (v² g + u) ξ, where d, g and u come from the slopes of Γ and U.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from symlax.algebra import Element, Matrix, Ring, UnsupportedError, product
from symlax.errors import InputError
from symlax.proof.obstructions.charts import Chart, charts, with_poles_shown
from symlax.proof.obstructions.lines import Line
from symlax.proof.obstructions.natural import Natural, at_sample, sample
from symlax.proof.work import Meter, OutOfWork
from symlax.systems.solve import jacobian

_NOT_RATIONAL = "no change of variable was found that makes the equation rational."


class Mode(NamedTuple):
    """With ż² = inertia · (E − potential): ξ̈ = ż damping ξ̇ + (ż² bending + pull) ξ.

    All five are rational in z, which stands for `meaning`. ξ is the change in `normal`.
    """

    z: Element
    meaning: sp.Expr
    normal: sp.Expr
    inertia: Element
    potential: Element
    damping: Element
    bending: Element
    pull: Element

    def reduced(self, energy: Element) -> Element:
        """The r in y″ = r y, where y is ξ times a factor that removes the first derivative."""
        speed = self.inertia * (energy - self.potential)
        friction = self._slope(speed) / (2 * speed) - self.damping
        return self._slope(friction) / 2 + friction**2 / 4 + self.bending + self.pull / speed

    def _slope(self, value: Element) -> Element:
        tower, (above, below) = value.tower, value.parts()
        slot = tower.slot(self.z.support()[0])
        return tower.fraction(
            above.derivative(slot) * below - above * below.derivative(slot), below**2
        )


class Motion:
    """`s` runs along a line, and `z` is the variable in which its equations are rational."""

    def __init__(self, form: Natural, z: sp.Symbol, meter: Meter) -> None:
        self.form, self.meter, self.s, self.z = form, meter, sp.Dummy("s"), z
        q = form.coordinates
        stated = with_poles_shown(sp.Tuple(form.potential, form.kinetic, form.mass, form.shift))
        self.potential, kinetic, self.mass, _ = stated
        self.velocities = [sp.Dummy() for _ in q]
        v = sp.Matrix(self.velocities)
        turning = jacobian(list(self.mass * v), q)
        self.force = -kinetic * jacobian([self.potential], q).T
        self.inertial = kinetic * (turning.T / 2 - turning) * v
        singular = {p.base for p in stated.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)}
        singular |= {call.args[0] for call in stated.atoms(sp.log)}
        #: H is holomorphic where none of these vanishes.
        self.singular = [base for base in sp.ordered(singular) if base.has(*q)]
        self._cost = 300 * sp.count_ops([*self.force, *self.inertial])

    @cached_property
    def _slopes(self) -> list[sp.Matrix]:
        q, inertial = self.form.coordinates, list(self.inertial)
        return [
            jacobian(inertial, self.velocities),
            jacobian(inertial, q),
            jacobian(list(self.force), q),
        ]

    def _on(self, line: Line, formulas: Sequence[sp.Expr], s: sp.Expr) -> sp.Tuple:
        moving = dict(zip(self.velocities, line.direction, strict=True))
        return sp.Tuple(*formulas).xreplace(line.at(self.form.coordinates, s) | moving)

    def _ring(self) -> Ring:
        ring = Ring(assume_signs=False)
        ring.meter = self.meter
        return ring

    def require_one_surface(self) -> None:
        """Each choice of branches must be a sheet of one function, or a claim may miss the user's.

        √(1 − y²) √(1/(1 − y²)) is 1 where the motion is real, and −1 far out on a line. So too
        √(2 y²) is ±√2 y, which matters if H holds √2, and log(y²) − 2 log(y) is 0 or −2πi.
        """
        form, ring = self.form, Ring()
        ring.meter = self.meter
        stated, q = sp.Tuple(form.formulas, form.shift), form.coordinates
        powers = sp.ordered(stated.atoms(sp.Pow))
        roots = [p for p in powers if p.exp.is_Rational and not p.exp.is_Integer]
        moving = [root for root in roots if root.has(*q)]
        logarithms = [call for call in sp.ordered(stated.atoms(sp.log)) if call.has(*q)]
        with suppress(InputError):
            for root in roots if moving else ():
                if root not in moving:
                    ring(root)
            signs = len(ring.conditions)
            for branched in [*moving, *logarithms * (len(logarithms) > 1)]:
                ring(branched)
            if len(ring.conditions) == signs:
                return
        raise UnsupportedError(
            "the roots or logarithms in H may depend on each other, up to a choice of branch. "
            "Write each in terms of the others."
        )

    def keeps(self, line: Line) -> bool:
        """Whether H is holomorphic along the line, and a motion that starts along it stays."""
        self.meter(self._cost // 10)
        sideways = [*line.across(list(self.force)), *line.across(list(self.inertial))]
        if any(e.is_Rational and e != 0 for e in self._on(line, sideways, sp.Rational(7, 5))):
            return False
        self.meter(self._cost)
        formulas = self._on(line, [*self.singular, *sideways], self.s)
        if formulas.has(sp.zoo, sp.nan):
            return False
        chart = next(charts(formulas, self.s, self.z), None)
        ring, count = self._ring(), len(self.singular)
        try:
            values = map(ring, chart.formulas if chart else formulas)
            if not all(bool(value) == (k < count) for k, value in enumerate(values)):
                return False
        except OutOfWork:
            raise
        except InputError:  # a division by zero, or a number that the ring cannot hold
            return False
        if chart is None:
            raise UnsupportedError(_NOT_RATIONAL)
        return True

    def modes(self, line: Line) -> list[Mode]:
        """The normal modes that do not feel the others, along a line that the motion keeps."""
        self.meter(len(line.point) * self._cost)
        e, others = (
            sp.Matrix(line.direction),
            [k for k in range(len(line.point)) if k != line.pivot],
        )
        formulas = [self.potential, e.dot(self.mass * e)]
        for slopes in self._slopes:
            formulas += [entry for k in others for entry in line.across(list(slopes[:, k]))]
        # The singular bases come along, so that a root has the branch on which the line is kept.
        on_line = self._on(line, [*formulas, *self.singular], self.s)
        for chart in charts(on_line, self.s, self.z):
            if (found := self._modes_in(chart, line)) is not None:
                return found
        raise UnsupportedError(_NOT_RATIONAL)

    def _modes_in(self, chart: Chart, line: Line) -> list[Mode] | None:
        ring, q, size = self._ring(), self.form.coordinates, len(line.point) - 1
        z, slope = ring(self.z), ring(chart.slope)
        potential, mass, *entries = map(ring, chart.formulas)
        if not mass:
            raise UnsupportedError("the line is null.")
        rows = [entries[k : k + size] for k in range(0, 3 * size * size, size)]
        # Transposed: a mode is an eigenvector of all three.
        matrices = [
            [[entry / scale for entry in row] for row in rows[k * size : (k + 1) * size]]
            for k, scale in enumerate((slope, slope**2, ring.one))
        ]
        inertia, (index,) = 2 * slope**2 / mass, z.support()
        used = [inertia, potential, *(e for matrix in matrices for row in matrix for e in row)]
        if index in ring.ancestors({k for e in used for k in e.support()} - {index}):
            return None
        meaning, found = chart.meaning.xreplace({self.s: q[line.pivot]}), []
        for weights in self._mixtures(ring, matrices):
            column = [[ring(weight)] for weight in weights]
            lead = next(k for k, (weight,) in enumerate(column) if weight)
            images = [product(matrix, column) for matrix in matrices]
            values = [image[lead][0] / column[lead][0] for image in images]
            pairs = zip(images, values, strict=True)
            if all(image == [[value * w] for (w,) in column] for image, value in pairs):
                normal = sp.Matrix(weights).dot(line.across(q))
                found.append(Mode(z, meaning, normal, inertia, potential, *values))
        if not found:
            raise UnsupportedError("the normal modes do not separate.")
        return found

    def _mixtures(self, ring: Ring, matrices: list[Matrix]) -> Iterator[tuple[sp.Expr, ...]]:
        """Guesses at the modes: each normal coordinate, and the eigenvectors at one point."""
        size = len(matrices[0])
        guesses = [tuple(row) for row in sp.eye(size).tolist()]
        yield from guesses
        if size == 1:
            return
        values = sample([*self.form.constants, self.z], 1)
        parts = (sp.Matrix([list(map(ring.to_sympy, row)) for row in m]) for m in matrices)
        total = at_sample(sum((k * m for k, m in enumerate(parts, 1)), sp.zeros(size)), values)
        matrix = DomainMatrix.from_Matrix(total.applyfunc(sp.radsimp), extension=True).to_field()
        for factor, _ in matrix.charpoly_factor_list():
            if len(factor) == 2:
                kernel = matrix.eval_poly(factor).nullspace(divide_last=True).to_Matrix()
                yield from (row for row in map(tuple, kernel.tolist()) if row not in guesses)
