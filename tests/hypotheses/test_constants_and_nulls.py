import math

import pytest
import sympy as sp

import bayes_sym as bs

x, t, c = sp.symbols("x t c")


def test_a_mixture_is_refused_at_the_constants_that_make_a_component_improper():
    prior = bs.mixture((0.5, bs.atoms(t, {1: 1})), (0.5, bs.density(7 * sp.exp(-c * t), (t, 0, sp.oo))))
    test = bs.bayes_test(bs.Poisson(x, t), prior, sp.Eq(t, 1))
    factor = bs.bayes_factor((bs.Poisson(x, t), prior), bs.Poisson(x, 2), method="fractional", fraction=0.5)
    assert float(test.probability.evalf(subs={c: 1, x: 2})) == pytest.approx(1 / (1 + math.e / 4))
    for result in (test, test.probability, factor):
        with pytest.raises(bs.UndefinedError, match="improper component"):
            result.evalf(subs={c: 0, x: 2})


def test_a_null_is_shown_without_cases_that_cannot_arise():
    null = sp.Or(t < -3, sp.And(t > 0, t < 3))
    test = bs.bayes_test(bs.Normal(x, t, sd=1), bs.Normal(t, 0, sd=1), null, data=-1)
    assert "reject t < 3 and (t > 0 or t < -3)," in str(test)
