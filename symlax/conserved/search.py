"""All conserved quantities that are polynomial up to a degree, by undetermined coefficients.

A polynomial's factors are the variables (for fields, their x-derivatives too) and the functions
that the equations apply to them: exponentials, sines and cosines, roots and reciprocals.
Where the equations hold x or t, these count as factors too.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import product
from math import comb, prod

import sympy as sp

from symlax.algebra import Element, UnsupportedError, costly
from symlax.algebra.monomials import monomials
from symlax.algebra.normal_forms import constant_factor
from symlax.algebra.sizes import terms_of
from symlax.algebra.undetermined import LinearAnsatz
from symlax.conserved.parts import by_parts
from symlax.proof.constrained import ConstrainedRing
from symlax.proof.work import OutOfWork
from symlax.systems import Jet, System
from symlax.systems.jets import gradient

Terms = Sequence[sp.Expr]

MAX_FLUX_TERMS = 30_000
_MOST_MODES = 8  # variables; more would bring in too many functions of t

# Each function's denominator: none (0), the first function (1) or the second (2).
_CIRCULAR = {sp.sin: 0, sp.cos: 0, sp.tan: 2, sp.sec: 2, sp.cot: 1, sp.csc: 1}
_HYPERBOLIC = {sp.sinh: 0, sp.cosh: 0, sp.tanh: 2, sp.sech: 2, sp.coth: 1, sp.csch: 1}


def factors_of(system: System, order: int = 0) -> list[sp.Expr]:
    jets = [
        Jet(lhs.variable, x, t).symbol
        for x in range(order + 1 if system.kind.extended else 1)
        for lhs, _ in system.equations
        for t in range(lhs.t)
    ]
    stated = [*(e.rhs for e in system.equations), system.hamiltonian or 0]
    functions = functions_in(stated, system)
    if not system.explicit:
        return jets + functions
    growth = [f for f in functions if isinstance(f, sp.exp) and not system.jets_in(f)]
    more = [*system.coordinates, *functions, *(1 / f for f in growth), *_against_damping(system)]
    more += _normal_modes(system)
    return jets + list(dict.fromkeys(more))


@lru_cache(maxsize=8)
def _against_damping(system: System) -> list[sp.Expr]:
    """exp(∫ γ dt) for each term −γ(t) u in u_t: what makes up for it, as √t does for γ = 1/(2t)."""
    time, found = system.directions[-1].coordinate, []
    for lhs, rhs in system.equations:
        lower = lhs._replace(t=lhs.t - 1).symbol
        rate = gradient(rhs.xreplace(dict(system.parameters))).get(lower, sp.S.Zero)
        rate = rate.as_independent(*system.jets_in(rate), as_Add=True)[0]
        if rate.has_free(*system.coordinates.keys() - {time}) or not rate.is_rational_function(
            time
        ):
            continue
        factor = sp.S.One
        for term in sp.Add.make_args(sp.apart(-rate, time) if rate.has(time) else -rate):
            numerator, denominator = term.as_numer_denom()
            residue = numerator / denominator.diff(time) if denominator.has(time) else None
            if residue is None:
                factor *= sp.exp(term.as_poly(time).integrate().as_expr())
            elif residue.is_Rational:
                factor *= denominator.as_independent(time, as_Add=False)[1] ** residue
        if factor != 1 and not factor.has(sp.I):
            found.append(factor)
    return found


@lru_cache(maxsize=8)
def _normal_modes(system: System) -> list[sp.Expr]:
    """For a driven linear ODE: what makes up for its free oscillations and their decay."""
    if system.kind.extended or len(system.variables) > _MOST_MODES:
        return []
    slopes = [gradient(rhs.xreplace(dict(system.parameters))) for _, rhs in system.equations]
    matrix = sp.Matrix([[row.get(v, 0) for v in system.variables] for row in slopes])
    if not all(entry.is_Rational for entry in matrix):
        return []
    time, found = system.directions[-1].coordinate, []
    for factor, _ in matrix.charpoly().factor_list()[1]:
        for rate in sp.roots(factor) if factor.degree() <= 2 else ():
            growth, frequency = rate.as_real_imag()
            found += [sp.exp(-growth * time) * f(abs(frequency) * time) for f in (sp.cos, sp.sin)]
    return [f for f in found if f.has(time)]


def functions_in(expressions: Iterable[sp.Expr], system: System) -> list[sp.Expr]:
    """The functions of the state that the expressions are polynomials in, with the state."""
    stated = sp.Tuple(*expressions).xreplace(dict(system.parameters))
    functions = set(stated.atoms(sp.exp, sp.log))
    for table in (_CIRCULAR, _HYPERBOLIC):
        odd, even = list(table)[:2]
        for call in stated.atoms(*table):
            pair = odd(*call.args), even(*call.args)
            functions |= {*pair, *([1 / pair[table[call.func] - 1]] if table[call.func] else [])}
    for base, exponent in (power.args for power in stated.atoms(sp.Pow)):
        if exponent.is_Rational and not exponent.is_Integer:
            functions.add(base ** (sp.sign(exponent) / exponent.q))
        elif exponent.is_negative:
            functions |= {1 / f.as_base_exp()[0] for f in sp.Mul.make_args(sp.factor(base))}
    return sorted((f for f in functions if _varies(f, system)), key=sp.default_sort_key)


def functions_to_come(system: System) -> list[sp.Expr]:
    """Those that the search brings in, which a ring should know from its start."""
    return factors_of(system) if system.explicit else []


def _varies(function: sp.Expr, system: System) -> bool:
    return bool(system.jets_in(function)) or function.has_free(*system.coordinates)


def count_monomials(system: System, degree: int, order: int, terms: Terms = ()) -> int:
    return comb(len(factors_of(system, order)) + len(terms) + degree, degree) - 1


def _monomials(ring: ConstrainedRing, degree: int, order: int, terms: Terms) -> list[Element]:
    return monomials(list(map(ring, [*factors_of(ring.system, order), *terms])), degree)


def combinations_conserved(ring: ConstrainedRing, terms: dict[sp.Expr, Element]) -> list[sp.Expr]:
    """Those of the terms, written in them, that are conserved and not constant."""
    written, values = list(terms), list(terms.values())
    solutions = _kernel(ring, [ring.normal(ring.d_t(value)) for value in values])
    found = []
    for solution in solutions:
        if not ring.normal(_combined(ring, solution, values)).is_constant():
            scale = prod({c.denominator() for c in solution.values()}, start=ring.one)
            total = sp.Add(*(ring.to_sympy(c * scale) * written[k] for k, c in solution.items()))
            found.append(total.as_content_primitive(clear=True)[1])
    return found


def polynomial_integrals(ring: ConstrainedRing, degree: int, terms: Terms = ()) -> list[Element]:
    """A basis of the integrals, without the constant. The user's `terms` are further factors."""
    basis = _independent(ring, _monomials(ring, degree, 0, terms), terms)
    rates = [ring.normal(ring.d_t(m)) for m in basis]
    return [_combined(ring, solution, basis) for solution in _kernel(ring, rates)]


