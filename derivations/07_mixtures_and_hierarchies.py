"""Mixtures and hierarchies.

A prior may be built from other priors: by choosing among them, or by giving its own parameter a prior or an estimate.
"""

import sympy as sp

import bayes_sym as bs

x, p, theta, gamma, w = sp.symbols("x p theta gamma w")
i, X, Theta = sp.Symbol("i", integer=True), sp.IndexedBase("x"), sp.IndexedBase("theta")
a1, b1, a2, b2, sigma, tau, omega, u = sp.symbols("a1 b1 a2 b2 sigma tau omega u", positive=True)
n = sp.Symbol("n", positive=True, integer=True)

bs.section("A mixture of conjugate priors", "Each component is updated, and its weight is multiplied by its marginal.")
model = bs.Binomial(x, n, p)
prior = bs.mixture((w, bs.Beta(p, a1, b1)), (1 - w, bs.Beta(p, a2, b2)))
first = w * sp.beta(a1 + x, b1 + n - x) / sp.beta(a1, b1)
second = (1 - w) * sp.beta(a2 + x, b2 + n - x) / sp.beta(a2, b2)
weight = first / (first + second)
bs.claim(
    "The posterior is a mixture",
    bs.posterior(model, prior),
    weight * bs.Beta(p, a1 + x, b1 + n - x).expr + (1 - weight) * bs.Beta(p, a2 + x, b2 + n - x).expr,
)
bs.claim(
    "The estimator is a weighted average",
    bs.bayes_estimator(model, prior),
    r"v \frac{a_1 + x}{a_1 + b_1 + n} + (1 - v) \frac{a_2 + x}{a_2 + b_2 + n}",
    where={"v": weight},
)

spike = bs.mixture((w, bs.atoms(theta, {0: 1})), (1 - w, bs.Normal(theta, 0, variance=u)))
at_zero, elsewhere = w * sp.exp(-(x**2) / 2), (1 - w) * sp.exp(-(x**2) / (2 * (1 + u))) / sp.sqrt(1 + u)
bs.claim(
    "A point mass is a component like any other",
    bs.probability(sp.Eq(theta, 0), bs.posterior(bs.Normal(x, theta, sd=1), spike)),
    at_zero / (at_zero + elsewhere),
    text="Here x ~ N(θ, 1), and θ is 0 with chance w and otherwise N(0, u).",
)

bs.section("A normal hierarchy", "We observe x ~ N(θ, σ²), where θ ~ N(γ, τ²).")
observation, level = bs.Normal(x, theta, sd=sigma), bs.Normal(theta, gamma, sd=tau)
bs.claim(
    "With the hyperparameter fixed",
    bs.bayes_estimator(observation, level),
    r"\frac{\gamma \sigma^2 + x \tau^2}{\sigma^2 + \tau^2}",
)
hierarchy = level * bs.Normal(gamma, 0, sd=omega)
bs.claim(
    "The prior that a hierarchy implies",
    hierarchy.marginal(theta),
    bs.Normal(theta, 0, variance=tau**2 + omega**2),
    text="Now let γ ~ N(0, ω²).",
)
bs.claim(
    "With a prior on the hyperparameter",
    bs.bayes_estimator(observation, hierarchy, bs.losses.quadratic(theta)),
    r"\frac{x (\tau^2 + \omega^2)}{\sigma^2 + \tau^2 + \omega^2}",
)

bs.section("Empirical Bayes", "The hyperparameter is fitted instead: it maximises the marginal likelihood.")
fitted = bs.empirical_bayes(observation, bs.Normal(theta, 0, variance=u), solve_for=[u])
bs.claim(
    "The fitted variance",
    fitted.solution,
    {u: sp.Max(0, x**2 - sigma**2)},
    text="The prior is N(0, u). Where u is 0 it is a point mass.",
)
bs.claim(
    "The estimator under the fitted prior",
    bs.bayes_estimator(observation, fitted),
    sp.Piecewise((x - sigma**2 / x, x**2 > sigma**2), (0, True)),
)
counts, rates = bs.plate(bs.Poisson(X[i], Theta[i]), (i, 1, n)), bs.plate(bs.Gamma(Theta[i], a1, rate=b1), (i, 1, n))
bs.claim(
    "Counts that each have their own rate are shrunk towards their mean",
    bs.bayes_estimator(counts, bs.empirical_bayes(counts, rates, solve_for=[b1])),
    (a1 + X[i]) * counts.mean() / (a1 + counts.mean()),
    text="The rates are Gamma(a₁, b₁), and b₁ is fitted.",
)
