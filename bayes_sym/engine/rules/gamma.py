"""Powers times exponentials: the Gamma integral and its relatives."""

from __future__ import annotations

from functools import cache

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts, functions
from bayes_sym.algebra.expr import HALF, ONE, PI, ZERO, Expr
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.functions import besselk, erf, gamma, uppergamma
from bayes_sym.algebra.powers import exp, sqrt
from bayes_sym.engine.hypergeometric import hypergeometric, tricomi
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Stage, rule
from bayes_sym.engine.trace import NoRuleError, generic, require

LONGEST_RECURRENCE = 30


def _from_lower_end(p: Problem) -> bool:
    """Whether the range is (lo, ∞), and the body has no factor but powers of lines and an exponential."""
    return p.lo is not None and p.hi is None and not p.kernel.others


@rule("Gamma integral", Stage.COMPLETE, ("t**(a - 1)*exp(-b*t)", "0", "oo"))
def gamma_integral(p: Problem) -> Expr | None:
    """∫_0^∞ t^(a - 1) exp(-b t) dt = Γ(a)/b^a, for a > 0 and b > 0."""
    if not _from_lower_end(p) or p.other_lines(p.lo) or not (found := p.exponent_terms(0, 1)) or p.lo is None:
        return None
    a, b = p.power_at(p.lo), -found[1]
    require(positive(a), positive(b))
    return p.scale() * exp(found[0] - b * p.lo) * gamma(a) / b**a


@rule("Inverse Gamma integral", Stage.COMPLETE, ("t**(-a - 1)*exp(-b/t)", "0", "oo"))
def inverse_gamma_integral(p: Problem) -> Expr | None:
    """∫_0^∞ t^(-a - 1) exp(-b/t) dt = Γ(a)/b^a, for a > 0 and b > 0."""
    if not _from_lower_end(p) or p.lo is not ZERO or p.other_lines(ZERO) or not (found := p.exponent_terms(0, -1)):
        return None
    a, b = -p.power_at(ZERO), -found[1]
    require(positive(a), positive(b))
    return p.scale() * exp(found[0]) * gamma(a) / b**a


@rule("Bessel K integral", Stage.COMPLETE, ("t**(a - 2)*exp(-b*t - c/t)", "0", "oo"))
def bessel_k_integral(p: Problem) -> Expr | None:
    """∫_0^∞ t^(a - 1) exp(-b t - c/t) dt = 2 (c/b)^(a/2) K_a(2 √(b c)), for b > 0 and c > 0."""
    if not _from_lower_end(p) or p.lo is not ZERO or p.other_lines(ZERO) or not (found := p.exponent_terms(0, 1, -1)):
        return None
    a, b, c = p.power_at(ZERO), -found[1], -found[2]
    require(positive(b), positive(c))
    return p.scale() * exp(found[0]) * 2 * (c / b) ** (a / 2) * besselk(a, 2 * sqrt(b * c))


@rule("Incomplete Gamma integral", Stage.SPECIAL, ("(t + c)**(a - 1)*exp(-b*t)", "0", "2"))
def incomplete_gamma_integral(p: Problem) -> Expr | None:
    """∫_z^∞ t^(a - 1) exp(-b t) dt = Γ(a, b z)/b^a, for b > 0 and z > 0; from 0, it needs a > 0."""
    lines, _, others = p.kernel
    if len(lines) != 1 or others or not (found := p.exponent_terms(0, 1)) or found[1] is ZERO:
        return None
    line, side = lines[0], p.side(lines[0])
    a, b = line.exponent + 1, -found[1] * side
    near, far = (None if end is None else (end - line.root) * side for end in (p.lo, p.hi)[::side])
    assert near is not None
    factor = p.scale() * exp(found[0] + found[1] * line.root)
    require(*([positive(a)] if near is ZERO else []), *([positive(b)] if far is None else []))
    if facts.is_positive(b) or (facts.is_nonnegative(b) and not facts.is_positive(a) and generic(b)):
        return factor * (uppergamma(a, b * near) - (ZERO if far is None else uppergamma(a, b * far))) / b**a
    if far is None:  # the rate was required to be positive, in a form that its sign does not show
        return None
    return factor * (_growing_antiderivative(a, -b, far) - _growing_antiderivative(a, -b, near))


def _growing_antiderivative(a: Expr, c: Expr, z: Expr) -> Expr:
    """An antiderivative of z^(a - 1) exp(c z)."""
    if a is ZERO:
        return functions.call(sp.Ei, generic(c) * z)
    if a.integer is not None and a.integer < 0:
        if a.integer < -LONGEST_RECURRENCE:
            raise NoRuleError
        return (z**a * exp(c * z) - c * _growing_antiderivative(a + 1, c, z)) / a
    if a.integer is None and not facts.is_positive(a):
        require(positive(a))
    return ZERO if z is ZERO else z**a / a * hypergeometric([a], [a + 1], c * z)