def polynomial_laws(
    ring: ConstrainedRing, degree: int, order: int, terms: Terms = ()
) -> list[tuple[Element, Element]]:
    """Those whose densities are polynomials, where the user's `terms` are further factors."""
    candidates = (m for m in _monomials(ring, degree, order, terms) if not by_parts(ring, m)[1])
    if ring.system.explicit:
        candidates = (m for m in candidates if ring.free_jets([m]))
    basis = _independent(ring, list(candidates), terms)
    basis.sort(key=lambda m: max((jet.x for jet in ring.free_jets([m])), default=0))
    return laws_among(ring, basis, is_simple(ring.system) and not terms)


def laws_among(
    ring: ConstrainedRing, basis: list[Element], is_polynomial: bool
) -> list[tuple[Element, Element]]:
    """Densities and fluxes that span the laws with these densities. Some may be trivial.

    For a polynomial evolution equation, D_t ρ is a total derivative exactly if integration by
    parts leaves nothing. Otherwise the flux has unknown coefficients too.
    """
    rates = [ring.normal(ring.d_t(m)) for m in basis]
    if is_polynomial and not ring.is_constrained:  # its system omits the constraints
        parts = [by_parts(ring, rate) for rate in rates]
        solutions = _kernel(ring, [rest for rest, _ in parts])
        fluxes = [-primitive for _, primitive in parts]
    else:
        fluxes, divergences = _flux_terms(ring, rates)
        solutions = _kernel(ring, [*divergences, *rates])
        basis, fluxes = [ring.zero] * len(fluxes) + basis, fluxes + [ring.zero] * len(basis)
    laws = [(_combined(ring, s, basis), _combined(ring, s, fluxes)) for s in solutions]
    return [law for law in laws if law[0]]


def is_simple(system: System) -> bool:
    """Whether the search needs no long common denominator and, for fields, no unknown flux."""
    functions = [f for f in factors_of(system) if not f.is_Symbol]
    if system.kind.extended:
        time = system.directions[-1].coordinate  # integration by parts takes it for a constant
        functions = [f for f in functions if _varies(f.xreplace({time: sp.Dummy()}), system)]
        return not (functions or system.constraints or any(lhs.x for lhs, _ in system.equations))
    return not any(f.is_Pow and f.base.is_Add for f in functions)


