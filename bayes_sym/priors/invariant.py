"""Invariant priors: the Haar measure of the shifts and scalings that carry a model into itself.

A small change of a parameter must be the same as moving each variable y by (α + β y), where y is x or log x. The
matrix of the α and β of each parameter is the group's right-invariant form, so its determinant is the right Haar
measure, in whatever parameters the model is written.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative, log_derivative
from bayes_sym.algebra.expr import ONE, PI, ZERO, Expr, PoleError, Symbol, dummy, product
from bayes_sym.algebra.indexed import entry_of, reindexed
from bayes_sym.algebra.matrices import determinant, solve_linear
from bayes_sym.algebra.powers import NotRealError, absolute, exp, log
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.systems import solve_system
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open, total
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError, require_option
from bayes_sym.inference.parameters import parameter_space
from bayes_sym.inference.spaces import ParameterSpace
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part
from bayes_sym.priors.functions import coefficient_rows, dot, equations, has_period, kernel_in, regimes
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label

Rates = list[Expr]  # for one parameter, the β of each variable and then the α of each


def invariant_prior(model: Law, *params: Any, haar: str = "right", assume: Any = ()) -> Law:
    """The Haar measure of a location, scale or location-scale family.

    For a location m and a scale s, the "right" one is dm ds/s, and the "left" one is Jeffreys' dm ds/s².
    """
    require_option(haar, "haar", "right", "left")
    space = parameter_space(model, params, assume).reduced.normalised()
    if (prior := haar_prior(space, haar)) is None:
        is_count = _has_counts(space.model)
        subject = "the observation, which is a count" if is_count else "the observation or of its logarithm"
        raise UndefinedError(
            f"the model is no location or scale family in {space.names}: their changes are no group of shifts and "
            f"scalings of {subject}. Try jeffreys_prior or reference_prior"
        )
    return prior


def haar_prior(space: ParameterSpace, haar: str = "right", opening: Sequence[Line] = ()) -> Law | None:
    """The invariant prior, if a normalised model has one."""
    if space.has_columns or space.model.has_columns:
        raise ModelError("an invariant prior is derived for scalars, not matrix symbols: write the model with bs.plate")
    if _has_counts(space.model):
        return None
    if space.model.vectors:
        return _of_plate(space, haar, opening)
    if (group := _found(space)) is None:
        return None
    with facts.under(space.model.own_axes(space.known)):
        weight, lines = group.measure(haar), [*opening, *group.lines()]
    with facts.under(space.known):
        return space.prior(weight, lines, group.conclusion(haar))


def generators(space: ParameterSpace) -> list[dict[Symbol, Expr]]:
    """The velocities of the parameters under each shift and scaling in the group of one observation, if it has one."""
    is_plain = not (space.model.vectors or space.model.has_columns or _has_counts(space.model))
    if not is_plain or (group := _found(space)) is None:
        return []
    rates = [[row[k] for row in group.rates] for k in group.free]
    units = ([ONE if other == k else ZERO for other in group.free] for k in group.free)
    with facts.under(space.known):
        return [{s: solve_linear(rates, unit, k) for k, s in enumerate(space.symbols)} for unit in units]


def _has_counts(model: Law) -> bool:
    return any(axis.discrete for part in model.parts for axis in part.axes)


def _found(space: ParameterSpace) -> _Group | None:
    model = space.model
    with facts.under(model.own_axes(space.known)):
        parts = [replace(part, weight=cancel_gammas(part.weight * model.scale)) for part in model.parts]
        for is_logarithmic in (False, True) if _is_positive(model) else (False,):
            with suppress(UnsolvedError, UnknownOrderError, NoDerivativeError, PoleError, NotRealError):
                if group := _group(space, parts, is_logarithmic):
                    return group
    return None


def _of_plate(space: ParameterSpace, haar: str, opening: Sequence[Line]) -> Law | None:
    """A group acts on any number of items as it does on the first few. Each further one multiplies its measure."""
    if (items := space.items) is None or items.tied:
        raise ModelError("an invariant prior needs one observation, or a sample or plate of independent ones")
    shared = len(space.symbols) - len(items.own)
    few = min(shared + 1, items.span.size.integer or shared + 1)
    groups = [_found(items.first(count).normalised()) for count in (few, few + 1)[: 1 + bool(items.own)]]
    if groups[0] is None or groups[-1] is None:
        return None
    with facts.under(groups[-1].space.known):
        weight, last = (kernel_in(group.measure(haar), group.space.symbols) for group in (groups[0], groups[-1]))
        each = last / weight
        places = [items.span.lo + k for k in range(few + 1)]
        entries = {entry_of(items.whole(s), places[-1]): s.expr for s in items.own}
        factor = substitute(each, entries)
        weight /= product(reindexed(factor, items.index, place) for place in places[:-1])
    if not weight.free.union(factor.free).issubset(space.model.free.union(items.own)):
        return None
    with facts.under(space.known):
        return space.prior(weight * items.product(factor), opening, groups[0].conclusion(haar))


def _is_positive(model: Law) -> bool:
    signs = (part.inside(facts.current()).sign(v.expr) for part in model.parts for v in model.variables)
    return all(sign == POSITIVE for sign in signs)


@dataclass(frozen=True)
class _Group:
    """The `rates` of each parameter. Those at the positions `free` determine the others by constants."""

    space: ParameterSpace
    is_logarithmic: bool
    rates: list[Rates]
    free: list[int]

    @property
    def size(self) -> int:
        return len(self.space.model.variables)

    @property
    def kind(self) -> str:
        scales, shifts = (sum((k < self.size) == side for k in self.free) for side in (True, False))
        name = "-".join(["location"] * (shifts > 0) + ["scale"] * (scales > 0))
        return f"a {name} family" + " for the logarithm of the observation" * self.is_logarithmic

    @property
    def _stretching(self) -> list[Expr]:
        """For each parameter, the rate at which it stretches the group's shifts."""
        return [add(row[k - self.size] for k in self.free if k >= self.size) for row in self.rates]

    def measure(self, haar: str) -> Expr:
        right = absolute(determinant([[row[k] for k in self.free] for row in self.rates]))
        return right * exp(-_potential(self._stretching, self.space)) if haar == "left" else right

    def conclusion(self, haar: str) -> str:
        side = haar if any(rate is not ZERO for rate in self._stretching) else "left and right"
        return f"This is {self.kind}, and the invariant prior is its {side} Haar measure"

    def lines(self) -> Iterator[Line]:
        reason = "A small change of a parameter is the same as moving the observation at the rate"
        for parameter, row in zip(self.space.symbols, self.rates, strict=True):
            moves = _moves(self.space.model.variables, row, self.is_logarithmic)
            rates = (
                (Label("∂%s/∂%s", r"\frac{\partial %s}{\partial %s}", (variable.expr, parameter.expr)), move)
                for variable, move in moves.items()
            )
            yield Line("motion", reason, equations(rates), None, facts.current())


