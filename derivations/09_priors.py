"""Priors from rules.

Information, invariance, entropy and moments each turn a little knowledge into a prior.
"""

import sympy as sp

import bayes_sym as bs

x, p, theta, eta, mu = sp.symbols("x p theta eta mu")
a, v, sigma = sp.symbols("a v sigma", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
i, k = sp.symbols("i k", integer=True)

bs.section("Fisher information", "It is the mean square of the score, and minus the mean curvature of log f.")
binomial = bs.Binomial(x, n, p)
log_likelihood = x * sp.log(p) + (n - x) * sp.log(1 - p)
bs.claim("The information of a binomial", bs.fisher_information(binomial, p), r"\frac{n}{p (1 - p)}")
bs.claim("From the score", bs.expectation(log_likelihood.diff(p) ** 2, binomial), r"\frac{n}{p (1 - p)}")
bs.claim("From the curvature", bs.expectation(-log_likelihood.diff(p, 2), binomial), r"\frac{n}{p (1 - p)}")
normal = bs.Normal(x, mu, sd=sigma)
bs.claim("It adds up over a sample", bs.fisher_information(bs.iid(normal, n), mu, sigma), sp.diag(n, 2 * n) / sigma**2)
natural = bs.exponential_family(normal, mu, sigma)
bs.claim(
    "In a natural family it is the Hessian of the cumulant",
    bs.fisher_information(natural.law, *natural.eta),
    natural.covariance(),
)

bs.section("Jeffreys' prior", "It is proportional to the square root of the determinant of the information.")
jeffreys = bs.jeffreys_prior(binomial, p)
bs.claim("For a proportion", jeffreys, bs.Beta(p, 0.5, 0.5))
bs.claim("For a Poisson mean", bs.jeffreys_prior(bs.Poisson(x, theta), theta), r"\pi(\theta) \propto \theta^{-1/2}")
bs.claim(
    "For a normal mean and deviation",
    bs.jeffreys_prior(normal, mu, sigma),
    r"\pi(\mu, \sigma) \propto \frac{1}{\sigma^2}",
)
chance = 1 / (1 + sp.exp(-eta))
bs.claim(
    "It does not depend on the parametrisation",
    bs.jeffreys_prior(bs.Binomial(x, n, chance), eta),
    jeffreys.expr.subs(p, chance) * chance.diff(eta),
    text="The prior for the log odds η is the prior for p, with its Jacobian.",
)

bs.section("Invariant priors", "A prior that shifts or scalings leave alone is a Haar measure of their group.")
bs.claim("For a location", bs.invariant_prior(bs.Cauchy(x, theta, 1), theta), r"\pi(\theta) \propto 1")
bs.claim("For a scale", bs.invariant_prior(bs.Cauchy(x, 0, sigma), sigma), r"\pi(\sigma) \propto 1/\sigma")
bs.claim(
    "For the end of a uniform law", bs.invariant_prior(bs.Uniform(x, 0, theta), theta), r"\pi(\theta) \propto 1/\theta"
)
bs.claim(
    "For both, the right Haar measure", bs.invariant_prior(normal, mu, sigma), r"\pi(\mu, \sigma) \propto 1/\sigma"
)
bs.claim(
    "The left one is Jeffreys' prior",
    bs.invariant_prior(normal, mu, sigma, haar="left"),
    bs.jeffreys_prior(normal, mu, sigma),
)

bs.section("Reference priors", "The parameter of interest comes first, and each later one is given the earlier.")
bs.claim("For a normal mean", bs.reference_prior(normal, mu, sigma), r"\pi(\mu, \sigma) \propto 1/\sigma")
bs.claim("For its deviation", bs.reference_prior(normal, sigma, mu), r"\pi(\sigma, \mu) \propto 1/\sigma")
bs.claim(
    "For the mean in units of the deviation",
    bs.reference_prior(bs.Normal(x, theta * sigma, sd=sigma), theta, sigma),
    r"\pi(\theta, \sigma) \propto \frac{1}{\sigma \sqrt{2 + \theta^2}}",
)

bs.section(
    "The Neyman-Scott problem",
    """Each of n pairs has a mean of its own, and all have the deviation σ. S is half the sum of the squared
    differences. S/n tends to σ², and Jeffreys' estimate to half of that.""",
)
first, second, means = map(sp.IndexedBase, "xym")
pairs = bs.plate(bs.Normal(first[i], means[i], sd=sigma) * bs.Normal(second[i], means[i], sd=sigma), (i, 1, n))
S, variance = pairs.sum((first[i] - second[i]) ** 2) / 2, bs.losses.quadratic(sigma**2)
jeffreys, reference = bs.jeffreys_prior(pairs, means[i], sigma), bs.reference_prior(pairs, sigma, means[i])
bs.claim("Each mean adds a power to Jeffreys' prior", jeffreys, sigma ** -(n + 1))
bs.claim("The reference prior has none of them", reference, 1 / sigma)
estimate = bs.bayes_estimator(pairs, jeffreys, variance)
bs.claim("The variance under Jeffreys' prior", estimate, S / (2 * n - 2), assume=[n > 1, S > 0])
bs.claim(
    "Its mean tends to half the variance",
    bs.expectation(estimate.expr, pairs, assume=n > 1).asymptotic(n, 0),
    sigma**2 / 2,
)
bs.claim(
    "The variance under the reference prior",
    bs.bayes_estimator(pairs, reference, variance),
    S / (n - 2),
    assume=[n > 2, S > 0],
)

bs.section(
    "Maximum entropy",
    "The law of greatest entropy with given means of some functions is the exponential of a combination of them.",
)
line = (theta, -sp.oo, sp.oo)
bs.claim(
    "A mean and a variance give the normal",
    bs.maxent_prior(line, {theta: mu, (theta - mu) ** 2: v}),
    bs.Normal(theta, mu, variance=v),
)
bs.claim(
    "A mean on the half line gives the exponential",
    bs.maxent_prior((theta, 0, sp.oo), {theta: a}),
    bs.Exponential(theta, scale=a),
)
try:
    exists = bool(bs.maxent_prior(line, {theta: mu}))
except bs.UndefinedError:
    exists = False
bs.claim("A mean alone on the line gives nothing", exists, False)
bs.claim(
    "Against a normal base, it shifts the base",
    bs.maxent_prior(line, {theta: mu}, base=bs.Normal(theta, 0, sd=1)),
    bs.Normal(theta, mu, sd=1),
)
bs.claim(
    "Quantiles on an interval give a step function",
    bs.maxent_prior((p, 0, 1), quantiles={0.5: 0.25, 0.75: 0.5}),
    sp.Piecewise((2, p < 0.25), (1, p < 0.5), (0.5, True)),
)
die = bs.maxent_prior((k, 1, 6), {k: 4.5})
bs.claim(
    "A die with the mean 4.5",
    [bs.probability(sp.Eq(k, face), die) for face in range(1, 7)],
    [0.05435, 0.07877, 0.11416, 0.16545, 0.23977, 0.34749],
)

bs.section("Matching moments")
bs.claim(
    "The Beta prior with mean 0.7 and variance 0.1",
    bs.elicit(bs.Beta(p, *sp.symbols("alpha beta")), mean=0.7, variance=0.1),
    bs.Beta(p, 0.77, 0.33),
)