def _flux_terms(ring: ConstrainedRing, rates: list[Element]) -> tuple[list[Element], list[Element]]:
    """Terms whose derivatives can cancel the rates' terms, or each other's; and the derivatives.

    Where a term of D_x u divides a term m, u times their quotient is a candidate.
    """
    found: dict[Element, Element] = {}
    seen: set[Element] = set()
    # Where u_xt = sin(u), sin(u) may come from u_t. Such steps could go on for ever: one is taken.
    sources = [ring.jet(v, x - 1, t) for (v, x, t), _ in ring.system.equations if x]
    steps = [(term, source) for source in sources for term in _terms(ring, [ring.d_x(source)])]
    bound = max((m.total_degree() for m in rates), default=0) + 1
    new = rates
    while terms := _terms(ring, new) - seen:
        seen |= terms
        candidates = {c for term in terms for c in _lowered(ring, term)}
        candidates |= {m / rate * u for m, (rate, u) in product(terms, steps) if _divides(rate, m)}
        sizes = ((c.total_degree(), repr(c), c) for c in candidates - found.keys())
        ordered = [c for degree, _, c in sorted(sizes) if degree <= bound]
        if len(found) + len(ordered) > MAX_FLUX_TERMS:
            raise OutOfWork
        new = [ring.normal(ring.d_x(c)) for c in ordered]
        found |= zip(ordered, new, strict=True)
        new, steps = [e for e in new if len(e.parts()[1]) == 1], []
    for below in dict.fromkeys(rate.denominator() for rate in rates):  # u_x/u comes from log u
        for pole in (ring.polynomial(factor) for factor, _ in costly.factor(below.parts()[0])[1]):
            with suppress(UnsupportedError):
                if not pole.is_constant():
                    logarithm = ring(sp.log(ring.to_sympy(pole)))
                    found[logarithm] = ring.normal(ring.d_x(logarithm))
    return list(found), list(found.values())


def _lowered(ring: ConstrainedRing, term: Element) -> Iterable[Element]:
    """The term with one x-derivative less. Beside exp(u), u_x comes from the exponential."""
    exponentials = [k for k in term.support() if ring.generators[k].kind == "exp"]
    inside = {jet for k in exponentials for jet in ring.jets_of(k)}
    for k in ring.support(term.parts()[0]):
        for jet in ring.jets_of(k) if ring.generators[k].kind == "symbol" else []:
            if jet.x:
                lower = jet._replace(x=jet.x - 1)
                yield term / ring.generator(k) * (1 if lower in inside else ring.jet(*lower))


def _terms(ring: ConstrainedRing, elements: list[Element]) -> set[Element]:
    """The terms of the numerators over their denominators, without constant factors."""
    supports: dict[Element, set[tuple[int, ...]]] = {}
    for numerator, denominator in (element.parts() for element in elements):
        support = supports.setdefault(ring.polynomial(denominator), set())
        support.update(powers for powers, _ in terms_of(numerator))
    ones = {ring.slot(k): 1 for k, g in enumerate(ring.generators) if g.constant}
    found = set()
    for divisor, support in supports.items():
        denominator = (divisor / constant_factor(divisor)).parts()[0]
        bare = ring.context.from_dict(dict.fromkeys(support, 1)).subs(ones).monoms()
        found |= {ring.fraction(ring.context.term(1, m), denominator) for m in bare}
    return found


def _divides(small: Element, large: Element) -> bool:
    return all((b % a).is_zero() for a, b in zip(small.parts(), large.parts(), strict=True))


def _independent(ring: ConstrainedRing, basis: list[Element], terms: Terms) -> list[Element]:
    if not (ring.is_constrained or terms) and all(f.is_Symbol for f in factors_of(ring.system)):
        return basis
    values = [ring.one, *map(ring.normal, basis)]
    dependent = {max(relation) for relation in _kernel(ring, values)}
    return [m for k, m in enumerate(basis, 1) if k not in dependent]


def _kernel(ring: ConstrainedRing, columns: Sequence[Element]) -> list[dict[int, Element]]:
    return LinearAnsatz(ring, [{0: c} for c in ring.comparable(columns)]).kernel()


def _combined(ring: ConstrainedRing, solution: dict[int, Element], basis: list[Element]) -> Element:
    return ring.total(c * basis[k] for k, c in solution.items())
