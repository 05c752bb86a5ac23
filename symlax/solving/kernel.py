"""Levenberg-Marquardt on sparse complex quadratic equations, for many starts at once.

A *pack* holds one complex number for each of `LANES` starts, so that every operation is a vector
instruction however irregular the equations are. A lane whose start has ended takes the next one.
Lanes never mix, so a start's result does not depend on its neighbours.

This module is self-contained: `solver` compiles it through the cache, once for each precision.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from symlax.solving.damping import FIRST_STEP, FREE, after_step

REAL = np.float64  # `solver` rewrites this line for single precision
LANES = 8
_SCALAR = ir.DoubleType() if REAL is np.float64 else ir.FloatType()
#: The real parts of all lanes, then their imaginary parts.
_VECTOR = ir.VectorType(_SCALAR, 2 * LANES)
_RE, _IM = list(range(LANES)), list(range(LANES, 2 * LANES))
# The factor on the diagonal by which rounding errors cannot make the normal matrix indefinite.
_RAISED = complex(1 + 8 * np.finfo(REAL).eps)
_ENDLESS = complex(np.inf)
_COST, _DAMPING, _RELEASED, _BETTER = range(4)
_compile = njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")
_after_step = _compile(after_step)


class _PackType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"{__name__}.pack")


_pack = _PackType()


@register_model(_PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _pick(builder: Any, places: list[int], first: Any, second: Any = None) -> Any:
    """Places past the first vector's are the second's."""
    mask = ir.VectorType(ir.IntType(32), len(places))(places)
    return builder.shuffle_vector(first, _VECTOR(None) if second is None else second, mask)


def _times_i(builder: Any, value: Any) -> Any:
    return _pick(builder, _IM + [2 * LANES + k for k in _RE], builder.fneg(value), value)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _call(builder: Any, name: str, *operands: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(operands))
    name = f"llvm.{name}.v{2 * LANES}{_SCALAR.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _pack(array, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, types.int64, _pack), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        both = _VECTOR(None)
        for k in range(2):
            part = builder.fptrunc(builder.extract_value(arguments[0], k), _SCALAR)
            both = builder.insert_element(both, part, ir.IntType(32)(k))
        return _pick(builder, [0] * LANES + [1] * LANES, both)

    return _pack(types.complex128), emit


@intrinsic
def inverse_root(_: Any, value: Any) -> Any:
    """1/sqrt of the real part."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        inverse = builder.fdiv(_VECTOR([1.0] * 2 * LANES), _call(builder, "sqrt", arguments[0]))
        return _pick(builder, _RE + [2 * LANES] * LANES, inverse)

    return _pack(_pack), emit


