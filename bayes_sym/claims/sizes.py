"""The sizes of the samples on which a claim is tried: a few small ones, and those at which a formula changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from bayes_sym.algebra.expr import number
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.algebra.statistics import ORDERED, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.claims.cases import Region
from bayes_sym.claims.edges import jump_edges, kink_edges, stepped, with_insides
from bayes_sym.claims.points import Point, Probe
from bayes_sym.results.result import Result
from bayes_sym.results.small_samples import MOST_DISTINCT, most_distinct, spans_of, written_out

SIZES = (2, 1, 3, 5)
MOST_IF_OPAQUE = 3  # of those, if a statistic has parameters


class Trial(NamedTuple):
    """Both `sides` on a sample of some `sizes`: None if it cannot be written out. `ties` says which items are equal."""

    sizes: Point
    sides: list[Result] | None
    ties: str = ""


def trials(sides: Sequence[Result], doubt: Mapping[Any, Any]) -> Iterator[Trial]:
    """`doubt` is a point at which the sides differ if their statistics are unrelated."""
    is_opaque = any(whole.params for side in sides for whole in statistics_in(side.symbols))
    tried = []
    for sizes, small in islice(written_out(sides, SIZES), MOST_IF_OPAQUE if is_opaque else None):
        tried.append(sizes)
        yield from _with_ties(sides, sizes, small)
    for point in _telling_sizes(sides, doubt):
        if not any(point.items() <= sizes.items() for sizes in tried):
            tried.append(point)
            if found := next(written_out(sides, SIZES, point), None):
                yield from _with_ties(sides, *found)
            elif _is_large(point):
                yield Trial(point, None)


def _with_ties(sides: Sequence[Result], sizes: Point, small: list[Result]) -> Iterator[Trial]:
    """Ties can hide the difference between two ranks, so each pair of neighbouring ranks is also kept apart once."""
    wholes = statistics_in(sides[0].symbols | sides[1].symbols)
    length = max((substitute(whole.span.size, sizes).integer or 0 for whole in wholes), default=0)
    repeats = length > most_distinct(wholes)
    yield Trial(sizes, small, " on a sample that repeats three values in turn" * repeats)
    for cut in range(1, length) if repeats and any(whole.kind is ORDERED for whole in wholes) else ():
        if cut > MOST_DISTINCT:
            yield Trial(sizes, None)
            return
        for _, parted in written_out(sides, SIZES[:1], sizes, cut):
            yield Trial(sizes, parted, f" on a sample whose values change only after item {cut}")


def _is_large(sizes: Point) -> bool:
    """A very small sample may be impossible, or leave a formula without a value."""
    return any(size.coefficient > 3 for size in sizes.values())


def _telling_sizes(sides: Sequence[Result], doubt: Mapping[Any, Any]) -> Iterator[Point]:
    ends = {symbol for span in spans_of(sides) for end in span for symbol in end.free}
    if _is_large(point := {symbol: number(int(doubt[symbol.source])) for symbol in ends if symbol.source in doubt}):
        yield point
    parts = [part for side in sides for value in side.outcome.values for part in with_insides(value)]
    if not ends or not (kink_edges(parts) or stepped(parts)):
        return
    symbols = sides[0].symbols | sides[1].symbols
    of_data = [symbol for symbol in symbols if markers_in(symbol.free)]
    probe = Probe(ends | symbols.difference(of_data), Region(sides[0].given.without(*of_data)))
    for start in probe.ordinary(1):
        start = probe.simplified(start, lambda _: True)
        for edge in (*kink_edges(parts), *jump_edges(parts, [start])):
            if edge.free <= start.keys() and not edge.free.isdisjoint(ends):
                yield from ({size: point[size] for size in ends} for point in probe.around(edge, start, Fraction(1)))
