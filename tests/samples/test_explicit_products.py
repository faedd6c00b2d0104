"""Each result of symbolic size against the same question on the explicit product of 1, 2 and 5 laws."""

import math
import operator
from functools import reduce
from itertools import pairwise

import pytest
import sympy as sp
from sympy import Rational

import bayes_sym as bs

x, y, t, v, d, w, n = sp.symbols("x y t v d w n")
i = sp.Symbol("i", integer=True)
X, Z, M = map(sp.IndexedBase, "xzm")
SIZES = [1, 2, 5]
COUNTS, BITS = [3, 0, 4, 1, 2], [1, 0, 0, 1, 1]
REALS = [Rational(k, 10) for k in (13, 4, 27, 8, 19)]
SHARES = [value / 3 for value in REALS]
GAMMA, NORMAL = bs.Gamma(t, 3, rate=2), bs.Normal(t, 1, variance=2)

UPDATES = {
    "poisson": (lambda x: bs.Poisson(x, t), GAMMA, COUNTS),
    "bernoulli": (lambda x: bs.Bernoulli(x, t), bs.Beta(t, 2, 3), BITS),
    "negative binomial": (lambda x: bs.NegativeBinomial(x, 3, t), bs.Beta(t, 2, 3), COUNTS),
    "uniform": (lambda x: bs.Uniform(x, 0, t), bs.Pareto(t, shape=3, scale=1), REALS),
    "window": (lambda x: bs.Uniform(x, t - 2, t + 2), NORMAL, REALS),
    "normal": (lambda x: bs.Normal(x, t, sd=2), NORMAL, REALS),
    "raw power": (lambda x: bs.density(t * x ** (t - 1), (x, 0, 1)), GAMMA, SHARES),
    "truncated": (lambda x: bs.Exponential(x, rate=t).truncate(0, 3), GAMMA, REALS),
    "cauchy": (lambda x: bs.Cauchy(x, location=t, scale=1), NORMAL, REALS),
    "laplace": (lambda x: bs.Laplace(x, t, 1), NORMAL, REALS),
    "atoms": (lambda x: bs.atoms(x, {0: 1 - t, 1: t / 3, 2: t / 3, 3: t / 6, 4: t / 6}), bs.Beta(t, 2, 3), COUNTS),
    "zero-inflated": (lambda x: bs.mixture((0.3, bs.atoms(x, {0: 1})), (0.7, bs.Poisson(x, t))), GAMMA, COUNTS),
    "two parameters": (
        lambda x: bs.Normal(x, t, variance=v),
        bs.Normal(t, 1, variance=v / 2) * bs.InverseGamma(v, 3, scale=2),
        REALS,
    ),
}


def product_of(law_of, size):
    symbols = sp.symbols(f"x1:{size + 1}")
    return symbols, reduce(operator.mul, map(law_of, symbols))


def same(found, truth):
    return float(found) == pytest.approx(float(truth), rel=1e-11)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", UPDATES)
def test_posterior_means_and_evidence(name, size):
    law_of, prior, data = UPDATES[name]
    sample, (symbols, explicit) = bs.iid(law_of(x), n), product_of(law_of, size)
    point = dict(zip(symbols, data, strict=False))
    truth = bs.expectation(t, bs.posterior(explicit, prior, data=point)).evalf()
    assert same(bs.expectation(t, bs.posterior(sample, prior)).evalf(subs={x: data[:size]}), truth)
    assert same(bs.expectation(t, bs.posterior(sample, prior, data=data[:size])).evalf(), truth)
    assert same(
        bs.marginal(sample, prior).evalf(subs={x: data[:size]}), bs.marginal(explicit, prior, data=point).evalf()
    )


def spread(values):
    return sum(value**2 for value in values) - sum(values) ** 2 / len(values)


