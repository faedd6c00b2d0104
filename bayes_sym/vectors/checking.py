"""Comparing two results in matrix symbols at small matrices, and a formula with its definition."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.errors import BayesSymError, ModelError, UndefinedError
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values
from bayes_sym.results.verdict import Verdict, Witness
from bayes_sym.vectors.instances import Point, instances
from bayes_sym.vectors.invariants import names_in
from bayes_sym.vectors.result import MatrixResult, of_matrix, probed
from bayes_sym.vectors.totals import entry_by_entry
from bayes_sym.vectors.values import is_matrix, matrix_from

DIGITS = 20
POINTS = 4
ENOUGH = 3
SIZES = ((1, 2, 2), (1, 2, 3, 4, 5))  # the larger serve only where the conditions need them


def value_at(result: Result, point: Values, digits: int) -> Any:
    """A number, a matrix of them, or None if there is no value."""
    try:
        return result.number_at({s: value for s, value in point.items() if s in result.symbols}, digits)
    except (UndefinedError, ModelError):
        return None


def agree(first: Any, second: Any, digits: int) -> bool:
    if first is None or second is None or getattr(first, "shape", (1, 1)) != getattr(second, "shape", (1, 1)):
        return False
    pairs = zip(*(side if side.is_Matrix else [side] for side in (first, second)), strict=True)
    return all(a == b or (a.is_finite and b.is_finite and abs(a - b) * 10**digits <= abs(a)) for a, b in pairs)


def witness(point: Values, derived: Any, claimed: Any) -> Witness:
    shown = (value if value is None else sp.N(value, 15) for value in (derived, claimed))
    return Witness({s.source: to_sympy(point[s]) for s in sorted(point, key=lambda s: s.key)}, *shown)


def formulas_of(*results: Result) -> list[Expr]:
    return [each for result in results for each in (*result.definitions, *(c.expr for c in result.given.conditions))]


def as_result(formula: Any, known: facts.Facts, what: str) -> Result:
    with facts.under(known):
        if is_matrix(formula) or isinstance(formula, sp.MatrixBase):
            return of_matrix(matrix_from(formula, what), known)
        return Result([inputs.expression(formula, what)], known)


def involves_matrices(result: Result) -> bool:
    """Whether it has matrix symbols, even if only as variables of integration."""
    return result.has_matrices or any(True for definition in result.definitions for _ in names_in(definition))


def _points(result: Result) -> Iterator[Point]:
    known = result.given.given(*result.outcome.conditions)
    found = (instances(formulas_of(result), result.symbols, known, sizes) for sizes in SIZES)
    return islice(chain.from_iterable(found), 2 * POINTS)


def _as_shown(result: Result) -> list[Expr]:
    """The formula that the user sees, read back; unless it shows decimals, which are rounded."""
    shown = result.expr
    if not result.closed_form or shown is sp.oo or shown.has(sp.Float, sp.FunctionMatrix):
        return list(result.outcome.values)
    with facts.under(result.outcome.known):
        if not isinstance(result, MatrixResult):
            return [inputs.expression(entry, "the formula") for entry in (shown if result.shape else [shown])]
        if len(result.places) > 1 and not isinstance(shown, sp.BlockMatrix):
            return list(result.outcome.values)
        blocks = shown.blocks if len(result.places) > 1 else [shown]
        return [probed(matrix_from(b, "the formula"), *place) for b, place in zip(blocks, result.places, strict=True)]


def check(result: Result) -> Verdict:
    """The formula against its definition, which is written out in entries and left to the scalar engine."""
    shape = (len(result.definitions), 1) if len(result.definitions) > 1 else None
    shown = Result(_as_shown(result), result.outcome.known, shape=shape)
    outcome, result = result.outcome, Result(result.definitions, result.given, shape=shape)
    result.outcome = outcome
    agreed, obstacle = 0, "no small matrices that meet the conditions were found"
    for point in _points(result):
        try:
            claimed = shown.number_at({s: value for s, value in point.items() if s in shown.symbols}, DIGITS)
            with entry_by_entry():
                truth = result.afresh(point).number_at({}, DIGITS)
        except BayesSymError as error:
            obstacle = str(error)
            continue
        if not agree(truth, claimed, DIGITS - 4):
            return Verdict(
                "refuted", "the formula differs from its definition, written out", witness(point, truth, claimed)
            )
        if (agreed := agreed + 1) >= POINTS or not result.symbols:
            break
    if agreed >= (ENOUGH if result.symbols else 1):
        return Verdict(
            "supported", f"it agrees with its definition, integrated entry by entry, at {agreed} small instances"
        )
    return Verdict("undecided", f"only {agreed} instances could be compared: {obstacle}")
