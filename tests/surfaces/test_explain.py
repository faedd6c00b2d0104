import itertools
import pickle

import pytest
import sympy as sp

import bayes_sym as bs
from bayes_sym import numerics
from bayes_sym.algebra import sampling
from bayes_sym.algebra.expr import symbol
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.rulebook import RULES
from bayes_sym.notation import Times
from bayes_sym.results import wording
from bayes_sym.results.steps import Label

x, y, p, d, t, mu = sp.symbols("x y p d theta mu")
n = sp.Symbol("n", positive=True, integer=True)
a, b, c, sigma, tau = sp.symbols("a b c sigma tau", positive=True)
BINOMIAL, BETA, LOSS = bs.Binomial(x, n, p), bs.Beta(p, a, b), bs.Loss((p - d) ** 2, d)
NORMAL, NORMAL_PRIOR = bs.Normal(x, t, sd=sigma), bs.Normal(t, mu, sd=tau)
POISSON, GAMMA = bs.Poisson(x, t), bs.Gamma(t, a, rate=b)

QUESTIONS = {
    "posterior": lambda: bs.posterior(BINOMIAL, BETA),
    "normal median": lambda: bs.bayes_estimator(NORMAL, NORMAL_PRIOR, bs.losses.absolute(t)),
    "linex": lambda: bs.bayes_estimator(POISSON, GAMMA, bs.losses.linex(t, c)),
    "cases": lambda: bs.bayes_estimator(bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b), bs.losses.absolute(t)),
    "predictive": lambda: bs.predictive(POISSON, GAMMA, bs.Poisson(y, t)),
    "risk": lambda: bs.risk(BINOMIAL, (a + x) / (a + b + n), LOSS),
    "Bayes risk": lambda: bs.bayes_risk(BINOMIAL, BETA),
    "information": lambda: bs.fisher_information(bs.Cauchy(x, t, 1), t),
    "kink": lambda: bs.expectation(abs(x - c), bs.Exponential(x, rate=b)),
    "logarithm": lambda: bs.expectation(sp.log(p), BETA),
    "substitution": lambda: bs.Weibull(x, shape=a, scale=b).mean(),
    "square": lambda: bs.probability(t > c, bs.posterior(NORMAL, NORMAL_PRIOR)),
    "condition": lambda: bs.InverseGamma(x, a, scale=b).variance(),
}


def value(expr, point):
    return numerics.evaluate(expr.replace(Times, sp.Mul), 12, point)


def points_of(step, *sides):
    symbols = {symbol(s) for side in sides for s in side.free_symbols}
    for point in sampling.points(symbols, step.known, 2, seed=1):
        yield {key.source: to_sympy(number) for key, number in point.items()}


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_two_sides_of_every_step_are_equal(name):
    steps = [step for step in QUESTIONS[name]().steps if step.relation == "=" and isinstance(step.right, sp.Expr)]
    pairs = [(step, step.left) for step in steps if isinstance(step.left, sp.Expr) and not step.left.is_Symbol]
    named = [step for step in steps if isinstance(step.left, Label)]
    pairs += [(later, first.right) for first, later in itertools.combinations(named, 2) if first.left == later.left]
    checked = 0
    for step, left in pairs:
        for point in points_of(step, left, step.right):
            if step.conditions.xreplace(point) is sp.true:
                assert float(value(left, point)) == pytest.approx(float(value(step.right, point)), rel=1e-9), step
                checked += 1
    assert checked


def test_likelihood_times_prior_is_proportional_to_the_kernel_and_the_result():
    steps = [step for step in bs.posterior(BINOMIAL, BETA).steps if str(step.left) == "π(p | x)"]
    assert len(steps) == 3
    for step in steps:
        first, second = (value(step.right, {a: 2, b: 3, n: 7, x: 4, p: sp.Rational(k, 4)}) for k in (1, 2))
        assert float(first / second) == pytest.approx(0.5**5 * 1.5**5)


@pytest.mark.parametrize("name", wording.IDENTITIES)
def test_each_quoted_identity_is_true(name):
    left, right, conditions = wording.identity(name, {"t", "r"})
    assert not {"t", "r"} & {s.name for s in left.atoms(sp.Symbol)}
    point = dict(zip(sorted(left.free_symbols, key=str), map(sp.Rational, ("7/4", "3/2", "5/7")), strict=False))
    assert conditions.xreplace(point)
    assert float(value(left, point)) == pytest.approx(float(value(right, point)), rel=1e-10)


