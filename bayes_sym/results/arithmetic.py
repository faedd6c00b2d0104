"""Arithmetic on results, which keeps their conditions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.engine.meaning import Meaning
from bayes_sym.errors import ModelError
from bayes_sym.results import inputs
from bayes_sym.results.held import apart
from bayes_sym.results.result import INFINITY, Result


def combined(first: Result, other: Any, operation: Callable[[Expr, Expr], Expr]) -> Result:
    if hasattr(first, "parts") or hasattr(other, "parts"):
        raise ModelError("between laws only * is defined, as the joint law; for the density use .expr")
    other = apart(other, first)
    given = inputs.facts_of(first, other)
    with facts.under(given):
        left, right = _entries(first), _entries(other)
        shapes = {side.shape for side in (first, other) if isinstance(side, Result | sp.MatrixBase)} - {None}
        if len(left) > 1 and len(right) > 1 and (len(shapes) > 1 or operation not in (operator.add, operator.sub)):
            raise ModelError("two matrix results can only be added or subtracted, and need the same shape")
        size = max(len(left), len(right))
        with inputs.reading("the arithmetic"):
            entries = [operation(left[i % len(left)], right[i % len(right)]) for i in range(size)]
    # What cancels must still exist.
    results = [side for side in (first, other) if isinstance(side, Result)]
    needed = [
        d for side in results if side.outcome.conditions or INFINITY in side.outcome.values for d in side.definitions
    ]
    entries = [Meaning.provided(entry, needed) for entry in entries]
    observed = first.observed | getattr(other, "observed", frozenset())
    checks = [check for side in results for check in side.data_checks]
    return Result(entries, given, shape=next(iter(shapes), None), observed=observed).checking(*checks).derived()


def _entries(value: Any) -> list[Expr]:
    if isinstance(value, Result) and value.shape is not None:
        return list(value.definitions)
    return [
        inputs.expression(entry, "an operand") for entry in (value if isinstance(value, sp.MatrixBase) else [value])
    ]
