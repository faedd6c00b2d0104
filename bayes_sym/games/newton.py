"""The least favorable prior for a smooth loss.

The Bayes risk is concave in the weights, so an interior-point method finds its maximum on a grid. The mass gathers
under the peaks of the risk, which shows how many atoms there are. Newton's method then moves them off the grid.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import nnls

from bayes_sym.games.barrier import Response, weigh
from bayes_sym.games.compiled import Array, distinct, midpoints
from bayes_sym.games.game import Bounds, Game, Prior

MOST_ROUNDS = 14
PATIENCE = 4  # rounds in which a prior on the grid, though good enough, waits for one with separate atoms
MOST_CANDIDATES = 1500
CUTOFFS = (1e-11, 1e-6)  # of singular values; the second leaves alone the atoms that a flat risk cannot place
FEW = 10
SETTLED = 1e-10  # the relative gap at which no atom is missing


def _response(game: Game, prior: Prior, chances: Array) -> tuple[Array, Array]:
    """The Bayes decisions, and 1/√(curvature) of the weighted loss at each: 0 where the decision cannot move."""
    actions, masses = game.actions, prior.weights[:, None] * chances
    decisions = actions.best(prior.atoms, masses)
    bend = np.nansum(masses * actions.curvature(prior.atoms[:, None], decisions), axis=0)
    is_free = (bend > 1e-280) & (decisions > actions.lo) & (decisions < actions.hi)
    return decisions, is_free / np.sqrt(np.where(is_free, bend, 1))


def _risks(game: Game, ts: Array, chances: Array, decisions: Array) -> Array:
    return (chances * game.actions.loss(ts[:, None], decisions)).sum(axis=1)


def _pulls(game: Game, ts: Array, chances: Array, decisions: Array, give: Array) -> Array:
    """G, such that the Hessian of the Bayes risk in the weights is -G Gᵀ."""
    pulls = chances * game.actions.slope(ts[:, None], decisions) * give
    return np.where(np.abs(pulls) > 1e-100, pulls, 0.0)  # products that underflow are slow; nan goes too


def _weigh(game: Game, ts: Array, gap: float) -> tuple[Prior, Array]:
    """The best weights on fixed atoms, and the risk at each."""
    chances = game.chances(ts)[1]

    def respond(weights: Array) -> Response:
        decisions, give = _response(game, Prior(ts, weights), chances)
        return Response(_risks(game, ts, chances, decisions), partial(_pulls, game, ts, chances, decisions, give))

    weights, risks = weigh(respond, len(ts), gap)
    return Prior(ts, weights), risks


def _is_held(prior: Prior, risks: Array) -> Array:
    """The atoms whose weight is not just the barrier's doing."""
    return (prior.weights * abs(risks.max()) >= risks.max() - risks) | (prior.weights == prior.weights.max())


def _gathered(game: Game, prior: Prior, risks: Array) -> Prior:
    """One atom for each hill of the risk that holds mass."""
    (ts, weights), held = prior, _is_held(prior, risks)
    if game.is_finite:
        return Prior(ts[held], weights[held] / weights[held].sum())
    starts = np.r_[0, 1 + np.flatnonzero((risks[1:-1] < risks[:-2]) & (risks[1:-1] <= risks[2:]))]
    totals, kept = np.add.reduceat(weights, starts), np.add.reduceat(held, starts) > 0
    places = np.add.reduceat(weights * ts, starts) / totals
    for end, inner in ((0, 1), (-1, -2)):
        places[end] = ts[end] if risks[end] > risks[inner] else places[end]
    return Prior(places[kept], totals[kept] / totals[kept].sum())


def _newton_step(game: Game, prior: Prior, cutoff: float) -> tuple[Array, Array, float]:
    """Changes of the weights and the atoms that level the risk there and flatten it inside; and what they remove."""
    (atoms, weights), scan = prior, game.scan
    free = (atoms > scan[0]) & (atoms < scan[-1]) & (not game.is_finite)
    inner = atoms[free]
    unit = np.interp(inner, midpoints(scan), np.diff(scan)) * 20 if free.any() else inner
    h = np.minimum(1e-4 * unit, np.minimum(inner - scan[0], scan[-1] - inner))
    count, ts = len(atoms), np.r_[atoms, inner - h, inner + h]
    chances = game.chances(ts)[1]
    decisions, give = _response(game, prior, chances[:count])
    (risks, below, above), (pulls, left, right) = (
        np.split(table, [count, count + len(inner)])
        for table in (_risks(game, ts, chances, decisions), _pulls(game, ts, chances, decisions, give))
    )
    # Places are measured in units over which the model changes noticeably.
    slopes, bends = (above - below) * unit / (2 * h), (above - 2 * risks[free] + below) * (unit / h) ** 2
    pulls = np.vstack([pulls, (right - left) * (unit / (2 * h))[:, None]])
    size = abs(weights @ risks) or 1.0
    jacobian = -pulls @ pulls.T * np.r_[weights, weights[free]]
    moved = count + np.arange(len(inner))
    jacobian[np.flatnonzero(free), moved] += slopes
    jacobian[moved, moved] += bends
    border = np.r_[np.ones(count), np.zeros(len(inner))]
    system = np.block([[jacobian / size, -border[:, None]], [np.r_[weights, 0 * inner], 0]])
    residual = np.r_[risks - weights @ risks, slopes, 0] / size
    lengths = np.linalg.norm(system, axis=0) + 1e-300
    step = np.linalg.lstsq(system / lengths, -residual, rcond=cutoff)[0] / lengths
    moves = np.zeros(count)
    moves[free] = step[count:-1] * unit
    return step[:count] * weights, moves, float(np.abs(residual).max())


