"""Vectors of symbolic length.

An entry such as x[3] or x[i] is an ordinary symbol. The `Generic` entry stands for every entry at once: a fact about
it holds for all of them, and as a variable it is the whole vector. Tags are conditions that say how long a vector is,
or what it holds; being conditions, they travel with a law's constraints and a result's facts.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import ONE, Call, Expr, Symbol, call_base, intern, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.polynomial import binders_in, children
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.errors import ModelError

EVERY = symbol(sp.Symbol("i", integer=True, generic=True))  # the index of a generic entry
EVERY.key += "*"  # so that it is not mistaken for a second symbol named i
ITEM = symbol(sp.Dummy("j", dummy_index=2, integer=True))  # the index while one item is being worked on
USUAL_INDEX = sp.Symbol("i", integer=True)


class Generic(Compound):
    """x[i] for every i. A lagged one, x[i - 1], has x[i] as its `marker`."""

    __slots__ = ("marker",)

    def __init__(self, source: sp.Indexed) -> None:
        unlagged = source.base[tuple(EVERY.source if k.has(EVERY.source) else k for k in source.indices)]
        self.marker: Generic = self if unlagged == source else generic(unlagged)
        plain = symbol(source)
        super().__init__(source, f"{source}*", [self.marker], plain.signs)
        self.integer = plain.integer

    @property
    def slot(self) -> int:
        """Which of its indices runs."""
        return next(n for n, index in enumerate(self.source.indices) if index.has(EVERY.source))

    @property
    def name(self) -> str:
        return str(self.source.base)

    def at(self, index: Expr) -> Expr:
        """One entry; its value, if the facts hold the vector's data."""
        source = self.source.xreplace({EVERY.source: to_sympy(index).expand()})
        place = source.indices[self.slot]
        if place.is_Integer and (data := data_of(self.marker)) is not None:
            return data.entry(int(place))
        return symbol(source).expr

    def position_of(self, entry: Symbol) -> Expr | None:
        """The index at which a symbol is an entry of this vector, if it is one."""
        source, own = entry.source, self.source
        if isinstance(entry, Compound) or not isinstance(source, sp.Indexed) or source.base != own.base:
            return None
        others = [a == b for n, (a, b) in enumerate(zip(source.indices, own.indices, strict=False)) if n != self.slot]
        return from_sympy(source.indices[self.slot]) if source.rank == own.rank and all(others) else None

    def write(self, writer: Writer) -> sp.Expr:
        return self.source.xreplace({EVERY.source: shown_index(self)})

    def __reduce__(self) -> tuple[Any, ...]:
        return generic, (self.source,)


def generic(source: sp.Indexed) -> Generic:
    return intern((Generic, source), Generic, source)


def entry_of(marker: Symbol, index: Expr) -> Symbol:
    """An entry as a variable, whatever data the facts hold."""
    assert isinstance(marker, Generic)
    with facts.under(facts.NO_FACTS):
        entry = marker.at(index).base
    assert isinstance(entry, Symbol)
    return entry


def markers_in(symbols: Iterable[Symbol]) -> list[Generic]:
    return sorted({s.marker for s in symbols if isinstance(s, Generic)}, key=lambda marker: marker.key)


def in_order(columns: Iterable[Generic]) -> list[Generic]:
    """The columns x[i, 1], x[i, 2], ..., x[i, 10] of a table."""
    return sorted(columns, key=lambda m: [(0, k) if k.is_number else (1, str(k)) for k in m.source.indices])


def items_in(expr: Expr, index: Symbol) -> list[Symbol]:
    """The symbols that change with an index: itself, and the entries that it picks."""
    picked = (s for s in expr.free if isinstance(s.source, sp.Indexed) and not isinstance(s, Compound))
    return [s for s in picked if any(k.has(index.source) for k in s.source.indices)] + [index] * (index in expr.free)


def for_every(expr: Expr, index: Symbol) -> Expr:
    """An expression in one item, as one in the generic item."""
    items = items_in(expr, index)
    renamed = {s: EVERY if s is index else generic(s.source.xreplace({index.source: EVERY.source})) for s in items}
    return substitute(expr, {old: new.expr for old, new in renamed.items()})


def at_index(expr: Expr, index: Expr) -> Expr:
    """An expression in the generic item, at one item."""
    values: dict[Symbol, Expr] = {s: s.at(index) for s in expr.free if isinstance(s, Generic)}
    return substitute(expr, {**values, EVERY: index})


def reindexed(expr: Expr, index: Symbol, position: Expr) -> Expr:
    """An expression in the item at an index, at another position."""
    return substitute(expr, {each: at_index(for_every(each.expr, index), position) for each in items_in(expr, index)})


def is_itemwise(condition: Condition) -> bool:
    """Whether a condition is about each item in turn. It may compare the item with a statistic."""
    compounds = [s for s in condition.expr.free if isinstance(s, Compound)]
    if not compounds or tag_of(condition) is not None:
        return False
    bound = (v for call in binders_in(condition.expr) for v in call.head.bound)
    is_plain = all(isinstance(s, Generic) for s in compounds) and not markers_in(bound)
    return is_plain or _has_item(condition.expr)


