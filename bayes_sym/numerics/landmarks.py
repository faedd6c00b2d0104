"""A survey of an integrand: the points at which to cut its range, and the scale on which it varies at each."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import sympy as sp
from flint import arb, ctx

from bayes_sym.numerics import balls, zeros
from bayes_sym.numerics.balls import INFINITY, TWO, UNDERFLOW, Ball, Number, ball, exponent, is_infinite
from bayes_sym.numerics.brackets import Sample, climb, is_resolved, summits
from bayes_sym.numerics.curves import Curve, Place, fixed
from bayes_sym.numerics.flattening import factors_of, peaks_along
from bayes_sym.numerics.nodes import PEAKS, Mul, Node, Scope
from bayes_sym.numerics.precision import MAX_BITS, check_time, state, working

OCTAVES = (0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 60, 90, 140, 220, 400, 1100)  # of the grid, from a landmark
FACTORS = tuple(TWO**octave for octave in OCTAVES)
FEW = 12  # beyond this many, harmless zeros only seed the grid
REMOTE = 12  # octaves from its scale, beyond which a ray could step over a mass
WIDEST = 1 << 16  # octaves over which a scale or a mass is sought
BLURRED = 512  # octaves below a range's size, at which a part that can be seen at all is flat
MAX_SEEDS = 100
MANY_WAVES = 100  # quarter waves, beyond which only the peaks that count are marked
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
    """The integrand and the terms of its sums: a narrow feature of one term can hide under the others.

    A term's peak may show only once it is multiplied by the factors that stand outside the sum.
    """
    sums = [node for node in root.walk(variable) if node.head in (sp.Add, sp.Max, sp.Min, sp.Piecewise)]
    terms = (term for node in sums for term in node.args[:: 2 if node.head is sp.Piecewise else 1])
    products = (node for node in root.walk(variable) if node.head is sp.Mul)
    spread = [term for node in products for term in _multiplied_out(node, variable)] if root.size < 400 else []
    return list(dict.fromkeys([root, *(term for term in terms if variable in term.free), *spread]))


def _multiplied_out(product: Node, variable: sp.Symbol) -> Iterator[Node]:
    """The product with each term in place of a sum, for the sums that are not plain polynomials."""
    costly = product.depth and any(isinstance(node, Scope) for node in product.walk())
    for factor in product.args:
        others = [other for other in product.args if other is not factor and variable in other.free]
        if others and factor.head is sp.Add and not costly and not all(map(_is_plain, factor.walk(variable))):
            yield from (Mul([term, *others]) for term in factor.args)


def _is_plain(node: Node) -> bool:
    if node.head is sp.Pow:
        return node.args[1].head is sp.Rational and abs(node.args[1].value({})) <= 4
    return node.head in (sp.Add, sp.Mul, sp.Symbol)


def _last_true(holds: Callable[[int], bool], start: int, lowest: int, highest: int) -> int | None:
    """The greatest integer up to which a test holds, searching from `start`; None if it never changes its answer."""
    rising, step, near = holds(start), 1, start
    if rising and start == highest:
        return start
    while holds(far := start + (step if rising else -step)) == rising:
        near, step = far, step * (2 if step < 16 else 8)
        if start + step > highest if rising else start - step < lowest:
            return None
    good, bad = (near, far) if rising else (far, near)
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if holds(middle) else (good, middle)
    return good


class Survey:
    """Finds `landmarks`: the ends, the zeros of the integrand's parts, and narrow peaks, in increasing order."""

    def __init__(self, curve: Curve, lo: Place, hi: Place, *, costly_peaks: bool = True) -> None:
        self.curve = curve
        self.landmarks = [Landmark(lo, True), Landmark(hi, True)]
        self.seeds: list[Ball] = []
        self.profile: list[Sample] = []  # log |integrand| along the last grid
        parts = _parts(curve.node, curve.variable)[: MAX_PARTS if curve.node.size < 2000 else 1]
        self.parts = [part for part in parts if part is curve.node or curve.polynomial(part) is None]
        critical = dict(zeros.critical_nodes(curve.node, curve.variable))
        levels = list(zeros.level_nodes(curve, lo(), hi()))
        is_wavy = len(levels) > MANY_WAVES and not curve.nested and zeros.has_smooth_waves(curve)
        peaks, are_all = self._known_peaks(is_wavy or (costly_peaks and bool(curve.row_sums)), is_wavy)
        critical.update(dict.fromkeys([] if is_wavy and are_all else levels, True))
        self._mark_polynomial_zeros(critical)
        if all(is_infinite(landmark.x) for landmark in self.landmarks):
            self._add(Landmark(fixed(balls.ZERO), False))
        self._seed_from_data()
        self._mark_known_peaks(peaks)
        others = {node: breaks for node, breaks in critical.items() if curve.polynomial(node) is None}
        unsearched = [part for part in self.parts if costly_peaks or not part.costs_quadrature(curve.variable)]
        for _ in range(3):
            count, grid = len(self.landmarks), self.grid()
            self._mark_scanned_zeros(others, grid)
            if len(self.landmarks) == count:
                for part in unsearched:
                    self._mark_peaks(part, grid)
                unsearched = [part for part in unsearched if part is curve.node]
            if len(self.landmarks) == count:
                break
        self._measure()

    def _seed_from_data(self) -> None:
        """A sum over rows hides its parts, and its peaks are far narrower than the gaps between them."""
        curve, lo, hi = self.curve, self.landmarks[0].x, self.landmarks[-1].x
        places = [x for node in curve.row_sums for x in node.signposts(curve.env, curve.variable)]
        places += [side * TWO**octave for side in (-1, 1) for octave in range(-5, 6)] if curve.row_sums else []
        self.seeds += [ball(x).mid() for x in places if lo < x < hi]

    def _known_peaks(self, are_hidden: bool, is_wavy: bool) -> tuple[list[tuple[float, float]], bool]:
        """Places and widths, and whether there are surely no others.

        They come from a search of the whole multiple integral; or from one of this curve, if data or waves hide them.
        """
        curve, around = self.curve, self.curve.env.get(PEAKS, {})
        if not are_hidden or not curve.node.free.isdisjoint(around):
            return around.get(curve.variable, []), False
        factors = factors_of(curve.node)
        if not is_wavy:  # one search serves every value of a decision
            seen_by_data = frozenset().union(*(f.free for f in factors if f.depth))
            factors = [f for f in factors if f.free <= seen_by_data]
        found, are_all = peaks_along(factors, curve.variable, self.landmarks[0].x, self.landmarks[-1].x, curve.env)
        return [(peak.point[0], peak.widths[0]) for peak in found], are_all

    def _mark_known_peaks(self, peaks: list[tuple[float, float]]) -> None:
        """A cheap curve is looked at around each. A costly one is cut there, unless a landmark is near enough."""
        lo, hi = self.landmarks[0].x, self.landmarks[-1].x
        for x, width in ((arb(x), arb(width)) for x, width in peaks if 0 < width < math.inf):
            if not self.curve.nested:
                self.seeds += [seed for k in (-3, 0, 3) if lo < (seed := (x + k * width).mid()) < hi]
                continue
            self._measure()
            near = [mark for mark in self.landmarks if abs(mark.x - x) < 6 * width]
            for mark in near:
                mark.scales = {side: scale.min(16 * width) for side, scale in mark.scales.items()}
            if not near and lo < x < hi:
                self._add(Landmark(fixed(balls.midpoint(x)), False, scales=dict.fromkeys((-1, 1), 4 * width)))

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
        if len(found) > FEW and not self.curve.nested:
            found = self._weighty(found)
        for new in found:
            self._add(new)

    def _weighty(self, marks: list[Landmark]) -> list[Landmark]:
        """Of many kinks, those where the integrand counts, and their neighbours."""
        heights = [self._height(self.curve.node, mark.x) for mark in marks]
        highest = max((y.mid() for y in heights if y.is_finite()), default=arb(0))
        faint = [y.is_finite() and y < highest - state.tolerance for y in heights]
        return [mark for k, mark in enumerate(marks) if not all(faint[max(k - 1, 0) : k + 2])]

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
                known = [mark.x for mark in self.landmarks if mark.breaks or not breaks]
                found += [Landmark(at, breaks) for at in zeros.scanned_zeros(self.curve, node, grid, known, breaks)]
        self._add_all(found)

    def _measure(self) -> None:
        """Give each side of each landmark its scale."""
        for start, side, neighbour in sides(self.landmarks):
            limit = reach(start, neighbour).mid()
            if side not in start.scales:
                check_time()
                start.scales[side] = self._scale(start, side, limit)
            start.scales[side] = start.scales[side].min(limit)

    def _scale(self, start: Landmark, side: int, limit: Ball, sharpened: bool = False) -> Ball:
        """A distance within which no part of the integrand changes by more than a modest factor."""
        curve, x = self.curve, start.x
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
            elif (balls.accuracy(y) > 4 and y != 0) or node.head in SIGMOIDS:
                watched.append((node, y))
            else:
                pending += node.args
        if start.breaks and not curve.nested and any(node.head is sp.Piecewise for node in seen):
            beside = (ball(x) + side * limit.min(abs(ball(x)) + 1) / 2**20).mid()
            if curve.glance(beside).is_finite():  # a branch need not be real on the side where it does not apply
                watched = [pair for pair in watched if curve.glance(beside, pair[0]).is_finite()]

        def is_flat(octave: int, watched: list[tuple[Node, Ball]] = watched) -> bool:
            check_time()
            with working(ctx.prec + start.bits(TWO**octave)):
                near = ball(start.place()) + side * TWO**octave
                changes = ((curve.glance(near, node), y) for node, y in watched)
                return all(abs(new) < 0.75 if y.contains(0) else 0.125 < new / y < 8 for new, y in changes)

        natural = exponent(limit if limit.is_finite() else x)
        highest = natural if limit.is_finite() else natural + WIDEST
        octave = _last_true(is_flat, natural, natural - WIDEST, highest) if watched else None
        if octave is None and watched and not is_flat(natural):  # a part that rounding blurs never looks flat
            if not sharpened and not curve.nested:
                with working(ctx.prec + BLURRED):
                    return self._scale(start, side, limit, sharpened=True)
            watched[:] = [pair for pair in watched if is_flat(natural - BLURRED, [pair])]
            octave = _last_true(is_flat, natural, natural - WIDEST, highest)
        return TWO ** (natural if octave is None else octave)

    def grid(self) -> list[Ball]:
        """Exact points that thin out geometrically from each landmark."""
        self._measure()
        points = self.seeds + [ball(mark.x).mid() for mark in self.landmarks if not mark.breaks]
        for start, side, neighbour in sides(self.landmarks):
            scale, limit, x = start.scales[side], reach(start, neighbour), ball(start.x)
            distances = [distance for factor in FACTORS if (distance := scale * factor) < limit]
            if limit.is_finite():
                distances += [limit * 0.96, *(limit * k / 4 for k in (1, 2, 3) if limit > 8 * scale)]
            inwards = FACTORS[1:] if start.singular or self.curve.nested else (4, 2**20) if start.breaks else ()
            least = abs(x) * TWO ** (16 - ctx.prec)
            distances += [d for factor in inwards if (d := scale / factor) > least]
            with working(ctx.prec + start.bits(scale)):
                points += [
                    (origin + d if side > 0 else origin - d).mid() for origin in [ball(start.x)] for d in distances
                ]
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
        self._measure()  # the peaks of an earlier part may be new landmarks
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
        """log |part|, or a bound on it where the part has underflowed even Arb's range."""
        y = abs(self.curve.glance(x, part))
        return (y.upper() if y.upper() < UNDERFLOW else y).log()

    def _mark_peaks(self, part: Node, grid: list[Ball]) -> None:
        samples = self._heights(part, grid)
        if part is self.curve.node:
            self.profile = samples
        masses = [x for side in sides(self.landmarks) for x in self._remote_masses(part, samples, *side)]
        for left, top, right in summits(samples):
            is_wide = any(abs(top.x - mark.x) < 3 * (right.x - left.x) for mark in self.landmarks)  # seeds lie closer
            if (is_wide and is_resolved(left, top, right)) or any(
                left.x < mark.x < right.x and (mark.singular or self._crowns(mark, top)) for mark in self.landmarks
            ):
                continue
            left, top, right = climb(lambda x: self._height(part, x), [left, top, right])
            if all(abs(top.x - mark.x) > 2 * (right.x - left.x) for mark in self.landmarks):
                self._add(Landmark(fixed(balls.midpoint(top.x)), False))
        for x, distance in masses:
            if all(abs(x - mark.x) > distance / 2 for mark in self.landmarks):
                self._add(Landmark(fixed(balls.midpoint(x)), False))

    def _remote_masses(
        self, part: Node, samples: list[Sample], start: Landmark, side: int, neighbour: Landmark
    ) -> Iterator[tuple[Ball, Ball]]:
        """Peaks of the mass per octave that lie many octaves from a landmark's scale, each with its distance."""
        if side not in start.scales:
            return
        limit, origin = reach(start, neighbour), ball(start.x)

        def mass(distance: Ball) -> Ball:
            return self._height(part, origin + side * distance) + distance.log()

        first, last = sorted(bisect(samples, x.mid(), key=lambda at: at.x) for x in (origin, origin + side * limit))
        nearby = samples[max(first - 1, 0) : last + 1][::side]
        along = [Sample(d.mid(), y + d.log()) for x, y in nearby if 0 < (d := side * (x - origin)) < limit]
        if not part.costs_quadrature(self.curve.variable):
            centre = exponent(start.scales[side])
            for last, inner in ((-1, -2), (0, 1)):  # follow a mass that still rises where the grid ends
                while len(along) > 1 and 1000 < abs(octave := exponent(along[last].x) - centre) < WIDEST:
                    further = TWO ** (centre + 2 * octave)
                    if not along[last].y > along[inner].y or not further < limit:
                        break
                    along.insert(len(along) if last else 0, Sample(further, mass(further)))
        for left, top, right in summits(along):
            if max(abs(exponent(end.x) - exponent(start.scales[side])) for end in (left, right)) > REMOTE:
                top = climb(mass, [left, top, right])[1]
                if abs(exponent(top.x) - exponent(start.scales[side])) > REMOTE:
                    yield (origin + side * top.x).mid(), top.x

    @staticmethod
    def _crowns(mark: Landmark, top: Sample) -> bool:
        """Whether a peak of the grid lies on the flat ground around a landmark."""
        return bool(mark.scales) and all(abs(top.x - mark.x) < scale / 2 for scale in mark.scales.values())
