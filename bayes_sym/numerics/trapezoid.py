"""The quick way for a smooth integrand with one body of mass: the trapezoid rule, double-exponentially mapped.

The range is stretched onto the whole line by w (x itself, a logarithm or a logit), and w = centre + width sinh(u).
"""

from __future__ import annotations

import math
from bisect import bisect
from functools import lru_cache
from itertools import accumulate, pairwise

from flint import arb, ctx

from bayes_sym.numerics.balls import TWO, Ball, ball, is_infinite, real
from bayes_sym.numerics.curves import ROUGH
from bayes_sym.numerics.landmarks import Survey
from bayes_sym.numerics.panels import INNER_MARGIN
from bayes_sym.numerics.precision import check_time, state, working

FIRST_STEP = 0.25
REACH = 8  # in u, by which the integrand must have died away
POINTS_PER_BIT = 4  # of the tolerance, beyond which panels are quicker
UNDERFLOW = -1e18  # a log density below this may be only a bound
LEVEL = 8  # a range of log heights so small that a panel or two will do
CANCELLATION = 2**8  # by which inner integrals may widen the result, which is cheaper than to begin again
WIDTH = 2.0  # in interquartile ranges
_ZERO, _ONE = arb(0), arb(1)


@lru_cache(maxsize=1 << 13)
def _node(u: float, bits: int) -> tuple[Ball, Ball]:
    """sinh and cosh, at the precision in force."""
    return arb(u).sinh_cosh()


class _Stretch:
    """The map from w to x."""

    def __init__(self, survey: Survey) -> None:
        self.curve, self.ends = survey.curve, (survey.landmarks[0], survey.landmarks[-1])
        self.lo, self.hi = (ball(end.x) for end in self.ends)
        self.has_lo, self.has_hi = (not is_infinite(end.x) for end in self.ends)
        self.span = self.hi - self.lo
        self.from_lo, self.from_hi = (
            self.curve.function(origin=end.place) if not is_infinite(end.x) else self.curve.function()
            for end in self.ends
        )

    def inverse(self, x: Ball) -> tuple[Ball, Ball]:
        """w, and log dx/dw."""
        if not self.has_lo and not self.has_hi:
            return x, arb(0)
        above, below = (x - self.lo).log() if self.has_lo else 0, (self.hi - x).log() if self.has_hi else 0
        return above - below, above + below - (self.span.log() if self.has_lo and self.has_hi else 0)

    def integrand(self, w: Ball) -> Ball:
        if self.has_lo and self.has_hi:
            is_low = w < _ZERO
            ratio = (w if is_low else -w).exp()
            whole = ratio + _ONE
            offset = self.span * ratio / whole
            return offset / whole * (self.from_lo(offset) if is_low else self.from_hi(-offset))
        if self.has_lo or self.has_hi:
            offset = (w if self.has_lo else -w).exp()
            return (self.from_lo(offset) if self.has_lo else self.from_hi(-offset)) * offset
        return self.from_lo(w)


