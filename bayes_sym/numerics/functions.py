"""SymPy's functions and conditions on exact rationals and balls."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy as sp
from flint import acb, acb_series, arb, ctx, fmpq, fmpz

from bayes_sym import special
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import HALF, NAN, ONE, ZERO, Number, as_integer, ball, is_infinite, real, sign_of
from bayes_sym.numerics.beta_tails import lower_tail
from bayes_sym.numerics.hypergeometric import positive_series

EXACT_TAILS = 200  # trials, up to which an incomplete Beta function is a sum of rationals
HUGE_SHAPE = 10**16  # of an incomplete Gamma function near its middle, on which Arb would spend seconds
EXACT_FACTORIALS = 400  # the largest argument for which factorials stay exact


def _method(name: str, complex_too: bool = False) -> Callable[..., Number]:
    """Arb's method on the last argument, as SymPy writes parameters first. It may leave the real line."""

    def apply(*args: Number) -> Number:
        if acb not in map(type, args):
            value = getattr(ball(args[-1]), name)(*args[:-1])
            if not complex_too or value.is_finite():
                return value
        return getattr(acb(args[-1]), name)(*args[:-1])

    return apply


def _entire(name: str, at_zero: Number) -> Callable[[Number], Number]:
    on_balls = getattr(arb, name)

    def apply(x: Number) -> Number:
        if type(x) is arb:
            return on_balls(x)
        return at_zero if x == 0 else getattr(ball(x), name)()

    return apply


def _log(x: Number) -> Number:
    if type(x) is arb and (y := x.log()).is_finite():
        return y
    if type(x) is fmpq:
        if x == 1:
            return ZERO
        x = arb(x)
    return (acb(x) if type(x) is arb and x < 0 else x).log()


def log_of_one_plus(x: Number, one_plus_x: Number) -> Number:
    return x.log1p() if type(x) is arb and abs(x) < 2.0**-32 else _log(one_plus_x)


def _sign(x: Number) -> Number:
    sign = sign_of(x)
    return real(x).sgn() if sign is None else fmpq(sign)


def _heaviside(x: Number, at_zero: Number = HALF) -> Number:
    return at_zero if sign_of(x) == 0 else (1 + _sign(x)) / 2


def _erfc(x: Number) -> Number:
    """Far in the tail Arb's bound for a ball swamps the value, so the ends are taken: the function is monotone."""
    if type(x) is arb and x > 1000 and x.is_finite():
        return x.lower().erfc().union(x.upper().erfc())
    return ONE if x == 0 else ball(x).erfc()


def erf_sum(constant: Number, weights: list[tuple[Number, bool]], *args: Number) -> Number:
    """A constant plus multiples of erf, or of erfc where a weight is flagged, with the limits at infinity apart."""
    rest = ZERO
    for (weight, complement), x in zip(weights, args, strict=True):
        if complement:
            constant, weight = constant + weight, -weight
        if type(x) is not acb and abs(x) > 1:
            weight = weight if x > 0 else -weight
            constant, rest = constant + weight, rest - (ZERO if is_infinite(x) else weight * _erfc(abs(x)))
        else:
            rest += weight * FUNCTIONS[sp.erf](x)
    return constant + rest


def _gamma(x: Number) -> Number:
    if type(x) is fmpq and x.q == 1 and 0 < x <= EXACT_FACTORIALS:
        return fmpq(fmpz.fac_ui(int(x.p) - 1))
    return ball(x).gamma()


def reciprocal_gamma(x: Number) -> Number:
    if type(x) is not fmpq:
        return x.rgamma()
    return ZERO if balls.is_pole(x) else 1 / _gamma(x)


def _rising(x: Number, k: Number) -> Number:
    count = as_integer(k)
    if count is not None and 0 <= count <= 30:
        product = ONE
        for step in range(count):
            product *= x + step
        return product
    if count is not None and balls.is_pole(x):
        return (-1) ** (count % 2) * _gamma(1 - x) * reciprocal_gamma(1 - x - k)
    return _gamma(x + k) * reciprocal_gamma(x)


def _binomial(n: Number, k: Number) -> Number:
    return ZERO if balls.is_pole(k + 1) else _rising(n - k + 1, k) * reciprocal_gamma(k + 1)


def _beta(a: Number, b: Number | None = None) -> Number:
    b = a if b is None else b
    return (_remembered_beta if type(a) is type(b) is fmpq else _beta_by_gammas)(a, b, ctx.prec)


def _beta_by_gammas(a: Number, b: Number, bits: int) -> Number:
    return _gamma(a) * _gamma(b) * reciprocal_gamma(a + b)


_remembered_beta = lru_cache(maxsize=64)(_beta_by_gammas)


def _polygamma(order: Number, x: Number) -> Number:
    if order == 0:
        return ball(x).digamma()
    if as_integer(order) is not None and order > 0:
        return balls.power(-ONE, order + 1) * _gamma(order + 1) * _zeta(order + 1, x)
    return ball(x).lgamma() - (2 * arb.pi()).log() / 2 if order == -1 else NAN


