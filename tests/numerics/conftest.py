from collections.abc import Callable

import mpmath
import pytest
import sympy as sp

from bayes_sym import special
from bayes_sym.numerics import evaluate

DIGITS = 23
NAMES = {
    **{name: sp.Symbol(name, real=True) for name in ["a", "b", "d", "e", "t", "x", "y", "z"]},
    **{name: sp.Symbol(name, integer=True) for name in ["k", "n"]},
    **{name: getattr(special, name) for name in ["ArgMin", "Root", "hyperu", "owens_t", "pcfd", "zeta_derivative"]},
}


@pytest.fixture
def parse() -> Callable:
    """Reads an expression in which decimals are exact."""
    return lambda text: sp.sympify(text, locals=NAMES, rational=True)


@pytest.fixture
def check(parse) -> Callable:
    """Compares an expression, at given values, with a truth that is written for mpmath and computed by it."""

    def compare(text, truth, digits=DIGITS, **values):
        exact = {NAMES[name]: parse(str(value)) for name, value in values.items()}
        found = evaluate(parse(text), digits, exact)
        with mpmath.workdps(80):
            scope = {**vars(mpmath), **{str(symbol): mpmath.mpf(sp.N(value, 80)) for symbol, value in exact.items()}}
            expected = eval(truth, {**scope, "one": mpmath.mpf(1)})
            assert abs(mpmath.mpf(found) - expected) <= abs(expected) * mpmath.mpf(10) ** -digits, (found, values)

    return compare
