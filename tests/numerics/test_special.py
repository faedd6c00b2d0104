"""The special classes as SymPy objects."""

import pickle

import pytest
import sympy as sp

from bayes_sym.special import ArgMin, Root, hyperu, owens_t, pcfd, zeta_derivative

a, t = sp.symbols("a t")
FUNCTIONS = [hyperu(2, sp.S.Half, a), pcfd(-sp.S.Half, a), owens_t(a, 2), owens_t(2, a)]
FUNCTIONS += [zeta_derivative(1, a, 3), zeta_derivative(2, 3, a)]
SEARCHES = [Root(t**3 - a, (t, 0, sp.oo)), ArgMin(t**4 / 4 - a * t, [(t, 0, a)])]


@pytest.mark.parametrize("expr", FUNCTIONS + SEARCHES, ids=str)
def test_symbols_and_pickling(expr):
    assert expr.free_symbols == {a}
    assert pickle.loads(pickle.dumps(expr)) == expr
    assert expr.subs(t, 1) == expr


@pytest.mark.parametrize("function", FUNCTIONS, ids=str)
def test_derivatives_match_differences(function):
    at, step = sp.Rational(3, 2), sp.Rational(1, 10**12)
    difference = (function.subs(a, at + step).evalf(40) - function.subs(a, at - step).evalf(40)) / (2 * step)
    assert abs(function.diff(a).subs(a, at).evalf(30) / difference - 1) < 1e-20


@pytest.mark.parametrize("search", SEARCHES, ids=str)
def test_substitution_does_not_capture(search):
    assert search.subs(a, t).free_symbols == {t}
    assert abs((1 + search.subs(a, t).subs(t, 2)).evalf(30) - (1 + sp.cbrt(2)).evalf(30)) < 1e-28
