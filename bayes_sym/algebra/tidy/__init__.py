"""Textbook form. The search keeps whichever rewriting is shortest; its results are only for display."""

from __future__ import annotations

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.tidy.layout import arranged
from bayes_sym.algebra.writing import Writer


def textbook(expr: Expr) -> sp.Expr:
    """The expression as a book would print it, under the current facts."""
    return Writer()(arranged(expr))


def statement(conditions: tuple[Condition, ...] | list[Condition], as_given: bool = False) -> sp.Basic:
    """The conjunction of conditions as a SymPy Boolean."""
    writer = Writer()
    parts = [
        writer.condition(condition if as_given else facts.current().reduced(condition)) for condition in conditions
    ]
    return parts[0] if len(parts) == 1 else sp.And(*parts)
