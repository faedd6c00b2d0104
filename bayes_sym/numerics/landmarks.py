"""A survey of an integrand: the points at which to cut its range, and the scale on which it varies at each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import sympy as sp
from flint import arb, ctx

from bayes_sym.numerics import balls, zeros
from bayes_sym.numerics.balls import INFINITY, TWO, Ball, Number, ball, exponent, is_infinite
from bayes_sym.numerics.brackets import Sample, narrow_maximum
from bayes_sym.numerics.curves import Curve, Place, fixed
from bayes_sym.numerics.nodes import Node
from bayes_sym.numerics.precision import MAX_BITS, check_time, state, working

OCTAVES = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 60, 90, 140, 220, 400, 1100)  # of the grid, from a landmark
FEW = 12  # beyond this many, harmless zeros only seed the grid
MAX_SEEDS = 100
MAX_PARTS = 60
SIGMOIDS = (sp.tanh, sp.atan, sp.erf, sp.asinh)


@dataclass(eq=False)
class Landmark:
    place: Place
    breaks: bool  # whether the integrand may fail to be analytic here
    x: Number = field(init=False)
    singular: bool = False  # whether the integrand has no finite value here
    scales: dict[int, Ball] = field(default_factory=dict)  # by side, -1 or 1

    def __post_init__(self) -> None:
        self.x = self.place()

    def bits(self, distance: Ball) -> int:
        """The extra precision that tells this point from one at a distance, in steps that keep caches small."""
        lost = 0 if self.x == 0 else exponent(self.x) - exponent(distance)
        return min(MAX_BITS, max(0, lost + 16) // 32 * 32)


def sides(landmarks: list[Landmark]) -> Iterator[tuple[Landmark, int, Landmark]]:
    """Each finite landmark with a direction, and its neighbour in that direction."""
    for left, right in pairwise(landmarks):
        if not is_infinite(left.x):
            yield left, 1, right
        if not is_infinite(right.x):
            yield right, -1, left


def reach(start: Landmark, neighbour: Landmark) -> Ball:
    """Half the distance between two landmarks."""
    return INFINITY if is_infinite(neighbour.x) else ball(abs(neighbour.place() - start.place()) / 2)


@lru_cache(maxsize=64)
def _parts(root: Node, variable: sp.Symbol) -> list[Node]:
    """The integrand and the terms of its sums: a narrow feature of one term can hide under the others."""
    sums = [node for node in root.walk(variable) if node.head in (sp.Add, sp.Max, sp.Min, sp.Piecewise)]
    terms = (term for node in sums for term in node.args[:: 2 if node.head is sp.Piecewise else 1])
    return list(dict.fromkeys([root, *(term for term in terms if variable in term.free)]))


class Survey:
    """Finds `landmarks`: the ends, the zeros of the integrand's parts, and narrow peaks, in increasing order."""

    def __init__(self, curve: Curve, lo: Place, hi: Place) -> None:
        self.curve = curve
        self.landmarks = [Landmark(lo, True), Landmark(hi, True)]
        self.seeds: list[Ball] = []
        parts = _parts(curve.node, curve.variable)[: MAX_PARTS if curve.node.size < 2000 else 1]
        self.parts = [part for part in parts if part is curve.node or curve.polynomial(part) is None]
        critical = dict(zeros.critical_nodes(curve.node, curve.variable))
        critical.update(dict.fromkeys(zeros.level_nodes(curve, lo(), hi()), True))
        self._mark_polynomial_zeros(critical)
        if all(is_infinite(landmark.x) for landmark in self.landmarks):
            self._add(Landmark(fixed(balls.ZERO), False))
        others = {node: breaks for node, breaks in critical.items() if curve.polynomial(node) is None}
        for _ in range(3):
            count, grid = len(self.landmarks), self.grid()
            self._mark_scanned_zeros(others, grid)
            if len(self.landmarks) == count:
                for part in self.parts:
                    self._mark_peaks(part, grid)
            if len(self.landmarks) == count or not others:
                break
        self._measure()

    def _add(self, new: Landmark) -> None:
        for place, old in enumerate(self.landmarks):
            if new.x < old.x:
                if place:
                    self.landmarks.insert(place, new)
                return
            if not new.x > old.x:
                if new.breaks and not old.breaks:
                    self.landmarks[place] = new
                return

    def _add_all(self, found: list[Landmark]) -> None:
        lo, hi = self.landmarks[0].x, self.landmarks[-1].x
        found = sorted((new for new in found if lo < new.x < hi), key=lambda new: -ball(new.x).mid())
        harmless = [new for new in found if not new.breaks]
        if len(harmless) > FEW:
            self.seeds += [ball(new.x).mid() for new in harmless[:: 1 + len(harmless) // MAX_SEEDS]]
            found = [new for new in found if new.breaks] or [harmless[len(harmless) // 2]]
        for new in found:
            self._add(new)

    def _mark_polynomial_zeros(self, critical: dict[Node, bool]) -> None:
        found = []
        for node, breaks in critical.items():
            found += [Landmark(at, breaks and is_real) for at, is_real in zeros.polynomial_zeros(self.curve, node)]
        self._add_all(found)

    def _mark_scanned_zeros(self, critical: dict[Node, bool], grid: list[Ball]) -> None:
        found = []
        for node, breaks in critical.items():
            if not node.positive and (breaks or len(critical) < MAX_PARTS):
                check_time()
                found += [Landmark(at, breaks) for at in zeros.scanned_zeros(self.curve, node, grid, breaks)]
        self._add_all(found)

    def _measure(self) -> None:
        """Give each side of each landmark its scale."""
        for start, side, neighbour in sides(self.landmarks):
            limit = reach(start, neighbour).mid()
            if side not in start.scales:
                check_time()
                start.scales[side] = self._scale(start, side, limit)
            start.scales[side] = start.scales[side].min(limit)

    def _scale(self, start: Landmark, side: int, limit: Ball) -> Ball:
        """A distance within which no part of the integrand changes by more than a modest factor."""
        curve, x = self.curve, ball(start.x)
        watched: list[tuple[Node, Ball]] = []
        pending, seen = list(self.parts), set()
        while pending:
            node = pending.pop()
            if node in seen or curve.variable not in node.free or node.head in zeros.COMPARISONS[2:]:
                continue
            seen.add(node)
            y = balls.NAN if node.costs_quadrature(curve.variable) else curve.glance(x, node)
            if node is curve.node:
                start.singular = not curve.nested and not y.is_finite()
            if node.jumps:
                pending += node.args[:: 2 if node.head is sp.Piecewise else 1]
            elif balls.accuracy(y) > 4 and y != 0 or node.head in SIGMOIDS:
                watched.append((node, y))
            else:
                pending += node.args

        def is_flat(octave: int) -> bool:
            with working(ctx.prec + start.bits(TWO**octave)):
                near = ball(start.place()) + side * TWO**octave
                changes = ((curve.glance(near, node), y) for node, y in watched)
                return all(abs(new) < 0.75 if y.contains(0) else 0.125 < new / y < 8 for new, y in changes)

        top = exponent(limit) if limit.is_finite() else 4096 if watched else 0
        good = bad = min(top, 0) if not limit.is_finite() else top
        if is_flat(good):
            bad = good + 1
            while bad <= top and is_flat(bad):
                good, bad = bad, 2 * bad
            if good > 1024:
                return arb(1)  # flat all the way out
        else:
            while bad - good < 4096 and not is_flat(good := 2 * good - min(top, 0 if top > 4000 else top) - 1):
                bad = good
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if is_flat(middle) else (good, middle)
        return TWO**good

    def grid(self) -> list[Ball]:
        """Exact points that thin out geometrically from each landmark."""
        self._measure()
        points = self.seeds + [ball(mark.x).mid() for mark in self.landmarks if not mark.breaks]
        for start, side, neighbour in sides(self.landmarks):
            scale, limit, x = start.scales[side], reach(start, neighbour), ball(start.x)
            distances = [distance for octave in OCTAVES if (distance := scale * TWO**octave) < limit]
            if limit.is_finite():
                distances += [limit * 0.96, *(limit * k / 4 for k in (1, 2, 3) if limit > 8 * scale)]
            inwards = OCTAVES[1:] if start.singular or self.curve.nested else (2, 20) if start.breaks else ()
            distances += [d for octave in inwards if (d := scale / TWO**octave) > abs(x) * TWO ** (16 - ctx.prec)]
            points += [(x + side * distance).mid() for distance in distances]
        points.sort()
        return [x for x, following in pairwise([*points, INFINITY]) if x < following]

    def _heights(self, part: Node, grid: list[Ball]) -> list[Sample]:
        """log |part| along the grid. An inner integral is followed from the middle until it is negligible."""

        def sample(x: Ball) -> Sample:
            check_time()
            return Sample(x, self._height(part, x))

        if not part.costs_quadrature(self.curve.variable):
            return [point for point in map(sample, grid) if point.y.is_finite()]
        samples: list[Sample] = []
        for start, side, neighbour in sides(self.landmarks):
            scale, limit = start.scales[side], reach(start, neighbour)
            along = [x for x in grid[::side] if 0 <= side * (x - start.x) < limit]
            outwards = [x for x in along if abs(x - start.x) >= scale * 0.9]
            for run in (outwards[:13], along[: len(along) - len(outwards)][::-1][:8]):
                best = -INFINITY
                for point in map(sample, run):
                    if not point.y.is_finite():
                        break
                    samples.append(point)
                    best = best.max(point.y) if best.is_finite() else point.y
                    if point.y < best - 4 * state.tolerance:
                        break
        return sorted(samples, key=lambda point: point.x)

    def _height(self, part: Node, x: Ball) -> Ball:
        return abs(self.curve.glance(x, part)).log()

    def _mark_peaks(self, part: Node, grid: list[Ball]) -> None:
        def resolved(left: Sample, top: Sample, right: Sample) -> bool:
            return bool(top.y - left.y < 2 and top.y - right.y < 2)

        samples = self._heights(part, grid)
        for left, top, right in zip(samples, samples[1:], samples[2:], strict=False):
            if not (top.y > left.y and top.y.mid() >= right.y.mid()) or resolved(left, top, right):
                continue
            if any(left.x < mark.x < right.x and (mark.singular or self._crowns(mark, top)) for mark in self.landmarks):
                continue
            with working(ctx.prec + min(MAX_BITS, max(0, exponent(left.y) - 16, exponent(right.y) - 16)) // 64 * 64):
                left, top, right = narrow_maximum(lambda x: self._height(part, x), [left, top, right], resolved)
            width = (right.x - left.x).mid()
            if all(abs(top.x - mark.x) > 2 * width for mark in self.landmarks):
                self._add(Landmark(fixed(balls.midpoint(top.x)), False))

    @staticmethod
    def _crowns(mark: Landmark, top: Sample) -> bool:
        """Whether a peak of the grid lies on the flat ground around a landmark."""
        return bool(mark.scales) and all(abs(top.x - mark.x) < scale / 2 for scale in mark.scales.values())
