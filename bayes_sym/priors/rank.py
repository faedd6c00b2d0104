"""A numerical check, before a model is denied a factorisation that its normal form does not show."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from bayes_sym import numerics
from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.errors import NumericalError
from bayes_sym.results.setting import Values, facts_at

SIZE = 6
DIGITS = 60
TRIES = 4 * SIZE


def may_separate(function: Expr, variables: Sequence[Symbol], parameters: Sequence[Symbol]) -> bool:
    """Whether a function's table, with values of the variables down and of the parameters across, is singular.

    It is if the function is a sum of fewer than `SIZE` products of a function of each.
    """
    moving = (test.expr.free for kink in kinks(function, *variables) for test in tests(kink))
    if markers_in(function.free) or any(not free.isdisjoint(parameters) for free in moving):
        return False
    base = next(sampling.points(function.free, facts.current(), 1), {})
    rows, columns = (_varied(base, each) for each in (variables, parameters))
    if min(len(rows), len(columns)) < SIZE:
        return False
    formula, fixed = to_sympy(function), _written(base)
    try:
        table = [[numerics.evaluate(formula, DIGITS, fixed | row | column) for column in columns] for row in rows]
    except NumericalError:
        return False
    return _is_singular(table)


def _written(values: Values) -> dict[sp.Expr, sp.Expr]:
    return {symbol.source: to_sympy(value) for symbol, value in values.items()}


def _varied(base: Values, symbols: Sequence[Symbol]) -> list[dict[sp.Expr, sp.Expr]]:
    """Different values of some symbols, with the others as they are at a point."""
    own = [symbol for symbol in symbols if symbol in base]
    known, _ = facts_at(facts.current(), {s: value for s, value in base.items() if s not in own}, frozenset())
    found: list[Values] = []
    for point in sampling.points(own, known, TRIES):
        if all(point[symbol] is not other[symbol] for other in found for symbol in own):
            found.append({symbol: point[symbol] for symbol in own})
    return [_written(point) for point in found[:SIZE]]


def _is_singular(table: list[list[sp.Expr]]) -> bool:
    """Whether Gaussian elimination cancels a whole column, down to the error of the entries."""
    rows = [[(entry, abs(entry)) for entry in row] for row in table]  # each with the size of what made it
    while rows:
        rows.sort(key=lambda row: abs(row[0][0]))
        (pivot, size), *top = rows.pop()
        if all(abs(value) <= bulk / 10 ** (DIGITS - 5) for value, bulk in [(pivot, size), *(row[0] for row in rows)]):
            return True
        rows = [
            [(a - b * first / pivot, p + q * abs(first / pivot)) for (a, p), (b, q) in zip(rest, top, strict=True)]
            for (first, _), *rest in rows
        ]
    return False
