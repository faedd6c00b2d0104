"""From a Laplace transform, ∫ exp(-u w) dμ(w), back to its measure."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import HALF, ONE, PI, ZERO, E, Expr, Symbol, dummy, lift, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import binomial, factorial, gamma, hyper
from bayes_sym.algebra.powers import exp, log, log_of_base, sqrt, value_of
from bayes_sym.algebra.signs import NEGATIVE, NONZERO, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError, attempt


class Measure(NamedTuple):
    """`weight` over an `axis` where the `constraints` hold, carried to the point `value`."""

    weight: Expr
    axis: Axis
    constraints: tuple[Condition, ...]
    value: Expr


def inverted(transform: Expr, u: Symbol) -> list[Measure]:
    """Measures that add up to the one with this transform."""
    if transform is ZERO:
        return []
    for identity in (_gaussian, _gamma, _first_passage, _lattice, _differences):
        try:
            with attempt():
                return list(identity(transform, u))
        except NoRuleError:
            continue
    terms = polynomial.by_transcendental_part(transform, u)
    if len(terms) < 2:
        raise NoRuleError
    return [measure for term, factor in terms.items() for measure in inverted(term * factor, u)]


def _polynomial(expr: Expr, variable: Symbol, most: int | None = None) -> list[Expr]:
    if (found := polynomial.coefficients(expr, variable, most)) is None:
        raise NoRuleError
    return found


def _exponential(transform: Expr, u: Symbol) -> tuple[Expr, Expr]:
    """The logarithm of the factors that have u in their exponent, and the other factors."""
    found = {base: power for base, power in transform.factors.items() if base is E or u in power.free}
    return add(power * log_of_base(base) for base, power in found.items()), transform.without(*found)


def _gaussian(transform: Expr, u: Symbol) -> Iterator[Measure]:
    """exp(v u²/2 - m u) is the normal law's, and a factor u differentiates the density."""
    exponent, rest = _exponential(transform, u)
    (constant, slope, curvature), factors, w = _polynomial(exponent, u, 2), _polynomial(rest, u), dummy("w", real=True)
    if curvature is ZERO:
        raise NoRuleError
    trace.require(facts.positive(curvature))
    density, terms = exp(constant - (w.expr + slope) ** 2 / (4 * curvature)) / sqrt(4 * PI * curvature), []
    for factor in factors:
        terms.append(factor * density)
        density = derivative(density, w)
    yield Measure(add(terms), Axis(w), (), w.expr)


def _gamma(transform: Expr, u: Symbol) -> Iterator[Measure]:
    """s^-a exp(c/s), with s = b + u, is the transform of exp(-b w) (w/c)^((a - 1)/2) I_(a-1)(2 √(c w)) on w > 0."""
    logarithm, rest = _exponential(transform, u)
    singular = {base: power for base, power in rest.factors.items() if u in base.free and (power.integer or -1) < 0}
    if len(singular) != 1:
        raise NoRuleError
    [(base, power)] = singular.items()
    turn = _sign_where_finite(value_of(base))
    intercept, slope = _polynomial(value_of(base) * turn, u, 1)
    side = 1 if trace.holds(facts.positive(slope)) else -1
    s, w = dummy("s", positive=True), dummy("w", positive=True)
    moved = {u: side * s.expr - intercept / slope}
    exponent = polynomial.laurent(substitute(logarithm, moved), s)
    if exponent is None or not exponent.keys() <= {-1, 0, 1}:
        raise NoRuleError
    centrality, terms = exponent.get(-1, ZERO), []
    for degree, factor in enumerate(_polynomial(substitute(rest.without(base), moved), s)):
        if factor is not ZERO:
            trace.require(facts.positive(shape := -power - degree))
            terms.append(factor * w.expr ** (shape - 1) * _bessel_series(shape, centrality * w.expr))
    shift, rate = -side * exponent.get(1, ZERO), side * intercept / slope
    weight = (side * slope) ** power * exp(exponent.get(0, ZERO) - side * shift * rate - rate * w.expr) * add(terms)
    yield Measure(weight * lift(turn) ** power, Axis(w), (facts.positive(w.expr),), shift + side * w.expr)


def _sign_where_finite(factor: Expr) -> int:
    """On which side of a pole the transform converged. Its formula does not tell: each side has its own measure."""
    if (signs := facts.sign(factor) & NONZERO) not in (POSITIVE, NEGATIVE):
        raise NoRuleError
    return 1 if signs == POSITIVE else -1


def _bessel_series(shape: Expr, z: Expr) -> Expr:
    """Σ z^k/(k! Γ(shape + k))."""
    return (ONE if z is ZERO else hyper([], [shape], z)) / gamma(shape)


