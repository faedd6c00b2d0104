"""The joint law of order statistics."""

from __future__ import annotations

from functools import cmp_to_key
from itertools import pairwise

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol, dummy, product
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import beta, call, factorial
from bayes_sym.algebra.piecewise import floors, kinks, when
from bayes_sym.algebra.ranks import term_and_rank
from bayes_sym.algebra.statistics import GREATEST, LEAST, ORDERED, Statistic
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases
from bayes_sym.engine.plates.images import Image, Integrator, range_of
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.trace import NoRuleError, Role


def by_ranks(items: Items, function: Expr, weight: Expr, integral: Integrator) -> list[Image]:
    """A function of order statistics: one item lies at each, and the others are shared among the gaps."""
    wholes = items.statistics(function)
    kinds = {whole.kind for whole in wholes}
    if ORDERED not in kinds or not kinds <= {ORDERED, GREATEST, LEAST} or items.statistics(weight) or items.omitted:
        raise NoRuleError
    pairs = {whole: _term_and_rank(items, whole) for whole in wholes}
    [term, *others] = {term for term, _ in pairs.values()}
    if others or kinks(term) or floors(term) or items.atoms or any(map(items.differs, _of_one_item(items, term))):
        raise NoRuleError
    for _, rank in pairs.values():
        trace.require(*(facts.nonnegative(gap) for gap in (rank - 1, items.count - rank) if _may_be_negative(gap)))
    if not items.is_continuous:
        return [_of_counts(items, function, weight, pairs)]
    axes: dict[Expr, Axis] = {}
    values: dict[Symbol, Expr] = {}
    position = cmp_to_key(_order)
    for whole in sorted(wholes, key=lambda each: position(pairs[each][1])):
        if not axes or _order(list(axes)[-1], pairs[whole][1]):
            axes[pairs[whole][1]] = Axis(dummy("w", real=True))
        values[whole] = list(axes.values())[-1].variable.expr
        trace.note("rank", "Let", values[whole], whole.value)
    ends = [axis.variable for axis in axes.values()]
    region = [*range_of(items, term, ends), *(facts.positive(b.expr - a.expr) for a, b in pairwise(ends))]
    roles = dict.fromkeys(ends, Role.CONTINUOUS)
    with facts.under(facts.current().with_axes(axes.values()).given(*region)), trace.playing(roles):
        below = [_mass_up_to(items, term, end.expr) for end in ends]
        gaps = [b - a - 1 for a, b in pairwise([ZERO, *axes, items.count + 1])]
        masses = [b - a for a, b in pairwise([ZERO, *below, items.integral()])]
        try:
            density = product(map(derivative, below, ends)) * factorial(items.count)
        except NoDerivativeError:
            raise NoRuleError from None
        density *= product(mass**gap / factorial(gap) for mass, gap in zip(masses, gaps, strict=True))
        trace.note("rank", "One item lies at each, and a multinomial law shares the others among the gaps", None, None)
        return [Image(substitute(function, values), weight * density, tuple(axes.values()), tuple(region))]


def _of_counts(items: Items, function: Expr, weight: Expr, pairs: dict[Statistic, tuple[Expr, Expr]]) -> Image:
    """One order statistic of whole numbers is at most w when so many items are, which is a binomial tail."""
    [(whole, (term, rank)), *others], w = pairs.items(), Axis(dummy("w", integer=True), discrete=True)
    with items.inside():
        if others or not facts.is_integer(term):
            raise NoRuleError
    region, rest, end = range_of(items, term, [w.variable]), items.count + 1 - rank, w.variable.expr
    with facts.under(facts.current().with_axes([w]).given(*region)), trace.playing({w.variable: Role.DISCRETE}):
        shares = [_mass_up_to(items, term, bound) / items.integral() for bound in (end - 1, end)]
        tail = call(sp.betainc, rank, rest, *shares)
    for edge, side in _edges(w, region):  # there a share s is 0 or 1, and the formula may have s^n/s or (1-s)^n/(1-s)
        if _has_pole(tail, w.variable, edge):
            inner = _mass_up_to(items, term, edge - int(side > 0)) / items.integral()
            there = call(sp.betainc, rank, rest, *((inner, ONE) if side > 0 else (ZERO, inner)))
            tail = when(facts.positive((edge - end) * side), tail, there)
    with facts.under(facts.current().with_axes([w]).given(*region)), trace.playing({w.variable: Role.DISCRETE}):
        mass = tail / beta(rank, rest) * items.integral() ** items.count
        trace.note("rank", "It is at most w when so many items are, which is a binomial tail", end, whole.value)
        return Image(substitute(function, {whole: end}), weight * mass, (w,), tuple(region))


def _edges(axis: Axis, region: list[Condition]) -> list[tuple[Expr, int]]:
    """The least value with -1 and the greatest with 1, where there are such."""
    [(_, lo, hi)], _ = project([axis], region)
    return [(edge, side) for edge, side in ((lo, -1), (hi, 1)) if edge is not None]


def _has_pole(expr: Expr, variable: Symbol, point: Expr) -> bool:
    try:
        substitute(expr, {variable: point})
    except PoleError:
        return True
    return False


def _mass_up_to(items: Items, term: Expr, bound: Expr) -> Expr:
    return by_cases(lambda _: items.within([facts.nonnegative(bound - term)]).integral())


def _term_and_rank(items: Items, whole: Statistic) -> tuple[Expr, Expr]:
    if whole.kind is ORDERED:
        return term_and_rank(items.term_of(whole))
    return items.term_of(whole), ONE if whole.kind is LEAST else items.count


def _of_one_item(items: Items, term: Expr) -> list[Expr]:
    return [term, items.kernel, *(condition.expr for condition in items.region)]


def _order(first: Expr, second: Expr) -> int:
    for sign in (-1, 1):
        if _may_be_negative(gap := (second - first) * sign) and trace.holds(facts.positive(-gap)):
            return sign
    return 0


def _may_be_negative(whole: Expr) -> bool:
    """A whole number is not if it is above -1, as a median's ranks are shown to be by ⌊u⌋ > u - 1 and ⌊u⌋ ≤ u."""
    for rounded in floors(whole)[:1]:
        if slope := polynomial.powers_of(whole, rounded).get(1, ZERO).number:
            least = substitute(whole, {rounded: rounded.args[0] - int(slope > 0)}) + 1
            return not (facts.is_nonnegative if slope > 0 else facts.is_positive)(least)
    return not facts.is_nonnegative(whole)
