"""Regions: variables under constraints, and the limits that these come to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import HALF, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import ceiling, floor
from bayes_sym.algebra.piecewise import maximum, minimum
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE, flipped


class Axis(NamedTuple):
    """A variable that is integrated, or summed over the integers."""

    variable: Symbol
    discrete: bool = False

    def beyond(self, gap: Expr) -> Condition:
        """That a gap between two limits leaves room for the variable."""
        return Condition(gap, NONNEGATIVE if self.discrete else POSITIVE)

    def within(self, lo: Expr | None, hi: Expr | None) -> tuple[Condition, ...]:
        value = self.variable.expr
        return (
            *(() if lo is None else (self.beyond(value - lo),)),
            *(() if hi is None else (self.beyond(hi - value),)),
        )


class Limits(NamedTuple):
    """An axis between two ends; None is infinite."""

    axis: Axis
    lo: Expr | None
    hi: Expr | None


def end_of(axis: Axis, root: Expr, signs: int) -> Expr:
    """The first or last value of the variable at which its distance from `root` has one of these signs."""
    if not axis.discrete:
        return root
    if signs & POSITIVE:
        return ceiling(root) if signs & NIL else floor(root) + 1
    return floor(root) if signs & NIL else ceiling(root) - 1


def as_bound(condition: Condition, axis: Axis) -> tuple[bool, Expr] | None:
    """Whether a linear condition bounds the variable from above, and where."""
    expr, signs = facts.current().reduced(condition)
    line = polynomial.linear(expr, axis.variable)
    if line is None or signs in (NIL, NONZERO) or (slope := facts.sign(line[1])) not in (POSITIVE, NEGATIVE):
        return None
    signs = signs if slope == POSITIVE else flipped(signs)
    return bool(signs & NEGATIVE), end_of(axis, -line[0] / line[1], signs)


def project(axes: Sequence[Axis], constraints: Iterable[Condition]) -> tuple[list[Limits], list[Condition]]:
    """Nested limits, outermost first, and the constraints that they do not express.

    The latter include what must hold of other symbols for the region not to be empty.
    """
    pending, limits, left = list(constraints), [], []
    outside = facts.current().without(*(axis.variable for axis in axes))
    outside = outside.with_axes(axes)
    for axis in reversed(axes):
        mine = [c for c in pending if axis.variable in c.expr.free]
        pending = [c for c in pending if c not in mine]
        with facts.under(outside.given(*pending)):
            bounds = {condition: as_bound(condition, axis) for condition in mine}
            left += [condition for condition, bound in bounds.items() if bound is None]
            lows, highs = ([b[1] for b in bounds.values() if b and b[0] == upper] for upper in (False, True))
            gaps = (axis.beyond(high - low) for low in lows for high in highs)
            pending += [gap for gap in gaps if not facts.decide(gap)]
            limits.append(Limits(axis, maximum(*lows) if lows else None, minimum(*highs) if highs else None))
    return limits[::-1], left + pending


def between(limits: Limits, share: Expr = HALF) -> Expr:
    """A value inside a range, further along it for a greater `share` between 0 and 1."""
    axis, lo, hi = limits
    step = share / (1 - share)
    if lo is None:
        value = 2 * share - 1 if hi is None else hi - 1 / step
    else:
        value = lo + step if hi is None else lo + (hi - lo + axis.discrete) * share
    return floor(value) if axis.discrete else value
