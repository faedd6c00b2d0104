"""Thresholds that have no formula. The model says what shape the region has, and a search finds its ends."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import Expr, Rational, Symbol, dummy, number
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.signs import NEGATIVE, NONZERO, POSITIVE
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.comparison.inequalities import signs_of
from bayes_sym.comparison.ranges import span
from bayes_sym.decisions.crossings import root_by_pieces
from bayes_sym.engine.deferred import root
from bayes_sym.engine.regions import Axis, Limits
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import NumericalError
from bayes_sym.hypotheses.region import Region, constant
from bayes_sym.hypotheses.roots import Bracketed, as_constant
from bayes_sym.hypotheses.shapes import Shape
from bayes_sym.numerics import evaluate

FARTHEST = 2**128  # a search that gets there gives up
NARROWEST = Fraction(1, 2**40)  # the relative width to which a peak is located
MOST_LISTED = 200  # values of a discrete statistic that are tried one by one, where the model gives no shape
MONOTONE = "The likelihood ratio is monotone, and so is the posterior probability: there is one threshold"
SLOPE = "The posterior probability is monotone in the statistic: there is one threshold"
UNIMODAL = "In an exponential family the posterior probability of an interval has one peak: there are two thresholds"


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
        return self.gap.free <= self.statistic.free and not any(end.free for end in ends)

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
        lo, hi = (end and _just_inside(end, side) for end, side in zip(self.limits[1:], (1, -1), strict=True))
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
        limits = Limits(Axis(point), lo, hi)
        fixed = (None if end is None or statistics_in(end.free - rising.free) else end for end in (lo, hi))
        found = root_by_pieces(rising, Limits(Axis(point), *fixed)) if kinks(rising, point) and not whole else None
        return (root(rising, limits) if found is None else found) * mirror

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
        found = Bracketed(to_sympy(formula := self._root(first, last, direction)))
        value = found.to_digits(20)
        for end, side in ((lo, 1), (hi, -1)):
            if end is not None and abs(value - end) <= abs(value) / 10**19:
                return side == direction
        return as_constant(found, self.gap, self.statistic) if is_open(formula) else formula

    def _unimodal(self, side: int) -> Region:
        """The accepted values make an interval if `side` is 1, and otherwise the rejected ones do."""
        (lo, hi), whole, odds = self._ends(), self.limits.axis.discrete, self._function(self.odds())
        bracket = _Bracket(lo, hi, whole)
        for point in bracket:
            if bool(self._gap_at(point) > 0) == (side > 0):
                break
            step = 1 if whole else Fraction(bracket.width(point), 2**12)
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


def _just_inside(end: Expr, side: int) -> Rational:
    """A rational number in the place of an end such as 6 log 2."""
    if end.number is not None:
        return end.number
    near = Fraction(str(evaluate(to_sympy(end), 30)))
    return near + side * abs(near) / 10**25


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
        step = 2
        while not self.whole and 0 in (self.lo, self.hi):  # the scale is not known yet
            if step > FARTHEST:
                return
            yield Fraction(self.lo + self.hi, step)
            step *= max(2, step // 256)
        while self.hi - self.lo > (1 if self.whole else max(abs(self.lo), abs(self.hi)) * NARROWEST):
            if self.lo < 0 < self.hi and not self.whole:
                yield 0
                yield from self
                return
            yield (self.lo + self.hi) // 2 if self.whole else Fraction(self.lo + self.hi, 2)
