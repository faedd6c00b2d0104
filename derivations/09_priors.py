"""Priors from rules.

Information, invariance, entropy and moments each turn a little knowledge into a prior.
"""

import sympy as sp

import bayes_sym as bs

x, x1, x2, p, theta, eta, mu, m1, m2 = sp.symbols("x x1 x2 p theta eta mu m1 m2")
a, b, v, S, sigma, lam = sp.symbols("a b v S sigma lambda", positive=True)
n = sp.Symbol("n", positive=True, integer=True)

bs.section("Fisher information", "It is the mean square of the score, and minus the mean curvature of log f.")
binomial = bs.Binomial(x, n, p)
log_likelihood = x * sp.log(p) + (n - x) * sp.log(1 - p)
bs.claim("The information of a binomial", bs.fisher_information(binomial, p), r"\frac{n}{p (1 - p)}")
bs.claim("From the score", bs.expectation(log_likelihood.diff(p) ** 2, binomial), r"\frac{n}{p (1 - p)}")
bs.claim("From the curvature", bs.expectation(-log_likelihood.diff(p, 2), binomial), r"\frac{n}{p (1 - p)}")

bs.section("Jeffreys' prior", "It is proportional to the square root of the determinant of the information.")
jeffreys = bs.jeffreys_prior(binomial, p)
bs.claim("For a proportion", jeffreys, bs.Beta(p, 0.5, 0.5))
bs.claim("For a Poisson mean", bs.jeffreys_prior(bs.Poisson(x, theta), theta), r"\pi(\theta) \propto \theta^{-1/2}")
bs.claim(
    "For a normal mean and deviation",
    bs.jeffreys_prior(bs.Normal(x, mu, sd=sigma), mu, sigma),
    r"\pi(\mu, \sigma) \propto \frac{1}{\sigma^2}",
)
chance = 1 / (1 + sp.exp(-eta))
bs.claim(
    "It does not depend on the parametrisation",
    bs.jeffreys_prior(bs.Binomial(x, n, chance), eta),
    jeffreys.expr.subs(p, chance) * chance.diff(eta),
    text="The prior for the log odds η is the prior for p, with its Jacobian.",
)

bs.section("Invariant priors", "In a location or a scale family, Jeffreys' prior is the invariant one.")
bs.claim("For a location", bs.jeffreys_prior(bs.Cauchy(x, theta, 1), theta), r"\pi(\theta) \propto 1")
bs.claim("For a scale", bs.jeffreys_prior(bs.Cauchy(x, 0, sigma), sigma), r"\pi(\sigma) \propto 1/\sigma")

bs.section(
    "The Neyman-Scott problem",
    """Each of n pairs has a mean of its own, and all have the deviation σ. With the means integrated out, the
    likelihood is that of S, half the sum of the squared differences. S/n tends to σ², and Jeffreys' estimate to
    half of that.""",
)
y1, y2 = sp.symbols("y1 y2")
two_pairs = (
    bs.Normal(x1, m1, sd=sigma)
    * bs.Normal(x2, m1, sd=sigma)
    * bs.Normal(y1, m2, sd=sigma)
    * bs.Normal(y2, m2, sd=sigma)
)
bs.claim(
    "Each mean adds a power to Jeffreys' prior",
    bs.jeffreys_prior(two_pairs, m1, m2, sigma),
    r"\pi(m_1, m_2, \sigma) \propto \sigma^{-3}",
)
spread, variance = bs.Gamma(S, n / 2, scale=2 * sigma**2), bs.losses.quadratic(sigma**2)
bs.claim(
    "The variance under Jeffreys' prior",
    bs.bayes_estimator(spread, bs.density(sigma ** -(n + 1), (sigma, 0, sp.oo)), variance),
    r"\frac{S}{2n - 2}, \quad n > 1",
)
bs.claim(
    "The variance under the reference prior 1/σ",
    bs.bayes_estimator(spread, bs.density(1 / sigma, (sigma, 0, sp.oo)), variance),
    r"\frac{S}{n - 2}, \quad n > 2",
)

bs.section(
    "Maximum entropy",
    "The law of greatest entropy with given means of some functions is the exponential of a combination of them.",
)
bs.claim(
    "A mean and a variance give the normal",
    bs.density(sp.exp(mu * theta / v - theta**2 / (2 * v)), (theta, -sp.oo, sp.oo)),
    bs.Normal(theta, mu, variance=v),
)
bs.claim(
    "A mean on the half line gives the exponential",
    bs.density(sp.exp(-theta / a), (theta, 0, sp.oo)),
    bs.Exponential(theta, scale=a),
)
bs.claim("A mean on the line gives nothing", bs.density(sp.exp(lam * theta), (theta, -sp.oo, sp.oo)).proper, False)
bs.claim(
    "A median on an interval gives a step function",
    bs.density(sp.Piecewise((3, p < 0.25), (1, True)), (p, 0, 1)).quantile(0.5),
    sp.Rational(1, 4),
    text="On (0, 1), the density that is 3 times as high below 1/4 as above has that median.",
)
die = bs.mass(lam**x, (x, 1, 6))
loaded = die.subs({lam: sp.Rational(str(sp.nsolve(die.mean().expr - 4.5, lam, 1.5)))})
bs.claim(
    "A die with the mean 4.5",
    [bs.probability(sp.Eq(x, face), loaded) for face in range(1, 7)],
    [0.05435, 0.07877, 0.11416, 0.16545, 0.23977, 0.34749],
)

bs.section("Matching moments")
beta = bs.Beta(p, a, b)
[matched] = sp.solve([beta.mean().expr - sp.Rational(7, 10), beta.variance().expr - sp.Rational(1, 10)], dict=True)
bs.claim("The Beta prior with mean 0.7 and variance 0.1", beta.subs(matched), bs.Beta(p, 0.77, 0.33))
