"""Few rows, or symbolic ones: sums and products are written out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import Expr, Symbol, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import maximum
from bayes_sym.algebra.substitution import substitute

if TYPE_CHECKING:
    from bayes_sym.data.bulk import Bulk

Row = dict[Symbol, Expr]

MOST_POWERS = 4  # distinct rows, up to which a sum such as Σx^k is written out


def _inside(expr: Expr) -> Iterator[Expr]:
    for base, exponent in expr.factors.items():
        yield from (exponent, *polynomial.children(base))


class Listed:
    def __init__(
        self, symbols: Sequence[Symbol], rows: Iterable[tuple[Expr, ...]] | dict[tuple[Expr, ...], int]
    ) -> None:
        self.symbols, self.counts = tuple(symbols), Counter(rows)

    def rows(self) -> list[Row]:
        """The distinct rows."""
        return [dict(zip(self.symbols, row, strict=True)) for row in self.counts]

    def _values(self, term: Expr) -> Iterator[tuple[Expr, int]]:
        return zip((substitute(term, row) for row in self.rows()), self.counts.values(), strict=True)

    def total(self, term: Expr) -> Expr:
        if self.is_unwieldy(term) and (bulk := self._as_bulk) is not None:
            return bulk.total(term)
        return add(value * count for value, count in self._values(term))

    def product(self, factor: Expr) -> Expr:
        if any(map(self.is_unwieldy, _inside(factor))) and (bulk := self._as_bulk) is not None:
            return bulk.product(factor)
        return self.written_product(factor)

    def is_unwieldy(self, term: Expr) -> bool:
        """Whether the rows would give a sum of many unrelated powers, as x^k and exp(t x) do."""
        if len(self.counts) <= MOST_POWERS or term.free.isdisjoint(self.symbols):
            return False
        for base, exponent in term.factors.items():
            moving = [part for part in polynomial.parts(exponent) if part.free.difference(self.symbols)]
            if any(not (base.free | part.free).isdisjoint(self.symbols) for part in moving):
                return True
        return any(map(self.is_unwieldy, _inside(term)))

    @cached_property
    def _as_bulk(self) -> Bulk | None:
        """The same rows in arrays, if they are rational."""
        from bayes_sym.data.arrays import numbers_from_objects
        from bayes_sym.data.bulk import Bulk
        from bayes_sym.numerics.rows import Rows

        columns = [numbers_from_objects(list(column), "") for column in zip(*self.counts.elements(), strict=True)]
        rational = [column for column in columns if column is not None]
        return Bulk(self.symbols, Rows(rational)) if len(rational) == len(columns) else None

    def written_product(self, factor: Expr) -> Expr:
        return product(value**count for value, count in self._values(factor))

    def failing(self, condition: Condition) -> list[Row]:
        """The rows at which a condition on the columns might fail."""
        return self.rows()

    def highest(self, term: Expr) -> list[Row]:
        """Rows among which is one where a function of the columns alone is greatest."""
        values = {substitute(term, row): row for row in self.rows()}
        if not values or any(value.free for value in values):
            return list(values.values())
        best = maximum(*values)
        return [values[best]] if best in values else list(values.values())
