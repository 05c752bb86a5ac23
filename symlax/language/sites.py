"""The names of a lattice's variables. They carry their site: `u[n]`, `u_t[n+1]`."""

import re
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

# While text is read, a site stands in ⟦ ⟧, since square brackets also group.
_SITED = re.compile(r"(.+?)[\[⟦]([A-Za-z]+)([-+][0-9]+)?[\]⟧](.*)")


class Sited(NamedTuple):
    stem: str
    site: str
    shift: int = 0

    @property
    def place(self) -> str:
        return f"{self.site}{self.shift:+d}" if self.shift else self.site

    @property
    def symbol(self) -> sp.Symbol:
        return sp.Symbol(f"{self.stem}[{self.place}]")


@lru_cache(maxsize=4096)
def sited(name: str) -> Sited | None:
    """The parts of a name that holds a site."""
    match = _SITED.fullmatch(name)
    return Sited(match[1] + match[4], match[2], int(match[3] or 0)) if match else None


def stem_of(name: str) -> str:
    """The name without its site."""
    return parts.stem if (parts := sited(name)) else name


@lru_cache(maxsize=4096)
def restemmed(symbol: sp.Symbol, stem: str) -> sp.Symbol:
    """Another name at the same site, if there is one."""
    parts = sited(symbol.name)
    return parts._replace(stem=stem).symbol if parts else sp.Symbol(stem)
