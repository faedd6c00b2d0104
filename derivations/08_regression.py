"""Regression and autoregression.

With normal errors the likelihood is that of two independent statistics: the least-squares slope, which is normal, and
the residual sum of squares, which is a multiple of a chi-square variable.
"""

import sympy as sp

import bayes_sym as bs

f, y, z, beta, phi, x_n, mu = sp.symbols("f y z beta phi x_n mu")
A, R, U, a, b, g, v, lam, sigma = sp.symbols("A R U a b g v lambda sigma", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)
scale_prior = bs.density(1 / sigma, (sigma, 0, sp.oo))


def squares(total, freedom, variance):
    """The law of a sum of squares."""
    return bs.Gamma(total, freedom / 2, scale=2 * variance)


bs.section(
    "One regressor",
    """The slope β has the estimate f, and A is the sum of squares of the regressor. The variance v has an inverse Gamma
    prior, and given v the slope is N(μ, v/λ).""",
)
model = bs.Normal(f, beta, variance=v / A) * squares(R, n - 1, v)
prior = bs.InverseGamma(v, a, scale=b) * bs.Normal(beta, mu, variance=v / lam)
centre, shape = (lam * mu + A * f) / (lam + A), a + n / 2
scale = b + R / 2 + lam * A * (f - mu) ** 2 / (2 * (lam + A))
posterior = bs.posterior(model, prior)
bs.claim(
    "The normal-inverse-gamma posterior",
    posterior,
    bs.InverseGamma(v, shape, scale=scale) * bs.Normal(beta, centre, variance=v / (lam + A)),
)
bs.claim(
    "The slope is Student",
    posterior.marginal(beta),
    bs.Student(beta, 2 * shape, centre, sp.sqrt(scale / (shape * (lam + A)))),
)
bs.claim(
    "The evidence",
    bs.marginal(model, prior),
    sp.sqrt(lam / (lam + A)) * b**a * sp.gamma(shape) / (sp.gamma(a) * scale**shape),
    proportional=[a, b, lam, mu],
    text="The factor that is left out does not depend on the prior.",
)

bs.section(
    "Zellner's g-prior",
    """With k slopes, the prior multiplies the variance of the explained sum of squares U by 1 + g. The intercept
    and the scale are shared, and have the prior 1/σ. The coefficient of determination is ρ = U/(U + R).""",
)
residual = squares(R, n - 1 - k, sigma**2)
with_slopes = bs.marginal(squares(U, k, (1 + g) * sigma**2) * residual, scale_prior, data={U: U, R: R})
without = bs.marginal(squares(U, k, sigma**2) * residual, scale_prior, data={U: U, R: R})
bs.claim(
    "The Bayes factor for the slopes",
    with_slopes / without,
    r"B_{10} = \frac{(1 + g)^{(n - 1 - k)/2}}{(1 + g (1 - \rho))^{(n - 1)/2}}",
    where={r"\rho": U / (U + R)},
)

bs.section(
    "Autoregression",
    """Each of n values is N(φ times the one before, σ²), under the prior 1/σ. This is a regression on the lagged
    values, whose sum of squares is A. The last value is x_n.""",
)
series = bs.Normal(f, phi, variance=sigma**2 / A) * squares(R, n - 1, sigma**2)
flat = bs.density(1 / sigma, (sigma, 0, sp.oo), (phi, -sp.oo, sp.oo))
bs.claim(
    "The next value is Student",
    bs.predictive(series, flat, bs.Normal(y, phi * x_n, sd=sigma)),
    bs.Student(y, n - 1, f * x_n, sp.sqrt(R * (1 + x_n**2 / A) / (n - 1))),
)
