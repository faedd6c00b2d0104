import pytest
import sympy as sp

import bayes_sym as bs

x, t = sp.symbols("x t")
short, long = ((bs.Uniform(x, 0, t), bs.atoms(t, {end: 1})) for end in (1, 2))


def test_a_factor_is_zero_only_if_the_other_hypothesis_allows_the_data():
    assert bs.bayes_factor(short, long, data=1.5).expr == 0
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.bayes_factor(short, long, data=3)


def test_a_hypothesis_of_weight_zero_does_not_make_the_data_possible():
    models = [bs.Exponential(x, rate=1), bs.Normal(x, 0, sd=1)]
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.model_probabilities(models, weights=[1, 0], data=-2)
    assert list(bs.model_probabilities(models, weights=[1, 0], data=2).expr) == [1, 0]


def test_samples_whose_supports_differ_take_their_data_by_subs():
    n = sp.Symbol("n", positive=True, integer=True)
    normal, counts = bs.iid(bs.Normal(x, 0, sd=1), n), (bs.iid(bs.Poisson(x, t), n), bs.Gamma(t, 1, rate=1))
    factor = bs.bayes_factor(bs.iid(bs.Exponential(x, rate=1), n), normal)
    assert factor.subs({x: [-2, 1]}).expr == 0
    assert float(factor.evalf(subs={x: [2, 1]})) == pytest.approx(float(2 * sp.pi * sp.exp(-0.5)))
    for null, alternative, data in (
        ((bs.iid(bs.Binomial(x, 3, t), n), bs.Beta(t, 1, 1)), counts, [5, 0]),
        ((bs.iid(bs.Bernoulli(x, t), n), bs.Beta(t, 1, 1)), counts, [5, 1, 1]),
        (bs.iid(bs.LogNormal(x, 0, sd=1), n), normal, [-0.25, 2]),
    ):
        assert bs.bayes_factor(null, alternative).evalf(subs={x: data}) == 0
        assert list(bs.model_probabilities([null, alternative]).subs({x: data}).expr) == [0, 1]
