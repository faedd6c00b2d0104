"""One statistic in the place of several: a sum of squares, say, or a Student ratio."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Base, Expr, PoleError, Sum, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import ANY
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis, as_bound
from bayes_sym.hypotheses.region import Region
from bayes_sym.hypotheses.roots import constant_for
from bayes_sym.laws.family import Family
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.operations import marginal_of
from bayes_sym.summaries.quantiles import quantile_of

MOST_CANDIDATES = 12


class Reduction(NamedTuple):
    """The `formula` in a new `variable`, which stands for the `statistic` and has its signs under the facts `known`."""

    formula: Expr
    variable: Symbol
    statistic: Expr
    known: facts.Facts


def reduction(formula: Expr, observed: Sequence[Symbol]) -> Reduction | None:
    """The formula in one of its own sums, if that is all that it needs of the data."""
    sums = [base.expr for base in dict.fromkeys(_bases(formula)) if not base.free.isdisjoint(observed)]
    parts = [*(formula - polynomial.expand_in(formula, *observed).get(ONE, ZERO) for formula in sums), *sums]
    units = dict.fromkeys(part.split(*observed)[1] for part in [*parts, *(symbol.expr for symbol in observed)])
    candidates = sorted(units, key=lambda unit: len(unit.key))[:MOST_CANDIDATES]
    candidates = [_monic(unit, observed) for unit in candidates]
    w = dummy("w", real=True)
    for statistic in candidates:
        signs = facts.sign(statistic)
        with facts.assuming(*([] if signs == ANY else [facts.Condition(w.expr, signs)])):
            for symbol, (intercept, slope) in _lines(statistic, observed):
                with suppress(PoleError, NotRealError):
                    found = refine(substitute(formula, {symbol: (w.expr - intercept) / slope}))
                    if found.free.isdisjoint(observed):
                        return Reduction(found, w, statistic, facts.current())
    return None


def _lines(expr: Expr, observed: Sequence[Symbol]) -> Iterator[tuple[Symbol, tuple[Expr, Expr]]]:
    """The statistics in which an expression is linear, with a constant slope that is not zero."""
    for symbol in observed:
        line = polynomial.linear(expr, symbol)
        if line and line[1].free.isdisjoint(observed) and facts.decide(facts.nonzero(line[1])):
            yield symbol, line


def _monic(expr: Expr, observed: Sequence[Symbol]) -> Expr:
    return next((expr / slope for _, (_, slope) in _lines(expr, observed)), expr)


def _bases(expr: Expr) -> Iterator[Base]:
    """The sums at any depth."""
    for base, exponent in expr.factors.items():
        yield from [base] if isinstance(base, Sum) and not base.delicate else []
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
