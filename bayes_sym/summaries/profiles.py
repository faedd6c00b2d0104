"""The highest point over a region: variables are maximised out one by one, and what is left is a search."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import product

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place
from bayes_sym.algebra.calculus import derivative, log_derivative
from bayes_sym.algebra.expr import HALF, ONE, ZERO, E, Expr, Oriented, Sum, Symbol, dummy
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.indexed import ITEM
from bayes_sym.algebra.matrices import solve_linear
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, indicator, kinks, maximum, minimum, tests
from bayes_sym.algebra.powers import exp, inside_bars, is_absolute, log, value_of
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.statistics import SUM, Aggregate, Statistic, median
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.decisions.candidates import last_rise
from bayes_sym.decisions.regions import edge_points, smooth_ranges
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import argmin
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.parts import Part
from bayes_sym.numerics import evaluate
from bayes_sym.results.setting import described
from bayes_sym.results.steps import Label, formula
from bayes_sym.summaries.heights import Candidate, Subject, exceeds, highest
from bayes_sym.summaries.peaks import NO_FORMULA, Curve

Point = dict[Symbol, Expr]
Settle = Callable[[Part, Point], Point]  # what becomes of a search for the highest point of a part
MOST_RETRIES = 10
MOST_LISTED = 500  # values of a whole number, for each of which the other variables are maximised out
COMPARED_DIGITS = 40
IMPOSSIBLE = "is zero throughout, so the data are impossible"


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


def summit(part: Part, subject: Subject, settle: Settle) -> Point:
    """The value of each axis at which the part's weight is greatest. It runs inside a derivation."""
    if not part.axes:
        return {}
    if (part := _in_one_case(part)).weight is ZERO:
        raise subject.missing(IMPOSSIBLE)
    if top := _on_an_equation(part, subject, settle):
        return top
    part = kernel_of(part)
    if found := _on_a_simplex(part, subject):
        axes = tuple(axis for axis in part.axes if axis.variable not in found)
        region = tuple(c for c in part.constraints if c.expr.free.isdisjoint(found))
        return found | summit(Part(part.weight.split(*found)[0], axes, region), subject, settle)
    counts = [axis for axis in part.axes if axis.discrete]
    jumps = [axis for axis in counts if kinks(part.weight, axis.variable)]
    if jumps and (top := _listed(part, jumps[0], subject, settle)):
        return top
    innermost_first = part.axes[::-1]
    order = sorted(innermost_first, key=lambda axis: (axis.discrete, _entanglement(part.weight, axis)))
    for clip, axis in product((False, True) if len(order) == 2 else (False,), order):
        try:
            with trace.attempt():
                best, rest = _patiently(part, axis, subject, clip)
                if is_open(best):
                    return settle(part, {axis.variable: best})
                found = summit(rest, subject, settle)
                return {**found, axis.variable: refine(substitute(best, found))}
        except NO_FORMULA:
            continue
    if counts and not jumps and (top := _listed(part, counts[0], subject, settle)):
        return top
    trace.note("search", f"The {subject.answer} has no closed form, so it is left to a numerical search", None, None)
    return settle(part, searched(part))


def is_curved(condition: Condition, variables: Sequence[Symbol]) -> bool:
    """Whether a condition is not linear in some variables."""
    lines = (polynomial.linear(condition.expr, variable) for variable in variables if variable in condition.expr.free)
    return any(line is None or not line[1].free.isdisjoint(variables) for line in lines)


def _on_an_equation(part: Part, subject: Subject, settle: Settle) -> Point | None:
    """The best of the peaks on each branch of an equation between several axes."""
    variables = [axis.variable for axis in part.axes]
    for equation in (c for c in part.constraints if c.signs == NIL and len(variables) > 1):
        rest = replace(part, constraints=tuple(c for c in part.constraints if c != equation))
        with facts.under(rest.inside(facts.current())):
            factors = facts.current().reduced(equation).expr.factors
        if factors and all(map(facts.is_positive, factors.values())):
            branches = [_branches(rest, base.expr) for base in factors]
            if None not in branches:
                return _best_piece([piece for each in branches for piece in each or ()], subject, settle)
    return None


