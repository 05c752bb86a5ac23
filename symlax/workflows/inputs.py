"""Letting a result know the files that it came from, so that saving it cannot destroy one."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from symlax.results.base import Result
from symlax.runner.collector import collecting_seldom
from symlax.runner.files import files_among

Options = ParamSpec("Options")
Answer = TypeVar("Answer")


def keeps_inputs(verb: Callable[Options, Answer]) -> Callable[Options, Answer]:
    """Every verb wears this."""

    @wraps(verb)
    def run(*positional: Options.args, **named: Options.kwargs) -> Answer:
        with collecting_seldom():
            result = verb(*positional, **named)
        given = [*positional, *named.values()]
        earlier = [value for value in (*given, result) if isinstance(value, Result)]
        tables = [getattr(named.get("samples"), "table", None)]
        files = [*files_among(given + tables), *(f for r in earlier for f in r.input_files)]
        object.__setattr__(result, "input_files", tuple(dict.fromkeys(files)))
        return result

    return run
