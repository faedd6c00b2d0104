"""Results of symbolic size against the same question in scalars, and against NumPy and SciPy."""

import pickle
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs

n, k = sp.symbols("n k", positive=True, integer=True)
v, a, b, g = sp.symbols("v a b g", positive=True)
z, alpha = sp.symbols("z alpha")
X, V, Q = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("V", k, k), sp.MatrixSymbol("Q", k, k)
y, beta, m, d, x = (sp.MatrixSymbol(name, n if name == "y" else k, 1) for name in ("y", "beta", "m", "d", "x"))
Normal = bs.MultivariateNormal
MODEL = Normal(y, X * beta, covariance=v * sp.Identity(n))
GIVEN_V = Normal(beta, m, covariance=v * V)
PRIOR = GIVEN_V * bs.InverseGamma(v, a, scale=b)
FLAT = bs.density(1 / v, (v, 0, sp.oo), (beta, -sp.oo, sp.oo))


def drawn(rows, cols, seed=0):
    rng = np.random.default_rng(seed)
    root = rng.integers(-2, 3, (cols, cols))
    shapes = {X: (rows, cols), y: (rows, 1), m: (cols, 1), beta: (cols, 1), x: (cols, 1), Q: (cols, cols)}
    values = {symbol: rng.choice([-3, -2, -1, 1, 2, 4], shape) for symbol, shape in shapes.items()}
    return values | {V: root @ root.T + np.eye(cols, dtype=int), a: 3, b: 2, v: 2, g: 5, z: 1}


def questions(s):
    """Each question, in the symbols of `s`: matrix symbols, or columns of scalars beside matrices of numbers."""
    model = Normal(s.y, s.X * s.beta, covariance=v * s.eye(s.X.shape[0]))
    given_v = Normal(s.beta, s.m, covariance=v * s.V)
    prior = given_v * bs.InverseGamma(v, a, scale=b)
    ridge = (s.X.T * s.X + g * s.eye(s.X.shape[1])) ** -1 * s.X.T * s.y
    return {
        "posterior": lambda: bs.posterior(model, prior),
        "coefficients": lambda: bs.posterior(model, prior).marginal(*s.parameters),
        "variance": lambda: bs.posterior(model, prior).marginal(v),
        "mean": lambda: bs.bayes_estimator(model, prior),
        "covariance": lambda: bs.posterior(model, given_v).variance(),
        "evidence": lambda: bs.marginal(model, prior),
        "predictive": lambda: bs.predictive(model, prior, bs.Normal(z, (s.x.T * s.beta)[0, 0], variance=v)),
        "risk": lambda: bs.risk(model, ridge, bs.losses.quadratic(s.beta)),
        "fourth moment": lambda: bs.expectation((s.beta.T * s.Q * s.beta)[0, 0] * (s.x.T * s.beta)[0, 0] ** 2, given_v),
        "information": lambda: bs.fisher_information(model, *s.parameters, v),
    }


WHOLE = questions(SimpleNamespace(X=X, V=V, Q=Q, y=y, beta=beta, m=m, x=x, eye=sp.Identity, parameters=[beta]))


@cache
def derived(name):
    return WHOLE[name]()


def as_array(value):
    return np.array(value, float).ravel()


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        (name, shape)
        for name in WHOLE
        for shape in [(1, 1), (2, 2), (5, 2), (2, 5)]
        if (name, 5) != ("fourth moment", shape[1])
    ],
)
def test_it_agrees_with_the_scalar_engine(name, shape):
    values = drawn(*shape)
    ys, betas = sp.symbols(f"y:{shape[0]}"), sp.symbols(f"beta:{shape[1]}")
    fixed = {symbol.name: sp.Matrix(values[symbol]) for symbol in (X, V, Q, m, x)}
    scalars = SimpleNamespace(**fixed, y=sp.Matrix(ys), beta=sp.Matrix(betas), eye=sp.eye, parameters=betas)
    entries = dict(zip((*ys, *betas), (*values[y].flat, *values[beta].flat), strict=True))
    truth = questions(scalars)[name]().evalf(subs=entries | {s: value for s, value in values.items() if s.is_Symbol})
    assert as_array(derived(name).evalf(subs=values)) == pytest.approx(as_array(truth), rel=1e-12)


