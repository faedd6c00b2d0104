"""Keeps SymPy from folding a `Piecewise` out of the sum, the integral or the search that binds its condition.

It does that to every condition of another `Piecewise`, whenever that is rebuilt, and the bound variable comes loose.
"""

from __future__ import annotations

from typing import Any

import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair


class Sealed:
    """A mixin for what binds a variable. `piecewise_fold` leaves alone whatever says that it has no `Piecewise`."""

    __slots__ = ()

    def has(self, *patterns: Any) -> bool:
        return patterns != (sp.Piecewise,) and sp.Basic.has(self, *patterns)


class Sum(Sealed, sp.Sum):
    pass


class Product(Sealed, sp.Product):
    pass


class Integral(Sealed, sp.Integral):
    pass


_SEALED = {sp.Sum: Sum, sp.Product: Product, sp.Integral: Integral}
_PLAIN = {sealed: plain for plain, sealed in _SEALED.items()}


def head_of(expr: sp.Basic) -> Any:
    """The class of an expression, sealed or not."""
    return _PLAIN.get(type(expr), type(expr))


def binder(head: Any, *args: sp.Basic) -> sp.Expr:
    """A sum or an integral as it stands. Its constructor would fold each `Piecewise` outwards."""
    made = sp.Expr.__new__(head, *args)
    made.is_commutative = True
    return made


def _sealed(condition: Any) -> Any:
    if not isinstance(condition, sp.Basic) or not condition.has(sp.Piecewise):
        return condition
    loose = {each: sp.Dummy() for each in condition.atoms(*_SEALED) if sp.Basic.has(each, sp.Piecewise)}
    if not loose:
        return condition
    folded = ExprCondPair(0, condition.xreplace(loose)).cond  # with the sums in it, folding its own cases has no end
    sealed = {name: binder(_SEALED[head_of(each)], *each.args) for each, name in loose.items()}
    return folded.xreplace(sealed)


def cases(*pairs: tuple[Any, Any]) -> sp.Expr:
    """An unevaluated `Piecewise`, whose conditions may hold sums with cases of their own."""
    return sp.Piecewise(*((value, _sealed(condition)) for value, condition in pairs), evaluate=False)