def test_wording_is_only_for_rules_that_exist():
    assert {*wording._REASONS, *wording.IDENTITIES, *wording.OPENINGS} <= {r.name for r in RULES[False] + RULES[True]}


def test_a_posterior_reads_in_the_textbook_order():
    solution = bs.posterior(BINOMIAL, BETA).explain()
    order = ["likelihood times prior", " × ", "kernel", "Beta integral", "r > 0 and s > 0", "Beta(a + x, b + n - x)"]
    assert [solution.index(part) for part in order] == sorted(solution.index(part) for part in order)


@pytest.mark.parametrize("name", QUESTIONS)
def test_no_line_is_too_long_and_no_formula_repeats(name):
    result = QUESTIONS[name]()
    assert max(map(len, result.explain().splitlines())) <= 100
    equations = [(str(step.left), str(step.right)) for step in result.steps if step.left is not None]
    assert len(set(equations)) == len(equations)


def test_brief_cites_the_identity_without_the_integrals():
    result = bs.bayes_estimator(BINOMIAL, BETA, LOSS)
    brief, full = result.explain(detail="brief"), result.explain()
    assert "Beta integral" in brief
    assert "∫" not in brief
    assert brief.splitlines()[-1] == full.splitlines()[-1]
    assert "ρ'(d) = 2 d - 2 E[p | x]" in full


def test_rules_have_their_familiar_names():
    assert "binomial theorem" in QUESTIONS["risk"]().explain()
    assert "exponential series" in POISSON.mean().explain()
    assert "Substitute u = " in QUESTIONS["substitution"]().explain()
    assert "a > 2" in QUESTIONS["condition"]().explain()


def test_the_users_names_are_defined_and_then_used():
    first, *rest = QUESTIONS["risk"]().explain(names={1 - p: "q", a * c: "unused"}).splitlines()
    assert first == "Write q = 1 - p."
    assert "n p q" in rest[-1]
    assert "1 - p" not in "".join(rest)


def test_a_long_repeated_subexpression_is_named_once():
    long = sp.sqrt(a**2 + b**2 + a * b * c + tau**3)
    solution = bs.expectation(sp.atan(long) * x + sp.sin(long) * x**2 + sp.log(long + 1), POISSON).explain("latex")
    assert solution.count("\nA = ") == 1
    assert solution.count(r"\tau^{3}") == 1, solution


@pytest.mark.parametrize(
    "options", [{"format": "pdf"}, {"detail": "long"}, {"names": [p]}, {"names": {"1 - p": "q"}}, {"names": {p: 3}}]
)
def test_bad_options_are_model_errors(options):
    with pytest.raises(bs.ModelError):
        BETA.mean().explain(**options)


def test_a_name_cannot_be_a_symbol_already():
    with pytest.raises(bs.ModelError, match="the name a is"):
        BETA.mean().explain(names={1 - p: "a"})
    assert "b/(a + b)" in BETA.mean().explain(names={a: "b", b: "a"})


def test_a_risk_on_a_sample_states_its_means_and_variances():
    sample = bs.iid(POISSON, n)
    solution = pickle.loads(pickle.dumps(bs.bayes_risk(sample, GAMMA))).explain()
    order = ["E[Σx_i] = n θ", "Var[Σx_i] = n θ", "squared bias", "R(θ) = (n θ", "mean under the prior", "r = a/"]
    assert [solution.index(part) for part in order] == sorted(solution.index(part) for part in order)
    assert "Var" not in bs.risk(sample, sample.mean(), bs.losses.linex(t, c)).explain()


def test_squares_are_completed_and_split_in_full_view():
    sample = bs.iid(NORMAL, n)
    prior = bs.density(1 / sigma, (t, -sp.oo, sp.oo), (sigma, 0, sp.oo))
    assert "Σ(x_i - θ)^2 = n (x̄ - θ)^2 + Σ(x_i - x̄)^2" in bs.posterior(sample, prior).marginal(t).explain()
    assert "Complete the square" in bs.posterior(sample, NORMAL_PRIOR).explain()
    assert "posterior median" in QUESTIONS["cases"]().explain()


def test_answers_print_as_a_book_has_them():
    assert repr(bs.credible_set(bs.Gamma(t, 10, rate=4), 0.95)) == "[1.07302, 4.0759]"
    assert repr(bs.Normal(x, 0, sd=sigma).quantile(0.95)) == "σ Φ⁻¹(19/20)"
    assert repr(BETA * bs.Poisson(x, c)) == "p ~ Beta(a, b),  x ~ Poisson(c),  independent"
    assert "independent" not in repr(BETA * BINOMIAL)