def test_textbook_forms():
    posterior = bs.posterior(MODEL, GIVEN_V)
    assert repr(posterior.mean()) == "(V⁻¹ + XᵀX)⁻¹(V⁻¹m + Xᵀy)"
    assert repr(bs.marginal(MODEL, GIVEN_V)) == "y ~ MultivariateNormal(X m, covariance=v (I + X V Xᵀ))"
    assert repr(bs.mle(MODEL, beta)) == "(XᵀX)⁻¹Xᵀy,  if det(XᵀX) > 0"
    assert "Complete the square in β" in posterior.explain()
    assert [derived(name).family for name in ("posterior", "coefficients", "variance", "predictive")] == [
        "NormalInverseGamma",
        "MultivariateStudent",
        "InverseGamma",
        "Student",
    ]
    assert all(derived(name).conditions is sp.true for name in ("posterior", "evidence", "predictive"))


def test_a_regression_of_real_size():
    rng = np.random.default_rng(1)
    design = rng.normal(size=(10_000, 10))
    data = design @ np.arange(10) + rng.normal(size=10_000)
    coefficients, [residual], *_ = np.linalg.lstsq(design, data)
    truth = [residual / (10_000 - 12), *coefficients]
    before, after = bs.posterior(MODEL, FLAT), bs.posterior(MODEL, FLAT, data={X: design, y: data})
    assert as_array(before.mean().evalf(subs={X: design, y: data})) == pytest.approx(truth, rel=1e-9)
    assert as_array(pickle.loads(pickle.dumps(after)).mean().evalf()) == pytest.approx(truth, rel=1e-9)
    error = np.sqrt(residual / 9990 * np.linalg.inv(design.T @ design)[3, 3])
    assert float(after.marginal(beta[3]).cdf(3)) == pytest.approx(stats.t.cdf(3, 9990, coefficients[3], error))


@pytest.mark.parametrize("rows", [5, 60])
def test_covariances_with_structure(rows):
    values, ones = drawn(rows, 2), sp.OneMatrix(n, 1)
    whole = sp.MatrixSymbol("S", n, n)
    serial = 0.5 ** np.abs(np.subtract.outer(range(rows), range(rows)))
    for covariance, numbers in [
        (v * sp.Identity(n) + g * ones * ones.T, 2 * np.eye(rows) + 5),
        (v * sp.Identity(n) + X * V * X.T, 2 * np.eye(rows) + values[X] @ values[V] @ values[X].T),
        (whole, serial),
    ]:
        density = Normal(y, X * m, covariance=covariance).evalf(subs=values | {whole: serial})
        truth = stats.multivariate_normal((values[X] @ values[m]).ravel(), numbers).logpdf(values[y].ravel())
        assert float(sp.log(density)) == pytest.approx(truth)


def test_the_g_prior_factor_on_decimals():
    rng = np.random.default_rng(2)
    design, data, ones = rng.normal(size=(40, 3)), rng.normal(size=40), sp.OneMatrix(n, 1)
    shared, noise = bs.density(1 / v, (v, 0, sp.oo), (alpha, -sp.oo, sp.oo)), v * sp.Identity(n)
    full = bs.marginal(
        Normal(y, alpha * ones + X * beta, covariance=noise),
        shared * Normal(beta, 0, covariance=g * v * (X.T * X) ** -1),
        assume=[sp.Eq(X.T * ones, sp.ZeroMatrix(k, 1))],
    )
    null = bs.marginal(Normal(y, alpha * ones, covariance=noise), shared).evalf(subs={y: data})
    centred = design - design.mean(axis=0)
    unexplained = np.linalg.lstsq(centred, data - data.mean())[1][0] / (40 * data.var())
    factor = full.evalf(subs={X: centred, y: data, g: 40}) / null
    assert float(factor) == pytest.approx(41**18 / (1 + 40 * unexplained) ** 19.5)
    with pytest.raises(bs.ModelError, match="Xᵀ1_n = 0"):
        full.evalf(subs={X: design, y: data, g: 40})


