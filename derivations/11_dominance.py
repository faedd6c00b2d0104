"""Dominance, admissibility and utility.

An estimator dominates another if its risk is never greater, and is somewhere smaller. One that nothing dominates is
admissible.
"""

import sympy as sp

import bayes_sym as bs

x, p, d, theta, w, r, c = sp.symbols("x p d theta w r c")
v, a, b, u = sp.symbols("v a b u", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)

bs.section("A proportion", "We count x successes in n trials, and compare the minimax estimator with x/n.")
binomial, error = bs.Binomial(x, n, p), bs.losses.quadratic(p)
minimax = (x + sp.sqrt(n) / 2) / (n + sp.sqrt(n))
contest = bs.dominates(binomial, minimax, x / n, error)
bs.claim("The minimax estimator does not dominate x/n", contest, False)
bs.claim("Nor does x/n dominate it", bs.dominates(binomial, x / n, minimax, error), False)
bs.claim(
    "It beats x/n only near one half",
    contest.first_better,
    abs(p - sp.S.Half) < sp.sqrt(1 + 2 * sp.sqrt(n)) / (2 * (1 + sp.sqrt(n))),
)

bs.section(
    "Admissibility",
    """A Bayes estimator of finite Bayes risk is admissible if it is unique; if the loss is strictly convex and the
    marginal covers every possible observation; or if the prior is positive and every risk is continuous.""",
)
bs.claim("A strictly convex loss: every Beta prior", bs.admissible(binomial, bs.Beta(p, a, b), error), True)
normal, spread = bs.Normal(x, theta, sd=1), bs.Normal(theta, 0, variance=u)
bs.claim("A unique Bayes estimator: the median", bs.admissible(normal, spread, bs.losses.absolute(theta)), True)
bounded = bs.Loss(1 - sp.exp(-((d - theta) ** 2)), d)
bs.claim("A positive prior and continuous risks: a bounded loss", bs.admissible(normal, spread, bounded), True)
least_favorable = bs.admissible(binomial, bs.Beta(p, sp.sqrt(n) / 2, sp.sqrt(n) / 2), error)
bs.claim("The prior Beta(√n/2, √n/2) gives the minimax estimator", least_favorable.estimator, minimax)
bs.claim("It is the unique minimax estimator", least_favorable.unique_minimax, True)
solved = bs.minimax(binomial, bs.Beta(p, a, b), error, solve_for=[a, b])
bs.claim("A unique minimax estimator is admissible", bs.admissible(binomial, solved, error), True)
flat = bs.admissible(normal, bs.density(1, (theta, -sp.oo, sp.oo)))
bs.claim(
    "The estimator x of a normal mean is admissible",
    flat,
    True,
    text="Its Bayes risk under the flat prior is infinite, so this takes Karlin's theorem.",
)
bs.claim("Its risk is constant, so it is minimax", flat.minimax, True)
bs.claim("The loss is strictly convex, so nothing else is", flat.unique_minimax, True)
counts = bs.Poisson(x, theta)
jeffreys = bs.admissible(counts, bs.jeffreys_prior(counts, theta))
bs.claim("Jeffreys' prior for a Poisson mean gives an inadmissible estimator", jeffreys, False)
bs.claim("The estimator x dominates it", jeffreys.dominated_by, x)

bs.section("A normal variance", "S is the sum of squares about the mean of a normal sample of size n and variance v.")
sample, error = bs.iid(bs.Normal(x, theta, variance=v), n, assume=n > 1), bs.losses.quadratic(v)
S = sample.sum((x - sample.mean(x)) ** 2)
contest = bs.dominates(sample, S / (n + 1), S / (n - 1), error)
bs.claim("The divisor n + 1 dominates n − 1", contest, True)
bs.claim("The two risks", list(contest.risks), [2 * v**2 / (n + 1), 2 * v**2 / (n - 1)])
best = bs.best_in_class(sample, S / c, error, solve_for=[c])
bs.claim("It is the best divisor", best.solution, {c: n + 1}, solution=best)
bs.claim(
    "Under Stein's loss the best divisor is n − 1",
    bs.best_in_class(sample, S / c, bs.losses.stein(v), solve_for=[c]).solution,
    {c: n - 1},
)

