"""SymPy expressions as functions, in NumPy's doubles or in mpmath. No number here comes from the package."""

import math
import operator
from collections.abc import Callable
from functools import reduce

import mpmath
import numpy as np
import sympy as sp
from mpmath import mp
from scipy import special

DIGITS = (30, 60, 150, 400, 1200)


class Unsure(Exception):
    """The oracle cannot tell."""


def _exp(value):
    """Towers of exponentials would take for ever."""
    return mp.exp(value) if abs(value) < 1e200 else mp.zero if value < 0 else mp.nan


def _power(base, exponent):
    return base**exponent if abs(exponent) < 1e30 else _exp(exponent * mp.log(base))


def _betainc(a, b, lo, hi, regularized=False):
    """From the nearer end, so that a small tail is not a difference."""
    if hi == 1:
        a, b, lo, hi = b, a, 0, 1 - lo
    return mp.betainc(a, b, lo, hi, regularized=regularized)


def _owens_t(h, a):
    return mp.quad(lambda v: mp.exp(-((h / mp.cos(v)) ** 2) / 2), mp.linspace(0, mp.atan(a), 5)) / (2 * mp.pi)


_COMMON = {
    "Add": lambda *terms: reduce(operator.add, terms),
    "Mul": lambda *factors: reduce(operator.mul, factors),
    "Abs": abs,
    "Tuple": lambda *entries: entries,
    "TupleArg": lambda *entries: entries,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
    "Equality": operator.eq,
    "Unequality": operator.ne,
}
DOUBLES = _COMMON | {
    "Pow": np.power,
    "Max": lambda *values: reduce(np.maximum, values),
    "Min": lambda *values: reduce(np.minimum, values),
    "And": np.logical_and,
    "Or": np.logical_or,
    "gamma": special.gamma,
    "loggamma": special.gammaln,
    "polygamma": lambda order, z: special.polygamma(int(order), z),
    "besseli": special.iv,
    "atan": np.arctan,
    "ceiling": np.ceil,
    **{name: getattr(np, name) for name in ("exp", "log", "sin", "cos", "sign", "floor")},
}
PRECISE = _COMMON | {
    "Pow": _power,
    "exp": _exp,
    "gamma": lambda z: mp.gamma(z) if abs(z) < 1e200 else mp.nan,
    "loggamma": lambda z: mp.loggamma(z) if abs(z) < 1e200 else mp.nan,
    "Max": max,
    "Min": min,
    "Not": operator.not_,
    "ceiling": mp.ceil,
    "uppergamma": mp.gammainc,
    "lowergamma": lambda a, z: mp.gammainc(a, 0, z),
    "betainc": _betainc,
    "betainc_regularized": lambda *args: _betainc(*args, regularized=True),
    "polygamma": lambda order, z: mp.psi(int(order), z),
    "RisingFactorial": mp.rf,
    "FallingFactorial": mp.ff,
    "Ei": mp.ei,
    "LambertW": lambda z, branch=0: mp.lambertw(z, int(branch)),
    "owens_t": _owens_t,
    "zeta_derivative": lambda order, s, a: mp.zeta(s, a, int(order)),
    "Mod": operator.mod,
}


def _precise(expr: sp.Basic, variable: sp.Symbol | None) -> Callable:
    """And, Or and Piecewise look only at the parts that they need."""
    name = type(expr).__name__
    if expr == variable:
        return lambda at: at
    if expr.is_Atom:
        value = bool(expr) if expr in (sp.true, sp.false) else _constant(expr)
        return lambda _: value
    if name == "Piecewise":
        cases = [(_precise(value, variable), _precise(test, variable)) for value, test in expr.args]
        return lambda at: next((value(at) for value, test in cases if test(at)), mp.nan)
    parts = [_precise(part, variable) for part in expr.args]
    if name in ("And", "Or"):
        return lambda at: (all if name == "And" else any)(part(at) for part in parts)
    if (function := PRECISE.get(name) or getattr(mpmath, name, None)) is None:
        raise Unsure(f"mpmath has no {name}")
    if variable is not None and not expr.has(variable):
        constant = function(*(part(None) for part in parts))
        return lambda _: constant
    return lambda at: function(*(part(at) for part in parts))


