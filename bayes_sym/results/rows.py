"""Refusing the first row of data that a model cannot give."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.reading import FLOAT_SLACK
from bayes_sym.algebra.signs import NIL
from bayes_sym.data.table import Table
from bayes_sym.errors import ImpossibleError
from bayes_sym.results import inputs
from bayes_sym.results.setting import described


def check_support(constraints: Sequence[Condition], table: Table) -> None:
    faults = []
    for symbol in table.columns:
        if facts.is_integer(symbol.expr) and (position := table.first_fraction(symbol)) is not None:
            faults.append((position, f"{row_in_words(table, position, [symbol])} is not an integer"))
    for condition in constraints:
        if (position := table.first_failure(_up_to_rounding(condition, table))) is not None:
            where = row_in_words(table, position, condition.expr.free)
            faults.append((position, f"at {where} the model needs {inputs.shown(condition)}"))
    if faults:
        raise ImpossibleError(f"the data are impossible: {min(faults, key=lambda fault: fault[0])[1]}")


def _up_to_rounding(condition: Condition, table: Table) -> Condition:
    """Floats cannot meet an equation between columns exactly, as shares must that add up to 1."""
    symbols = condition.expr.free
    if condition.signs != NIL or len(symbols) < 2 or not symbols <= table.columns.keys():
        return condition
    is_rounded = any(table.columns[symbol].is_inexact for symbol in symbols)
    return facts.nonnegative(FLOAT_SLACK - absolute(condition.expr)) if is_rounded else condition


def row_in_words(table: Table, position: int, symbols: Any) -> str:
    return described(table.row(position), symbols) + (f" (at position {position})" if len(table) > 1 else "")
