"""Keeps SymPy from folding a `Piecewise` out of the sum or search in which its conditions have their meaning."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sympy as sp


class _Cases(sp.Expr):
    """A `Piecewise` that SymPy does not know for one."""

    is_commutative = True

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(with_cases_open(self)))

    _latex = _sympystr


def with_cases_shut(expr: sp.Basic) -> Any:
    if isinstance(expr, sp.Piecewise):
        return _Cases(*(sp.Tuple(*map(with_cases_shut, branch.args)) for branch in expr.args))
    return _rebuilt(expr, [with_cases_shut(arg) for arg in expr.args])


@lru_cache(1024)
def with_cases_open(expr: sp.Basic) -> Any:
    if isinstance(expr, _Cases):
        return sp.Piecewise(*(tuple(map(with_cases_open, branch.args)) for branch in expr.args), evaluate=False)
    return _rebuilt(expr, [with_cases_open(arg) for arg in expr.args])


def _rebuilt(node: sp.Basic, args: Sequence[sp.Basic]) -> sp.Basic:
    if all(new == old for new, old in zip(args, node.args, strict=True)):
        return node
    if type(node) in (sp.Integral, sp.Sum):
        made = sp.Expr.__new__(type(node), *args)
        made.is_commutative = True
        return made
    is_lazy = isinstance(node, sp.Add | sp.Mul | sp.Pow | sp.Rel | sp.Max | sp.Min | sp.Function)
    return node.func(*args, evaluate=False) if is_lazy else node.func(*args)
