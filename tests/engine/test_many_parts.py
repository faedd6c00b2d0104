"""Problems with many variables, steps, atoms or components, against identities and SciPy."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs

x, p, t, d = sp.symbols("x p t d")
a, b = sp.symbols("a b", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
X, P, T = (list(sp.symbols(f"{name}1:9")) for name in "xpt")
R, quadratic = sp.Rational, bs.losses.quadratic


def joint(laws):
    first, *others = laws
    return first * joint(others) if others else first


def test_independent_rates_have_their_own_estimates_and_add_their_risks():
    model, prior = joint(map(bs.Poisson, X, T)), joint(bs.Gamma(u, a, rate=b) for u in T)
    assert list(bs.mle(model, *T).expr) == X
    assert list(bs.map_estimator(model, prior).evalf(subs={a: 0.5, b: 1, **{v: j for j, v in enumerate(X)}})) == [
        sp.Float(max(0, (j - 0.5) / 2)) if j else 0 for j in range(8)
    ]
    assert bs.verify(bs.bayes_risk(model, prior, quadratic(T)), 8 * a / (b * (b + 1))).status == "proved"


def test_one_group_that_diverges_or_has_a_condition_decides_for_all():
    others = joint(bs.Exponential(u, rate=1) for u in T)
    mean = bs.expectation(x * T[0] + T[1] ** 2, bs.Pareto(x, shape=a, scale=1) * others)
    assert mean.conditions == (a > 1)
    assert mean.subs({a: 3}).expr == R(7, 2)
    with pytest.raises(bs.UndefinedError, match="does not exist"):
        bs.expectation(x * T[0], bs.Cauchy(x, location=0, scale=1) * others)


def test_dirichlet_moments():
    shapes = [a, *range(2, 9)]
    law, exact = bs.Dirichlet(P, shapes), stats.dirichlet([1.5, *shapes[1:]])
    assert np.allclose(np.array(law.variance().evalf(subs={a: 1.5}), float), exact.cov(), rtol=1e-12)
    odds = bs.expectation(P[-1] / P[0], law)
    assert (odds.expr, odds.conditions) == (8 / (a - 1), a > 1)
    with pytest.raises(bs.UndefinedError):
        bs.expectation(1 / P[1] ** 2, law)


def test_multinomial_moments_risk_and_jeffreys_prior():
    chances = [R(j, 36) for j in range(1, 9)]
    counts = np.array([row for row in np.ndindex(*[4] * 7) if sum(row) <= 3])
    counts = np.column_stack([counts, 3 - counts.sum(1)])
    values = counts[:, 0] ** 3 * counts[:, 7] * 2.0 ** counts[:, 1]
    mean = bs.expectation(X[0] ** 3 * X[7] * 2 ** X[1], bs.Multinomial(X, n, chances))
    assert float(mean.subs({n: 3})) == pytest.approx(
        stats.multinomial(3, np.array(chances, float)).pmf(counts) @ values
    )
    model = bs.Multinomial(X, n, P)
    assert bs.jeffreys_prior(model, *P[:-1]).parameters == {"a": [R(1, 2)] * 8}
    risk = bs.bayes_risk(model, bs.Dirichlet(P, [1] * 8), quadratic(P))
    assert bs.verify(risk, 7 / (9 * (n + 8))).status == "proved"


def test_a_rule_of_many_steps_has_a_closed_risk():
    edges, levels = np.arange(40) / 8 - 2, np.arange(41) / 16 - 1
    rule = sp.Piecewise(*zip(levels, [*(x < edge for edge in edges), True], strict=True))
    risk = bs.risk(bs.Normal(x, t, sd=1), rule, quadratic(t))
    chances = np.diff([0, *stats.norm.cdf(edges - 0.5), 1])
    assert risk.closed_form
    assert float(risk.subs({t: 0.5})) == pytest.approx(chances @ (levels - 0.5) ** 2, rel=1e-13)


def test_the_first_true_condition_of_a_long_table_wins():
    table = sp.Piecewise((100, x > 9), *((j**2, sp.Eq(x, j)) for j in range(1, 13)), (-1, x < 5))
    values = [int(table.subs(x, j)) for j in range(13)]
    assert bs.expectation(table, bs.DiscreteUniform(x, 0, 12)).expr == R(sum(values), 13)


def test_risks_under_a_mixture_of_many_normals():
    model, means = bs.Normal(x, t, sd=1), np.arange(6)
    prior = bs.mixture(*[(R(1, 6), bs.Normal(t, int(m), sd=1)) for m in means])

    def rule(value):
        weights = stats.norm.pdf(value, means, 2**0.5)
        return weights @ (means + value) / 2 / weights.sum()

    def mean_square(centre, sd):
        return integrate.quad(lambda v: (rule(v) - centre(v)) ** 2 * stats.norm.pdf(v, *sd), -20, 25)[0]

    estimator = bs.bayes_estimator(model, prior)
    assert float(bs.risk(model, estimator, quadratic(t)).subs({t: 2})) == pytest.approx(
        mean_square(lambda _: 2, (2, 1))
    )
    spread = np.mean([mean_square(lambda v, m=m: (v + m) / 2, (m, 2**0.5)) for m in means])
    assert float(bs.bayes_risk(model, prior)) == pytest.approx(0.5 + spread)
    assert bs.risk(bs.Cauchy(x, location=t, scale=1), estimator, quadratic(t)).expr is sp.oo


def test_many_atoms_have_a_bayes_risk_and_a_quantile_by_bisection():
    values = np.arange(1, 21) / 21
    model, prior = bs.Binomial(x, 6, p), bs.atoms(p, {R(j, 21): R(1, 20) for j in range(20, 0, -1)})
    table = stats.binom.pmf(np.arange(7)[:, None], 6, values) / 20
    variance = (table @ values**2 - (table @ values) ** 2 / table.sum(1)).sum()
    assert float(bs.bayes_risk(model, prior)) == pytest.approx(variance, rel=1e-12)
    quartile = values[np.searchsorted(np.cumsum(table[2]) / table[2].sum(), 0.25)]
    assert float(bs.bayes_estimator(model, prior, bs.losses.two_slope(p, 3, 1), data=2)) == pytest.approx(quartile)
    assert float(bs.posterior(model, prior, 2).quantile(0.25)) == pytest.approx(quartile)


def test_a_dozen_floats_in_likelihoods_that_do_not_shorten():
    data = np.random.default_rng(0).normal(size=12)

    def mean(likelihood, lo, hi):
        mass, first = (integrate.quad(lambda u, k=k: u**k * likelihood(u).prod(), lo, hi, epsabs=0)[0] for k in (0, 1))
        return pytest.approx(first / mass)

    flat = bs.density(1, (t, -sp.oo, sp.oo))
    centre = bs.posterior(bs.Cauchy(x, location=t, scale=1), flat, data[:6]).mean().expr
    assert centre.is_Float
    assert float(centre) == mean(lambda u: stats.cauchy.pdf(data[:6], u), -np.inf, np.inf)
    mixed = bs.mixture((p, bs.Normal(x, 2, sd=1)), (1 - p, bs.Normal(x, 0, sd=1)))
    share = bs.posterior(mixed, bs.Beta(p, 1, 1), data).mean()
    assert float(share) == mean(lambda u: u * stats.norm.pdf(data, 2) + (1 - u) * stats.norm.pdf(data), 0, 1)


@pytest.mark.parametrize("rows", [60, 200])
def test_a_regression_whose_sum_of_squares_is_too_long_for_its_power(rows):
    rng, v = np.random.default_rng(0), sp.Symbol("v", positive=True)
    design, seen = rng.normal(size=(rows, 12)), rng.normal(size=rows)
    Z, y, beta = sp.MatrixSymbol("Z", rows, 12), sp.MatrixSymbol("y", rows, 1), sp.MatrixSymbol("beta", 12, 1)
    model = bs.MultivariateNormal(y, Z * beta, covariance=v * sp.Identity(rows))
    fitted = bs.posterior(model, bs.density(1 / v, (v, 0, sp.oo), (beta, -sp.oo, sp.oo)), data={Z: design, y: seen})
    variance = fitted.marginal(v)
    assert variance.family == "InverseGamma"
    assert float(variance.mean().expr) == pytest.approx(np.linalg.lstsq(design, seen)[1][0] / (rows - 14))


def test_moments_of_many_correlated_normals():
    root = np.tril(np.random.default_rng(0).integers(-2, 3, (8, 8)), -1) + np.eye(8, dtype=int)
    C = sp.Matrix(root @ root.T)
    law = bs.MultivariateNormal(T, list(range(8)), covariance=a * C)
    assert law.variance().expr == a * C
    fourth = bs.expectation(T[0] ** 2 * (T[3] - 3) * (T[7] - 7), law)
    assert fourth.expr == a**2 * (C[0, 0] * C[3, 7] + 2 * C[0, 3] * C[0, 7])
    assert bs.expectation(sp.exp(T[1] - T[2]), law).subs({a: 2}).expr == sp.exp(C[1, 1] + C[2, 2] - 2 * C[1, 2] - 1)
    with pytest.raises(bs.UndefinedError):
        bs.expectation(sp.exp(T[0] ** 2), law.subs({a: 1}))


def test_a_count_plus_a_uniform_is_integrated_term_by_term():
    law = (bs.Poisson(x, 3) * bs.Uniform(p, 0, 1)).transform(t, x - 2 * p)
    assert law.variance().expr == 3 + R(1, 3)
    assert float(law.cdf(0.5)) == pytest.approx(stats.poisson.pmf([0, 1, 2], 3) @ [1, 0.75, 0.25])


def test_a_posterior_of_fourteen_means_with_a_covariance_in_floats_is_recognised():
    rng, seen, means = np.random.default_rng(0), sp.symbols("x1:15"), sp.symbols("t1:15")
    spread, data = np.cov(rng.normal(size=(14, 50))), rng.normal(size=14)
    model, prior = (
        bs.MultivariateNormal(*each, covariance=C) for *each, C in ((seen, means, spread), (means, 0, np.eye(14)))
    )
    law, exact = bs.posterior(model, prior, [data.tolist()]), np.linalg.solve(np.eye(14) + spread, data)
    for mean in (law.parameters["mean"], law.mean().expr):
        assert all(entry.is_Float for entry in mean)
        assert np.allclose(np.array(mean, float).ravel(), exact, rtol=1e-10)


def test_long_data_lose_only_factors_that_a_posterior_does_not_need():
    data = np.arange(1, 2001)
    model, prior = bs.Gamma(x, 3, rate=t), bs.Gamma(t, a, rate=b)
    assert bs.posterior(model, prior, data).parameters == {"shape": a + 6000, "rate": b + data.sum()}
    with pytest.raises(bs.UndefinedError, match="position 0"):
        bs.posterior(model, prior, data - 1)
    mean = bs.posterior(bs.Normal(x, t, variance=a), bs.Normal(t, 0, sd=1), data).mean()
    assert mean.expr == data.sum() / (a + 2000)
