"""Functions of whole numbers: a shift, a list of atoms, or a law that keeps the whole number as its index."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, number
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.piecewise import indicator, when
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import Line
from bayes_sym.laws.inverses import narrowed, on, replaced
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part
from bayes_sym.results.setting import at

MOST_ATOMS = 200


def shifted(part: Part, old: Symbol, new: Symbol, lines: list[Line]) -> Part | None:
    """The part with the point `new` as an axis, if that is a whole number plus or minus the axis `old`."""
    line = polynomial.linear(dict(part.points)[new], old)
    with on(part):
        if line is None or line[1].integer not in (1, -1) or not facts.is_integer(line[0]):
            return None
    inverse = (new.expr - line[0]) * line[1]
    lines.append(Line("inverse", "The inverse is", old.expr, inverse, facts.current()))
    with facts.under(facts.current().with_axes([*part.axes, (new, True)])):
        region = [at(condition, {old: inverse}) for condition in part.constraints]
    return replaced(part, old, Axis(new, discrete=True), inverse, region)


def listed(part: Part, axes: list[Axis]) -> list[Part] | None:
    """The part at each value of some discrete axes, if they have at most MOST_ATOMS."""
    pieces = [part]
    for axis in axes:
        ranges = [_values(piece, axis) for piece in pieces]
        if None in ranges or sum(len(values or ()) for values in ranges) > MOST_ATOMS:
            return None
        pieces = [each for piece, values in zip(pieces, ranges, strict=True) for each in _at(piece, axis, values or ())]
    return pieces


def as_atoms(part: Part) -> list[Part]:
    """A part on a short range of integers as its points, and any other as it is."""
    named = replace(part, points=(*part.points, *((axis.variable, axis.variable.expr) for axis in part.axes)))
    atoms = listed(named, list(part.axes)) if all(axis.discrete for axis in part.axes) else None
    return [part] if atoms is None else atoms


def weights_of(law: Law) -> dict[Any, Expr]:
    """The probability of each atom, by its value as the user sees it."""
    found: dict[Any, Expr] = {}
    with facts.under(law.stated):
        parts = law.parts if law.vectors else [atom for part in law.parts for atom in as_atoms(part)]
    for part in (part for part in parts if not part.axes):
        values = [textbook(dict(part.points)[variable]) for variable in law.variables]
        key = values[0] if len(values) == 1 else tuple(values)
        found[key] = found.get(key, ZERO) + part.weight * law.normaliser
    return found


def _values(part: Part, axis: Axis) -> range | None:
    _, lo, hi = project([axis, *(other for other in part.axes if other != axis)], part.constraints)[0][0]
    if lo is None or hi is None or lo.integer is None or hi.integer is None:
        return None
    return range(lo.integer, hi.integer + 1)


def _at(part: Part, axis: Axis, values: range | tuple[()]) -> Iterator[Part]:
    rest = tuple(other for other in part.axes if other != axis)
    for value in values:
        point = {axis.variable: number(value)}
        region = [at(condition, point) for condition in part.constraints]
        for shell in narrowed(Part(ONE, rest), *region):
            yield replace(part, axes=rest, constraints=shell.constraints).with_values(point)


class Indexed(Law):
    """A law whose values, such as k/n or 2 k, are a function of whole numbers that are not among its variables."""

    @cached_property
    def given(self) -> Facts:  # type: ignore[override]
        return self.stated

    @cached_property
    def definitions(self) -> tuple[Expr, ...]:  # type: ignore[override]
        with facts.under(self.stated):
            return (add(map(_mass_at_variables, self.parts)) * self.normaliser,)

    @cached_property
    def support(self) -> Any:
        point = sp.Tuple(*(v.source for v in self.variables)) if len(self.variables) > 1 else self.variables[0].source
        with facts.under(self.stated):
            return sp.Or(*(sp.Contains(point, self._values(part), evaluate=False) for part in self.parts))

    def _values(self, part: Part) -> sp.Set:
        values = [to_sympy(dict(part.points).get(variable, variable.expr)) for variable in self.variables]
        value = sp.Tuple(*values) if len(values) > 1 else values[0]
        if not part.axes:
            return sp.FiniteSet(value)
        indices = tuple(axis.variable.source for axis in part.axes)
        region = sp.And(*(sp.Ge(to_sympy(c.expr), 0) for c in _closed(part)))
        whole = sp.Integers if len(indices) == 1 else sp.ProductSet(*[sp.Integers] * len(indices))
        signature = indices if len(indices) > 1 else indices[0]
        return sp.ImageSet(sp.Lambda((signature,), value), sp.ConditionSet(signature, region, whole))

    @cached_property
    def recognised(self) -> None:
        return None

    def _answer(self, as_latex: bool) -> str:
        return f"{self.label.render(as_latex) if self.label else 'f'} = {super(Law, self)._answer(as_latex)}"


def _closed(part: Part) -> list[facts.Condition]:
    box, _ = project(part.axes, part.constraints)
    return [condition for axis, lo, hi in box for condition in axis.within(lo, hi)]


def _mass_at_variables(part: Part) -> Expr:
    if len(part.axes) == len(part.points) == 1:
        [(index, _)], [equation] = part.axes, part.equations
        with suppress(UnsolvedError):
            roots = solve(equation.expr, index)
            if len(roots) == 1 or (len(roots) == 2 and roots[0].value is -roots[1].value):
                return add(_mass_at(part, index, *root, twin=k > 0) for k, root in enumerate(roots))
    return total(part.weight, part.axes, (*part.constraints, *part.equations))


def _mass_at(part: Part, index: Symbol, value: Expr, needs: tuple[facts.Condition, ...], twin: bool) -> Expr:
    """The weight at a root, if that is a whole number in range. A `twin` has been counted already where it is 0."""
    with facts.assuming(*needs):
        tests = [*(at(c, {index: value}) for c in part.constraints), *[facts.nonzero(value)] * twin]
        tests.append(facts.zero(functions.floor(value) - value))
    if any(facts.decide(test) is False for test in tests):
        return number(0)
    with facts.assuming(*needs, *tests[:-1]):
        weight = substitute(part.weight, {index: value})
    return when(facts.positive(indicator([*needs, *tests])), weight)
