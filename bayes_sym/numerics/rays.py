"""One side of a landmark, in coordinates that make poles, heavy tails and wide ranges smooth.

The distance from the landmark is `scale * exp(sinh(u))`; next to a regular landmark it is `scale * v`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

from flint import arb, ctx

from bayes_sym.errors import NumericalError
from bayes_sym.numerics.balls import TWO, Ball, accuracy, ball, exponent, real, shown
from bayes_sym.numerics.brackets import Sample, climb, summits
from bayes_sym.numerics.curves import ROUGH, Curve
from bayes_sym.numerics.landmarks import Landmark, reach
from bayes_sym.numerics.precision import MAX_BITS, Divergent, OutOfTime, check_time, state, working

STEP = 0.5  # in u, between the points that look for the end of the mass
COARSE = 2.5  # in u, beyond which a step spans many octaves
FAR_PROBES = (4.5, 6, 7.5, 10, 14)  # in u, where a negligible tail must still be falling
NESTED_PROBES = (3, 3.5, 4)


class Ray:
    def __init__(self, curve: Curve, start: Landmark, side: int, neighbour: Landmark) -> None:
        self.curve, self.start, self.side, self.neighbour = curve, start, side, neighbour
        self.scale = start.scales[side]
        self.bits = ctx.prec + start.bits(self.scale)
        self.nearest = TWO ** -(
            state.tolerance + 8
        )  # of a panel's width: stands for v = 0, where the integrand may jump
        with working(self.bits):
            ratio = reach(start, neighbour) / self.scale
            self.short = not ratio > 3  # whether v alone covers it
            if self.short:
                self.scale = reach(start, neighbour).mid()
            self.last = arb(0) if self.short else ratio.log().asinh().mid() if ratio.is_finite() else ratio
        self.singular = start.singular or (curve.nested and start.breaks and self._blows_up())
        self.height: Callable[[float], Ball] = cache(self._height)

    def _at(self, distances: list[Ball]) -> list[Ball]:
        if self.start.breaks and (self.curve.nested or self.start.singular):
            function, origin = self.curve.function(origin=self.start.place), arb(0)
        else:
            function, origin = self.curve.function(), ball(self.start.place())
        values = [function(origin + d if self.side > 0 else origin - d) for d in distances]
        return [y if type(y) is arb else ball(real(y)) for y in values]

    def linear(self, points: list[Ball]) -> list[Ball]:
        """The integrand in v."""
        scale, nearest = self.scale, self.nearest * points[-1]
        return [y * scale for y in self._at([(v if v > nearest else nearest) * scale for v in points])]

    def logarithmic(self, points: list[Ball]) -> list[Ball]:
        """The integrand in u."""
        pairs = [u.sinh_cosh() for u in points]
        distances = [sinh.exp() * self.scale for sinh, _ in pairs]
        return [y * d * cosh for y, d, (_, cosh) in zip(self._at(distances), distances, pairs, strict=True)]

    def bits_at(self, u: float) -> int:
        return self.bits + int(1.5 * abs(float(u))) // 32 * 32

    def _blows_up(self) -> bool:
        with working(self.bits, ROUGH):
            near, nearer = self.linear([TWO**-12, TWO**-24])
        return not abs(nearer) <= abs(near) * 1.01

    def _height(self, u: float, most_bits: int = MAX_BITS) -> Ball:
        """|integrand| in u: known to a few bits, or else as well as `most_bits` of precision can tell."""
        bits = self.bits_at(u)
        while True:
            check_time()
            with working(bits, ROUGH if self.curve.nested else None):
                y = abs(self.logarithmic([arb(u)])[0])
            vanishing = y.is_finite() and (self.curve.nested or self._is_trifle(y, u, bits))
            if accuracy(y) > 4 or vanishing or bits > (min(most_bits, 2048) if self.curve.nested else most_bits):
                return y
            bits *= 2

    def _is_trifle(self, y: Ball, u: float, bits: int) -> bool:
        """Whether an uncertain height is too small to matter, or the integrand seems to cancel to zero."""
        if u and self.height(0.0) > 0:
            return bool(y < self.height(0.0) * TWO ** (-4 * state.tolerance))
        return bits > 4 * self.bits and bool(y < TWO ** (-bits // 2))

    def summits(self, lo: float, hi: float) -> list[Ball]:
        """The peaks of the integrand in u between two points, out where a panel's nodes could step over one."""

        def sample(u: float) -> Sample:
            return Sample(arb(u), self.height(u).upper().log())

        steps = range(math.ceil(lo / STEP), math.floor(hi / STEP) + 1)
        found = []
        for side in (-1, 1):
            for summit in summits([sample(k * STEP) for k in steps if side * k * STEP >= COARSE]):
                found.append(climb(lambda u: self._height(u).upper().log(), list(summit))[1].x)
        return found

    def where(self, u: float) -> str:
        distance = arb(u).sinh().exp() * self.scale
        x = self.neighbour.x if u >= 6 and not self.last.is_finite() else self.start.x + self.side * distance
        return f"{self.curve.variable} = {shown(self.start.x if u <= -3 else x)}"

    def end(self, direction: int, negligible: Callable[[Ball], bool], least: float = 0.0) -> tuple[float, Ball]:
        """How far u must run towards the landmark (-1) or infinity (1), and a bound on the mass beyond."""
        u = direction * max(least, STEP)
        while abs(u) < 2 * state.tolerance + 40:
            here = self.height(u)
            if not here.is_finite():
                break
            if negligible(here):
                beyond = self.height(u + direction * STEP)
                if beyond.is_finite() and (beyond.contains(0) or beyond < here * 0.9):
                    further = self._revival(u, negligible)
                    if further is None:
                        return u, 5 * here.upper()
                    u = further - direction * STEP
            elif self.curve.nested and abs(u) >= 6 and here > self.height(u - direction * STEP) * TWO**20:
                break  # inner integrals cost too much out here to wait for a turn
            u += direction * STEP
        last = self.height(u - direction * STEP)
        is_lost = last.contains(0) and last < self.height(0.0)  # in rounding, which shows no growth
        growing = abs(u) > 3 and not is_lost and not last < self.height(u - 2 * direction * STEP) * 0.9
        if growing or self.height(u).is_finite():
            raise Divergent(f"no convergence towards {self.where(u)}: it diverges there, or decays too slowly")
        raise NumericalError(f"the integrand has no finite value near {self.where(u)}")

    def _revival(self, end: float, negligible: Callable[[Ball], bool]) -> float | None:
        """A far point at which a tail that had become negligible counts again. Raises if it never falls."""
        earlier, falling, u = None, True, end
        probes = NESTED_PROBES if self.curve.nested else FAR_PROBES
        for count, far in enumerate(probes):
            if far <= abs(end):
                continue
            try:
                here = self._height(u := far if end > 0 else -far, 2048)
            except (OutOfTime, Divergent):
                raise
            except NumericalError:
                break
            if not here > 0:
                break
            if not negligible(here):
                return u
            if earlier is not None:
                falling = bool(here < earlier * 0.9)
                if falling and count >= 1 + (exponent(earlier) - exponent(here) < 1e6):
                    break
            earlier = here
        if not falling:
            raise Divergent(f"no convergence towards {self.where(u)}: it diverges there")
        return None