def _moves(variables: Sequence[Symbol], rates: Rates, is_logarithmic: bool) -> dict[Symbol, Expr]:
    """The velocity of each variable."""
    pairs = zip(variables, rates[: len(variables)], rates[len(variables) :], strict=True)
    if is_logarithmic:
        with facts.assuming(*(facts.positive(variable.expr) for variable in variables)):
            return {x: x.expr * (shift + stretch * log(x.expr)) for x, stretch, shift in pairs}
    return {x: shift + stretch * x.expr for x, stretch, shift in pairs}


def _group(space: ParameterSpace, parts: Sequence[Part], is_logarithmic: bool) -> _Group | None:
    variables = space.model.variables
    unknowns = [dummy("r", real=True) for _ in range(2 * len(variables))]
    moves, rates = _moves(variables, [unknown.expr for unknown in unknowns], is_logarithmic), []
    for parameter in space.symbols:
        system = [equation for part in parts for equation in _carried(part, moves | {parameter: ONE})]
        values = next((values for values, _ in solve_system(system, unknowns)), None)
        if values is None:
            return None
        idle = dict.fromkeys(set(unknowns).difference(values), ZERO)  # an atom stays put under scalings about it
        rates.append([substitute(values.get(unknown, ZERO), idle) for unknown in unknowns])
    free = _constant_span(rates, space.symbols)
    return _Group(space, is_logarithmic, rates, free) if free else None


