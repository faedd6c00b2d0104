"""Conjugate priors: the families that books name, and that Bayes' theorem keeps each."""

import pickle

import numpy as np
import pytest
import sympy as sp
from sympy import exp, oo

import bayes_sym as bs

x, y, t, p, m, s = sp.symbols("x y t p m s")
k = sp.Symbol("k", positive=True)
n, r = sp.symbols("n r", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, Z, M = map(sp.IndexedBase, "xzm")
LIVES = bs.iid(bs.Exponential(x, rate=t), n)


@pytest.mark.parametrize(
    ("model", "parameter", "family"),
    [
        (bs.Geometric(x, p), p, "Beta"),
        (bs.NegativeBinomial(x, k, p), p, "Beta"),
        (bs.mass(exp(x * sp.log(t) - t) / sp.gamma(x + 1), (x, 0, oo)), t, "Gamma"),
        (bs.Pareto(x, shape=t, scale=k), t, "Gamma"),
        (bs.Normal(x, m, sd=k), m, "Normal"),
        (bs.LogNormal(x, m, sd=k), m, "Normal"),
        (bs.Normal(x, m, variance=t), t, "InverseGamma"),
        (bs.Laplace(x, 0, t), t, "InverseGamma"),
        (bs.VonMises(x, m, k), m, "VonMises"),
        (bs.Uniform(x, -t, t), t, "Pareto"),
        (bs.iid(bs.Uniform(x, 0, t), n), t, "Pareto"),
        (LIVES.censor(time=k), t, "Gamma"),
        (LIVES.censor(failures=r), t, "Gamma"),
        (bs.plate(bs.Poisson(X[i], t * Z[i]), (i, 1, n)), t, "Gamma"),
        (bs.plate(bs.Normal(X[i], t * X[i - 1], sd=k), (i, 1, n)), t, "Normal"),
        (bs.plate(bs.Poisson(X[i], M[i]), (i, 1, n)), M[i], "Gamma"),
        (bs.Multinomial(X, n, M, size=r), M, "Dirichlet"),
    ],
)
def test_the_usual_families(model, parameter, family):
    prior = bs.conjugate_prior(model, parameter)
    assert (prior.family, prior.proper) == (family, True)
    assert bs.posterior(model, prior).family == family


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        (bs.Normal(x, m, sd=t), [m, t]),
        (bs.Normal(x, t, sd=t), [t]),
        (bs.Gamma(x, m, rate=t), [m, t]),
        (bs.Beta(x, m, t), [m, t]),
        (bs.Weibull(x, shape=3, scale=t), [t]),
        (bs.Gumbel(x, m, 2), [m]),
    ],
)
def test_the_likelihood_lies_in_the_span_of_the_family(model, parameters, dice):
    """Moving the hyperparameters spans the same functions of the parameters as the log likelihood does."""
    prior = bs.conjugate_prior(model, *parameters)
    kernel = sp.Mul(*(f for f in sp.Mul.make_args(prior.expr) if f.free_symbols & set(parameters)))
    own = {symbol: sp.Rational(dice.randint(11, 30), 10) for symbol in prior.hyperparameters}
    directions = [sp.S.One, *((kernel.diff(symbol) / kernel).subs(own) for symbol in own)]
    points = [{symbol: dice.uniform(0.3, 3) for symbol in parameters} for _ in range(12)]
    basis = np.array([[float(f.subs(point)) for f in directions] for point in points])
    logs = [float(sp.log(model.expr).subs({**point, x: 0.4})) for point in points]
    assert basis @ np.linalg.lstsq(basis, logs, rcond=None)[0] == pytest.approx(logs, abs=1e-8)


def test_when_it_is_proper():
    a, b, c = sp.symbols("a b c")
    prior = bs.conjugate_prior(bs.Binomial(x, n, 1 / (1 + exp(-t))), t, names=[c, b])
    assert prior.hyperparameters == (c, b)
    assert bs.verify(prior.proper_when, (c > 0) & (c < b))
    assert pickle.loads(pickle.dumps(bs.conjugate_prior(bs.Poisson(x, t), t))).proper_when == (a > 0) & (b > 0)
    with pytest.raises(bs.NumericalError, match="no formula"):
        _ = bs.conjugate_prior(bs.Beta(x, m, t), m, t).proper


def test_moving_ends():
    prior = bs.conjugate_prior(bs.Uniform(x, m, t), m, t)
    known = prior.subs(dict(zip(prior.hyperparameters, (3, 1, 2), strict=True)))
    after = bs.posterior(bs.Uniform(x, m, t), known, data=[0, 5])
    assert after.evalf(subs={m: -1, t: 6}) == pytest.approx(5 * 4 * 5**4 / 7**6)


def test_refusals():
    with pytest.raises(bs.UndefinedError, match="no sufficient statistic"):
        bs.conjugate_prior(bs.iid(bs.Cauchy(x, t, 1), n), t)
    with pytest.raises(bs.ModelError, match="2 different symbols"):
        bs.conjugate_prior(bs.Poisson(x, t), t, names=[m])
    with pytest.raises(bs.ModelError, match="give the size"):
        bs.conjugate_prior(bs.Dirichlet(X, M, size=n), M)
