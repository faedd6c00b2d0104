"""Metropolis-Hastings, with all its chains moved at once."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE
from bayes_sym.approximations.approximation import Question, count
from bayes_sym.approximations.arrays import Array, Points
from bayes_sym.approximations.draws import as_moved, generator, sampler_of
from bayes_sym.approximations.envelope import Envelope
from bayes_sym.approximations.integrand import Integrand
from bayes_sym.approximations.progress import progress
from bayes_sym.approximations.samplers import (
    Estimate,
    density_part,
    require_cover,
    same_kind,
    warn,
    warn_of_terms,
    with_proposal,
)
from bayes_sym.approximations.target import Target, completed, log_weight
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.laws.properties import assumed
from bayes_sym.results.result import Result

MIXED = 1.05  # the R-hat above which the chains disagree
LEAST_ESS = 100
WINDOW = 50  # steps between adaptations


class Chains(Estimate):
    """A mean over Markov chains, whose standard `error` allows for their autocorrelation.

    `draws` has an array for each variable, with a row for each chain. `rhat` is the worst rank-normalised split R-hat
    of the variables, and `acceptance` the share of moves that were taken.
    """

    draws: dict[Any, Array]
    rhat: float
    acceptance: float


def metropolis(
    function: Any,
    law: Law,
    proposal: Law | None = None,
    size: int = 2000,
    chains: int = 16,
    warmup: int = 500,
    seed: Any = None,
    subs: Any = None,
    assume: Any = (),
) -> Chains:
    """The mean of a function over `size` steps of each chain, after `warmup` steps. The law need not be normalised.

    A proposal is a law of new symbols given the law's variables, in the same order, such as `Normal(y, t, sd=1)`; or
    a law of those variables themselves, which ignores the current state. By default, steps of a random walk that
    adapts during the warm-up alternate with jumps to Student laws on the law's peaks.
    """
    (question, proposal), rng = with_proposal(function, assumed(law, assume), proposal, subs), generator(seed)
    size, chains, warmup = count(size, "the size", 8), count(chains, "chains", 1), count(warmup, "the warm-up", 0)
    target = Target(density_part(question.law))
    walker = _Adaptive(target, chains, rng) if proposal is None else _Proposed(target, chains, rng, question, proposal)
    states = np.empty((chains, warmup + size, target.size))
    with progress(warmup + size, "steps") as bar, np.errstate(invalid="ignore"):
        for step in range(warmup + size):
            walker.step()
            states[:, step] = walker.state
            if step < warmup and (step + 1) % WINDOW == 0:
                walker.adapt(states[:, step // 2 : step + 1])
            if step + 1 == warmup:
                walker.taken = walker.tried = 0
            bar.update()
    kept, integrand = states[:, warmup:].reshape(-1, target.size), Integrand.of(question, target.part)
    points = walker.points(kept)
    values = integrand.values(points, len(kept), finer=(lambda: (target, kept)) if proposal is None else None)
    found = _summary(question, points, values.reshape(chains, -1), walker.taken / walker.tried)
    if proposal is not None:
        integrand.require_reach(*walker.on_edges(), found.value, found.error)
    return found


def _summary(question: Question, points: Points, values: Array, acceptance: float) -> Chains:
    chains = len(values)
    draws = {variable.source: points[variable].reshape(chains, -1) for variable in question.law.variables}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        halves = [rows if chains > 1 else rows[:, : rows.size // 2 * 2].reshape(2, -1) for rows in draws.values()]
        rhat = float(np.nanmax([array_stats.rhat(rows) for rows in halves]))
        ess = float(array_stats.ess(values, method="mean"))
    error = float(values.std(ddof=1) / np.sqrt(ess))
    if not rhat <= MIXED or not ess >= LEAST_ESS:
        warn(f"the chains have not mixed (R-hat {rhat:.3f}, effective sample size {ess:.0f}): run them for longer")
    elif question.function.free:
        warn_of_terms((values - values.mean())[:, :: max(1, int(values.size / ess))].ravel())
    found = Chains(values.mean(), error, ess, question, f"Metropolis-Hastings with {chains} chains")
    found.draws, found.rhat, found.acceptance = draws, rhat, acceptance
    return found


class _Walker:
    """Chains that start from an importance resample of the target, so that they lie on all its peaks."""

    def __init__(self, target: Target, chains: int, rng: np.random.Generator) -> None:
        self.target, self.rng, self.envelope = target, rng, Envelope(target, rng)
        z = self.envelope.draw(200 * chains, rng)
        ratios = target.log(z) - self.envelope.log(z)
        if np.isfinite(ratios).sum() < chains:
            raise NumericalError("no starting points were found where the law has mass")
        self.state = z[np.argsort(-ratios - rng.gumbel(size=len(z)))[:chains]]
        self.height, self.pilot = target.log(self.state), (z, special.softmax(ratios))
        self.taken = self.tried = 0

    def on_edges(self) -> tuple[Points, Array]:
        """Where the pilot draws lie that doubles cannot hold in the law's own variables, and their shares."""
        z, shares = self.pilot
        rows = log_weight(self.target.part, points := self.target.points(z)) == -np.inf
        return self.target.off_edges(points), shares * rows

    def move(self, state: Array, height: Array, correction: Array = 0.0) -> Array:
        """Move each chain with Hastings' probability, and say which moved."""
        moves = height - self.height + correction > -self.rng.exponential(size=len(height))
        self.state[moves], self.height[moves] = state[moves], height[moves]
        self.taken, self.tried = self.taken + int(moves.sum()), self.tried + len(moves)
        return moves

    def adapt(self, recent: Array) -> None:
        """Learn from the recent states, by chain and step."""


