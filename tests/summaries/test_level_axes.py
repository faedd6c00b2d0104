import pytest
import sympy as sp

import bayes_sym as bs

x, y = sp.symbols("x y")


def test_a_density_that_is_level_along_one_axis_can_peak_at_a_corner():
    assert list(bs.density(sp.exp(-y), (x, 0, sp.oo), (y, x, sp.oo)).mode().expr) == [0, 0]


def test_a_level_ridge_has_no_single_mode():
    with pytest.raises(bs.UndefinedError, match="single"):
        bs.density(sp.exp(-y), (x, 0, 1), (y, 0, sp.oo)).mode()
