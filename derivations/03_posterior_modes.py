"""Posterior modes.

The maximum a posteriori estimator of a proportion, from x successes in n trials, under three priors.
"""

import sympy as sp

import bayes_sym as bs

x, p, theta = sp.symbols("x p theta")
n = sp.Symbol("n", positive=True, integer=True)
epsilon = sp.Symbol("epsilon", positive=True)
model, half = bs.Binomial(x, n, p), sp.S.Half

bs.section("Three priors")
bs.claim(
    "The mode under the uniform prior",
    bs.posterior(model, bs.Uniform(p, 0, 1)).mode(),
    r"\frac{x}{n}",
    text="The posterior is the likelihood, so this is the maximum likelihood estimator too.",
)
bs.claim(
    "The mode under Jeffreys' prior",
    bs.posterior(model, bs.Beta(p, half, half), assume=n > 2).mode(),
    r"\min\left(\max\left(\frac{x - 1/2}{n - 1}, 0\right), 1\right)",
)
haldane = bs.density(1 / (p * (1 - p)), (p, 0, 1))
bs.claim(
    "Haldane's posterior needs a success and a failure",
    bs.posterior(model, haldane).conditions,
    (x > 0) & (x < n),
)
bs.claim(
    "The mode under Haldane's prior",
    bs.posterior(model, haldane, assume=n > 2).mode(),
    r"\frac{x - 1}{n - 2}, \quad 0 < x < n",
)

bs.section(
    "The mode as a limit",
    "Under the loss 1(|θ − d| > ε) the Bayes estimator is the centre of the most probable interval of length 2 ε.",
)
counts, prior = bs.Poisson(x, theta), bs.Gamma(theta, 1, rate=1)
centre = bs.bayes_estimator(counts, prior, bs.losses.zero_one(theta, epsilon), data=2)
formula = epsilon * sp.coth(epsilon)
bs.claim("The most probable interval", centre, formula, text="Take 2 events, and an exponential prior on their rate.")
bs.claim("Its centre tends to the mode", bs.posterior(counts, prior, data=2).mode(), sp.limit(formula, epsilon, 0))
