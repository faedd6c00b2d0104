"""Special functions in normal form: one function of each kind, with its elementary cases worked out."""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import accumulate
from math import factorial as integer_factorial
from typing import Any

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts, piecewise, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import (
    HALF,
    ONE,
    PI,
    ZERO,
    Call,
    E,
    Expr,
    Operand,
    PoleError,
    call_base,
    lift,
    number,
    product,
    symbol,
)
from bayes_sym.algebra.powers import exp, log, sqrt
from bayes_sym.algebra.shifts import cancel_gammas, rising
from bayes_sym.algebra.signs import ANY, POSITIVE

VAST_EXPONENT = 10_000
TAIL_ORDERS = {sp.erf: 2, sp.erfc: 2, sp.erfi: 2, sp.uppergamma: 1, sp.besselk: 1, sp.Ei: 1}  # k, in exp(±z^k)
LARGEST_WORKED_OUT = 30  # Γ(31) stays as it is, and so do longer finite sums
MOST_LISTED_DEGREE = 3  # of a hypergeometric series that ends, and is written as a polynomial
EULER = symbol(sp.EulerGamma).expr

_BUILDERS: dict[Any, Callable[..., Expr]] = {sp.log: log, sp.Max: piecewise.maximum, sp.Min: piecewise.minimum}


def builds(head: Any) -> Callable[[Callable[..., Expr]], Callable[..., Expr]]:
    """Register the function that puts calls of a SymPy function in normal form."""

    def register(builder: Callable[..., Expr]) -> Callable[..., Expr]:
        def lifted(*args: Operand) -> Expr:
            return builder(*map(lift, args))

        _BUILDERS[head] = builder
        return lifted

    return register


def call(head: Any, *args: Expr) -> Expr:
    if builder := _BUILDERS.get(head):
        return builder(*args)
    return head.build(*args) if hasattr(head, "build") else atom(head, *args)


def atom(head: Any, *args: Expr) -> Expr:
    return call_base(head, args).expr


def _is_vast(value: Expr) -> bool:
    """Whether it holds a constant like exp(10^9) or erfc(10^5), whose sign would cost SymPy as many digits."""
    for base, power in value.factors.items():
        inner = polynomial.children(base)
        order = TAIL_ORDERS.get(getattr(base, "head", None))
        exponent = power if base is E else inner[-1] ** order if order else ZERO
        if not _within(exponent, VAST_EXPONENT) or any(map(_is_vast, inner)):
            return True
    return False


def _by_sympy(head: Any, *args: Expr) -> Expr:
    """The value at constants, where SymPy knows it."""
    from bayes_sym.algebra.reading import from_sympy
    from bayes_sym.algebra.writing import to_sympy

    if not any(arg.free for arg in args) and not any(map(polynomial.binders_in, args)) and not any(map(_is_vast, args)):
        value = head(*map(to_sympy, args))
        if value.has(sp.zoo, sp.oo, -sp.oo, sp.nan):
            raise PoleError(f"{head.__name__} has a pole there")
        if not value.has(head, sp.I):
            return from_sympy(value)
    return atom(head, *args)


def _within(value: Expr, size: int) -> bool:
    return -size <= value.coefficient <= size


def _small(value: Expr, denominator: int = 1) -> bool:
    return value.number is not None and value.number.denominator == denominator and _within(value, LARGEST_WORKED_OUT)


def _odd(head: Any, z: Expr) -> Expr:
    return -_by_sympy(head, -z) if z.coefficient < 0 else _by_sympy(head, z)


