import pytest
import sympy as sp
from scipy import optimize, stats

import bayes_sym as bs

t, u, v, x, k, m, p, q = sp.symbols("t u v x k m p q")
a, b, s = sp.symbols("a b s", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
R, oo = sp.Rational, sp.oo
AT = {m: -1, a: 2.5, b: 3, s: 2, p: 0.3, n: 12}


@pytest.mark.parametrize(
    ("law", "truth", "is_closed"),
    [
        (bs.Normal(t, m, sd=s), stats.norm(-1, 2), True),
        (bs.Exponential(t, rate=b), stats.expon(scale=1 / 3), True),
        (bs.Laplace(t, m, s), stats.laplace(-1, 2), True),
        (bs.Pareto(t, shape=a, scale=b), stats.pareto(2.5, scale=3), True),
        (bs.Geometric(k, p), stats.geom(0.3, loc=-1), True),
        (bs.Beta(t, a, b), stats.beta(2.5, 3), False),
        (bs.density(t**a * sp.exp(-t), (t, 0, oo)), stats.gamma(3.5), False),
        (bs.Binomial(k, n, p), stats.binom(12, 0.3), False),
        (bs.Poisson(k, a), stats.poisson(2.5), False),
    ],
)
def test_quantiles(law, truth, is_closed):
    quantile = law.quantile(q)
    assert quantile.closed_form or not is_closed
    for chance in (1e-6, 0.2, 0.5, 0.999):
        assert float(quantile.evalf(subs={**AT, q: chance})) == pytest.approx(truth.ppf(chance), rel=1e-9)


def test_a_quantile_is_the_least_value_that_reaches_the_probability():
    gap = bs.mixture((0.5, bs.Uniform(t, 2, 4)), (0.5, bs.Uniform(t, 0, 1)))
    spike = bs.mixture((0.5, bs.atoms(t, {0: 1})), (0.5, bs.Normal(t, 1, sd=1)))
    laws = [gap, bs.atoms(t, {3: 0.5, 1: 0.5}), bs.Binomial(k, 3, 0.5), spike]
    assert [float(law.quantile(0.5)) for law in laws] == [1, 1, 1, 0]


def test_what_has_no_quantile():
    for chance in (0, 1, 95):
        with pytest.raises(bs.ModelError, match="between 0 and 1"):
            bs.Beta(t, 2, 3).quantile(chance)
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.density(1, (t, 0, oo)).quantile(0.5)


@pytest.mark.parametrize(
    ("law", "truth"),
    [
        (bs.Normal(t, m, sd=s), m),
        (bs.Laplace(t, m, s), m),
        (bs.Logistic(t, m, s), m),
        (bs.LogNormal(t, m, sd=s), sp.exp(m - s**2)),
        (bs.Gamma(t, a, rate=b), sp.Max(a - 1, 0) / b),
        (bs.Weibull(t, shape=a, scale=b), b * sp.Max(1 - 1 / a, 0) ** (1 / a)),
        (bs.Beta(t, a, b), sp.Max(a - 1, 0) / (a + b - 2)),
        (bs.Pareto(t, shape=a, scale=b), b),
        (bs.Poisson(k, a), sp.floor(a)),
        (bs.Binomial(k, n, p), sp.floor((n + 1) * p)),
    ],
)
def test_modes_in_closed_form(law, truth):
    mode = law.mode()
    assert mode.closed_form
    for point in (AT, {**AT, a: 0.5}):
        assert float(mode.evalf(subs=point)) == pytest.approx(float(truth.subs(point)))


def test_the_mode_of_jeffreys_posterior_is_clipped():
    mode = bs.posterior(bs.Binomial(x, n, p), bs.Beta(p, R(1, 2), R(1, 2))).mode()
    assert mode.lambdify(x, n)([0, 2, 5], 5).tolist() == [0, 0.375, 1]


def test_modes_of_several_variables():
    mode = bs.Dirichlet([t, u, v], [a, b, s]).mode()
    assert sp.simplify(mode.expr - sp.Matrix([a - 1, b - 1, s - 1]) / (a + b + s - 3)).is_zero_matrix
    assert list(map(float, mode.evalf(subs={a: 1, b: 3, s: 4}))) == [0, 0.4, 0.6]
    found = bs.density(sp.exp(-(t**4) - u**2 + t * u - sp.exp(u)), (t, -oo, oo), (u, -oo, oo)).mode().evalf(20)
    assert abs(4 * found[0] ** 3 - found[1]) + abs(found[0] - 2 * found[1] - sp.exp(found[1])) < 1e-18


def test_the_highest_of_several_peaks():
    law = bs.mixture((0.7, bs.Normal(t, 0, sd=2)), (0.3, bs.Normal(t, 3, sd=0.5)))
    truth = optimize.brentq(
        lambda y: 0.7 * y / 4 * stats.norm.pdf(y, 0, 2) + 1.2 * (y - 3) * stats.norm.pdf(y, 3, 0.5), 2.5, 3
    )
    assert float(law.mode()) == pytest.approx(truth, rel=1e-10)
    assert float(bs.mixture((0.2, bs.Poisson(k, 3.5)), (0.8, bs.Poisson(k, 30.5))).mode()) == 30
    assert float(bs.atoms(t, {1: 0.2, 2.5: 0.5, 7: 0.3}).mode()) == 2.5


@pytest.mark.parametrize("law", [bs.Uniform(t, 0, 1), bs.Beta(t, 0.5, 0.5), bs.density(t, (t, 0, oo))])
def test_what_has_no_single_mode(law):
    with pytest.raises(bs.UndefinedError, match="mode"):
        law.mode()


def test_a_mode_at_a_removable_singularity():
    u = sp.Symbol("u")
    assert bs.density(sp.sin(u) ** 2 / u**2, (u, -3, 3)).mode().evalf() == 0
    assert float(bs.density((1 - sp.exp(-((u - 1) ** 2))) / (u - 1) ** 2, (u, -sp.oo, sp.oo)).mode().evalf()) == 1


@pytest.mark.parametrize(
    ("kernel", "lo", "hi", "top"),
    [
        (sp.exp(-1 / t), 1, 10, 10),
        (sp.exp(-1 / t**3), 1, 10, 10),
        (sp.exp((t - 1) ** 3), 0, 2, 2),
        (sp.exp(-7 / (2 * t - 2) - 3 * t), -2, 4, 1),
        ((2 + t**2) * sp.exp(sp.atan(1 / (t - 1))), 0, 2, 1),
        (-(t ** sp.S("-1/3")) / sp.log(t) * (1 - t) ** 3, 0, sp.S.Half, 0),
    ],
)
def test_a_pole_or_a_level_point_of_the_slope_is_no_turn(kernel, lo, hi, top):
    assert bs.density(kernel, (t, lo, hi)).mode().evalf(9) == pytest.approx(top, rel=1e-8)


def test_masses_that_rise_for_ever_have_no_mode():
    with pytest.raises(bs.BayesSymError):
        bs.mass((t + 1) ** sp.Rational(9, 4), (t, 0, sp.oo)).mode().evalf()


def test_an_end_of_unknown_sign_under_a_power():
    lo, shape = sp.Symbol("lo"), sp.Symbol("shape", positive=True)
    top = bs.density(t**shape * sp.exp(-t), (t, lo, 10)).mode()
    assert [float(top.evalf(subs={lo: 2, shape: value})) for value in (1, 3, 12)] == [2, 3, 10]


@pytest.mark.parametrize("size", [4, sp.Symbol("n", positive=True, integer=True)])
def test_a_binomial_mode_is_one_line_that_holds_at_the_edges(size):
    count, chance = sp.symbols("x p")
    found = bs.Binomial(count, size, chance).mode().expr
    assert len(str(found)) < 50
    assert [found.subs(chance, edge) for edge in (0, 1)] == [0, size]


def test_a_searched_mode_at_an_irrational_end():
    seen, angle = sp.symbols("x t")
    prior = bs.VonMises(angle, -sp.S.Half, sp.Rational(7, 5))
    found = bs.map_estimator(bs.Normal(seen, angle, variance=10**4), prior, data=10**4)
    assert float(found.evalf()) == pytest.approx(float(sp.pi))


def test_a_hypergeometric_mode_in_symbols():
    population, marked = sp.symbols("N K", positive=True, integer=True)
    found = bs.Hypergeometric(x, population, marked, n).mode()
    assert found.closed_form
    for size, good, draws in [(20, 7, 5), (10, 9, 8), (9, 1, 1), (50, 31, 17), (6, 6, 2)]:
        masses = stats.hypergeom(size, good, draws).pmf(range(draws + 1)).round(12)
        assert found.expr.subs({population: size, marked: good, n: draws}) == masses.argmax()