@rule("Kummer's integral", Stage.SPECIAL, ("t**(a - 1)*(1 - t)**(b - 1)*exp(c*t)", "0", "1"))
def kummer_integral(p: Problem) -> Expr | None:
    """∫_0^1 t^(a - 1) (1 - t)^(b - 1) exp(z t) dt = B(a, b) 1F1(a; a + b; z), for a > 0 and b > 0."""
    if p.lo is None or p.hi is None or p.kernel.others or p.other_lines(p.lo, p.hi):
        return None
    if not (found := p.exponent_terms(0, 1)):
        return None
    a, b, width = p.power_at(p.lo), p.power_at(p.hi), p.hi - p.lo
    require(positive(a), positive(b))
    factor = p.scale() * exp(found[0] + found[1] * p.lo) * width ** (a + b - 1)
    return factor * functions.beta(a, b) * hypergeometric([a], [a + b], found[1] * width)


@rule("Tricomi's integral", Stage.SPECIAL, ("t**(a - 1)*(t + c)**(-b)*exp(-2*t)", "0", "oo"))
def tricomi_integral(p: Problem) -> Expr | None:
    """∫_0^∞ t^(a - 1) (1 + t)^(b - a - 1) exp(-z t) dt = Γ(a) U(a, b, z), for a > 0 and z > 0."""
    if not _from_lower_end(p) or len(p.other_lines(p.lo)) != 1 or not (found := p.exponent_terms(0, 1)) or p.lo is None:
        return None
    [line] = p.other_lines(p.lo)
    a, rate, gap = p.power_at(p.lo), -found[1], p.lo - line.root
    require(positive(a), positive(rate), positive(gap))
    factor = p.scale() * exp(found[0] - rate * p.lo) * gap ** (a + line.exponent)
    return factor * gamma(a) * tricomi(a, a + 1 + line.exponent, rate * gap)


@rule("Parabolic cylinder integral", Stage.LAST, ("t**(a - 1)*exp(-b*t**2 + c*t)", "0", "oo"))
def parabolic_cylinder_integral(p: Problem) -> Expr | None:
    """∫_0^∞ t^(a - 1) exp(-t²/2 - z t) dt = Γ(a) exp(z²/4) D_(-a)(z), for a > 0."""
    if not _from_lower_end(p) or p.other_lines(p.lo) or not (found := p.exponent_terms(0, 1, 2)) or p.lo is None:
        return None
    (c0, c1, c2), a = found, p.power_at(p.lo)
    require(positive(a), positive(-c2))
    scale = sqrt(-2 * c2)
    z = -(c1 + 2 * c2 * p.lo) / scale
    factor = p.scale() * exp(c0 + c1 * p.lo + c2 * p.lo**2 + z * z / 4) / scale**a
    return factor * gamma(a) * functions.atom(special.pcfd, -a, z)


@rule("Inverse Gaussian integral", Stage.SPECIAL, ("exp(-b*t - c/t)/t**(3/2)", "0", "a"))
def inverse_gaussian_integral(p: Problem) -> Expr | None:
    """∫ t^(a - 1) exp(-b t - c/t) dt is a sum of two error functions of √(b t) ± √(c/t), for half-integer a."""
    a = p.power_at(ZERO)
    if p.kernel.others or p.other_lines(ZERO) or a.number is None or a.number.denominator != 2 or p.lo is None:
        return None
    if max(a.number, -a.number) > LONGEST_RECURRENCE or not (found := p.exponent_terms(0, 1, -1)) or ZERO in found[1:]:
        return None
    b, c = -found[1], -found[2]
    require(positive(b), positive(c))
    k = 2 * sqrt(b * c)

    @cache
    def antiderivative(order: Expr, t: Expr | None) -> Expr:
        if order is HALF or order is -HALF:
            inner = t is not None and t is not ZERO
            plus = erf(sqrt(b * t) + sqrt(c / t)) if inner and t else ONE
            minus = erf(sqrt(b * t) - sqrt(c / t)) if inner and t else ONE if t is None else -ONE
            return sqrt(PI / (b if order is HALF else c)) / 2 * (2 * order * exp(k) * plus + exp(-k) * minus)
        middle = order - 1 if order.coefficient > 0 else order + 1
        edge = ZERO if t is None or t is ZERO else t**middle * exp(-b * t - c / t)
        if order.coefficient > 0:
            return (middle * antiderivative(middle, t) + c * antiderivative(middle - 1, t) - edge) / b
        return (edge - middle * antiderivative(middle, t) + b * antiderivative(middle + 1, t)) / c

    return p.scale() * exp(found[0]) * (antiderivative(a, p.hi) - antiderivative(a, p.lo))
