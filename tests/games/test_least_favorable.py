"""Least favorable priors, against published values and against SciPy's quadrature."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats
from sympy import Rational as R

import bayes_sym as bs
from bayes_sym import losses

x, y, t, d, m = sp.symbols("x y t d m")
k = sp.Symbol("k", integer=True)
NORMAL, SQUARED = bs.Normal(x, t, sd=1), bs.Loss((t - d) ** 2, d)
WAVE = sp.sin(64 * sp.pi * t)  # zero all over an even grid
LAPLACE = bs.density(sp.exp(-abs(x - t)) / 2, (x, -sp.oo, sp.oo))


def arrays(prior):
    return np.array([[float(atom), float(weight)] for atom, weight in prior.weights.items()]).T


@pytest.mark.parametrize(
    ("bound", "inner", "risk"),
    [
        (1, [], 0.4495995),
        (1.5, [0], 0.5561720),
        (2, [0], 0.6448009),
        (3, [-1.122, 0, 1.122], 0.7506254),
        (5, [-3.116, -1.463, 0, 1.463, 3.116], 0.8573010),
    ],
)
def test_the_bounded_normal_mean(bound, inner, risk):
    found = bs.least_favorable(NORMAL, (t, -bound, bound), SQUARED)
    assert arrays(found.prior)[0] == pytest.approx([-bound, *inner, bound], abs=5e-4)
    assert (found.lower, found.upper) == pytest.approx((risk, risk), abs=5e-8)
    assert 0 <= found.gap <= 1e-6


@pytest.mark.parametrize(("bound", "count"), [(1.056743, 2), (1.056744, 3), (10, 14)])
def test_the_number_of_atoms(bound, count):
    assert len(bs.least_favorable(NORMAL, (t, -bound, bound)).prior.weights) == count


def grid(*edges):
    """Gauss-Legendre nodes and weights, fine enough for the smooth pieces between the edges."""
    nodes, weights = np.polynomial.legendre.leggauss(60)
    pieces = [((b - a) / 2 * nodes + (a + b) / 2, (b - a) / 2 * weights) for a, b in pairwise(edges)]
    return tuple(map(np.concatenate, zip(*pieces, strict=True)))


def counts(last):
    return np.arange(last + 1.0), 1.0


def assert_bounds(found, density, nodes, loss, lo, hi):
    """The bounds are the prior's Bayes risk and the rule's greatest risk, as SciPy finds them."""
    (places, widths), (atoms, weights) = nodes, arrays(found.prior)
    decisions = found.estimator.lambdify(x)(places)
    ts = np.r_[atoms, np.linspace(lo, hi, 301)][:, None]
    risks = (density(places, ts) * widths * loss(ts, decisions)).sum(axis=1)
    assert found.upper * (1 - 2e-6) <= risks.max() <= found.upper * (1 + 1e-9)
    masses = weights[:, None] * density(places, atoms[:, None]) * widths

    def least(column):
        def mean(decision):
            return column @ loss(atoms, decision)

        search = optimize.minimize_scalar(mean, bounds=(lo, hi), method="bounded", options={"xatol": 1e-9})
        return min(search.fun, *map(mean, atoms))

    assert found.lower * (1 - 1e-9) <= sum(least(c) for c in masses.T if c.sum() > 1e-15) <= found.upper
    assert weights.sum() == pytest.approx(1)
    assert found.gap <= 1e-6


def squared(t, d):
    return (t - d) ** 2


PROBLEMS = {
    "linex": (
        NORMAL,
        losses.linex(t, 1),
        stats.norm.pdf,
        grid(-11, -3, 3, 11),
        lambda t, d: np.expm1(d - t) - d + t,
        -2,
        2,
    ),
    "logistic": (
        bs.density(sp.exp(t - x) / (1 + sp.exp(t - x)) ** 2, (x, -sp.oo, sp.oo)),
        SQUARED,
        stats.logistic.pdf,
        grid(-40, -8, 8, 40),
        squared,
        -4,
        3,
    ),
    "scale": (
        bs.Exponential(x, scale=t),
        losses.stein(t),
        lambda x, t: stats.expon.pdf(x, scale=t),
        grid(0, 10, 60, 700),
        lambda t, d: d / t - np.log(d / t) - 1,
        1,
        20,
    ),
    "poisson": (bs.Poisson(x, t), SQUARED, stats.poisson.pmf, counts(40), squared, 0, 5),
    "poisson at 0": (bs.Poisson(x, t), SQUARED, stats.poisson.pmf, counts(20), squared, 0, 0.5),
    "absolute": (
        bs.Binomial(x, 6, t),
        losses.absolute(t),
        lambda x, t: stats.binom.pmf(x, 6, t),
        counts(6),
        lambda t, d: abs(t - d),
        0,
        1,
    ),
    "hellinger": (
        bs.Binomial(x, 5, t),
        bs.Loss((sp.sqrt(d) - sp.sqrt(t)) ** 2, d),
        lambda x, t: stats.binom.pmf(x, 5, t),
        counts(5),
        lambda t, d: (d**0.5 - t**0.5) ** 2,
        0,
        1,
    ),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_bounds_against_scipy(name):
    model, loss, *truth, lo, hi = PROBLEMS[name]
    assert_bounds(bs.least_favorable(model, (t, lo, hi), loss), *truth, lo, hi)


def test_random_binomial_problems(dice):
    size, lo, hi = dice.randint(1, 12), dice.randint(0, 40) / 100, dice.randint(50, 100) / 100
    over, under = dice.randint(1, 4), dice.randint(1, 4)
    loss, truth = dice.choice(
        [
            (losses.two_slope(t, over, under), lambda t, d: np.maximum(over * (d - t), under * (t - d))),
            (losses.weighted(t, over + t), lambda t, d: (over + t) * (t - d) ** 2),
            (bs.Loss((t - d) ** 4, d), lambda t, d: (t - d) ** 4),
        ]
    )
    found = bs.least_favorable(bs.Binomial(x, size, t), (t, lo, hi), loss)
    assert_bounds(found, lambda x, t: stats.binom.pmf(x, size, t), counts(size), truth, lo, hi)


@pytest.mark.parametrize(
    ("model", "over", "loss", "risk"),
    [
        (bs.Binomial(x, 25, t), (t, 0, 1), None, 1 / 144),
        (bs.Bernoulli(x, t), (t, 0, 1), losses.absolute(t), 1 / 4),
        (bs.atoms(x, {R(1, 3): 1 - t, 2: t}), (t, 0, 1), None, 1 / 16),
        (bs.Binomial(x, 1, t) * bs.Binomial(y, 3, t), (t, 0, 1), None, 1 / 36),
        (bs.iid(bs.Bernoulli(x, t), 9), (t, 0, 1), None, 1 / 64),
        (bs.iid(NORMAL, 4), (t, -1, 1), None, 0.644800873 / 4),
        (bs.LogNormal(x, t, sd=1), (t, -2, 2), None, 0.644800873),
        (bs.Normal(x, t, sd=0.01), (t, 1000, 1000.04), None, 0.644800873e-4),
        (bs.Hypergeometric(x, 20, t, 5), (t, 0, 20), None, (10 - 10 / (1 + (15 / 95) ** 0.5)) ** 2),
        (bs.Uniform(x, 0, t), (t, 1, 2), None, 3 - 8**0.5),
        (NORMAL, (t, [0, 12]), losses.zero_one(t), stats.norm.cdf(-6)),
        (bs.Uniform(x, 0, t), (t, [1, 2]), losses.zero_one(t), 1 / 3),
    ],
)
def test_known_minimax_risks(model, over, loss, risk):
    found = bs.least_favorable(model, over, loss)
    assert found.lower * (1 - 2e-9) <= risk <= found.upper * (1 + 2e-9)
    assert found.gap <= 1e-6


@pytest.mark.parametrize(
    ("model", "density", "bound"),
    [(LAPLACE, stats.laplace.pdf, 2.5), (bs.Cauchy(x, location=t, scale=1), stats.cauchy.pdf, 3)],
)
def test_kinks_and_heavy_tails(model, density, bound):
    found = bs.least_favorable(model, (t, -bound, bound), gap=1e-4)
    atoms, weights = arrays(found.prior)

    def rule(x):
        masses = weights * density(x, atoms)
        return masses @ atoms / masses.sum()

    assert found.estimator.evalf(subs={x: 0.7}) == pytest.approx(rule(0.7))
    reach = 60 if model is LAPLACE else np.inf
    for place in (0.3, bound):
        edges = [-reach, *sorted({*atoms, place}), reach]
        pieces = (
            integrate.quad(lambda x, u: density(x, u) * (rule(x) - u) ** 2, *e, (place,))[0] for e in pairwise(edges)
        )
        assert (risk := sum(pieces)) <= found.upper * (1 + 1e-8)
    assert risk >= found.lower * (1 - 1e-4)


def test_a_test_whose_loss_grows_with_the_error():
    loss = bs.Loss(sp.Piecewise((sp.Max(t, 0), sp.Eq(d, 0)), (sp.Max(-t, 0), sp.Eq(d, 1))), d)
    found = bs.least_favorable(NORMAL, (t, -1, 2), loss)
    worst = optimize.minimize_scalar(lambda u: -u * stats.norm.cdf(-u), bounds=(0, 1))
    assert found.upper == pytest.approx(-worst.fun)
    assert [found.estimator.evalf(subs={x: value}) for value in (-0.01, 0.01)] == pytest.approx([0, 1])


def test_three_simple_hypotheses_have_equal_errors():
    found = bs.least_favorable(NORMAL, (t, [0, 1, 3]), loss := losses.zero_one(t))
    risk = bs.risk(NORMAL, found.estimator, loss)
    assert [risk.evalf(subs={t: value}) for value in (0, 1, 3)] == pytest.approx([found.lower] * 3)


def test_a_rational_game_is_exact_and_its_rule_randomises():
    model, loss = bs.Binomial(x, 2, t), losses.zero_one(t)
    found = bs.least_favorable(model, (t, [R(1, 4), R(1, 2)]), loss)
    assert found.lower == found.upper == R(5, 14) == bs.bayes_risk(model, found.prior, loss).expr
    assert {bs.risk(model, found.estimator, loss).subs({t: value}).expr for value in (0.25, 0.5)} == {R(5, 14)}
    with pytest.raises(bs.ModelError, match="randomised"):
        bs.risk(model, found, loss)


def test_restricted_and_integer_decisions():
    clipped = bs.least_favorable(NORMAL, (t, -3, 3), SQUARED, assume=[d >= -2, d <= 2])
    assert clipped.estimator.evalf(subs={x: 9}) == pytest.approx(2)
    whole = bs.least_favorable(bs.Poisson(x, t), (t, 0, 4), bs.Loss((k - t) ** 2, k))
    assert whole.lower > bs.least_favorable(bs.Poisson(x, t), (t, 0, 4)).upper


def test_a_narrow_peak_of_the_loss_is_found():
    found = bs.least_favorable(NORMAL, (t, -1, 1), losses.weighted(t, 1 + 50 * sp.exp(-(10**5) * (t - 0.31) ** 2)))
    assert abs(arrays(found.prior)[0] - 0.31).min() < 1e-3


def test_a_model_that_oscillates_is_not_taken_for_a_constant_one():
    with pytest.raises(bs.NumericalError, match="too wide"):
        bs.least_favorable(bs.Normal(x, WAVE, sd=1), (t, 0, 1), losses.quadratic(WAVE))


def test_a_minimax_risk_of_zero():
    assert abs(bs.least_favorable(bs.Uniform(x, t, t + 1), (t, [0, 5])).upper) < 1e-12


def test_it_is_a_result():
    found = pickle.loads(pickle.dumps(bs.least_favorable(NORMAL, (t, -2, 2))))
    assert "0.6448008" in repr(found)
    assert r"\leq \text{minimax risk} \leq" in found.explain("latex")
    assert found.evalf(subs={x: 1}) == found.estimator.evalf(subs={x: 1})
    assert bs.bayes_risk(NORMAL, found.prior).evalf(9) == pytest.approx(found.lower)


def test_the_plot_touches_its_maximum_at_the_atoms():
    figure = pytest.importorskip("matplotlib.figure")
    found = bs.least_favorable(NORMAL, (t, -3, 3))
    curve, top, dots = found.plot(ax=figure.Figure().subplots()).lines
    assert dots.get_ydata() == pytest.approx([top.get_ydata()[0]] * 5)
    assert curve.get_ydata().min() < curve.get_ydata().max() <= found.upper


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((NORMAL, (t, -m, m)), "needs values for m"),
        ((NORMAL, (t, 0, sp.oo)), "bounded interval"),
        ((NORMAL, (t, [])), "not empty"),
        ((NORMAL, t), "a set of parameters is"),
        ((NORMAL, (y, 0, 1)), "not a parameter"),
        ((bs.Bernoulli(x, t), (t, 0, 2)), "the model needs"),
        ((NORMAL, (t, 0, 1), losses.zero_one(t)), "tolerance"),
        ((NORMAL, (t, 0, 1), losses.weighted(t, 1 / t)), "infinite or not real at t = 0"),
        ((NORMAL, (t, -1, 1), bs.Loss(d * t, d)), "bound the decision"),
        ((NORMAL, (t, 0, 1), None, 0), "the gap must be"),
        ((NORMAL * bs.Cauchy(y, location=t, scale=1), (t, 0, 1)), "sufficient statistic"),
        ((bs.density(sp.exp(-((x - t) ** 2)), (x, -sp.oo, sp.oo)), (t, 0, 1)), "integrates to"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(bs.ModelError, match=words):
        bs.least_favorable(*arguments)


def test_a_gap_that_is_out_of_reach_is_an_error_with_the_bounds():
    with pytest.raises(bs.NumericalError, match=r"between 0\.3225.* pass gap="):
        bs.least_favorable(bs.density(sp.exp(t - x), (x, t, sp.oo)), (t, 0, 2), gap=1e-7)


def test_absolute_loss_with_a_continuous_observation():
    found = bs.least_favorable(NORMAL, (t, -0.1, 0.1), losses.absolute(t))
    assert found.gap <= 1e-6
    atoms, weights = arrays(found.prior)
    xs, widths = grid(-9, *np.linspace(-2, 2, 80), 9)
    masses = weights[:, None] * stats.norm.pdf(xs - atoms[:, None]) * widths
    medians = atoms[(masses.cumsum(axis=0) >= masses.sum(axis=0) / 2).argmax(axis=0)]
    assert (masses * abs(atoms[:, None] - medians)).sum() == pytest.approx(found.lower, rel=1e-7)
    decisions = found.estimator.lambdify(x)(xs)
    risks = [stats.norm.pdf(xs - place) * widths @ abs(decisions - place) for place in np.linspace(-0.1, 0.1, 11)]
    assert max(risks) == pytest.approx(found.upper, rel=1e-4)


@pytest.mark.parametrize(
    ("model", "hi", "loss", "risk"),
    [
        (bs.Binomial(x, 4, t), 1, (t - d) ** 2 / (t * (1 - t)), 1 / 4),
        (bs.Binomial(x, 9, t), 1, (t - d) ** 2 / (1 - t), 1 / 16),
        (bs.Poisson(x, t), 0.5, (t - d) ** 2 / t, 0.5 * np.exp(-0.5)),
        (bs.Bernoulli(x, t), 1, t * sp.log(t / d) + (1 - t) * sp.log((1 - t) / (1 - d)), np.log(5 / 4)),
    ],
)
def test_a_loss_with_no_value_at_an_end(model, hi, loss, risk):
    found = bs.least_favorable(model, (t, 0, hi), bs.Loss(loss, d))
    assert found.lower <= risk <= found.upper <= found.lower * (1 + 1e-6)
    rule = found.estimator.lambdify(x)(np.arange(2.0))
    assert loss.has(sp.log, 1 / (1 - t)) or rule[0] == 0


def test_a_risk_that_is_unbounded_at_an_end_is_refused():
    with pytest.raises(bs.ModelError, match="no rule was found whose risk settles"):
        bs.least_favorable(bs.Poisson(x, t), (t, 0, 2), bs.losses.quadratic(sp.log(t)))


def test_two_observations_with_one_sufficient_statistic():
    found = bs.least_favorable(NORMAL * bs.Normal(y, 2 * t, sd=1), (t, -1 / sp.sqrt(5), 1 / sp.sqrt(5)))
    assert found.lower == pytest.approx(0.4495995 / 5, rel=1e-6)
    assert float(found.estimator.evalf(subs={x: 1, y: 1})) == pytest.approx(np.tanh(3 / 5**0.5) / 5**0.5)


def test_a_bounded_loss_and_a_model_for_whole_parameters():
    found = bs.least_favorable(NORMAL, (t, -0.5, 0.5), bs.Loss(1 - sp.exp(-((t - d) ** 2) / 2), d))
    xs, widths = grid(-10, 0, 10)
    costs = 1 - np.exp(-((np.linspace(-0.5, 0.5, 2001) - np.array([[-0.5], [0.5]])) ** 2) / 2)
    masses = stats.norm.pdf(xs[:, None] - [-0.5, 0.5]) / 2
    assert found.lower == pytest.approx((masses @ costs).min(axis=1) @ widths, rel=1e-6)
    serial = bs.least_favorable(bs.mass(1 / t, (x, 1, t)), (t, [1, 2]))
    assert serial.lower == pytest.approx(1 / (1 + 2**0.5) ** 2, rel=1e-6)
