"""The names that a formula may use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from ..errors import ModelError
from .escaping import escape_latex
from .samples import STATISTICS, entries_in
from .spelling import Spelling, spell
from .syntax import Node, NotationError
from .text_printer import text

Symbols = Mapping[str, Any] | Iterable[Any]
Range = tuple[sp.Expr, ...]


def spelling_of(name: str) -> Spelling:
    return spell(name) or Spelling(escape_latex(name).strip())


def as_expression(name: str, value: Any) -> sp.Basic:
    """A symbol, a number, a matrix or a result. A string is refused, as SymPy would run it."""
    try:
        return sp.sympify(value, strict=True)
    except sp.SympifyError:
        raise ModelError(f"{name} must stand for a SymPy expression, not for {type(value).__name__}") from None


@dataclass(frozen=True)
class Scope:
    """What each spelling may mean. Two meanings are an error only if the name is used."""

    scalars: dict[Spelling, set[sp.Basic]] = field(default_factory=dict)
    arrays: dict[Spelling, set[sp.Basic]] = field(default_factory=dict)
    bound: frozenset[Spelling] = frozenset()
    ranges: dict[sp.Basic, set[Range]] = field(default_factory=dict)  # over which each `IndexedBase` is taken

    @classmethod
    def of(cls, symbols: Symbols) -> Scope:
        scope = cls()
        if isinstance(symbols, Mapping):
            pairs = [(name, as_expression(name, value)) for name, value in symbols.items()]
        else:
            given: list[Any] = [symbol.base if isinstance(symbol, sp.Indexed) else symbol for symbol in symbols]
            pairs = [(symbol.name, symbol) for symbol in given if not isinstance(symbol, STATISTICS)]
            for whole in (each for each in given if isinstance(each, STATISTICS)):
                for entry in entries_in(whole):
                    pairs.append((entry.base.name, entry.base))
                    scope.ranges.setdefault(entry.base, set()).add(tuple(whole.limits[0][1:]))
        for name, value in pairs:
            scope._table(value).setdefault(spelling_of(name), set()).add(value)
        return scope

    def _table(self, value: sp.Basic) -> dict[Spelling, set[sp.Basic]]:
        return self.arrays if isinstance(value, sp.IndexedBase) else self.scalars

    @property
    def has_matrices(self) -> bool:
        return any(isinstance(value, sp.MatrixSymbol) for meanings in self.scalars.values() for value in meanings)

    def define(self, name: Spelling, value: sp.Basic) -> None:
        self._table(value)[name] = {value}

    def binding(self, name: Spelling, variable: sp.Symbol) -> Scope:
        """The scope inside a sum or an integral over `variable`."""
        return replace(self, scalars={**self.scalars, name: {variable}}, bound=self.bound | {name})

    def scalar(self, name: Spelling, node: Node) -> sp.Basic | None:
        return _only(self.scalars.get(name), node)

    def array(self, name: Spelling, node: Node) -> sp.Basic | None:
        return _only(self.arrays.get(name), node)

    def unbound(self, shown: str, node: Node, advice: str = "") -> NotationError:
        known = sorted(text(str(name)) for name in {*self.scalars, *self.arrays})
        listing = f"the names here are {', '.join(known)}" if known else "no names are given"
        return NotationError(f"{shown} is not defined: {listing}{advice}", node.position)


def _only(meanings: set[sp.Basic] | None, node: Node) -> sp.Basic | None:
    if meanings and len(meanings) > 1:
        names = " and ".join(sorted(map(str, meanings)))
        raise NotationError(f"this name is ambiguous: the different symbols {names} are written alike", node.position)
    return next(iter(meanings)) if meanings else None
