"""Sums over rows whose terms have kinks, as |x - t| has: where the kinks lie, and a short way to the sum."""

from __future__ import annotations

import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, combinations, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sympy as sp
from flint import ctx, fmpq

from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import NAN, TWO, ZERO, Ball, Number, ball
from bayes_sym.numerics.brackets import Sample, narrow_sign_change
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.nodes import Env, Node
from bayes_sym.numerics.pairs import SINGLE
from bayes_sym.numerics.patches import Patch, Point, fitted
from bayes_sym.numerics.row_values import Program
from bayes_sym.numerics.rows import Array, Rows

if TYPE_CHECKING:
    from bayes_sym.numerics.row_sums import RowSum

MOST_CUTS = 20  # in one range at a time
MOST_WINDOWS = 4000


def tests_of(term: sp.Expr, symbols: Sequence[sp.Symbol]) -> list[sp.Expr]:
    """The functions of the columns at whose zeros the term has a kink or a jump."""
    found = [node.args[0] for node in term.atoms(sp.Abs, sp.sign, sp.Heaviside)]
    for node in term.atoms(sp.Max, sp.Min, sp.core.relational.Relational):
        found += [a - b for a, b in combinations(node.args, 2)]
    smooth = {case for test in found for case in _without_bars(test) if case.has(*symbols)}
    return sorted(smooth, key=sp.default_sort_key)


def _without_bars(test: sp.Expr) -> list[sp.Expr]:
    """|u| - 1 vanishes where u - 1 or -u - 1 does."""
    bars = next((node for node in sp.preorder_traversal(test) if isinstance(node, sp.Abs)), None)
    if bars is None:
        return [test]
    return [case for side in (1, -1) for case in _without_bars(test.xreplace({bars: side * bars.args[0]}))]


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


class _Window(NamedTuple):
    """A range in which the sum is a polynomial, plus the few rows that have a kink there."""

    lo: Ball
    patch: Patch
    rows: list[tuple[Env, int]]


class Kinks:
    """The values of a parameter at which a test changes its sign in some row."""

    def __init__(self, owner: RowSum) -> None:
        self.owner = owner
        self.tests = [(lower(test), Program(test, owner.symbols, owner.rows)) for test in owner.tests]
        self.windows: list[_Window] = []  # in order, along `variable`, the other parameters being `fixed`
        self.variable: sp.Symbol | None = None
        self.fixed: Env = {}

    def between(self, env: Env, variable: sp.Symbol, lo: Ball, hi: Ball) -> list[Ball] | None:
        """One for each row whose sign differs at the ends; None if they are many, and the range should be halved."""
        owner, tests = self.owner, [pair for pair in self.tests if variable in pair[0].free]
        crossing, is_known = np.zeros(owner.rows.size, bool), True
        for _, program in tests:
            (a, b), (c, d) = (program.bounds(SINGLE, {**env, variable: end}) for end in (lo, hi))
            crossing |= ~((a > 0) & (c > 0) | (b < 0) & (d < 0))
            is_known &= bool(np.isfinite([a, b, c, d]).all())
        if crossing.sum() > MOST_CUTS:
            return None if is_known and hi - lo > abs(hi) * TWO**-44 else []
        values = zip(*(column.rationals() for column in owner.rows.taken(crossing).columns), strict=True)
        rows = [dict(zip(owner.symbols, row, strict=True)) for row in values]
        if len(rows) > 2 and owner.stretches is None and owner.rows.size > 8 * MOST_CUTS:
            counts = [1] * len(rows) if owner.counts is None else owner.counts[crossing].tolist()
            self._lay_window(env, variable, lo, hi, list(zip(rows, counts, strict=True)))
        found = (_root(test, env | row, variable, lo, hi) for row in rows for test, _ in tests)
        return [x for x in found if x.is_finite()]

    def _lay_window(self, env: Env, variable: sp.Symbol, lo: Ball, hi: Ball, rows: list[tuple[Env, int]]) -> None:
        fixed, bits = {s: env[s] for s in self.owner.parameters if s != variable}, self.owner.bits_needed()
        if (variable, fixed) != (self.variable, self.fixed) or len(self.windows) > MOST_WINDOWS:
            self.variable, self.fixed, self.windows = variable, fixed, []

        def smooth(point: Point, bits: int) -> tuple[Ball, Ball]:
            value, scale = self.owner.in_full(there := {**fixed, variable: point[0]}, bits)
            return value - self._sum(rows, there), scale

        patch = fitted(smooth, [(((lo + hi) / 2).mid(), ((hi - lo) / 2).mid())], bits)
        if patch is not None:
            apart = [window for window in self.windows if not lo <= window.lo < hi]
            self.windows = sorted([*apart, _Window(lo, patch, rows)], key=operator.itemgetter(0))

    def _sum(self, rows: list[tuple[Env, int]], env: Env) -> Number:
        return sum((self.owner.body.value(env | row) * count for row, count in rows), ZERO)

    def value(self, env: Env, bits: int) -> Ball | None:
        """The whole sum, if the point lies in a window."""
        if not self.windows or not all(env[symbol] == value for symbol, value in self.fixed.items()):
            return None
        x = ball(env[self.variable])
        _, patch, rows = self.windows[bisect_right(self.windows, x, key=operator.itemgetter(0)) - 1]
        found = patch.value((x,)) if patch.bits >= bits else None
        return None if found is None else found + self._sum(rows, env)


def _root(test: Node, env: dict[Any, fmpq], variable: sp.Symbol, lo: Ball, hi: Ball) -> Ball:
    def at(x: Ball) -> Ball:
        return ball(balls.real(test.value({**env, variable: x})))

    low, high = sorted((Sample(x, at(x)) for x in (lo, hi)), key=lambda end: end.y.mid())
    return narrow_sign_change(at, low, high, ctx.prec - 8)[1].x if low.y < 0 < high.y else NAN