bs.section(
    "The James-Stein estimator",
    """We observe a normal vector x of k ≥ 3 independent entries with unit variance, and estimate its mean under the
    sum of the squared errors. Q is the squared length of x.""",
)
X, T, D, i = *map(sp.IndexedBase, ("x", "theta", "d")), sp.Symbol("i", integer=True)
means = bs.plate(bs.Normal(X[i], T[i], sd=1), (i, 1, k), assume=k >= 3)
squares, Q = bs.Loss(sp.Sum((D[i] - T[i]) ** 2, (i, 1, k)), D[i]), means.sum(X[i] ** 2)
plain, shrunk = {D[i]: X[i]}, {D[i]: (1 - (k - 2) / Q) * X[i]}
risk = bs.risk(means, shrunk, squares)
bs.claim("The risk of x", bs.risk(means, plain, squares), k)
bs.claim("The risk by Stein's identity", risk, k - (k - 2) ** 2 * bs.expectation(1 / Q, means).expr)
bs.claim("It is 2 at the origin", risk.subs({sp.Sum(T[i] ** 2, (i, 1, k)): 0}), 2)
bs.claim("James-Stein dominates x", bs.dominates(means, shrunk, plain, squares), True)
family = {D[i]: (1 - c / Q) * X[i]}
bs.claim("k − 2 is the best constant", bs.best_in_class(means, family, squares, solve_for=[c]).solution, {c: k - 2})
positive_part = {D[i]: sp.Max(0, 1 - (k - 2) / Q) * X[i]}
bs.claim("Its positive part dominates it in turn", bs.dominates(means, positive_part, shrunk, squares), True)
everywhere = bs.plate(bs.density(1, (T[i], -sp.oo, sp.oo)), (i, 1, k))
bs.claim("So the flat prior's estimator is inadmissible", bs.admissible(means, everywhere, squares), False)

bs.section("Infinite risks and large samples", "We observe n exponential lifetimes with the rate θ.")
lifetimes = bs.iid(bs.Exponential(x, rate=theta), n)
likeliest = n / lifetimes.sum(x)
bs.claim("The MLE has an infinite LINEX risk", bs.risk(lifetimes, likeliest, bs.losses.linex(theta, a)), sp.oo)
bias = bs.expectation(likeliest - theta, lifetimes)
bs.claim("Its bias for large n", bias.asymptotic(n, 2), theta / n + theta / n**2, assume=n > 1)

bs.section(
    "Randomised rules",
    """We guess which of 0 and 1 is θ, under 0-1 loss, from an observation that tells nothing. A fixed guess has the
    greatest risk 1. The rule that guesses 1 with the chance w has the average of the two losses.""",
)
noise, miss = bs.Bernoulli(x, 0.5), bs.Loss((d - theta) ** 2, d)
toss = bs.Bernoulli(d, w)
bs.claim("The risk of a random guess", bs.risk(noise, toss, miss), r"(1 - w) \theta^2 + w (1 - \theta)^2")
fair = bs.risk(noise, toss.subs({w: 0.5}), miss)
bs.claim("A fair coin halves the greatest risk", [fair.subs({theta: 0}), fair.subs({theta: 1})], [sp.S.Half] * 2)
eta = sp.Symbol("eta")
bs.claim(
    "No coin lowers a Bayes risk",
    bs.expectation(bs.risk(noise, toss, miss), bs.Bernoulli(theta, eta)),
    r"(1 - w) \eta + w (1 - \eta)",
    text="It is an average of the Bayes risks of the two fixed guesses.",
)
bs.claim(
    "Under a strictly convex loss, a rule dominates itself with noise added",
    bs.dominates(normal, x, bs.Normal(d, x, variance=u), miss),
    True,
)

bs.section("Utility", "A gamble pays 3 to the power k with the chance 2 to the power −k.")
gamble = bs.mass(sp.S.Half**k, (k, 1, sp.oo))
bs.claim("The mean gain is infinite", bs.expected_utility(gamble, r, gain=3**k), sp.oo)
utility = sp.Lambda(r, sp.Piecewise((r / (u + r), r > -u), (-sp.oo, True)))
bs.claim(
    "The fair fee is 3.476783",
    bs.fair_price(gamble, utility, gain=3**k).subs({u: 1}),
    "3.476783",
    text="The utility of a gain r is r/(u + r) above −u, and −∞ below. We take u = 1.",
)
coin, sure = bs.atoms(x, {0: 0.5, 100: 0.5}), bs.atoms(x, {30: 1})
ranking = bs.rank_gambles({"coin": coin, "sure": sure}, sp.sqrt)
bs.claim("Under the utility √r a sure 30 ranks above an even chance of 100", list(ranking.values()), [sp.sqrt(30), 5])
rescaled = bs.rank_gambles({"coin": coin, "sure": sure}, sp.Lambda(r, a * sp.sqrt(r) + b))
bs.claim("The utility a U + b ranks them alike", list(rescaled.values()), [a * sp.sqrt(30) + b, 5 * a + b])
bs.claim("It gives the same price too", bs.certainty_equivalent(coin, sp.Lambda(r, a * sp.sqrt(r) + b)), 25)
returns, averse = bs.Normal(x, theta, variance=v), sp.Lambda(r, -sp.exp(-a * r))
bs.claim(
    "The loss is minus the utility",
    bs.risk(returns, x, bs.Loss(-averse(d), d)),
    -bs.expected_utility(returns, averse),
    text="A normal gain with the mean θ and the variance v, under the utility −exp(−a r).",
)
bs.claim("Its fair price", bs.fair_price(returns, averse), theta - a * v / 2)
