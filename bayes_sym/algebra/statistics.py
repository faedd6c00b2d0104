"""Sums, products and extremes over the items of vectors.

Linearity takes other symbols out of a sum as far as it can, so that Σ(x_i - t)² is a polynomial in t, Σx_i and Σx_i².
What it cannot take apart, such as Σlog(1 + (x_i - t)²), is an `Aggregate`: a function of t that no rule can see into.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import (
    HALF,
    ONE,
    ZERO,
    Call,
    Expr,
    Sum,
    Symbol,
    call_base,
    intern,
    monomial,
    product,
)
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.indexed import (
    EVERY,
    ITEM,
    Generic,
    Span,
    at_any_item,
    at_index,
    data_of,
    facts_at_index,
    for_every,
    items_in,
    markers_in,
    shown_index,
)
from bayes_sym.algebra.matrices import determinant
from bayes_sym.algebra.piecewise import kinks, maximum, minimum
from bayes_sym.algebra.products import product_over, separated, sum_over
from bayes_sym.algebra.ranks import AtRank, ranked, require_rank, term_and_rank
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE, plus, times
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import Writer
from bayes_sym.sealing import sealed_binder

SUM, PRODUCT, GREATEST, LEAST = sp.Sum, sp.Product, special.Greatest, special.Least
ORDERED = special.OrderStatistic
KINDS = (SUM, PRODUCT, GREATEST, LEAST, ORDERED)
MOST_FEATURES = 4  # of a Gram matrix whose minors are used
MOST_COMPARED = 100  # values of a function of the index alone
OPPOSITE: dict[type, type] = {GREATEST: LEAST, LEAST: GREATEST}


def over(kind: type, body: sp.Expr, index: sp.Expr, lo: sp.Expr, hi: sp.Expr) -> sp.Expr:
    """The SymPy form."""
    if kind in OPPOSITE:
        return kind(body, (index, lo, hi))
    if kind is ORDERED:
        return ORDERED(body.args[0], (index, lo, hi), body.args[1])
    return sealed_binder(kind, body, sp.Tuple(index, lo, hi))


class Statistic(Compound):
    """The sum, the greatest or the least of a generic `body` over a `span`; or its product, if it may not be positive.

    The body of an order statistic holds its rank too, as `AtRank`.
    One that has `params`, other symbols in its body, stands only as the first argument of an `Aggregate`.
    """

    __slots__ = ("body", "kind", "params", "span")

    def __init__(self, kind: type, body: Expr, span: Span) -> None:
        self.kind, self.body, self.span = kind, body, span
        others = (s for s in body.free if s is not EVERY and not isinstance(s, Generic))
        self.params = tuple(sorted(others, key=lambda s: s.key))
        digest = zlib.crc32(f"{kind.__name__}{body.key}{span.lo.key}{span.hi.key}".encode())
        writer = Writer(exact=True)
        super().__init__(self._written(writer(body), writer), f"Σ{digest:08x}", markers_in(body.free))
        self.signs = self.sign(facts.NO_FACTS)

    def _written(self, body: sp.Expr, writer: Writer) -> sp.Expr:
        index = shown_index(self.body)  # type: ignore[arg-type]
        if self.params:
            body = apart_from(body, index)
        return over(self.kind, body.xreplace({EVERY.source: index}), index, writer(self.span.lo), writer(self.span.hi))

    def write(self, writer: Writer) -> sp.Expr:
        if writer.exact:
            return self._written(writer(self.body), writer)
        from bayes_sym.algebra.tidy import textbook

        return self._written(textbook(self.body), writer)

    def sign(self, known: Facts) -> int:
        signs = known.given(*[facts.nonnegative(EVERY.expr - self.span.lo)] * (EVERY in self.body.free)).sign(self.body)
        if self.kind is PRODUCT:
            return ANY if signs & NEGATIVE else signs | POSITIVE
        return _of_many(signs, self.span.size) if self.kind is SUM else signs

    def is_integer(self, known: Facts) -> bool:
        return known.is_integer(term_and_rank(self.body)[0] if self.kind is ORDERED else self.body)

    @property
    def value(self) -> Expr:
        """The statistic as it stands in an expression."""
        return call_base(Aggregate(), (self.expr, *(s.expr for s in self.params))).expr if self.params else self.expr

    def sign_of_sum(self, base: Sum, sign: Callable[[Expr], int]) -> int:
        return signs if (signs := _sign_by_spread(base, sign)) != ANY else self._sign_by_terms(base, sign)

    def _sign_by_terms(self, base: Sum, sign: Callable[[Expr], int]) -> int:
        """A combination of sums has the sign of the same combination of their terms."""
        inside, outside, size = [], NIL, self.span.size
        has_square = any(square_root(each.body) for each in statistics_in(base.free))
        terms = map(flattened, base.terms) if any(each.params for each in statistics_in(base.free)) else base.terms
        for term in terms if self.kind is SUM else ():
            wholes = statistics_in(term.free)
            if markers_in(term.without(*wholes).free):
                return ANY
            if (
                len(wholes) == 1
                and wholes[0].kind is SUM
                and wholes[0].span == self.span
                and term.factors.get(wholes[0]) is ONE
            ):
                inside.append(term.without(wholes[0]) * wholes[0].body)
            elif (
                not wholes and size.factors.keys() <= term.factors.keys() and (size.free or has_square or not term.free)
            ):
                inside.append(term / size)
            else:
                outside = plus(outside, sign(term))
        return plus(outside, _of_many(sign(add(inside)), size)) if len(inside) > 1 and outside != ANY else ANY

    def at(self, index: Expr) -> Expr:
        with facts.under(facts_at_index(facts.current(), index)):
            return at_index(self.body, index)

    def again(self, span: Span, values: dict[Symbol, Expr] | None = None) -> Expr:
        """The same statistic over another span, with values for its parameters, under the current facts."""
        with at_any_item(ITEM, span):
            return aggregate(self.kind, substitute(at_index(self.body, ITEM.expr), values or {}), ITEM, span)

    def joined(self, values: Iterable[Expr]) -> Expr:
        """The statistic of some items, from its value at each."""
        if self.kind is ORDERED:
            terms, ranks = zip(*map(term_and_rank, values), strict=True)
            return ranked(terms, ranks[0])
        if self.kind in OPPOSITE:
            return (maximum if self.kind is GREATEST else minimum)(*values)
        return add(values) if self.kind is SUM else product(values)

    def __reduce__(self) -> tuple[Any, ...]:
        return statistic, (self.kind, self.body, self.span)


def _sign_by_spread(base: Sum, sign: Callable[[Expr], int]) -> int:
    """Σf² is what a regression on the other terms explains, plus a residual sum of squares, which is not negative."""
    wholes, signs = [each for each in statistics_in(base.free) if each.kind is SUM], ANY
    for whole in reversed(wholes):
        if (f := square_root(whole.body)) is None or (line := polynomial.linear(base.expr, whole)) is None:
            continue
        sums = {ONE: whole.span.size} | {each.body: each.expr for each in wholes if each.span == whole.span}
        others = [g for g in (ONE, *filter(None, map(square_root, list(sums)[1:]))) if g is not f and f * g in sums]
        if 0 < len(others) < MOST_FEATURES and all(g * h in sums for g in others for h in others):
            minors = [determinant([[sums[g * h] for g in terms] for h in terms]) for terms in ([*others, f], others)]
            residual = minors[0] / minors[1]
            unexplained = times(sign(line[1]), sign(residual) & NONNEGATIVE or NONNEGATIVE)
            signs &= plus(unexplained, sign(base.expr - line[1] * residual))
            if signs in (POSITIVE, NEGATIVE):
                break
    return signs


def _of_many(signs: int, size: Expr) -> int:
    """The signs of a sum of terms of these signs. A size that is a symbol is at least 1."""
    may_be_empty = (size.number or 0) <= 0 and not isinstance(size.base, Symbol)
    return signs | NIL if may_be_empty or signs & NONZERO == NONZERO else signs


def square_root(body: Expr) -> Expr | None:
    """f, if a statistic's body is f²."""
    if all(power.integer is not None and power.integer % 2 == 0 for power in body.factors.values()):
        return monomial(1, {base: power * HALF for base, power in body.factors.items()})
    return None


