"""Hypergeometric functions, reduced to more familiar ones wherever a theorem allows."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations
from math import comb

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import HALF, ONE, PI, ZERO, Expr, PoleError, dummy, number, product
from bayes_sym.algebra.facts import is_positive
from bayes_sym.algebra.functions import EULER, besseli, betainc, gamma, hyper, lowergamma, pochhammer, uppergamma
from bayes_sym.algebra.powers import absolute, exp, log, sqrt, up_to_sign
from bayes_sym.algebra.shifts import rising
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.trace import NoRuleError
from bayes_sym.limits import UNWIELDY

LONGEST_SERIES = 12
LARGEST_STEP = 6

Parameters = list[Expr]


def hypergeometric(top: Parameters, bottom: Parameters, z: Expr) -> Expr:
    """pFq(top; bottom; z), where the series converges or ends."""
    top, bottom = _cancelled(top, bottom)
    if (reduced := _reduced(top, bottom, z)) is not None:
        return reduced
    numbers = [each.number for each in (*top, *bottom) if each.number is not None]
    ends = any(each.integer is not None and each.integer <= 0 for each in top)
    is_inner = len(top) > 1 and z.free and trace.current().roles_in(z)
    largest = max((max(each, -each) for each in numbers), default=0)
    is_slow = len(top) > 2 and not (ends and z is ONE) and largest >= UNWIELDY
    if is_slow or (is_inner and largest > 2 * polynomial.LARGEST_EXPANSION):
        raise NoRuleError  # the integral is easier both to read and to evaluate
    return hyper(top, bottom, z)


def _cancelled(top: Parameters, bottom: Parameters) -> tuple[Parameters, Parameters]:
    kept, bottom = [], list(bottom)
    for a in top:
        bottom.remove(a) if a in bottom else kept.append(a)
    return kept, bottom


def _term(top: Parameters, bottom: Parameters, z: Expr, k: int) -> Expr:
    return product(rising(a, k) for a in top) / product(rising(b, k) for b in [*bottom, ONE]) * z**k


def _reduced(top: Parameters, bottom: Parameters, z: Expr) -> Expr | None:
    top, bottom = _cancelled(top, bottom)
    if z is ZERO:
        return ONE
    lengths = [-a.integer for a in top if a.integer is not None and -LONGEST_SERIES <= a.integer <= 0]
    if lengths:
        return add(_term(top, bottom, z, k) for k in range(min(lengths) + 1))
    for step in (_THEOREMS.get((len(top), len(bottom))), _by_contiguity, _by_shifting_the_index):
        try:
            with trace.attempt():
                if step and (value := step(top, bottom, z)) is not None:
                    return value
        except (PoleError, trace.NoRuleError):
            continue
    return None


def _binomial(top: Parameters, _: Parameters, z: Expr) -> Expr:
    return (1 - z) ** -top[0]


def _bessel(_: Parameters, bottom: Parameters, z: Expr) -> Expr | None:
    order = bottom[0] - 1
    return (
        gamma(order + 1) * z ** (-order / 2) * besseli(order, 2 * sqrt(z))
        if facts.is_nonnegative(z) and trace.generic(z)
        else None
    )


def _kummer(top: Parameters, bottom: Parameters, z: Expr) -> Expr | None:
    [b] = bottom
    for a, w, factor in ((top[0], z, ONE), (b - top[0], -z, exp(z))):
        if b is a + 1 and a is ONE:
            return factor * (exp(w) - 1) / trace.generic(w)
        if b is a + 1 and facts.is_nonnegative(-w) and is_positive(a):
            return factor * a * (-trace.generic(w)) ** -a * lowergamma(a, -w)
        if b is a + 1 and facts.is_nonnegative(w) and a is HALF:
            root = up_to_sign(sqrt(trace.generic(w)))
            return factor * sqrt(PI) * functions.call(sp.erfi, root) / (2 * root)
    if b is 2 * top[0]:
        order, size = top[0] - HALF, absolute(z) if top[0] is not HALF else z
        return (
            gamma(order + 1)
            * exp(z / 2)
            * (trace.generic(size) / 4 if order is not ZERO else ONE) ** -order
            * besseli(order, size / 2)
        )
    return None


def _gauss_at_one(a: Expr, b: Expr, c: Expr) -> Expr | None:
    if is_positive(c):
        return gamma(c) * gamma(c - a - b) * functions.reciprocal_gamma(c - a) * functions.reciprocal_gamma(c - b)
    ending = [(first, second) for first, second in ((a, b), (b, a)) if facts.is_integer(first)]
    for first, second in sorted(ending, key=lambda pair: is_positive(pair[0]))[:1]:
        return pochhammer(c - second, -first) / pochhammer(c, -first)
    return None


def _gauss(top: Parameters, bottom: Parameters, z: Expr) -> Expr | None:
    [c] = bottom
    if z is ONE:
        return _gauss_at_one(top[0], top[1], c)
    for a, b in permutations(top):
        if z is -ONE and c is 1 + a - b and is_positive(a) and is_positive(1 + a / 2 - b):
            return gamma(c) * gamma(1 + a / 2) / (gamma(1 + a) * gamma(1 + a / 2 - b))
        if b is a + HALF and c in (2 * a, 2 * a + 1):
            value = (2 / (1 + sqrt(1 - z))) ** (c - 1)
            return value / sqrt(1 - z) if c is 2 * a else value
        if b is a + HALF and c is HALF and facts.is_nonnegative(z):
            return ((1 + sqrt(z)) ** (-2 * a) + (1 - sqrt(z)) ** (-2 * a)) / 2
        if (c - a).integer is not None and -LONGEST_SERIES <= (c - a).coefficient <= 0:
            return (1 - z) ** (c - a - b) * hypergeometric([c - a, c - b], [c], z)
    for one, a in permutations(top):
        if (
            one is ONE
            and a.integer is not None
            and c.integer is not None
            and 0 < a.integer < c.integer <= LONGEST_SERIES
        ):
            # Euler's integral, with (1 - t)^(c - a - 1) multiplied out.
            count = c.integer - a.integer - 1
            series = add(
                (-1) ** k * comb(count, k) * functions.lerch(trace.generic(z), ONE, a + k) for k in range(count + 1)
            )
            return series / functions.beta(a, c - a)
    if facts.is_nonnegative(z):
        return _as_incomplete_beta(top, c, z)
    if facts.is_nonnegative(-z):
        for a, b in permutations(top):
            if (mirrored := _as_incomplete_beta([a, c - b], c, z / (z - 1))) is not None:
                return (1 - z) ** -a * mirrored
    return None


def _as_incomplete_beta(top: Parameters, c: Expr, z: Expr) -> Expr | None:
    for a, b in permutations(top):
        if c is a + 1:
            second, factor = 1 - b, ONE
        elif a is ONE:
            second, factor = b - c + 1, (1 - z) ** (c - b - 1)
        else:
            continue
        if is_positive(c - 1):
            value = betainc(c - 1, second, ZERO, z)
            if is_positive(second) or not polynomial.calls_in(value, sp.betainc):
                return (c - 1) * trace.generic(z) ** (1 - c) * factor * value
    return None


def _exponential_integral(top: Parameters, bottom: Parameters, z: Expr) -> Expr | None:
    if top == [ONE, ONE] and bottom == [number(2)] * 2:
        return (functions.call(sp.Ei, trace.generic(z)) - log(absolute(z)) - EULER) / z
    return None


def _by_contiguity(top: Parameters, bottom: Parameters, z: Expr) -> Expr | None:
    """F(a + 1) = F(a) + z F'(a)/a: lower a top parameter towards 1, or towards a bottom one that it cancels."""
    for i, a in enumerate(top):
        steps = [k for target in (*bottom, ONE) if (k := (a - target).integer) is not None and 0 < k <= LARGEST_STEP]
        if not steps or not facts.decide(facts.nonzero(rising(a - steps[0], steps[0]))):
            continue
        lowered = [*top[:i], a - steps[0], *top[i + 1 :]]
        if (a - steps[0]) in bottom:
            return _by_newton_series(*_cancelled(lowered, bottom), a - steps[0], steps[0], z)
        if z is ONE:
            continue
        w = dummy("w", real=True)
        about = [facts.Condition(w.expr, facts.sign(z)), facts.Condition(1 - w.expr, facts.sign(1 - z))]
        with facts.assuming(*about), trace.playing({w: trace.Role.CONTINUOUS}):
            if (value := _reduced(lowered, bottom, w.expr)) is None:
                continue
            for k in range(steps[0]):
                value += w.expr * derivative(value, w) / (a - steps[0] + k)
        return substitute(value, {w: trace.generic(z)})
    return None