MEANS = {
    "squared error": (
        lambda x: bs.Poisson(x, t),
        lambda s: (s.mean() - t) ** 2,
        lambda xs: (sum(xs) / len(xs) - t) ** 2,
    ),
    "exponential": (lambda x: bs.Bernoulli(x, t), lambda s: sp.exp(s.sum()), lambda xs: sp.exp(sum(xs))),
    "reciprocal": (lambda x: bs.Bernoulli(x, t), lambda s: 1 / (1 + s.sum()), lambda xs: 1 / (1 + sum(xs))),
    "spread": (
        lambda x: bs.Exponential(x, rate=t),
        lambda s: s.sum((x - s.mean()) ** 2) ** 2,
        lambda xs: spread(xs) ** 2,
    ),
    "first and mean": (lambda x: bs.Uniform(x, 0, t), lambda s: s[1] * s.mean(), lambda xs: xs[0] * sum(xs) / len(xs)),
    "discrete maximum": (lambda x: bs.Binomial(x, 2, t), lambda s: s.max(), lambda xs: sp.Max(*xs)),
    "discrete range": (lambda x: bs.Bernoulli(x, t), lambda s: s.max() - s.min(), lambda xs: sp.Max(*xs) - sp.Min(*xs)),
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", MEANS)
def test_means_over_the_sample(name, size):
    law_of, general, special = MEANS[name]
    sample, (symbols, explicit) = bs.iid(law_of(x), n), product_of(law_of, size)
    truth = bs.expectation(special(symbols), explicit.subs({t: 0.4})).evalf(subs={t: 0.4})
    assert same(bs.expectation(general(sample), sample).evalf(subs={n: size, t: 0.4}), truth)


@pytest.mark.parametrize("size", SIZES)
def test_exposures(size):
    counts = bs.plate(bs.Poisson(X[i], t * Z[i]), (i, 1, n))
    symbols = sp.symbols(f"x1:{size + 1}")
    explicit = reduce(operator.mul, (bs.Poisson(s, t * z) for s, z in zip(symbols, REALS, strict=False)))
    truth = bs.marginal(explicit, GAMMA, data=COUNTS[:size]).evalf()
    assert same(bs.marginal(counts, GAMMA).evalf(subs={X: COUNTS[:size], Z: REALS[:size]}), truth)


@pytest.mark.parametrize("size", SIZES)
def test_a_hierarchy_with_one_mean_for_each_group(size):
    model = bs.plate(bs.Normal(X[i], M[i], sd=1), (i, 1, n))
    prior = bs.plate(bs.Normal(M[i], t, sd=2), (i, 1, n)) * NORMAL
    symbols, means = sp.symbols(f"x1:{size + 1}"), sp.symbols(f"m1:{size + 1}")
    explicit = reduce(operator.mul, (bs.Normal(s, m, sd=1) for s, m in zip(symbols, means, strict=True)))
    belief = bs.posterior(explicit, reduce(operator.mul, (bs.Normal(m, t, sd=2) for m in means), NORMAL), REALS[:size])
    found = bs.expectation(M[i], bs.posterior(model, prior)).evalf(subs={X: REALS[:size]})
    assert all(same(entry, bs.expectation(m, belief).evalf()) for entry, m in zip(found, means, strict=True))


@pytest.mark.parametrize("size", SIZES)
def test_an_autoregression(size):
    series, path = bs.plate(bs.Normal(X[i], t * X[i - 1], sd=1), (i, 1, n)), [1, *REALS[:size]]
    symbols = sp.symbols(f"x0:{size + 1}")
    explicit = reduce(operator.mul, (bs.Normal(b, t * a, sd=1) for a, b in pairwise(symbols)))
    truth = bs.predictive(explicit, NORMAL, bs.Normal(y, t * symbols[-1], sd=1))
    found = bs.predictive(series, NORMAL, bs.Normal(y, t * X[n], sd=1))
    assert same(found.evalf(subs={X: path, y: 2}), truth.evalf(subs={**dict(zip(symbols, path, strict=True)), y: 2}))


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_simplex(size):
    P, A, k = sp.IndexedBase("p"), sp.IndexedBase("a"), sp.Symbol("k")
    counts, chances, total = sp.symbols(f"x1:{size + 1}"), sp.symbols(f"p1:{size + 1}"), sum(COUNTS[:size])
    explicit = bs.Multinomial(counts, total, chances), bs.Dirichlet(chances, REALS[:size])
    general = bs.Multinomial(X, n, P, size=k), bs.Dirichlet(P, A, size=k)
    point = {X: COUNTS[:size], A: REALS[:size], n: total}
    assert same(bs.marginal(*general).evalf(subs=point), bs.marginal(*explicit, data=COUNTS[:size]).evalf())
    truth = bs.posterior(*explicit, data=COUNTS[:size]).variance().evalf()
    assert all(same(entry, truth[j, j]) for j, entry in enumerate(bs.posterior(*general).variance().evalf(subs=point)))


@pytest.mark.parametrize("size", SIZES)
def test_censored_likelihoods(size):
    r, lifetimes = sp.Symbol("r"), bs.iid(bs.Weibull(x, shape=2, scale=t), n)
    seen = [min(value, 2) for value in REALS[:size]]

    def density(time):
        return 2 * time / 9 * survival(time)

    def survival(time):
        return math.exp(-((time / 3) ** 2))

    by_time = math.prod(survival(2) if time == 2 else density(time) for time in seen)
    assert same(lifetimes.censor(time=2).evalf(subs={x: seen, t: 3}), by_time)
    by_count = math.comb(7, size) * math.prod(map(density, seen)) * survival(max(seen)) ** (7 - size)
    assert same(lifetimes.censor(failures=r).evalf(subs={x: seen, t: 3, n: 7}), by_count)


def test_sequential_and_batch_updates_agree(dice):
    law_of, prior, data = UPDATES[dice.choice(sorted(set(UPDATES) - {"two parameters"}))]
    sample, cut = bs.iid(law_of(x), n), dice.randint(1, 4)
    stepwise = bs.posterior(sample, bs.posterior(sample, prior, data=data[:cut]), data=data[cut:])
    assert same(stepwise.mean().evalf(), bs.posterior(sample, prior, data=dice.sample(data, 5)).mean().evalf())
