"""The mean of a polynomial in sums over independent items: cumulants add."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product as tuples
from math import comb, prod

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, product
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.statistics import SUM, Statistic
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.trace import NoRuleError

Degrees = tuple[int, ...]

HIGHEST_DEGREE = 12


def is_polynomial(factor: Expr, wholes: Sequence[Statistic]) -> bool:
    return _terms(factor, wholes) is not None


def _terms(body: Expr, wholes: Sequence[Statistic]) -> dict[Degrees, Expr] | None:
    found = {}
    for key, coefficient in polynomial.expand_in(body, *wholes).items():
        if not all(getattr(base, "kind", None) is SUM and (p.integer or 0) > 0 for base, p in key.factors.items()):
            return None
        found[tuple(key.factors.get(whole, ZERO).integer or 0 for whole in wholes)] = coefficient
    return found if all(sum(degrees) <= HIGHEST_DEGREE for degrees in found) else None


def _splits(degrees: Degrees) -> Iterator[tuple[int, Degrees, Degrees]]:
    """The ways to choose the block that holds the first factor, and what is left: moments are sums over partitions."""
    first = next(n for n, degree in enumerate(degrees) if degree)
    others = tuple(degree - (n == first) for n, degree in enumerate(degrees))
    for chosen in tuples(*(range(degree + 1) for degree in others)):
        block = tuple(count + (n == first) for n, count in enumerate(chosen))
        yield prod(map(comb, others, chosen)), block, tuple(d - b for d, b in zip(degrees, block, strict=True))


def by_moments(items: Items, body: Expr) -> Expr | None:
    """The integral of the body, if it is a polynomial in sums."""
    wholes = items.statistics(body)
    if (terms := _terms(body, wholes)) is None:
        return None
    trace.note(
        "independence",
        "The items are independent: their integrals multiply" + ", and their cumulants add" * bool(wholes),
        None,
        None,
    )
    if (mass := items.integral()) is ZERO:
        return ZERO**items.count * terms.get((0,) * len(wholes), ZERO)
    functions = [items.term_of(whole) for whole in wholes]

    def item_moment(degrees: Degrees) -> Expr:
        return items.integral(product(f**degree for f, degree in zip(functions, degrees, strict=True))) / mass

    @cache
    def item_cumulant(degrees: Degrees) -> Expr:
        lower = (ways * item_cumulant(b) * item_moment(rest) for ways, b, rest in _splits(degrees) if any(rest))
        return item_moment(degrees) - add(lower)

    cumulant: Callable[[Degrees], Expr] = cache(lambda degrees: items.sum(item_cumulant(degrees)))

    @cache
    def moment(degrees: Degrees) -> Expr:
        return add(ways * cumulant(b) * moment(rest) for ways, b, rest in _splits(degrees)) if any(degrees) else ONE

    try:
        with trace.attempt():
            mean = add([coefficient * moment(degrees) for degrees, coefficient in terms.items()])
    except (PoleError, NotRealError):  # an item's mass is 0, or has no formula, in one of its cases
        raise NoRuleError from None
    except DivergentError:  # parts of one term may diverge and cancel, which powers of the variables cannot
        variables = {axis.variable for axis in items.axes}
        if len(functions) == 1 or all(f.factors.keys() <= variables and not f.delicate for f in functions):
            raise
        if any(sum(degrees) > 1 for degrees in terms):
            raise NoRuleError from None
        items.done.clear()
        term = add(coefficient * functions[degrees.index(1)] for degrees, coefficient in terms.items() if any(degrees))
        mean = terms.get((0,) * len(wholes), ZERO) + items.sum(items.integral(term) / mass)
    return items.product(mass) * mean
