"""Thresholds that have no formula. The model says what shape the region has, and a search finds its ends."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ZERO, Expr, Rational, Symbol, dummy, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.indexed import is_itemwise
from bayes_sym.algebra.piecewise import conjuncts, kinks
from bayes_sym.algebra.powers import NotRealError, inside_bars, is_absolute, log
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.statistics import Statistic
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.comparison.inequalities import signs_of
from bayes_sym.comparison.ranges import span
from bayes_sym.engine.deferred import root
from bayes_sym.engine.regions import Axis, Limits, as_bound
from bayes_sym.errors import NumericalError
from bayes_sym.hypotheses.region import Region, constant
from bayes_sym.hypotheses.roots import Crossing, as_constant
from bayes_sym.laws.law import Law
from bayes_sym.numerics import evaluate
from bayes_sym.summaries.support import hull

FARTHEST = 2**128  # a search that gets there gives up
MOST_HALVINGS = 300
MOST_LISTED = 200  # values of a discrete statistic that are tried one by one, where the model gives no shape
MONOTONE = "The likelihood ratio is monotone, and so is the posterior probability: there is one threshold"
SLOPE = "The posterior probability is monotone in the statistic: there is one threshold"
UNIMODAL = "In an exponential family the posterior probability of an interval has one peak: there are two thresholds"


class Shape(NamedTuple):
    """The null's posterior probability rises (1) or falls (-1) with the statistic; if `turns`, it then turns back."""

    direction: int
    turns: bool = False


def shape_of(belief: Law, null: Condition, statistic: Symbol) -> Shape | None:
    """From the likelihood's total positivity, if there is one parameter and the null or its rest is an interval."""
    if len(belief.variables) != 1 or belief.update is None:
        return None
    [parameter], (prior, value, constraints) = belief.variables, belief.update
    if isinstance(statistic, Statistic):
        constraints = tuple(for_all(c, statistic.span) if is_itemwise(c) else c for c in constraints)
    edges = [c for c in constraints if {parameter, statistic} <= c.expr.free]
    with suppress(NoDerivativeError, NotRealError), facts.assuming(*constraints, *prior.given.conditions):
        kernel = refine(value).split(parameter)[1].split(statistic)[1]
        logarithm, signs = log(kernel), 0
        for kink in kinks(kernel, parameter, statistic):  # the second derivative of |u| is a spike
            found = polynomial.powers_of(logarithm, kink)
            if not is_absolute(kink) or not found.keys() <= {0, 1} or not facts.sign(found.get(1, ZERO)) & NONZERO:
                return None
            inner, weight = inside_bars(kink), found[1]
            signs |= facts.sign(weight * derivative(inner, parameter) * derivative(inner, statistic))
            if not (weight.free.isdisjoint((parameter, statistic)) and polynomial.linear(inner, parameter)):
                return None
            signs |= facts.sign(derivative(derivative(inner, parameter), statistic)) & NONZERO and ANY
            logarithm = found.get(0, ZERO)
        if kinks(logarithm, parameter, statistic) or polynomial.calls_in(logarithm, sp.floor):
            return None
        cross, is_smooth = derivative(derivative(logarithm, statistic), parameter), not signs and not edges
        signs = (signs | facts.sign(cross)) & ~NIL
        for edge in edges:  # an end of the support that moves with the parameter
            signs |= facts.sign(-derivative(edge.expr, parameter) * derivative(edge.expr, statistic))
        if signs not in (POSITIVE, NEGATIVE):
            return None
        is_exponential = is_smooth and parameter not in cross.split(statistic)[1].free
        direction = 1 if signs == POSITIVE else -1
        for event, side in ((null, 1), (~null, -1)):
            with facts.under(belief.own_axes(belief.stated)):
                bounded = _bounded(event, prior)
            if bounded == (True, True) and is_exponential:
                return Shape(side, turns=True)
            if bounded in ((True, False), (False, True)):
                return Shape(direction * side * (1 if bounded[0] else -1))
    return None


def _bounded(event: Condition, prior: Law) -> tuple[bool, bool] | None:
    """If the event is an interval, whether the prior may have mass below it, and above it."""
    (axis, *ends), found = hull(prior), [False, False]
    for part in conjuncts(event):
        sides = (
            [facts.nonnegative(part.expr), facts.nonnegative(-part.expr)] if part.signs == NIL else [part]
        )  # an equation bounds both ways
        for side in sides:
            if (bound := as_bound(side, axis)) is None:
                return None
            upper, end = bound[0], ends[bound[0]]
            found[upper] |= end is None or not facts.decide(
                Condition(substitute(side.expr, {axis.variable: end}), side.signs)
            )
    return found[0], found[1]


