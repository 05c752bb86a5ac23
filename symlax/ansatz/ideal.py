"""Normal forms of a model's polynomials, modulo its relations and constraints."""

from __future__ import annotations

from flint import fmpq, fmpq_mpoly_ctx, fmpz_mpoly_ctx, fmpz_mpoly_vec

from symlax.algebra import Element
from symlax.ansatz.model import Model
from symlax.ansatz.polynomials import Monomial, Poly, letter, powers, total

# Past these sizes Buchberger stops early. Its rules stay true; some solutions may then be missed.
_BUCHBERGER_LIMITS = (150, 3000, 4000)


class Ideal:
    """A Gröbner basis of the relations, and of the constraints' derivatives up to `orders`."""

    def __init__(self, model: Model, orders: tuple[int, int], inverted: frozenset[int]) -> None:
        self.model = model
        relations = [*model.relations, *derived_constraints(model, *orders)]
        occurring = {p for r in relations for monomial in r for p in powers(monomial)}
        atoms = sorted({atom for atom, _ in occurring}, key=self._seniority, reverse=True)
        inverted |= {atom for atom, exponent in occurring if exponent < 0}
        self._letters = [letter(a) for a in atoms] + [-letter(a) for a in atoms if a in inverted]
        self._slots = {m: slot for slot, m in enumerate(self._letters)}
        self._forms: dict[Monomial, Poly] = {}
        self._rules = self._groebner(relations) if relations else []

    def _seniority(self, index: int) -> tuple[int, int, int]:
        """Senior atoms are rewritten first: high derivatives, then variables, then functions."""
        atom = self.model.atoms[index]
        if atom.jet is None:
            return -1, atom.kind == "sin", index
        return atom.jet.x + atom.jet.t, 0, index

    def _groebner(self, relations: list[Poly]) -> list:
        # Coefficients that are not rational join as the most junior variables.
        self._numbers: list[Element] = []
        for coefficient in (c for relation in relations for c in relation.values()):
            self._numbers += (
                []
                if coefficient.rational() is not None or coefficient in self._numbers
                else [coefficient]
            )
        names = [f"a{k}" for k in range(len(self._letters) + len(self._numbers))]
        self._context = fmpq_mpoly_ctx.get(names, "degrevlex")
        integers = fmpz_mpoly_ctx.get(names, "degrevlex")
        variables = self._context.gens()
        generators = [
            variables[slot] * variables[self._slots[-m]] - 1
            for m, slot in self._slots.items()
            if m < 0
        ]
        for relation in relations:
            generator = self._context.constant(0)
            for monomial, coefficient in relation.items():
                number = coefficient.rational()
                if number is None:
                    number = variables[len(self._letters) + self._numbers.index(coefficient)]
                generator += number * self._split(monomial)[0]
            generators.append(generator)
        cleared = []
        for generator in filter(None, generators):
            scale = fmpq(1)
            for coefficient in generator.coeffs():
                scale *= (coefficient * scale).q
            cleared.append(integers.from_dict({m: (c * scale).p for m, c in generator.terms()}))
        basis, _ = fmpz_mpoly_vec(cleared, integers).buchberger_naive(limits=_BUCHBERGER_LIMITS)
        return [self._context.from_dict(rule.to_dict()) for rule in basis.autoreduction()]

    def _split(self, monomial: Monomial) -> tuple:
        """The part that the rules can touch, as a flint polynomial, and the rest."""
        exponents = [0] * self._context.nvars()
        for atom, exponent in powers(monomial):
            slot = self._slots.get(letter(atom) if exponent > 0 else -letter(atom))
            if slot is not None:
                exponents[slot] = abs(exponent)
                monomial -= letter(atom) * exponent
        return self._context.term(exp_vec=exponents), monomial

    def of_monomial(self, monomial: Monomial) -> Poly:
        if not self._rules:
            return self.model.monomial(monomial)
        if monomial not in self._forms:
            self._forms[monomial] = self._reduce(monomial)
        return self._forms[monomial]

    def _reduce(self, monomial: Monomial) -> Poly:
        original, rest = self._split(monomial)
        polynomial, previous = original, None
        while polynomial != previous:
            previous = polynomial
            for rule in self._rules:
                polynomial %= rule
        if polynomial == original:
            return self.model.monomial(monomial)
        terms = []
        for exponents, number in zip(polynomial.monoms(), polynomial.coeffs(), strict=True):
            coefficient = self.model.constants.number(number)
            for value, exponent in zip(self._numbers, exponents[len(self._letters) :], strict=True):
                coefficient *= value ** int(exponent)
            atoms = sum(m * int(e) for m, e in zip(self._letters, exponents, strict=False) if e)
            terms.append((rest + atoms, coefficient))
        return total(terms)

    def __call__(self, polynomial: Poly) -> Poly:
        if not self._rules:
            return polynomial
        if len(polynomial) == 1 and next(iter(polynomial.values())) is self.model.constants.one:
            return self.of_monomial(next(iter(polynomial)))
        return total(
            (m, coefficient * c)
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
