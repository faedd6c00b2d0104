"""Three averages of a loss.

Over the posterior it is the posterior loss, over the data the risk, and over both the Bayes risk.
"""

import sympy as sp

import bayes_sym as bs

x, x1, x2, p, theta, d, ell = sp.symbols("x x1 x2 p theta d ell")
a, b, u = sp.symbols("a b u", positive=True)
n = sp.Symbol("n", positive=True, integer=True)

bs.section("The posterior loss", "We count x successes in n trials, under a Beta prior and quadratic loss.")
binomial, beta, loss = bs.Binomial(x, n, p), bs.Beta(p, a, b), bs.Loss((p - d) ** 2, d)
mean, variance = (a + x) / (a + b + n), (a + x) * (b + n - x) / ((a + b + n) ** 2 * (a + b + n + 1))
bs.claim("The Bayes estimator loses the posterior variance", bs.posterior_loss(binomial, beta, loss), variance)
bs.claim(
    "Any other loses its squared distance too",
    bs.posterior_loss(binomial, beta, loss, x / n),
    variance + (x / n - mean) ** 2,
)
bs.claim(
    "The Bayes estimate of a loss",
    bs.bayes_estimator(binomial, beta, bs.Loss((ell - (p - x / n) ** 2) ** 2, ell)),
    variance + (x / n - mean) ** 2,
    text="To report the loss of x/n, with a quadratic penalty on the report, report its posterior loss.",
)

bs.section("The Bayes risk, in both orders", "We observe x ~ N(θ, 1), and θ ~ N(0, u).")
normal, prior, error = bs.Normal(x, theta, variance=1), bs.Normal(theta, 0, variance=u), bs.losses.quadratic(theta)
bs.claim("The Bayes risk of a normal mean", bs.bayes_risk(normal, prior), r"\frac{u}{u + 1}")
risk = bs.risk(normal, bs.bayes_estimator(normal, prior), error)
bs.claim("The risk of the Bayes estimator", risk, r"\frac{u^2 + \theta^2}{(u + 1)^2}")
bs.claim("The risk, averaged over the prior", bs.expectation(risk, prior), r"\frac{u}{u + 1}")
bs.claim(
    "The posterior loss, averaged over the data",
    bs.expectation(bs.posterior_loss(normal, prior), bs.marginal(normal, prior)),
    r"\frac{u}{u + 1}",
)

bs.section(
    "Equal risks",
    """Each of two observations is θ − 1 or θ + 1, with equal chance, and the loss is 0-1. The risk cannot tell three
    estimators apart, although the first is certain to be right when the observations differ.""",
)
pair = bs.atoms(x1, {theta - 1: 0.5, theta + 1: 0.5}) * bs.atoms(x2, {theta - 1: 0.5, theta + 1: 0.5})
miss = bs.losses.zero_one(theta)
bs.claim("The risk of the average", bs.risk(pair, (x1 + x2) / 2, miss), sp.S.Half)
bs.claim("The risk of the first plus one", bs.risk(pair, x1 + 1, miss), sp.S.Half)
bs.claim("The risk of the second minus one", bs.risk(pair, x2 - 1, miss), sp.S.Half)
