import pickle
from math import inf

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

import bayes_sym as bs

x, y, p, q, s, t = sp.symbols("x y p q s t")
a, c = sp.symbols("a c", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
NORMAL, UNIT = bs.Normal(x, t, sd=s), bs.Normal(x, t, sd=1)
FLAT, SCALE = bs.density(1, (t, -sp.oo, sp.oo)), bs.density(1 / s, (s, 0, sp.oo))
DATA = [1.2, -0.3, 0.8, 2.1, 1.2]


def at(value, variable=t):
    return bs.atoms(variable, {value: 1})


def quad(function, lo, hi):
    return integrate.quad(function, lo, hi, epsabs=0, epsrel=1e-11)[0]


def close(value):
    return pytest.approx(value, rel=1e-8)


def test_different_models_against_quadrature(dice):
    data, shape, rate = [dice.randint(0, 6) for _ in range(4)], dice.randint(1, 9) / 2, dice.randint(1, 9) / 4
    null = bs.Poisson(x, t), bs.density(t ** (shape - 1) * sp.exp(-rate * t), (t, 0, sp.oo))
    alternative = bs.mass(p * (1 - p) ** x, (x, 0, sp.oo)), bs.Beta(p, shape, 2)
    m0 = quad(lambda v: stats.poisson.pmf(data, v).prod() * stats.gamma.pdf(v, shape, scale=1 / rate), 0, inf)
    m1 = quad(lambda v: v**4 * (1 - v) ** sum(data) * stats.beta.pdf(v, shape, 2), 0, 1)
    factor = bs.bayes_factor(null, alternative, data=data)
    assert float(factor) == float(factor.B01) == close(m0 / m1)
    assert float(factor.B10) == close(m1 / m0)
    assert float(factor.probability(0.2)) == float(factor.B10.probability(0.2)) == close(m0 / (m0 + 4 * m1))
    column = bs.model_probabilities([null, alternative, bs.Poisson(x, 2)], [1, 2, 3], data=data).evalf()
    weights = np.array([m0, 2 * m1, 3 * stats.poisson.pmf(data, 2).prod()])
    assert [float(entry) for entry in column] == close(weights / weights.sum())


def test_a_factor_without_a_closed_form():
    factor = bs.bayes_factor((UNIT, at(0)), (UNIT, bs.Cauchy(t, location=0, scale=1)), data=2)
    assert float(factor) == close(
        stats.norm.pdf(2) / quad(lambda v: stats.norm.pdf(2 - v) * stats.cauchy.pdf(v), -40, 40)
    )


@pytest.mark.parametrize("null", [bs.Normal(x, 0, sd=1), (bs.Normal(x, 0, sd=1), None), (bs.Normal(x, 0, sd=1), at(0))])
def test_spellings_of_a_simple_hypothesis(null):
    assert bs.bayes_factor(null, (UNIT, at(1))).expr == sp.exp(sp.S.Half - x)


def test_data_follow_the_order_of_the_first_model():
    first, second = bs.Poisson(x, 1) * bs.Poisson(y, 5), bs.Poisson(y, 5) * bs.Poisson(x, 1)
    assert bs.bayes_factor(first, second, data=[0, 7]).expr == 1


def test_a_prior_is_normalised_within_the_range_of_its_parameter():
    factor = bs.bayes_factor(bs.Poisson(x, 1), (bs.Poisson(x, t), bs.Normal(t, 0, sd=1)), data=2)
    assert float(factor) == close(
        stats.poisson.pmf(2, 1) / quad(lambda v: stats.poisson.pmf(2, v) * 2 * stats.norm.pdf(v), 0, 40)
    )


def test_data_that_one_hypothesis_rules_out():
    box, tail = bs.Uniform(x, 0, 1), bs.Exponential(x, rate=1)
    factor = bs.bayes_factor(box, tail, data=2)
    assert (factor.expr, factor.evidence.favours, factor.probability().expr) == (0, "H1", 0)
    assert bs.bayes_factor(box, tail).evalf(subs={x: 2}) == 0
    assert bs.bayes_factor(tail, box).probability().evalf(subs={x: 2}) == pytest.approx(1)
    assert list(bs.model_probabilities([tail, box], data=2).expr) == [1, 0]
    for question in (lambda: factor.B10, lambda: bs.bayes_factor(tail, box, data=2)):
        with pytest.raises(bs.UndefinedError, match="on top"):
            question()


def test_it_says_which_way_up_it_is():
    factor = bs.bayes_factor((UNIT, at(0)), (UNIT, bs.Normal(t, 0, sd=a)))
    assert repr(factor).startswith("B01 = ")
    assert repr(pickle.loads(pickle.dumps(factor.B10)).subs({a: 1, x: 3})).startswith("B10 = ")
    assert "B_{10}" in factor.B10._repr_latex_()
    assert factor.B10.B01 is factor
    assert factor.check()
    with pytest.raises(bs.ModelError, match="a, x"):
        _ = factor.evidence


@pytest.mark.parametrize(
    ("odds", "strength"),
    [(1, "poor"), (3, "poor"), (4, "substantial"), (10, "substantial"), (100, "strong"), (101, "decisive")],
)
def test_jeffreys_scale(odds, strength):
    pair = bs.Bernoulli(x, sp.Rational(1, 200)), bs.Bernoulli(x, sp.Rational(odds, 200))
    against, supporting = bs.bayes_factor(*pair, data=1), bs.bayes_factor(*pair[::-1], data=1)
    assert against.evidence == against.B10.evidence
    assert against.evidence.strength == supporting.evidence.strength == strength
    assert (against.evidence.favours, supporting.evidence.favours) == (("H1", "H0") if odds > 1 else (None, None))


def test_far_beyond_the_range_of_floats():
    factor = bs.bayes_factor((UNIT, at(0)), (UNIT, bs.Normal(t, 0, sd=1)), data=100)
    truth = (sp.sqrt(2) * sp.exp(-2500)).evalf(30)
    for found in (factor.evalf(), 1 / factor.B10.evalf(), factor.probability().evalf()):
        assert abs(found / truth - 1) < 1e-14
    assert float(factor.log10) == close(float(sp.log(truth, 10)))
    assert (f"{factor:.3e}", repr(factor.B10)[-12:]) == ("2.596e-1086", "3.85203e1085")
    assert factor.evidence == "decisive evidence for H1 against H0"


@pytest.mark.parametrize("size", [10**6, 10**9])
def test_large_counts(size):
    j, k = size // 10, size // 10 + size // 1000
    null = bs.Binomial(x, size, p) * bs.Binomial(y, size, p), bs.Beta(p, 1, 1)
    alternative = bs.Binomial(x, size, p) * bs.Binomial(y, size, q), bs.Beta(p, 1, 1) * bs.Beta(q, 1, 1)
    logs = [special.betaln(1 + hits, 1 + trials - hits) for hits, trials in ((j + k, 2 * size), (j, size), (k, size))]
    found = bs.bayes_factor(null, alternative, data=[j, k]).log10
    assert float(found) == pytest.approx((logs[0] - logs[1] - logs[2]) / np.log(10), abs=1e-4)
    model = bs.Binomial(x, size, p)
    point = bs.bayes_factor((model, at(0.1, p)), (model, bs.Beta(p, 1, 1)), data=k)
    assert float(point.log10) == pytest.approx(
        (stats.binom.logpmf(k, size, 0.1) + np.log(size + 1)) / np.log(10), abs=1e-4
    )
    assert "≈" in repr(point)
    assert 0 < point.probability().evalf() < 1


def test_a_shared_constant_cancels():
    def marginal(mean):
        return quad(lambda v: stats.norm.pdf(DATA, mean * v, v).prod() / v, 0.05, 400)

    null = bs.Normal(x, 0, sd=s), bs.density(c / s, (s, 0, sp.oo))
    alternative = NORMAL, bs.density(7 * sp.exp(-(t**2) / (2 * s**2)) / s**2, (s, 0, sp.oo), (t, -sp.oo, sp.oo))
    truth = marginal(0) / integrate.fixed_quad(np.vectorize(lambda z: marginal(z) * stats.norm.pdf(z)), -3, 5, n=40)[0]
    assert float(bs.bayes_factor(null, alternative, shared=[s], data=DATA)) == pytest.approx(truth, rel=1e-7)


def test_zellners_g_prior_in_matrix_symbols():
    k = sp.Symbol("k", positive=True, integer=True)
    design, response, slopes = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("beta", k, 1)
    level, noise, ones = FLAT * SCALE, s**2 * sp.Identity(n), sp.OneMatrix(n, 1)
    prior = bs.MultivariateNormal(slopes, sp.ZeroMatrix(k, 1), covariance=4 * s**2 * (design.T * design).inv())
    null = bs.MultivariateNormal(response, t * ones, covariance=noise), level
    alternative = bs.MultivariateNormal(response, t * ones + design * slopes, covariance=noise), level * prior
    data = {response: sp.Matrix([1, 2, 4, 3]), design: sp.Matrix([-3, -1, 1, 3])}
    truth = 5 / (1 + 4 * (1 - stats.pearsonr([1, 2, 4, 3], [-3, -1, 1, 3])[0] ** 2)) ** 1.5
    centred = [sp.Eq(design.T * ones, sp.ZeroMatrix(k, 1))]
    assert bs.bayes_factor(null, alternative, shared=[t, s], assume=centred).B10.evalf(subs=data) == close(truth)
    assert bs.bayes_factor(null, alternative, shared=[t, s], data=data).B10.evalf() == close(truth)


def test_pieces_of_one_improper_prior():
    pair = (UNIT, FLAT.truncate(hi=0)), (UNIT, bs.density(5, (t, 0, sp.oo)))
    assert float(bs.bayes_factor(*pair, shared=[t], data=1)) == close(stats.norm.cdf(-1) / stats.norm.cdf(1))
    bounded = [(NORMAL, SCALE * bs.density(1, (t, *ends))) for ends in ((0, 1), (1, 3))]
    assert (
        bs.bayes_factor(*bounded, shared=[s, t], data=DATA).evalf()
        == bs.bayes_factor(*bounded, shared=[s], data=DATA).evalf()
    )


@pytest.mark.parametrize(
    ("null", "alternative", "shared"),
    [
        (at(0) * at(1, s), FLAT * at(1, s), []),
        (at(0) * SCALE, SCALE * bs.Normal(t, 0, sd=s), []),
        (at(0) * SCALE, SCALE * FLAT, [s]),
        (at(0) * SCALE, at(1) * bs.density(s**-2, (s, 0, sp.oo)), [s]),
        (at(0) * SCALE, at(1) * bs.Exponential(s, rate=1), [s]),
        (FLAT * SCALE, FLAT.truncate(lo=0) * SCALE, [s, t]),
        (FLAT.truncate(0, 1) * SCALE, FLAT.truncate(lo=1) * SCALE, [s, t]),
        (at(0) * SCALE, bs.mixture((0.5, at(0)), (0.5, FLAT)) * SCALE, [s]),
    ],
)
def test_an_arbitrary_constant_is_refused(null, alternative, shared):
    with pytest.raises(bs.UndefinedError, match=r"arbitrary.*fractional"):
        bs.bayes_factor((NORMAL, null), (NORMAL, alternative), shared=shared, data=DATA)


@pytest.mark.parametrize(
    "prior", [bs.density(t ** (q - 1) * sp.exp(-t), (t, 0, sp.oo)), bs.density(sp.exp(-q * t), (t, 0, sp.oo))]
)
def test_values_that_make_a_prior_improper_are_refused(prior):
    factor = bs.bayes_factor(bs.Poisson(x, 1), (bs.Poisson(x, t), prior), data=2)
    assert factor.evalf(subs={q: 1}) > 0
    for question in (factor.subs, lambda values: factor.B10.evalf(subs=values)):
        with pytest.raises(bs.UndefinedError, match="arbitrary"):
            question({q: 0})


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((bs.density(sp.exp(-(x**2)), (x, -sp.oo, sp.oo)), (UNIT, at(0))), {}, "integrates to"),
        ((bs.Poisson(x, 1), bs.Exponential(x, rate=1)), {}, "densities"),
        ((bs.Poisson(x, 1), bs.Poisson(y, 1)), {}, "same observation"),
        ((UNIT, 3), {}, "pair"),
        ((UNIT, (UNIT, FLAT), "mean"), {}, "the method is"),
        ((UNIT, (UNIT, FLAT)), {"fraction": 0.5}, "goes with"),
        (((UNIT, at(0)), (UNIT, FLAT), "fractional"), {"fraction": 2}, "between 0 and 1"),
        (((UNIT, at(0)), (UNIT, FLAT), "arithmetic"), {}, "bs.iid"),
        (((UNIT, at(0)), (UNIT, FLAT), "pseudo"), {"data": DATA, "training": [0]}, "positions"),
        (((UNIT, at(0)), (UNIT, FLAT)), {"shared": [s]}, "cannot be shared"),
    ],
)
def test_malformed_questions(arguments, options, words):
    with pytest.raises(bs.ModelError, match=words):
        bs.bayes_factor(*arguments, **options)


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_sample_of_symbolic_size_agrees_with_the_product(size):
    items, priors = (
        (bs.Exponential(x, rate=t), bs.Uniform(x, 0, t)),
        (bs.Gamma(t, 2, rate=1), bs.Pareto(t, shape=1, scale=1)),
    )
    samples, data = [bs.iid(item, n) for item in items], [0.5, 2, 1.25, 3, 0.1][:size]
    written = [bs.iid(item, size).written_out() for item in items]
    found = bs.bayes_factor(*zip(samples, priors, strict=True)).evalf(subs={x: data})
    assert found == close(bs.bayes_factor(*zip(written, priors, strict=True), data=data).evalf())
