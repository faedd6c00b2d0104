"""Spoil one argument of a sound call at a time, and fail if that raises anything but one of the package's errors.

Usage: python benchmarks/mistakes.py [PATTERN]
"""

import argparse
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np
import sympy as sp

import bayes_sym as bs

x, y, t, p, d, z = sp.symbols("x y t p d z")
a, b = sp.symbols("a b", positive=True)
n, i = sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
X, U, V = sp.IndexedBase("x"), sp.IndexedBase("u"), sp.MatrixSymbol("v", 2, 1)
COUNT, RATE, TRIALS, CHANCE = bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), bs.Binomial(x, 3, t), bs.Beta(t, a, b)
UNIT, FLAT, LOSS = bs.Normal(x, t, sd=1), bs.density(1, (t, -sp.oo, sp.oo)), bs.losses.quadratic(t)
SAMPLE, RULE = bs.iid(bs.Exponential(x, rate=t), n), bs.bayes_estimator(COUNT, RATE)
GAMBLE, SLOW = bs.atoms(x, {1: 0.5, 4: 0.5}), 5  # seconds

MISTAKES = [
    *(None, "t + 1", "", b"1", True, -1, 0, 0.5, 10**30, float("nan"), float("inf"), 1j, sp.zoo, sp.I * t, z, t > 1),
    *([], [None], [[1, 2], [3]], (t,), (t, 1, 0), {}, {"t": "a"}, {z: 1}, {1, 2}, np.array([]), np.ones((2, 2))),
    *(abs, object(), sp.eye(2), V, X, X[i], sp.Function("f")(t), sp.Interval(0, 1), UNIT, SAMPLE, LOSS, RULE),
]


def call(function, *args, **options):
    return function, args, options


