"""A function of arrays, for a caller that asks for thousands of points one at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from bayes_sym.approximations.arrays import Array

NODES = chebyshev.chebpts2(17)
TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))
WIDTHS = (1.0, 2.0**-2, 2.0**-4, 2.0**-6)  # of the panels that are tried in turn
TOLERANCE = 1e-12  # on the last coefficients


def interpolated(function: Callable[[Array], Array], end: float) -> Callable[[float], float]:
    """A function between 0 and `end`, from a polynomial on each panel where it is smooth, and elsewhere itself."""

    @cache
    def series(lo: float, hi: float) -> Array | None:
        values = function(lo + (hi - lo) * (NODES + 1) / 2)
        if not np.isfinite(values).all():
            return None
        coefficients = TO_COEFFICIENTS @ values
        return coefficients if np.abs(coefficients[-4:]).max() < TOLERANCE * max(1, np.abs(values).min()) else None

    def at(x: float) -> float:
        for width in WIDTHS if 0 <= x < end else ():
            lo = math.floor(x / width) * width
            if (coefficients := series(lo, hi := min(lo + width, end))) is not None:
                return float(chebyshev.chebval(2 * (x - lo) / (hi - lo) - 1, coefficients))
        return float(function(np.array([x]))[0])

    return at
