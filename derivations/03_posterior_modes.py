"""Maximum likelihood and posterior modes.

The maximum a posteriori estimator is the mode of the posterior. Under a flat prior it maximises the likelihood.
"""

import sympy as sp

import bayes_sym as bs

x, p, theta, mu = sp.symbols("x p theta mu")
n = sp.Symbol("n", positive=True, integer=True)
epsilon, v = sp.symbols("epsilon v", positive=True)
model, half = bs.Binomial(x, n, p), sp.S.Half

bs.section("A proportion", "We count x successes in n trials.")
bs.claim("The maximum likelihood estimator", bs.mle(model, p), r"\frac{x}{n}")
bs.claim("The mode under the uniform prior", bs.map_estimator(model, bs.Uniform(p, 0, 1)), r"\frac{x}{n}")
bs.claim(
    "The mode under Jeffreys' prior",
    bs.map_estimator(model, bs.Beta(p, half, half), assume=n > 2),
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
    bs.map_estimator(model, haldane, assume=n > 2),
    r"\frac{x - 1}{n - 2}, \quad 0 < x < n",
)

bs.section("Samples", "A maximum may lie where the slope is zero, or at an end of the parameter's range.")
normal, uniform = bs.iid(bs.Normal(x, mu, variance=v), n), bs.iid(bs.Uniform(x, 0, theta), n)
mean = normal.mean(x)
spread = normal.mean((x - mean) ** 2)
bs.claim("A normal mean and variance", bs.mle(normal, mu, v, assume=spread > 0), [mean, spread])
bs.claim("A normal mean that is not negative", bs.mle(normal, (mu, 0, sp.oo)), sp.Max(mean, 0))
bs.claim("The end of a uniform law", bs.mle(uniform, theta), uniform.max())

bs.section(
    "The mode as a limit",
    "Under the loss 1(|θ − d| > ε) the Bayes estimator is the centre of the most probable interval of length 2 ε.",
)
counts, prior = bs.Poisson(x, theta), bs.Gamma(theta, 1, rate=1)
centre = bs.bayes_estimator(counts, prior, bs.losses.zero_one(theta, epsilon), data=2)
formula = epsilon * sp.coth(epsilon)
bs.claim("The most probable interval", centre, formula, text="Take 2 events, and an exponential prior on their rate.")
bs.claim("Its centre tends to the mode", bs.map_estimator(counts, prior, data=2), sp.limit(centre.expr, epsilon, 0))