CALLS = [
    call(bs.Binomial, x, 3, p, assume=[]),
    call(bs.Normal, x, 0, sd=1),
    call(bs.Gamma, x, 2, rate=1),
    call(bs.Uniform, x, 0, 1),
    call(bs.Hypergeometric, x, 9, 4, 3),
    call(bs.Dirichlet, [x, y], [1, 2], size=None),
    call(bs.Multinomial, [x, y], 3, [p, 1 - p]),
    call(bs.MultivariateNormal, V, sp.zeros(2, 1), covariance=sp.eye(2)),
    call(bs.MultivariateStudent, V, 3, sp.zeros(2, 1), scale=sp.eye(2)),
    call(bs.atoms, x, {0: 1}),
    call(bs.density, sp.exp(-x), (x, 0, sp.oo)),
    call(bs.mass, 2**-x, (x, 1, sp.oo)),
    call(bs.mixture, (0.5, RATE), (0.5, bs.Exponential(t, rate=1))),
    call(bs.iid, COUNT, 3),
    call(bs.plate, bs.Poisson(X[i], U[i]), (i, 1, n)),
    call(bs.Loss, (t - d) ** 2, d),
    call(bs.losses.two_slope, t, 1, 2),
    call(bs.losses.linex, t, 1),
    call(bs.posterior, COUNT, RATE, data=[1], assume=[]),
    call(bs.posterior, SAMPLE, RATE, data=[1, 2]),
    call(bs.marginal, SAMPLE, RATE, data=[1, 2]),
    call(bs.predictive, COUNT, RATE, bs.Poisson(y, t), data=1),
    call(bs.expectation, t, RATE),
    call(bs.probability, t > 1, RATE),
    call(bs.bayes_estimator, COUNT, RATE, LOSS, data=1),
    call(bs.risk, COUNT, x, LOSS),
    call(bs.bayes_risk, COUNT, RATE, LOSS, x),
    call(bs.posterior_loss, COUNT, RATE, LOSS, x),
    call(bs.fisher_information, COUNT, t),
    call(bs.jeffreys_prior, COUNT, t),
    call(bs.sufficient_statistic, SAMPLE, t),
    call(bs.credible_set, RATE, 0.9, "hpd"),
    call(bs.mle, SAMPLE, t, data=[1, 2]),
    call(bs.map_estimator, SAMPLE, RATE, data=[1, 2]),
    call(bs.empirical_bayes, COUNT, bs.Exponential(t, rate=a), [a], data=[1, 2]),
    call(bs.exponential_family, COUNT, t, names=None),
    call(bs.conjugate_prior, COUNT, t, names=None),
    call(bs.invariant_prior, UNIT, t, haar="right"),
    call(bs.reference_prior, COUNT, t, sets=None),
    call(bs.maxent_prior, (t, 0, sp.oo), {t: 1}, base=None, quantiles=None),
    call(bs.elicit, CHANCE, 0.3, 0.01, None, solve_for=None),
    call(bs.dominates, UNIT, x, x + 1, LOSS, parameters=None),
    call(bs.best_in_class, UNIT, x + z, LOSS, [z]),
    call(bs.admissible, COUNT, RATE, LOSS),
    call(bs.expected_utility, GAMBLE, sp.log(x), None, 1),
    call(bs.certainty_equivalent, GAMBLE, sp.log(x)),
    call(bs.rank_gambles, {"one": GAMBLE}, sp.log(x), 1),
    call(bs.minimax, TRIALS, CHANCE, LOSS, [a, b], limit=None, over=None),
    call(bs.least_favorable, UNIT, (t, -1, 1), LOSS, 1e-3),
    call(bs.is_minimax, UNIT, x, LOSS, None, limit=None, over=None),
    call(bs.finite_game, [[0, 1], [1, 0]]),
    call(bs.estimator_in_moments, TRIALS, t, LOSS, "m"),
    call(bs.finite_prior, bs.Beta(t, 2, 2), 3),
    call(bs.bayes_test, COUNT, RATE, t <= 1, 1, 1, data=None),
    call(bs.bayes_factor, (UNIT, bs.atoms(t, {0: 1})), (UNIT, FLAT), "intrinsic", (), data=[1, 2], training=None),
    call(bs.model_probabilities, [(COUNT, RATE), (COUNT, bs.atoms(t, {1: 1}))], [1, 1], data=1),
    call(bs.gauss_hermite, t, RATE, 9, None),
    call(bs.laplace_approximation, t, RATE, 1, None),
    call(bs.importance_sampling, t, RATE, None, 200, 1),
    call(bs.metropolis, t, RATE, None, 50, 2, 20, 1),
    call(bs.monte_carlo, t, RATE, 200, 1, None),
    call(bs.verify, RULE, (x + 2) / 2, None, proportional=False),
    call(bs.claim, "title", RULE, (x + 2) / 2, text=""),
    call(bs.from_stats, None, x),
    call(bs.table, RULE, {x: [1]}, None, 4),
    call(RULE.evalf, 15, {x: 1}),
    call(RULE.subs, {x: 1}),
    call(RULE.lambdify, x),
    call(RULE.asymptotic, x, 1),
    call(RULE.explain, "text", "full", None),
    call(RULE.code, "python", "f"),
    call(RATE.truncate, 1, 2),
    call(RATE.weight, t),
    call(RATE.transform, y, 2 * t),
    call(RATE.quantile, 0.5),
    call(RATE.sample, 3, 1, None),
    call(RATE.summary, [0.5], None, None, 4),
    call(RATE.to_scipy, None),
    call(SAMPLE.order, 1, x),
    call(SAMPLE.law_of, SAMPLE.sum(), y),
    call(SAMPLE.censor, failures=2),
    call(SAMPLE.censor, time=2),
    call(bs.posterior(SAMPLE, RATE).mean().evalf, subs={x: [1, 2]}),
]


def spoilt(args: tuple, options: dict) -> Iterator[tuple[str, tuple, dict]]:
    for mistake in MISTAKES:
        for place in range(len(args)):
            yield f"argument {place} = {mistake!r}", (*args[:place], mistake, *args[place + 1 :]), options
        for name in options:
            yield f"{name} = {mistake!r}", args, options | {name: mistake}


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    pattern, counts, bs.settings.sympy_seconds = parser.parse_args().pattern, Counter[str](), 0
    warnings.simplefilter("ignore", RuntimeWarning)  # of samplers that are run briefly
    for function, sound, usual in (each for each in CALLS if pattern in each[0].__name__):
        for words, args, options in spoilt(sound, usual):
            start, status, detail = time.process_time(), "answered", ""
            try:
                repr(function(*args, **options))
            except bs.BayesSymError:
                status = "refused"
            except Exception:
                status, detail = "raw error", traceback.format_exc(limit=-1)
            counts[status] += 1
            if (spent := time.process_time() - start) > SLOW or detail:
                print(f"{status} | {function.__name__} with {words} | {spent:.1f} s\n{detail}", flush=True)
    print(*(f"{count:6} {status}" for status, count in counts.most_common()), sep="\n")
    return bool(counts["raw error"])


if __name__ == "__main__":
    sys.exit(main())
