"""Normal forms of a model's polynomials, modulo its relations and constraints."""

from __future__ import annotations

from collections.abc import Iterator

from symlax.algebra.element import Polynomial
from symlax.algebra.groebner import basis_of, polynomial_variables, remainder
from symlax.ansatz.model import Model
from symlax.ansatz.polynomials import Monomial, Poly, first_power, powers, product, total


class Ideal:
    """A Gröbner basis of the relations, and of the constraints' derivatives up to `orders`."""

    def __init__(self, model: Model, orders: tuple[int, int], inverted: frozenset[int]) -> None:
        self.model = model
        relations = [*model.relations, *derived_constraints(model, *orders)]
        occurring = {p for r in relations for monomial in r for p in powers(monomial)}
        atoms = sorted({atom for atom, _ in occurring}, key=self._seniority, reverse=True)
        inverted |= {atom for atom, exponent in occurring if exponent < 0}
        self._factors = [first_power(a) for a in atoms] + [
            -first_power(a) for a in atoms if a in inverted
        ]
        self._slots = {m: slot for slot, m in enumerate(self._factors)}
        self._forms: dict[Monomial, Poly] = {}
        # Coefficients that are not rational join as the most junior variables.
        coefficients = (c for relation in relations for c in relation.values())
        self._numbers = list(dict.fromkeys(c for c in coefficients if c.rational() is None))
        self._context = polynomial_variables(len(self._factors) + len(self._numbers))
        self._rules = basis_of(self._generators(relations), self._context) if relations else []

    def _seniority(self, index: int) -> tuple[int, int, int]:
        """Senior atoms are rewritten first: high derivatives, then variables, then functions."""
        atom = self.model.atoms[index]
        if atom.jet is None:
            return -1, atom.kind == "sin", index
        return atom.jet.x + atom.jet.t, 0, index

    def _generators(self, relations: list[Poly]) -> Iterator[Polynomial]:
        variables = self._context.gens()
        numbers = dict(zip(self._numbers, variables[len(self._factors) :], strict=True))
        for m, slot in self._slots.items():
            if m < 0:
                yield variables[slot] * variables[self._slots[-m]] - 1
        for relation in filter(None, relations):
            yield sum(numbers.get(c, c.rational()) * self._split(m)[0] for m, c in relation.items())

    def _split(self, monomial: Monomial) -> tuple:
        """The part that the rules can touch, as a flint polynomial, and the rest."""
        exponents = [0] * self._context.nvars()
        for atom, exponent in powers(monomial):
            slot = self._slots.get(first_power(atom) if exponent > 0 else -first_power(atom))
            if slot is not None:
                exponents[slot] = abs(exponent)
                monomial -= first_power(atom) * exponent
        return self._context.term(exp_vec=exponents), monomial

    def of_monomial(self, monomial: Monomial) -> Poly:
        if not self._rules:
            return self.model.monomial(monomial)
        if monomial not in self._forms:
            self._forms[monomial] = self._reduce(monomial)
        return self._forms[monomial]

    def _reduce(self, monomial: Monomial) -> Poly:
        original, rest = self._split(monomial)
        polynomial = remainder(original, self._rules)
        if polynomial == original:
            return self.model.monomial(monomial)
        terms = []
        for exponents, number in zip(polynomial.monoms(), polynomial.coeffs(), strict=True):
            coefficient = self.model.constants.number(number)
            for value, exponent in zip(self._numbers, exponents[len(self._factors) :], strict=True):
                coefficient *= value ** int(exponent)
            atoms = sum(m * int(e) for m, e in zip(self._factors, exponents, strict=False) if e)
            terms.append((rest + atoms, coefficient))
        return total(terms)

    def __call__(self, polynomial: Poly) -> Poly:
        if not self._rules:
            return polynomial
        if len(polynomial) == 1 and next(iter(polynomial.values())) is self.model.constants.one:
            return self.of_monomial(next(iter(polynomial)))
        return total(
            (m, product(coefficient, c))
            for monomial, coefficient in polynomial.items()
            for m, c in self.of_monomial(monomial).items()
        )


def jet_orders(model: Model, monomials: set[Monomial]) -> tuple[int, int]:
    """The highest x- and t-derivatives that occur."""
    jets = [model.atoms[atom].jet for atom in {a for m in monomials for a, _ in powers(m)}]
    return max((j.x for j in jets if j), default=0), max((j.t for j in jets if j), default=0)


def derived_constraints(model: Model, x_order: int, t_order: int) -> list[Poly]:
    found = []
    for constraint in model.constraints:
        own_x, own_t = jet_orders(model, set(constraint))
        found.append(constraint)
        for direction, count in (("x", x_order - own_x), ("t", t_order - own_t)):
            derived = constraint
            for _ in range(count):
                derived = model.derive(derived, "x" if direction == "x" else "t")
                found.append(derived)
    return found
