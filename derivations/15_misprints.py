"""Misprints.

Each of these formulas stands in lecture notes in circulation. Each is refuted, and its correction is accepted.
"""

import sympy as sp

import bayes_sym as bs

x, x1, x2, p, t, theta, phi, mu, d = sp.symbols("x x1 x2 p t theta phi mu d")
a, b, nu, v, sigma = sp.symbols("a b nu v sigma", positive=True)
n, m = sp.symbols("n m", positive=True, integer=True)
binomial, beta, loss = bs.Binomial(x, n, p), bs.Beta(p, a, b), bs.Loss((p - d) ** 2, d)

bs.section("Estimators and risks")
bs.misprint(
    "The bias of the binomial estimator",
    bs.risk(binomial, bs.bayes_estimator(binomial, beta, loss), loss),
    r"\frac{npq + (ap - bp)^2}{(a + b + n)^2}",
    correct=r"\frac{npq + (aq - bp)^2}{(a + b + n)^2}",
    where={"q": 1 - p},
)
bs.misprint(
    "A Gamma scale under the invariant loss",
    bs.bayes_estimator(
        bs.Gamma(x, nu, rate=theta), bs.Gamma(theta, a, rate=b), bs.Loss(theta**2 * (d - 1 / theta) ** 2, d)
    ),
    r"\frac{b + x}{a + \nu - 1}",
    correct=r"\frac{b + x}{a + \nu + 1}",
)
bs.misprint(
    "Haldane's mode",
    bs.map_estimator(binomial, bs.density(1 / (p * (1 - p)), (p, 0, 1)), assume=n > 2),
    r"\max\left(\frac{x - 1}{n - 1}, 0\right)",
    correct=r"\max\left(\frac{x - 1}{n - 2}, 0\right)",
    assume=[x > 0, x < n],
)
bs.misprint(
    "Jeffreys' mode",
    bs.map_estimator(binomial, bs.Beta(p, 0.5, 0.5), assume=n > 2),
    r"\max\left(\frac{x - 1/2}{n - 1}, 0\right)",
    correct=r"\min\left(\max\left(\frac{x - 1/2}{n - 1}, 0\right), 1\right)",
    text="It is wrong only at x = n, where it exceeds 1.",
)
counts = bs.iid(bs.NegativeBinomial(x, m, p), n)
bs.misprint(
    "The mean after n negative binomial counts with the sum s",
    bs.bayes_estimator(counts, beta),
    r"\frac{a + nm}{b + s}",
    correct=r"\frac{a + nm}{a + b + nm + s}",
    where={"s": counts.sum(x)},
)

bs.section("Families and priors")
normal = bs.Normal(x, mu, sd=sigma)
family = bs.exponential_family(normal, mu, sigma)
bs.misprint(
    "The natural parameter of a normal mean",
    family.natural_parameter[0],
    r"\frac{\mu}{\sigma}",
    correct=r"\frac{\mu}{\sigma^2}",
    text="It is the coefficient of x in the logarithm of the density.",
)
curvature = bs.expectation(sp.log(normal.expr).diff(mu, 2), normal)
bs.misprint("The sign of the information", bs.fisher_information(normal, mu), curvature, correct=-curvature)
hessian = sp.hessian(family.cumulant.expr, family.eta)
bs.misprint(
    "Jeffreys' prior in a natural family",
    bs.jeffreys_prior(family.law, *family.eta),
    sp.sqrt(hessian[0, 0] * hessian[1, 1]),
    correct=sp.sqrt(hessian.det()),
    proportional=True,
    text="The product of the cumulant's second derivatives is not their determinant, as the normal family shows.",
)
X, i = sp.IndexedBase("x"), sp.Symbol("i", integer=True)
series = bs.plate(bs.Normal(X[i], phi * X[i - 1], sd=sigma), (i, 1, n))
bs.misprint(
    "The density of an autoregression",
    series,
    sp.exp(-series.sum(X[i] - phi * X[i - 1]) / (2 * sigma**2)) / (sigma * sp.sqrt(2 * sp.pi)) ** n,
    correct=sp.exp(-series.sum((X[i] - phi * X[i - 1]) ** 2) / (2 * sigma**2)) / (sigma * sp.sqrt(2 * sp.pi)) ** n,
    text="The residual must be squared.",
)
bs.misprint(
    "A pair with its mean integrated out",
    bs.marginal(bs.Normal(x1, mu, sd=sigma) * bs.Normal(x2, mu, sd=sigma), bs.density(1, (mu, -sp.oo, sp.oo))),
    r"\frac{1}{2 \sigma \sqrt{2\pi}} \exp\left\{-\frac{(x_1 - x_2)^2}{4 \sigma^2}\right\}",
    correct=r"\frac{1}{2 \sigma \sqrt{\pi}} \exp\left\{-\frac{(x_1 - x_2)^2}{4 \sigma^2}\right\}",
)

bs.section("Approximations")
node = sp.sqrt(sp.Rational(3, 2))
bs.misprint(
    "A Gauss-Hermite weight",
    sp.sqrt(sp.pi) * bs.expectation(t * (t + node) / (2 * node**2), bs.Normal(t, 0, variance=0.5)),
    r"\frac{2^{n - 1} n! \sqrt n}{n^2 H^2}",
    correct=r"\frac{2^{n - 1} n! \sqrt\pi}{n^2 H^2}",
    where={"n": 3, "H": sp.hermite(2, node)},
    text="""A weight is the integral, against exp(−t²), of the polynomial that is 1 at its node and 0 at the others.
    Here n = 3, the node is the greatest, and H is the Hermite polynomial of degree n − 1 there.""",
)
h3 = sp.Symbol("h3")
bs.misprint(
    "The third-derivative term of Laplace's expansion",
    2 * bs.expectation(b * (h3 * t**3 / 6) ** 2 / 2, bs.Normal(t, 0, variance=v)),
    r"\frac{5 b h_3^2 v}{12}",
    correct=r"\frac{5 b h_3^2 v^3}{12}",
)
