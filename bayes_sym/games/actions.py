"""A loss in numbers: the decisions worth considering, and the best one against given weights."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.piecewise import floors, kinks
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.algebra.solving import solve
from bayes_sym.decisions.candidates import listed_decisions
from bayes_sym.decisions.objective import Objective
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.games.allowed import Allowed, inset
from bayes_sym.games.compiled import Array, compiled, compiled_places, corners, distinct, midpoints, real

MOST_DECISIONS = 2000
INSET = 1e-16  # the share of the interval that a search leaves out beside an end that does not belong to it
GRID = 33  # decisions from which the search for the best starts; eight times as many if the loss is not convex
_WIDE = np.array([float(f"{size:.2g}") for size in 10.0 ** np.arange(-18, 18.1, 0.125)])


def open_ends(objective: Objective, lo: float, hi: float) -> dict[float, float]:
    """The ends at which the loss has no value, such as 0 for (t - d)²/t, each with a point just inside it."""
    loss = compiled(objective.loss, [objective.law.variables[0], objective.d])
    trials = distinct(-_WIDE, 0.0, _WIDE, np.linspace(lo, hi, GRID))
    return {
        end: end + side * max(INSET * (hi - lo), 8 * np.spacing(abs(end)))
        for end, side in ((lo, 1), (hi, -1))
        if not np.isfinite(loss(np.array([end]), trials)).any()
    }


def _some(decisions: Array) -> Array:
    if not len(decisions):
        raise ModelError("the facts allow none of the decisions that the loss calls for")
    return decisions


class Actions:
    """The decisions of an objective whose law ranges over the set of parameters, sampled at `ts`.

    They are the finite list `listed`, or else those `allowed` from `lo` to `hi`, outside which the loss only grows.
    """

    def __init__(self, objective: Objective, ts: Array, is_finite: bool, is_discrete: bool) -> None:
        [t], d = objective.law.variables, objective.d
        self.objective, self.loss = objective, compiled(objective.loss, [t, d])
        self.allowed = Allowed(objective)
        self.named: dict[float, Expr] = self.allowed.places  # the exact decisions that some doubles stand for
        self.listed = self._kept(self._listed(t, ts, is_finite))
        self.is_convex = self.is_smooth = self.is_quadratic = False
        self.is_linear = True  # between its corners, so that the best decision is one of `options`
        with facts.under(facts.NO_FACTS):
            self.corners_in_t = compiled_places(corners(objective.loss, t), d)
            self.corners = compiled_places(corners(objective.loss, d) if self.listed is None else [], t)
        if self.listed is None:
            with objective.on_support():
                curvature = derivative(objective.slope, d)
            self.slope, self.curvature = compiled(objective.slope, [t, d]), compiled(curvature, [t, d])
            self.is_linear = curvature is ZERO
            self.lo, self.hi = self._range(ts) if self.is_linear else self._narrowed(ts, *self._range(ts))
            # A mean of decisions may fall in a gap, so no method may count on convexity. A single number that is left
            # out is no gap if the observation is continuous, as an open end is none.
            if any(is_discrete or cut.signs != NONZERO for cut in self.allowed.cuts):
                self.lo, self.hi = self.allowed.around(self.lo, self.hi)
            else:
                self.is_quadratic = not self.is_linear and d not in curvature.free and not kinks(objective.loss, d)
                self._classify(ts)
        self.measure(ts)

    def measure(self, ts: Array) -> None:
        """Find the `size` of the loss at these parameters."""
        table = self.loss(ts[:, None], self.options(ts[:: len(ts) // 50 + 1]))
        self._require_finite(table, ts)
        self.size = float(np.abs(table).max())

    def _require_finite(self, table: Array, ts: Array) -> None:
        if (failing := ~np.isfinite(table).all(axis=1)).any():
            raise ModelError(
                f"the loss is infinite or not real at {self.objective.law.variables[0].source} = {ts[failing][0]:g}: "
                "keep the parameter away from there, or use bs.minimax with a family of priors"
            )

    def _kept(self, values: Array | None) -> Array | None:
        """Those of some decisions that all the facts allow."""
        if values is None:
            return None
        values = values[(values >= self._ends[0]) & (values <= self._ends[1]) & self.allowed(values)]
        return _some(values[values == np.round(values)] if self.objective.d.integer else values)

    def _listed(self, t: Symbol, ts: Array, is_finite: bool) -> Array | None:
        objective, d = self.objective, self.objective.d
        if (listed := listed_decisions(objective)) is not None:
            self.named = {real(value): value for value in listed}
            return distinct(list(self.named))
        if objective.equality_tests:
            named = [root.value for test in objective.equality_tests for root in solve(test, d)]
            if not is_finite and any(t in value.free for value in named):
                raise ModelError(
                    "no rule hits a parameter that ranges over an interval exactly: "
                    "give the loss a tolerance, as in bs.losses.zero_one(t, c)"
                )
            return distinct(compiled_places(named, t)(ts))
        if floors(objective.loss):
            raise ModelError("the loss must not round: make the decision an integer symbol instead")
        if not facts.is_integer(d.expr):
            return None
        lo, hi = self._ends
        if hi - lo > MOST_DECISIONS:
            self.corners = compiled_places([], t)
            lo, hi = self.allowed.around(*self._range(ts))
        if hi - lo > MOST_DECISIONS:
            raise ModelError(f"there are more than {MOST_DECISIONS} decisions: let {d.source} be real")
        return np.arange(np.floor(lo), np.ceil(hi) + 1)

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """The ends of the decision's domain, a little inside where they do not belong to it."""
        objective = self.objective
        ends = []
        for end, side in zip(objective.box[0][1:], (-1, 1), strict=True):
            if end is None:
                ends.append(side * np.inf)
                continue
            with facts.assuming(*objective.domain):
                is_open = facts.decide(facts.nonzero(objective.d.expr - end))
            ends.append(real(end) - side * bool(is_open) * inset(real(end)))
        return ends[0], ends[1]

    def _range(self, ts: Array) -> tuple[float, float]:
        """The hull of the decisions that would be best if the parameter were known."""
        lo, hi = self._ends
        trials = np.clip(distinct(-_WIDE, 0.0, _WIDE, ts, self.corners(ts), lo + _WIDE, hi - _WIDE, lo, hi), lo, hi)
        trials = distinct(trials)
        table = np.nan_to_num(self.loss(ts[:, None], trials), nan=np.inf, posinf=np.inf, neginf=-np.inf)
        self._require_finite(table.min(axis=1, keepdims=True), ts)
        is_best = table == table.min(axis=1, keepdims=True)
        best = np.where(is_best, np.abs(trials - ts[:, None]), np.inf).argmin(axis=1)
        first, last = max(best.min() - 1, 0), min(best.max() + 1, len(trials) - 1)
        with np.errstate(invalid="ignore"):
            noise = 1e-8 * np.median(np.abs(table[:, first : last + 1]))
            rises = np.diff(table) / (np.abs(table[:, 1:]) + np.abs(table[:, :-1]) + np.nan_to_num(noise, posinf=0))
        runs_off = (best.min() == 0 and lo == -np.inf) or (best.max() == len(trials) - 1 and hi == np.inf)
        if runs_off or (rises[:, :first] > 1e-6).any() or (rises[:, last:] < -1e-6).any():
            raise ModelError(
                f"the loss does not grow as {self.objective.d.source} moves away from its best value: "
                "bound the decision, as in assume=[d >= 0, d <= 1]"
            )
        return float(trials[first]), float(trials[last])

    def _narrowed(self, ts: Array, lo: float, hi: float) -> tuple[float, float]:
        """The same hull from an even grid, with a margin for the parameters between the `ts`."""
        trials = np.linspace(lo, hi, 1001)
        best = np.nan_to_num(self.loss(ts[:, None], trials), nan=np.inf).argmin(axis=1)
        margin = 2 + np.ptp(best) // 10
        return float(trials[max(best.min() - margin, 0)]), float(trials[min(best.max() + margin, 1000)])

    def require_range(self, atoms: Array) -> None:
        """A Bayes risk is a lower bound only if no atom has a better decision beyond those that were searched."""
        if self.listed is None:
            inside = np.array([self.lo, self.hi])
            beyond = np.clip(inside + (self.hi - self.lo) * np.array([-1e-3, 1e-3]), *self._ends)
            if (self.loss(atoms[:, None], beyond) < self.loss(atoms[:, None], inside) - 1e-12 * self.size).any():
                raise NumericalError(
                    "the loss changes too quickly with the parameter to be followed across the interval"
                )

    def _classify(self, ts: Array) -> None:
        """Whether the loss is convex, and whether it is smooth enough for Newton's method."""
        t, step = ts[:, None], 1e-9 * (self.hi - self.lo)
        places = np.nan_to_num(np.clip(self.corners(ts), self.lo + step, self.hi - step), nan=self.lo + step)
        is_continuous, has_slope = (
            np.allclose(f(t, places - step), f(t, places + step), 0, 1e-3 * np.abs(f(t, self._grid(GRID))).max())
            for f in (self.loss, self.slope)
        )
        slopes = self.slope(t, self._grid(8 * GRID))
        self.is_convex = is_continuous and not (np.diff(slopes) < -1e-12 * np.nanmax(np.abs(slopes))).any()
        self.is_smooth = is_continuous and has_slope and not self.is_linear

    def _grid(self, count: int) -> Array:
        even = np.linspace(self.lo, self.hi, count)
        return distinct(even, np.geomspace(self.lo, self.hi, count)) if 0 < 20 * self.lo < self.hi else even

    def options(self, atoms: Array, count: int = 0) -> Array:
        """Decisions that include the best one if the loss `is_linear`, and otherwise have about `count` more."""
        if self.listed is not None:
            return self.listed
        places = distinct(
            np.clip(distinct(self.corners(atoms), self.allowed.edges), self.lo, self.hi), self.lo, self.hi
        )
        if not self.is_convex:
            step = 1e-12 * (self.hi - self.lo)
            beside = [] if self.objective.slope is ZERO else np.clip([places - step, places + step], self.lo, self.hi)
            places = distinct(places, midpoints(places), beside)
        if not self.is_linear:
            places = distinct(places, self._grid(count or GRID * (1 if self.is_convex else 8)))
        return _some(places[self.allowed(places)])

    def best(self, atoms: Array, masses: Array) -> Array:
        """For each column of `masses` on the atoms, the decision of least weighted loss."""
        t = atoms[:, None]
        if self.is_quadratic:
            middle = np.array([(self.lo + self.hi) / 2])
            bend = np.maximum(self.curvature(atoms, middle) @ masses, 1e-300)
            return np.clip(middle - self.slope(atoms, middle) @ masses / bend, self.lo, self.hi)
        options = self.options(atoms)
        costs = masses.T @ self.loss(t, options)
        place = costs.argmin(axis=1)
        if self.is_linear:
            return options[place]
        found = self._descend(t, masses, *(options[np.clip(place + k, 0, len(options) - 1)] for k in (-1, 0, 1)))
        is_worse = (masses * self.loss(t, found)).sum(axis=0) > costs.min(axis=1) + 1e-14 * np.abs(costs.min(axis=1))
        return np.where(is_worse | ~self.allowed(found), options[place], found)

    def _descend(self, t: Array, masses: Array, lo: Array, d: Array, hi: Array) -> Array:
        """Newton's method on the slope, with bisection wherever a step would leave the bracket."""
        live = np.arange(len(d))
        for _ in range(60):
            here, weights = d[live], masses[:, live]
            slope, bend = (np.nansum(weights * f(t, here), axis=0) for f in (self.slope, self.curvature))
            lo[live], hi[live] = np.where(slope <= 0, here, lo[live]), np.where(slope >= 0, here, hi[live])
            with np.errstate(all="ignore"):
                step = here - slope / bend
            is_inside = (step >= lo[live]) & (step <= hi[live]) & np.isfinite(bend)
            d[live] = np.where(is_inside, step, (lo[live] + hi[live]) / 2)
            if not len(live := live[np.abs(d[live] - here) > 1e-13 * (np.abs(here) + 1e-3 * (self.hi - self.lo))]):
                break
        return d
