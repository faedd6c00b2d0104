"""A result's formula against numerics on its original definition."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import ONE, Expr
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.errors import BayesSymError, NumericalError
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.precision import Divergent, time_limit
from bayes_sym.results.result import Result
from bayes_sym.results.setting import described
from bayes_sym.results.small_samples import is_about_samples, written_out
from bayes_sym.results.verdict import Verdict, Witness

SIZES = (2, 3, 1, 4, 6)  # of a sample, in the order tried
POINTS = 12
ENOUGH = 3  # points, for support
DIGITS = 15
SECONDS = 15  # of processor time, after which no further point is begun


def check(result: Result) -> Verdict:
    """Compare at seeded points where the conditions hold, until one disagrees."""
    from bayes_sym.vectors import checking

    if checking.involves_matrices(result):
        return checking.check(result)
    if is_about_samples(result):
        _ = result.outcome
        deadline = time.thread_time() + SECONDS
        smalls = takewhile(lambda _: time.thread_time() < deadline, written_out([result], SIZES))
        verdicts = ((sizes, _check(small, ENOUGH + 1)) for sizes, [small] in smalls)
        sizes, verdict = next((pair for pair in verdicts if pair[1].status != "undecided"), ({}, None))
        if verdict is None:
            return Verdict("undecided", "no small sample was found at which numerics could reach the definition")
        return replace(verdict, reason=verdict.reason + (f", with {described(sizes, sizes)}" if sizes else ""))
    return _check(result, POINTS)


def _check(result: Result, count: int) -> Verdict:
    pairs = list(zip(_formulas(result), _originals(result), strict=True))
    agreed, obstacle, deadline = 0, "no point that meets the conditions was found", time.thread_time() + SECONDS
    for point in _points(result, count):
        try:
            with time_limit(SECONDS):
                witness = next(filter(None, (_disagreement(*pair, point) for pair in pairs)), None)
        except Divergent as error:
            return Verdict("undecided", f"the formula is finite, but numerics on the definition found {error}")
        except NumericalError as error:
            obstacle = str(error)
        else:
            if witness:
                return Verdict("refuted", "the formula differs from numerics on the definition", witness)
            agreed += 1
        if time.thread_time() > deadline:
            break
    if agreed >= (ENOUGH if result.symbols else 1):
        where = f" at {agreed} points" if result.symbols else ""
        return Verdict("supported", f"it agrees with numerics on the definition to {DIGITS - 2} digits{where}")
    return Verdict("undecided", f"only {agreed} points could be compared: {obstacle}")


def _formulas(result: Result) -> list[sp.Expr]:
    """The entries as the user sees them, unless they show decimals, which are rounded."""
    shown = list(result.expr) if result.shape else [result.expr]
    if all(isinstance(entry, sp.Expr) and not entry.has(sp.Float) for entry in shown):
        return shown
    with facts.under(result.final.known):
        return [to_sympy(value) for value in result.final.values]


def _originals(result: Result) -> list[sp.Expr]:
    is_improper = getattr(result, "properness", True) is False
    with facts.under(result.final.known):
        return [to_sympy(_unnormalised(each) if is_improper else each) for each in result.definitions]


def _unnormalised(density: Expr) -> Expr:
    masses = (call for call in polynomial.calls_in(density, Meaning) if call.head.kind is Kind.MASS_IF_FINITE)
    return substitute(density, dict.fromkeys(masses, ONE))


def _points(result: Result, count: int) -> Iterator[dict[Any, Any]]:
    known = result.given.given(*result.final.conditions)
    symbols = result.symbols.union(*(value.free for value in result.final.values))
    seen = []
    for point in sampling.points(symbols, known, count if symbols else 1):
        if point not in seen:
            seen.append(point)
            yield {
                each.source: to_sympy(point[each])
                for each in sorted(point, key=lambda each: each.key)
                if not isinstance(each, Compound)
            }


def _disagreement(formula: sp.Expr, original: sp.Expr, point: Mapping[Any, Any]) -> Witness | None:
    try:
        truth = evaluate(original, DIGITS, point)
    except Divergent:
        if formula is sp.oo:
            return None
        raise
    try:
        claimed = formula if formula is sp.oo else evaluate(formula, DIGITS, point)
    except BayesSymError as error:
        raise NumericalError(f"the formula could not be evaluated: {error}") from None
    return None if abs(claimed - truth) <= abs(truth) / 10 ** (DIGITS - 2) else Witness(point, truth, claimed)
