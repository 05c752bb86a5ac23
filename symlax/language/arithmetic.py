"""Sympy's operations behind the limits, since sympy itself would try to work out 9**9**9."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import comb, log2, prod

import sympy as sp

from symlax.errors import InputError
from symlax.language import limits

FUNCTIONS: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    name: getattr(sp, name)
    for names in (
        "sqrt cbrt exp log",
        "sin cos tan cot sec csc asin acos atan",
        "sinh cosh tanh coth sech csch asinh acosh atanh",
    )
    for name in names.split()
}
FUNCTIONS |= {"ln": sp.log, "arcsin": sp.asin, "arccos": sp.acos, "arctan": sp.atan}
# These are for orbits alone: exact arithmetic refuses them.
FUNCTIONS |= {"sign": sp.sign, "sgn": sp.sign, "heaviside": sp.Heaviside, "Heaviside": sp.Heaviside}
EXTREMES = {"min": sp.Min, "Min": sp.Min, "max": sp.Max, "Max": sp.Max}

_LARGEST_ARGUMENT = 2000
# A steep tanh is how people round off a step.
_OTHER_LIMITS = {sp.log: None, sp.sign: None, sp.Heaviside: None, sp.tanh: 20_000}
_NOT_FINITE = (sp.zoo, sp.nan, sp.oo, -sp.oo, sp.AccumBounds)


@lru_cache(maxsize=1024)
def number(text: str) -> sp.Rational:
    """A decimal, read exactly."""
    digits, _, scale = text.lower().partition("e")
    _check_digits(len(digits) + abs(float(scale or 0)))
    return sp.Rational(*Fraction(text).as_integer_ratio())


def add(terms: Sequence[sp.Expr]) -> sp.Expr:
    _check_digits(sum(map(_digits, {sp.Integer(t.as_coeff_Mul()[0].q) for t in terms})) / 10)
    return sp.Add(*terms)


def multiply(factors: Sequence[sp.Expr]) -> sp.Expr:
    _check_digits(sum(map(_digits, factors)))
    return sp.Mul(*factors)


@lru_cache(maxsize=1024)
def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E:
        return apply("exp", exponent)
    _check_exponent(exponent)
    _check_digits(_digits(base) * float(max(map(abs, _rationals(exponent)), default=1)))
    if not exponent.is_Integer:
        if exponent.is_Rational and not base.is_Add:  # sympy takes powers up to the root's order
            _check_digits(_digits(base) * exponent.q / 4)
        _check_argument(base, largest=None)
        _check_argument(exponent)
    result = _finite(sp.Pow(base, exponent))
    for factor in sp.Mul.make_args(result):
        if factor.is_Pow:
            _check_exponent(factor.exp)
    return result


def apply(function: str, argument: sp.Expr) -> sp.Expr:
    if function in ("sqrt", "cbrt"):
        return power(argument, sp.Rational(1, 2 if function == "sqrt" else 3))
    _check_argument(argument, _OTHER_LIMITS.get(FUNCTIONS[function], _LARGEST_ARGUMENT))
    if FUNCTIONS[function] in (sp.sign, sp.Heaviside):
        _require_real(function, argument)
    if argument.has(sp.log):  # exp(n*log(2)) is the power 2**n
        _check_exponent(argument)
    return _finite(FUNCTIONS[function](argument))


def extreme(function: str, arguments: Sequence[sp.Expr]) -> sp.Expr:
    """min or max. sympy is spared the comparison of every pair, unless all are numbers."""
    if len(arguments) < 2:
        raise InputError(f"{function} takes two arguments or more.")
    for argument in arguments:
        _check_argument(argument, largest=None)
        _require_real(function, argument)
    return EXTREMES[function](*arguments, evaluate=all(a.is_number for a in arguments))


def _require_real(function: str, argument: sp.Expr) -> None:
    if argument.has(sp.I) or (argument.is_number and not argument.is_real):
        raise InputError(f"{function} takes real arguments.")


def substitute(expression: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """Put values in for symbols, within the limits."""
    if expression.is_Atom:
        return values.get(expression, expression)
    arguments = [substitute(argument, values) for argument in expression.args]
    if expression.is_Add or expression.is_Mul:
        return add(arguments) if expression.is_Add else multiply(arguments)
    if expression.is_Pow:
        return power(*arguments)
    name = expression.func.__name__
    if expression.func is sp.DiracDelta:
        return expression.func(*arguments)
    return extreme(name, arguments) if name in EXTREMES else apply(name, arguments[0])


def check_size(expression: sp.Expr) -> sp.Expr:
    """Refuse an expression that holds huge numbers or powers, or could never be multiplied out."""
    generators: set[sp.Expr] = set()
    terms, degree = _extent(expression, generators)
    limits.require_at_most(degree, 5 * limits.EXPONENT, "the total degree")
    terms = min(terms, comb(degree + len(generators), degree))
    limits.require_at_most(terms, limits.EXPANDED_TERMS, "the number of terms, multiplied out,")
    return expression


def _extent(expression: sp.Expr, generators: set[sp.Expr]) -> tuple[int, int]:
    """Upper bounds on the number of terms and the degree of an expression, multiplied out.

    On the way it checks each number and exponent, and notes what the terms are powers of.
    """
    if expression.is_Symbol or expression.is_Function or isinstance(expression, sp.Min | sp.Max):
        generators.add(expression)
    elif expression.is_Rational:
        _check_digits(_digits(expression))
    elif expression.is_Pow:
        _check_exponent(expression.exp)
    elif not (expression.is_Add or expression.is_Mul):
        _finite(expression)
    if expression.is_Atom:
        return 1, int(expression.is_Symbol)
    parts = [_extent(argument, generators) for argument in expression.args]
    counts, degrees = zip(*parts, strict=True)
    if expression.is_Add:
        terms, degree = sum(counts), max(degrees)
    elif expression.is_Mul:
        terms, degree = prod(counts), sum(degrees)
    elif expression.is_Pow and expression.exp.is_Rational:
        n = -(-abs(expression.exp.p) // expression.exp.q)
        terms, degree = comb(n + counts[0] - 1, n), n * degrees[0]
    else:
        terms, degree = max(counts), max(1, *degrees)
    return min(terms, limits.EXPANDED_TERMS + 1), degree


@lru_cache(maxsize=4096)
def _digits(expression: sp.Expr) -> float:
    """The most digits that the numbers in an expression can contribute to a product."""
    if expression.is_Rational:
        return log2(max(abs(expression.p), expression.q)) / log2(10)
    if expression.is_Pow and expression.exp.is_Rational:
        return _digits(expression.base) * max(1, abs(float(expression.exp)))
    parts = list(map(_digits, expression.args))
    return sum(parts) if expression.is_Mul else max(parts, default=0)


def _check_digits(digits: float) -> None:
    limits.require_at_most(digits, limits.DIGITS, "the number of digits")


def _rationals(exponent: sp.Expr) -> list[Fraction]:
    found = [exponent] if exponent.is_Rational else exponent.atoms(sp.Rational)
    return [Fraction(value.p, value.q) for value in found]


def _check_exponent(exponent: sp.Expr) -> None:
    for value in _rationals(exponent):
        limits.require_at_most(abs(value), limits.EXPONENT, "an exponent")
        limits.require_at_most(value.denominator, limits.ROOT, "the denominator of an exponent")


def _check_argument(argument: sp.Expr, largest: int | None = _LARGEST_ARGUMENT) -> None:
    depth = _function_depth(argument) + 1
    limits.require_at_most(depth, limits.FUNCTION_NESTING, "the nesting of functions and roots")
    if largest is None:
        return
    for term in sp.Add.make_args(argument):
        coefficient = term.as_independent(*term.free_symbols, as_Add=False)[0]
        size = abs(coefficient if coefficient.is_Rational else coefficient.evalf(5))
        if not size.is_comparable:
            raise InputError("this is infinite or undefined.")
        limits.require_at_most(size, largest, "a number in the argument of a function")


def _function_depth(expression: sp.Expr) -> int:
    counts = expression.is_Function or (expression.is_Pow and not expression.exp.is_Integer)
    return int(counts) + max(map(_function_depth, expression.args), default=0)


def _finite(expression: sp.Expr) -> sp.Expr:
    if expression.has(*_NOT_FINITE):
        raise InputError("this divides by zero, or is otherwise infinite or undefined.")
    return expression
