"""Conjugate updates.

The posterior is the likelihood times the prior, normalised. Under quadratic loss the Bayes estimator is its mean.
"""

import sympy as sp

import bayes_sym as bs

x, y, p, theta, mu = sp.symbols("x y p theta mu")
a, b, nu, sigma, tau = sp.symbols("a b nu sigma tau", positive=True)
n, m = sp.symbols("n m", positive=True, integer=True)

bs.section("A proportion", "We count x successes in n trials, and the chance p of a success has a Beta prior.")
binomial, beta = bs.Binomial(x, n, p), bs.Beta(p, a, b)
bs.claim("The posterior of a proportion", bs.posterior(binomial, beta), bs.Beta(p, a + x, b + n - x))
bs.claim("The estimator of a proportion", bs.bayes_estimator(binomial, beta), r"\frac{a + x}{a + b + n}")
bs.claim(
    "The estimator after inverse sampling",
    bs.bayes_estimator(bs.NegativeBinomial(x, n, p), beta),
    r"\frac{a + n}{a + b + x + n}",
    text="Now x counts the failures before the n-th success.",
)

bs.section("A rate", "The rate θ has a Gamma prior with shape a and rate b.")
poisson, gamma = bs.Poisson(x, theta), bs.Gamma(theta, a, rate=b)
bs.claim("The posterior of a Poisson rate", bs.posterior(poisson, gamma), bs.Gamma(theta, a + x, rate=b + 1))
bs.claim("The estimator of a Poisson rate", bs.bayes_estimator(poisson, gamma), r"\frac{a + x}{b + 1}")
bs.claim(
    "The estimator of a Gamma rate", bs.bayes_estimator(bs.Gamma(x, nu, rate=theta), gamma), r"\frac{a + \nu}{b + x}"
)

bs.section("A normal mean and a normal precision")
normal, belief = bs.Normal(x, theta, sd=sigma), bs.Normal(theta, mu, sd=tau)
centre = (mu * sigma**2 + tau**2 * x) / (sigma**2 + tau**2)
bs.claim(
    "The posterior of a normal mean",
    bs.posterior(normal, belief),
    bs.Normal(theta, centre, precision=1 / sigma**2 + 1 / tau**2),
    text="Precisions add, and each mean is weighted by its precision.",
)
bs.claim("The estimator of a normal mean", bs.bayes_estimator(normal, belief), centre)
bs.claim(
    "The estimator of a normal precision",
    bs.bayes_estimator(bs.Normal(x, mu, precision=theta), bs.Gamma(theta, a / 2, rate=b / 2)),
    r"\frac{a + 1}{b + (\mu - x)^2}",
)

bs.section("Prediction", "The law of a future observation y is its model, averaged over the posterior.")
successes = bs.predictive(binomial, beta, bs.Binomial(y, m, p))
bs.claim("The successes in m more trials", successes, bs.BetaBinomial(y, m, a + x, b + n - x))
count = bs.predictive(poisson, gamma, bs.Poisson(y, theta))
bs.claim("The next count", count, bs.NegativeBinomial(y, a + x, (b + 1) / (b + 2)))
bs.claim("The mean of the next count", count.mean(), r"\frac{a + x}{b + 1}")
bs.claim("The variance of the next count", count.variance(), r"\frac{(a + x)(b + 2)}{(b + 1)^2}")
bs.claim(
    "The next measurement",
    bs.predictive(normal, belief, bs.Normal(y, theta, sd=sigma)),
    bs.Normal(y, centre, variance=sigma**2 + sigma**2 * tau**2 / (sigma**2 + tau**2)),
)

bs.section("A change of parameter", "The law of a function of the parameter comes from its inverse and the Jacobian.")
bs.claim(
    "The posterior odds",
    bs.posterior(binomial, beta).transform(y, p / (1 - p)),
    bs.BetaPrime(y, a + x, b + n - x),
)
bs.claim(
    "The posterior of the mean wait",
    bs.posterior(poisson, gamma).transform(y, 1 / theta),
    bs.InverseGamma(y, a + x, scale=b + 1),
)
