"""Matrix questions in awkward spellings and at awkward sizes, against values worked out apart."""

import numpy as np
import pytest
import sympy as sp

import bayes_sym as bs

n, k = sp.symbols("n k", positive=True, integer=True)
s, v, a, b, c = sp.symbols("s v a b c", positive=True)
X, A, V = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("A", k, k), sp.MatrixSymbol("V", k, k)
y, u = (sp.MatrixSymbol(name, n, 1) for name in "yu")
beta, m, x, d = (sp.MatrixSymbol(name, k, 1) for name in ("beta", "m", "x", "d"))
EYE, HAT = sp.Identity(n), X * (X.T * X) ** -1 * X.T
RSS = (y.T * (EYE - HAT) * y)[0, 0]
MODEL, PRIOR = bs.MultivariateNormal(y, X * beta, covariance=s * EYE), bs.MultivariateNormal(beta, m, covariance=V)
DESIGN = np.array([[1, 2], [1, -1], [1, 0], [1, 3]])


def numbers(result, values):
    return np.array(result.evalf(subs=values), float)


@pytest.mark.parametrize(
    ("function", "mean"),
    [
        (RSS, s * (n - k)),
        (((EYE - HAT) * y)[0, 0], 0),
        (1 / RSS, 1 / (s * (n - k - 2))),
        (sp.sqrt(RSS), sp.sqrt(2 * s) * sp.gamma((n - k + 1) / 2) / sp.gamma((n - k) / 2)),
        (sp.log(RSS), sp.log(2 * s) + sp.digamma((n - k) / 2)),
    ],
    ids=["itself", "residual", "inverse", "root", "logarithm"],
)
def test_functions_of_the_residual_sum_of_squares(function, mean):
    assert bs.verify(bs.expectation(function, MODEL), mean).status == "proved"


def test_a_quadratic_that_is_not_central_is_no_chi_square():
    fitted = (y.T * HAT * y)[0, 0]
    assert not bs.expectation(sp.sqrt(fitted), MODEL).closed_form


def test_a_perfect_fit_leaves_no_residual():
    assert bs.expectation(sp.sqrt(RSS), MODEL).evalf(subs={X: [[1, 2], [3, 4]], s: 1, beta: [1, 1]}) == 0


def test_an_entry_of_the_identity_inside_an_inverse():
    form = ((beta - (sp.Identity(k) + x * m.T) ** -1 * m).T * A * (beta - m))[0, 0]
    assert bs.verify(bs.expectation(form, PRIOR), sp.Trace(A * V)).status == "proved"


def test_a_case_of_the_size_does_not_fix_it_in_the_others():
    law = bs.MultivariateNormal(beta, m, covariance=sp.Piecewise((1, sp.Eq(k, 1)), (2, True)) * V)
    assert law.variance().expr.shape == (k, k)
    assert numbers(law.variance(), {V: [[2, 1], [1, 2]], m: [0, 0]}).tolist() == [[4, 2], [2, 4]]


def test_two_entries_that_are_one_at_a_size_of_one():
    law = bs.MultivariateNormal(beta, m, covariance=sp.Identity(k))
    found = bs.expectation(beta[0, 0] * beta[k - 1, 0] * (beta.T * beta)[0, 0], law)
    assert found.expr.atoms(sp.MatrixSymbol) == {m}
    assert (found.evalf(subs={m: [1, 2]}), found.evalf(subs={m: [1]})) == (22.0, 10.0)


def test_a_size_at_which_the_formula_has_a_pole():
    found = bs.expectation(v ** (k - 3) * beta, PRIOR * bs.Uniform(v, 1, 2))
    assert found.expr.shape == (k, 1)
    for size, factor in ((1, 0.5), (2, np.log(2)), (3, 1)):
        assert np.allclose(numbers(found, {m: [1] * size, V: np.eye(size)}), factor)


def test_a_matrix_of_one_row_is_not_a_vector():
    row, scalar = sp.MatrixSymbol("X", 1, 2), sp.MatrixSymbol("y", 1, 1)
    other, spread, slopes = sp.MatrixSymbol("Z", 1, 2), sp.MatrixSymbol("V", 2, 2), sp.MatrixSymbol("beta", 2, 1)
    model = bs.MultivariateNormal(scalar, (row + other) * slopes, covariance=sp.Identity(1))
    found = bs.marginal(model, bs.MultivariateNormal(slopes, sp.OneMatrix(2, 1), precision=spread)).variance()
    assert found.expr is not None
    assert numbers(found, {row: [[1, 2]], other: [[1, 1]], spread: np.eye(2)}).item() == 14


def test_an_outer_product_that_ends_in_the_leading_word():
    model = bs.MultivariateNormal(y, X * beta, covariance=EYE + c * HAT + c * u * u.T)
    risk = bs.risk(model, (X.T * X) ** -1 * X.T * y, bs.Loss((d - beta).T * (d - beta), d))
    fit, shared = np.linalg.pinv(DESIGN), np.array([[1], [2], [0], [1]])
    exact = np.trace(fit @ (np.eye(4) + 2 * DESIGN @ fit + 2 * shared @ shared.T) @ fit.T)
    assert numbers(risk, {X: DESIGN, u: shared, c: 2, beta: [1, 1]}) == pytest.approx(exact)


def test_a_function_that_is_zero_at_the_values():
    j = sp.Symbol("j", integer=True)
    found = bs.expectation(sp.Sum(j * x[j, 0] * beta[j, 0], (j, 0, k - 1)), bs.MultivariateStudent(beta, 5, m, scale=V))
    assert found.evalf(subs={x: [1, 0], m: [1, 2], V: np.eye(2)}) == 0


def test_a_sum_of_matrices_inside_a_hypergeometric_function():
    found = bs.probability((x.T * beta)[0, 0] > (d.T * beta)[0, 0], bs.MultivariateStudent(beta, 2 * a, m, scale=V))
    assert found.expr.has(sp.hyper, sp.betainc)
    assert float(found.evalf(subs={x: [2], d: [1], m: [1], V: [[1]], a: sp.S.Half})) == pytest.approx(0.75)


def test_a_factor_that_may_be_zero_is_not_taken_out():
    w = sp.Symbol("w", real=True)
    weight = w**2 + w + sp.exp(w) - 1
    found = bs.expectation(weight * beta + weight * x + weight * A * x + d, PRIOR).expr
    assert not any(power.exp.is_negative for power in found.atoms(sp.Pow) if power.has(w))


def test_a_predictive_whose_curvature_is_not_seen_to_be_definite():
    z, R = sp.MatrixSymbol("z", n, 1), sp.MatrixSymbol("R", n, n)
    model = bs.MultivariateNormal(y, X * A * beta, covariance=v * R)
    prior = bs.MultivariateNormal(beta, m, covariance=v * V) * bs.InverseGamma(v, a, scale=b)
    found = bs.predictive(model, prior, bs.MultivariateNormal(z, X * beta, covariance=v * EYE)).variance()
    values = {name: [[1]] for name in (X, A, R, V)} | {m: [0], y: [2], a: 2, b: 1}
    assert numbers(found, values).item() == pytest.approx(2)  # E[v] = 2/(3/2), times 1 + 1/2
