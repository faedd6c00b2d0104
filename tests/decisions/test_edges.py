"""Estimands with atoms, closed ends, integer decisions, and searches put into their own losses."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats
from sympy import Abs, Eq, Max, Min, Piecewise, Rational, asin, exp, floor, log, oo, sign, sqrt

import bayes_sym as bs
from bayes_sym import losses

x, y, t, u, k, d = sp.symbols("x y t u k d")
i = sp.Symbol("i", integer=True)
HALF = sp.S.Half
LOCATION = bs.Normal(x, t, sd=1), bs.density(1, (t, -oo, oo))
THINNED = bs.Binomial(x, k, HALF), bs.Poisson(k, 5)
COIN = bs.Bernoulli(x, t), bs.Uniform(t, 0, 1)
HARD = Piecewise((t, Abs(t) > 1), (0, True))
OBSERVATIONS = (Rational(-11, 5), Rational(-3, 10), Rational(7, 10), Rational(17, 10))


@pytest.mark.parametrize(
    ("loss", "truth"),
    [
        *(
            (losses.absolute(g), g.subs(t, x))
            for g in (Max(t, 0), Min(t, 1), HARD, sign(t), floor(t), Piecewise((t, t > 0), (-1, True)))
        ),
        (losses.two_slope(Max(t, 0), 1, 3), Max(x + sqrt(2) * sp.erfinv(HALF), 0)),
        *((losses.zero_one(g), g.subs(t, x)) for g in (sign(t), floor(t), 2 * t + 1)),
        (losses.zero_one(exp(t)), exp(x - 1)),
        (losses.zero_one(Max(t, 0)), sp.S.Zero),
        (losses.zero_one(HARD), sp.S.Zero),
        (bs.Loss((sqrt(d) - t) ** 2, d), Max(x, 0) ** 2),
        (bs.Loss((d ** Rational(3, 2) - t) ** 2, d), Max(x, 0) ** Rational(2, 3)),
        (bs.Loss((asin(d) - t) ** 2, d), sp.sin(Max(-sp.pi / 2, Min(x, sp.pi / 2)))),
    ],
)
def test_estimands_with_atoms_and_losses_with_ends(loss, truth):
    estimator = bs.bayes_estimator(*LOCATION, loss)
    for value in OBSERVATIONS:
        assert float(estimator.evalf(subs={x: value})) == pytest.approx(float(truth.subs(x, value)))


@pytest.mark.parametrize(("estimand", "observation", "truth"), [(Max(t, 0), 1, 0.5), (Max(t, 0), 3, 3), (HARD, 4, 4)])
def test_a_window_about_an_estimand_with_an_atom(estimand, observation, truth):
    estimator = bs.bayes_estimator(*LOCATION, losses.zero_one(estimand, HALF), data=observation)
    assert float(estimator.evalf()) == pytest.approx(truth)


def test_the_mode_of_one_parameter_of_two():
    model, prior = LOCATION[0] * bs.Normal(y, u, sd=1), bs.Normal(t, 0, sd=1) * bs.Normal(u, 0, sd=1)
    assert bs.bayes_estimator(model, prior, losses.zero_one(t)).expr == x / 2


def test_an_atom_of_the_estimand_competes_with_an_atom_of_the_prior():
    prior = bs.mixture((HALF, bs.atoms(t, {1: 1})), (HALF, bs.Normal(t, 0, sd=1)))
    assert bs.bayes_estimator(LOCATION[0], prior, losses.zero_one(Max(t, 0)), data=-2).expr == 0


@pytest.mark.parametrize(("loss", "truth"), [(losses.absolute, [0, 2]), (losses.zero_one, [0, 0])])
def test_the_positive_part_of_a_linear_form(loss, truth):
    n = sp.Symbol("n", positive=True, integer=True)
    data, mean, w = (sp.MatrixSymbol(name, n, 1) for name in "ymw")
    model, prior = bs.MultivariateNormal(data, mean, covariance=sp.Identity(n)), bs.density(1, (mean, -oo, oo))
    estimator = bs.bayes_estimator(model, prior, loss(Max((w.T * mean)[0, 0], 0)))
    values = ({data: np.array([[first], [1]]), w: np.array([[1], [1]])} for first in (-3, 1))
    assert [float(estimator.evalf(subs=each)) for each in values] == truth


@pytest.mark.parametrize(
    ("loss", "count", "truth"),
    [(Abs(d - t) / t, 0, 0), (Abs(d - t) / (1 - t), 5, 1), (Max(d - t, 0) / t + Max(t - d, 0), 0, 0)],
)
def test_the_expected_loss_is_finite_only_up_to_an_end(loss, count, truth):
    assert bs.bayes_estimator(bs.Binomial(x, 5, t), COIN[1], bs.Loss(loss, d), data=count).expr == truth


def test_a_risk_that_jumps_at_the_ends_of_the_range():
    risk = bs.risk(bs.Binomial(x, 4, t), x / 4, losses.zero_one(t))
    assert [risk.expr.subs(t, value) for value in (0, Rational(1, 3), HALF, 1)] == [0, 1, Rational(5, 8), 0]


@pytest.mark.parametrize("under", [1, 3])
@pytest.mark.parametrize("count", [0, 5, 20])
def test_an_integer_decision_about_a_rate(under, count):
    loss = bs.Loss(Max(i - t, under * (t - i)), i)
    estimator = bs.bayes_estimator(bs.Poisson(x, t), bs.Exponential(t, rate=1), loss)
    rates = stats.gamma.ppf(np.linspace(0, 1, 20001)[1:-1], count + 1, scale=0.5)
    assert float(estimator.evalf(subs={x: count})) == min(
        range(30), key=lambda j: np.maximum(j - rates, under * (rates - j)).mean()
    )


@pytest.mark.parametrize("prior", [THINNED[1], bs.DiscreteUniform(k, 0, 20)])
def test_an_integer_decision_about_a_count(prior):
    assert float(bs.bayes_estimator(THINNED[0], prior, bs.Loss(Abs(i - k), i), data=2)) == 4


def test_an_integer_decision_that_names_a_cell():
    loss = bs.Loss(Piecewise((0, Eq(i, floor(t))), (1, True)), i)
    assert bs.bayes_estimator(*LOCATION, loss, data=Rational(3, 2)).expr == 1


@pytest.mark.parametrize("shape", [sqrt(u), log(1 + u), 1 - exp(-u)])
def test_a_concave_loss_about_a_count(shape):
    prior = bs.mixture((Rational(2, 5), bs.Poisson(k, 1)), (Rational(3, 5), bs.Poisson(k, 12)))
    counts, cost = np.arange(80), sp.lambdify(u, shape)
    masses = (2 * stats.poisson.pmf(counts, 1) + 3 * stats.poisson.pmf(counts, 12)) * stats.binom.pmf(0, counts, 0.01)
    loss = bs.Loss(shape.subs(u, Abs(d - k)), d)
    found = bs.bayes_estimator(bs.Binomial(x, k, Rational(1, 100)), prior, loss, data=0)
    assert found.expr == min(np.arange(0, 30, 0.25), key=lambda guess: masses @ cost(abs(guess - counts))).astype(int)


def test_a_search_by_cases_inside_its_own_loss():
    window = bs.posterior_loss(*COIN, losses.zero_one(t, Rational(1, 10)), data=1)
    assert float(window.evalf()) == pytest.approx(0.64)

    def expected(guess):
        def body(p):
            return 2 * p * (min(error := abs(guess - p), 0.1) * (error - min(error, 0.1) / 2))

        return integrate.quad(body, 0, 1, points=[guess - 0.1, guess + 0.1])[0]

    truth = optimize.minimize_scalar(expected, bounds=(0.2, 0.85), options={"xatol": 1e-9}).fun
    assert float(bs.bayes_risk(*COIN, losses.huber(t, Rational(1, 10))).evalf()) == pytest.approx(truth)


@pytest.mark.parametrize(
    ("prior", "loss"),
    [
        (LOCATION[1], log(1 + exp(d - t))),
        (bs.mixture((HALF, bs.Normal(t, -5, sd=1)), (HALF, bs.Normal(t, 5, sd=1))), 1 - exp(-((d - t) ** 2))),
    ],
)
def test_a_search_shows_that_there_is_no_estimator(prior, loss):
    with pytest.raises(bs.UndefinedError, match="no single best decision"):
        bs.bayes_estimator(LOCATION[0], prior, bs.Loss(loss, d), data=0).evalf()
