"""Recognising a law of a vector, or of several real variables, from its kernel."""

from __future__ import annotations

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, E, Expr, PoleError, Symbol, number
from bayes_sym.algebra.powers import exp, value_of
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy.decimals import has_decimal, unmarked
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError
from bayes_sym.laws.families.simplex import VectorFamily
from bayes_sym.laws.family import Member
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.operations import marginal_of
from bayes_sym.laws.parts import Part
from bayes_sym.vectors import explicit
from bayes_sym.vectors.forms import Quadratic, Vector
from bayes_sym.vectors.invariants import held, holding, refreshed
from bayes_sym.vectors.inverses import determinant, inverse
from bayes_sym.vectors.letters import Marker, marker
from bayes_sym.vectors.matrix import Mat, dot, pick
from bayes_sym.vectors.normal import NORMAL, STUDENT, normal_density, student_density
from bayes_sym.vectors.signs import needs_of

MOST_IN_NUMBERS = 100  # variables that are recognised as a vector, if the kernel has no other symbol

# By the family of the scalar, and the power of it that multiplies the vector's covariance.
_CONDITIONAL = {
    ("InverseGamma", 1): VectorFamily(
        "NormalInverseGamma", ("mean", "covariance", "shape", "scale"), ("mean", "covariance", "shape", "scale")
    ),
    ("Gamma", -1): VectorFamily(
        "NormalGamma", ("mean", "precision", "shape", "rate"), ("mean", "precision", "shape", "rate")
    ),
}


def recognise_vector(law: Law, part: Part, kernel: Expr) -> Member | None:
    """A normal or Student law, or a normal one whose scale has a Gamma law. The facts are those of its support."""
    bounded = {symbol for condition in part.constraints for symbol in condition.expr.free}
    lines = [v for v in law.variables if v not in bounded]
    others = [v for v in law.variables if v in bounded]
    if part.points or is_open(kernel) or not lines or any(axis.discrete for axis in part.axes):
        return None
    density = law.outcome.values[0]
    most = MOST_IN_NUMBERS if kernel.free <= {*law.variables} else explicit.LARGEST_GENERAL * 2
    if isinstance(lines[0], Marker) and len(lines) == 1:
        kernel = refreshed(kernel)
        z = Vector.within(kernel, lines[0])
    elif any(isinstance(v, Marker) for v in law.variables) or not 1 < len(lines) <= most:
        return None
    else:
        if len(lines) > explicit.LARGEST_GENERAL and has_decimal(exponent := kernel.factors.get(E, ZERO)):
            kernel = kernel.without(E) * exp(unmarked(exponent) * INEXACT.expr)  # so that the curvature is one matrix
        z = Vector(marker(sp.MatrixSymbol("z", len(lines), 1)).renamed(), number(len(lines)))
        entries = {v: dot(pick(z.size, number(i)), z.column) for i, v in enumerate(lines)}
        kernel, density = substitute(kernel, entries), substitute(density, entries)
    try:
        if others:
            return _conditional(law, kernel, z, others[0]) if len(others) == 1 else None
        member = _elliptical(kernel.split(z.symbol)[1], z)
    except (PoleError, ModelError):  # the curvature is singular, or too large to invert
        return None
    if member and law.mass is Mass.EVIDENCE and cancel_gammas(_density(member, z) / density) is not ONE:
        return None
    return member


def _is_regular(curvature: Mat) -> bool:
    return bool(facts.sign(determinant(curvature)) & POSITIVE) and all(
        facts.decide(need) is not False for need in needs_of(curvature)
    )


def _bell(kernel: Expr, z: Vector) -> Quadratic | None:
    """The q of a kernel exp(-q/2)."""
    found = Quadratic.of(kernel.factors[E], z) if kernel.factors.keys() == {E} else None
    return found * -2 if found and _is_regular(found.curvature * -2) else None


def _elliptical(kernel: Expr, z: Vector) -> Member | None:
    if bell := _bell(kernel, z):
        return Member(NORMAL, (holding(bell.centre), holding(bell.spread)))
    if len(kernel.factors) != 1:
        return None
    [(base, power)] = kernel.factors.items()
    bowl, df = Quadratic.of(value_of(base), z), -2 * power - z.size
    if bowl is None or z.symbol in df.free or facts.decide(facts.positive(df)) is False:
        return None
    if determinant(bowl.curvature) is ZERO:
        return None
    bowl = bowl * -1 if facts.is_negative(bowl.least) or not _is_regular(bowl.curvature) else bowl
    if not _is_regular(bowl.curvature) or facts.decide(facts.positive(bowl.least)) is False:
        return None
    return Member(STUDENT, (df, holding(bowl.centre), holding(bowl.spread * (bowl.least / df))))


def _density(member: Member, z: Vector) -> Expr:
    *df, centre, spread = member.values
    return (student_density if df else normal_density)(z.column - held(centre), inverse(held(spread)), *df)


def _conditional(law: Law, kernel: Expr, z: Vector, scale: Symbol) -> Member | None:
    bell = _bell(exp(kernel.factors[E]), z) if E in kernel.factors else None
    if bell is None or z.symbol in kernel.without(E).free or scale in bell.centre.free:
        return None
    powers = {power: bell.spread / scale.expr**power for power in (1, -1)}
    power = next((power for power, spread in powers.items() if scale not in spread.free), None)
    outer = marginal_of(law, [scale]).recognised if power else None
    if power is None or outer is None or (family := _CONDITIONAL.get((outer.family.name, power))) is None:
        return None
    return Member(
        family, (holding(bell.centre), holding(powers[1] if power > 0 else inverse(powers[-1])), *outer.values)
    )
