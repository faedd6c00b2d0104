"""Results on samples keep just the conditions that some data or size can break."""

from itertools import product

import numpy as np
import pytest
import sympy as sp

import bayes_sym as bs
from bayes_sym.algebra import facts, gram
from bayes_sym.notation import text
from bayes_sym.results import inputs

b0, b1 = sp.symbols("b0 b1")
a, b, v = sp.symbols("a b v", positive=True)
n, i = sp.Symbol("n", positive=True, integer=True), sp.Symbol("i", integer=True)
Y, Z = sp.IndexedBase("y"), sp.IndexedBase("z")
MODEL = bs.plate(bs.Normal(Y[i], b0 + b1 * Z[i], variance=v), (i, 1, n))


def test_a_proper_conjugate_prior_needs_nothing_of_the_data():
    prior = bs.Normal(b0, 0, variance=v) * bs.Normal(b1, 0, variance=v) * bs.InverseGamma(v, a, scale=b)
    slope = bs.posterior(MODEL, prior).marginal(b1)
    assert (slope.conditions, slope.mean().conditions) == (True, True)
    design, response = np.array([[1, 2], [1, 2]]), [3, 3]  # no spread in either
    ridge = np.linalg.solve(np.eye(2) + design.T @ design, design.T @ response)
    assert float(slope.mean().evalf(subs={Y: response, Z: [2, 2], a: 1, b: 1})) == pytest.approx(ridge[1])


def test_a_flat_prior_needs_only_spread_in_the_covariate():
    flat = bs.density(1, (b0, -sp.oo, sp.oo), (b1, -sp.oo, sp.oo))
    assert text(bs.posterior(MODEL, flat).mean().conditions) == "Σ(z_i - z̄)^2 > 0"


def test_what_is_said_to_hold_for_all_data_does():
    y, z, yy, zz, yz = (MODEL.sum(g) for g in (Y[i], Z[i], Y[i] ** 2, Z[i] ** 2, Y[i] * Z[i]))
    rng = np.random.default_rng(0)
    columns = [rng.integers(-2, 3, (2, size)) for size in (1, 2, 3, 6) for _ in range(60)]
    points = np.array([[len(p), p.sum(), q.sum(), p @ p, q @ q, p @ q] for p, q in columns]).T
    names = sp.symbols("s:6")
    for shift in product((0, 1, -1), repeat=3):
        minor = sp.expand((sp.Matrix(3, 3, [names[k] for k in (0, 1, 2, 1, 3, 5, 2, 5, 4)]) + sp.diag(*shift)).det())
        values = sp.lambdify(names, minor)(*points)
        with facts.under(facts.NO_FACTS):
            expr = inputs.expression(minor.xreplace(dict(zip(names, (n, y, z, yy, zz, yz), strict=True))), "a minor")
            for claim, truth in ((facts.positive, values > 0), (facts.nonnegative, values >= 0)):
                assert truth.all() or not gram.follows(claim(expr), ()), shift
            assert min(shift) < 0 or gram.follows(facts.nonnegative(expr), ()), shift


def test_a_mean_over_both_extremes_holds_for_one_item_too():
    sample = bs.iid(bs.Uniform(b0, 0, a), n)
    moment = bs.expectation(sample.max() * sample.min(), sample)
    assert (moment.expr, moment.conditions) == (a**2 / (n + 2), True)  # at n = 1, the mean square
    spread = bs.probability(sample.max() > sample.min(), sample)
    assert [spread.expr.subs(n, size) for size in (1, 2)] == [0, 1]
