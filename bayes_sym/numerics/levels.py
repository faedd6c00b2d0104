"""Where a density rises and falls, and the set on which it is highest."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, ctx

from bayes_sym.errors import NumericalError, UndefinedError
from bayes_sym.numerics import balls, flanks
from bayes_sym.numerics.balancing import log_of
from bayes_sym.numerics.balls import TWO, Ball, ball, exponent, is_infinite
from bayes_sym.numerics.brackets import Sample, between, narrow_maximum
from bayes_sym.numerics.curves import ROUGH, Curve, fixed
from bayes_sym.numerics.evaluation import SECONDS, evaluate
from bayes_sym.numerics.flattening import with_marginal_peaks
from bayes_sym.numerics.landmarks import Survey
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.precision import aiming_at, check_time, state, time_limit, working
from bayes_sym.sealing import binder
from bayes_sym.special import Root

FARTHEST = 100  # octaves beyond the landmarks, within which turns are sought
SHALLOWEST = 256  # times the mass outside the set, over the threshold's share of the peak, for polynomials to serve
SHARPER = (128, 1024)  # bits of extra precision for a value that cancels
SPARE_DIGITS = (6, 30, 120)  # of the threshold, beyond those asked of the ends


class Stretch(NamedTuple):
    """A range on which a function never falls (`direction` 1) or never rises (-1)."""

    lo: sp.Expr
    hi: sp.Expr
    direction: int


class _Relief(NamedTuple):
    curve: Curve
    survey: Survey
    samples: list[Sample]
    stretches: list[Stretch]


def stretches(function: sp.Expr, variable: sp.Symbol, lo: sp.Expr, hi: sp.Expr, digits: int) -> list[Stretch]:
    """The range of a nonnegative function, cut at rational points that are its turns to this many digits."""
    return _relief(function, variable, lo, hi, digits).stretches


def _relief(function: sp.Expr, variable: sp.Symbol, lo: sp.Expr, hi: sp.Expr, digits: int) -> _Relief:
    with time_limit(SECONDS[2]), aiming_at(_bits(digits)):
        curve = Curve(lower(function), variable, with_marginal_peaks(log_of(function), (variable, lo, hi), {}))
        survey = Survey(curve, *(fixed(balls.real(lower(end).value({}))) for end in (lo, hi)))
        samples = _samples(curve, survey)
        cuts, directions, extreme = [lo], list[int](), 0
        for place, sample in enumerate(samples):
            step = 1 if sample.y > samples[extreme].y else -1 if sample.y < samples[extreme].y else 0
            if step and directions and step != directions[-1]:
                cuts.append(_turn(curve, [samples[extreme - 1], samples[extreme], sample], directions[-1]))
            if step:
                directions += [step] if directions[-1:] != [step] else []
                extreme = place
    found = [Stretch(a, b, way) for (a, b), way in zip(pairwise([*cuts, hi]), directions or [1], strict=True)]
    return _Relief(curve, survey, samples, found)


def _bits(digits: int) -> int:
    return math.ceil(digits * math.log2(10))


def _rational(x: Ball) -> sp.Rational:
    mantissa, shift = arb(x).mid().man_exp()
    return sp.Integer(int(mantissa)) * sp.Integer(2) ** int(shift)


def _samples(curve: Curve, survey: Survey) -> list[Sample]:
    marks = [mark for mark in survey.landmarks if not is_infinite(mark.x)]
    span = max(abs(ball(mark.x)) + max(mark.scales.values()) for mark in marks)
    points = [x for x in survey.grid() if exponent(x) < exponent(span) + FARTHEST]
    for _ in range(0 if curve.nested else 3):
        points = sorted(points + [between(a, b) for a, b in pairwise(points)])
    samples = []
    for x in points:
        check_time()
        if (y := _height(curve, x)).is_finite():
            samples.append(Sample(x, y))
    top = max((y.abs_lower() for _, y in samples), default=0)  # what has cancelled beyond that would overlap any height
    return [Sample(x, y) for x, y in samples if not y.rad() > top * TWO ** -(ROUGH // 2) or balls.accuracy(y) > 4]


def _height(curve: Curve, x: Ball) -> Ball:
    """A value whose first bits are certain, if more precision soon makes them so: a formula's terms may cancel."""
    if curve.nested:
        return ball(curve(x))
    y = curve.glance(x)
    for extra in SHARPER:
        if not y.is_finite() or balls.accuracy(y) >= state.tolerance // 2:
            break
        with working(ctx.prec + extra):
            y = curve.glance(x)
    return y


def _turn(curve: Curve, around: list[Sample], direction: int) -> sp.Rational:
    def is_found(left: Sample, top: Sample, right: Sample) -> bool:
        if not top.y.is_finite() or not (top.y > left.y or top.y > right.y):
            return True
        return bool(right.x - left.x < (around[2].x - around[0].x) * TWO**-state.tolerance)

    signed = [Sample(x, y * direction) for x, y in around]
    return _rational(narrow_maximum(lambda x: _height(curve, x) * direction, signed, is_found)[1].x)


