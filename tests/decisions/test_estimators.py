"""Bayes estimators against the formulas of the books, or against SciPy."""

import pytest
import sympy as sp
from scipy import integrate, optimize, stats
from sympy import Abs, Eq, Max, Min, Piecewise, exp, gamma, log, oo, sqrt

import bayes_sym as bs
from bayes_sym import losses

x, t, p, d, e, m = sp.symbols("x t p d e m")
a, b, c = sp.symbols("a b c", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
HALF = sp.S.Half
COUNTS = bs.Poisson(x, t), bs.Gamma(t, a, rate=b)
TRIALS = bs.Binomial(x, n, p), bs.Beta(p, a, b)
LOCATION = bs.Normal(x, t, sd=1), bs.density(1, (t, -oo, oo))
TWO_POINTS = LOCATION[0], bs.atoms(t, {0: 1, 1: 2})
SPIKE = LOCATION[0], bs.mixture((HALF, bs.atoms(t, {0: 1})), (HALF, bs.Normal(t, 0, sd=1)))
BELIEF = stats.gamma(7 / 3 + 3, scale=1 / (8 / 5 + 1))  # the posterior of COUNTS at the usual values


def huber_estimate():
    def slope(decision):
        return integrate.quad(lambda q: BELIEF.cdf(q), decision - 0.75, decision + 0.75, epsabs=1e-13)[0] - 0.75

    return optimize.brentq(slope, 1, 4)


@pytest.mark.parametrize(
    ("problem", "loss", "truth"),
    [
        (TRIALS, None, (a + x) / (a + b + n)),
        (TRIALS, losses.quadratic(p / (1 - p)), (a + x) / (b + n - x - 1)),
        (TRIALS, losses.weighted(p, 1 / (p * (1 - p))), (a + x - 1) / (a + b + n - 2)),
        (TRIALS, bs.Loss(-p * log(d) - (1 - p) * log(1 - d), d), (a + x) / (a + b + n)),
        (COUNTS, losses.stein(t), (a + x - 1) / (b + 1)),
        (COUNTS, losses.entropy(t, m), (gamma(a + x) / gamma(a + x - m)) ** (1 / m) / (b + 1)),
        (COUNTS, losses.linex(t, m), (a + x) * log(1 + m / (b + 1)) / m),
        (COUNTS, losses.absolute(t), BELIEF.median()),
        (COUNTS, losses.two_slope(t, 1, 3), BELIEF.ppf(0.75)),
        (COUNTS, losses.huber(t, c), huber_estimate()),
        (COUNTS, losses.zero_one(t, c), c / sp.tanh(c * (b + 1) / (a + x - 1))),
        (COUNTS, bs.Loss((d - t) ** 2 / d**2, d), (a + x + 1) / (b + 1)),
        (COUNTS, bs.Loss((d - t) ** 2 / d, d, assume=[d > 0]), sqrt((a + x) * (a + x + 1)) / (b + 1)),
        (LOCATION, losses.two_slope(t, a, b), x + sqrt(2) * sp.erfinv((b - a) / (a + b))),
        (LOCATION, losses.huber(t, c), x),
        (LOCATION, losses.zero_one(t, c), x),
        (LOCATION, bs.Loss((d - t) ** 4, d), x),
        (LOCATION, bs.Loss(1 - exp(-((d - t) ** 2)), d), x),
        (LOCATION, bs.Loss((d - t) ** 2 + (e - t**2) ** 2 + d * e, d, e), [-sp.Rational(8, 3), sp.Rational(34, 3)]),
        (
            LOCATION,
            bs.Loss(e - d + 20 * Max(d - t, 0) + 20 * Max(t - e, 0), d, e),
            [*stats.norm.interval(0.9, 3)],
        ),
        ((bs.Cauchy(x, location=t, scale=1), LOCATION[1]), losses.absolute(t), x),
    ],
)
def test_losses(same_value, problem, loss, truth):
    same_value(bs.bayes_estimator(*problem, loss), truth)


@pytest.mark.parametrize(
    ("problem", "loss", "assume", "truth"),
    [
        (LOCATION, bs.Loss((d - t) ** 2 + c * Abs(d), d), [], sp.sign(x) * Max(Abs(x) - c / 2, 0)),
        (
            LOCATION,
            bs.Loss((d - t) ** 2 + Piecewise((0, Eq(d, 0)), (1, True)), d),
            [],
            Piecewise((x, x**2 > 1), (0, True)),
        ),
        (LOCATION, bs.Loss((d - t) ** 2 + sp.Heaviside(d - 1, 0), d), [], Piecewise((Min(x, 1), x < 2), (x, True))),
        (LOCATION, bs.Loss(-((d - t) ** 2), d), [d >= -1, d <= 1], -sp.sign(x)),
        (LOCATION, bs.Loss(d * t, d), [d >= -1, d <= 1], -sp.sign(x)),
        (LOCATION, bs.Loss((d - t) ** 2, d), [d >= 0], Max(x, 0)),
        (LOCATION, bs.Loss((d - t) ** 2, d), [d >= -1, d <= 1], Max(-1, Min(x, 1))),
        (LOCATION, bs.Loss((d - t) ** 2, d), [Eq(d, 0) | Eq(d, 1)], sp.Heaviside(x - HALF)),
        (LOCATION, bs.Loss((n - t) ** 2, n), [], Max(1, sp.floor(x + HALF))),
        (LOCATION, bs.Loss((d - t) ** 2 + Abs(e + t), d, e), [d >= 0], [Max(x, 0), -x]),
        (TWO_POINTS, losses.zero_one(t), [], sp.Heaviside(x - HALF + log(2))),
        (TWO_POINTS, losses.absolute(t), [], sp.Heaviside(x - HALF + log(2))),
        (SPIKE, losses.zero_one(t), [], 0),
    ],
)
def test_rules_with_several_regimes(same_value, problem, loss, assume, truth):
    estimator = bs.bayes_estimator(*problem, loss, assume=assume)
    for observation in (-2.2, -0.3, 0.2, 0.7, 1.7):
        same_value(estimator, truth, x=observation)


@pytest.mark.parametrize(("restriction", "words"), [(d * sp.sin(d) >= 1, "as intervals"), (d <= e, "ties them")])
def test_a_restriction_that_cannot_be_honoured_is_refused(restriction, words):
    with pytest.raises(bs.ModelError, match=words):
        bs.bayes_estimator(*LOCATION, bs.Loss((d - t) ** 2 + (e + t) ** 2, d, e), assume=[restriction])


def test_the_median_may_be_an_atom():
    assert bs.bayes_estimator(*SPIKE, losses.absolute(t), data=1).evalf() == 0


def test_a_penalty_on_a_posterior_without_a_closed_mean():
    model, prior = bs.Lomax(x, t, 1), bs.Rayleigh(t, 4)
    mass, moment = (
        integrate.quad(lambda u, k=k: u**k * stats.lomax.pdf(2, u) * stats.rayleigh.pdf(u, scale=4), 1e-9, 60)[0]
        for k in (0, 1)
    )
    estimator = bs.bayes_estimator(model, prior, bs.Loss((d - t) ** 2 + c * Abs(d - 1), d))
    assert float(estimator.evalf(8, subs={c: 1, x: 2})) == pytest.approx(moment / mass - 0.5)


def test_where_only_one_decision_has_a_finite_loss():
    estimator = bs.bayes_estimator(TRIALS[0], bs.Beta(p, 1, 1), losses.weighted(p, 1 / (p * (1 - p))))
    assert [float(estimator.evalf(subs={n: 3, x: count})) for count in (0, 3)] == [0, 1]


def test_an_unknown_count():
    problem = bs.Binomial(x, m, HALF), bs.Poisson(m, 5)
    assert float(bs.bayes_estimator(*problem, losses.zero_one(m), data=2)) == 4
    assert float(bs.bayes_estimator(*problem, losses.absolute(m), data=2)) == 2 + stats.poisson(2.5).median()


def test_a_median_after_a_million_trials():
    estimator = bs.bayes_estimator(bs.Binomial(x, 10**6, p), bs.Beta(p, 2, 3), losses.absolute(p), data=300_000)
    assert float(estimator) == pytest.approx(stats.beta.median(300_002, 700_003), rel=1e-10)


@pytest.mark.parametrize(
    ("problem", "loss", "words"),
    [
        (LOCATION, bs.Loss(-((d - t) ** 2), d), "no minimum"),
        (LOCATION, bs.Loss((d - t) ** 3, d), "no minimum"),
        (LOCATION, bs.Loss(exp(d - t), d), "no minimum"),
        (LOCATION, bs.Loss((d - t) ** 2 + (e - t) ** 2 + 3 * d * e, d, e), "minimum"),
        ((bs.Cauchy(x, location=t, scale=1), LOCATION[1]), None, "no decision has a finite expected loss"),
        ((bs.Student(x, 30, t, 1), LOCATION[1]), losses.linex(t, c), "no decision has a finite expected loss"),
    ],
)
def test_where_there_is_no_estimator(problem, loss, words):
    with pytest.raises(bs.UndefinedError, match=words):
        bs.bayes_estimator(*problem, loss)


def test_an_expectile_whose_slope_has_no_formula_where_the_support_ends():
    mean = sp.Rational(35, 9)
    loss = bs.Loss(Max(d - t, 0) ** 2 + Max(t - d, 0) ** 2 / 5, d)
    found = bs.bayes_estimator(bs.Poisson(x, t + 1), bs.InverseGaussian(t, mean, b), loss, data=2)

    def slope(decision):
        def body(rate):
            return (decision - rate) * stats.poisson.pmf(2, rate + 1) * stats.invgauss.pdf(rate, 1, scale=float(mean))

        return integrate.quad(body, 0, decision)[0] + integrate.quad(body, decision, 60)[0] / 5

    assert float(found.evalf(subs={b: mean})) == pytest.approx(optimize.brentq(slope, 0.1, 9), rel=1e-7)
