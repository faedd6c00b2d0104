"""Statistics as a book groups them: in x̄ and Σ(x - x̄)², or in a sum of squared residuals."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, E, Expr, PoleError, Sum, Symbol, dummy, product
from bayes_sym.algebra.indexed import EVERY, ITEM, at_any_item, items_in, shown_index
from bayes_sym.algebra.powers import NotRealError, exp
from bayes_sym.algebra.statistics import SUM, Aggregate, Statistic, apart_from, over, square_root, statistics_in, summed
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy.layout import arranged
from bayes_sym.algebra.tidy.size import shortest, size
from bayes_sym.algebra.writing import Writer


class Grouping(NamedTuple):
    """An expression in some new symbols, and what each of them stands for."""

    expr: Expr
    names: dict[sp.Expr, sp.Expr]


def grouped(expr: Expr) -> Grouping:
    """The shortest way to write the expression."""
    expr, products = _with_products(in_partial_fractions(expr))
    sums = {s.body: s for s in statistics_in(expr.free) if s.kind is SUM and not s.params}
    options = [Grouping(expr, {})]
    for make in (_centred, _residuals) if sums else ():
        values: dict[Symbol, Expr] = {}
        names: dict[sp.Expr, sp.Expr] = {}
        make(expr, sums, values, names)
        try:
            options += [Grouping(substitute(expr, values), names)] if values else []
        except (PoleError, NotRealError):
            continue
    best = min(options, key=lambda option: size(arranged(option.expr))) if len(options) > 1 else options[0]
    return Grouping(best.expr, best.names | products)


def in_partial_fractions(value: Expr) -> Expr:
    """Σz/(a + z) as n - a Σ1/(a + z), and so on, wherever the whole is then shorter."""
    for call in polynomial.calls_in(value, Aggregate) if statistics_in(value.free) else ():
        if not isinstance(whole := call.args[0].base, Statistic) or whole.kind is not SUM:
            continue
        with at_any_item(ITEM, whole.span):
            pairs = _divided(whole.at(ITEM.expr))
            forms = [summed(first, ITEM, whole.span) - summed(second, ITEM, whole.span) for first, second in pairs]
        value = shortest([value, *(substitute(value, {call: form}) for form in forms)])
    return value


def _divided(term: Expr) -> Iterator[tuple[Expr, Expr]]:
    """h/(u + v) as h/u - (h v/u)/(u + v), for each order of the two terms of a divisor."""
    for divisor in (base.expr for base, power in term.factors.items() if power is -ONE):
        pieces = [key * c for key, c in polynomial.expand_in(divisor, *items_in(divisor, ITEM)).items()]
        for u, v in permutations(pieces) if len(pieces) == 2 else ():
            if facts.decide(facts.nonzero(u)):
                yield term * divisor / u, term * v / u


def _with_products(expr: Expr) -> Grouping:
    """exp(c Σ log f) is (∏ f)^c."""
    exponent, groups = expr.factors.get(E, ZERO), dict[Hashable, list[tuple[Statistic, Expr]]]()
    for whole in statistics_in(exponent.free):
        terms, factor = polynomial.powers_of(exponent, whole.value.base), exp(whole.body)
        if whole.kind is SUM and E not in factor.factors and 1 in terms and terms.keys() <= {0, 1}:
            groups.setdefault((whole.span, *factor.factors), []).append((whole, terms[1]))
            exponent = terms.get(0, ZERO)
    names, factors = {}, []
    for group in groups.values():
        name, outer = dummy("product", positive=True), group[0][1] if len(group) == 1 else ONE
        factor = exp(add(whole.body * power / outer for whole, power in group))
        names[name.source] = sp.Product(*_sum_written(group[0][0], Writer()(arranged(factor))).args)
        factors.append(name.expr**outer)
    return Grouping(product([expr.without(E), exp(exponent), *factors]) if factors else expr, names)


def _sum_written(whole: Statistic, body: sp.Expr) -> sp.Expr:
    index, writer = shown_index(whole), Writer()
    body = apart_from(body, index).xreplace({EVERY.source: index})
    return over(SUM, body, index, writer(whole.span.lo), writer(whole.span.hi))


def _centred(
    expr: Expr, sums: dict[Expr, Statistic], values: dict[Symbol, Expr], names: dict[sp.Expr, sp.Expr]
) -> None:
    """Σf = n f̄, and Σf g = Σ(f - f̄)(g - ḡ) + n f̄ ḡ."""
    writer, features = Writer(), list(sums)
    pairs = [(f, g) for n, f in enumerate(features) for g in features[n:] if f * g in sums]
    pairs = [(f, g) for f, g in pairs if sums[f].span == sums[g].span == sums[f * g].span]
    products = {f * g for f, g in pairs}
    pairs = [pair for pair in pairs if products.isdisjoint(pair)]
    paired = {f for pair in pairs for f in pair}
    means = {f: dummy("mean", real=True) for f in features if f not in products and (f.base or f in paired)}
    for f, mean in means.items():
        values[sums[f]] = mean.expr * sums[f].span.size
        names[mean.source] = writer(sums[f].expr) / writer(sums[f].span.size)
        facts.learn(facts.Condition(mean.expr, facts.sign(sums[f].expr)))
    for f, g in pairs:
        whole, spread = sums[f * g], dummy("spread", **{"nonnegative" if f is g else "real": True})
        values[whole] = spread.expr + whole.span.size * means[f].expr * means[g].expr
        first, second = (writer(each) - names[means[each].source] for each in (f, g))
        names[spread.source] = _sum_written(whole, first * second)


def _residuals(
    expr: Expr, sums: dict[Expr, Statistic], values: dict[Symbol, Expr], names: dict[sp.Expr, sp.Expr]
) -> None:
    """Complete the square: Σf² - 2 m Σf g + ... is Σ(f - m g)² + ..."""
    squares = {root: whole for body, whole in sums.items() if (root := square_root(body))}
    for form in [form for form in _sums_in(expr) for _ in squares]:  # a form may hold several squares
        slopes = {
            body: line[1]
            for body, whole in sums.items()
            if (line := polynomial.linear(form, whole)) and line[1] is not ZERO and not statistics_in(line[1].free)
        }
        present = [f for f in squares if f * f in slopes]
        if not present:
            continue
        f = min(present, key=lambda f: (sum(f * g in slopes for g in squares), size(slopes[f * f])))
        others = {g: slopes[f * g] / slopes[f * f] / 2 for g in (ONE, *squares) if g is not f and f * g in slopes}
        terms = {f: ONE, **others}
        if others and all(g * h in sums or g * h is ONE for g in terms for h in terms):
            whole, square = squares[f], dummy("square", nonnegative=True)
            moments = {g * h: whole.span.size if g * h is ONE else sums[g * h].expr for g in terms for h in terms}
            expanded = add(a * b * moments[g * h] for g, a in terms.items() for h, b in terms.items())
            values[whole] = square.expr - (expanded - whole.expr)
            residual = sp.Add(*(Writer()(arranged(a * g)) for g, a in terms.items()))
            names[square.source] = _sum_written(whole, residual**2)
            squares = {g: each for g, each in squares.items() if g is not f}


def _sums_in(expr: Expr) -> Iterator[Expr]:
    for base, exponent in expr.factors.items():
        if isinstance(base, Sum):
            yield base.expr
        for inner in (exponent, *polynomial.children(base)):
            yield from _sums_in(inner) if inner.free else ()
