import pickle
from itertools import combinations

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

import bayes_sym as bs

x, m, p, s, t = sp.symbols("x m p s t")
n = sp.Symbol("n", positive=True, integer=True)
FLAT, SCALE = bs.density(1, (t, -sp.oo, sp.oo)), bs.density(1 / s, (s, 0, sp.oo))
STUDENT = (bs.Normal(x, 0, sd=s), SCALE), (bs.Normal(x, t, sd=s), SCALE * FLAT)
MEANS = {"arithmetic": np.mean, "geometric": stats.gmean, "median": np.median}


def counts(power):
    return bs.Poisson(x, 1), (bs.Poisson(x, t), bs.density(t**-power, (t, 0, sp.oo)))


def quad(function, lo, hi):
    return integrate.quad(function, lo, hi, epsabs=0, epsrel=1e-11)[0]


def close(value):
    return pytest.approx(value, rel=1e-8)


def lifetimes(data, b=1):
    """Exponential against half-normal, each with the prior 1/s on its scale."""
    data = np.array(data, dtype=float)
    m0 = quad(lambda u: np.exp(b * np.sum(-u - data * np.exp(-u))), -12, 80 / b)
    return (
        quad(lambda u: np.exp(b * np.sum(np.log(2 / np.pi) / 2 - u - data**2 * np.exp(-2 * u) / 2)), -12, 80 / b) / m0
    )


def logistic(data, b=1):
    data = np.array(data, dtype=float)

    def likelihood(v):
        return np.exp(-2 * b * np.log(2 * np.cosh((data - v) / 2)).sum())

    return quad(likelihood, -90, 90) / likelihood(0)


HALF_NORMAL = bs.density(sp.sqrt(2 / sp.pi) * sp.exp(-(x**2) / (2 * s**2)) / s, (x, 0, sp.oo))
PROBLEMS = {
    lifetimes: ((bs.Exponential(x, scale=s), SCALE), (HALF_NORMAL, bs.density(3 / s, (s, 0, sp.oo)))),
    logistic: (bs.Logistic(x, location=0, scale=1), (bs.Logistic(x, location=t, scale=1), FLAT)),
}


@pytest.mark.parametrize("raw", PROBLEMS)
def test_every_method_against_quadrature(raw):
    data, pair = [0.5, 2.25, 1, 3], PROBLEMS[raw]
    corrections = [1 / raw([value]) for value in data]
    for method, mean in MEANS.items():
        assert float(bs.bayes_factor(*pair, method, data=data)) == close(1 / (raw(data) * mean(corrections)))
    assert float(bs.bayes_factor(*pair, "pseudo", data=data, training=[1, 3]).B10) == close(raw(data) / raw([1, 3]))
    assert float(bs.bayes_factor(*pair, "fractional", data=data, fraction=0.4).B10) == close(raw(data) / raw(data, 0.4))
    assert float(bs.bayes_factor(*pair, "fractional", data=data).B10) == close(raw(data) / raw(data, 0.25))


@pytest.mark.parametrize("power", [1, 2, 3])
def test_training_samples_of_several_sizes(power, dice):
    def raw(part):
        return special.gamma(sum(part) + 1 - power) * len(part) ** (power - 1.0 - sum(part)) * np.exp(len(part))

    data = [*(dice.choice([0, 0, 1, 1, 2, 4]) for _ in range(5)), 1, 2]
    subsets = (part for size in range(1, 5) for part in combinations(data, size))
    minimal = [part for part in subsets if sum(part) >= power > sum(part) - min(part)]
    assert sum(bs.minimal_training_samples(*counts(power), data=data).counts.values()) == len(minimal)
    for method, mean in MEANS.items():
        truth = raw(data) * mean([1 / raw(part) for part in minimal])
        assert float(bs.bayes_factor(*counts(power), method, data=data).B10) == close(truth)


def test_ties_are_no_training_samples():
    assert bs.minimal_training_samples(*STUDENT).size == 2
    assert bs.minimal_training_samples(*STUDENT, data=[1, 1, 1, 4, 0]).counts == {(1, 4): 3, (1, 0): 3, (4, 0): 1}
    haldane = bs.Bernoulli(x, 0.5), (bs.Bernoulli(x, p), bs.density(1 / (p * (1 - p)), (p, 0, 1)))
    assert bs.minimal_training_samples(*haldane, data=[0] * 999 + [1]).counts == {(0, 1): 999}
    for question in (bs.minimal_training_samples, lambda *pair, data: bs.bayes_factor(*pair, "median", data=data)):
        with pytest.raises(bs.UndefinedError):
            question(*haldane, data=[0, 0, 0])


