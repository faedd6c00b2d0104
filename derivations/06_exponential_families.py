"""Exponential families.

A natural family has the density h(x) exp(η T(x) − ψ(η)). The derivatives of the cumulant ψ are the moments of T.
"""

import sympy as sp

import bayes_sym as bs

x, p, theta, mu, eta, eta1, eta2, c = sp.symbols("x p theta mu eta eta1 eta2 c")
a, b, sigma = sp.symbols("a b sigma", positive=True)
lam = sp.Symbol("lambda")
n = sp.Symbol("n", positive=True, integer=True)

bs.section("The Poisson family", "Collect the logarithm of the mass function by functions of x.")
poisson = bs.exponential_family(bs.Poisson(x, theta), theta)
bs.claim("The natural parameter is the logarithm of the mean", poisson.natural_parameter, r"\log \theta")
bs.claim("The statistic", poisson.statistic, x)
bs.claim("The base measure", poisson.base_measure, r"\frac{1}{x!}")
bs.claim("The cumulant is the exponential", poisson.cumulant, r"e^\eta")
bs.claim("It is finite everywhere", poisson.natural_space, True)
bs.claim("So the family is regular and minimal", poisson.regular and poisson.minimal, True)
bs.claim("The slope of the cumulant is the mean", poisson.mean(), bs.expectation(x, poisson.law))
bs.claim("Its curvature is the variance", poisson.covariance(), poisson.law.variance())

bs.section("The normal family")
normal = bs.exponential_family(bs.Normal(x, mu, sd=sigma), mu, sigma)
bs.claim("The statistic", normal.statistic, [x, x**2])
bs.claim("The natural parameter", normal.natural_parameter, [mu / sigma**2, -1 / (2 * sigma**2)])
bs.claim("The cumulant", normal.cumulant, -(eta1**2) / (4 * eta2) - sp.log(-2 * eta2) / 2)
bs.claim("The natural parameter space", normal.natural_space, eta2 < 0)
bs.claim("It is open, so the family is regular", normal.regular, True)
statistic = sp.Matrix([x, x**2])
bs.claim("The gradient is the mean of the statistic", normal.mean(), bs.expectation(statistic, normal.law))
centred = statistic - normal.mean().expr
bs.claim("The Hessian is its covariance", normal.covariance(), bs.expectation(centred * centred.T, normal.law))
bs.claim("In the usual parameters", normal.mean().subs(normal.parametrisation), [mu, mu**2 + sigma**2])
bs.claim(
    "With a deviation equal to its mean, the family is curved",
    bs.exponential_family(bs.Normal(x, sigma, sd=sigma), sigma).curved,
    True,
)
bs.claim(
    "The inverse Gaussian is not regular: its space has an edge",
    bs.exponential_family(bs.InverseGaussian(x, a, b), a, b).natural_space,
    (eta1 <= 0) & (eta2 < 0),
)

bs.section("The Dirichlet family", "The statistic is the logarithm of each chance.")
chances, weights = sp.symbols("p1:4"), sp.symbols("a1:4", positive=True)
dirichlet = bs.exponential_family(bs.Dirichlet(chances, weights), *weights)
bs.claim("The natural parameter", dirichlet.natural_parameter, list(weights))
bs.claim("The cumulant", dirichlet.cumulant, sum(map(sp.loggamma, dirichlet.eta)) - sp.loggamma(sum(dirichlet.eta)))
bs.claim("The natural parameter space", dirichlet.natural_space, sp.And(*(each > 0 for each in dirichlet.eta)))
bs.claim(
    "The mean logarithm of a chance",
    dirichlet.mean()[0],
    bs.expectation(sp.log(chances[0]), dirichlet.law),
)

bs.section(
    "The conjugate prior",
    """The prior exp(c η − λ ψ(η)) acts as λ observations with the sum c. It is proper when λ > 0 and c/λ is inside
    the convex support, which for a Bernoulli family is (0, 1).""",
)
bernoulli = bs.exponential_family(bs.Bernoulli(x, p), p)
conjugate, psi = bernoulli.conjugate_prior(), bernoulli.cumulant.expr
bs.claim("When it is proper", conjugate.proper, (c > 0) & (c < lam))
bs.claim("For a Poisson family the support is (0, ∞)", poisson.conjugate_prior().proper, (c > 0) & (lam > 0))
inside = [c > 0, c < lam]
bs.claim(
    "An observation updates it to (c + x, λ + 1)",
    bs.posterior(bernoulli.law, conjugate, assume=inside),
    sp.exp((c + x) * eta - (lam + 1) * psi),
    proportional=True,
)
trials = bs.iid(bernoulli.law, n)
bs.claim(
    "After a sample, the posterior mean of ∇ψ is linear",
    bs.expectation(bernoulli.mean().expr, bs.posterior(trials, conjugate, assume=inside)),
    (c + trials.sum(x)) / (lam + n),
)
counts = bs.iid(poisson.law, n)
bs.claim(
    "So it is for Poisson counts",
    bs.expectation(poisson.mean().expr, bs.posterior(counts, poisson.conjugate_prior(), assume=[c > 0, lam > 0])),
    (c + counts.sum(x)) / (lam + n),
)

bs.section("Conjugate priors in the usual parameters")
bs.claim("For a proportion", bs.conjugate_prior(bs.Binomial(x, n, p), p, names=[a, b]), bs.Beta(p, a, b))
bs.claim(
    "For a Poisson mean", bs.conjugate_prior(bs.Poisson(x, theta), theta, names=[a, b]), bs.Gamma(theta, a, rate=b)
)
bs.claim(
    "For the end of a uniform law, which is no exponential family",
    bs.conjugate_prior(bs.Uniform(x, 0, theta), theta, names=[a, b]),
    bs.Pareto(theta, shape=a, scale=b),
)

bs.section(
    "The posterior mean from the marginal",
    "For any prior, E[η | x] = (log m)′(x) − (log h)′(x), where m is the marginal and h the base measure.",
)
shifted = bs.exponential_family(bs.Normal(x, mu, sd=1), mu)
waiting = bs.exponential_family(bs.Exponential(x, rate=theta), theta)
for name, family, prior in [
    ("A normal mean under an exponential prior", shifted, bs.Exponential(eta, rate=b)),
    ("Minus an exponential rate under a uniform prior", waiting, bs.Uniform(eta, -b, 0)),
]:
    bs.claim(
        name,
        bs.bayes_estimator(family.law, prior),
        sp.log(bs.marginal(family.law, prior).expr).diff(x) - sp.log(family.base_measure.expr).diff(x),
    )
