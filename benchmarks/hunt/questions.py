"""Each question draws a call of the package, and says how its truth is found."""

from collections.abc import Callable

import sympy as sp
from mpmath import mp
from sympy import Abs, Max, Min, Piecewise, S, exp, log, sqrt

from hunt.bodies import Density, Estimate
from hunt.chains import Chain
from hunt.claims import Claim
from hunt.empirical import EMPIRICAL
from hunt.families import NAMED, RANGES, a, b, m, n, p, q, x
from hunt.formulas import Unsure, filled
from hunt.matrices import Linear
from hunt.orders import Orders
from hunt.peaks import PEAKS
from hunt.problems import Impossible, Law, Problem, d, is_out_of_reach, number, t
from hunt.samples import Twins
from hunt.verdicts import VERDICTS

# Templates in x. Their other letters are new constants of those kinds.
FUNCTIONS = [x, x, x, x**2, x**3, exp(m * x), Abs(x - m), Max(x, m), (x - m) ** 2, x * exp(-a * x**2), 1 / (a + x**2)]
OF_POSITIVE = [1 / x, log(x), sqrt(x), x**m, x**m, x * log(x), 1 / (x + a), log(x) ** 2, exp(-a / x), log(1 + x)]
OF_KIND = {
    "real": FUNCTIONS,
    "positive": FUNCTIONS + OF_POSITIVE,
    "unit": [*FUNCTIONS, *OF_POSITIVE, x / (1 - x), log(1 - x), x * (1 - x), (1 - x) ** m],
    "count": [*FUNCTIONS[:9], 1 / (x + 1), 1 / (x + a), x * (x - 1), a**x],
}
EVENTS = [x > m, x <= m, x > a, x < a, x < p, Abs(x - m) < a, x**2 > a, (x > p) & (x <= n)]
UNIT_EVENTS = [x > p, x < p, x <= m, Abs(x - p) < q, x * (1 - x) > p / 4, x / (1 - x) > a]
RULES = [x, x, a * x + m, a * x, (x + a) / (a + b), Max(x, m), Min(x, a), x**2]
LOSSES = [
    *[(d - x) ** 2] * 8,
    (1 + x**2) * (d - x) ** 2,
    (d - x**2) ** 2,
    Abs(d - x),
    Max(a * (d - x), x - d),
    exp(a * (d - x)) - a * (d - x) - 1,
    exp(a * (x - d)) - a * (x - d) - 1,
    Piecewise(((d - x) ** 2, Abs(d - x) < a), (2 * a * Abs(d - x) - a**2, True)),
    Piecewise(((d - x) ** 2, d > x), (a * (d - x) ** 2, True)),
]
LEVEL_LOSSES = [  # the estimand has an atom
    Abs(d - Max(x, m)),
    Abs(d - Min(x, a)),
    Abs(d - Min(x, p)),
    Abs(d - Piecewise((x, Abs(x) > p), (0, True))),
    Max(a * (d - Max(x, p)), Max(x, p) - d),
]
SCALE_LOSSES = [(d / x - 1) ** 2, x**m * (d - x) ** 2, (d - 1 / x) ** 2, (d - log(x)) ** 2]
POSITIVE_LOSSES = [d / x - log(d / x) - 1, x / d - log(x / d) - 1, (log(d) - log(x)) ** 2]


def _belief(problem: Problem) -> tuple[str, str, Callable]:
    """A posterior, or now and then a prior alone: its text, its kind and its expectations."""
    if problem.dice.random() < 0.45:
        prior = problem.prior(kind := problem.dice.choice(["real", "positive", "positive", "unit", "count"]))
        return prior.text, kind, problem.mean(prior, [])
    arguments, kind, prior, likelihood = problem.update()
    return problem.asking("posterior", *arguments), kind, problem.mean(prior, likelihood)


def expectation(problem: Problem):
    law, kind, mean = _belief(problem)
    function = problem.instance(OF_KIND[kind], t)
    return problem.asking("expectation", problem.text(function), law), lambda precisely: mean(function, precisely)


def probability(problem: Problem):
    law, kind, mean = _belief(problem)
    event = problem.instance(UNIT_EVENTS if kind == "unit" else EVENTS, t)
    indicator = Piecewise((1, event), (0, True))
    return problem.asking("probability", problem.text(event), law), lambda precisely: mean(indicator, precisely)


def quantile(problem: Problem):
    law, _, mean = _belief(problem)
    level = problem.constant("unit", "q")

    def truth(is_precise: bool) -> Callable:
        share = Estimate(-number(problem.filled(level)))
        return lambda at: mean(Piecewise((1, t <= sp.Float(at, 30)), (0, True)), is_precise) + share

    return f"{law}.quantile({problem.text(level)})", truth


def transformed(problem: Problem):
    """The distribution function of a function, whose constants are numbers."""
    law, kind, mean = _belief(problem)
    problem.numeric = 1
    function, bound = problem.instance(OF_KIND[kind], t), problem.constant("real", "e")
    indicator = Piecewise((1, function <= bound), (0, True))
    call = f"{law}.transform(y, {problem.text(function)}).cdf({problem.text(bound)})"
    return call, lambda precisely: mean(indicator, precisely)


