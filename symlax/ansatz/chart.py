"""Functions of the fields as fractions in which no identity between sines is left to hide.

An angle a enters through tan(a/2) alone, a hyperbolic one through tanh(a/2), and any other
exponent through exp(a). Every spelling of a function then gives the same fraction, and `spell`
writes that fraction in one way.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import reduce
from math import prod

import sympy as sp
from flint import fmpq

from symlax.algebra import Derivation, Element, Generator, Ring, UnsupportedError
from symlax.algebra.element import Polynomial, coefficients_in
from symlax.algebra.linear import by_monomial
from symlax.errors import InputError, LimitError
from symlax.proof.work import Meter, OutOfTime, Undecided
from symlax.runner import Deadline
from symlax.systems import Jet, System

CIRCULAR = (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)
HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch)
#: What work in a chart raises where the functions are too many, or of a kind that it cannot hold.
GIVING_UP = (UnsupportedError, LimitError, InputError, Undecided, ZeroDivisionError)
MAX_WORK = 40_000_000
MAX_MULTIPLE = 24


@dataclass(frozen=True)
class Angle:
    """The angle is `rate` times a variable. `sign` is 1 if circular, −1 if hyperbolic, else 0.

    The others are generators: tan(a/2), tanh(a/2) or exp(a), and the letters that `spell` uses.
    """

    rate: sp.Expr
    sign: int
    tangent: int
    sine: int
    cosine: int


class Chart(Ring):
    """Each angle is the largest of which the `functions` hold whole multiples, unless `halved`."""

    def __init__(
        self, system: System, functions: Iterable[sp.Expr], halved: Collection[sp.Symbol] = ()
    ) -> None:
        super().__init__()
        self.system, self.meter = system, Meter(MAX_WORK, _check_the_clock)
        self.angles: dict[sp.Symbol, Angle] = {}
        self._partials: dict[sp.Symbol, Derivation] = {}
        calls = sp.Tuple(*functions).atoms(sp.exp, *CIRCULAR, *HYPERBOLIC)
        rates = {call: self._rates(call) for call in sorted(calls, key=str)}
        for variable in system.variables:
            self(variable)
            own = {call: held[variable] for call, held in rates.items() if variable in held}
            if own:
                self.angles[variable] = self._angle(variable, own, variable in halved)

    def _rates(self, call: sp.Expr) -> dict[sp.Symbol, sp.Expr]:
        """The slopes of an argument that is linear in the variables. exp(I a) has the angle a."""
        argument = call.args[0].xreplace(dict(self.system.parameters))
        rates = {symbol: argument.diff(symbol) for symbol in self.system.jets_in(argument)}
        if not set(rates) <= set(self.system.variables) or any(
            map(self.system.jets_in, rates.values())
        ):
            raise UnsupportedError(f"The argument of {call} is not linear in the variables.")
        return {v: rate / sp.I for v, rate in rates.items()} if _is_wave(call) else rates

    def _angle(self, variable: sp.Symbol, rates: dict[sp.Expr, sp.Expr], is_halved: bool) -> Angle:
        unit = next(iter(rates.values()))
        ratios = [rate / unit for rate in rates.values()]
        circular = {isinstance(call, CIRCULAR) or _is_wave(call) for call in rates}
        if len(circular) > 1 or not all(ratio.is_Rational for ratio in ratios):
            raise UnsupportedError(f"The functions of {variable} have no period in common.")
        rate = unit * reduce(sp.gcd, ratios) / (1 + is_halved)
        rate = -rate if rate.could_extract_minus_sign() else rate
        a, sign = rate * variable, 1
        letters = sp.tan(a / 2), sp.sin(a), sp.cos(a)
        if not circular.pop():
            sign = -any(isinstance(call, HYPERBOLIC) for call in rates)
            letters = sp.tanh(a / 2) if sign else sp.exp(a), sp.sinh(a), sp.cosh(a)
        first = len(self.generators)
        for letter in letters:
            self.append(Generator("symbol", letter, False))
        return Angle(rate, sign, first, first + 1, first + 2)

    def define(self, symbol: sp.Symbol) -> Element:
        if symbol in self.system.parameters:
            return self(self.system.parameters[symbol])
        return self.append(Generator("symbol", symbol, self.system.jet_of(symbol) is None))

    def impose_equations(self) -> None:
        """From now on, each left side stands for its right side."""
        for lhs, rhs in self.system.equations:
            self._known[lhs.symbol] = self(rhs)

    def symbol_for(self, value: Element) -> sp.Symbol:
        """A new symbol that stands for this value."""
        symbol = sp.Dummy()
        self._known[symbol] = value
        return symbol

    def _convert(self, expression: sp.Expr) -> Element:
        if expression.is_Mul:
            return prod(map(self, expression.args), start=self.one)
        if expression.is_Pow and expression.exp.is_Integer:
            return self(expression.base) ** int(expression.exp)
        is_call = isinstance(expression, (sp.exp, *CIRCULAR, *HYPERBOLIC))
        if not (is_call and self.system.jets_in(expression)):
            return super()._convert(expression)
        cosine, sine = self._cosine_and_sine(expression)
        if expression.func is sp.exp:
            return cosine + sine * (self.imaginary_unit if _is_wave(expression) else 1)
        one, place = self.one, (CIRCULAR + HYPERBOLIC).index(expression.func) % 6
        above = (sine, cosine, sine, cosine, one, one)[place]
        return above / (one, one, cosine, sine, cosine, sine)[place]

    def _cosine_and_sine(self, call: sp.Expr) -> tuple[Element, Element]:
        is_circular = isinstance(call, CIRCULAR) or _is_wave(call)
        phase = call.args[0].xreplace(dict.fromkeys(self.system.variables, sp.S.Zero))
        phase = phase / sp.I if _is_wave(call) else phase
        pair = (sp.cos, sp.sin) if is_circular else (sp.cosh, sp.sinh)
        cosine, sine = (self(function(phase)) for function in pair)
        for variable, rate in self._rates(call).items():
            angle = self.angles.get(variable)
            if angle is None or not (count := rate / angle.rate).is_Integer:
                raise UnsupportedError(f"{call} is not a function of the chart's angles.")
            if abs(count) > MAX_MULTIPLE:
                raise LimitError(f"{call} holds too high a multiple of an angle.")
            t, circle = self.generator(angle.tangent), self.circle(angle)
            c, s = (2 - circle) / circle, 2 * t / circle
            if not angle.sign:
                c, s = (t + 1 / t) / 2, (t - 1 / t) / 2
            s, turn = s if count > 0 else -s, -1 if is_circular else 1
            for _ in range(abs(count)):
                cosine, sine = cosine * c + sine * s * turn, sine * c + cosine * s
        return cosine, sine

    def circle(self, angle: Angle) -> Element:
        """1 + tan(a/2)² or 1 − tanh(a/2)²: the denominator of the sine and the cosine."""
        return self.generator(angle.tangent) ** 2 * angle.sign + 1

    def partial(self, symbol: sp.Symbol) -> Derivation:
        """∂/∂symbol."""
        if symbol not in self._partials:
            slopes = {symbol: self.one}
            if angle := self.angles.get(symbol):
                slope = self.circle(angle) / 2 if angle.sign else self.generator(angle.tangent)
                slopes[self.generators[angle.tangent].expression] = slope * self(angle.rate)
            self._partials[symbol] = Derivation(self, lambda s: slopes.get(s, self.zero))
        return self._partials[symbol]

    def derivatives_in(self, element: Element) -> dict[sp.Symbol, Jet]:
        """The derivatives of the fields that it holds."""
        held = (self.generators[k].expression for k in sorted(self.ancestors(element.support())))
        jets = ((s, self.system.jet_of(s)) for s in held if s.is_Symbol)
        return {symbol: jet for symbol, jet in jets if jet and (jet.x or jet.t)}

    def along(self, element: Element, x: int, t: int) -> Element:
        """D_x or D_t, with no use of the equations."""
        jets = {v: Jet(v) for v in self.system.variables} | self.derivatives_in(element)
        slopes = ((self.partial(symbol)(element), jet) for symbol, jet in jets.items())
        return self.total(
            slope * self(Jet(jet.variable, jet.x + x, jet.t + t).symbol)
            for slope, jet in slopes
            if slope
        )

    def by_derivatives(self, element: Element, *others: sp.Symbol) -> dict[sp.Expr, Element]:
        """What multiplies each product of derivatives and `others` that no denominator holds."""
        above, below = element.parts()
        symbols = {*self.derivatives_in(element), *others}
        held = [k for k in self.support(above) if self.generators[k].expression in symbols]
        held = [k for k in held if k not in self.support(below)]
        letters = [self.generators[k].expression for k in held]
        return {
            sp.Mul(*map(pow, letters, powers)): self.fraction(part, below)
            for powers, part in by_monomial(above, [self.slot(k) for k in held]).items()
        }

    def places(self, element: Element) -> dict[Element, int]:
        """The factors that vary, with their powers: positive at a zero, negative at a pole."""
        zeros, poles = element.factors(), element.denominator().factors()
        found = dict(zeros) | {factor: -power for factor, power in poles}
        return {factor: power for factor, power in found.items() if not factor.is_constant()}

    def degree(self, polynomial: Element, index: int) -> int:
        return int(polynomial.parts()[0].degrees()[self.slot(index)])

    def spell(self, element: Element) -> sp.Expr:
        """A sum over the derivatives, whose coefficients are factored in sines and cosines."""
        terms = self.by_derivatives(element).items()
        return sp.Add(*(self.spell_fraction(part) * product for product, part in terms))

    def in_sines(self, element: Element) -> list[Polynomial]:
        """A numerator and a denominator that hold sines and cosines, and no tangent."""
        parts = list(element.parts())
        for angle in self.angles.values():
            most = max(int(part.degrees()[self.slot(angle.tangent)]) for part in parts)
            if angle.sign and most > 0:
                parts = [self._in_sines(part, angle, (most + 1) // 2) for part in parts]
        return parts

    def spell_fraction(self, element: Element) -> sp.Expr:
        """One fraction, in factors."""
        factors = []
        for part, sign in zip(self.in_sines(element), (1, -1), strict=True):
            content, found = part.factor()
            factors.append(sp.Rational(int(content.p), int(content.q)) ** sign)
            factors += [self.plain_expression(f) ** (sign * int(k)) for f, k in found]
        return sp.Mul(*factors)

    def _in_sines(self, polynomial: Polynomial, angle: Angle, order: int) -> Polynomial:
        """The polynomial over the `circle` to this order, as a polynomial in sine and cosine."""
        slot, sign = self.slot(angle.tangent), angle.sign
        t, s, c = (self.generator(k).parts()[0] for k in (angle.tangent, angle.sine, angle.cosine))
        shared = t**0
        for divisor, letter in ((2 * t, s), (1 - sign * t * t, c)):
            while order and not (division := divmod(polynomial, divisor))[1]:
                if division[0].degrees()[slot] > 2 * order - 2:
                    break
                polynomial, shared, order = division[0], shared * letter, order - 1
        half, in_cosines = fmpq(1, 2), t * 0
        for power, coefficient in enumerate(coefficients_in(polynomial, slot)):
            even, odd = divmod(power, 2)
            term = (sign * (1 - c) * half) ** even * ((1 + c) * half) ** (order - even - odd)
            in_cosines += coefficient * term * (s * half) ** odd
        in_sines = t * 0
        for power, coefficient in enumerate(coefficients_in(in_cosines, self.slot(angle.cosine))):
            in_sines += coefficient * (1 - sign * s * s) ** (power // 2) * c ** (power % 2)
        return shared * min(in_cosines, in_sines, key=_room)


def _room(polynomial: Polynomial) -> int:
    return sum(len(str(factor)) + 3 for factor, _ in polynomial.factor()[1])


def _is_wave(call: sp.Expr) -> bool:
    return call.func is sp.exp and call.args[0].has(sp.I)


def _check_the_clock() -> None:
    if Deadline.has_passed():
        raise OutOfTime