class _Adaptive(_Walker):
    def __init__(self, target: Target, chains: int, rng: np.random.Generator) -> None:
        super().__init__(target, chains, rng)
        self.factor, self.stride = target.peaks[0].factor, 2.38 / np.sqrt(target.size)
        self.walked: list[float] = []
        self.ahead: list[tuple[Array, ...]] = []

    def step(self) -> None:
        """A step of the walk, then a jump. Jumps are drawn ahead, many at a time."""
        near = self.state + self.stride * self.rng.standard_normal(self.state.shape) @ self.factor.T
        self.walked.append(self.move(near, self.target.log(near)).mean())
        if not self.ahead:
            z = self.envelope.draw(10 * WINDOW * len(near), self.rng)
            columns = (z, self.target.log(z), self.envelope.log(z))
            self.ahead = list(zip(*(np.split(column, 10 * WINDOW) for column in columns), strict=True))
        far, height, chance = self.ahead.pop()
        self.move(far, height, self.envelope.log(self.state) - chance)

    def adapt(self, recent: Array) -> None:
        goal = 0.234 + 0.2 / self.target.size
        self.stride *= np.exp(2 * (np.mean(self.walked[-WINDOW:]) - goal))
        if len(self.target.peaks) == 1 and recent.shape[0] * recent.shape[1] > 100 * self.target.size:
            z = recent.reshape(-1, self.target.size)
            z = np.clip(z, *np.quantile(z, [0.01, 0.99], axis=0))
            self.factor = np.linalg.cholesky(0.9 * np.atleast_2d(np.cov(z.T)) + 0.1 * self.factor @ self.factor.T)

    def points(self, states: Array) -> Points:
        return self.target.points(states)


def _conditional(part: Part, proposal: Law) -> Part:
    """The proposal's part, with a mass that does not depend on the current state."""
    with facts.under(proposal.stated):
        if proposal.mass is Mass.ONE:
            return part.scaled(Result([proposal.scale], proposal.stated).outcome.values[0])
        moved = as_moved(part, proposal.stated)
        mass = moved.mass if moved else Result([IMPROPER.of(part.integral())], proposal.stated).outcome.values[0]
        return part.scaled(1 / mass)


class _Proposed(_Walker):
    """Chains in the law's own variables, moved by the user's proposal."""

    def __init__(
        self, target: Target, chains: int, rng: np.random.Generator, question: Question, proposal: Law
    ) -> None:
        super().__init__(target, chains, rng)
        part, own = target.part, question.law.variables
        self.variables = [axis.variable for axis in part.axes]
        self.is_independent = set(proposal.variables) == set(own)
        if len(proposal.variables) != len(own) or not (self.is_independent or set(own).isdisjoint(proposal.variables)):
            raise ModelError("a proposal needs a new symbol for each of the law's variables, or else those variables")
        names = dict(zip(own, own if self.is_independent else proposal.variables, strict=True))
        self.new = [names[variable] for variable in self.variables]
        self.source = same_kind(part, proposal)
        if self.is_independent:
            require_cover(part, self.source)
        else:
            known = part.inside(proposal.stated)
            proposal = replace(proposal, stated=known)
            self.source = _conditional(self.source, proposal)
        self.draw = sampler_of(Question(ONE, proposal).numeric().law if self.is_independent else proposal)
        start = target.points(self.state)
        self.state = np.column_stack([start[variable] for variable in self.variables])
        self.height = log_weight(part, start)

    def points(self, states: Array) -> Points:
        return completed(self.target.part, dict(zip(self.variables, states.T, strict=True)))

    def _chance(self, here: Array, there: Array) -> Array:
        return log_weight(self.source, {**self.points(here), **dict(zip(self.new, there.T, strict=True))})

    def step(self) -> None:
        drawn = self.draw({} if self.is_independent else self.points(self.state), len(self.state), self.rng)
        state = np.column_stack([drawn[variable] for variable in self.new])
        height = log_weight(self.target.part, self.points(state))
        state = np.where(np.isfinite(height)[:, None], state, self.state)
        self.move(state, height, self._chance(state, self.state) - self._chance(self.state, state))