@intrinsic
def choose(_: Any, test: Any, positive: Any, otherwise: Any) -> Any:
    """In each lane, by the sign of the test's real part."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        holds = builder.fcmp_ordered(">", _pick(builder, _RE + _RE, arguments[0]), _VECTOR(None))
        return builder.select(holds, arguments[1], arguments[2])

    return _pack(_pack, _pack, _pack), emit


def _accumulator(*, real: int = 0, imag: int = 0, turned: bool = True) -> Callable[..., Any]:
    """total + real·a·Re b + imag·i·a·Im b, with signs or zeros. Unless `turned`, i is left out."""

    @intrinsic
    def accumulate(_: Any, total: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            result, left, right = arguments
            for sign, half in ((real, _RE), (imag, _IM)):
                if sign:
                    factor = _times_i(builder, left) if half is _IM and turned else left
                    factor = factor if sign > 0 else builder.fneg(factor)
                    part = _pick(builder, half + half, right)
                    result = _call(builder, "fmuladd", factor, part, result)
            return result

        return _pack(_pack, _pack, _pack), emit

    return accumulate


add = _accumulator(real=1, imag=1)
add_conj = _accumulator(real=1, imag=-1)
subtract = _accumulator(real=-1, imag=-1)
subtract_conj = _accumulator(real=-1, imag=1)
# A long sum keeps the two halves of each product apart, and so needs no shuffles.
subtract_real = _accumulator(real=-1)
add_imag = _accumulator(imag=1, turned=False)
add_real = _accumulator(real=1)


@_compile
def _cost(term_start: Any, terms: Any, coefficients: Any, x: Any, out: Any) -> None:
    zero = total = spread(0j)
    for row in range(len(term_start) - 1):
        residual = zero
        for t in range(term_start[row], term_start[row + 1]):
            left = add(zero, spread(coefficients[t]), load(x, terms[t, 0]))
            residual = add(residual, left, load(x, terms[t, 1]))
        total = add_conj(total, residual, residual)
    store(out, _COST, total)


@_compile
def _normal_equations(
    term_start: Any,
    terms: Any,
    coefficients: Any,
    column_start: Any,
    columns: Any,
    x: Any,
    offsets: Any,
    scratch: Any,
    matrix: Any,
) -> None:
    """The lower triangle of Jᵀ·conj(J), with the residual as J's last column."""
    zero = spread(0j)
    one = len(x) - 1
    for k in range(len(matrix)):
        store(matrix, k, zero)
    for row in range(len(term_start) - 1):
        residual = zero
        for t in range(term_start[row], term_start[row + 1]):
            p, q, coefficient = terms[t, 0], terms[t, 1], spread(coefficients[t])
            right = add(zero, coefficient, load(x, q))
            residual = add(residual, right, load(x, p))
            store(scratch, p, add(load(scratch, p), coefficient, load(x, q)))
            store(scratch, q, add(load(scratch, q), coefficient, load(x, p)))
        store(scratch, one, residual)
        first, last = column_start[row], column_start[row + 1]
        for a in range(first, last):
            value, base = load(scratch, columns[a]), offsets[columns[a]]
            for b in range(first, a + 1):
                place = base + columns[b]
                store(
                    matrix, place, add_conj(load(matrix, place), value, load(scratch, columns[b]))
                )
        for a in range(first, last):
            store(scratch, columns[a], zero)


@_compile
def _factor(matrix: Any, offsets: Any, first: Any) -> None:
    """Cholesky in 2x2 blocks, skipping each row's leading zeros. The diagonal keeps 1/L_ii."""
    zero, turn = spread(0j), spread(1j)
    for i in range(0, len(offsets), 2):
        upper, lower = offsets[i], offsets[i + 1]
        for j in range(first[i], i + 1, 2):
            left, right = offsets[j], offsets[j + 1]
            a, b = load(matrix, upper + j), load(matrix, upper + j + 1)
            c, d = load(matrix, lower + j), load(matrix, lower + j + 1)
            e = f = g = h = zero
            for k in range(max(first[i], first[j]), j):
                u, v = load(matrix, upper + k), load(matrix, lower + k)
                p, q = load(matrix, left + k), load(matrix, right + k)
                a, b = subtract_real(a, u, p), subtract_real(b, u, q)
                c, d = subtract_real(c, v, p), subtract_real(d, v, q)
                e, f = add_imag(e, u, p), add_imag(f, u, q)
                g, h = add_imag(g, v, p), add_imag(h, v, q)
            a, b, c, d = add(a, e, turn), add(b, f, turn), add(c, g, turn), add(d, h, turn)
            if j == i:
                a = inverse_root(a)
                c = add_real(zero, c, a)
                d = inverse_root(subtract_conj(d, c, c))
            else:
                pivot, below = load(matrix, left + j), load(matrix, right + j)
                a, c = add_real(zero, a, pivot), add_real(zero, c, pivot)
                pivot = load(matrix, right + j + 1)
                b = add_real(zero, subtract_conj(b, a, below), pivot)
                d = add_real(zero, subtract_conj(d, c, below), pivot)
            store(matrix, upper + j, a)
            store(matrix, upper + j + 1, b)
            store(matrix, lower + j, c)
            store(matrix, lower + j + 1, d)


