"""What does not exist, and what is malformed, raises the package's own error with its cause."""

import pytest
import sympy as sp
from sympy import exp, log, oo, sqrt

import bayes_sym as bs
from bayes_sym import losses

x, y, t, p, q, d, m, v = sp.symbols("x y t p q d m v")
a, b = sp.symbols("a b", positive=True)
TRIALS, BETA = bs.Binomial(x, 10, p), bs.Beta(p, a, b)
NORMAL, FLAT = bs.Normal(x, t, sd=1), bs.density(1, (t, -oo, oo))
UNIT, STANDARD = bs.Uniform(t, 0, 1), bs.Normal(t, 0, sd=1)
TWO_UNKNOWNS = bs.Normal(x, m, variance=v), bs.density(1 / v, (v, 0, oo), (m, -oo, oo))
HIERARCHY = bs.Normal(t, 0, sd=v) * bs.density(1 / v, (v, 0, oo))
HALDANE = bs.density(1 / (p * (1 - p)), (p, 0, 1))


def estimate(**values):
    return bs.bayes_estimator(TRIALS, BETA).evalf(subs={"a": 1, "b": 1, "x": 3, **values})


UNDEFINED = [
    (lambda: bs.posterior(NORMAL, HIERARCHY), "posterior is improper: it behaves like 1/v as v → 0"),
    (lambda: bs.posterior(*TWO_UNKNOWNS), "posterior is improper: it behaves like .* as v →"),
    (lambda: bs.posterior(*TWO_UNKNOWNS, data=[2, 2, 2]), "posterior is improper.* as v → 0"),
    (lambda: bs.posterior(bs.Normal(x, t + m, sd=1), FLAT * bs.density(1, (m, -oo, oo))), "posterior is improper"),
    (lambda: bs.posterior(bs.DiscreteUniform(x, 0, m), bs.mass(1, (m, 0, oo))), "improper.* 1/m as m → ∞"),
    (lambda: bs.posterior(bs.Student(x, v), bs.density(1 / v, (v, 0, oo))), "improper.* 1/v as v → ∞"),
    (lambda: bs.posterior(TRIALS, HALDANE, data=0), "improper.* 1/p as p → 0"),
    (lambda: bs.posterior(TRIALS, HALDANE).mean().evalf(subs={x: 10}), "improper.* as p → 1"),
    (lambda: bs.posterior(bs.Cauchy(x, location=t, scale=1), FLAT).mean(), "does not exist.*1/t as t → -?∞"),
    (lambda: bs.expectation(1 / t, bs.posterior(NORMAL, STANDARD)), "does not exist.* 1/t as t → 0"),
    (lambda: bs.expectation(x / t, bs.Normal(x, 0, sd=1) * STANDARD), "does not exist.* as t → 0"),
    (lambda: bs.expectation((-1) ** x * x, bs.mass(x**-2, (x, 1, oo))), "does not exist.* as x → ∞"),
    (lambda: bs.expectation(m**x, bs.Geometric(x, 0.5)).evalf(subs={m: -3}), "does not exist.* as x → ∞"),
    (lambda: bs.expectation((t - m) ** -2, UNIT).evalf(subs={m: 0.5}), "does not exist.* as t → 1/2"),
    (lambda: bs.expectation(1 / log(t), bs.Uniform(t, 0, 2)), "does not exist.* as t → 1"),
    (lambda: bs.expectation(sp.tan(t), bs.Uniform(t, 0, sp.pi)), "does not exist.* as t → π/2"),
    (FLAT.mean, "improper"),
    (lambda: BETA.truncate(2, 3), "no mass between 2 and 3"),
    (lambda: bs.posterior(TRIALS, BETA, data=11), "impossible: at x = 11"),
    (lambda: bs.posterior(TRIALS, BETA, data=2.5), "impossible.* not an integer"),
    (lambda: bs.posterior(TRIALS, BETA, data=[1, -3]), "impossible.* position 1"),
    (lambda: bs.posterior(bs.Uniform(x, 0, t), UNIT, data=3), "impossible: no value that the prior allows"),
    (lambda: bs.posterior(bs.Poisson(x, t), bs.atoms(t, {0: 1}), data=1), "impossible"),
    (lambda: estimate(x=11), "impossible"),
    (lambda: bs.fisher_information(bs.Uniform(x, 0, t), t), "not regular.* moves with t"),
    (lambda: bs.fisher_information(bs.atoms(x, {t: 1}), t), "not regular"),
    (lambda: bs.fisher_information(bs.density((x - t) * exp(t - x), (x, t, oo)), t), "infinite.* as x → t"),
    (lambda: bs.jeffreys_prior(bs.density(exp(m - x), (x, m, oo)), m), "not regular"),
    (lambda: bs.jeffreys_prior(bs.Normal(x, t + m, sd=1), t, m), "does not identify"),
]
MALFORMED = [
    (lambda: bs.density(t, (t, -1, 1)), "negative at t ="),
    (lambda: bs.mass((-1) ** x, (x, 0, 3)), "negative at x ="),
    (lambda: bs.density(1 + m * t, (t, -1, 1)).mean().evalf(subs={m: 5}), "m = 5 is out of range"),
    (lambda: bs.density(t - m, (t, 0, 1)).evalf(subs={m: 0.3, t: 0.1}), "m = 3/10 is out of range"),
    (lambda: bs.density(0, (t, 0, 1)), "zero throughout"),
    (lambda: bs.density(sqrt(t), (t, -1, 1)), "real"),
    (lambda: bs.density("t", (t, 0, 1)), "not str"),
    (lambda: bs.density(sp.I * t, (t, 0, 1)), "not a finite real number"),
    (lambda: bs.density(t, t, 0, 1), "a range is"),
    (lambda: bs.density(t, (t, 1, 0)), "empty"),
    (lambda: bs.density(1, (x, 0, t), (t, 0, 1)), "outermost range first"),
    (lambda: bs.density(sp.DiracDelta(t), (t, -1, 1)), "bs.atoms"),
    (lambda: bs.Normal(x, 0, 1), "sd=, variance=, precision="),
    (lambda: bs.Normal(x, 0, sd=-1), "must be positive"),
    (lambda: bs.Normal(0, 1, sd=1), "must be a SymPy symbol"),
    (lambda: bs.Gamma(x, 1, 2), "rate=, scale="),
    (lambda: bs.Binomial(x, 2.5, p), "must be an integer"),
    (lambda: bs.Binomial(x, 3, 1.5), "between 0 and 1"),
    (lambda: bs.mixture((-1, UNIT), (2, STANDARD)), "weight .* negative"),
    (lambda: bs.mixture((1, UNIT), (1, BETA)), "same variables"),
    (lambda: UNIT.weight(t - 0.5), "negative"),
    (lambda: UNIT * STANDARD, "both laws are laws of t"),
    (lambda: NORMAL * bs.Normal(t, x, sd=1), "depends on the other"),
    (lambda: UNIT + UNIT, "only \\* is defined"),
    (lambda: bs.posterior(TRIALS, bs.Beta(q, 1, 1)), "does not depend on q"),
    (lambda: bs.posterior(TRIALS, p), "must be a law"),
    (lambda: bs.posterior(TRIALS, bs.Beta(sp.Symbol("p", positive=True), 1, 1)), "both named p"),
    (lambda: bs.posterior(TRIALS, BETA, data=[1, float("nan")]), "missing value at position 1"),
    (lambda: bs.posterior(TRIALS, BETA, data={y: 2}), "not a variable of the model"),
    (lambda: bs.posterior(TRIALS, BETA, assume=[a > 1, a < 1]), "contradicts"),
    (lambda: bs.probability(t == 0, UNIT), "Eq"),
    (lambda: bs.Loss((t - d) ** 2), "needs its decision"),
    (lambda: bs.Loss((t - d) ** 2, q), "does not mention its decision q"),
    (lambda: bs.bayes_estimator(TRIALS, BETA, (p - d) ** 2), "must be a bs.Loss"),
    (lambda: bs.bayes_risk(TRIALS, BETA, estimator=p), "not observed"),
    (lambda: bs.risk(bs.density(exp(-t * x), (x, 0, oo)), x, losses.quadratic(t)), "integrates to 1/t"),
    (lambda: bs.fisher_information(bs.density(exp(-t * x), (x, 0, oo)), t), "integrates to 1/t"),
    (lambda: bs.fisher_information(TRIALS, q), "q is not a parameter"),
    (lambda: bs.minimax(TRIALS, BETA, solve_for=[q]), "q is not a hyperparameter"),
    (lambda: estimate(a=-1), "a = -1 is out of range"),
    (lambda: estimate(a=float("nan")), "not a finite real number"),
    (lambda: estimate(a="1"), "not str"),
    (lambda: estimate(z=1), "no symbol named z"),
    (lambda: BETA.mean().evalf(subs={a: 1}), "needs values for b"),
    (lambda: UNIT.mean().evalf(0), "positive integer"),
    (lambda: UNIT.mean().explain("html"), "markdown"),
]


