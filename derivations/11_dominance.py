"""Dominance, randomisation and utility.

An estimator dominates another if its risk is never greater, and is somewhere smaller. One that nothing dominates is
admissible.
"""

import sympy as sp

import bayes_sym as bs

x, d, theta, w = sp.symbols("x d theta w")
S, Q, c, v, a, b = sp.symbols("S Q c v a b", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)

bs.section("A normal variance", "S is the sum of squares about the mean of a normal sample of size n and variance v.")
squares, error = bs.Gamma(S, (n - 1) / 2, scale=2 * v), bs.losses.quadratic(v)
unbiased, shrunk = bs.risk(squares, S / (n - 1), error), bs.risk(squares, S / (n + 1), error)
bs.claim("The risk of the unbiased estimator", unbiased, r"\frac{2 v^2}{n - 1}")
bs.claim("The divisor n + 1 dominates it", shrunk, r"\frac{2 v^2}{n + 1}")
bs.claim(
    "No divisor c does better",
    bs.risk(squares, S / c, error) - shrunk,
    r"\frac{(n - 1) (c - n - 1)^2 v^2}{(n + 1) c^2}",
    text="The excess risk is a square, which vanishes only at c = n + 1.",
)

bs.section(
    "The James-Stein estimator",
    """In p dimensions x has the risk p. The estimator (1 − (p − 2)/Q) x, with Q = |x|², has by Stein's identity the
    risk p − (p − 2)² E[1/Q]. Q is chi-square with p + 2 k degrees of freedom, where k is Poisson with the mean
    |θ|²/2.""",
)
p, j = sp.Symbol("p", positive=True, integer=True), sp.Symbol("k", nonnegative=True, integer=True)
at_origin = bs.ChiSquare(Q, p, assume=p >= 3)
bs.claim("The risk at the origin, directly", bs.expectation((1 - (p - 2) / Q) ** 2 * Q, at_origin), 2)
bs.claim("The same from Stein's identity", p - (p - 2) ** 2 * bs.expectation(1 / Q, at_origin), 2)
bs.claim(
    "The gain over x is positive for every k",
    (p - 2) ** 2 * bs.expectation(1 / Q, bs.ChiSquare(Q, p + 2 * j, assume=p >= 3)),
    r"\frac{(p - 2)^2}{p - 2 + 2k}",
)

bs.section(
    "Randomised rules",
    """We guess which of 0 and 1 is θ, under 0-1 loss, from an observation that tells nothing. A fixed guess has the
    greatest risk 1. The rule that guesses 1 with the chance w has the average of the two losses.""",
)
noise, miss = bs.Bernoulli(x, 0.5), bs.Loss((d - theta) ** 2, d)
toss = bs.Bernoulli(d, w)
bs.claim("The risk of a random guess", bs.risk(noise, toss, miss), r"(1 - w) \theta^2 + w (1 - \theta)^2")
fair = bs.risk(noise, toss.subs({w: 0.5}), miss)
bs.claim("A fair coin halves the greatest risk", [fair.subs({theta: 0}), fair.subs({theta: 1})], [sp.S.Half] * 2)
eta = sp.Symbol("eta")
bs.claim(
    "No coin lowers a Bayes risk",
    bs.expectation(bs.risk(noise, toss, miss), bs.Bernoulli(theta, eta)),
    r"(1 - w) \eta + w (1 - \eta)",
    text="It is an average of the Bayes risks of the two fixed guesses.",
)

bs.section(
    "Utility", "A gamble pays 3 to the power k with the chance 2 to the power −k. The loss is minus the utility."
)
gamble = bs.mass(sp.S.Half**k, (k, 1, sp.oo))
bs.claim("The mean gain is infinite", bs.risk(gamble, 3**k, bs.Loss(d, d)), sp.oo)
gain = 3**k - sp.Rational("3.476783")
utility = bs.expectation(gain / (1 + gain), gamble)
bs.claim(
    "The fair fee is 3.476783",
    utility,
    "0.000000",
    text="Under the utility r/(1 + r) of a gain r, the gamble at that fee is worth nothing.",
)
bs.claim(
    "A rescaled utility ranks alike",
    bs.expectation(a * k / (1 + k) + b, gamble),
    a * bs.expectation(k / (1 + k), gamble) + b,
)
