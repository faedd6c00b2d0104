"""The highest point along one axis, as a function of the others, and the profile that it leaves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place
from bayes_sym.algebra.calculus import log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, E, Expr, Oriented, Sum, Symbol, dummy
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.indexed import ITEM
from bayes_sym.algebra.piecewise import (
    floors,
    in_turn,
    kinks,
    maximum,
    minimum,
)
from bayes_sym.algebra.powers import exp, inside_bars, is_absolute
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.smoothness import poles
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.statistics import SUM, Aggregate, Statistic, median
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.candidates import last_rise
from bayes_sym.decisions.regions import edge_points, smooth_ranges
from bayes_sym.engine import trace
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.engine.totals import is_open
from bayes_sym.laws.parts import Part
from bayes_sym.results.steps import Label, formula
from bayes_sym.summaries.heights import Candidate, Subject, highest
from bayes_sym.summaries.peaks import NO_FORMULA, Curve

MOST_RETRIES = 10
MOST_POLES = 3


def moving_factor(weight: Expr, variables: Sequence[Symbol]) -> Expr:
    """The factors of a positive weight that have the variables, with the sign that makes them positive."""
    constant, moving = weight.split(*variables)
    if facts.has_one_sign(moving):
        return moving if facts.is_nonnegative(moving) else -moving
    return moving if facts.is_nonnegative(constant) else -moving if facts.is_nonnegative(-constant) else weight


def kernel_of(part: Part) -> Part:
    """The part without the factors that are free of its axes."""
    with facts.under(part.inside(facts.current())):
        variables = [axis.variable for axis in part.axes]
        kernel = cancel_gammas(moving_factor(part.weight, variables))
        for key, coefficient in polynomial.expand_in(kernel.factors.get(E, ZERO), *variables).items():
            if coefficient.free and facts.decide(facts.zero(coefficient)):  # in the case at hand
                kernel /= exp(key * coefficient)
        return replace(part, weight=kernel)


def maximised_out_by_cases(part: Part, axis: Axis, subject: Subject, clip: bool) -> tuple[Expr, Part]:
    """Maximise out one axis. The answer may go by cases in other symbols, but not in the other axes."""
    variables = [each.variable for each in part.axes]
    roles = {v: trace.Role.CONTINUOUS for v, discrete in part.axes if not discrete and v is not axis.variable}
    for _ in range(MOST_RETRIES):
        try:
            with trace.attempt(), trace.playing(roles):
                return _maximised_out(part, axis, subject, clip)
        except trace.UndecidedError as undecided:
            with facts.under(part.inside(facts.current())):
                condition = facts.current().reduced(undecided.condition)
        if not condition.expr.free.isdisjoint(variables):
            break
        if is_absolute(bars := condition.expr.base) and bars is not None and condition.signs == POSITIVE:
            condition = facts.nonzero(inside_bars(bars))
        facts.learn(condition if trace.holds(condition) else ~condition)
    raise UnsolvedError


def _maximised_out(part: Part, axis: Axis, subject: Subject, clip: bool) -> tuple[Expr, Part]:
    """The best value of an axis, as a function of the others, and the part at that value.

    If it may `clip` that function to the axis's range, the part has kinks.
    """
    t, others = axis.variable, tuple(each for each in part.axes if each != axis)
    elsewhere = [c for c in part.constraints if t not in c.expr.free]
    with facts.under(Part(ONE, part.axes, tuple(elsewhere)).inside(facts.current())):
        mine = in_turn([c for c in part.constraints if c not in elsewhere], shortest_first=True)
        [limits], left = project([axis], mine)
        is_interval = all(t not in c.expr.free for c in left)
        if others and not is_interval:
            raise UnsolvedError
        gaps = [c for c in left if t not in c.expr.free]
        outer = [c for c in gaps if any(each.variable in c.expr.free for each in others)]
        if not all(trace.holds(gap) for gap in gaps if gap not in outer):
            raise subject.impossible()
        facts.learn(*gaps, *(mine if is_interval else ()))
        if not others:
            _require_real(part.weight, limits)
        if axis.discrete:
            if not is_interval:
                raise UnsolvedError
            best = last_rise(part.weight, limits, through_ties=subject.bounded)
            if not others:
                return best, Part(ONE)
            if best not in limits[1:]:
                raise UnsolvedError
            return best, Part(substitute(part.weight, {t: best}), others, (*elsewhere, *outer))
        if (middle := _median(part.weight, limits, subject) if is_interval else None) is not None:
            return middle, Part(substitute(part.weight, {t: middle}), others, (*elsewhere, *outer))
        if not others:
            best = _along(part.weight, limits, None if is_interval else mine, subject)
            if subject.bounded and best not in limits[1:] and not is_open(best):
                _require_finite(part.weight, t, best, subject)
            return best, Part(ONE)
        if t not in part.weight.free and any(each.variable in c.expr.free for c in mine for each in others):
            raise UnsolvedError  # level along this axis, but its range may be a point at the best of the others
        curve = Curve(part.weight, limits, subject, clip)
        if is_open(best := curve.peak()) or (profile := curve.height(best)) is None:
            raise UnsolvedError
        if subject.bounded:
            _require_finite(part.weight, t, best, subject, [each.variable for each in others])
        rest = Part(profile, others, (*elsewhere, *outer))
    if profile.free.isdisjoint(each.variable for each in others):
        return best, rest
    name = Label(f"{subject.letter}*(%s)", rf"{subject.letter}^*(%s)", ([each.variable.expr for each in others],))
    with facts.under(rest.inside(facts.current())):
        trace.note("profile", "Put that in, which leaves the profile", name, kernel_of(rest).weight, "∝")
    return best, rest


def _require_real(kernel: Expr, limits: Limits) -> None:
    """A line under a root must not be negative at an end whose place is unknown."""
    t = limits.axis.variable
    for base in (base.expr for base, power in kernel.factors.items() if t in base.free and not facts.is_integer(power)):
        if not facts.is_nonnegative(base) and polynomial.linear(base, t):
            at_ends = (nonnegative(substitute(base, {t: end})) for end in limits[1:] if end is not None)
            trace.require(*(need for need in at_ends if facts.decide(need) is None))


def _median(kernel: Expr, limits: Limits, subject: Subject) -> Expr | None:
    """The median, if the kernel falls as Σ|t - x_i| grows. It is the only peak if the middle two values are equal."""
    t, total = limits.axis.variable, dummy("D", positive=True)
    sums = [call for call in polynomial.calls_in(kernel, Aggregate) if t in call.free]
    if len(sums) != 1 or not isinstance(whole := sums[0].args[0].base, Statistic) or whole.kind is not SUM:
        return None
    outer, bars = substitute(kernel, {sums[0]: total.expr}), whole.at(ITEM.expr).base
    line = polynomial.linear(inside_bars(bars), t) if bars is not None and is_absolute(bars) else None
    if line is None or line[1].number is None or t in outer.free or not facts.is_negative(log_derivative(outer, total)):
        return None
    low, high = median(-line[0] / line[1], ITEM, whole.span)
    if facts.decide(facts.zero(high - low)) is False:
        raise subject.missing("is level between the middle two observations", single=True)
    trace.require(facts.zero(high - low))
    best = maximum((low + high) / 2, *filter(None, [limits.lo]))
    trace.note("mode", "A sum of distances is least at the median", t.expr, (low + high) / 2)
    return minimum(best, *filter(None, [limits.hi]))


def _require_finite(kernel: Expr, t: Symbol, best: Expr, subject: Subject, others: Sequence[Symbol] = ()) -> None:
    """No divisor may vanish at the best point, whatever the `others` are."""
    for base, power in kernel.factors.items():
        if isinstance(base, Sum | Oriented | Symbol) and t in base.free and facts.is_negative(power):
            if not facts.is_positive(base.expr):
                if not trace.holds(facts.nonzero(substitute(base.expr, {t: best}).split(*others)[0])):
                    raise subject.unbounded(f"as {t.source} → {formula(best, as_latex=False)}")


def _along(kernel: Expr, limits: Limits, awkward: list[Condition] | None, subject: Subject) -> Expr:
    """The highest point in one variable. With kinks, poles or `awkward` constraints, each smooth range has a say."""
    t, region = limits.axis.variable, awkward or limits.axis.within(limits.lo, limits.hi)
    is_numeric = kernel.free.union(*(c.expr.free for c in region)) == {t}
    cuts = poles(kernel, t, inner=not is_numeric)
    cuts = cuts if len(cuts) <= (MOST_POLES if is_numeric else 1) else []  # or their order makes too many cases
    try:
        with trace.attempt():
            curve = Curve(kernel, limits, subject, clip=True)
            if awkward is None:
                return curve.peak()
    except NO_FORMULA:
        is_stepped = not subject.bounded and floors(kernel)  # a closed end may be a step alone
        if not kinks(kernel, t) and not cuts and not is_stepped:
            raise
    sides = product(*((positive(pole), positive(-pole)) for pole in cuts))
    ranges = [each for side in sides for each in smooth_ranges(kernel, limits.axis, (*region, *side))]
    curves = [Curve(body, span, subject, clip=True) for body, span in ranges]
    points = [point for point, is_allowed in edge_points(t, awkward or ()).items() if is_allowed]
    single = [point for point in points if not any(point in span[1:] for _, span in ranges)]
    if not curves and not single:
        raise subject.impossible()
    if len(curves) == 1 and not single:
        return curves[0].peak()
    try:
        offers = {candidate: curve for curve in curves for candidate in curve.candidates()}
    except NO_FORMULA:
        if not is_numeric or not (offers := {end: curve for curve in curves for end in curve.infinite_ends()}):
            raise
    best = highest([*offers, *(Candidate(Place(p, 0), substitute(kernel, {t: p})) for p in single)], subject)
    point, side = best.place
    if point is None or (side and (best.height is None or point in limits[1:])):
        return offers[best].end(-side)
    trace.note("mode", "Of the stationary points, kinks and ends, the highest is", t.expr, point)
    return point
