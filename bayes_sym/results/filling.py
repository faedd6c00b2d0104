"""Putting data, or values of statistics, into a result about vectors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol, number, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import (
    EVERY,
    Generic,
    Says,
    Span,
    Tag,
    at_index,
    data_of,
    for_every,
    in_order,
    is_itemwise,
    markers_in,
    mentions,
    shown_index,
    tags,
)
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.ranks import ranked, term_and_rank
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.algebra.statistics import GREATEST, ORDERED, PRODUCT, SUM, Statistic, flattened, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.errors import ImpossibleError, ModelError
from bayes_sym.results import inputs
from bayes_sym.results.setting import at, closure

if TYPE_CHECKING:
    from bayes_sym.data.table import Column, Table
    from bayes_sym.results.result import Result

MOST_LISTED_FACTS = 50  # rows that are searched for a symbol
MOST_LISTED = 10_000  # items of a result that has one value for each


@dataclass(frozen=True, eq=False)
class Data:
    """The entries of a vector, from the index `first` on."""

    name: str
    column: Column
    first: int

    def equals(self, other: Data) -> bool:
        return self is other or (self.first == other.first and self.column.equals(other.column))

    def entry(self, index: int) -> Expr:
        if not 0 <= index - self.first < len(self.column):
            last = self.first + len(self.column) - 1
            raise ModelError(f"{self.name} has no entry {index}: its data run from {self.first} to {last}")
        return self.column[index - self.first]

    @cached_property
    def symbols(self) -> list[Symbol]:
        from bayes_sym.data.table import Table

        return sorted(Table({EVERY: self.column}).free, key=lambda each: each.key)

    def with_values(self, args: Sequence[Expr]) -> Data:
        from bayes_sym.data.table import read_column

        if not (values := {old: new for old, new in zip(self.symbols, args, strict=False) if new is not old.expr}):
            return self
        entries = [to_sympy(substitute(entry, values)) for entry in self.column]
        return replace(self, column=read_column(entries, self.name))

    def covers(self, span: Span) -> bool:
        return (span.hi.integer or 0) < self.first + len(self.column)

    @staticmethod
    def measure(whole: Statistic) -> Expr:
        if whole.kind is PRODUCT:
            return whole.joined(whole.at(whole.span.lo + k) for k in range(int(whole.span.size.coefficient)))
        table = _table(whole.body, whole.span)
        if whole.kind is ORDERED:
            term, rank = term_and_rank(whole.body)
            own = (list(column) for entry, column in table.columns.items() if entry.expr is term)
            return ranked(next(own, []) or [substitute(term, row) for row in table], rank)
        return (table.total if whole.kind is SUM else table.maximum if whole.kind is GREATEST else table.minimum)(
            whole.body
        )


def _table(term: Expr, span: Span) -> Table:
    """The columns that a term in generic entries needs."""
    from bayes_sym.data.table import Table, read_column

    lo, hi = (int(end.coefficient) for end in span)
    columns = {EVERY: read_column(range(lo, hi + 1), "the index")} if EVERY in term.free else {}
    for entry in (s for s in term.free if isinstance(s, Generic)):
        data, start = data_of(entry.marker), lo + _lag(entry)
        data.entry(start), data.entry(start + hi - lo)
        columns[entry] = data.column[start - data.first : start - data.first + hi - lo + 1]
    return Table(columns)


def _lag(entry: Generic) -> int:
    lag = entry.source.indices[entry.slot] - EVERY.source
    if not lag.is_Integer:
        raise ModelError(f"data can fill {entry.name} only where its index is the plate's plus a whole number")
    return int(lag)


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range | sp.MatrixBase) or getattr(value, "ndim", 0) > 0


def name_of(key: Any) -> str:
    """The name of a symbol, or of the vector that it is an entry of."""
    return str(key.base if isinstance(key, sp.Indexed) else key)


def reach(marker: Generic, symbols: frozenset[Symbol], known: Facts) -> tuple[Span, int, int]:
    """The span over which a vector is used, and its least and greatest lags."""
    wholes = [each for each in statistics_in(symbols) if marker in each.free]
    extents = [Span(*call.args[1:]) for call in tags(known.conditions, Says.EXTENT, marker)]
    terms = [*(each.body for each in wholes), *(c.expr for c in known.conditions if is_itemwise(c))]
    uses = [s for term in terms for s in term.free if isinstance(s, Generic) and s.marker is marker]
    spans = [
        *extents,
        *(each.span for each in wholes),
        *(Span(*c.args[1:]) for c in tags(known.conditions, Says.EXTENT)),
    ]
    if not spans:
        raise ModelError(f"the range of the index of {marker.name} is not known: give its entries one by one")
    lags = [0, *map(_lag, uses)]
    return spans[0], min(lags), max(lags)


def _columns(markers: list[Generic], values: Any) -> Iterator[tuple[Generic, Column]]:
    """x[i] takes a list. x[i, 1] and x[i, 2] take a list of rows, and x[1, i] and x[2, i] two lists."""
    from bayes_sym.data.columns import items_of, read_column

    name = markers[0].name
    if markers[0].source.rank == 1:
        yield markers[0], read_column(values, name)
        return
    rows = items_of(values.to_numpy() if hasattr(values, "to_numpy") else values)
    markers = in_order(markers)
    if markers[0].slot:
        if len(rows) != len(markers):
            raise ModelError(f"{name} needs {len(markers)} lists, one for each value of its first index")
        yield from ((marker, read_column(row, name)) for marker, row in zip(markers, rows, strict=True))
        return
    for position, row in enumerate(rows):
        if not is_sequence(row) or len(row) != len(markers):
            raise ModelError(f"the row of {name} at position {position} needs {len(markers)} values")
    for place, marker in enumerate(markers):
        yield marker, read_column([row[place] for row in rows], name)


def data_tags(lists: Mapping[str, Any], scalars: dict[Symbol, Expr], result: Result) -> list[Condition]:
    """The tags that hold the data. The sizes that they imply are added to `scalars`."""
    found, markers = [], markers_in(result.symbols)
    for name, values in lists.items():
        if not (named := [marker for marker in markers if marker.name == name]):
            known = ", ".join(dict.fromkeys(marker.name for marker in markers)) or "none"
            raise ModelError(f"a list fills a sample or a vector, and none is named {name}; there are {known}")
        for marker, column in _columns(named, values):
            span, before, after = reach(marker, result.symbols, result.given)
            lo, size = substitute(span.lo, scalars), substitute(span.size, scalars) + after - before
            if size.free and (solved := linear_solution(size - len(column))):
                scalars[solved[0]] = solved[1]
            elif size.integer != len(column):
                raise ModelError(f"{name} needs {to_sympy(size)} values, and has {len(column)}")
            if (lo := substitute(lo, scalars)).integer is None:
                raise ModelError(f"the data for {name} need a value for its first index, {to_sympy(lo)}")
            found.append(Tag(Says.DATA, Data(name, column, lo.integer + before)).on(marker))
    return found


def _from_statistics(equations: Mapping[Any, Any], scalars: dict[Symbol, Expr]) -> None:
    """Add to `scalars` what values such as {x̄: 3, S: 10} say of Σx and Σx²."""
    gaps = [
        (key, flattened(inputs.expression(key, "a key of subs")) - inputs.expression(value, f"the value of {key}"))
        for key, value in equations.items()
    ]
    for key, gap in sorted(gaps, key=lambda pair: len(statistics_in(pair[1].free))):
        gap = substitute(gap, scalars)
        lines = ((whole, polynomial.linear(gap, whole)) for whole in statistics_in(gap.free))
        whole, line = next(
            (
                (whole, line)
                for whole, line in lines
                if line and line[1].factors.keys().isdisjoint(statistics_in(gap.free))
            ),
            (None, None),
        )
        if whole is None or line is None:
            raise ModelError(
                f"a key of subs must be a symbol, or a statistic that the other keys leave free: not {key}"
            )
        solution = {whole: -line[0] / line[1]}
        scalars.update({old: substitute(value, solution) for old, value in scalars.items()} | solution)


def _validated(scalars: Mapping[Symbol, Expr], result: Result) -> Iterator[Condition]:
    """Check what holds of every item against the data, and yield what it then says of other symbols."""
    for marker in (m for m in markers_in(result.symbols) if data_of(m) and result.given.is_integer(m.expr)):
        span = _span_at(marker, scalars, result)
        if (row := _table(marker.expr, span).first_fraction(marker)) is not None:
            _refuse([marker], row, span, result, "an integer")
    for condition in filter(is_itemwise, result.given.conditions):
        markers = markers_in(condition.expr.free)
        if all(map(data_of, markers)) and facts.NO_FACTS.sign(condition.expr) & ~condition.signs:
            there, span = at(condition, scalars), _span_at(markers[0], scalars, result)
            if (row := _table(there.expr, span).first_failure(there)) is not None:
                _refuse(markers, row, span, result, inputs.shown(there))
            given = {s for s in there.expr.free if isinstance(s, Generic)} - result.observed
            if result.observed and given and facts.decide(for_all(there, span)) is False:
                raise ModelError(f"the formula needs {inputs.shown(there)} for every item: leave out those at the edge")
            entries = (at_index(there.expr, span.lo + k) for k in range(min(span.size.integer or 0, MOST_LISTED_FACTS)))
            if any(entry.free for entry in entries):
                needs = conjuncts(for_all(there, span))
                if any(part.expr is ZERO for part in needs):  # it can hold only at its edge
                    needs = conjuncts(for_all(closure(there), span))
                yield from (part for part in needs if part.expr.free)


def _span_at(marker: Generic, scalars: Mapping[Symbol, Expr], result: Result) -> Span:
    return Span(*(substitute(end, scalars) for end in reach(marker, result.symbols, result.given)[0]))


def _refuse(markers: list[Generic], row: int, span: Span, result: Result, needed: str) -> None:
    values = ", ".join(f"{marker.name} = {to_sympy(marker.at(span.lo + row))}" for marker in markers)
    position = row + int(span.lo.coefficient) - data_of(markers[0]).first
    if result.observed.intersection(markers):
        raise ImpossibleError(f"the data are impossible: at {values} (at position {position}) the model needs {needed}")
    raise ModelError(f"{values} (at position {position}) is out of range: the question needs {needed}")


def _gathered(values: Mapping[Any, Any], result: Result) -> Mapping[Any, Any]:
    """The entries x[1], x[2], ... of a sample, if all are given one by one, as a list."""
    for marker in markers_in(statistic for whole in statistics_in(result.symbols) for statistic in whole.free):
        keys = [key for key in values if isinstance(key, sp.Indexed) and key.base == marker.source.base]
        if len(keys) > 1 and marker.source.rank == 1:
            (lo, _), before, _ = reach(marker, result.symbols, result.given)
            ordered = [marker.source.base[to_sympy(lo + before + k)] for k in range(len(keys))]
            if set(ordered) == set(keys):
                values = {
                    **{k: v for k, v in values.items() if k not in keys},
                    marker.name: [values[k] for k in ordered],
                }
    return values


def filled(result: Result, values: Mapping[Any, Any], afresh: bool = False) -> Result:
    """The result at a user's values: of symbols, of statistics, or lists for whole vectors."""
    values = _gathered(values, result)
    lists = {
        name_of(key): value for key, value in values.items() if is_sequence(value) and not getattr(key, "is_Matrix", 0)
    }
    if not afresh and len(lists) > 1:
        from bayes_sym.data.columns import require_aligned

        require_aligned(lists)
    others = {key: value for key, value in values.items() if name_of(key) not in lists or not is_sequence(value)}
    equations = {k: v for k, v in others.items() if isinstance(k, sp.Expr) and not k.is_symbol and not k.is_Matrix}
    plain = dict(_own(key, value, result) for key, value in others.items() if key not in equations)
    scalars = inputs.substitutions(plain, result.symbols)
    data = data_tags(lists, scalars, result)
    with facts.under(result.given.given(*data)):
        _from_statistics(equations, scalars)
    there = with_data(result, scalars, data, afresh)
    if hasattr(there, "parts"):
        _refuse_lost_entries(scalars.keys() - result.symbols, there)
    return there if afresh else by_item(there)


