"""Input past a stated limit is refused by name."""

from functools import reduce

import pytest
import sympy as sp

import bayes_sym as bs

t = sp.Symbol("t")
law = bs.Gamma(t, 2, rate=1)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: bs.expectation(reduce(lambda e, _: sp.Function("f")(e), range(150), t), law), "nested"),
        (lambda: bs.Poisson(t, 2**20_000), "digits"),
        (lambda: law.mean().evalf(10**8), "at most 4,000"),
        (lambda: law.sample(10**12), "at most 1,000,000,000"),
    ],
)
def test_a_limit_is_named(ask, words):
    with pytest.raises(bs.ModelError, match=words):
        ask()


def test_deep_nesting_within_the_limit_works():
    tower = reduce(lambda e, _: 1 / (1 + e), range(45), t)
    assert float(bs.expectation(tower, bs.Uniform(t, 0, 1)).evalf()) == pytest.approx((5**0.5 - 1) / 2)
