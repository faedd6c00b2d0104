"""A special function against a Gamma or Beta kernel: integrate its series term by term."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import HALF, ONE, PI, ZERO, Call, Expr, Sum
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.functions import Hypergeometric, beta, betainc, gamma
from bayes_sym.algebra.powers import exp, log, sqrt
from bayes_sym.engine.hypergeometric import hypergeometric
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Reduction, Stage, rule
from bayes_sym.engine.rules.substitutions import by_function
from bayes_sym.engine.trace import require


class Series(NamedTuple):
    """factor pFq(top; bottom; z)."""

    factor: Expr
    top: list[Expr]
    bottom: list[Expr]
    z: Expr


def _series(call: Call) -> Series | None:
    head, (first, *_), z = call.head, call.args, call.args[-1]
    if isinstance(head, Hypergeometric):
        return Series(ONE, list(call.args[: head.upper]), list(call.args[head.upper : -1]), z)
    if head is sp.erf:
        return Series(2 * z * exp(-z * z) / sqrt(PI), [ONE], [3 * HALF], z * z)
    if head is sp.besseli:
        return Series((z / 2) ** first / gamma(first + 1), [], [first + 1], z * z / 4)
    if head is sp.betainc and call.args[2] is ZERO:
        return Series(z**first / first, [first, 1 - call.args[1]], [first + 1], z)
    return None


def _single_call(p: Problem) -> Call | None:
    calls = [base for base in p.kernel.others if isinstance(base, Call)]
    return calls[0] if len(calls) == len(p.kernel.others) == 1 and p.kernel.others[calls[0]] is ONE else None


def _slope(z: Expr, p: Problem) -> Expr | None:
    """c, if z is c t."""
    return None if p.variable in (ratio := z / p.t).free else ratio


def _gamma_kernel(p: Problem) -> tuple[Expr, Expr, Expr] | None:
    """The constant, s and b of a body t^(s - 1) exp(-b t) on (0, ∞)."""
    constant, moving = p.body.split(p.variable)
    q = p.of(moving)
    if q.lo is not ZERO or q.hi is not None or q.kernel.others or q.other_lines(ZERO):
        return None
    found = q.exponent_terms(0, 1)
    return (constant * q.scale() * exp(found[0]), q.power_at(ZERO), -found[1]) if found else None


@rule("Incomplete Gamma against Gamma", Stage.SPECIAL, ("t**(b - 1)*exp(-t)*uppergamma(a, c*t)", "0", "oo"))
def incomplete_gamma_transform(p: Problem) -> Expr | None:
    """∫_0^∞ t^(s - 1) exp(-b t) Γ(a, c t) dt = Γ(a + s) B_(b/(b + c))(s, a)/b^s, for s, a + s, b + c, c > 0."""
    call = _single_call(p)
    if call is None or call.head is not sp.uppergamma or not (c := _slope(call.args[1], p)):
        return None
    if not (kernel := _gamma_kernel(p.of(p.body / call.expr))):
        return None
    (constant, s, b), a = kernel, call.args[0]
    require(positive(s), positive(a + s), positive(c))
    if b is ZERO:
        return constant * gamma(a + s) / (s * c**s)
    require(positive(b + c))
    if facts.is_positive(b):
        return constant * gamma(a + s) * betainc(s, a, ZERO, b / (b + c)) / b**s
    return (
        constant * gamma(a + s) * c**a / (s * (b + c) ** (a + s)) * hypergeometric([ONE, a + s], [s + 1], b / (b + c))
    )


@rule("Bessel K against Gamma", Stage.SPECIAL, ("t**(a + b)*besselk(a, c*t)", "0", "oo"))
def bessel_k_transform(p: Problem) -> Expr | None:
    """∫_0^∞ t^(s - 1) K_a(c t) dt = 2^(s - 2) Γ((s - a)/2) Γ((s + a)/2)/c^s, for s > |a|; exp(-b t) brings a 2F1."""
    call = _single_call(p)
    if call is None or call.head is not sp.besselk or not (c := _slope(call.args[1], p)):
        return None
    if not (kernel := _gamma_kernel(p.of(p.body / call.expr))):
        return None
    (constant, s, b), a = kernel, call.args[0]
    require(positive(s - a), positive(s + a), positive(c), positive(b + c))
    if b is ZERO:
        return constant * 2 ** (s - 2) * gamma((s - a) / 2) * gamma((s + a) / 2) / c**s
    factor = sqrt(PI) * (2 * c) ** a / (b + c) ** (s + a) * gamma(s + a) * gamma(s - a) / gamma(s + HALF)
    return constant * factor * hypergeometric([s + a, a + HALF], [s + HALF], (b - c) / (b + c))


@rule("Series against Gamma or Beta", Stage.SPECIAL, ("t**a*exp(-b*t)*besseli(c, sqrt(t))", "0", "oo"))
def term_by_term(p: Problem) -> Expr | None:
    """∫_0^∞ t^(s - 1) exp(-b t) pFq(c t) dt puts s among the top parameters; a Beta kernel puts one on each side."""
    call = _single_call(p)
    if call is None or not (series := _series(call)):
        return None
    factor, top, bottom, z = series
    rest = p.of(p.body / call.expr * factor)
    c, doubled = _slope(z, p), _slope(z / p.t, p)
    if kernel := _gamma_kernel(rest):
        constant, s, b = kernel
        added, z = ([s], c / b) if c else ([s / 2, (s + 1) / 2], 4 * doubled / b**2) if doubled else ([], ZERO)
        if not added or b is ZERO or len(top) + len(added) > len(bottom) + 1:
            return None
        require(positive(s), positive(b), *([positive(1 - z)] if len(top) + len(added) > len(bottom) else []))
        return constant * gamma(s) / b**s * hypergeometric([*top, *added], bottom, z)
    constant, moving = rest.body.split(p.variable)
    rest = p.of(moving)
    if c and p.lo is ZERO and p.hi and not rest.kernel.others and rest.kernel.exponent is ZERO:
        if rest.other_lines(ZERO, p.hi) or (len(top) > len(bottom) and not facts.is_nonnegative(1 - c * p.hi)):
            return None
        a, b = rest.power_at(ZERO), rest.power_at(p.hi)
        at_one = (
            [positive(b + add(bottom) - add(top))]
            if len(top) > len(bottom) and not facts.is_positive(1 - c * p.hi)
            else []
        )
        require(positive(a), positive(b), *at_one)
        factor = constant * rest.scale() * p.hi ** (a + b - 1) * beta(a, b)
        return factor * hypergeometric([*top, a], [*bottom, a + b], c * p.hi)
    return None


@rule("Square the argument", Stage.SUBSTITUTE, ("t**a*exp(-b*t**2)*besseli(0, c*t)", "0", "oo"))
def square_argument(p: Problem) -> Iterator[Reduction]:
    """u = t², where a Gaussian multiplies a series in t²."""
    call = _single_call(p)
    if call and p.lo is ZERO and (series := _series(call)) and _slope(series.z / p.t, p) and p.exponent_terms(0, 2):
        yield by_function(p, p.t * p.t)


@rule("Bose integral", Stage.SPECIAL, ("t**a*exp(-b*t)/(exp(c*t) - 1)", "0", "oo"))
def bose_integral(p: Problem) -> Expr | None:
    """∫_0^∞ t^(s - 1) exp(-a t)/(1 - z exp(-t)) dt = Γ(s) Φ(z, s, a), for a > 0, s > 0, z <= 1 (s > 1 if z = 1)."""
    if len(p.kernel.others) != 1:
        return None
    [(base, power)] = p.kernel.others.items()
    terms = polynomial.expand_in(base.expr, p.variable) if isinstance(base, Sum) else {}
    if not polynomial.expandable_power(-power) or len(terms) != 2 or ONE not in terms:
        return None
    growing = next(key for key in terms if key is not ONE)
    inner = p.of(growing)
    if inner.kernel.lines or inner.kernel.others or not (line := inner.exponent_terms(0, 1)):
        return None
    if not facts.is_positive(c := line[1]) or not (
        kernel := _gamma_kernel(p.of(p.body.without(base) * growing**power))
    ):
        return None
    constant, s, b = kernel
    z, a = -terms[ONE] / (terms[growing] * exp(line[0])), b / c
    if s is ONE and power is not -ONE:
        return None  # substituting the exponential gives a plainer form
    require(positive(a), positive(s + power) if z is ONE else positive(s), facts.nonnegative(1 - z))
    # The binomial series has the coefficients C(k - power - 1, k), a polynomial in k + a.
    weights = [ONE]
    for j in range(1, -int(power.coefficient)):
        weights = [(low + high * (j - a)) / j for low, high in zip([ZERO, *weights], [*weights, ZERO], strict=True)]
    value = add(weight * functions.lerch(z, s - i, a) for i, weight in enumerate(weights))
    return constant * terms[growing] ** power * gamma(s) / c**s * value


@rule("Logarithmic substitution", Stage.LAST, ("log(t)**2*t**a/(1 + t)", "0", "1"))
def logarithmic_substitution(p: Problem) -> Iterator[Reduction]:
    """u = -log t turns ∫_0^1 log(t)^k t^a/(1 - z t)^m dt into a Bose integral."""
    logarithm = log(p.t) if p.lo is ZERO and p.hi is ONE else ONE
    if list(p.kernel.others) == [logarithm.base] and p.kernel.exponent is ZERO:
        if [polynomial.expandable_power(-line.exponent) for line in p.other_lines(ZERO)] == [True]:
            yield by_function(p, -logarithm)
