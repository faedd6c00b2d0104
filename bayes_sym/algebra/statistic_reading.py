"""From SymPy's sums, products and extremes over entries to statistics."""

from __future__ import annotations

import sympy as sp

from bayes_sym.algebra.expr import (
    Expr,
    symbol,
)
from bayes_sym.algebra.indexed import (
    Span,
    at_any_item,
)
from bayes_sym.algebra.reading import READERS, from_sympy
from bayes_sym.algebra.statistics import GREATEST, LEAST, ORDERED, aggregate, apart_from, ordered
from bayes_sym.errors import ModelError
from bayes_sym.sealing import head_of


def runs_over_entries(expr: sp.Expr) -> bool:
    """Whether a SymPy sum's index picks entries of a vector."""
    indices = [limit[0] for limit in expr.args[1:]]
    return any(k.has(*indices) for entry in expr.args[0].atoms(sp.Indexed) for k in entry.indices)


def unsorted(expr: sp.Expr) -> sp.Expr:
    """A sum or a product over every rank, as one over the observations, if their order plays no other part."""
    body, (index, *ends), *others = expr.args
    found = [each for each in body.atoms(ORDERED) if each.rank == index and list(each.limits[0][1:]) == ends]
    if others or len(found) != 1:
        return expr
    if index in body.xreplace({found[0]: sp.Dummy()}).free_symbols | found[0].function.free_symbols:
        return expr
    term = found[0].function.xreplace({found[0].limits[0][0]: index})
    return expr.func(apart_from(body, index).xreplace({found[0]: term}), *expr.args[1:])


def read_aggregate(expr: sp.Expr) -> Expr:
    body, *limits = expr.args
    if len(limits) > 1:
        inner = expr.func(body, *limits[:-1])
        body = inner.doit(deep=False) if all(end.is_Integer for limit in limits[:-1] for end in limit[1:]) else None
        if body is None:
            raise ModelError(f"{expr} runs over two indices of symbolic range: give the inner one numbers as limits")
    if len(limits[-1]) != 3 or any(end.is_infinite for end in limits[-1][1:]):
        raise ModelError(f"{expr} needs two finite limits for its index")
    index, span = symbol(limits[-1][0]), Span(*map(from_sympy, limits[-1][1:]))
    with at_any_item(index, span):
        term = from_sympy(body)
        return aggregate(head_of(expr), term, index, span)


def _read_ordered(expr: sp.Expr) -> Expr:
    body, (index, *ends), rank = expr.args
    span = Span(*map(from_sympy, ends))
    with at_any_item(symbol(index), span):
        return ordered(from_sympy(body), from_sympy(rank), symbol(index), span)


def _read_product(expr: sp.Product) -> Expr:
    if runs_over_entries(expr := unsorted(expr)):
        return read_aggregate(expr)
    if (closed := expr.doit()).has(sp.Product):
        raise ModelError(f"the product {expr} has no closed form: write it as the exponential of a sum")
    return from_sympy(closed)


READERS[GREATEST] = READERS[LEAST] = read_aggregate
READERS[ORDERED] = _read_ordered
READERS[sp.Product] = _read_product
