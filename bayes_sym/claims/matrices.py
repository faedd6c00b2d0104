"""A claim in matrix symbols: proved by the normal form, or else tried at small matrices of several sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.tidy import statement
from bayes_sym.claims.cases import Region, is_misstated
from bayes_sym.claims.comparison import TOO_WIDE
from bayes_sym.claims.points import Probe
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.verdict import Verdict
from bayes_sym.vectors.checking import agree, as_result, formulas_of, value_at, witness
from bayes_sym.vectors.instances import Point, instances
from bayes_sym.vectors.invariants import refreshed
from bayes_sym.vectors.letters import markers_in
from bayes_sym.vectors.matrix import identity
from bayes_sym.vectors.result import MatrixResult
from bayes_sym.vectors.values import is_matrix

DIGITS = 30
POINTS = 8
SIZES = (1, 2, 3, 4, 5, 6, 7)


def has_matrices(value: Any) -> bool:
    if isinstance(value, Result):
        return value.has_matrices
    return isinstance(value, sp.Basic) and (is_matrix(value) or value.has(sp.MatrixSymbol))


def parts_of(value: Any) -> Any:
    """A result for several variables as a list of its blocks, and one that is all numbers as its entries."""
    if isinstance(value, sp.BlockMatrix):
        return [block[0, 0] if block.shape == (1, 1) else block for block in value.blocks]
    if isinstance(value, MatrixResult) and not markers_in(value.symbols):
        return value.written_out()
    return list(value) if isinstance(value, MatrixResult) and len(value.definitions) > 1 else value


def judge_matrices(result: Any, claim: Any, assume: Sequence[Any], proportional: Any) -> Verdict:
    known = inputs.with_assumptions(inputs.facts_of(result), assume)
    truth = result if isinstance(result, Result) else as_result(result, known, "the result")
    if isinstance(claim, Law):
        if not isinstance(truth, Law) or set(claim.variables) != set(truth.variables):
            raise ModelError("the claim is a law, and the result is not a law of the same variables")
    with facts.under(known):
        needed = [condition for condition in truth.outcome.conditions if not facts.decide(condition)]
        omitted = statement(needed)
    stated = [condition for condition in known.conditions if condition not in truth.given.conditions]
    gaps = [known.given(~condition) for condition in needed if is_misstated(condition, stated, truth.given)]
    known = known.given(*truth.outcome.conditions)
    claimed = claim if isinstance(claim, Result) else as_result(claim, known, "the claim")
    inputs.check_names(truth.symbols | claimed.symbols)
    if proportional is True or (not proportional and isinstance(truth, Law) and truth.is_kernel):
        over = list(
            truth.variables if isinstance(truth, Law) else (s for s in truth.symbols if not known.is_integer(s.expr))
        )
    else:
        over = [inputs.variable(each, "`proportional`") for each in inputs.listed_facts(proportional or ())]
    verdict = (
        Verdict("proved", "the two sides have the same normal form")
        if _is_same(truth, claimed, known, over)
        else _tried(truth, claimed, known, over)
    )
    if not verdict:
        return verdict
    refutations = (found for gap in gaps for found in _in_gap(truth, claimed, gap))
    return replace(next(refutations, verdict), conditions=omitted)


def _in_gap(truth: Result, claimed: Result, gap: Facts) -> Iterator[Verdict]:
    """A refutation for each instance that the claim's conditions allow, and at which the truth has no finite value."""
    formulas, symbols = formulas_of(truth, claimed), truth.symbols | claimed.symbols
    for scalars in Probe((), Region(gap.without(*markers_in(symbols)))).ordinary(POINTS):
        for point in islice(instances(formulas, symbols, gap, SIZES, kept=scalars), 1):
            with suppress(NumericalError):
                derived, stated = (value_at(side, point, DIGITS) for side in (truth, claimed))
                if derived in (None, sp.oo) and stated is not sp.oo:
                    yield Verdict("refuted", TOO_WIDE, witness(point, derived, stated))


def _is_same(truth: Result, claimed: Result, known: Facts, over: Sequence[Symbol]) -> bool:
    values = [side.outcome.values[0] for side in (truth, claimed)]
    with facts.under(known):
        if any(map(is_open, values)) or not all(map(facts.decide, claimed.outcome.conditions)):
            return False
        if isinstance(claimed, Law) and isinstance(truth, Law) and claimed.support != truth.support:
            return False
        if isinstance(truth, MatrixResult) or isinstance(claimed, MatrixResult):
            first, second = (
                side.blocks([refreshed(value)])[0]
                if isinstance(side, MatrixResult)
                else identity(ONE) * refreshed(value)
                for side, value in zip((truth, claimed), values, strict=True)
            )
            return bool(first and second and first.shape == second.shape and not (first - second).terms)
        first_value, second_value = map(refreshed, values)
        if first_value is second_value or ZERO in (first_value, second_value):
            return first_value is second_value
        ratio = cancel_gammas(first_value / second_value)
        return ratio is ONE or (bool(over) and ratio.free.isdisjoint(over) and facts.is_positive(ratio))


def _points(truth: Result, claimed: Result, known: Facts) -> Iterator[Point]:
    """For two laws, points of each one's support."""
    formulas, symbols = formulas_of(truth, claimed), truth.symbols | claimed.symbols
    yield from islice(instances(formulas, symbols, known, SIZES[:3]), 3)  # a witness should be small
    yield from islice(instances(formulas, symbols, known, SIZES, seed=2), POINTS - 3)
    if isinstance(claimed, Law) and isinstance(truth, Law) and claimed.support != truth.support:
        wider = known.without(*truth.variables).given(*(c for part in claimed.parts[:1] for c in part.constraints))
        yield from islice(instances(formulas, symbols, wider, SIZES, seed=1), 3 * POINTS)


def _tried(truth: Result, claimed: Result, known: Facts, over: Sequence[Symbol]) -> Verdict:
    agreed, obstacle = 0, "no small matrices that meet the facts were found"
    for point in _points(truth, claimed, known):
        try:
            derived, stated = (value_at(side, point, DIGITS) for side in (truth, claimed))
            if over and derived is not None and stated is not None:
                stated *= _constant(truth, claimed, known, {s: v for s, v in point.items() if s not in over}, agreed)
        except NumericalError as error:
            obstacle = str(error)
            continue
        if derived is None:
            continue
        if not agree(derived, stated, DIGITS - 4):
            return Verdict("refuted", "the two sides differ", witness(point, derived, stated))
        agreed += 1
    if agreed >= POINTS // 2:
        return Verdict("supported", f"it agrees to {DIGITS - 4} digits at {agreed} instances with small matrices")
    return Verdict("undecided", f"only {agreed} instances could be compared: {obstacle}")


def _constant(truth: Result, claimed: Result, known: Facts, kept: Point, seed: int) -> Any:
    """The ratio of the two sides at other values of the symbols over which they are proportional."""
    found = instances(formulas_of(truth, claimed), truth.symbols | claimed.symbols, known, SIZES, seed + 1, kept)
    for point in islice(found, 3):
        derived, stated = (value_at(side, point, DIGITS) for side in (truth, claimed))
        if getattr(derived, "is_Matrix", False):
            raise ModelError("a matrix is compared entry by entry: it cannot be proportional")
        if derived and stated:
            return abs(derived / stated)
    raise NumericalError("no second point was found at which to take the constant")