@pytest.mark.parametrize(("question", "words"), UNDEFINED, ids=[words for _, words in UNDEFINED])
def test_what_does_not_exist(question, words):
    with pytest.raises(bs.UndefinedError, match=words):
        question()


@pytest.mark.parametrize(("question", "words"), MALFORMED, ids=[words for _, words in MALFORMED])
def test_what_is_malformed(question, words):
    with pytest.raises(bs.ModelError, match=words):
        question()


@pytest.mark.parametrize(
    "question",
    [
        lambda: bs.expectation(sqrt(t + m), UNIT).evalf(subs={m: -1.5}),
        lambda: bs.expectation(log(x + m), bs.DiscreteUniform(x, 0, 2)).evalf(subs={m: -1.5}),
        lambda: bs.expectation(log(t), STANDARD).evalf(),
        lambda: bs.expectation(1 / (t - sp.cos(t)), UNIT).evalf(),
        lambda: bs.Geometric(x, p).mean().evalf(subs={p: 0}),
        lambda: bs.NegativeBinomial(x, 2, 0).mean().evalf(),
        lambda: bs.expectation(abs(a), bs.Normal(a, 0, sd=1)),
    ],
)
def test_no_number_is_given_where_there_is_none(question):
    with pytest.raises(bs.BayesSymError):
        question()


def test_an_edge_that_a_family_excludes_stays_excluded_after_a_substitution():
    t, rate, z = sp.symbols("t rate z")
    with pytest.raises(bs.ModelError, match="out of range"):
        bs.Gamma(t, 1, rate=rate).subs(rate, z).mean().subs(z, 0)
