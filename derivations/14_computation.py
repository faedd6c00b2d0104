"""Approximating an expectation.

Each method is tried where the exact answer is known.
"""

import sympy as sp

import bayes_sym as bs

x, t, theta, proposed = sp.symbols("x t theta eta")
v, n = sp.symbols("v n", positive=True)
posterior = bs.posterior(bs.Poisson(x, theta), bs.Gamma(theta, 2, rate=1), data=3)

bs.section("The question", "After 3 events under a Gamma(2, 1) prior, we want the posterior mean of their rate θ.")
bs.claim("The exact mean", posterior.mean(), sp.Rational(5, 2))

bs.section("Gauss-Hermite quadrature", "The rule is centred at the mode, and scaled by the curvature there.")
bs.claim(
    "Three nodes are exact up to the fifth degree",
    bs.gauss_hermite(t**4, bs.Normal(t, 1, sd=2), nodes=3),
    "73.0000000000",
)
bs.claim("The mean from 40 nodes", bs.gauss_hermite(theta, posterior, nodes=40), "2.500000")

bs.section("Laplace's expansion", "The integral of b exp(−n h) is expanded about the minimum of h, where v = 1/h''.")
b0, b1, b2, h3, h4, e = sp.symbols("b0 b1 b2 h3 h4 e")
integrand = (b0 + b1 * e * t + b2 * (e * t) ** 2 / 2) * sp.exp(-h3 * e * t**3 / 6 - h4 * e**2 * t**4 / 24)
bs.claim(
    "The term in 1/n",
    bs.expectation(integrand.diff(e, 2).subs(e, 0) / 2, bs.Normal(t, 0, variance=v)),
    r"\frac12 \left(v b_2 - v^2 b_1 h_3 + \frac{5}{12} b_0 h_3^2 v^3 - \frac14 b_0 h_4 v^2\right)",
    text="A subscript counts derivatives. With the variable scaled by √n, each term is a moment of N(0, v).",
)
bs.claim(
    "Stirling's formula",
    bs.laplace_approximation(1, bs.density(t**n * sp.exp(-t), (t, 0, sp.oo)), order=2, normalised=False),
    r"\sqrt{2\pi n}\, n^n e^{-n} \left(1 + \frac{1}{12 n}\right)",
)
bs.claim(
    "A posterior mean as a ratio of two expansions",
    bs.laplace_approximation(theta, posterior, fully_exponential=True),
    sp.Rational(5, 2) * sp.Rational(5, 4) ** 4.5 / sp.E,
)

bs.section(
    "Simulation", "Each estimate has a standard error, which is small enough here for the digits that are claimed."
)
bs.claim("Monte Carlo from the posterior", bs.monte_carlo(theta, posterior, size=100_000, seed=1), "2.5")
bs.claim(
    "Importance sampling from the prior",
    bs.importance_sampling(theta, posterior, bs.Gamma(theta, 2, rate=1), size=100_000, seed=1),
    "2.5",
    text="The weights are the likelihood, which is bounded, so their variance is finite.",
)
bs.claim(
    "Metropolis-Hastings with a skewed proposal",
    bs.metropolis(theta, posterior, bs.Gamma(proposed, 4, rate=4 / theta), size=4000, seed=1),
    "2.5",
)
