"""A lattice's functions as a field with a derivation D_t and a shift."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

import sympy as sp

from symlax.algebra import Element, Generator, Matrix, UnsupportedError, costly
from symlax.algebra.exponents import exponents_in
from symlax.errors import InputError
from symlax.systems.calculus import SystemRing
from symlax.systems.jets import shifted
from symlax.systems.kinds import LATTICE
from symlax.systems.model import Jet, System
from symlax.systems.solve import solve_linear


class LatticeRing(SystemRing):
    """Functions of the fields at finitely many sites, on solutions and on the constraints.

    With a `period`, site n + period is site n, and there is no shift but a renaming of the sites.
    """

    kinds = (LATTICE,)

    def __init__(
        self,
        system: System,
        functions: Iterable[sp.Expr] = (),
        curve: Iterable[sp.Expr] = (),
        *,
        on_shell: bool = True,
        period: int = 0,
    ) -> None:
        functions = list(functions)
        self.period, self.curve = period, tuple(curve)
        self._images: dict[tuple[int, int], Element] = {}
        self._rates: dict[Jet, sp.Expr] = {}
        self._steps = _exponent_steps(system, [*(e.rhs for e in system.equations), *functions])
        self._prepared: set[Jet] = set()
        super().__init__(system, functions, self.curve, on_shell=on_shell)

    def at_site(self, expression: sp.Expr, site: int) -> Element:
        return self(shifted(expression, self.system, site, self.period))

    def matrix_at(self, matrix: sp.MatrixBase, site: int) -> Matrix:
        return self.matrix(shifted(matrix, self.system, site, self.period))

    def prepare(self, expressions: Iterable[sp.Expr]) -> None:
        """Each site has exponentials of its own, so that a shift never needs a root of one."""
        expressions = list(expressions)
        for exponent in exponents_in(expressions):
            for jet in self.system.jets_in(exponent).values():
                if jet not in self._prepared:
                    self._prepared.add(jet)
                    for step in self._steps.get(jet._replace(x=0), ()):
                        self._exponential(step * jet.symbol)
        super().prepare(expressions)

    def shift(self, element: Element, steps: int = 1) -> Element:
        """The same function, `steps` sites further on."""
        moving = [k for k in element.support() if not self.generators[k].constant]
        if not (steps and moving):
            return element
        for k in moving:
            if (k, steps) not in self._images:
                expression = shifted(self.generators[k].expression, self.system, steps, self.period)
                self.prepare([expression])
                self._images[k, steps] = self(expression)
        return self.substitute(element, {k: self._images[k, steps] for k in moving})

    def shift_matrix(self, matrix: Matrix, steps: int = 1) -> Matrix:
        return [[self.shift(entry, steps) for entry in row] for row in matrix]

    def substitute(self, element: Element, images: dict[int, Element]) -> Element:
        """With these values for some generators."""
        self.meter(50 * element.size())
        if all(image.parts()[1].is_one() for image in images.values()):
            values = list(self.context.gens())
            for k, image in images.items():
                values[self.slot(k)] = image.parts()[0]
            above, below = (self.reduce(costly.composed(part, values)) for part in element.parts())
            return self.polynomial(above) / self.polynomial(below)

        def term(powers: dict[int, int], number: object) -> Element:
            factors = (images.get(k, self.generator(k)) ** n for k, n in powers.items())
            return reduce(Element.__mul__, factors, self.number(number))

        above, below = (self.total(term(*t) for t in self.terms(p)) for p in element.parts())
        return above / below

    def sites(self, elements: Iterable[Element]) -> range:
        """From the first site that the elements depend on to the last."""
        held = [jet.x for jet in self.free_jets(elements)]
        return range(min(held, default=0), max(held, default=-1) + 1)

    def unknowns(self) -> list[Jet]:
        """The state of site n: what neither an equation nor a constraint gives."""
        bound = {jet.variable: jet.t for jet in self.eliminated}
        return [
            Jet(lhs.variable, 0, t)
            for lhs, _ in self.system.equations
            for t in range(min(lhs.t, bound.get(lhs.variable, lhs.t)))
        ]

    def _define_jet(self, jet: Jet) -> Element:
        if self.period and not 0 <= jet.x < self.period:
            return self(jet._replace(x=jet.x % self.period).symbol)
        for leader, constraint in self.eliminated.items():
            if leader.variable == jet.variable and leader.t == jet.t:
                return self.bind(jet.symbol, shifted(constraint, self.system, jet.x, self.period))
            if leader.variable == jet.variable and leader.t < jet.t:
                return self.d_t(self.jet(jet.variable, jet.x, jet.t - 1))
        equation = self._equations.get(jet.variable)
        if equation and jet.t >= equation.lhs.t:
            is_free = 0 <= jet.x < equation.lhs.x and not self.period
            if jet.t > equation.lhs.t and not is_free:
                return self.d_t(self.jet(jet.variable, jet.x, jet.t - 1))
            if not is_free:
                rate = self._rate(jet)
                self.prepare([rate])
                return self(rate)
        return self.append(Generator("symbol", jet.symbol, False))

    def _rate(self, jet: Jet) -> sp.Expr:
        """What the equation gives for a derivative, from the sites nearer to n."""
        lhs, rhs = self._equations[jet.variable]
        if not lhs.x or (jet.x >= lhs.x and not self.period):
            return shifted(rhs, self.system, jet.x - lhs.x, self.period)
        if jet not in self._rates:
            places = range(self.period) if self.period else [jet.x]
            jets = [jet._replace(x=x) for x in places]
            residuals = [shifted(lhs.symbol - rhs, self.system, x, self.period) for x in places]
            values = solve_linear(residuals, [j.symbol for j in jets])
            self._rates |= dict(zip(jets, values, strict=True))
        return self._rates[jet]

    def _plan_constraint(self, constraint: sp.Expr) -> None:
        """It must give one field outright, from that field at one site."""
        jets = self.system.jets_in(constraint).values()
        if len({jet.x for jet in jets}) > 1:
            used = self.system.jets_in(sp.Tuple(*self.eliminated.values())).values()
            lone = [
                jet
                for jet in jets
                if sum(other.variable == jet.variable for other in [*jets, *used]) == 1
                and not self.system.jets_in(constraint.diff(jet.symbol))
            ]
            if not lone:
                raise UnsupportedError(
                    f"The constraint {constraint} = 0 joins several sites, and gives no field "
                    "outright. Solve it, and state the lattice without it."
                )
            self.eliminated[lone[-1]._replace(x=0)] = shifted(constraint, self.system, -lone[-1].x)
        else:
            super()._plan_constraint(
                shifted(constraint, self.system, -min((j.x for j in jets), default=0))
            )

    def _complexity(self, constraint: sp.Expr) -> tuple[int, int]:
        """Those within a site come first."""
        jets = self.system.jets_in(constraint).values()
        return 1000 * len({jet.x for jet in jets}) + len(jets), len(sp.Add.make_args(constraint))

    def check_preserved(self) -> None:
        for leader, constraint in self.eliminated.items():
            if equation := self._equations.get(leader.variable):
                if leader.t >= equation.lhs.t:
                    raise UnsupportedError(
                        f"The constraint {constraint} = 0 is a second equation for "
                        f"{leader.variable}. State only one."
                    )
                if self(equation.rhs) != self(equation.lhs.symbol):
                    raise InputError(f"The flow does not preserve the constraint {constraint} = 0.")


def _exponent_steps(system: System, functions: list[sp.Expr]) -> dict[Jet, list[sp.Expr]]:
    """For each field, the finest real and imaginary multiples of it that stand in exponents."""
    found: dict[tuple[Jet, sp.Expr], sp.Expr] = {}
    for exponent in exponents_in(functions):
        for term in sp.Add.make_args(sp.expand(exponent.xreplace(dict(system.parameters)))):
            jets = system.jets_in(term)
            if len(jets) == 1 and not system.jets_in(factor := term / next(iter(jets))):
                number, unit = factor.as_coeff_Mul(rational=True)
                key = next(iter(jets.values()))._replace(x=0), unit
                found[key] = sp.gcd(found.get(key, 0), number)
    steps: dict[Jet, list[sp.Expr]] = {}
    for (jet, unit), number in found.items():
        steps.setdefault(jet, []).append(abs(number) * unit)
    return steps


def lattice_ring(
    system: System, functions: Iterable[sp.Expr] = (), curve: Iterable[sp.Expr] = ()
) -> LatticeRing:
    """The ring, after checking that the flow keeps the constraints."""
    ring = LatticeRing(system, functions, curve)
    ring.check_preserved()
    return ring
