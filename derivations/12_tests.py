"""Tests and Bayes factors.

A test is an estimator of the indicator of a hypothesis, and a Bayes factor is a ratio of marginals.
"""

import sympy as sp

import bayes_sym as bs

x, theta, eta = sp.symbols("x theta eta")
a0, a1, b, c, mu, nu, sigma, tau = sp.symbols("a0 a1 b c mu nu sigma tau", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
normal, flat = bs.Normal(x, theta, sd=1), bs.density(1, (theta, -sp.oo, sp.oo))


def indicator(event):
    return sp.Piecewise((1, event), (0, True))


def at(value):
    return bs.atoms(theta, {value: 1})


bs.section(
    "Two simple hypotheses",
    """We observe x ~ N(θ, 1). The null θ = 0 has the prior probability η, and otherwise θ = μ. The decision 1 accepts
    the null. A false rejection costs a₀, and a false acceptance a₁.""",
)
prior, null = bs.atoms(theta, {0: eta, mu: 1 - eta}), sp.Eq(theta, 0)
factor = bs.bayes_factor((normal, at(0)), (normal, at(mu)))
test = bs.bayes_test(normal, prior, null, a0, a1)
belief = test.probability
bs.claim("The Bayes factor is the likelihood ratio", factor, r"B_{01} = \exp\{\mu^2/2 - \mu x\}")
bs.claim("The posterior odds are the prior odds times it", belief / (1 - belief), eta / (1 - eta) * factor)
[threshold] = test.thresholds
bs.claim("The test accepts below a threshold", test, indicator(x < threshold.expr))
bs.claim("The threshold", threshold, mu / 2 + sp.log(a0 * eta / (a1 * (1 - eta))) / mu)
bs.claim("That is when the null's probability exceeds", belief.subs({x: threshold}), a1 / (a0 + a1))
bs.claim("Or when the factor exceeds", factor.subs({x: threshold}), a1 * (1 - eta) / (a0 * eta))
bs.claim(
    "The losses can be moved into the prior",
    bs.bayes_test(normal, bs.atoms(theta, {0: a0 * eta, mu: a1 * (1 - eta)}), null).thresholds[0],
    threshold,
)
even = bs.bayes_test(normal, prior, null)
bs.claim(
    "Absolute loss gives the 0-1 rule",
    bs.bayes_estimator(normal, prior, bs.losses.absolute(indicator(null))),
    even,
    assume=sp.Ne(belief.expr, sp.S.Half),
)
bs.claim(
    "Quadratic loss gives the posterior probability",
    bs.bayes_estimator(normal, prior, bs.losses.quadratic(indicator(null))),
    belief,
)
errors, cut = bs.risk(normal, even, bs.losses.zero_one(indicator(null))), {"k": even.thresholds[0]}
bs.claim("The type I error, at the threshold k", even.type_I, r"1 - \Phi(k)", where=cut)
bs.claim("The type II error", even.average_type_II, r"\Phi(k - \mu)", where=cut)
bs.claim("The 0-1 risk under the null is the type I error", errors.subs({theta: 0}), even.average_type_I)
bs.claim("Under the alternative it is the type II error", errors.subs({theta: mu}), even.average_type_II)

bs.section("Composite hypotheses", "We observe x ~ N(θ, 1). H₀ is θ = 0, H₁ is θ ~ N(0, τ²), and H₂ is θ ~ N(0, ν²).")
slab = bs.Normal(theta, 0, sd=tau)
h0, h1, h2 = (normal, at(0)), (normal, slab), (normal, bs.Normal(theta, 0, sd=nu))
bs.claim(
    "The factor is a ratio of marginals",
    bs.bayes_factor(h1, h2),
    r"\sqrt{\frac{1 + \nu^2}{1 + \tau^2}} \exp\left\{\frac{x^2}{2 (1 + \nu^2)} - \frac{x^2}{2 (1 + \tau^2)}\right\}",
)
bs.claim("Factors chain: B₁₂ = B₁₀ B₀₂", bs.bayes_factor(h1, h2), bs.bayes_factor(h0, h1).B10 * bs.bayes_factor(h0, h2))
bs.claim(
    "The posterior probability of one model among three",
    bs.model_probabilities([h0, h1, h2])[0],
    1 / (1 + bs.bayes_factor(h1, h0) + bs.bayes_factor(h2, h0)),
)
bs.claim(
    "A one-sided factor, between two half-normal priors",
    bs.bayes_factor((normal, slab.truncate(hi=0)), (normal, slab.truncate(lo=0))),
    r"\frac{\Phi(-z)}{\Phi(z)}",
    where={"z": x * tau / sp.sqrt(1 + tau**2)},
)
readings = [bs.bayes_factor(h0, h1).subs({tau: 1, x: value}) for value in (2, 3, 4, 5)]
bs.claim(
    "Jeffreys' scale reads log₁₀ B₁₀",
    [reading.B10.log10 for reading in readings],
    [0.2838, 0.8266, 1.5867, 2.5638],
    text="With τ = 1 and x = 2, 3, 4 and 5, the evidence against H₀ is "
    + ", ".join(reading.evidence.strength for reading in readings)
    + ". The words change at 1/2, 1 and 2.",
)

bs.section("A point null", "We observe x ~ N(θ, σ²). Either θ = 0, with the probability η, or θ ~ N(0, τ²).")
model = bs.Normal(x, theta, sd=sigma)
factor = bs.bayes_factor((model, at(0)), (model, slab))
test = bs.bayes_test(model, bs.mixture((eta, at(0)), (1 - eta, slab)), null)
bs.claim(
    "The Bayes factor of a point null",
    factor,
    r"B_{01} = \sqrt{1 + \tau^2/\sigma^2} \exp\left\{-\frac{x^2 \tau^2}{2 \sigma^2 (\sigma^2 + \tau^2)}\right\}",
)
bs.claim(
    "The posterior probability of a point null",
    test.probability,
    r"\frac{\eta f}{\eta f + (1 - \eta) m}",
    where={"f": model.expr.subs(theta, 0), "m": bs.marginal(model, slab).expr},
)
bs.claim(
    "With even odds the test rejects where |x| is at least",
    test.subs({eta: sp.S.Half}).thresholds[0],
    sigma * sp.sqrt((1 + sigma**2 / tau**2) * sp.log(1 + tau**2 / sigma**2)),
)
bs.claim(
    "The factor grows like τ, whatever x is",
    (factor / tau).asymptotic(tau, 0),
    sp.exp(-(x**2) / (2 * sigma**2)) / sigma,
    text="So a vaguer alternative favours the null without bound: the Jeffreys-Lindley paradox.",
)

bs.section(
    "Improper priors",
    """A flat prior has an arbitrary constant, which would pass into the Bayes factor, so that is undefined. It
    cancels if both sides share it, or if some data are spent. We test θ = 0 on n observations from N(θ, 1).""",
)
sample = bs.iid(normal, n)
h0, h1, mean = (sample, at(0)), (sample, flat), {r"\bar x": sample.mean(x)}
bs.claim("One observation is a minimal training sample", bs.minimal_training_samples(h0, h1).size, 1)
bs.claim(
    "The pseudo-Bayes factor, trained on the first observation",
    bs.bayes_factor(h0, h1, "pseudo", training=[sample[1]]).B10,
    r"B_{10} = n^{-1/2} e^{n \bar x^2/2} e^{-y^2/2}",
    where={**mean, "y": sample[1]},
)
raw = sp.exp(n * sample.mean(x) ** 2 / 2) / sp.sqrt(n)
arithmetic = bs.bayes_factor(h0, h1, "arithmetic")
bs.claim("Its arithmetic mean", arithmetic.B10, raw * sample.mean(sp.exp(-(x**2) / 2)))
bs.claim("Its geometric mean", bs.bayes_factor(h0, h1, "geometric").B10, raw * sp.exp(-sample.mean(x**2) / 2))
bs.claim(
    "Its median, for the data 1, 2 and 6",
    bs.bayes_factor(h0, h1, "median", data=[1, 2, 6]).B10,
    sp.exp(sp.Rational(27, 2) - 2) / sp.sqrt(3),
)
fractional = bs.bayes_factor(h0, h1, "fractional", fraction=b)
bs.claim(
    "The fractional Bayes factor",
    fractional.B10,
    r"B_{10} = \sqrt b \exp\{n (1 - b) \bar x^2/2\}",
    where=mean,
    text="The likelihood to the power b takes the place of a training sample.",
)
bs.claim("Exchanging the hypotheses inverts it", fractional * bs.bayes_factor(h1, h0, "fractional", fraction=b), 1)
bs.claim(
    "It does not invert the arithmetic factor",
    arithmetic.B10 * bs.bayes_factor(h1, h0, "arithmetic").B10,
    sample.mean(sp.exp(-(x**2) / 2)) * sample.mean(sp.exp(x**2 / 2)),
    text="A mean times the mean of the reciprocals exceeds 1, unless all the terms are equal.",
)
sample, scale = bs.iid(model, n), bs.density(1 / sigma, (sigma, 0, sp.oo))
bs.claim(
    "A shared scale, whatever its constant c",
    bs.bayes_factor(
        (sample, at(0) * bs.density(c / sigma, (sigma, 0, sp.oo))),
        (sample, scale * bs.Normal(theta, 0, sd=sigma)),
        shared=[sigma],
        assume=(n + 1) * sample.sum(x**2) > sample.sum(x) ** 2,  # unless every observation is 0
    ),
    sp.sqrt(n + 1) * (1 - sample.sum(x) ** 2 / ((n + 1) * sample.sum(x**2))) ** (n / 2),
    text="Now σ is unknown, with the prior 1/σ on both sides, and θ ~ N(0, σ²) under the alternative.",
)
bs.claim(
    "With θ and σ both improper, training takes two observations",
    bs.minimal_training_samples((sample, at(0) * scale), (sample, flat * scale)).size,
    2,
)

bs.section(
    "P-values",
    """We observe x ~ N(θ, 1), and estimate the indicator of the null under quadratic loss. In an exponential family an
    admissible estimator is generalised Bayes wherever it is neither 0 nor 1.""",
)
one_sided, loss = bs.bayes_test(normal, flat, theta <= 0).probability, bs.losses.quadratic(indicator(theta <= 0))
bs.claim("For θ ≤ 0 the p-value is the probability under a flat prior", one_sided, r"1 - \Phi(x)")
bs.claim("So it is the generalised Bayes estimator", bs.bayes_estimator(normal, flat, loss), one_sided)
bs.claim("And it is admissible", bs.admissible(normal, flat, loss), True)
bs.claim("Its risk at the boundary", bs.risk(normal, one_sided, loss).subs({theta: 0}), sp.Rational(1, 3))
bs.claim(
    "An alternative θ = μ gives the null θ = 0 a probability below 1 at x = 0",
    belief.subs({x: 0}),
    eta / (eta + (1 - eta) * sp.exp(-(mu**2) / 2)),
    text="""So does any mixture of such alternatives. The two-sided p-value 2 (1 - Φ(|x|)) tends to 1 there, so it
    is the posterior probability of no prior, and it is inadmissible.""",
)
two_sided, loss = sp.erfc(abs(x) / sp.sqrt(2)), bs.losses.quadratic(indicator(null))
risks = [bs.risk(normal, rule, loss) for rule in (two_sided, test.probability.subs({eta: sp.S.Half, sigma: 1, tau: 1}))]
at_null, at_two = ([risk.subs({theta: value}) for risk in risks] for value in (0, 2))
bs.claim(
    "At the null the two-sided p-value has the greater risk",
    at_null,
    [sp.Rational(1, 3), 0.23173],
    text="Its rival is the posterior probability with even odds, and θ ~ N(0, 1) under the alternative.",
)
bs.claim("At θ = 2 it has the smaller", at_two, [0.06752, 0.13705])
