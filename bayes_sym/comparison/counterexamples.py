"""The search for a point at which a formula is positive."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice, pairwise

from bayes_sym import numerics
from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.expr import E, Expr, Sum, Symbol, number
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.comparison.inequalities import FAILURES, rational_polynomial
from bayes_sym.comparison.ranges import Point, by_name, inner_points, listed, sign_at, span
from bayes_sym.engine.regions import between
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.results.setting import at, facts_at

MOST_POINTS = {False: 400, True: 40}  # by whether each takes a quadrature
SECONDS = 3  # of processor time, after which no further point is begun
RANDOM_POINTS = 8
GRID = 48
_ODDS = (1, 2, 3, 4, 9, 30, 99, 999, 10**6 - 1, 10**12 - 1)
_SHARES = [number(Fraction(top, odds + 1)) for odds in _ODDS for top in (odds, 1)]
_OFFSETS = [side * Fraction(size) for size in ("0", "1", "1/10", "2", "1/1000") for side in (1, -1)]


def positive_at(expr: Expr, symbols: frozenset[Symbol], first: Sequence[Symbol]) -> Iterator[Point]:
    """Points that the current facts allow, the simplest first, at which a formula is certainly positive.

    Each gives a value to all the `symbols`. The search moves along each of them in turn, starting with the `first`.
    """
    known = facts.current()
    wanted = symbols.union(expr.free, *(condition.expr.free for condition in known.conditions))
    formula, seen, spent = to_sympy(expr), [], 0.0
    for point in islice(_trials(expr, [*by_name(wanted.difference(first)), *first]), MOST_POINTS[is_open(expr)]):
        if point in seen or not _is_allowed(point, known):
            continue
        seen.append(point)
        started = time.thread_time()
        if sign_at(formula, point) == 1:
            yield point
        if (spent := spent + time.thread_time() - started) > SECONDS:
            return


def is_clearly_negative(expr: Expr) -> bool:
    """Whether a function of one bounded symbol is, at each point of a grid, further below zero than it varies."""
    if len(expr.free) != 1:
        return False
    (variable, discrete), lo, hi = limits = span(*expr.free)
    if discrete or lo is None or hi is None or lo.free or hi.free:
        return False
    shares = [_SHARES[-1], *(number(Fraction(step, GRID)) for step in range(1, GRID)), _SHARES[-2]]
    formula = to_sympy(expr)
    try:
        values = [numerics.evaluate(formula, 5, {variable.source: to_sympy(between(limits, s))}) for s in shares]
    except BayesSymError:
        return False
    return all(max(pair) + abs(pair[0] - pair[1]) < 0 for pair in pairwise(values))


def _is_allowed(point: Point, known: facts.Facts) -> bool:
    try:
        rest, on_boundary = facts_at(known, point, frozenset())
    except BayesSymError:
        return False
    return not on_boundary and all(rest.sign(c.expr) & c.signs and not c.expr.free for c in rest.conditions)


def _trials(expr: Expr, symbols: list[Symbol]) -> Iterator[Point]:
    known = facts.current()
    simple = [point for point in inner_points(symbols) if _is_allowed(point, known)]
    starts = chain(simple[:1], sampling.points(symbols, known, RANDOM_POINTS if len(symbols) > 1 or not simple else 0))
    for start in starts:
        yield start
        for symbol in reversed(symbols):
            if symbol in expr.free:
                yield from ({**start, symbol: value} for value in _along(expr, symbol, start, known))


def _along(expr: Expr, symbol: Symbol, start: Point, known: facts.Facts) -> list[Expr]:
    """Values across the range of one symbol, when the others stay at a point."""
    others = {other: value for other, value in start.items() if other is not symbol}
    with facts.under(known.without(*others)):
        facts.learn(*(at(condition, others) for condition in known.conditions if symbol in condition.expr.free))
        limits = span(symbol)
        if limits.lo is None and limits.hi is None:
            grid = [number(side * odds) for odds in (0, *_ODDS) for side in (1, -1)]
        else:
            grid = listed(limits) or [*filter(None, limits[1:]), *(between(limits, share) for share in _SHARES)]
        marks: list[Fraction] = []
        with suppress(*FAILURES):
            marks = sorted(set(_landmarks(substitute(expr, others), symbol)))
    middles = [(low + high) / 2 for low, high in pairwise(marks)]
    special = [*middles, *(mark + offset for offset in _OFFSETS for mark in marks)]
    whole = limits.axis.discrete
    return list(dict.fromkeys([*grid, *(number(round(value) if whole else value) for value in special)]))


def _landmarks(expr: Expr, symbol: Symbol) -> Iterator[Fraction]:
    """Numbers close to the roots of every polynomial within a formula: its sign may change only briefly near them."""
    for base, exponent in expr.factors.items():
        exact = rational_polynomial(base.expr, symbol) if isinstance(base, Sum) and symbol in base.free else None
        if exact is not None:
            for (low, high), _ in exact.intervals(eps=Fraction(1, 10**9)):
                yield Fraction(*map(int, ((low + high) / 2).as_numer_denom())).limit_denominator(10**9)
        elif symbol in base.free:
            yield from (mark for child in polynomial.children(base) for mark in _landmarks(child, symbol))
        if base is E:
            yield from _landmarks(exponent, symbol)
