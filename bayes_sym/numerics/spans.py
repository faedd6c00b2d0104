"""Bounds on a function and its gradient over many boxes at once, in doubles. NumPy's warnings should be off.

Arrays have an axis for the boxes and one for the rows of the data; a gradient has one for the coordinates in front.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import special

from bayes_sym.numerics.rows import Array

ROUNDING = 2.0**-50
LOST = 2.0**-10  # the relative error at which a sum has no value


class Span(NamedTuple):
    """Where both ends are one array, it is a point, and costs half as much."""

    lo: Array
    hi: Array

    def through(self, rising: Callable[[Array], Array]) -> Span:
        return point(rising(self.lo)) if self.lo is self.hi else Span(rising(self.lo), rising(self.hi))

    def plus(self, other: Span) -> Span:
        are_points = self.lo is self.hi and other.lo is other.hi
        return point(self.lo + other.lo) if are_points else Span(self.lo + other.lo, self.hi + other.hi)

    def times(self, other: Span) -> Span:
        return _around([x * y for x in self._ends() for y in other._ends()])

    def hull(self, other: Span) -> Span:
        return Span(np.minimum(self.lo, other.lo), np.maximum(self.hi, other.hi))

    def within(self, other: Span) -> Span:
        return Span(np.fmax(self.lo, other.lo), np.fmin(self.hi, other.hi))

    def widened(self) -> Span:
        """With an infinite end for each that is unknown."""
        return self.within(EVERYTHING)

    def size(self) -> Span:
        if self.lo is self.hi:
            return point(np.abs(self.lo))
        return Span(np.maximum(np.maximum(self.lo, -self.hi), 0.0), np.maximum(-self.lo, self.hi))

    def power(self, index: float) -> Span:
        if index == 1:
            return self
        found = _around([x**index for x in (self if index % 2 == 1 else self.size())._ends()])
        is_through_pole = index < 0 and index % 2 == 1 and np.any(around := (self.lo <= 0) & (self.hi >= 0))
        return _where(around, EVERYTHING, found) if is_through_pole else found

    def sine(self, phase: float) -> Span:
        found = _around([np.sin(x + phase) for x in self._ends()])
        if self.lo is self.hi:
            return found
        first, last = ((x + phase) / (2 * np.pi) for x in self)
        has_trough, has_crest = (~(np.floor(last - turn) < first - turn) for turn in (0.75, 0.25))
        return Span(np.where(has_trough, -1.0, found.lo), np.where(has_crest, 1.0, found.hi))

    def _ends(self) -> tuple[Array, ...]:
        return (self.lo,) if self.lo is self.hi else self


def point(x: Array) -> Span:
    return Span(x, x)


def _around(values: list[Array]) -> Span:
    """The least and the greatest. Zero times infinity does not count."""
    return point(values[0]) if len(values) == 1 else Span(reduce(np.fmin, values), reduce(np.fmax, values))


def _where(condition: Array, a: Span, b: Span) -> Span:
    return Span(np.where(condition, a.lo, b.lo), np.where(condition, a.hi, b.hi))


EVERYTHING, NIL = Span(-np.inf, np.inf), point(np.float64(0))


class Jet(NamedTuple):
    value: Span
    centre: Array  # the value at the middle of the box
    slope: Span = NIL

    def chained(self, value: Span, centre: Array, derivative: Callable[[], Span]) -> Jet:
        return Jet(value, centre, NIL if self.slope is NIL else self.slope.times(derivative()))


def constant(x: Array) -> Jet:
    return Jet(point(x), x)


def _total(spans: list[Span]) -> Span:
    return reduce(Span.plus, [span for span in spans if span is not NIL] or [NIL])


def add(radii: Array | None, *terms: Jet) -> Jet:
    """A sum. Where its terms cancel, the mean value theorem bounds it better than their own bounds do."""
    value, slope = _total([term.value for term in terms]), _total([term.slope for term in terms])
    centre = sum(term.centre for term in terms)
    noise = sum(np.abs(term.centre) for term in terms) * ROUNDING
    noise = np.where(noise < np.inf, noise, 0.0)
    centre = np.where(noise > 1 + np.abs(centre) * LOST, np.nan, centre) if np.max(noise) > 1 else centre
    if radii is None or sum(term.slope is not NIL for term in terms) < 2:
        return Jet(value, centre, slope)
    reach = (slope.size().hi * radii).sum(axis=0)
    lo, hi = value.within(Span(centre - reach, np.where(centre > -np.inf, centre + reach, np.inf)))
    return Jet(Span(lo - np.minimum(noise, np.where(lo >= 0, lo, np.inf)), hi + noise), centre, slope)


def multiply(*factors: Jet) -> Jet:
    def pair(a: Jet, b: Jet) -> Jet:
        slopes = [p.slope.times(q.value) for p, q in ((a, b), (b, a)) if p.slope is not NIL]
        return Jet(a.value.times(b.value), a.centre * b.centre, _total(slopes))

    return reduce(pair, sorted(factors, key=lambda factor: factor.slope is not NIL))


def power(index: float, a: Jet) -> Jet:
    centre = (a.centre if index % 1 == 0 else np.abs(a.centre)) ** index
    return a.chained(a.value.power(index), centre, lambda: a.value.power(index - 1).times(point(index)))


def exp(a: Jet) -> Jet:
    value = a.value.through(np.exp)
    return a.chained(value, np.exp(a.centre), lambda: value)


def log(a: Jet) -> Jet:
    """Of the absolute value."""
    return a.chained(a.value.size().through(np.log), np.log(np.abs(a.centre)), lambda: a.value.power(-1))


def absolute(a: Jet) -> Jet:
    return a.chained(a.value.size(), np.abs(a.centre), lambda: a.value.through(np.sign))


def logistic(a: Jet) -> Jet:
    def derivative() -> Span:
        return Span(*a.value.size().through(lambda x: special.expit(x) * special.expit(-x))[::-1])

    return a.chained(a.value.through(special.expit), special.expit(a.centre), derivative)


def sine(phase: float, a: Jet) -> Jet:
    return a.chained(a.value.sine(phase), np.sin(a.centre + phase), lambda: a.value.sine(phase + np.pi / 2))


def log_sum(radii: Array | None, *logs: Jet) -> Jet:
    """The logarithm of a sum, from those of its terms."""

    def pair(a: Jet, b: Jet) -> Jet:
        lo = np.logaddexp(a.value.lo, b.value.lo)
        value = point(lo) if radii is None else Span(lo, np.logaddexp(a.value.hi, b.value.hi))
        if a.slope is NIL and b.slope is NIL:
            return Jet(value, np.logaddexp(a.centre, b.centre))
        gap = add(radii, a, multiply(constant(-1.0), b)).value
        shares = (each.through(special.expit) for each in (gap, gap.times(point(-1.0))))
        slope = _total([term.slope.times(share) for term, share in zip((a, b), shares, strict=True)])
        slope = slope if radii is None else slope.within(a.slope.hull(b.slope))
        return Jet(value, np.logaddexp(a.centre, b.centre), slope)

    return reduce(pair, logs)


def select(jumps: bool, test: Jet, a: Jet, b: Jet) -> Jet:
    """`a` where the test is positive, and `b` elsewhere."""
    always, never = test.value.lo > 0, test.value.hi <= 0
    either = Jet(a.value.hull(b.value), None, a.slope.hull(b.slope).plus(_across(test) if jumps else NIL))
    value, slope = (_where(always, a[k], _where(never, b[k], either[k])) for k in (0, 2))
    is_fixed = all(jet.slope is NIL for jet in (test, a, b))
    return Jet(value, np.where(test.centre > 0, a.centre, b.centre), NIL if is_fixed else slope)


def _across(test: Jet) -> Span:
    """The slope of a jump: unbounded in each coordinate that moves the test."""
    return _where((test.slope.lo == 0) & (test.slope.hi == 0), NIL, EVERYTHING)


def staircase(rising: Callable[[Array], Array], a: Jet) -> Jet:
    """A function that is level between its jumps."""
    value = a.value.through(rising)
    return Jet(value, rising(a.centre), NIL if a.slope is NIL else _where(value.lo == value.hi, NIL, _across(a)))


def sampled(function: Callable[..., Array], *args: Jet) -> Jet:
    """Any other function, from its values where one argument is at its ends or nearest to 0.

    That is right if the function and its slope are monotone on each side of 0, as most special functions are.
    """
    centres = [arg.centre for arg in args]
    value, slopes = point(centre := function(*centres)), []
    for place, arg in enumerate(args):
        if arg.slope is NIL:
            continue
        stops = [arg.value.lo] if arg.value.lo is arg.value.hi else [*arg.value, np.clip(0.0, *arg.value)]
        nudges = [np.abs(x) * 1e-6 + 1e-12 for x in stops]
        heights, nudged = (
            [function(*centres[:place], x + h * k, *centres[place + 1 :]) for x, h in zip(stops, nudges, strict=True)]
            for k in (0, 1)
        )
        value = value.plus(_strictly_around([y - centre for y in heights]))
        rises = [(after - y) / h for y, after, h in zip(heights, nudged, nudges, strict=True)]
        slopes.append(arg.slope.times(_strictly_around(rises)))
    return Jet(value, centre, _total(slopes))


def _strictly_around(values: list[Array]) -> Span:
    return _where(np.isnan(sum(values)), EVERYTHING, _around(values)) if len(values) > 1 else point(values[0])
