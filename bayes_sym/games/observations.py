"""A model's observation as finitely many nodes with their chances: its own values, or a quadrature rule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.engine.regions import project
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.games.compiled import (
    Array,
    Function,
    compiled,
    compiled_log,
    compiled_places,
    corners,
    distinct,
    midpoints,
    zeros,
)
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part

NEGLIGIBLE = 1e-24  # a chance that is left out
PANEL_ERROR = 1e-13
MISSING = 1e-8  # the mass that is not searched for; whatever is unaccounted for goes into the bounds
MOST_POINTS = 30_000
MOST_PANELS = 1500
MOST_BISECTIONS = 400
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
SLIVER = 1 / 64  # a piece that is less than this share of its panel needs few nodes
_FEW_NODES, _FEW_WEIGHTS = (np.pad(each, (0, 9)) for each in np.polynomial.legendre.leggauss(3))
_FAR = 16.0 ** np.arange(32)
NO_EDGES = np.empty(0)


class Nodes(NamedTuple):
    """Places `x`, in order, and the `widths` that turn densities there into chances."""

    x: Array
    widths: Array


def _require_mass_one(ts: Array, masses: Array, parameter: Symbol) -> None:
    if not (errors := np.abs(masses - 1)).max() <= 1000 * MISSING:
        worst = errors.argmax()
        raise NumericalError(
            f"at {parameter.source} = {ts[worst]:g} the model's mass came to {masses[worst]:.10g}, not 1: "
            "it is degenerate there, or its tails or poles are too heavy; narrow the set of parameters"
        )


class Points:
    """A discrete observation, of any number of variables. Node j stands for the values `rows[j]`."""

    moves = False

    def __init__(self, model: Law, parameter: Symbol, weights: Sequence[Expr]) -> None:
        if any(parameter in value.free for part in model.parts for _, value in part.points):
            raise ModelError("the model's atoms move with the parameter, so it has no likelihood")
        self.model, self.parameter, self.is_complete = model, parameter, True
        self.logs = [
            compiled_log(weight, part.constraints, [parameter, *(axis.variable for axis in part.axes)])
            for part, weight in zip(model.parts, weights, strict=True)
        ]

    def _listed(self, part: Part, ts: Array, reach: int) -> Array:
        """A row for each value of the part's axes that some t allows, up to `reach` along an endless one."""
        rows, outer = np.empty((1, 0)), [self.parameter]
        for axis, *ends in project(part.axes, part.constraints)[0]:
            lo, hi = (
                None if end is None else pick(compiled(end, outer)(ts[:, None], *rows.T))
                for end, pick in zip(ends, (np.min, np.max), strict=True)
            )
            self.is_complete &= lo is not None and hi is not None
            lo = lo if lo is not None else (hi or 0) - reach
            hi = hi if hi is not None else max(lo, 0) + reach
            lo, hi = self._window(part, ts, lo, hi) if len(part.axes) == 1 else (lo, hi)
            if len(rows) * (hi - lo + 1) > MOST_POINTS:
                raise NumericalError(f"the observation spreads over more than {MOST_POINTS} values")
            values = np.arange(np.floor(lo), np.ceil(hi) + 1)
            rows = np.column_stack([np.repeat(rows, len(values), axis=0), np.tile(values, len(rows))])
            outer.append(axis.variable)
        return rows

    def _window(self, part: Part, ts: Array, lo: float, hi: float) -> tuple[float, float]:
        """The stretch of a long range in which the mass lies."""
        log = self.logs[self.model.parts.index(part)]
        while hi - lo > 1000:
            values = np.unique(np.linspace(lo, hi, 500).round())
            logs = log(ts[:, None], values)
            [kept] = np.nonzero(((logs > np.log(NEGLIGIBLE)) | (logs == logs.max(axis=1, keepdims=True))).any(axis=0))
            width, (lo, hi) = hi - lo, values[np.clip(kept[[0, -1]] + [-1, 1], 0, len(values) - 1)]
            self.is_complete &= hi - lo == width
            if hi - lo > width / 2:
                break
        return lo, hi

    def _whole(self, part: Part, rows: Array) -> Array:
        """The rows in all the model's variables."""
        axes = [axis.variable for axis in part.axes]
        values = {variable: variable.expr for variable in axes} | dict(part.points)
        zero = np.zeros(len(rows))
        return np.column_stack(
            [compiled(values[v], [self.parameter, *axes])(zero, *rows.T) for v in self.model.variables]
        )

    def cover(self, ts: Array) -> None:
        """Take in every value that matters at these parameters."""
        reach, count = 32, 0
        while True:
            self.own, masses = [], np.zeros(len(ts))
            for part, log in zip(self.model.parts, self.logs, strict=True):
                rows = self._listed(part, ts, reach)
                chances = np.exp(log(ts[:, None], *rows.T[:, None]))
                self.own.append(rows[chances.max(axis=0) > (0 if self.is_complete and len(rows) < 200 else NEGLIGIBLE)])
                masses += chances.sum(axis=1)
            before, count, reach = count, sum(map(len, self.own)), 2 * reach
            is_last = reach > 2**50 or (count > MOST_POINTS / 2 and np.abs(masses - 1).max() < MISSING)
            if self.is_complete or is_last or (count == before and masses.min() > 0.5):
                break
        _require_mass_one(ts, masses, self.parameter)
        wholes = [self._whole(part, rows) for part, rows in zip(self.model.parts, self.own, strict=True)]
        self.rows, places = np.unique(np.vstack(wholes), axis=0, return_inverse=True)
        self.places = np.split(places.ravel(), np.cumsum([len(rows) for rows in self.own])[:-1])

    def nodes(self, ts: Array, edges: Array = NO_EDGES, finer: bool = False) -> Nodes:
        return Nodes(np.arange(len(self.rows), dtype=float), np.ones(len(self.rows)))

    def density(self, ts: Array, x: Array) -> Array:
        """A row for each parameter."""
        chances = np.zeros((len(ts), len(self.rows)))
        for log, rows, places in zip(self.logs, self.own, self.places, strict=True):
            chances[:, places] += np.exp(log(ts[:, None], *rows.T[:, None]))
        return chances[:, x.astype(int)]


