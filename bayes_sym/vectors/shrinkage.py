"""Shrinkage rules that are written in matrix symbols, such as (1 - c/x'x) x."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, number
from bayes_sym.algebra.powers import sqrt
from bayes_sym.algebra.substitution import substitute
from bayes_sym.laws.law import Law
from bayes_sym.samples.shrinkage import DISTANCE, Coordinate, NormalMeans, Shrinkage
from bayes_sym.vectors.forms import Vector
from bayes_sym.vectors.invariants import Kind, held, holding, of
from bayes_sym.vectors.letters import Marker
from bayes_sym.vectors.matrix import Mat, dot, identity, named, pick
from bayes_sym.vectors.normal import NORMAL

MOST_ENTRIES = 100


@dataclass(frozen=True)
class NormalVector(NormalMeans):
    """Its one coordinate is a whole column, and so is each value that stands for one."""

    @property
    def size(self) -> Expr:
        return held(self.coordinates[0].mean).rows

    @property
    def observations(self) -> list[Expr]:
        return [holding(named(self.variables[0], self.size))]  # type: ignore[arg-type]

    def squared_distance(self, points: Sequence[Expr], centre: Sequence[Expr] | None) -> Expr:
        assert centre is not None
        gap = held(points[0]) if centre[0] is ZERO else held(points[0]) - held(centre[0])
        return dot(gap, gap)

    def moved(self, centre: Sequence[Expr] | None, factor: Expr) -> list[Expr]:
        assert centre is not None
        start = held(self.observations[0]) * factor
        return [holding(start if centre[0] is ZERO else start + held(centre[0]) * (1 - factor))]


def _space(model: Law, loss: Expr, d: Symbol) -> NormalVector | None:
    [x, *others], member = model.variables, model.member
    if others or member is None or member.family != NORMAL or not (isinstance(x, Marker) and isinstance(d, Marker)):
        return None
    mean, covariance = map(held, member.values)
    variance, decision = covariance.terms[0][1], Vector.within(loss, d).column
    if covariance != identity(mean.rows) * variance or decision.shape != mean.shape:
        return None
    weight = loss / dot(decision - mean, decision - mean)
    if not weight.free.isdisjoint((x, d)) or not facts.is_positive(weight):
        return None
    return NormalVector((Coordinate(x, holding(mean), d),), variance, weight, (x,), None)


def _in_its_square(factor: Expr, x: Mat) -> Expr:
    """SymPy writes the entry of x'x out as a sum of squares, where the size is a number."""
    entries = [dot(pick(x.rows, number(i)), x) for i in range(min(x.rows.integer or 0, MOST_ENTRIES))]
    if not entries or entries[0].base is None or (square := dot(x, x)).base is None:
        return factor
    others = add(entry**2 for entry in entries[1:])
    found = substitute(factor, {entries[0].base: sqrt(square - others)})
    is_same = len(entries) == x.rows.integer and substitute(found, {square.base: entries[0] ** 2 + others}) is factor
    return found if is_same else factor


def column_shrinkage(model: Law, loss: Expr, rule: Mapping[Symbol, Expr]) -> Shrinkage | None:
    """The rule as m + h (x - m), if x is normal with a multiple of the identity, and the loss is the squared error."""
    [(d, value), *others] = rule.items()
    if others or not of(value.base, Kind.VALUE) or (space := _space(model, loss, d)) is None:
        return None
    whole, x = held(value), held(space.observations[0])
    factor = dict(whole.terms).get(x.terms[0][0], ZERO) if x.rows is not ONE else ZERO
    if factor is ZERO or ((rest := whole - x * factor).terms and factor is ONE):
        return None
    centre = (holding(rest / (1 - factor)) if rest.terms else ZERO,)
    if space.variables[0] in centre[0].free or (square := dot(x, x)).base is None:
        return None
    factor = _in_its_square(factor, x)
    factor = substitute(
        factor, {square.base: DISTANCE.expr - space.squared_distance(space.observations, centre) + square}
    )
    return None if space.variables[0] in factor.free else Shrinkage(space, centre, factor)
