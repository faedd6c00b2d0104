"""Whether an integral or sum converges, from the behaviour of its body at the ends and poles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import SMALL, Leading, Place, UnknownOrderError, leading, strict_sign
from bayes_sym.algebra.expr import (
    ONE,
    PI,
    ZERO,
    Base,
    Call,
    DoubtfulPoleError,
    E,
    Expr,
    Oriented,
    PoleError,
    Sum,
    Symbol,
    dummy,
    monomial,
)
from bayes_sym.algebra.facts import Condition, positive
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, either, first_test, floors, when
from bayes_sym.algebra.powers import MINUS_ONE, NotRealError, absolute, exp, log, value_of
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import ANY, NIL
from bayes_sym.algebra.solving import Solution, UnsolvedError, linear_solution, pinned_values, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.problem import Problem

MOST_SPLITS = 4  # signs that are taken case by case
ALWAYS, NEVER = positive(ONE), positive(ZERO)


class UnboundedError(Exception):
    """A quantity is infinite `where` some conditions hold. Elsewhere it may fail in another way."""

    where: tuple[Condition, ...] = ()


class DivergentError(UnboundedError):
    """The body behaves like `behaviour` at `place`, or has a pole there if that is None.

    `signs` are the signs that the infinite parts may have, and `doubts` are conditions that would tell more of them.
    """

    def __init__(
        self, variable: Symbol, place: Place, behaviour: Expr | None, signs: int, doubts: Sequence[Condition] = ()
    ) -> None:
        self.variable, self.place, self.behaviour, self.signs, self.doubts = variable, place, behaviour, signs, doubts


def margin(term: Leading, place: Place) -> Expr:
    """What must be positive for a power to be integrable at a place."""
    return term.power + (-1 if place.point is None else 1)


def _converges(body: Expr, variable: Symbol, place: Place, splits: int = MOST_SPLITS) -> Condition | None:
    """Exactly when the body is integrable at a place; None if that cannot be told."""
    if body is ZERO:
        return ALWAYS
    plain, blocker = _without_ripples(body, variable), None
    for test in (_by_leading_term, _by_logarithm):
        try:
            return test(plain, variable, place)
        except UnknownOrderError as error:
            if error.blocker is not None and SMALL not in error.blocker.expr.free:
                blocker = error.blocker
    if blocker is None or not splits:
        return None
    # A sign takes two splits, and they count as one.
    is_last = facts.sign(blocker.expr) != ANY
    sides = []
    for side in (blocker, ~blocker):
        with facts.assuming(side), suppress(PoleError, NotRealError):  # the formula may not hold at a single value
            left = splits - (is_last or side is blocker)
            if (found := _converges(substitute(body, _pinned(side)), variable, place, left)) is None:
                return None
            sides.append(found)
    return _joined(blocker, *sides) if len(sides) == 2 else None


def _joined(test: Condition, then: Condition, otherwise: Condition) -> Condition:
    """The one condition where a test holds and the other elsewhere, without the test if either serves for both."""
    for side, own, other in ((test, then, otherwise), (~test, otherwise, then)):
        with facts.assuming(side):
            if refine(when(own, ONE)) is refine(when(other, ONE)):
                return other
    return positive(when(test, when(then, ONE), when(otherwise, ONE)))


def _by_logarithm(body: Expr, variable: Symbol, place: Place) -> Condition:
    """Where log|body| outruns the logarithm of the distance, its sign decides, whatever the lower terms are."""
    factors = body.split(variable)[1].factors.items()
    try:
        size = add(e * (ONE if b is E else log(absolute(value_of(b)))) for b, e in factors if b is not MINUS_ONE)
    except (PoleError, NotRealError):
        raise UnknownOrderError from None
    if size is ZERO:
        raise UnknownOrderError
    term, trend = leading(size, variable, place)
    if (trend or -strict_sign(term.power) or strict_sign(term.logs - 1)) <= 0:
        raise UnknownOrderError
    if not (side := strict_sign(term.coefficient)):
        raise UnknownOrderError
    return ALWAYS if side < 0 else NEVER


def _by_leading_term(body: Expr, variable: Symbol, place: Place) -> Condition | None:
    term, trend = leading(body, variable, place)
    room = margin(term, place)
    fine = (ALWAYS if trend < 0 else NEVER) if trend else positive(-term.logs - 1 if room is ZERO else room)
    if room is not ZERO and not trend and facts.decide(positive(-term.logs - 1)):
        fine = facts.nonnegative(room)
    if facts.decide(fine) or not _may_cancel(term.coefficient, body, variable):
        return fine
    if facts.decide(fine) is None:
        return either(fine, facts.zero(term.coefficient))
    return None if trace.holds(facts.zero(term.coefficient)) else fine


def _pinned(side: Condition) -> dict[Symbol, Expr]:
    """The values that a case fixes. Where log b is 0, b must be put in, or b^(1/t) would pass for growth."""
    base = side.expr.unit.base
    if isinstance(base, Call) and base.head is sp.log and facts.sign(side.expr) == NIL:
        return dict(filter(None, [linear_solution(base.args[0] - 1)]))
    return dict(pinned_values(side))


def _without_ripples(body: Expr, variable: Symbol) -> Expr:
    """The body without factors that stay between two positive bounds: 2 + sin g, exp(c cos g), q^(⌊g⌋ - g)."""
    for step in floors(body, variable):
        for base, power in body.factors.items():
            rate = polynomial.powers_of(power, step).get(1, ZERO)
            if variable not in base.free | rate.free and facts.is_positive(value_of(base)):
                body *= monomial(1, {base: rate * (step.args[0] - step.expr)})
    body = body.without(*(b for b, e in body.factors.items() if variable not in e.free and _is_ripple(b, variable)))
    exponent = body.factors.get(E, ZERO)
    if not (waves := polynomial.calls_in(exponent, sp.sin, sp.cos)):
        return body
    terms = polynomial.expand_in(exponent, variable)
    ripples = (
        key * weight
        for key, weight in terms.items()
        if key is not ONE and all(base in waves and polynomial.expandable_power(e) for base, e in key.factors.items())
    )
    return body / exp(add(ripples))


def _is_ripple(base: Base, variable: Symbol) -> bool:
    """Whether it is a polynomial in waves, such as 2 + sin g, that is positive at all of their heights."""
    waves = [wave for wave in polynomial.calls_in(base.expr, sp.sin, sp.cos) if variable in wave.free]
    if not waves or not isinstance(base, Sum):
        return False
    heights = {wave: dummy("h", real=True) for wave in waves}
    with facts.assuming(*(facts.nonnegative(1 + side * h.expr) for h in heights.values() for side in (1, -1))):
        level = substitute(value_of(base), {wave: h.expr for wave, h in heights.items()})
        is_polynomial = all(polynomial.coefficients(level, h) for h in heights.values())
        return variable not in level.free and is_polynomial and facts.is_positive(level)


def _may_cancel(coefficient: Expr, body: Expr, variable: Symbol) -> bool:
    """Whether the leading coefficient can vanish, for more than isolated values of outer variables."""
    own = coefficient / body.split(variable)[0]
    return bool(facts.sign(own) & NIL) and trace.Role.CONTINUOUS not in trace.current().roles_in(own)


def _zeros_of_a_wave(base: Base, variable: Symbol) -> list[Solution]:
    """Some of the zeros of a sine or a cosine, those nearest the origin."""
    if not isinstance(base, Call) or base.head not in (sp.sin, sp.cos):
        return []
    line, first = polynomial.linear(base.args[0], variable), PI / 2 if base.head is sp.cos else ZERO
    return [Solution((first + PI * k - line[0]) / line[1]) for k in range(-4, 5)] if line else []


def _poles(problem: Problem) -> Iterator[Expr]:
    """The points strictly inside the range at which a factor may be infinite."""
    for base, exponent in problem.body.factors.items():
        inner = base.inner if isinstance(base, Oriented) else base
        if (
            problem.variable not in base.free
            or facts.is_nonnegative(exponent)
            or facts.decide(facts.nonzero(inner.expr))
        ):
            continue
        try:
            roots = _zeros_of_a_wave(inner, problem.variable) or solve(inner.expr, problem.variable)
        except (UnsolvedError, PoleError, NotRealError):
            continue
        for root, conditions in roots:
            inside = (Condition(substitute(c.expr, {problem.variable: root}), c.signs) for c in _range(problem))
            if not conditions and all(map(facts.decide, inside)):
                yield root


def _range(problem: Problem) -> tuple[Condition, ...]:
    return problem.axis.within(problem.lo, problem.hi)


def _divergence(problem: Problem, places: Sequence[Place], behaviour: Expr | None) -> DivergentError:
    for case in reversed(polynomial.calls_in(problem.body, Choice)):
        if problem.variable not in case.free:  # a weight, or a rate such as c (1 - c), may be zero in some of its cases
            trace.holds(first_test(condition_of(case), choices_only=True))
    signs, doubts = 0, list[Condition]()
    for place in places:
        try:
            coefficient = leading(problem.body, problem.variable, place)[0].coefficient
            signs |= facts.sign(coefficient)
            doubts.append(positive(coefficient))
        except UnknownOrderError as error:
            doubts += filter(None, [error.blocker])
            with facts.assuming(*_range(problem)):
                signs |= facts.sign(problem.body)
    return DivergentError(problem.variable, places[0], behaviour, signs, doubts)


def _places(problem: Problem) -> list[Place]:
    with facts.assuming(*_range(problem)):
        poles = list(_poles(problem))
    if problem.discrete:
        for point in (*poles, problem.lo, problem.hi):
            try:
                if point is not None and facts.is_integer(point):
                    substitute(problem.body, {problem.variable: point})
            except PoleError as error:
                if isinstance(error, DoubtfulPoleError) and trace.holds(facts.nonnegative(error.exponent)):
                    continue
                place = Place(point, -1 if point is problem.hi else 1)
                raise _divergence(problem, [place], None) from None
        return [end for end in problem.ends if end.point is None]
    return [*problem.ends, *(Place(pole, side) for pole in poles for side in (1, -1))]


def _alternates_inside(body: Expr) -> bool:
    return any(MINUS_ONE in term.factors for base in body.factors if isinstance(base, Sum) for term in base.terms)


def conditions(problem: Problem) -> list[Condition | None]:
    """For each end and pole, when the problem converges there. It raises `DivergentError` if it never does."""
    body, variable = cancel_gammas(problem.body), problem.variable
    if problem.discrete and problem.lo is not None and problem.hi is None and _alternates_inside(body):
        # The even terms and the odd ones must each converge.
        with facts.assuming(*_range(problem)):
            halves = [substitute(body, {variable: 2 * problem.t + parity}) for parity in (0, 1)]
        if not any(map(_alternates_inside, halves)):
            return [condition for half in halves for condition in conditions(problem.of(half))]
    if problem.discrete:
        with facts.assuming(*_range(problem)):
            body = absolute(body) if not facts.has_one_sign(body) else body
    found = {place: _converges(body, variable, place) for place in _places(problem)}
    failing = []
    with facts.assuming():
        for place, fine in found.items():
            parts = [] if fine is None else conjuncts(Condition(refine(fine.expr), fine.signs))
            if any(facts.decide(part) is False for part in parts):
                failing.append(place)
            else:
                facts.learn(*parts)  # t^a is integrable at 0 or at ∞, but never at both
    if not failing:
        return list(found.values())
    try:
        behaviour = _in_terms_of(leading(body, variable, failing[0])[0], variable, failing[0])
    except UnknownOrderError:
        behaviour = body.split(variable)[1]
    raise _divergence(problem, failing, behaviour)


def _in_terms_of(term: Leading, variable: Symbol, place: Place) -> Expr:
    t = variable.expr
    distance = -place.side / t if place.point is None else (t - place.point) * place.side
    with facts.under(facts.current().without(variable).given(positive(distance), positive(1 - distance))):
        return distance**term.power * (-log(distance)) ** term.logs * exp(substitute(term.growth, {SMALL: distance}))


def widen(problem: Problem, start: int) -> None:
    """Replace the requirements since `start` by the exact ones, where a formula goes on analytically past them.

    Term by term an integral may need b > 2 while the whole needs b > 0; the formula then fails only at 1 and 2.
    """
    log_ = trace.current()
    own = log_.requirements[start:]
    exact = conditions(problem) if own else [None]
    if None in exact:
        return
    margins = [c for c in exact if c is not None and c.signs == ALWAYS.signs]
    kept: list[Condition] = []
    for condition in own:
        shifts = (_shift(condition, wider) for wider in margins if wider.expr.free == condition.expr.free)
        shift = min((k for k in shifts if k is not None), default=0)
        kept += [facts.nonzero(condition.expr + k) for k in range(shift)] if shift > 0 else [condition]
    log_.requirements[start:] = [c for c in (*exact, *kept) if c is not None and not facts.decide(c)]


def _shift(narrow: Condition, wide: Condition) -> int | None:
    """The k for which `narrow` + k > 0 says the same as `wide`."""
    if narrow.signs != wide.signs:
        return None
    moving = [condition.expr - polynomial.constant_term(condition.expr) for condition in (narrow, wide)]
    ratio = (moving[0] / moving[1]).number if ZERO not in moving else None
    return (wide.expr * ratio - narrow.expr).integer if ratio is not None and ratio > 0 else None
