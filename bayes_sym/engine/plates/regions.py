"""A body over whole vectors, and the ways to rewrite it: with one item apart, or with every item written out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Call, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import (
    ITEM,
    Generic,
    Says,
    Tag,
    at_index,
    entry_of,
    facts_at_index,
    is_itemwise,
    markers_in,
    span_of,
    tag_of,
    tags,
)
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.algebra.statistics import GREATEST, OPPOSITE, Statistic, flattened, replacements, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.plates.closing import pinned
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError
from bayes_sym.errors import ModelError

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
    spiked = [axis for axis in alike if tags(constraints, Says.ATOM, axis.variable)]
    if len(spiked) > 1:
        raise ModelError("only one of the vectors that are integrated together may have atoms")
    alike = spiked + [axis for axis in alike if axis not in spiked]  # the atoms are those of the first
    pinned_sums = [c.expr.free for c in constraints if c.signs == NIL and statistics_in(c.expr.free)]
    if len(pinned_sums) > 1:  # each simplex is integrated on its own
        own = next((symbols for symbols in pinned_sums if marker in symbols), {marker})
        return tuple(axis for axis in alike if axis.variable in own)
    return tuple(alike)


def symbols_of(region: Region) -> frozenset[Symbol]:
    return region.body.free.union(*(condition.expr.free for condition in region.constraints))


def with_values(region: Region, values: dict[Symbol, Expr]) -> Region:
    constraints = tuple(Condition(substitute(c.expr, values), c.signs) for c in region.constraints)
    return Region(substitute(region.body, values), region.axes, constraints) if values else region


def lags_in(region: Region) -> list[Generic]:
    """The entries such as x[i - 1] of the region's own vectors."""
    own = {axis.variable for axis in region.axes}
    symbols = symbols_of(region)  # a lag may stand in a bound alone, as in x_i > x_(i-1)
    symbols = symbols.union(*(each.body.free for each in statistics_in(symbols)))
    generics = {s for s in symbols if isinstance(s, Generic)}
    return sorted((s for s in generics if s is not s.marker and s.marker in own), key=lambda s: s.key)


def _plates_in(expr: Expr) -> Iterator[Call]:
    """The integrals over vectors, at any depth."""
    for call in polynomial.binders_in(expr):
        if hasattr(call.head, "vectors") or hasattr(getattr(call.head, "computation", None), "region"):
            yield call
        else:
            yield from (inner for arg in call.args for inner in _plates_in(arg))


def hides_items(body: Expr, markers: Sequence[Symbol]) -> bool:
    """Whether the vectors stand inside an integral over others, where their items cannot be told apart."""
    return any(not call.free.isdisjoint(markers) for call in _plates_in(body))


def unnested(region: Region) -> Region:
    """A factor that is an integral over other vectors with the same items, as in a marginal law, joins the region."""
    markers = markers_in(axis.variable for axis in region.axes)
    for call, power in region.body.factors.items():
        if power is not ONE or not isinstance(call, Call) or not hides_items(call.expr, markers):
            continue
        opened = region._replace(body=region.body.without(call) * call.args[0])
        if getattr(call.head, "only_guards", False) and (joined := unnested(opened)).axes != region.axes:
            return joined
        if (inner := getattr(call.head, "vectors", ())) and set(inner).isdisjoint(region.axes):
            axes, constraints = (*region.axes, *inner), (*region.constraints, *call.head.constraints(call))
            if set(inner) <= set(vectors_like(markers[0], axes, constraints)):
                return unnested(Region(opened.body, axes, constraints))
    return region


def named_items(region: Region, vectors: Sequence[Axis]) -> Iterator[Expr]:
    """The indices of the entries that stand on their own, and are not yet variables."""
    for entry in sorted(symbols_of(region), key=lambda s: s.key):
        for marker in (axis.variable for axis in vectors if isinstance(axis.variable, Generic)):
            index, (lo, hi) = marker.position_of(entry), span_of(marker, region.constraints)
            apart = (call.args[1] for call in tags(region.constraints, Says.OMITTED, marker))
            if index is None or index in apart:
                continue
            if any(map(facts.is_negative, (index - lo, hi - index))):
                raise ModelError(f"there is no {entry.source}: the index runs from {to_sympy(lo)} to {to_sympy(hi)}")
            yield index


def with_item_apart(region: Region, vectors: Sequence[Axis], index: Expr) -> list[Region]:
    """The same measure with one item as variables of its own, so that each statistic is of the other items."""
    markers = [axis.variable for axis in vectors]
    if lags_in(region._replace(axes=tuple(vectors))):
        raise ModelError(
            "an item of a chain cannot be taken apart from its neighbours: ask for bs.expectation of an entry, "
            "or give the plate a number for its size and use .written_out()"
        )
    if hides_items(region.body, markers):
        raise ModelError("one item cannot be taken apart here: give the plates a size, and use .written_out()")
    own = tuple(Axis(entry_of(axis.variable, index), axis.discrete) for axis in vectors)
    itemwise = [c for c in region.constraints if is_itemwise(c) and not c.expr.free.isdisjoint(markers)]
    known = facts.current().without(*markers).with_axes((*vectors, *own)).given(*itemwise)
    with facts.under(facts_at_index(known, index)):
        ranges = [Condition(at_index(c.expr, index), c.signs) for c in itemwise]

        def with_item(each: Statistic) -> Expr | None:
            return None if each.free.isdisjoint(markers) else each.joined([each.value, each.at(index)])

        moved = with_values(region, replacements(symbols_of(region), with_item))
        ranges += [room for c in moved.constraints if c.signs == NIL for room in _room(c.expr, markers, own[0])]
    constraints = (*moved.constraints, *ranges, *(Tag(Says.OMITTED).on(marker, index) for marker in markers))
    spread = Region(moved.body, (*own, *region.axes), constraints)
    with facts.under(facts_at_index(facts.current(), index)):
        atoms = [{own[0].variable: at_index(call.args[1], index)} for call in tags(constraints, Says.ATOM, markers[0])]
        found = [with_values(spread._replace(axes=spread.axes[1:]), atom) for atom in atoms]
    return found if tags(constraints, Says.ONLY_ATOMS, markers[0]) else [spread, *found]


