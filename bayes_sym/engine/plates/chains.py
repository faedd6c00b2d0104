"""Means over a plate with lags: a Markov chain whose moments obey a linear recurrence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy, free_of
from bayes_sym.algebra.indexed import ITEM, Generic, at_any_item, entry_of, items_in, span_of
from bayes_sym.algebra.statistics import SUM, completed, flattened
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.plates.regions import Region, items_of, lags_in, symbols_of, with_values, written_out
from bayes_sym.engine.plates.whole import unreduced
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError, attempt

HIGHEST_MOMENT = 4


def chain_total(region: Region) -> Expr:
    """The integral over vectors whose items depend on earlier ones."""
    markers = [axis.variable for axis in region.axes if isinstance(axis.variable, Generic)]
    lo, symbols = span_of(markers[0], region.constraints).lo, symbols_of(region)
    starts = [entry_of(lag, lo) for lag in lags_in(region)]
    places = {s: place for s in symbols for m in markers if (place := m.position_of(s)) and s not in starts}
    free = free_of(symbols.difference(places), markers).union(starts, *(place.free for place in places.values()))
    return deferred(_Chain(region, tuple(starts)), free)


@dataclass(frozen=True)
class _Chain:
    region: Region
    starts: tuple[Symbol, ...]  # the entries before the first, which are given

    def _region(self, at: Mapping[Symbol, Expr]) -> Region:
        values = {symbol: value for symbol, value in at.items() if symbol not in self.starts}
        return with_values(self.region, completed(values, symbols_of(self.region)))

    def definition(self, at: Mapping[Symbol, Expr]) -> Expr:
        region = self._region(at)
        whole = written_out(region) or unreduced(region)
        return substitute(whole, {symbol: value for symbol, value in at.items() if symbol in self.starts})

    def value(self, at: Mapping[Symbol, Expr]) -> Expr:
        try:
            with attempt():
                mean = _by_recurrence(self._region(at))
        except NoRuleError:
            return evaluate(self.definition(at)) if written_out(self._region(at)) else self.definition(at)
        return substitute(mean, {symbol: value for symbol, value in at.items() if symbol in self.starts})


def _by_recurrence(region: Region) -> Expr:
    """A linear combination of sums of polynomials in (x_i, x_(i-1)), and of powers of one entry."""
    [(marker, _), *others] = region.axes
    assert isinstance(marker, Generic)
    items, ties = items_of(region.axes, region.constraints, lagged=True)
    now, before = entry_of(marker, ITEM.expr), entry_of(marker, ITEM.expr - 1)
    items, rest = items.absorbing(flattened(evaluate(region.body) * ties))
    if others or not {now, before}.issuperset(items_in(items.kernel, ITEM)):
        raise NoRuleError
    with facts.under(facts.current().without(marker)):
        mass = items.integral()
        if items_in(mass, ITEM):
            raise NoRuleError
        trace.note("chain", "Given the entry before, each mean is a polynomial in it, so the moments recur", None, None)
        moments, index = _Moments(items, mass, now, before), Axis(dummy("i", integer=True), discrete=True)
        entries = {s: place for s in rest.free if (place := marker.position_of(s)) and place is not items.span.lo - 1}
        means = []
        for key, coefficient in polynomial.expand_in(rest, marker, *entries).items():
            [(base, power), *more] = key.factors.items() or [(None, ZERO)]
            if base is None:
                means.append(coefficient)
            elif not more and base in entries and (power.integer or 0) > 0:
                means.append(coefficient * moments.of(int(power.coefficient), entries[base]))
            elif not more and power is ONE and getattr(base, "kind", None) is SUM:
                with facts.under(facts.current().with_axes([index]).given(*index.within(*base.span))):  # type: ignore[attr-defined]
                    each = moments.mean(moments.step(items.term_of(base)), index.variable.expr - 1)  # type: ignore[arg-type]
                means.append(coefficient * total(each, [index], index.within(*base.span), signed=True))  # type: ignore[attr-defined]
            else:
                raise NoRuleError
        return mass**items.count * evaluate(add(means))


@dataclass(frozen=True, eq=False)
class _Moments:
    items: Items
    mass: Expr
    now: Symbol
    before: Symbol

    def step(self, function: Expr) -> list[Expr]:
        """The mean of a function of one step, as the coefficients of a polynomial in the entry before."""
        with at_any_item(ITEM, self.items.span):
            found = polynomial.coefficients(self.items.integral(function) / self.mass, self.before)
        if found is None or len(found) > HIGHEST_MOMENT + 1 or any(items_in(each, ITEM) for each in found):
            raise NoRuleError
        return found

    def mean(self, coefficients: list[Expr], index: Expr) -> Expr:
        return add([c * self.of(degree, index) for degree, c in enumerate(coefficients) if c is not ZERO])

    def of(self, degree: int, index: Expr) -> Expr:
        """E[x^degree] at an index: m(i) = g m(i - 1) + lower moments, solved by summing."""
        if degree == 0:
            return ONE
        *lower, growth = [*(found := self.step(self.now.expr**degree)), *[ZERO] * (degree + 1 - len(found))]
        if len(lower) > degree or (growth is ZERO and not facts.is_nonnegative(index - self.items.span.lo)):
            raise NoRuleError
        if growth is ZERO:
            return self.mean(lower, index - 1)
        start, earlier = self.items.span.lo - 1, Axis(dummy("l", integer=True), discrete=True)
        first, region = entry_of(self.items.vectors[0].variable, start).expr, earlier.within(start, index - 1)
        with facts.under(facts.current().with_axes([earlier]).given(*region)):
            fed = growth ** (index - 1 - earlier.variable.expr) * self.mean(lower, earlier.variable.expr)
        return growth ** (index - start) * first**degree + total(fed, [earlier], region, signed=True)
