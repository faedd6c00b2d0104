"""Maximum likelihood and posterior modes, against SciPy, grids and written-out samples."""

import pickle
import random

import numpy as np
import pytest
import sympy as sp
from scipy import optimize, special, stats

import bayes_sym as bs

x, y, t, m, p, q, w, k, b0, b1 = sp.symbols("x y t m p q w k b0 b1")
a, b, s, v = sp.symbols("a b s v", positive=True)
n, r = sp.symbols("n r", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, Y, Z, M, P = map(sp.IndexedBase, "xyzmp")
oo = sp.oo
DATA = [1.2, 5, 2, 3.3, 0.7]


def numbers(result, **options):
    return np.array(sp.Matrix([result.evalf(**options)]), float).ravel()


def plate(law):
    return bs.plate(law, (i, 1, n))


def test_a_proportion_reaches_its_ends_and_serves_as_an_estimator():
    model = bs.Binomial(x, n, p)
    estimator = pickle.loads(pickle.dumps(bs.mle(model, p)))
    assert (estimator.expr, estimator.conditions) == (x / n, sp.true)
    assert [bs.mle(model, p, data=count).evalf(subs={n: 4}) for count in (0, 4)] == [0, 1.0]
    assert bs.risk(model, estimator, bs.losses.quadratic(p)).expr == p * (1 - p) / n
    assert bs.mle(model, (p, 0.25, 0.5)).lambdify(x, n)([0, 3, 8], 8).tolist() == [0.25, 0.375, 0.5]


@pytest.mark.parametrize(
    ("model", "params", "truth"),
    [
        (bs.Normal(x, m, sd=s), (m, s), stats.norm.fit(DATA)),
        (bs.Uniform(x, m, t), (m, t), (0.7, 5)),
        (bs.Uniform(x, 0, t**2), [(t, 0, oo)], [5**0.5]),
        (bs.density(sp.exp((m - x) / s) / s, (x, m, oo)), (m, s), stats.expon.fit(DATA)),
        (bs.Pareto(x, shape=a, scale=b), (a, b), stats.pareto.fit(DATA, floc=0)[::2]),
        (bs.Laplace(x, m, s), (m, s), stats.laplace.fit(DATA)),
        (bs.Gamma(x, a, scale=b), (a, b), stats.gamma.fit(DATA, floc=0)[::2]),
        (bs.Weibull(x, shape=a, scale=b), (a, b), stats.weibull_min.fit(DATA, floc=0)[::2]),
        (bs.Gumbel(x, m, s), (m, s), stats.gumbel_r.fit(DATA)),
    ],
)
def test_fits_agree_with_scipy_from_data_and_from_a_sample(model, params, truth):
    assert numbers(bs.mle(model, *params, data=DATA)) == pytest.approx(truth, rel=1e-4)
    assert numbers(bs.mle(bs.iid(model, n), *params), subs={x: DATA}) == pytest.approx(truth, rel=1e-4)


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize(
    "model",
    [bs.Exponential(x, rate=t), bs.Uniform(x, 0, t), bs.Normal(x, 1, sd=t), bs.density(t / x ** (t + 1), (x, 1, oo))],
)
def test_a_sample_agrees_with_its_product(model, size):
    data = [value + 1 for value in DATA[:size]]
    product = bs.iid(model, size).written_out()
    for find in (lambda law: bs.mle(law, (t, 0, oo)), lambda law: bs.map_estimator(law, bs.Gamma(t, 2, rate=1))):
        truth = find(product).evalf(subs={variable.source: value for variable, value in zip(product.variables, data)})  # noqa: B905
        assert float(find(bs.iid(model, n)).evalf(subs={x: data})) == pytest.approx(float(truth), rel=1e-12)


def test_random_restricted_fits_beat_a_grid():
    rng = random.Random(5)
    families = [
        (bs.Cauchy(x, location=t, scale=1), lambda data, g: stats.cauchy.logpdf(data, g)),
        (bs.Normal(x, t, sd=t), lambda data, g: stats.norm.logpdf(data, g, g)),
        (bs.Gamma(x, t, rate=1), lambda data, g: stats.gamma.logpdf(data, g)),
        (bs.Laplace(x, t, t), lambda data, g: stats.laplace.logpdf(data, g, g)),
        (bs.LogNormal(x, 0, sd=t), lambda data, g: stats.lognorm.logpdf(data, g)),
    ]
    for model, logpdf in families * 3:
        data = [rng.randint(1, 120) / 10 for _ in range(rng.choice([1, 3, 5]))]
        lo = rng.randint(1, 30) / 10
        hi = lo + rng.randint(1, 9)
        best = float(bs.mle(model, (t, lo, hi), data=data))
        grid = logpdf(np.array(data)[:, None], np.linspace(lo, hi, 4001)).sum(axis=0)
        assert lo <= best <= hi + 1e-12
        assert logpdf(data, best).sum() >= grid.max() - 1e-10, (model, data, lo, hi)


def test_closed_forms_of_curved_and_kinked_models():
    assert bs.mle(bs.Laplace(x, 0, s), s).expr == abs(x)
    curved = bs.mle(bs.iid(bs.Normal(x, t, sd=t), n), t)
    truth = optimize.minimize_scalar(lambda u: -stats.norm.logpdf(DATA, u, u).sum(), bounds=(0.1, 9)).x
    assert curved.closed_form
    assert float(curved.evalf(subs={x: DATA})) == pytest.approx(truth, rel=1e-4)


def test_numerical_estimates_have_every_digit():
    data = [sp.Rational(str(value)) for value in DATA]
    shape = bs.mle(bs.Gamma(x, a, rate=b), a, b, data=data)
    assert not shape.closed_form
    gap = sp.log(sum(data) / 5) - sum(map(sp.log, data)) / 5
    assert abs(((sp.log(a) - sp.digamma(a)) - gap).evalf(50, subs={a: shape.evalf(40)[0]})) < 1e-38


def test_two_parameters_without_a_formula():
    data = np.random.default_rng(0).standard_cauchy(40)
    found = numbers(bs.mle(bs.Cauchy(x, location=m, scale=s), m, s, data=data))
    assert found == pytest.approx(stats.cauchy.fit(data), abs=1e-3)


def test_regressions_on_a_plate():
    rng = np.random.default_rng(1)
    z = rng.normal(size=60)
    outcome = 1 + 2 * z + rng.normal(size=60)
    line = bs.mle(plate(bs.Normal(Y[i], b0 + b1 * Z[i], variance=v)), b0, b1, v)
    fit = stats.linregress(z, outcome)
    truth = [fit.intercept, fit.slope, np.mean((outcome - fit.intercept - fit.slope * z) ** 2)]
    assert numbers(line, subs={Y: outcome, Z: z}) == pytest.approx(truth)
    logistic, wins = plate(bs.Bernoulli(Y[i], 1 / (1 + sp.exp(-b0 - b1 * Z[i])))), (outcome > 1).astype(int)
    first, second = numbers(bs.mle(logistic, b0, b1, data={Y: wins, Z: z}))
    residual = wins - special.expit(first + second * z)
    assert [residual.sum(), residual @ z] == pytest.approx([0, 0], abs=1e-12)
    with pytest.raises(bs.UndefinedError, match=r"rises|rising"):
        bs.mle(logistic, b0, b1, data={Y: [0, 0, 1, 1], Z: [0, 1, 2, 3]})


def test_censored_lifetimes():
    sample = bs.iid(bs.Exponential(x, rate=t), n)
    assert float(bs.mle(sample.censor(time=3), t, data=[1, 3, 3, 2])) == pytest.approx(2 / 9)
    assert float(bs.mle(sample.censor(failures=r), t, data=[1, 2]).subs(n, 5)) == pytest.approx(2 / 9)


def test_shares_and_one_parameter_for_each_item():
    assert list(bs.mle(bs.Multinomial([x, y, k], 5, [p, q, w]), p, q, w, data=[5, 0, 0]).expr) == [1, 0, 0]
    assert bs.mle(bs.Multinomial(X, n, P, size=r), P[i]).expr == X[i] / n
    pairs = plate(bs.Normal(X[i], M[i], variance=v) * bs.Normal(Y[i], M[i], variance=v))
    assert numbers(bs.mle(pairs, M[i], v, data={X: [1, 2], Y: [3, 2]})).tolist() == [2, 2, 0.5]
    lasso = bs.map_estimator(plate(bs.Normal(X[i], M[i], sd=1)), plate(bs.Laplace(M[i], 0, 1)), data=[-3, 0.5, 2])
    assert numbers(lasso).tolist() == [-2, 0, 1]


def test_whole_numbers():
    sizes = np.arange(7, 400)
    assert bs.mle(bs.Binomial(x, n, p), n).evalf(subs={x: 7, p: 0.3}) == 23.0
    truth = sizes[stats.binom.logpmf([[4], [7], [5]], sizes, 0.3).sum(axis=0).argmax()]
    assert bs.mle(bs.Binomial(x, n, 0.3), n, data=[4, 7, 5]).expr == truth
    assert bs.mle(bs.Hypergeometric(x, n, 50, 40), n, data=7).expr == 50 * 40 // 7
    assert bs.mle(bs.DiscreteUniform(x, 1, n), n, data=[3, 9, 4]).expr == 9


def test_restrictions_by_facts():
    two, normal = bs.Binomial(x, 10, p) * bs.Binomial(y, 10, q), bs.Normal(x, t, sd=1)
    assert numbers(bs.mle(two, p, q, data=[6, 3], assume=[p <= q])).tolist() == [0.45, 0.45]
    assert numbers(bs.mle(two, p, q, data=[3, 6], assume=[sp.Eq(p, q)])).tolist() == [0.45, 0.45]
    assert [bs.mle(normal, t, data=value, assume=[sp.Eq(t, 0) | (t >= 2)]).expr for value in (0.9, 1.1, 3)] == [0, 2, 3]


@pytest.mark.parametrize(
    ("model", "params", "data", "words"),
    [
        (bs.Normal(x, m, sd=s), (m, s), [1, 1], "unbounded"),
        (bs.Normal(x, t**2, sd=1), [t], 4, "equally high"),
        (bs.Normal(x, m + t, sd=1), (m, t), [1, 2], "constant"),
        (bs.Uniform(x, t, t + 1), [t], [1, 1.5], "constant"),
        (bs.Uniform(x, 0, t), [(t, 0, 3)], [1, 5], "impossible"),
        (bs.Binomial(x, 5, 1 / (1 + sp.exp(-t))), [t], 5, "rises"),
        (bs.Gamma(x, a, rate=b), (a, b), [2, 2], "rises as a → ∞"),
        (bs.mixture((0.3, bs.Normal(x, m, sd=s)), (0.7, bs.Normal(x, 0, sd=1))), (m, s), DATA, "unbounded"),
    ],
)
def test_what_has_no_single_maximum(model, params, data, words):
    with pytest.raises(bs.UndefinedError, match=words):
        bs.mle(model, *params, data=data)


def test_a_formula_that_meets_an_unbounded_likelihood_says_so():
    estimator = bs.mle(bs.iid(bs.Normal(x, m, variance=v), n), m, v)
    with pytest.raises(bs.UndefinedError, match="unbounded"):
        estimator.evalf(subs={x: [2, 2]})


def test_posterior_modes():
    binomial = bs.Binomial(x, 5, p)
    assert bs.map_estimator(binomial, bs.Beta(p, 0.5, 0.5)).lambdify(x)([0, 2, 5]).tolist() == [0, 0.375, 1]
    finite = bs.map_estimator(binomial, bs.atoms(p, {0.2: 3, 0.5: 1}))
    truth = [0.2 if 3 * stats.binom.pmf(j, 5, 0.2) > stats.binom.pmf(j, 5, 0.5) else 0.5 for j in range(6)]
    assert finite.lambdify(x)(range(6)).tolist() == truth
    heavy = bs.map_estimator(bs.Normal(x, t, sd=1), bs.Cauchy(t, location=0, scale=1), data=3)
    assert float(heavy) == pytest.approx(optimize.brentq(lambda u: 3 - u - 2 * u / (1 + u * u), 0, 3))
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.map_estimator(binomial, bs.density(1 / (p * (1 - p)), (p, 0, 1)), data=0)


def test_the_steps_show_the_score():
    text = bs.mle(bs.iid(bs.Normal(x, m, variance=v), n), m, v).explain()
    assert "∂ log L/∂m" in text
    assert "profile" in text


def test_a_shallow_peak_is_found_before_a_level_tail():
    counts, sizes = np.array([16, 18, 22, 25, 27]), np.arange(27, 2000)
    best = sizes[np.argmax([stats.binom.logpmf(counts, size, counts.mean() / size).sum() for size in sizes])]
    assert bs.mle(bs.Binomial(x, n, p), n, p, data=counts).expr[0] == best == 99


def test_capture_and_recapture():
    size = sp.Symbol("N", integer=True)
    found = bs.mle(bs.Hypergeometric(x, size, r, n), size)
    assert found.closed_form
    assert found.evalf(subs={x: 3, r: 10, n: 7}) == 1.0 * max(
        range(14, 99), key=lambda N: stats.hypergeom.pmf(3, N, 10, 7)
    )


def test_the_mean_direction_needs_no_concentration():
    angles = [0.1, 0.5, 3, -3, 2.5]
    found = bs.mle(bs.iid(bs.VonMises(x, t, a), n), t)
    assert float(found.evalf(subs={x: angles})) == pytest.approx(stats.circmean(angles, np.pi, -np.pi))


def test_a_correlation_comes_from_the_moment_equations():
    pair = bs.MultivariateNormal([x, y], [0, 0], covariance=sp.Matrix([[a**2, p * a * b], [p * a * b, b**2]]))
    first, second = np.array([1, -2, 4, 7]), np.array([2, 1, 5, -3])
    found = bs.mle(bs.iid(pair, n), p, a, b)
    assert found.closed_form
    assert numbers(found, subs={x: first, y: second})[0] == pytest.approx(first @ second / (70 * 39) ** 0.5)


def test_a_whole_normal_mean_is_the_nearest():
    assert bs.mle(bs.Normal(x, i, sd=1), i).expr == sp.floor(x - sp.S.Half) + 1


def test_when_every_life_is_censored_the_longest_scale_is_best():
    lives = bs.iid(bs.Exponential(x, scale=t), n).censor(time=2)
    assert bs.mle(lives, (t, 1, 10), data=[2, 2, 2]).expr == 10
    with pytest.raises(bs.UndefinedError, match="rises"):
        bs.mle(lives, t, data=[2, 2, 2])


def test_a_likelihood_with_a_pole_inside_the_range_is_unbounded():
    with pytest.raises(bs.UndefinedError, match="unbounded"):
        bs.mle(bs.Normal(x, t, variance=t**2), t, data=[0, 0])


def test_degrees_of_freedom_that_run_off():
    with pytest.raises(bs.UndefinedError, match="keeps rising"):
        bs.mle(bs.Student(x, t**2, -2, 5), (t, 0, sp.oo), data=[0, -2])


def test_both_ends_of_a_range_of_whole_numbers():
    lo, hi = sp.symbols("lo hi", integer=True)
    assert list(bs.mle(bs.DiscreteUniform(x, lo, hi), lo, hi, data=[3, -2, 9]).expr) == [-2, 9]


def test_an_end_at_which_the_density_is_only_a_limit():
    tilted = bs.density(t * sp.exp(-t * x) / (1 - sp.exp(-t)), (x, 0, 1))
    assert bs.mle(tilted, (t, 0, 5), data=[0.8, 0.7]).expr == 0


def test_a_ratio_of_rates_has_no_estimate_when_the_first_is_zero():
    with pytest.raises(bs.UndefinedError, match="constant in p"):
        bs.mle(bs.Poisson(x, t) * bs.Poisson(y, t * p), t, p, data={x: 0, y: 0})


def test_the_zero_truncated_poisson_has_a_short_formula():
    best = bs.mle(bs.Poisson(x, t).truncate(lo=1), t)
    assert len(str(best)) < 100
    rate = float(best.expr.subs(x, 3))
    assert rate / -np.expm1(-rate) == pytest.approx(3)


def test_an_atom_that_the_data_rule_out_is_no_mode():
    prior = bs.mixture((0.25, bs.atoms(t, {1: 1})), (0.75, bs.InverseGamma(t, 3, scale=1)))
    best = bs.map_estimator(bs.Uniform(x, 0, t), prior)
    assert [best.expr.subs(x, seen) for seen in (sp.S.Half, 2)] == [1, 2]
