"""Samples and sufficient statistics.

A sample of any size n bears on its parameter through the few statistics that the factorisation of its density shows.
"""

import sympy as sp

import bayes_sym as bs

x, y, s, p, theta, mu, phi = sp.symbols("x y s p theta mu phi")
a, b, sigma, kappa, v = sp.symbols("a b sigma kappa v", positive=True)
n, m, k, r = sp.symbols("n m k r", positive=True, integer=True)
i = sp.Symbol("i", integer=True)

bs.section("Negative binomial counts", "Each count is the number of failures before m successes.")
counts = bs.iid(bs.NegativeBinomial(x, m, p), n)
bs.claim("The posterior", bs.posterior(counts, bs.Beta(p, a, b)), bs.Beta(p, a + n * m, b + counts.sum(x)))
bs.claim("The law of their sum", counts.law_of(counts.sum(x), s), bs.NegativeBinomial(s, n * m, p))
later = bs.iid(bs.NegativeBinomial(y, m, p), r)
bs.claim(
    "Updating in two steps is updating at once",
    bs.posterior(later, bs.posterior(counts, bs.Beta(p, a, b))),
    bs.posterior(counts * later, bs.Beta(p, a, b)),
)

bs.section("A uniform sample", "The sample is uniform between 0 and θ, and θ has a Pareto prior.")
uniform, pareto = bs.iid(bs.Uniform(x, 0, theta), n), bs.Pareto(theta, shape=a, scale=b)
bs.claim("The maximum is sufficient", bs.sufficient_statistic(uniform, theta), uniform.max())
bs.claim("The posterior", bs.posterior(uniform, pareto), bs.Pareto(theta, shape=a + n, scale=sp.Max(b, uniform.max())))
bs.claim(
    "The estimator",
    bs.bayes_estimator(uniform, pareto),
    r"\frac{a + n}{a + n - 1} \max(b, M)",
    where={"M": uniform.max()},
)
bs.claim(
    "The law of the maximum", uniform.law_of(uniform.max(), s), bs.density(n * s ** (n - 1) / theta**n, (s, 0, theta))
)

bs.section("A normal sample", "Both the mean μ and the variance v are unknown. S is the sum of squares about the mean.")
normal = bs.iid(bs.Normal(x, mu, variance=v), n)
mean = normal.mean(x)
squares = normal.sum((x - mean) ** 2)
bs.claim("Two sums are sufficient", bs.sufficient_statistic(normal, mu, v), [normal.sum(x), normal.sum(x**2)])
bs.claim("The law of the mean", normal.law_of(mean, s), bs.Normal(s, mu, variance=v / n))
bs.claim("The law of S/v", normal.law_of(squares / v, s), bs.ChiSquare(s, n - 1), assume=[n > 1])
vague = bs.posterior(normal, bs.density(1 / v, (mu, -sp.oo, sp.oo), (v, 0, sp.oo)))
bs.claim(
    "Under the prior 1/v, the mean is Student",
    vague.marginal(mu).parameters,
    {"df": n - 1, "location": mean, "scale": sp.sqrt(squares / (n * (n - 1)))},
    assume=[n > 1],
)
conjugate = bs.posterior(normal, bs.Normal(mu, theta, variance=v / kappa) * bs.InverseGamma(v, a, scale=b))
bs.claim(
    "Under a normal-inverse-gamma prior, the variance is inverse gamma",
    conjugate.marginal(v),
    bs.InverseGamma(v, a + n / 2, scale=b + squares / 2 + kappa * n * (mean - theta) ** 2 / (2 * (kappa + n))),
)

bs.section("Several categories", "Counts in k categories are multinomial, and their chances have a Dirichlet prior.")
X, P, A, D = map(sp.IndexedBase, "xpad")
multinomial, dirichlet = bs.Multinomial(X, n, P, size=k), bs.Dirichlet(P, A, size=k)
bs.claim("The Dirichlet posterior", bs.posterior(multinomial, dirichlet), bs.Dirichlet(P, A[i] + X[i], size=k))
bs.claim(
    "The estimator of the chances",
    bs.bayes_estimator(multinomial, dirichlet, bs.Loss(sp.Sum((D[i] - P[i]) ** 2, (i, 1, k)), D[i])),
    (A[i] + X[i]) / (n + sp.Sum(A[i], (i, 1, k))),
)
d1, d2 = sp.symbols("d1 d2")
e1, e2 = d1 - P[1], d2 - P[2]
bs.claim(
    "Any positive definite quadratic loss gives the mean",
    bs.bayes_estimator(
        multinomial, dirichlet, bs.Loss((v + b) * e1**2 + 2 * b * e1 * e2 + b * e2**2, d1, d2), assume=[k > 2]
    ),
    [(A[j] + X[j]) / (n + sp.Sum(A[i], (i, 1, k))) for j in (1, 2)],
)

bs.section("An autoregression", "Each x_i is normal about φ times the one before; x_0 is given, and the prior is 1/σ.")
series = bs.plate(bs.Normal(X[i], phi * X[i - 1], sd=sigma), (i, 1, n))
lagged = series.sum(X[i - 1] ** 2)
slope = series.sum(X[i] * X[i - 1]) / lagged
residual = series.sum(X[i] ** 2) - slope**2 * lagged
forecast = bs.predictive(
    series, bs.density(1 / sigma, (phi, -sp.oo, sp.oo), (sigma, 0, sp.oo)), bs.Normal(y, phi * X[n], sd=sigma)
)
bs.claim(
    "The next value is Student",
    forecast,
    bs.Student(y, n - 1, location=slope * X[n], scale=sp.sqrt(residual * (1 + X[n] ** 2 / lagged) / (n - 1))),
    assume=[n > 1, lagged > 0, residual > 0],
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
