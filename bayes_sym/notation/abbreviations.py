"""Name a long repeated subexpression once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import sympy as sp

from .trees import replace, size

_NAMES = "ACDGHLMQRSVWZ"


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
            node: (count - 1) * size(node)
            for node, count in Counter(nodes).items()
            if count > 1 and _is_scalar(node) and size(node) >= least_size and not node.free_symbols & local
        }
        if not savings:
            break
        symbol = sp.Symbol(name)
        definitions[symbol] = max(savings, key=savings.__getitem__)
        expr = replace(expr, definitions[symbol], symbol)
    return expr, definitions


def _is_scalar(node: sp.Basic) -> bool:
    """A reciprocal is not named: its base is."""
    return isinstance(node, sp.Expr) and not node.is_Matrix and not (node.is_Pow and node.exp == -1)
