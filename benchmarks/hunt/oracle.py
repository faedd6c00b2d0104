"""Integrals and sums, on a logarithmic scale around every end, kink and peak."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import sympy as sp
from mpmath import mp

from hunt.bodies import Body, Estimate
from hunt.formulas import Unsure

REACH = 92  # e^92 is 1e40, the largest distance and the inverse of the least
NEGLIGIBLE = 45  # on the scale of logarithms
TOLERANCE = 1e-7
BLOCK = 200  # terms
STRIDE = 5  # of the nodes that give a tail's slope


class Segment:
    """A range as the image of the line: u is about the logarithm of the distance from the nearer end."""

    def __init__(self, body: Body, lo, hi) -> None:
        self.body, (self.lo, self.hi) = body, body.numbers([lo, hi])
        self.width = self.hi - self.lo
        closest = [float(mp.log(abs(end))) - (REACH if body.is_precise else 31) if end else -REACH for end in (lo, hi)]
        if self.width == np.inf:
            first, last = closest[mp.isinf(lo)], REACH
        else:
            scale = float(mp.log(self.width))
            first, last = min(closest[0] - scale, -2), max(scale - closest[1], 2)
        if not np.isfinite(first + last):
            raise Unsure("an end overflows")
        self.nodes = np.arange(np.floor(first), last + 1)
        self.points, self.logs, self.signs = self.at(self.nodes)
        [usable] = np.nonzero(self.logs == self.logs)
        if len(usable) < 4 or len(usable) <= usable[-1] - usable[0]:
            raise Unsure("the body overflows")
        self.nodes, self.points, self.logs, self.signs = (
            each[usable] for each in (self.nodes, self.points, self.logs, self.signs)
        )

    def at(self, u):
        if self.width == np.inf:
            end, side = (self.hi, -1) if self.lo == -np.inf else (self.lo, 1)
            points = end + side * self.body.numbers(np.exp(u))
            slope = abs(points - end)
        else:
            near = self.width * self.body.numbers(1 / (1 + np.exp(abs(u))))
            points = np.where(u < 0, self.lo + near, self.hi - near)
            slope = (points - self.lo) * (self.hi - points) / self.width
        logs, signs = self.body.at(points)
        return points, logs + self.body.log(slope), signs

    def peaks(self) -> list:
        before, here, after = self.logs[:-2], self.logs[1:-1], self.logs[2:]
        [sharp] = np.nonzero((here > before) & (here >= after) & (2 * here - before - after > 4))
        highest = sorted(sharp, key=lambda i: -here[i])[:3]
        return [self.body.peak(*sorted(self.points[[i, i + 2]])) for i in highest]

    def slopes(self, end: int) -> tuple[float, float]:
        """How the logarithm grows towards an end: at the last nodes, and at those before."""
        stride = min(STRIDE, (len(self.logs) - 1) // 2)
        last, middle, first = (self.logs if end == 0 else self.logs[::-1])[: 2 * stride + 1 : stride]
        return (-np.inf,) * 2 if last == -np.inf else (float(last - middle) / stride, float(middle - first) / stride)

    def diverges(self, end: int) -> bool:
        is_lost_in_rounding = self.logs[end] < (-1e80 if self.body.is_precise else -1e13)
        if is_lost_in_rounding or not _infinite(*self.slopes(end)):
            return False
        if (point := (self.lo, self.hi)[end]) in (0, mp.inf, mp.ninf):
            _look_beyond(self.body, mp.sign(self.points[end]), outwards=bool(point))
        return True

    def sums(self, top, step: float) -> np.ndarray:
        """The trapezoid rule over exp(top), its error, and the rule for the absolute value."""
        [kept] = np.nonzero(self.logs > top - NEGLIGIBLE)
        if not len(kept):
            return np.zeros(3)
        first, last = self.nodes[max(kept[0] - 1, 0)], self.nodes[min(kept[-1] + 1, len(self.nodes) - 1)]
        _, logs, signs = self.at(np.arange(first, last + step / 2, step))
        terms = signs * np.exp((logs - top).astype(float))
        fine, coarse, doubt = step * terms.sum(), 2 * step * terms[::2].sum(), 0.0
        for end in (0, -1):
            if abs(terms[end]) > np.exp(-NEGLIGIBLE + 5):  # the tail goes on as a geometric series
                slopes = np.array(self.slopes(end))
                tails = terms[end] * step / np.expm1(-step * slopes)
                fine, doubt = fine + tails[0], doubt + abs(tails[0] - tails[1]) * max(1, -1 / slopes[0])
                coarse += terms[end] * 2 * step / np.expm1(-2 * step * slopes[0])
        return np.array([fine, abs(fine - coarse) + doubt, max(step * abs(terms).sum(), abs(fine))])


def _infinite(slope: float, before: float) -> bool:
    """Whether a tail with these slopes diverges. One that is bending down may yet turn."""
    if slope > -1e-9 and slope < before - 1e-9:
        raise Unsure("a tail is out of reach")
    return slope > -1e-9


def _look_beyond(body: Body, side, outwards: bool) -> None:
    """A tail that seems to diverge may yet turn, since a scale may be exp(1e6). Only mpmath sees that far."""
    if body.is_precise:
        far = body.numbers([mp.exp(power if outwards else -power) for power in (1e13, 2e13)])
        logs = body.at(far * side)[0] + body.log(far)
        if logs[1] == mp.ninf or logs[1] < logs[0] - 1e3:
            raise Unsure("a tail is out of reach")


def _estimate(body: Body, top, value: float, error: float, size: float) -> Estimate:
    error += size * (1e-13 if body.is_precise else 1e-11 + 1e-14 * abs(top))
    if not error <= TOLERANCE * size:
        raise Unsure("the rule does not settle")
    return Estimate(value * mp.exp(top), error * mp.exp(top))


def _segments(body: Body, lo, hi, marks: list) -> list[Segment]:
    ends = [lo]
    for mark in sorted(map(mp.mpf, marks)):
        if min(mark - ends[-1], hi - mark) > 1e-13 * abs(mark):
            ends.append(mark)
    return [Segment(body, *pair) for pair in pairwise([*ends, hi])]


def integral(body: Body, lo, hi) -> Estimate:
    marks = [0, *body.kinks(lo, hi)]
    segments = _segments(body, lo, hi, marks)
    signs = {int(s.signs[end]) for s in segments for end in (0, -1) if s.diverges(end)}
    if signs:
        return Estimate(sum(sign * mp.inf for sign in signs))
    if body.is_precise:  # one term's peak may hide under another term
        for term in body.function.atoms(sp.exp):
            segments = segments + _segments(replace(body, function=term), lo, hi, marks)
    if (peaks := [peak for segment in segments for peak in segment.peaks()]) or body.is_precise:
        segments = _segments(body, lo, hi, marks + peaks)
    if (top := max(max(segment.logs) for segment in segments)) == -np.inf:
        far = [point for point in (mp.exp(-1e7), mp.exp(1e7)) if lo < point < hi and body.is_precise]
        if far and any(map(mp.isfinite, body.at(body.numbers(far))[0])):
            raise Unsure("the mass is out of reach")
        return Estimate(mp.zero)
    found = sum(segment.sums(top, 1 / 8) for segment in segments)
    if not found[1] < 1e-9 * found[2] and not (body.is_precise and found[1] < TOLERANCE * found[2]):
        found = sum(segment.sums(top, 1 / 32) for segment in segments)
    return _estimate(body, top, *found)


def series(body: Body, lo, hi) -> Estimate:
    first, last = float(lo), float(hi)
    if last == np.inf:
        logs, signs = body.at(body.numbers([1e24, 1e28, 1e32] if body.is_precise else [1e8, 1e10, 1e12]))
        slopes = np.diff(logs).astype(float) / np.log(1e4 if body.is_precise else 1e2) + 1
        if logs[-1] > -np.inf and _infinite(*slopes[::-1].round(6)):
            _look_beyond(body, 1, outwards=True)
            return Estimate(int(signs[-1]) * mp.inf)
    window = _window(body, first, min(last, 1e12)) if last - first > BLOCK else (first, last)
    if window[1] - window[0] < (10 if body.is_precise else 1000) * BLOCK:
        return _added(body, *window)
    if not body.is_precise:
        raise Unsure("the sum is too long")
    return _by_midpoints(body, first, last)


def _by_midpoints(body: Body, first: float, last: float) -> Estimate:
    """The terms near an end or a kink are added, and those between are an integral with its first correction."""
    found, marks = Estimate(mp.zero), [first, *sorted(np.round(body.kinks(first, last))), last]
    for before, after in pairwise(marks):
        if (start := before + BLOCK) < (stop := after - BLOCK):
            found += _added(body, first, start) + integral(body, mp.mpf(start + 0.5), mp.mpf(stop - 0.5))
            for end, side in [(start, 1), *[(stop, -1)] * bool(stop < np.inf)]:
                step = (_added(body, end + side, end + side).value - _added(body, end, end).value) / 24
                found += Estimate(step, abs(step) / 100)
            first = stop
    found += _added(body, first, last) if last < np.inf else Estimate(mp.zero)
    if not found.error <= TOLERANCE * abs(found.value):
        raise Unsure("the sum is too long")
    return found


def _added(body: Body, first: float, last: float) -> Estimate:
    logs, signs = body.at(body.numbers(np.arange(first, last + 1)))
    if (logs != logs).any():
        raise Unsure("a term has no value")
    if not len(logs) or (top := max(logs)) == -np.inf:
        return Estimate(mp.zero)
    terms = signs * np.exp((logs - top).astype(float))
    return _estimate(body, top, terms.sum(), 0, abs(terms).sum())


def _window(body: Body, first: float, last: float) -> tuple[float, float]:
    """The range outside which the terms are negligible."""
    steps = np.unique(np.exp(np.arange(-1, 28, 0.25)).round())
    marks = [first, last, *np.round(body.kinks(first, last))]
    for _ in range(2):
        grid = np.unique([mark + side * steps for mark in marks for side in (1, -1)])
        grid = grid[(first <= grid) & (grid <= last)]
        logs = body.at(body.numbers(grid))[0]
        logs = np.where(logs == logs, logs, -np.inf)
        best = int(np.argmax(logs))
        marks.append(float(body.peak(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], whole=True)))
    if logs[best] == -np.inf:
        return first, first
    [kept] = np.nonzero(logs + np.log(np.gradient(grid)) >= logs[best] - NEGLIGIBLE + 10)
    return grid[max(kept[0] - 1, 0)], grid[min(kept[-1] + 1, len(grid) - 1)]
