"""A Hamiltonian with sums over particles: `H = sum_i p_i^2/2 + sum_{i<j} 1/(q_i - q_j)^2`.

Each sum's sign becomes a constant that marks its terms, and the indices become particles 1 and 2.
The usual grammar then reads it as a Hamiltonian of two particles.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy as sp
from sympy.printing.str import StrPrinter

from symlax.errors import InputError
from symlax.language import limits
from symlax.language.messages import quoted
from symlax.reading.constructors import hamiltonian_system
from symlax.reading.sites import refuse_bare_shift
from symlax.reading.values import named, with_values
from symlax.systems.particles import Links, Particles

_SIGN = r"(?:\\sum(?:\\limits)?|(?<![^\W0-9])sum|[Σ∑])"
_SUM = re.compile(rf"{_SIGN}_(?:\{{([^{{}}]*)\}}|([a-z])\b)(?:\^(?:\{{([^{{}}]*)\}}|(N)))?")
_CALL = re.compile(rf"{_SIGN}\s*\(")
_INDEXED = re.compile(
    r"(?<![^\W0-9])([^\W0-9_]+)(?:\[([^\[\]]*)\]|_\{([^{}]*)\}|_([a-z])(?![^\W_]))"
)
_VALUE = re.compile(r"\s*(\w+)\s*=(.+)", re.S)
_NO_FACTOR = re.compile(r"\\(?:cdot|times|(?:display|text)style)")
_MARK = "Z90{}"
_HOW = "Write sum_i, sum_{i<j} or sum_{i!=j}, and for an open chain sum_{i<N}."


@dataclass(frozen=True)
class Statement:
    """`count` is N, where it has a value. `text` reads as the same particles again."""

    particles: Particles
    count: int | None
    text: str


class _Range(NamedTuple):
    letters: str
    weight: int = 1  # 2 where each pair is met in both orders
    stops_short: bool = False


def has_sums(source: object) -> bool:
    if isinstance(source, sp.Expr):
        return bool(source.has(sp.Sum))
    energy = isinstance(source, str) and re.match(r"\s*H\s*=([^;]*)", source)
    return bool(energy and (_SUM.search(energy[1]) or _CALL.search(energy[1])))


def read_particles(source: Any, values: Mapping[Any, Any] | None = None) -> Statement:
    """From text, with any values after it, or from a sympy expression with `Sum`s."""
    text = source if isinstance(source, str) else f"H = {_SumPrinter().doprint(source)}"
    limits.require_at_most(len(text), limits.EXPRESSION_CHARACTERS, "the length of H")
    formula, *rest = filter(str.strip, text.split(";"))
    refuse_bare_shift(formula)
    given: dict[str, Any] = {}
    for statement in rest:
        if not (match := _VALUE.fullmatch(statement)):
            raise InputError(f"after a sum over particles, {quoted(statement)} is no value.")
        if given.setdefault(match[1], match[2].strip()) != match[2].strip():
            raise InputError(f"'{match[1]}' is given two values.")
    given |= {str(name): value for name, value in (values or {}).items()}
    count = particle_count(given.pop("N")) if "N" in given else None
    marked, ranges, stems, shifted = _marked(_without_calls(formula.partition("=")[2]))
    coordinates, momenta = ([f"{stem}{k}" for k in (1, 2)] for stem in stems)
    marks = {sp.Symbol(_MARK.format(k)): own for k, own in enumerate(ranges)}
    try:
        system = hamiltonian_system(marked, coordinates, momenta)
    except InputError as error:  # padded, so that a caret keeps its place
        shown = re.sub(_MARK.format(r"[0-9]*\*?"), lambda m: "sum".ljust(len(m[0])), str(error))
        raise type(error)(shown) from None
    if system.independent:
        raise InputError("a term of H may hold no derivative, and its time must be called t.")
    constants = [symbol.name for symbol in system.symbols if symbol not in marks]
    system = with_values(system, named(given, constants, "parameter"))
    symbols = tuple(symbol for symbol in system.symbols if symbol not in marks)
    # The results call their indices i and j. A subscript such as that of g_ij names particles.
    letters, stem = "".join(own.letters for own in ranges), "|".join(stems)
    taken = rf"[Nij{letters}]|(?:{stem})(?:[0-9]*|_N)|.+_[0-9]*[{letters}][0-9{letters}]*"
    for symbol in (*symbols, *system.parameters):
        if re.fullmatch(taken, symbol.name):
            raise InputError(f"'{symbol}' cannot stand in a term: all particles must be alike.")
    assert system.hamiltonian is not None
    second = sp.symbols([coordinates[1], momenta[1]])
    own, between, links = _sorted(system.hamiltonian, marks, second, shifted)
    particles = Particles(stems, own, between, links, symbols, system.parameters)
    written = [f"{name} = {value}" for name, value in system.parameters.items()]
    return Statement(particles, count, "; ".join([formula.strip(), *written]))


def particle_count(value: Any) -> int:
    if not re.fullmatch("[0-9]{1,9}", str(value)) or int(value) < 2:
        raise InputError(f"N must be a whole number, at least 2, not {quoted(value)}.")
    limits.require_at_most(int(value), limits.MATRIX_SIZE, "the number of particles")
    return int(value)


def _without_calls(text: str) -> str:
    """sum(f, i<j) becomes (sum_{i<j} (f))."""
    while call := _CALL.search(text):
        depth, comma = 1, None
        for place in range(call.end(), len(text)):
            depth += (text[place] in "([{") - (text[place] in ")]}")
            comma = place if text[place] == "," and depth == 1 and comma is None else comma
            if not depth:
                break
        if depth or comma is None:
            raise InputError(f"a sum needs its term and its range, as in sum(p_i^2, i). {_HOW}")
        term, span = text[call.end() : comma], text[comma + 1 : place]
        text = f"{text[: call.start()]}(sum_{{{span}}} ({term})){text[place + 1 :]}"
    return text


def _range(below: str, above: str) -> _Range:
    below = re.sub(r"≠|\\neq?", "!=", re.sub(r"≤|\\leq?", "<=", below))
    span = re.sub(r"\s|\\,", "", f"{below}^{above}")
    if single := re.fullmatch(r"([a-z])(?:\^|=1\^N|(<N\^|=1\^N-1))", span):
        return _Range(single[1], stops_short=bool(single[2]))
    pair = re.fullmatch(r"(?:1<=)?([a-z])([<>]|!=)([a-z])(?:<=N)?\^N?", span)
    if pair and pair[1] != pair[3]:
        letters = pair[3] + pair[1] if pair[2] == ">" else pair[1] + pair[3]
        return _Range(letters, 2 if pair[2] == "!=" else 1)
    raise InputError(f"cannot read the range {quoted(below)} of a sum. {_HOW}")


def _marked(text: str) -> tuple[str, list[_Range], tuple[str, str], bool]:
    """The text for two particles, each sum's range, the two names, and whether i + 1 occurs."""
    signs, ranges = list(_SUM.finditer(text)), list[_Range]()
    stems: set[str] = set()
    steps: set[int] = set()

    def numbered(found: re.Match[str]) -> str:
        index = re.sub(r"\s", "", found[2] or found[3] or found[4] or "")
        letters = ranges[-1].letters
        if not index or index[0] not in letters:
            if index in [*"ijklmn"] or not index.isalnum():
                raise InputError(f"no sum runs over the index of {quoted(found[0])}.")
            return found[0]  # a constant with a subscript
        stems.add(found[1])
        if len(index) == 1:
            return f" {found[1]}{letters.index(index) + 1} "
        if index != f"{letters}+1":
            raise InputError(
                f"{quoted(found[0])}: a chain may link only {letters[0]} and the next."
            )
        steps.add(1)
        return f" {found[1]}2 "

    marked = text[: signs[0].start()]
    for k, (sign, after) in enumerate(zip(signs, [*signs[1:], None], strict=True)):
        ranges.append(_range(sign[1] or sign[2] or "", sign[3] or sign[4] or ""))
        times = "*" if re.search(r"[\w)}²]\s*$", _NO_FACTOR.sub("+", marked)) else ""
        typed = text[sign.end() : after.start() if after else None]
        term, beyond = _INDEXED.sub(numbered, typed), _beyond_the_sum(typed, after is None)
        if _INDEXED.sub(numbered, beyond) != beyond:
            raise InputError(f"in {quoted(beyond.strip())}, an index stands outside its sum.")
        # The grammar would take a lone i for the imaginary unit.
        if bare := re.search(rf"(?<![^\W0-9])[{ranges[-1].letters}](?!\w)", term):
            raise InputError(
                f"the index '{bare[0]}' cannot stand in a term: all particles must be alike. "
                "The imaginary unit is I."
            )
        marked += f"{times}{_MARK.format(k)}*{term}"
    if (
        single := re.search(rf"(?<![^\W0-9])(?:(?:{'|'.join(stems)})_?\{{?[0-9]|Z90)", text)
        if stems
        else None
    ):
        raise InputError(f"{quoted(single[0])} names one particle, but all must be alike.")
    momenta = [stem for stem in stems if stem in ("p", "P")]
    if len(stems) != 2 or len(momenta) != 1:
        raise InputError(
            "each particle needs one coordinate and its momentum p, and nothing else with an "
            f"index. Found: {', '.join(sorted(stems)) or 'none'}."
        )
    return marked, ranges, (min(stems - {*momenta}), momenta[0]), bool(steps)


