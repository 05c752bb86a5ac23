"""Basis functions read off the equations, from the narrowest choice to wider ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from math import comb

from symlax.ansatz.model import Model
from symlax.ansatz.polynomials import Monomial, degree, divisors, letter, powers
from symlax.ansatz.table import Setting
from symlax.errors import LimitError
from symlax.systems import Jet

MAX_FUNCTIONS = 130
MAX_PRODUCTS = 20_000


@dataclass(frozen=True)
class Level:
    """L or A_x has this `degree` in the letters, with up to `order` extra x-derivatives.

    `inverses` adds the letters' reciprocals. `wide` gives the partner more functions. With `bare`
    the letters are only the lowest derivative of each field that the equations hold. With
    `every` they include the variables that the equations hold only inside functions, or not at all.
    """

    degree: int
    order: int = 0
    inverses: bool = False
    wide: bool = False
    bare: bool = False
    every: bool = False

    def __str__(self) -> str:
        extras = {
            f"{self.order} more x-derivative{'s' * (self.order > 1)}": self.order,
            "in the lowest derivatives": self.bare,
            "all variables": self.every,
            "negative powers": self.inverses,
            "a wider partner": self.wide,
        }
        return ", ".join([f"degree {self.degree}", *(text for text, on in extras.items() if on)])


def first_basis(setting: Setting, level: Level) -> list[Monomial]:
    """The monomials of L or A_x."""
    letters = _letters(setting.model, level)
    _check_count(comb(len(letters) + level.degree, level.degree) / 2)
    return _independent(setting, _products(letters, level.degree))


def partner_basis(setting: Setting, level: Level, space: Iterable[Monomial]) -> list[Monomial]:
    """The monomials of M or A_t that the first matrix's monomials call for."""
    model, space = setting.model, set(space)
    letters = _letters(model, level)
    if model.system.is_field:
        time = _fluxes(model, space)
        if level.wide:
            time |= {m + n for m in _fluxes(model, _products(letters, 1)) for n in space}
    else:
        time = _rates(model, letters | _letters_of(space))
        if level.wide:
            most = max(1, *map(degree, time))
            _check_count(comb(len(letters) + most, most) / 4)
            time |= _products(letters, most)
    check_size(len(space), len(time))
    return _independent(setting, time)


def check_size(space: int, time: int) -> None:
    _check_count(space)
    if space * time > MAX_PRODUCTS:
        raise LimitError(
            f"The ansatz has {space} × {time} products of basis functions. "
            f"The limit is {MAX_PRODUCTS:,}."
        )


def _check_count(functions: float) -> None:
    if functions > MAX_FUNCTIONS:
        raise LimitError(f"The ansatz has more basis functions than the limit of {MAX_FUNCTIONS}.")


def _letters(model: Model, level: Level) -> set[Monomial]:
    letters = state_letters(model, level.order)
    if level.every:
        letters |= {letter(k) for k in range(len(model.system.variables))}
    if level.bare:
        lowest = _lowest_orders(model, ())
        jets = (e.lhs._replace(t=e.lhs.t - 1) for e in model.system.equations)
        letters = {
            letter(model.jet_atom(j._replace(x=max(j.x, lowest.get(j._replace(x=0), 0)))))
            for j in jets
        }
    return letters | {-m for m in letters if level.inverses and _invertible(model, m)}


def _lowest_orders(model: Model, space: Iterable[Monomial]) -> dict[Jet, int]:
    """The fewest x-derivatives with which each field occurs, in the equations or in `space`."""
    held = [*model.flows, *model.constraints, *(atom.argument or {} for atom in model.atoms), space]
    atoms = (model.atoms[a] for polynomial in held for m in polynomial for a, _ in powers(m))
    lowest: dict[Jet, int] = {}
    for jet in (atom.jet for atom in atoms if atom.jet):
        lowest[jet._replace(x=0)] = min(jet.x, lowest.get(jet._replace(x=0), jet.x))
    return lowest


def _letters_of(monomials: Iterable[Monomial]) -> set[Monomial]:
    return {letter(a) if e > 0 else -letter(a) for m in monomials for a, e in powers(m)}


def state_letters(model: Model, order: int) -> set[Monomial]:
    """The atoms, or their reciprocals, that describe the state at one point.

    A variable that enters the equations only through exponentials or differences is left out.
    """
    letters = _letters_of(m for flow in model.flows for m in flow)
    if not model.system.is_field:
        letters |= {letter(k) for k, flow in enumerate(model.flows) if not flow}
        while more := _letters_of(m for n in letters for m in _speed(model, n)) - letters:
            letters |= more
        return letters or {letter(k) for k in range(len(model.system.variables))}
    leaders = {equation.lhs.variable: equation.lhs for equation in model.system.equations}
    kept = set()
    for m in letters:
        atom = model.atoms[powers(m)[0][0]]
        if atom.kind in ("sin", "cos"):
            kept |= {m, letter(powers(m)[0][0] + (1 if atom.kind == "sin" else -1))}
        elif atom.jet is None or atom.jet.x <= leaders[atom.jet.variable].x + order:
            kept.add(m)
    for variable, x, t in leaders.values():
        jets = [Jet(variable, x + extra, t - 1) for extra in range(order + 1)]
        # A second-order equation in t has two fields, and its u_x counts like its u_t.
        jets += [Jet(variable, x + k, t - 1 - k) for k in range(t)]
        kept |= {letter(model.jet_atom(jet)) for jet in jets}
    return kept