def trapezoid(survey: Survey) -> Ball | None:
    """The integral, if two successive steps agree and the survey shows nothing that they could both have missed."""
    if any(mark.breaks for mark in survey.landmarks[1:-1]) or len(survey.profile) < 8:
        return None
    stretch = _Stretch(survey)
    heights = [y.mid() for _, y in survey.profile]
    level = len(survey.landmarks) == 2 if survey.curve.nested else max(heights) - min(heights) < LEVEL
    if level and stretch.has_lo and stretch.has_hi:
        return None
    profile = [(w, y + slope) for x, y in survey.profile for w, slope in [stretch.inverse(x)] if w.is_finite()]
    highest = max(y.mid() for _, y in profile)
    densities = [(at, float(y - highest)) for w, y in profile if abs(at := float(w)) < 1e200]
    body = _body(densities)
    if body is None:
        return None
    centre, width = body
    origin, scale, precision = arb(centre), arb(width), ctx.prec

    def term(u: float) -> Ball:
        sinh, cosh = _node(u, precision)
        w = (sinh * scale + origin).mid()
        if not survey.curve.nested:
            y = cosh * stretch.integrand(w)
            return y if type(y) is arb else real(y)
        place = bisect(densities, (float(w), 0.0))  # inner integrals need less accuracy where there is little mass
        spare = min(-max(y for _, y in densities[max(place - 1, 0) : place + 1]) / math.log(2) - abs(u) * 2, 1e6)
        with working(ctx.prec, max(ROUGH, state.tolerance + INNER_MARGIN - max(0, int(spare)) // 8 * 8)):
            return ball(real(stretch.integrand(w) * cosh))

    unit, terms = TWO**-state.tolerance, {0.0: term(0.0)}
    size = abs(terms[0.0])
    for step in (FIRST_STEP, -FIRST_STEP):
        u = 0.0
        while u == 0 or not abs(terms[u]) < (size * unit / 64).min(abs(terms[u - step]) / 4):
            u += step
            terms[u] = term(u)
            size += abs(terms[u])
            if abs(u) > REACH or not size.is_finite():
                return None
    first, last = min(terms), max(terms)
    covered = [centre + width * math.sinh(u) for u in (first, last)]
    if not _nothing_beyond(densities, covered, centre, width):
        return None
    if survey.curve.nested and not _stays_negligible(stretch, covered, centre, size * unit):
        return None
    step, total, coarsest = (
        FIRST_STEP,
        sum(terms.values(), arb(0)),
        _coarsest_step(survey, stretch, covered, centre, width),
    )
    most, slack = POINTS_PER_BIT * state.tolerance, CANCELLATION if survey.curve.nested else 1
    while (count := round((last - first) / step)) < most and (last - first) / coarsest < 2 * most:
        check_time()
        between = sum([term(first + (k + 0.5) * step) for k in range(count)], arb(0))
        change, total, step = abs((between - total).mid()), total + between, step / 2
        allowed = size * unit * (FIRST_STEP / step)
        if change < allowed and total.rad() < allowed * slack and step <= coarsest:
            return (total + arb(0, allowed.upper())) * step * width
        if 8 * count > most and not change < allowed * TWO ** (state.tolerance * (1 - 0.9 * count / most)):
            break  # at the best rate, it would still take too many points
    return None


def _body(densities: list[tuple[float, float]]) -> tuple[float, float] | None:
    """The median and a multiple of the interquartile range, roughly, from samples of a log density."""
    cells = [(a, b, (b - a) * math.exp((max(p, q) * 3 + min(p, q)) / 4)) for (a, p), (b, q) in pairwise(densities)]
    totals = list(accumulate(mass for _, _, mass in cells))
    if not totals or not 0 < totals[-1] < math.inf:
        return None
    lower, median, upper = (
        next(
            b - (b - a) * (total - wanted) / mass
            for (a, b, mass), total in zip(cells, totals, strict=True)
            if total > wanted
        )
        for wanted in (totals[-1] * k / 4 for k in (1, 2, 3))
    )
    return (median, WIDTH * (upper - lower)) if upper - lower > abs(median) * 2**-24 else None


def _nothing_beyond(densities: list[tuple[float, float]], covered: list[float], centre: float, width: float) -> bool:
    """Whether the samples outside the covered range are negligible, and still falling at the last."""
    for side, edge in zip((-1, 1), covered, strict=True):
        masses = [y + math.log(abs(w - centre) / width) for w, y in densities[::side] if side * (w - edge) > 0]
        if any(mass > -state.tolerance * math.log(2) - 4 for mass in masses):
            return False
        if len(masses) > 1 and masses[-1] > masses[-2] - 0.1 and masses[-1] > UNDERFLOW:
            return False
    return True


def _stays_negligible(stretch: _Stretch, covered: list[float], centre: float, small: Ball) -> bool:
    """Probes further out than a survey follows an inner integral, which raises if that diverges there."""
    for side, edge in zip((-1, 1), covered, strict=True):
        on_line = not stretch.has_lo and not stretch.has_hi
        far = [centre + (edge - centre) * math.exp(k) if on_line else edge + side * 2 * k for k in (4, 12)]
        with working(ctx.prec, ROUGH):
            near, further = (abs(stretch.integrand(arb(w))) * abs(w - centre) / abs(edge - centre) for w in far)
        if near > small or further > near * 0.9:
            return False
    return True


def _coarsest_step(survey: Survey, stretch: _Stretch, covered: list[float], centre: float, width: float) -> float:
    """The largest step that puts several points within the scale of each landmark."""
    step = FIRST_STEP
    for mark in survey.landmarks[1:-1]:
        w, slope = stretch.inverse(ball(mark.x))
        if covered[0] < w < covered[1]:
            room = float(min(mark.scales.values()) / slope.exp()) / math.hypot(float(w) - centre, width)
            step = min(step, max(room / 2, 1e-9))
    return step