def _refuse_lost_entries(keys: Iterable[Symbol], law: Result) -> None:
    for key in (key for key in keys if any(m.position_of(key) is not None for m in markers_in(law.symbols))):
        raise ModelError(
            f"{key.source} is one entry of a vector that the law has as a whole: give a list for all of "
            f"{name_of(key.source)}, or put this value into the answer to a question"
        )


def with_data(result: Result, scalars: dict[Symbol, Expr], data: list[Condition], afresh: bool = False) -> Result:
    """The result at these values, with the vectors that the tags fill. `afresh` only rewrites its definitions."""
    markers = markers_in(s for condition in data for s in condition.expr.free)
    with facts.under(result.given.without(*markers).given(*data)):
        needs = [*data, *_validated(scalars, result)]
    if not set(markers).isdisjoint(getattr(result, "variables", ())):
        result = result.as_formula()
    if not afresh:
        _ = result.outcome  # now, since with the data but no size an open mass of 0 could drop out beside a zero
    result = result.with_facts(lambda stated: stated.given(*needs))
    try:
        there = (result.afresh if afresh else result.with_values)(_with_totals(result, scalars, markers))
    except (PoleError, NotRealError) as error:
        if (rest := _by_its_cases(result, scalars)) is None:
            raise ModelError(f"the formula cannot be evaluated at these data: {error}") from None
        there = rest if afresh else rest.derived()
    ties = (c.expr for c in there.given.conditions if is_itemwise(c) and set(markers_in(c.expr.free)) - set(markers))
    uses = [*there.definitions, *ties]  # a bound such as x_i < u_i still needs the data
    spent = [m for m in markers if not any(mentions(use, [m]) for use in uses)]
    if spent:
        there = there.with_facts(lambda stated: stated.without(*spent))
        there.observed = there.observed.difference(spent)
    return there


