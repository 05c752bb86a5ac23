"""Maillet's relation, for A = A_x, a skew r and a symmetric s, which may both hold the fields:

{A₁(x, λ), A₂(y, μ)} = (D_x r + [r, A₁ + A₂] + [s, A₁ − A₂]) δ(x − y) + (s(x) + s(y)) δ′(x − y).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import sympy as sp

from symlax.algebra import Element, trace
from symlax.algebra.spelling import spell_constant
from symlax.errors import InputError
from symlax.proof.r_matrix import Relation, Tensor
from symlax.proof.work import OutOfWork
from symlax.proof.yang_baxter import Status, yang_baxter
from symlax.systems import Equation, Jet, System, lam
from symlax.systems.calculus import SystemRing
from symlax.systems.field_brackets import FieldBracket
from symlax.systems.origin import Bracket
from symlax.systems.sigma import in_laboratory


@dataclass(frozen=True)
class ProvedMaillet:
    """r and s are Kronecker products. `second` maps spectral symbols to those of the second space.

    With a `twist` φ(λ), r + s is C/((λ − μ) φ(μ)) and terms that are regular at λ = μ; none if it
    `is_rational`. The `casimir` C is that of the trace form. `yang_baxter` is for r + s, where
    that is free of the fields.
    """

    r: sp.ImmutableMatrix
    s: sp.ImmutableMatrix
    second: dict[sp.Symbol, sp.Symbol]
    is_state_free: bool
    yang_baxter: Status | None
    twist: sp.Expr | None = None
    casimir: sp.ImmutableMatrix | None = None
    is_rational: bool = False


def is_light_cone(system: System, brackets: Sequence[Bracket] | None) -> bool:
    """Whether the brackets come from a Lagrangian whose x and t are τ + σ and τ − σ."""
    if brackets is not None or system.origin is None or system.origin.lagrangian is None:
        return False
    return all(
        (lhs.x, lhs.t) == (1, 1) and all(j.x + j.t < 2 for j in system.jets_in(rhs).values())
        for lhs, rhs in system.equations
    )


class Maillet(Relation):
    """`brackets` of None are those of the system's origin. `orders[k]` multiplies δ⁽ᵏ⁾(x − y).

    In light-cone coordinates they are taken at equal τ, and A is A_σ = (A_x − A_t)/2.
    """

    def __init__(
        self,
        system: System,
        matrices: Sequence[sp.ImmutableMatrix],
        curve: Sequence[sp.Expr],
        brackets: Sequence[Bracket] | None,
        meter: Callable[[int], None],
    ) -> None:
        origin, lax = system.origin, matrices[0]
        lagrangian = origin.lagrangian if origin and brackets is None else None
        hamiltonian = origin.hamiltonian if origin else None
        stated = brackets or (origin.brackets if origin else ())
        if is_light_cone(system, brackets):
            lax = in_laboratory((matrices[0] - matrices[1]) / 2, system)
            lagrangian = in_laboratory(lagrangian, system)
            waves = [
                Equation(Jet(u, 0, 2), Jet(u, 2, 0).symbol + in_laboratory(rhs, system))
                for (u, _, _), rhs in system.equations
            ]
            system = replace(system, equations=tuple(waves))
        held = [
            *lax,
            *(c for *_, own in stated for c in own),
            lagrangian or hamiltonian or sp.S.One,
        ]
        ring = SystemRing(system, held, curve)
        self._forward = self._backward = lambda item: item
        self._place(ring, lax, curve, meter)
        if lagrangian is None:
            bracket = FieldBracket.stated(ring, stated)
        else:
            bracket = FieldBracket.canonical(ring, lagrangian)
        if not any(map(any, (row.values() for row in bracket.rows.values()))):
            raise InputError("the brackets all vanish.")
        if brackets is not None:
            bracket.check_jacobi()
        if hamiltonian is not None:
            bracket.check_flow(hamiltonian)
        places = [(i, j) for i in range(self.size) for j in range(self.size)]
        left = {(i, j): bracket.variation(self.first[i][j]) for i, j in places}
        right = {(k, l): bracket.with_variables(self.second[k][l]) for k, l in places}
        self.orders: dict[int, Tensor] = {0: {}, 1: {}}
        for one, other in product(places, places):
            for order, value in bracket.contract(left[one], right[other]).items():
                self.orders.setdefault(order, {})[(*one, *other)] = value
        self.s = self.combine((ring.one / 2, self.orders[1]))

    def derivative(self, tensor: Tensor) -> Tensor:
        return {index: rate for index, value in tensor.items() if (rate := self.ring.d_x(value))}

    def delta_term(self, r: Tensor, s: Tensor) -> Tensor:
        """The coefficient of δ, once s(y) δ′ is written as s(x) δ′ + s_x δ."""
        sides = [(space, self.combine((1, r), (sign, s))) for space, sign in [(0, 1), (1, -1)]]
        commutators = self.collect(
            (place, value, entry)
            for space, tensor in sides
            for index, value in tensor.items()
            for place, entry in self.with_lax(index, space)
        )
        return self.combine((1, commutators), (1, self.derivative(sides[0][1])))

    def holds_for(self, r: Tensor, s: Tensor) -> bool:
        is_skew = not self.combine((1, r), (1, self.swapped(r)))
        if not (is_skew and s == self.s == self.swapped(s) and max(self.orders) == 1):
            return False
        return self.delta_term(r, s) == self.orders[0]

    def judge(self, r_matrix: sp.ImmutableMatrix, s_matrix: sp.ImmutableMatrix) -> ProvedMaillet:
        """Prove the relation for r and s as they are written, and read off what follows."""
        r, s = self.from_matrix(r_matrix), self.from_matrix(s_matrix)
        if not self.holds_for(r, s):
            raise InputError("r and s do not solve Maillet's relation.")
        whole = self.combine((1, r), (1, s))
        is_state_free = all(value.is_constant() for value in whole.values())
        status = yang_baxter(self, whole)[0] if is_state_free else None
        proved = ProvedMaillet(r_matrix, s_matrix, self.copies[1], is_state_free, status)
        if lam not in self.copies[1] or (found := self._twist(whole)) is None:
            return proved
        twist, casimir, is_rational = found
        spelt = spell_constant(self.ring, twist)
        return replace(
            proved, twist=spelt, casimir=self.to_matrix(casimir), is_rational=is_rational
        )

    def _twist(self, whole: Tensor) -> tuple[Element, Tensor, bool] | None:
        """The residue at λ = μ must be 1/φ times a constant projector that leaves A as it is."""
        ring, size = self.ring, range(self.size)
        scaled = self.combine((ring(lam - self.copies[1][lam]), whole))
        try:
            residue = self.combine((1, self.at(scaled, 0, 0)))
        except OutOfWork:
            raise
        except InputError:  # the pole is not simple
            return None
        mean = trace(self.first) / self.size
        lax: Tensor = {
            (i, j): v for i in size for j in size if (v := self.first[i][j] - mean * int(i == j))
        }
        image = self.collect(
            ((i, j), value, lax[l, k]) for (i, j, k, l), value in residue.items() if (l, k) in lax
        )
        if not image or image.keys() != lax.keys():
            return None
        factor = image[min(image)] / lax[min(image)]
        casimir = self.combine((1 / factor, residue))
        square = self.collect(
            ((*left[:2], *right[2:]), a, b)
            for (left, a), (right, b) in product(casimir.items(), repeat=2)
            if left[2:] == (right[1], right[0])
        )
        is_constant = factor.is_constant() and all(v.is_constant() for v in casimir.values())
        is_casimir = is_constant and square == casimir == self.swapped(casimir)
        if not (is_casimir and image == self.combine((factor, lax))):
            return None
        return 1 / factor, casimir, scaled == self.at(residue, 1, 1)
