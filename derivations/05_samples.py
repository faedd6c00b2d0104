"""Samples and sufficient statistics.

A sample bears on its parameter only through a sufficient statistic, whose law can stand for the whole model.
"""

import sympy as sp

import bayes_sym as bs

x, x1, x2, x3, y, s, p, theta, mu, M = sp.symbols("x x1 x2 x3 y s p theta mu M")
a, b, sigma = sp.symbols("a b sigma", positive=True)
n, m = sp.symbols("n m", positive=True, integer=True)

bs.section("Negative binomial counts", "Each count is the number of failures before m successes.")
both = bs.NegativeBinomial(x1, m, p) * bs.NegativeBinomial(x2, n, p)
bs.claim(
    "Negative binomial counts add up",
    bs.probability(sp.Eq(x1 + x2, 3), both),
    bs.NegativeBinomial(s, m + n, p).subs({s: 3}),
    text="So the sum s of n counts is the number of failures before n m successes.",
)
total = bs.NegativeBinomial(s, n * m, p)
bs.claim("The posterior from their sum", bs.posterior(total, bs.Beta(p, a, b)), bs.Beta(p, a + n * m, b + s))

bs.section("A uniform sample", "The sample is uniform between 0 and θ, and θ has a Pareto prior.")
pareto = bs.Pareto(theta, shape=a, scale=b)
bs.claim(
    "Two uniform observations act through their maximum",
    bs.posterior(bs.Uniform(x1, 0, theta) * bs.Uniform(x2, 0, theta), pareto),
    bs.Pareto(theta, shape=a + 2, scale=sp.Max(b, x1, x2)),
)
maximum = bs.density(n * M ** (n - 1) / theta**n, (M, 0, theta))
posterior = bs.posterior(maximum, pareto)
bs.claim("The posterior from the maximum M of n", posterior, bs.Pareto(theta, shape=a + n, scale=sp.Max(b, M)))
bs.claim("The estimator from the maximum", posterior.mean(), r"\frac{a + n}{a + n - 1} \max(b, M)")

bs.section("A normal sample")
sample = bs.Normal(x1, mu, sd=sigma) * bs.Normal(x2, mu, sd=sigma) * bs.Normal(x3, mu, sd=sigma)
bs.claim(
    "The density factorises through two sums",
    sample,
    r"(2\pi\sigma^2)^{-3/2} \exp\left\{-\frac{Q - 2\mu S + 3\mu^2}{2\sigma^2}\right\}",
    where={"S": x1 + x2 + x3, "Q": x1**2 + x2**2 + x3**2},
)

bs.section(
    "Several categories", "Counts in three categories are multinomial, and their chances have a Dirichlet prior."
)
chances, counts, weights = sp.symbols("p1:4"), (x1, x2, x3), sp.symbols("a1:4", positive=True)
multinomial, dirichlet = bs.Multinomial(counts, n, chances), bs.Dirichlet(chances, weights)
updated = [weight + count for weight, count in zip(weights, counts, strict=True)]
bs.claim("The Dirichlet posterior", bs.posterior(multinomial, dirichlet), bs.Dirichlet(chances, updated))
means = [each / (n + sum(weights)) for each in updated]
bs.claim("The estimator of the chances", bs.posterior(multinomial, dirichlet).mean(), means)
d1, d2 = sp.symbols("d1 d2")
e1, e2 = d1 - chances[0], d2 - chances[1]
bs.claim(
    "Any positive definite quadratic loss gives the mean",
    bs.bayes_estimator(multinomial, dirichlet, bs.Loss((a + b) * e1**2 + 2 * b * e1 * e2 + b * e2**2, d1, d2)),
    means[:2],
)

bs.section("The likelihood principle", "There were 9 successes in 12 trials. Were the trials fixed, or the 3 failures?")
fixed_trials, fixed_failures = bs.Binomial(x, 12, p), bs.NegativeBinomial(x, 3, 1 - p)
bs.claim("With 12 trials fixed", bs.posterior(fixed_trials, bs.Beta(p, a, b), data=9), bs.Beta(p, a + 9, b + 3))
bs.claim("With 3 failures fixed", bs.posterior(fixed_failures, bs.Beta(p, a, b), data=9), bs.Beta(p, a + 9, b + 3))
bs.claim(
    "Jeffreys' prior for fixed trials",
    bs.jeffreys_prior(fixed_trials, p),
    r"\pi(p) \propto p^{-1/2} (1 - p)^{-1/2}",
    text="Jeffreys' prior depends on the design, and so breaks the principle.",
)
bs.claim(
    "Jeffreys' prior for fixed failures", bs.jeffreys_prior(fixed_failures, p), r"\pi(p) \propto p^{-1/2} (1 - p)^{-1}"
)
