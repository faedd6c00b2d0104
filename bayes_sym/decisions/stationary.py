"""The minimiser of a continuous expected loss in one decision: where its slope is zero, with a proof."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, leading
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, PI, ZERO, Expr, PoleError, Symbol, dummy, monomial
from bayes_sym.algebra.facts import Condition, positive
from bayes_sym.algebra.piecewise import conjuncts, indicator, kinks, maximum, minimum, tests, when
from bayes_sym.algebra.powers import NotRealError, exp, is_log
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE, times
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.trigonometry import in_terms_of, waves_in
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine import trace
from bayes_sym.engine.regions import Axis, project
from bayes_sym.errors import UndefinedError
from bayes_sym.results.setting import at, closure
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
    for value, needs in roots:
        with facts.assuming(*needs):
            inside = [at(closure(c), {d: value}) for c in stretch.conditions]
        conditions = [*needs, *inside]
        if not any(facts.decide(c) is False for c in (*conditions, *(at(c, {d: value}) for c in domain))):
            yield Candidate(value, tuple(c for c in conditions if not facts.decide(c)), stretch)


def stationary_point(objective: Objective, slope: Expr, finite: tuple[Condition, ...]) -> Expr:
    """The minimiser, given the slope and where it is `finite`. It raises `UnsolvedError` if that takes numerics."""
    d = objective.d
    if waves_in(slope, d):
        return _direction(objective, slope)
    open_ends = (*(c for c in objective.domain if not c.signs & NIL), *finite)
    with facts.assuming(*open_ends):
        stretches = list(_stretches(slope, d))
    with facts.under(facts.current().without(d)):
        candidates = [c for stretch in stretches for c in _candidates(stretch, d, open_ends)]
        if len(stretches) == 1 and not candidates and len(open_ends) == len(objective.domain) + len(finite):
            raise UndefinedError("the expected loss has no minimum: its derivative is never zero")
        if not candidates:
            raise UnsolvedError
        if len(candidates) == 1 and len(stretches) == 1:
            value = _only_root(objective, candidates[0], open_ends)
        elif objective.is_convex:
            value = _root_of_convex(objective, candidates)
        else:
            value = _between_monotone_stretches(objective, candidates, stretches)
        trace.require(*(at(condition, {d: value}) for condition in open_ends if condition in finite))
        return _clipped(objective, value, open_ends)


def _only_root(objective: Objective, candidate: Candidate, open_ends: tuple[Condition, ...]) -> Expr:
    d, slope = objective.d, candidate.stretch.slope
    trace.note("root", "It is zero only at", d.expr, candidate.value)
    with facts.assuming(*objective.domain):
        convex = objective.is_convex
    if not (convex and _is_coercive(objective)):
        trace.require(*candidate.conditions, *(at(condition, {d: candidate.value}) for condition in open_ends))
    facts.learn(*candidate.conditions)
    if convex:
        trace.note("minimum", "The loss is convex in the decision, so this is the minimum", None, None)
        return candidate.value
    with facts.assuming(*open_ends):
        poles = [b for b, power in slope.factors.items() if d in b.free and power.coefficient < 0]
        if not all(facts.decide(facts.nonzero(pole.expr)) for pole in poles):
            raise UnsolvedError
    _require_upward_crossing(slope, d, candidate.value, open_ends)
    return candidate.value


def _require_upward_crossing(slope: Expr, d: Symbol, root: Expr, around: tuple[Condition, ...]) -> None:
    try:
        with facts.assuming(*around):
            # Factors of one sign do not matter, and the rest is often plainly monotone.
            reduced = facts.current().reduced(positive(slope))
            bend = derivative(reduced.expr, d) * (1 if reduced.signs == POSITIVE else -1)
            signs = facts.sign(bend)
        bend = ONE if signs == POSITIVE else substitute(bend, {d: root})
    except (NoDerivativeError, PoleError, NotRealError):
        raise UnsolvedError from None
    if facts.is_negative(bend):
        raise UndefinedError("the expected loss has no minimum: its only stationary point is a maximum")
    if facts.decide(positive(bend)) is False or bend.delicate and not facts.is_positive(bend):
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


def _root_of_convex(objective: Objective, candidates: list[Candidate]) -> Expr:
    certain = [candidate for candidate in candidates if not candidate.conditions]
    *others, last = certain[:1] or sorted(
        candidates, key=lambda candidate: sum(len(c.expr.key) for c in candidate.conditions)
    )
    has_atoms = any(not part.axes or any(axis.discrete for axis in part.axes) for part in objective.law.parts)
    if not certain and (has_atoms or not _is_coercive(objective)):
        raise UnsolvedError
    value = last.value
    for candidate in others:
        value = when(positive(indicator(_simplest(candidate.conditions))), candidate.value, value)
    trace.note("root", "It is zero at", objective.d.expr, value)
    trace.note("minimum", "The loss is convex in the decision, so this is the minimum", None, None)
    return value


def _simplest(conditions: tuple[Condition, ...]) -> list[Condition]:
    """Conditions with log(u) > 0 written as u > 1."""
    found = []
    for condition in conditions:
        expr, signs = facts.current().reduced(condition)
        if all(term.unit.base is not None and is_log(term.unit.base) for term in polynomial.terms(expr)):
            expr = exp(expr) - 1
        found += conjuncts(Condition(expr, signs))
    return found


def _between_monotone_stretches(objective: Objective, candidates: list[Candidate], stretches: list[Stretch]) -> Expr:
    """One root, with the expected loss never rising before its stretch and never falling after it."""
    if len(candidates) > 1:
        raise UnsolvedError
    d, [(value, conditions, home)] = objective.d, candidates
    [(_, lo, hi)], _ = project([Axis(d)], home.conditions)
    for stretch in stretches:
        with facts.assuming(*stretch.conditions):
            before = lo is not None and facts.is_nonnegative(lo - d.expr)
            after = hi is not None and facts.is_nonnegative(d.expr - hi)
            wrong = times(facts.sign(stretch.slope), POSITIVE if before else NEGATIVE) & POSITIVE
        if stretch is not home and (wrong or not (before or after)):
            raise UnsolvedError
    trace.note("root", "It is zero at", d.expr, value)
    trace.require(*conditions)
    _require_upward_crossing(home.slope, d, value, (*objective.domain, *home.conditions))
    return value


def _clipped(objective: Objective, value: Expr, open_ends: tuple[Condition, ...]) -> Expr:
    """The nearest decision that is allowed: the expected loss only grows away from its minimum."""
    closed = [condition for condition in objective.domain if condition not in open_ends]
    [(_, lo, hi)], others = project([Axis(objective.d)], closed)
    if any(objective.d in condition.expr.free for condition in others):
        raise UnsolvedError
    value = value if lo is None else maximum(value, lo)
    return value if hi is None else minimum(value, hi)


def _direction(objective: Objective, slope: Expr) -> Expr:
    """A slope A sin d - B cos d is that of -R cos(d - φ), which is least at φ = atan2(B, A)."""
    d, c, s = objective.d, dummy("c"), dummy("s")
    plane = in_terms_of(slope, d, c.expr, s.expr)
    by_cosine = polynomial.linear(plane, c) if plane else None
    by_sine = polynomial.linear(by_cosine[0], s) if by_cosine else None
    if not by_cosine or not by_sine or by_sine[0] is not ZERO or (by_cosine[1].free | by_sine[1].free) & {d, c, s}:
        raise UnsolvedError
    across, along = -by_cosine[1], by_sine[1]
    shared = {base for base, power in along.factors.items() if across.factors.get(base) is power}
    common = along / along.without(*(b for b in shared if facts.is_nonnegative(monomial(1, {b: along.factors[b]}))))
    angle = functions.call(
        sp.atan2, across / common / abs(along.coefficient or 1), along / common / abs(along.coefficient or 1)
    )
    _, lo, hi = objective.box[0]
    if lo is not None and hi is not None and not facts.is_nonnegative(hi - lo - 2 * PI):
        raise UnsolvedError
    start = lo if lo is not None else -PI if hi is None else hi - 2 * PI
    trace.note("minimum", "The expected loss is a cosine wave in the decision, which is least at", d.expr, angle)
    return angle if start is -PI else angle + 2 * PI * functions.ceiling((start - angle) / (2 * PI))
