"""The linear model in matrix symbols: n observations, and k coefficients."""

import sympy as sp

import bayes_sym as bs

n, k, q = sp.symbols("n k q", positive=True, integer=True)
a, b, g, v, lam = sp.symbols("a b g v lambda", positive=True)
alpha = sp.Symbol("alpha")
X, Z, V, Q = (sp.MatrixSymbol(*each) for each in [("X", n, k), ("Z", q, k), ("V", k, k), ("Q", k, k)])
y, w, beta, m, d = (
    sp.MatrixSymbol(name, size, 1) for name, size in [("y", n), ("w", q), ("beta", k), ("m", k), ("d", k)]
)
model = bs.MultivariateNormal(y, X * beta, covariance=v * sp.Identity(n))

bs.section(
    "The normal-inverse-gamma prior",
    "The variance v has an inverse Gamma prior, and given v the coefficients are N(m, v V).",
)
prior = bs.MultivariateNormal(beta, m, covariance=v * V) * bs.InverseGamma(v, a, scale=b)
precision = V**-1 + X.T * X
centre, shape = precision**-1 * (V**-1 * m + X.T * y), a + n / 2
scale = b + (y.T * y + m.T * V**-1 * m - centre.T * precision * centre)[0, 0] / 2
posterior = bs.posterior(model, prior)
bs.claim(
    "The posterior is of the same family",
    posterior,
    bs.MultivariateNormal(beta, centre, covariance=v * precision**-1) * bs.InverseGamma(v, shape, scale=scale),
)
bs.claim("The variance is inverse Gamma", posterior.marginal(v), bs.InverseGamma(v, shape, scale=scale))
bs.claim(
    "The coefficients are Student",
    posterior.marginal(beta),
    bs.MultivariateStudent(beta, 2 * shape, centre, scale=sp.MatMul(scale / shape, precision**-1)),
)
bs.claim(
    "The evidence",
    bs.marginal(model, prior),
    b**a
    * sp.gamma(shape)
    / ((2 * sp.pi) ** (n / 2) * sp.sqrt(sp.Determinant(V) * sp.Determinant(precision)) * sp.gamma(a) * scale**shape),
)
bs.claim(
    "The data are Student",
    bs.marginal(model, prior),
    bs.MultivariateStudent(y, 2 * a, X * m, scale=b / a * (sp.Identity(n) + X * V * X.T)),
)
bs.claim(
    "So are new data, at the design Z",
    bs.predictive(model, prior, bs.MultivariateNormal(w, Z * beta, covariance=v * sp.Identity(q))),
    bs.MultivariateStudent(
        w, 2 * shape, Z * centre, scale=sp.MatMul(scale / shape, sp.Identity(q) + Z * precision**-1 * Z.T)
    ),
)
bs.claim(
    "Any positive definite quadratic loss gives the posterior mean",
    bs.bayes_estimator(model, prior, bs.Loss((d - beta).T * Q * (d - beta), d), assume=[sp.Q.positive_definite(Q)]),
    r"\delta = (V^{-1} + X^\top X)^{-1} (V^{-1} m + X^\top y)",
)

bs.section("Least squares and ridge regression")
least_squares, ridge = (X.T * X) ** -1 * X.T * y, (X.T * X + lam * sp.Identity(k)) ** -1
residual = ((y - X * least_squares).T * (y - X * least_squares))[0, 0]
regular = [sp.Determinant(X.T * X) > 0, residual > 0, n > k + 1]
bs.claim("Maximum likelihood", bs.mle(model, beta, v), [least_squares, residual / n], assume=regular)
bs.claim("The information about the coefficients", bs.fisher_information(model, beta), X.T * X / v)
bs.claim("Jeffreys' prior", bs.jeffreys_prior(model, beta, v), r"v^{-(k + 2)/2}")
bs.claim(
    "Under the prior 1/v the coefficients are Student about their least-squares values",
    bs.posterior(model, bs.density(1 / v, (v, 0, sp.oo), (beta, -sp.oo, sp.oo))).marginal(beta),
    bs.MultivariateStudent(beta, n - k, least_squares, scale=sp.MatMul(residual / (n - k), (X.T * X) ** -1)),
    assume=regular,
)
bs.claim(
    "The risk of least squares",
    bs.risk(model, least_squares, bs.losses.quadratic(beta)),
    r"R = v \operatorname{tr}((X^\top X)^{-1})",
)
bs.claim(
    "The risk of ridge regression is its variance plus its squared bias",
    bs.risk(model, ridge * X.T * y, bs.losses.quadratic(beta)),
    v * sp.Trace(ridge * X.T * X * ridge) + lam**2 * (beta.T * ridge * ridge * beta)[0, 0],
)

bs.section(
    "Zellner's g-prior",
    """The k regressors are centred. The intercept α and the variance v are shared with the model that has no slopes,
    and have the prior 1/v. The coefficient of determination is ρ.""",
)
ones = sp.OneMatrix(n, 1)
shared = bs.density(1 / v, (v, 0, sp.oo), (alpha, -sp.oo, sp.oo))
without = bs.MultivariateNormal(y, alpha * ones, covariance=v * sp.Identity(n)), shared
with_slopes = (
    bs.MultivariateNormal(y, alpha * ones + X * beta, covariance=v * sp.Identity(n)),
    shared * bs.MultivariateNormal(beta, 0, covariance=g * v * (X.T * X) ** -1),
)
centred = [sp.Eq(X.T * ones, sp.ZeroMatrix(k, 1))]
variation = (y.T * y)[0, 0] - (ones.T * y)[0, 0] ** 2 / n
varied = [sp.Determinant(X.T * X) > 0, variation > 0, n > 2]
bs.claim(
    "The slopes shrink by g/(g + 1)",
    bs.bayes_estimator(*with_slopes, bs.losses.quadratic(beta), assume=centred),
    g / (g + 1) * least_squares,
    assume=varied,
)
bs.claim(
    "The Bayes factor for the slopes",
    bs.bayes_factor(without, with_slopes, shared=[alpha, v], assume=centred).B10,
    r"B_{10} = \frac{(1 + g)^{(n - 1 - k)/2}}{(1 + g (1 - \rho))^{(n - 1)/2}}",
    where={r"\rho": (y.T * X * least_squares)[0, 0] / variation},
    assume=varied,
)
