"""Minimax estimators.

No Bayes risk exceeds the minimax risk. So a Bayes estimator is minimax if its risk is greatest wherever its prior puts
mass, and in particular if its risk is constant.
"""

import sympy as sp

import bayes_sym as bs

x, p, theta, d, w = sp.symbols("x p theta d w")
a, b, u, m, sigma, nu = sp.symbols("a b u m sigma nu", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, P, Theta, D = map(sp.IndexedBase, ("x", "p", "theta", "d"))
half, quarter = sp.Rational(1, 2), sp.Rational(1, 4)

bs.section("A proportion under quadratic loss", "We count x successes in n trials, and write q for 1 − p.")
model, prior, loss = bs.Binomial(x, n, p), bs.Beta(p, a, b), bs.Loss((p - d) ** 2, d)
bs.claim(
    "The risk of a Bayes estimator",
    bs.risk(model, bs.bayes_estimator(model, prior, loss), loss),
    r"R(p) = \frac{npq + (aq - bp)^2}{(a + b + n)^2}",
    where={"q": 1 - p},
)
best = bs.minimax(model, prior, loss, solve_for=[a, b])
bs.claim("Where that risk is constant", best.solution, {a: sp.sqrt(n) / 2, b: sp.sqrt(n) / 2})
bs.claim("The minimax estimator", best, r"\frac{x + \sqrt n/2}{n + \sqrt n}")
bs.claim("The least favorable prior", best.prior, r"p \sim \mathrm{Beta}(\sqrt n/2, \sqrt n/2)")
bs.claim("The minimax risk", best.risk, r"\frac{1}{4 (1 + \sqrt n)^2}")
admissible = bs.admissible(model, best.prior, loss)
bs.claim("As the unique Bayes estimator, it is admissible", admissible, True)
bs.claim("It is the only minimax estimator", admissible.unique_minimax, True)
bs.claim("So x/n is not minimax", bs.is_minimax(model, x / n, loss), False)
bs.claim(
    "The minimax estimator beats x/n only near one half",
    bs.dominates(model, best, x / n, loss).first_better,
    abs(p - half) < sp.sqrt(1 + 2 * sp.sqrt(n)) / (2 * (1 + sp.sqrt(n))),
    assume=[p > 0, p < 1],
)
cells = bs.minimax(bs.Multinomial(X, n, P, size=k), bs.Dirichlet(P, a, size=k), solve_for=[a])
bs.claim("With k cells, the least favorable Dirichlet prior", cells.solution, {a: sp.sqrt(n) / k}, solution=cells)
bs.claim("Its risk", cells.risk, r"\frac{1 - 1/k}{(1 + \sqrt n)^2}")

bs.section(
    "The least favorable prior is not unique",
    "The Bayes estimator depends only on the first n + 1 moments m₁, m₂, … of the prior.",
)
trial = bs.Bernoulli(x, p)
bs.claim(
    "One trial: the estimator in two moments",
    bs.estimator_in_moments(trial, p),
    r"x \frac{m_2}{m_1} + (1 - x) \frac{m_1 - m_2}{1 - m_1}",
)
bs.claim(
    "Two atoms share those moments with Beta(1/2, 1/2)",
    bs.finite_prior(best.prior.subs({n: 1}), 2),
    bs.atoms(p, {(2 - sp.sqrt(2)) / 4: half, (2 + sp.sqrt(2)) / 4: half}),
)
four, beta = model.subs({n: 4}), best.prior.subs({n: 4})
bs.claim(
    "Four trials: the estimate after two successes",
    bs.estimator_in_moments(four, p).subs({x: 2}),
    r"\frac{m_3 - 2 m_4 + m_5}{m_2 - 2 m_3 + m_4}",
)
twin, powers = bs.finite_prior(beta, 5), sp.Matrix([p**order for order in range(1, 6)])
bs.claim("Three atoms share the first five moments", bs.expectation(powers, twin), bs.expectation(powers, beta))
bs.claim("They give the same estimator", bs.bayes_estimator(four, twin, loss), r"\frac{x + 1}{6}")
bs.claim("They are least favorable too", bs.bayes_risk(four, twin, loss), best.risk.subs({n: 4}))

bs.section("A proportion under other losses")
standardised = bs.Loss((p - d) ** 2 / (p * (1 - p)), d)
plain = bs.minimax(model, prior, standardised, solve_for=[a, b])
bs.claim(
    "Under the standardised loss the uniform prior is least favorable", plain.solution, {a: 1, b: 1}, solution=plain
)
bs.claim("Then x/n is minimax", bs.is_minimax(model, x / n, standardised, plain.prior), True)
bs.claim("Its risk", plain.risk, 1 / n)
absolute = bs.losses.absolute(p)
found = bs.least_favorable(trial, (p, 0, 1), absolute)
bs.claim(
    "One trial under absolute loss: the least favorable prior",
    found.prior,
    bs.atoms(p, {0: quarter, half: half, 1: quarter}),
    solution=found,
)
exact = bs.minimax(trial, found.prior, absolute)
bs.claim("The minimax estimator under absolute loss", exact, r"\frac{1 + 2 x}{4}")
bs.claim("Its greatest risk", exact.risk, quarter)

bs.section(
    "A risk that is greatest on the prior's support",
    "The risk need not be constant. Suppose that p is at most 1/4, and put the weight w on 0 and the rest on 1/4.",
)
small = bs.minimax(trial, bs.atoms(p, {0: w, quarter: 1 - w}), loss, solve_for=[w], over=(p, 0, quarter))
bs.claim("The weight that levels the risk at the two ends", small.solution, {w: 2 * sp.sqrt(3) - 3}, solution=small)
bs.claim("The risk is lower in between, so the rule is minimax", small.verdict, True)
bs.claim("It is not minimax if p may be anything", bs.is_minimax(trial, small, loss), False)
bs.claim(
    "No symmetric Beta prior has a Bayes risk above the minimax risk",
    bs.bayes_risk(trial, bs.Beta(p, a, a), loss).expr <= best.risk.subs({n: 1}).expr,
    True,
)

bs.section("Limits of Bayes risks", "No proper prior is least favorable here, but a sequence of them is.")
normal, error = bs.Normal(x, theta, sd=1), bs.losses.quadratic(theta)
wide = bs.Normal(theta, 0, variance=u)
mean = bs.minimax(normal, wide, error, limit=(u, sp.oo))
bs.claim("A normal mean: x is minimax", mean, x)
bs.claim("Its risk is the limit of the Bayes risks", mean.risk, 1)
sample = bs.iid(bs.Normal(x, theta, sd=sigma), n)
bs.claim("For a sample, its mean is", bs.minimax(sample, wide, error, limit=(u, sp.oo)), sample.mean(x))
means = bs.minimax(
    bs.plate(bs.Normal(X[i], Theta[i], sd=1), (i, 1, k)),
    bs.plate(bs.Normal(Theta[i], 0, variance=u), (i, 1, k)),
    bs.Loss(sp.Sum((D[i] - Theta[i]) ** 2, (i, 1, k)), D[i]),
    limit=(u, sp.oo),
)
bs.claim("In k dimensions x is minimax too", means, X[i])
bs.claim("The minimax risk in k dimensions", means.risk, k)
scale = bs.minimax(
    bs.Gamma(x, nu, scale=theta),
    bs.InverseGamma(theta, a, scale=b),
    bs.Loss((d / theta - 1) ** 2, d),
    limit=[(a, 0), (b, 0)],
)
bs.claim("A Gamma scale under relative loss", scale, r"\frac{x}{\nu + 1}")

bs.section(
    "A bounded normal mean", "If |θ| ≤ m, and m is at most 1.0567435, the prior on the two ends is least favorable."
)
bs.claim(
    "The estimator from the two ends",
    bs.bayes_estimator(normal, bs.atoms(theta, {-m: half, m: half})),
    r"m \tanh(m x)",
)
for bound, count in [(1.05674345, 2), (1.05674355, 3)]:
    weights = bs.least_favorable(normal, (theta, -bound, bound), error).prior.weights
    bs.claim(f"The number of atoms for m = {bound}", len(weights), count)
for bound, atoms, minimax_risk in [
    (1, [1], "0.4495995"),
    (1.5, [0, 1.5], "0.5561720"),
    (2, [0, 2], "0.6448009"),
    (3, [0, 1.122, 3], "0.7506254"),
    (5, [0, 1.463, 3.116, 5], "0.8573010"),
]:
    found = bs.least_favorable(normal, (theta, -bound, bound), error)
    bs.claim(f"The atoms for m = {bound}", list(found.prior.weights), sorted({*atoms, *(-atom for atom in atoms)}))
    bs.claim(
        f"The minimax risk for m = {bound}, from below and above",
        [found.lower, found.upper],
        [minimax_risk] * 2,
        solution=found,
    )

bs.section(
    "Randomised rules",
    """We toss a coin twice, and must say whether p is 1/4 or 1/2, under 0-1 loss. The loss of a randomised rule is its
    average loss.""",
)
tosses, wrong, states = bs.Binomial(x, 2, p), bs.losses.zero_one(p), [quarter, half]
[guess] = wrong.decisions
rules = [sp.Piecewise((quarter, x <= last), (half, True)) for last in (-1, 0, 1, 2)]
risks = [bs.risk(tosses, rule, wrong) for rule in rules]
chance = sp.Piecewise((1, x <= 0), (w, x <= 1), (0, True))
mixed = bs.atoms(guess, {quarter: chance, half: 1 - chance}, assume=[w > 0, w < 1])
bs.claim(
    "The risk of a mixture of two rules is the mixture of their risks",
    bs.risk(tosses, mixed, wrong),
    (1 - w) * risks[1] + w * risks[2],
)
belief = bs.atoms(p, {quarter: u / (1 + u), half: 1 / (1 + u)})
bs.claim(
    "So it never lowers a Bayes risk",
    bs.bayes_risk(tosses, belief, wrong, mixed).expr >= bs.bayes_risk(tosses, belief, wrong).expr,
    True,
    assume=[w > 0, w < 1],
)
game = bs.finite_game([[risk.subs({p: state}) for risk in risks] for state in states])
bs.claim("The least greatest risk of a rule that does not randomise", game.pure, sp.Rational(7, 16))
bs.claim("Randomising lowers it", game, sp.Rational(5, 14))
found = bs.least_favorable(tosses, (p, states), wrong)
bs.claim("No rule at all does better", found.lower, game, solution=found)
bs.claim("The chance of saying 1/4 after one head", found.estimator.weights[quarter].subs(x, 1), sp.Rational(3, 14))