def _first_passage(transform: Expr, u: Symbol) -> Iterator[Measure]:
    """exp(-c √(b + u)) is the transform of c exp(-b w - c²/(4 w))/(2 √(π w³)) on w > 0."""
    terms = dict(polynomial.expand_in(transform.factors.get(E, ZERO), u))
    constant, w = terms.pop(ONE, ZERO), dummy("w", positive=True)
    if len(terms) != 1 or u in transform.without(E).free:
        raise NoRuleError
    [(root, factor)] = terms.items()
    intercept, slope = _polynomial(root * root, u, 1)
    if set(root.factors.values()) != {HALF} or not facts.is_positive(slope) or not facts.is_negative(factor):
        raise NoRuleError
    c = -factor * sqrt(slope)
    exponent = constant - intercept / slope * w.expr - c * c / (4 * w.expr)
    weight = transform.without(E) * c * exp(exponent) / (2 * sqrt(PI * w.expr**3))
    yield Measure(weight, Axis(w), (facts.positive(w.expr),), w.expr)


def _differences(transform: Expr, u: Symbol) -> Iterator[Measure]:
    """((1 - exp(-h u))/u)^n: the n-th difference of w^(n - 1)/Γ(n), which ends at n h."""
    step, n = next(_steps(transform, u), None), -transform.factors.get(u, ZERO)
    if step is None or n.integer is not None or not facts.is_integer(n):
        raise NoRuleError
    exponent, rest = _exponential(transform / ((1 - exp(-step * u.expr)) / u.expr) ** n, u)
    constant, slope = _polynomial(exponent, u, 1)
    if u in rest.free:
        raise NoRuleError
    w, k = dummy("w", positive=True), Axis(dummy("k", integer=True), discrete=True)
    region = (*k.within(ZERO, None), facts.nonnegative(w.expr - k.variable.expr * step))
    with facts.assuming(*region, *k.within(None, n)):
        term = (-ONE) ** k.variable.expr * binomial(n, k.variable.expr) * region[-1].expr ** (n - 1)
    weight = rest * exp(constant) * total(term, [k], region) / gamma(n)
    yield Measure(weight, Axis(w), Axis(w).within(ZERO, n * step), w.expr - slope)


def _steps(expr: Expr, u: Symbol) -> Iterator[Expr]:
    """Each h for which exp(-h u) stands in a sum or an exponent."""
    for base, exponent in expr.factors.items():
        for inner in (
            (*polynomial.children(base), *polynomial.terms(exponent)) if u in base.free | exponent.free else ()
        ):
            if E in inner.factors and (line := polynomial.linear(inner.factors[E], u)) and line[1] is not ZERO:
                yield line[1] if facts.is_positive(line[1]) else -line[1]
            if inner is not exponent or inner.base is None:
                yield from _steps(inner, u)


def _lattice(transform: Expr, u: Symbol) -> Iterator[Measure]:
    """In z = exp(-h u) it is a generating function: exp(c z), or (a + b z)^N, times a polynomial."""
    if (step := min(_steps(transform, u), key=lambda h: (h.number or 0, h.key), default=None)) is None:
        raise NoRuleError
    with suppress(NoRuleError), attempt():
        return iter(list(_in_powers(transform, u, step)))
    return _in_powers(transform, u, -step)


def _in_powers(transform: Expr, u: Symbol, step: Expr) -> Iterator[Measure]:
    z, k = dummy("z", positive=True), dummy("k", integer=True)
    generating = substitute(transform, {u: -log(z.expr) / step})
    shift = generating.factors.get(z, ZERO)
    constant, rate = _polynomial(generating.factors.get(E, ZERO), z, 1)
    rest, region = generating.without(E, z), [facts.nonnegative(k.expr)]
    moving = {base: power for base, power in rest.factors.items() if z in base.free}
    if z in shift.free or any(z in power.free for power in rest.factors.values()):
        raise NoRuleError
    if rate is not ZERO:
        mass = rate**k.expr / factorial(k.expr)
    else:
        lines = [base for base in moving if polynomial.linear(value_of(base), z)]
        base = max(
            lines, key=lambda b: (not polynomial.expandable_power(moving[b]), moving[b].coefficient), default=None
        )
        if base is None:
            raise NoRuleError
        (a, b), power, rest = _polynomial(value_of(base), z, 1), moving[base], rest.without(base)
        if facts.is_integer(power) and facts.has_one_sign(a * b) and facts.is_nonnegative(a * b):
            trace.require(facts.nonnegative(power))
            region.append(facts.nonnegative(power - k.expr))
            with facts.assuming(*region):
                mass = binomial(power, k.expr) * a ** (power - k.expr) * b**k.expr
        elif facts.is_negative(a * b) or facts.is_negative(power):
            if facts.is_integer(power) and _sign_where_finite(1 + b / a * exp(-step * u.expr)) < 0:
                raise NoRuleError
            trace.require(facts.positive(-power), facts.positive(-a * b))
            mass = gamma(k.expr - power) / (gamma(-power) * factorial(k.expr)) * a**power * (-b / a) ** k.expr
        else:
            raise NoRuleError
    for degree, factor in enumerate(_polynomial(rest, z)):
        if factor is not ZERO:
            weight = factor * mass * monomial(1, {E: constant} if constant is not ZERO else {})
            yield Measure(weight, Axis(k, discrete=True), tuple(region), (k.expr + shift + degree) * step)
