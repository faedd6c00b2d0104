"""Keeps SymPy from folding a `Piecewise` out of the sum, the integral or the search that binds its condition.

It does that to the conditions of another `Piecewise`, and to the body of another sum or integral, whenever those are
rebuilt, and the bound variable comes loose.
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


class _AsWritten(Sealed):
    __slots__ = ()

    def __new__(cls, body: Any, *limits: Any) -> Any:
        return binder(cls, sp.sympify(body), *(sp.Tuple(*sp.flatten([limit])) for limit in limits))


class Sum(_AsWritten, sp.Sum):
    pass


class Product(_AsWritten, sp.Product):
    pass


class Integral(_AsWritten, sp.Integral):
    pass


class LambertW(sp.LambertW):
    """The lower branch. SymPy takes it for unreal at a negative argument of unknown size, and will not compare it."""

    def _eval_is_extended_real(self) -> None:
        return None


_SEALED = {sp.Sum: Sum, sp.Product: Product, sp.Integral: Integral}
_PLAIN = {sealed: plain for plain, sealed in _SEALED.items()} | {LambertW: sp.LambertW}


def head_of(expr: sp.Basic) -> Any:
    """The class of an expression, sealed or not."""
    return _PLAIN.get(type(expr), type(expr))


def comparable(call: sp.Expr) -> sp.Expr:
    is_misjudged = type(call) is sp.LambertW and call.free_symbols and call.is_extended_real is False
    return LambertW(*call.args, evaluate=False) if is_misjudged else call


def binder(head: Any, *args: sp.Basic) -> sp.Expr:
    """A sum or an integral as it stands: SymPy's constructor is slow, and folds each `Piecewise` outwards."""
    made = sp.Expr.__new__(head, *args)
    made.is_commutative = True
    return made


def sealed_binder(head: Any, body: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
    """The same, sealed if a `Piecewise` could come loose from another inside it."""
    return binder(_SEALED[head] if _with_cases(body) else head, body, *limits)


def _with_cases(expr: sp.Basic) -> list[sp.Expr]:
    """The sums and integrals that hold a `Piecewise`."""
    return [each for each in expr.atoms(*_SEALED) if sp.Basic.has(each, sp.Piecewise)]


def _sealed(condition: Any) -> Any:
    if not isinstance(condition, sp.Basic) or not condition.has(sp.Piecewise):
        return condition
    loose = {each: sp.Dummy() for each in _with_cases(condition)}
    if not loose:
        return condition
    folded = ExprCondPair(0, condition.xreplace(loose)).cond  # with the sums in it, folding its own cases has no end
    sealed = {name: binder(_SEALED[head_of(each)], *each.args) for each, name in loose.items()}
    return folded.xreplace(sealed)


def cases(*pairs: tuple[Any, Any]) -> sp.Expr:
    """An unevaluated `Piecewise`, whose conditions may hold sums with cases of their own."""
    try:
        return sp.Piecewise(*((value, _sealed(condition)) for value, condition in pairs), evaluate=False)
    except TypeError:  # SymPy folds a condition's own cases, and compares 0/0 in a pair of them that never arises
        return sp.Basic.__new__(sp.Piecewise, *(sp.Tuple.__new__(ExprCondPair, *pair) for pair in pairs))
