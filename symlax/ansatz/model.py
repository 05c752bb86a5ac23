"""A system as polynomial equations in *atoms*: its jets, and the functions that it applies."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import sympy as sp

from symlax.algebra import Element, Ring, UnsupportedError
from symlax.algebra.building import added, multiplied, raised
from symlax.ansatz.polynomials import (
    MAX_EXPONENT,
    Monomial,
    Poly,
    first_power,
    plus,
    powers,
    product,
    scaled,
    times,
    total,
)
from symlax.errors import LimitError
from symlax.systems import Jet, System, lam

Direction = Literal["x", "t"]

_IN_SINES = {
    sp.tan: lambda a: sp.sin(a) / sp.cos(a),
    sp.cot: lambda a: sp.cos(a) / sp.sin(a),
    sp.sec: lambda a: 1 / sp.cos(a),
    sp.csc: lambda a: 1 / sp.sin(a),
}
_HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch)


@dataclass
class Atom:
    """`argument` is what the function is applied to; a root has `order`."""

    kind: Literal["jet", "x", "t", "lam", "exp", "sin", "cos", "log", "inverse", "root"]
    expression: sp.Expr
    jet: Jet | None = None
    argument: Poly | None = None
    order: int = 1


class Model:
    """Converts expressions to polynomials in atoms, and differentiates them on solutions.

    The atoms are treated as independent. What ties them together is listed in `relations` and
    `constraints`, and applied by `ideal.Ideal`.
    """

    def __init__(self, system: System, functions: Iterable[sp.Expr] = ()) -> None:
        self.system = system
        self.constants = Ring()
        self.atoms: list[Atom] = []
        self.relations: list[Poly] = []
        #: An autonomous system's pair holds neither x nor t, so there the names are free.
        self.coordinates = system.coordinates if system.explicit else {}
        self._index: dict[sp.Expr, int] = {}
        self._jet_atoms: dict[Jet, int] = {}
        self._converted: dict[sp.Expr, Poly] = {}
        self._derivatives: dict[tuple[int, Direction], Poly] = {}
        self._logarithmic_terms: dict[object, list[tuple[Monomial, Element]]] = {}
        self._equations = {e.lhs.variable: e for e in system.equations}
        expressions = [*(e.rhs for e in system.equations), *system.constraints, *functions]
        expressions = [self._prepared(e) for e in expressions]
        # The bond that closes a periodic chain is a product of all the others. As an atom of its
        # own it has their degree. Only denominators and stated ansätze need the relation.
        calls = [a for e in expressions for a in e.atoms(sp.Pow, sp.Function)]
        inside = [a.args[0] for a in calls if not (a.is_Pow and a.exp.is_Integer and a.exp > 0)]
        stated = expressions[len(system.equations) + len(system.constraints) :]
        self._unties_exponentials = not any(e.has(sp.exp) for e in (*inside, *stated))
        self._arguments = {
            sp.exp: self._lattice(expressions, sp.exp),
            sp.sin: self._lattice(expressions, sp.sin, sp.cos),
        }
        self._root_orders: dict[sp.Expr, int] = {}
        for power in {p for e in expressions for p in e.atoms(sp.Pow) if p.exp.is_Rational}:
            known = self._root_orders.get(power.base, 1)
            self._root_orders[power.base] = sp.ilcm(known, power.exp.q)
        for variable in system.variables:
            self(variable)
        self.flows = [self(e.rhs) for e in system.equations]
        self.constraints = [self(c) for c in system.constraints]

    def __call__(self, expression: sp.Expr) -> Poly:
        return self._convert(self._prepared(expression))

    def monomial(self, monomial: Monomial) -> Poly:
        return {monomial: self.constants.one}

    def expression(self, polynomial: Poly) -> sp.Expr:
        return added(
            multiplied(
                [
                    self.constants.to_sympy(c),
                    *(raised(self.atoms[a].expression, e) for a, e in powers(m)),
                ]
            )
            for m, c in polynomial.items()
        )

    def jet_atom(self, jet: Jet) -> int:
        if jet not in self._jet_atoms:
            self._jet_atoms[jet] = self._atom(Atom("jet", jet.symbol, jet))
        return self._jet_atoms[jet]

    def derive(self, polynomial: Poly, direction: Direction) -> Poly:
        return total(
            (monomial + m, product(coefficient, c))
            for monomial, coefficient in polynomial.items()
            for atom, exponent in powers(monomial)
            for m, c in self._logarithmic(atom, exponent, direction)
        )

    def _logarithmic(
        self, atom: int, exponent: int, direction: Direction
    ) -> list[tuple[Monomial, Element]]:
        """The terms of the derivative of the logarithm of the atom's power."""
        key = atom, exponent, direction
        if key not in self._logarithmic_terms:
            self._logarithmic_terms[key] = [
                (m - first_power(atom), c if exponent == 1 else c * exponent)
                for m, c in self.derivative(atom, direction).items()
            ]
        return self._logarithmic_terms[key]

    def derivative(self, atom: int, direction: Direction) -> Poly:
        if (atom, direction) not in self._derivatives:
            self._derivatives[atom, direction] = self._derive_atom(atom, direction)
        return self._derivatives[atom, direction]

    def _derive_atom(self, index: int, direction: Direction) -> Poly:
        atom, own = self.atoms[index], first_power(index)
        kind = self.system.kind
        if direction == "x" and kind.first is None:
            return {}
        if atom.kind in ("x", "t", "lam"):
            is_first = kind.first is not None and kind.first.coordinate == lam == atom.expression
            return self.monomial(0) if ("x" if is_first else atom.kind) == direction else {}
        if atom.jet is not None:
            if direction == "x" and not kind.extended:
                return {}
            variable, x, t = atom.jet
            return self._jet(Jet(variable, x + (direction == "x"), t + (direction == "t")))
        assert atom.argument is not None
        one = self.constants.one
        match atom.kind:
            case "exp":
                outer = {own: one}
            case "sin":
                outer = {first_power(index + 1): one}
            case "cos":
                outer = {first_power(index - 1): -one}
            case "inverse":
                outer = {2 * own: -one}
            case "root":
                outer = {(1 - atom.order) * own: one / atom.order}
            case _:
                outer = self._convert(1 / atom.expression.args[0])
        return times(outer, self.derive(atom.argument, direction))

    def _jet(self, jet: Jet) -> Poly:
        equation = self._equations[jet.variable]
        if jet.x < equation.lhs.x or jet.t < equation.lhs.t:
            return self.monomial(first_power(self.jet_atom(jet)))
        if jet.x > equation.lhs.x:
            return self.derive(self._convert(jet._replace(x=jet.x - 1).symbol), "x")
        if jet.t > equation.lhs.t:
            return self.derive(self._convert(jet._replace(t=jet.t - 1).symbol), "t")
        return self(equation.rhs)

    def _atom(self, atom: Atom) -> int:
        if atom.expression not in self._index:
            self._index[atom.expression] = len(self.atoms)
            self.atoms.append(atom)
        return self._index[atom.expression]

    def _prepared(self, expression: sp.Expr) -> sp.Expr:
        expression = expression.xreplace(dict(self.system.parameters))
        if expression.has(*_HYPERBOLIC):
            expression = expression.rewrite(list(_HYPERBOLIC), sp.exp)
        for function, form in _IN_SINES.items():
            if expression.has(function):
                expression = expression.replace(function, form)
        return expression

    def is_constant(self, expression: sp.Expr) -> bool:
        return not any(
            s == lam or s in self.coordinates or self.system.jet_of(s)
            for s in expression.free_symbols
        )

    def is_background(self, atom: int) -> bool:
        """Whether it is a function of x, t and λ alone."""
        own = self.atoms[atom]
        return own.jet is None and not self.system.jets_in(own.expression)

    def background(self, monomial: Monomial) -> Monomial:
        """Its factors that hold no variable."""
        return sum(first_power(a) * e for a, e in powers(monomial) if self.is_background(a))

    def _convert(self, expression: sp.Expr) -> Poly:
        if expression not in self._converted:
            self._converted[expression] = self._convert_new(expression)
        return self._converted[expression]

    def _convert_new(self, expression: sp.Expr) -> Poly:
        if expression is sp.S.One:
            return self.monomial(0)
        if self.is_constant(expression):
            return total([(0, self.constants(expression))])
        if expression.is_Symbol:
            if jet := self.system.jet_of(expression):
                return self._jet(jet)
            axis = self.coordinates.get(expression)
            atom = Atom("lam" if axis is None else "t" if axis else "x", expression)
            return self.monomial(first_power(self._atom(atom)))
        if expression.is_Add:
            return plus(*map(self._convert, expression.args))
        if expression.is_Mul:
            return reduce(times, map(self._convert, expression.args))
        if isinstance(expression, sp.exp | sp.sin | sp.cos):
            return self._transcendental(expression)
        if isinstance(expression, sp.log):
            atom = Atom("log", expression, argument=self._convert(expression.args[0]))
            return self.monomial(first_power(self._atom(atom)))
        if expression.is_Pow and expression.exp.is_Rational:
            return self._power(expression.base, expression.exp)
        raise UnsupportedError(f"The search cannot expand {expression} in polynomials.")

    def _power(self, base: sp.Expr, exponent: sp.Rational) -> Poly:
        if abs(exponent.p) > MAX_EXPONENT:
            raise LimitError(f"The search takes exponents up to {MAX_EXPONENT}, not {exponent}.")
        polynomial = self._convert(base)
        order = sp.ilcm(self._root_orders.get(base, 1), exponent.q)
        if exponent.q > 1 or (order > 1 and exponent < 0):
            root = Atom("root", base ** sp.Rational(1, order), argument=polynomial, order=order)
            own = self._related_atom(
                root, lambda m: plus({order * m: -self.constants.one}, polynomial)
            )
            return self.monomial(int(exponent * order) * own)
        if len(polynomial) == 1:
            [(monomial, coefficient)] = polynomial.items()
            is_one = coefficient is self.constants.one
            return {monomial * exponent.p: coefficient if is_one else coefficient**exponent.p}
        if exponent > 0:
            return reduce(times, [polynomial] * exponent.p)
        factors = sp.Mul.make_args(self._factored(base))
        if len(factors) > 1 or factors[0].is_Pow:
            return reduce(times, (self._convert(factor**exponent) for factor in factors))
        inverse = Atom("inverse", 1 / factors[0], argument=self._convert(factors[0]))
        minus_one = {0: -self.constants.one}
        own = self._related_atom(
            inverse, lambda m: plus(times(self.monomial(m), inverse.argument or {}), minus_one)
        )
        return self.monomial(-exponent.p * own)

    def _factored(self, base: sp.Expr) -> sp.Expr:
        """In the search's own exponentials: sympy would split exp(x − y), and lose it."""
        basis = self._arguments[sp.exp]
        names, hidden = [sp.Dummy() for _ in basis], {}
        for call in base.atoms(sp.exp):
            if weights := self._in_terms_of(call.args[0], basis, sp.exp):
                phase = sp.expand(call.args[0] - sum(map(sp.Mul, basis, weights)))
                hidden[call] = sp.Mul(sp.exp(phase), *map(sp.Pow, names, weights))
        shown = dict(zip(names, map(sp.exp, basis), strict=True))
        return sp.factor(base.xreplace(hidden)).xreplace(shown)

    def _related_atom(self, atom: Atom, relation: Callable[[Monomial], Poly]) -> Monomial:
        is_new = atom.expression not in self._index
        own = first_power(self._atom(atom))
        if is_new:
            self.relations.append(relation(own))
        return own

    def _linear_form(self, argument: sp.Expr) -> dict[sp.Expr, sp.Rational]:
        terms = [t for t in sp.Add.make_args(sp.expand(argument)) if not self.is_constant(t)]
        return {rest: c for c, rest in (term.as_coeff_Mul(rational=True) for term in terms)}

    def _in_terms_of(
        self, argument: sp.Expr, basis: list[sp.Expr], function: type
    ) -> list[sp.Rational] | None:
        forms = [self._linear_form(a) for a in (*basis, argument)]
        if function is sp.exp and self._unties_exponentials:
            *others, own = forms
            ratios = [
                {c / f[term] for term, c in own.items()} if f.keys() == own.keys() else set()
                for f in others
            ]
            weights = [ratio.pop() if len(ratio) == 1 else sp.S.Zero for ratio in ratios]
            return weights if any(weights) else None
        terms = sorted({term for form in forms for term in form}, key=str)
        echelon, pivots = sp.Matrix([[f.get(term, 0) for f in forms] for term in terms]).rref()
        return None if len(basis) in pivots else list(echelon[: len(basis), -1])

    def _lattice(self, expressions: list[sp.Expr], *functions: type) -> list[sp.Expr]:
        """Arguments of which all the others are integer combinations."""
        forms = [self._linear_form(a.args[0]) for e in expressions for a in e.atoms(*functions)]
        forms.sort(key=lambda f: (sum(map(abs, f.values())), -sum(f.values()), str(f)))
        basis: list[sp.Expr] = []
        for form in filter(None, forms):
            argument = sp.Add(*(c * term for term, c in form.items()))
            weights = self._in_terms_of(argument, basis, functions[0])
            basis = (
                [*basis, argument]
                if weights is None
                else [b / w.q for b, w in zip(basis, weights, strict=True)]
            )
        return basis

    def _transcendental(self, call: sp.Expr) -> Poly:
        basis = self._arguments[sp.exp if call.func is sp.exp else sp.sin]
        weights = self._in_terms_of(call.args[0], basis, call.func)
        if weights is None or not all(w.is_Integer for w in weights):
            raise UnsupportedError(f"The search cannot relate {call} to the other functions.")
        if any(abs(w) > MAX_EXPONENT for w in weights):
            raise LimitError(f"{call} is a power above {MAX_EXPONENT} of the other functions.")
        steps = [(a, int(w)) for a, w in zip(basis, weights, strict=True) if w]
        phase = sp.expand(call.args[0] - sum(a * w for a, w in steps))
        if call.func is sp.exp:
            atoms = [
                self._atom(Atom("exp", sp.exp(a), argument=self._convert(a))) for a, _ in steps
            ]
            monomial = sum(first_power(atom) * w for atom, (_, w) in zip(atoms, steps, strict=True))
            return {monomial: self.constants(sp.exp(phase))}
        cosine, sine = self._convert(sp.cos(phase)), self._convert(sp.sin(phase))
        for angle, count in steps:
            s, c = self._sine_and_cosine(angle)
            s = s if count > 0 else scaled(s, -1)
            for _ in range(abs(count)):
                cosine, sine = (
                    plus(times(cosine, c), scaled(times(sine, s), -1)),
                    plus(times(sine, c), times(cosine, s)),
                )
        return sine if call.func is sp.sin else cosine

    def _sine_and_cosine(self, angle: sp.Expr) -> tuple[Poly, Poly]:
        argument, one = self._convert(angle), self.constants.one
        sine = first_power(self._atom(Atom("sin", sp.sin(angle), argument=argument)))
        cosine = self._related_atom(
            Atom("cos", sp.cos(angle), argument=argument),
            lambda m: {2 * m: one, 2 * sine: one, 0: -one},
        )
        return self.monomial(sine), self.monomial(cosine)