def _with_totals(result: Result, scalars: dict[Symbol, Expr], markers: Sequence[Symbol]) -> dict[Symbol, Expr]:
    values = dict(result.completed(scalars))
    for equation in (c.expr for c in result.given.conditions if c.signs == NIL and not c.expr.free.isdisjoint(markers)):
        if len((rest := substitute(equation, values)).free) == 1 and (total := linear_solution(rest)):
            values = dict(result.completed({**values, total[0]: total[1]}))  # counts give their own total
    return values


def _by_its_cases(result: Result, scalars: dict[Symbol, Expr]) -> Result | None:
    """The question at data that give some statistics no value, if those stand only in cases that do not apply."""
    values, undefined = dict(scalars), set[Symbol]()
    with facts.under(result.given):
        for each in result.symbols:
            try:
                values |= completed(scalars, [each])
            except (PoleError, NotRealError):
                undefined.add(each)
    if not undefined or hasattr(result, "parts"):
        return None
    there = result.afresh(values)
    return there if undefined.isdisjoint(there.symbols) else None


def _own(key: Any, value: Any, result: Result) -> tuple[Any, Any]:
    """An index is known by its name. A formula for a vector, or for an entry at any index, is one for every entry."""
    indices = {str(call.head.payload): call.head.payload for call in tags(result.given.conditions, Says.EXTENT)}
    marker = next((m for m in markers_in(result.symbols) if m.source.base == getattr(key, "base", key)), None)
    if marker is None or marker.source.rank > 1:
        return indices.get(str(key), key), value
    index = key.indices[0] if key.is_Indexed else shown_index(marker, result.given.conditions)
    if key.is_Indexed and (str(index) not in indices or symbol(key) in result.symbols):
        return key, value
    value = value[index] if isinstance(value, sp.IndexedBase) else value
    return marker, for_every(inputs.expression(value, f"the value of {key}"), symbol(index))


