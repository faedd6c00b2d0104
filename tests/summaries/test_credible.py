import pickle

import mpmath
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

t, k, m, q, x = sp.symbols("t k m q x")
a, b, s = sp.symbols("a b s", positive=True)


def ends(found):
    pieces = found.args if isinstance(found, sp.Union) else [found]
    return sorted(end for piece in pieces for end in (piece.inf, piece.sup))


def test_textbook_intervals():
    assert ends(bs.credible_set(bs.Beta(t, 3, 9), 0.95).evalf()) == pytest.approx([0.040555, 0.483724], abs=1e-6)
    assert ends(bs.credible_set(bs.Gamma(t, 5, rate=2), 0.9).evalf()) == pytest.approx([0.754332, 4.177699], abs=1e-6)


@pytest.mark.parametrize(
    ("law", "density", "cdf", "count"),
    [
        (bs.Gamma(t, 5, rate=2), lambda y: y**4 * mpmath.exp(-2 * y), lambda y: mpmath.gammainc(5, 0, 2 * y) / 24, 2),
        (
            bs.LogNormal(t, 0, sd=3),
            lambda y: mpmath.npdf(mpmath.log(y), 0, 3) / y,
            lambda y: mpmath.ncdf(mpmath.log(y) / 3),
            2,
        ),
        (
            bs.mixture((0.5, bs.Normal(t, -3, sd=1)), (0.5, bs.Normal(t, 4, sd=0.5))),
            lambda y: mpmath.npdf(y, -3, 1) + mpmath.npdf(y, 4, 0.5),
            lambda y: (mpmath.ncdf(y, -3, 1) + mpmath.ncdf(y, 4, 0.5)) / 2,
            4,
        ),
    ],
)
def test_the_ends_are_level_and_hold_the_mass_to_every_digit(law, density, cdf, count):
    found = ends(bs.credible_set(law, 0.9).evalf(30))
    assert len(found) == count
    with mpmath.workdps(50):
        points = list(map(mpmath.mpf, found))
        assert all(abs(density(y) / density(points[0]) - 1) < 1e-28 for y in points)
        assert abs(10 * (sum(map(cdf, points[1::2])) - sum(map(cdf, points[::2]))) - 9) < 1e-28


def test_a_narrow_distant_peak_has_its_own_interval():
    law = bs.mixture((0.9, bs.Normal(t, 0, sd=1)), (0.1, bs.Normal(t, 10**6, sd=0.001)))
    lo, hi, *far = map(float, ends(bs.credible_set(law, 0.95).evalf(20)))
    assert 0.9 * (stats.norm.cdf(hi) - stats.norm.cdf(lo)) + 0.1 * (
        2 * stats.norm.cdf(far[1], 1e6, 1e-3) - 1
    ) == pytest.approx(0.95)


def test_symbolic_sets():
    normal, falling = bs.credible_set(bs.Normal(t, m, sd=s), q), bs.credible_set(bs.Exponential(t, rate=a), q)
    assert normal.closed_form
    assert sp.expand(normal.expr.end - m - s * sp.sqrt(2) * sp.erfinv(q)) == 0
    assert ends(normal.evalf(subs={m: 1, s: 2, q: 0.95})) == pytest.approx(stats.norm(1, 2).interval(0.95))
    assert falling.expr.start == 0
    assert falling.lambdify(a, q)([1, 2], 0.9)[:, 1] == pytest.approx(stats.expon.ppf(0.9, scale=[1, 0.5]))


def test_the_shape_of_the_set_follows_the_parameters():
    found = bs.credible_set(bs.Beta(t, a, b), 0.9)
    assert not found.closed_form
    assert ends(found.evalf(subs={a: 1, b: 11})) == pytest.approx([0, 1 - 0.1 ** (1 / 11)])
    assert ends(found.evalf(subs={a: 11, b: 1})) == pytest.approx([0.1 ** (1 / 11), 1])
    inner = stats.beta(0.5, 0.5).ppf(0.45)
    assert ends(found.evalf(subs={a: 0.5, b: 0.5})) == pytest.approx([0, inner, 1 - inner, 1])
    assert pickle.loads(pickle.dumps(found)).subs({a: 3, b: 9}).evalf() == found.evalf(subs={a: 3, b: 9})


def test_a_set_that_reaches_a_truncation():
    found = bs.credible_set(bs.Normal(t, 0, sd=1).truncate(-1, 5), 0.95).evalf()
    assert ends(found) == pytest.approx([-1, stats.truncnorm(-1, 5).ppf(0.95)])


def test_equal_tails():
    found = bs.credible_set(bs.Beta(t, 3, 9), 0.95, "equal_tailed").evalf()
    assert ends(found) == pytest.approx(stats.beta(3, 9).interval(0.95))
    assert bs.credible_set(bs.Poisson(k, 4), 0.9, "equal_tailed").evalf() == sp.FiniteSet(*range(1, 9))


def test_discrete_sets_keep_ties():
    assert bs.credible_set(bs.Poisson(k, 4), 0.9).evalf() == sp.FiniteSet(*range(1, 8))
    assert bs.credible_set(bs.Binomial(k, 4, 0.5), 0.5).evalf() == sp.FiniteSet(1, 2, 3)
    assert bs.credible_set(bs.Binomial(k, 4, 0.5), 0.375).evalf() == sp.FiniteSet(2)
    assert bs.credible_set(bs.atoms(t, {1: 0.2, 2: 0.5, 7: 0.3}), 0.75).evalf() == sp.FiniteSet(2, 7)


def test_refusals():
    with pytest.raises(bs.ModelError, match="kind"):
        bs.credible_set(bs.Beta(t, 2, 3), 0.9, "shortest")
    with pytest.raises(bs.ModelError, match="values for a"):
        bs.credible_set(bs.Beta(t, a, 3), 0.9).evalf()
    with pytest.raises(bs.UndefinedError, match="improper"):
        bs.credible_set(bs.density(1 / t, (t, 0, sp.oo)), 0.9)
    with pytest.raises(bs.UndefinedError, match="not unique"):
        bs.credible_set(bs.mixture((0.5, bs.Uniform(t, 0, 1)), (0.5, bs.Uniform(t, 2, 4))), 0.7).evalf()


@pytest.mark.parametrize("by_flanks", [True, False])
def test_every_digit_of_a_narrow_peak(by_flanks, monkeypatch):
    if not by_flanks:
        monkeypatch.setattr("bayes_sym.numerics.flanks.threshold", lambda *_: None)
    found = ends(bs.credible_set(bs.Beta(t, 300_000, 9_000_000), 0.95).evalf(20))
    with mpmath.workdps(40):
        lo, hi = map(mpmath.mpf, found)

        def density(y):
            return y**299_999 * (1 - y) ** 8_999_999 / mpmath.beta(300_000, 9_000_000)

        assert abs(density(lo) / density(hi) - 1) < 1e-15
        assert abs(20 * mpmath.quad(density, mpmath.linspace(lo, hi, 5)) - 19) < 1e-15


def test_a_removable_singularity_at_the_peak():
    found = bs.credible_set(bs.density((1 - sp.exp(-(t**2))) / t**2, (t, -sp.oo, sp.oo)), 0.9).evalf()
    assert float(found.sup) == pytest.approx(10 / float(sp.sqrt(sp.pi)))  # each tail holds 1/(2 √π t)


def test_a_huge_constant_is_not_multiplied_out():
    found = bs.credible_set(bs.Gamma(t, 10**7, rate=10**7), 0.95).evalf()
    assert float(found.measure) == pytest.approx(2 * 1.959964 / 10**3.5)