def _zeta(s: Number, a: Number = ONE) -> Number:
    if type(s) is not acb and type(a) is not acb and a > 0:
        s, a = ball(s), ball(a)
        if s > a + 2 and s * (1 / a).log1p() > ctx.prec:  # Arb is slow there, and the first term is all that counts
            return a**-s * arb(1, (2, -ctx.prec))
        return s.zeta(a)
    return balls.real_if_inputs_are(acb(s).zeta(acb(a)), s, a)


def _zeta_derivative(k: Number, s: Number, a: Number) -> Number:
    order = as_integer(k)
    if order is None or order < 0:
        return NAN
    found, ctx.cap = ctx.cap, order + 1
    try:
        return balls.real_if_inputs_are(acb_series([acb(s), 1]).zeta(acb(a))[order], s, a) * _gamma(k + 1)
    finally:
        ctx.cap = found


def _harmonic(n: Number, order: Number = ONE) -> Number:
    if n == 0:
        return ZERO
    if order == 1:
        return ball(n + 1).digamma() + arb.const_euler()
    return _zeta(order) - (ZERO if is_infinite(n) else _zeta(order, n + 1))


def _lower_gamma(a: Number, x: Number) -> Number:
    if acb not in (type(a), type(x)) and a > 100 and x > 0:  # where Arb's own method fails, slowly
        if x > a - 3 * ball(a).sqrt():
            return _gamma(a) - _upper_gamma(a, x)
        return balls.power(x, a) * ball(-x).exp() / a * positive_series([ONE], [a + 1], x)
    return _gamma(a) if is_infinite(x) and x > 0 else _method("gamma_lower", True)(a, x)


def _upper_gamma(a: Number, x: Number) -> Number:
    if is_infinite(x) and x > 0:
        return ZERO
    if acb not in (type(a), type(x)) and x > 1000 and x > 4 * abs(a):  # far out, as for Bessel's K below
        return ball(-x).exp() * ball(x).hypgeom_u(1 - a, 1 - a)
    if acb not in (type(a), type(x)) and a > HUGE_SHAPE and a / 2 < x < 2 * a:
        return _gamma(a) * _gamma_tail(ball(a), ball(x))
    return _method("gamma_upper", True)(a, x)


def _gamma_tail(a: arb, x: arb) -> arb:
    """Γ(a, x)/Γ(a) by Temme's uniform expansion to its first term. For a/2 < x < 2 a the next is below 1/(50 a)."""
    gap = (x - a) / a
    if abs(gap) < 2**-20:  # where the closed forms cancel
        eta = gap * (1 - gap / 3 + 7 * gap**2 / 36 - 73 * gap**3 / 540 + arb(0, 1) * gap**4)
        first = eta / 12 - arb(1) / 3 + arb(0, 1) * eta**2
    else:
        eta = gap * (2 * (gap - gap.log1p()) / gap**2).sqrt()
        first = 1 / gap - 1 / eta
    density = (-a * eta * eta / 2).exp() / (2 * arb.pi() * a).sqrt()
    return (eta * (a / 2).sqrt()).erfc() / 2 + density * (first + arb(0, 1) / (50 * a))


def _incomplete_beta(a: Number, b: Number, lo: Number, hi: Number) -> Number:
    def from_zero(a: Number, b: Number, x: Number) -> Number:
        if x == 0 or x == 1:
            return ZERO if x == 0 else _beta(a, b)
        if all(type(each) is fmpq for each in (a, b, x)) and a.q == b.q == 1 and 0 < min(a, b) < a + b < EXACT_TAILS:
            size = int(a + b - 1)  # exact, so that a posterior probability can be seen to equal its threshold
            return _beta(a, b) * sum(math.comb(size, k) * x**k * (1 - x) ** (size - k) for k in range(int(a), size + 1))
        if acb not in map(type, (a, b, x)) and a > 0 and b > 0 and not (x < 0 or x > 1):
            mirrored = x * (a + b) > a
            tail = lower_tail(*((b, a, 1 - x) if mirrored else (a, b, x)))
            if tail.is_finite():
                return _beta(a, b) - tail if mirrored else tail
        return _method("beta_lower", True)(a, b, x)

    if b > 0 and lo > 0 and (hi == 1 or lo * (a + b) > a > 0):  # the upper tail, without cancellation
        return from_zero(b, a, 1 - lo) - from_zero(b, a, 1 - hi)
    return from_zero(a, b, hi) - from_zero(a, b, lo)


def _bessel_k(order: Number, x: Number) -> Number:
    """Far out, Arb takes the digits that exp(-x) loses for a failure of its own, and integrates instead."""
    if x == 0:
        return NAN  # the pole, on which it would spend seconds in the same way
    if acb not in (type(order), type(x)) and x > 1000:
        return ball(x).bessel_k(order, scaled=True) * ball(-x).exp()
    return _method("bessel_k", True)(order, x)


