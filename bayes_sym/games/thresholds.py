"""The least favorable prior for a loss such as |t - d|, with a continuous observation.

The Bayes rule of a finite prior steps from atom to atom at thresholds that move smoothly with the weights, so the
barrier method applies. The least favorable prior has a density: between two atoms the risk bulges by the square of
their distance, which says how many more to put there.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from bayes_sym.games.barrier import Response, weigh
from bayes_sym.games.compiled import Array, midpoints
from bayes_sym.games.game import Bounds, Game, Prior, Steps
from bayes_sym.games.observations import Panels

MOST_ROUNDS = 8
MOST_ATOMS = 3000
MOST_PIECES = 5  # into which one round cuts the stretch between two atoms
SECANTS = 5


def applies(game: Game) -> bool:
    actions = game.actions
    is_continuous = isinstance(game.observation, Panels) and not game.is_finite
    return is_continuous and actions.listed is None and actions.is_linear and actions.is_convex


class _Grid:
    """Fixed atoms. `rises[i, j]` is what atom i loses by taking option j + 1 in place of option j."""

    def __init__(self, game: Game, ts: Array) -> None:
        self.game, self.ts, self.options = game, ts, game.actions.options(ts)
        self.rises = np.diff(game.actions.loss(ts[:, None], self.options))
        self.x = game.observation.nodes(game.scan[:1]).x
        self.density = game.observation.density(ts, self.x)

    def _thresholds(self, weights: Array) -> tuple[Steps, Array]:
        """The Bayes rule; and G, such that the Hessian of the Bayes risk in the weights is -G Gᵀ."""
        seen = weights @ self.density > 0
        x, excess = self.x[seen], (self.density[:, seen].T * weights) @ self.rises
        place, step = np.nonzero(np.diff(excess < 0, axis=0))
        lo, hi, rises = x[place], x[place + 1], self.rises[:, step]
        last, edges, before, now = lo, hi, excess[place, step], excess[place + 1, step]
        slopes, way = (now - before) / (hi - lo), np.where(now < 0, 1, -1)
        for _ in range(SECANTS):
            last, before, edges = edges, now, np.clip(edges - now / slopes, lo, hi)
            terms = self.game.observation.density(self.ts, edges) * rises
            secants = ((now := weights @ terms) - before) / (edges - last)
            slopes = np.where((np.abs(edges - last) > 1e-7 * (hi - lo)) & (secants * slopes > 0), secants, slopes)
        order = edges.argsort()
        taken = (excess[0] < 0).sum() + np.r_[0, np.cumsum(way[order])]
        pulls = terms / np.sqrt(np.abs(slopes))
        return Steps.pure(edges[order], self.options.take(taken, mode="clip")), np.where(
            np.abs(pulls) > 1e-100, pulls, 0
        )

    def rule(self, weights: Array) -> Steps:
        return self._thresholds(weights)[0]

    def respond(self, weights: Array) -> Response:
        rule, pulls = self._thresholds(weights)
        return Response(self.game.risk_function(rule)(self.ts), partial(np.asarray, pulls))


def _refined(prior: Prior, pieces: Array) -> Prior:
    """With each stretch between atoms cut into pieces, over which the inner weights are spread."""
    atoms, weights = prior
    ts = np.interp(np.arange(pieces.sum() + 1), np.r_[0, np.cumsum(pieces)], atoms)
    inner = np.diff(np.interp(midpoints(ts), midpoints(atoms), np.cumsum(weights)[:-1]))
    weights = np.r_[weights[0], inner, weights[-1]] + 1e-3 / len(ts)
    return Prior(ts, weights / weights.sum())


def search(game: Game, gap: float) -> Iterator[Bounds]:
    """Priors and their Bayes rules with their bounds, from ever finer grids."""
    ts, start, aim = game.sparse(len(game.scan) // 32), None, 1e-4
    for _ in range(MOST_ROUNDS):
        grid = _Grid(game, ts)
        weights, risks = weigh(grid.respond, len(ts), max(aim, gap / 10), start)
        rule, level = grid.rule(weights), weights @ risks
        yield (bounds := game.bounds(Prior(ts, weights), rule, rule.edges))
        middles = game.risk_function(rule)(midpoints(ts))
        bulges = np.where(middles > level, middles - midpoints(risks), 0) / abs(level)
        pieces = np.ceil(np.sqrt(np.maximum(bulges, 0) / (0.8 * gap))).clip(1, None)
        if pieces.sum() > (MOST_ATOMS if len(ts) > MOST_ATOMS / 10 else np.inf) or (pieces.max() == 1 and aim < gap):
            return
        pieces = np.ceil(pieces ** (1 / np.ceil(np.log(pieces.max() + 1) / np.log(MOST_PIECES + 1)))).astype(int)
        (ts, start), aim = _refined(Prior(ts, weights), pieces), bounds.gap / (10 * pieces.max() ** 2)
