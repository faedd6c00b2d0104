"""The set of parameter values that a claim of minimaxity is about."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import tag_of
from bayes_sym.algebra.signs import ANY, NIL, NONZERO
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.setting import at, closure, closure_at
from bayes_sym.results.steps import Label

MOST_VALUES = 1000


@dataclass(frozen=True)
class ParameterSet:
    """A union of `parts`, as a law's support is, under the facts `known` about other symbols."""

    variables: tuple[Symbol, ...]
    parts: tuple[Part, ...]
    known: Facts

    @property
    def is_finite(self) -> bool:
        return not any(part.axes for part in self.parts)

    @property
    def values(self) -> list[Expr]:
        """The members of a finite set in one parameter."""
        return list(dict.fromkeys(part.points[0][1] for part in self.parts))

    @property
    def limits(self) -> Limits:
        """The ends of an interval."""
        with facts.under(self.known):
            return project(self.parts[0].axes, self.parts[0].constraints)[0][0]

    @property
    def cuts(self) -> list[Condition]:
        """The facts that leave gaps between the limits. A single real number that is left out is no gap."""
        found: list[Condition] = []
        for part in self.parts:
            with facts.under(self.known):
                rest = project(part.axes, part.constraints)[1]
            found += (
                c
                for c in rest
                if any(v in c.expr.free and (whole or c.signs != NONZERO) for v, whole in part.axes) and not tag_of(c)
            )
        return found

    @property
    def is_bounded(self) -> bool:
        """Whether it is an interval between two numbers."""
        is_interval = len(self.variables) == len(self.parts) == 1 and self.parts[0].axes == (Axis(self.variables[0]),)
        return is_interval and not self.cuts and all(end is not None and not end.free for end in self.limits[1:])

    @property
    def closed_ends(self) -> list[dict[Symbol, Expr]]:
        """The ends that belong to an interval."""
        if len(self.variables) > 1 or len(self.parts) > 1 or self.is_finite or hasattr(self.variables[0], "total"):
            return []
        ends = [{self.variables[0]: end} for end in self.limits[1:] if end is not None]
        with facts.under(self.known):
            return [end for end in ends if all(facts.decide(at(c, end)) for c in self.parts[0].constraints)]

    def closure(self) -> ParameterSet:
        parts = (replace(part, constraints=tuple(map(closure, part.constraints))) for part in self.parts)
        return replace(self, parts=tuple(parts))

    @property
    def statement(self) -> Any:
        """A SymPy Boolean in the parameters."""
        with facts.under(known := self.known.with_axes((variable, False) for variable in self.variables)):
            regions = ([*part.equations, *simplified(part.constraints, known)] for part in self.parts)
            return sp.Or(*(statement(region, as_given=True) for region in regions))

    @property
    def label(self) -> Label:
        names = [variable.expr for variable in self.variables]
        if self.is_finite and len(names) == 1:
            return Label("%s ∈ {%s}", r"%s \in \{%s\}", (names, [textbook(value) for value in self.values]))
        if len(self.closed_ends) == 2 and len(self.parts[0].constraints) == 2:
            return Label("%s ≤ %s ≤ %s", r"%s \leq %s \leq %s", (self.limits.lo, names, self.limits.hi))
        if self.statement is sp.true:
            return Label("all %s", r"\text{all } %s", (names,))
        bound = frozenset[Symbol]().union(*(part.free for part in self.parts), *(dict(p.points) for p in self.parts))
        if anywhere := [variable.expr for variable in self.variables if variable not in bound]:
            return Label("all %s and %s", r"\text{all } %s \text{ and } %s", (anywhere, self.statement))
        return Label("%s", "%s", (self.statement,))

    def holds(self, other: Part) -> bool:
        """Whether a part is shown to lie in the set or on its boundary."""
        spread = {axis.variable for axis in other.axes if not axis.discrete}
        interior = (
            c if c.signs == NIL or c.expr.free.isdisjoint(spread) else Condition(c.expr, c.signs & NONZERO)
            for c in other.constraints
        )
        with facts.under(replace(other, constraints=tuple(interior)).inside(self.known)):
            return any(
                all(facts.decide(closure_at(c, dict(other.points))) for c in (*part.constraints, *part.equations))
                and all(facts.is_integer(dict(other.points).get(v, v.expr)) for v, whole in part.axes if whole)
                for part in self.parts
            )


def support_of(prior: Law, known: Facts) -> ParameterSet:
    return ParameterSet(prior.variables, prior.parts, known.without(*prior.variables))


def allowed_by(known: Facts, variables: Sequence[Symbol]) -> ParameterSet:
    """Every value that the facts allow."""
    axes = tuple(Axis(variable, known.is_integer(variable.expr)) for variable in variables)
    return ParameterSet(tuple(variables), (Part(ONE, axes, _ranges(known, variables)),), known.without(*variables))


def _ranges(known: Facts, variables: Sequence[Symbol]) -> tuple[Condition, ...]:
    return (*about(known, variables), *(Condition(v.expr, v.signs) for v in variables if v.signs != ANY))


def read_set(over: Any, known: Facts, check: bool = True) -> ParameterSet:
    """The set given as (t, lo, hi) or (t, values), or as a list of those for several parameters."""
    several = (
        isinstance(over, list | tuple) and over and all(isinstance(each, list | tuple | sp.Tuple) for each in over)
    )
    ranges = list(over) if several else [over]
    if not all(isinstance(each, list | tuple | sp.Tuple) and len(each) in (2, 3) for each in ranges):
        raise ModelError(f"a set of parameters is (t, lowest, highest) or (t, [values]), not {over!r}")
    variables = tuple(inputs.variable(each[0], "the parameter") for each in ranges)
    if len(set(variables)) < len(variables):
        raise ModelError("each parameter takes one range")
    others = known.without(*variables)
    with facts.under(others):
        sides = [_read_parts(each, known) for each in ranges]
    parts = tuple(
        Part(ONE, *(sum((getattr(part, name) for part in chosen), ()) for name in ("axes", "constraints", "points")))
        for chosen in product(*sides)
    )
    allowed, found = allowed_by(known, variables), ParameterSet(variables, parts, others)
    for part in parts if check else ():
        if not allowed.holds(part):
            raise ModelError(
                f"the model needs {allowed.label}, and {replace(found, parts=(part,)).label} is not shown to meet that"
            )
    return found


def _read_parts(limits: Sequence[Any], known: Facts) -> list[Part]:
    variable = inputs.variable(limits[0])
    if len(limits) == 2 and isinstance(limits[1], sp.Interval) and limits[1].is_closed:
        limits = (limits[0], *limits[1].args[:2])
    if len(limits) == 3:
        axis, constraints = inputs.read_range(limits, known.is_integer(variable.expr))
        [(_, lo, hi)], _ = project([axis], constraints)
        count = (hi - lo).integer if axis.discrete and lo is not None and hi is not None else None
        if lo is None or count is None or count >= MOST_VALUES:
            return [Part(ONE, (axis,), tuple(map(closure, constraints)))]
        values = [lo + step for step in range(count + 1)]
    elif isinstance(limits[1], Collection | sp.FiniteSet) and not isinstance(limits[1], str) and len(limits[1]):
        if len(limits[1]) > MOST_VALUES:
            raise ModelError(f"a finite set of parameters may have {MOST_VALUES} values, not {len(limits[1])}")
        values = [inputs.expression(value, "a value of the parameter") for value in limits[1]]
    else:
        raise ModelError(f"the values of {limits[0]} must be a list that is not empty, not {limits[1]!r}")
    return [Part(ONE, points=((variable, value),)) for value in dict.fromkeys(values)]
