"""Sums over rows whose terms have kinks, as |x - t| has: where the kinks lie, and a short way to the sum."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, combinations, pairwise
from typing import Any

import numpy as np
import sympy as sp
from flint import ctx, fmpq

from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import NAN, TWO, ZERO, Ball, Number, ball
from bayes_sym.numerics.brackets import Sample, narrow_sign_change
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.nodes import Env, Node
from bayes_sym.numerics.pairs import SINGLE
from bayes_sym.numerics.row_values import Program
from bayes_sym.numerics.rows import Array, Rows


def tests_of(term: sp.Expr, symbols: Sequence[sp.Symbol]) -> list[sp.Expr]:
    """The functions of the columns at whose zeros the term has a kink or a jump."""
    found = [node.args[0] for node in term.atoms(sp.Abs, sp.sign, sp.Heaviside)]
    for node in term.atoms(sp.Max, sp.Min, sp.core.relational.Relational):
        found += [a - b for a, b in combinations(node.args, 2)]
    return sorted({test for test in found if test.has(*symbols)}, key=sp.default_sort_key)


def _degree(expr: Any, x: sp.Symbol) -> float:
    """The highest degree of the polynomials of which the expression is pieced together."""
    if not expr.has(x) or isinstance(expr, sp.sign | sp.Heaviside):
        return 0
    if expr == x:
        return 1
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return _degree(expr.base, x) * int(expr.exp)
    if expr.is_Mul:
        return sum(_degree(factor, x) for factor in expr.args)
    if isinstance(expr, sp.Add | sp.Abs | sp.Max | sp.Min | sp.Piecewise):
        return max(_degree(part.expr if expr.is_Piecewise else part, x) for part in expr.args)
    return math.inf


class Stretches:
    """The sum of a term that is at most quadratic in one column between thresholds, from running moments."""

    def __init__(self, term: sp.Expr, x: sp.Symbol, tests: list[sp.Expr], rows: Rows, counts: Array) -> None:
        self.term, self.x, self.is_curved = lower(term), x, _degree(term, x) == 2
        self.thresholds = [lower(-test.subs(x, 0) / test.diff(x)) for test in tests]
        order = rows.columns[0].numerators.argsort()
        self.values = rows.columns[0].taken(order).rationals()
        weights = [1] * rows.size if counts is None else counts[order].tolist()
        self.moments = [
            list(accumulate((w * value**k for w, value in zip(weights, self.values, strict=True)), initial=ZERO))
            for k in range(2 + self.is_curved)
        ]

    @staticmethod
    def suit(term: sp.Expr, symbols: Sequence[sp.Symbol], tests: list[sp.Expr]) -> bool:
        x = symbols[0]
        are_lines = all(test.is_polynomial(x) and _degree(test, x) == 1 and test.diff(x) != 0 for test in tests)
        return bool(tests) and len(symbols) == 1 and are_lines and _degree(term, x) <= 2

    def total(self, env: Env) -> Number:
        cuts = {0, len(self.values)}
        for threshold in self.thresholds:
            at = balls.real(threshold.value(env))
            cuts.update(range(bisect_left(self.values, at), bisect_right(self.values, at) + 1))
        return sum((self._between(env, *ends) for ends in pairwise(sorted(cuts))), ZERO)

    def _between(self, env: Env, start: int, stop: int) -> Number:
        count, first, *second = (moment[stop] - moment[start] for moment in self.moments)
        lo, mean, hi = self.values[start], first / count, self.values[stop - 1]
        middle = self.term.value({**env, self.x: mean})
        if not second or lo == hi:
            return count * middle
        left, right = ((self.term.value({**env, self.x: end}) - middle) / (end - mean) for end in (lo, hi))
        return count * middle + (second[0] - first * mean) * (right - left) / (hi - lo)


class Kinks:
    """The values of a parameter at which a test changes its sign in some row."""

    def __init__(self, test: sp.Expr, symbols: Sequence[sp.Symbol], rows: Rows) -> None:
        self.program, self.node, self.symbols, self.rows = Program(test, symbols, rows), lower(test), symbols, rows

    def between(self, env: Env, variable: sp.Symbol, lo: Ball, hi: Ball, most: int) -> list[Ball] | None:
        """One for each row whose sign differs at the ends; None if there are more than `most`."""
        if variable not in self.node.free:
            return []
        (a, b), (c, d) = (self.program.bounds(SINGLE, {**env, variable: end}) for end in (lo, hi))
        crossing = ~((a > 0) & (c > 0) | (b < 0) & (d < 0))
        rows = self.rows.taken(crossing)
        if rows.size > most and (rows.size > 16 * most or (rows := rows.taken(rows.groups()[0])).size > most):
            return None if np.isfinite([a, b, c, d]).all() and hi - lo > abs(hi) * TWO**-44 else []
        values = zip(*(column.rationals() for column in rows.columns), strict=True)
        found = (_root(self.node, env | dict(zip(self.symbols, row, strict=True)), variable, lo, hi) for row in values)
        return [x for x in found if x.is_finite()]


def _root(test: Node, env: dict[Any, fmpq], variable: sp.Symbol, lo: Ball, hi: Ball) -> Ball:
    def at(x: Ball) -> Ball:
        return ball(balls.real(test.value({**env, variable: x})))

    low, high = sorted((Sample(x, at(x)) for x in (lo, hi)), key=lambda end: end.y.mid())
    return narrow_sign_change(at, low, high, ctx.prec - 8)[1].x if low.y < 0 < high.y else NAN
