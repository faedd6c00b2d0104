"""Independent draws from a law."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, PoleError, dummy
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.approximations import arrays, inversion
from bayes_sym.approximations.approximation import Question, count
from bayes_sym.approximations.arrays import Array, Points
from bayes_sym.approximations.generators import GENERATORS
from bayes_sym.approximations.target import completed, worked_out
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open, total
from bayes_sym.errors import BayesSymError, ModelError, NumericalError
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results.result import Result
from bayes_sym.summaries.support import is_countable

# Draws some variables, once for each of `size` values of those on which they depend.
Sampler: TypeAlias = Callable[[Points, int, np.random.Generator], Points]
Reader: TypeAlias = Callable[[Part, Points], Points]


def sample(law: Law, size: int, seed: Any = None, subs: Any = None) -> Array:
    """An array of `size` draws, with a column for each variable if there are several."""
    if law.has_columns:
        from bayes_sym.vectors.frozen import draws

        return draws(law, count(size, "the size", 0), generator(seed), subs)
    law = Question.read(1, law, subs).numeric().law
    points = sampler_of(law)({}, count(size, "the size", 0), generator(seed))
    table = np.column_stack([points[variable] for variable in law.variables])
    is_whole = is_countable(law) and all(part.axes for part in law.parts) and np.all(np.abs(table) < 2**62)
    table = table.astype(np.int64) if is_whole and not np.any(table % 1) else table
    return table[:, 0] if len(law.variables) == 1 else table


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(f"the seed must be a nonnegative integer or a NumPy Generator, not {seed!r}") from None


def sampler_of(law: Law, read: Reader | None = None) -> Sampler:
    """A sampler for a law. Its other symbols, if it has any, vary from draw to draw.

    It gives the columns that `read` makes of each part's draws, or else the draws themselves.
    """
    if law.member and law.member.family.name in GENERATORS:
        return _completing(law.parts[0], _of_family(law), read)
    samplers = [_completing(part, _of_part(worked_out(part), law.stated), read) for part in law.parts]
    if len(samplers) == 1:
        return samplers[0]
    with facts.under(law.stated):
        masses = Result([part.integral() for part in law.parts], law.stated).outcome.values

    def draw(given: Points, size: int, rng: np.random.Generator) -> Points:
        logs = [np.broadcast_to(arrays.values(mass, given, logarithm=True), size) for mass in masses]
        chosen = np.argmax(np.nan_to_num(logs, nan=-np.inf) + rng.gumbel(size=(len(logs), size)), axis=0)
        points = {variable: np.empty(size) for variable in (() if read else law.variables)}
        for index in np.unique(chosen):
            rows = chosen == index
            drawn = samplers[index]({v: column[rows] for v, column in given.items()}, int(rows.sum()), rng)
            for name in drawn if read else law.variables:
                points.setdefault(name, np.empty(size))[rows] = drawn[name]
        return points

    return draw


def _completing(part: Part, sampler: Sampler, read: Reader | None) -> Sampler:
    def draw(given: Points, size: int, rng: np.random.Generator) -> Points:
        points = completed(part, {**given, **sampler(given, size, rng)})
        points = {variable: np.broadcast_to(column, size) for variable, column in points.items()}
        return read(part, points) if read else points

    return draw


def _of_family(law: Law) -> Sampler:
    assert law.recognised is not None
    member, variables = law.recognised, [axis.variable for axis in law.parts[0].axes]
    name = member.family.name

    def draw(given: Points, size: int, rng: np.random.Generator) -> Points:
        def column(value: Expr) -> Array:
            return np.broadcast_to(arrays.values(value, given), size)

        parameters = [list(map(column, v)) if isinstance(v, tuple) else column(v) for v in member.values]
        try:
            with np.errstate(divide="ignore", over="ignore"):
                drawn = np.asarray(GENERATORS[name](rng, *parameters), dtype=float)
        except ValueError as error:
            raise NumericalError(f"NumPy cannot draw from this {name} law: {error}") from None
        return dict(zip(variables, drawn.reshape(len(variables), size), strict=True))

    return draw


def _of_part(part: Part, known: Facts) -> Sampler:
    if not part.axes:
        return lambda *_: {}
    variables = tuple(axis.variable for axis in part.axes)
    with facts.under(part.inside(known)):
        constant, kernel = part.weight.split(*variables)
        is_negative = facts.is_negative(constant) or facts.is_negative(kernel)
        part = replace(part, weight=-kernel if is_negative else kernel)
    law = Law((*variables, *(variable for variable, _ in part.points)), (part,), known, Mass.AS_WRITTEN)
    if law.recognised and law.family in GENERATORS and (len(variables) == 1 or part.points):
        with facts.under(known):
            Result([IMPROPER.of(part.integral())], known).derived()
        return _of_family(law)
    part = replace(part, points=())
    if len(variables) > 1 and (chained := _by_chain_rule(part, known)):
        return chained
    if part.free <= set(variables):
        draw = inversion.sampler(part)
        return lambda _, size, rng: draw(size, rng)
    if moved := as_moved(part, known):
        noise = inversion.sampler(moved.noise)
        return lambda given, size, rng: {variables[0]: arrays.values(moved.value, {**given, **noise(size, rng)})}
    names = ", ".join(str(variable.source) for variable in variables)
    raise ModelError(
        f"{names} cannot be drawn given other variables: its law is no named family, nor a shifted or scaled law"
    )


def _by_chain_rule(part: Part, known: Facts) -> Sampler | None:
    """Draw one variable given the others, and those from their marginal, if it has a closed form."""
    for axis in reversed(part.axes):
        rest = tuple(other for other in part.axes if other is not axis)
        own = tuple(c for c in part.constraints if axis.variable in c.expr.free)
        with suppress(BayesSymError):
            with facts.under(known):
                shadow = [c for c in project([axis], own)[1] if axis.variable not in c.expr.free]
            outer = Part(ONE, rest, (*(c for c in part.constraints if c not in own), *shadow))
            constant, kernel = part.weight.split(axis.variable)
            with facts.under(inside := outer.inside(known)):
                is_alone = kernel.free.union(*(c.expr.free for c in own)) == {axis.variable}
                mass = Result([ONE if is_alone else IMPROPER.of(total(kernel, [axis], own))], inside).outcome
                if is_open(mass.values[0]) or mass.conditions:
                    continue
                outer = replace(outer, weight=constant * mass.values[0])
            second, first = _of_part(Part(kernel, (axis,), own), inside), _of_part(outer, known)
            return _in_turn(first, second)
    return None


def _in_turn(first: Sampler, second: Sampler) -> Sampler:
    def draw(given: Points, size: int, rng: np.random.Generator) -> Points:
        points = first(given, size, rng)
        return {**points, **second({**given, **points}, size, rng)}

    return draw


class Moved(NamedTuple):
    """A variable that is another symbol plus, or times, a noise of fixed law.

    `mass` is the mass of the variable's part, up to a number.
    """

    value: Expr
    noise: Part
    mass: Expr


def as_moved(part: Part, known: Facts) -> Moved | None:
    [axis, *more], noise = part.axes, dummy("e", real=True)
    others = sorted(part.free - {axis.variable}, key=lambda each: each.key)
    moves = [(other.expr + noise.expr, ONE) for other in others]
    moves += [(other.expr * noise.expr, other.expr) for other in others if not axis.discrete]
    for value, stretch in [] if more else moves:
        with facts.under(known.with_integers([noise] * axis.discrete)), suppress(PoleError, NotRealError):
            moved = part.with_values({axis.variable: value})
            constant, kernel = moved.weight.split(noise)
            fixed = Part(kernel, (Axis(noise, axis.discrete),), tuple(map(facts.current().reduced, moved.constraints)))
            if fixed.free == {noise}:
                return Moved(value, fixed, constant * stretch)
    return None
