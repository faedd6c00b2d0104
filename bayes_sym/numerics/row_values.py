"""A SymPy expression at every row of a table at once, in doubles with a bound on the error."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from flint import arb, ctx

from bayes_sym.numerics.balls import Ball, ball
from bayes_sym.numerics.nodes import Env, Node
from bayes_sym.numerics.pairs import DOUBLE, SINGLE, SLACK, TINY, Pair, Single, selected
from bayes_sym.numerics.precision import check_time, time_limit, working
from bayes_sym.numerics.rows import Array, Numbers, Rows

Step: TypeAlias = tuple[Any, tuple[int, ...]]  # a head, and the steps that give its arguments

BLOCK = 12_000  # rows that are worked on together, in the processor's cache
MOST_KEPT = 200_000  # rows, up to which what is free of parameters is worked out only once
LARGEST_SQUARED = 64  # the highest power that is taken by multiplying
UNKNOWN = Pair(np.float64(0), None, np.float64(np.inf))
_RELATIONS = {sp.Lt: operator.lt, sp.Le: operator.le, sp.Gt: operator.gt, sp.Ge: operator.ge}
_RELATIONS |= {sp.Eq: operator.eq, sp.Ne: operator.ne}
_EXPONENTIAL = (sp.cosh, sp.sinh, sp.tanh, sp.coth, sp.atanh)


class Program:
    """The steps that give an expression from the columns and from constants, the largest parts without a column.

    A float in a column stands for any number within the relative `slack` of it.
    """

    def __init__(
        self, expr: sp.Basic, symbols: Sequence[sp.Symbol], rows: Rows, counts: Array = None, slack: float = 0.0
    ) -> None:
        self.symbols, self.rows, self.counts, self.slack = list(symbols), rows, counts, slack
        self.steps: list[Step] = []
        self.fixed: list[bool] = []  # whether a step is free of other symbols
        self._places: dict[sp.Basic, int] = {}
        self._kept: dict[tuple[Single, int, int], Pair] = {}
        self._place(expr)

    def _place(self, expr: Any) -> int:
        if expr not in self._places:
            if isinstance(expr, _EXPONENTIAL):
                return self._place(expr.rewrite(sp.log if isinstance(expr, sp.atanh) else sp.exp, deep=False))
            step = self._step(expr)
            self._places[expr] = len(self.steps)
            self.steps.append(step)
            self.fixed.append(expr.free_symbols <= set(self.symbols))
        return self._places[expr]

    def _step(self, expr: Any) -> Step:
        from bayes_sym.numerics.lowering import lower

        if expr in self.symbols:
            return self.rows.columns[self.symbols.index(expr)], ()
        if expr.free_symbols.isdisjoint(self.symbols):
            return lower(expr), ()
        if expr.is_Pow and expr.exp.is_Integer and 0 < abs(expr.exp) <= LARGEST_SQUARED:
            return int(expr.exp), (self._place(expr.base),)
        if expr.is_Pow:
            exponent = sp.Mul(expr.exp, sp.log(expr.base, evaluate=False), evaluate=False)
            return sp.exp, (self._place(exponent),)
        if isinstance(expr, sp.log) and isinstance(expr.args[0], sp.gamma):
            return sp.loggamma, (self._place(expr.args[0].args[0]),)
        if expr.is_Mul and expr.args[0] is sp.S.NegativeOne:
            return operator.neg, (self._place(sp.Mul(*expr.args[1:], evaluate=False)),)
        if expr.is_Piecewise:
            return sp.Piecewise, tuple(self._place(part) for branch in expr.args for part in branch.args)
        if not all(isinstance(arg, sp.Expr | sp.logic.boolalg.Boolean) for arg in expr.args):
            return None, ()
        return type(expr), tuple(map(self._place, expr.args))

    def blocks(self, arithmetic: Single, env: Env) -> Iterator[tuple[slice, Pair]]:
        """The values, a block of rows at a time. NumPy's warnings should be off."""
        with working(max(ctx.prec, 128)):
            values = {k: head.value(env) for k, (head, _) in enumerate(self.steps) if isinstance(head, Node)}
            constants = {k: _constant(arithmetic, value) for k, value in values.items()}
        for start in range(0, self.rows.size, BLOCK):
            check_time()
            block, found = slice(start, start + BLOCK), list[Pair]()
            for k, (head, args) in enumerate(self.steps):
                value = constants.get(k) or self._kept.get((arithmetic, start, k))
                if value is None:
                    if isinstance(head, Numbers):
                        value = _column(arithmetic, head, block, self.slack)
                    else:
                        value = _applied(arithmetic, head, args, found)
                    if self.fixed[k] and self.rows.size <= MOST_KEPT and not self.fixed[-1]:
                        self._kept[arithmetic, start, k] = value
                found.append(value)
            yield block, found[-1]

    def total(self, arithmetic: Single, env: Env) -> tuple[Ball, Ball]:
        """The sum over the rows, and roughly that of the absolute values."""
        total, size = arb(0), arb(0)
        with np.errstate(all="ignore"), working(max(ctx.prec, 128)):
            for block, value in self.blocks(arithmetic, env):
                if np.ndim(value.hi) == 0:
                    return arb.nan(), size
                if self.counts is not None:
                    value = arithmetic.multiply(value, Pair(self.counts[block].astype(np.float64)))
                more, larger = arithmetic.total(value)
                total, size = total + more, size + larger
                if not total.is_finite():
                    break
        return total, size

    def bounds(self, arithmetic: Single, env: Env) -> tuple[Array, Array]:
        """Doubles below and above each value."""
        lo, hi = np.empty(self.rows.size), np.empty(self.rows.size)
        with np.errstate(all="ignore"):
            for block, value in self.blocks(arithmetic, env):
                plain = value.shifted()
                spread = plain.spread() * SLACK
                spread = np.where(spread == 0, 0.0, spread + np.abs(plain.hi) * SINGLE.unit)
                lo[block], hi[block] = plain.hi - spread, plain.hi + spread
        return lo, hi


