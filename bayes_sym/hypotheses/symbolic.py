"""The average over the minimal training samples of a sample that has no data yet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Call, Expr, Symbol, call_base
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import ITEM, Generic, Span, data_of, facts_at_index, for_every, reindexed
from bayes_sym.algebra.piecewise import indicator, when
from bayes_sym.algebra.powers import exp, log
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.statistics import GREATEST, SUM, aggregate, over, summed
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import Writer
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.errors import ModelError
from bayes_sym.hypotheses.corrections import Formula, formula_of
from bayes_sym.hypotheses.hypothesis import Hypothesis
from bayes_sym.hypotheses.intrinsic import Average, average, factor_line
from bayes_sym.hypotheses.items import entries_of, itemwise
from bayes_sym.hypotheses.training import LARGEST_SIZE, least_formula
from bayes_sym.results.setting import at
from bayes_sym.samples.sample import Sample

_NAMES = {"arithmetic": "mean", "geometric": "geomean", "median": "median"}
_SOME = Meaning(Kind.MASS, "", "there is no training sample: even all the data leave a prior improper")


def symbolic_average(hypotheses: Sequence[Hypothesis], method: str) -> Average:
    """A statistic of the sample, if one observation is enough; else a formula that data will fill."""
    sample, items = hypotheses[0].model, itemwise(hypotheses)
    assert isinstance(sample, Sample)
    formula, entries = least_formula(items), entries_of(hypotheses)
    outcome, span = formula.result.outcome, sample.span
    needs = [c for c in outcome.conditions if not c.expr.free.isdisjoint(formula.symbols)]
    if len(formula.slots) == 1 and method != "median" and not _may_need_more(items, formula, needs):
        with facts.under(facts_at_index(facts.current(), ITEM.expr)):
            here = dict(zip(formula.symbols, (reindexed(e, sample.index, ITEM.expr) for e in entries), strict=True))
            enough = [at(need, here) for need in needs]
            with facts.assuming(*enough):
                term = substitute(outcome.values[0], here)
                term = term if method == "arithmetic" else log(term)
            count = _SOME.of(summed(indicator(enough), ITEM, span)) if needs else span.size
            mean = summed(when(facts.positive(indicator(enough)), term), ITEM, span) / count
        value = mean if method == "arithmetic" else exp(mean)
    else:
        symbols = sorted(frozenset[Symbol]().union(*(each.free for each in items)), key=lambda symbol: symbol.key)
        head = OverTraining(tuple(items), method, formula, tuple(entries), sample.index, tuple(symbols))
        witness = aggregate(GREATEST, reindexed(entries[0], sample.index, ITEM.expr), ITEM, span)
        value = call_base(head, (witness, *span, *(symbol.expr for symbol in symbols))).expr
    others = indicator(c for c in outcome.conditions if c not in needs)
    value = value if others is ONE else value * _SOME.of(others)
    return Average(value, 0.0, [factor_line(formula, [1] * len(formula.slots))])


def _may_need_more(items: Sequence[Hypothesis], formula: Formula, needs: list[Condition]) -> bool:
    """Whether observations that are not enough alone might be so together."""
    if not needs:
        return False
    if many := formula_of(items, [1] * LARGEST_SIZE):
        with facts.under(many.result.given):
            short = ~needs[0] if len(needs) == 1 else ~facts.positive(indicator(needs))
            each = [at(short, dict(zip(formula.symbols, (s.expr for s in slot), strict=True))) for slot in many.slots]
            with facts.assuming(*each):
                return False not in map(facts.decide, many.result.outcome.conditions)
    return True


@dataclass(frozen=True, eq=False)
class OverTraining:
    """The head of (the sample's maximum, its first and last index, the other `symbols`).

    The maximum stands for the sample: when data replace it, the training samples are found in those.
    """

    items: tuple[Hypothesis, ...]
    method: str
    formula: Formula
    entries: tuple[Expr, ...]
    index: Symbol
    symbols: tuple[Symbol, ...]

    def __repr__(self) -> str:
        return f"OverTraining{id(self)}"

    def sign(self, call: Call) -> int:
        return POSITIVE

    def build(self, witness: Expr, lo: Expr, hi: Expr, *values: Expr) -> Expr:
        markers = [for_every(entry, self.index).base for entry in self.entries]
        columns = tuple(data_of(marker) if isinstance(marker, Generic) else Span(lo, hi) for marker in markers)
        if None in columns:
            return call_base(self, (witness, lo, hi, *values)).expr
        return _filled(self, columns, values)

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        (_, lo, hi, *values), slots = call.args, self.formula.slots
        taken = {symbol.key for symbol in call.free}
        indices = [
            sp.Symbol(name, integer=True)
            for name in ["i", "j", "k", "l", "h", "r", "u", "v", "w", "y"]
            if name not in taken
        ]
        outcome = self.formula.result.outcome
        with facts.under(outcome.known):
            term = substitute(outcome.values[0], dict(zip(self.symbols, values, strict=True)))
            body = writer(term) if writer.exact else textbook(term)
        for slot, index in zip(slots, indices, strict=False):
            entries = (writer(entry).xreplace({self.index.source: index}) for entry in self.entries)
            body = body.xreplace(dict(zip((symbol.source for symbol in slot), entries, strict=True)))
        is_discrete = any(axis.discrete for part in self.items[0].model.parts for axis in part.axes)
        if self.method == "median" or is_discrete:  # which subsets count then depends on the values
            return sp.Function(_NAMES[self.method])(body)
        body = body if self.method == "arithmetic" else sp.log(body, evaluate=False)
        for position in reversed(range(len(slots))):
            body = over(SUM, body, indices[position], indices[position - 1] + 1 if position else writer(lo), writer(hi))
        mean = body / sp.binomial(writer(hi - lo + 1), len(slots))
        return mean if self.method == "arithmetic" else sp.exp(mean, evaluate=False)


@lru_cache(8)
def _filled(head: OverTraining, columns: tuple[Any, ...], values: tuple[Expr, ...]) -> Expr:
    changed = {old: new for old, new in zip(head.symbols, values, strict=True) if new is not old.expr}
    items = [each.at(changed) for each in head.items]
    lists = (range(c.lo.integer or 0, (c.hi.integer or 0) + 1) if isinstance(c, Span) else c.column for c in columns)
    data = {variable.source: list(column) for variable, column in zip(items[0].model.variables, lists, strict=True)}
    with facts.under(facts.NO_FACTS):
        found = average(items, data, head.method, None, 0)
    if found.is_drawn:
        raise ModelError("there are too many training samples to use all: pass the data to bs.bayes_factor, as data=")
    return found.value
