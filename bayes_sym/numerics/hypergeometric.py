"""The generalised hypergeometric function, by the method that suits its parameters."""

import math

from flint import acb, ctx

from bayes_sym.errors import NumericalError
from bayes_sym.limits import UNWIELDY
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import NAN, ONE, Number, as_integer, ball
from bayes_sym.numerics.terminating import terminating

EXACT_TERMS = 400  # the longest polynomial that is summed exactly
MAX_TERMS = 50_000
LARGE = 100  # with a parameter beyond this, Arb's 1F1 can take seconds


def hypergeometric(upper_count: int, *args: Number) -> Number:
    """pFq of the upper parameters, the lower ones and the argument."""
    upper, lower, z = list(args[:upper_count]), list(args[upper_count:-1]), args[-1]
    degree = min((-(as_integer(a) or 0) for a in upper if balls.is_pole(a)), default=None)
    if degree is not None and degree <= EXACT_TERMS:
        return _polynomial(upper, lower, z, degree)
    if degree is not None and (len(upper), len(lower)) == (3, 2) and z == 1:
        others = sorted(upper, key=lambda a: as_integer(a) != -degree)[1:]
        if (value := terminating(degree, others, lower)).is_finite():
            return value
    if len(upper) > 2 and degree is None and z == 1 and any(abs(each) > UNWIELDY for each in (*upper, *lower)):
        raise NumericalError("a hypergeometric series at 1 with such large parameters converges too slowly")
    if len(upper) == len(lower) == 1 and upper[0] == lower[0]:
        return ball(z).exp()
    if len(upper) == 1 and not lower:
        return balls.power(1 - z, -upper[0])
    if len(upper) == len(lower) == 1 and acb not in map(type, args) and max(map(abs, args[:2])) > LARGE:
        (a,), (b,) = upper, lower
        value = ball(z).exp() * positive_series([b - a], lower, -z) if z < 0 else positive_series(upper, lower, z)
        if value.is_finite():
            return value
    if not upper and len(lower) == 1:
        return balls.real_if_inputs_are(acb(z).hypgeom_0f1(acb(lower[0])), *args)
    if len(upper) == 2 and len(lower) == 1:
        (a, b), (c,) = upper, lower
        gaps = {"ab": a - b, "ac": a - c, "bc": b - c, "abc": a + b - c}
        integers = {name: as_integer(gap) is not None for name, gap in gaps.items()}
        return balls.real_if_inputs_are(acb(z).hypgeom_2f1(a, b, c, **integers), *args)
    return balls.real_if_inputs_are(acb(z).hypgeom([acb(a) for a in upper], [acb(b) for b in lower]), *args)


def _polynomial(upper: list[Number], lower: list[Number], z: Number, degree: int) -> Number:
    total = term = ONE
    for k in range(degree):
        divisor = math.prod((b + k for b in lower), start=ONE) * (k + 1)
        term *= math.prod(a + k for a in upper) * z * balls.integer_power(divisor, -1)
        total += term
    return total


def positive_series(upper: list[Number], lower: list[Number], z: Number) -> Number:
    """The series itself, with Arb's bound on its tail; not a number unless its terms are positive and few enough."""
    if not all(x > 0 and x < 2**200 for x in (*upper, *lower, z)):
        return NAN
    tops, bottoms, x = [float(a) for a in upper], [float(b) for b in lower], float(z)
    fall = 0.0  # of the terms from their peak, in bits
    k = 0
    while k < MAX_TERMS:
        ratio = x * math.prod([a + k for a in tops]) / math.prod([b + k for b in bottoms]) / (k + 1)
        stride = 1 + k // 32  # terms that share about this ratio
        fall, k = max(0.0, fall - stride * math.log2(ratio)) if ratio else math.inf, k + stride
        if fall > ctx.prec:
            return acb(z).hypgeom([acb(a) for a in upper], [acb(b) for b in lower], n=k + 1).real
    return NAN
