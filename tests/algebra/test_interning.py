"""Equal expressions are one object for as long as anything holds them, and no longer."""

import gc
import weakref

import sympy as sp
from flint import fmpz

from bayes_sym.algebra.expr import HALF, dummy, number
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.writing import to_sympy


def test_a_symbol_that_nothing_holds_is_freed():
    base = dummy("u")
    assert -(-base.expr) is base.expr  # noqa: B002
    watched = weakref.ref(base)
    del base
    gc.collect()
    assert watched() is None


def test_flint_integers_neither_enter_nor_leave():
    """SymPy's factoring leaves them inside its rationals, where mpmath cannot read them."""
    assert from_sympy(sp.Rational._new(fmpz(1), 2, 1)) is HALF
    sp.factorint(12253**2)
    root = to_sympy(number(12253) ** (HALF / 10))
    assert root == sp.Pow(12253, sp.Rational(1, 20), evaluate=False)
    assert type(root.exp.p) is int
