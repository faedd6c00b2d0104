"""What a regression says of a faulty design, and of a sound one with long decimals."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp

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
