"""Adaptive integration between the landmarks of an integrand."""

from __future__ import annotations

import heapq
import math
import operator
from contextlib import suppress
from functools import partial
from itertools import count, pairwise
from typing import NamedTuple

from flint import arb, ctx, fmpq

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import NAN, TWO, ZERO, Ball, Number, ball, exponent
from bayes_sym.numerics.curves import ROUGH, Curve, Place, fixed
from bayes_sym.numerics.flattening import Flattened, flattened, unnested, with_joint_peaks
from bayes_sym.numerics.landmarks import FEW, Landmark, Survey, reach, sides
from bayes_sym.numerics.nodes import PEAKS, Env, Scope
from bayes_sym.numerics.panels import INNER_MARGIN, Panel
from bayes_sym.numerics.precision import Divergent, state, working
from bayes_sym.numerics.rays import STEP, Ray
from bayes_sym.numerics.trapezoid import trapezoid

MAX_PANELS = 6000
COSTLY = 300  # nodes in an integrand
ODD_BITS = 2048  # beyond the tolerance, to which a symmetry must hold


def integrate(scope: Scope, env: Env) -> Number:
    """The integral, as a ball whose radius is the tolerance times the integral of the absolute value."""
    lo, hi = (_place(scope, end, env) for end in (0, 1))
    curve = Curve(scope.body, scope.variables[0], env)
    if not (curve.row_sums or curve.nested or scope.body.size > COSTLY):
        return _integral(curve, lo, hi)
    if curve.nested and (whole := flattened(scope)) is not None:
        from bayes_sym.numerics.cumulative import up_to_moving_end
        from bayes_sym.numerics.lattice import by_lattice

        for method in (up_to_moving_end, by_lattice):
            if (total := method(whole, env)) is not None:
                return total
        if (total := _by_terms(scope, whole, env)) is not None:
            return total
    if curve.nested and scope.free.isdisjoint(env.get(PEAKS, ())):
        curve = Curve(scope.body, scope.variables[0], env := with_joint_peaks(scope, env))
    inputs = [env[symbol] for symbol in scope.body.free - {curve.variable}] + [lo()]
    if (anchor := scope.anchor) and all(map(operator.eq, anchor.inputs, inputs)) and type(hi()) is fmpq:
        if balls.accuracy(anchor.value) >= state.tolerance - 2 and anchor.ties == state.ties:
            total = anchor.value + _integral(curve, fixed(anchor.end), hi)
            if balls.accuracy(total) >= state.tolerance - 3:
                return total
            curve = Curve(scope.body, scope.variables[0], env)
    total = _integral(curve, lo, hi)
    scope.anchor = _Anchor(inputs, hi(), total, state.ties) if type(hi()) is fmpq else None
    return total


def _by_terms(scope: Scope, whole: Flattened, env: Env) -> Number | None:
    """A mixture with several peaks, a term at a time, which spares each the landmarks of the others."""
    terms = whole.terms()
    is_narrowed = list(whole.ends) != unnested(scope)[1]  # such a range may be empty in places
    if len(terms) == 1 or is_narrowed or PEAKS in env:
        return None
    if len(with_joint_peaks(scope, env)[PEAKS][scope.variables[0]]) < 2:
        return None
    with suppress(Divergent):  # terms may diverge where their sum does not
        if len(nodes := [node for term in terms if (node := term.nested())]) == len(terms):
            return sum(node.value(env) for node in nodes)
    return None


class _Anchor(NamedTuple):
    """A costly integral up to `end`. A search that moves the end needs only the difference."""

    inputs: list[Number]
    end: Number
    value: Number
    ties: bool


def _integral(curve: Curve, lo: Place, hi: Place) -> Number:
    order = balls.compare(hi(), lo())
    if order is None:
        return (hi() - lo()) * curve(arb.union(ball(lo()), ball(hi())))
    if order == 0:
        return ZERO
    survey = Survey(curve, *(lo, hi)[::order])
    total = None
    if curve.row_sums and survey.profile and not curve.nested:
        curve.peak = max(y.mid() for _, y in survey.profile).exp()
    with suppress(NumericalError):  # an inner integral may fail at a point that panels would not visit
        total = None if any(node.tests for node in curve.row_sums) else trapezoid(survey)
    if total is None:
        total = Quadrature(curve, survey.landmarks).total()
    total += _blur(survey)
    return ZERO if total.contains(0) and _is_odd(survey) else order * total


