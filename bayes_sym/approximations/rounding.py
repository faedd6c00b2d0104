"""Draws that rounding to doubles has collapsed, as it does near an edge where a density is infinite."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from bayes_sym.algebra.expr import Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.polynomial import terms
from bayes_sym.approximations import arrays
from bayes_sym.approximations.arrays import Array, Points
from bayes_sym.errors import NumericalError
from bayes_sym.results.setting import closure

STEP = 2.0**-50  # a few units in the last place
NEGLIGIBLE = 1e-14  # a share of the mass, or of a value
SEARCHED = 10_000  # draws, for values that repeat
DOUBLES = np.finfo(float)
RESCALE = "Use bs.expectation or bs.probability, or write the law in a logarithm, a logit or a shifted variable"


def collapse_error(variables: Iterable[Symbol], remedy: str = RESCALE) -> NumericalError:
    names = ", ".join(sorted(str(each.source) for each in variables))
    return NumericalError(
        f"draws of {names} round to the same doubles, as they do near an edge where a density is infinite, "
        f"and that may move the estimate by more than its standard error. {remedy}"
    )


def collapsed(points: Points, continuous: Iterable[Symbol], constraints: Sequence[Condition]) -> dict[Symbol, Array]:
    """For each continuous variable that has any, the draws that repeat, overflow or lie within rounding of an edge."""
    found = {variable: _repeated(points[variable]) | np.isinf(points[variable]) for variable in continuous}
    for edge in (condition.expr for condition in constraints if not condition.expr.free.isdisjoint(found)):
        pieces = [arrays.values(term, points) for term in terms(edge)]
        with np.errstate(all="ignore"):
            is_near = np.abs(sum(pieces)) <= STEP * sum(map(np.abs, pieces)) + DOUBLES.tiny
        for variable in edge.free.intersection(found):
            found[variable] |= is_near
    return {variable: found[variable] for variable in sorted(found, key=lambda v: v.key) if found[variable].any()}


def _repeated(column: Array) -> Array:
    """A run of one value counts once, since a chain stays put whenever it rejects a move."""
    some = column[:: 1 + len(column) // SEARCHED]
    visits = np.sort(some[np.append(True, some[1:] != some[:-1])[: len(some)]])
    return np.isin(column, visits if len(visits) == 1 else visits[1:][visits[1:] == visits[:-1]])


def nudged(column: Array, direction: Array) -> Array:
    """Each value moved by a few units in its last place, up, down or not at all."""
    with np.errstate(all="ignore"):
        moved = column + direction * np.maximum(STEP * np.abs(column), DOUBLES.smallest_subnormal)
        beyond = np.where(direction * column < 0, np.sign(column) * DOUBLES.max, column)
    return np.where(np.isinf(column), beyond, moved)


def shaken(points: Points, cells: Points, constraints: Sequence[Condition]) -> list[Points]:
    """Two copies, with these cells nudged opposite ways at random, so that ties break. A 0 stays in the support."""
    rng = np.random.default_rng(0)
    ways = {variable: marked * rng.choice([-1, 1], len(marked)) for variable, marked in cells.items()}

    def moved(variable: Symbol, side: int) -> Array:
        column = nudged(points[variable], side * ways[variable])
        own = (closure(condition) for condition in constraints if variable in condition.expr.free)
        return np.where((points[variable] != 0) | arrays.satisfied(own, {**points, variable: column}), column, 0.0)

    return [{**points, **{variable: moved(variable, side) for variable in cells}} for side in (1, -1)]


def is_steady(values: Array, others: Sequence[Array], shares: Array, size: int) -> bool:
    """Whether the values at shaken draws leave the mean of `size` draws within its standard error."""
    weights = np.broadcast_to(shares, values.shape)
    with np.errstate(all="ignore"):
        weights, changes = weights / weights.sum(), np.abs(np.subtract(others, values))
        drift = 2 * weights @ np.where(np.isfinite(changes), changes, 0.0).max(axis=0)  # half the ties break
        spread = np.sqrt(weights @ (values - weights @ values) ** 2)
        return not drift > spread / np.sqrt(size) + NEGLIGIBLE * weights @ np.abs(values)
