"""Order statistics, against their textbook laws and SciPy."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import bayes_sym as bs
from bayes_sym.results.small_samples import in_scalars, written_out

x, t, w = sp.symbols("x t w")
n, r, k = sp.symbols("n r k", positive=True, integer=True)
UNIT, LIFE = bs.iid(bs.Uniform(x, 0, 1), n), bs.iid(bs.Exponential(x, rate=t), n)
LAPLACE = bs.iid(bs.Laplace(x, t, 1), n)


def test_uniform_ranks_are_beta_and_exponential_spacings_are_exponential():
    assert UNIT.law_of(UNIT.order(r), w).parameters == {"a": r, "b": n + 1 - r}
    assert LIFE.law_of(LIFE.order(r + 1) - LIFE.order(r), w).parameters == {"rate": t * (n - r)}


@pytest.mark.parametrize(("first", "second"), [(2, 4), (3, 3), (5, 1)])
def test_a_product_of_two_in_any_order(first, second):
    found = bs.expectation(UNIT.order(r) * UNIT.order(k), UNIT).subs({n: 5, r: first, k: second})
    assert found.expr == sp.Rational(min(first, second) * (max(first, second) + 1), 42)


def test_the_risk_of_a_median_of_either_parity():
    risk = bs.risk(UNIT, UNIT.median(), bs.Loss((w - sp.S.Half) ** 2, w))
    assert [risk.subs({n: size}).expr for size in (3, 4)] == [sp.Rational(1, 20), sp.Rational(1, 30)]
    right = integrate.quad(lambda u: stats.laplace.ppf(u) ** 2 * stats.beta.pdf(u, 3, 3), 0, 1)[0]
    five = bs.iid(bs.Laplace(x, t, 1), 5)
    assert float(bs.risk(five, five.median(), bs.losses.quadratic(t)).expr) == pytest.approx(right)


def test_a_median_of_counts():
    sample = bs.iid(bs.Poisson(x, 2), 3)
    right = stats.binom.sf(1, 3, stats.poisson.sf(np.arange(40), 2)).sum()
    assert float(bs.expectation(sample.median(), sample).evalf()) == pytest.approx(right)


def test_the_median_is_the_laplace_estimate_where_it_is_unique():
    found = bs.mle(LAPLACE, t)
    assert found.subs({x: [1, 2, 7, 4, 10]}).expr == 4
    with pytest.raises(bs.UndefinedError, match="no single"):
        found.evalf(subs={x: [1, 2, 7, 4]})
    odd = bs.mle(bs.iid(bs.Laplace(x, t, 1), 2 * k + 1), t)
    assert odd.latex() == "x_{(k + 1)}"
    assert [bs.verify(odd, claim).status for claim in ("x_{(k+1)}", "x_{(k)}")] == ["proved", "refuted"]


def test_a_formula_that_is_zero_keeps_its_condition_when_written_out():
    [(_, [small])] = written_out([bs.mle(LAPLACE, t)], [2])
    with pytest.raises(bs.UndefinedError):
        in_scalars(small).evalf(subs={LAPLACE[1]: -1, LAPLACE[2]: 1})


def test_a_rank_must_be_in_range():
    with pytest.raises(bs.ModelError, match="a rank is a whole number from 1 to 5"):
        bs.expectation(UNIT.order(r), UNIT).evalf(subs={r: 7, n: 5})


@pytest.mark.parametrize(
    ("law", "counts"),
    [
        (bs.DiscreteUniform(x, 1, 6), stats.randint(1, 7)),
        (bs.Bernoulli(x, sp.Rational(1, 3)), stats.bernoulli(1 / 3)),
        (bs.Binomial(x, 2, sp.Rational(1, 3)), stats.binom(2, 1 / 3)),
    ],
)
def test_ranks_of_a_bounded_count_at_a_symbolic_size(law, counts):
    sample = bs.iid(law, n)
    for rank, at_four in ((2, 2), (n - 1, 3)):
        truth = stats.binom.cdf(at_four - 1, 4, counts.cdf(np.arange(7))).sum()
        assert float(bs.expectation(sample.order(rank), sample).evalf(subs={n: 4})) == pytest.approx(truth)


def test_the_mean_of_the_least_of_three_counts():
    counts = bs.iid(bs.Poisson(x, 2), 3)
    truth = sum(stats.poisson.sf(k, 2) ** 3 for k in range(40))
    assert float(bs.expectation(counts.min(), counts).evalf()) == pytest.approx(truth)
