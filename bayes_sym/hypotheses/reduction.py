"""One statistic in the place of several: a sum of squares, say, or a Student ratio."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Base, Expr, PoleError, Sum, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import tag_of
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import ANY, NONZERO
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis, as_bound, project
from bayes_sym.hypotheses.region import Region
from bayes_sym.hypotheses.roots import constant_for
from bayes_sym.laws.family import Family
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.operations import about, marginal_of
from bayes_sym.results.setting import at, closure
from bayes_sym.summaries.quantiles import quantile_of

MOST_CANDIDATES = 12


class Reduction(NamedTuple):
    """`values` put the `variable` in the place of the data. It stands for the `statistic`, under the facts `known`."""

    values: dict[Symbol, Expr]
    variable: Symbol
    statistic: Expr
    known: facts.Facts

    def bounds(self, formulas: Sequence[Expr]) -> Iterator[Condition]:
        """A rate such as Σ log x - n log 2 is positive item by item. The formulas hold only where it stays so."""
        for base in dict.fromkeys(base for each in formulas for base in _bases(each)):
            if (signs := facts.sign(base.expr)) & NONZERO != NONZERO:
                there = substitute(base.expr, self.values)
                is_alone = set(statistics_in(there.free)) <= {self.variable}
                if is_alone and self.variable in there.free and polynomial.linear(there, self.variable):
                    if substitute(there, {self.variable: self.statistic}) is base.expr:
                        yield Condition(there, signs)


def reduction(formula: Expr, scores: Sequence[Expr], observed: Sequence[Symbol]) -> Reduction | None:
    """A sum within the formula or the likelihood's `scores`, if that is all that one of them needs of the data."""
    if len(observed) == 1:
        return Reduction({}, observed[0], observed[0].expr, facts.current())
    sums = [
        base.expr
        for base in dict.fromkeys(base for each in (*scores, formula) for base in _bases(each))
        if not base.delicate and not base.free.isdisjoint(observed)
    ]
    parts = [each - polynomial.expand_in(each, *observed).get(ONE, ZERO) for each in sums]
    units = dict.fromkeys(part.split(*observed)[1] for part in parts if part.free <= formula.free)
    for unit in sorted(units, key=lambda unit: len(unit.key))[:MOST_CANDIDATES]:
        statistic = unit if facts.is_integer(unit) else _monic(unit, observed)
        statistic = _completed(statistic, scores, formula.free, observed)
        w = dummy("w", integer=True) if facts.is_integer(statistic) else dummy("w", real=True)
        for symbol, (intercept, slope) in _lines(statistic, observed):
            values = {symbol: (w.expr - intercept) / slope}
            with suppress(PoleError, NotRealError), facts.assuming(*_range(statistic, w, values, observed)):
                if refine(substitute(formula, values)).free.isdisjoint(observed):
                    return Reduction(values, w, statistic, facts.current())
                is_sufficient = scores and all(substitute(score, values).free.isdisjoint(observed) for score in scores)
                if is_sufficient and not about(facts.current(), observed):  # the rest of the data may be anything
                    rest = {other: ZERO for other in observed if other is not symbol}
                    return Reduction({symbol: substitute(values[symbol], rest), **rest}, w, statistic, facts.current())
    return None


def _completed(statistic: Expr, scores: Sequence[Expr], free: frozenset[Symbol], observed: Sequence[Symbol]) -> Expr:
    """Σ(x - 3)² for Σx - Σx²/6: the statistic with the constant beside it in a score, if that shows where it ends."""
    if facts.has_one_sign(statistic):
        return statistic
    sums = (base.expr for score in scores for base in _bases(score))
    for part in (part for each in sums for part in polynomial.expand_in(each, *each.free - free).values()):
        whole = part.split(*observed)[1]
        moving = whole - polynomial.expand_in(whole, *observed).get(ONE, ZERO)
        if moving is not ZERO and (moving / statistic).free.isdisjoint(observed) and facts.has_one_sign(whole):
            return whole if facts.is_nonnegative(whole) else -whole
    return statistic


def _range(statistic: Expr, w: Symbol, values: dict[Symbol, Expr], observed: Sequence[Symbol]) -> list[Condition]:
    """What the facts about the data say of the statistic."""
    known, others = facts.current(), [Axis(symbol) for symbol in observed if symbol not in values]
    moved = [at(c, values) for c in known.conditions if not c.expr.free.isdisjoint(observed) and not tag_of(c)]
    with facts.under(known.without(*observed)):
        implied = [c for c in project(others, moved)[1] if c.expr.free == {w}]
    closed = (closure(c) if w.integer else c for c in implied)
    return [c for c in (Condition(w.expr, known.sign(statistic)), *closed) if c.signs != ANY]


def _lines(expr: Expr, observed: Sequence[Symbol]) -> Iterator[tuple[Symbol, tuple[Expr, Expr]]]:
    """The statistics in which an expression is linear, with a constant slope that is not zero."""
    for symbol in observed:
        line = polynomial.linear(expr, symbol)
        if line and line[1].free.isdisjoint(observed) and facts.decide(facts.nonzero(line[1])):
            yield symbol, line


def _monic(expr: Expr, observed: Sequence[Symbol]) -> Expr:
    slopes = [slope for _, (_, slope) in _lines(expr, observed)]
    return expr / slopes[0] if slopes and ONE not in slopes else expr


def _bases(expr: Expr) -> Iterator[Base]:
    """The sums at any depth."""
    for base, exponent in expr.factors.items():
        yield from [base] if isinstance(base, Sum) else []
        for inner in (*polynomial.children(base), exponent):
            yield from _bases(inner)


def by_pivot(belief: Law, null: Condition, critical: Expr) -> Region | None:
    """For a one-sided null about a parameter whose posterior moves with the data only in location and scale."""
    named = [variable for variable in belief.variables if variable in null.expr.free]
    if len(named) != 1 or (bound := as_bound(null, Axis(named[0]))) is None:
        return None
    member = (marginal_of(belief, named) if len(belief.variables) > 1 else belief).recognised
    if (
        not member
        or not isinstance(member.family, Family)
        or not {"location", "scale"} <= member.family.parameters.keys()
    ):
        return None
    values = dict(zip(member.family.parameters, member.values, strict=True))
    standard = {**values, "location": ZERO, "scale": ONE}
    if any(not value.free.isdisjoint(belief.observed) for value in standard.values()):
        return None
    (is_upper, end), z = bound, dummy("z", real=True)
    law = Law((z,), (member.family.part(z, list(standard.values())),), facts.current(), Mass.ONE)
    [quantile] = derive([quantile_of(law, critical if is_upper else 1 - critical)], facts.current()).values
    threshold = constant_for(-quantile)
    reason = f"The posterior is a {member.family.name} law, so the standardised distance from the boundary decides"
    lo, hi = (None, threshold) if is_upper else (threshold, None)
    return Region((values["location"] - end) / values["scale"], lo, hi, reason=reason)
