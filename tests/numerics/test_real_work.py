"""Problems of the sizes that users bring, against SciPy."""

import flint
import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, special, stats

import bayes_sym as bs
from bayes_sym import numerics
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.writing import to_sympy

x, y, p, q, w = sp.symbols("x y p q w")
k, s = sp.symbols("k s", positive=True)
LIVES = np.round(1200 * np.random.default_rng(1).weibull(1.8, 40), 1)
WEIBULL, SHAPE = bs.Weibull(x, shape=k, scale=s), bs.Gamma(k, 2, rate=1)
VAGUE = SHAPE * bs.density(1 / s, (s, 0, sp.oo))


def arms(trials, first, second, h):
    model = bs.Binomial(x, trials, p) * bs.Binomial(y, trials, q)
    law = bs.posterior(model, bs.Beta(p, h, h) * bs.Beta(q, h, h), data={x: first, y: second})
    return law, *(stats.beta(count + h, trials - count + h) for count in (first, second))


def average(function, law):
    return integrate.quad(lambda u: law.pdf(u) * function(u), *law.ppf([1e-13, 1 - 1e-13]), epsabs=1e-13)[0]


@pytest.mark.parametrize(
    ("counts", "lift"), [((100, 5, 12, 1), True), ((100, 5, 12, 1), False), ((10**7, 500_000, 501_500, 0.5), False)]
)
def test_a_quantile_of_a_difference_or_a_lift(counts, lift):
    law, a, b = arms(*counts)
    found = float(law.transform(w, q / p - 1 if lift else q - p).quantile(0.025).evalf(7))
    assert average(lambda u: b.cdf(u * (1 + found) if lift else u + found), a) == pytest.approx(0.025, rel=1e-5)


@pytest.mark.parametrize("counts", [(10**4, 500, 560, 1), (10**7, 500_000, 525_500, 0.5), (10**7, 5, 12, 0.5)])
def test_the_chance_of_a_lift_and_the_expected_loss(counts):
    law, a, b = arms(*counts)
    assert float(bs.probability(q > 1.05 * p, law).evalf(9)) == pytest.approx(average(lambda u: b.sf(1.05 * u), a))
    tilted = stats.beta(b.args[0] + 1, b.args[1])
    loss = average(lambda u: b.mean() * tilted.sf(u) - u * b.sf(u), a)
    assert float(bs.expectation(sp.Max(q - p, 0), law).evalf(9)) == pytest.approx(loss, rel=1e-5)


def test_the_incomplete_beta_function_at_random_sizes():
    rng = np.random.default_rng(0)
    a, b, z = sp.symbols("a b z")
    for _ in range(150):
        first, second = (int(10 ** rng.uniform(0, 7)) / 2 for _ in range(2))
        spread = np.sqrt(1 / first + 1 / second)
        place = special.expit(np.log(first / second) + spread * rng.uniform(-25, 8))
        if place < 1 and special.betainc(first, second, place) > 1e-250:
            values = dict(zip((a, b, z), map(sp.Rational, (first, second, place)), strict=True))
            found = numerics.evaluate(sp.betainc_regularized(a, b, 0, z), 15, values)
            assert float(found) == pytest.approx(special.betainc(first, second, place), rel=1e-8, abs=0)


@pytest.mark.parametrize("place", ["0.2", "0.33", "0.38", "0.4", "0.41", "0.5", "0.95"])
@pytest.mark.parametrize("digits", [40, 300])
def test_the_incomplete_beta_function_to_many_digits(place, digits):
    z = sp.Rational(place)
    exact = sum(sp.binomial(499, j) * z**j * (1 - z) ** (499 - j) for j in range(200, 500))
    precision = flint.ctx.prec
    assert abs(numerics.evaluate(sp.betainc_regularized(200, 300, 0, z), digits) / exact - 1) < sp.S(10) ** (1 - digits)
    assert flint.ctx.prec == precision


def shape_density(times, failed):
    """Under VAGUE, on a grid, with Σ t^k there."""
    grid = np.linspace(1e-3, 12, 24_000)
    powers = (times[:, None] ** grid).sum(axis=0)
    logs = failed.sum() * np.log(grid / powers) + grid * (np.log(times[failed]).sum() - 1)
    return grid, powers, special.softmax(logs)


def test_a_few_lifetimes_stay_a_sum_over_rows():
    times = np.minimum(LIVES, 1000)
    law = bs.posterior(bs.iid(WEIBULL, 40).censor(time=1000), VAGUE, data=times)
    assert "Σ" in str(law)
    ends = bs.credible_set(law.marginal(k), 0.95).evalf(6)
    grid, _, masses = shape_density(times, times < 1000)
    assert masses[(grid > float(ends.inf)) & (grid < float(ends.sup))].sum() == pytest.approx(0.95, abs=2e-4)