def _blur(survey: Survey) -> Ball:
    """The error from limits and jumps whose places come from a search or an integral, and so have few spare digits."""
    error = arb(0)
    for start, side, neighbour in sides(survey.landmarks):
        if start.breaks and type(start.x) is arb:
            with working(ctx.prec + start.bits(scale := start.scales[side])):
                x = ball(start.place())
            if x.rad() > scale * TWO ** -(state.tolerance + INNER_MARGIN):
                distances = [d for d in (2 * x.rad(), scale, reach(start, neighbour)) if d.is_finite()]
                heights = (abs(survey.curve.glance((x + side * d).mid())).upper() for d in distances)
                error += 2 * x.rad() * max((y for y in heights if y.is_finite()), default=arb(0))
    return arb(0, error.upper())


def _is_odd(survey: Survey) -> bool:
    """Whether the integrand changes sign under a reflection of its range, all along the grid and to many bits."""
    curve, marks, grid = survey.curve, survey.landmarks, survey.grid()
    ends = [mark for mark in (marks[0], marks[-1]) if not balls.is_infinite(mark.x)]
    if len(ends) == 1:
        return False
    pairs = [ends] if ends else [[marks[1], marks[-2]], *([mark, mark] for mark in marks[1:-1][:FEW])]
    if curve.nested:
        grid = [mark.x + side * scale * k for mark in marks for side, scale in mark.scales.items() for k in (0.4, 0.9)]
    extra = 128 if curve.node.depth else ODD_BITS
    with working(ctx.prec + extra, state.tolerance + extra):
        function = curve.function()
        for left, right in pairs:
            mirror = left.place() + right.place()
            breaks = [ball(mark.place()) for mark in marks[1:-1] if mark.breaks]
            if not all((a + b - mirror).contains(0) for a, b in zip(breaks, breaks[::-1], strict=True)):
                continue
            if all(ball(function(x) + function(mirror - x)).contains(0) for x in grid):
                return True
    return False


def _place(scope: Scope, end: int, env: Env) -> Place:
    def place() -> Number:
        return balls.real(scope.args[end].value(env))

    return fixed(place()) if scope.args[end].depth else place  # a search would end elsewhere at each tolerance


