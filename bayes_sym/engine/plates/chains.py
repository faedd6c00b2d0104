"""Means over a plate with lags: a Markov chain whose moments obey a linear recurrence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy, product
from bayes_sym.algebra.indexed import ITEM, Generic, at_any_item, entry_of, for_every, items_in
from bayes_sym.algebra.piecewise import on_each_side, when
from bayes_sym.algebra.statistics import SUM, Statistic, flattened
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.plates.regions import Region, items_of
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError

HIGHEST_MOMENT = 4
MOST_FACTORS = 2  # entries and sums in one product


class _Factor(NamedTuple):
    """A function of the entry at a place, and of the one before."""

    place: Expr
    function: Expr


def by_recurrence(region: Region, started: Callable[[Expr], Expr]) -> Expr:
    """A quadratic in powers of entries and in sums over (x_i, x_(i-1)). `started` puts in the value of x_0."""
    [(marker, _), *others] = region.axes
    assert isinstance(marker, Generic)
    items, ties = items_of(region.axes, region.constraints, lagged=True)
    now, before = entry_of(marker, ITEM.expr), entry_of(marker, ITEM.expr - 1)
    items, rest = items.absorbing(flattened(evaluate(region.body) * ties))
    if others or not {now, before}.issuperset(items_in(items.kernel, ITEM)):
        raise NoRuleError
    first = started(entry_of(marker, items.span.lo - 1).expr)
    with facts.under(facts.current().without(marker)):
        with suppress(NoRuleError), trace.attempt():
            return _Chain(items, now, before, first).mean_of(rest, marker)
        for sign in (facts.positive, facts.nonnegative):  # a step may need what holds of every state, by induction
            with replace(items, region=(sign(before.expr), *items.region)).inside():
                is_kept = facts.decide(sign(now.expr))
            if is_kept:
                trace.require(sign(first))
                facts.learn(sign(for_every(before.expr, ITEM)))
                return _Chain(replace(items), now, before, first).mean_of(rest, marker)
    raise NoRuleError


def _over(place: Axis, lo: Expr, hi: Expr, term: Callable[[], Expr]) -> Expr:
    with facts.under(facts.current().with_axes([place]).given(*place.within(lo, hi))):
        each = term()
    return total(each, [place], place.within(lo, hi), signed=True)


@dataclass(frozen=True, eq=False)
class _Chain:
    items: Items
    now: Symbol
    before: Symbol
    first: Expr

    @cached_property
    def mass(self) -> Expr:
        return self._integral(ONE)

    def _integral(self, function: Expr) -> Expr:
        """Over one step. With the two states 0 and 1, any function of the entry before is a line in it."""
        try:
            found = self.items.integral(function)
        except DivergentError:  # the rest of the body may tame it
            raise NoRuleError from None
        with self.items.inside():
            has_two_states = facts.is_bit(self.now) and not self.items.atoms
        if not has_two_states or polynomial.coefficients(found, self.before) is not None:
            return found
        trace.require(facts.zero(self.first * (1 - self.first)))
        off, on = (substitute(found, {self.before: state}) for state in (ZERO, ONE))
        return off + (on - off) * self.before.expr

    def mean_of(self, body: Expr, marker: Generic) -> Expr:
        log, start = trace.current(), self.items.span.lo - 1
        known = len(log.requirements)
        if items_in(self.mass, ITEM):
            raise NoRuleError
        trace.note("chain", "Given the entry before, each mean is a polynomial in it, so the moments recur", None, None)
        entries = {s: place for s in body.free if (place := marker.position_of(s)) and place is not start}
        terms = polynomial.expand_in(body, marker, *entries).items()
        value = evaluate(add([factor * self._mean_of_product(key, entries) for key, factor in terms]))
        if any(marker in need.expr.free for need in log.requirements[known:]):
            raise NoRuleError  # a condition on the states is none that a user can meet
        return self.mass**self.items.count * value

    def _mean_of_product(self, key: Expr, entries: dict[Symbol, Expr]) -> Expr:
        factors: list[_Factor] = []
        sums: list[Statistic] = []
        for base, power in key.factors.items():
            if (count := power.integer or 0) > 0 and isinstance(base, Symbol) and base in entries:
                trace.require(facts.nonnegative(entries[base] - self.items.span.lo + 1))
                trace.require(facts.nonnegative(self.items.span.hi - entries[base]))
                factors.append(_Factor(entries[base], self.now.expr**count))
            elif 0 < count <= MOST_FACTORS and isinstance(base, Statistic) and base.kind is SUM:
                sums += [base] * count
            else:
                raise NoRuleError
        if len(factors) + len(sums) > MOST_FACTORS:
            raise NoRuleError
        functions = [self.items.term_of(whole).split(self.now, self.before)[1] for whole in sums]
        self._require_absolute([*functions, *(each.function for each in factors)])
        return self._summed(sums, factors)

    def _require_absolute(self, functions: Sequence[Expr]) -> None:
        """Means of means may exist where the mean does not, unless it has one sign or a moment bounds it."""
        with self.items.inside():
            if facts.is_bit(self.now) or all(map(facts.has_one_sign, functions)):
                return
            is_signed, size = not facts.is_nonnegative(self.now.expr), dummy("s", real=True)
        scaled = substitute(product(functions), {each: each.expr * size.expr for each in (self.now, self.before)})
        if (powers := polynomial.coefficients(scaled, size)) is None or any(
            polynomial.coefficients(product(functions), each) is None for each in (self.now, self.before)
        ):
            raise NoRuleError
        degree = len(powers) - 1
        self._recurrence(degree + degree % 2 * is_signed)

    def _summed(self, sums: Sequence[Statistic], factors: Sequence[_Factor]) -> Expr:
        if not sums:
            return self._mean(factors)
        (lo, hi), place = sums[0].span, Axis(dummy("i", integer=True), discrete=True)
        if not all(map(facts.is_nonnegative, (lo - self.items.span.lo, self.items.span.hi - hi))):
            raise NoRuleError
        weight, function = self.items.term_of(sums[0]).split(self.now, self.before)
        if set(items_in(weight, ITEM)) - {ITEM}:
            raise NoRuleError
        weight, own = substitute(weight, {ITEM: place.variable.expr}), _Factor(place.variable.expr, function)
        return _over(place, lo, hi, lambda: weight * self._summed(sums[1:], [*factors, own]))

    def _mean(self, factors: Sequence[_Factor]) -> Expr:
        """The last factor gives way to its mean given the entry of the one before, and so on back to the start."""
        if not factors:
            return ONE
        for one, other in combinations(factors, 2):
            for test in (facts.positive(one.place - other.place), facts.positive(other.place - one.place)):
                if facts.decide(test) is None:
                    return on_each_side(test, *[lambda: self._mean(factors)] * 2)
        earlier = [f for f in factors if any(facts.is_positive(other.place - f.place) for other in factors)]
        last = [f for f in factors if f not in earlier]
        place, function = last[0].place, product(f.function for f in last)
        if self.before in function.free or (powers := self._polynomial(function, self.now)) is None:
            place, powers = place - 1, self._step(function)
        since = earlier[0].place if earlier else self.items.span.lo - 1
        means = []
        for degree in range(len(powers)):
            factor = add([c * self._ahead(own, degree, place - since) for own, c in enumerate(powers) if c is not ZERO])
            if factor is not ZERO:
                rest = self._mean([*earlier, _Factor(since, self.now.expr**degree)]) if earlier else self.first**degree
                means.append(factor * rest)
        return add(means)

    def _polynomial(self, function: Expr, entry: Symbol) -> list[Expr] | None:
        found = polynomial.coefficients(function, entry)
        is_plain = len(found or ()) <= HIGHEST_MOMENT + 1 and not any(items_in(each, ITEM) for each in found or ())
        return found if is_plain else None

    def _step(self, function: Expr) -> list[Expr]:
        """The mean of a function of one step, as the coefficients of a polynomial in the entry before."""
        with at_any_item(ITEM, self.items.span):
            if (found := self._polynomial(self._integral(function) / self.mass, self.before)) is None:
                raise NoRuleError
        return found

    def _recurrence(self, degree: int) -> list[Expr]:
        """The mean of a power, as a polynomial of that degree in the entry before."""
        if len(found := self._step(self.now.expr**degree)) > degree + 1:
            raise NoRuleError
        return [*found, *[ZERO] * (degree + 1 - len(found))]

    def _ahead(self, degree: int, power: int, gap: Expr) -> Expr:
        """The coefficient of x^power in the mean of the entry^degree that is `gap` steps after x.

        Over the gap it obeys m(l) = g m(l - 1) + lower moments, which is solved by summing.
        """
        if power > degree or degree == 0:
            return ONE if power == degree else ZERO
        *lower, growth = self._recurrence(degree)
        if power == degree:
            return when(facts.zero(gap), ONE) if growth is ZERO else growth**gap

        def fed(steps: Expr) -> Expr:
            return add([c * self._ahead(own, power, steps) for own, c in enumerate(lower) if c is not ZERO])

        if growth is ZERO:
            return when(facts.positive(gap), fed(gap - 1))
        trace.generic(growth)
        steps = Axis(dummy("l", integer=True), discrete=True)
        return _over(steps, ZERO, gap - 1, lambda: growth ** (gap - 1 - steps.variable.expr) * fed(steps.variable.expr))