def _branches(part: Part, equation: Expr) -> list[tuple[Point, Part]] | None:
    """Each solution of `equation = 0` for a continuous axis, with the part there."""
    for t in (t for t, discrete in part.axes[::-1] if not discrete and t in equation.free):
        with suppress(*NO_FORMULA):
            with facts.under(part.inside(facts.current())):
                roots = solve(equation, t)
                divisors = (polynomial.fraction(e)[1] for r, needs in roots for e in (r, *(c.expr for c in needs)))
                if not all(facts.decide(facts.nonzero(base.expr)) for each in divisors for base in each.factors):
                    continue  # it may have further solutions where they vanish
            rest, pieces = replace(part, axes=tuple(axis for axis in part.axes if axis.variable is not t)), []
            for value, conditions in roots:
                needs = _plain(list(conditions))
                with facts.assuming(*needs):
                    there = rest.with_values({t: value})
                pieces.append(({t: value}, replace(there, constraints=(*there.constraints, *needs))))
            return pieces
    return None


def _listed(part: Part, count: Axis, subject: Subject, settle: Settle) -> Point | None:
    """The best of the peaks at each value of a whole number, such as a change point, once the rest are numbers."""
    k, others = count.variable, tuple(axis for axis in part.axes if axis != count)
    if not others or not part.free <= {axis.variable for axis in part.axes}:
        return None
    [(_, lo, hi), *_], _ = project([count, *others], part.constraints)
    ends = [end or _level_from(part, k, side) for side, end in ((-1, lo), (1, hi))]
    if (first := ends[0]) is None or (last := ends[1]) is None:
        return None
    first, last = (first if lo else minimum(first, last - 1)), (last if hi else maximum(last, first + 1))
    if (length := (last - first).integer) is None or length > MOST_LISTED:
        return None
    values = [first + step for step in range(length + 1)]
    best = _best_piece([({k: v}, replace(part, axes=others).with_values({k: v})) for v in values], subject, settle)
    if (lo is None and best[k] is first) or (hi is None and best[k] is last):
        raise subject.missing(f"is constant in {k.source} beyond {formula(best[k], as_latex=False)}", single=True)
    trace.note("mode", "Of the peaks for each whole number, the highest is at", k.expr, best[k])
    return best


def _level_from(part: Part, k: Symbol, side: int) -> Expr | None:
    """A whole number past the last jump on one side, if nothing changes with k from there on."""
    lines = [polynomial.linear(test.expr, k) for kink in kinks(part.weight, k) for test in tests(kink)]
    lines += [polynomial.linear(c.expr, k) for c in part.constraints if k in c.expr.free]
    jumps = [-line[0] / line[1] * side for line in lines if line]
    if not jumps or len(jumps) < len(lines) or any(jump.free for jump in jumps):
        return None
    start = (floor(reduce(maximum, jumps)) + 1) * side
    with facts.assuming(nonnegative((k.expr - start) * side)):
        return None if k in refine(part.weight).free else start


def _best_piece(pieces: Sequence[tuple[Point, Part]], subject: Subject, settle: Settle) -> Point:
    """The highest point of some parts, on each of which some further variables have given values.

    That one of them has no single peak matters only if it is the highest.
    """
    peaks, start = list[tuple[Point, Expr, list[Symbol]]](), trace.current().mark()
    for fixed, piece in pieces:
        variables = [axis.variable for axis in piece.axes]
        outer = [c for c in piece.constraints if c.expr.free.isdisjoint(variables)]
        if piece.weight is ZERO or not all(map(trace.holds, outer)):
            continue
        inner = tuple(c for c in piece.constraints if c not in outer)
        linked = piece.weight.free.union(*(c.expr.free for c in inner if len(c.expr.free) > 1 or c.signs == NIL))
        idle = [variable for variable in variables if variable not in linked]
        axes = tuple(axis for axis in piece.axes if axis.variable not in idle)
        ranges = [c for c in inner if not c.expr.free.isdisjoint(idle)]
        gaps = project([axis for axis in piece.axes if axis not in axes], ranges)[1]
        if any(facts.decide(gap) is False for gap in gaps):
            continue
        try:
            top = summit(Part(piece.weight, axes, tuple(c for c in inner if c not in ranges)), subject, settle)
        except UndefinedError as error:
            if IMPOSSIBLE in str(error):
                continue
            if len(pieces) == 1 or ("is unbounded" in str(error) and subject.bounded):
                raise
            raise ModelError(
                f"where {described(fixed, fixed)} the {subject.noun} has no single peak to compare: narrow the range"
            ) from error
        point = {variable: substitute(value, top) for variable, value in fixed.items()} | top
        peaks.append((point, substitute(piece.weight, top) if len(pieces) > 1 else ONE, idle))
    if not peaks:
        raise subject.missing(IMPOSSIBLE)
    if len(pieces) > 1:
        del trace.current().lines[start[2] :]
        if any(is_open(height) and height.free for _, height, _ in peaks):
            raise ModelError(f"the branches of an equation have no formula for their {subject.answer}: give the data")
    best = [peaks[0]]
    for peak in peaks[1:]:
        if _is_above(peak[1], best[0][1]):
            best = [peak]
        elif not _is_above(best[0][1], peak[1]):
            best.append(peak)
    for variable in (variable for *_, idle in best for variable in idle):
        raise subject.missing(f"is constant in {variable.source}", single=True)
    for (other, _, _), (variable, value) in product(best[1:], best[0][0].items()):
        if _is_above(value, other[variable]) or _is_above(other[variable], value):
            where = f"{variable.source} = {formula(value, False)} and {formula(other[variable], False)}"
            raise subject.missing(f"is equally high at {where}", single=True)
    return best[0][0]


