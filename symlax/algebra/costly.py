"""Calls into flint whose cost nobody can foresee, such as factoring and Gröbner bases.

Where the input is not small, a copy of this process makes the call. The caller only waits, so a
time limit or Ctrl-C can end it; and if memory runs out, it is the copy that flint aborts. That
takes a few milliseconds. It needs Linux; elsewhere the call is made directly.
"""

from __future__ import annotations

import ctypes
import faulthandler
import gc
import io
import mmap
import os
import pickle
import select
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import comb
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from flint import fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from symlax.algebra.sizes import POLYNOMIAL_BYTES, Polynomial, terms_of, too_large

Value = TypeVar("Value")

SPARE_BYTES = 600_000_000  # what the copy may add to its memory
MATRIX_ROWS = 30  # past so many, a matrix of fractions may be costly
_WAKE_MILLISECONDS = 50
_PIECE = 5000  # terms that are put together in one call
_END_WITH_PARENT = 1  # PR_SET_PDEATHSIG


def gcd(left: Polynomial, right: Polynomial) -> Polynomial:
    if (fewer := min(len(left), len(right))) < 2 or fewer * max(len(left), len(right)) < 10**7:
        return left.gcd(right)
    return run(lambda: left.gcd(right))


def factor(polynomial: Any) -> tuple[Any, list[tuple[Any, int]]]:
    """The content and the irreducible factors, in one variable or in several."""
    if isinstance(polynomial, fmpq_poly):
        is_costly = polynomial.degree() > 100 or polynomial.numer().height_bits() > 5000
    else:
        count = len(polynomial)
        is_costly = count > 3000 or (count > 1 and polynomial.total_degree() > 60)
    return run(polynomial.factor, is_costly)


def resultant(left: Polynomial, right: Polynomial, slot: int) -> Polynomial:
    weight = len(left) * len(right) * left.degrees()[slot] * right.degrees()[slot]
    return run(lambda: left.resultant(right, slot), weight > 3000)


def composed(polynomial: Polynomial, values: Sequence[Polynomial]) -> Polynomial:
    """With a value for each of its variables. They may be in other variables."""
    degree, longest = max(0, int(polynomial.total_degree())), max(1, *map(len, values))
    terms = len(polynomial) * comb(longest + degree - 1, degree)
    is_costly = longest > 1 and terms > 10**7
    return run(lambda: polynomial.compose(*values, ctx=values[0].context()), is_costly)


def run(call: Callable[[], Value], is_costly: bool = True) -> Value:
    """`call()`, which must change nothing. It raises `TooLarge` where memory would run out."""
    if not is_costly or sys.platform != "linux":
        return call()
    parent, child, (source, sink) = os.getpid(), 0, os.pipe()
    with open(source, "rb", buffering=0) as pipe:
        try:
            with open(sink, "wb") as outlet:
                try:
                    child = os.fork()
                except OSError:  # no process is to be had
                    return call()
                if not child:
                    _serve(call, outlet, parent)
            message = _received(pipe)
        finally:
            if os.getpid() != parent:
                os._exit(1)
            if child:
                with suppress(OSError):  # a program that ignores SIGCHLD has nothing to wait for
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)
    has_failed, value = pickle.loads(message)
    if has_failed:
        raise value
    return value


def _received(pipe: Any) -> memoryview:
    """A message starts with its length, so that one from a copy that died is never taken."""
    data, poll = bytearray(), select.poll()
    poll.register(pipe, select.POLLIN)
    while len(data) < 8 + int.from_bytes(data[:8]):
        if poll.poll(_WAKE_MILLISECONDS):
            if not (piece := pipe.read(2**20)):
                raise too_large()
            data += piece
    return memoryview(data)[8:]


def _serve(call: Callable[[], Any], outlet: Any, parent: int) -> NoReturn:
    """In the copy, which must never return, print or clean up."""
    try:
        import resource

        gc.disable()
        faulthandler.disable()
        ctypes.CDLL(None).prctl(_END_WITH_PARENT, signal.SIGKILL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        room = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE + SPARE_BYTES
        if not 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] <= room:
            resource.setrlimit(resource.RLIMIT_AS, (room, room))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            outcome = False, call() if os.getppid() == parent else None
        except Exception as error:
            outcome = True, too_large() if isinstance(error, MemoryError) else error
        _Packer(message := io.BytesIO()).dump(outcome)
        if message.tell() <= POLYNOMIAL_BYTES // 2:
            outlet.write(message.tell().to_bytes(8) + message.getvalue())
            outlet.flush()
    finally:
        os._exit(0)


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, fmpq_mpoly):
            context = value.context()
            terms = [(tuple(map(int, powers)), c) for powers, c in terms_of(value)]
            return _polynomial, (context.names(), context.ordering(), terms)
        if isinstance(value, fmpq_poly):
            return fmpq_poly, (value.coeffs(),)
        if isinstance(value, fmpq_mat):
            return fmpq_mat, (value.nrows(), value.ncols(), value.entries())
        return NotImplemented


def _polynomial(names: Sequence[str], ordering: Any, terms: list[Any]) -> Polynomial:
    context = fmpq_mpoly_ctx.get(names, ordering)
    pieces = (context.from_dict(dict(terms[k : k + _PIECE])) for k in range(0, len(terms), _PIECE))
    return sum(pieces, context.constant(0))