@pytest.mark.parametrize("size", [6, 40])
def test_the_chance_that_a_reliability_is_high(size):
    law = bs.posterior(WEIBULL, VAGUE, data=LIVES[:size])
    grid, powers, masses = shape_density(LIVES[:size], np.ones(size, bool))
    expected = masses @ special.gammainc(size, np.log(1.25) * powers / 500**grid)
    assert float(bs.probability(sp.exp(-((500 / s) ** k)) > 0.8, law).evalf(6)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("variable", [k, s])
def test_a_marginal_quantile_of_two_parameters(variable):
    times = LIVES[:25]
    law = bs.posterior(WEIBULL, SHAPE * bs.Gamma(s, 2, rate=sp.Rational(1, 1000)), data=times)
    nodes, weights = np.polynomial.legendre.leggauss(150)

    def mass(shape_end, scale_end):
        shape, scale = np.meshgrid((nodes + 1) * shape_end / 2, (nodes + 1) * scale_end / 2)
        logs = sum(np.log(shape) + shape * np.log(t / scale) - (t / scale) ** shape - np.log(t) for t in times)
        logs -= shape + scale / 1000
        return weights @ (np.exp(logs + 190) * shape * scale) @ weights * shape_end * scale_end

    whole = mass(6, 12_000)
    below = (lambda v: mass(v, 12_000)) if variable is k else (lambda v: mass(6, v))
    expected = optimize.brentq(lambda v: below(v) / whole - 0.9, *((1, 4) if variable is k else (800, 4000)))
    assert float(law.marginal(variable).quantile(0.9).evalf(6)) == pytest.approx(expected, rel=1e-5)


def test_a_sum_too_long_to_multiply_out_stays_as_it_is():
    names = sp.symbols("u1:19")
    expr = sum(names) ** 17 + sp.prod(1 + name for name in names) * x
    at = {name: j for j, name in enumerate([*names, x])}
    assert to_sympy(from_sympy(expr)).xreplace(at) == expr.xreplace(at)


@pytest.mark.parametrize(("loss", "expected"), [(bs.losses.quadratic, 0.0312302), (bs.losses.entropy, 0.112388)])
def test_the_risk_of_a_reliability_under_type_two_censoring(loss, expected):
    (t, t0), (n, r) = sp.symbols("t t0", positive=True), sp.symbols("n r", positive=True, integer=True)
    test, chosen = bs.iid(bs.Weibull(x, shape=k, scale=t ** (1 / k)), n).censor(failures=r), loss(sp.exp(-(t0**k) / t))
    risk = bs.risk(test, bs.bayes_estimator(test, bs.InverseGamma(t, 3, scale=2), chosen), chosen)
    assert float(risk.evalf(6, {n: 10, r: 4, k: 2, t0: 1, t: 2})) == pytest.approx(expected, rel=1e-5)


def test_a_bessel_function_far_out():
    found = numerics.evaluate(sp.besselk(7, sp.sqrt(x)) * sp.exp(sp.sqrt(x)), 15, {x: 2 * 10**12})
    assert float(found) == pytest.approx(special.kve(7, np.sqrt(2e12)))


@pytest.mark.parametrize(
    ("counts", "lift"), [((10**4, 500, 560, 0.5), False), ((2000, 600, 660, 1), True), ((30, 0, 0, 1), True)]
)
def test_the_highest_density_interval_of_a_difference_or_a_lift(counts, lift):
    law, a, b = arms(*counts)
    ends = bs.credible_set(law.transform(w, q / p - 1 if lift else q - p), 0.9).evalf(7).args[:2]

    def at(function, end):
        return average(lambda u: function(u * (1 + float(end)) if lift else u + float(end), u), a)

    low, high = (at(lambda v, _: b.cdf(v), end) for end in ends)
    assert high - low == pytest.approx(0.9, rel=1e-5)
    first, last = (at(lambda v, u: b.pdf(v) * (u if lift else 1), end) for end in ends)
    assert first == pytest.approx(last, rel=1e-4) if ends[0] > -1 else first > last


def test_a_high_power_of_a_constant_stays_a_coefficient():
    """The density of a B10 life has (log 10 - 2 log 3)^r for r failures."""
    law = bs.posterior(WEIBULL, VAGUE, data=LIVES[:12]).transform(y, s * sp.log(sp.Rational(10, 9)) ** (1 / k))
    assert len(law.quantile(0.1).expr.atoms(sp.Integral)) <= 2


def test_a_ridge_between_the_points_of_a_scan():
    """It is a Gamma law for k, and a normal one for log y + 2/k."""
    ridge = k**36 * sp.exp(-20 * k - 8 * (sp.log(s) + 2 / k - 7) ** 2) / s
    whole = numerics.evaluate(sp.Integral(ridge, (s, 0, sp.oo), (k, 0, sp.oo)), 8)
    assert float(whole) == pytest.approx(special.gamma(37) / 20.0**37 * np.sqrt(np.pi / 8))
