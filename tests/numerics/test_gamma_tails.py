"""The incomplete Gamma function where Arb's own method is slow, against that method."""

import pytest
from flint import arb, ctx

from bayes_sym.numerics.functions import _gamma_tail, _upper_gamma


@pytest.mark.parametrize("shape", [100, 10**4, 10**14])
@pytest.mark.parametrize("deviations", [-4.9, -1, -1e-6, 0, 1e-5, 0.3, 9.9])
def test_the_uniform_expansion_encloses_the_tail(shape, deviations):
    with ctx.workprec(120):
        a = arb(shape)
        x = (a + a.sqrt() * deviations).mid()
        found, truth = _gamma_tail(a, x), x.gamma_upper(a, regularized=1)
        assert found.overlaps(truth)
        assert found.rad() < truth / shape / 10


@pytest.mark.parametrize("shape", [-2.5, 0, 1, 41.5])
@pytest.mark.parametrize("x", [1001, 10**6])
def test_far_out(shape, x):
    with ctx.workprec(120):
        found = _upper_gamma(arb(shape), arb(x))
        assert found.overlaps(arb(x).gamma_upper(shape))
        assert found.rel_accuracy_bits() > 90
