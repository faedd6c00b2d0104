"""Every fact about a parameter is honoured or refused. The truths are nearest points and sample means."""

import pytest
import sympy as sp
from sympy import Eq
from sympy import Rational as R

import bayes_sym as bs

x, y, m, p, q, c = sp.symbols("x y m p q c")
a, b = sp.symbols("a b", positive=True)
n, k = sp.symbols("n k", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, P = sp.IndexedBase("x"), sp.IndexedBase("p")
ONE = bs.Normal(x, p, sd=1)
TWO = ONE * bs.Normal(y, q, sd=1)


@pytest.mark.parametrize(
    ("fact", "truth"), [(Eq(p**2, 1), 1), (Eq(abs(p), 1), 1), (Eq(p, c), c), (Eq(p * c, 1), 1 / c)]
)
def test_an_equation_in_one_parameter(fact, truth):
    assert bs.mle(ONE, p, assume=[fact], data=3).expr == truth


@pytest.mark.parametrize(
    ("facts", "truth"),
    [
        ([Eq(p**2 + q**2, 1)], [R(3, 5), R(4, 5)]),
        ([Eq(p**2, q**2)], [R(7, 2), R(7, 2)]),
        ([Eq(p * q, 0)], [0, 4]),
        ([Eq(p, q), Eq(p + q, 1)], [R(1, 2), R(1, 2)]),
        ([p**2 + q**2 <= 1], [R(3, 5), R(4, 5)]),
        ([p**2 + q**2 <= 100], [3, 4]),
        ([p**2 + q**2 >= 100], [6, 8]),
    ],
)
def test_the_nearest_point(facts, truth):
    assert list(bs.mle(TWO, p, q, assume=facts, data=[3, 4]).expr) == truth


def test_a_curve_without_a_formula():
    u, v = bs.mle(TWO, p, q, assume=[Eq(sp.exp(p) + sp.exp(q), 1)], data=[3, 4]).evalf(15)
    assert abs(sp.exp(u) + sp.exp(v) - 1) < 1e-12
    assert abs((3 - u) * sp.exp(v) - (4 - v) * sp.exp(u)) < 1e-12  # Lagrange's condition


@pytest.mark.parametrize("relation", [Eq, sp.Le])
def test_the_nearest_point_of_an_ellipse(relation):
    u, v = bs.mle(TWO, p, q, assume=[relation((p - 1) ** 2 / 4 + q**2, 1)], data=[-2, -2]).evalf(8)
    assert (float(u), float(v)) == pytest.approx((-0.7254, -0.5057), abs=1e-4)  # from a grid of angles


def test_a_parameter_that_an_equation_fixes_keeps_its_range():
    assert list(bs.mle(TWO, p, (q, 0, 1), assume=[Eq(p, q)], data=[3, 4]).expr) == [1, 1]


def test_equations_in_other_fits():
    prior = bs.Normal(p, 0, sd=1) * bs.Normal(q, 0, sd=1)
    assert list(bs.map_estimator(TWO, prior, assume=[Eq(p, q)], data=[3, 4]).expr) == [R(7, 4)] * 2
    assert bs.empirical_bayes(ONE, bs.Normal(p, m, sd=1), [m], assume=[Eq(m**2, 1)], data=3).solution == {m: 1}


@pytest.mark.parametrize("fact", [Eq(p**5 + p + q**5 + q, 1), p <= x - 1])
def test_a_fact_out_of_reach_is_refused(fact):
    with pytest.raises(bs.ModelError):
        bs.mle(TWO, p, q, assume=[fact], data=[3, 4])


def test_facts_about_the_entries_of_a_column():
    design, z, beta = sp.MatrixSymbol("X", n, k), sp.MatrixSymbol("y", n, 1), sp.MatrixSymbol("beta", k, 1)
    model = bs.MultivariateNormal(z, design * beta, covariance=sp.Identity(n))
    data = {design: [[1, 0], [0, 1]], z: [1, 3]}
    for fact, truth in [(Eq(beta[1], 0), [1, 0]), (Eq(beta[0], beta[1]), [2, 2]), (beta[1] <= 2, [1, 2])]:
        assert list(bs.mle(model, beta, assume=[fact], data=data).expr) == truth
        with pytest.raises(bs.ModelError, match="whole space"):
            bs.mle(model, beta, assume=[fact])
    h = sp.MatrixSymbol("h", k, 1)
    found = bs.mle(model, beta, assume=[Eq(h.T * beta, sp.ZeroMatrix(1, 1))], data={**data, h: [1, 1]})
    assert list(found.expr) == [-1, 1]


@pytest.mark.parametrize(
    ("fact", "counts", "truth"),
    [
        (P[i] <= R(1, 2), [1, 6, 1], [R(1, 4), R(1, 2), R(1, 4)]),
        (P[i] <= R(1, 2), [1, 2, 2], [R(1, 5), R(2, 5), R(2, 5)]),
        (P[i] >= R(1, 10), [0, 3, 1], [R(1, 10), R(27, 40), R(9, 40)]),
        (P[i] <= R(3, 5), [0, 6], [R(2, 5), R(3, 5)]),
    ],
)
def test_bounds_on_every_share(fact, counts, truth):
    assert list(bs.mle(bs.Multinomial(X, n, P, size=k), P[i], assume=[fact], data=counts).expr) == truth


def test_bounds_on_every_share_with_a_prior():
    model, prior = bs.Multinomial(X, n, P, size=k), bs.Dirichlet(P, 2, size=k)
    found = bs.map_estimator(model, prior, assume=[P[i] <= R(1, 2)], data=[1, 6, 2])
    assert list(found.expr) == [R(1, 5), R(1, 2), R(3, 10)]


@pytest.mark.parametrize("fact", [P[i] <= P[i + 1], P[n] <= 0])
def test_facts_between_items_are_refused(fact):
    with pytest.raises(bs.ModelError):
        bs.mle(bs.plate(bs.Normal(X[i], P[i], sd=1), (i, 1, n)), P[i], assume=[fact], data=[1, 6, 1])


@pytest.mark.parametrize("change", [k, (k, 1, 6)])
def test_a_change_point_that_may_lie_past_the_data(change):
    model = bs.plate(bs.Poisson(X[i], sp.Piecewise((a, i <= k), (b, True))), (i, 1, n))
    assert list(bs.mle(model, a, b, change, data=[9, 9, 9, 1, 1, 1]).expr) == [9, 1, 3]
    with pytest.raises(bs.UndefinedError, match="no single"):
        bs.mle(model, a, b, change, data=[2] * 6)
