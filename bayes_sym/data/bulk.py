"""Many rows of numbers."""

from __future__ import annotations

from collections.abc import Sequence

from bayes_sym.algebra.expr import Symbol
from bayes_sym.data.columns import Column
from bayes_sym.data.listed import Listed
from bayes_sym.numerics.rows import Rows

Bulk = Listed


def gathered(symbols: Sequence[Symbol], rows: Rows) -> Listed:
    return Listed(symbols, zip(*map(Column, rows.columns), strict=True))
