"""The factor B01 of a training sample: derived once for each pattern of ties, and evaluated on many samples."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import INEXACT, Expr, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.powers import log
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.data.reading import read_table
from bayes_sym.data.table import Column, Table
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.hypotheses.hypothesis import Hypothesis, spent
from bayes_sym.numerics import vectorise
from bayes_sym.results.functions import meant
from bayes_sym.results.result import Result

Array = Any
MOST_REPEATS = 50  # more ties are taken to add nothing
MOST_DERIVATIONS = 600  # for training samples that their pattern's formula does not cover


def correction(hypotheses: Sequence[Hypothesis], data: Any) -> Result:
    """B01 of a training sample, with the priors' constants as they stand."""
    (top, bottom), known, observed = spent(hypotheses, data)
    return Result([top / bottom], known, observed=observed).derived()


class Formula(NamedTuple):
    """The correction for a training sample of these symbols, one tuple for each distinct observation."""

    result: Result
    slots: list[tuple[Symbol, ...]]

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol for slot in self.slots for symbol in slot]

    @property
    def needs(self) -> list[Condition]:
        """What the observations must meet for the formula to hold."""
        given = (c for c in self.result.given.conditions if not c.expr.free.isdisjoint(self.symbols))
        return [*given, *self.result.outcome.conditions]


def formula_of(hypotheses: Sequence[Hypothesis], pattern: Sequence[int]) -> Formula | None:
    """For observations that are repeated so many times each. None if no such training sample is enough."""
    variables = hypotheses[0].model.variables
    slots = [
        tuple(dummy(f"{v.key.partition('[')[0]}_{k + 1}", real=True) for v in variables) for k in range(len(pattern))
    ]
    data = [
        [symbol.source for symbol in slot] for slot, count in zip(slots, pattern, strict=True) for _ in range(count)
    ]
    try:
        result = correction(hypotheses, data)
        _ = result.outcome
    except UndefinedError:
        return None
    return Formula(result, slots)


def _double(value: Expr) -> float:
    if value.free:
        return math.nan
    return float(value.coefficient) if value.factors.keys() <= {INEXACT} else float(to_sympy(value))


def _doubles(column: Column) -> Array:
    entries = column.entries
    return (
        np.array([_double(value) for value in entries])
        if isinstance(entries, tuple)
        else entries.numerators.astype(float) / entries.denominator
    )


def _distinct(table: Table) -> tuple[Array, Array]:
    """The position of the first of each distinct row, in order, and how often each occurs."""
    codes = np.zeros(len(table), dtype=np.int64)
    for entries in (column.entries for column in table.columns.values()):
        keys = np.array([id(value) for value in entries]) if isinstance(entries, tuple) else entries.numerators
        ranks = np.unique(keys, return_inverse=True)[1]
        codes = np.unique(codes * len(table) + ranks, return_inverse=True)[1] if codes.any() else ranks
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    return np.sort(firsts), counts[np.argsort(firsts)]