def _constant(atom: sp.Expr):
    if atom in (sp.nan, sp.zoo):
        return mp.nan
    return mp.mpf(int(atom.p)) / int(atom.q) if atom.is_Rational else atom._to_mpmath(mp.prec)


def precise(expr: sp.Basic, variable: sp.Symbol) -> Callable:
    """A function of one mpmath number, which is NaN where the expression has no value."""
    try:
        function = _precise(expr, variable)
    except (ZeroDivisionError, ValueError):
        return lambda _: mp.nan

    def guarded(at):
        try:
            return mp.nan if isinstance(value := function(at), mp.mpc) else value
        except (ZeroDivisionError, ValueError):
            return mp.nan

    return guarded


def doubles(expr: sp.Basic, variable: sp.Symbol) -> Callable:
    """A function of an array."""
    if expr == variable:
        return lambda at: at
    if expr.is_Atom:
        value = bool(expr) if expr in (sp.true, sp.false) else np.float64(expr)
        return lambda _: value
    if isinstance(expr, sp.Piecewise):
        values, tests = ([doubles(part, variable) for part in side] for side in zip(*expr.args, strict=True))
        return lambda at: np.select(
            [test(at) | np.zeros(np.shape(at), bool) for test in tests], [v(at) for v in values]
        )
    function, parts = DOUBLES[type(expr).__name__], [doubles(part, variable) for part in expr.args]
    return lambda at: function(*(part(at) for part in parts))


def filled(expr: sp.Basic, values: dict) -> sp.Basic:
    """With the values put in, and only rational arithmetic done: so poles and ties are exact."""
    if expr.is_Atom or expr.is_Indexed:
        return values.get(expr, expr)
    if isinstance(expr, sp.Sum | sp.Integral):
        raise Unsure("the formula holds a sum or an integral")
    parts = [filled(part, values) for part in expr.args]
    is_small_power = expr.is_Pow and parts[1].is_Integer and abs(parts[1]) < 50 and parts[0] != 0
    is_exact = is_small_power or expr.func in (sp.Add, sp.Mul, sp.Max, sp.Min)
    if is_exact and all(part.is_Rational for part in parts):
        return expr.func(*parts)
    made = sp.Basic.__new__(expr.func, *parts)
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        made.is_commutative = True
    return made


def value_of(expr: sp.Basic, values: dict, is_expected: Callable = lambda _: False):
    """A formula's number or a statement's truth. Digits are added until it is as expected, or they run out."""
    expr = filled(expr, values)
    for digits in DIGITS:
        with mp.workdps(digits):
            try:
                value = _precise(expr, None)(None)
            except (ZeroDivisionError, ValueError, TypeError) as error:
                if "converge" in str(error):
                    raise Unsure("mpmath does not converge") from None
                value = mp.nan
            except (mpmath.libmp.NoConvergence, OverflowError, RecursionError):
                raise Unsure("mpmath does not converge") from None
        if isinstance(value, bool) or is_expected(
            value := mp.chop(value, 1e-20 * abs(value)) if value.imag else value.real
        ):
            return value
    if _may_cancel(expr):
        raise Unsure("the formula's terms cancel")
    return value


def _may_cancel(expr: sp.Basic) -> bool:
    """Whether some sum of terms that are not zero has lost nearly all of its digits, or a function its tail."""
    with mp.workdps(DIGITS[-1]):
        for part in sp.preorder_traversal(expr):
            if part.func is sp.exp and abs(_precise(part.exp, None)(None)) >= 1e200:
                return True
            if part.func is sp.erfinv and abs(1 - abs(_precise(part.args[0], None)(None))) < mp.eps * 1e20:
                return True
            if part.is_Add or part.func is sp.erf:
                summands = part.args if part.is_Add else (part,)
                try:
                    terms = [_precise(term, None)(None) for term in summands]
                    terms += [] if part.is_Add else [-mp.sign(terms[0])]
                except (ZeroDivisionError, ValueError, TypeError):
                    continue
                if abs(sum(terms)) < max(map(abs, terms)) * mp.mpf(10) ** (20 - DIGITS[-2]) < math.inf:
                    return True
    return False