def statistic(kind: type, body: Expr, span: Span) -> Statistic:
    return intern((kind, body, span), Statistic, kind, body, span)


def statistics_in(symbols: Iterable[Symbol]) -> list[Statistic]:
    return sorted((s for s in symbols if isinstance(s, Statistic)), key=lambda s: (len(s.body.key), s.body.key, s.key))


def apart_from(body: sp.Expr, index: sp.Expr) -> sp.Expr:
    """The body of a sum over an index, with the sums inside it over another."""
    other = sp.Symbol("k" if str(index) == "j" else "j", integer=True)
    inner = (each for each in body.atoms(*KINDS) if each.args[1][0] == index)
    return body.xreplace({each: each.xreplace({index: other}) for each in inner})


@dataclass(frozen=True)
class Closure:
    """The head of what replaces a statistic that has parameters: `expr`, as a function of those."""

    expr: Expr
    params: tuple[Symbol, ...]
    others: tuple[Symbol, ...]

    def __repr__(self) -> str:
        return f"Closure{id(self.expr)}"


@dataclass(frozen=True)
class Aggregate:
    """The head of (statistic, *its parameters)."""

    def build(self, handle: Expr, *args: Expr) -> Expr:
        base = handle.base
        if isinstance(base, Statistic):
            return base.again(base.span, dict(zip(base.params, args, strict=True)))
        if isinstance(base, Call) and isinstance(closure := base.head, Closure):
            values = zip((*closure.params, *closure.others), (*args, *base.args), strict=True)
            return substitute(closure.expr, {old: new for old, new in values if new is not old.expr})
        return handle

    def sign(self, call: Call) -> int:
        return facts.sign(call.args[0])

    def derivative(self, call: Call, variable: Symbol) -> Expr:
        whole = call.args[0].base
        assert isinstance(whole, Statistic)
        if whole.kind is not SUM or isinstance(variable, Generic) or kinks(whole.body, variable):
            raise NoDerivativeError(whole.source)
        with at_any_item(ITEM, whole.span):
            return summed(derivative(whole.at(ITEM.expr), variable), ITEM, whole.span)

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        return writer(call.args[0])


