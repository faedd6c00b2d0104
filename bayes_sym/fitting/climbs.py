"""Local searches in doubles from many starts: a second opinion on where a function of several variables is least."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy import optimize, special

from bayes_sym.numerics import sieve, vectorise
from bayes_sym.numerics.precision import time_limit

TRIALS_PER_AXIS = 48
CLIMBS = 8
SIFTED_DEPTH = 2  # above the lowest value, within which a valley is worth a climb
SPREADS = (0.5, 1, 2, 5)  # of the trial points, in coordinates that are logarithmic far out
REACH = 30  # of those coordinates
STEP = 1e-5
MOST_STEPS = 300
TIE = 1e-9  # of the depth
APART = 1e-2  # the distance in those coordinates at which two points differ


class Bottom(NamedTuple):
    """The lowest point found. It is `tied` if a climb ended elsewhere at the same depth."""

    point: list[sp.Rational]
    depth: float
    tied: bool

    def is_below(self, depth: float) -> bool:
        return self.depth < depth - TIE * (1 + abs(depth))


def _placed(u: Any, lo: float, hi: float) -> Any:
    """The point of a range for any real coordinate."""
    if np.isfinite(lo) and np.isfinite(hi):
        return lo + (hi - lo) * special.expit(u)
    return lo + np.exp(u) if np.isfinite(lo) else hi - np.exp(u) if np.isfinite(hi) else np.sinh(u)


def lowest(depth: sp.Expr, box: Sequence[tuple[sp.Symbol, sp.Expr, sp.Expr]]) -> Bottom | None:
    """The lowest end of the climbs from the sieve's valleys and from the best of some seeded points, if any."""
    function, size = vectorise(depth, [variable for variable, _, _ in box]), len(box)

    def place(coordinates: Any) -> list[Any]:
        return [_placed(coordinates[..., axis], float(lo), float(hi)) for axis, (_, lo, hi) in enumerate(box)]

    def depths(coordinates: Any) -> Any:
        values = np.broadcast_to(function(*place(coordinates)), coordinates.shape[:-1])
        return np.where(np.isfinite(values), values, np.finfo(float).max ** 0.25)

    def with_slopes(coordinates: Any) -> tuple[float, Any]:
        values = depths(coordinates + STEP * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)]))
        return values[0], (values[1 : size + 1] - values[size + 1 :]) / (2 * STEP)

    count = TRIALS_PER_AXIS * size
    trials = np.random.default_rng(0).normal(size=(count, size)) * np.resize(SPREADS, count)[:, None]
    with time_limit(np.inf):
        sifted = sieve.summits(-depth, box, {}, SIFTED_DEPTH).found[:CLIMBS]
    is_line = [lo.is_infinite and hi.is_infinite for _, lo, hi in box]
    starts = [np.where(is_line, np.arcsinh(top.stretched), top.stretched) for top in sifted]
    options = {"maxiter": MOST_STEPS, "ftol": 1e-14, "gtol": 1e-9}
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        ends = [
            optimize.minimize(with_slopes, start, jac=True, bounds=[(-REACH, REACH)] * size, options=options)
            for start in [*starts, *trials[np.argsort(depths(trials))]][:CLIMBS]
        ]
    best = min(ends, key=lambda end: end.fun)
    if best.fun >= np.finfo(float).max ** 0.25:
        return None
    bottom = Bottom([sp.Rational(float(value)) for value in place(best.x)], float(best.fun), tied=False)
    return bottom._replace(tied=any(not bottom.is_below(e.fun) and np.abs(e.x - best.x).max() > APART for e in ends))