def bounds(expr: sp.Expr, symbols: Sequence[sp.Symbol], rows: Rows, slack: float = 0.0) -> tuple[Array, Array]:
    """Doubles below and above a function of the columns, at each row; nan or infinite where there are none."""
    with time_limit(np.inf):
        return Program(expr, symbols, rows, slack=slack).bounds(SINGLE, {})


def _constant(arithmetic: Single, value: Any) -> Pair:
    if isinstance(value, bool):
        return Pair(np.float64(value))
    return arithmetic.constant(value) if type(value := ball(value)) is arb and value.is_finite() else UNKNOWN


def _column(arithmetic: Single, column: Numbers, block: slice, slack: float) -> Pair:
    values = column.numerators[block]
    if column.kind == "f":
        return Pair(values, None, np.abs(values) * slack if slack else None)
    if not 2**-900 < column.height < 2**900:
        return UNKNOWN if column.height else Pair(values.astype(np.float64))
    hi = values.astype(np.float64)
    if column.kind == "i" and column.height <= 2**53:
        found = Pair(hi)
    elif arithmetic is SINGLE:
        found = Pair(hi, None, np.abs(hi) * SINGLE.unit + TINY)
    else:
        lo = np.array([float(x - Fraction(y)) for x, y in zip(values.tolist(), hi.tolist(), strict=True)])
        found = Pair(hi, lo, np.abs(hi) * DOUBLE.unit + TINY)
    return found if column.denominator == 1 else arithmetic.multiply(found, _unit(arithmetic, column.denominator))


@lru_cache(16)
def _unit(arithmetic: Single, denominator: int) -> Pair:
    with working(160):
        return arithmetic.constant(1 / arb(denominator))


def _applied(arithmetic: Single, head: Any, places: tuple[int, ...], found: list[Pair]) -> Pair:
    args = [found[place] for place in places]
    if isinstance(head, int):
        return _power(arithmetic, args[0], head)
    if head in _RELATIONS:
        gap = arithmetic.add(args[0], -args[1])
        certain = (np.abs(gap.hi) > 2 * gap.spread()) | (gap.spread() == 0)
        return Pair(1.0 * _RELATIONS[head](gap.hi, 0), None, np.where(certain, 0.0, np.inf))
    if head in _OPERATIONS:
        return _OPERATIONS[head](arithmetic, *args)
    return _by_scipy(head, args) if arithmetic is SINGLE else UNKNOWN


def _power(arithmetic: Single, base: Pair, index: int) -> Pair:
    if index < 0:
        return arithmetic.reciprocal(_power(arithmetic, base, -index))
    if index == 1:
        return base
    half = _power(arithmetic, base, index // 2)
    square = arithmetic.multiply(half, half)
    return arithmetic.multiply(square, base) if index % 2 else square


def _piecewise(_: Single, *parts: Pair) -> Pair:
    found = UNKNOWN
    for value, truth in zip(parts[-2::-2], parts[::-2], strict=True):
        found = selected(truth.hi > 0, value, found)
        found = found if truth.error is None else selected(truth.error == 0, found, UNKNOWN)
    return found


def _larger(arithmetic: Single, a: Pair, b: Pair) -> Pair:
    a, b = a.shifted(), b.shifted()
    gap = arithmetic.add(a, -b)
    chosen = selected(gap.hi > 0, a, b)
    doubt = np.where(np.abs(gap.hi) > 2 * gap.spread(), 0.0, 4 * gap.spread())
    return chosen._replace(error=doubt if chosen.error is None else chosen.error + doubt)


def _truth(combine: Callable[[Sequence[Array]], Array]) -> Callable[..., Pair]:
    return lambda _, *truths: Pair(combine([t.hi for t in truths]), None, sum(t.spread() for t in truths))


def _by_scipy(head: Any, args: list[Pair]) -> Pair:
    from bayes_sym.numerics.doubles import OPERATIONS, wide

    if head not in OPERATIONS:
        return UNKNOWN
    errors = (np.where(arg.spread() == 0, 0.0, arg.spread() / np.abs(arg.hi)) for arg in args)
    wides = (wide(a.hi, error, 0.0 if a.shift is None else a.shift) for a, error in zip(args, errors, strict=True))
    mantissa, shift, error = OPERATIONS[head](*wides)
    return Pair(mantissa, None, np.abs(mantissa) * error * 2, np.where(mantissa == 0, 0.0, shift))


_OPERATIONS: Mapping[Any, Callable[..., Pair]] = {
    sp.Add: lambda arithmetic, *terms: reduce(arithmetic.add, terms),
    sp.Mul: lambda arithmetic, *factors: reduce(arithmetic.multiply, factors),
    operator.neg: lambda _, a: -a,
    sp.exp: lambda arithmetic, a: arithmetic.exp(a),
    sp.log: lambda arithmetic, a: arithmetic.log(a),
    sp.Abs: lambda _, a: a.scaled(np.copysign(1.0, a.hi)),
    sp.Max: lambda arithmetic, *args: reduce(lambda a, b: _larger(arithmetic, a, b), args),
    sp.Min: lambda arithmetic, *args: reduce(lambda a, b: -_larger(arithmetic, -a, -b), args),
    sp.Piecewise: _piecewise,
    sp.And: _truth(lambda truths: reduce(np.minimum, truths)),
    sp.Or: _truth(lambda truths: reduce(np.maximum, truths)),
    sp.Not: _truth(lambda truths: 1 - truths[0]),
}
