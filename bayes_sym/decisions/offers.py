"""The best decisions of several ranges, side by side. A range that loses need not have a best decision of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.expr import Expr, PoleError, number
from bayes_sym.algebra.piecewise import minimum
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.decisions.candidates import least
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import Search, argmin
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import EndlessFallError, EscapeError, NumericalError, TieError
from bayes_sym.results.setting import at

DIGITS = 15
FAR = 2**256  # stands for an infinite end, where the expected loss has no formula for its limit

Minimise = Callable[[Objective], Expr]
_Key = TypeVar("_Key")


@dataclass(frozen=True, eq=False)
class Offer:
    """The best decision of a range. If the expected loss is known to `fall` for ever, it is a search that will fail."""

    best: Expr
    objective: Objective
    open_sides: tuple[int, ...]  # 1 if the range runs to -∞, and -1 if it runs to ∞
    fall: EndlessFallError | None


def offer_of(objective: Objective, single: Minimise) -> Offer:
    [(_, lo, hi)] = objective.box
    sides = (1,) * (lo is None) + (-1,) * (hi is None)
    try:
        with trace.attempt():
            return Offer(single(objective), objective, sides, None)
    except EndlessFallError as error:
        if not sides:
            raise
        return Offer(argmin(objective.unevaluated(objective.loss), objective.box), objective, sides, error)


def best_of(objective: Objective, offers: Sequence[Offer], points: Sequence[Expr] = ()) -> Expr:
    """The first of some points and offers that has the least expected loss."""
    d, falls = objective.d, [offer.fall for offer in offers if offer.fall]
    if falls and len(falls) == len(offers) + len(points):
        raise falls[0]
    candidates = [*points, *(offer.best for offer in offers)]
    if len(candidates) == 1 or not any(polynomial.calls_in(candidate, Search) for candidate in candidates):
        return least(objective, candidates)
    with facts.under(facts.current().without(d)):
        points = [each for each in points if all(trace.holds(at(c, {d: each})) for c in objective.domain)]
        symbols = objective.law.free.union(objective.loss.free, *(each.free for each in candidates))
        if symbols.difference([d], objective.law.variables):
            candidates = _with_bounded_falls(objective, offers, points)
        else:
            with suppress(NumericalError):  # evalf meets it again, and reports it
                candidates = _contenders(objective, offers, points)
    return least(objective, candidates)


def _with_bounded_falls(objective: Objective, offers: Sequence[Offer], points: Sequence[Expr]) -> list[Expr]:
    """In symbols, a range that falls to a known level is left out, on the condition that another gets as low."""
    kept, levels = list(points), list[Expr]()
    for offer in offers:
        ends = list(_limits(offer)) if offer.fall else []
        if ends and None not in ends:
            levels += (end for end in ends if end is not None)
        else:
            kept.append(offer.best)
    if levels and kept:
        reached = facts.nonnegative(minimum(*levels) - minimum(*map(objective.cost_of, kept)))
        if facts.decide(reached) is False:
            raise next(offer.fall for offer in offers if offer.fall)
        trace.require(reached)
    return kept or [offer.best for offer in offers]


def _limits(offer: Offer) -> Iterator[Expr | None]:
    """The limit of the expected loss at each infinite end of a range, where it is finite and has a formula."""
    objective = offer.objective
    for side in offer.open_sides:
        found = None
        with suppress(UnknownOrderError, PoleError, NotRealError), trace.attempt(), facts.assuming(*objective.domain):
            expected = objective.mean(objective.loss)
            found = None if is_open(expected) else limit(expected, objective.d, Place(None, side))
        yield found


def _contenders(objective: Objective, offers: Sequence[Offer], points: Sequence[Expr]) -> list[Expr]:
    """Numbers, without those whose expected loss is plainly not the least. A formula that compared searches is huge."""
    from bayes_sym.numerics import evaluate

    expected = to_sympy(objective.mean(objective.loss))

    def cost(decision: Expr) -> Any:
        return evaluate(expected, DIGITS, {objective.d.source: to_sympy(decision)})

    def level(offer: Offer) -> Any:
        ends = zip(offer.open_sides, _limits(offer), strict=True)
        return min(cost(number(-side * FAR)) if end is None else evaluate(to_sympy(end), DIGITS) for side, end in ends)

    costs: dict[Expr | Offer, Any] = {point: cost(point) for point in points}
    for offer in offers:
        try:
            if offer.fall:
                costs[offer] = level(offer)
            else:
                costs[offer.best] = cost(offer.best)
        except TieError as error:
            costs[offer] = cost(number(Fraction(error.near)))
        except EscapeError:
            if not offer.open_sides:
                raise
            costs[offer] = level(offer)
    winners = lowest(costs)
    if reached := [each for each in winners if isinstance(each, Expr)]:
        return reached
    [first, *_] = (each for each in winners if isinstance(each, Offer))
    if first.fall:
        raise first.fall
    return [first.best]


def lowest(costs: Mapping[_Key, Any]) -> list[_Key]:
    """The keys whose costs, of `DIGITS` digits, cannot be told from the least."""
    best = min(costs.values())
    return [key for key, cost in costs.items() if cost - best <= abs(best) / 10 ** (DIGITS - 2)]
