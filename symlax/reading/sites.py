"""The ways to type a site: u[n+1], u_{n+1}, u(n+1) and u(n+1, t), and what is refused by name."""

import re
from collections.abc import Iterable
from functools import lru_cache

from symlax.language import limits
from symlax.language.arithmetic import FUNCTIONS
from symlax.language.messages import refusal

MAPS = (
    "this is a map or a fully discrete equation: time moves in steps. symlax handles differential "
    "equations, and lattices whose time is continuous, such as u_t[n] = u[n]*(u[n+1] - u[n-1])."
)
TWO_INDICES = (
    "this field has two indices, as in a fully discrete equation or a lattice in two dimensions. "
    "symlax handles lattices with one index and a continuous time."
)
_LETTER = r"[^\W\d_]"
_AFTER_A_NAME = r"(?:(?<=[\w}'′″\u0307\u0308])|(?<=\^\*))"
_STEP = r"\s*[-+−–]\s*[0-9]+"
_INDEX = rf"[ijklmn](?:{_STEP})?"
_A_SHIFT = re.compile(
    rf"{_AFTER_A_NAME}(?:_\{{\s*([ijklmnt]){_STEP}|\[\s*([ijknt]){_STEP}\s*[\],]|\[\s*([ijkn])\s*\]"
    rf"|\(\s*([jkn]){_STEP}\s*(?:,\s*t\s*)?\))"
)
_BARE_SHIFT = re.compile(r"_([ijkn])([-+−–])1(?![0-9./e])")
_TWO = re.compile(
    rf"{_AFTER_A_NAME}(?:(?:_\{{|\[)\s*{_INDEX}\s*(?:,|\]\[|\}}\^\{{)\s*(?:{_INDEX}|t{_STEP})\s*[\]}}]"
    rf"|\(\s*{_INDEX}\s*,\s*(?:{_INDEX}|t{_STEP})\s*\))"
)


def refuse_bare_shift(text: str) -> None:
    """Whoever types u_n+1, and no index in braces, means u_{n+1} more often than u_n + 1."""
    if (bare := _BARE_SHIFT.search(text)) and not re.search(rf"_\{{\s*{bare[1]}{_STEP}", text):
        index = f"{{{bare[1]}{bare[2]}1}}"
        message = f"this is ambiguous. Write the index as _{index}, or put spaces around {bare[2]}."
        raise refusal(message, text, *bare.span())


def site_letter(texts: Iterable[str]) -> str | None:
    """The index of typed equations, if they have one. A letter that has a derivative is none."""
    text = "; ".join(texts)
    refuse_bare_shift(text)
    if two := _TWO.search(text):
        raise refusal(TWO_INDICES, text, *two.span())
    for found in _A_SHIFT.finditer(text):
        letter = next(filter(None, found.groups()))
        own = (
            rf"(?<![\w{{]){letter}(?:_\{{?[xt]|['′\u0307])|\\d+ot\s*\{{?{letter}\b|\bd{letter}\s*/"
        )
        given = rf"(?:^|[;,\n])\s*{letter}\s*="
        # In round brackets it could be a factor, unless the name before it also has a derivative.
        name = re.search(r"[^\W\d_][^\W_]*$", text[: found.start()][-limits.NAME_CHARACTERS :])
        moves = name and re.search(
            rf"\b(?:d\s*)?{name[0]}(?:_t|['′\u0307]|\(\s*{letter}\b[^()]*\)\s*[=/',])", text
        )
        is_factor = found[4] and not (moves and (letter != "k" or f"{name and name[0]}(k)" in text))
        if not (is_factor or re.search(own, text) or re.search(given, text)):
            return letter
    return None


def refuse_map(texts: Iterable[str]) -> None:
    text = "; ".join(texts)
    found = _A_SHIFT.search(text)
    raise refusal(MAPS, text, *(found.span() if found else (0, len(text))))


@lru_cache(maxsize=256)
def with_sites(text: str, site: str) -> str:
    """Each site as ⟦n+1⟧, right after its name, with every mark of a derivative before it."""
    limits.require_at_most(len(text), limits.EXPRESSION_CHARACTERS, "the length of an expression")
    refuse_bare_shift(text)
    if two := _TWO.search(text):
        raise refusal(TWO_INDICES, text, *two.span())
    index = rf"\s*(?:([0-9]+)\s*\+\s*)?{site}((?:{_STEP})?)\s*"

    def marked(found: re.Match[str]) -> str:
        if found[0][0] == "(" and re.search(
            rf"\b(?:{'|'.join(FUNCTIONS)})$", text[: found.start()]
        ):
            return found[0]
        typed = re.sub(r"\s", "", found[2]).replace("−", "-").replace("–", "-")
        limits.require_at_most(len(typed) + len(found[1] or ""), 9, "the length of a shift")
        shift = int(typed or 0) + int(found[1] or 0)
        limits.require_at_most(abs(shift), limits.SHIFT, "a shift along the lattice")
        order = "_" + found[3] if found.re.groups > 2 and found[3] else ""
        return f"{order}⟦{site}{f'{shift:+d}' if shift else ''}⟧"

    for pattern in (
        rf"_\{{{index}(?:,\s*(t+)\s*)?\}}",
        rf"_()(){site}(?![A-Za-z0-9])",
        rf"\[{index}(?:,\s*t\s*)?\]",
        rf"\({index}(?:,\s*t\s*)?\)",
        rf"\(\s*t\s*,{index}\)",
    ):
        text = re.sub(_AFTER_A_NAME + pattern, marked, text)
    text = re.sub(r"⟧\(t\)", "⟧", text)
    text = re.sub(r"(\^\{?[0-9]+\}?)(⟦[^⟧]*⟧)", r"\2\1", text)
    text = re.sub(r"(⟦[^⟧]*⟧)(['′″]+|_t+\b|_\{t+\}|\^\s*(?:\*|\{\*\}))", r"\2\1", text)
    operand = rf"(\\?{_LETTER}\w*⟦[^⟧]*⟧)"
    text = re.sub(rf"(?<![\w\\])[d∂]\s*{operand}\s*/\s*[d∂]t\b(?![\^²])", r"(\1)_t", text)
    return re.sub(rf"(?<![\w\\])[d∂](?:\^2|²)\s*{operand}\s*/\s*[d∂]t(?:\^2|²)", r"(\1)_tt", text)
