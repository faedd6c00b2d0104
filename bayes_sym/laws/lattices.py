"""Functions of whole numbers: a shift, or a list of atoms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, number
from bayes_sym.algebra.tidy import textbook
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.trace import Line
from bayes_sym.laws.inverses import narrowed, on, replaced
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part
from bayes_sym.results.setting import at

MOST_ATOMS = 200


def as_shift(part: Part, value: Expr, count: Symbol) -> tuple[Expr, Expr] | None:
    """The intercept and slope of a value that is a whole number plus or minus a count."""
    line = polynomial.linear(value, count)
    with on(part):
        return line if line and line[1].integer in (1, -1) and facts.is_integer(line[0]) else None


def shifted(part: Part, old: Symbol, new: Symbol, lines: list[Line]) -> Part | None:
    """The part with the point `new` as an axis, if that is a shift of the axis `old`."""
    if (line := as_shift(part, dict(part.points)[new], old)) is None:
        return None
    inverse = (new.expr - line[0]) * line[1]
    lines.append(Line("inverse", "The inverse is", old.expr, inverse, facts.current()))
    with facts.under(facts.current().with_axes([*part.axes, (new, True)])):
        region = [at(condition, {old: inverse}) for condition in part.constraints]
    return replaced(part, old, Axis(new, discrete=True), inverse, region)


def listed(part: Part, axes: list[Axis], most: int = MOST_ATOMS) -> list[Part] | None:
    """The part at each value of some discrete axes, if they have at most so many."""
    pieces = [part]
    for axis in axes:
        ranges = [_values(piece, axis) for piece in pieces]
        if None in ranges or sum(len(values or ()) for values in ranges) > most:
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
