"""Breaking a formula into lines, by an estimate of its width that errs on the wide side."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

import sympy as sp

Printer = Callable[[sp.Basic], str]

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_BRACKET_SIZES = {r"\begin": "Bigg", r"\frac": "Big"}
_SCRIPT = 0.8  # the width of a subscript's letter, relative to a full one
# In ems of Computer Modern, with the space around operators.
_WIDTHS = dict.fromkeys(["+", "-", r"\cdot", r"\otimes"], 1.23)
_WIDTHS |= dict.fromkeys(["(", ")", "[", "]", ",", "i", "j", "l", "t", "|", "."], 0.45)
_WIDTHS |= dict.fromkeys([r"\left", r"\right", r"\bigl", r"\bigr", r"\,"], 0.25)
_WIDTHS |= dict.fromkeys([r"\mathit", r"\mathrm", r"\mathsf", r"\text", r"\operatorname"], 0.1)
_WIDTHS |= dict.fromkeys([r"\bar", r"\dot", r"\ddot", r"\tilde"], 0)
_WIDTHS |= dict.fromkeys([r"\sin", r"\cos", r"\tan", r"\cot", r"\sec", r"\csc", r"\log"], 1.7)
_WIDTHS |= dict.fromkeys([r"\sinh", r"\cosh", r"\tanh", r"\coth"], 2.3)
_WIDTHS |= dict.fromkeys("0123456789", 0.5)
_WIDTHS |= {"=": 1.35, r"\sqrt": 1.1, "m": 0.9, "w": 0.76, "M": 1.1, "W": 1.1}


def width(tex: str) -> float:
    """The width of math-mode text without matrices, in ems."""
    return _group(iter(_TOKEN.findall(tex)))


def _group(tokens: Iterator[str]) -> float:
    total, script = 0.0, 0.0
    for token in tokens:
        if token == "}":
            break
        if token in "^_":  # a subscript and a superscript stand above each other
            own = _SCRIPT * _item(next(tokens), tokens) + 0.05
            total, script = total + max(own - script, 0), own
        else:
            total, script = total + _item(token, tokens), 0.0
    return total


def _item(token: str, tokens: Iterator[str]) -> float:
    if token == "{":
        return _group(tokens)
    if token == r"\frac":
        return max(_item(next(tokens), tokens), _item(next(tokens), tokens)) + 0.3
    return _WIDTHS.get(token, 0.9 if token.lstrip("\\")[:1].isupper() else 0.6)


def pieces(expression: sp.Expr, show: Printer, room: float) -> list[str]:
    """The expression's LaTeX, cut wherever a line may end."""
    if expression.is_Add:
        terms = expression.as_ordered_terms()
        return signed_sum(pieces(term, show, room) for term in terms)
    whole = show(expression)
    if width(whole) <= room:
        return [whole]
    if expression.is_Mul:
        factors = sorted(expression.args, key=lambda f: (not f.is_commutative, width(show(f))))
        short = [f for f in factors if f.is_commutative and width(show(f)) <= room / 3]
        lead = sp.Mul(*short)
        if lead == expression or width(show(lead)) > room:
            lead, short = expression.as_coeff_Mul()[0], [f for f in factors if f.is_Number]
        long = [bracketed(f, show, room) for f in factors if f not in short]
        dotted = [[rf"\cdot {first}", *rest] for first, *rest in long[1:]]
        return with_factor(lead, list(chain(long[0], *dotted)), show)
    if expression.is_Pow and not expression.base.is_Atom:
        *first, last = enclosed(pieces(expression.base, show, room))
        return [*first, f"{last}^{{{show(expression.exp).replace('- ', '-')}}}"]
    if expression.is_Function and len(expression.args) == 1:
        opening, *rest = enclosed(pieces(expression.args[0], show, room))
        return [rf"\operatorname{{{expression.func.__name__}}}{opening}", *rest]
    return [whole]


def outer_terms(tex: str) -> list[str]:
    """Cut before each sign that stands in no fraction, exponent or bracket."""
    cuts, depth = [0], 0
    for mark in re.finditer(r"(\{|\\left\b)|(\}|\\right\b)| [-+] ", tex):
        depth += bool(mark[1]) - bool(mark[2])
        if not (depth or mark[2]):
            cuts.append(mark.start())
    return [tex[start:end].strip() for start, end in pairwise([*cuts, len(tex)])]


def bracketed(factor: sp.Expr, show: Printer, room: float) -> list[str]:
    found = pieces(factor, show, room)
    return enclosed(found) if factor.is_Add else found


def enclosed(found: list[str]) -> list[str]:
    """In brackets that may stand on different lines, so they cannot size themselves."""
    text = "".join(found)
    size = next((size for mark, size in _BRACKET_SIZES.items() if mark in text), "big")
    found = [rf"\{size}l({found[0]}", *found[1:]]
    return [*found[:-1], rf"{found[-1]}\{size}r)"]


def with_factor(factor: sp.Expr, found: list[str], show: Printer) -> list[str]:
    """`found` must be a product or stand in brackets."""
    lead = "" if factor == 1 else "-" if factor == -1 else show(factor)
    lead = rf"\left({lead}\right)" if factor.is_Add else lead
    if lead not in ("", "-") and re.match(r"\\frac|[0-9]", found[0]):
        lead += r" \cdot"
    return [f"{lead} {found[0]}".lstrip(), *found[1:]]


def signed_sum(terms: Iterable[list[str]]) -> list[str]:
    joined: list[str] = []
    for first, *rest in terms:
        joined += [first if not joined or first.startswith("-") else f"+ {first}", *rest]
    return joined or ["0"]


def filled(found: Iterable[str], room: float, measure: Callable[[str], float]) -> list[str]:
    """As many pieces on each line as fit."""
    lines: list[list[str]] = []
    left = 0.0
    for piece in found:
        needed = measure(piece)
        if needed > left or not lines:
            lines.append([])
            left = room
        lines[-1].append(piece)
        left -= needed
    return [" ".join(line) for line in lines]