def _by_flanks(relief: _Relief, mass: sp.Expr, level: sp.Expr, digits: int) -> sp.Rational | None:
    """The threshold, if the density is bounded, and smooth enough where it counts."""
    curve, survey, samples, pieces = relief
    outside = evaluate(1 - level, 3)
    mass = sp.Rational(evaluate(mass, digits + 3 - int(sp.log(outside, 10))))
    with time_limit(SECONDS[2]), aiming_at(_bits(digits)):
        turns = [ball(lower(piece.lo).value({})).mid() for piece in pieces[1:]]
        cuts = sorted([*turns, *(ball(mark.x).mid() for mark in survey.landmarks if mark.breaks)])
        samples = sorted([*samples, *(Sample(x, _height(curve, x)) for x in turns)], key=lambda sample: sample.x)
        if not all(y.is_finite() for _, y in samples):
            return None
        floor = (max(y.mid() for _, y in samples) * float(outside) / SHALLOWEST).mid()
        found = flanks.threshold(curve, samples, cuts, ball(lower(mass).value({})), floor)
        return None if found is None else _rational(found)


def highest_set(
    density: sp.Expr, limit: tuple[Any, Any, Any], level: sp.Expr, total: sp.Expr, digits: int
) -> list[tuple[Any, Any]]:
    """The intervals on which a density exceeds the threshold that leaves them the share `level` of its `total` mass.

    An end that is an end of the range is exact.
    """
    variable, lo, hi = limit
    k, mass = sp.Dummy("k", positive=True), sp.Mul(level, total, evaluate=False)
    for spare in SPARE_DIGITS:
        relief = _relief(density, variable, lo, hi, digits + spare)
        pieces = relief.stretches
        crossings = [Root((density - k) * way, (variable, a, b)) for a, b, way in pieces]
        ends = [lo] * (pieces[0].direction < 0) + crossings + [hi] * (pieces[-1].direction > 0)
        held = sp.Add(*(integral(density, variable, *pair) for pair in zip(ends[::2], ends[1::2], strict=True)))
        threshold = _by_flanks(relief, mass, level, digits + spare) or sp.Rational(
            evaluate(Root(sp.Add(mass, -held, evaluate=False), (k, 0, sp.oo)), digits + spare)
        )
        nudge = sp.Rational(1, 10 ** (digits + spare - 1))
        wider, narrower = (
            [_end(end, {k: threshold * (1 + side * nudge)}, (lo, hi), digits + 2) for end in ends] for side in (-1, 1)
        )
        pairs = _filled(wider, digits)
        if pairs and all(_agree(wider[i], narrower[i], digits) for pair in pairs for i in pair):
            return _joined([(wider[i], wider[j]) for i, j in pairs], digits)
        if any(not _agree(wider[i], narrower[i], 2) for i in range(len(ends))) and spare > SPARE_DIGITS[0]:
            for side, found in ((1, narrower), (-1, wider)):  # the level may be just that of the steps above one
                there = evaluate(held, digits + 6, {k: threshold * (1 + side * nudge)})
                if _agree(there, evaluate(mass, digits + 6), digits + 3):
                    return _joined([(found[i], found[j]) for i, j in _filled(found, digits)], digits)
            raise UndefinedError("the set of highest density is not unique: the density is level at its threshold")
    raise NumericalError("the ends of the set of highest density could not be located to that many digits")


def _filled(ends: list[Any], digits: int) -> list[tuple[int, int]]:
    """The positions of the ends of each interval that is more than a point."""
    return [(i, i + 1) for i in range(0, len(ends), 2) if not _agree(ends[i], ends[i + 1], digits + 1)]


def integral(density: sp.Expr, variable: sp.Symbol, lo: sp.Expr, hi: sp.Expr, kind: type = sp.Integral) -> sp.Expr:
    return binder(kind, density, sp.Tuple(variable, lo, hi))


def _end(end: sp.Expr, values: dict[Any, Any], exact: tuple[Any, Any], digits: int) -> Any:
    if not isinstance(end, Root):
        return end
    value = evaluate(end, digits, values)
    reached = (e for e in exact if not e.is_infinite and _agree(value, evaluate(e, digits), digits - 1))
    return next((e for e in reached if _is_exactly(end, e, values)), value)


def _is_exactly(crossing: Root, end: sp.Expr, values: dict[Any, Any]) -> bool:
    """Whether the density is still above the threshold at an end of its range."""
    try:
        return bool(
            evaluate(crossing.function, 5, {**values, crossing.bound_symbols[0]: end}) * _side(crossing, end) > 0
        )
    except NumericalError:
        return False


def _side(crossing: Root, end: sp.Expr) -> int:
    return 1 if end == crossing.limits[0][1] else -1


def _agree(a: Any, b: Any, digits: int) -> bool:
    return a == b or (a.is_finite and b.is_finite and bool(abs((a - b).n(5)) <= abs(a.n(5)) / 10 ** (digits + 1)))


def _joined(intervals: list[tuple[Any, Any]], digits: int) -> list[tuple[Any, Any]]:
    """Intervals that meet at a valley above the threshold are one."""
    joined = intervals[:1]
    for lo, hi in intervals[1:]:
        joined[-1:] = [(joined[-1][0], hi)] if _agree(joined[-1][1], lo, digits) else [joined[-1], (lo, hi)]
    return [(_rounded(lo, digits), _rounded(hi, digits)) for lo, hi in joined]


def _rounded(end: Any, digits: int) -> Any:
    return sp.Float(end, digits) if end.is_Float else end
