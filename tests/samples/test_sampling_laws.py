"""The laws of statistics, against SciPy."""

import math

import pytest
import sympy as sp
from scipy import special, stats

import bayes_sym as bs

x, w, n, r, t = sp.symbols("x w n r t")
N = 6


def squares(sample):
    return sample.sum((x - sample.mean()) ** 2)


CASES = {
    "poisson sum": (bs.Poisson(x, 0.7), lambda s: s.sum(), stats.poisson(0.7 * N).pmf),
    "binomial sum": (bs.Binomial(x, 3, 0.2), lambda s: s.sum(), stats.binom(3 * N, 0.2).pmf),
    "geometric sum": (bs.Geometric(x, 0.6), lambda s: s.sum(), stats.nbinom(N, 0.6).pmf),
    "gamma mean": (bs.Gamma(x, 2.5, rate=2), lambda s: s.mean(), stats.gamma(2.5 * N, scale=1 / (2 * N)).pdf),
    "log of a beta": (bs.Beta(x, 3, 1), lambda s: -s.sum(sp.log(x)), stats.gamma(N, scale=1 / 3).pdf),
    "normal sum": (bs.Normal(x, 1, sd=2), lambda s: s.sum(), stats.norm(N, 2 * N**0.5).pdf),
    "noncentral squares": (bs.Normal(x, 0.5, sd=1), lambda s: s.sum(x**2), stats.ncx2(N, N / 4).pdf),
    "squares about the mean": (bs.Normal(x, 3, sd=1), squares, stats.chi2(N - 1).pdf),
    "student": (bs.Normal(x, 0, sd=3), lambda s: s.mean() * sp.sqrt(n * (n - 1) / squares(s)), stats.t(N - 1).pdf),
    "cauchy mean": (bs.Cauchy(x, location=1, scale=2), lambda s: s.mean(), stats.cauchy(1, 2).pdf),
    "inverse gaussian": (bs.InverseGaussian(x, 1, 2), lambda s: s.mean(), stats.invgauss(1 / (2 * N), scale=2 * N).pdf),
    "geometric mean": (bs.LogNormal(x, 0, sd=2), lambda s: sp.exp(s.mean(sp.log(x))), stats.lognorm(2 / N**0.5).pdf),
    "share of one": (bs.Exponential(x, rate=2), lambda s: s[1] / s.sum(), stats.beta(1, N - 1).pdf),
    "one residual": (bs.Normal(x, 3, sd=1), lambda s: s[1] - s.mean(), stats.norm(0, (1 - 1 / N) ** 0.5).pdf),
    "uniform maximum": (bs.Uniform(x, 0, 4), lambda s: s.max(), stats.beta(N, 1, scale=4).pdf),
    "uniform range": (bs.Uniform(x, 0, 4), lambda s: s.max() - s.min(), stats.beta(N - 1, 2, scale=4).pdf),
    "pareto minimum": (bs.Pareto(x, shape=2, scale=0.5), lambda s: s.min(), stats.pareto(2 * N, scale=0.5).pdf),
    "geometric minimum": (bs.Geometric(x, 0.1), lambda s: s.min(), stats.geom(1 - 0.9**N, loc=-1).pmf),
    "die maximum": (bs.DiscreteUniform(x, 1, 6), lambda s: s.max(), lambda k: (k / 6) ** N - ((k - 1) / 6) ** N),
}


@pytest.mark.parametrize("name", CASES)
def test_the_density_of_a_statistic(name):
    model, statistic, truth = CASES[name]
    sample = bs.iid(model, n)
    law = sample.law_of(statistic(sample), w)
    assert [float(law.evalf(subs={n: N, w: k})) for k in (1, 2, 3)] == pytest.approx([truth(k) for k in (1, 2, 3)])


def test_the_total_time_on_test_is_gamma():
    test = bs.iid(bs.Exponential(x, rate=t), n).censor(failures=r)
    assert test.law_of(test.time_on_test, w).parameters == {"shape": r, "rate": t}


def test_a_sum_of_three_uniform_variables():
    sample = bs.iid(bs.Uniform(x, 0, 1), 3)
    assert float(sample.law_of(sample.sum(), w).cdf(1.3)) == pytest.approx((1.3**3 - 3 * 0.3**3) / 6)