def _parabolic_cylinder(v: Number, z: Number) -> Number:
    return balls.power(fmpq(2), -v / 2) * ball(-z * z / 4).exp() * (z / arb(2).sqrt()).hermite_h(v)


def _lambert(x: Number, branch: Number = ZERO) -> Number:
    k = as_integer(branch)
    value = ball(x).lambertw(k) if k in (0, -1) else NAN
    return value if value.is_finite() or k is None else acb(x).lambertw(k)


def _relation(*signs: int) -> Callable[[Number, Number], bool | None]:
    def holds(x: Number, y: Number) -> bool | None:
        sign = balls.compare(x, y)
        return None if sign is None else sign in signs

    return holds


def _connective(decisive: bool) -> Callable[..., bool | None]:
    return lambda *truths: decisive if decisive in truths else None if None in truths else not decisive


CONSTANTS: dict[Any, Callable[[], Any]] = {
    sp.pi: arb.pi,
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.Catalan: arb.const_catalan,
    sp.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
    sp.I: lambda: acb(0, 1),
    sp.oo: arb.pos_inf,
    -sp.oo: arb.neg_inf,
    sp.zoo: arb.nan,
    sp.nan: arb.nan,
    sp.true: lambda: True,
    sp.false: lambda: False,
}

FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{getattr(sp, name): _entire(name, ZERO) for name in ("sin", "tan", "sinh", "tanh", "atan", "asinh")},
    **{getattr(sp, name): _entire(name, ZERO) for name in ("erf", "erfi", "erfinv")},
    **{getattr(sp, name): _entire(name, ONE) for name in ("exp", "cos", "cosh", "sec", "sech", "sinc")},
    sp.erfc: _erfc,
    **{getattr(sp, name): _method(name) for name in ("cot", "csc", "coth", "csch", "erfcinv")},
    **{getattr(sp, name): _method(name, True) for name in ("asin", "acos", "acosh", "atanh", "expint", "polylog")},
    **{getattr(sp, name): _method(name.lower()) for name in ("Ei", "Si", "Ci", "Shi", "Chi", "li")},
    **{getattr(sp, f"bessel{kind}"): _method(f"bessel_{kind}", True) for kind in "ijy"},
    sp.besselk: _bessel_k,
    sp.log: _log,
    sp.acot: lambda x: arb.pi() / 2 if x == 0 else ball(1 / x).atan(),
    sp.acoth: lambda x: _method("atanh", True)(balls.integer_power(x, -1)),
    sp.atan2: lambda y, x: arb.atan2(ball(real(y)), ball(real(x))),
    sp.Abs: abs,
    sp.sign: _sign,
    sp.Heaviside: _heaviside,
    sp.KroneckerDelta: lambda i, j: 1 - abs(_sign(i - j)),
    sp.floor: balls.floor,
    sp.ceiling: balls.ceiling,
    sp.frac: lambda x: x - balls.floor(x),
    sp.Mod: lambda x, m: x - m * balls.floor(x * balls.integer_power(m, -1)),
    sp.Max: balls.maximum,
    sp.Min: balls.minimum,
    sp.re: lambda x: x.real if type(x) is acb else x,
    sp.im: lambda x: x.imag if type(x) is acb else 0 * x,
    sp.arg: lambda x: acb(x).arg(),
    sp.conjugate: lambda x: x.conjugate() if type(x) is acb else x,
    sp.gamma: _gamma,
    sp.loggamma: _method("lgamma", True),
    sp.factorial: lambda n: _gamma(n + 1),
    sp.binomial: _binomial,
    sp.beta: _beta,
    sp.RisingFactorial: _rising,
    sp.FallingFactorial: lambda x, k: _rising(x - k + 1, k),
    sp.harmonic: _harmonic,
    sp.polygamma: _polygamma,
    sp.lowergamma: _lower_gamma,
    sp.uppergamma: _upper_gamma,
    sp.betainc: _incomplete_beta,
    sp.zeta: _zeta,
    sp.lerchphi: lambda z, s, a: balls.real_if_inputs_are(acb(z).lerch_phi(s, a), z, s, a),
    sp.LambertW: _lambert,
    special.hyperu: _method("hypgeom_u", True),
    special.pcfd: _parabolic_cylinder,
    special.zeta_derivative: _zeta_derivative,
    sp.Eq: _relation(0),
    sp.Ne: _relation(-1, 1),
    sp.Lt: _relation(-1),
    sp.Le: _relation(-1, 0),
    sp.Gt: _relation(1),
    sp.Ge: _relation(0, 1),
    sp.And: _connective(False),
    sp.Or: _connective(True),
    sp.Not: lambda truth: None if truth is None else not truth,
}
