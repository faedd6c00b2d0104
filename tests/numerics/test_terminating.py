import mpmath
import pytest
import sympy as sp
from flint import fmpq

import bayes_sym as bs
from bayes_sym.numerics.precision import working
from bayes_sym.numerics.terminating import terminating


def test_it_encloses_the_exact_sum(dice):
    degree, (a, b, above_a, above_b) = dice.randint(1, 400), (fmpq(dice.randint(1, 900), 3) for _ in range(4))
    c, d = b + above_b, a + above_a
    total = term = fmpq(1)
    for k in range(degree):
        term *= (k - degree) * (a + k) * (b + k) / ((k + 1) * (c + k) * (d + k))
        total += term
    with working(100):
        assert abs(terminating(degree, [a, b], [c, d]) / total - 1) < 1e-25


@pytest.mark.parametrize("degree", range(5))
def test_a_short_series_is_its_polynomial(degree):
    z, c = sp.symbols("z c", positive=True)
    found = bs.expectation(sp.hyper([-degree, 2], [c], z), bs.atoms(z, {3: 1}))
    assert found.expr.has(sp.hyper) == (degree > 3)
    assert float(found.evalf(subs={c: 2.5})) == pytest.approx(float(mpmath.hyp2f1(-degree, 2, 2.5, 3)))
