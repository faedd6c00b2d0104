"""The mode: the value of greatest density."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import indicator, when
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.minimiser import Minimiser
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import argmin, deferred
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law, law_of
from bayes_sym.laws.operations import normalised
from bayes_sym.laws.parts import Part, common_constraints, density_of
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.summaries.counting import heaviest
from bayes_sym.summaries.peaks import NO_FORMULA, peak
from bayes_sym.summaries.support import hull, is_continuous, is_countable


def mode(law: Law, interior: bool = False) -> Result:
    """The value of greatest density: a column, for several variables. An atom outweighs any density.

    An end of the support counts, unless the mode must be `interior`. Of equally likely whole numbers it is the least.
    """
    law = law_of(law, "the law")
    known, count = law.stated.without(*law.variables), len(law.variables)
    definitions = [deferred(_Mode(law, variable, interior), law.free) for variable in law.variables]
    label = Label("mode(%s)", r"\operatorname{mode}(%s)", ([variable.expr for variable in law.variables],))
    return Result(definitions, known, label, law.preface, (count, 1) if count > 1 else None, law.observed).derived()


def as_one_part(law: Law) -> Part:
    """A law whose parts share their axes, as one part."""
    first, *others = law.parts
    if not others:
        return first
    if any((part.axes, part.points) != (first.axes, first.points) for part in others):
        raise ModelError("this needs one density for the whole law, and its parts lie on different kinds of support")
    constraints = common_constraints(law.parts)
    with facts.under(Part(ONE, first.axes, constraints).inside(facts.current())):
        weight = density_of(law.parts)
    if len(law.variables) == 1:
        constraints = tuple(dict.fromkeys((*constraints, *first.axes[0].within(*hull(law)[1:]))))
    return Part(weight, first.axes, tuple(c for c in constraints if c not in first.equations), first.points)


@dataclass(frozen=True)
class _Mode:
    """One coordinate of the mode."""

    law: Law
    variable: Symbol
    interior: bool

    def definition(self, values: Mapping[Symbol, Expr]) -> Expr:
        law = self.law.with_parameters(values)
        if is_continuous(law):
            return self._search(as_one_part(law))
        return self._heaviest_atom(law) if any(not part.axes for part in law.parts) else _whole_search(law)

    def value(self, values: Mapping[Symbol, Expr]) -> Expr:
        law = self.law.with_parameters(values)
        if not is_continuous(law):
            has_atoms = any(not part.axes for part in law.parts)
            is_mixed = has_atoms and any(axis.discrete for part in law.parts for axis in part.axes)
            return evaluate(self._heaviest_atom(law)) if has_atoms and not is_mixed else _among_integers(law)
        part = as_one_part(law)
        box, others = project(part.axes, part.constraints)
        try:
            if all(c.expr.free.isdisjoint(law.variables) for c in others):
                with trace.attempt():
                    with facts.under(part.inside(facts.current())):
                        kernel = part.weight.split(*law.variables)[1]
                        kernel = -kernel if facts.is_negative(kernel) else kernel
                    top = peak(kernel, box, self.interior)
                return substitute(dict(part.points).get(self.variable, self.variable.expr), top)
        except NO_FORMULA:
            pass
        trace.note("search", "The mode has no closed form, so it is left to a numerical search", None, None)
        return evaluate(self._search(part))

    def _search(self, part: Part) -> Expr:
        """A search of a box. A variable whose limits move with others becomes its place between them."""
        box, others = project(part.axes, part.constraints)
        variables, places, ranges = [limits.axis.variable for limits in box], dict[Symbol, Expr](), []
        for axis, lo, hi in box:
            if all(end is None or end.free.isdisjoint(variables) for end in (lo, hi)):
                ranges.append(Limits(axis, lo, hi))
                continue
            u = dummy("u", real=True)
            place = lo + (hi - lo) * u.expr if lo and hi else lo + u.expr if lo else (hi or ZERO) - u.expr
            places[axis.variable] = substitute(place, places)
            ranges.append(Limits(Axis(u), ZERO, ONE if lo and hi else None))
        depth = substitute(-part.weight * indicator(others), places)
        found = {limits.axis.variable: argmin(depth, ranges, index) for index, limits in enumerate(ranges)}
        return substitute(substitute(dict(part.points).get(self.variable, self.variable.expr), places), found)

    def _heaviest_atom(self, law: Law) -> Expr:
        """The first of the heaviest. Atoms whose values coincide count together."""
        atoms = [(dict(part.points), part.weight * indicator(part.constraints)) for part in law.parts if not part.axes]
        masses = [
            add(weight * indicator(facts.zero(point[v] - other[v]) for v in point) for other, weight in atoms)
            for point, _ in atoms
        ]
        best = atoms[-1][0][self.variable]
        for index in reversed(range(len(atoms) - 1)):
            wins = indicator(facts.nonnegative(masses[index] - other) for other in masses[index + 1 :])
            best = when(facts.positive(wins), atoms[index][0][self.variable], best)
        return best


def _whole_search(law: Law) -> Expr:
    """The mode on the integers, for numerics: the lowest point of a row of dents, one at each whole number."""
    variable, part, v = _only_count(law), as_one_part(law), dummy("v", real=True)
    _, lo, hi = hull(law)
    nearest = floor(v.expr + ONE / 2)
    with facts.under(facts.current().without(variable)):
        depth = substitute(part.weight, {variable: nearest}) * ((v.expr - nearest) ** 2 - 1)
    return argmin(depth, [Limits(Axis(v), lo, hi)])


def _only_count(law: Law) -> Symbol:
    if not is_countable(law) or len(law.variables) > 1:
        raise ModelError("the mode of several variables needs them all continuous, or finitely many atoms")
    return law.variables[0]


def _among_integers(law: Law) -> Expr:
    variable, d = _only_count(law), dummy("d", real=True)
    try:
        if len(law.parts) == 1:
            with trace.attempt():
                miss = when(facts.zero(d.expr - variable.expr), ZERO, ONE)
                return Minimiser(normalised(law), miss, (d,), ()).value({})
    except (ModelError, UndefinedError, *NO_FORMULA):
        pass
    if law.free:
        raise ModelError("the mode of this law has no formula in its parameters: give them values first, with .subs")
    trace.note("search", "The mode is found by comparing the masses", None, None)
    return inputs.expression(heaviest(law), "the mode")
