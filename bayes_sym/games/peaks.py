"""The local maxima of a function that is evaluated at many points at once."""

from __future__ import annotations

import numpy as np

from bayes_sym.games.compiled import Array, Function

ZOOMS = 9  # each narrows a bracket to a third
_FRACTIONS = np.array([-2, -1, 1, 2]) / 3


def tops(values: Array) -> Array:
    """The positions of the values that no neighbour exceeds."""
    padded = np.r_[-np.inf, values, -np.inf]
    return np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]))


def peaks(function: Function, ts: Array, values: Array) -> tuple[Array, Array]:
    """The place and height of the maximum around each of the `values` at `ts` that no neighbour exceeds."""
    around = np.clip(tops(values)[:, None] + [-1, 0, 1], 0, len(ts) - 1)
    places, heights, rows = ts[around], values[around], np.arange(len(around))[:, None]
    for _ in range(ZOOMS):
        inner = places[:, 1:2] + np.diff(places)[:, [0, 0, 1, 1]] * _FRACTIONS
        found = function(inner.ravel()).reshape(inner.shape)
        places, heights = (
            np.insert(old, [1, 1, 2, 2], new, axis=1) for old, new in ((places, inner), (heights, found))
        )
        best = heights[:, 1:-1].argmax(axis=1) + 1
        best = np.where(heights[:, 1:-1].max(axis=1) > heights[:, 3], best, 3)[:, None] + [-1, 0, 1]
        places, heights = places[rows, best], heights[rows, best]
    return places[:, 1], heights[:, 1]
