"""A function of independent items on arrays: whole samples are drawn, and statistics are taken along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import reduce
from operator import or_
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import INEXACT, ONE, Expr, Symbol, dummy, number, symbol
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.indexed import EVERY, items_in, reindexed
from bayes_sym.algebra.piecewise import Choice, condition_of, floors, when
from bayes_sym.algebra.polynomial import calls_in, terms
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.reading import FLOAT_SLACK
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.statistics import GREATEST, KINDS, LEAST, ORDERED, PRODUCT, SUM
from bayes_sym.algebra.substitution import substitute
from bayes_sym.approximations import arrays
from bayes_sym.approximations.approximation import NEEDS_VALUES, Question, function_or_event
from bayes_sym.approximations.arrays import Array, Points
from bayes_sym.approximations.draws import sampler_of
from bayes_sym.approximations.rounding import collapse_error, collapsed, is_steady, shaken
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.filling import is_sequence
from bayes_sym.samples.sample import Sample
from bayes_sym.sealing import binder, head_of
from bayes_sym.summaries.support import is_continuous

CELLS = 1_000_000  # in one array, unless a single draw takes more
MOST_CELLS = 30 * CELLS
_REDUCTIONS: dict[type, Callable[..., Array]] = {SUM: np.sum, PRODUCT: np.prod, GREATEST: np.max, LEAST: np.min}

# The draws of each variable, by item and draw; and the values of each index. The last axis is always the draws.
Scope: TypeAlias = Mapping[sp.Expr, Array]
Evaluator: TypeAlias = Callable[[Scope], Array]


class _UnsuitedError(Exception):
    """The question is left to the law that is written out item by item."""


class WholeSamples:
    """`lists` are the covariates' data by name, and `batch` is how many draws are taken at once."""

    def __init__(self, function: sp.Basic, sample: Sample, question: Question, lists: Mapping[str, Any]) -> None:
        lo, count = sample.span.lo.integer, sample.span.size.integer
        if sample.item is None or sample.item.properness is not True or lo is None or count is None:
            raise _UnsuitedError
        self.sample, self.item, self.lo, self.count, self.widest = sample, sample.item, lo, count, count
        self.lists = lists
        self._require_room()
        self.entries = {v: entry for v in self.item.variables if (entry := sample.entries[v.source]).is_Indexed}
        self.copies = [{variable: dummy("c", real=True) for variable in self.entries} for _ in range(2)]
        self.collapsed: set[Symbol] = set()
        others = self.item.free.difference(self.item.variables, [INEXACT])
        covariates = {each: self._cells(each) for each in others}
        self.function = self._formula(function, {})
        self._require_room()
        self.batch = max(1, CELLS // self.widest)
        self.draw = self._sampler(covariates)
        self.question = question

    def values(self, size: int, total: int, rng: np.random.Generator) -> Array:
        """The function at so many new samples, out of `total`."""

        def at(names: Mapping[Symbol, Symbol]) -> Array:
            scope = {entry: points[names[v]].reshape(self.count, size) for v, entry in self.entries.items()}
            return np.broadcast_to(self.function(scope), size)

        points = self.draw(size, rng)
        found = at({variable: variable for variable in self.entries})
        if not np.all(np.isfinite(found)):
            raise NumericalError("the function has no finite value in doubles at some of the samples that were drawn")
        if self.collapsed and not is_steady(found, list(map(at, self.copies)), 1.0, total):
            raise collapse_error(self.collapsed)
        return found

    def _with_copies(self, part: Part, points: Points) -> Points:
        """The draws of one part of an item's law, and two copies in which those that collapsed are shaken."""
        continuous = {axis.variable for axis in part.axes if not axis.discrete}
        continuous |= {variable for variable, value in part.points if not value.free.isdisjoint(continuous)}
        self.collapsed.update(cells := collapsed(points, continuous, part.constraints))
        columns = {variable: points[variable] for variable in self.entries}
        for names, copy in zip(self.copies, shaken(points, cells, part.constraints), strict=True):
            columns.update({name: copy[variable] for variable, name in names.items()})
        return columns

    def _require_room(self) -> None:
        if self.widest > MOST_CELLS:
            raise ModelError(f"one draw would take {self.widest:,} values, and may take at most {MOST_CELLS:,}")

    def _sampler(self, covariates: Mapping[Symbol, list[Expr]]) -> Callable[[int, np.random.Generator], Points]:
        """All the items at once if their law can be drawn for varying covariates, and else one item after another."""
        try:
            draw, columns = (
                sampler_of(self.item, self._with_copies),
                {each: _floats(cells) for each, cells in covariates.items()},
            )
        except ModelError:
            if not covariates:
                raise
            rows = (dict(zip(covariates, row, strict=True)) for row in zip(*covariates.values(), strict=True))
            draws = [sampler_of(self.item.with_parameters(row), self._with_copies) for row in rows]

            def in_turn(size: int, rng: np.random.Generator) -> Points:
                items = [each({}, size, rng) for each in draws]
                return {variable: np.concatenate([item[variable] for item in items]) for variable in items[0]}

            return in_turn
        return lambda size, rng: draw({s: np.repeat(c, size) for s, c in columns.items()}, self.count * size, rng)

    def _cells(self, entry: Symbol) -> list[Expr]:
        """The data of a symbol that changes from item to item. A lagged observation has none."""
        if not items_in(entry.expr, self.sample.index):
            raise _UnsuitedError
        name = str(getattr(entry.source, "base", ""))
        if name in self.lists and entry.source.indices == (self.sample.index.source,):
            cells = [inputs.expression(each, f"an entry of {name}") for each in self.lists[name]]
        else:
            with facts.under(self.sample.stated):
                cells = [reindexed(entry.expr, self.sample.index, number(self.lo + k)) for k in range(self.count)]
        if len(cells) != self.count or any(cell.free - {INEXACT} for cell in cells):
            raise _UnsuitedError
        return cells

    def _formula(self, function: sp.Basic, ranges: Mapping[sp.Expr, range]) -> Evaluator:
        """A formula in entries, statistics and the indices of the statistics around it, which have these ranges."""
        names = {part: sp.Dummy(real=True) for part in _parts(function)}
        parts = {symbol(name): self._part(part, ranges) for part, name in names.items()}
        with facts.under(facts.NO_FACTS):
            plain = function_or_event(function.xreplace(names))
            plain = self._forgiving(plain)

        def evaluate(scope: Scope) -> Array:
            columns = np.broadcast_arrays(*(part(scope) for part in parts.values()))
            flat = (np.ravel(column).astype(float, copy=False) for column in columns)
            found = arrays.values(plain, dict(zip(parts, flat, strict=True)))
            if not columns:
                return found
            # An event about something that has no value would pass for false.
            return np.where(reduce(or_, map(np.isnan, columns)), np.nan, np.reshape(found, columns[0].shape))

        return evaluate

    def _forgiving(self, plain: Expr) -> Expr:
        """If the items have atoms, a sum of them that is within rounding of a step is on it."""
        if is_continuous(self.item):
            return plain
        slack = FLOAT_SLACK * number(1 + math.isqrt(self.count))

        def margin(expr: Expr) -> Expr:
            return slack * add(map(absolute, terms(expr)))

        for step in reversed(floors(plain)):
            plain = substitute(plain, {step: floor(step.args[0] + margin(step.args[0]))})
        for choice in reversed(calls_in(plain, Choice)):
            (gap, signs), (yes, no) = condition_of(choice), choice.args[1:]
            is_tie = facts.nonnegative(margin(gap) - absolute(gap))
            plain = substitute(plain, {choice: when(is_tie, yes if signs & NIL else no, choice.expr)})
        return plain

    def _part(self, part: sp.Expr, ranges: Mapping[sp.Expr, range]) -> Evaluator:
        if part in ranges:
            return lambda scope: scope[part]
        if isinstance(part, sp.Indexed):
            return self._entry(part, ranges)
        if not isinstance(part, KINDS):
            raise _UnsuitedError
        return self._statistic(part, ranges)

    def _entry(self, entry: sp.Indexed, ranges: Mapping[sp.Expr, range]) -> Evaluator:
        index = self.sample.index.source
        slot, place = next((each for each in enumerate(entry.indices) if each[1].free_symbols), (0, entry.indices[0]))
        generic = entry.base[(*entry.indices[:slot], index, *entry.indices[slot + 1 :])]
        if not place.free_symbols <= ranges.keys() or not place.is_integer:
            raise _UnsuitedError
        data = None if generic in self.entries.values() else _floats(self._cells(symbol(generic)))
        position = self._formula(place, ranges)

        def evaluate(scope: Scope) -> Array:
            rows = np.rint(position(scope)).astype(int) - self.lo
            if np.any((rows < 0) | (rows >= self.count)):
                raise ModelError(f"{entry} reaches beyond the {self.count} observations")
            return scope[generic][rows, np.arange(scope[generic].shape[1])] if data is None else data[rows]

        return evaluate

    def _statistic(self, whole: sp.Expr, ranges: Mapping[sp.Expr, range]) -> Evaluator:
        """Its index takes a new first axis, which is then reduced."""
        kind, (body, *limits) = head_of(whole), whole.args[: 2 if isinstance(whole, ORDERED) else None]
        (index, lo, hi), rank = limits.pop(), whole.rank if isinstance(whole, ORDERED) else sp.S.One
        if not all(each.is_Integer for each in (lo, hi, rank)) or not 1 <= rank <= hi - lo + 1 or index in ranges:
            raise _UnsuitedError
        inner = {**ranges, index: range(lo, hi + 1)}
        self.widest = max(self.widest, math.prod(map(len, inner.values())))
        term = self._formula(binder(kind, body, *limits) if limits else body, inner)
        steps = np.arange(int(lo), int(hi) + 1).reshape(-1, *[1] * len(inner))

        def evaluate(scope: Scope) -> Array:
            terms = term({**scope, index: steps})
            terms = np.broadcast_to(terms, np.broadcast_shapes(np.shape(terms), steps.shape))
            if kind is not ORDERED:
                return _REDUCTIONS[kind](terms, axis=0)
            ranked = np.partition(terms, int(rank) - 1, axis=0)[int(rank) - 1]
            return np.where(np.isnan(terms).any(axis=0), np.nan, ranked)

        return evaluate


def _floats(cells: list[Expr]) -> Array:
    plain = (substitute(cell, {INEXACT: ONE}) for cell in cells)
    return np.array([arrays.values(cell, {}) if cell.number is None else float(cell.number) for cell in plain])


def _parts(expr: sp.Basic) -> list[sp.Expr]:
    """The outermost statistics, and the entries and symbols outside them."""
    if isinstance(expr, (*KINDS, sp.Indexed, sp.Symbol)):
        return [expr]
    return list(dict.fromkeys(part for arg in expr.args for part in _parts(arg)))


def whole_samples(function: Any, law: Any, subs: Any) -> WholeSamples | None:
    """None unless the law is of independent items, and the function is of them and of known numbers alone."""
    if not isinstance(law, Sample) or not isinstance(subs := subs or {}, Mapping):
        return None
    formula, sample = inputs.sympy_of(function, "the function"), law.subs(subs)
    assert isinstance(sample, Sample)
    named = {str(each): each for each in formula.free_symbols}
    formula = formula.subs({named.get(key, key): value for key, value in subs.items() if not is_sequence(value)})
    with facts.under(sample.given):
        sample.refuse_lone_variable(read := function_or_event(formula))
    unknown = (read.free | sample.free) - {INEXACT, EVERY}
    if missing := sorted(str(each.source) for each in unknown if each.source.is_Symbol):
        raise ModelError(NEEDS_VALUES.format(", ".join(missing)))
    try:
        return WholeSamples(
            formula, sample, Question(read, sample), {str(k): v for k, v in subs.items() if is_sequence(v)}
        )
    except _UnsuitedError:
        return None