def _invertible(model: Model, single: Monomial) -> bool:
    atom = model.atoms[powers(single)[0][0]]
    constrained = single in _letters_of(m for c in model.constraints for m in c)
    return atom.kind in ("jet", "exp", "root") and not constrained


def _speed(model: Model, single: Monomial) -> list[Monomial]:
    return list(model.derive(model.monomial(single), "t"))


def _products(letters: set[Monomial], most: int) -> set[Monomial]:
    return {sum(factors) for factors in combinations_with_replacement([0, *letters], most)}


def _independent(setting: Setting, monomials: set[Monomial]) -> list[Monomial]:
    """The monomials without those that the relations rewrite, simplest first."""
    ideal = setting.ideal(monomials)
    kept = []
    for m in monomials:
        form = ideal.of_monomial(m)
        if m in form or not form.keys() <= monomials:
            kept.append(m)
    return sorted(kept, key=lambda m: (degree(m), abs(m), m))


def _rates(model: Model, letters: set[Monomial]) -> set[Monomial]:
    """Mechanics: M multiplies L, so it holds what is left of a velocity's term without a letter."""
    terms = {m for single in letters for m in _speed(model, single)}
    rates = {0} | {d for m in terms for d in divisors(m) if d != m}
    # A reciprocal's rate of change, such as (1/r)_t / (1/r), keeps the term's other factors.
    return rates | {m - n for m in terms for n in _letters_of([m]) if n < 0}


def _fluxes(model: Model, space: set[Monomial]) -> set[Monomial]:
    """Fields: whatever can cancel a term of D_t A_x, by its derivative or by a product."""
    terms = {m for phi in space for m in model.derive(model.monomial(phi), "t")}
    functions = [k for k, atom in enumerate(model.atoms) if atom.jet is None]
    for m in list(terms):
        for index in functions:
            for tail in model.derivative(index, "x"):
                if all(e < 0 or dict(powers(m)).get(a, 0) >= e for a, e in powers(tail)):
                    terms.add(m - tail + letter(index))
    shapes: dict[tuple[Monomial, tuple[Jet, ...]], int] = {}
    for m in terms | set(space):
        for rest, jets, order in _shapes(model, m):
            shapes[rest, jets] = max(order, shapes.get((rest, jets), 0))
    highest = max(
        (j.x for m in terms for a, _ in powers(m) if (j := model.atoms[a].jet)), default=0
    )
    # If the equations hold only a field's derivatives, so does A_t.
    lowest = _lowest_orders(model, space)
    floors = {jets: [lowest.get(jet, 0) for jet in jets] for _, jets in shapes}
    spare = {shape: max(most - sum(floors[shape[1]]), 0) for shape, most in shapes.items()}
    _check_count(sum(comb(most + len(jets), most) for (_, jets), most in spare.items()) / 500)
    found = set()
    for (rest, jets), most in spare.items():
        for orders in _orders(len(jets), most, highest):
            raised = (
                j._replace(x=x + floor)
                for j, x, floor in zip(jets, orders, floors[jets], strict=True)
            )
            found.add(
                rest + sum(letter(model.jet_atom(j)) for j in raised if _parametric(model, j))
            )
    return found | set(space)


def _parametric(model: Model, jet: Jet) -> bool:
    leader = model.system.equations[model.system.variables.index(jet.variable)].lhs
    return jet.x < leader.x or jet.t < leader.t


def _orders(count: int, most: int, highest: int) -> Iterator[tuple[int, ...]]:
    """All ways to spread up to `most` derivatives over `count` factors."""
    if count == 0:
        yield ()
        return
    for first in range(min(most, highest) + 1):
        for others in _orders(count - 1, most - first, highest):
            yield first, *others


def _shapes(model: Model, monomial: Monomial) -> Iterator[tuple[Monomial, tuple[Jet, ...], int]]:
    """Each divisor as (its other factors, its jets without x-derivatives, their total order)."""
    for divisor in divisors(monomial):
        options: list[list[Monomial]] = []
        jets: list[Jet] = []
        for index, exponent in powers(divisor):
            atom = model.atoms[index]
            if atom.jet is not None and exponent > 0:
                jets += [atom.jet] * exponent
            elif atom.kind in ("sin", "cos"):
                sine = index - (atom.kind == "cos")
                options += [[letter(sine), letter(sine + 1)]] * exponent
            else:
                options.append([exponent * letter(index)])
        bare = tuple(
            sorted((jet._replace(x=0) for jet in jets), key=lambda j: (j.variable.name, j.t))
        )
        for rest in {sum(choice) for choice in product(*options)}:
            yield rest, bare, sum(jet.x for jet in jets)