class Panels:
    """A continuous observation, as Gauss-Legendre panels that are cut at every kink and jump of the density."""

    def __init__(self, model: Law, parameter: Symbol, weights: Sequence[Expr]) -> None:
        [x], self.parameter = model.variables, parameter
        pairs = list(zip(model.parts, weights, strict=True))
        self.logs = [compiled_log(weight, part.constraints, [parameter, x]) for part, weight in pairs]
        places = [place for weight in weights for place in corners(weight, x)]
        places += (place for part in model.parts for c in part.constraints for place in zeros(c.expr, x))
        self.corners = compiled_places(places, parameter)
        self.moves = any(parameter in place.free for place in places)

    def _log(self, t: Array, x: Array) -> Array:
        return reduce(np.logaddexp, (log(t, x) for log in self.logs))

    def density(self, ts: Array, x: Array) -> Array:
        """A row for each parameter."""
        logs = self._log(ts[:, None], x)
        return np.exp(np.where(logs < np.inf, logs, -np.inf))

    def _masses(self, ts: Array, lo: Array, hi: Array) -> tuple[Array, Array]:
        """The chance of each panel at each parameter, and the greatest log density met in it."""
        inner = np.sort(np.nan_to_num(self.corners(ts), nan=-np.inf))[:, None] if self.moves else np.empty((1, 1, 0))
        ends = np.concatenate(
            [np.full((*inner.shape[:2], 1), -np.inf), inner, np.full((*inner.shape[:2], 1), np.inf)], 2
        )
        ends = np.clip(ends, lo[:, None], hi[:, None])
        half = np.diff(ends)[..., None] / 2
        logs = self._log(ts[:, None, None, None], ends[..., :-1, None] + half * (1 + _NODES))
        logs = np.where((half > 0) & (logs < np.inf), logs, -np.inf)
        return (np.exp(logs) * half * _WEIGHTS).sum(axis=(2, 3)), logs.max(axis=(2, 3))

    def _tested(self, ts: Array, lo: Array, hi: Array) -> list[Array]:
        """The panels' ends, masses, log densities and errors, each with the panel as its last axis."""
        middle = (lo + hi) / 2
        (whole, _), (left, first), (right, second) = (
            self._masses(ts, *p) for p in ((lo, hi), (lo, middle), (middle, hi))
        )
        return [lo, hi, left + right, np.maximum(first, second), np.abs(left + right - whole).max(axis=0)]

    def cover(self, ts: Array) -> None:
        """Bisect panels until each is integrated well at each of these parameters, and all the mass is found."""
        edges = distinct(-_FAR, 0.0, _FAR, [] if self.moves else self.corners(ts[:1]))
        panels = self._tested(ts, edges[:-1], edges[1:])
        for _ in range(MOST_BISECTIONS):
            lo, hi, masses, heights, errors = panels
            split = errors > PANEL_ERROR
            if not split.any() and (lost := masses.sum(axis=1) < 1 - MISSING).any():
                split[np.clip(heights[lost].argmax(axis=1)[:, None] + [-1, 0, 1], 0, len(lo) - 1)] = True
            split &= hi - lo > 1e-15 * np.abs(lo + hi)
            if not split.any() or len(lo) > MOST_PANELS:
                break
            middle = (lo + hi)[split] / 2
            halves = self._tested(ts, np.r_[lo[split], middle], np.r_[middle, hi[split]])
            panels = [np.concatenate([old[..., ~split], new], axis=-1) for old, new in zip(panels, halves, strict=True)]
            order = panels[0].argsort()
            panels = [each[..., order] for each in panels]
        lo, hi, masses, *_ = panels
        _require_mass_one(ts, masses.sum(axis=1), self.parameter)
        first, last = np.flatnonzero(masses.max(axis=0) > NEGLIGIBLE)[[0, -1]]
        self.edges = np.r_[lo[first : last + 1], hi[last]]

    def nodes(self, ts: Array, edges: Array = NO_EDGES, finer: bool = False) -> Nodes:
        """The rule for these parameters, cut at further `edges`; a `finer` one has each piece bisected."""
        cuts = distinct(np.clip(distinct(self.edges, edges, self.corners(ts)), *self.edges[[0, -1]]))
        is_sliver = np.diff(cuts) < SLIVER * np.diff(self.edges)[np.searchsorted(self.edges, cuts[1:]) - 1]
        if finer:
            cuts, is_sliver = np.insert(cuts, range(1, len(cuts)), midpoints(cuts)), np.repeat(is_sliver, 2)
        half, short = np.diff(cuts)[:, None] / 2, is_sliver[:, None]
        x = cuts[:-1, None] + half * (1 + np.where(short, _FEW_NODES, _NODES))
        widths = half * np.where(short, _FEW_WEIGHTS, _WEIGHTS)
        return Nodes(x[widths > 0], widths[widths > 0])

    def resolve(self, integrand: Function, ts: Array, tolerance: float) -> bool:
        """Bisect the panels on which a function with a row for each parameter is not yet integrated well."""
        before = len(self.edges)
        while len(self.edges) < MOST_PANELS:
            sums = []
            for x, widths in (self.nodes(ts), self.nodes(ts, finer=True)):
                starts = np.minimum(np.searchsorted(x, self.edges[:-1]), len(x) - 1)
                sums.append(np.add.reduceat(integrand(x) * widths, starts, axis=1))
            coarse = np.abs(sums[0] - sums[1]).max(axis=0) > tolerance
            count, self.edges = len(self.edges), distinct(self.edges, midpoints(self.edges)[coarse])
            if len(self.edges) == count:
                break
        return len(self.edges) > before


def observation_of(model: Law, parameter: Symbol, weights: Sequence[Expr]) -> Points | Panels:
    """`weights` are the densities of the model's parts."""
    with facts.under(model.own_axes(model.stated)):
        if all(axis.discrete for part in model.parts for axis in part.axes):
            return Points(model, parameter, weights)
        if len(model.variables) == 1 and all(part.axes and not part.axes[0].discrete for part in model.parts):
            return Panels(model, parameter, weights)
    raise ModelError(
        "the observation must be discrete, or one continuous variable: pass the law of a sufficient statistic, "
        "such as sample.law_of(sample.mean(x), w)"
    )
