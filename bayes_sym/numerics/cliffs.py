"""The highest points of a function that jumps, by branch and bound. They need not be stationary, as a sieve's are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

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
PATIENT_ROUNDS = 40  # after which many boxes are cut at once
MOST_BOXES = (1e6, 5e4)  # in one variable, and in more
MOST_WORK = 2e8  # boxes times rows times steps
MOST_PLACES = 100
SAMPLED_PLACES = 8  # of more, which may still show a tie
FAR = 1e30  # a place that stands for an infinite end


class Places(NamedTuple):
    found: list[tuple[Array, Array]]  # the best point and the widths of each cluster of boxes, the highest first
    are_all: bool  # whether the bounds ruled out any other


def highest_places(height: sp.Expr, limits: Sequence[Limit], env: Env) -> Places:
    """Where the greatest value may be."""
    with np.errstate(all="ignore"):
        terrain = Terrain(height, limits, env, jacobian=False, whole=True)
        boxes, are_all = _unbeaten(terrain)
        boxes = boxes.taken(boxes.ceiling < np.inf)
        boxes = boxes.taken(np.argsort(-boxes.centre)[:MOST_COMPARED])
        if not len(boxes.lo):
            return Places([], are_all)
        lo, middle, hi = map(terrain.variables_at, (boxes.lo, (boxes.lo + boxes.hi) / 2, boxes.hi))
    _, labels = connected_components(touching(boxes), directed=False)
    clusters = (np.flatnonzero(labels == label) for label in dict.fromkeys(labels))
    found = ((middle[each[0]], np.ptp(np.vstack([lo[each], hi[each]]), axis=0)) for each in clusters)
    near = [(point, widths) for point, widths in found if np.abs([point, widths]).max() < FAR]
    return Places(near, are_all) if len(near) <= MOST_PLACES else Places(near[:SAMPLED_PLACES], False)


def _unbeaten(terrain: Terrain) -> tuple[Boxes, bool]:
    """The boxes whose ceiling is above every height seen, and whether all are small.

    One that rises to an edge of the range shrinks onto it.
    """
    first, last = np.array(terrain.reach).T
    (lo, hi, age), kept, highest = first_boxes(terrain), None, -np.inf
    budget = min(MOST_BOXES[terrain.size > 1], MOST_WORK / terrain.rows / len(terrain.steps))
    for count in range(MOST_ROUNDS):
        check_time()
        budget -= len(lo)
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
        if not is_open.any() or is_open.sum() > max(budget, MOST_ROUNDS * BATCH):
            break
        batch = BATCH if count < PATIENT_ROUNDS else int(max(BATCH, budget / 100))
        kept, (lo, hi, age) = cut_further(terrain, kept, np.flatnonzero(is_open), kept.doubts, batch)
    assert kept is not None
    return kept, not is_open.any()