def _by_newton_series(top: Parameters, bottom: Parameters, b: Expr, steps: int, z: Expr) -> Expr | None:
    """(b + m)_k/(b)_k is a polynomial in k, so the series is a finite sum of series with one parameter fewer."""
    pieces = []
    for j in range(steps + 1):
        if (value := _reduced([a + j for a in top], [c + j for c in bottom], z)) is None:
            return None
        pieces.append(_term(top, bottom, z, j) * rising(number(steps - j + 1), j) / rising(b, j) * value)
    return add(pieces)


def _by_shifting_the_index(top: Parameters, bottom: Parameters, z: Expr) -> Expr | None:
    """With 1 on top and a small integer below, the series is the tail of one with a parameter fewer."""
    for m in bottom if ONE in top else ():
        if m.integer is None or not 1 < m.integer <= LARGEST_STEP:
            continue
        shift = m.integer - 1
        upper, lower = ([x - shift for x in side] for side in _cancelled([*top, m], [*bottom, ONE]))
        if z is ONE and not is_positive(add(lower) - add(upper)):
            continue
        first = _term(upper, lower, z, shift)
        if first is not ZERO and (whole := _reduced(upper, lower, z)) is not None:
            trace.generic(product([z, *(rising(x, shift) for x in (*upper, *lower))]))
            return (whole - add(_term(upper, lower, z, k) for k in range(shift))) / first
    return None


