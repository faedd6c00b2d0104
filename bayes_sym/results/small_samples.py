"""A result about samples at a few small sizes, where it is an ordinary formula in x[1], x[2], ..."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import cycle, islice

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, Symbol, number
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import Says, Span, Tag, entry_of, markers_in, tags
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.statistics import ORDERED, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.deferred import provided
from bayes_sym.engine.meaning import Meaning
from bayes_sym.engine.plates.whole import plate_spans
from bayes_sym.errors import BayesSymError
from bayes_sym.results.filling import Data, free_indices, reach, with_data
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values

LARGEST = 100_000  # a sample whose size is a greater number is not written out
MOST_DISTINCT = 12  # a larger sample repeats its first three values


def is_about_samples(*results: Result) -> bool:
    return any(markers_in(result.symbols) or _integrated_spans(result) for result in results)


def _integrated_spans(result: Result) -> list[Span]:
    return [span for definition in result.definitions for span in plate_spans(definition)]


def most_distinct(symbols: Iterable[Symbol]) -> int:
    """An order statistic of more than three values is too long a formula."""
    return 3 if any(each.kind is ORDERED for each in statistics_in(symbols)) else MOST_DISTINCT


def spans_of(results: Sequence[Result]) -> list[Span]:
    extents = tags(results[0].given.conditions, Says.EXTENT)
    wholes = statistics_in(frozenset[Symbol]().union(*(result.symbols for result in results)))
    spans = [*(Span(*call.args[1:]) for call in extents), *(each.span for each in wholes)]
    return spans + [span for result in results for span in _integrated_spans(result)]


def written_out(
    results: Sequence[Result], sizes: Sequence[int], fixed: Values | None = None, cut: int = 0
) -> Iterator[tuple[dict[Symbol, Expr], list[Result]]]:
    """The sizes that were put in, and the results there, for each size that their facts and conditions allow.

    The symbols that are `fixed` keep those values. With a `cut`, so many items share one value, and the rest another.
    """
    from bayes_sym.data.table import read_column

    symbols, known = frozenset[Symbol]().union(*(result.symbols for result in results)), results[0].given
    spans = spans_of(results)
    indices = [index for result in results for index in free_indices(result)]
    for size in sizes if any(span.size.free for span in spans) else sizes[:1]:
        values = dict(fixed or {})
        for span in spans:
            if found := linear_solution(substitute(span.size, values) - size - len(values)):
                values[found[0]] = found[1]
        data, integers = [], []
        for marker in markers_in(symbols):
            span, before, after = reach(marker, symbols, known)
            lo, hi = (substitute(end, values).integer for end in span)
            if lo is None or hi is None or hi - lo >= LARGEST:
                return
            length = hi + after + 1 - lo - before
            entries = [
                entry_of(marker, number(lo + before + k))
                for k in range(3 if length > most_distinct(symbols) else length)
            ]
            if 0 < cut < length:
                entries = [entry_of(marker, number(lo + before + cut * (k >= cut))) for k in range(length)]
            column = read_column(list(islice(cycle(entry.source for entry in entries), length)), marker.name)
            data.append(Tag(Says.DATA, Data(marker.name, column, lo + before)).on(marker))
            integers += entries if known.is_integer(marker.expr) else []
            item = hi if size < 3 else lo + (hi - lo) // 4  # the last, the first or an inner one: i must not pass for n
            values |= {s: number(item) for s in indices if s not in values}
        with suppress(BayesSymError), facts.under(facts.NO_FACTS):
            plain = [
                result.as_formula().with_facts(partial(Facts.with_integers, symbols=integers)) for result in results
            ]
            yield values, [with_data(result, dict(values), data) for result in plain]


def in_scalars(result: Result) -> Result:
    """A result that is written out, with no vector left even in its definitions."""
    if not (markers := markers_in(result.symbols)):
        return result
    outcome, given = result.outcome, result.given.without(*markers)
    with facts.under(given):
        guard = provided(outcome.conditions, "the formula does not hold there")
    values = [Meaning.provided(value, [guard] if outcome.conditions else []) for value in outcome.values]
    return Result(values, given, result.label, shape=result.shape)
