"""Recognising a rule that shrinks normal observations towards a centre, by a function of their distance from it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import NoDerivativeError, derivative, log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Sum, Symbol, dummy, number
from bayes_sym.algebra.indexed import Span, items_in, mentions, reindexed
from bayes_sym.algebra.powers import NotRealError, sqrt
from bayes_sym.algebra.smoothness import smooth_pieces
from bayes_sym.algebra.statistics import summed
from bayes_sym.algebra.substitution import substitute
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.samples.sample import Sample

DISTANCE = dummy("Q", positive=True)  # the squared distance of the observation from the centre


class Coordinate(NamedTuple):
    """An observation, its mean, and the decision that estimates that."""

    x: Symbol
    mean: Expr
    decision: Symbol


@dataclass(frozen=True)
class NormalMeans:
    """Independent normal observations of one `variance`, under `weight` times the sum of the squared errors.

    A plate has one coordinate, which stands for all those in the `span` of its `index`.
    """

    coordinates: tuple[Coordinate, ...]
    variance: Expr
    weight: Expr
    variables: tuple[Symbol, ...]
    plate: tuple[Symbol, Span] | None

    @property
    def size(self) -> Expr:
        return self.plate[1].size if self.plate else number(len(self.coordinates))

    def total(self, terms: Sequence[Expr]) -> Expr:
        return summed(terms[0], *self.plate) if self.plate else add(terms)

    def squared_distance(self, points: Sequence[Expr], centre: Sequence[Expr] | None) -> Expr:
        """From a centre, or else from the points' own average."""
        centre = centre or [self.total(points) / self.size] * len(points)
        return self.total([(point - middle) ** 2 for point, middle in zip(points, centre, strict=True)])

    @property
    def observations(self) -> list[Expr]:
        return [each.x.expr for each in self.coordinates]

    def moved(self, centre: Sequence[Expr] | None, factor: Expr) -> list[Expr]:
        """The observations, with their displacements from a centre or from their average multiplied by a factor."""
        centre = centre or [self.total(self.observations) / self.size] * len(self.coordinates)
        return [m + factor * (x - m) for x, m in zip(self.observations, centre, strict=True)]


@dataclass(frozen=True)
class Shrinkage:
    """The rule m + h (x - m). The `factor` h is a function of `DISTANCE`; the `centre` m is None for the average."""

    space: NormalMeans
    centre: tuple[Expr, ...] | None
    factor: Expr

    @property
    def freedom(self) -> Expr:
        """The dimension of the space in which it shrinks."""
        return self.space.size - (self.centre is None)

    @property
    def distance(self) -> Expr:
        return self.space.squared_distance(self.space.observations, self.centre)

    @property
    def noncentrality(self) -> Expr:
        space = self.space
        return space.squared_distance([each.mean for each in space.coordinates], self.centre) / space.variance

    def rule(self) -> dict[Symbol, Expr]:
        entries = self.space.moved(self.centre, substitute(self.factor, {DISTANCE: self.distance}))
        return {each.decision: entry for each, entry in zip(self.space.coordinates, entries, strict=True)}


def as_shrinkage(model: Law, loss: Expr, rule: Mapping[Symbol, Expr]) -> Shrinkage | None:
    """The rule, if it shrinks several normal observations and the loss is the sum of the squared errors."""
    if model.has_columns or any(decision.source.is_Matrix for decision in rule):
        from bayes_sym.vectors.shrinkage import column_shrinkage

        return column_shrinkage(model, loss, rule)
    space = normal_means(model, loss, list(rule))
    return shrinkage(space, rule) if space else None


def normal_means(model: Law, loss: Expr, decisions: Sequence[Symbol]) -> NormalMeans | None:
    """The problem, if it is to estimate several normal means under the sum of the squared errors."""
    item, plate = (model.item, (model.index, model.span)) if isinstance(model, Sample) else (model, None)
    if item is None or len(item.variables) != len(decisions) or (len(decisions) == 1) != bool(plate):
        return None
    [part, *others] = item.parts
    if others or part.points or part.constraints or any(axis.discrete for axis in part.axes):
        return None
    with suppress(NoDerivativeError, PoleError):
        lines = [polynomial.linear(log_derivative(part.weight, x), x) for x in item.variables]
        means = {-line[0] / line[1]: x for x, line in zip(item.variables, lines, strict=True) if line}
        variances = {-1 / line[1] for line in lines if line}
        if len(means) < len(decisions) or len(variances) > 1 or any(mentions(e, model.variables) for e in means):
            return None
        if plate and (not decisions[0].source.is_Indexed or items_in(next(iter(variances)), plate[0])):
            return None
        targets = list(means) if plate else [_target(loss, decision) for decision in decisions]
        if set(targets) != set(means):
            return None
        coordinates = tuple(Coordinate(means[t], t, d) for t, d in zip(targets, decisions, strict=True))
        space = NormalMeans(coordinates, variances.pop(), ONE, model.variables, plate)
        errors = [_in_index(each.decision.expr, each.decision, space) - each.mean for each in coordinates]
        squares = space.total([error**2 for error in errors])
        weight = loss / squares
        if not mentions(weight, [*decisions, *model.variables]) and facts.is_positive(weight):
            return NormalMeans(coordinates, space.variance, weight, model.variables, plate)
    return None


