"""Results about samples: their form, data and statistics as values, verdicts, and errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sympy as sp

import bayes_sym as bs

x, t, v, d, n = sp.symbols("x t v d n")
a, b = sp.symbols("a b", positive=True)
i = sp.Symbol("i", integer=True)
X, D, M = map(sp.IndexedBase, "xdm")
counts, prior = bs.iid(bs.Poisson(x, t), n), bs.Gamma(t, a, rate=b)
normal = bs.iid(bs.Normal(x, t, variance=v), n)
squares = normal.sum((x - normal.mean()) ** 2)
vague = bs.density(1 / v, (t, -sp.oo, sp.oo), (v, 0, sp.oo))


def test_answers_are_in_the_statistics_that_a_book_uses():
    assert bs.bayes_estimator(counts, prior).expr == (a + counts.sum()) / (b + n)
    assert bs.posterior(normal, vague).marginal(v).parameters["scale"] == squares / 2


@pytest.mark.parametrize("data", [[3, 1, 4], np.array([3, 1, 4]), pd.Series([3.0, 1.0, 4.0], index=[7, 2, 5])])
def test_a_list_fills_the_sample_and_its_size(data):
    assert bs.bayes_estimator(counts, prior).subs({x: data}).expr == (a + 8) / (b + 3)


def test_statistics_can_be_given_values():
    variance = bs.posterior(normal, vague).marginal(v).mean()
    assert variance.subs({squares: 12, normal.mean(): 2, n: 7}).expr == 3
    assert bs.bayes_estimator(counts, prior).lambdify(counts.sum(), n, a, b)(8, 3, 1, 2) == pytest.approx(9 / 5)


def test_a_credible_set_stays_a_set_when_it_is_filled():
    found = bs.credible_set(bs.posterior(counts, prior), 0.9).evalf(subs={x: [1, 2, 1], a: 1, b: 1})
    assert found == bs.credible_set(bs.Gamma(t, 5, rate=4), 0.9).evalf()


@pytest.mark.parametrize(
    ("subs", "error", "words"),
    [
        ({x: [3, -1]}, bs.UndefinedError, "position 1"),
        ({x: [3, 2, 0.5]}, bs.UndefinedError, "position 2"),
        ({x: [float("nan"), 1]}, bs.ModelError, "position 0"),
        ({x: [3, 1], n: 3}, bs.ModelError, "needs 3 values"),
        ({v: [3, 1]}, bs.ModelError, "none is named v"),
        ({n: 3}, bs.ModelError, "values for x"),
    ],
)
def test_bad_data_are_named(subs, error, words):
    with pytest.raises(error, match=words):
        bs.bayes_estimator(counts, prior).evalf(subs={a: 1, b: 1, **subs})


@pytest.mark.parametrize("data", [[3], [3, 3]])
def test_too_few_distinct_values_leave_the_posterior_improper(data):
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.posterior(normal, vague).marginal(v).subs({x: data})


def test_a_risk_is_infinite_where_its_condition_fails():
    lifetimes = bs.iid(bs.Exponential(x, rate=t), n)
    risk = bs.risk(lifetimes, 1 / lifetimes.mean(), bs.losses.quadratic(t))
    assert risk.conditions == (n > 2)
    assert risk.evalf(subs={n: 2, t: 1}) is sp.oo


def test_claims_are_refuted_only_by_a_real_sample():
    bits = bs.iid(bs.Bernoulli(x, t), n)
    estimator = bs.bayes_estimator(bits, bs.Beta(t, a, b))
    assert bs.verify(estimator, (a + bits.sum(x**2)) / (a + b + n)).status == "supported"
    wrong = bs.verify(estimator, (a + n * bits.max()) / (a + b + n))
    assert wrong.status == "refuted"
    assert wrong.witness.point[X[1]] != wrong.witness.point[X[2]]


def test_a_formula_is_checked_on_a_small_sample():
    assert bs.bayes_estimator(counts, prior).check().status == "supported"
    uniform = bs.iid(bs.Uniform(x, 0, t), n)
    assert bs.risk(uniform, uniform.max(), bs.losses.quadratic(t)).check().status == "supported"


def test_results_pickle():
    copy = pickle.loads(pickle.dumps(bs.posterior(counts, prior)))
    assert copy.mean().evalf(subs={x: [3, 1], a: 1, b: 3}) == pytest.approx(1)


def test_a_vector_loss():
    model = bs.plate(bs.Normal(X[i], M[i], sd=1), (i, 1, n))
    loss = bs.Loss(sp.Sum((D[i] - M[i]) ** 2, (i, 1, n)), D[i])
    assert bs.verify(bs.risk(model, {D[i]: b * X[i]}, loss), n * b**2 + (b - 1) ** 2 * sp.Sum(M[i] ** 2, (i, 1, n)))
    assert bs.bayes_risk(model, bs.plate(bs.Normal(M[i], 0, variance=a), (i, 1, n)), loss).expr == n * a / (a + 1)


def test_a_covariate_keeps_its_sign_when_the_prior_gives_it_one():
    Z = sp.IndexedBase("z")
    model, rates = bs.plate(bs.Poisson(X[i], M[i] * Z[i]), (i, 1, n)), bs.plate(bs.Gamma(M[i], a, rate=b), (i, 1, n))
    assert bs.bayes_estimator(model, rates).expr == (a + X[i]) / (b + Z[i])


def test_sufficient_statistics():
    assert bs.sufficient_statistic(normal, t).expr == normal.sum()
    window = bs.iid(bs.Uniform(x, t - 1, t + 1), n)
    assert set(bs.sufficient_statistic(window, t).expr) == {window.min(), window.max()}
    with pytest.raises(bs.UndefinedError, match="fixed dimension"):
        bs.sufficient_statistic(bs.iid(bs.Cauchy(x, location=t, scale=1), n), t)


@pytest.mark.parametrize("size", [0, -1, 2.5, "n"])
def test_a_size_must_be_a_positive_integer(size):
    with pytest.raises(bs.ModelError, match="size"):
        bs.iid(bs.Poisson(x, t), size)


P, A, Z = map(sp.IndexedBase, "paz")
k, c = sp.Symbol("k", positive=True, integer=True), sp.Symbol("c", positive=True)
lifetimes, shares = bs.iid(bs.Exponential(x, rate=t), n), bs.Dirichlet(P, A, size=k)
growing = bs.plate(bs.Uniform(X[i], 0, i * t), (i, 1, n))


@pytest.mark.parametrize(
    ("function", "law", "truth"),
    [
        (normal.sum(abs(x - normal.mean())), normal, sp.sqrt(2 * n * (n - 1) * v / sp.pi)),
        (sp.Sum((X[i] - X[i - 1]) ** 2, (i, 2, n)), normal, 2 * (n - 1) * v),
        (sp.Sum(X[i], (i, 1, n - 1)) ** 2, normal, (n - 1) * v + (n - 1) ** 2 * t**2),
        (growing.max(X[i] / i), growing, n * t / (n + 1)),
        (lifetimes.min(), lifetimes.censor(time=c), (1 - sp.exp(-n * c * t)) / (n * t)),
        (lifetimes.sum(), bs.Poisson(n, a) * lifetimes, a / t),
        (-sp.Sum(P[i] * sp.log(P[i]), (i, 1, k)), shares.subs({A: 1}), sp.digamma(k + 1) - sp.digamma(2)),
    ],
)
def test_textbook_means(function, law, truth):
    assert bs.verify(bs.expectation(function, law), truth)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: bs.risk(normal, x, bs.losses.quadratic(t)), "one observation"),
        (lambda: bs.expectation(X[0], normal), "no x"),
        (lambda: bs.expectation(X[1], lifetimes.censor(failures=k)), "no order"),
        (lambda: bs.plate(bs.Bernoulli(X[i], 1 / i), (i, 1, n)), "at i = 1"),
    ],
)
def test_slips_are_refused(ask, words):
    with pytest.raises(bs.ModelError, match=words):
        ask()


def test_a_degenerate_statistic_has_a_condition():
    assert normal.law_of(squares, d).conditions == (n > 1)


def test_a_condition_on_every_covariate_is_checked_against_the_data():
    exposed = bs.plate(bs.Exponential(X[i], rate=t * Z[i]), (i, 1, n))
    transform = bs.expectation(sp.exp(c * exposed.sum(X[i])), exposed)
    assert transform.evalf(subs={Z: [3, 3], t: 1, c: 2}) == pytest.approx(9)
    with pytest.raises(bs.UndefinedError):
        transform.evalf(subs={Z: [3, 1], t: 1, c: 2})


def test_a_claim_that_fails_only_for_large_samples_is_refuted():
    assert bs.verify(bs.bayes_estimator(counts, prior), (a + counts.sum()) / (b + sp.Min(n, 8))).status == "refuted"


dice_throws = bs.iid(bs.DiscreteUniform(x, 1, 3), n)


@pytest.mark.parametrize(
    ("function", "law", "point", "truth"),
    [
        (X[1] * X[n], normal, {n: 1, t: 2, v: 1}, 5),
        (P[1] * P[2], shares, {A: [2, 1]}, 1 / 6),
        (sp.Heaviside(P[1] - P[2]), shares, {A: [2, 1, 1]}, 3 / 4),
        (sp.KroneckerDelta(X[1], dice_throws.sum()), dice_throws, {n: 1}, 1),
        (dice_throws.sum(abs(x - dice_throws.mean())), dice_throws, {n: 1}, 0),
        (dice_throws.max(2**x), dice_throws, {n: 2}, (2 + 3 * 4 + 5 * 8) / 9),
        (sp.Heaviside(sp.Product(X[i], (i, 1, n))), normal, {n: 2, t: 0, v: 1}, 1 / 2),
        (sp.Product(Z[i] ** X[i], (i, 1, k)), bs.Multinomial(X, 3, P, size=k), {Z: [-3, 1], P: [0.5, 0.5]}, -1),
    ],
)
def test_entries_that_coincide_or_leave_no_others_and_products_of_either_sign(function, law, point, truth):
    assert float(bs.expectation(function, law).evalf(subs=point)) == pytest.approx(truth)


def test_parts_of_a_loss_that_diverge_and_cancel_leave_the_risk_finite():
    def rule(z):
        return z + sp.exp(-(z**2) / 2) / sp.erfc(-z / sp.sqrt(2))

    model = bs.plate(bs.Normal(X[i], M[i], sd=1), (i, 1, n))
    whole = bs.risk(model, {D[i]: rule(X[i])}, bs.Loss(sp.Sum((D[i] - M[i]) ** 2, (i, 1, n)), D[i]))
    one = bs.risk(bs.Normal(x, t, sd=1), rule(x), bs.losses.quadratic(t))
    assert whole.evalf(8, {M: [1, 1]}) == pytest.approx(2 * one.evalf(8, {t: 1}))


def test_a_fact_about_any_entry_is_about_all():
    model, flat = (
        bs.plate(law, (i, 1, n)) for law in (bs.Normal(X[i], M[i], sd=1), bs.density(1, (M[i], -sp.oo, sp.oo)))
    )
    found = bs.bayes_estimator(model, flat, assume=[M[i] > 0]).evalf(subs={X: [0, 0]})
    assert float(found[0]) == pytest.approx((2 / np.pi) ** 0.5)


def test_a_marginal_has_no_condition_on_its_own_variable():
    assert bs.posterior(normal, vague).marginal(t).conditions == sp.And(n > 1, squares > 0)


def test_a_raw_mass_function_gives_its_parameter_a_range():
    waits = bs.iid(bs.mass(t * (1 - t) ** x, (x, 0, sp.oo)), n)
    assert bs.mle(waits, t).evalf(subs={x: [1, 4]}) == pytest.approx(2 / 7)


def test_angles_and_finite_supports_have_sufficient_statistics():
    angles = bs.iid(bs.density(sp.exp(sp.cos(x - t)), (x, 0, 2 * sp.pi)), n)
    assert set(bs.sufficient_statistic(angles, t).expr) == {angles.sum(sp.cos(x)), angles.sum(sp.sin(x))}
    signs = bs.iid(bs.mass((1 + t * x) / 3, (x, -1, 1)), n)
    assert bs.sufficient_statistic(signs, t).shape == (2, 1)


def test_a_pooled_mean_is_weighted_by_precisions():
    Z = sp.IndexedBase("z")
    groups = bs.plate(bs.Normal(X[i], M[i], sd=Z[i]), (i, 1, n))
    means = bs.plate(bs.Normal(M[i], t, variance=a), (i, 1, n)) * bs.density(1, (t, -sp.oo, sp.oo))
    pooled = bs.posterior(groups, means).marginal(t)
    assert pooled.parameters["variance"] == 1 / groups.sum(1 / (a + Z[i] ** 2))
    assert pooled.conditions is sp.true


def test_a_prior_on_one_entry_is_no_prior_on_a_vector():
    groups = bs.plate(bs.Normal(X[i], M[i], sd=1), (i, 1, n))
    with pytest.raises(bs.ModelError, match=r"bs\.plate"):
        bs.bayes_factor((groups, bs.atoms(M[i], {0: 1})), (groups, bs.plate(bs.Normal(M[i], 0, sd=1), (i, 1, n))))


def test_any_equivalent_statistic_is_sufficient():
    both, mean = bs.sufficient_statistic(normal, t, v), normal.mean()
    assert bs.verify(both, [sp.sqrt(squares / n), mean]).status == "proved"
    assert bs.verify(bs.sufficient_statistic(normal, t), mean / v).status == "proved"
    for claim in (mean, [mean**2, squares], [mean - t, squares], [mean + normal[1], squares], [sp.sin(mean), squares]):
        assert bs.verify(both, claim).status == "refuted"
