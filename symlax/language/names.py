"""How names are spelt: `θ₁`, `theta1` and `\\theta1` are one name, and so are `u_{tx}`, `u_xt`."""

import re
import string
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symlax.errors import InputError
from symlax.language import limits
from symlax.language.messages import quoted

lam = sp.Symbol("lam")  # the spectral parameter

_SPELT = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma tau upsilon phi chi psi omega"
)
GREEK = dict(zip("αβγδεζηθικλμνξοπρστυφχψω", _SPELT.split(), strict=True))
GREEK |= {letter.upper(): name.title() for letter, name in GREEK.items()}
GREEK |= {"ϑ": "theta", "ϕ": "phi", "ϵ": "epsilon", "ϱ": "rho", "µ": "mu", "ħ": "hbar"}
# LaTeX's second shapes of some letters. Each is a name of its own.
VARIANTS = {f"var{name}": name for name in ("epsilon", "theta", "rho", "sigma", "phi", "kappa")}
# What a subscript holds, with 0 for space and 1 for time, and what else it is known to hold.
USUAL_LETTERS = {"x": 0, "t": 1}
DIRECTIONS = ("tau", "sigma", "xi", "eta", "zeta", "theta", "phi", "rho", *"xtrsyzXT")
ALPHABET = (*GREEK.values(), *string.ascii_letters)

_LETTER = f"A-Za-z{''.join(GREEK)}"
_DOTTED = "ẋẏżṙṗṡẇȧḃċḣṁṅẍÿäüẅ\u0307\u0308"
NAME_PATTERN = (
    rf"\\?[{_LETTER}{_DOTTED}][{_LETTER}{_DOTTED}0-9₀-₉]*"
    rf"(?:[ₓₜ]+|_\\?[{_LETTER}0-9]+|_\{{[\\{_LETTER}0-9, ]+\}})*['′″]*"
)
_NAME = re.compile(NAME_PATTERN)
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")
_RESPELL = str.maketrans(
    {**GREEK, **{chr(ord("₀") + n): str(n) for n in range(10)}, **dict.fromkeys("\\{}, ", "")}
)
_COMPONENT = re.compile(r"_\{ *([^{},]*[^{},xt ]) *, *([0-9xt ]*[xt]) *\}")  # as in S_{1,xx}
_TIME_MARKS = {"'": 1, "′": 1, "″": 2, "\u0307": 1, "\u0308": 2}


@lru_cache(maxsize=4096)
def plain_name(typed: str) -> str:
    """The ASCII spelling of a name. Primes and dots become `_t`."""
    name = re.sub("[ₓₜ]+", lambda m: "_" + unicodedata.normalize("NFKC", m[0]), typed)
    name = _COMPONENT.sub(r"_\1_\2", name)
    name = unicodedata.normalize("NFD", name.translate(_RESPELL))
    order = sum(_TIME_MARKS.get(character, 0) for character in name)
    name = "".join(character for character in name if character not in _TIME_MARKS)
    return f"{name}_{'t' * order}" if order else name


def subscripted(expression: Any) -> Any:
    """For printing: u(x, t) becomes the symbol u, and its derivatives u_x, u_xt."""
    if not (isinstance(expression, sp.Basic | sp.MatrixBase) and expression.has(AppliedUndef)):
        return expression
    names = {call: call.func.__name__ for call in expression.atoms(AppliedUndef)}
    for derivative in expression.atoms(sp.Derivative):
        if derivative.expr in names:
            letters = sorted(map(str, derivative.variables), key=lambda letter: letter == "t")
            names[derivative] = f"{names[derivative.expr]}_{''.join(letters)}"
    return expression.xreplace({key: sp.Symbol(name) for key, name in names.items()})


def unused_name(wishes: Iterable[str], taken: Container[str]) -> str:
    """The first wish that is free, or else the first wish with enough x's after it."""
    first, *others = wishes
    names = chain([first, *others], (first + "x" * k for k in count(1)))
    return next(name for name in names if name not in taken)


def is_plain(name: str) -> bool:
    return bool(_PLAIN.fullmatch(name))


def letters_of(independent: Sequence[str]) -> dict[str, int]:
    """The letters of (time,) or (space, time). A prime stands for a lone independent variable."""
    if len(independent) == 1:
        return {"t": 1, independent[0]: 1}
    return dict(zip(independent, (0, 1), strict=True)) if independent else USUAL_LETTERS


def split_subscript(suffix: str, letters: Iterable[str]) -> list[str] | None:
    """The letters of a subscript such as `xxt`, `3x` or `sigmatau`, or None if it holds others."""
    pieces = _subscript_pieces(frozenset(letters))
    found, done = [], 0
    while done < len(suffix):
        if not (piece := pieces.match(suffix, done)):
            return None
        found.append((int(piece[1] or 1), piece[2]))
        done = piece.end()
    order = sum(n for n, _ in found)
    limits.require_at_most(order, limits.DERIVATIVE_ORDER, "the order of a derivative")
    return [letter for n, letter in found for _ in range(n)] or None


@lru_cache(maxsize=64)
def _subscript_pieces(letters: frozenset[str]) -> re.Pattern[str]:
    return re.compile(f"([1-9][0-9]{{0,3}})?({'|'.join(sorted(letters, key=len, reverse=True))})")


def derivative_counts(
    suffix: str, letters: Mapping[str, int] = USUAL_LETTERS
) -> tuple[int, int] | None:
    """The orders in space and time that a subscript stands for."""
    return _counts(suffix, tuple(letters.items())) if suffix else None


@lru_cache(maxsize=1024)
def _counts(suffix: str, letters: tuple[tuple[str, int], ...]) -> tuple[int, int] | None:
    axes = {letter.replace("_", ""): axis for letter, axis in letters}
    found = [axes[letter] for letter in split_subscript(suffix, axes) or ()]
    return (found.count(0), found.count(1)) if found else None


def declare(names: Iterable[object]) -> tuple[sp.Symbol, ...]:
    """The plain symbols for names that a user declares."""
    if not (names := list(names)):
        return ()
    limits.require_at_most(len(names), limits.NAMES, "the number of names")
    return tuple(map(_declare, names))


def _declare(typed: object) -> sp.Symbol:
    if not isinstance(typed, str) or not _NAME.fullmatch(typed.strip()):
        raise InputError(
            f"{quoted(typed)} is not a name. A name starts with a letter and holds letters, "
            "digits and single underscores."
        )
    return _symbol(typed)


@lru_cache(maxsize=4096)
def _symbol(typed: str) -> sp.Symbol:
    limits.require_at_most(len(typed), limits.NAME_CHARACTERS, "the length of a name")
    name = plain_name(typed.strip())
    if not is_plain(name):
        raise InputError(f"{quoted(typed)} is not a name.")
    if name == "lam":
        raise InputError(
            "'lam' is the spectral parameter. Choose another name; 'lambda' is free to declare."
        )
    return sp.Symbol(name)
