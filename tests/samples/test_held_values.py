"""Laws and results that hold values for a vector keep their own, whatever else has that name."""

import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, t, m = sp.symbols("x t m")
b = sp.Symbol("b", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, Y, Z, T, M, A, P = map(sp.IndexedBase, "xyztmap")
STANDARD = bs.Normal(t, 0, sd=1)


def each(law):
    return bs.plate(law, (i, 1, n))


def rates(vector, data):
    return bs.posterior(each(bs.Poisson(X[i], vector[i])), each(bs.Gamma(vector[i], 2, rate=1)), data=data)


def line(response, covariates):
    return each(bs.Normal(response[i], t * Z[i], sd=1)).subs({Z: covariates})


def numbers(result):
    return [float(value) for value in result.evalf()]


COUNTS = each(bs.Poisson(X[i], T[i]))


def test_updating_twice_adds_both_data():
    first = rates(T, [1, 5, 3])
    assert numbers(bs.posterior(COUNTS, first, data=[10, 20, 30]).mean()) == pytest.approx([13 / 3, 9, 35 / 3])
    assert numbers(bs.map_estimator(COUNTS, first, data=[10, 20, 30])) == pytest.approx([4, 26 / 3, 34 / 3])
    evidence = stats.nbinom.pmf([0, 1, 2], [3, 7, 5], 2 / 3).prod()
    assert float(bs.marginal(COUNTS, first, data=[0, 1, 2])) == pytest.approx(evidence)


def test_a_second_batch_has_its_own_exposures():
    model = each(bs.Poisson(X[i], T[i] * Z[i]))
    first = bs.posterior(model, each(bs.Gamma(T[i], 2, rate=1)), data={X: [1, 2], Z: [1, 1]})
    assert numbers(bs.posterior(model, first, data={X: [1, 2], Z: [3, 4]}).mean()) == pytest.approx([4 / 5, 1])


def test_a_fitted_prior_takes_new_data():
    prior = bs.empirical_bayes(COUNTS, each(bs.Gamma(T[i], 2, rate=b)), solve_for=[b], data=[0, 7, 1, 12, 5])
    assert numbers(bs.bayes_estimator(COUNTS, prior, data=[1] * 5)) == pytest.approx([3 / 1.4] * 5)


def test_two_posteriors_side_by_side():
    first, second = rates(T, [1, 5, 3]), rates(M, [4, 4, 4])
    assert float(bs.probability(T[1] > M[1], first * second)) == pytest.approx(stats.beta.sf(0.5, 3, 6))
    assert numbers(bs.mixture((1, first), (1, rates(T, [3, 3, 3]))).mean()) == pytest.approx([2, 3, 2.5])


def test_two_priors_with_their_own_shapes():
    null, alternative = ((COUNTS, each(bs.Gamma(T[i], A[i], rate=1)).subs({A: v})) for v in ([1, 2], [5, 5]))
    expected = stats.nbinom.pmf([1, 2], 5, 0.5).prod() / stats.nbinom.pmf([1, 2], [1, 2], 0.5).prod()
    assert float(bs.bayes_factor(null, alternative, data=[1, 2]).B10) == pytest.approx(expected)


def test_new_covariates_for_the_future_and_for_an_estimator():
    future = bs.predictive(line(X, [1, 1]), STANDARD, line(Y, [10, 20]), data=[1, 2])
    assert numbers(future.mean()) == pytest.approx([10, 20])
    risk = bs.risk(line(X, [1, 1]), bs.mle(line(X, [3, 4]), t), bs.losses.quadratic(t))
    assert float(risk.subs({t: 1})) == pytest.approx(1 / 25 + (7 / 25 - 1) ** 2)


def test_a_vector_cannot_be_filled_twice():
    with pytest.raises(bs.ModelError, match="two different lists"):
        bs.posterior(line(X, [1, 1]), STANDARD, data={X: [1, 2], Z: [3, 4]})


def test_the_last_item_is_not_any_item():
    assert bs.expectation(T[n], rates(T, [1, 5, 3])).subs({n: 3}).expr == sp.Rational(5, 2)
    prior = each(bs.Gamma(T[i], 2, rate=1))
    assert float(bs.bayes_estimator(COUNTS, prior, bs.losses.quadratic(prior.mean()), data=[1, 5, 6])) == 3


def test_a_constant_among_the_data_reaches_the_prior():
    belief = bs.posterior(each(bs.Normal(X[i], t, sd=b)), bs.Normal(t, 0, sd=b), data={X: [1], b: 3})
    assert belief.parameters == {"mean": sp.S.Half, "variance": sp.Rational(9, 2)}
    with pytest.raises(bs.ModelError, match="needs 5 values"):
        bs.posterior(each(bs.Normal(X[i], t, sd=1)), STANDARD, data={X: [1, 2], n: 5})
    with pytest.raises(bs.ModelError, match="which the prior is a law of"):
        bs.posterior(each(bs.Normal(X[i], t + m, sd=1)), STANDARD * bs.Normal(m, 0, sd=1), data={X: [1], m: 1})


def test_the_risk_of_an_estimate_on_the_edge_of_the_support():
    sample = bs.iid(bs.Uniform(x, t, 2 * t), n)
    risk = bs.risk(sample, bs.mle(sample, t), bs.losses.quadratic(t))
    assert sp.simplify(risk.expr - t**2 / (2 * (n + 1) * (n + 2))) == 0


def test_a_model_of_numbered_entries_takes_a_prior_of_the_vector():
    belief = bs.posterior(bs.Poisson(x, T[1]), rates(T, [1, 5, 3]), data=7)
    assert numbers(belief.mean()) == pytest.approx([10 / 3, 7 / 2, 5 / 2])


def test_a_quantile_for_each_item():
    expected = stats.gamma.ppf(0.5, [3, 7, 5], scale=0.5)
    assert numbers(rates(T, [1, 5, 3]).marginal(T[i]).quantile(0.5)) == pytest.approx(expected)


def test_what_a_law_cannot_hold_is_refused():
    with pytest.raises(bs.ModelError, match="one entry of a vector"):
        each(bs.Normal(X[i], X[i - 1], sd=1)).subs({X[0]: 7})
    with pytest.raises(bs.ModelError, match="only be a constant"):
        bs.posterior(line(X, [t, 1]), STANDARD, data=[1, 2])
    with pytest.raises(bs.ModelError, match="only be a constant"):
        bs.empirical_bayes(COUNTS, each(bs.Gamma(T[i], A[i], rate=1)).subs({A: [b, 2 * b]}), [b], data=[1, 2])


DESIGN = sp.MatrixSymbol("X", n, k)
RESPONSE, SLOPES, GUESS = sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("beta", k, 1), sp.MatrixSymbol("d", k, 1)
REGRESSION = (
    bs.MultivariateNormal(RESPONSE, DESIGN * SLOPES, covariance=sp.Identity(n)),
    bs.density(1, (SLOPES, -sp.oo, sp.oo)),
)
POINTS = {DESIGN: [[1, 0], [1, 1], [1, 2]], RESPONSE: [1, 3, 2]}


def test_an_entry_is_the_variable_of_its_own_marginal():
    slope, truth = bs.posterior(*REGRESSION, data=POINTS).marginal(SLOPES[1]), stats.norm(0.5, 0.5**0.5)
    assert float(bs.probability(SLOPES[1] > 1, slope)) == pytest.approx(truth.sf(1))
    above = bs.expectation(SLOPES[1], slope, assume=[SLOPES[1] > 0])
    assert float(above) == pytest.approx(truth.expect(lb=0, conditional=True))
    with pytest.raises(bs.ModelError, match="beta_1"):
        bs.Normal(x, SLOPES[1], sd=1) * slope


def test_the_data_fill_a_design_in_the_loss():
    loss = bs.Loss((GUESS - SLOPES).T * DESIGN.T * DESIGN * (GUESS - SLOPES), GUESS)
    assert numbers(bs.bayes_estimator(*REGRESSION, loss, data=POINTS)) == pytest.approx([1.5, 0.5])
    assert float(bs.posterior_loss(*REGRESSION, loss, data=POINTS)) == pytest.approx(2)