def test_a_statistic_without_a_known_law_is_refused():
    sample = bs.iid(bs.Beta(x, 2.5, 3.5), n)
    with pytest.raises(bs.ModelError, match="no closed form"):
        sample.law_of(sample.sum(), w)


def test_draws_have_the_shape_of_the_sample():
    draws = bs.iid(bs.Poisson(x, t), n).sample(2000, seed=1, subs={n: 3, t: 2})
    assert draws.shape == (2000, 3)
    assert draws.sum(axis=1).var() == pytest.approx(6, rel=0.1)


def test_a_weibull_life_test_has_the_risk_of_its_gamma_total():
    a, b, k = sp.symbols("a b k", positive=True)
    test = bs.iid(bs.Weibull(x, shape=k, scale=t ** (1 / k)), n).censor(failures=r)
    prior, loss, total = bs.InverseGamma(t, a, scale=b), bs.losses.quadratic(t), bs.Gamma(w, r, scale=t)
    truth = bs.risk(total, bs.bayes_estimator(total, prior), loss)
    assert bs.verify(bs.risk(test, bs.bayes_estimator(test, prior), loss), truth.expr)


def test_times_with_events_have_the_usual_likelihood():
    events = sp.IndexedBase("e")
    seen = bs.iid(bs.Weibull(x, shape=2, scale=t), n).censor(observed=events)
    lifetime = stats.weibull_min(2, scale=3)
    truth = lifetime.pdf(1) * lifetime.sf(2) * lifetime.pdf(4)
    assert float(seen.evalf(subs={x: [1, 2, 4], events: [1, 0, 1], t: 3})) == pytest.approx(truth)
    with pytest.raises(bs.ModelError, match="only a likelihood"):
        bs.risk(seen, seen.mean(), bs.losses.quadratic(t))


def test_two_samples_give_students_law():
    y, m = sp.symbols("y m")
    first, second = bs.iid(bs.Normal(x, 1, sd=2), n), bs.iid(bs.Normal(y, 1, sd=2), m)
    pooled = (squares(first) + second.sum((y - second.mean()) ** 2)) / (n + m - 2)
    law = (first * second).transform(w, (first.mean() - second.mean()) / sp.sqrt(pooled * (1 / n + 1 / m)))
    assert (law.family, law.parameters) == ("Student", {"df": n + m - 2, "location": 0, "scale": 1})


def test_a_total_over_a_shared_rate_is_negative_binomial():
    counts = bs.iid(bs.Poisson(x, t), n)
    law = (counts * bs.Gamma(t, 3, rate=2)).transform(w, counts.sum())
    assert float(law.evalf(subs={n: N, w: 4})) == pytest.approx(stats.nbinom(3, 2 / (2 + N)).pmf(4))


def test_a_root_in_a_scale_is_of_a_positive_number():
    shape = sp.Symbol("k", positive=True)
    lives = bs.iid(bs.Weibull(x, shape=shape, scale=t ** (1 / shape)), n)
    law = lives.law_of(lives.sum(x**shape), w)
    assert float(law.evalf(subs={w: 5, n: N, t: 2})) == pytest.approx(stats.gamma.pdf(5, N, scale=2))


@pytest.mark.parametrize(
    ("loss", "function"),
    [
        (bs.Loss((sp.log(w) - sp.log(t)) ** 2, w), lambda shape: special.polygamma(1, shape)),
        (bs.losses.stein(t), lambda shape: special.digamma(shape) - math.log(shape - 1)),
    ],
)
def test_a_bayes_risk_closes_with_the_parameter_innermost(loss, function):
    """The posterior is a Gamma law of a fixed shape, so the posterior loss is the same for all data."""
    a = sp.Symbol("a", positive=True)
    risk = bs.bayes_risk(bs.iid(bs.Exponential(x, rate=t), n), bs.Gamma(t, a + 1, rate=2), loss)
    assert risk.closed_form
    assert float(risk.evalf(subs={a: 2, n: N})) == pytest.approx(function(3 + N))