def replacements(symbols: Iterable[Symbol], value_of: Callable[[Statistic], Expr | None]) -> dict[Symbol, Expr]:
    """What to substitute so that each statistic gets a new value, unless that is None."""
    found: dict[Symbol, Expr] = {}
    for each in statistics_in(symbols):
        if (value := value_of(each)) is not None:
            others = tuple(sorted(value.free.difference(each.params), key=lambda s: s.key))
            closure = Closure(value, each.params, others)
            found[each] = call_base(closure, tuple(s.expr for s in others)).expr if each.params else value
    return found


def flattened(expr: Expr) -> Expr:
    """Each aggregate as a symbol, for as long as its parameters stay fixed."""
    return substitute(expr, {call: call.args[0] for call in polynomial.calls_in(expr, Aggregate)})


def unflattened(expr: Expr) -> Expr:
    """Each statistic that has parameters as a function of them again."""
    restored = {each: each.value for each in statistics_in(expr.free) if each.params}
    return substitute(flattened(expr), restored) if restored else expr


OVER_INDEX: dict[type, Callable[[Expr, Symbol, Span], Expr]] = {}  # for a term without entries; the engine adds SUM


def _irreducible(kind: type, index: Symbol, span: Span, term: Expr) -> Expr:
    items = items_in(term, index)
    if items == [index] and kind in OVER_INDEX:
        return OVER_INDEX[kind](term, index, span)
    if kind in OPPOSITE and term is index.expr:
        return span.hi if kind is GREATEST else span.lo
    if items == [index] and (span.size.integer or MOST_COMPARED) < MOST_COMPARED:
        values = (substitute(term, {index: span.lo + k}) for k in range(int(span.size.coefficient)))
        return statistic(kind, for_every(term, index), span).joined(values)
    whole = statistic(kind, for_every(term, index), span)
    data = [data_of(marker) for marker in markers_in(whole.free)]
    if data and None not in data and span.size.integer is not None and all(each.covers(span) for each in data):
        return data[0].measure(whole)
    if whole.params:
        return whole.value
    for expr, signs in facts.current().conditions:
        if signs == NIL and whole in expr.free and (line := polynomial.linear(expr, whole)) and line[1].number:
            return -line[0] / line[1]  # a simplex's total
    return whole.expr


