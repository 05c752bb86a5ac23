"""Shorten an exact pair by a diagonal gauge, a factor on L, and a change of λ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial, reduce
from itertools import combinations, permutations
from math import gcd
from typing import TypeVar

from flint import fmpq

from symlax.algebra import Element
from symlax.ansatz.layout import Place
from symlax.rounding.coefficients import Coefficient, Coefficients, Shape
from symlax.rounding.poles import Poles
from symlax.solving import tuning
from symlax.solving.guided_field import AbandonedError, GuidedField, RoundingError, Substitution

#: The coefficient of function f in entry (i, j), by (f, i, j).
Entries = dict[Place, Coefficient]
#: The same coefficients, or some of them, in the order of their places.
Form = tuple[Coefficient, ...]
#: In place of f, this marks an equation of the spectral curve.
CURVE = -1

Move = TypeVar("Move")


def is_real(form: Iterable[Coefficient]) -> bool:
    return not any(0 in entry.shape.support for entry in form)


class _Cost:
    """The first matrix is the one that people read, and a symmetric one reads best."""

    def __init__(self, places: Sequence[Place], split: int) -> None:
        number = {place: k for k, place in enumerate(places)}
        self._singles: list[tuple[int, int]] = []
        self._mirrored: list[tuple[int, int, int]] = []
        for (f, i, j), k in number.items():
            weight, mirror = 3 if f < split else 1, number.get((f, j, i), k)
            if mirror == k:
                self._singles.append((k, weight))
            elif k < mirror:
                self._mirrored.append((k, mirror, weight))

    def __call__(self, form: Sequence[Coefficient]) -> float:
        total = 0.0
        for k, weight in self._singles:
            total += form[k].length * weight
        for k, mirror, weight in self._mirrored:
            a, b = form[k], form[mirror]
            total += (a.length + b.length) * weight * (0.6 if a.magnitude == b.magnitude else 1)
        return round(total, 6)


class _Part:
    """The entries that a move changes, by their numbers. It is tried first on the `sample`."""

    def __init__(self, places: Sequence[Place], numbers: Sequence[int], split: int) -> None:
        self.places, self.numbers = [places[k] for k in numbers], numbers
        self.cost = _Cost(self.places, split)
        self.sample_cost = _Cost(self.places[: tuning.TIDY_SAMPLE], split)

    def of(self, form: Form) -> Form:
        return tuple([form[k] for k in self.numbers])

    def replaced(self, form: Form, own: Iterable[Coefficient]) -> Form:
        changed = list(form)
        for k, entry in zip(self.numbers, own, strict=True):
            changed[k] = entry
        return tuple(changed)

    def shortlist(
        self,
        own: Form,
        moves: Iterable[Move],
        apply: Callable[[Move, Form], Form],
        score: Callable[[Form], float],
    ) -> list[Form]:
        """The outcomes of the two moves that do best on the sample."""
        sample = own[: tuning.TIDY_SAMPLE]
        tried: list[tuple[float, int, Move, Form]] = []
        for move in moves:
            try:
                outcome = apply(move, sample)
            except RoundingError:
                continue
            tried.append((score(outcome), len(tried), move, outcome))
        outcomes = []
        for _, _, move, outcome in sorted(tried)[:2]:
            with suppress(RoundingError):
                outcomes.append(outcome if len(own) == len(sample) else apply(move, own))
        return outcomes


class _Scaling(_Part):
    """A factor that multiplies each entry to the power of its weight."""

    def __init__(self, places: Sequence[Place], weights: Sequence[int], split: int) -> None:
        super().__init__(places, [k for k, weight in enumerate(weights) if weight], split)
        self.weights = [weight for weight in weights if weight]
        self._exponents = set(self.weights)
        self.groups = {s: [k for k, w in enumerate(self.weights) if w == s] for s in (1, -1)}
        number = {place: k for k, place in enumerate(self.places)}
        mirrors = ((k, number.get((f, j, i), k)) for (f, i, j), k in number.items())
        #: The first two entries whose ratio it changes by its square.
        self.opposite = next(
            ((k, m) for k, m in mirrors if self.weights[m] == self.weights[k] - 2), None
        )
        self.known: dict[Form, Form | None] = {}

    def apply(self, factor: Coefficient, own: Form) -> Form:
        powers = {exponent: factor**exponent for exponent in self._exponents}
        return tuple([e * powers[w] for e, w in zip(own, self.weights, strict=False)])


class Tidier:
    """`gauge` and `scale` say whether the ansatz allows a diagonal gauge and a factor on L."""

    def __init__(
        self, field: GuidedField, split: int, size: int, *, gauge: bool, scale: bool
    ) -> None:
        self._field, self._split, self._size = field, split, size
        self._gauge, self._scale = gauge, scale
        self._held = Coefficients(field.ring)
        self._change = cache(self._new_change)
        self._shared, self._square_part = cache(self._find_shared), cache(self._find_square_part)
        self._own_images, self._roots = cache(self._find_own_images), cache(self._find_roots)

    def cost(self, entries: Entries) -> float:
        return _Cost(list(entries), self._split)(list(entries.values()))

    def __call__(self, entries: Mapping[Place, Element]) -> Entries:
        """If the formulas swell or the time is up, it stops at the best form so far."""
        self._places = sorted(entries)
        self._whole = _Part(self._places, range(len(entries)), self._split)
        self._scalings = [_Scaling(self._places, w, self._split) for w in self._weights()]
        form, cost = tuple(self._held(entries[place]) for place in self._places), self._whole.cost
        is_on_line = len(self._field.parameters) == 1 and all(f != CURVE for f, _, _ in entries)
        with suppress(AbandonedError):
            form = self._rescaled(form)
            for _ in range(tuning.TIDY_ROUNDS if self._field.parameters else 0):
                best = min([form, *map(self._rescaled, self._reparametrised(form))], key=cost)
                if best is form:
                    break
                form = best
            if self._gauge and not self._scale and is_on_line:
                form = self._with_standard_poles(form, list(entries))
        places = self._permuted(form) if self._gauge else self._places
        return dict(zip(places, form, strict=True))

    def _with_standard_poles(self, form: Form, order: list[Place]) -> Form:
        """The shortest such form. A real pair stays real."""
        whole, [index] = self._whole, self._field.parameters
        shapes = {p: entry.shape.element for p, entry in zip(self._places, form, strict=True)}
        if all(shape.parts()[1].is_one() for shape in shapes.values()):
            return form

        def priced(cost: _Cost, form: Form) -> float:
            return cost(form) * (1 if is_real(form) else tuning.COMPLEX_PENALTY)

        images = Poles(self._field, {place: shapes[place] for place in order}).standard_images()
        moves = [self._change(index, self._held(image)) for image in images]
        forms = whole.shortlist(form, moves, _changed, partial(priced, whole.sample_cost))
        kept = (new for new in map(self._rescaled, forms) if is_real(new) or not is_real(form))
        return min(kept, key=partial(priced, whole.cost), default=form)

    def _weights(self) -> list[list[int]]:
        """Of the entries, under each diagonal gauge and factor on L that is tried."""
        size, places = self._size, self._places
        cuts = [{i} for i in range(size == 2, size)]
        cuts += [set(range(k)) for k in range(2, size - 1)]
        gauges = [[(i in cut) - (j in cut) for _, i, j in places] for cut in cuts if self._gauge]
        if not self._scale:
            return gauges
        first = [int(0 <= f < self._split) for f, _, _ in places]
        joint = [
            [a + sign * b for a, b in zip(first, gauge, strict=True)]
            for gauge in gauges[:size]
            for sign in (1, -1)
        ]
        return [first, *gauges, *joint]

    def _rescaled(self, form: Form) -> Form:
        unchanged = 0
        for scaling in self._scalings * tuning.TIDY_ROUNDS:
            own = scaling.of(form)
            if own not in scaling.known:
                scaling.known[own] = self._best_scaled(own, scaling)
            if changed := scaling.known[own]:
                form, unchanged = scaling.replaced(form, changed), 0
            elif (unchanged := unchanged + 1) == len(self._scalings):
                break
        return form

    def _best_scaled(self, own: Form, scaling: _Scaling) -> Form | None:
        """The entries times factor**weight, or nothing if no factor helps."""
        self._field.charge()
        factors = self._factors(own, scaling)
        outcomes = scaling.shortlist(own, factors, scaling.apply, scaling.sample_cost)
        best = min([own, *outcomes], key=scaling.cost)
        return None if best is own else best

    def _factors(self, own: Form, scaling: _Scaling) -> list[Coefficient]:
        """Those that make an entry 1, take out what entries share, or make two entries alike."""
        number = self._held.number
        found = [number(fmpq(-1))]
        for sign, members in scaling.groups.items():
            group = [own[k] for k in members]
            if not group:
                continue
            common, poles = self._shared(tuple(dict.fromkeys([entry.shape for entry in group])))
            numbers = [entry.number * n for entry in group[:2] for n in entry.shape.numbers[:2]]
            numbers = [reduce(fmpq.gcd, [entry.number for entry in group]), *numbers[:2]]
            shared = [common] if len(group) > 1 else []
            shared += [*group[:2], *[number(abs(n)) for n in numbers], *poles]
            found += [entry**-sign for entry in dict.fromkeys(shared)]
        if scaling.opposite:
            k, mirror = scaling.opposite
            found.append(self._square_part(own[mirror] * own[k] ** -1))
        one = number(fmpq(1))
        return [factor for factor in dict.fromkeys(found) if factor is not one]

    def _find_shared(self, shapes: tuple[Shape, ...]) -> tuple[Coefficient, list[Coefficient]]:
        """Their greatest common factor, and one over each factor of their denominators."""
        ring = self._field.ring
        common, multiple = shapes[0].element.parts()
        for shape in shapes[1:]:
            above, below = shape.element.parts()
            common = common if common.is_one() else common.gcd(above)
            if not (below.is_one() or below == multiple):
                multiple = multiple * below / multiple.gcd(below)
        poles = [] if multiple.is_one() else [ring.polynomial(f) for f, _ in multiple.factor()[1]]
        shared = ring.fraction(common / common.leading_coefficient(), multiple)
        return self._held(shared), [self._held(pole) ** -1 for pole in poles]

    def _find_square_part(self, ratio: Coefficient) -> Coefficient:
        return self._held(self._field.square_part(ratio.element)[0])

    def _new_change(self, index: int, image: Coefficient) -> Substitution:
        return Substitution(self._field, index, image.element)

    def _reparametrised(self, form: Form) -> list[Form]:
        field, ring, held = self._field, self._field.ring, self._held
        parameters = set(field.parameters)
        numbers = [k for k, e in enumerate(form) if not parameters.isdisjoint(e.shape.support)]
        moving = _Part(self._places, numbers, self._split)
        own, curves = moving.of(form), sum(f == CURVE for f, _, _ in self._places)
        moves = []
        for index in field.parameters:
            if not curves and (step := _common_power(own, ring.slot(index))) > 1:
                strides = [step if k == ring.slot(index) else 1 for k in range(ring.capacity)]
                roots = ((part.deflate(strides) for part in e.element.parts()) for e in own)
                return [moving.replaced(form, [held(ring.fraction(*parts)) for parts in roots])]
            for image in dict.fromkeys(self._images(own, index)):
                shape = image.shape
                is_affine = shape.element.parts()[1].is_one() and (
                    parameters.intersection(shape.support) == {index}
                )
                if is_affine or not curves:
                    moves.append(self._change(index, image))

        def apply(change: Substitution, chosen: Form) -> Form:
            changed = _changed(change, chosen)
            return (*map(self._primitive, changed[:curves]), *changed[curves:])

        def score(chosen: Form) -> float:
            """With stress on the numbers of terms, which no later rescaling will mend."""
            return moving.sample_cost(chosen) + 8 * sum([entry.shape.size for entry in chosen])

        return [moving.replaced(form, new) for new in moving.shortlist(own, moves, apply, score)]

    def _primitive(self, equation: Coefficient) -> Coefficient:
        above = self._held(equation.shape.element.numerator()).shape
        return above.times(fmpq(-1 if equation.number < 0 else 1))

    def _images(self, own: Form, index: int) -> Iterator[Coefficient]:
        """Candidates for the old λ in terms of the new."""
        ring, held = self._field.ring, self._held
        lam = ring.generator(index)
        plain = held(lam)
        yield from (plain.shape.times(fmpq(-1)), plain**-1)
        yield from (plain.shape.times(fmpq(2)), plain.shape.times(fmpq(1, 2)))
        poles: dict[Element, None] = {}
        zeros: dict[Element, None] = {}
        for entry in list(dict.fromkeys(e for e in own if index in e.shape.support))[:4]:
            yield from self._own_images(entry, index)
            for found, roots in zip((zeros, poles), self._roots(entry.shape, index), strict=True):
                found |= dict.fromkeys(roots)
        first = list(poles)[:3]
        for point in list(dict.fromkeys([*first, *zeros]))[:3]:
            yield from (held(lam + point), held((plain**-1).element + point))
        for a, b in combinations(first, 2):
            yield from (held((a - b * lam) / (1 - lam)), held((a + b + (a - b) * lam) / 2))
        if not is_real(own):
            yield plain * held(ring.imaginary_unit)

    def _find_own_images(self, entry: Coefficient, index: int) -> list[Coefficient]:
        """Those that simplify one entry."""
        field, ring, element = self._field, self._field.ring, entry.element
        lam, found = ring.generator(index), []
        above, below = (field.coefficients(ring.polynomial(p), index) for p in element.parts())
        if max(len(above), len(below)) == 2:
            (b, a), (d, c) = ([*p, ring.zero][:2] for p in (above, below))
            found += [(d * new - b) / (a - c * new) for new in (lam, -lam)]
        if len(above) > 1:
            inverse = above[-1].inverse()
            ratio = above[-2] * inverse
            if len(above) > 2 and ratio:
                found.append(lam - ratio * fmpq(1, len(above) - 1))
            found.append(lam * (ratio or inverse))
            if len(above) > 2 and above[-3]:
                found.append(lam * self._square_part(self._held(above[-3] * inverse)).element)
        return list(map(self._held, found))

    def _find_roots(self, shape: Shape, index: int) -> list[list[Element]]:
        """Its zeros and its poles."""
        field, element = self._field, shape.element
        return [
            [root for f, _ in part.factors() for root in field.roots(field.coefficients(f, index))]
            for part in (element, element.denominator())
        ]

    def _permuted(self, form: Form) -> list[Place]:
        """New places, with the first matrix near the diagonal and its simple entries above it."""
        weights: dict[tuple[int, int], float] = {}
        for (f, i, j), entry in zip(self._places, form, strict=True):
            if 0 <= f < self._split:
                weights[i, j] = weights.get((i, j), 0) + entry.length + 2 + (f > 0) + f / 100

        def cost(place: tuple[int, ...]) -> float:
            offsets = [(place[j] - place[i], weight) for (i, j), weight in weights.items()]
            corner = weights.get((place.index(0), place.index(0)), 0) / 1e3
            return corner + sum(
                10 * max(k - 1, 0) + 3 * (k < -1) + weight * (k > 0) / 10 for k, weight in offsets
            )

        if self._size > 6:
            return self._places
        place = min(permutations(range(self._size)), key=cost)
        return [(f, i, j) if f == CURVE else (f, place[i], place[j]) for f, i, j in self._places]


def _changed(change: Substitution, form: Form) -> Form:
    changed = [entry.after(change) for entry in form]
    if None in changed:
        raise RoundingError("an entry vanishes")
    return tuple(filter(None, changed))


def _common_power(form: Form, slot: int) -> int:
    """The greatest k such that the entries hold only a parameter's k-th power."""
    step = 0
    for shape in dict.fromkeys(entry.shape for entry in form):
        for part in shape.element.parts():
            step = gcd(step, *(int(powers[slot]) for powers in part.monoms()))
            if step == 1:
                return 1
    return step
