"""An integral or sum over whole vectors, as an expression."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, cast

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol, call_base, dummy, number
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import (
    ITEM,
    Generic,
    Says,
    Span,
    Tag,
    at_any_item,
    at_index,
    entry_of,
    facts_at_index,
    is_itemwise,
    span_of,
    tag_of,
    tags,
)
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.sample_facts import relations
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE
from bayes_sym.algebra.statistics import GREATEST, SUM, Statistic, flattened, replacements, statistics_in, summed
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.plates.closing import integral, pinned
from bayes_sym.engine.plates.items import Items, in_one_case, of_any_item
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import is_open, total
from bayes_sym.engine.trace import NoRuleError, Role, attempt
from bayes_sym.errors import ModelError, NumericalError

MOST_WRITTEN_OUT = 6  # variables, when no rule removes a plate of known size


class Region(NamedTuple):
    """A body over some axes, where the constraints hold."""

    body: Expr
    axes: tuple[Axis, ...]
    constraints: tuple[Condition, ...]


def vectors_like(marker: Generic, axes: Sequence[Axis], constraints: Sequence[Condition]) -> tuple[Axis, ...]:
    """The axes that share their items with a vector."""
    span = span_of(marker, constraints)
    alike = [a for a in axes if isinstance(a.variable, Generic) and span_of(a.variable, constraints) == span]
    pinned_sums = [c.expr.free for c in constraints if c.signs == NIL and statistics_in(c.expr.free)]
    if len(pinned_sums) > 1:  # each simplex is integrated on its own
        own = next((symbols for symbols in pinned_sums if marker in symbols), {marker})
        return tuple(axis for axis in alike if axis.variable in own)
    return tuple(alike)


def plate_total(body: Expr, axes: Sequence[Axis], constraints: Sequence[Condition], signed: bool) -> Expr:
    last = next(axis.variable for axis in reversed(axes) if isinstance(axis.variable, Generic))
    vectors, span = vectors_like(last, axes, constraints), span_of(last, constraints)
    region = _over_whole_span(Region(body, tuple(axes), tuple(constraints)), vectors, span)
    if (index := next(named_items(region, vectors), None)) is not None:
        return add(total(*each, signed) for each in with_item_apart(region, vectors, index))
    markers = [axis.variable for axis in vectors]
    inner = [c for c in region.constraints if not c.expr.free.isdisjoint(markers)]
    head = PlateTotal(vectors, tuple(c.signs for c in inner))
    whole = call_base(head, (region.body, *(c.expr for c in inner))).expr
    return total(
        whole, [a for a in axes if a not in vectors], (c for c in region.constraints if c not in inner), signed
    )


def _symbols(region: Region) -> frozenset[Symbol]:
    return region.body.free.union(*(condition.expr.free for condition in region.constraints))


def _with(region: Region, values: dict[Symbol, Expr]) -> Region:
    constraints = tuple(Condition(substitute(c.expr, values), c.signs) for c in region.constraints)
    return Region(substitute(region.body, values), region.axes, constraints) if values else region


def _over_whole_span(region: Region, vectors: Sequence[Axis], span: Span) -> Region:
    """A sum that leaves out a few items at the ends is the whole sum without those."""

    def whole(each: Statistic) -> Expr | None:
        if each.span == span or each.free.isdisjoint(axis.variable for axis in vectors):
            return None
        first, last = (each.span.lo - span.lo).integer, (span.hi - each.span.hi).integer
        if each.span.size.integer is not None and each.span.size.integer <= MOST_WRITTEN_OUT:
            return each.joined(each.at(each.span.lo + k) for k in range(each.span.size.integer))
        if each.kind is not SUM or first is None or last is None or min(first, last) < 0:
            raise ModelError(
                f"{each.source} does not run over the sample, from {to_sympy(span.lo)} to {to_sympy(span.hi)}"
            )
        ends = (*(span.lo + k for k in range(first)), *(span.hi - k for k in range(last)))
        return each.again(span) - add(map(each.at, ends))

    return _with(region, replacements(_symbols(region), whole))


def named_items(region: Region, vectors: Sequence[Axis]) -> Iterator[Expr]:
    """The indices of the entries that stand on their own, and are not yet variables."""
    generics = [s for each in statistics_in(_symbols(region)) for s in each.body.free if isinstance(s, Generic)]
    for entry in sorted(_symbols(region), key=lambda s: s.key):
        for marker in (axis.variable for axis in vectors if isinstance(axis.variable, Generic)):
            index, (lo, hi) = marker.position_of(entry), span_of(marker, region.constraints)
            apart = (call.args[1] for call in tags(region.constraints, Says.OMITTED, marker))
            if index is None or index in apart:
                continue
            if not any(map(facts.is_negative, (index - lo, hi - index))):
                yield index
            elif not any(s.marker is marker and s is not marker for s in generics):  # only a lag reaches outside
                raise ModelError(f"there is no {entry.source}: the index runs from {to_sympy(lo)} to {to_sympy(hi)}")


def with_item_apart(region: Region, vectors: Sequence[Axis], index: Expr) -> list[Region]:
    """The same measure with one item as variables of its own, so that each statistic is of the other items."""
    markers = [axis.variable for axis in vectors]
    own = tuple(Axis(entry_of(axis.variable, index), axis.discrete) for axis in vectors)
    itemwise = [c for c in region.constraints if is_itemwise(c) and not c.expr.free.isdisjoint(markers)]
    known = facts.current().without(*markers).with_axes((*vectors, *own)).given(*itemwise)
    with facts.under(facts_at_index(known, index)):
        ranges = [Condition(at_index(c.expr, index), c.signs) for c in itemwise]

        def with_item(each: Statistic) -> Expr | None:
            return None if each.free.isdisjoint(markers) else each.joined([each.again(each.span), each.at(index)])

        moved = _with(region, replacements(_symbols(region), with_item))
        ranges += [room for c in moved.constraints if c.signs == NIL for room in _room(c.expr, markers, own[0])]
    constraints = (*moved.constraints, *ranges, *(Tag(Says.OMITTED).on(marker, index) for marker in markers))
    spread = Region(moved.body, (*own, *region.axes), constraints)
    with facts.under(facts_at_index(facts.current(), index)):
        atoms = [{own[0].variable: at_index(call.args[1], index)} for call in tags(constraints, Says.ATOM, markers[0])]
        found = [_with(spread._replace(axes=region.axes), atom) for atom in atoms]
    return found if tags(constraints, Says.ONLY_ATOMS, markers[0]) else [spread, *found]


def _room(equation: Expr, markers: Sequence[Symbol], axis: Axis) -> Iterator[Condition]:
    """What a pinned sum of positive items leaves for the items that stand apart."""
    for whole in (each for each in statistics_in(equation.free) if not each.free.isdisjoint(markers)):
        if facts.is_nonnegative(whole.expr) and (line := polynomial.linear(equation, whole)):
            yield axis.beyond(-line[0] / line[1])


def items_of(vectors: tuple[Axis, ...], constraints: Sequence[Condition]) -> tuple[Items, Expr]:
    """The items under some constraints, and as a factor those constraints that tie the items together."""
    marker = vectors[0].variable
    assert isinstance(marker, Generic)
    itemwise, ties = [], ONE
    for condition in (c for c in constraints if tag_of(c) is None):
        if is_itemwise(condition):
            itemwise.append(condition)
        elif (each := _of_each_item(condition)) is not None:
            itemwise.append(each)
        else:
            ties *= pinned(condition.expr) if condition.signs == NIL else indicator([condition])
    items = Items(
        vectors,
        span_of(marker, constraints),
        tuple(call.args[1] for call in tags(constraints, Says.OMITTED, marker)),
        tuple(Condition(at_index(c.expr, ITEM.expr), c.signs) for c in itemwise),
        tuple(call.args[1] for call in tags(constraints, Says.ATOM, marker)),
        not tags(constraints, Says.ONLY_ATOMS, marker),
    )
    return items, ties


def _of_each_item(condition: Condition) -> Condition | None:
    """max x_i < t is x_i < t."""
    wholes = statistics_in(condition.expr.free)
    if len(wholes) != 1 or wholes[0].kind is SUM or condition.signs in (NIL, NONZERO):
        return None
    expr = flattened(condition.expr)
    line = polynomial.linear(expr, wholes[0])
    if line is None or (slope := facts.sign(line[1])) not in (POSITIVE, NEGATIVE):
        return None
    is_upper = (slope == POSITIVE) == bool(condition.signs & NEGATIVE)
    return (
        Condition(line[0] + line[1] * wholes[0].body, condition.signs)
        if is_upper == (wholes[0].kind is GREATEST)
        else None
    )


def inside_plate(vectors: Sequence[Axis], constraints: Sequence[Condition], body: Expr) -> Facts:
    known = facts.current().without(*(axis.variable for axis in vectors)).with_axes(vectors)
    with facts.under(known.given(*(c for c in constraints if c.signs != NIL))):
        return facts.current().given(*relations(body.free))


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
                with facts.under(inside_plate(self.vectors, constraints, body)):
                    items, ties = items_of(self.vectors, constraints)
                    if is_open(body):
                        role = Role.CONTINUOUS if items.is_continuous else Role.DISCRETE
                        with trace.playing(dict.fromkeys(self.bound, role)):
                            body = by_cases(lambda values: evaluate(substitute(call.args[0], values)))
                    signs = facts.sign(body)
                trace.relearn()
                before = facts.current()
                facts.restore(before.without(*self.bound))
                body = in_one_case(body, lambda test: test.free.isdisjoint(self.bound))
                value = integral(items, flattened(body * ties))
                facts.restore(facts.current().merged(before))
                return value
        except DivergentError as error:
            error.signs = signs & NONZERO if signs & NONZERO != NONZERO else error.signs
            raise
        except NoRuleError:
            with suppress(NoRuleError), attempt():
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
        index, restored = dummy("k", integer=True), {s: s.value for s in statistics_in(body.free) if s.params}
        rest, slope = (substitute(terms.get(degree, ZERO), restored) for degree in (0, 1))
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
        """The same integral over scalar variables, if there are few."""
        constraints = self.constraints(call)
        span = self.span(call)
        lo = span.lo
        apart = [each.args[1] for each in tags(constraints, Says.OMITTED, self.bound[0])]
        size = span.size.integer
        if size is None or (size - len(apart)) * len(self.vectors) > MOST_WRITTEN_OUT:
            return None
        if any(index.integer is None for index in (lo, *apart)):
            return None
        indices = [lo + number(k) for k in range(size) if lo + number(k) not in apart]
        return _written_out(Region(call.args[0], self.vectors, tuple(constraints)), indices)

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
        made = sp.Expr.__new__(sp.Integral, body, *(sp.Tuple(v.source.base.label) for v in self.bound))
        made.is_commutative = True
        return made


def plate_spans(expr: Expr) -> Iterator[Span]:
    """The spans of the plates that are integrated out, at any depth."""
    for call in (base for base in polynomial.bases_in(expr) if isinstance(base, Call) and hasattr(base.head, "bound")):
        if isinstance(call.head, PlateTotal):
            yield call.head.span(call)
        yield from (span for arg in call.args for span in plate_spans(arg))


def _written_out(region: Region, indices: Sequence[Expr]) -> Expr:
    vectors, markers = region.axes, [axis.variable for axis in region.axes]
    own = [Axis(entry_of(axis.variable, index), axis.discrete) for index in indices for axis in vectors]
    itemwise = [c for c in region.constraints if is_itemwise(c)]
    with facts.under(facts.current().without(*markers).with_axes(own)):
        ranges = [Condition(at_index(c.expr, index), c.signs) for index in indices for c in itemwise]
        facts.learn(*ranges)

        def of_items(each: Statistic) -> Expr | None:
            return None if each.free.isdisjoint(markers) else each.joined([each.at(index) for index in indices])

        ties = tuple(c for c in region.constraints if not is_itemwise(c) and not tag_of(c))
        body, _, ties = _with(region._replace(constraints=ties), replacements(_symbols(region), of_items))
    found = [Region(body, tuple(own), (*ranges, *(c for c in ties if c.signs != NIL)))]
    for equation in (c.expr for c in ties if c.signs == NIL):
        found = [_on_plane(each, equation) for each in found]
    atoms = [call.args[1] for call in tags(region.constraints, Says.ATOM, markers[0])]
    spread = not tags(region.constraints, Says.ONLY_ATOMS, markers[0])
    for axis, index in zip(own, indices, strict=True) if atoms else ():
        rest = [each._replace(axes=tuple(a for a in each.axes if a != axis)) for each in found]
        found = found * spread + [_with(each, {axis.variable: at_index(a, index)}) for each in rest for a in atoms]
    return add(total(*each, signed=True) for each in found)


def _on_plane(region: Region, equation: Expr) -> Region:
    """A simplex's last coordinate is the total minus the others."""
    last = region.axes[-1].variable if region.axes else None
    if last is None or (line := polynomial.linear(equation, last)) is None:
        return region._replace(constraints=(*region.constraints, facts.zero(equation)))
    return _with(region._replace(axes=region.axes[:-1]), {last: -line[0] / line[1]})