@pytest.mark.parametrize("method", MEANS)
def test_many_training_samples(method):
    data = np.random.default_rng(1).normal(0.2, 1, 120).round(2)
    first, second = np.array([pair for pair in combinations(data, 2) if pair[0] != pair[1]]).T
    size, spread = len(data), data.var() / np.mean(data**2)
    raw = np.sqrt(np.pi / size) * special.poch(size / 2, -0.5) * np.sqrt(size * data.var()) * spread ** (-size / 2)
    truth = raw * MEANS[method](abs(first - second) / (np.pi * (first**2 + second**2)))
    whole = bs.bayes_factor(*STUDENT, method, data=data).B10
    assert float(whole) == close(truth)
    assert whole.error < 1e-9 * truth
    drawn, again, other = (bs.bayes_factor(*STUDENT, method, data=data, samples=1000, seed=k).B10 for k in (0, 0, 1))
    assert drawn.evalf() == again.evalf() != other.evalf()
    assert abs(drawn.evalf() - truth) < 4 * drawn.error < truth
    assert "±" in repr(drawn)


@pytest.mark.parametrize("method", [*MEANS, "fractional"])
@pytest.mark.parametrize(("pair", "least"), [(counts(1), 1), (counts(2), 1), (STUDENT, 2)])
def test_a_sample_of_symbolic_size_agrees_with_data(method, pair, least):
    pair = [each if isinstance(each, tuple) else (each, None) for each in pair]
    options = {"fraction": 0.9} if method == "fractional" else {}
    factor = bs.bayes_factor(*[(bs.iid(model, n), prior) for model, prior in pair], method, **options)
    factor = pickle.loads(pickle.dumps(factor))
    for data in ([3], [3, 0], [3, 0, 1, 1, 2])[least - 1 :]:
        assert factor.evalf(subs={x: data}) == close(bs.bayes_factor(*pair, method, data=data, **options).evalf())


@pytest.mark.parametrize("method", ["arithmetic", "geometric"])
def test_the_double_sum_is_the_factor(method):
    data, factor = [3, -1, 2], bs.bayes_factor(*[(bs.iid(model, n), prior) for model, prior in STUDENT], method)
    [double] = (each for each in factor.expr.atoms(sp.Sum) if each.function.func is sp.Sum)
    rows = (double.function.subs(double.limits[0][0], k) for k in (1, 2))
    written = (
        factor.expr.xreplace({double: sum(rows)})
        .subs(n, 3)
        .doit()
        .subs({sp.IndexedBase(x)[k + 1]: value for k, value in enumerate(data)})
    )
    assert float(written) == close(float(bs.bayes_factor(*STUDENT, method, data=data)))


def test_a_regression_with_tied_covariates():
    y, z, i = sp.IndexedBase("y"), sp.IndexedBase("z"), sp.Symbol("i", integer=True)
    level, data = bs.density(1, (m, -sp.oo, sp.oo)), {y: [1, 2.5, 2, 4], z: [0, 1, 1, 3]}
    null = bs.plate(bs.Normal(y[i], m, sd=1), (i, 1, n)), level
    alternative = bs.plate(bs.Normal(y[i], m + t * z[i], sd=1), (i, 1, n)), level * FLAT

    def raw(rows):
        ys, zs = (column - column.mean() for column in np.array(rows).T)
        return np.sqrt(2 * np.pi / (zs @ zs)) * np.exp((ys @ zs) ** 2 / (2 * zs @ zs))

    rows = list(zip(*data.values(), strict=True))
    truth = raw(rows) * np.mean([1 / raw(pair) for pair in combinations(rows, 2) if pair[0][1] != pair[1][1]])
    assert float(bs.bayes_factor(null, alternative, "arithmetic", data=data).B10) == close(truth)
    assert bs.bayes_factor(null, alternative, "arithmetic").B10.evalf(subs=data) == close(truth)


def test_proper_priors_need_no_training():
    pair = bs.Poisson(x, 1), (bs.Poisson(x, t), bs.Exponential(t, rate=1))
    assert bs.minimal_training_samples(*pair).size == 0
    assert bs.bayes_factor(*pair, "median", data=[1, 4]).expr == bs.bayes_factor(*pair, data=[1, 4]).expr


def test_too_little_training():
    with pytest.raises(bs.UndefinedError, match="larger"):
        bs.bayes_factor(*STUDENT, "fractional", data=[1, 2, 4], fraction=0.25)
    with pytest.raises(bs.UndefinedError, match="more of the data"):
        bs.bayes_factor(*STUDENT, "pseudo", data=[1, 2, 4], training=[2])
    with pytest.raises(bs.UndefinedError, match="more than 8"):
        bs.bayes_factor(*counts(11), "arithmetic", data=[1] * 12)
