"""Means over a plate with lags: a Markov chain whose moments obey a linear recurrence."""

from __future__ import annotations

from dataclasses import dataclass

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy
from bayes_sym.algebra.indexed import ITEM, Generic, at_any_item, entry_of, items_in
from bayes_sym.algebra.statistics import SUM, flattened
from bayes_sym.engine import trace
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.plates.regions import Region, items_of
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError

HIGHEST_MOMENT = 4


def by_recurrence(region: Region) -> Expr:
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
