import pytest
import sympy as sp

import bayes_sym as bs

x, t = sp.symbols("x t")
short, long = ((bs.Uniform(x, 0, t), bs.atoms(t, {end: 1})) for end in (1, 2))


def test_a_factor_is_zero_only_if_the_other_hypothesis_allows_the_data():
    assert bs.bayes_factor(short, long, data=1.5).expr == 0
    with pytest.raises(bs.UndefinedError, match="impossible"):
        bs.bayes_factor(short, long, data=3)
