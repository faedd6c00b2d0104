"""Monte Carlo from a law itself, and importance sampling from another."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from arviz_stats.base import array_stats
from scipy import special

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Base, Expr, Symbol, dummy, monomial
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.smoothness import is_rarely_zero
from bayes_sym.algebra.substitution import refine
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.approximations.approximation import Approximation, Question, count, number
from bayes_sym.approximations.arrays import Array, Points
from bayes_sym.approximations.draws import generator, sampler_of
from bayes_sym.approximations.envelope import Envelope
from bayes_sym.approximations.integrand import Integrand
from bayes_sym.approximations.inversion import stretched_sampler
from bayes_sym.approximations.progress import progress
from bayes_sym.approximations.rounding import collapsed
from bayes_sym.approximations.target import Target, log_weight, worked_out
from bayes_sym.approximations.whole_samples import whole_samples
from bayes_sym.comparison.inequalities import is_shown
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.laws.law import Law, law_of
from bayes_sym.laws.parts import Part
from bayes_sym.laws.properties import assumed
from bayes_sym.numerics import evaluate
from bayes_sym.results import inputs
from bayes_sym.results.setting import closure
from bayes_sym.summaries.modes import as_one_part

SIZE = 100_000
BATCH = 100_000
HEAVY = 0.5  # the Pareto tail index from which a variance is infinite
FEW = 30  # draws, on which a standard error cannot rest


class Estimate(Approximation):
    """A mean of draws. Its `error` is one standard error, and `ess` the number of independent draws it is worth."""

    def __init__(self, value: Any, error: Any, ess: float, question: Question, method: str) -> None:
        super().__init__(number(value), question, method)
        self.error, self.ess = error, float(ess)


def warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=4)


def tail_index(values: Array) -> float:
    """The shape of a Pareto law fitted to the greatest sizes; -inf if they do not vary."""
    sizes = np.abs(values)
    tail = np.sort(sizes)[-3 * int(np.sqrt(len(sizes))) - 1 :]
    if len(sizes) < 100 or len(np.unique(tail)) < len(tail) / 2 or tail[-1] < 1.5 * tail[0]:
        return -np.inf
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return float(array_stats.pareto_khat(sizes[None] / tail[-1], r_eff=1.0, tail="right"))


def warn_of_terms(terms: Array) -> None:
    """Warn if the standard error of a mean of these centred terms cannot be trusted."""
    if (index := tail_index(terms)) > HEAVY:
        warn(
            f"the terms look heavy-tailed (Pareto index {index:.2f}): the error may be too small, or the mean not exist"
        )
    elif len(terms) - np.sum(terms == np.median(terms)) < FEW:
        warn("the function has one value at nearly every draw: if it differs on a rare event, the error is too small")


def _batches(size: int, most: int = BATCH) -> Iterator[int]:
    with progress(size, "draws") as bar:
        for start in range(0, size, most):
            yield (batch := min(most, size - start))
            bar.update(batch)


def monte_carlo(
    function: Any, law: Law, size: int = SIZE, seed: Any = None, subs: Any = None, assume: Any = ()
) -> Estimate:
    """The mean of a function over independent draws from the law, with its standard error."""
    size, rng, law = count(size, "the size", 2), generator(seed), assumed(law, assume)
    if whole := whole_samples(function, law, subs):
        question = whole.question
        values = np.concatenate([whole.values(n, size, rng) for n in _batches(size, whole.batch)])
    else:
        question = Question.read(function, law, subs).numeric()
        values = _at_draws(question, size, rng)
    if question.function.free:
        warn_of_terms(values - values.mean())
    error = float(values.std(ddof=1) / np.sqrt(size))
    return Estimate(values.mean(), error, size, question, f"Monte Carlo with {size} draws")


def _at_draws(question: Question, size: int, rng: np.random.Generator) -> Array:
    """The function at independent draws. Those of a part are made again, stretched, if their rounding matters."""
    value, integrand, target = dummy("f", real=True), cache(partial(Integrand.of, question)), cache(Target)
    stretched = cache(lambda part: stretched_sampler(target(part)))

    def read(part: Part, points: Points) -> Points:
        rows = len(points[question.law.variables[0]])
        return {value: integrand(part).values(points, size, finer=lambda: (target(part), stretched(part)(rows, rng)))}

    draw = sampler_of(question.law, read)
    return np.concatenate([draw({}, n, rng)[value] for n in _batches(size)])


def importance_sampling(
    function: Any,
    law: Law,
    proposal: Law | None = None,
    size: int = SIZE,
    seed: Any = None,
    subs: Any = None,
    assume: Any = (),
) -> Estimate:
    """The self-normalised weighted mean over draws from `proposal`, with its standard error.

    The proposal is a law of the same variables, such as the prior; by default, Student laws on the law's peaks.
    The result has the effective sample size `ess`, and `pareto_k`, which is above 0.5 if the weights look heavy-tailed.
    """
    question, proposal = with_proposal(function, assumed(law, assume), proposal, subs)
    return weighted_estimate(question, proposal, count(size, "the size", 2), generator(seed))


def with_proposal(function: Any, law: Any, proposal: Any, subs: Any) -> tuple[Question, Law | None]:
    """The question and the proposal, each at those of the values that are its own."""
    if proposal is None:
        return Question.read(function, law, subs).numeric(), None
    question, proposal = Question.read(function, law, None), law_of(proposal, "the proposal")
    symbols = question.law.symbols | question.function.free | proposal.symbols
    values = inputs.substitutions(subs, symbols)
    question, proposal = question.at(values).numeric(), proposal.with_parameters(values)
    if missing := proposal.free.difference(question.law.variables):
        raise ModelError(f"the proposal needs values for {', '.join(sorted(str(m.source) for m in missing))}")
    return question, proposal


def same_kind(target: Part, proposal: Law) -> Part:
    """The proposal as one part, which must be continuous or discrete where the target is."""
    part = worked_out(as_one_part(proposal))
    if sorted(axis.discrete for axis in part.axes) != sorted(axis.discrete for axis in target.axes):
        raise ModelError("the proposal must have as many continuous variables as the law, and as many discrete ones")
    return part


def require_cover(target: Part, proposal: Part) -> None:
    if set(proposal.axes) != set(target.axes):
        raise ModelError("the proposal must be a law of the same variables as the law")
    with facts.under(target.inside(facts.NO_FACTS)):
        if short := [condition for condition in proposal.constraints if not facts.decide(closure(condition))]:
            raise ModelError(f"the proposal must cover the law's support, and it needs {inputs.shown(short[0])}")
        continuous = frozenset(axis.variable for axis in target.axes if not axis.discrete)
        for base, power in proposal.weight.factors.items():
            if (gap := _gap(monomial(1, {base: power}), target.weight, continuous)) is not None:
                where = f" where {' and '.join(map(inputs.shown, gap))}" if gap else ""
                raise ModelError(f"the proposal must cover the law's support, and was not shown to be positive{where}")


def _gap(factor: Expr, weight: Expr, continuous: frozenset[Symbol]) -> list[facts.Condition] | None:
    """A region in which a factor may be zero on a set to which the weight gives mass; None if there is none."""
    factor, weight = refine(factor), refine(weight)
    if weight is ZERO or not (factor is ZERO or factor.free) or facts.decide(facts.nonzero(factor)):
        return None
    if factor is not ZERO and not kinks(factor):
        # The zeros of an analytic function of continuous variables have no mass, nor have the weight's own.
        own = [base.expr for base in factor.factors if not _is_zero_of(base, weight)]
        if all(is_rarely_zero(each, continuous) or is_shown(facts.nonzero(each)) for each in own):
            return None
    cuts = (test for each in (factor, weight) for kink in kinks(each) for test in tests(kink))
    if (test := next((test for test in cuts if facts.decide(test) is None), None)) is None:
        return []
    is_thin = is_rarely_zero(test.expr, continuous)
    for side in (facts.positive(test.expr), facts.positive(-test.expr)) if is_thin else (test, ~test):
        if facts.decide(side) is not False:
            with facts.assuming(side):
                if (gap := _gap(factor, weight, continuous)) is not None:
                    return [side, *gap]
    return None


def _is_zero_of(base: Base, weight: Expr) -> bool:
    return facts.is_positive(weight.factors.get(base, ZERO))


def weighted_estimate(question: Question, proposal: Law | None, size: int, rng: np.random.Generator) -> Estimate:
    integrand = Integrand.of(question, density_part(question.law))
    weigh, constant = _weigher(question, integrand.part, proposal, rng)
    logs, values, missed = [], [], []
    for batch in _batches(size):
        points, log_ratios, finer, lost = weigh(batch)
        shares = special.softmax(log_ratios) if np.isfinite(log_ratios).any() else 0.0
        logs.append(log_ratios)
        values.append(integrand.values(points, size, shares, finer))
        missed += [lost] if lost else []
    log_ratios, terms = np.concatenate(logs), np.concatenate(values)
    if not np.isfinite(log_ratios).any():
        raise NumericalError("no draw from the proposal fell where the law has mass")
    weights = special.softmax(log_ratios)
    mean, ess, index = weights @ terms, 1 / (weights @ weights), tail_index(weights)
    spread = weights * (terms - mean) if question.normalised else weights * terms - mean / size
    error = float(np.linalg.norm(spread))
    for points, lost_logs in missed:  # a batch stands for all
        total = np.logaddexp(special.logsumexp(log_ratios) - np.log(len(logs)), special.logsumexp(lost_logs))
        integrand.require_reach(points, np.exp(lost_logs - total), mean, error)
    if index > HEAVY or ess < FEW:
        warn(
            f"the weights look heavy-tailed (Pareto index {index:.2f}, effective sample size {ess:.0f}), "
            "so the error may be too small: use a wider proposal"
        )
    elif question.function.free:
        warn_of_terms(spread)
    if not question.normalised:
        scale = abs(evaluate(to_sympy(constant))) * sp.exp(special.logsumexp(log_ratios)) / size
        mean, error = mean * scale, error * scale
    estimate = Weighted(mean, error, ess, question, f"importance sampling with {size} draws")
    estimate.pareto_k = index
    return estimate


class Weighted(Estimate):
    pareto_k: float


class _Weighed(NamedTuple):
    """Draws and their log weights; the same draws stretched; and those that were rounded out of the support."""

    points: Points
    logs: Array
    finer: Callable[[], tuple[Target, Array]] | None = None
    lost: tuple[Points, Array] | None = None


def _weigher(
    question: Question, part: Part, proposal: Law | None, rng: np.random.Generator
) -> tuple[Callable[[int], _Weighed], Expr]:
    """A function that gives weighed draws, and the constant that the weights leave out."""
    if proposal is None:
        target = Target(part)
        envelope = Envelope(target, rng)

        def from_envelope(size: int) -> _Weighed:
            z = envelope.draw(size, rng)
            return _Weighed(target.points(z), target.log(z) - envelope.log(z), lambda: (target, z))

        return from_envelope, target.constant * question.law.scale
    source = same_kind(part, proposal)
    require_cover(part, source)
    draw = sampler_of(Question(ONE, proposal).numeric().law)

    def log_ratios(points: Points) -> Array:
        with np.errstate(invalid="ignore"):
            ratios = log_weight(part, points) - log_weight(source, points)
        return np.where(ratios < np.inf, ratios, -np.inf)

    def from_proposal(size: int) -> _Weighed:
        points = draw({}, size, rng)
        logs, continuous = log_ratios(points), (axis.variable for axis in part.axes if not axis.discrete)
        rows = reduce(or_, collapsed(points, continuous, part.constraints).values(), False) & (logs == -np.inf)
        if not rows.any():
            return _Weighed(points, logs)
        inside = Target(part).off_edges({variable: column[rows] for variable, column in points.items()})
        return _Weighed(points, logs, lost=(inside, log_ratios(inside)))

    return from_proposal, ONE


def density_part(law: Law) -> Part:
    if any(not part.axes for part in law.parts):
        raise ModelError("this method needs a density or a mass function, and the law has atoms: use monte_carlo")
    return worked_out(as_one_part(law))
