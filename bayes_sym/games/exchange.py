"""The least favorable prior where Bayes rules tie or jump: finitely many decisions, or a loss with kinks.

A linear programme mixes the decisions tried so far, on each stretch of the observation, against the parameters tried
so far. Each side then adds its best reply to the other.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np

from bayes_sym.games.compiled import Array, distinct, midpoints
from bayes_sym.games.game import Bounds, Game, Prior, Steps, snapped
from bayes_sym.games.observations import Points
from bayes_sym.games.programmes import saddle

MOST_ROUNDS = 80
FEW = 12
MEMORY = 6  # rounds for which an unused decision or parameter stays in the programme
MOST_ENTRIES = 1_000_000  # of one programme
MOST_WORK = 300_000  # the sum over the rounds of the squared number of atoms


def _reply(game: Game, prior: Prior, count: int) -> Steps:
    """The Bayes rule; for a continuous observation and a curved loss, the best among about `count` decisions."""
    x = game.observation.nodes(prior.atoms).x
    if isinstance(game.observation, Points):
        return Steps.pure(midpoints(x), game.decide(prior, x))
    options = game.actions.options(prior.atoms, count)
    table = game.actions.loss(prior.atoms[:, None], options) * prior.weights[:, None]

    def choices(places: Array) -> Array:
        costs = game.observation.density(prior.atoms, places).T @ table
        least = costs.min(axis=1, keepdims=True)
        return (costs <= least + 1e-12 * np.abs(least)).argmax(axis=1)  # rounding must not break ties

    chosen = choices(x)
    for _ in range(40):
        [changes] = np.nonzero(np.diff(chosen))
        middle = midpoints(x)[changes]
        x, chosen = np.insert(x, changes + 1, middle), np.insert(chosen, changes + 1, choices(middle))
    return Steps.pure(midpoints(x), options[chosen])


def _played(game: Game, ts: Array, rules: Sequence[Steps]) -> tuple[Prior, Steps] | None:
    """The saddle point of the game that has these parameters and these rules' decisions, unless it is too large."""
    if isinstance(game.observation, Points):
        edges = midpoints(game.observation.nodes(ts).x)
    else:
        edges = distinct(*(rule.edges for rule in rules))
    x, chances = game.chances(ts, edges)
    starts = np.unique(np.searchsorted(edges, x), return_index=True)[1]
    edges = edges[np.searchsorted(edges, x[starts[:-1]])]
    offered = np.hstack([rule.decisions[np.searchsorted(rule.edges, x[starts])] for rule in rules])
    offered.sort(axis=1)
    cells, columns = np.nonzero(np.diff(offered, prepend=-np.inf) > 0)
    if len(cells) * len(ts) > MOST_ENTRIES:
        return None
    losses = np.add.reduceat(chances, starts, axis=1)[:, cells] * game.actions.loss(
        ts[:, None], offered[cells, columns]
    )
    found, shares = saddle(losses, cells), np.zeros(offered.shape)
    shares[cells, columns] = np.where(found.shares > 1e-11, found.shares, 0)
    order = np.argsort(-shares, axis=1)[:, : (shares > 0).sum(axis=1).max()]
    decisions, shares = (np.take_along_axis(table, order, axis=1) for table in (offered, shares))
    decisions = np.where(shares > 0, decisions, decisions[:, :1])
    held = found.weights > 0
    rule = Steps(edges, decisions, shares / shares.sum(axis=1, keepdims=True)).merged()
    return Prior(ts[held], found.weights[held]), rule


def _averaged(rule: Steps) -> Steps:
    """By Jensen's inequality, the mean decision does no worse under a convex loss."""
    return Steps.pure(rule.edges, (rule.decisions * rule.shares).sum(axis=1))


