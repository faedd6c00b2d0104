"""The highest points of a function that jumps, by branch and bound. They need not be stationary, as a sieve's are."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import sympy as sp
from scipy.sparse.csgraph import connected_components

from bayes_sym.numerics.nodes import Env
from bayes_sym.numerics.precision import check_time
from bayes_sym.numerics.rows import Array
from bayes_sym.numerics.sieve import LOST_CUTS, MOST_COMPARED, Boxes, cut_further, first_boxes, touching
from bayes_sym.numerics.terrain import Limit, Terrain

NARROWEST = 2.0**-40  # relative width of a box
MOST_ROUNDS = 150
BATCH = 48
FAR = 1e30  # a place that stands for an infinite end


def highest_places(height: sp.Expr, limits: Sequence[Limit], env: Env) -> list[tuple[Array, Array]]:
    """The best point and the widths of each cluster of boxes that may hold the greatest value, the highest first."""
    with np.errstate(all="ignore"):
        terrain = Terrain(height, limits, env, jacobian=False, whole=True)
        boxes = _unbeaten(terrain)
        boxes = boxes.taken(boxes.ceiling < np.inf)
        boxes = boxes.taken(np.argsort(-boxes.centre)[:MOST_COMPARED])
        if not len(boxes.lo):
            return []
        lo, middle, hi = map(terrain.variables_at, (boxes.lo, (boxes.lo + boxes.hi) / 2, boxes.hi))
    _, labels = connected_components(touching(boxes), directed=False)
    clusters = (np.flatnonzero(labels == label) for label in dict.fromkeys(labels))
    found = ((middle[each[0]], np.ptp(np.vstack([lo[each], hi[each]]), axis=0)) for each in clusters)
    return [(point, widths) for point, widths in found if np.abs([point, widths]).max() < FAR]


def _unbeaten(terrain: Terrain) -> Boxes:
    """The boxes whose ceiling is above every height seen. One that rises to an edge of the range shrinks onto it."""
    first, last = np.array(terrain.reach).T
    (lo, hi, age), kept, highest = first_boxes(terrain), None, -np.inf
    for _ in range(MOST_ROUNDS):
        check_time()
        value, centre, slope = terrain.over(lo, hi)
        highest = max(highest, value.lo[value.lo < np.inf].max(initial=-np.inf))
        rises, falls = slope.lo > 0, slope.hi < 0
        lo, hi = np.where(rises, hi, lo), np.where(falls, lo, hi)
        can_cut = hi - lo > np.maximum(np.abs(lo), np.abs(hi)).clip(min=NARROWEST) * NARROWEST
        doubts = np.where(can_cut, np.maximum(-slope.lo, slope.hi) * (hi - lo), 0.0)
        new = Boxes(lo, hi, value.hi, centre, doubts, age)
        new = new.taken(~(rises & (hi < last) | falls & (lo > first)).any(axis=1))
        kept = new if kept is None else kept.joined(new)
        kept = kept.taken((kept.ceiling >= highest - abs(highest) * NARROWEST) & (kept.ceiling > -np.inf))
        is_lost = (kept.centre == -np.inf) & (kept.ceiling == np.inf) & (kept.age > LOST_CUTS * terrain.size)
        is_open = (kept.doubts.sum(axis=1) > abs(highest if highest > -np.inf else 0) * NARROWEST / 2**10) & ~is_lost
        if not is_open.any():
            break
        kept, (lo, hi, age) = cut_further(terrain, kept, np.flatnonzero(is_open), kept.doubts, BATCH)
    assert kept is not None
    return kept
