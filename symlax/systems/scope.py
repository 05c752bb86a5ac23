"""What each name in an expression means, and what to say about one that means nothing."""

import re
from collections.abc import Iterable

import sympy as sp

from symlax.errors import InputError
from symlax.language import limits
from symlax.language.arithmetic import FUNCTIONS
from symlax.language.messages import further_independent, quoted, suggestion
from symlax.language.names import (
    ALPHABET,
    DIRECTIONS,
    GREEK,
    derivative_counts,
    lam,
    plain_name,
    split_subscript,
)
from symlax.language.sites import Sited, sited
from symlax.systems.motion import EquationsOfMotion, Jet

BUILT_IN = {"lam": lam, "lambda": lam, "I": sp.I, "i": sp.I, "pi": sp.pi}


class Scope:
    """A declared name wins over a derivative of the same spelling, and over a built-in."""

    def __init__(
        self, system: EquationsOfMotion, extra_symbols: Iterable[sp.Symbol | str] = ()
    ) -> None:
        extras = [sp.Symbol(s) if isinstance(s, str) else s for s in extra_symbols]
        self.system = system
        self.names = {symbol.name: symbol for symbol in (*extras, *system.declared)}
        self.coordinates = {c.name: c for c in system.coordinates if system.variables}
        for plain, own in system.notation.objects:
            if plain == lam:  # a pair's own name for the spectral parameter
                self.names.setdefault(plain_name(own.name), lam)

    def lookup(self, name: str) -> sp.Expr:
        value = self._find(name)
        if value is None:
            raise InputError(self._undeclared(name))
        return value

    def knows(self, name: str) -> bool:
        return self._find(name) is not None

    def _find(self, name: str) -> sp.Expr | None:
        if name in self.names:
            return self.names[name]
        jet = self._at_site(name) if self.system.site else self._jet(name)
        if jet is None and name != self.system.site:
            return self.coordinates.get(name, BUILT_IN.get(name))
        if jet and jet.symbol.name in self.names and not self.system.site:
            raise InputError(f"'{name}' is a derivative that clashes with '{jet.symbol}'.")
        return jet.symbol if jet else None

    def _at_site(self, name: str) -> Jet | None:
        """A lattice's field without a site is at site n."""
        stem, site, shift = sited(name) or Sited(name, self.system.site)
        order = 0
        while Sited(stem, site).symbol not in self.system.variables:
            stem, _, last = stem.rpartition("_")
            if not (stem and (counts := derivative_counts(last, self.system.letters))):
                return None
            order += counts[1]
        return Jet(Sited(stem, site).symbol, shift, order)

    def _jet(self, name: str) -> Jet | None:
        """Read `u_tx`, and `u_x_t` too."""
        stem, subscript = name, ""
        while "_" in stem:
            stem, _, last = stem.rpartition("_")
            subscript = last + subscript
            counts = derivative_counts(subscript, self.system.letters)
            if counts is None:
                return None
            if stem in self.names and self.system.jet_of(self.names[stem]):
                return Jet(self.names[stem], *counts)
        return None

    def bad_derivative(self, subscript: str) -> str:
        system = self.system
        letters = split_subscript(subscript, ALPHABET) or ()
        others = [letter for letter in letters if letter not in system.letters]
        if system.site:
            return "a lattice has derivatives by t only."
        if not system.kind.extended and "x" in others:
            return (
                "only fields have x-derivatives. Declare them under 'fields', "
                'or for an ODE in x write independent = "x".'
            )
        if others:
            problem = further_independent(others[0], [str(d.coordinate) for d in system.directions])
            is_unnamed = system.kind.extended and not system.independent
            return problem + (
                " The key 'independent' gives them other names." if is_unnamed else ""
            )
        return f"{quoted(subscript)} names no derivative. Write it like u_t or u_xxt."

    def unknown_function(self, name: str) -> str:
        hint = suggestion(name, FUNCTIONS) if len(name) > 2 else ""
        hint = hint or f" Write its formula out, or write a product as {quoted(name)[1:-1]}*(...)."
        return f"{quoted(name)} is an unknown function.{hint}"

    def _undeclared(self, name: str) -> str:
        limits.require_at_most(len(name), 2 * limits.NAME_CHARACTERS, "the length of a name")
        if own := sited(name):
            return f"'{own.symbol}' is not a field of a lattice, nor a derivative of one by t."
        if self.system.site and name in (self.system.site, "t"):
            return (
                f"'{name}' stands here on its own. symlax handles lattices that are the same at "
                f"every site and time, with indices such as {self.system.site} + 1."
                + " The imaginary unit is I."
                * (name == "i")
            )
        stem, _, subscript = name.rpartition("_")
        variables = {variable.name for variable in self.system.variables}
        barred = subscript.endswith("bar") and derivative_counts(
            subscript[:-3], self.system.letters
        )
        if stem in variables and barred:
            return f"'{name}' is not declared. Did you mean conj({name[:-3]})?"
        if stem in variables and split_subscript(subscript, DIRECTIONS):
            return f"in '{name}', {self.bad_derivative(subscript)}"
        letters = "t" if "x" in self.names else "xt"
        for variable in sorted(variables):
            if re.fullmatch(f"{variable}[{letters}]+", name):
                return f"'{name}' is not declared. Did you mean {variable}_{name[len(variable) :]}?"
        if factors := self._factors(name):
            return f"'{name}' is not declared. Did you mean {'*'.join(factors)}?"
        for known in (name[k:] for k in range(1, len(name)) if name not in GREEK.values()):
            if (value := self._find(known)) is not None and self.system.jets_in(value):
                first = name.removesuffix(known)
                meant = f"{first}({known})" if first in FUNCTIONS else f"{first}*{known}"
                if first in FUNCTIONS or len(first) == 1 or first in GREEK.values():
                    return f"'{name}' is not declared. Did you mean {meant}?"
        hint = suggestion(name, [*self.names, "lam"]) or (
            " List a constant under symbols or parameters. "
            "Equations given on their own may hold constants with one-letter or Greek names."
        )
        return f"'{name}' is not declared.{hint}"

    def _factors(self, name: str) -> list[str]:
        """Known names that spell `name` when they run together, as in `uu_x`."""
        splits: dict[int, list[str]] = {0: []}
        for end in range(1, len(name) + 1):
            start = next((s for s in sorted(splits) if self.knows(name[s:end])), None)
            if start is not None:
                splits[end] = [*splits[start], name[start:end]]
        return splits.get(len(name), [])