@dataclass
class Thresholds:
    """Where `gap`, the null's posterior probability less its critical value, is positive. `odds` rise with it."""

    gap: Expr
    odds: Callable[[], Expr]
    statistic: Symbol

    @cached_property
    def limits(self) -> Limits:
        return span(self.statistic)

    @property
    def is_numeric(self) -> bool:
        ends = (end for end in self.limits[1:] if end)
        return self.gap.free <= self.statistic.free and all(end.number is not None for end in ends)

    def region(self, shape: Shape | None) -> Region | None:
        with suppress(UnsolvedError, NumericalError):
            if shape is None:
                direction = self._slope()
                return self._monotone(direction)._replace(reason=SLOPE) if direction else self._listed()
            if not shape.turns:
                return self._monotone(shape.direction)
            if self.is_numeric:
                return self._unimodal(shape.direction)
        return None

    def _slope(self) -> int:
        """The sign of the gap's derivative, if it is shown to have only one."""
        if self.limits.axis.discrete or not is_smooth(self.gap, self.statistic):
            return 0
        with suppress(NoDerivativeError):
            return {POSITIVE: 1, NEGATIVE: -1}.get(signs_of(derivative(self.gap, self.statistic)) & NONZERO, 0)
        return 0

    def _function(self, expr: Expr) -> Callable[[Rational], Any]:
        point = dummy("v", real=True)
        with facts.under(facts.current().with_integers([point] * self.limits.axis.discrete)):
            formula = to_sympy(substitute(expr, {self.statistic: point.expr}))
        return lambda value: evaluate(formula, 30 if expr is not self.gap else 3, {point.source: sp.Rational(value)})

    @cached_property
    def _gap_at(self) -> Callable[[Rational], Any]:
        return self._function(self.gap)

    def _ends(self) -> tuple[Any, Any]:
        """The ends of the range, both excluded."""
        lo, hi = (end and end.number for end in self.limits[1:])
        step = int(self.limits.axis.discrete)
        return None if lo is None else lo - step, None if hi is None else hi + step

    def _monotone(self, direction: int) -> Region:
        if self.is_numeric:
            found = self._crossing(*self._ends(), direction)
            if isinstance(found, bool):
                return constant(found)
        else:
            found = self._root(self.limits.lo, self.limits.hi, direction)
        lo, hi = (found, None) if direction > 0 else (None, found)
        return Region(self.statistic.expr, lo, hi, reason=MONOTONE)

    def _root(self, lo: Expr | None, hi: Expr | None, direction: int) -> Expr:
        """The rejected value that is nearest to the accepted ones. For an integer it may lie beyond the range."""
        point, whole = dummy(str(getattr(self.statistic.source, "name", "v")), real=True), self.limits.axis.discrete
        mirror = -1 if direction > 0 and (whole or kinks(self.gap, self.statistic)) else 1  # it may stay at 0 a while
        lo, hi = (lo, hi) if mirror > 0 else (hi and -hi, lo and -lo)
        hi = hi and hi + int(whole)
        with facts.assuming(*Axis(point).within(lo, hi)):
            value = (floor(point.expr) if whole else point.expr) * mirror
            rising = substitute(self.gap, {self.statistic: value}) * direction * mirror
        return root(rising, Limits(Axis(point), lo, hi)) * mirror

    def _crossing(self, lo: Any, hi: Any, direction: int) -> Expr | bool:
        """The threshold of a monotone stretch; or, if it has none, whether all of it is accepted."""
        if self.limits.axis.discrete:
            bracket = _Bracket(lo, hi, whole=True)
            for point in bracket:
                bracket.narrow(point, beyond=bool(self._gap_at(point) > 0) != (direction > 0))
            if bracket.lo == lo or bracket.hi == hi:
                return (bracket.lo == lo) == (direction > 0)
            return number(bracket.lo if direction > 0 else bracket.hi)
        first, last = (None if end is None else number(end) for end in (lo, hi))
        found = Crossing(to_sympy(self._root(first, last, direction)))
        value = found.to_digits(20)
        for end, side in ((lo, 1), (hi, -1)):
            if end is not None and abs(value - end) <= abs(value) / 10**19:
                return side == direction
        return as_constant(found, self.gap, self.statistic)

    def _unimodal(self, side: int) -> Region:
        """The accepted values make an interval if `side` is 1, and otherwise the rejected ones do."""
        (lo, hi), whole, odds = self._ends(), self.limits.axis.discrete, self._function(self.odds())
        bracket = _Bracket(lo, hi, whole)
        for point in bracket:
            if bool(self._gap_at(point) > 0) == (side > 0):
                break
            step = 1 if whole else Fraction(bracket.width(point), 2**30)
            bracket.narrow(point, beyond=point + step != hi and (odds(point + step) - odds(point)) * side > 0)
        else:
            return constant(side < 0)
        ends = self._crossing(lo, point + whole, side), self._crossing(point - whole, hi, -side)
        first, last = (None if isinstance(end, bool) else end for end in ends)
        return Region(self.statistic.expr, first, last, outside=side < 0, reason=UNIMODAL)

    def _listed(self) -> Region:
        lo, hi = self._ends() if self.is_numeric and self.limits.axis.discrete else (None, None)
        if lo is None or hi is None or hi - lo > MOST_LISTED:
            raise UnsolvedError
        runs = [(bool(key), list(run)) for key, run in groupby(range(lo + 1, hi), lambda k: self._gap_at(k) > 0)]
        if len(runs) == 1:
            return constant(runs[0][0])
        if len(runs) > 3:
            raise UnsolvedError
        accepted, middle = runs[1]
        last = number(middle[-1] + accepted) if len(runs) == 3 else None
        reason = "Try each value of the statistic"
        return Region(self.statistic.expr, number(middle[0] - accepted), last, not accepted, reason)


@dataclass
class _Bracket:
    """An open interval, None being infinite. It yields points inside until it is too narrow to hold more."""

    lo: Any
    hi: Any
    whole: bool

    def width(self, point: Rational) -> Rational:
        return min([abs(point - end) for end in (self.lo, self.hi) if end is not None], default=1)

    def narrow(self, point: Rational, beyond: bool) -> None:
        self.lo, self.hi = (point, self.hi) if beyond else (self.lo, point)

    def __iter__(self) -> Iterator[Rational]:
        step = 1
        while self.lo is None or self.hi is None:
            if step > FARTHEST:
                raise UnsolvedError
            yield self.lo + step if self.lo is not None else self.hi - step if self.hi is not None else 0
            step *= max(2, step // 256)
        for _ in range(MOST_HALVINGS):
            if self.hi - self.lo <= (1 if self.whole else Fraction(max(abs(self.lo), abs(self.hi)), 2**50)):
                return
            yield (self.lo + self.hi) // 2 if self.whole else Fraction(self.lo + self.hi, 2)
