"""The local maxima of a function that is evaluated at many points at once."""

from __future__ import annotations

import numpy as np

from bayes_sym.games.compiled import Array, Function

ZOOMS = 9  # each narrows a bracket to a third
MANY = 30
_FRACTIONS = np.array([-2, -1, 1, 2]) / 3


def tops(values: Array) -> Array:
    """The positions of the values that no neighbour exceeds."""
    padded = np.r_[-np.inf, values, -np.inf]
    return np.flatnonzero((values > padded[:-2]) & (values >= padded[2:]))


def peaks(function: Function, ts: Array, values: Array) -> tuple[Array, Array]:
    """The place and height of the maximum around each of the `values` at `ts` that no neighbour exceeds.

    Among many, those that cannot be the greatest are left rough.
    """
    around = np.clip(tops(values)[:, None] + [-1, 0, 1], 0, len(ts) - 1)
    places, heights, live = ts[around], values[around], np.arange(len(around))
    for _ in range(ZOOMS):
        inner = places[live, 1:2] + np.diff(places[live])[:, [0, 0, 1, 1]] * _FRACTIONS
        found = function(inner.ravel()).reshape(inner.shape)
        seven = [np.insert(old[live], [1, 1, 2, 2], new, axis=1) for old, new in ((places, inner), (heights, found))]
        best = np.where(found.max(axis=1) > heights[live, 1], seven[1][:, 1:-1].argmax(axis=1) + 1, 3)
        places[live], heights[live] = (np.take_along_axis(each, best[:, None] + [-1, 0, 1], 1) for each in seven)
        if len(live) > MANY:
            live = live[heights[live, 1] + np.ptp(heights[live], axis=1) >= heights[:, 1].max()]
    return places[:, 1], heights[:, 1]
