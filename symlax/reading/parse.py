"""Text to sympy. Only declared names and a fixed table of functions are ever looked up."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

import sympy as sp
from lark import Token, Tree

from symlax.errors import InputError
from symlax.language import arithmetic, limits
from symlax.language.messages import quoted
from symlax.language.names import derivative_counts, lam, plain_name
from symlax.reading.sites import with_sites
from symlax.reading.tokens import (
    CONJUGATE,
    DERIVATIVE,
    INDEXED,
    MODULUS,
    SHIFTED,
    error_at,
    parse_tree,
)
from symlax.reading.typeset import respelt
from symlax.systems.jets import conjugate, modulus, total_derivative
from symlax.systems.kinds import FIELDS
from symlax.systems.model import System
from symlax.systems.scope import Scope

Node = Tree | Token
Multiply = Callable[[Sequence[sp.Expr]], sp.Expr]
Power = Callable[[sp.Expr, sp.Expr], sp.Expr]
NO_SYSTEM = System("ode", (), ())


def parse_expression(
    text: object, system: System = NO_SYSTEM, extra_symbols: Iterable[sp.Symbol | str] = ()
) -> sp.Expr:
    """Read an expression in a system's names, their derivatives, `lam` and `extra_symbols`.

    An extra symbol may be noncommutative: products keep their order.
    """
    sides = parse_sides(text, system, extra_symbols)
    if len(sides) > 1:
        raise InputError(f"expected an expression, but {quoted(text)} is an equation.")
    return sides[0]


def parse_operator(
    text: str, system: System, symbol: sp.Symbol, multiply: Multiply, power: Power
) -> sp.Expr:
    """Read an expression in `symbol` too, whose products and powers mean what the caller says."""
    if "=" in text:
        raise InputError(f"expected an operator, but {quoted(text)} is an equation.")
    if re.search(r"∂|\\partial|\bd\W*[/}]\W*dx", text):  # it would act on one name only
        raise InputError(f"in an operator, write the derivative as {symbol}.")
    reader = _Reader(text, Scope(system, [symbol]))
    reader.multiply, reader.power = multiply, power
    return arithmetic.check_size(reader.read(reader.tree(text).children[0]))


def parse_equation(
    text: object, system: System, extra_symbols: Iterable[sp.Symbol | str] = ()
) -> tuple[sp.Expr, sp.Expr]:
    """Read the two sides of an equation. A bare expression equals zero."""
    left, *right = parse_sides(text, system, extra_symbols)
    return left, right[0] if right else sp.S.Zero


def parse_sides(
    text: object, system: System, extra_symbols: Iterable[sp.Symbol | str] = ()
) -> list[sp.Expr]:
    if isinstance(text, bool) or not isinstance(text, str | int | float | Decimal):
        raise InputError(f"expected an expression in quotes, but found {quoted(text)}.")
    if isinstance(text, int):
        limits.require_at_most(text.bit_length() * 0.3, limits.DIGITS, "the number of digits")
    text = with_sites(str(text), system.site) if system.site else text
    reader = _Reader(str(text), Scope(system, extra_symbols))
    tree = reader.tree(str(text))
    return [arithmetic.check_size(reader.read(side)) for side in tree.children[::2]]


def refuse_lam(expression: sp.Basic) -> None:
    if expression.has(lam):
        raise InputError(
            "the spectral parameter λ belongs in a pair only. "
            "For a constant of that name, declare 'lambda'."
        )


class _PlacedError(Exception):
    """Carries an InputError that already has its caret past the enclosing nodes."""


def _edge(node: Node, side: int) -> Token:
    while isinstance(node, Tree):
        node = node.children[side]
    return node


def _is(node: Node, *kinds: str) -> bool:
    return (node.type if isinstance(node, Token) else node.data) in kinds


class _Reader:
    """Builds the sympy expression of a parse tree. Each rule has a method of its name."""

    def __init__(self, text: str, scope: Scope) -> None:
        self.text, self.scope, self.depth = respelt(text), scope, 0
        self.multiply: Multiply = arithmetic.multiply
        self.power: Power = arithmetic.power

    def tree(self, text: str) -> Tree:
        return parse_tree(text, self.scope.names, list(map(str, self.scope.system.independent)))

    def read(self, node: Node) -> sp.Expr:
        try:
            return self._value(node)
        except _PlacedError as placed:
            raise placed.args[0] from None

    def _value(self, node: Node) -> sp.Expr:
        self.depth += 1
        try:
            limits.require_at_most(self.depth // 5, limits.NESTING, "the nesting")
            if isinstance(node, Token):
                return self._number(node) if node.type == "NUMBER" else self._name(node)
            return getattr(self, f"_{node.data}")(*node.children)
        except InputError as error:
            raise self._error(str(error), node, node, type(error)) from None
        finally:
            self.depth -= 1

    def _error(self, message: str, first: Node, last: Node, kind: type = InputError) -> Exception:
        span = Token("SPAN", "", _edge(first, 0).start_pos, end_pos=_edge(last, -1).end_pos)
        return _PlacedError(error_at(self.text, span, message, kind))

    def _typed(self, first: Node, last: Node) -> str:
        typed = self.text[_edge(first, 0).start_pos : _edge(last, -1).end_pos]
        return quoted(typed)[1:-1]

    def _number(self, token: Token) -> sp.Expr:
        if len(token) == 1 and not token.isascii():
            return sp.Rational(unicodedata.numeric(token)).limit_denominator(10)
        scale = re.search("[eE][0-9]*", token)
        if scale and scale[0] in self.scope.names:
            raise InputError(
                f"{quoted(token)} could be one number, or hold '{scale[0]}'. "
                "Write a product with *, or the number with 10**."
            )
        return arithmetic.number(token.replace("−", "-"))

    def _name(self, token: Token) -> sp.Expr:
        value = self.scope.lookup(str(token))
        if token.type == "APPLIED" and not (value.is_Symbol and self.scope.system.jet_of(value)):
            raise InputError(f"'{token}' is a constant, and cannot depend on x or t.")
        if self.scope.system.kind is FIELDS and re.search("['′″]", self._typed(token, token)):
            raise InputError("a prime is ambiguous for a field. Write u_x or u_t.")
        return value

    def _sum(self, first: Node, *rest: Node) -> sp.Expr:
        pairs = zip(rest[::2], rest[1::2], strict=True)
        return arithmetic.add([self._value(first), *(self._signed(*pair) for pair in pairs)])

    def _signed(self, sign: Node, operand: Node) -> sp.Expr:
        return self._value(operand) if sign == "+" else -self._value(operand)

    def _product(self, *nodes: Node) -> sp.Expr:
        factors = []
        for index, node in enumerate(nodes):
            if _is(node, "TIMES", "OVER"):
                continue
            if index and not _is(nodes[index - 1], "TIMES", "OVER"):
                self._check_juxtaposed(nodes[: index + 1][-4:])
            if index + 1 < len(nodes):
                self._check_not_call(node, nodes[index + 1])
                if nodes[index + 1] == "*":
                    self._check_not_star(node, nodes)
            value = self._value(node)
            divides = index and _is(nodes[index - 1], "OVER")
            factors.append(self.power(value, sp.S.NegativeOne) if divides else value)
        return self.multiply(factors)

    def _check_juxtaposed(self, nodes: tuple[Node, ...]) -> None:
        """Refuse the products without a `*` that people read in more than one way."""
        left, right = nodes[-2:]
        b, c = self._typed(left, left), self._typed(right, right)
        if len(nodes) == 4 and _is(nodes[1], "OVER"):
            a = self._typed(nodes[0], nodes[0])
            message = f"this is ambiguous. Write ({a}/{b})*{c} or {a}/({b}*{c})."
            raise self._error(message, nodes[0], right)
        if _is(_edge(right, 0), "NUMBER"):
            raise self._error(f"an operator is missing. Did you mean {b}*{c}?", left, right)
        if isinstance(left, Tree) and left.data == "power" and self._is_euler(left.children[0]):
            touching = _edge(left, -1).end_pos == _edge(right, 0).start_pos
            if touching and not _is(_edge(left, -1), "CLOSE"):
                message = "this is ambiguous. Write exp(...), with the whole exponent inside."
                raise self._error(message, left, right)

    def _is_variable(self, node: Node) -> bool:
        value = self.scope.lookup(str(node)) if _is(node, "NAME") else sp.S.One
        return bool(value.is_Symbol and self.scope.system.jet_of(value))

    def _check_not_star(self, node: Node, product: tuple[Node, ...]) -> None:
        """`q* q` is a product to a parser, and |q|² to a physicist."""
        after = self.text[_edge(node, -1).end_pos :][:3]
        is_loose = bool(re.match(r"\* [^ \n]", after))
        if not (is_loose or product.count(node) > 2) or not self._is_variable(node):
            return
        units = set(re.findall(r"(?<![^\W0-9])[iI]\b", self.text)) - set(self.scope.names)
        # Whoever leaves out some signs of multiplication has another use for the star.
        is_mixed = not all(_is(sign, "TIMES", "OVER") for sign in product[1::2])
        is_sign = is_loose and after[2] in "+-−"
        if is_sign or (is_loose and (units or is_mixed)) or (units and is_mixed):
            name = quoted(node)[1:-1]
            message = f"{name}* could be a conjugate. Write conj({name}), or leave out the *."
            raise self._error(message, node, node)

    def _check_not_call(self, node: Node, following: Node) -> None:
        """`a(x + y)` is a product, but `V(x)` is a function that symlax does not know."""
        while isinstance(following, Tree) and following.data == "power":
            following = following.children[0]
        if not (_is(node, "NAME") and isinstance(following, Tree) and following.data == "group"):
            return
        opening, inside = following.children[:2]
        touching = opening != "{" and _edge(node, -1).end_pos == _edge(opening, 0).start_pos
        is_variable = touching and self.scope.knows(str(node)) and self._is_variable(node)
        if touching and opening == "[" and self._is_index(inside, is_variable):
            message = (
                "this looks like an index. Name components as q1 and q2, or write a product with *."
            )
            raise self._error(message, node, following)
        if is_variable:
            argument = self._typed(inside, inside).replace(" ", "")
            if _is(inside, "NUMBER"):
                message = "this looks like an initial value. State the equations alone."
                raise self._error(message, node, following)
            if re.fullmatch("[jn][-+−][0-9]+", argument) and not self._is_variable(
                _edge(inside, 0)
            ):
                raise self._error(INDEXED, node, following)
            if self._holds_coordinates_only(inside):
                raise self._error(SHIFTED, node, following)
        lone_name = _is(inside, "NAME") and len(following.children) == 3
        if touching and (lone_name or not self.scope.knows(str(node))):
            raise self._error(self.scope.unknown_function(str(node)), node, following)

    def _is_index(self, node: Node, follows_variable: bool) -> bool:
        """As in a[1], and u[m+1] on a lattice. In u[1 - u] the brackets only group."""
        system = self.scope.system
        is_site = follows_variable and system.site and not system.jets_in(self._value(node))
        return bool(is_site) or _is(node, "NUMBER")

    def _holds_coordinates_only(self, node: Node) -> bool:
        value, system = self._value(node), self.scope.system
        return value.has(*system.coordinates) and not system.jets_in(value)

    def _is_euler(self, node: Node) -> bool:
        return node in ("e", "E") and node not in self.scope.names

    def _power(self, base: Node, *exponent: Node) -> sp.Expr:
        value = sp.E if self._is_euler(base) else self._value(base)
        return self.power(value, self._exponent(exponent[-1]))

    def _exponent(self, node: Node) -> sp.Expr:
        if isinstance(node, Token) and node.type == "SUPERSCRIPT":
            return arithmetic.number(unicodedata.normalize("NFKC", node).replace("−", "-"))
        return self._value(node)

    def _group(self, _opening: Node, inside: Node, _closing: Node, *subscript: Node) -> sp.Expr:
        value = self._value(inside)
        return self._derivative(value, plain_name(f"f{subscript[0]}")[2:]) if subscript else value

    def _derivative(self, value: sp.Expr, subscript: str) -> sp.Expr:
        system = self.scope.system
        counts = derivative_counts(subscript, system.letters)
        if counts is None:
            raise InputError(self.scope.bad_derivative(subscript))
        if value.free_symbols and not (system.jets_in(value) or value.has(*system.coordinates)):
            raise InputError("this differentiates constants only. Is a variable undeclared?")
        return total_derivative(arithmetic.check_size(value), self.scope.system, *counts)

    def _call(self, function: Token, *nodes: Node) -> sp.Expr:
        opening = next(i for i, node in enumerate(nodes) if _is(node, "OPEN"))
        subscript = nodes[-1] if _is(nodes[-1], "SUBSCRIPT") else None
        first, *rest = nodes[opening + 1 : -2 if subscript else -1 : 2]
        value = self._value(first)
        if function in DERIVATIVE and rest:
            value = self._derivative(value, self._subscript_of(rest))
        elif function in arithmetic.EXTREMES:
            value = arithmetic.extreme(function, [value, *map(self._value, rest)])
        elif rest or function in DERIVATIVE:
            count = "an expression and variables" if function in DERIVATIVE else "one argument"
            raise InputError(f"{function} takes {count}.")
        elif function in MODULUS:
            value = arithmetic.check_size(modulus(value, self.scope.system))
        elif function in CONJUGATE:
            value = conjugate(value, self.scope.system)
        else:
            value = arithmetic.apply(function, value)
        if opening:
            exponent = self._exponent(nodes[opening - 1])
            if not (exponent.is_Integer and exponent > 0):
                raise InputError(f"this is ambiguous. Put the power after {function}(...).")
            value = arithmetic.power(value, exponent)
        return self._derivative(value, plain_name(f"f{subscript}")[2:]) if subscript else value

    @staticmethod
    def _subscript_of(arguments: list[Node]) -> str:
        """`diff(u, x, 3, t)` has the subscript `3xt`."""
        words = " ".join(node if isinstance(node, Token) else "?" for node in arguments)
        return re.sub(r"([A-Za-z]\w*) ([0-9]+)", r"\2\1", words).replace(" ", "")
