"""New names: for a long subexpression that repeats, and for a bound variable that looks like another symbol."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import chain, count

import sympy as sp

from .trees import replace, size

_NAMES = "ACDGHLMQRSVWZ"
_VARIABLES = "uvwszy"


def abbreviate(
    expr: sp.Basic, taken: Iterable[sp.Symbol] = (), least_size: int = 8, most: int = 3
) -> tuple[sp.Basic, dict[sp.Symbol, sp.Expr]]:
    """A shorter expression, and the definitions of the new symbols in it.

    Each definition is in the original symbols alone. New names avoid those of `expr` and of `taken`.
    A subexpression is named if it repeats, has `least_size` nodes or more, and holds no bound variable.
    """
    expr = sp.sympify(expr, strict=True)
    used = {symbol.name for symbol in (*expr.atoms(sp.Symbol, sp.MatrixSymbol), *taken)}
    definitions: dict[sp.Symbol, sp.Expr] = {}
    for name in [name for name in _NAMES if name not in used][:most]:
        nodes = list(sp.preorder_traversal(expr))
        local = {v for node in nodes for v in getattr(node, "bound_symbols", ())} | set(definitions)
        savings = {
            node: (uses - 1) * size(node)
            for node, uses in Counter(nodes).items()
            if uses > 1 and _is_scalar(node) and size(node) >= least_size and not node.free_symbols & local
        }
        if not savings:
            break
        symbol = sp.Symbol(name)
        definitions[symbol] = max(savings, key=savings.__getitem__)
        expr = replace(expr, definitions[symbol], symbol)
    return expr, definitions


def unshadowed(expr: sp.Basic) -> dict[sp.Basic, sp.Symbol]:
    """Another name for each bound variable that has the name of a different symbol, in its scope or outside."""
    if not expr.has(sp.Dummy):
        return {}
    used, free = {symbol.name for symbol in expr.atoms(sp.Symbol)}, expr.free_symbols
    spare = (sp.Symbol(name) for name in chain(_VARIABLES, (f"u_{k}" for k in count(1))) if name not in used)
    clashes = (
        variable
        for node in sp.preorder_traversal(expr)
        for variable in getattr(node, "bound_symbols", ())
        if variable.name in map(_name, (node.free_symbols | free) - {variable})
    )
    return dict(zip(dict.fromkeys(clashes), spare, strict=False))


def _name(symbol: sp.Basic) -> str:
    return str(getattr(symbol, "name", symbol))


def _is_scalar(node: sp.Basic) -> bool:
    """A reciprocal is not named: its base is."""
    return isinstance(node, sp.Expr) and not node.is_Matrix and not (node.is_Pow and node.exp == -1)
