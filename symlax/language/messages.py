"""The parts that messages about bad input share: the place, a caret, the nearest name."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

from symlax.errors import InputError

_CONTEXT = 40
_SITE_MARKS = str.maketrans("⟦⟧", "[]")  # see `language.sites`


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised in the block."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def printable(text: str) -> str:
    """The text with spaces for its control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def quoted(value: object) -> str:
    text = printable(str(value)).translate(_SITE_MARKS)
    return f"'{text[:60]}...'" if len(text) > 63 else f"'{text}'"


def caret(text: str, start: int, end: int) -> str:
    """Two lines: the text around `text[start:end]`, and carets under that part."""
    text, end = text.translate(_SITE_MARKS), min(end, start + _CONTEXT)
    left = max(0, start - _CONTEXT)
    before = ("..." if left else "") + text[left:start]
    after = text[start : end + _CONTEXT] + ("..." if end + _CONTEXT < len(text) else "")
    return f"    {printable(before + after)}\n    {' ' * len(before)}{'^' * max(1, end - start)}"


def refusal(message: str, text: str, start: int, end: int) -> InputError:
    return InputError(f"{message}\n{caret(text, start, end)}")


def further_independent(name: str, known: Sequence[str]) -> str:
    if len(known) > 1:
        return (
            f"{quoted(name)} would be a third independent variable, beside {known[0]} and "
            f"{known[1]}. symlax handles fields of two."
        )
    return (
        f"{quoted(name)} looks like an independent variable, beside {known[0]}. "
        "Name them all, as in independent = x, t."
    )


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, led by a space, or nothing."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word[:100].lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


def check_keys(table: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a key that is not known, and suggest the nearest one."""
    known = list(known)
    for key in table:
        if key not in known:
            hint = suggestion(key, known) or f" The keys are {', '.join(known)}."
            raise InputError(f"unknown key {quoted(key)}.{hint}")
