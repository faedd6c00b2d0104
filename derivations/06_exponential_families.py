"""Exponential families.

A natural family has the density h(x) exp(θ T(x) − ψ(θ)). The derivatives of the cumulant ψ are the moments of T.
"""

import sympy as sp

import bayes_sym as bs

x, s, theta, theta1, theta2, c = sp.symbols("x s theta theta1 theta2 c")
b, lam = sp.symbols("b lambda", positive=True)
n = sp.Symbol("n", positive=True, integer=True)

bs.section("The Poisson family", "The natural parameter θ is the logarithm of the mean, and h(x) = 1/x!.")
poisson = bs.mass(sp.exp(theta * x) / sp.factorial(x), (x, 0, sp.oo))
bs.claim("Its cumulant is the exponential", poisson, r"\frac{1}{x!} \exp\{\theta x - e^\theta\}")
bs.claim("The mean is the slope of the cumulant", poisson.mean(), r"e^\theta")
bs.claim("The variance is its curvature", poisson.variance(), r"e^\theta")

bs.section("The normal family", "The statistic is (x, x²), and the natural parameter (μ/σ², −1/(2 σ²)).")
kernel = sp.exp(theta1 * x + theta2 * x**2)
bs.claim(
    "The natural parameter space", bs.density(kernel, (x, -sp.oo, sp.oo), assume=sp.Ne(theta2, 0)).proper, theta2 < 0
)
normal = bs.density(kernel, (x, -sp.oo, sp.oo), assume=theta2 < 0)
psi = -(theta1**2) / (4 * theta2) + sp.log(-sp.pi / theta2) / 2
bs.claim("The normal cumulant", normal, kernel * sp.exp(-psi))
statistic = sp.Matrix([x, x**2])
gradient, hessian = sp.Matrix([psi.diff(theta1), psi.diff(theta2)]), sp.hessian(psi, (theta1, theta2))
bs.claim("The mean of the statistic is the gradient", bs.expectation(statistic, normal), gradient)
centred = statistic - gradient
bs.claim("Its covariance is the Hessian", bs.expectation(centred * centred.T, normal), hessian)
model = bs.density(kernel * sp.exp(-psi), (x, -sp.oo, sp.oo), assume=theta2 < 0)
bs.claim("So is the information", bs.fisher_information(model, theta1, theta2), hessian)

bs.section("The Dirichlet family", "The statistic is the logarithm of each chance.")
chances, weights = sp.symbols("p1:4"), sp.symbols("a1:4", positive=True)
cumulant = sum(map(sp.loggamma, weights)) - sp.loggamma(sum(weights))
bs.claim(
    "The mean logarithm of a chance",
    bs.expectation(sp.log(chances[0]), bs.Dirichlet(chances, weights)),
    cumulant.diff(weights[0]),
)

bs.section(
    "The conjugate prior",
    """The prior exp(θ c − λ ψ(θ)) acts as λ observations with the sum c. Take a Bernoulli family, ψ(θ) = log(1 +
    exp θ).""",
)
psi = sp.log(1 + sp.exp(theta))
line = (theta, -sp.oo, sp.oo)
bs.claim(
    "It is proper when c/λ is inside the support",
    bs.density(sp.exp(theta * c - lam * psi), line).proper,
    (c > 0) & (c < lam),
)
conjugate = bs.density(sp.exp(theta * c - lam * psi), line, assume=[c > 0, c < lam])
posterior = bs.posterior(bs.Binomial(s, n, psi.diff(theta)), conjugate)
bs.claim("A sample adds its sum and its size", posterior, sp.exp(theta * (c + s) - (lam + n) * psi), proportional=True)
bs.claim("The posterior mean is linear", bs.expectation(psi.diff(theta), posterior), r"\frac{c + s}{\lambda + n}")

bs.section(
    "The posterior mean from the marginal",
    "For any prior, E[θ | x] = (log m)′(x) − (log h)′(x), where m is the marginal. For N(θ, 1), (log h)′(x) = −x.",
)
model, prior = bs.Normal(x, theta, sd=1), bs.Exponential(theta, rate=b)
bs.claim(
    "Under an exponential prior",
    bs.bayes_estimator(model, prior),
    sp.log(bs.marginal(model, prior).expr).diff(x) + x,
)
