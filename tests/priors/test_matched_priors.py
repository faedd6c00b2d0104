"""Priors of greatest entropy and elicited priors, against SciPy and mpmath."""

import pickle

import mpmath
import pytest
import sympy as sp
from scipy import stats
from sympy import Rational, log, oo

import bayes_sym as bs

t, x, m, a, b = sp.symbols("t x m a b")
v = sp.Symbol("v", positive=True)
k = sp.Symbol("k", integer=True)
LINE, HALF_LINE, UNIT = (t, -oo, oo), (t, 0, oo), (t, 0, 1)


@pytest.mark.parametrize(
    ("domain", "constraints", "base", "truth"),
    [
        (LINE, {t: 1, t**2: 5}, None, bs.Normal(t, 1, variance=4)),
        (LINE, {t: 0, t**2: 1, t**3: 0}, None, bs.Normal(t, 0, variance=1)),
        (LINE, {abs(t - 2): v}, None, bs.Laplace(t, 2, v)),
        (HALF_LINE, {t: 1, t**2: 2}, None, bs.Exponential(t, rate=1)),
        (HALF_LINE, {t: 2, 3 * t + 1: 7}, t ** (v - 1), bs.Gamma(t, v, rate=v / 2)),
        (HALF_LINE, {log(t): m, (log(t) - m) ** 2: v}, None, bs.LogNormal(t, m, variance=v)),
        ((t, 1, oo), {log(t): v}, None, bs.Pareto(t, shape=1 / v, scale=1)),
        ((k, 0, oo), {k: v}, None, bs.Geometric(k, 1 / (1 + v))),
        (HALF_LINE, {t: v}, bs.Poisson(t, 1), bs.Poisson(t, v)),
        (UNIT, {t: 0.5}, None, bs.Uniform(t, 0, 1)),
        (HALF_LINE, {t < 2: 1}, None, bs.Uniform(t, 0, 2)),
        ((t, [0, 1]), {t: 0.25}, None, bs.atoms(t, {0: 0.75, 1: 0.25})),
        ((k, 1, 6), {k: 3.25, k**2: 10.75}, None, bs.atoms(k, {3: 0.75, 4: 0.25})),
        ((t, [1, 2, 5, 7]), {t: 4, t**2: 18}, None, bs.atoms(t, {2: 1 / 3, 5: 2 / 3})),
        ((t, [1, 2, 5]), {t: 5}, None, bs.atoms(t, {5: 1})),
    ],
)
def test_greatest_entropy_in_closed_form(domain, constraints, base, truth):
    prior = bs.maxent_prior(domain, constraints, base=base)
    assert prior.closed_form
    assert bs.verify(prior, truth)


@pytest.mark.parametrize(
    ("domain", "constraints"),
    [
        (LINE, {t: 3}),
        (LINE, {t: 2, t**2: 4}),
        (LINE, {t: 0, t**2: 1, t**3: 0.5}),
        (LINE, {t**2: 1, t**4: 4}),
        (HALF_LINE, {t: -1}),
        (HALF_LINE, {t: 1, t**2: 3}),
        (HALF_LINE, {t: 2, log(t): 1}),
        (HALF_LINE, {t < 1: 0.5}),
        (UNIT, {t: 0.3, t**2: 0.3}),
        (UNIT, {t < 0.3: 0.5, t < 0.6: 0.4}),
        (UNIT, {t: 0.3, 2 * t: 0.5}),
        ((k, 1, 6), {k: 7}),
        ((k, 0, 9), {k: 0.5, k**2: 0.3}),
    ],
)
def test_no_such_prior(domain, constraints):
    with pytest.raises(bs.UndefinedError, match="no such prior"):
        bs.maxent_prior(domain, constraints)


def test_the_die_to_many_digits():
    die = pickle.loads(pickle.dumps(bs.maxent_prior((k, 1, 6), {k: 4.5})))
    with mpmath.workdps(70):
        ratio = mpmath.findroot(lambda z: sum((j - mpmath.mpf(9) / 2) * z**j for j in range(1, 7)), 1.4)
        truth = ratio**6 / sum(ratio**j for j in range(1, 7))
        assert abs(mpmath.mpf(die.evalf(60, subs={k: 6})) / truth - 1) < 1e-59
    assert not die.closed_form
    assert "0.371049" in repr(die)


def test_random_moments_are_met(dice):
    source = stats.beta(dice.uniform(0.8, 5), dice.uniform(0.8, 5))
    cut = Rational(dice.randint(3, 7), 10)
    means = [Rational(round(1000 * value), 1000) for value in (source.mean(), source.cdf(float(cut)))]
    density = bs.maxent_prior(UNIT, {t: means[0], t < cut: means[1]}).lambdify(t)
    pieces = [(0, float(cut)), (float(cut), 1)]
    masses = [mpmath.quad(lambda u: density(float(u)), piece, method="gauss-legendre") for piece in pieces]
    mean = sum(mpmath.quad(lambda u: u * density(float(u)), piece, method="gauss-legendre") for piece in pieces)
    assert [masses[0], sum(masses), mean] == pytest.approx([float(means[1]), 1, float(means[0])], rel=1e-9)