def _polished(game: Game, prior: Prior, cutoff: float) -> Prior:
    """A prior nearby whose atoms are level stationary points of the risk. An atom whose weight runs out is dropped."""
    lo, hi = game.scan[[0, -1]]
    best, least, stalled = prior, np.inf, 0
    for _ in range(60):
        (atoms, weights), (changes, moves, residual) = prior, _newton_step(game, prior, cutoff)
        stalled = 0 if residual < 0.5 * least else stalled + 1
        best, least = (prior, residual) if residual < least else (best, least)
        if least < 1e-12 or stalled > (2 if least < 1e-9 else 15):
            break
        room = np.minimum(np.r_[hi - lo, np.diff(atoms)], np.r_[np.diff(atoms), hi - lo]) + 1e-300
        size = 1 / max(1, (np.abs(moves) / (0.3 * room)).max(), (-changes / (0.9 * weights)).max())
        kept = changes > -1e3 * weights
        atoms, weights = np.clip(atoms + size * moves, lo, hi)[kept], (weights + size * changes)[kept]
        if not kept.any() or not np.isfinite(weights).all():
            break
        prior = Prior(atoms, weights / weights.sum())
    return best


def _completed(game: Game, prior: Prior, gap: float, cutoff: float) -> Iterator[Bounds]:
    """Polish, then give a new atom to each peak of the risk that still stands out."""
    for _ in range(4):
        prior = game.tidied(_polished(game, prior, cutoff), min(gap / 100, 1e-8))
        yield (bounds := game.bounds(prior, prior))
        if game.sharpen(bounds, gap):
            continue
        if bounds.gap < SETTLED:
            return
        level = game.risk_function(prior)(prior.atoms).max()
        high = bounds.peaks[bounds.heights > level + SETTLED * abs(level)]
        new = high[np.abs(high[:, None] - prior.atoms).min(axis=1) > 1e-5 * np.ptp(game.scan)]
        if not len(new):
            return
        atoms, weights = np.r_[prior.atoms, new], np.r_[prior.weights, np.full(len(new), 1e-2 * prior.weights.min())]
        prior = Prior(np.sort(atoms), weights[atoms.argsort()] / weights.sum())


def _thinned(game: Game, prior: Prior, risks: Array) -> Prior:
    """A prior on fewer of the atoms with the same Bayes rule and Bayes risk, by Carathéodory's theorem."""
    (atoms, weights), chances = prior, game.chances(prior.atoms)[1]
    decisions, give = _response(game, prior, chances)
    rows = np.vstack([(_pulls(game, atoms, chances, decisions, give) * give).T, risks, np.ones(len(atoms))]) * weights
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300
    try:
        weights = weights * nnls(rows, rows.sum(axis=1), maxiter=30 * len(atoms))[0]
    except RuntimeError:
        return prior
    return Prior(atoms[weights > 0], weights[weights > 0] / weights.sum())


def _reduced(game: Game, bounds: Bounds, risks: Array, gap: float) -> Iterator[Bounds]:
    """A prior on a grid, after those on fewer of its atoms."""
    prior, held = bounds.prior, _is_held(bounds.prior, risks)
    fewer = [_weigh(game, prior.atoms[held], gap / 10)[0]] if held.mean() < 0.9 else []
    fewer += [] if game.observation.moves else [_thinned(game, prior, risks)]
    yield from (game.bounds(each, each) for each in sorted(fewer, key=lambda each: len(each.atoms)))
    yield bounds


def search(game: Game, gap: float) -> Iterator[Bounds]:
    """Priors with their bounds, from ever finer grids. In each round those with fewest atoms come first."""
    base = ts = game.scan if game.is_finite else game.sparse(2 + len(game.scan) // 500)
    can_polish = game.is_finite or not game.observation.moves
    for turn in range(MOST_ROUNDS):
        prior, risks = _weigh(game, ts, aim := min(gap / 5, SETTLED if can_polish else 1))
        gathered = _gathered(game, prior, risks)
        for cutoff in CUTOFFS if can_polish else ():
            yield min(_completed(game, gathered, gap, cutoff), key=lambda trial: trial.gap)
        if not can_polish and len(gathered.atoms) < FEW:
            yield game.bounds(gathered, gathered)
        bounds = game.bounds(prior, prior)
        count = (bounds.heights > risks.max() + 2 * aim * abs(bounds.upper)).sum()
        high = bounds.peaks[np.argsort(-bounds.heights)[: min(count, max(MOST_CANDIDATES - len(ts), 0))]]
        if bounds.gap > gap:
            yield bounds
        elif not (can_polish and len(high) and turn < PATIENCE):
            yield from _reduced(game, bounds, risks, gap)
        if game.sharpen(bounds, gap):
            continue
        # Where the kinks move, the gap falls only with the square of the spacing.
        is_hopeless = len(ts) > MOST_CANDIDATES / 5 and bounds.gap * (len(ts) / MOST_CANDIDATES) ** 2 > gap
        if not len(high) or (is_hopeless and not can_polish):
            return
        beside = ts[np.clip(np.searchsorted(ts, high)[:, None] + [-1, 0], 0, len(ts) - 1)]
        kept = distinct(base, ts[_is_held(prior, risks)], (high[:, None] + beside) / 2) if can_polish else ts
        ts = distinct(kept, high)
