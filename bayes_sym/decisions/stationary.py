"""The minimiser of a continuous expected loss in one decision: where its slope is zero, with a proof."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, leading, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.domains import is_surely_real
from bayes_sym.algebra.expr import ONE, PI, ZERO, Expr, PoleError, Symbol, dummy, monomial, product
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.piecewise import conjuncts, indicator, kinks, maximum, minimum, tests, when
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE, times
from bayes_sym.algebra.smoothness import divisors, poles
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.trigonometry import in_terms_of, waves_in
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine import deferred, trace
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.errors import EndlessFallError, UndefinedError
from bayes_sym.results.setting import at, closure, interior
from bayes_sym.results.steps import Label

MOST_STRETCHES = 24


class Stretch(NamedTuple):
    """Decisions at which the slope has one formula."""

    conditions: tuple[Condition, ...]
    slope: Expr


class Candidate(NamedTuple):
    value: Expr
    conditions: tuple[Condition, ...]
    stretch: Stretch


def slope_label(d: Symbol, order: str = "'") -> Label:
    return Label(f"ρ{order}(%s)", rf"\rho{order}(%s)", (d.expr,))


def _stretches(slope: Expr, d: Symbol, conditions: tuple[Condition, ...] = ()) -> Iterator[Stretch]:
    slope = refine(slope)
    undecided = [test for kink in kinks(slope) if d in kink.free for test in tests(kink) if facts.decide(test) is None]
    if not undecided:
        yield Stretch(conditions, slope)
    elif len(conditions) > MOST_STRETCHES // 4:
        raise UnsolvedError
    for side in (undecided[0], ~undecided[0]) if undecided else ():
        with facts.assuming(side):
            found = list(_stretches(slope, d, (*conditions, side)))
        yield from found


def _candidates(stretch: Stretch, d: Symbol, domain: tuple[Condition, ...]) -> Iterator[Candidate]:
    with facts.assuming(*domain, *stretch.conditions):
        roots = solve(stretch.slope, d)
    is_real = all(is_surely_real(value) for value, _ in roots)
    for value, needs in roots if is_real or _is_inhabited(stretch, d) else ():
        with facts.assuming(*needs):
            inside = [at(closure(c), {d: value}) for c in stretch.conditions]
        conditions = [*needs, *inside]
        if not any(facts.decide(c) is False for c in (*conditions, *(at(c, {d: value}) for c in domain))):
            yield Candidate(value, tuple(c for c in conditions if not facts.decide(c)), stretch)


def _is_inhabited(stretch: Stretch, d: Symbol) -> bool:
    """It is asked first, since a root that was found in an empty stretch may not even be real."""
    [(_, lo, hi)], others = project([Axis(d)], stretch.conditions)
    needs = [*(c for c in others if d not in c.expr.free), *([positive(hi - lo)] if lo and hi else [])]
    return all(map(trace.holds, needs))


def stationary_point(objective: Objective, slope: Expr, finite: tuple[Condition, ...]) -> Expr:
    """The minimiser, given the slope and where it is `finite`. It raises `UnsolvedError` if that takes numerics."""
    d = objective.d
    if waves_in(slope, d):
        return trough(slope, objective.box[0])
    closed = tuple(c for c in objective.domain if c.signs & NIL)
    if (ends := [*closed, *(c for c in finite if c.signs & NIL)]) and not objective.keeps_kinks:
        with facts.assuming(*finite, *map(interior, ends)):
            slope = slope if objective.is_convex else refine(slope)
            end = _downhill_end(slope, project([Axis(d)], (*objective.domain, *finite))[0][0])
        with facts.under(facts.current().without(d)):
            if end is not None and all(facts.decide(at(c, {d: end})) for c in (*objective.domain, *finite)):
                trace.note("minimum", "It has one sign, so the minimum is at the end", d.expr, end)
                return end
    if not closed:
        return _in_open_range(objective, slope, finite, is_whole=True)
    # The minimum is sought without the closed ends, as far as the nearest poles, and then brought within them.
    sides = [*(c for c in objective.domain if c not in closed), *objective.rims, *_sides_of_poles(slope, d)]
    wide = replace(objective, domain=tuple(dict.fromkeys(sides)))
    with facts.under(facts.current().without(d).given(*wide.domain)):
        value = _in_open_range(wide, slope, finite, is_whole=False)
    with facts.under(facts.current().without(d)):
        return _clipped(d, value, closed)


def _downhill_end(slope: Expr, limits: Limits) -> Expr | None:
    """The end towards which the expected loss never rises, if there is one."""
    ends = (end for end, side in ((limits.lo, 1), (limits.hi, -1)) if facts.is_nonnegative(slope * side))
    return None if poles(slope, limits.axis.variable) else next((end for end in ends if end is not None), None)


def _sides_of_poles(slope: Expr, d: Symbol) -> Iterator[Condition]:
    """The signs of the monotone divisors, where they are known."""
    for divisor in divisors(slope, d):
        with facts.under(facts.current().without(d)):
            is_monotone = not poles(divisor, d) and facts.has_one_sign(derivative(divisor, d))
        if is_monotone and (side := facts.sign(divisor)) in (POSITIVE, NEGATIVE):
            yield Condition(divisor, side)


def _in_open_range(objective: Objective, slope: Expr, finite: tuple[Condition, ...], is_whole: bool) -> Expr:
    """Unless the range `is_whole`, the expected loss must only grow away from the minimiser."""
    d, open_ends, is_convex = objective.d, (*objective.domain, *finite), objective.is_convex
    with facts.assuming(*open_ends):
        stretches = list(_stretches(slope, d))
    with facts.under(facts.current().without(d)):
        candidates = [c for stretch in stretches for c in _candidates(stretch, d, open_ends)]
        if len(stretches) == 1 and not candidates and is_whole:
            raise EndlessFallError("the expected loss has no minimum: its derivative is never zero")
        if len(stretches) > 1 and is_convex:
            candidates += _corners(objective, slope, stretches)
        elif objective.keeps_kinks:
            raise UnsolvedError
        if not candidates:
            raise UnsolvedError
        if not is_convex and (cuts := [pole for stretch in stretches for pole in _poles(stretch, d, open_ends)]):
            if len(stretches) > 1 or not is_whole or objective.domain:
                raise UnsolvedError
            return _compare_with_ends(objective, candidates, cuts)
        if len(candidates) == 1 and len(stretches) == 1:
            value = _only_root(objective, candidates[0], open_ends, is_whole)
        elif is_convex:
            rivals = (c for c in candidates if sum(other.stretch is c.stretch for other in candidates) > 1)
            if not all(_is_allowed(rival, d, open_ends) for rival in rivals):
                raise UnsolvedError  # of two roots of one formula, one lies where the loss is not convex
            value = _root_of_convex(objective, candidates)
        else:
            value = _between_monotone_stretches(objective, candidates, stretches)
        trace.require(*(at(condition, {d: value}) for condition in open_ends if condition in finite))
        return value


def numeric_root(objective: Objective, slope: Expr, finite: tuple[Condition, ...]) -> Expr:
    """Where a rising slope reaches zero. Stretches on which it is constant, outside the support, are left out."""
    d, region = objective.d, (*objective.domain, *finite)
    with suppress(UnsolvedError, PoleError, NotRealError), facts.assuming(*region):
        moving = [stretch for stretch in _stretches(slope, d) if d in stretch.slope.free]
        if len(moving) == 1 and not objective.keeps_kinks and not region and _is_coercive(objective):
            slope, region = moving[0].slope, moving[0].conditions
    [limits], _ = project([Axis(d)], region)
    with facts.assuming(*region):
        for side, end in ((-1, limits.hi), (1, limits.lo)):
            if end is None and facts.is_positive(slope * side):
                towards = "-∞" if side > 0 else "∞"
                raise EndlessFallError(f"the expected loss has no minimum: it keeps falling as {d.source} → {towards}")
    return deferred.root(slope, limits)


def _corners(objective: Objective, slope: Expr, stretches: list[Stretch]) -> Iterator[Candidate]:
    """The decisions at which the slope may jump across zero."""
    d = objective.d
    if not objective.keeps_kinks:
        return
    if any(axis.discrete for part in objective.law.parts for axis in part.axes):
        raise UnsolvedError
    edges = {root.value: s for s in stretches for condition in s.conditions for root in solve(condition.expr, d)}
    for edge, stretch in edges.items():
        try:
            right, left = (limit(slope, d, Place(edge, side)) for side in (1, -1))
        except UnknownOrderError:
            raise UnsolvedError from None
        if right is None or left is None:
            raise UnsolvedError
        conditions = (nonnegative(right), nonnegative(-left))
        if right is not left and not any(facts.decide(condition) is False for condition in conditions):
            yield Candidate(edge, tuple(c for c in conditions if not facts.decide(c)), stretch)


def _only_root(objective: Objective, candidate: Candidate, open_ends: tuple[Condition, ...], is_whole: bool) -> Expr:
    d, slope, convex = objective.d, candidate.stretch.slope, objective.is_convex
    trace.note("root", "It is zero only at", d.expr, candidate.value)
    if not (convex and _is_coercive(objective)):
        trace.require(*candidate.conditions, *(at(condition, {d: candidate.value}) for condition in open_ends))
    facts.learn(*candidate.conditions)
    if convex:
        trace.note("minimum", "The loss is convex in the decision, so this is the minimum", None, None)
        return candidate.value
    try:
        _require_upward_crossing(slope, d, candidate.value, open_ends)
    except UndefinedError:
        if not is_whole:
            raise UnsolvedError from None  # the minimum may be at a closed end
        raise
    return candidate.value


def _poles(stretch: Stretch, d: Symbol, around: tuple[Condition, ...]) -> list[Expr]:
    with facts.assuming(*around, *stretch.conditions):
        return [root.value for divisor in poles(stretch.slope, d) for root in solve(divisor, d)]


def _compare_with_ends(objective: Objective, candidates: list[Candidate], cuts: list[Expr]) -> Expr:
    """Where poles cut the range, the only stationary point must beat each end of each part."""
    d, (_, lo, hi), root = objective.d, objective.box[0], candidates[0].value
    expected = objective.mean(objective.loss)
    excess = expected - substitute(expected, {d: root})
    for place in (Place(lo, 1), Place(hi, -1), *(Place(pole, side) for pole in cuts for side in (1, -1))):
        try:
            term = leading(excess, d, place)[0]
        except UnknownOrderError:
            raise UnsolvedError from None
        if facts.is_negative(term.coefficient) and facts.is_negative(term.power):
            raise UndefinedError(
                f"the expected loss is unbounded below: restrict the decision, as with assume=[{d.source} > 0]"
            )
        if not facts.is_positive(term.coefficient):
            raise UnsolvedError
    if len(candidates) > 1 or candidates[0].conditions:
        raise UnsolvedError
    trace.note(
        "minimum", "The expected loss is greater at each end and pole than at its one stationary point", d.expr, root
    )
    return root


def _require_upward_crossing(slope: Expr, d: Symbol, root: Expr, around: tuple[Condition, ...]) -> None:
    try:
        with facts.assuming(*around):
            # Factors of one sign do not matter, and the rest is often plainly monotone.
            bend = derivative(facts.current().signed(slope), d)
            signs = facts.sign(bend)
        bend = ONE if signs == POSITIVE else substitute(bend, {d: root})
    except (NoDerivativeError, PoleError, NotRealError):
        raise UnsolvedError from None
    if facts.is_negative(bend):
        raise EndlessFallError("the expected loss has no minimum: its only stationary point is a maximum")
    if facts.decide(positive(bend)) is False or (bend.delicate and not facts.is_positive(bend)):
        raise UnsolvedError
    trace.require(positive(bend))
    trace.note("minimum", "The derivative changes there from negative to positive, so this is the minimum", None, None)


def _is_coercive(objective: Objective) -> bool:
    """Whether the loss falls at the lowest decisions and rises at the highest, so that a convex one has a minimum."""
    _, lo, hi = objective.box[0]
    try:
        with objective.on_support():
            ends = [leading(objective.slope, objective.d, Place(*end))[0] for end in ((lo, 1), (hi, -1))]
            return [facts.sign(term.coefficient) for term in ends] == [NEGATIVE, POSITIVE]
    except UnknownOrderError:
        return False


def _is_allowed(candidate: Candidate, d: Symbol, open_ends: tuple[Condition, ...]) -> bool:
    with facts.assuming(*candidate.conditions):
        return all(facts.decide(at(condition, {d: candidate.value})) for condition in open_ends)


def _root_of_convex(objective: Objective, candidates: list[Candidate]) -> Expr:
    certain = [candidate for candidate in candidates if not candidate.conditions]
    *others, last = certain[:1] or sorted(
        candidates, key=lambda candidate: sum(len(c.expr.key) for c in candidate.conditions)
    )
    if not certain and not _is_coercive(objective):
        raise UnsolvedError
    value = last.value
    for candidate in others:
        value = when(
            positive(indicator(c for need in candidate.conditions for c in conjuncts(need))), candidate.value, value
        )
    trace.note("root", "It is zero at", objective.d.expr, value)
    trace.note("minimum", "The loss is convex in the decision, so this is the minimum", None, None)
    return value


def _has_one_sign(stretch: Stretch) -> bool:
    with facts.assuming(*stretch.conditions):
        return facts.has_one_sign(stretch.slope)


def _between_monotone_stretches(objective: Objective, candidates: list[Candidate], stretches: list[Stretch]) -> Expr:
    """One root, with the expected loss never rising before its stretch and never falling after it."""
    candidates = [candidate for candidate in candidates if not _has_one_sign(candidate.stretch)]
    if len(candidates) != 1:
        raise UnsolvedError
    d, [(value, conditions, home)] = objective.d, candidates
    [(_, lo, hi)], _ = project([Axis(d)], home.conditions)
    for stretch in stretches:
        with facts.assuming(*stretch.conditions):
            before = lo is not None and facts.is_nonnegative(lo - d.expr)
            after = hi is not None and facts.is_nonnegative(d.expr - hi)
            wrong = times(facts.sign(stretch.slope), POSITIVE if before else NEGATIVE) & POSITIVE
        if stretch is not home and stretch.slope is not ZERO and (wrong or not (before or after)):
            raise UnsolvedError
    trace.note("root", "It is zero at", d.expr, value)
    trace.require(*conditions)
    _require_upward_crossing(home.slope, d, value, (*objective.domain, *home.conditions))
    return value


def _clipped(d: Symbol, value: Expr, closed: tuple[Condition, ...]) -> Expr:
    """The nearest decision that is allowed: the expected loss only grows away from its minimum."""
    [(_, lo, hi)], others = project([Axis(d)], closed)
    if any(d in condition.expr.free for condition in others):
        raise UnsolvedError
    value = value if lo is None else maximum(value, lo)
    return value if hi is None else minimum(value, hi)


def trough(slope: Expr, limits: Limits, subject: str = "expected loss") -> Expr:
    """A slope A sin d - B cos d is that of -R cos(d - φ), which is least at φ = atan2(B, A)."""
    ((d, _), lo, hi), c, s = limits, dummy("c"), dummy("s")
    plane = in_terms_of(slope, d, c.expr, s.expr)
    by_cosine = polynomial.linear(plane, c) if plane else None
    by_sine = polynomial.linear(by_cosine[0], s) if by_cosine else None
    if not by_cosine or not by_sine or by_sine[0] is not ZERO or (by_cosine[1].free | by_sine[1].free) & {d, c, s}:
        raise UnsolvedError
    across, along = -by_cosine[1], by_sine[1]
    shared = {base for base, power in along.factors.items() if across.factors.get(base) is power}
    factors = (monomial(1, {base: along.factors[base]}) for base in shared)
    common = product(filter(facts.is_nonnegative, factors)) * (along.coefficient or 1)
    common *= -1 if common.coefficient < 0 else 1
    angle = functions.call(sp.atan2, across / common, along / common)
    if lo is not None and hi is not None and not facts.is_nonnegative(hi - lo - 2 * PI):
        raise UnsolvedError
    start = lo if lo is not None else -PI if hi is None else hi - 2 * PI
    trace.note("minimum", f"The slope of the {subject} is a sine wave, so the best angle is", d.expr, angle)
    return angle if start is -PI else angle + 2 * PI * functions.ceiling((start - angle) / (2 * PI))