def marginal(problem: Problem):
    arguments, _, prior, likelihood = problem.update()

    def truth(is_precise: bool) -> Estimate:
        if not (evidence := problem.total(prior, likelihood, S.One, is_precise)).value:
            raise Impossible
        return evidence / problem.divisor(prior, is_precise)

    return problem.asking("marginal", *arguments), truth


def _slope(loss: sp.Expr) -> sp.Expr:
    if isinstance(loss, Max):
        loss = Piecewise((loss.args[0], loss.args[0] > loss.args[1]), (loss.args[1], True))
    return loss.diff(d)


def estimator(problem: Problem):
    arguments, kind, prior, likelihood = problem.update()
    losses = LOSSES + LEVEL_LOSSES + (SCALE_LOSSES + POSITIVE_LOSSES) * (kind in ("positive", "unit"))
    loss, mean = problem.instance(losses, t), problem.mean(prior, likelihood)
    slope = _slope(loss)
    arguments.insert(2, f"bs.Loss({problem.text(loss)}, d)")

    def truth(is_precise: bool) -> Callable:
        def at(decision) -> Estimate:
            if decision <= 0 and loss.has(log) and any(part.has(d) for part in loss.atoms(log)):
                return Estimate(-mp.one)
            return mean(filled(slope, {d: sp.Float(decision, 30)}), is_precise)

        return at

    return problem.asking("bayes_estimator", *arguments), truth


def _at_a_parameter(problem: Problem) -> tuple[Law, str]:
    model, kind = problem.model(discrete=False)
    problem.values[t] = problem.value(kind) or S.One
    return model, kind


def risk(problem: Problem):
    model, kind = _at_a_parameter(problem)
    problem.assumed += {"positive": ["t > 0"], "unit": ["t > 0", "t < 1"]}.get(kind, [])
    own = model.parts[0].density.family.kind
    if problem.dice.random() < 0.15:
        model = problem.truncated(model, own)
    rule = problem.instance(RULES + [1 / x, log(x), a / x] * (own in ("positive", "unit")), x)
    loss = problem.instance(LOSSES + SCALE_LOSSES * (kind != "real"), t)
    mean, incurred = problem.mean(model, []), loss.xreplace({d: rule})
    call = problem.asking("risk", model.text, problem.text(rule), f"bs.Loss({problem.text(loss)}, d)")
    return call, lambda precisely: mean(incurred, precisely)


def bayes_risk(problem: Problem):
    """For a model of a few values, so that the truth is a short sum of integrals."""
    family = problem.dice.choice(
        [f for f in NAMED if f.support[1] in (1, n) and f.kind == "count" and f.parameters != [n]]
    )
    size = problem.constant("count", "n", S(problem.dice.randint(1, 4))) if n in family.parameters else S.One
    model, kind = problem.model([family], {n: size})
    prior, density = problem.prior(kind), model.parts[0].density
    rule, loss = problem.instance([*RULES, x / n], x), problem.instance(LOSSES + SCALE_LOSSES * (kind != "real"), t)

    def truth(is_precise: bool) -> Estimate:
        found = Estimate(mp.zero)
        for datum in map(S, range(problem.filled(size) + 1)):
            incurred = filled(loss.xreplace({d: rule}), {x: datum})
            found += problem.total(prior, [density.at(datum)], incurred, is_precise)
        return found / problem.divisor(prior, is_precise)

    arguments = model.text, prior.text, f"bs.Loss({problem.text(loss)}, d)", problem.text(rule)
    return problem.asking("bayes_risk", *arguments), truth


def information(problem: Problem):
    model, kind = _at_a_parameter(problem)
    [(_, (family, values), lo, hi)] = model.parts
    [(moving, link)] = [(name, value) for name, value in values.items() if value.has(t)]
    score = family.log_density.diff(moving).xreplace(values)

    def truth(is_precise: bool) -> Estimate:
        if lo.has(t) or hi.has(t):
            return Estimate(mp.nan)
        if is_precise and is_out_of_reach(Density(family, {s: problem.filled(v) for s, v in values.items() if s != x})):
            raise Unsure("the score cancels")
        slope = Estimate(number(problem.filled(link.diff(t) ** 2)))
        return problem.total(model, [], score**2, is_precise) * slope

    return problem.asking("fisher_information", model.text, str((t, *RANGES[kind]))), truth


QUESTIONS = [*[expectation] * 6, *[probability, marginal, estimator, risk] * 3, information, information, bayes_risk]
QUESTIONS += [quantile, transformed] * 2


def drawn(seed: str) -> Problem | Twins | Linear | Orders:
    """The first word of a seed says what kind of question it draws."""
    kinds = {
        "peaks": lambda seed: Problem(seed, PEAKS),
        "verdicts": lambda seed: Claim(seed, VERDICTS),
        "empirical": lambda seed: Claim(seed, EMPIRICAL),
        "samples": Twins,
        "chains": Chain,
        "matrices": Linear,
        "orders": Orders,
    }
    kind = next((kinds[word] for word in kinds if seed.startswith(word)), None)
    return kind(seed) if kind else Problem(seed, QUESTIONS)