def summed(term: Expr, index: Symbol, span: Span) -> Expr:
    if span.size is ZERO:
        return ZERO
    return sum_over(term, items_in(term, index), span.size, partial(_irreducible, SUM, index, span))


def multiplied(factor: Expr, index: Symbol, span: Span) -> Expr:
    """The product of a positive factor."""
    return product_over(factor, items_in(factor, index), span.size, partial(_irreducible, SUM, index, span))


def _direction(term: Expr, items: list[Symbol]) -> int:
    """1 or -1 for a rising or a falling function of one entry, other than that entry itself; and otherwise 0."""
    if len(items) != 1 or term is items[0].expr or kinks(term) or not is_smooth(term, items[0]):
        return 0
    return {POSITIVE: 1, NEGATIVE: -1}.get(facts.sign(derivative(term, items[0])), 0)


def ordered(term: Expr, rank: Expr, index: Symbol, span: Span) -> Expr:
    """The value of this rank among those of the term."""
    require_rank(rank, span.size)
    if not (items := items_in(term, index)) or rank is ONE or rank is span.size:
        return aggregate(LEAST if rank is ONE else GREATEST, term, index, span)
    if slope := _direction(term, items):
        inner = ordered(items[0].expr, rank if slope > 0 else span.size + 1 - rank, index, span)
        return substitute(term, {items[0]: inner})
    return _irreducible(ORDERED, index, span, AtRank().build(term, rank))


def median(term: Expr, index: Symbol, span: Span) -> tuple[Expr, Expr]:
    """The two middle values, which are one if the size is odd."""
    half = floor(span.size / 2)
    return ordered(term, span.size - half, index, span), ordered(term, half + 1, index, span)


def aggregate(kind: type, term: Expr, index: Symbol, span: Span) -> Expr:
    if kind is SUM:
        return summed(term, index, span)
    if kind is ORDERED:
        return ordered(*term_and_rank(term), index, span)
    if not (items := items_in(term, index)):
        return term**span.size if kind is PRODUCT else term
    if kind is PRODUCT:
        if facts.is_positive(term):
            return multiplied(term, index, span)
        scale, moving = term.split(*items)
        return scale**span.size * _irreducible(kind, index, span, moving)
    if slope := _direction(term, items):  # max g(x) is g(max x)
        extreme = _irreducible(kind if slope > 0 else OPPOSITE[kind], index, span, items[0].expr)
        return substitute(term, {items[0]: extreme})
    found = dict(separated(term, items))
    constant = found.pop(ONE, ZERO)
    scale, moving = (term - constant).split(*items)
    if (signs := facts.sign(scale)) not in (POSITIVE, NEGATIVE):
        scale, moving, signs = ONE, term - constant, POSITIVE
    kind = kind if signs == POSITIVE else OPPOSITE[kind]
    if isinstance(step := moving.base, Call) and step.head is sp.floor:
        return constant + scale * floor(aggregate(kind, step.args[0], index, span))
    return constant + scale * _irreducible(kind, index, span, moving)