def _is_above(first: Expr, second: Expr) -> bool:
    """Whether one value exceeds another. Numbers that are left to searches are compared by their digits."""
    if first.free or second.free or not (is_open(first) or is_open(second)):
        return exceeds(first, second)
    one, other = (evaluate(to_sympy(each), COMPARED_DIGITS) for each in (first, second))
    return bool(one - other > abs(one) / 10 ** (COMPARED_DIGITS - 5))


def _in_one_case(part: Part) -> Part:
    """The part without those choices between functions of its axes that only other symbols decide."""
    variables = [axis.variable for axis in part.axes]
    for choice in polynomial.calls_in(part.weight, Choice):
        if choice.args[0].free.isdisjoint(variables) and not choice.free.isdisjoint(variables):
            branch = choice.args[1 if trace.holds(condition_of(choice)) else 2]
            return _in_one_case(replace(part, weight=substitute(part.weight, {choice: branch})))
    return part


def _entanglement(kernel: Expr, axis: Axis) -> int:
    return sum(axis.variable in base.free | power.free for base, power in kernel.factors.items())


def _patiently(part: Part, axis: Axis, subject: Subject, clip: bool) -> tuple[Expr, Part]:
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
        mine = _plain([c for c in part.constraints if c not in elsewhere])
        [limits], left = project([axis], mine)
        is_interval = all(t not in c.expr.free for c in left)
        if others and not is_interval:
            raise UnsolvedError
        gaps = [c for c in left if t not in c.expr.free]
        outer = [c for c in gaps if any(each.variable in c.expr.free for each in others)]
        if not all(trace.holds(gap) for gap in gaps if gap not in outer):
            raise subject.missing(IMPOSSIBLE)
        facts.learn(*gaps, *(mine if is_interval else ()))
        if axis.discrete:
            if others or not is_interval:
                raise UnsolvedError
            return last_rise(part.weight, limits, through_ties=subject.bounded), Part(ONE)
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
        if isinstance(base, Sum | Oriented) and t in base.free and facts.is_negative(power):
            if not facts.is_positive(base.expr):
                if not trace.holds(facts.nonzero(substitute(base.expr, {t: best}).split(*others)[0])):
                    raise subject.missing(f"is unbounded as {t.source} → {formula(best, as_latex=False)}")


def _plain(conditions: list[Condition]) -> list[Condition]:
    """The conditions, each simplified by the shorter ones: 1/t > x is 1 > t x, where t > 0."""
    found: list[Condition] = []
    for condition in sorted(conditions, key=lambda condition: len(condition.expr.key)):
        with facts.assuming(*found):
            found += conjuncts(condition)
    return found


def _along(kernel: Expr, limits: Limits, awkward: list[Condition] | None, subject: Subject) -> Expr:
    """The highest point in one variable. With kinks, or `awkward` constraints, each smooth range offers candidates."""
    try:
        with trace.attempt():
            curve = Curve(kernel, limits, subject, clip=True)
            if awkward is None:
                return curve.peak()
    except NO_FORMULA:
        if not kinks(kernel, limits.axis.variable) or limits.axis.variable not in kernel.free:
            raise
    ranges = smooth_ranges(kernel, limits.axis, awkward or limits.axis.within(limits.lo, limits.hi))
    curves = [Curve(body, span, subject, clip=True) for body, span in ranges]
    t = limits.axis.variable
    points = [point for point, is_allowed in edge_points(t, awkward or ()).items() if is_allowed]
    single = [point for point in points if not any(point in span[1:] for _, span in ranges)]
    if not curves and not single:
        raise subject.missing(IMPOSSIBLE)
    if len(curves) == 1 and not single:
        return curves[0].peak()
    offers = {candidate: curve for curve in curves for candidate in curve.candidates()}
    best = highest([*offers, *(Candidate(Place(p, 0), substitute(kernel, {t: p})) for p in single)], subject)
    point, side = best.place
    if point is None or (side and (best.height is None or point in limits[1:])):
        return offers[best].end(-side)
    trace.note("mode", "Of the stationary points, kinks and ends, the highest is", t.expr, point)
    return point