def _beyond_the_sum(text: str, is_last: bool) -> str:
    """Of the text between two sums, what follows the first's bracket or multiplies the second."""
    depth, start = 0, len(text)
    for place, sign in enumerate(text):
        depth += (sign in "([{") - (sign in ")]}")
        if depth < 0:
            return text[place + 1 :]
        if sign in "+-−–" and not (depth or is_last):
            start = place + 1
    return text[start:]


def _sorted(
    marked: sp.Expr, marks: dict[sp.Symbol, _Range], second: list[sp.Symbol], shifted: bool
) -> tuple[sp.Expr, sp.Expr, Links]:
    """The term of one particle, that of a link, and which are linked."""
    terms = {mark: marked.diff(mark) for mark in marks}
    if marked.xreplace(dict.fromkeys(marks, sp.S.Zero)) != 0:
        raise InputError("a term of H stands outside the sums. Put a sum's terms in parentheses.")
    own, between, links = sp.S.Zero, sp.S.Zero, set[Links]()
    for mark, span in marks.items():
        term = terms[mark]
        if term.has_free(*marks):
            raise InputError(f"a sum stands inside another sum, or in a function. {_HOW}")
        if len(span.letters) == 2:
            first = [sp.Symbol(f"{symbol.name[:-1]}1") for symbol in second]
            swap = dict(zip(first + second, second + first, strict=True))
            between += term if span.weight == 1 else term + term.xreplace(swap)
            links.add("all")
        elif span.stops_short:
            between += term
            links.add("open")
        else:
            alone, linked = term.as_independent(*second, as_Add=True)
            own, between = own + alone, between + linked
            links |= {"ring"} if linked != 0 else set()
    if len(links) > 1 or (shifted and "all" in links):
        raise InputError("the sums must link all pairs, or neighbours in one chain, but not both.")
    return own, between, links.pop() if links else "all"


class _SumPrinter(StrPrinter):
    def _print_Sum(self, node: sp.Sum) -> str:
        *inner, (i, start, stop) = node.limits
        span = f"{i}={start}}}^{{{stop}"
        if inner:
            [(j, low, high), *more] = inner
            is_whole = str(start) == "1" and str(stop) in ("N", "N - 1")
            if more or not (is_whole and low == i + 1 and str(high) == "N"):
                raise InputError("a double sum must run over (j, i + 1, N) and (i, 1, N).")
            span = f"{i}<{j}"
        return f"(sum_{{{span}}} ({self._print(node.function)}))"
