"""Small symmetric matrices of expressions, as lists of rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr

Rows = Sequence[Sequence[Expr]]


def determinant(rows: Rows) -> Expr:
    """By minors, which never divides."""

    @cache
    def minor(columns: tuple[int, ...]) -> Expr:
        if not columns:
            return ONE
        row = rows[len(rows) - len(columns)]
        return add(
            row[column] * minor(columns[:i] + columns[i + 1 :]) * (-1) ** i
            for i, column in enumerate(columns)
            if row[column] is not ZERO
        )

    return minor(tuple(range(len(rows))))


def leading_minors(rows: Rows) -> list[Expr]:
    return [determinant([row[:size] for row in rows[:size]]) for size in range(1, len(rows) + 1)]


def solve_linear(rows: Rows, right: Sequence[Expr], index: int) -> Expr:
    """One unknown of a regular system, by Cramer's rule."""
    replaced = [[*row[:index], value, *row[index + 1 :]] for row, value in zip(rows, right, strict=True)]
    return determinant(replaced) / determinant(rows)
