"""The multipliers of a tilted measure by Newton's method, where they have no closed form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import sympy as sp

from bayes_sym import numerics, special
from bayes_sym.algebra import facts, sampling
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ZERO, Expr, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.regions import project
from bayes_sym.errors import NumericalError, UndefinedError
from bayes_sym.laws.parts import Part
from bayes_sym.numerics.systems import System
from bayes_sym.priors.functions import NO_PRIOR, dot
from bayes_sym.priors.tilting import Face, Tilt
from bayes_sym.results.setting import Values, at

STARTS = 3
NUDGE = Fraction(1, 1000)  # how far a start on the boundary moves towards a point inside
MOST_COUNTED = 10_000  # points of a finite support


def gaps_of(conditions: Sequence[Condition]) -> list[sp.Expr]:
    """What inequalities say is positive."""
    sides = {POSITIVE: 1, NEGATIVE: -1}
    return [to_sympy(c.expr * side) for c in conditions if (side := sides.get(c.signs & (POSITIVE | NEGATIVE)))]


def dual_root(tilt: Tilt, face: Face, nearby: Values | None, shift: Expr, is_last: bool) -> list[Expr] | None:
    """The multipliers that give each statistic the mean 0, and then the logarithm of the mass plus `shift`.

    If the search fails, that is None; or an error, if it `is_last`.
    """
    unknowns, size = [each.source for each in tilt.multipliers], len(tilt.multipliers)
    mass = to_sympy(tilt.integral())
    means = [to_sympy(tilt.integral(statistic)) / mass for statistic in tilt.statistics]
    rows = [
        [to_sympy(tilt.integral(a * b)) / mass - means[i] * means[j] for j, b in enumerate(tilt.statistics)]
        for i, a in enumerate(tilt.statistics)
    ]
    inside = gaps_of(face.conditions)
    system = System(means, unknowns, inside, [entry for row in rows for entry in row], sp.log(mass))
    for start in _starts(tilt, face, nearby):
        if system.search(_warmed(tilt, face, start)):
            cumulant = sp.Dummy("psi", real=True)
            last = (
                -mean - to_sympy(derivative(shift, each)) for mean, each in zip(means, tilt.multipliers, strict=True)
            )
            slopes = [*(entry for row in rows for entry in (*row, sp.S.Zero)), *last, sp.S.One]
            whole = System([*means, cumulant - sp.log(mass) - to_sympy(shift)], [*unknowns, cumulant], inside, slopes)
            if whole.search([*system.point, sp.S.Zero]):
                return [from_sympy(value) for value in whole.root()]
        direction = dot((from_sympy(x) for x in system.point), tilt.statistics) if size else ZERO
        if is_last and all(_is_negative_on(part, direction) for part in tilt.parts):
            raise UndefinedError(f"{NO_PRIOR}: no law on this domain meets all the constraints together")
    if is_last:
        raise NumericalError(
            "no multipliers were found that meet the constraints, which may be at the edge of the possible"
        )
    return None


def _starts(tilt: Tilt, face: Face, nearby: Values | None) -> Iterator[list[sp.Rational]]:
    origin = dict.fromkeys(tilt.multipliers, ZERO)
    if all(facts.decide(at(condition, origin)) for condition in face.conditions):
        yield [sp.S.Zero] * len(origin)
        return
    for position, point in enumerate(sampling.points(tilt.multipliers, tilt.stated.given(*face.conditions), STARTS)):
        inner = [to_sympy(point[each]) for each in tilt.multipliers]
        if nearby and not position:
            edge = [sp.Rational(numerics.evaluate(to_sympy(nearby[each]), 10)) for each in tilt.multipliers]
            scale = min((abs(x) for x in edge if x), default=1) ** 2 * sp.Rational(NUDGE)
            yield [x + (y - x) * min(scale, sp.Rational(NUDGE)) for x, y in zip(edge, inner, strict=True)]
        yield inner


def _warmed(tilt: Tilt, face: Face, start: list[sp.Rational]) -> list[sp.Rational]:
    """A better start, from the same problem on a grid in doubles. It pays where each step takes many quadratures."""
    if len(start) < 2 or len(tilt.parts) > 1 or any(axis.discrete for axis in tilt.parts[0].axes):
        return start
    from bayes_sym.priors.grid import on_a_grid

    found = on_a_grid(tilt, [float(x) for x in start], gaps_of(face.conditions))
    return start if found is None else [sp.Rational(x) for x in found]


def _is_negative_on(part: Part, function: Expr) -> bool:
    """Whether a function is shown to be negative throughout: then its mean cannot be 0."""
    function = substitute(function, dict(part.points))
    with facts.under(part.inside(facts.current())):
        if not part.axes or facts.is_negative(function):
            return facts.is_negative(function)
    [(axis, lo, hi)], _ = project(part.axes, part.constraints)
    if axis.discrete and lo and hi and lo.integer is not None and hi.integer is not None:
        if hi.integer - lo.integer < MOST_COUNTED:
            values = (substitute(function, {axis.variable: number(k)}) for k in range(lo.integer, hi.integer + 1))
            return all(map(facts.is_negative, values))
    t, formula = axis.variable.source, to_sympy(function)
    box = [(t, -sp.oo if lo is None else to_sympy(lo), sp.oo if hi is None else to_sympy(hi))]
    with suppress(NumericalError):
        return bool(numerics.evaluate(formula, 5, {t: special.ArgMin(-formula, box)}) < 0)
    return False