class Corrections:
    """Training samples from some data. Each is a sorted row of positions among the distinct observations."""

    def __init__(self, hypotheses: Sequence[Hypothesis], data: Any) -> None:
        self.hypotheses, variables = hypotheses, hypotheses[0].model.variables
        with facts.under(hypotheses[0].known):
            table = read_table(data, variables)
        if missing := [variable for variable in variables if variable not in table.columns]:
            raise ModelError(f"training samples need the values of {missing[0].source} too")
        self.columns, (self.firsts, self.counts) = [table.columns[v] for v in variables], _distinct(table)
        self.doubles = np.column_stack([_doubles(column)[self.firsts] for column in self.columns])
        self.formulas: dict[tuple[int, ...], Formula | None] = {}
        self.exceptions: dict[tuple[int, ...], Result | None] = {}

    def observation(self, position: int) -> list[Expr]:
        return [column[int(self.firsts[position])] for column in self.columns]

    def _formula(self, pattern: tuple[int, ...]) -> Formula | None:
        if pattern not in self.formulas:
            self.formulas[pattern] = formula_of(self.hypotheses, pattern)
        return self.formulas[pattern]

    def _by_pattern(self, rows: Array) -> Iterator[tuple[Formula, Array, list[Array]]]:
        """Each formula, the positions of the rows that it is for, and the columns of its arguments."""
        codes = (rows[:, 1:] != rows[:, :-1]) @ (1 << np.arange(rows.shape[1] - 1))
        for code in np.unique(codes):
            chosen = np.flatnonzero(codes == code)
            _, starts, counts = np.unique(rows[chosen[0]], return_index=True, return_counts=True)
            if formula := self._formula(tuple(counts.tolist())):
                yield formula, chosen, [column for start in starts for column in self.doubles[rows[chosen, start]].T]

    def afresh(self, row: Array) -> Result | None:
        """The correction by a derivation of its own, or None if the sample is not enough."""
        key = tuple(map(int, row))
        if key not in self.exceptions:
            if len(self.exceptions) >= MOST_DERIVATIONS:
                raise NumericalError(
                    f"more than {MOST_DERIVATIONS} training samples each need a derivation of their own: "
                    "give numbers for the other symbols, or pass a smaller `samples`"
                )
            try:
                self.exceptions[key] = correction(self.hypotheses, [self.observation(k) for k in key])
            except UndefinedError:
                self.exceptions[key] = None
        return self.exceptions[key]

    def are_enough(self, rows: Array) -> Array:
        """Whether each makes both priors proper."""
        enough = np.zeros(len(rows), dtype=bool)
        for formula, chosen, columns in self._by_pattern(rows):
            with facts.under(facts.NO_FACTS):
                test = indicator(formula.needs)
            if test.free <= set(formula.symbols):
                enough[chosen] = _on_columns(test, facts.NO_FACTS, formula, columns) == 1
            for place in chosen[~enough[chosen]]:
                enough[place] = self.afresh(rows[place]) is not None
        return enough

    def is_enough_repeated(self, position: int, count: int) -> bool:
        """Whether one observation is enough if it is repeated so many times."""
        count = min(int(count), MOST_REPEATS)
        return self._formula((count,)) is not None and self.afresh([position] * count) is not None

    def exact(self, row: Sequence[int]) -> Expr:
        """The correction of a sample that is enough."""
        if found := self.exceptions.get(tuple(map(int, row))):
            return found.as_definition()
        runs = [(position, len(list(run))) for position, run in groupby(row)]
        formula = self._formula(tuple(count for _, count in runs))
        assert formula is not None
        values = [value for position, _ in runs for value in self.observation(position)]
        return substitute(formula.result.outcome.values[0], dict(zip(formula.symbols, values, strict=True)))

    def logarithms(self, rows: Array) -> Array:
        """The logarithm of each correction, in doubles."""
        found = np.full(len(rows), np.nan)
        is_usual = np.ones(len(rows), dtype=bool)
        for row in (row for row, result in self.exceptions.items() if result and len(row) == rows.shape[1]):
            is_usual &= (rows != row).any(axis=1)
        for formula, chosen, columns in self._by_pattern(rows):
            outcome, usual = formula.result.outcome, is_usual[chosen]
            with facts.under(outcome.known):
                logarithm = log(outcome.values[0])
            found[chosen[usual]] = _on_columns(logarithm, outcome.known, formula, [c[usual] for c in columns])
        for place in np.flatnonzero(~np.isfinite(found)):
            if (result := self.afresh(rows[place])) is None:
                raise NumericalError("the factor of a training sample could not be evaluated")
            found[place] = float(sp.log(result.evalf(16)))
        return found

    @property
    def are_closed(self) -> bool:
        return not any(is_open(each.result.outcome.values[0]) for each in self.formulas.values() if each)


def _on_columns(expr: Expr, known: facts.Facts, formula: Formula, columns: list[Array]) -> Array:
    with facts.under(known):
        function = vectorise(to_sympy(expr), [symbol.source for symbol in formula.symbols], meant)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return function(*columns)
