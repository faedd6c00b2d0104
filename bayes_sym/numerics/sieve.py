"""Every peak of a function that counts, by branch and bound.

A box is dropped once bounds show that the function is negligible on it, or that it rises all the way across it in some
coordinate. What is left shrinks onto the stationary points, and Newton's method climbs from there.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from flint import arb

from bayes_sym.numerics.balls import ball
from bayes_sym.numerics.nodes import Env
from bayes_sym.numerics.precision import check_time
from bayes_sym.numerics.rows import Array
from bayes_sym.numerics.terrain import Limit, Terrain

LEVEL = 1e-2  # a range of heights so small that a box needs no more cuts
WIDTH_ALLOWANCE = 16  # in the height, for a lower peak that is wider
LOST_CUTS = 8  # along each axis, after which a box where doubles overflow is given up
MOST_ROUNDS = 80
MOST_BOXES = 30_000
MOST_WORK = 6e7  # boxes times rows times steps
BATCH = 240  # boxes that are cut in one round, if there are few rows
MOST_COMPARED = 1500  # boxes, for the highest among their neighbours
MOST_CLIMBS = (1000, 64)  # in one dimension, and in more
LADDER = 4.0 ** np.arange(1, -7, -1)  # multiples of Newton's step
NEAR = 2.0 ** np.arange(-12, 0)  # shares of the way to a higher peak, at which a dip is sought


class Summit(NamedTuple):
    point: Array
    widths: Array  # the standard deviations of the normal law that fits there
    stretched: Array  # the point, in the coordinates that have no limits
    stretched_widths: Array
    height: float
    mass: float  # its logarithm, roughly


class Summits(NamedTuple):
    found: list[Summit]  # the highest first
    are_all: bool  # whether the bounds ruled out any other, and not merely the search found none


def summits(height: sp.Expr, limits: Sequence[Limit], env: Env, depth: float, jacobian: bool = False) -> Summits:
    """The peaks within `depth` of the highest. With the `jacobian`, it is a log density, and mass counts too."""
    free = sp.Tuple(height, *(end for limit in limits for end in limit[1:])).free_symbols - {v for v, _, _ in limits}
    values = frozenset((symbol, float(ball(env[symbol]).real)) for symbol in free & env.keys())
    rounded = 4 ** math.ceil(math.log(depth, 4))  # so that searches to about the same depth are one search
    found, are_all, blur = _summits(height, tuple(limits), values, rounded, jacobian)
    least = max((each.mass for each in found), default=0.0) - depth - blur
    found = [each for each in found if each.mass > least or each.height > found[0].height - depth - blur]
    return Summits(found, are_all)


@lru_cache(maxsize=32)
def _summits(
    height: sp.Expr, limits: tuple[Limit, ...], values: frozenset[Any], depth: float, jacobian: bool
) -> tuple[list[Summit], bool, float]:
    with np.errstate(all="ignore"):
        terrain = Terrain(height, limits, {symbol: arb(x) for symbol, x in values}, jacobian)
        boxes, are_all = _sifted(terrain, depth + 4 * terrain.blur, jacobian)
        return _climbed(terrain, *_starts(boxes), are_all), are_all and terrain.is_exact, 4 * terrain.blur


class Boxes(NamedTuple):
    lo: Array
    hi: Array
    ceiling: Array
    centre: Array  # the height at the middle
    doubts: Array  # how much of the range of heights is due to each coordinate
    age: Array  # the number of cuts

    def taken(self, which: Array) -> Boxes:
        return Boxes(*(column[which] for column in self))

    def joined(self, other: Boxes) -> Boxes:
        return Boxes(*map(np.concatenate, zip(self, other, strict=True)))


def first_boxes(terrain: Terrain) -> tuple[Array, Array, Array]:
    """The corners and the ages of some boxes that cover the whole range."""
    lo, hi = (np.array([ends]) for ends in zip(*terrain.reach, strict=True))
    age = np.zeros(1)
    for _ in range(min(2 * terrain.size + 2, 9)):
        lo, hi, age = _halved(lo, hi, age, (age % terrain.size).astype(int))
    return lo, hi, age


def _sifted(terrain: Terrain, depth: float, jacobian: bool) -> tuple[Boxes, bool]:
    """The boxes that may hold a peak, and whether all of them are small."""
    (lo, hi, age), kept = first_boxes(terrain), None
    budget = min(MOST_BOXES, MOST_WORK / terrain.rows / len(terrain.steps) * (3 if terrain.size == 1 else 1))
    batch, highest, heaviest = int(np.clip(budget / 100, 24, BATCH)), -np.inf, -np.inf
    for _ in range(MOST_ROUNDS):
        check_time()
        budget -= len(lo)
        value, centre, slope = terrain.over(lo, hi)
        highest = max(highest, value.lo[value.lo < np.inf].max(initial=-np.inf))
        heaviest = max(heaviest, np.where(value.lo < np.inf, value.lo + np.log(hi - lo).sum(axis=1), -np.inf).max())
        new = Boxes(lo, hi, value.hi, centre, (slope.hi - slope.lo) * (hi - lo), age)
        new = new.taken(((slope.lo <= 0) & (slope.hi >= 0)).all(axis=1))
        kept = new if kept is None else kept.joined(new)
        is_heavy = jacobian & (kept.ceiling + np.log(kept.hi - kept.lo).sum(axis=1) > heaviest - depth - 8)
        kept = kept.taken(is_heavy | (kept.ceiling > highest - depth - WIDTH_ALLOWANCE))
        can_cut = kept.hi - kept.lo > np.maximum(-kept.lo, kept.hi) * 2.0**-46
        doubts = np.where(can_cut, kept.doubts, 0.0)
        is_open = doubts.sum(axis=1) > LEVEL
        is_lost = (kept.centre == -np.inf) & (kept.ceiling == np.inf) & (kept.age > LOST_CUTS * terrain.size)
        waiting = np.flatnonzero(is_open & ~is_lost)
        if not len(waiting) or budget < 0:
            break
        kept, (lo, hi, age) = cut_further(terrain, kept, waiting, doubts, batch)
    assert kept is not None
    return kept, not is_open.any()


def cut_further(
    terrain: Terrain, kept: Boxes, waiting: Array, doubts: Array, batch: int
) -> tuple[Boxes, tuple[Array, Array, Array]]:
    """The boxes that stay whole, and the corners and ages of the pieces of a batch of those that are waiting."""
    # The most promising, the best so far and the least explored, so that none of them starves the others.
    ranks = (-kept.ceiling[waiting], -kept.centre[waiting], kept.age[waiting])
    chosen = np.unique([waiting[np.lexsort((kept.age[waiting], rank))[: batch // 3]] for rank in ranks])
    lo, hi, age, doubts = kept.lo[chosen], kept.hi[chosen], kept.age[chosen], doubts[chosen]
    for _ in range(2 if len(chosen) * terrain.rows > 2000 else 3):
        turns = (np.arange(terrain.size) - age[:, None]) % terrain.size  # unbounded coordinates take turns
        axes = np.where(doubts < np.inf, np.minimum(doubts, 1e300), 2e300 + turns * 1e300).argmax(axis=1)
        doubts[np.arange(len(axes)), axes] /= 3
        (lo, hi, age), doubts = _halved(lo, hi, age, axes), np.vstack([doubts, doubts])
    return kept.taken(np.setdiff1d(np.arange(len(kept.age)), chosen)), (lo, hi, age)


def _halved(lo: Array, hi: Array, age: Array, axes: Array) -> tuple[Array, Array, Array]:
    """Each box cut along its axis: near 0, or at a geometric mean where it spans orders of magnitude."""
    cell = np.arange(len(lo)), axes
    a, b = lo[cell], hi[cell]
    near, far = np.maximum(np.minimum(np.abs(a), np.abs(b)), 1.0), np.maximum(-a, b)
    cut = np.where(far > 4 * near, np.sign(a + b) * near * (far / near) ** 0.3, (a + b) / 2)
    below, above = hi.copy(), lo.copy()
    below[cell] = above[cell] = np.where((a < -1) & (b > 1), 0.0137, cut)
    return np.vstack([lo, above]), np.vstack([below, hi]), np.tile(age + 1, 2)


def touching(boxes: Boxes) -> Array:
    """For each box, which of those before it it touches."""
    touch = np.tri(len(boxes.lo), k=-1, dtype=bool)
    for lo, hi in zip(boxes.lo.T, boxes.hi.T, strict=True):
        touch &= (lo[:, None] <= hi) & (hi[:, None] >= lo)
    return touch


def _starts(boxes: Boxes) -> tuple[Array, Array]:
    """The middles and the radii of the boxes that touch no higher one."""
    boxes = boxes.taken(np.argsort(-boxes.centre)[: min(MOST_COMPARED, np.isfinite(boxes.centre).sum())])
    tops = boxes.taken(np.flatnonzero(~touching(boxes).any(axis=1))[: MOST_CLIMBS[boxes.lo.shape[1] > 1]])
    return (tops.lo + tops.hi) / 2, (tops.hi - tops.lo) / 2


def _heights(terrain: Terrain, points: Array) -> Array:
    flat = points.reshape(-1, terrain.size)
    return terrain.over(flat, flat, slopes=False).centre.reshape(points.shape[:-1])


def _climbed(terrain: Terrain, w: Array, scales: Array, are_all: bool) -> list[Summit]:
    """Newton's method from every start at once, with the curvature measured over the width of the peak."""
    if not len(w):
        return []
    size, active = terrain.size, np.arange(len(w))
    heights, widths, is_top, volumes = _heights(terrain, w), scales.copy(), np.ones(len(w), bool), np.zeros(len(w))
    offsets = np.vstack([np.zeros(size), np.eye(size), -np.eye(size)]) / 8
    lo, hi = np.array(terrain.reach).T
    for count in range(40):
        check_time()
        scale = scales[active]
        around = (w[active, None] + offsets * scale[:, None]).reshape(-1, size)
        slopes = terrain.over(around, around).slope.lo.reshape(len(active), -1, size) * scale[:, None]
        slopes = np.where(np.abs(slopes) < 1e150, slopes, 0.0)
        bends = (slopes[:, size + 1 :] - slopes[:, 1 : size + 1]) * 4
        sizes, turns = np.linalg.eigh(bends + bends.transpose(0, 2, 1))
        is_top[active], sizes = sizes[:, 0] > -1e-3 * sizes[:, -1], np.maximum(np.abs(sizes) / 2, 1e-10)
        spread = turns / sizes[:, None] @ turns.transpose(0, 2, 1)
        widths[active] = scale * np.sqrt(np.diagonal(spread, axis1=1, axis2=2))
        volumes[active] = np.log(scale / np.sqrt(sizes)).sum(axis=1)
        step = (spread @ slopes[:, 0, :, None])[..., 0] * scale
        trials = np.clip(w[active, None] + LADDER[:, None] * step[:, None], lo, hi)
        found = _heights(terrain, trials)
        best = np.arange(len(active)), found.argmax(axis=1)
        gains = found[best] - heights[active]
        w[active[gains > 0]], heights[active[gains > 0]] = trials[best][gains > 0], found[best][gains > 0]
        change = np.clip(np.abs(np.diagonal(bends, axis1=1, axis2=2)) ** -0.5, 1 / 64, 64)
        scales[active] = np.minimum(scale * change, hi - lo)
        active = active[(gains > 1e-4) | (count < 8) & (np.abs(np.log(scales[active] / scale)) > 1).any(axis=1)]
        active = active[is_top[active] | (not are_all)]  # each peak then has a start of its own
        if not len(active):
            break
    order = np.argsort(-heights)
    order = order[is_top[order]]
    order = order[_are_distinct(terrain, w[order], widths[order], heights[order])]
    widths = np.minimum(widths * np.sqrt(terrain.thinning), hi - lo)
    points, moved = (terrain.variables_at(w + widths * share) for share in (0, 2.0**-6))
    columns = points, np.abs(moved - points) * 2**6, w, widths, heights, heights + volumes
    return [Summit(*(column[k] for column in columns)) for k in order]


def _are_distinct(terrain: Terrain, w: Array, widths: Array, heights: Array) -> Array:
    """Of tops from the highest down, those with a dip on the way to the nearest one that is higher."""
    if len(w) < 2:
        return np.ones(len(w), bool)
    distances = np.where(np.tri(len(w), k=-1), np.abs((w[:, None] - w) / widths[:, None]).max(axis=2), np.inf)
    towards = w[distances.argmin(axis=1)] - w
    dips = heights - _heights(terrain, w[:, None] + NEAR[:, None] * towards[:, None]).min(axis=1)
    distances = distances.min(axis=1)
    return (distances > 0.25) & ((dips > 1e-6) | (distances > 1 / NEAR[0]))