_THEOREMS: dict[tuple[int, int], Callable[[Parameters, Parameters, Expr], Expr | None]] = {
    (0, 0): lambda top, bottom, z: exp(z),
    (1, 0): _binomial,
    (0, 1): _bessel,
    (1, 1): _kummer,
    (2, 1): _gauss,
    (2, 2): _exponential_integral,
}


def tricomi(a: Expr, b: Expr, z: Expr) -> Expr:
    """U(a, b, z), for z > 0."""
    step = (b - a).integer
    if step is not None and -LARGEST_STEP <= step <= 1:
        if step >= 0:
            return z**-a if step else exp(z) * uppergamma(1 - a, z)
        return ((b + z) * tricomi(a, b + 1, z) - z * tricomi(a, b + 2, z)) / step
    if a is ONE:
        return z ** (1 - b) * exp(z) * uppergamma(b - 1, z)
    if b is 2 * a:
        return exp(z / 2) * z ** (HALF - a) * functions.besselk(a - HALF, z / 2) / sqrt(PI)
    if b is 2 * a + 1:
        pair = functions.besselk(a - HALF, z / 2) + functions.besselk(a + HALF, z / 2)
        return exp(z / 2) * z ** (HALF - a) * pair / (2 * sqrt(PI))
    if b is 2 * a - 1 and facts.decide(facts.nonzero(a - 1)):
        pair = functions.besselk(a - HALF, z / 2) - functions.besselk(a - 3 * HALF, z / 2)
        return exp(z / 2) * z ** (3 * HALF - a) * pair / (2 * sqrt(PI) * (a - 1))
    return functions.atom(special.hyperu, a, b, z)