def _has_item(expr: Expr) -> bool:
    """Whether a generic entry stands outside every statistic. `free` does not tell: it holds their markers too."""
    for base, exponent in expr.factors.items():
        if isinstance(base, Generic) or any(map(_has_item, (exponent, *(() if base.binds else children(base))))):
            return True
    return False


def facts_at_index(known: Facts, index: Expr) -> Facts:
    """The facts, with what those about every item say of this one."""
    with facts.under(known):
        whole = [s.at(index).base for s in known.integers if isinstance(s, Generic) and _reaches(s.expr, index)]
        itemwise = (c for c in known.conditions if is_itemwise(c) and _reaches(c.expr, index))
        here = [Condition(at_index(c.expr, index), c.signs) for c in itemwise]
    return known.with_integers(s for s in whole if isinstance(s, Symbol)).given(*(c for c in here if c.expr.free))


def _reaches(expr: Expr, index: Expr) -> bool:
    """Whether the data for its vectors go as far as a numbered item, which may be one of a longer vector."""
    held = map(data_of, markers_in(expr.free)) if index.integer is not None else ()
    return all(data is None or data.covers(Span(index, index)) for data in held)


def mentions(expr: Expr, variables: Iterable[Symbol]) -> bool:
    """Whether an expression depends on some variables, or on an entry or a statistic of one."""
    variables = list(variables)
    if not expr.free.isdisjoint(variables):
        return True
    if not any(isinstance(each, Generic) for each in (*variables, *expr.free)):
        return False
    pairs = [(m, s) for m in markers_in(variables) for s in expr.free]
    pairs += [(m, s) for m in markers_in(expr.free) for s in variables]
    return any(marker.position_of(entry) is not None for marker, entry in pairs)


class Says(Enum):
    """What a tag says of the vector that is its first argument."""

    EXTENT = auto()  # it runs between the two other arguments; the payload is the user's index
    OMITTED = auto()  # the entry at the other argument is a variable of its own
    ATOM = auto()  # an entry may take the other argument as a value of positive probability
    ONLY_ATOMS = auto()  # it takes no other values
    DATA = auto()  # the payload holds its entries


@dataclass(frozen=True)
class Tag:
    says: Says
    payload: Any = None
    is_tag = True

    def __repr__(self) -> str:
        return f"{self.says.name}{id(self.payload) if self.says is Says.DATA else self.payload or ''}"

    def on(self, marker: Symbol, *args: Expr) -> Condition:
        return facts.positive(self.build(marker.expr, *args))

    def build(self, marker: Expr, *args: Expr) -> Expr:
        if not isinstance(marker.base, Generic):
            return ONE
        if self.says is Says.DATA:  # the other arguments are the symbols among the data, or what replaces those
            data = self.payload.with_values(args)
            return call_base(Tag(self.says, data), (marker, *(each.expr for each in data.symbols))).expr
        return call_base(self, (marker, *args)).expr

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        return sp.S.One


def tag_of(condition: Condition) -> Call | None:
    call = condition.expr.base
    return call if isinstance(call, Call) and isinstance(call.head, Tag) else None


def tags(conditions: Iterable[Condition], says: Says, marker: Symbol | None = None) -> list[Call]:
    calls = (call for call in map(tag_of, conditions) if call is not None and call.head.says is says)
    return [call for call in calls if marker is None or call.args[0] is marker.expr]


class Span(NamedTuple):
    """The integers from `lo` to `hi`."""

    lo: Expr
    hi: Expr

    @property
    def size(self) -> Expr:
        return self.hi - self.lo + 1


def at_any_item(index: Symbol, span: Span) -> facts.under:
    """A block in which an index runs over a span."""
    within = (facts.nonnegative(index.expr - span.lo), facts.nonnegative(span.hi - index.expr))
    return facts.under(facts_at_index(facts.current(), index.expr).with_integers([index]).given(*within))


def span_of(marker: Generic, conditions: Iterable[Condition]) -> Span:
    spans = list(dict.fromkeys(Span(*call.args[1:]) for call in tags(conditions, Says.EXTENT, marker)))
    if len(spans) != 1:
        ranges = " and ".join(f"{to_sympy(lo)} to {to_sympy(hi)}" for lo, hi in spans)
        raise ModelError(f"{marker.name} needs one range for its index" + (f", and has {ranges}" if spans else ""))
    return spans[0]


def data_of(marker: Symbol) -> Any:
    found = [call.head.payload for call in tags(facts.current().conditions, Says.DATA, marker)]
    if not all(found[0].equals(other) for other in found[1:]):
        raise ModelError(f"{found[0].name} has been given two different lists of values: give each its own name")
    return found[0] if found else None


def shown_index(subject: Symbol, conditions: Sequence[Condition] | None = None) -> sp.Expr:
    """The index that the user wrote for a vector."""
    extents = tags(facts.current().conditions if conditions is None else conditions, Says.EXTENT)
    own = [call for call in extents if call.args[0].base in subject.free]
    return (own or extents)[0].head.payload if extents else USUAL_INDEX
