"""The items of a plate under a measure that is a product of theirs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Call, E, Expr, PoleError, Symbol, monomial, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import (
    ITEM,
    Generic,
    Span,
    at_any_item,
    at_index,
    entry_of,
    facts_at_index,
    for_every,
    items_in,
    markers_in,
)
from bayes_sym.algebra.piecewise import Choice, condition_of, indicator, kinks, tests
from bayes_sym.algebra.powers import NotRealError, exp, value_of
from bayes_sym.algebra.sample_facts import facts_at_entries, for_all
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.algebra.statistics import PRODUCT, SUM, Statistic, aggregate, multiplied, statistics_in, summed
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases, raise_failure
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError


@dataclass(frozen=True)
class Items:
    """The items of the `vectors` over a `span`, but those `omitted`.

    Each has the weight `kernel` on its `region`, unless that is not `spread`, and at each of the `atoms`. The kernel
    and the region are written at the index `ITEM`.
    """

    vectors: tuple[Axis, ...]
    span: Span
    omitted: tuple[Expr, ...]
    region: tuple[Condition, ...]
    atoms: tuple[Expr, ...]
    spread: bool
    kernel: Expr = ONE
    lagged: bool = False  # whether a term may hold earlier entries, which its integral then takes as given
    done: dict[Expr, Expr] = field(default_factory=dict, init=False, compare=False)

    @property
    def markers(self) -> frozenset[Symbol]:
        return frozenset(axis.variable for axis in self.vectors)

    @property
    def axes(self) -> list[Axis]:
        """The variables of one item."""
        return [Axis(entry_of(axis.variable, ITEM.expr), axis.discrete) for axis in self.vectors]

    @property
    def count(self) -> Expr:
        return self.span.size - len(self.omitted)

    @property
    def is_continuous(self) -> bool:
        return not self.atoms and not any(axis.discrete for axis in self.vectors)

    def statistics(self, expr: Expr) -> list[Statistic]:
        return [each for each in statistics_in(expr.free) if not each.free.isdisjoint(self.markers)]

    def differs(self, expr: Expr) -> bool:
        """Whether an expression in one item is another function for each item."""
        return not {axis.variable for axis in self.axes}.issuperset(items_in(expr, ITEM))

    def inside(self) -> facts.under:
        with at_any_item(ITEM, self.span):
            return facts.under(facts.current().with_axes(self.axes).given(*self.region))

    def term_of(self, whole: Statistic) -> Expr:
        """What one item brings to a statistic."""
        lags = (s for s in whole.body.free if isinstance(s, Generic) and s is not s.marker and s.marker in self.markers)
        if any(not param.free.isdisjoint(self.markers) for param in whole.params) or (any(lags) and not self.lagged):
            raise NoRuleError  # the items are tied together
        with self.inside():
            return at_index(whole.body, ITEM.expr)

    def within(self, conditions: Iterable[Condition]) -> Items:
        return replace(self, region=(*self.region, *conditions))

    def absorbing(self, body: Expr) -> tuple[Items, Expr]:
        """Take into the kernel every factor that is a product over the items, and return what is left of the body."""
        kernel, rest = [self.kernel], [monomial(body.coefficient, {})]
        related = {marker for whole in self.statistics(body) for marker in markers_in(whole.free)}
        for base, exponent in body.factors.items():
            if (
                isinstance(base, Statistic)
                and base.kind is PRODUCT
                and self.statistics(base.expr)
                and not exponent.free
            ):
                kernel.append(self.term_of(base) ** exponent)
                continue
            wholes = statistics_in(exponent.free) if self.markers.isdisjoint(base.free) else []
            sums = [s for s in wholes if s.kind is SUM and self._is_own(s, related)]
            for whole in sums:
                slope = polynomial.powers_of(exponent, whole).get(1, ZERO)
                slope = polynomial.expand_in(slope, *self.markers).get(ONE, ZERO)
                exponent, term = exponent - slope * whole.expr, slope * self.term_of(whole)
                with self.inside():
                    kernel.append(exp(term) if base is E else value_of(base) ** term)
            rest.append(
                (exp(exponent) if base is E else value_of(base) ** exponent) if sums else monomial(1, {base: exponent})
            )
        return replace(self, kernel=product(kernel)), product(rest)

    def _is_own(self, whole: Statistic, related: set[Generic]) -> bool:
        """A sum of covariates belongs in the kernel too: it is part of each item's density."""
        if not whole.free.isdisjoint(self.markers):
            return True
        return whole.span == self.span and not self.omitted and related.issuperset(markers_in(whole.free))

    def integral(self, function: Expr = ONE) -> Expr:
        """The integral over one item."""
        if function not in self.done:
            body = self.kernel * function
            with at_any_item(ITEM, self.span):
                pieces = [total(body, self.axes, self.region, signed=function is not ONE)] if self.spread else []
                pieces += [self._at_atom(body, atom) for atom in self.atoms]
            value = of_any_item(add(pieces), ITEM, self.span)
            self.done[function] = self._where_all_have_mass(value) if function is ONE else value
        return self.done[function]

    def _where_all_have_mass(self, mass: Expr) -> Expr:
        """An item's mass may be 0 at some of its data, and then so is the product."""
        choice = next((base for base in mass.factors if base in polynomial.calls_in(mass, Choice)), None)
        if not isinstance(choice, Call) or ZERO not in choice.args[1:] or not items_in(choice.args[0], ITEM):
            return mass
        test = condition_of(choice) if choice.args[2] is ZERO else ~condition_of(choice)
        generic = Condition(for_every(test.expr, ITEM), test.signs)
        if self.omitted:
            trace.require(for_all(generic, self.span))
        elif not trace.holds(for_all(generic, self.span)):
            return ZERO
        facts.learn(generic)
        with at_any_item(ITEM, self.span), facts.assuming(test):
            mass = refine(mass)
        return self._where_all_have_mass(mass)

    def _at_atom(self, body: Expr, atom: Expr) -> Expr:
        point = {self.axes[0].variable: at_index(atom, ITEM.expr)}
        region = [Condition(substitute(c.expr, point), c.signs) for c in self.region]
        if others := self.axes[1:]:
            with facts.under(facts.current().with_axes(others).given(*region)):
                there = substitute(body, point)
            return total(there, others, region, signed=True)
        return ZERO if (inside := indicator(region)) is ZERO else inside * substitute(body, point)

    def _left_out(self, value: Expr) -> list[Expr]:
        generic, found = for_every(value, ITEM), []
        for index in self.omitted:
            facts.restore(facts_at_index(facts.current(), index))
            found.append(at_index(generic, index))
        return found

    def sum(self, value: Expr) -> Expr:
        if not items_in(value, ITEM):
            return value * self.count
        with at_any_item(ITEM, self.span):
            whole, signs = summed(value, ITEM, self.span), facts.sign(value)
        whole = _over_indices(whole) - add(self._left_out(value))
        self._learn_sign(whole, signs)
        return whole

    def product(self, value: Expr) -> Expr:
        if not items_in(value, ITEM):
            return value**self.count
        if any(items_in(test.expr, ITEM) for kink in kinks(value) for test in tests(kink)):
            return self._product_by_cases(value)
        with at_any_item(ITEM, self.span):
            is_positive = facts.is_positive(value) or self._has_positive_kernel()
            whole = multiplied(value, ITEM, self.span) if is_positive else aggregate(PRODUCT, value, ITEM, self.span)
            powers = [power for power in value.factors.values() if items_in(power, ITEM)]
        for power in powers:
            self.sum(power)  # for its sign
        return _over_indices(whole) / product(self._left_out(value))

    def _product_by_cases(self, value: Expr) -> Expr:
        with suppress(PoleError, NotRealError), at_any_item(ITEM, self.span):  # a logarithm may fail outside its case
            if facts.is_positive(value):
                return _over_indices(multiplied(value, ITEM, self.span)) / product(self._left_out(value))
        raise NoRuleError

    def _has_positive_kernel(self) -> bool:
        with self.inside():
            return facts.is_positive(self.kernel)

    def _learn_sign(self, whole: Expr, signs: int) -> None:
        if signs & NONZERO != NONZERO and whole.free and facts.is_positive(self.count):
            facts.learn(Condition(whole, signs))