class Quadrature:
    """Refines the worst panel until all meet the tolerance, relative to their total size plus `beside`."""

    def __init__(self, curve: Curve, landmarks: list[Landmark], beside: Ball = ZERO) -> None:
        self.curve, self.beside = curve, ball(beside)
        self.rays = [Ray(curve, *side) for side in sides(landmarks)]
        self.unit = TWO**-state.tolerance
        self.size = self.beside
        self.queue: list[tuple[Ball, int, Panel, Ray]] = []
        self.tickets = count()
        self.ends: dict[tuple[Ray, int], tuple[float, Ball]] = {}  # how far a ray is covered, and the mass beyond
        self.slack = arb(0)
        self.pieces = 0  # between the kinks of the data

    def total(self) -> Ball:
        self.size += max([arb(0), *(y.lower() for ray in self.rays if (y := ray.height(0.0)).is_finite())])
        for ray in self.rays:
            self._cover(ray)
        while True:
            self._refine()
            unfinished = [key for key, (_, beyond) in self.ends.items() if beyond > 4 * self.size * self.unit]
            if not unfinished or not self.size > 0:
                break
            for ray, direction in unfinished:
                self._extend(ray, direction)
        panels = [panel for _, _, panel, _ in self.queue]
        error = sum([panel.truncation for panel in panels] + [beyond for _, beyond in self.ends.values()], self.slack)
        return sum([panel.integral for panel in panels], arb(0, error))

    def _negligible(self, height: Ball) -> bool:
        """Whether a height is too small to count. A larger one than any so far raises the bar."""
        self.size = self.size.max(height.lower() / 64)
        return bool(height.abs_upper() <= self.size * self.unit / 64) or not (self.size > 0 or height > 0)

    def _cover(self, ray: Ray) -> None:
        if ray.singular:
            self._extend(ray, -1)
        else:
            self._push(Panel(ray.linear, arb(0), arb(1), ray.bits, self._inner_tolerance(self.size)), ray)
        if not ray.last.is_finite():
            self._extend(ray, 1)
        elif not ray.short:
            steps = math.ceil(float(ray.last) / (2 * STEP) - 0.3)
            self._lay(ray, [arb(2 * STEP * k) for k in range(steps)] + [ray.last])

    def _extend(self, ray: Ray, direction: int) -> None:
        """Cover the ray as far as it has mass, towards its landmark (-1) or infinity (1)."""
        done = abs(self.ends.get((ray, direction), (0.0,))[0])
        self.ends[ray, direction] = end, _ = ray.end(direction, self._negligible, done + STEP)
        cuts = [done]
        while cuts[-1] < abs(end):
            step = 4 * STEP * (1 + cuts[-1] // 12)
            cuts.append(abs(end) if cuts[-1] + 1.3 * step > abs(end) else cuts[-1] + step)
        self._lay(ray, [arb(direction * u) for u in cuts][::direction])

    def _lay(self, ray: Ray, cuts: list[Ball]) -> None:
        summits = ray.summits(float(cuts[0]), float(cuts[-1]))
        for lo, hi in pairwise(sorted(cuts + [u for u in summits if all(u != cut for cut in cuts)])):
            size = ray.height(float(lo)) + ray.height(float(hi)) if self.curve.nested else NAN
            bits = ray.bits_at(max(-float(lo), float(hi)))
            self._push(Panel(ray.logarithmic, lo, hi, bits, self._inner_tolerance(size)), ray)

    def _inner_tolerance(self, size: Ball) -> int:
        """Inner integrals need less accuracy in a panel that adds little."""
        if self.curve.row_sums and not self.curve.nested:  # they keep a margin of their own
            return state.tolerance
        spare = max(0, exponent(self.size) - exponent(size)) if self.curve.nested and size > 0 else 0
        return max(ROUGH, state.tolerance + INNER_MARGIN - spare // 8 * 8)

    def _push(self, panel: Panel, ray: Ray) -> None:
        heapq.heappush(self.queue, (-panel.error, next(self.tickets), panel, ray))

    def _refine(self) -> None:
        while True:
            self.size = sum([panel.size for _, _, panel, _ in self.queue], self.beside).mid()
            target = self.size * self.unit / min(len(self.queue), 16 + self.pieces)
            if not self.queue[0][2].error > target:
                return
            for _ in range(1 + len(self.queue) // 16):
                _, _, panel, ray = self.queue[0]
                if not panel.error > target:
                    break
                heapq.heappop(self.queue)
                for better in self._improved(panel, ray, target):
                    self._push(better, ray)

    def _improved(self, panel: Panel, ray: Ray, target: Ball) -> list[Panel]:
        linear = panel.sample == ray.linear
        at_landmark = linear and panel.lo == 0 and panel.hi == 1
        if panel.noisy and not (at_landmark and not panel.noise.is_finite() and panel.bits > ray.bits):
            panel.sharpen(self.curve.nested)
            if panel.settled and not panel.noise.is_finite():
                raise NumericalError(f"the integrand has no finite value near {self._where(panel, ray, linear)}")
            return [panel]
        if not panel.noisy and (pieces := self._cut_at_kinks(panel, ray, linear)):
            return pieces
        if not panel.noisy and panel.deepen(target):
            return [panel]
        if (at_landmark and ray.start.breaks) or panel.noisy:  # the integrand is not smooth up to the landmark
            self._extend(ray, -1)
            return []
        too_fine = exponent(panel.hi - panel.lo) < exponent(panel.hi) - 2 * ctx.prec
        if len(self.queue) > MAX_PANELS + self.pieces or too_fine:
            raise NumericalError(
                f"the quadrature does not converge near {self._where(panel, ray, linear)}: "
                "the integrand oscillates or is singular there, and the integral may diverge"
            )
        return panel.halves(self._inner_tolerance(panel.size))

    def _cut_at_kinks(self, panel: Panel, ray: Ray, linear: bool) -> list[Panel]:
        """Smaller panels, if rows of the data put kinks into this one."""
        curve, tests = self.curve, [node.kinks for node in self.curve.row_sums if node.tests]
        if not tests or not (linear or panel.sample == ray.logarithmic):
            return []
        with working(panel.bits):
            offsets = (ray.side * ray.scale * (v if linear else v.sinh().exp()) for v in (panel.lo, panel.hi))
            lo, hi = sorted((ray.start.place() + offset).mid() for offset in offsets)
            cuts = []
            for kinks in tests:
                if (found := kinks.between(curve.env, curve.variable, lo, hi)) is None:
                    return panel.halves(panel.inner_tolerance)
                cuts += found
            least = (hi - lo) * self.unit / 256
            ends = [(a, b) for a, b in pairwise([lo, *sorted(cuts), hi]) if b - a > least]
        if len(ends) < 2:
            return []
        self.pieces += len(ends)
        return [Panel(partial(self._within, a, b), a, b, panel.bits, panel.inner_tolerance) for a, b in ends]

    def _within(self, lo: Ball, hi: Ball, points: list[Ball]) -> list[Ball]:
        """The integrand between two points at which it may jump."""
        function, step = self.curve.function(self.curve.node), (hi - lo) * self.unit / 256
        lo, hi = lo + step, hi - step
        return [ball(balls.real(function((hi if x > hi else x if x > lo else lo).mid()))) for x in points]

    @staticmethod
    def _where(panel: Panel, ray: Ray, linear: bool) -> str:
        middle = (panel.lo + panel.hi) / 2
        return ray.where(float(middle.log().asinh() if linear else middle))
