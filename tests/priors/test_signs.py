import pytest
import sympy as sp

import bayes_sym as bs


def test_a_density_with_a_constant_of_unknown_sign_gets_its_reason():
    x, k, s = sp.symbols("x k s")
    weibull = bs.density(k / s * (x / s) ** (k - 1) * sp.exp(-((x / s) ** k)), (x, 0, sp.oo))
    with pytest.raises(bs.UndefinedError, match="no exponential family"):
        bs.exponential_family(weibull, k)
