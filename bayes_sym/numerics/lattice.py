"""Integrals in two or three dimensions whose mass lies in a few smooth peaks, as a posterior's does given data.

Each range is stretched onto the whole line. A sieve and a scan find the peaks, and the trapezoid rule spreads out
from each over a lattice that has the peak's own shape. Whatever does not fit that picture is left to nested quadrature.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx
from scipy import ndimage, optimize

from bayes_sym.numerics import balls, zeros
from bayes_sym.numerics.balls import TWO, Ball, ball, is_infinite
from bayes_sym.numerics.curves import ROUGH
from bayes_sym.numerics.flattening import Flattened, limits_of, peaks_of
from bayes_sym.numerics.nodes import Binding, Env, Mul
from bayes_sym.numerics.precision import check_time, state, working
from bayes_sym.numerics.rows import Array
from bayes_sym.numerics.sieve import Summit

NEAR = {2: (0.25, 0.5, 1, 2, 3, 4, 6), 3: (1, 3)}  # points of the scan on each side, by the dimension
FAR = {2: (10, 20, 40), 3: (8, 24)}
SIGNPOSTS = {2: 12, 3: 5}  # along each axis
MOST_POINTS = {2: 40_000, 3: 150_000}  # of one lattice
FEW_POINTS = {2: 6000, 3: 150_000}  # beyond which nested integrals of a simple function are quicker
MOST_PEAKS = 6
REFINEMENTS = 4
SPARE_BITS = 256
RIM = 64  # widths of a peak, within which its own lattice ends
NOTHING = -1e300  # the logarithm of what has no value


class _MisfitError(Exception):
    """The integrand is not of the kind that the rule is for."""


class _Peak(NamedTuple):
    centre: Array
    shape: Array  # takes a standard normal to the peak
    height: float


class Marginal(NamedTuple):
    """Places along the first stretched variable, a step apart, each with the mass of its slice."""

    step: Ball
    masses: list[tuple[Ball, Ball]]


def by_lattice(integral: Flattened, env: Env) -> Ball | None:
    """The integral, if two staggered lattices agree and the scan shows nothing outside them."""
    costly = {symbol for node in integral.row_sums for symbol in node.free}  # they stay put along a line
    found = _surveyed(integral.led_by(costly) if integral.is_box else integral, env)
    return None if found is None or (found[0].contains(0) and not costly) else found[0]  # nesting can show a symmetry


def marginals(integral: Flattened, env: Env) -> list[Marginal] | None:
    """How the mass of each peak is spread along the first variable."""
    return None if (found := _surveyed(integral, env)) is None else found[1]


def _surveyed(integral: Flattened, env: Env) -> tuple[Ball, list[Marginal]] | None:
    try:
        with np.errstate(all="ignore"):
            terms = [_Lattices(term, env) for term in integral.terms()]
            return sum(term.total() for term in terms), [each for term in terms for each in term.marginals]
    except (_MisfitError, np.linalg.LinAlgError):
        return None


class _Lattices:
    def __init__(self, integral: Flattened, env: Env) -> None:
        self.integral, self.env, self.dimensions = integral, env, len(integral.variables)
        self.is_box = integral.is_box
        self.box: list[list[Ball]] = []  # a range that moves, as it is in the middle of the earlier ones
        for ends in integral.ends:
            middle, _ = self._point([arb(0)] * len(self.box))
            self.box.append([ball(balls.real(end.value(middle))) for end in ends])
        if not all(lo < hi for lo, hi in self.box) or not integral.shaping():
            raise _MisfitError
        self.weight = Mul(integral.shaping())
        self.depth = (state.tolerance + 6) * math.log(2)  # below a peak, where nothing counts
        self.most = (MOST_POINTS if integral.is_likelihood else FEW_POINTS)[self.dimensions]
        self.marginals: list[Marginal] = []
        self.size = arb(0)  # the integral of the absolute value, over the peaks so far

    def _placing(self, axis: int, env: Env) -> Callable[[Ball], tuple[Ball, Ball]]:
        lo, hi = self.box[axis] if self.is_box else (ball(balls.real(e.value(env))) for e in self.integral.ends[axis])
        if not lo < hi:
            raise _MisfitError
        return _unstretching(lo, hi)

    def _point(self, w: Sequence[Ball]) -> tuple[Env, Ball]:
        """The values of the first variables, and their Jacobian."""
        env, slope = dict(self.env), arb(1)
        for axis, each in enumerate(w):
            env[self.integral.variables[axis]], stretch = self._placing(axis, env)(each)
            slope *= stretch
        return env, slope

    def _line(self, w: Sequence[Ball]) -> Callable[[Ball], Ball]:
        """The integrand along the last variable, with whatever the others settle worked out once."""
        env, slope = self._point(w)
        place = self._placing(-1, env)
        function = Binding(self.integral.variables[-1], env).function(self.integral.body)

        def value(last: Ball) -> Ball:
            x, stretch = place(last)
            return y if type(y := function(x) * stretch * slope) is arb else balls.NAN

        return value

    def _value(self, node: Any, w: Sequence[Ball]) -> Ball:
        check_time()
        env, slope = self._point(w)
        value = ball(node.value(env)) * slope
        return value if type(value) is arb else balls.NAN

    def _log(self, node: Any, w: Sequence[float]) -> float:
        with working(ctx.prec, ROUGH):
            y = float(abs(self._value(node, list(map(arb, w)))).log())
        return max(y, NOTHING) if y < math.inf else NOTHING

    def _height(self, w: Array) -> Any:
        return self._log(self.weight, w)

    def _axis(self, place: int) -> list[float]:
        (lo, hi), variable = self.box[place], self.integral.variables[place]
        posts = sorted(ball(x) for node in self.integral.row_sums for x in node.signposts(self.env, variable))
        posts = [x for x in posts[:: 1 + len(posts) // SIGNPOSTS[self.dimensions]] if lo < x < hi]
        steps = [*NEAR[self.dimensions], *FAR[self.dimensions]]
        if is_infinite(lo) and is_infinite(hi):
            near = [float(x) for x in posts] + [side * (2.0**step - 1) for step in steps for side in (-1, 1)]
            return sorted({0.0, *near, *(side * 2**20 * max(map(abs, near)) for side in (-1, 1))})
        ratios = ((1 if is_infinite(lo) else x - lo) / (1 if is_infinite(hi) else hi - x) for x in posts)
        logs = {round(float(arb(ratio).log()) * (-1 if is_infinite(lo) else 1) * 2) / 2 for ratio in ratios}
        return sorted({0.0, *logs, *(side * step for step in steps for side in (-1.0, 1.0))})

    def _require_smooth(self, axes: list[list[float]]) -> None:
        """No part of the integrand at whose zero it would break may change its sign."""
        body = self.integral.body
        breaking = {n for v in self.integral.variables for n, breaks in zeros.critical_nodes(body, v).items() if breaks}
        for node in breaking:
            own = [axis if v in node.free else [0.0] for axis, v in zip(axes, self.integral.variables, strict=True)]
            values = [] if node.positive else [self._value(node, list(map(arb, w))) for w in product(*own)]
            if any(y > 0 for y in values) and any(y < 0 for y in values):
                raise _MisfitError

    def total(self) -> Ball:
        """The integral, with more precision if the integrand's terms cancel at its peaks."""
        limits = limits_of(self.integral.variables, self.integral.ends, self.env)
        summits, are_all = peaks_of(self.weight.args, limits, self.env)
        with working(ctx.prec + SPARE_BITS):
            tops = (self._value(self.weight, list(map(arb, each.stretched))) for each in summits[:MOST_PEAKS])
            lost = 0 if self.integral.row_sums else ctx.prec - min(map(balls.accuracy, tops), default=ctx.prec)
        with working(ctx.prec + min(max(lost, 0), SPARE_BITS) // 16 * 16):
            return self._total(summits, are_all)

    def _total(self, summits: list[Summit], are_all: bool) -> Ball:
        axes = [self._axis(place) for place in range(self.dimensions)]
        self._require_smooth(axes)
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        starts = [(each.stretched, each.stretched_widths) for each in summits]
        found = [(*self._climb(w, np.diag(widths)), widths) for w, widths in starts]
        found += [] if are_all else [(*self._climb(*start), np.inf) for start in self._scanned(axes, grid)]
        if not found:
            raise _MisfitError
        found.sort(key=lambda top: -top[1])
        first = self._peak(*found[0][:2])
        total, regions = arb(0), list[tuple[_Peak, float, Any]]()
        for centre, height, widths in found:
            if around := [region for region in regions if _is_covered(centre, [region])]:
                if any((widths < np.linalg.norm(peak.shape, axis=1) * step / 8).any() for peak, step, _ in around):
                    raise _MisfitError  # it could lie between the points
            elif self._mass(centre, height, first) > first.height - self.depth:
                peak = self._peak(centre, height) if regions else first
                more, step, cells = self._spread(peak)
                if any(_is_covered(earlier.centre, [(peak, step, cells)]) for earlier, _, _ in regions):
                    raise _MisfitError
                total += more
                regions.append((peak, step, cells))
        points: Array = grid.reshape(-1, self.dimensions)
        masses = np.reshape([self._mass(w, self._log(self.integral.body, w), first) for w in points], grid.shape[:-1])
        least = float(self.size.log()) - math.log(abs(np.linalg.det(first.shape))) - self.depth
        if not all(_is_covered(w, regions) for w in grid[masses > least]) or not self._dies_away(grid, masses):
            raise _MisfitError
        return total

    def _dies_away(self, grid: Array, masses: Array) -> bool:
        """Whether the highest mass on the last face of the scan is below that on the face before, on every side.

        A ridge may pass between the points of a face, and a funnel may keep its height as it narrows. So where the
        heights do not fall, each face is climbed, and then the widths count too.
        """

        def breadth(w: Array, axis: int) -> float:
            across = np.delete(np.eye(self.dimensions), axis, axis=0)
            return sum(math.log(self._width(w, self._height(w), unit)) for unit in across)

        def crest(mass: float, w: Array, axis: int) -> tuple[float, Array]:
            top, height = self._climb(w, np.delete(np.eye(self.dimensions), axis, axis=0))
            return mass + height - self._height(w), top

        for axis, count in enumerate(masses.shape):
            faces = np.moveaxis(masses, axis, 0).reshape(count, -1)
            points = np.moveaxis(grid, axis, 0).reshape(count, -1, self.dimensions)
            tops = [(y.max(), w[y.argmax()]) for y, w in zip(faces, points, strict=True) if y.max() > NOTHING / 2]
            if len(tops) < 3:
                return False
            for pair in (pair for pair in (tops[:2], tops[:-3:-1]) if pair[0][0] > pair[1][0] - 0.1):
                (last, outer), (before, inner) = (crest(*top, axis) for top in pair)
                if last > before - 0.1 and last + breadth(outer, axis) > before + breadth(inner, axis) - 0.1:
                    return False
        return True

    @staticmethod
    def _mass(w: Array, height: float, peak: _Peak) -> Any:
        """A height, raised by the room that there is at its distance from a peak."""
        return height + np.log1p(np.abs(w - peak.centre) / (RIM * np.linalg.norm(peak.shape, axis=1))).sum()

    def _scanned(self, axes: list[list[float]], grid: Array) -> Iterator[tuple[Array, Array]]:
        """The highest points of the grid that no neighbour is above, each with its room along the axes."""
        heights = np.apply_along_axis(self._height, -1, grid)
        tops = np.argwhere((heights == ndimage.maximum_filter(heights, 3, mode="nearest")) & (heights > NOTHING))
        for cell in sorted(map(tuple, tops), key=lambda cell: -heights[cell])[:MOST_PEAKS]:
            gaps = (np.diff(axis[max(k - 1, 0) : k + 2]) for axis, k in zip(axes, cell, strict=True))
            yield grid[cell], np.diag([gap.min() / 2 for gap in gaps])

    def _climb(self, w: Array, steps: Array) -> tuple[Array, float]:
        """The top that is reached by moves along the rows of `steps`."""
        height, start = NOTHING, np.zeros(len(steps))
        options = {"initial_simplex": np.vstack([start, np.eye(len(steps))]), "xatol": np.inf, "fatol": 0.01}
        for _ in range(4):
            best = optimize.minimize(
                lambda move, w: -self._height(w + move @ steps), start, (w,), method="Nelder-Mead", options=options
            )
            w, gain, height = w + best.x @ steps, -best.fun - height, -best.fun
            if gain < 0.1:
                break
        return w, height

    def _peak(self, centre: Array, height: float) -> _Peak:
        """The normal law that has the curvature of the peak, measured over its own width."""
        units = np.eye(self.dimensions)
        shape = np.diag([self._width(centre, height, unit) for unit in units])
        for _ in range(3):
            sides = np.array([[self._height(centre + side * shape @ unit) for side in (1, -1)] for unit in units])
            bends = np.diag(2 * height - sides.sum(axis=1))
            for j, k in zip(*np.triu_indices(self.dimensions, 1), strict=True):
                along = sum(self._height(centre + side * shape @ (units[j] + units[k])) for side in (1, -1))
                bends[j, k] = bends[k, j] = (2 * height - along - bends[j, j] - bends[k, k]) / 2
            sizes, turn = np.linalg.eigh(bends)
            shape = shape @ turn / np.sqrt(np.maximum(np.abs(sizes), 1e-4))
        if not (sizes > 0.1).all():
            raise _MisfitError
        return _Peak(centre, np.linalg.qr(shape.T).R.T, height)

    def _width(self, centre: Array, height: float, unit: Array) -> float:
        width = 1.0
        for _ in range(60):
            drop = 2 * height - self._height(centre + width * unit) - self._height(centre - width * unit)
            if 0.02 < drop < 0.2:
                return width
            width *= min(max(math.sqrt(0.06 / drop), 1e-3), 1e3) ** 0.7 if drop > 0 else 16
        raise _MisfitError

    def _require_compact(self, peak: _Peak, step: float) -> None:
        """Tails so heavy that the lattice would grow too large are seen at once, along its axes."""

        def extent(direction: Array) -> float:
            lengths = 6 * 1.5 ** np.arange(12)
            faint = (k for k in lengths if self._height(peak.centre + k * direction) < peak.height - self.depth)
            return next(faint, math.inf) / 1.25

        cells = math.prod((extent(axis) + extent(-axis)) / step for axis in peak.shape.T)
        if cells / math.factorial(self.dimensions) > self.most:
            raise _MisfitError

    def _spread(self, peak: _Peak) -> tuple[Ball, float, Any]:
        """The integral over a peak, the step of the lattice, and its cells."""
        step = 0.92 * math.pi * math.sqrt(2 / self.depth)  # a little finer than a normal law needs
        if not self.size > 0:
            self._require_compact(peak, step)
        for _ in range(REFINEMENTS):
            (even, size, cells), (odd, _, _) = (self._filled(peak, step, offset) for offset in (0.0, 0.5))
            first, second = (sum((mass for _, mass in slices), arb(0)) for slices in (even, odd))
            size += self.size
            allowed = (size * TWO**-state.tolerance).upper()
            if (change := abs((first - second).mid())) < allowed:
                masses = [(place, mass / 2) for place, mass in (*even, *odd)]
                self.marginals.append(Marginal(abs(arb(peak.shape[0, 0] * step)) / 2, masses))
                self.size = size
                return (first + second) / 2 + arb(0, allowed), step, cells
            reached = float((size / change).log()) / self.depth  # the digits grow at least as 1/step does
            if len(cells) * max(reached, 0.1) ** (-0.75 * self.dimensions) > self.most:
                break
            step *= min(max(0.9 * reached, 0.4), 0.8)
        raise _MisfitError

    def _filled(self, peak: _Peak, step: float, offset: float) -> tuple[list[tuple[Ball, Ball]], Ball, Any]:
        """The trapezoid rule, slice by slice, over the cells that the centre reaches through values that count."""
        basis = [list(map(arb, row)) for row in peak.shape * step]
        queue = [(0,) * self.dimensions]
        volume = abs(math.prod(row[j] for j, row in enumerate(basis)))
        seen, slices, size = set(queue), dict[int, tuple[Ball, Ball]](), arb(0)
        highest = (self.size / volume / 256).mid()  # a minor peak is measured against the earlier ones
        faint, units = highest * TWO ** -(state.tolerance + 6), np.eye(self.dimensions, dtype=int)
        moves = [*units.tolist(), *(-units).tolist()]
        lines: dict[tuple[int, ...], tuple[list[Ball], Callable[[Ball], Ball]]] = {}
        for cell in queue:
            if (lead := cell[:-1]) not in lines:
                check_time()
                start = [
                    sum((b * (k + offset) for b, k in zip(row, (*lead, 0), strict=True)), arb(c))
                    for row, c in zip(basis, peak.centre, strict=True)
                ]
                lines[lead] = start, self._line(start[:-1])
            w, line = lines[lead]
            y = line(w[-1] + basis[-1][-1] * cell[-1])
            if not y.is_finite() or len(queue) > self.most:
                raise _MisfitError
            slices[cell[0]] = w[0], y + slices[cell[0]][1] if cell[0] in slices else y  # the shape is triangular
            size += (height := abs(y))
            if height.mid() > highest:
                highest, faint = height.mid(), (height * TWO ** -(state.tolerance + 6)).mid()
            if not height <= faint or max(map(abs, cell)) < 3:
                beside = [tuple(map(operator.add, cell, move)) for move in moves]
                queue += (fresh := [other for other in beside if other not in seen])
                seen.update(fresh)
        return [(place, mass * volume) for place, mass in slices.values()], size * volume, seen


def _unstretching(lo: Ball, hi: Ball) -> Callable[[Ball], tuple[Ball, Ball]]:
    """The map from the whole line onto a range, with its slope."""
    if is_infinite(lo) and is_infinite(hi):
        return lambda w: (w, arb(1))
    if is_infinite(lo) or is_infinite(hi):
        end, side = (lo, 1) if is_infinite(hi) else (hi, -1)
        return lambda w: (end + side * (offset := w.exp()), offset)
    return lambda w: (lo + (part := (hi - lo) / (1 + (-w).exp())), part / (1 + w.exp()))


def _is_covered(w: Array, regions: list[tuple[_Peak, float, Any]]) -> bool:
    places = ((np.linalg.solve(peak.shape * step, w - peak.centre), cells) for peak, step, cells in regions)
    return any(tuple(np.rint(place).tolist()) in cells for place, cells in places)
