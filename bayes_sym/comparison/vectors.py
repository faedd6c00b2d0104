"""Vectors of parameters as scalars, for finding points: the first entry has one value, and the rest share another."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import Expr, Symbol, dummy
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import ITEM, Generic, Span, entry_of, is_itemwise, markers_in, mentions, span_of, tag_of
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.statistics import SUM, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.comparison.ranges import Point, by_name
from bayes_sym.results.setting import at

LONGEST_SHOWN = 1000  # entries


def _span(marker: Generic, symbols: Collection[Symbol], known: Facts) -> Span:
    """A vector's range: that of a sum over it, if there is one, since no law need give a covariate's."""
    summed = (whole.span for whole in statistics_in(symbols) if marker in whole.free)
    return next(summed, None) or span_of(marker, known.conditions)


@dataclass(frozen=True)
class Section:
    """A part of the parameter space, in scalars. With no vectors, it is the whole."""

    first: Point  # by marker
    rest: Point
    spans: dict[Symbol, Span]

    @classmethod
    def through(cls, symbols: Collection[Symbol], known: Facts, others: bool = True) -> Section:
        """The section through the vectors among some symbols, and by default through the `others` of the facts."""
        everything = [*symbols, *(s for condition in known.conditions for s in condition.expr.free)]
        markers = markers_in(everything if others else symbols)
        first, rest = ({m: dummy(m.name, **m.source.assumptions0).expr for m in markers} for _ in range(2))
        return cls(
            dict(first.items()), dict(rest.items()), {marker: _span(marker, everything, known) for marker in markers}
        )

    def level(self) -> Section:
        """The part of the section in which all entries are equal, where other vectors need not be in it."""
        return replace(self, rest=self.first)

    def scalars(self, parameters: Sequence[Symbol]) -> list[Symbol]:
        both = ([self.rest[p], self.first[p]] if p in self.first else [p.expr] for p in parameters)
        return list(dict.fromkeys(symbol for pair in both for each in pair for symbol in each.free))

    def _values(self, expr: Expr) -> Point:
        values: Point = {}
        for whole in (each for each in statistics_in(expr.free) if not each.free.isdisjoint(self.first)):
            if self.first == self.rest and not whole.params:
                values[whole] = whole.again(whole.span, {entry_of(m, ITEM.expr): v for m, v in self.first.items()})
                continue
            if whole.params or any(self.spans.get(marker) != whole.span for marker in markers_in(whole.free)):
                raise UnsolvedError
            first, rest = (substitute(whole.body, side) for side in (self.first, self.rest))
            if whole.kind is not SUM or not (first.free | rest.free) <= {*self.scalars(list(self.first))}:
                raise UnsolvedError
            values[whole] = first + (whole.span.size - 1) * rest
        if any(s.source.is_Indexed and not isinstance(s, Compound) for s in expr.free) and self.first:
            raise UnsolvedError
        return values

    def of(self, expr: Expr) -> Expr:
        return substitute(expr, self._values(expr))

    def facts(self, known: Facts) -> Facts:
        found = known.without(*self.first)
        if any(mentions(condition.expr, self.first) for condition in found.conditions):
            raise UnsolvedError
        with facts.under(found):
            for condition in known.conditions:
                if tag_of(condition) is None and not condition.expr.free.isdisjoint(self.first):
                    sides = (self.first, self.rest) if is_itemwise(condition) else (self._values(condition.expr),)
                    found = found.given(*(at(condition, side) for side in sides))
        whole = [marker for marker in self.first if known.is_integer(marker.expr)]
        return found.with_integers(self.scalars(whole))

    def is_inhabited(self, known: Facts) -> bool:
        """Whether a point is found at which the facts hold."""
        return next(sampling.points((), self.facts(known), 3), None) is not None

    def shown(self, point: Point) -> dict[Any, Any]:
        """A point as `subs` takes it, with a list for each vector."""
        own = self.scalars(list(self.first))
        found = {symbol.source: textbook(point[symbol]) for symbol in by_name(point) if symbol not in own}
        for marker, span in self.spans.items():
            size = substitute(span.size, point).integer
            if size is None or size > LONGEST_SHOWN:
                raise UnsolvedError
            first, rest = (textbook(substitute(side[marker], point)) for side in (self.first, self.rest))
            found[marker.source.base] = [first, *[rest] * (size - 1)]
        return found
