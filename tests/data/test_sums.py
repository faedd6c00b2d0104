"""Statistics of large data against exact arithmetic, and the bounds of array arithmetic against mpmath."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

import bayes_sym as bs
from bayes_sym.algebra.expr import symbol
from bayes_sym.algebra.reading import condition_from_sympy, from_sympy
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.data.moments import moment
from bayes_sym.data.table import Table, read_column
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.lowering import lower
from bayes_sym.numerics.pairs import DOUBLE, SINGLE
from bayes_sym.numerics.precision import working
from bayes_sym.numerics.row_values import Program
from bayes_sym.numerics.rows import Numbers, Rows
from bayes_sym.special import DataSum, Greatest, Least

x, y, t, v = sp.symbols("x y t v")
a, b = sp.symbols("a b", positive=True)


def agree(found, expected, digits):
    return abs(sp.Rational(found) / sp.Rational(str(expected)) - 1) < sp.Rational(1, 10 ** (digits - 1))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.integers(1, 3))
def test_powers_of_any_doubles_are_summed_exactly(values, degree):
    assert moment([Numbers(np.array(values))] * degree) == sum(Fraction(value) ** degree for value in values)


@pytest.mark.parametrize("scale", [1, 10**9, 2**51, 2**62])
def test_integers_do_not_overflow_and_columns_multiply(scale):
    rng = np.random.default_rng(scale % 97)
    whole, real = rng.integers(scale // 2, scale + 1, 20_000), rng.normal(size=20_000) ** 3 * scale
    exact = {id(column): list(map(Fraction, column.tolist())) for column in (whole, real)}
    for first, second in ((whole, whole), (whole, real), (real, real)):
        columns = [Numbers(first)] * 2 if first is second else [Numbers(first), Numbers(second)]
        assert moment(columns) == sum(map(Fraction.__mul__, exact[id(first)], exact[id(second)]))
        assert moment(columns[1:]) == sum(exact[id(second)])


@pytest.mark.parametrize("size", [4, 20_000])
def test_a_large_mean_does_not_swamp_the_variance(size):
    values = np.random.default_rng(0).normal(1e9, 1, size)
    exact = list(map(Fraction, values.tolist()))
    scale = (sum(value**2 for value in exact) - sum(exact) ** 2 / size) / 2
    prior = bs.density(1 / v, (v, 0, sp.oo), (t, -sp.oo, sp.oo))
    law = bs.posterior(bs.Normal(x, t, variance=v), prior, data=values).marginal(v)
    assert agree(law.parameters["scale"], scale, 15)
    assert agree(law.mean().evalf(30), scale / Fraction(size - 3, 2), 30)


@pytest.mark.parametrize("size", [100, 51_000])
@pytest.mark.parametrize("term", [sp.log(x), sp.log(x) ** 2, sp.log(1 - x), sp.log(1 - x) ** 2, 1 / x])
def test_constants_have_every_digit(term, size):
    values = np.random.default_rng(1).beta(2, 2, size)
    with working(200):
        expected = sum(map(lower(term).value, ({x: arb(value)} for value in values.tolist()))).str(45, radius=False)
    for digits in (15, 22, 40):
        assert agree(evaluate(DataSum(term, [x], Rows([Numbers(values)])), digits), expected, digits)


@pytest.mark.parametrize("arithmetic", [SINGLE, DOUBLE])
@pytest.mark.parametrize(
    "term",
    [
        sp.log(x),
        sp.exp(-30 * x / 7),
        1 / (x - sp.pi),
        x ** sp.Rational(7, 3),
        sp.log(1 + sp.exp(100 * x / 3)),
        sp.Max(x, sp.E) * abs(x - sp.sqrt(2)) ** 3,
        sp.Piecewise((sp.log(x - 1), x > 1), (sp.cosh(x), True)),
    ],
)
def test_each_row_lies_within_its_bound(term, arithmetic):
    values = np.random.default_rng(2).lognormal(0, 2, 300)
    with np.errstate(all="ignore"):
        [(_, found)] = Program(term, [x], Rows([Numbers(values)])).blocks(arithmetic, {})
    parts = (np.broadcast_to(0 if part is None else part, values.shape).tolist() for part in found)
    truth = sp.lambdify(x, term, "mpmath")
    with mpmath.workdps(60):
        for value, hi, lo, error, shift in zip(values.tolist(), *parts, strict=True):
            assert abs(mpmath.ldexp(truth(mpmath.mpf(value)), -int(shift)) - hi - lo) <= error < 1e-8 * (1 + abs(hi))


@pytest.mark.parametrize("size", [6, 150, 1200])
def test_a_table_agrees_with_its_rows(size):
    rng = np.random.default_rng(size)
    xs, ys = rng.integers(1, 400, size) / 8, rng.integers(0, 3, size)
    table = Table({symbol(x): read_column(xs, "x"), symbol(y): read_column(ys, "y")})
    step = sp.Piecewise((x * t, y > 0), (1 / x, True))
    for term in (x * y * t + 1, sp.log(1 + (x - t) ** 2), x**t, abs(x - t), step, sp.Heaviside(x - t)):
        values = np.broadcast_to(sp.lambdify([x, y, t], term)(xs, ys, 2.5), xs.shape)
        for method, expected in ((table.total, values.sum()), (table.maximum, values.max())):
            if size < 1000 or method == table.total:
                found = to_sympy(method(from_sympy(term if method == table.total else term.subs(t, sp.S(5) / 2))))
                assert float(evaluate(found, 15, {t: sp.S(5) / 2})) == pytest.approx(expected, rel=1e-12)
    assert to_sympy(table.minimum(from_sympy(x - t))) == sp.Rational(xs.min()) - t
    assert table.first_failure(condition_from_sympy(x * y < 30)) == np.argmax(xs * ys > 30)
    assert table.first_fraction(symbol(x)) == np.argmax(xs % 1 > 0)
    assert table.first_fraction(symbol(y)) is None


def test_a_moving_support_is_one_condition_and_the_steps_stay_short():
    values = np.random.default_rng(3).uniform(0, 3, 100_000)
    law = bs.posterior(bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=1), data=values)
    assert law.parameters == {"shape": a + 100_000, "scale": sp.Float(values.max())}
    other = bs.posterior(bs.Gamma(x, 3, rate=t), bs.Gamma(t, a, rate=b), data=values)
    assert max(len(law.explain()), len(other.explain("latex"))) < 2500


def test_extremes_over_an_index():
    i, n = sp.symbols("i n", integer=True)
    z = sp.IndexedBase("z")
    assert Greatest(z[i] - t, (i, 1, n)).subs(n, 2).doit() == sp.Max(z[1] - t, z[2] - t)
    assert Greatest(i * t, (i, 1, n)).subs(i, 2).free_symbols == {t, n}
    assert evaluate(Least((i - t) ** 2, (i, 1, 4)), 15, {t: 6}) == 4.0


@pytest.mark.parametrize("seed", range(6))
def test_sums_of_doubles_of_one_sign_are_exact(seed):
    from bayes_sym.data.moments import moment
    from bayes_sym.numerics.rows import Numbers

    rng = np.random.default_rng(seed)
    values = (-1) ** seed * 2.0 ** (rng.uniform(0, 1 + 6 * seed, 40_000) + rng.integers(-300, 300))
    assert moment([Numbers(values)]) == sum(map(Fraction, values.tolist()))


@pytest.mark.parametrize("spread", [1, 200])
def test_a_long_sum_of_logarithms_is_enclosed(spread):
    from bayes_sym.numerics.log_sums import log_sum
    from bayes_sym.numerics.precision import working
    from bayes_sym.numerics.rows import Numbers, Rows

    values, entry = np.exp(np.random.default_rng(0).uniform(-spread, spread, 20_001)), sp.Symbol("x")
    found, _ = log_sum(sp.log(entry), [entry], Rows([Numbers(values)]), 59)
    with working(200):
        assert not found.is_finite() or found.contains(sum(arb(each).log() for each in values.tolist()))
