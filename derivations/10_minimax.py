"""Minimax estimators.

No Bayes risk exceeds the minimax risk. So a Bayes estimator is minimax if its risk is greatest wherever its prior puts
mass, and in particular if its risk is constant.
"""

import sympy as sp

import bayes_sym as bs

x, p, theta, d = sp.symbols("x p theta d")
a, b, u, m = sp.symbols("a b u m", positive=True)
n = sp.Symbol("n", positive=True, integer=True)

bs.section("A proportion under quadratic loss", "We count x successes in n trials, and write q for 1 − p.")
model, prior, loss = bs.Binomial(x, n, p), bs.Beta(p, a, b), bs.Loss((p - d) ** 2, d)
bs.claim(
    "The risk of a Bayes estimator",
    bs.risk(model, bs.bayes_estimator(model, prior, loss), loss),
    r"R(p) = \frac{npq + (aq - bp)^2}{(a + b + n)^2}",
    where={"q": 1 - p},
)
best = bs.minimax(model, prior, loss, solve_for=[a, b])
bs.claim(
    "The minimax estimator",
    best,
    r"\frac{x + \sqrt n/2}{n + \sqrt n}",
    text="As the unique Bayes estimator of its prior, it is also admissible, and the only minimax estimator.",
)
bs.claim("The least favorable prior", best.prior, r"p \sim \mathrm{Beta}(\sqrt n/2, \sqrt n/2)")
bs.claim("The minimax risk", best.risk, r"\frac{1}{4 (1 + \sqrt n)^2}")
bs.claim(
    "It beats x/n only near one half",
    best.risk.expr < bs.risk(model, x / n, loss).expr,
    abs(p - sp.S.Half) < sp.sqrt(1 + 2 * sp.sqrt(n)) / (2 * (1 + sp.sqrt(n))),
    assume=[p > 0, p < 1],
)

bs.section(
    "The least favorable prior is not unique",
    """The Bayes estimator depends only on the first n + 1 moments of the prior. Take n = 1, where the prior is
    Beta(1/2, 1/2).""",
)
trial, arcsine = bs.Bernoulli(x, p), bs.Beta(p, 0.5, 0.5)
m1, m2 = bs.expectation(p, prior), bs.expectation(p**2, prior)
bs.claim(
    "The estimator in two moments",
    bs.bayes_estimator(trial, prior, loss),
    r"x \frac{m_2}{m_1} + (1 - x) \frac{m_1 - m_2}{1 - m_1}",
    where={"m_1": m1, "m_2": m2},
)
moments = sp.Matrix([p, p**2])
twin = bs.atoms(p, {(2 - sp.sqrt(2)) / 4: 0.5, (2 + sp.sqrt(2)) / 4: 0.5})
bs.claim("Two atoms with the same moments", bs.expectation(moments, twin), bs.expectation(moments, arcsine))
bs.claim("They give the same estimator", bs.bayes_estimator(trial, twin, loss), r"\frac{x + 1/2}{2}")

bs.section("A proportion under other losses")
standardised = bs.Loss((p - d) ** 2 / (p * (1 - p)), d)
bs.claim(
    "Under the standardised loss x/n is Bayes",
    bs.bayes_estimator(model, bs.Uniform(p, 0, 1), standardised),
    r"\frac{x}{n}, \quad 0 < x < n",
)
bs.claim("Its risk is constant", bs.risk(model, x / n, standardised), 1 / n)
absolute = bs.losses.absolute(p)
risk = bs.risk(bs.atoms(x, {0: 1 - p, 1: p}), (1 + 2 * x) / 4, absolute)
bs.claim(
    "One trial under absolute loss",
    risk,
    r"(1 - p) |p - 1/4| + p |p - 3/4|",
    text="The estimator 1/4 + x/2 has its greatest risk, 1/4, at p = 0, 1/2 and 1.",
)
bs.claim("That risk is at most 1/4", risk.expr <= sp.Rational(1, 4), True, assume=[p >= 0, p <= 1])
bs.claim(
    "A prior on those points has the Bayes risk 1/4",
    bs.bayes_risk(trial, bs.atoms(p, {0: 0.25, 0.5: 0.5, 1: 0.25}), absolute),
    sp.Rational(1, 4),
)

bs.section("A normal mean", "The estimator x has a constant risk, which the Bayes risks approach as the prior spreads.")
normal, error = bs.Normal(x, theta, sd=1), bs.losses.quadratic(theta)
bayes_risk = bs.bayes_risk(normal, bs.Normal(theta, 0, variance=u))
bs.claim("The risk of x is the limit of Bayes risks", bs.risk(normal, x, error), sp.limit(bayes_risk.expr, u, sp.oo))
y, eta = sp.symbols("y eta")
bs.claim(
    "In several dimensions the Bayes risks add",
    bs.bayes_risk(normal * bs.Normal(y, eta, sd=1), bs.Normal(theta, 0, variance=u) * bs.Normal(eta, 0, variance=u)),
    2 * u / (u + 1),
)

bs.section(
    "A bounded normal mean", "If |θ| ≤ m, and m is at most 1.0567, the prior on the two ends is least favorable."
)
ends = bs.atoms(theta, {-m: 0.5, m: 0.5})
estimator = bs.bayes_estimator(normal, ends)
bs.claim("The estimator from the two ends", estimator, r"m \tanh(m x)")
bs.claim("The minimax risk for m = 1", bs.bayes_risk(normal, ends.subs({m: 1})), "0.4495995")
limit = 1.0567435
risk = bs.risk(normal, estimator.subs({m: limit}), error)
bs.claim(
    "At m = 1.0567435 the risk at 0 reaches that at the ends",
    risk.subs({theta: 0}) / risk.subs({theta: limit}),
    "1.000000",
)

bs.section(
    "Wider bounds",
    """Beyond that, more atoms are needed. Their places and weights, given here for θ > 0, come from maximising the
    Bayes risk numerically. Each prior is symmetric, and has the rest of its mass at 0.""",
)
for weights, minimax_risk in [
    ({1.5: 0.344143}, "0.5561720"),
    ({2: 0.289793}, "0.6448009"),
    ({1.12206: 0.266386, 3: 0.177214}, "0.7506254"),
    ({1.46321: 0.179185, 3.1163: 0.150635, 5: 0.081218}, "0.8573010"),
]:
    sides = {sign * place: weight for place, weight in weights.items() for sign in (-1, 1)}
    least_favorable = bs.atoms(theta, {0: round(1 - sum(sides.values()), 6), **sides})
    bs.claim(f"The minimax risk for m = {max(weights)}", bs.bayes_risk(normal, least_favorable), minimax_risk)