def _room(equation: Expr, markers: Sequence[Symbol], axis: Axis) -> Iterator[Condition]:
    """What a pinned sum of positive items leaves for the items that stand apart."""
    for whole in (each for each in statistics_in(equation.free) if not each.free.isdisjoint(markers)):
        if facts.is_nonnegative(whole.expr) and (line := polynomial.linear(equation, whole)):
            yield axis.beyond(-line[0] / line[1])


def items_of(vectors: tuple[Axis, ...], constraints: Sequence[Condition], lagged: bool = False) -> tuple[Items, Expr]:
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
    if not lagged and lags_in(Region(ONE, vectors, tuple(itemwise))):
        raise NoRuleError
    items = Items(
        vectors,
        span_of(marker, constraints),
        tuple(call.args[1] for call in tags(constraints, Says.OMITTED, marker)),
        tuple(Condition(at_index(c.expr, ITEM.expr), c.signs) for c in itemwise),
        tuple(call.args[1] for call in tags(constraints, Says.ATOM, marker)),
        not tags(constraints, Says.ONLY_ATOMS, marker),
        lagged=lagged,
    )
    return items, ties


def _of_each_item(condition: Condition) -> Condition | None:
    """max x_i < t is x_i < t."""
    wholes = statistics_in(condition.expr.free)
    if len(wholes) != 1 or wholes[0].kind not in OPPOSITE or condition.signs in (NIL, NONZERO):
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


def written_out(region: Region) -> Expr | None:
    """The same integral over scalar variables, if there are few."""
    marker, region = cast(Generic, region.axes[0].variable), unnested(region)
    region = region._replace(axes=vectors_like(marker, region.axes, region.constraints))
    if hides_items(region.body, [axis.variable for axis in region.axes]):
        return None
    span, apart = (
        span_of(marker, region.constraints),
        [c.args[1] for c in tags(region.constraints, Says.OMITTED, marker)],
    )
    size = span.size.integer
    if size is None or (size - len(apart)) * len(region.axes) > MOST_WRITTEN_OUT:
        return None
    named = (
        place
        for m in markers_in(a.variable for a in region.axes)
        for s in symbols_of(region)
        if (place := m.position_of(s))
    )
    if any(index.integer is None for index in (span.lo, *apart, *named)):
        return None
    return _over_items(region, [span.lo + k for k in range(size) if span.lo + k not in apart])


def _over_items(region: Region, indices: Sequence[Expr]) -> Expr:
    vectors, markers = region.axes, [axis.variable for axis in region.axes]
    own = [Axis(entry_of(axis.variable, index), axis.discrete) for index in indices for axis in vectors]
    itemwise = [c for c in region.constraints if is_itemwise(c)]
    with facts.under(facts.current().without(*markers).with_axes(own)):
        ranges = [Condition(at_index(c.expr, index), c.signs) for index in indices for c in itemwise]
        facts.learn(*ranges)

        def of_items(each: Statistic) -> Expr | None:
            return None if each.free.isdisjoint(markers) else each.joined([each.at(index) for index in indices])

        ties = tuple(c for c in region.constraints if not is_itemwise(c) and not tag_of(c))
        body, _, ties = with_values(region._replace(constraints=ties), replacements(symbols_of(region), of_items))
    found = [Region(body, tuple(own), (*ranges, *(c for c in ties if c.signs != NIL)))]
    for equation in (c.expr for c in ties if c.signs == NIL):
        found = [_on_plane(each, equation) for each in found]
    atoms = [call.args[1] for call in tags(region.constraints, Says.ATOM, markers[0])]
    spread = not tags(region.constraints, Says.ONLY_ATOMS, markers[0])
    for axis, index in zip(own[:: len(vectors)], indices, strict=True) if atoms else ():
        rest = [each._replace(axes=tuple(a for a in each.axes if a != axis)) for each in found]
        found = found * spread + [
            with_values(each, {axis.variable: at_index(a, index)}) for each in rest for a in atoms
        ]
    return add(total(*each, signed=True) for each in found)


def _on_plane(region: Region, equation: Expr) -> Region:
    """A simplex's last coordinate is the total minus the others."""
    last = region.axes[-1].variable if region.axes else None
    if last is None or (line := polynomial.linear(equation, last)) is None:
        return region._replace(constraints=(*region.constraints, facts.zero(equation)))
    return with_values(region._replace(axes=region.axes[:-1]), {last: -line[0] / line[1]})