def free_indices(result: Result) -> list[Symbol]:
    """The indices that stand for any item in a result's formula."""
    return _indices_in(*result.first_outcome.values, *result.definitions)  # under a point mass only the second has it


def _indices_in(*formulas: Expr) -> list[Symbol]:
    entries = (s for value in formulas for s in value.free if not isinstance(s, Compound))
    indices = {index for s in entries if s.source.is_Indexed for index in s.source.indices if index.is_symbol}
    return sorted(map(symbol, indices), key=lambda index: index.key)


def by_item(result: Result) -> Result:
    """A result about the item at any index, as a column with one entry for each, once the items have data.

    In a column, each entry that is about any item gives way to those of all.
    """
    data = tags(result.given.conditions, Says.DATA)
    if not data or (result.shape is not None and result.shape[1] > 1) or hasattr(result, "parts"):
        return result
    used = free_indices(result)
    extent = next(iter(tags(result.given.conditions, Says.EXTENT)), None)
    size = Span(*extent.args[1:]).size.integer if extent else None
    if len(used) != 1 or extent is None or size is None or size > MOST_LISTED:
        return result
    if used[0].key not in {str(call.head.payload) for call in tags(result.given.conditions, Says.EXTENT)}:
        return result  # x[n] is one item, and not any
    column, entries = result.as_formula(), list[Expr]()
    is_telling = result.shape is None or not all(map(_indices_in, result.definitions))
    for row, (value, definition) in enumerate(zip(result.first_outcome.values, result.definitions, strict=True)):
        own = result if result.shape is None else result[row]
        places = range(size) if _indices_in(value, *[definition] * is_telling) else range(1)
        entries += (own.with_values({used[0]: extent.args[1] + number(k)}).as_definition() for k in places)
    return type(column)(entries, column.given, column.label, column.preface, (len(entries), 1))
