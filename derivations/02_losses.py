"""The loss decides the estimator.

One posterior gives its mean, a weighted mean, a quantile or a root, according to what an error costs.
"""

import sympy as sp

import bayes_sym as bs

x, theta, d, T = sp.symbols("x theta d T")
a, b, c, nu, k1, k2 = sp.symbols("a b c nu k1 k2", positive=True)
k, n, r = sp.symbols("k n r", positive=True, integer=True)
prior = bs.Gamma(theta, a, rate=b)

bs.section("Weighted quadratic loss", "We estimate the scale 1/θ of a Gamma observation of shape ν and rate θ.")
model = bs.Gamma(x, nu, rate=theta)
plain, invariant = bs.Loss((d - 1 / theta) ** 2, d), bs.Loss(theta**2 * (d - 1 / theta) ** 2, d)
bs.claim(
    "The scale under quadratic loss",
    bs.bayes_estimator(model, prior, plain),
    r"\frac{b + x}{a + \nu - 1}, \quad a + \nu > 1",
)
estimator, posterior = bs.bayes_estimator(model, prior, invariant), bs.posterior(model, prior)
bs.claim("The scale under an invariant loss", estimator, r"\frac{b + x}{a + \nu + 1}")
bs.claim(
    "The estimator is a weighted mean",
    bs.expectation(theta, posterior) / bs.expectation(theta**2, posterior),
    estimator,
    text="Under the weight w(θ) = θ² the estimator of g(θ) = 1/θ is E[w g]/E[w].",
)
bs.claim("The weight can be moved into the prior", bs.bayes_estimator(model, prior.weight(theta**2), plain), estimator)

bs.section("Losses that grow linearly", "We observe x, uniform between 0 and θ, and θ has a Pareto prior.")
uniform, pareto = bs.Uniform(x, 0, theta), bs.Pareto(theta, shape=a, scale=b)
bs.claim(
    "Absolute loss gives the median",
    bs.bayes_estimator(uniform, pareto, bs.losses.absolute(theta)),
    r"2^{1/(a + 1)} \max(b, x)",
)
two_slopes = bs.bayes_estimator(uniform, pareto, bs.losses.two_slope(theta, over=k1, under=k2))
bs.claim(
    "Two slopes give a quantile",
    two_slopes,
    r"\left(\frac{k_1 + k_2}{k_1}\right)^{1/(a + 1)} \max(b, x)",
    text="A unit of overestimate costs k₁, and a unit of underestimate k₂.",
)
bs.claim("Its level is the share of the second slope", bs.posterior(uniform, pareto).cdf(two_slopes), k2 / (k1 + k2))
bs.claim(
    "Huber's loss gives a root",
    bs.bayes_estimator(bs.Poisson(x, theta), bs.Gamma(theta, 2, rate=1), bs.losses.huber(theta, 1), data=3),
    "2.37859371",
    text="After 3 events under a Gamma(2, 1) prior it lies between the median, 2.335, and the mean, 2.5.",
)

bs.section(
    "Lifetimes under LINEX loss",
    "n exponential lifetimes of rate θ are watched until the r-th failure. T is the total time on test.",
)
test, t0 = bs.iid(bs.Exponential(x, rate=theta), n).censor(failures=r), sp.Symbol("t0", positive=True)
bs.claim("The total time on test", test.law_of(test.time_on_test, T), bs.Gamma(T, r, rate=theta))
bs.claim("The posterior", bs.posterior(test, prior), bs.Gamma(theta, a + r, rate=b + test.time_on_test))
reliability = bs.bayes_estimator(test, prior, bs.losses.linex(sp.exp(-theta * t0), c), data=[0.5, 0.75, 1, 1.25, 1.625])
reliability = reliability.subs({a: 2.5, b: 2, n: 8, t0: 1, c: 2})
bs.claim(
    "The chance of surviving one unit of time",
    reliability,
    "0.534877910635",
    text="Five of eight have failed, and T = 10. With a = 2.5 and b = 2, a + r = 7.5 and b + T = 12; c is 2.",
)
series = sp.Sum((-2) ** k / sp.factorial(k) * (1 + k / 12) ** -7.5, (k, 1, sp.oo))
bs.claim("The same chance as a series", reliability, -sp.log(1 + series) / 2)
likeliest = bs.mle(test, theta)
bs.claim("The maximum likelihood estimator", likeliest, r"\frac{r}{T}", where={"T": test.time_on_test})
bs.claim("Its risk is infinite", bs.risk(test, likeliest, bs.losses.linex(theta, c)), sp.oo)
