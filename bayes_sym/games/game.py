"""A decision problem in one parameter, in numbers: rules, their risks, and bounds on the minimax risk."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from bayes_sym.algebra import facts
from bayes_sym.decisions.objective import Objective
from bayes_sym.errors import NumericalError
from bayes_sym.games.actions import Actions, open_ends
from bayes_sym.games.compiled import Array, distinct, midpoints, real
from bayes_sym.games.decimals import DENOMINATOR
from bayes_sym.games.observations import NEGLIGIBLE, NO_EDGES, Panels, Points
from bayes_sym.games.parameters import ParameterSet
from bayes_sym.games.peaks import peaks

RESOLUTION = 0.02  # the total variation distance between the laws at neighbouring points of the scan
FEW_PANELS = 40  # so that spare accuracy is cheap
MOST_SCANNED = 3000
MOST_ENTRIES = 400_000  # of one table of chances
BESIDE = 1e-11  # the share of the interval at which a point is just to one side of another
ROUNDING = 1e-12  # allowed to sums in doubles, relative to their size


class Prior(NamedTuple):
    atoms: Array
    weights: Array


def snapped(values: Array, tolerance: Array) -> Array:
    """Each value, or the small fraction that is within the tolerance of it."""
    near = np.reshape([float(Fraction(v).limit_denominator(DENOMINATOR)) for v in values.ravel()], values.shape)
    return np.where(np.abs(near - values) <= tolerance, near, values)


def _uneven(lo: float, hi: float, count: int) -> Array:
    """A symmetric grid with no period, at which something periodic could look constant."""
    even = np.linspace(-1, 1, count)[1:-1]
    return np.r_[lo, (lo + hi) / 2 + (hi - lo) / 2 * (even + 0.3 / count * np.sin(1e5 * even**3)), hi]


class Steps(NamedTuple):
    """A rule that takes `decisions[j, k]` with the chance `shares[j, k]` between `edges[j - 1]` and `edges[j]`."""

    edges: Array
    decisions: Array
    shares: Array

    @staticmethod
    def pure(edges: Array, decisions: Array) -> Steps:
        return Steps(edges, decisions[:, None], np.ones((len(decisions), 1))).merged()

    def merged(self) -> Steps:
        """Without the edges at which nothing changes."""
        changes = (np.diff(self.decisions, axis=0) != 0).any(axis=1) | (np.diff(self.shares, axis=0) != 0).any(axis=1)
        kept = np.r_[True, changes]
        return Steps(self.edges[changes], self.decisions[kept], self.shares[kept])


@dataclass(frozen=True)
class Bounds:
    """The Bayes risk of a prior and the greatest risk of a rule, each moved outwards by the quadrature's `error`.

    A rule that is a `Prior` is that prior's Bayes rule. Its risk has local maxima `heights` at the `peaks`.
    """

    prior: Prior
    rule: Prior | Steps
    lower: float
    upper: float
    error: float
    peaks: Array
    heights: Array

    @property
    def gap(self) -> float:
        return (self.upper - self.lower) / max(abs(self.upper), abs(self.lower)) if self.upper > self.lower else 0.0


class Game:
    """`scan` is the finite set of parameters, or points of the interval between which the model changes little."""

    def __init__(self, observation: Points | Panels, objective: Objective, parameters: ParameterSet) -> None:
        self.observation, self.is_finite = observation, parameters.is_finite
        self.open_ends: dict[float, float] = {}
        if self.is_finite:
            self.scan = distinct([real(value) for value in parameters.values])
            observation.cover(self.scan)
        else:
            lo, hi = (real(end) for end in parameters.limits[1:] if end is not None)
            self.open_ends = open_ends(objective, lo, hi)
            self.scan = self._scanned(self.open_ends.get(lo, lo), self.open_ends.get(hi, hi))
        with facts.under(facts.NO_FACTS.given(*objective.domain)):
            actions = partial(Actions, objective, is_finite=self.is_finite, is_discrete=isinstance(observation, Points))
            self.actions = actions(self.scan)
            self.features = np.empty(0) if self.is_finite else self._features()
            if len(self.features):
                self.scan = distinct(self.scan, self.features)
                self.actions = actions(self.scan)
        if self.open_ends:  # beside a pole of the loss, what the nodes leave out is rare in proportion
            self.actions.measure(np.setdiff1d(self.scan, [*self.open_ends.values()]))

    def _features(self) -> Array:
        """Further points, without which straight lines between those of the scan would not follow the loss."""
        fine, found = _uneven(self.scan[0], self.scan[-1], MOST_SCANNED), np.empty(0)
        decisions = self.actions.options(self.scan[[0, -1]])[[0, -1]]
        truth = np.nan_to_num(self.actions.loss(fine, decisions[:, None]))
        while True:
            ts = distinct(self.scan, found)
            lines = [np.interp(fine, ts, row) for row in self.actions.loss(ts, decisions[:, None])]
            errors = np.abs(truth - lines).max(axis=0)
            order = np.argsort(-errors)[: (errors > RESOLUTION * np.abs(truth).max()).sum()]
            worst = fine[order[np.unique(np.searchsorted(ts, fine[order]), return_index=True)[1]]]
            if not len(worst := np.setdiff1d(worst, ts)):
                return found
            found = distinct(found, worst)

    def _scanned(self, lo: float, hi: float) -> Array:
        ts = _uneven(lo, hi, 65)
        self.observation.cover(ts)
        covered = len(ts)
        while len(ts) <= MOST_SCANNED:
            distances = [
                np.abs(np.diff(self.chances(block)[1], axis=0)).sum(axis=1) / 2
                for block in (ts[start : start + 33] for start in range(0, len(ts) - 1, 32))
            ]
            coarse = (np.concatenate(distances) > RESOLUTION) & (np.diff(ts) > 1e-9 * (hi - lo))
            ts = distinct(ts, midpoints(ts)[coarse])
            if np.concatenate(distances).max() > 0.5 and len(ts) > covered:
                self.observation.cover(ts)
                covered = len(ts)
            if not coarse.any():
                return ts
        raise NumericalError(
            f"the interval is too wide: the model needs more than {MOST_SCANNED} points to be followed across it"
        )

    def sparse(self, stride: int) -> Array:
        """Some of the scan, with its ends and both sides of each place where the loss jumps whatever is decided."""
        lo, hi = self.scan[[0, -1]]
        first, second = self.actions.corners_in_t(self.actions.options(self.scan[[0, -1]])[[0, -1]])
        jumps = first[first == second][:, None] + [-BESIDE * (hi - lo), 0, BESIDE * (hi - lo)]
        return distinct(self.scan[::stride], self.features, hi, np.clip(jumps, lo, hi))

    def tidied(self, prior: Prior, tolerance: float) -> Prior:
        """With the numbers that are small fractions, to this relative tolerance, made so."""
        (atoms, weights), (lo, hi) = prior, self.scan[[0, -1]]
        is_fixed = self.is_finite | (atoms == lo) | (atoms == hi)
        atoms = np.where(is_fixed, atoms, np.clip(snapped(atoms, tolerance * (hi - lo)), lo, hi))
        plain = snapped(weights, tolerance * weights)
        return Prior(atoms, plain if abs(plain.sum() - 1) < 1e-15 else weights)

    def chances(self, ts: Array, edges: Array = NO_EDGES, finer: bool = False) -> tuple[Array, Array]:
        """Nodes, and a row of their chances for each parameter."""
        x, widths = self.observation.nodes(ts, edges, finer)
        return x, self.observation.density(ts, x) * widths

    def decide(self, prior: Prior, x: Array) -> Array:
        """The prior's Bayes decisions."""
        return self.actions.best(prior.atoms, prior.weights[:, None] * self.observation.density(prior.atoms, x))

    def _edges(self, rule: Prior | Steps) -> Array:
        if isinstance(rule, Steps):
            return rule.edges
        return self.observation.corners(rule.atoms) if isinstance(self.observation, Panels) else NO_EDGES

    def risk_function(self, rule: Prior | Steps, finer: bool = False) -> RiskFunction:
        return RiskFunction(self, rule, self._edges(rule), finer)

    def bayes_risk(self, prior: Prior, edges: Array, finer: bool) -> float:
        """`edges` are where the Bayes decision jumps."""
        masses = prior.weights[:, None] * self.chances(prior.atoms, edges, finer)[1]
        return float((masses * self.actions.loss(prior.atoms[:, None], self.actions.best(prior.atoms, masses))).sum())

    def _watched(self, prior: Prior, rule: Prior | Steps) -> Array:
        """The scan, the atoms, and both sides of each place at which the loss may jump."""
        if self.is_finite:
            return self.scan
        decisions = distinct(rule.decisions) if isinstance(rule, Steps) else np.array([self.actions.lo])
        places, step = self.actions.corners_in_t(decisions), BESIDE * (self.scan[-1] - self.scan[0])
        places = distinct(places)
        places = distinct(places - step, places, places + step, midpoints(places))
        rough = isinstance(rule, Steps) or self.observation.moves
        ts = distinct(self.scan, prior.atoms, midpoints(prior.atoms) if rough else [], places)
        ts = ts[(ts >= self.scan[0]) & (ts <= self.scan[-1])]
        return ts[np.r_[np.diff(ts) > step / 2, True]]

    def bounds(self, prior: Prior, rule: Prior | Steps, jumps: Array = NO_EDGES) -> Bounds:
        """The quadrature's error is taken to be the whole change that bisecting every panel makes."""
        ts, risk = self._watched(prior, rule), self.risk_function(rule)
        values = risk(ts)
        places, heights = (ts, values) if self.is_finite else peaks(risk, ts, values)
        lower, error = self.bayes_risk(prior, jumps, False), 0.0
        if isinstance(self.observation, Panels):
            finer = self.risk_function(rule, finer=True)(np.r_[ts[::4], places])
            change = np.abs(finer - np.r_[values[::4], heights]).max()
            error = max(change, abs(self.bayes_risk(prior, jumps, True) - lower))
        top = float(heights.max())
        error = float(error + ROUNDING * abs(top) + (risk.missing + 100 * NEGLIGIBLE) * self.actions.size)
        return Bounds(prior, rule, lower - error, top + error, error, places, heights)

    def sharpen(self, bounds: Bounds, gap: float) -> bool:
        """Fit the panels to the prior's Bayes rule, if their error is a noticeable share of the gap that is wanted."""
        if not isinstance(observation := self.observation, Panels):
            return False
        allowed = min(gap / 30, 1e-9 if len(observation.edges) < FEW_PANELS else 1) * abs(bounds.upper)
        if bounds.error <= allowed:
            return False
        ts = distinct(self.scan[:: len(self.scan) // 30 + 1], bounds.peaks[:: len(bounds.peaks) // 30 + 1])

        def integrand(x: Array) -> Array:
            return observation.density(ts, x) * self.actions.loss(ts[:, None], self.decide(bounds.prior, x))

        return observation.resolve(integrand, distinct(ts, bounds.prior.atoms), allowed / 20)


class RiskFunction:
    """A rule's risk at an array of parameters. `missing` is the most mass that the nodes have failed to find."""

    def __init__(self, game: Game, rule: Prior | Steps, edges: Array, finer: bool) -> None:
        self.game, self.rule, self.edges, self.finer, self.missing = game, rule, edges, finer, 0.0
        self.x, self.decisions = np.empty(0), np.empty(0)
        self.nodes = game.observation.nodes(game.scan[:1], edges, finer)

    def _bayes_decisions(self, prior: Prior, x: Array) -> Array:
        """Nodes that the last call had too are not decided again."""
        if x is self.x:
            return self.decisions
        _, new, old = np.intersect1d(x, self.x, return_indices=True)
        decisions = np.full(len(x), np.nan)
        decisions[new] = self.decisions[old]
        if (fresh := np.isnan(decisions)).any():
            decisions[fresh] = self.game.decide(prior, x[fresh])
        self.x, self.decisions = x, decisions
        return decisions

    def _block(self, ts: Array) -> Array:
        observation, rule, loss = self.game.observation, self.rule, self.game.actions.loss
        x, widths = observation.nodes(ts, self.edges, self.finer) if observation.moves else self.nodes
        chances = observation.density(ts, x) * widths
        self.missing = max(self.missing, float(np.abs(chances.sum(axis=1) - 1).max()) - ROUNDING)
        if isinstance(rule, Prior):
            return (chances * loss(ts[:, None], self._bayes_decisions(rule, x))).sum(axis=1)
        cells, starts = np.unique(np.searchsorted(rule.edges, x), return_index=True)
        losses = (loss(ts[:, None, None], rule.decisions[cells]) * rule.shares[cells]).sum(axis=2)
        return (np.add.reduceat(chances, starts, axis=1) * losses).sum(axis=1)

    def __call__(self, ts: Array) -> Array:
        size = max(1, min(MOST_ENTRIES // len(self.nodes.x), 32 if self.game.observation.moves else len(ts)))
        return np.concatenate([self._block(ts[start : start + size]) for start in range(0, len(ts), size)])
