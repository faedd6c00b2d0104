"""The Gaussian integral in many variables at once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import INEXACT, ONE, PI, ZERO, E, Expr, Symbol, product
from bayes_sym.algebra.powers import exp, sqrt
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.tidy.decimals import has_decimal, unmarked
from bayes_sym.engine import trace
from bayes_sym.engine.independence import Group, monomials
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError


class _Bell(NamedTuple):
    mass: Expr
    means: Sequence[Expr]
    covariance: Sequence[Sequence[Expr]]


def over_all_space(whole: Group) -> Expr:
    """The integral of a polynomial times exp(c + b't - t'At/2). It raises `NoRuleError` unless A is surely definite."""
    variables = tuple(axis.variable for axis in whole.axes)
    constant, moving = whole.body.split(*variables)
    terms = monomials(moving.without(E), variables)
    bell = _bell(moving.factors.get(E, ZERO), variables, facts.current())

    @cache
    def moment(places: tuple[int, ...]) -> Expr:
        """By Stein's identity, E[t_i g] = m_i E[g] + Σ C_ij E[∂g/∂t_j]."""
        if not places:
            return ONE
        i, rest = places[0], places[1:]
        pairs = (bell.covariance[i][j] * moment(rest[:k] + rest[k + 1 :]) for k, j in enumerate(rest))
        return add([bell.means[i] * moment(rest), *pairs])

    value = bell.mass * add(c * moment(_places(degrees)) for c, degrees in terms)
    left = total(moving, whole.axes, ())
    trace.note("Multivariate Gaussian integral", "By the multivariate Gaussian integral", left, value)
    return constant * value


def _places(degrees: dict[int, int]) -> tuple[int, ...]:
    return tuple(i for i in sorted(degrees) for _ in range(degrees[i]))


@lru_cache(16)
def _bell(exponent: Expr, variables: tuple[Symbol, ...], known: facts.Facts) -> _Bell:
    """Sweeping A on each of its pivots in turn leaves minus its inverse, and their product is its determinant."""
    size, level = len(variables), ZERO
    rows, slopes = [[ZERO] * size for _ in variables], [ZERO] * size
    mark = INEXACT.expr if has_decimal(exponent) else ONE
    for marked, degrees in monomials(exponent, variables):
        c = unmarked(marked)
        match _places(degrees):
            case [i, j]:
                rows[i][j] = rows[j][i] = -c * (1 + (i == j))
            case [i]:
                slopes[i] = c
            case []:
                level = c
            case _:
                raise NoRuleError
    widths = []
    for k in range(size):
        if known.sign(pivot := rows[k][k]) != POSITIVE:
            raise NoRuleError
        widths.append(sqrt(2 * PI / pivot))
        ratios = [entry / pivot for entry in rows[k]]
        for i, row in enumerate(rows):
            if i != k and row[k] is not ZERO:
                rows[i] = [a if ratio is ZERO else a - row[k] * ratio for a, ratio in zip(row, ratios, strict=True)]
                rows[i][k] = ratios[i]
        rows[k] = [*ratios[:k], -1 / pivot, *ratios[k + 1 :]]
    means = [add(-entry * slope for entry, slope in zip(row, slopes, strict=True)) for row in rows]
    peak = add([level, *(mean * slope / 2 for mean, slope in zip(means, slopes, strict=True))])
    covariance = [[-entry * mark for entry in row] for row in rows]
    return _Bell(product([*widths, mark, exp(peak * mark)]), [mean * mark for mean in means], covariance)
