"""The arithmetic mean, geometric mean or median of the factors B01 of the minimal training samples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import INEXACT, Expr, number
from bayes_sym.algebra.functions import atom
from bayes_sym.algebra.powers import exp, log
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.hypotheses.corrections import Array, Corrections, Formula
from bayes_sym.hypotheses.hypothesis import Hypothesis
from bayes_sym.hypotheses.sums import summed
from bayes_sym.hypotheses.training import MOST_SAMPLES, Level, Search
from bayes_sym.numerics.vectorised import TRUSTED
from bayes_sym.results.steps import Label

MOST_EXACT = 2000  # distinct training samples in an exact sum; more are added in doubles
MOST_OPEN = 100  # those whose factors need quadrature; beyond that, so many are drawn
MOST_EXACT_OPEN = 12
MOST_MERGED = 30  # logarithms that are taken apart into primes, so that they may cancel
MOST_SYMBOLIC = 5000


class Average(NamedTuple):
    """The average correction, its relative error, and the steps that say what was averaged."""

    value: Expr
    error: float
    lines: list[Line]
    is_drawn: bool = False


def factor_line(formula: Formula, pattern: Sequence[int]) -> Line:
    outcome = formula.result.outcome
    sample = [symbol.expr for slot, times in zip(formula.slots, pattern, strict=True) for symbol in slot * times]
    label, words = Label("B01(%s)", "B_{01}(%s)", (sample,)), "The factor of a minimal training sample is"
    return Line("training", words, label, outcome.values[0], outcome.known, outcome.conditions)


def average(hypotheses: Sequence[Hypothesis], data: Any, method: str, samples: int | None, seed: int) -> Average:
    """The average over the minimal training samples in the data, or over `samples` of them."""
    search = Search(hypotheses, data, samples or MOST_SAMPLES, seed)
    corrections, levels = search.corrections, search.levels
    total, count = sum(level.weights.sum() for level in levels), sum(len(level.rows) for level in levels)
    most = samples or (math.inf if corrections.are_closed else MOST_OPEN)
    if count > most:
        levels, count = _thinned(levels, int(most), search.rng), int(most)
    is_drawn = any(level.is_drawn for level in levels)
    lines = _steps(corrections, levels, f"{count} drawn from about {round(total)}" if is_drawn else str(total))
    if _has_symbols(corrections):
        if method == "median" or is_drawn or count > MOST_SYMBOLIC:
            what = "a median" if method == "median" else "an average over so many training samples"
            raise ModelError(f"{what} needs numbers: give values to every symbol of the models and priors")
    elif method == "median" or is_drawn or count > (MOST_EXACT if corrections.are_closed else MOST_EXACT_OPEN):
        return Average(*(_median if method == "median" else _mean)(corrections, levels, method), lines, is_drawn)
    terms = [
        (corrections.exact(row), Fraction(w, total)) for rows, ws, _ in levels for row, w in zip(rows, ws, strict=True)
    ]
    if method == "arithmetic":
        return Average(summed([term * share for term, share in terms]), 0.0, lines)
    logarithm = log if count <= MOST_MERGED else partial(atom, sp.log)
    return Average(exp(summed([logarithm(term) * share for term, share in terms])), 0.0, lines)


def _has_symbols(corrections: Corrections) -> bool:
    formulas = filter(None, corrections.formulas.values())
    return bool(np.isnan(corrections.doubles).any()) or any(
        each.result.outcome.values[0].free.difference(each.symbols) for each in formulas
    )


def _steps(corrections: Corrections, levels: list[Level], count: str) -> list[Line]:
    sizes = " or ".join(str(level.rows.shape[1]) for level in levels)
    words = f"The minimal training samples, {count} of them, have size {sizes}"
    used = ((p, f) for p, f in corrections.formulas.items() if any(sum(p) == level.rows.shape[1] for level in levels))
    return [Line("training", words, None, None, facts.NO_FACTS), *(factor_line(f, p) for p, f in used if f)]


def _shares(levels: list[Level]) -> Array:
    """Each sample's part of the whole weight."""
    weights = np.concatenate([level.weights.astype(float) for level in levels])
    return weights / weights.sum()


def _thinned(levels: list[Level], count: int, rng: np.random.Generator) -> list[Level]:
    times, kept = rng.multinomial(count, _shares(levels)), []
    for rows, _, _ in levels:
        drawn, times = np.repeat(rows, times[: len(rows)], axis=0), times[len(rows) :]
        kept += [Level(drawn, np.ones(len(drawn), dtype=object), is_drawn=True)] if len(drawn) else []
    return kept


def _drawn(levels: list[Level]) -> Array:
    return np.concatenate([np.full(len(level.rows), level.is_drawn) for level in levels])


def _mean(corrections: Corrections, levels: list[Level], method: str) -> tuple[Expr, float]:
    logs, shares = np.concatenate([corrections.logarithms(level.rows) for level in levels]), _shares(levels)
    if method == "arithmetic":
        scaled = np.exp(logs - logs.max())
        logarithm, deviations = logs.max() + math.log(shares @ scaled), scaled / (shares @ scaled) - 1
    else:
        logarithm, deviations = shares @ logs, logs - shares @ logs
    error = np.linalg.norm((shares * deviations)[_drawn(levels)]) + TRUSTED * max(1, abs(logarithm))
    return exp(number(Fraction(logarithm)) * INEXACT.expr), float(error)


def _median(corrections: Corrections, levels: list[Level], _: str) -> tuple[Expr, float]:
    """The middle factor exactly, or halfway between the two in the middle."""
    logs = np.concatenate([corrections.logarithms(level.rows) for level in levels])
    order, rows = np.argsort(logs, kind="stable"), [row for level in levels for row in level.rows]
    if (drawn := _drawn(levels)).any():
        shares = _shares(levels)
        spread = np.linalg.norm(shares[drawn]) / 2
        places = np.searchsorted(np.cumsum(shares[order]), [0.5 - 2 * spread, 0.5, 0.5 + 2 * spread])
        low, middle, high = order[np.minimum(places, len(order) - 1)]
        return corrections.exact(rows[middle]), float(logs[high] - logs[low]) / 4 + TRUSTED
    reached = 2 * np.cumsum(np.concatenate([level.weights for level in levels])[order])
    middles = (order[np.searchsorted(reached, reached[-1] // 2, side)] for side in ("left", "right"))
    return summed([corrections.exact(rows[middle]) / 2 for middle in middles]), 0.0