def test_a_numerical_prior_is_still_conjugate():
    prior = bs.maxent_prior(HALF_LINE, {t: 2, log(t): 0.5})
    shape, rate = map(float, prior.parameters.values())
    assert stats.gamma(shape, scale=1 / rate).expect(lambda u: float(mpmath.log(u))) == pytest.approx(0.5)
    assert float(bs.bayes_estimator(bs.Poisson(x, t), prior, data=3)) == pytest.approx((shape + 3) / (rate + 1))


def test_quantiles_rescale_the_base():
    prior = bs.maxent_prior(HALF_LINE, quantiles={0.25: 1, 0.9: 3}, base=bs.Exponential(t, rate=1))
    assert [float(prior.cdf(end)) for end in (1, 3)] == pytest.approx([0.25, 0.9])
    assert float(prior.evalf(subs={t: 4}) / prior.evalf(subs={t: 5})) == pytest.approx(float(sp.E))


@pytest.mark.parametrize(
    ("family", "wanted", "solution"),
    [
        (bs.Gamma(t, a, rate=b), {"mean": m, "sd": v}, {a: m**2 / v**2, b: m / v**2}),
        (bs.Beta(t, a, b), {"mode": 0.7, "mean": 0.6}, {a: 2.4, b: 1.6}),
        (bs.Beta(t, a, b), {"quantiles": {0.25: 0.25, 0.75: 0.75}}, {a: 1, b: 1}),
        (bs.Beta(t, a, b), {"mean": 0.75, "solve_for": [a]}, {a: 3 * b}),
        (bs.Cauchy(t, a, b), {"quantiles": {0.25: -1, 0.5: 1, 0.75: 3}}, {a: 1, b: 2}),
        (bs.Uniform(t, a, b), {"mean": 2, "variance": 3}, {a: -1, b: 5}),
        (bs.density(t**a * sp.exp(-b * t), HALF_LINE), {"mean": 2, "variance": 1}, {a: 3, b: 2}),
    ],
)
def test_eliciting_in_closed_form(family, wanted, solution):
    assert bs.verify(bs.elicit(family, **wanted), solution)


def test_random_quantiles_give_their_law_back(dice):
    family, make = dice.choice(
        [(bs.Beta(t, a, b), stats.beta), (bs.Gamma(t, a, scale=b), lambda s, c: stats.gamma(s, 0, c))]
    )
    truth = [10 ** dice.uniform(-0.7, 2.5) for _ in range(2)]
    quantiles = {chance: float(make(*truth).ppf(chance)) for chance in (dice.randint(1, 4) / 10, 0.9)}
    solution = bs.elicit(family, quantiles=quantiles).solution
    assert [float(solution[a]), float(solution[b])] == pytest.approx(truth, rel=1e-7)


def test_elicited_parameters_to_many_digits():
    solution = bs.elicit(bs.Beta(t, a, b), quantiles={0.05: 0.1, 0.95: 0.5}).solution
    with mpmath.workdps(50):
        shapes = [mpmath.mpf(solution[each].evalf(45)) for each in (a, b)]
        assert abs(mpmath.betainc(*shapes, 0, mpmath.mpf(1) / 10, regularized=True) * 20 - 1) < 1e-42


def test_a_second_solution_is_reported():
    prior = bs.elicit(bs.Gamma(t, a, rate=b), mean=2, quantiles={0.95: 5})
    for solution in (prior.solution, *prior.others):
        law = stats.gamma(float(solution[a]), scale=1 / float(solution[b]))
        assert [law.mean(), law.cdf(5)] == pytest.approx([2, 0.95])
    assert len(prior.others) == 1


@pytest.mark.parametrize(
    ("family", "wanted", "error"),
    [
        (bs.Beta(t, a, b), {"mean": 0.7, "variance": 0.3}, bs.UndefinedError),
        (bs.Beta(t, a, b), {"mean": 1.5, "variance": 0.1}, bs.UndefinedError),
        (bs.Beta(t, a, b), {"quantiles": {0.1: 0.6, 0.9: 0.5}}, bs.UndefinedError),
        (bs.Cauchy(t, a, b), {"mean": 0, "variance": 1}, bs.UndefinedError),
        (bs.Exponential(t, rate=b), {"mean": 2, "variance": 5}, bs.UndefinedError),
        (bs.Beta(t, a, b), {"mean": 0.7}, bs.ModelError),
        (bs.Beta(t, a, b), {"quantiles": {2: 0.1, 0.5: 0.3}}, bs.ModelError),
        (bs.Beta(t, a, b), {"mean": "0.7", "variance": 0.1}, bs.ModelError),
        (bs.Normal(t, a, sd=b), {"mean": 1, "mode": 1}, bs.ModelError),
    ],
)
def test_refusals_to_elicit(family, wanted, error):
    with pytest.raises(error):
        bs.elicit(family, **wanted)


def test_a_symbolic_mean_at_the_middle_gives_the_uniform_law():
    assert float(bs.maxent_prior(UNIT, {t: m}).subs({m: 0.5}).evalf(subs={t: 0.3})) == 1
