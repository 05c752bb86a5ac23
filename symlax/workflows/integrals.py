"""Integrals of motion and conservation laws."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symlax.conserved.find import Request, find
from symlax.conserved.stopping import TIME_LIMIT
from symlax.errors import InputError
from symlax.language.messages import located, quoted
from symlax.reading import PairParts, as_system, parse_expression
from symlax.results.integrals import IntegralsResult
from symlax.systems import System, to_text
from symlax.workflows.given import Given, read_if_given
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.load import load_source
from symlax.workflows.time_limit import obeys_time_limit


@keeps_inputs
@obeys_time_limit
def integrals(
    source: Any,
    *matrices: Any,
    degree: int | None = None,
    order: int | None = None,
    count: int | None = None,
    terms: Any = (),
    test: Any = (),
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = TIME_LIMIT,
    **named: Any,
) -> IntegralsResult:
    """The integrals of motion, or for fields the conservation laws, each proved.

    With a pair, given as for `verify`, they come from it: in mechanics from the spectrum of L,
    and for fields the first `count` (5 by default). Without one, or with a `degree` or `order`,
    they are all those that are polynomial up to that degree, with x-derivatives up to that order.
    Each of `terms` is one more factor of such polynomials. Where these fall short in mechanics,
    rational and logarithmic integrals are sought too. With functions to `test`, there is no
    search: the result says whether each is conserved.
    """
    terms, test = ([f] if isinstance(f, str | sp.Basic) else list(f) for f in (terms, test))
    searches = degree is not None or order is not None or bool(terms)
    if test and (searches or matrices or named or count is not None):
        raise InputError("a function is tested alone, with no pair, degree, terms or count.")
    if searches and (matrices or named):
        raise InputError("give either a pair or a degree: the search up to a degree uses no pair.")
    if count is not None and searches:
        raise InputError("a count is for the laws from a pair, and a degree for those without.")
    if searches or test:
        given = Given(as_system(load_source(source)), PairParts())
    else:
        given = read_if_given(source, matrices, named)
    given = given.with_values(parameters)
    has_pair = given.parts != PairParts()
    with given.located():
        if count is not None and not has_pair:
            raise InputError("a count needs a pair. Without one, give a degree and an order.")
        own = (tuple(_function(f, given.system) for f in group) for group in (terms, test))
        request = Request(given.pair if has_pair else None, degree, order, count, *own)
        return IntegralsResult(given.system, *find(given.moving_system, request, time_limit))


def _function(given: Any, system: System) -> sp.Expr:
    with located(quoted(given)):
        return parse_expression(
            given if isinstance(given, str) else to_text(system.from_user(given), system), system
        )