def _on_a_simplex(part: Part, subject: Subject) -> Point | None:
    """A product of powers of positive shares with a fixed sum is greatest where the shares are as the powers."""
    variables = {axis.variable for axis in part.axes if not axis.discrete}
    for widest in part.constraints:
        group = sorted(widest.expr.free & variables, key=lambda variable: variable.key)
        edges = (c for c in part.constraints if not c.expr.free.isdisjoint(group))
        shares = [c.expr * (-1 if c.signs & NEGATIVE else 1) for c in edges]
        if len(group) < 2 or len(shares) != len(group) + 1 or not (whole := add(shares)).free.isdisjoint(variables):
            continue
        rows = [[derivative(share, variable) for variable in group] for share in shares]
        powers = dict.fromkeys((share.unit for share in shares), ZERO)
        for base, power in part.weight.split(*group)[1].factors.items():
            powers[value_of(base).unit] = powers.get(value_of(base).unit, ZERO) + power
        entries = (*powers.values(), *(entry for row in rows for entry in row))
        if len(powers) > len(shares) or any(not entry.free.isdisjoint(variables) for entry in entries):
            continue
        needs = [*map(positive if subject.interior else nonnegative, powers.values()), positive(add(powers.values()))]
        if any(facts.decide(need) is False for need in needs):
            continue
        trace.require(*needs)
        trace.note(
            "mode", "By Gibbs' inequality, shares of a fixed sum are best in proportion to their powers", None, None
        )
        origin, best = dict.fromkeys(group, ZERO), (whole * power / add(powers.values()) for power in powers.values())
        right = [value - substitute(share, origin) for share, value in zip(shares, best, strict=True)]
        return {variable: solve_linear(rows[:-1], right[:-1], index) for index, variable in enumerate(group)}
    return None


def searched(part: Part) -> Point:
    """The highest point as a search of a box.

    A variable whose limits move with others becomes its place between them. For a whole number there is a dent at each.
    """
    box, others = project(part.axes, part.constraints)
    variables, places, ranges = [limits.axis.variable for limits in box], Point(), []
    dents, wholes = ONE, Point()
    for axis, lo, hi in box:
        u = dummy("u", real=True)
        is_fixed = all(end is None or end.free.isdisjoint(variables) for end in (lo, hi))
        if axis.discrete and not is_fixed:
            raise ModelError(f"the range of the whole number {axis.variable.source} must not move with the others")
        if axis.discrete:
            places[axis.variable], wholes[axis.variable] = floor(u.expr + HALF), u.expr
            dents *= 1 - (u.expr - places[axis.variable]) ** 2
            ranges.append(Limits(Axis(u), lo, hi))
        elif is_fixed:
            ranges.append(Limits(axis, lo, hi))
        else:
            place = lo + (hi - lo) * u.expr if lo and hi else lo + u.expr if lo else (hi or ZERO) - u.expr
            places[axis.variable] = substitute(place, places)
            ranges.append(Limits(Axis(u), ZERO, ONE if lo and hi else None))
    inner = [c for c in others if not c.expr.free.isdisjoint(variables)]
    if dents is ONE and any(t.signs == NIL for c in inner for t in (c, *(t for k in kinks(c.expr) for t in tests(k)))):
        raise ModelError("a search cannot find single values: give them as atoms of a prior, for bs.map_estimator")
    with facts.under(part.inside(facts.current())):
        is_plain = not inner and dents is ONE and not polynomial.calls_in(part.weight, Choice)
        divisors = polynomial.fraction(part.weight.factors.get(E, ONE))[1].factors
        is_plain &= sum(isinstance(base, Sum) for base in divisors) < 2  # or each logarithm is multiplied by them all
        depth = -log(part.weight) if is_plain and facts.is_nonnegative(part.weight) else None
    depth = substitute(depth or -part.weight * indicator(inner), places) * dents
    found = {limits.axis.variable: argmin(depth, ranges, index) for index, limits in enumerate(ranges)}
    return {variable: substitute((places | wholes).get(variable, variable.expr), found) for variable in variables}
