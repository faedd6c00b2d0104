import pickle

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

x, y, t, p, d, c = sp.symbols("x y t p d c")
a, b, v = sp.symbols("a b v", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
NORMAL, BINOMIAL = bs.Normal(x, t, sd=1), bs.Binomial(x, n, p)
quadratic, absolute = bs.losses.quadratic, bs.losses.absolute
MINIMAX = (x + sp.sqrt(n) / 2) / (n + sp.sqrt(n))
TWO_POINTS = bs.atoms(x, {t - 1: 0.5, t + 1: 0.5}) * bs.atoms(y, {t - 1: 0.5, t + 1: 0.5})


@pytest.mark.parametrize(
    ("model", "better", "worse", "loss", "assume"),
    [
        (NORMAL, x, 2 * x + a, quadratic(t), []),
        (NORMAL, x / 2, x, quadratic(t), [abs(t) <= 1]),
        (NORMAL, sp.Max(x, 0), x, quadratic(t), [t >= 0]),
        (NORMAL, sp.Max(x, 0), x, bs.Loss(sp.log(1 + (d - t) ** 2), d), [t >= 0]),
        (NORMAL, x - a / 2, x, bs.losses.linex(t, a), []),
        (NORMAL, x, 1 / x, quadratic(t), []),
        (NORMAL, x, bs.Normal(d, x, sd=1), bs.Loss((d - t) ** 2, d), []),
        (NORMAL * bs.Normal(y, t, sd=1), (x + y) / 2, x, absolute(t), []),
        (bs.density(sp.exp(-x / t) / t, (x, 0, sp.oo)), x / 2, x, quadratic(t), []),
        (bs.Gamma(x, a, scale=t), x / a, x / (a + 1), bs.losses.stein(t), []),
        (bs.Gamma(x, a, rate=t), (a - 2) / x, a / x, quadratic(t), [a > 2]),
        (bs.Cauchy(x, location=t, scale=1), 0, x, quadratic(t), []),
        (bs.DiscreteUniform(x, 1, n), 2 * x - 1, 2 * x, quadratic(n), []),
        (TWO_POINTS, sp.Piecewise((x + 1, sp.Eq(x, y)), ((x + y) / 2, True)), x + 1, bs.losses.zero_one(t), []),
        (bs.Bernoulli(x, p), x, 1 - x, absolute(p), [sp.Eq(p, 0.25) | sp.Eq(p, 0.75)]),
    ],
)
def test_dominance_is_proved_one_way_and_refuted_the_other(model, better, worse, loss, assume):
    verdict = bs.dominates(model, better, worse, loss, assume)
    assert (verdict.status, verdict.conditions, verdict.second_better) == ("proved", True, False)
    reverse = bs.dominates(model, worse, better, loss, assume)
    assert reverse.status == "refuted"
    assert reverse.witness.first > reverse.witness.second


def test_crossing_risks_are_no_dominance():
    verdict = bs.dominates(BINOMIAL, MINIMAX, x / n, quadratic(p))
    assert not verdict
    assert not bs.dominates(BINOMIAL, x / n, MINIMAX, quadratic(p))
    radius = sp.sqrt(1 + 2 * sp.sqrt(n)) / (2 * (1 + sp.sqrt(n)))
    assert verdict.first_better.lhs == abs(p - sp.S.Half)
    assert sp.simplify(verdict.first_better.rhs - radius) == 0
    size, chance = (verdict.witness.point[symbol] for symbol in (n, p))
    assert verdict.witness.second == chance * (1 - chance) / size
    assert float(verdict.witness.first) == pytest.approx(1 / (4 * (1 + float(size) ** 0.5) ** 2))


def test_equal_risks_do_not_dominate():
    for first, second in [(x, x), (x + 1, x - 1)]:
        assert "equal" in bs.dominates(NORMAL, first, second, quadratic(t)).reason
    assert bs.dominates(bs.Cauchy(x, location=t, scale=1), x, x + 1, quadratic(t)).status == "refuted"


def test_constants_at_which_the_risks_are_equal_are_conditions():
    assert bs.dominates(NORMAL, x, x + c, quadratic(t)).conditions == sp.Ne(c, 0)
    assert bs.dominates(NORMAL, x, x + c, bs.losses.zero_one(t, 1)).conditions == sp.Ne(c, 0)


def test_a_narrow_or_distant_violation_is_found():
    narrow = bs.dominates(NORMAL, x, x * (1 + sp.Rational(1, 10**9)) - sp.Rational(1234, 10**6), quadratic(t))
    assert narrow.status == "proved"
    shrunk = bs.dominates(NORMAL, x, x * (1 - sp.Rational(1, 10**4)) + sp.Rational(123456, 10), quadratic(t))
    assert abs(shrunk.witness.point[t] - 123456000) < 200
    assert bs.dominates(NORMAL, x * (1 - sp.Rational(1, 10**9)), x, quadratic(t)).status == "refuted"


def test_a_risk_that_is_infinite_for_some_parameters():
    verdict = bs.dominates(bs.Exponential(x, scale=t), x / 2, 1, bs.losses.linex(t, 1), assume=t > 2)
    assert verdict.witness.first is sp.oo


def test_without_a_proof_there_is_no_proved():
    assert bs.dominates(NORMAL, sp.tanh(x), x, quadratic(t), assume=abs(t) <= 1).status == "supported"
    assert bs.dominates(NORMAL, sp.tanh(x), x, quadratic(t)).status == "refuted"


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_sample_agrees_with_its_explicit_product(size):
    sample = bs.iid(bs.Poisson(x, t), n)
    verdict = bs.dominates(sample, sample.mean(x), (sample.sum(x) + 1) / (n + 1), quadratic(t))
    explicit = bs.iid(bs.Poisson(x, t), size).written_out()
    total = sum(variable.source for variable in explicit.variables)
    small = bs.dominates(explicit, total / size, (total + 1) / (size + 1), quadratic(t))
    for value in (sp.Rational(1, 9), 1, 3, 9):
        assert bool(verdict.first_better.subs({n: size, t: value})) == bool(small.first_better.subs(t, value))


def test_random_binomial_rules(dice):
    size, grid = dice.randint(1, 4), np.linspace(0.0005, 0.9995, 2000)
    chances = stats.binom.pmf(np.arange(size + 1)[:, None], size, grid)
    for _ in range(3):
        tables = [[sp.Rational(dice.randint(-3, 12), 8) for _ in range(size + 1)] for _ in range(2)]
        rules = [sp.Piecewise(*((value, sp.Eq(x, k)) for k, value in enumerate(table))) for table in tables]
        power = dice.choice([1, 2])
        first, second = ((abs(np.array(table, float)[:, None] - grid) ** power * chances).sum(0) for table in tables)
        verdict = bs.dominates(bs.Binomial(x, size, p), *rules, bs.Loss(abs(d - p) ** power, d))
        assert verdict.status == (
            "refuted" if max(first - second) > 1e-12 or min(first - second) > -1e-12 else "proved"
        )
        for k in range(7, 2000, 331):
            assert bool(verdict.first_better.subs(p, grid[k])) == (first[k] < second[k] - 1e-13)


def test_the_argument_and_pickling():
    verdict = pickle.loads(pickle.dumps(bs.dominates(BINOMIAL, MINIMAX, x / n, quadratic(p))))
    assert "|p - 1/2| < √(1 + 2 √n)/(2 (1 + √n))" in verdict.explain()
    assert "R_1 - R_2" in verdict.explain("latex")
    infinite = bs.dominates(NORMAL, x, 1 / x, quadratic(t))
    assert "behaves like 1/x^2 as x → 0" in infinite.explain()


def test_bad_input():
    with pytest.raises(bs.ModelError, match="not observed"):
        bs.dominates(NORMAL, t, x, quadratic(t))
    with pytest.raises(bs.ModelError, match="not a parameter"):
        bs.dominates(NORMAL, x, 2 * x, quadratic(t), parameters=[c])
    with pytest.raises(bs.ModelError, match="the loss must be"):
        bs.dominates(NORMAL, x, 2 * x, (d - t) ** 2)


@pytest.mark.parametrize(
    ("model", "rule", "loss", "best"),
    [
        (bs.Gamma(x, a, scale=t), x / c, quadratic(t), a + 1),
        (bs.Gamma(x, a, scale=t), c * x, bs.losses.stein(t), 1 / a),
        (bs.Gamma(x, a, rate=t), c / x, quadratic(t), a - 2),
        (bs.Uniform(x, 0, t), c * x, absolute(t), sp.sqrt(2)),
        (NORMAL, x + c, bs.losses.linex(t, b), -b / 2),
        (NORMAL, c * sp.exp(x), quadratic(sp.exp(t)), sp.exp(-sp.Rational(3, 2))),
        (bs.Normal(x, t, variance=a) * bs.Normal(y, t, variance=b), c * x + (1 - c) * y, quadratic(t), b / (a + b)),
    ],
)
def test_the_best_member_of_a_class(model, rule, loss, best):
    found = pickle.loads(pickle.dumps(bs.best_in_class(model, rule, loss, solve_for=[c])))
    assert sp.simplify(found.solution[c] - best) == 0
    assert sp.simplify(found.estimator.expr - rule.subs(c, best)) == 0
    assert bs.verify(found.risk, bs.risk(model, rule.subs(c, best), loss).expr)
    assert "best rule" in found.explain()


def test_a_best_member_without_a_closed_form():
    found = bs.best_in_class(bs.Gamma(x, 3, scale=t), c * x, absolute(t), solve_for=c)
    assert float(found.evalf(subs={x: 1})) == pytest.approx(1 / stats.gamma.median(4), rel=1e-12)


def test_a_best_member_with_two_constants_or_at_an_end():
    z, k = sp.symbols("z k")
    three = NORMAL * bs.Normal(y, t, variance=2) * bs.Normal(z, t, variance=3)
    found = bs.best_in_class(three, c * x + k * y + (1 - c - k) * z, quadratic(t), [c, k])
    assert found.solution == {c: sp.Rational(6, 11), k: sp.Rational(3, 11)}
    assert bs.best_in_class(NORMAL, c * x, quadratic(t), [c], assume=c >= 1).solution == {c: 1}


def test_a_class_without_a_best_member():
    with pytest.raises(bs.UndefinedError, match="depends on the parameter t"):
        bs.best_in_class(NORMAL, c * x, quadratic(t), [c])
    with pytest.raises(bs.UndefinedError, match="infinite risk"):
        bs.best_in_class(bs.Cauchy(x, location=t, scale=1), x + c, quadratic(t), [c])
    with pytest.raises(bs.UndefinedError):
        bs.best_in_class(NORMAL, x + c, quadratic(t), [c], assume=c > 0)
    with pytest.raises(bs.ModelError, match="does not mention"):
        bs.best_in_class(NORMAL, x, quadratic(t), [c])


def test_a_difference_that_changes_sign_only_between_whole_numbers():
    sample = bs.iid(bs.Uniform(x, 0, t), n)
    verdict = bs.dominates(sample, sample.max(), 2 * sample.mean(), bs.losses.quadratic(t))
    assert verdict.status == "proved"
    assert [bool(verdict.conditions.subs(n, size)) for size in (1, 2, 3)] == [False, False, True]


def test_a_best_member_at_a_kink():
    near = bs.Loss(sp.Piecewise((0, abs(d / t - 1) < sp.Rational(1, 10)), (1, True)), d)
    found = bs.best_in_class(bs.Uniform(x, 0, t), c * x, near, [c])
    assert found.solution == {c: sp.Rational(11, 10)}
    assert found.risk.expr == sp.Rational(9, 11)


def test_a_best_member_is_denied_only_with_a_proof():
    with pytest.raises(bs.UndefinedError):
        bs.best_in_class(NORMAL, c * x, quadratic(t), [c], assume=[c >= 0, c <= 1])
    with pytest.raises(bs.ModelError, match="one may be"):  # c = 1/2 is best at both values
        bs.best_in_class(NORMAL, c * x, quadratic(t), [c], assume=sp.Eq(t**2, 1))


@pytest.mark.parametrize(
    ("factor", "conditions"),
    [(c**2 + y, y < sp.S.Half), (sp.exp(c) + y, y < sp.S.Half), (c * y, sp.Ne(y, 0))],
)
def test_the_best_constant_comes_with_what_it_needs_to_exist(factor, conditions):
    best = bs.best_in_class(bs.Exponential(x, scale=t), factor * x, quadratic(t), [c])
    assert (sp.simplify(best.estimator.expr), best.conditions) == (x / 2, conditions)