def test_a_prior_that_is_not_conjugate():
    prior = Normal(beta, m, covariance=V) * bs.InverseGamma(v, a, scale=b)
    values = {s: value for s, value in drawn(4, 2).items() if s not in (beta, v)}
    design, spread = values[X], values[X] @ values[V] @ values[X].T
    gap = (values[y] - design @ values[m]).ravel()

    def weight(t):
        return stats.multivariate_normal.pdf(gap, cov=t * np.eye(4) + spread) * stats.invgamma.pdf(t, 3, scale=2)

    def mean(t):
        return values[m].ravel() + values[V] @ design.T @ np.linalg.solve(t * np.eye(4) + spread, gap)

    top, bottom = (integrate.quad_vec(f, 0, np.inf, epsabs=1e-30)[0] for f in (lambda t: mean(t) * weight(t), weight))
    assert as_array(bs.posterior(MODEL, prior).mean()[0].evalf(8, subs=values)) == pytest.approx(top / bottom)


def test_the_james_stein_risk():
    rule = (1 - (k - 2) / (x.T * x)[0, 0]) * x
    risk = bs.risk(Normal(x, beta, covariance=sp.Identity(k)), rule, bs.losses.quadratic(beta), assume=[k > 2])
    truth = 5 - 9 * stats.ncx2(5, 6).expect(lambda t: 1 / t)
    assert float(risk.evalf(subs={beta: [1, 2, 0, 0, 1]})) == pytest.approx(truth)


def test_one_truncated_direction():
    law = Normal(beta, m, covariance=V)
    values = {m: [1, -1, 2], V: [[2, 1, 0], [1, 3, -1], [0, -1, 1]]}
    mean, variance = stats.truncnorm.stats(1 / np.sqrt(3), np.inf, loc=-1, scale=np.sqrt(3))
    slopes = np.array([1, 3, -1]) / 3
    found = bs.expectation(beta, law, assume=[beta[1] > 0])
    assert found.closed_form
    assert as_array(found.evalf(subs=values)) == pytest.approx(values[m] + slopes * (mean + 1))
    square = bs.expectation(beta[0] ** 2, law, assume=[beta[1] > 0]).evalf(subs=values)
    assert float(square) == pytest.approx(5 / 3 + variance / 9 + (1 + (mean + 1) / 3) ** 2)


def test_moments_exist_only_where_they_converge():
    student = bs.MultivariateStudent(beta, a, m, scale=V)
    mixed = Normal(beta, 0, covariance=v * V) * bs.InverseGamma(v, a / 2, scale=b)
    for law in (student, mixed):
        assert bs.expectation(beta, law).conditions == (a > 1)
        assert bs.expectation(beta * beta.T, law).conditions == (a > 2)
        with pytest.raises(bs.UndefinedError):
            bs.expectation(beta, law).subs({a: 1})
    assert bs.expectation(1 / (beta.T * beta)[0, 0], Normal(beta, 0, covariance=sp.Identity(k))).conditions == (k > 2)


def test_quadratic_losses_give_the_posterior_mean():
    mean = bs.posterior(MODEL, PRIOR).marginal(beta).mean()
    for loss in ((d - beta).T * Q * (d - beta), (d - beta).T * X.T * X * (d - beta) / v):
        found = bs.bayes_estimator(MODEL, PRIOR, bs.Loss(loss, d))
        assert found.expr == mean.expr
        assert found.conditions is not sp.true
    with pytest.raises(bs.UndefinedError, match="no single minimum"):
        bs.bayes_estimator(MODEL, PRIOR, bs.Loss((d - beta).T * Q * (d - beta), d)).subs({Q: [[1, 0], [0, -1]]})


def test_a_table_is_a_sample_of_vectors():
    rows = [[1, 2], [3, 4], [0, 1]]
    found = bs.posterior(
        Normal(x, beta, covariance=sp.Identity(k)), Normal(beta, 0, precision=g * sp.Identity(k)), rows
    )
    assert sp.simplify(found.parameters["mean"] - sp.Matrix([4, 7]) / (3 + g)).is_zero_matrix


