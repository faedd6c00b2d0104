"""Columns of one length, and what the rest of the package asks of them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, indicator, maximum, minimum
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONZERO
from bayes_sym.algebra.substitution import refine_given, substitute
from bayes_sym.data.columns import FEW, Column, read_column
from bayes_sym.data.listed import Listed, Row
from bayes_sym.errors import ModelError

if TYPE_CHECKING:
    from bayes_sym.data.bulk import Bulk

__all__ = ["Column", "Table", "read_column"]

MOST_WRITTEN_OUT = 500  # distinct rows, where each needs a condition of its own


class Table:
    """Rows of values for some symbols. An expression in them, and in any others, stands for one value a row."""

    def __init__(self, columns: Mapping[Symbol, Column]) -> None:
        self.columns = dict(columns)
        if len(set(map(len, self.columns.values()))) > 1:
            lengths = ", ".join(f"{len(column)} for {symbol.source}" for symbol, column in self.columns.items())
            shortest = min(map(len, self.columns.values()))
            raise ModelError(f"the data's columns have different lengths, {lengths}: position {shortest} is ragged")

    def __len__(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    def row(self, position: int) -> Row:
        return {symbol: column[position] for symbol, column in self.columns.items()}

    __getitem__ = row

    def __iter__(self) -> Iterator[Row]:
        return map(self.row, range(len(self)))

    def taken(self, positions: slice) -> Table:
        return Table({symbol: column[positions] for symbol, column in self.columns.items()})

    @cached_property
    def free(self) -> frozenset[Symbol]:
        """The symbols in the entries."""
        listed = (column.entries for column in self.columns.values() if isinstance(column.entries, tuple))
        return frozenset[Symbol]().union(*(entry.free for entries in listed for entry in entries))

    @cached_property
    def _held(self) -> Listed | Bulk:
        arrays = [column.entries for column in self.columns.values() if not isinstance(column.entries, tuple)]
        if len(self) <= FEW or len(arrays) < len(self.columns):
            return Listed(list(self.columns), zip(*self.columns.values(), strict=True))
        from bayes_sym.data.bulk import gathered
        from bayes_sym.numerics.rows import Rows

        return gathered(list(self.columns), Rows(arrays))

    def total(self, term: Expr) -> Expr:
        """The sum over the rows."""
        return self._held.total(term)

    def product(self, factor: Expr) -> Expr:
        """The product over the rows of what is never negative."""
        for choice in polynomial.calls_in(factor, Choice):
            if factor.factors.get(choice) is ONE and ZERO in choice.args[1:] and len(self) > 1:
                inside = condition_of(choice) if choice.args[2] is ZERO else ~condition_of(choice)
                if (region := indicator(needs := self.binding(inside))) is ZERO:
                    return ZERO
                with facts.assuming(*needs):
                    return region * self.product(refine_given(factor, inside))
        return self._held.product(factor)

    def maximum(self, term: Expr) -> Expr:
        return maximum(*(substitute(term, row) for row in self._highest(term)))

    def minimum(self, term: Expr) -> Expr:
        return minimum(*(substitute(term, row) for row in self._highest(-term)))

    def _highest(self, term: Expr) -> list[Row]:
        if not len(self):
            raise ModelError("a maximum or a minimum needs at least one observation")
        return self._held.highest(term) if term.free <= self.columns.keys() else self._outermost(term, scaled=False)

    def binding(self, condition: Condition) -> list[Condition]:
        """Conditions on the other symbols that say that this one holds at every row: at the extremes, if it can."""
        found: dict[Condition, None] = {}
        for part in conjuncts(condition):
            for row in self._deciding(part):
                try:
                    found[Condition(substitute(part.expr, row), part.signs)] = None
                except (PoleError, NotRealError):
                    found[facts.positive(-ONE)] = None
        return list(found)

    def _deciding(self, condition: Condition) -> list[Row]:
        if not len(self) or condition.expr.free.isdisjoint(self.columns):
            return [Row()][: len(self)]
        if condition.expr.free <= self.columns.keys():
            return self._held.failing(condition)
        if condition.signs == NONZERO:
            return self._distinct()
        try:
            return self._outermost(condition.expr, scaled=True, signs=condition.signs)
        except (PoleError, NotRealError):
            return self._distinct()

    def _outermost(self, term: Expr, scaled: bool, signs: int = NEGATIVE) -> list[Row]:
        """The rows at which a term comes nearest to losing these signs. If `scaled`, only its sign matters."""
        found = polynomial.expand_in(term, *self.columns)
        if scaled and len(found) == 2 and ONE not in found:  # y - t z has the sign of y/z - t
            for key in found:
                if key.free <= self.columns.keys() and facts.is_positive(self.minimum(key)):
                    found = {other / key: coefficient for other, coefficient in found.items()}
                    break
        moving = {key: coefficient for key, coefficient in found.items() if key is not ONE}
        if not moving:
            return [self.row(0)]
        scale = next(iter(moving.values()))
        key = sum((each * (coefficient / scale) for each, coefficient in moving.items()), ZERO)
        if not key.free <= self.columns.keys():
            return self._distinct()
        sides = {side for side in (1, -1) if facts.sign(scale * side) & NONZERO & ~signs}
        return [row for side in sorted(sides or {1}) for row in self._held.highest(key * side)]

    def _distinct(self) -> list[Row]:
        held = self._held if isinstance(self._held, Listed) else self._held.listed(MOST_WRITTEN_OUT)
        if held is None:
            raise ModelError(
                "the model's support moves with its parameters in a way that no one statistic describes, so each "
                f"observation needs a condition of its own: that is done for at most {MOST_WRITTEN_OUT} distinct ones"
            )
        return held.rows()

    def first_row(self, spoils: Callable[[Table], bool]) -> int:
        """The position of the first bad row, given that there is one and a test for whether a table has any."""
        return bisect_left(range(len(self) - 1), True, key=lambda last: spoils(self.taken(slice(last + 1))))

    def first_failure(self, condition: Condition) -> int | None:
        """The first row at which a condition is shown to fail, even with its boundary."""
        is_statement = isinstance(getattr(condition.expr.base, "head", None), Choice)  # 0 is false, and no boundary
        is_closed = is_statement or condition.signs == NONZERO
        closed = condition if is_closed else Condition(condition.expr, condition.signs | NIL)

        def spoils(table: Table) -> bool:
            return any(facts.decide(there) is False for there in table.binding(closed))

        return self.first_row(spoils) if spoils(self) else None

    def first_fraction(self, symbol: Symbol) -> int | None:
        """The first row in which the symbol is a number but not an integer."""
        column = self.columns[symbol]
        entries = column.entries
        if isinstance(entries, tuple):
            return next((k for k, value in enumerate(entries) if not value.free and not facts.is_integer(value)), None)
        if entries.kind == "i" and entries.denominator == 1:
            return None
        broken = (entries.numerators % entries.denominator != 0).nonzero()[0]
        return int(broken[0]) if len(broken) else None
