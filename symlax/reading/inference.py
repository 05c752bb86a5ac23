"""Which names are variables and which are constants, where nobody has declared them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp
from lark import Token
from sympy.core.function import AppliedUndef

from symlax.errors import InputError
from symlax.language.messages import further_independent, quoted
from symlax.language.names import (
    ALPHABET,
    DIRECTIONS,
    GREEK,
    VARIANTS,
    derivative_counts,
    letters_of,
    plain_name,
    split_subscript,
)
from symlax.reading.tokens import DERIVATIVE, error_at, tokens

_WORDS = "|".join(sorted({*GREEK.values(), *VARIANTS, "eps", "ell"}))
# Anything longer could be a product with its * left out, so it has to be declared.
_CONSTANT = re.compile(rf"([A-Za-z]|{_WORDS})[0-9]*(_[A-Za-z0-9]+)?")
_RESERVED = {"I", "i", "pi", "lam"}


class Survey:
    """What a list of texts and sympy objects holds. `given` lists variables already declared."""

    def __init__(
        self,
        items: Iterable[Any],
        given: Sequence[Any] = (),
        fields: bool = False,
        independent: Sequence[str] = (),
    ) -> None:
        self.independent, self._letters = tuple(independent), letters_of(independent)
        # What stands under a derivative in brackets: its variable if alone, and the letters.
        self.bracketed: list[tuple[str, list[str]]] = []
        self.directions: dict[str, tuple[str, Token]] = {}  # with the first place of each
        self.typed: dict[str, None] = {}  # in order of appearance, and so are the others
        self.functions: dict[sp.Expr, None] = {}
        self.symbols: dict[str, sp.Symbol] = {}
        self._derivatives: dict[str, None] = {}
        self._in_brackets: dict[str, None] = {}  # under a time derivative
        self.texts: list[str] = []
        self._spatial = fields
        self._first_moved: dict[sp.Expr, int] = {}
        self._declared = {plain_name(getattr(item, "name", str(item))) for item in given}
        for number, item in enumerate([*given, *items]):
            if isinstance(item, sp.Basic | sp.MatrixBase):
                self._add_sympy(item, number)
            elif isinstance(item, str) and item not in given:
                self._add_text(item)
        self.x, self.t = self._independent_variables()

    @property
    def of_fields(self) -> bool:
        if self.t is not None:
            return self.x is not None
        if self.independent:
            return len(self.independent) > 1
        if "x_t" in self.names() or "x_tt" in self.names():  # then p_x is a momentum
            return self._spatial
        return self._spatial or any(counts[0] for _, counts in self._jets())

    def variables(self, equations: int = 0) -> list[Any]:
        """Whatever is differentiated, in order of its first time derivative."""
        if self.t is not None:
            return sorted(filter(self._is_variable, self.functions), key=self._place)
        jets = [j for j in self._jets() if self.of_fields or j[1][1]]
        stems = list(dict.fromkeys(stem for stem, _ in sorted(jets, key=lambda j: not j[1][1])))
        hidden = [n for n in self._in_brackets if n not in stems and "_" not in n]
        if len(stems) + len(hidden) <= max(equations, 1):  # as u is, in (rho*u)_t
            stems += hidden
        if not stems:
            raise InputError(
                "no time derivative was found. Write it as u_t, or du/dt, "
                "or name the independent variables, as in independent = x, y."
            )
        if len(stems) > equations:  # then `uu_x` or `iq_t` is a product, and gets its own message
            shorter = set(stems)
            stems = [s for s in stems if s in GREEK.values() or not _is_built_on(s, shorter)]
        return stems

    def differentiated(self) -> set[str]:
        return {stem for stem, _ in self._jets()}

    def constants(self, declared: Iterable[sp.Symbol]) -> list[Any]:
        """The remaining names. Those that could mean something else are left to be refused."""
        taken = {symbol.name for symbol in declared}
        taken |= {f"{name}bar" for name in taken if name != "h"}
        independent = set(self.independent) or ({"t", "x"} if self.of_fields else {"t"})

        def is_free(name: str) -> bool:
            stem, _, subscript = name.partition("_")
            derived = stem in taken and (
                re.fullmatch("[0-9_]*[xtyz][0-9xtyz_]*", subscript)
                or self._counts(subscript.replace("_", "").removesuffix("bar"))
            )
            return not (name in taken or derived or name.rpartition("_t")[0] in taken)

        own = {n: s for n, s in self.symbols.items() if s not in (self.x, self.t)}
        typed = [n for n in self.typed if _CONSTANT.fullmatch(n) and n not in _RESERVED]
        names = {*own, *typed} - (independent if self.t is None else {self.t.name, "t"})
        return [own.get(name, name) for name in sorted(names) if is_free(name)]

    def own(self, item: Any) -> Any:
        """The user's object for a name, if the expressions hold one."""
        if not isinstance(item, str):
            return item
        name = plain_name(item)
        functions = (f for f in self.functions if plain_name(f.name) == name)
        return next(functions, self.symbols.get(name, item))

    def names(self) -> list[str]:
        return [*self.typed, *self.symbols, *self._derivatives]

    def _counts(self, subscript: str) -> tuple[int, int] | None:
        return derivative_counts(subscript, self._letters)

    def _jets(self) -> list[tuple[str, tuple[int, int]]]:
        """Each derivative's variable and orders. `L_x_t` is one of `L_x`, unless `L` occurs."""
        names = dict.fromkeys(self.names())
        jets = {}
        for name in names:
            stem, _, subscript = name.rpartition("_")
            root, _, inner = stem.rpartition("_")
            if root in names and self._counts(inner):
                stem, subscript = root, inner + subscript
            if stem and (counts := self._counts(subscript)):
                jets[name] = stem, counts
        stems = {stem for stem, _ in jets.values()}
        alone = [(s, self._counts("".join(letters))) for s, letters in self.bracketed if s]
        alone = (
            [(s, c) for s, c in alone if s not in jets or s in stems] if self.independent else []
        )
        return [
            *(jet for name, jet in jets.items() if name not in stems),
            *((stem, counts) for stem, counts in alone if counts),
        ]

    def _add_text(self, text: str) -> None:
        self.texts.append(text)
        found = tokens(text, self._declared, self.independent)
        found += [Token("END", "", len(text))] * 3
        inside: list[list[str]] = [[]]  # the names within each open bracket
        callers: list[str] = [""]  # what stands before each
        for k, token in enumerate(found):
            if token.type == "OPEN":
                inside.append([])
                callers.append(found[k - 1])
            elif token.type == "CLOSE":
                names = inside.pop()
                inside[-1] += names
                if found[k + 1].type == "SUBSCRIPT":
                    subscript = found[k + 1]
                    self._add_bracket(names, plain_name(f"f{subscript}")[2:], (text, subscript))
                    inside[-1].append("_")  # a derivative, for the brackets around it
                callers.pop()
            elif token.type == "COMMA" and callers[-1] in DERIVATIVE:  # as in diff(u*v, x)
                if found[k + 1].type == "NAME":
                    order = found[k + 3] if found[k + 2] == "," and found[k + 3].isdecimal() else ""
                    self._add_bracket(inside[-1], order + found[k + 1], (text, found[k + 1]))
            elif token.type in ("NAME", "APPLIED") and self._is_value(text, *found[k : k + 4]):
                self.typed[str(token)] = None
                inside[-1].append(str(token))

    def _add_bracket(self, names: list[str], subscript: str, place: tuple[str, Token]) -> None:
        letters = split_subscript(subscript, {*ALPHABET, *self.independent}) or []
        own = self.independent or self._letters
        names = [name for name in names if name not in {*_RESERVED, *own, *letters}]
        is_nested = any("_" in name for name in names)  # then the order is higher than it shows
        alone = names[0] if len(names) == 1 and names != ["_"] else ""
        self.bracketed += [(alone, letters), *([("", letters * 2)] if is_nested else [])]
        self.directions = dict.fromkeys(letters, place) | self.directions
        axes = {self._letters.get(letter) for letter in letters}
        self._spatial |= 0 in axes
        if 1 in axes:
            self._in_brackets |= dict.fromkeys(names)

    def _is_value(self, text: str, name: Token, *after: Token) -> bool:
        """Whether a name stands for a value here, and not for a function or for Euler's number."""
        if after[0].type not in ("NAME", "OPEN", "POWER"):
            return True
        head, _, subscript = name.rpartition("_")
        is_derived = bool(head and self._counts(subscript))
        if head in ("d", "D", "partial") and is_derived and after[0].type in ("NAME", "OPEN"):
            raise error_at(text, name, "write a derivative as a subscript: u_x or (u*v)_x.")
        if name in ("e", "E") and after[0].type == "POWER":
            touches = after[2].type == "NAME" and after[2].start_pos == after[1].end_pos
            return after[1].type == "NUMBER" and not (name == "e" and touches)
        is_call = after[0] == "(" and after[0].start_pos == name.end_pos
        return not is_call or is_derived or bool(head and split_subscript(subscript, DIRECTIONS))

    def _add_sympy(self, item: Any, number: int) -> None:
        entries = list(item) if isinstance(item, sp.MatrixBase) else [item]
        for node in _nodes(entries):
            if isinstance(node, AppliedUndef):
                self.functions[node] = None
            elif isinstance(node, sp.Symbol):
                if self.symbols.setdefault(plain_name(node.name), node) != node:
                    raise InputError(
                        f"two different symbols are both called {quoted(node.name)}. "
                        "Define it once, with one set of assumptions."
                    )
            elif isinstance(node, sp.Derivative):
                inside = node.expr.atoms(AppliedUndef) or {node.expr} & node.expr.atoms(sp.Symbol)
                if "t" in map(str, node.variables):
                    self._first_moved |= {f: self._first_moved.get(f, number) for f in inside}
                letters = "x" if "x" in map(str, node.variables) else "t"
                self._derivatives |= dict.fromkeys(
                    f"{plain_name(f.name)}_{letters}" for f in inside
                )

    def _place(self, function: sp.Expr) -> tuple[int, str, int, str]:
        """In the order of their equations, and within one as q1, q2, …, q10."""
        name = function.name
        return self._first_moved.get(function, 0), name.rstrip("0123456789"), len(name), name

    def _is_variable(self, function: sp.Expr) -> bool:
        """Any other function is unknown, and is refused by name when its equation is read."""
        name = plain_name(function.name)
        derived = f"{name}_t" in self._derivatives or f"{name}_x" in self._derivatives
        complete = len(function.args) == len(set(function.args))
        return derived and complete and set(function.args) == {self.x, self.t} - {None}

    def _independent_variables(self) -> tuple[sp.Symbol | None, sp.Symbol | None]:
        """Time is called t or tau, or else it is the last argument."""
        plain = [f for f in self.functions if f.args and all(a.is_Symbol for a in f.args)]
        plain = [f for f in plain if self._could_move(f)]
        if not plain:
            return None, None
        widest = max(plain, key=lambda function: len(function.args))
        rank = {"t": 3, "T": 2, "tau": 2, "x": -1} | dict.fromkeys(self.independent[-1:], 4)
        *space, time = sorted(widest.args, key=lambda s: rank.get(plain_name(s.name), 0))
        if len(space) > 1:
            third = further_independent(str(space[1]), [str(space[0]), str(time)])
            raise InputError(f"in {quoted(widest)}, {third}")
        return (space[0] if space else None), time

    def _could_move(self, function: sp.Expr) -> bool:
        name = plain_name(function.name)
        return name in self._declared or any(f"{name}_{v}" in self._derivatives for v in "xt")


def _is_built_on(stem: str, stems: set[str]) -> bool:
    return any(stem[k:] in stems for k in range(1, len(stem))) or (
        stem.endswith("bar") and stem[:-3] in stems
    )


def _nodes(expressions: list[sp.Basic]) -> Iterable[sp.Basic]:
    """Each distinct node once, parents first, and without recursion."""
    seen, stack = set(), expressions[::-1]
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            yield node
            stack += reversed(node.args)