def _target(loss: Expr, decision: Symbol) -> Expr:
    line = polynomial.linear(derivative(loss, decision), decision)
    return -line[0] / line[1] if line else decision.expr


def _in_index(entry: Expr, decision: Symbol, space: NormalMeans) -> Expr:
    """An entry of a rule in the plate's own index, which need not be the letter that the decision has."""
    own = [inputs.variable(k) for k in decision.source.indices if k.is_symbol] if space.plate else []
    return reindexed(entry, own[0], space.plate[0].expr) if space.plate and own else entry


def shrinkage(space: NormalMeans, rule: Mapping[Symbol, Expr]) -> Shrinkage | None:
    """The rule as a shrinkage, if it is one."""
    entries = [_in_index(rule[each.decision], each.decision, space) for each in space.coordinates]
    for centre in _centres(space, entries):
        with suppress(NoDerivativeError, PoleError, NotRealError):
            found = Shrinkage(space, centre, _factor(space, centre, entries[0]))
            own = (found.factor, *(centre or ()))
            if any(mentions(each, space.variables) for each in own):
                continue
            if space.plate and items_in(found.factor, space.plate[0]):
                continue
            gaps = (entry - rebuilt for entry, rebuilt in zip(entries, found.rule().values(), strict=True))
            if all(piece is ZERO for gap in gaps for _, piece in smooth_pieces(gap)):
                return found
    return None


def _centres(space: NormalMeans, entries: Sequence[Expr]) -> Iterator[tuple[Expr, ...] | None]:
    """Guesses: the points that the rule leaves where they are, or the vertex of a quadratic within it."""
    yield (ZERO,) * len(entries)
    variables = [each.x for each in space.coordinates]
    if space.plate:
        lines = (polynomial.linear(piece, variables[0]) for _, piece in smooth_pieces(entries[0]))
        yield from ((line[0] / (1 - line[1]),) for line in lines if line and line[1] is not ONE)
    else:
        lines = (polynomial.linear(entry, x) for entry, x in zip(entries, variables, strict=True))
        if len(fixed := [line[0] / (1 - line[1]) for line in lines if line and line[1] is not ONE]) == len(entries):
            yield tuple(fixed)
        for inner in _sums_in(entries[0]):
            quadratics = [polynomial.coefficients(inner, x, 2) for x in variables]
            if len(vertex := [-q[1] / (2 * q[2]) for q in quadratics if q and q[2] is not ZERO]) == len(entries):
                yield tuple(vertex)
    yield None


def _sums_in(expr: Expr) -> Iterator[Expr]:
    for base, exponent in expr.factors.items():
        yield from [base.expr] if isinstance(base, Sum) else []
        for inner in (exponent, *polynomial.children(base)):
            yield from _sums_in(inner)


def _factor(space: NormalMeans, centre: tuple[Expr, ...] | None, entry: Expr) -> Expr:
    """What the factor must be, if the rule shrinks towards this centre."""
    first, distance = space.coordinates[0].x, space.squared_distance(space.observations, centre)
    if space.plate:
        squares = space.total([first.expr**2])
        assert squares.base is not None
        return substitute(derivative(entry, first), {squares.base: DISTANCE.expr - (distance - squares)})
    step = sqrt(DISTANCE.expr if centre else DISTANCE.expr / 2)
    ray = {
        each.x: middle
        for each, middle in zip(space.coordinates, centre or [ZERO] * len(space.coordinates), strict=True)
    }
    start = ray[first]
    ray |= {first: start + step} if centre else {first: step, space.coordinates[1].x: -step}
    return (substitute(entry, ray) - start) / step
