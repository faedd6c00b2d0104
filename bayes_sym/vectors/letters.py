"""The factors of a product of matrices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import sympy as sp

from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import ONE, Expr, Sum, Symbol, intern
from bayes_sym.algebra.facts import Condition
from bayes_sym.engine.regions import Axis
from bayes_sym.vectors.constants import Constant

if TYPE_CHECKING:
    from bayes_sym.vectors.matrix import Mat


class Marker(Compound):
    """What stands for a `MatrixSymbol` among the free symbols of a scalar. A `tag` makes it a dummy."""

    __slots__ = ("tag",)
    is_matrix = True

    def __init__(self, source: sp.MatrixSymbol, tag: int) -> None:
        super().__init__(source, source.name + (f"#{tag}" if tag else ""))
        self.tag = tag

    def renamed(self) -> Marker:
        return marker(self.source, sp.Dummy().dummy_index)

    def total(self, body: Expr, axes: Sequence[Axis], constraints: Sequence[Condition], signed: bool) -> Expr:
        from bayes_sym.vectors.totals import vector_total

        return vector_total(body, axes, constraints, signed)

    def sign_of_sum(self, total: Sum, _: object) -> int:
        from bayes_sym.vectors.signs import sign_of_sum

        return sign_of_sum(total.expr)

    @staticmethod
    def folded(expr: Expr, learning: bool) -> Expr:
        from bayes_sym.vectors.folding import folded

        return folded(expr, learning)

    @classmethod
    def completed(cls, values: Mapping[Any, Any], symbols: frozenset[Symbol]) -> Mapping[Any, Any]:
        from bayes_sym.vectors.values import with_sizes

        return with_sizes(values, symbols)

    def __reduce__(self) -> tuple[Any, ...]:
        return marker, (self.source, self.tag)


def marker(source: sp.MatrixSymbol, tag: int = 0) -> Marker:
    return intern((Marker, source, tag), Marker, source, tag)


def markers_in(symbols: Any) -> list[Marker]:
    return sorted((symbol for symbol in symbols if isinstance(symbol, Marker)), key=lambda symbol: symbol.key)


@dataclass(frozen=True)
class Name:
    """A matrix symbol, or its transpose. A `definite` one is symmetric and positive definite."""

    marker: Marker
    rows: Expr
    cols: Expr
    transposed: bool = False
    definite: bool = False

    @property
    def key(self) -> str:
        return self.marker.key + "'" * self.transposed + "!" * self.definite

    @property
    def free(self) -> frozenset[Symbol]:
        return self.marker.free | self.rows.free | self.cols.free

    @property
    def T(self) -> Name:
        if self.definite or self.rows is self.cols is ONE:
            return self
        return replace(self, rows=self.cols, cols=self.rows, transposed=not self.transposed)


@dataclass(frozen=True)
class Pick:
    """The vector that picks out the entry at `index`; with no index, the vector of ones, which adds them all."""

    rows: Expr
    cols: Expr
    index: Expr | None = None

    @property
    def key(self) -> str:
        return ("1" if self.index is None else f"1[{self.index.key}]") + "'" * (self.rows is ONE)

    @property
    def free(self) -> frozenset[Symbol]:
        return self.rows.free | self.cols.free | (self.index or ONE).free

    @property
    def T(self) -> Pick:
        return replace(self, rows=self.cols, cols=self.rows)


@dataclass(frozen=True)
class Inverse:
    """The inverse of a matrix that cannot be taken apart."""

    inner: Mat
    rows: Expr = field(compare=False)
    cols: Expr = field(compare=False)

    @cached_property
    def key(self) -> str:
        return f"({self.inner.key})^"

    @property
    def free(self) -> frozenset[Symbol]:
        return self.inner.free


Letter: TypeAlias = Name | Pick | Inverse | Constant
Word: TypeAlias = tuple[Letter, ...]


def word_key(word: Word) -> str:
    return " ".join(letter.key for letter in word)


def index_of(word: Word) -> Expr | None:
    """The index, if the word is only the vector that picks out one entry."""
    return word[0].index if len(word) == 1 and isinstance(word[0], Pick) else None


def is_outer_product(word: Word) -> bool:
    """Whether it is a column times a row."""
    return any(letter.cols is ONE for letter in word[:-1])
