"""What a regression says of a faulty design, and of a sound one with long decimals."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

n, k = sp.symbols("n k", positive=True, integer=True)
v, alpha, z = sp.Symbol("v", positive=True), *sp.symbols("alpha z")
X, y, beta = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("beta", k, 1)
MODEL = bs.MultivariateNormal(y, alpha * sp.OneMatrix(n, 1) + X * beta, covariance=v * sp.Identity(n))
SHARED = bs.density(1 / v, (v, 0, sp.oo), (alpha, -sp.oo, sp.oo))
PRIOR = SHARED * bs.MultivariateNormal(beta, 0, covariance=500 * v * (X.T * X) ** -1)
rng = np.random.default_rng(0)
DESIGN, RESPONSE = pd.DataFrame(rng.normal(size=(60, 5)), columns=["age", "bmi", "a", "b", "c"]), rng.normal(size=60)


def test_collinear_columns_are_named():
    with pytest.raises(bs.ModelError, match="column u of X is collinear with age"):
        bs.posterior(MODEL, PRIOR, data={X: DESIGN.assign(u=2 * DESIGN.age), y: RESPONSE})


def test_a_missing_value_names_its_column():
    design = DESIGN.copy()
    design.loc[7, "bmi"] = np.nan
    with pytest.raises(bs.ModelError, match="missing value at position 7, in column bmi of the value of X"):
        bs.posterior(MODEL, PRIOR, data={X: design, y: RESPONSE})


def test_a_predictive_law_has_no_condition_that_always_holds():
    new = bs.Normal(z, alpha + sum(float(rng.normal()) * beta[j] for j in range(5)), variance=v)
    assert " if " not in str(bs.predictive(MODEL, PRIOR, new, data={X: DESIGN, y: RESPONSE}))


PLAIN = bs.MultivariateNormal(y, X * beta, covariance=v * sp.Identity(n))
FLAT = bs.density(1 / v, (v, 0, sp.oo), (beta, -sp.oo, sp.oo))
ESTIMATES, [SQUARES], *_ = np.linalg.lstsq(DESIGN, RESPONSE, rcond=None)
SPREADS = np.sqrt(np.diag(np.linalg.inv(DESIGN.T @ DESIGN)) * SQUARES / 55)


@pytest.mark.parametrize(
    ("loss", "truth"),
    [
        (bs.losses.absolute(beta[0] - 2 * beta[1] + 3), ESTIMATES[0] - 2 * ESTIMATES[1] + 3),
        (bs.losses.two_slope(beta[1], 1, 3), stats.t(55, ESTIMATES[1], SPREADS[1]).ppf(0.75)),
        (bs.Loss(sp.Max(z - beta[2], beta[2] - z), z), ESTIMATES[2]),
        (bs.losses.zero_one(beta[3]), ESTIMATES[3]),
        (bs.losses.zero_one(beta[3], 0.1), ESTIMATES[3]),
        (bs.losses.zero_one(v), SQUARES / 57),
    ],
)
def test_a_loss_with_kinks_in_a_coefficient(loss, truth):
    assert float(bs.bayes_estimator(PLAIN, FLAT, loss, data={"X": DESIGN, "y": RESPONSE})) == pytest.approx(truth)


def test_the_median_of_a_coefficient_keeps_the_posterior_s_conditions():
    median = bs.bayes_estimator(PLAIN, FLAT, bs.losses.absolute(beta[0]))
    assert repr(median).startswith("[(XᵀX)⁻¹Xᵀy]_0,  if k < n and det(XᵀX) > 0")
    collinear = {X: [[1, 2], [2, 4], [3, 6]], y: [1, 0, 2]}
    with pytest.raises(bs.BayesSymError, match="singular"):
        median.evalf(subs=collinear)
    with pytest.raises(bs.UndefinedError, match=r"improper.*collinear"):
        bs.bayes_estimator(PLAIN, FLAT, bs.losses.absolute(beta[0]), data=collinear)


def test_rows_in_different_orders_are_not_paired():
    shuffled = pd.Series(RESPONSE).sample(frac=1, random_state=0)
    both = bs.Normal(z, alpha, sd=1) * bs.Normal(sp.Symbol("w"), alpha * z, sd=1)
    questions = [
        (PLAIN, FLAT, {X: DESIGN, y: shuffled}),
        (both, bs.Normal(alpha, 0, sd=1), {"z": DESIGN.age, "w": shuffled}),
    ]
    for question in questions:
        with pytest.raises(bs.ModelError, match="same labels in different orders"):
            bs.posterior(*question)
