"""The range of a symbol under the current facts, points inside it, and where a formula is smooth."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

import sympy as sp

from bayes_sym import numerics
from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import HALF, Expr, PoleError, Symbol, number
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Generic
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import ANY, NIL, NONNEGATIVE, NONPOSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.regions import Axis, Limits, between, project
from bayes_sym.vectors.invariants import holding
from bayes_sym.vectors.matrix import identity, pick

Point = dict[Symbol, Expr]

MOST_LISTED = 64
SHARES = (HALF, number(Fraction(1, 3)), number(Fraction(3, 4)))  # of a range, for the points inside it


def by_name(symbols: Iterable[Symbol]) -> list[Symbol]:
    return sorted(symbols, key=lambda symbol: symbol.key)


def scalars_in(expr: Expr) -> list[Symbol]:
    """The symbols and statistics of a formula, without the vectors that those statistics are taken of."""
    return by_name(symbol for symbol in expr.free if not isinstance(symbol, Generic) and not symbol.source.is_Matrix)


def beyond(known: Facts, given: Facts) -> tuple[Condition, ...]:
    """What some facts add to those given."""
    return simplified([condition for condition in known.conditions if condition not in given.conditions], given)


def box(symbols: Sequence[Symbol]) -> tuple[list[Limits], list[Condition]]:
    """Nested limits that hold every allowed value of the symbols, and the facts that they do not express."""
    known = facts.current()
    own = [Condition(s.expr, s.signs) for s in symbols if s.signs != ANY and s not in known.ranged]
    stated = [condition for condition in known.conditions if not condition.expr.free.isdisjoint(symbols)]
    sides = [Condition(c.expr, signs) for c in stated if c.signs == NIL for signs in (NONNEGATIVE, NONPOSITIVE)]
    limits, others = project([Axis(s, known.is_integer(s.expr)) for s in symbols], [*stated, *sides, *own])
    with facts.under(known.without(*symbols).given(*(c for c in (*stated, *own) if c not in others))):
        return limits, [c for c in others if c.expr.free.isdisjoint(symbols) or not facts.decide(c)]


def span(symbol: Symbol) -> Limits:
    return box([symbol])[0][0]


def listed(limits: Limits) -> list[Expr] | None:
    """All the values in a range, if they are few."""
    axis, lo, hi = limits
    gaps = (hi - lo).integer if lo and hi else None
    if lo is None or gaps is None or gaps >= (MOST_LISTED if axis.discrete else 1):
        return None
    return [lo + step for step in range(gaps + 1)]


def _matrix_like(symbol: Symbol, value: Expr) -> Expr:
    """A multiple of the identity for a square matrix symbol, and else one value in every entry."""
    rows, cols = map(from_sympy, symbol.source.shape)
    return holding(identity(rows) * (1 + value) if rows is cols else pick(rows) @ pick(cols).T * value)


def inner_points(symbols: Sequence[Symbol]) -> list[Point]:
    """A few values within the ranges of the symbols, as formulas in the others. Further facts may rule them out."""
    limits, points = box(symbols)[0], []
    for turn in range(len(SHARES)):
        point: Point = {}
        with facts.under(facts.current().without(*symbols)), suppress(PoleError, NotRealError):
            for index, (axis, *ends) in enumerate(limits):
                lo, hi = (end and substitute(end, point) for end in ends)
                value = between(Limits(axis, lo, hi), SHARES[turn * (index + 1) % len(SHARES)])
                point[axis.variable] = _matrix_like(axis.variable, value) if axis.variable.source.is_Matrix else value
            points.append(point)
    for axis, *ends in limits[-1:]:
        if axis.discrete and points:
            with suppress(PoleError, NotRealError):
                points += [{**points[0], axis.variable: substitute(end, points[0])} for end in ends if end]
    return points


def sign_at(formula: sp.Expr, point: Point) -> int | None:
    """1, -1 or 0, if that is certain."""
    return numerics.sign(formula, {symbol.source: to_sympy(value) for symbol, value in point.items()})
