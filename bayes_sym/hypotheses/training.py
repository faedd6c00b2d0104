"""Minimal training samples: the subsets of the data that make every prior proper, although none of theirs does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.hypotheses.constants import require_one_constant
from bayes_sym.hypotheses.corrections import Array, Corrections, Formula, formula_of
from bayes_sym.hypotheses.hypothesis import Hypothesis, hypotheses_of
from bayes_sym.hypotheses.items import item_data, itemwise
from bayes_sym.results.steps import formula

LARGEST_SIZE = 8
MOST_SAMPLES = 100_000  # of one size; beyond that, so many are drawn


class Level(NamedTuple):
    """The distinct training samples of one size, and how many subsets of the data each stands for."""

    rows: Array
    weights: Array
    is_drawn: bool

    def where(self, mask: Array) -> Level:
        return Level(self.rows[mask], self.weights[mask], self.is_drawn)


class Search:
    """The minimal training samples of some data, size by size."""

    def __init__(self, hypotheses: Sequence[Hypothesis], data: Any, most: int = MOST_SAMPLES, seed: int = 0) -> None:
        self.corrections = Corrections(hypotheses, data)
        self.counts = self.corrections.counts
        self.most, self.rng = most, np.random.default_rng(seed)
        self.levels = self._levels()

    def _levels(self) -> list[Level]:
        pool: Array = np.arange(len(self.counts))
        found: list[Level] = []
        for size in range(1, LARGEST_SIZE + 1):
            if size > self.counts[pool].sum():
                break
            level = self._subsets(pool, size)
            for dropped in range(size if found else 0):
                level = level.where(~self.corrections.are_enough(np.delete(level.rows, dropped, axis=1)))
            enough = self.corrections.are_enough(level.rows)
            if enough.any():
                found.append(level.where(enough))
                hopeful = self._hopeful(level.rows[~enough])
                pool = pool if level.is_drawn and len(hopeful) else hopeful
        else:
            repeated = self.corrections.is_enough_repeated
            if not found or any(repeated(k, self.counts[k]) and not repeated(k, LARGEST_SIZE) for k in pool):
                raise _too_large()
        if not found:
            raise UndefinedError("there is no training sample: even all the data leave a prior improper")
        return found

    def _subsets(self, pool: Array, size: int) -> Level:
        if size == 1:
            return Level(pool[:, None], self.counts[pool].astype(object), is_drawn=False)
        items = np.repeat(pool, np.minimum(self.counts[pool], size))
        if comb(len(items), size) > self.most:
            return self._drawn(np.repeat(pool, self.counts[pool]), size)
        rows = np.array(list(dict.fromkeys(combinations(items.tolist(), size))))
        weights = np.ones(len(rows), dtype=object)
        for column in range(size):
            earlier = (rows[:, :column] == rows[:, [column]]).sum(axis=1)
            weights = weights * (self.counts[rows[:, column]] - earlier).astype(object) // (earlier + 1).astype(object)
        return Level(rows, weights, is_drawn=False)

    def _drawn(self, items: Array, size: int) -> Level:
        places = np.empty((self.most, 0), dtype=int)
        for taken in range(size):
            place = self.rng.integers(len(items) - taken, size=self.most)
            for column in places.T:
                place += place >= column
            places = np.sort(np.column_stack([places, place]), axis=1)
        return Level(items[places], np.full(self.most, comb(len(items), size) / self.most), is_drawn=True)

    def _hopeful(self, short: Array) -> Array:
        """The observations that a larger minimal sample could hold, given the samples that fall short.

        All its subsets fall short, so it lies in one group of overlapping ones; and that group must be enough.
        """
        kept: list[int] = []
        for group in _overlapping(short) if short.shape[1] > 1 else [np.unique(short).tolist()] * bool(len(short)):
            if len(group) == 1:
                is_enough = self.corrections.is_enough_repeated(group[0], self.counts[group[0]])
            else:
                is_enough = self.corrections.afresh(np.repeat(group, self.counts[group])) is not None
            kept += group if is_enough and self.counts[group].sum() > short.shape[1] else []
        return np.array(sorted(kept), dtype=int)


def _overlapping(rows: Array) -> list[list[int]]:
    rows = rows.tolist()
    edges = [(first, other) for first, *others in rows for other in others]
    return sp.utilities.iterables.connected_components((sorted({k for row in rows for k in row}), edges))


def _too_large() -> UndefinedError:
    return UndefinedError(
        f"a minimal training sample would need more than {LARGEST_SIZE} observations, if there is one: "
        'use method="fractional" with a fraction'
    )


def least_formula(hypotheses: Sequence[Hypothesis]) -> Formula:
    """The correction for the fewest symbolic observations that can be enough."""
    for size in range(1, LARGEST_SIZE + 1):
        if found := formula_of(hypotheses, [1] * size):
            return found
    raise _too_large()


def need_training(hypotheses: Sequence[Hypothesis]) -> bool:
    """Whether a prior is improper. Each must have only one arbitrary constant."""
    for each in hypotheses:
        require_one_constant(each.prior, f"the prior of {each.name}")
    properness = [each.prior.proper for each in hypotheses]
    if False not in properness and (doubt := next((p for p in properness if p is not True), None)) is not None:
        raise ModelError(f"a prior needs training unless {formula(doubt, False)}: say which holds, in assume=")
    return False in properness


@dataclass(frozen=True, repr=False)
class TrainingSamples:
    """The least `size` of a training sample.

    Without data, `symbols` are such a sample, and it is enough under the `conditions`. With data, `counts` has each
    minimal sample's values, and how many subsets of the data have them; an estimate, if they are only a subsample.
    """

    size: int
    symbols: tuple[Any, ...] = ()
    conditions: Any = sp.true
    counts: dict[tuple[Any, ...], Any] | None = None
    complete: bool = True

    def __repr__(self) -> str:
        if self.counts is None:
            where = "" if self.conditions is sp.true else f", with {formula(self.conditions, as_latex=False)}"
            return f"{self.size} observation{'s' * (self.size != 1)}{where}"
        sizes = " or ".join(map(str, sorted({len(values) for values in self.counts})))
        return f"{'about ' * (not self.complete)}{round(sum(self.counts.values()))} of size {sizes}"


def minimal_training_samples(first: Any, second: Any, data: Any = None, assume: Any = ()) -> TrainingSamples:
    """The smallest samples that make the priors of two hypotheses proper: in general, or all those in the data."""
    whole = hypotheses_of([first, second], data, assume)
    hypotheses = itemwise(whole)
    if not need_training(hypotheses):
        return TrainingSamples(0, counts=None if data is None else {(): 1})
    if data is None:
        found = least_formula(hypotheses)
        symbols = tuple(_one_or_all([symbol.source for symbol in slot]) for slot in found.slots)
        with facts.under(found.result.given):
            return TrainingSamples(len(symbols), symbols, statement(found.result.outcome.conditions))
    search = Search(hypotheses, item_data(whole, data))
    shown = cache(lambda position: _one_or_all([textbook(value) for value in search.corrections.observation(position)]))
    counts = Counter[tuple[Any, ...]]()
    for rows, weights, _ in search.levels:
        for row, weight in zip(rows.tolist(), weights, strict=True):
            counts[tuple(map(shown, row))] += weight
    complete = not any(level.is_drawn for level in search.levels)
    return TrainingSamples(search.levels[0].rows.shape[1], counts=dict(counts), complete=complete)


def _one_or_all(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)
