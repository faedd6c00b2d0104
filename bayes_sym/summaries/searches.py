"""A highest point that has no formula, written as a numerical search of a box."""

from __future__ import annotations

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import HALF, ONE, ZERO, E, Expr, Sum, Symbol, dummy
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import (
    Choice,
    floors,
    indicator,
    kinks,
    tests,
)
from bayes_sym.algebra.powers import log
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.deferred import argmin
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.errors import ModelError
from bayes_sym.laws.parts import Part

Point = dict[Symbol, Expr]
FEW_MIXTURES = 8  # more come from rows of data, whose product needs its logarithm


def stepped_axes(part: Part) -> set[Symbol]:
    """The continuous variables that stand in a floor."""
    return {v for v, discrete in part.axes if not discrete and floors(part.weight, v)}


def searched(part: Part) -> Point:
    """The highest point as a search of a box.

    A variable whose limits move with others becomes its place between them. For a whole number there is a dent at each.
    """
    box, others = project(part.axes, part.constraints)
    variables, places, ranges = [limits.axis.variable for limits in box], Point(), list[Limits]()
    dents, wholes = ONE, Point()
    stepped = stepped_axes(part)
    for axis, lo, hi in box:
        u = dummy(f"u_{len(ranges) + 1}" if len(box) > 1 else "u", real=True)
        is_fixed = all(end is None or end.free.isdisjoint(variables) for end in (lo, hi))
        if axis.discrete and not is_fixed:
            raise ModelError(f"the range of the whole number {axis.variable.source} must not move with the others")
        if axis.discrete:
            places[axis.variable], wholes[axis.variable] = floor(u.expr + HALF), u.expr
            dents *= 1 - (u.expr - places[axis.variable]) ** 2
            ranges.append(Limits(Axis(u), lo, hi))
        elif is_fixed:
            margin = ONE if axis.variable in stepped else ZERO
            ranges.append(Limits(axis, lo and lo - margin, hi and hi + margin))
        else:
            place = lo + (hi - lo) * u.expr if lo and hi else lo + u.expr if lo else (hi or ZERO) - u.expr
            places[axis.variable] = substitute(place, places)
            ranges.append(Limits(Axis(u), ZERO, ONE if lo and hi else None))
    inner = [c for c in others if not c.expr.free.isdisjoint(variables)]
    if dents is ONE and any(t.signs == NIL for c in inner for t in (c, *(t for k in kinks(c.expr) for t in tests(k)))):
        raise ModelError("a search cannot find single values: give them as atoms of a prior, for bs.map_estimator")
    # A step that begins at an open end does not count, so such ends lie inside the box.
    inner += [c for c in part.constraints if c not in inner and not c.expr.free.isdisjoint(stepped)]
    with facts.under(part.inside(facts.current())):
        is_plain = not inner and dents is ONE and not polynomial.calls_in(part.weight, Choice, sp.floor)
        divisors = polynomial.fraction(part.weight.factors.get(E, ONE))[1].factors
        is_plain &= sum(isinstance(base, Sum) for base in divisors) < 2  # or each logarithm is multiplied by them all
        is_plain &= not 0 < _mixtures_in(part.weight, variables) <= FEW_MIXTURES
        depth = -log(part.weight) if is_plain and facts.is_nonnegative(part.weight) else None
    depth = substitute(depth or -part.weight * indicator(inner), places) * dents
    found = {limits.axis.variable: argmin(depth, ranges, index) for index, limits in enumerate(ranges)}
    return {variable: substitute((places | wholes).get(variable, variable.expr), found) for variable in variables}


def _mixtures_in(weight: Expr, variables: list[Symbol]) -> int:
    """The sums among its factors. A logarithm parts their terms from the common factor, which hides a distant peak."""
    sums = (base for base, power in weight.factors.items() if isinstance(base, Sum) and power.coefficient > 0)
    return sum(base.delicate and not base.free.isdisjoint(variables) for base in sums)
