"""Textbook form. The search keeps whichever rewriting is shortest; its results are only for display."""

from __future__ import annotations

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.tidy.decimals import DecimalWriter, has_decimal, with_sealed_decimals
from bayes_sym.algebra.tidy.layout import arranged
from bayes_sym.algebra.tidy.samples import grouped
from bayes_sym.algebra.writing import Writer


def _folded(expr: Expr, learning: bool = True) -> Expr:
    """A matrix symbol gathers the squares in the sums that it stands in."""
    fold = next((symbol.folded for symbol in expr.free if hasattr(symbol, "folded")), None)
    return fold(expr, learning) if fold else expr


def textbook(expr: Expr) -> sp.Expr:
    """The expression as a book would print it, under the current facts."""
    with facts.under(facts.current()):
        expr = _folded(expr)
        expr, names = grouped(expr) if statistics_in(expr.free) else (expr, {})
        written = (
            DecimalWriter()(arranged(with_sealed_decimals(expr))) if has_decimal(expr) else Writer()(arranged(expr))
        )
        return written.xreplace(names)


def statement(conditions: tuple[Condition, ...] | list[Condition], as_given: bool = False) -> sp.Basic:
    """The conjunction of conditions as a SymPy Boolean."""
    writer, parts = DecimalWriter(), []
    for condition in conditions:
        with facts.under(facts.current()):
            expr, names = grouped(condition.expr) if statistics_in(condition.expr.free) else (condition.expr, {})
            condition = condition._replace(expr=_folded(expr, learning=False))
            parts.append(
                writer.condition(condition if as_given else facts.current().reduced(condition)).xreplace(names)
            )
    return parts[0] if len(parts) == 1 else sp.And(*parts)