def _unmixed(rule: Steps) -> Steps:
    """Each bounded stretch that mixes decisions is shared out among them, beginning with its left neighbour's."""
    edges, decisions = [], [rule.decisions[0, 0]]
    for cell in range(1, len(rule.edges) + 1):
        start, width = rule.edges[cell - 1], np.ptp(rule.edges[cell - 1 : cell + 1])
        pairs = zip(rule.decisions[cell], rule.shares[cell], strict=True)
        for decision, share in sorted(pairs, key=lambda pair: abs(pair[0] - decisions[-1])):
            if share > 0 and (width or share == rule.shares[cell, 0]):
                edges.append(start)
                decisions.append(decision)
                start += share * width
    return Steps.pure(np.array(edges), np.array(decisions))


def _rounds(game: Game) -> Iterator[Bounds]:
    """The best prior and the best rule so far, which need not be of the same round."""
    base = game.scan if game.is_finite else game.sparse(len(game.scan) // 16)
    reply = _reply(game, even := Prior(base, np.full(len(base), 1 / len(base))), 16)
    rules, points = deque([[reply]], MEMORY), deque([base], MEMORY)
    best, work = game.bounds(even, reply, reply.edges), 0
    for turn in range(MOST_ROUNDS):
        yield best
        while not (played := _played(game, distinct(base, *points), [rule for each in rules for rule in each])):
            if len(rules) < 3:
                return
            rules.popleft()
            points.popleft()
        prior, mixed = played
        reply = _reply(game, prior, 16 + 8 * turn)
        bounds = game.bounds(prior, _averaged(mixed) if game.actions.is_convex else mixed, reply.edges)
        best = replace(best, prior=prior, lower=bounds.lower) if bounds.lower > best.lower else best
        best = replace(bounds, prior=best.prior, lower=best.lower) if bounds.upper < best.upper else best
        if (work := work + len(prior.atoms) ** 2) > MOST_WORK:
            yield best
            return
        rules.append([reply, mixed])
        points.append(np.r_[prior.atoms, bounds.peaks[bounds.heights > bounds.lower]])


def _gathered(game: Game, prior: Prior) -> Prior:
    """The programme stands for an atom between its parameters by the two on either side."""
    reach = 0 if game.is_finite else 1e-3 * np.ptp(game.scan)
    atoms, weights = (each[prior.weights > 1e-9] for each in prior)
    starts = np.r_[0, 1 + np.flatnonzero(np.diff(atoms) > reach)]
    totals, counts = np.add.reduceat(weights, starts), np.diff(np.r_[starts, len(atoms)])
    means = np.where(counts == 1, atoms[starts], np.add.reduceat(weights * atoms, starts) / totals)
    return Prior(means, totals / totals.sum())


def search(game: Game, gap: float) -> Iterator[Bounds]:
    """Priors and rules with their bounds. Of those within the gap, the plainest come first."""
    rounds = _rounds(game)
    for bounds in rounds:
        if bounds.gap <= gap:
            break
        yield bounds
    else:
        return
    if len(bounds.prior.atoms) < FEW:  # the bounds settle long before the prior does, and further rounds are cheap
        further = takewhile(lambda each: len(each.prior.atoms) < 2 * FEW, islice(rounds, 16))
        bounds = min([bounds, *further], key=lambda each: each.gap)
    prior, rule = game.tidied(_gathered(game, bounds.prior), 1e-8), bounds.rule
    assert isinstance(rule, Steps)
    is_discrete, plainer = isinstance(game.observation, Points), [rule]
    if rule.shares.shape[1] > 1:
        plainer.insert(0, _reply(game, prior, 64) if is_discrete else _unmixed(rule))
    for edges, decisions, shares in plainer:
        decisions = snapped(decisions, 1e-9 * np.ptp(decisions) * game.actions.is_convex)
        edges = snapped(edges, 1e-9 * np.ptp(edges, axis=0) if len(edges) > 1 else 1e-12)
        yield game.bounds(prior, Steps(edges, decisions, shares).merged(), _reply(game, prior, 64).edges)
    yield bounds
