"""Parts whose values, such as k/n or 2 k, are a function of an index: a count that is not a variable of the law."""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.piecewise import indicator, when
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.engine.regions import project
from bayes_sym.engine.totals import total
from bayes_sym.laws.parts import Part, is_whole
from bayes_sym.results.setting import at


def with_bound_indices(part: Part, variables: Container[Symbol]) -> Part:
    """The part with fresh symbols for its indices, so that the user's are free for other things."""
    indices = [axis.variable for axis in part.axes if axis.variable not in variables]
    return part.renamed(indices) if indices else part


def without_indices(parts: Sequence[Part], variables: Container[Symbol]) -> tuple[Part, ...]:
    """The parts as masses at the variables themselves. They serve to write a density, and not to integrate."""
    found, has_densities = [], len({part.dimension for part in parts}) > 1
    for part in parts:
        indexed, rest = apart(part, variables)
        if indexed.axes:
            with facts.under(rest.inside(facts.current())):
                mass = _mass_at_variables(indexed)
            rest = replace(rest, weight=mass, constraints=(*rest.constraints, *[facts.positive(mass)] * has_densities))
        found.append(rest)
    return tuple(found)


def apart(part: Part, variables: Container[Symbol]) -> tuple[Part, Part]:
    """What a part says of its indices, and what it says without them. Both have its weight."""
    axes = tuple(axis for axis in part.axes if axis.variable not in variables)
    indices = {axis.variable for axis in axes}
    constraints = tuple(c for c in part.constraints if c.expr.free & indices)
    points = tuple(point for point in part.points if point[1].free & indices)
    return Part(part.weight, axes, constraints, points), Part(
        part.weight,
        tuple(axis for axis in part.axes if axis not in axes),
        tuple(c for c in part.constraints if c not in constraints),
        tuple(point for point in part.points if point not in points),
    )


def among_values(indexed: Part) -> sp.Basic:
    """That the variables which move with the indices have one of their values."""
    if not indexed.points:
        return sp.true
    names, values = zip(*((variable.source, to_sympy(value)) for variable, value in indexed.points), strict=True)
    indices = [axis.variable.source for axis in indexed.axes]
    point, value, signature = (sp.Tuple(*each) if len(each) > 1 else each[0] for each in (names, values, indices))
    box, others = project(indexed.axes, indexed.constraints)
    region = [*(condition for axis, lo, hi in box for condition in axis.within(lo, hi)), *others]
    with facts.under(facts.NO_FACTS):
        holds = sp.And(*map(Writer().condition, region))
    whole = sp.Integers if len(indices) == 1 else sp.ProductSet(*[sp.Integers] * len(indices))
    image = sp.ImageSet(sp.Lambda((signature,), value), sp.ConditionSet(signature, holds, whole))
    return sp.Contains(point, image, evaluate=False)


def _mass_at_variables(part: Part) -> Expr:
    if len(part.axes) == len(part.points) == 1:
        [(index, _)], [equation] = part.axes, part.equations
        with suppress(UnsolvedError):
            roots = solve(equation.expr, index)
            if len(roots) == 1 or (len(roots) == 2 and roots[0].value is -roots[1].value):
                return add(mass_at(part, *root, twin=k > 0) for k, root in enumerate(roots))
    return total(part.weight, part.axes, (*part.constraints, *part.equations))


def mass_at(part: Part, value: Expr, needs: Sequence[facts.Condition] = (), twin: bool = False) -> Expr:
    """The weight at a value of the one count, if that is whole and in range. A `twin` was counted already at 0."""
    point = {part.axes[0].variable: value}
    with facts.assuming(*needs):
        tests = [*(at(c, point) for c in part.constraints), *[facts.nonzero(value)] * twin, is_whole(value)]
    if any(facts.decide(test) is False for test in tests):
        return ZERO
    with facts.assuming(*needs, *tests[:-1]):
        weight = substitute(part.weight, point)
    return when(facts.positive(indicator([*needs, *tests])), weight)