def _over_indices(whole: Expr) -> Expr:
    """A sum over the index alone is finite, so if it has a pole then its term was split badly."""
    try:
        return evaluate(whole)
    except (DivergentError, PoleError, NotRealError):
        raise NoRuleError from None


def of_any_item(definition: Expr, index: Symbol, span: Span) -> Expr:
    """Work out a definition about the item at an index. Its conditions become conditions on every item."""
    log = trace.current()
    start = log.mark()
    with at_any_item(index, span), facts.under(facts_at_entries(facts.current(), [definition])):
        value = by_cases(lambda values: evaluate(substitute(definition, values)))
    doubtful = [p for p in log.provisos[start[1] :] if items_in(p, index)]
    log.provisos[start[1] :] = [p for p in log.provisos[start[1] :] if p not in doubtful]
    needs = [*log.requirements[start[0] :], *map(facts.nonzero, doubtful)]
    generic = [Condition(for_every(c.expr, index), c.signs) for c in needs]
    del log.requirements[start[0] :]
    trace.require(*(c if c in needs else for_all(c, span) for c in generic))
    facts.learn(*generic)
    trace.relearn()
    raise_failure(value := in_one_case(value, lambda test: not items_in(test, index)))
    return value


def in_one_case(value: Expr, is_common: Callable[[Expr], bool]) -> Expr:
    """A choice that is the same for every item is made before the items are multiplied or summed."""
    while common := [c for c in polynomial.calls_in(value, Choice) if is_common(c.args[0])]:
        choice = common[-1]
        value = refine(substitute(value, {choice: choice.args[1 if trace.holds(condition_of(choice)) else 2]}))
    if not polynomial.calls_in(value, Choice):
        raise_failure(value)
    return value