@builds(sp.gamma)
def gamma(z: Expr) -> Expr:
    if z.integer is not None and z.integer <= 0:
        raise PoleError("the Gamma function has a pole there")
    if z.number is None or not _within(z, LARGEST_WORKED_OUT):
        return atom(sp.gamma, z)
    if z.integer is not None:
        return number(integer_factorial(z.integer - 1))
    start = number(z.number % 1)
    return (sqrt(PI) if start is HALF else atom(sp.gamma, start)) * rising(start, int(z.number // 1))


def reciprocal_gamma(z: Expr) -> Expr:
    return ZERO if facts.is_integer(z) and not facts.sign(z) & POSITIVE else 1 / gamma(z)


@builds(sp.factorial)
def factorial(n: Expr) -> Expr:
    return gamma(n + 1)


@builds(sp.beta)
def beta(a: Expr, b: Expr) -> Expr:
    return gamma(a) * gamma(b) * reciprocal_gamma(a + b)


@builds(sp.RisingFactorial)
def pochhammer(start: Expr, count: Expr) -> Expr:
    if count.integer is not None and _small(count):
        return rising(start, count.integer)
    if facts.is_integer(count) and (facts.is_positive(1 - start - count) or not facts.sign(start) & POSITIVE):
        return (-1) ** count * gamma(1 - start) * reciprocal_gamma(1 - start - count)
    return gamma(start + count) / gamma(start)


@builds(sp.binomial)
def binomial(n: Expr, k: Expr) -> Expr:
    if facts.is_negative(n) and facts.is_integer(k):
        return pochhammer(-n, k) * (-1) ** k * reciprocal_gamma(k + 1)
    return cancel_gammas(gamma(n + 1) * reciprocal_gamma(k + 1) * reciprocal_gamma(n - k + 1))


@builds(sp.polygamma)
def polygamma(order: Expr, z: Expr) -> Expr:
    if z.integer is not None and z.integer <= 0:
        raise PoleError("the polygamma function has a pole there")
    if order.integer is None or not (_small(z) or _small(z, 2)):
        return atom(sp.polygamma, order, z)
    start = ONE if z.integer is not None else HALF
    if order is ZERO:
        first = -EULER - (0 if start is ONE else 2 * log(number(2)))
    else:
        first = (
            (-1) ** (order + 1) * gamma(order + 1) * zeta(order + 1, 1) * (1 if start is ONE else 2 ** (order + 1) - 1)
        )
    return first + polygamma_steps(order, start, int((z - start).coefficient))


def polygamma_steps(order: Expr, z: Expr, count: int) -> Expr:
    """ψ(z + count) - ψ(z), or the same for a derivative of ψ."""
    steps = add((z + step) ** (-order - 1) for step in range(min(count, 0), max(count, 0)))
    return steps * (-1) ** order * gamma(order + 1) * (1 if count > 0 else -1)


@builds(sp.zeta)
def zeta(s: Expr, start: Expr = ONE) -> Expr:
    if s is ONE:
        raise PoleError("the zeta function has a pole at 1")
    if s.integer is not None and s.integer > 1 and start is not ONE:
        return (-1) ** s * polygamma(s - 1, start) / gamma(s)
    if start.integer is not None and 1 < start.integer <= 3:
        return zeta(s, start - 1) - (start - 1) ** -s
    if _small(s) and start is ONE and (s.coefficient <= 0 or s.coefficient % 2 == 0):
        return _by_sympy(sp.zeta, s, start)
    if _small(start, 2) and start.coefficient > 0:
        return (2**s - 1) * zeta(s, ONE) if start is HALF else zeta(s, start - 1) - (start - 1) ** -s
    return atom(sp.zeta, s, start)


@builds(special.zeta_derivative)
def zeta_derivative(order: Expr, s: Expr, start: Expr) -> Expr:
    if order is ONE and s is ZERO and facts.is_positive(start):
        return log(gamma(start) / sqrt(2 * PI))  # Lerch's formula
    return atom(special.zeta_derivative, order, s, start)


@builds(sp.lerchphi)
def lerch(z: Expr, s: Expr, start: Expr) -> Expr:
    """Σ z^k/(k + start)^s over k >= 0."""
    if z is ONE:
        return zeta(s, start)
    if s.integer is not None and s.integer <= 0 and _small(s):
        # Multiplying the series by 1 - z takes a difference of (k + start)^-s, which lowers its degree.
        values: list[Expr] = []
        for degree in range(1 - s.integer):
            lower = add(binomial(degree, j) * value for j, value in enumerate(values))
            values.append((start**degree + z * lower) / (1 - z))
        return values[-1]
    if z is -ONE:
        halves = start / 2, (start + 1) / 2
        return (
            (polygamma(0, halves[1]) - polygamma(0, halves[0])) / 2
            if s is ONE
            else (zeta(s, halves[0]) - zeta(s, halves[1])) / 2**s
        )
    if _small(start) and start.coefficient > 0:
        whole = -log(1 - z) if s is ONE else atom(sp.polylog, s, z)
        return (whole - add(z**k / number(k) ** s for k in range(1, int(start.coefficient)))) / z**start
    if s is ONE and _small(start, 2) and start.coefficient > 0 and facts.is_positive(z):
        return betainc(start, ZERO, ZERO, z) / z**start
    return hyper([ONE, start], [start + 1], z) / start if s is ONE else atom(sp.lerchphi, z, s, start)


@builds(sp.LambertW)
def lambert(z: Expr, branch: Expr = ZERO) -> Expr:
    """W(c exp(c)) is c, on the branch that c lies on."""
    c = z.factors.get(E, ZERO)
    if z is c * exp(c) and facts.is_nonnegative(c + 1 if branch is ZERO else -1 - c):
        return c
    return _by_sympy(sp.LambertW, z, branch)


@builds(sp.erf)
def erf(z: Expr) -> Expr:
    if isinstance(z.unit.base, Call) and z.unit.base.head is sp.erfinv and abs(z.coefficient) == 1:
        return z.unit.base.args[0] * z.coefficient
    return ZERO if z is ZERO else -erf(-z) if z.coefficient < 0 else atom(sp.erf, z)


@builds(sp.erfc)
def erfc(z: Expr) -> Expr:
    return 1 - erf(z)


def is_long_series(length: Expr, z: Expr) -> bool:
    """Whether so many powers of z, a function such as a sum over data, read worse than Γ(length, z)."""
    return not _within(length, 8) and any(isinstance(base, Call) and base.free for base in z.factors)


@builds(sp.uppergamma)
def uppergamma(a: Expr, z: Expr) -> Expr:
    if z is ZERO:
        if not facts.sign(a) & POSITIVE:
            raise PoleError("the incomplete Gamma function is infinite there")
        return gamma(a)
    if a is ZERO or not (_small(a) or _small(a, 2)) or is_long_series(a, z):
        return atom(sp.uppergamma, a, z)
    if a is ONE or a is HALF:
        return exp(-z) if a is ONE else sqrt(PI) * erfc(sqrt(z))
    if a.coefficient > 1:
        return (a - 1) * uppergamma(a - 1, z) + z ** (a - 1) * exp(-z)
    return (uppergamma(a + 1, z) - z**a * exp(-z)) / a


@builds(sp.lowergamma)
def lowergamma(a: Expr, z: Expr) -> Expr:
    return gamma(a) - uppergamma(a, z)


@builds(sp.Ei)
def exponential_integral(z: Expr) -> Expr:
    return -uppergamma(0, -z) if facts.is_negative(z) or z is ZERO else atom(sp.Ei, z)


@builds(sp.betainc)
def betainc(a: Expr, b: Expr, lo: Expr, hi: Expr) -> Expr:
    if lo is hi:
        return ZERO
    if lo is ZERO and hi is ONE:
        return beta(a, b)
    at_ends = [a] * (lo is ZERO) + [b] * (hi is ONE)
    if any(shape.integer is not None and shape.integer <= 0 for shape in at_ends):
        raise PoleError("an incomplete Beta integral diverges at its end")
    for first, second, start, end in ((a, b, lo, hi), (b, a, 1 - hi, 1 - lo)):
        if second.integer is not None and 0 < second.integer <= (LARGEST_WORKED_OUT if _small(first) else 3):
            exponents = [first + k for k in range(second.integer)]
            if not any(facts.decide(facts.nonzero(e)) is not True and e is not ZERO for e in exponents):
                return add(
                    binomial(second - 1, k) * (-1) ** k * (log(end / start) if e is ZERO else (end**e - start**e) / e)
                    for k, e in enumerate(exponents)
                )
    if all(_small(2 * v) and _within(v, 8) for v in (a, b)):
        return _halves_antiderivative(a, b, hi) - _halves_antiderivative(a, b, lo)
    return atom(sp.betainc, b, a, ZERO, 1 - lo) if hi is ONE else atom(sp.betainc, a, b, lo, hi)


def _halves_antiderivative(a: Expr, b: Expr, z: Expr) -> Expr:
    """An antiderivative of z^(a - 1) (1 - z)^(b - 1), when 2 a and 2 b are integers."""
    if b is ONE:
        return log(z) if a is ZERO else z**a / a
    if b.coefficient < 0:
        return ((a + b) * _halves_antiderivative(a, b + 1, z) - z**a * (1 - z) ** b) / b
    if b.coefficient > 1:
        return _halves_antiderivative(a, b - 1, z) - _halves_antiderivative(a + 1, b - 1, z)
    if a is b:
        return 2 * call(sp.asin, sqrt(z)) if a is HALF else log(z / (1 - z))
    if a is HALF:
        return log((1 + sqrt(z)) / (1 - sqrt(z)))
    if a.coefficient <= 1:
        return -_halves_antiderivative(b, a, 1 - z)
    return ((a - 1) * _halves_antiderivative(a - 1, b, z) - z ** (a - 1) * (1 - z) ** b) / (a + b - 1)


@builds(sp.besselk)
def besselk(order: Expr, z: Expr) -> Expr:
    if z is ZERO:
        raise PoleError("the Bessel function K is infinite at 0")
    order = -order if order.coefficient < 0 else order
    if _small(order, 2):
        n = int(order.coefficient)
        series = add(factorial(n + k) / (factorial(k) * factorial(n - k) * (2 * z) ** k) for k in range(n + 1))
        return sqrt(PI / (2 * z)) * exp(-z) * series
    if order.integer is not None and 1 < order.integer <= 4:
        return besselk(order - 2, z) + 2 * (order - 1) / z * besselk(order - 1, z)
    return atom(sp.besselk, order, z)


@builds(sp.besseli)
def besseli(order: Expr, z: Expr) -> Expr:
    if facts.is_integer(order) and (order.coefficient < 0 or z.coefficient < 0):
        return besseli(-order, z) if order.coefficient < 0 else (-1) ** order * besseli(order, -z)
    if z is ZERO:
        return z**order / gamma(order + 1)
    if order is HALF or order is -HALF:
        return (exp(z) - 2 * order * exp(-z)) / sqrt(2 * PI * z)
    if order.number is not None and order.number.denominator <= 2 and 1 < order.number <= 4:
        return besseli(order - 2, z) - 2 * (order - 1) / z * besseli(order - 1, z)
    return atom(sp.besseli, order, z)


def _quarter_turns(z: Expr) -> tuple[int, Expr]:
    """The whole quarter turns in an angle, and what is left."""
    turns = polynomial.parts(z).get(PI, 0) * 2
    return (int(turns), z - PI * Fraction(turns, 2)) if turns and turns.denominator == 1 else (0, z)


@builds(sp.cos)
def cos(z: Expr) -> Expr:
    turns, rest = _quarter_turns(z)
    if turns:
        return (sin(rest) if turns % 2 else cos(rest)) * (-1 if turns % 4 in (1, 2) else 1)
    return _by_sympy(sp.cos, -z if z.coefficient < 0 else z)


@builds(sp.sin)
def sin(z: Expr) -> Expr:
    return cos(z - PI / 2) if _quarter_turns(z)[0] else _odd(sp.sin, z)


@builds(sp.atan2)
def atan2(y: Expr, x: Expr) -> Expr:
    return call(sp.atan, y / x) if facts.is_positive(x) else _by_sympy(sp.atan2, y, x)


@builds(sp.floor)
def floor(z: Expr) -> Expr:
    if facts.is_integer(z):
        return z
    whole = add(term for term in polynomial.terms(z) if facts.is_integer(term))
    rest = z - whole
    if rest.number is not None:
        return whole + rest.number // 1
    return whole + _by_sympy(sp.floor, rest)


@builds(sp.ceiling)
def ceiling(z: Expr) -> Expr:
    return -floor(-z)


@dataclass(frozen=True)
class Hypergeometric:
    """The head of pFq, whose arguments are the `upper` top parameters, the bottom ones, and z."""

    upper: int

    def __call__(self, *args: sp.Expr) -> sp.Expr:
        with sp.evaluate(False) if args[-1].has(sp.MatAdd) else nullcontext():  # SymPy takes that for a scalar sum
            return sp.hyper(args[: self.upper], args[self.upper : -1], args[-1])

    def build(self, *args: Expr) -> Expr:
        top, bottom, z = args[: self.upper], args[self.upper : -1], args[-1]
        degree = 0 if z is ZERO else min((-int(a.coefficient) for a in top if _ends_series(a)), default=None)
        if degree is None or degree > MOST_LISTED_DEGREE or (degree and any(map(_ends_series, bottom))):
            return atom(self, *args)
        steps = (z * product(a + k for a in top) / product(b + k for b in bottom) / (k + 1) for k in range(degree))
        return add(accumulate(steps, operator.mul, initial=ONE))

    def sign(self, call: Call) -> int:
        *parameters, z = call.args
        return POSITIVE if all(map(facts.is_positive, parameters)) and facts.is_nonnegative(z) else ANY


def _ends_series(parameter: Expr) -> bool:
    return parameter.integer is not None and parameter.integer <= 0


def hyper(top: list[Expr], bottom: list[Expr], z: Expr) -> Expr:
    ordered = [*sorted(top, key=lambda a: a.key), *sorted(bottom, key=lambda b: b.key)]
    return Hypergeometric(len(top)).build(*ordered, z)


def _register_plain_forms() -> None:
    def hyperbolic(z: Expr, sign: int) -> Expr:
        return (exp(z) + sign * exp(-z)) / 2

    forms: dict[Any, Callable[..., Expr]] = {
        sp.cosh: lambda z: hyperbolic(z, 1),
        sp.sinh: lambda z: hyperbolic(z, -1),
        sp.tanh: lambda z: hyperbolic(z, -1) / hyperbolic(z, 1),
        sp.coth: lambda z: hyperbolic(z, 1) / hyperbolic(z, -1),
        sp.sech: lambda z: 1 / hyperbolic(z, 1),
        sp.csch: lambda z: 1 / hyperbolic(z, -1),
        sp.atanh: lambda z: (log(1 + z) - log(1 - z)) / 2,
        sp.asinh: lambda z: log(z + sqrt(z * z + 1)),
        sp.acosh: lambda z: log(z + sqrt(z * z - 1)),
        sp.tan: lambda z: sin(z) / cos(z),
        sp.cot: lambda z: cos(z) / sin(z),
        sp.sec: lambda z: 1 / cos(z),
        sp.csc: lambda z: 1 / sin(z),
        sp.acos: lambda z: PI / 2 - call(sp.asin, z),
        sp.asec: lambda z: call(sp.acos, 1 / z),
        sp.acsc: lambda z: call(sp.asin, 1 / z),
        sp.asech: lambda z: call(sp.acosh, 1 / z),
        sp.acsch: lambda z: call(sp.asinh, 1 / z),
        sp.elliptic_k: lambda m: PI / 2 * hyper([HALF, HALF], [ONE], m),
        sp.catalan: lambda z: gamma(2 * z + 1) / (gamma(z + 1) * gamma(z + 2)),  # SymPy turns B(z, z + 1) into it
        sp.frac: lambda z: z - floor(z),
        sp.Mod: lambda z, period: z - period * floor(z / period),
        sp.loggamma: lambda z: log(gamma(z)),
        sp.FallingFactorial: lambda n, k: binomial(n, k) * factorial(k),
        sp.harmonic: lambda n, s=ONE: polygamma(0, n + 1) + EULER if s is ONE else zeta(s, 1) - zeta(s, n + 1),
        sp.expint: lambda order, z: z ** (order - 1) * uppergamma(1 - order, z),
        sp.betainc_regularized: lambda a, b, lo, hi: betainc(a, b, lo, hi) / beta(a, b),
        sp.erfcinv: lambda z: call(sp.erfinv, 1 - z),
        sp.polylog: lambda s, z: zeta(s, 1) if z is ONE else ZERO if z is ZERO else _by_sympy(sp.polylog, s, z),
        special.owens_t: _owens_t,
    }
    _BUILDERS.update(forms)
    for head in (sp.atan, sp.asin, sp.erfi, sp.erfinv):
        _BUILDERS[head] = lambda z, head=head: _odd(head, z)
    for head in (sp.factorial2, sp.subfactorial, sp.fibonacci, sp.bell, sp.bernoulli):
        _BUILDERS[head] = partial(_by_sympy, head)


def _owens_t(h: Expr, a: Expr) -> Expr:
    if h is ZERO or a is ZERO:
        return call(sp.atan, a) / (2 * PI)
    if a.coefficient < 0:
        return -_owens_t(h, -a)
    h = -h if h.coefficient < 0 else h
    return (1 - erf(h / sqrt(number(2))) ** 2) / 8 if a is ONE else atom(special.owens_t, h, a)


_register_plain_forms()
