"""The signs of polynomials in one ratio, against their values at points."""

import random
from itertools import product

import pytest
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import POSITIVE, of_number

x, y = sp.symbols("x y", real=True)
a = sp.Symbol("a", positive=True)
RATIOS = [(x, 1), (x, y), (a, 1), (sp.sqrt(a), 1), (sp.exp(x / 5), a), (x * y, a), (x**2, y)]
GRID = [sp.Rational(k, 4) for k in (-11, -5, -2, 0, 1, 4, 9)]


@pytest.mark.parametrize("ratio", [x, sp.exp(x / 5), sp.sqrt(a)])
def test_a_cyclotomic_factor_is_positive(ratio):
    assert facts.sign(from_sympy(sum((-ratio) ** k for k in range(7)))) == POSITIVE


@pytest.mark.parametrize("seed", range(40))
def test_no_point_has_another_sign(seed):
    rng = random.Random(seed)
    (top, bottom), degree = rng.choice(RATIOS), rng.randint(2, 6)
    expr = sp.Add(*(rng.choice([-2, -1, 0, 1, 1, 2, 3]) * top**k * bottom ** (degree - k) for k in range(degree + 1)))
    signs, value = facts.sign(from_sympy(expr)), sp.lambdify([x, y, a], expr)
    for point in product(GRID, GRID, GRID[-3:]):
        assert abs(found := value(*map(float, point))) < 1e-9 or of_number(found) & signs
