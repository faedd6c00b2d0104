"""Inequalities in sums of squares and products that hold for all data, as a regression's conditions do.

The matrix of those sums is L D L', with L unit lower triangular and D diagonal and not negative. The entries of L and D
are free, and in them a determinant or a residual sum of squares shows its sign once the squares are completed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr, PoleError, Sum, Symbol, dummy, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONNEGATIVE, POSITIVE, flipped, plus, times
from bayes_sym.algebra.statistics import MOST_FEATURES, SUM, square_root, statistics_in
from bayes_sym.algebra.substitution import substitute

MOST_STEPS = 400


def follows(condition: Condition, others: Sequence[Condition]) -> bool:
    """Whether the condition holds for all data at which the others do, under the current facts."""
    values = _factorised(condition.expr.free.union(*(other.expr.free for other in others)))
    if condition.expr.free.isdisjoint(values):
        return False
    try:
        expr, *rest = (substitute(each.expr, values) for each in (condition, *others))
    except (PoleError, NotRealError):
        return False
    with facts.assuming(*(Condition(each, other.signs) for each, other in zip(rest, others, strict=True))):
        return not _sign(expr, iter(range(MOST_STEPS))) & ~condition.signs


def _factorised(symbols: frozenset[Symbol]) -> dict[Symbol, Expr]:
    """The sums of the products of some features, and of the features themselves, in the entries of L and D."""
    sums = [each for each in statistics_in(symbols) if each.kind is SUM and not each.params]
    sums = [each for each in sums if each.span == sums[0].span]
    features = [ONE, *(root for each in sums if (root := square_root(each.body)))]
    if len(sums) < 2 or not 1 < len(features) <= MOST_FEATURES:
        return {}
    diagonal = [sums[0].span.size, *(dummy(f"d{k}", nonnegative=True).expr for k in range(1, len(features)))]
    rows = [[*(dummy(f"l{j}{k}", real=True).expr for k in range(j)), ONE] for j in range(len(features))]
    entries = {
        features[j] * features[k]: add(d * u * v for d, u, v in zip(diagonal, rows[j], rows[k], strict=False))
        for j in range(len(features))
        for k in range(j + 1)
    }
    return {each: entries[each.body] for each in sums if each.body in entries}


def _sign(expr: Expr, steps: Iterator[int]) -> int:
    signs = facts.sign(number(expr.coefficient))
    for base, power in expr.factors.items():
        own = facts.sign(base.expr**power)
        if own == ANY and isinstance(base, Sum) and (power.integer or 0) % 2:
            own = _of_polynomial(base.expr, steps)
        if (signs := times(signs, own)) == ANY:
            break
    return signs


def _of_polynomial(expr: Expr, steps: Iterator[int]) -> int:
    """By its coefficients in a symbol that is not negative; or else by its discriminant in any."""
    if next(steps, None) is None:
        return ANY
    for symbol in sorted(expr.free, key=lambda each: (not facts.is_nonnegative(each.expr), each.key)):
        if (parts := polynomial.coefficients(expr, symbol)) is None:
            continue
        if facts.is_nonnegative(symbol.expr):
            signs = NIL
            for degree, part in enumerate(parts):
                signs = plus(signs, times(_sign(part, steps), facts.sign(symbol.expr) if degree else POSITIVE))
            return signs
        if len(parts) == 3:
            constant, slope, curvature = parts
            ends = plus(_sign(constant, steps), _sign(curvature, steps))
            gap = ANY if ends == ANY else _sign(4 * constant * curvature - slope**2, steps)
            above = POSITIVE if gap == POSITIVE else NONNEGATIVE
            return ANY if gap & NEGATIVE else flipped(above) if ends & NEGATIVE else above
    return ANY
