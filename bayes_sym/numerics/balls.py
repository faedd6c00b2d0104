"""Arithmetic on numbers that are exact rationals (`fmpq`) while that is cheap, and Arb balls otherwise.

An undefined or undecidable result is a ball that is not finite, never an exception.
"""

from typing import Any, TypeAlias

from flint import acb, arb, fmpq

from bayes_sym.errors import NumericalError
from bayes_sym.numerics.precision import state

Number: TypeAlias = Any  # fmpq, arb or acb
Ball: TypeAlias = Any  # arb

ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
NAN, INFINITY, TWO = arb.nan(), arb.pos_inf(), arb(2)
UNDERFLOW = arb((1, -(2**64)))  # below this, Arb may give only a bound
EXACT_BITS = 4096  # the longest rational worth keeping exact


def ball(x: Number) -> Number:
    return arb(x) if type(x) is fmpq else x


def real(x: Number) -> Number:
    """Drop an imaginary part that cannot be told from zero."""
    if type(x) is not acb:
        return x
    if not x.is_finite():
        return NAN
    if not x.imag.contains(0):
        raise NumericalError(f"the value {x.str(8, radius=False)} is not real")
    return x.real + arb(0, x.imag.abs_upper())


def real_if_inputs_are(x: Number, *inputs: Number) -> Number:
    """The result of a function that Arb has only in complex form, as a real ball where it is one."""
    return x.real if acb not in map(type, inputs) and x.imag.contains(0) else x


def is_pole(x: Number) -> bool:
    """Whether Gamma has a pole at x."""
    return type(x) is not acb and bool(x <= 0) and as_integer(x) is not None


def is_finite(x: Number) -> bool:
    return type(x) is fmpq or bool(x.is_finite())


def is_infinite(x: Number) -> bool:
    return type(x) is arb and not x.is_finite() and bool(abs(x) == INFINITY)


def as_integer(x: Number) -> int | None:
    """The integer that x is exactly, if it is one of ordinary size."""
    if type(x) is fmpq:
        return int(x.p) if x.q == 1 else None
    return int(x.unique_fmpz()) if type(x) is arb and x.is_integer() and exponent(x) < EXACT_BITS else None


def exponent(x: Number) -> int:
    """About log2 |x| for the midpoint of x; 0 if that is zero or x is not finite."""
    x = ball(x)
    if not x.is_finite():
        return 0
    mantissa, shift = x.mid().man_exp()
    return int(mantissa.bit_length() + shift)


def midpoint(x: Number) -> Number:
    """An exact number in x: a rational unless its exponent is extreme."""
    if type(x) is fmpq:
        return x
    return x.mid().fmpq() if x.is_finite() and abs(exponent(x)) < EXACT_BITS else x.mid()


def accuracy(x: Number) -> int:
    """The number of leading bits of x that are certain."""
    return EXACT_BITS**2 if type(x) is fmpq else max(0, x.rel_accuracy_bits()) if x.is_finite() else 0


def sign_of(x: Number) -> int | None:
    x = real(x)
    if x > 0:
        return 1
    if x < 0:
        return -1
    return 0 if x == 0 or (state.ties and x.is_finite()) else None


def compare(x: Number, y: Number) -> int | None:
    return 0 if x == y else sign_of(x - y)


def power(base: Number, index: Number) -> Number:
    """The principal value of base**index."""
    if type(index) is fmpq and index.q == 1:
        return integer_power(base, int(index.p))
    if type(base) is fmpq:
        if base == 1 or (base == 0 and real(index) > 0):
            return base
        if type(index) is fmpq and index.q == 2 and base > 0 and base.p.is_square() and base.q.is_square():
            return integer_power(fmpq(base.p.isqrt(), base.q.isqrt()), int(index.p))
        base = arb(base)
    if type(base) is acb or type(index) is acb:
        return acb(base) ** acb(index)
    if base > 0:
        return base**index
    if (whole := as_integer(index)) is not None:
        return integer_power(base, whole)
    if base < 0:
        return acb(base) ** acb(index)
    return arb(0, base.abs_upper() ** index) if index > 0 and base.is_finite() else NAN


def integer_power(base: Number, n: int) -> Number:
    if type(base) is fmpq:
        if base == 0 and n < 0:
            return NAN
        if abs(base) == 1:
            return base ** (n % 2)
        return base**n if base.height_bits() * abs(n) <= EXACT_BITS else arb(base) ** n
    value = base**n
    if n > 0 and type(base) is arb and not value.is_finite() and base.is_finite():
        return arb(0, base.abs_upper() ** n)  # Arb's power of a ball around zero is not a number
    return value


def floor(x: Number) -> Number:
    x = real(x)
    if type(x) is fmpq:
        return fmpq(x.floor())
    if not x.is_finite():
        return x
    whole = x.upper().floor() if state.ties and x.rad() < HALF else x.floor()
    return midpoint(whole) if whole.is_exact() else whole


def ceiling(x: Number) -> Number:
    return -floor(-x)


def maximum(*numbers: Number) -> Number:
    best = real(numbers[0])
    for x in map(real, numbers[1:]):
        if x >= best:
            best = x
        elif not best >= x:
            best = ball(best).max(ball(x))
    return best


def minimum(*numbers: Number) -> Number:
    return -maximum(*(-x for x in numbers))


def shown(x: Number) -> str:
    """A short decimal, for messages."""
    return ("oo" if x > 0 else "-oo") if is_infinite(x) else f"{float(ball(x).mid()):.8g}"