@_compile
def _step(matrix: Any, offsets: Any, first: Any, x: Any, trial: Any) -> None:
    """Back-substitute the factor's last row, which has been through the forward substitution."""
    zero, unit = spread(0j), spread(1 + 0j)
    count = len(x) - 1
    side = offsets[count]
    for i in range(count - 1, -1, -1):
        change = add_real(zero, load(matrix, side + i), load(matrix, offsets[i] + i))
        store(trial, i, subtract(load(x, i), change, unit))
        for k in range(first[i], i):
            known = load(matrix, side + k)
            store(matrix, side + k, subtract(known, change, load(matrix, offsets[i] + k)))


@_compile
def solve(
    term_start: Any,
    terms: Any,
    coefficients: Any,
    column_start: Any,
    columns: Any,
    offsets: Any,
    first: Any,
    work: Any,
    points: Any,
    held: Any,
    states: Any,
    most_steps: int,
    goal: float,
) -> None:
    """Improve `points[start, unknown, real or imaginary]` in place.

    Row r is Σ coefficients[t]·x[terms[t, 0]]·x[terms[t, 1]] over its terms, where the last x is 1.
    `states[start]` is (cost, damping, steps, patience), as `damping.after_step` updates it. A start
    also ends once its cost is below the `goal`.
    """
    count = points.shape[1]
    x, trial, scratch = work[: count + 1], work[count + 1 : 2 * count + 2], work[2 * count + 2 :]
    holds, flags, matrix = work[3 * count + 3 :], work[4 * count + 3 :], work[4 * count + 7 :]
    unit, endless, raised = spread(1 + 0j), spread(_ENDLESS), spread(_RAISED)
    owner = np.empty(LANES, np.int64)
    for lane in range(LANES):
        owner[lane] = -1
    store(x, count, unit)
    store(trial, count, unit)
    waiting = running = 0
    while waiting < len(points) or running:
        for lane in range(LANES):
            if owner[lane] < 0 and waiting < len(points):
                owner[lane] = waiting
                for i in range(count):
                    x[i, 0, lane], x[i, 1, lane] = points[waiting, i, 0], points[waiting, i, 1]
                    holds[i, 0, lane] = held[waiting, i]
                waiting, running = waiting + 1, running + 1
            start = owner[lane]
            flags[_DAMPING, 0, lane] = states[start, 1] if start >= 0 else np.inf
            flags[_RELEASED, 0, lane] = FIRST_STEP if states[start, 2] > 0 else FREE
        _normal_equations(
            term_start, terms, coefficients, column_start, columns, x, offsets, scratch, matrix
        )
        for i in range(count):
            diagonal = add_real(load(flags, _DAMPING), load(matrix, offsets[i] + i), raised)
            is_held = subtract_real(load(holds, i), load(flags, _RELEASED), unit)
            store(matrix, offsets[i] + i, choose(is_held, endless, diagonal))
        for i in range(count, len(offsets)):
            store(matrix, offsets[i] + i, endless)
        _factor(matrix, offsets, first)
        _step(matrix, offsets, first, x, trial)
        _cost(term_start, terms, coefficients, trial, flags)
        for lane in range(LANES):
            start = owner[lane]
            if start < 0:
                continue
            cost, damping, steps, patience = states[start]
            found = flags[_COST, 0, lane] if flags[_COST, 0, lane] < np.inf else 1e300
            better, cost, damping, patience, done = _after_step(cost, damping, patience, found)
            states[start, 0], states[start, 1] = cost, damping
            states[start, 2], states[start, 3] = steps + 1, patience
            flags[_BETTER, 0, lane] = better
            if done or cost < goal or steps + 1 >= most_steps:
                end = trial if better else x
                for i in range(count):
                    points[start, i, 0], points[start, i, 1] = end[i, 0, lane], end[i, 1, lane]
                owner[lane], running = -1, running - 1
        for i in range(count):
            store(x, i, choose(load(flags, _BETTER), load(trial, i), load(x, i)))
