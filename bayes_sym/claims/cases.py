"""Exact proof, case by case: an expression is split at its kinks until each piece is settled or has none left."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.solving import linear_solution, pinned_values
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.tidy.special import simplest
from bayes_sym.errors import BayesSymError
from bayes_sym.results.setting import Values, facts_at

DEEPEST = 6


@dataclass(frozen=True)
class Region:
    """Where the `known` facts hold. `pinned` gives each symbol that an equation has removed from them."""

    known: Facts
    pinned: Values = field(default_factory=dict)
    path: tuple[Condition, ...] = ()  # the tests that led here

    def within(self, *conditions: Condition) -> Region | None:
        """The part where some conditions hold too, or None if it is certainly empty."""
        known = self.known
        for condition in conditions:
            with facts.under(known):
                there = Condition(substitute(condition.expr, self.pinned), condition.signs)
                if (holds := facts.decide(there)) is False:
                    return None
                whole = [s for s in there.expr.free if _says_whole(there, s)]
            known = known if holds else known.with_integers(whole) if whole else known.given(there)
        return Region(known, self.pinned, (*self.path, *conditions)).solved()

    def solved(self) -> Region | None:
        """The same region, without the symbols that its linear equations fix."""
        with facts.under(self.known):
            values = next(filter(None, map(_fixed_by, self.known.conditions)), None)
        if values is None:
            return self
        try:
            known, on_open_edge = facts_at(self.known, values, frozenset())
        except BayesSymError:
            return None
        if on_open_edge:
            return None
        with facts.under(known):
            pinned = {symbol: substitute(value, values) for symbol, value in self.pinned.items()}
        return replace(self, known=known, pinned=pinned | values).solved()


def _says_whole(condition: Condition, symbol: Symbol) -> bool:
    return condition.signs == NIL and condition.expr.unit is (symbol.expr - floor(symbol.expr)).unit


def _fixed_by(condition: Condition) -> dict[Symbol, Expr]:
    """A continuous symbol is solved for first, so that no other is taken to be an integer."""
    integers = frozenset(symbol for symbol in condition.expr.free if facts.is_integer(symbol.expr))
    if condition.signs == NIL and (found := linear_solution(condition.expr, integers)):
        return {found[0]: found[1]}
    values = pinned_values(condition)
    return values if all(facts.is_integer(value) or not value.free for value in values.values()) else {}


def is_misstated(needed: Condition, stated: Iterable[Condition], given: Facts) -> bool:
    """Whether a claim has its own version of a condition that it omits: one in the same symbols, or a weaker one."""
    everywhere = Region(given)
    return any(
        own.expr.free == needed.expr.free or (everywhere.within(~own) and not everywhere.within(needed, ~own))
        for own in stated
    )


def unsettled(expr: Expr, region: Region, is_settled: Callable[[Expr], bool], room: int = DEEPEST) -> Iterator[Region]:
    """The parts of a region on which the normal form of an expression does not pass a test."""
    with facts.under(region.known):
        try:
            here = simplest(cancel_gammas(refine(substitute(expr, region.pinned))))
        except (PoleError, NotRealError):
            here = None
        if here is not None and is_settled(here):
            return
        open_tests = [t.expr for kink in (kinks(here) if here else ()) for t in tests(kink) if facts.decide(t) is None]
    if here is None or not open_tests or not room:
        yield region
        return
    for signs in (POSITIVE, NEGATIVE, NIL):
        if part := region.within(Condition(open_tests[0], signs)):
            yield from unsettled(here, part, is_settled, room - 1)
