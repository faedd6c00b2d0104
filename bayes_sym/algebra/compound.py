"""Symbols that stand for a function of whole vectors, such as Σx_i or y'y, and are opaque to the scalar engine."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import sympy as sp

from bayes_sym.algebra.expr import Symbol
from bayes_sym.algebra.signs import ANY

if TYPE_CHECKING:
    from bayes_sym.algebra.facts import Facts
    from bayes_sym.algebra.writing import Writer


class Compound(Symbol):
    """A symbol whose `free` also holds the markers of the vectors that it depends on.

    A subclass interns its instances with `expr.intern`, and gives `__reduce__`.
    """

    __slots__ = ()

    def __init__(self, source: sp.Expr, key: str, markers: Iterable[Symbol] = (), signs: int = ANY) -> None:
        self.source, self.key, self.signs = source, key, signs
        self.free, self.integer, self.delicate = frozenset((self, *markers)), False, False

    def sign(self, known: Facts) -> int:
        """Its possible signs under these facts."""
        return self.signs

    def is_integer(self, known: Facts) -> bool:
        return False

    def write(self, writer: Writer) -> sp.Expr:
        return self.source

    @classmethod
    def completed(cls, values: Mapping[Any, Any], symbols: frozenset[Symbol]) -> Mapping[Any, Any]:
        """A user's substitutions, with what they imply for the symbols of this kind.

        The keys that it adds may be `Symbol`s, and the values `Expr`s.
        """
        return values