def _carried(part: Part, moves: dict[Symbol, Expr]) -> Iterator[Expr]:
    """What vanishes if these velocities carry the part's mass, its edges and its kinks along."""
    variables = [axis.variable for axis in part.axes]

    def rate(function: Expr) -> Expr:
        return dot(moves.values(), (derivative(function, symbol) for symbol in moves))

    def identically(function: Expr) -> list[Expr]:
        return list(coefficient_rows([function], variables)[0].values())

    for variable, value in part.points:
        yield from identically(substitute(rate(variable.expr - value), dict(part.points)))
    edges = [] if _is_circle(part) else [c for c in part.constraints if not c.expr.free.isdisjoint(variables)]
    with facts.under(part.inside(facts.current())):
        for region, [weight] in regimes([part.weight], variables):
            edges += region
            if weight is not ZERO:
                with facts.assuming(*region):
                    spread = sum((derivative(moves[x], x) for x in variables), ZERO)
                    found = identically(dot(moves.values(), (log_derivative(weight, s) for s in moves)) + spread)
                yield from found
    for edge in dict.fromkeys(condition.expr for condition in edges):
        variable = next(x for x in reversed(variables) if x in edge.free)
        for root in solve(edge, variable):
            with facts.under(facts.current().without(variable)):
                speed = limit(rate(edge), variable, Place(root.value, 1))
            yield from identically(ONE if speed is None else speed)


def _is_circle(part: Part) -> bool:
    """Whether the variable is an angle, so that a shift is a rotation."""
    box = project(part.axes, part.constraints)[0]
    if len(box) != 1 or box[0].lo is None or box[0].hi is None or box[0].hi - box[0].lo is not 2 * PI:
        return False
    return has_period(part.weight, box[0].axis.variable)


def _constant_span(rates: list[Rates], parameters: Sequence[Symbol]) -> list[int]:
    """Positions that determine the others with coefficients free of the parameters: then the changes form a group."""
    columns = [list(column) for column in zip(*rates, strict=True)]
    free: list[int] = []
    for position in range(len(columns)):
        chosen = [columns[k] for k in (*free, position)]
        if len(free) < len(rates) and determinant([[dot(a, b) for a in chosen] for b in chosen]) is not ZERO:
            free.append(position)
    if len(free) < len(rates):
        raise UndefinedError("the model does not identify these parameters: some change of them leaves it as it is")
    square = [[row[k] for k in free] for row in rates]
    ratios = (solve_linear(square, column, k) for column in columns for k in range(len(free)))
    return free if all(ratio.free.isdisjoint(parameters) for ratio in ratios) else []


def _potential(slopes: Sequence[Expr], space: ParameterSpace) -> Expr:
    """A function of the parameters that has these partial derivatives."""
    found = ZERO
    for parameter, slope in zip(space.symbols, slopes, strict=True):
        start, u = dummy("c", real=True), Axis(dummy("u", real=True))
        ranges = [at(c, {parameter: each.expr}) for each in (start, u.variable) for c in space.part.constraints]
        inside = [c for c in ranges if u.variable not in c.expr.free]
        with facts.assuming(*inside, facts.positive(parameter.expr - start.expr)):
            with facts.assuming(*ranges):
                rest = substitute(slope - derivative(found, parameter), {parameter: u.variable.expr})
            [value] = derive([total(rest, [u], u.within(start.expr, parameter.expr))], facts.current()).values
        found += refine(add(term for term in polynomial.terms(value) if parameter in term.free))
    if is_open(found) or not found.free <= space.model.symbols:
        raise ModelError("the left Haar measure has no closed form in these parameters: jeffreys_prior gives it")
    return found
