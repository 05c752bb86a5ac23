"""Given pairs as connections in a ring of their own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import sympy as sp

from symlax.algebra import Matrix, add, commutator, scale
from symlax.errors import LimitError
from symlax.proof.connection import Connection
from symlax.proof.work import WORK_LIMIT, Meter, OutOfTime, OutOfWork
from symlax.systems import Pair, System
from symlax.systems.calculus import SystemRing, system_ring

_WORK_LIMIT = 5 * WORK_LIMIT


def limited_ring(
    system: System, functions: Iterable[sp.Expr], curve: Iterable[sp.Expr]
) -> SystemRing:
    """The ring on solutions, which gives up before its expressions swell beyond reach."""
    ring, meter = system_ring(system, functions, curve), Meter(_WORK_LIMIT, None)

    def charge(cost: int) -> None:
        try:
            meter(cost)
        except OutOfTime:
            raise
        except OutOfWork:
            raise LimitError("the exact expressions grow past the limit on work.") from None

    ring.meter = charge
    return ring


def connection_of(system: System, pair: Pair, functions: Iterable[sp.Expr] = ()) -> Connection:
    ring = limited_ring(system, [*pair.first, *pair.second, *functions], pair.curve)
    return Connection(ring, *ring.connection(pair))


def connections_of(
    system: System, first: Pair, second: Pair, free: Iterable[sp.Symbol] = ()
) -> tuple[Connection, Connection]:
    """Two connections in one ring. The second's curve does not bind the `free` symbols."""
    matrices = (first.first, first.second, second.first, second.second)
    ring = system_ring(
        replace(system, symbols=(*system.symbols, *free)),
        chain(*matrices),
        (*first.curve, *second.curve),
    )
    return Connection(ring, *ring.connection(first)), Connection(ring, *ring.connection(second))


def curvature(connection: Connection) -> Matrix:
    """D_t A_x − D_x A_t + [A_x, A_t]"""
    ring, a_x, a_t = connection.ring, connection.a_x, connection.a_t
    return add(ring.d_t.matrix(a_x), scale(-1, ring.d_x.matrix(a_t)), commutator(a_x, a_t))
