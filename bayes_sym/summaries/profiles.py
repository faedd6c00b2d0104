"""The highest point over a region: variables are maximised out one by one, and what is left is a search."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import product

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.matrices import solve_linear
from bayes_sym.algebra.piecewise import (
    Choice,
    condition_of,
    in_turn,
    kinks,
    maximum,
    minimum,
    tests,
)
from bayes_sym.algebra.powers import value_of
from bayes_sym.algebra.signs import NEGATIVE, NIL
from bayes_sym.algebra.solving import solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine import trace
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ImpossibleError, ModelError, UndefinedError
from bayes_sym.laws.parts import Part
from bayes_sym.numerics import evaluate
from bayes_sym.results.setting import described
from bayes_sym.results.steps import formula
from bayes_sym.summaries.heights import Subject, UnboundedError, exceeds
from bayes_sym.summaries.one_axis import kernel_of, maximised_out_by_cases
from bayes_sym.summaries.peaks import NO_FORMULA
from bayes_sym.summaries.searches import Point, searched

Settle = Callable[[Part, Point], Point]  # what becomes of a search for the highest point of a part
MOST_LISTED = 500  # values of a whole number, for each of which the other variables are maximised out
COMPARED_DIGITS = 40


def summit(part: Part, subject: Subject, settle: Settle) -> Point:
    """The value of each axis at which the part's weight is greatest. It runs inside a derivation."""
    if not part.axes:
        return {}
    if (part := _in_one_case(part)).weight is ZERO:
        raise subject.impossible()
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
                best, rest = maximised_out_by_cases(part, axis, subject, clip)
                if is_open(best):
                    return settle(part, {axis.variable: best})
                found = summit(rest, subject, settle)
                _refuse_level_axis(part, axis, rest, found, subject)
                return {**found, axis.variable: refine(substitute(best, found))}
        except NO_FORMULA:
            continue
    if counts and not jumps and (top := _listed(part, counts[0], subject, settle)):
        return top
    trace.note("search", f"The {subject.answer} has no closed form, so it is left to a numerical search", None, None)
    return settle(part, searched(part))


def _refuse_level_axis(part: Part, axis: Axis, rest: Part, found: Point, subject: Subject) -> None:
    """At an end of the others' ranges an axis may cease to matter, as p does in t p at t = 0."""
    t, ends = axis.variable, {end for limits in project(rest.axes, rest.constraints)[0] for end in limits[1:]}
    at_ends = {variable: value for variable, value in found.items() if value in ends}
    if at_ends and subject.bounded and all(c.expr.free.isdisjoint(found) for c in part.constraints if t in c.expr.free):
        with suppress(*NO_FORMULA), facts.under(part.inside(facts.current()).without(*at_ends)):
            if (there := substitute(part.weight, at_ends)) is not ZERO and t not in there.free:
                raise subject.missing(f"is constant in {t.source} where {described(at_ends, at_ends)}", single=True)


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
                needs = in_turn(conditions, shortest_first=True)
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
        except ImpossibleError:
            continue
        except UndefinedError as error:
            if len(pieces) == 1 or (isinstance(error, UnboundedError) and subject.bounded):
                raise
            raise ModelError(
                f"where {described(fixed, fixed)} the {subject.noun} has no single peak to compare: narrow the range"
            ) from error
        point = {variable: substitute(value, top) for variable, value in fixed.items()} | top
        peaks.append((point, substitute(piece.weight, top) if len(pieces) > 1 else ONE, idle))
    if not peaks:
        raise subject.impossible()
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
            raise subject.tied(where)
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
