"""Exponentials of quadratics."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, PI, ZERO, Call, Expr, number
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.functions import erf
from bayes_sym.algebra.powers import exp, sqrt
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Stage, rule
from bayes_sym.engine.trace import generic, holds, require


class Bell(NamedTuple):
    """height exp(-(t - mean)²/(2 variance))."""

    height: Expr
    mean: Expr
    variance: Expr

    @property
    def mass(self) -> Expr:
        return self.height * sqrt(2 * PI * self.variance)


def bell_of(p: Problem, must_decay: bool = True) -> Bell | None:
    """The exponential factor with its square completed."""
    if not (found := p.exponent_terms(0, 1, 2)) or found[2] is ZERO:
        return None
    c0, c1, c2 = found
    if must_decay:
        require(positive(-c2))
    variance = -1 / (2 * generic(c2))
    return Bell(exp(c0 + c1 * c1 * variance / 2), c1 * variance, variance)


@rule("Gaussian integral", Stage.COMPLETE, ("(t + a)**2*exp(-b*t**2 + c*t)", "-1", "oo"))
def gaussian_integral(p: Problem) -> Expr | None:
    """∫ exp(-(t - m)²/(2 v)) dt = √(2 π v) over the line, for v > 0; a finite end gives erf, and moments recur."""
    if not p.has_only_polynomials or not (bell := bell_of(p, must_decay=p.lo is None or p.hi is None)):
        return None
    _, mean, variance = bell
    grows = not holds(positive(variance))
    scale = sqrt(2 * variance * (-1 if grows else 1))
    head = sp.erfi if grows else sp.erf
    ends = [(end, side) for end, side in p.ends if end is not None]
    share = add(
        number(1) if end is None else -side * functions.call(head, (end - mean) / scale) for end, side in p.ends
    )
    # Each power of t comes down by parts: ∫ t^k g = m ∫ t^(k-1) g + (k - 1) v ∫ t^(k-2) g - v [t^(k-1) g].
    weights = list(polynomial.coefficients(p.polynomial_part, p.variable) or [ONE])
    boundary = [ZERO] * (len(weights) - 1)
    for k in reversed(range(1, len(weights))):
        boundary[k - 1] = weights[k] * variance
        weights[k - 1] += weights[k] * mean
        if k > 1:
            weights[k - 2] += weights[k] * variance * (k - 1)
    edges = (
        side * polynomial.from_coefficients(boundary, end) * exp(-((end - mean) ** 2) / (2 * variance))
        for end, side in ends
    )
    return bell.height * add([weights[0] * sqrt(PI) * scale * share / 2, *edges])


def _error_functions(p: Problem) -> list[tuple[Expr, Expr]] | None:
    """The intercept and slope of each error function, if the body has no other factor but an exponential."""
    found = []
    for base, power in p.kernel.others.items():
        line = polynomial.linear(base.args[0], p.variable) if isinstance(base, Call) and base.head is sp.erf else None
        if line is None or power.integer not in (1, 2):
            return None
        found += [line] * power.integer
    return None if p.kernel.lines else found


def _standardised(line: tuple[Expr, Expr], bell: Bell) -> tuple[Expr, Expr]:
    """The a and b for which the error function is 2 Φ(a + b z) - 1, with z standard normal."""
    return sqrt(number(2)) * (line[0] + line[1] * bell.mean), line[1] * sqrt(2 * bell.variance)


def _owen(h: Expr, top: Expr, bottom: Expr) -> Expr:
    """T(h, top/bottom)."""
    return functions.call(special.owens_t, h, top / generic(bottom))


def _sign_correlation(h: Expr, k: Expr, rho: Expr) -> Expr:
    """E[sign(h - X) sign(k - Y)] for standard normals with correlation rho."""
    spread = sqrt(1 - rho * rho)
    if h is ZERO and k is ZERO:
        return 2 / PI * functions.call(sp.atan, rho / spread)
    if ZERO in (h, k):
        return 4 * _owen(h + k, rho, spread)
    same_side = holds(positive(generic(h * k)))
    return (1 if same_side else -1) - 4 * (_owen(h, k - rho * h, h * spread) + _owen(k, h - rho * k, k * spread))


@rule("Normal times erf", Stage.SPECIAL, ("erf(a*t - c)*exp(-b*t**2 + t)", "-oo", "oo"))
def normal_times_erf(p: Problem) -> Expr | None:
    """E[Φ(a + b Z)] = Φ(a/√(1 + b²)). With a second Φ, or a finite end, it takes Owen's T."""
    lines = _error_functions(p)
    if not lines or len(lines) > (2 if p.whole_line else 1) or not (bell := bell_of(p)):
        return None
    pairs = [_standardised(line, bell) for line in lines]
    (h, rho), *second = [(a / sqrt(1 + b * b), b / sqrt(1 + b * b)) for a, b in pairs]
    if second:
        return bell.mass * _sign_correlation(h, second[0][0], rho * second[0][1])
    mean = erf(h / sqrt(number(2)))
    halves = (
        mean if end is None else _sign_correlation(h, (bell.mean - end) / sqrt(bell.variance), rho) * side
        for end, side in p.ends
    )
    return bell.mass * add(halves) / 2


@dataclass(frozen=True)
class Voigt:
    """The head of (u, v): the real part of exp(z²) erfc(z) at z = u - i v."""

    def __call__(self, u: sp.Expr, v: sp.Expr) -> sp.Expr:
        z = u - sp.I * v
        return sp.re(sp.exp(z**2, evaluate=False) * sp.erfc(z, evaluate=False), evaluate=False)

    def sign(self, _: Call) -> int:
        return POSITIVE


@rule("Voigt integral", Stage.SPECIAL, ("exp(-b*(t - a)**2)/(c + t**2)", "-oo", "oo"))
def voigt_integral(p: Problem) -> Expr | None:
    """∫ exp(-(t - v)²)/(u² + t²) dt = (π/u) Re[exp(z²) erfc(z)] with z = u - i v, over the line, for u > 0."""
    if not p.whole_line or p.kernel.lines or list(p.kernel.others.values()) != [-ONE]:
        return None
    quadratic = polynomial.coefficients(next(iter(p.kernel.others)).expr, p.variable, 2)
    if not quadratic or not (bell := bell_of(p)):
        return None
    c0, c1, c2 = quadratic
    centre = -c1 / (2 * c2)
    require(positive(c0 / c2 - centre**2))
    width, scale = sqrt(c0 / c2 - centre**2), sqrt(2 * bell.variance)
    u, v = width / scale, (bell.mean - centre) / scale
    profile = exp(u * u) * (1 - erf(u)) if facts.decide(facts.zero(v)) else functions.atom(Voigt(), u, v)
    return bell.height * PI / (c2 * width) * profile