def test_a_column_of_symbols_stands_for_its_entries():
    data, means, decisions = (sp.Matrix(sp.symbols(f"{name}:2")) for name in "xtd")
    matrix = sp.Matrix([[2, 1], [1, 3]])
    model, prior = Normal(data, means, covariance=sp.eye(2)), Normal(means, 0, precision=matrix)
    loss = bs.Loss((decisions - means).T * matrix * (decisions - means), decisions)
    assert sp.expand(bs.bayes_estimator(model, prior, loss).expr) == (sp.eye(2) + matrix).inv() * data
    assert bs.posterior(model, prior).marginal(means).parameters["covariance"] == (sp.eye(2) + matrix).inv()
    assert bs.fisher_information(Normal(data, means, precision=matrix), means).expr == matrix


def test_draws():
    values = {s: value for s, value in drawn(30, 2).items() if s not in (beta, v)}
    draws = derived("posterior").sample(20_000, seed=0, subs=values)
    assert draws.mean(axis=0) == pytest.approx(as_array(derived("mean").evalf(subs=values)), rel=0.05, abs=0.01)


def test_claims():
    mean = derived("coefficients").mean()
    assert bs.verify(mean, r"(V^{-1} + X'X)^{-1} (V^{-1} m + X'y)").status == "proved"
    assert bs.verify(mean, m + V * X.T * (sp.Identity(n) + X * V * X.T) ** -1 * (y - X * m))
    for wrong in ((V + X.T * X) ** -1 * (V * m + X.T * y), (V**-1 * X.T * X + sp.Identity(k)) ** -1 * m, y):
        assert bs.verify(mean, wrong).status == "refuted"
    assert bs.verify(derived("evidence"), bs.MultivariateStudent(y, 2 * a, X * m, scale=sp.Identity(n))).witness
    assert bs.verify(bs.jeffreys_prior(MODEL, beta, v), v ** (-k / 2)).status == "refuted"
    assert all(derived(name).check() for name in ("coefficients", "covariance", "risk"))
    assert derived("risk").subs(drawn(3, 2)).check()
    assert "at most 6 entries" in derived("risk").subs(drawn(9, 2)).check().reason


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({V: -np.eye(2)}, "V positive definite"),
        ({V: [[1, 2], [0, 1]]}, "V positive definite"),
        ({V: np.ones((2, 2))}, "V positive definite"),
        ({y: [1, 2]}, "y must be 3×1"),
        ({y: [1, np.nan, 2]}, "missing value at position 1"),
        ({X: [[1, 2], [3], [4, 5]]}, "position 1 needs 2 values"),
        ({m: 3}, "must be a matrix"),
        ({n: 4}, "must be 4×2"),
    ],
)
def test_bad_values_are_refused(change, words):
    with pytest.raises(bs.ModelError, match=words):
        derived("mean").evalf(subs=drawn(3, 2) | change)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: Normal(y, beta, covariance=sp.Identity(n)), "must be n×1"),
        (lambda: Normal(y, 0), "exactly one of"),
        (lambda: Normal([z, alpha], 0, covariance=[[1, 2], [2, 1]]), "positive definite"),
        (lambda: Normal([z, alpha], 0, covariance=[[2, 1], [0, 1]]), "symmetric"),
        (lambda: Normal([z, v], 0, covariance=sp.eye(2)), "assumptions of v"),
        (lambda: bs.Normal(beta, 0, sd=1), "must be a scalar"),
        (lambda: bs.density(1, (beta, 0, sp.oo)), "whole space"),
        (lambda: bs.risk(MODEL, y, bs.losses.quadratic(beta)), "do not fit"),
        (lambda: bs.bayes_estimator(MODEL, PRIOR, bs.Loss(((d - beta).T * (d - beta)) ** 2, d)), "quadratic"),
    ],
)
def test_bad_questions_are_refused(ask, words):
    with pytest.raises(bs.ModelError, match=words):
        ask()


def test_collinear_regressors_leave_a_flat_prior_improper():
    mean = bs.posterior(MODEL, FLAT).mean()
    with pytest.raises(bs.UndefinedError, match="improper"):
        mean.evalf(subs={X: [[i, 2 * i] for i in range(6)], y: [1, 2, 4, 3, 5, 0]})
