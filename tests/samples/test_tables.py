"""Nested plates with tables of data, and what else a plate's data may name."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp

import bayes_sym as bs

x, y, t, m, q = sp.symbols("x y t m q")
n = sp.Symbol("n", positive=True, integer=True)
i, j = sp.symbols("i j", integer=True)
X, Z, T, D, S = map(sp.IndexedBase, "xztds")
TABLE = np.arange(1, 11).reshape(5, 2)
FLAT = bs.density(1, (m, -sp.oo, sp.oo))


def each(law):
    return bs.plate(law, (i, 1, n))


def cells(law, columns=2):
    return each(bs.plate(law, (j, 1, columns)))


def numbers(result):
    return [float(value) for value in result.evalf()]


COUNTS, RATES = each(bs.Poisson(X[i], T[i])), each(bs.Gamma(T[i], 2, rate=1))
LINE = each(bs.Normal(X[i], m * Z[i], sd=1))


def test_the_tenth_column_follows_the_ninth():
    assert bs.mle(cells(bs.Normal(X[i, j], m * j, sd=1), 11), m, data=[list(range(2, 24, 2))]).expr == 2


@pytest.mark.parametrize(("entry", "data"), [(X[i, j], pd.DataFrame(TABLE)), (X[j, i], TABLE.T)])
def test_a_table_is_indexed_as_its_symbol(entry, data):
    belief = bs.posterior(cells(bs.Normal(entry, T[i], sd=1)), each(bs.Normal(T[i], 0, sd=1)), data={X: data})
    assert numbers(belief.mean()) == pytest.approx(TABLE.sum(axis=1) / 3)


def test_a_parameter_in_each_cell():
    model = cells(bs.Poisson(X[i, j], T[i, j]))
    belief = bs.posterior(model, cells(bs.Gamma(T[i, j], 2, rate=1)), data=TABLE)
    assert numbers(belief.mean()) == pytest.approx((TABLE.T.ravel() + 2) / 2)
    assert numbers(bs.mle(model, T[i, j], data=TABLE)) == list(TABLE.T.ravel())
    assert numbers(bs.mle(model, T[i, 2], data=TABLE)) == list(TABLE[:, 1])


def test_a_covariate_in_each_cell():
    model = cells(bs.Binomial(X[i, j], Z[i, j], T[i]))
    belief = bs.posterior(model, each(bs.Beta(T[i], 1, 1)), data={X: TABLE, Z: TABLE + 2})
    assert numbers(belief.mean()) == pytest.approx((TABLE.sum(axis=1) + 1) / (TABLE.sum(axis=1) + 6))


def test_a_mode_for_each_item():
    assert numbers(bs.bayes_estimator(COUNTS, RATES, bs.losses.zero_one(T[i]), data=[1, 5, 3])) == [1, 3, 2]


@pytest.mark.parametrize("fact", [sp.Eq(sp.Sum(D[i], (i, 1, n)), 9), D[2] <= 2, D[j] <= 2])
def test_a_fact_that_sets_decisions_apart_is_refused(fact):
    loss = bs.Loss(sp.Sum((D[i] - T[i]) ** 2, (i, 1, n)), D[i])
    with pytest.raises(bs.ModelError, match="a fact about the decisions"):
        bs.bayes_estimator(COUNTS, RATES, loss, data=[1, 5, 3], assume=[fact])


def test_a_hyperprior_from_one_batch_serves_a_longer_one():
    schools, layer = each(bs.Normal(X[i], T[i], sd=S[i])), each(bs.Normal(T[i], m, sd=5))
    old = bs.posterior(schools, layer * FLAT, data={X: [28, 8], S: [15, 10]}).marginal(m)
    mean = bs.posterior(schools, layer * old, data={X: [0, 0, 0]}).marginal(m).mean().subs({S: [1, 1, 1]})
    assert float(mean) == pytest.approx(np.average([28, 8, 0], weights=[1 / 250, 1 / 125, 3 / 26]))


def test_every_key_of_the_data_is_used_or_refused():
    sample, prior, points = bs.iid(bs.Poisson(x, t), n), bs.Gamma(t, 2, rate=1), {X: [1, 2], Z: [1, 2]}
    assert bs.posterior(sample, prior, data={sample.sum(): 6, n: 3}).parameters == {"shape": 8, "rate": 4}
    assert bs.predictive(LINE, FLAT, bs.Normal(y, m * q, sd=1), data={**points, q: 3}).mean().expr == 3
    assert numbers(bs.bayes_estimator(LINE, FLAT, bs.losses.quadratic(m * Z[i]), data=points)) == [1, 2]
    with pytest.raises(bs.ModelError, match="the data name y"):
        bs.posterior(sample, prior, data={x: [1, 2], y: 3})
    with pytest.raises(bs.ModelError, match="different orders"):
        bs.mle(LINE, m).subs({X: pd.Series([1, 2])[::-1], Z: pd.Series([1, 2])})


def test_a_law_remembers_what_its_size_was_called():
    assert bs.expectation(RATES.sum(), bs.posterior(COUNTS, RATES, data=[1, 5, 3])).expr == sp.Rational(15, 2)


def test_a_scalar_with_the_name_of_a_vector():
    prior = each(bs.Normal(T[i], t, sd=1)) * bs.Normal(t, 0, sd=1)
    belief = bs.posterior(each(bs.Normal(X[i], T[i], sd=1)), prior, data=[1, 2, 6])
    assert belief.marginal(t).mean().expr == sp.Rational(9, 5)
