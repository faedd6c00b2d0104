"""The integral over the items of vectors, as an expression, and the order in which the methods are tried."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Base, Call, Expr, Symbol, call_base, dummy
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import (
    Generic,
    Says,
    Span,
    at_any_item,
    entry_of,
    facts_at_index,
    is_itemwise,
    span_of,
    tag_of,
    tags,
)
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.sample_facts import relations
from bayes_sym.algebra.signs import ANY, NIL, NONNEGATIVE, NONZERO
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.algebra.statistics import SUM, flattened, statistics_in, summed, unflattened
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.plates.closing import integral
from bayes_sym.engine.plates.items import Items, in_one_case, of_any_item
from bayes_sym.engine.plates.regions import MOST_WRITTEN_OUT, Region, hides_items, items_of, named_items, written_out
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import is_open, total
from bayes_sym.engine.trace import NoRuleError, Role, attempt
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.sealing import sealed_binder


def unreduced(region: Region) -> Expr:
    head = PlateTotal(region.axes, tuple(c.signs for c in region.constraints))
    return call_base(head, (region.body, *(c.expr for c in region.constraints))).expr


def inside_plate(vectors: Sequence[Axis], constraints: Sequence[Condition], body: Expr) -> Facts:
    known = facts.current().without(*(axis.variable for axis in vectors)).with_axes(vectors)
    with facts.under(known.given(*(c for c in constraints if c.signs != NIL))):
        return facts.current().given(*relations(body.free))


def worked_out(region: Region) -> Expr:
    """The body, with the integrals and searches inside it done."""
    is_continuous = not tags(region.constraints, Says.ATOM) and not any(axis.discrete for axis in region.axes)
    variables = [axis.variable for axis in region.axes]
    known = inside_plate(region.axes, region.constraints, region.body)
    span = span_of(cast(Generic, variables[0]), region.constraints)
    size = span.size.integer or 0
    for k in range(size if size <= MOST_WRITTEN_OUT else 0):  # an integral inside may be written out in the entries
        variables += (entry_of(axis.variable, span.lo + k) for axis in region.axes)
        known = facts_at_index(known, span.lo + k)
    roles = dict.fromkeys(variables, Role.CONTINUOUS if is_continuous else Role.DISCRETE)
    with facts.under(known), trace.playing(roles):
        return by_cases(lambda values: evaluate(substitute(region.body, values)))


def _refuse_bound_parameters(body: Expr, items: Items) -> None:
    """Inside an integral or a search over t, Σ|x_i - t| is no one statistic: it is another for each t."""
    if any(s.params for call in polynomial.binders_in(body) for s in items.statistics(call.expr)):
        raise NoRuleError


@dataclass(frozen=True)
class PlateTotal:
    """The head of (body, *constraints): the integral or sum over all the items of some `vectors`."""

    vectors: tuple[Axis, ...]
    masks: tuple[int, ...]

    @property
    def bound(self) -> tuple[Symbol, ...]:
        return tuple(axis.variable for axis in self.vectors)

    def rebound(self, variables: tuple[Symbol, ...]) -> PlateTotal:
        raise ModelError(f"{self.bound[0].source.base} is integrated out here, so another vector needs another name")

    def completed(self, values: Mapping[Base, Expr], call: Call) -> dict[Base, Expr]:
        """Values, with the statistics inside over their new spans."""
        symbols = {s: value for s, value in values.items() if isinstance(s, Symbol)}
        inside = (
            s for s in statistics_in(s for arg in call.args for s in arg.free) if not s.free.isdisjoint(self.bound)
        )
        return dict([*(completed(symbols, inside) if symbols else {}).items(), *values.items()])

    def inner_facts(self, outer: Facts) -> Facts:
        return outer.with_axes(self.vectors)

    def constraints(self, call: Call) -> list[Condition]:
        return [Condition(*pair) for pair in zip(call.args[1:], self.masks, strict=True)]

    def span(self, call: Call) -> Span:
        return span_of(cast(Generic, self.bound[0]), self.constraints(call))

    def sign(self, call: Call) -> int:
        with facts.under(inside_plate(self.vectors, self.constraints(call), ONE)):
            return NONNEGATIVE if facts.is_nonnegative(call.args[0]) else ANY

    def close(self, call: Call) -> Expr:
        constraints = self.constraints(call)
        self._require_items_apart(constraints)
        body, signs = call.args[0], ANY
        try:
            with attempt():
                apart = [c for c in constraints if is_itemwise(c) or tag_of(c)]  # a tie must not be known to hold
                with facts.under(inside_plate(self.vectors, apart, body)):
                    items, ties = items_of(self.vectors, constraints)
                if is_open(body):
                    region = Region(body, self.vectors, tuple(constraints))
                    body = worked_out(region)
                    named = set(named_items(region._replace(body=body), self.vectors))
                    if named.difference(named_items(region, self.vectors)):  # one named before is a variable outside
                        return evaluate(total(body, self.vectors, constraints, signed=True))
                    if hides_items(body, self.bound):
                        raise NoRuleError
                with facts.under(inside_plate(self.vectors, constraints, call.args[0])):
                    signs = facts.sign(body)
                trace.relearn()
                before = facts.current()
                facts.restore(before.without(*self.bound))
                body = in_one_case(body, lambda test: test.free.isdisjoint(self.bound))
                _refuse_bound_parameters(body, items)
                value = unflattened(integral(items, flattened(body * ties)))
                facts.restore(facts.current().merged(before))
                return value
        except DivergentError as error:
            error.signs = signs & NONZERO if signs & NONZERO != NONZERO else error.signs
            raise
        except NoRuleError:
            with suppress(NoRuleError, DivergentError), attempt():
                return self._item_by_item(call)
            return call.expr if (written := self._written_out(call)) is None else evaluate(written)

    def _item_by_item(self, call: Call) -> Expr:
        """Linearity: the integral of a sum over the items is the sum of integrals in which one item stands apart."""
        body, constraints, span = flattened(call.args[0]), self.constraints(call), self.span(call)
        if tags(constraints, Says.OMITTED):
            raise NoRuleError
        own = (s for s in statistics_in(body.free) if s.kind is SUM and not s.free.isdisjoint(self.bound))
        for whole in sorted(own, key=lambda s: not s.params):
            terms = polynomial.powers_of(body, whole)
            if terms.keys() in ({1}, {0, 1}) and not any(
                s is not s.marker for s in whole.body.free if isinstance(s, Generic)
            ):
                break
        else:
            raise NoRuleError
        index = dummy("k", integer=True)
        rest, slope = (unflattened(terms.get(degree, ZERO)) for degree in (0, 1))
        with at_any_item(index, span):
            apart = total(slope * whole.at(index.expr), self.vectors, constraints, signed=True)
        trace.note("linearity", "Take the sum outside, and let each item in turn be a variable of its own", None, None)
        values = [of_any_item(apart, index, span), evaluate(total(rest, self.vectors, constraints))]
        if any(map(is_open, values)):
            raise NoRuleError
        with at_any_item(index, span):
            return summed(values[0], index, span) + values[1]

    def _require_items_apart(self, constraints: list[Condition]) -> None:
        """Each lies in the plate, and they differ. An index that is just a symbol means any item."""
        indices = [call.args[1] for call in tags(constraints, Says.OMITTED, self.bound[0])]
        lo, hi = span_of(cast(Generic, self.bound[0]), constraints)
        if indices and any(condition.signs == NIL for condition in constraints):
            if (hi - lo + 1 - len(indices)) is ZERO:
                raise ModelError("the last entry of a simplex is fixed by the others: leave one of them out")
            trace.require(facts.positive(hi - lo + 1 - len(indices)))
        for count, index in enumerate(indices):
            if index.base is None or index.free <= lo.free | hi.free:
                needs = [facts.nonnegative(index - lo), facts.nonnegative(hi - index)]
                if any(facts.decide(need) is False for need in needs):
                    raise ModelError(f"the index {to_sympy(index)} is not between {to_sympy(lo)} and {to_sympy(hi)}")
                trace.require(*needs)
            if index in indices[:count]:
                raise ModelError(f"two entries are both item {to_sympy(index)} here: ask the question at this size")
            trace.require(*(facts.nonzero(index - other) for other in indices[:count]))

    def _written_out(self, call: Call) -> Expr | None:
        return written_out(Region(call.args[0], self.vectors, tuple(self.constraints(call))))

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        if (written := self._written_out(call)) is not None:
            return writer(written)
        if writer.exact and not call.free:
            raise NumericalError(
                "no law is known for this function of the sample, and it has too many observations to integrate over: "
                "use bs.monte_carlo"
            )
        constraints = self.constraints(call)
        with facts.under(facts.current().given(*(c for c in constraints if tag_of(c)))):
            body = writer(call.args[0] * indicator(c for c in constraints if not tag_of(c) and not is_itemwise(c)))
        return sealed_binder(sp.Integral, body, *(sp.Tuple(v.source.base.label) for v in self.bound))


def plate_spans(expr: Expr) -> Iterator[Span]:
    """The spans of the plates that are integrated out, at any depth."""
    for call in polynomial.binders_in(expr):
        if isinstance(call.head, PlateTotal):
            yield call.head.span(call)
        elif isinstance(region := getattr(getattr(call.head, "computation", None), "region", None), Region):
            values = dict(zip(call.head.symbols, call.args, strict=True))
            yield Span(
                *(
                    substitute(end, values)
                    for end in span_of(cast(Generic, region.axes[0].variable), region.constraints)
                )
            )
        yield from (span for arg in call.args for span in plate_spans(arg))
