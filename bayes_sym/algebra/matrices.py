"""Symmetric matrices of expressions, as lists of rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr

Rows = Sequence[Sequence[Expr]]
MOST_ROWS_BY_MINORS = 6


def determinant(rows: Rows) -> Expr:
    """By minors, which never divides. A large matrix of rational functions has too many, and its zeros are certain."""
    if len(rows) > MOST_ROWS_BY_MINORS and not any(entry.delicate for row in rows for entry in row):
        return _by_elimination(rows)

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


def _by_elimination(rows: Rows) -> Expr:
    value, left = ONE, list(rows)
    while left:
        if (index := next((i for i, row in enumerate(left) if row[0] is not ZERO), None)) is None:
            return ZERO
        pivot, *rest = left.pop(index)
        value *= pivot * (-1) ** index
        ratios = [row[0] / pivot for row in left]
        left = [
            row[1:] if ratio is ZERO else [a - ratio * b for a, b in zip(row[1:], rest, strict=True)]
            for row, ratio in zip(left, ratios, strict=True)
        ]
    return value


def leading_minors(rows: Rows) -> list[Expr]:
    return [determinant([row[:size] for row in rows[:size]]) for size in range(1, len(rows) + 1)]


def solve_linear(rows: Rows, right: Sequence[Expr], index: int) -> Expr:
    """One unknown of a regular system, by Cramer's rule."""
    replaced = [[*row[:index], value, *row[index + 1 :]] for row, value in zip(rows, right, strict=True)]
    return determinant(replaced) / determinant(rows)
