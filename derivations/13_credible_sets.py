"""Credible sets.

Of all the sets with a given posterior probability, the one of highest density is the shortest.
"""

import sympy as sp

import bayes_sym as bs

x, p, theta = sp.symbols("x p theta")

bs.section("One interval")
proportion = bs.posterior(bs.Binomial(x, 10, p), bs.Uniform(p, 0, 1), data=2)
bs.claim(
    "A proportion after 2 successes in 10, at 95%", bs.credible_set(proportion, 0.95), sp.Interval(0.040555, 0.483724)
)
rate = bs.posterior(bs.Poisson(x, theta), bs.Gamma(theta, 2, rate=1), data=3)
bs.claim("A rate after 3 events, at 90%", bs.credible_set(rate, 0.9), sp.Interval(0.754332, 4.177699))

bs.section("Two intervals", "A law with two modes can leave out what lies between them.")
bimodal = bs.mixture((0.5, bs.Normal(theta, -5, sd=1)), (0.5, bs.Normal(theta, 5, sd=1)))
bs.claim(
    "Two distant modes, at 95%",
    bs.credible_set(bimodal, 0.95),
    sp.Interval(-6.95996, -3.04004) | sp.Interval(3.04004, 6.95996),
)

bs.section("Shortest, and in symbols", "Equal tails cost length, unless the law is symmetric.")
bs.claim(
    "The proportion's interval with equal tails is longer",
    bs.credible_set(proportion, 0.95, kind="equal_tailed"),
    sp.Interval(0.060218, 0.517756),
)
n = sp.Symbol("n", positive=True, integer=True)
sample, flat = bs.iid(bs.Normal(x, theta, sd=1), n), bs.density(1, (theta, -sp.oo, sp.oo))
reach = sp.sqrt(2 / n) * sp.erfinv(sp.Rational(19, 20))
bs.claim(
    "A normal mean under a flat prior has the usual confidence interval",
    bs.credible_set(bs.posterior(sample, flat), 0.95),
    sp.Interval(sample.mean(x) - reach, sample.mean(x) + reach),
)
