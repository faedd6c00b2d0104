"""An integral over vectors in which some entries are named, such as x[1] and x[n], or which has lags.

Which entries coincide, and whether any others are left, depends on the size. So it is reduced only when worked out.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import Expr, Symbol, free_of
from bayes_sym.algebra.indexed import entry_of, markers_in, span_of
from bayes_sym.algebra.sample_facts import facts_at_entries
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.algebra.statistics import Aggregate
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.plates.chains import by_recurrence
from bayes_sym.engine.plates.regions import (
    Region,
    lags_in,
    named_items,
    symbols_of,
    unnested,
    vectors_like,
    with_item_apart,
    with_values,
    written_out,
)
from bayes_sym.engine.plates.whole import unreduced, worked_out
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.totals import is_open, total
from bayes_sym.engine.trace import NoRuleError, attempt


def with_entries(region: Region) -> Expr:
    markers = markers_in(axis.variable for axis in region.axes)
    lo, symbols = span_of(markers[0], region.constraints).lo, symbols_of(region)
    starts = [entry_of(lag, lo) for lag in lags_in(region)]
    places = {s: place for s in symbols for m in markers if (place := m.position_of(s)) and s not in starts}
    free = free_of(symbols.difference(places), markers).union(starts, *(place.free for place in places.values()))
    return deferred(_WithEntries(region, tuple(starts)), free)


@dataclass(frozen=True)
class _WithEntries:
    region: Region
    starts: tuple[Symbol, ...]  # the entries before the first, which a chain takes as given

    def _region(self, at: Mapping[Symbol, Expr]) -> Region:
        values = {symbol: value for symbol, value in at.items() if symbol not in self.starts}
        with facts.under(facts.current().without(*(axis.variable for axis in self.region.axes))):
            return with_values(self.region, completed(values, symbols_of(self.region)))

    def _started(self, value: Expr, at: Mapping[Symbol, Expr]) -> Expr:
        return substitute(value, {symbol: start for symbol, start in at.items() if symbol in self.starts})

    def definition(self, at: Mapping[Symbol, Expr]) -> Expr:
        region = self._region(at)
        return self._started(written_out(region) or (unreduced(region) if self.starts else _apart(region)), at)

    def value(self, at: Mapping[Symbol, Expr]) -> Expr:
        region = self._region(at)
        if self.starts:
            with suppress(NoRuleError), attempt():
                return self._started(by_recurrence(region, lambda first: self._started(first, at)), at)
            if whole := written_out(region):
                try:
                    with attempt():
                        return evaluate(self._started(whole, at))
                except DivergentError:  # how it diverges is told only once the start is known to suit the model
                    if all(start in at for start in self.starts):
                        raise
                    raise NoRuleError from None
            return self._started(unreduced(region), at)
        if is_open(region.body):  # what it holds of the items must show before one is taken apart
            with suppress(NoRuleError), attempt():
                region = region._replace(body=worked_out(region))
        marker = markers_in(axis.variable for axis in region.axes)[0]
        left = span_of(marker, region.constraints).size - len(set(named_items(region, region.axes)))
        if left.integer == 0 and (whole := written_out(region)):
            return evaluate(whole)
        if _needs_other_items(region):
            trace.require(facts.positive(left))
        facts.restore(facts_at_entries(facts.current(), [apart := _apart(region)]))
        return evaluate(apart)


def _apart(region: Region) -> Expr:
    region = unnested(region)
    vectors = vectors_like(markers_in(axis.variable for axis in region.axes)[0], region.axes, region.constraints)
    pieces = [region]
    for index in dict.fromkeys(named_items(region, vectors)):
        pieces = [piece for each in pieces for piece in with_item_apart(each, vectors, index)]
    return add(total(*piece, signed=True) for piece in pieces)


def _needs_other_items(region: Region) -> bool:
    """Whether the statistics of the other items are used in a way that fails if there are none."""
    markers = [axis.variable for axis in region.axes]
    tests = (b for b in polynomial.bases_in(region.body) if not isinstance(getattr(b, "head", None), Aggregate))
    return any(not base.free.isdisjoint(markers) for base in tests) or any(
        c.signs == NIL and not c.expr.free.isdisjoint(markers) for c in region.constraints
    )
