"""Rough multipliers from a double-exponential grid in floating point, to start an exact search from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from bayes_sym.algebra.powers import log
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.numerics.vectorised import roughly
from bayes_sym.priors.tilting import Tilt
from bayes_sym.summaries.support import limits_of

POINTS = 4001
REACH = 3.0
MOST_STEPS = 200
MOST_HALVINGS = 60
SETTLED = 1e-14  # the fall in the potential that a step promises
FEWEST_HEAVY = 20  # points that must share the mass, for the grid to have resolved it


def _grid(lo: float | None, hi: float | None) -> tuple[Any, Any]:
    """The nodes, and the logarithms of their weights up to a constant."""
    steps = np.linspace(-REACH, REACH, POINTS)
    u, speed = np.pi * np.sinh(steps), np.log(np.cosh(steps))
    if lo is not None and hi is not None:
        return lo + (hi - lo) / (1 + np.exp(-u)), speed - 2 * np.log(np.cosh(u / 2))
    if lo is not None:
        return lo + np.exp(u), speed + u
    return (np.sinh(u), speed + np.log(np.cosh(u))) if hi is None else (hi - np.exp(u), speed + u)


def on_a_grid(tilt: Tilt, start: Sequence[float], inside: Sequence[sp.Expr]) -> list[float] | None:
    """The multipliers that give each statistic the mean 0 and keep each of `inside` positive, if they are found."""
    [part] = tilt.parts
    axis, *ends = limits_of(part)
    nodes, weights = _grid(*(None if end is None else float(to_sympy(end)) for end in ends))
    functions = (to_sympy(each) for each in (log(part.weight), *tilt.statistics))
    table = np.array([roughly(each, [axis.variable.source], absolute=True)(nodes) for each in functions])
    kept = np.isfinite(table).all(axis=0)
    base, statistics, point = (table[0] + weights)[kept], table[1:, kept], np.array(start)
    gaps = [roughly(gap, [each.source for each in tilt.multipliers], absolute=False) for gap in inside]

    def potential(at: Any) -> float:
        is_inside = all(gap(*at[:, None])[0] > 0 for gap in gaps)
        return float(np.logaddexp.reduce(base + at @ statistics)) if is_inside else np.inf

    with np.errstate(all="ignore"):
        for _ in range(MOST_STEPS):
            chances = np.exp(base + point @ statistics - (height := potential(point)))
            mean = statistics @ chances
            centred = statistics - mean[:, None]
            try:
                step = np.linalg.solve((centred * chances) @ centred.T, mean)
            except np.linalg.LinAlgError:
                return None
            if abs(fall := mean @ step) < SETTLED:
                return [float(x) for x in point] if chances.max() * FEWEST_HEAVY < 1 else None
            shares = (0.5**count for count in range(MOST_HALVINGS))
            share = next((s for s in shares if potential(point - s * step) <= height - s * fall / 8 + SETTLED), None)
            if share is None:
                return None
            point = point - share * step
    return None
