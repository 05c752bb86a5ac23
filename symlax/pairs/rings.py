"""Given pairs as connections in a ring of their own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import sympy as sp

from symlax.algebra import Matrix, add, commutator, scale
from symlax.proof.connection import Connection
from symlax.systems import Pair, System
from symlax.systems.calculus import system_ring


def connection_of(system: System, pair: Pair, functions: Iterable[sp.Expr] = ()) -> Connection:
    ring = system_ring(system, [*pair.first, *pair.second, *functions], pair.curve)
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
