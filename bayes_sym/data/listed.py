"""Few rows, or symbolic ones: every sum and product is written out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import Expr, Symbol, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import maximum
from bayes_sym.algebra.substitution import substitute

Row = dict[Symbol, Expr]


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
        return add(value * count for value, count in self._values(term))

    def product(self, factor: Expr) -> Expr:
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
