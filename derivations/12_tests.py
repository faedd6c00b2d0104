"""Tests and Bayes factors.

A test is an estimator of the indicator of a hypothesis, and a Bayes factor is a ratio of marginals.
"""

import sympy as sp

import bayes_sym as bs

x, xbar, theta, eta = sp.symbols("x xbar theta eta")
d = sp.Symbol("d", integer=True)
a0, a1, b, mu, sigma, tau = sp.symbols("a0 a1 b mu sigma tau", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
normal, flat = bs.Normal(x, theta, sd=1), bs.density(1, (theta, -sp.oo, sp.oo))


def indicator(event):
    return sp.Piecewise((1, event), (0, True))


def evidence(model, prior, value=x):
    """The marginal density of the observation."""
    return bs.marginal(model, prior, data=value)


bs.section(
    "Two simple hypotheses",
    """We observe x ~ N(θ, 1). The null θ = 0 has the prior probability η, and otherwise θ = μ. The decision d = 1
    accepts the null. A false rejection costs a₀, and a false acceptance a₁.""",
)
prior, null = bs.atoms(theta, {0: eta, mu: 1 - eta}), sp.Eq(theta, 0)
factor = evidence(normal, bs.atoms(theta, {0: 1})) / evidence(normal, bs.atoms(theta, {mu: 1}))
bs.claim("The Bayes factor is the likelihood ratio", factor, r"B_{01} = \exp\{\mu^2/2 - \mu x\}")
belief = bs.probability(null, bs.posterior(normal, prior))
bs.claim("The posterior odds are the prior odds times it", belief / (1 - belief), eta / (1 - eta) * factor)
costs = bs.Loss(sp.Piecewise((a0 * (1 - d), null), (a1 * d, True)), d)
bs.claim(
    "Accept when the factor exceeds the weighted odds",
    bs.bayes_estimator(normal, prior, costs, assume=[d >= 0, d <= 1]),
    indicator(factor.expr > a1 * (1 - eta) / (a0 * eta)),
    assume=sp.Ne(factor.expr, a1 * (1 - eta) / (a0 * eta)),
    text="That is when P(H₀ | x) > a₁/(a₀ + a₁). Only the products a₀ η and a₁ (1 − η) matter.",
)
bs.claim(
    "Absolute loss gives the 0-1 rule",
    bs.bayes_estimator(normal, prior, bs.losses.absolute(indicator(null))),
    indicator(belief.expr > sp.S.Half),
    assume=sp.Ne(belief.expr, sp.S.Half),
)
bs.claim(
    "Quadratic loss gives the posterior probability",
    bs.bayes_estimator(normal, prior, bs.losses.quadratic(indicator(null))),
    belief,
)
errors = bs.risk(normal, indicator(x < b), bs.losses.zero_one(indicator(null)))
bs.claim("The 0-1 risk under the null is the type I error", errors.subs({theta: 0}), r"1 - \Phi(b)")
bs.claim("Under the alternative it is the type II error", errors.subs({theta: mu}), r"\Phi(b - \mu)")

bs.section("A point null", "We observe x ~ N(θ, σ²). Either θ = 0, with the probability η, or θ ~ N(0, τ²).")
model, point, slab = bs.Normal(x, theta, sd=sigma), bs.atoms(theta, {0: 1}), bs.Normal(theta, 0, sd=tau)
factor = evidence(model, point) / evidence(model, slab)
bs.claim(
    "The Bayes factor of a point null",
    factor,
    r"B_{01} = \sqrt{1 + \tau^2/\sigma^2} \exp\left\{-\frac{x^2 \tau^2}{2 \sigma^2 (\sigma^2 + \tau^2)}\right\}",
    text="It grows without bound with τ, whatever x is.",
)
bs.claim(
    "The posterior probability of a point null",
    bs.probability(null, bs.posterior(model, bs.mixture((eta, point), (1 - eta, slab)))),
    eta * factor / (eta * factor + 1 - eta),
)

bs.section("One-sided hypotheses", "We observe x ~ N(θ, 1), and the null is θ ≤ 0.")
bs.claim(
    "The factor between two half-normal priors",
    evidence(normal, slab.truncate(hi=0)) / evidence(normal, slab.truncate(lo=0)),
    r"\frac{\Phi(-z)}{\Phi(z)}",
    where={"z": x * tau / sp.sqrt(1 + tau**2)},
)
p_value = bs.probability(theta <= 0, bs.posterior(normal, flat))
bs.claim("The p-value is the probability under a flat prior", p_value, r"1 - \Phi(x)")
bs.claim(
    "Its quadratic risk at the boundary",
    bs.risk(normal, p_value, bs.losses.quadratic(indicator(theta <= 0))).subs({theta: 0}),
    sp.Rational(1, 3),
)
bs.claim(
    "The quadratic risk of the two-sided p-value at the null",
    bs.risk(normal, sp.erfc(abs(x) / sp.sqrt(2)), bs.losses.quadratic(indicator(null))).subs({theta: 0}),
    sp.Rational(1, 3),
    text="It is uniform under the null θ = 0 too, but it is the posterior probability of no prior.",
)

bs.section(
    "Improper priors",
    """A flat prior has an arbitrary constant, which passes into the Bayes factor. Spending part of the data removes it.
    We test θ = 0 with the mean x̄ of n observations from N(θ, 1).""",
)
sample = bs.Normal(xbar, theta, precision=n)
raw = evidence(sample, flat, xbar) / evidence(sample, point, xbar)
training = evidence(normal, point) / evidence(normal, flat)
bs.claim(
    "One observation x is a minimal training sample",
    raw * training,
    r"B_{10} = n^{-1/2} e^{n \bar x^2/2} e^{-x^2/2}",
    text="The arithmetic, geometric and median factors average this over the observations.",
)
fraction = bs.Normal(xbar, theta, precision=n * b)
bs.claim(
    "The fractional Bayes factor",
    raw * evidence(fraction, point, xbar) / evidence(fraction, flat, xbar),
    r"B_{10} = \sqrt b \exp\{n (1 - b) \bar x^2/2\}",
    text="The likelihood to the power b takes the place of a training sample.",
)
