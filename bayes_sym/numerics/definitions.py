"""Integrals and series for the functions that Arb lacks, or cannot reach at large parameters.

Each takes symbols for the function's arguments, and is a `Piecewise` over the regions where it holds.
"""

from collections.abc import Callable
from typing import Any

import sympy as sp

from bayes_sym import special

_t, _k = sp.Dummy("t", positive=True), sp.Dummy("k", integer=True, nonnegative=True)


def _beta_mean(g: sp.Expr, a: sp.Expr, c: sp.Expr) -> sp.Expr:
    """The mean of g(t) under Beta(a, c - a)."""
    return sp.Integral(g * _t ** (a - 1) * (1 - _t) ** (c - a - 1), (_t, 0, 1)) / sp.beta(a, c - a)


def _lower_gamma(a: sp.Expr, x: sp.Expr) -> sp.Expr:
    return sp.Piecewise((sp.Integral(_t ** (a - 1) * sp.exp(-_t), (_t, 0, x)), (a > 0) & (x >= 0)))


def _incomplete_beta(a: sp.Expr, b: sp.Expr, lo: sp.Expr, hi: sp.Expr) -> sp.Expr:
    integral = sp.Integral(_t ** (a - 1) * (1 - _t) ** (b - 1), (_t, lo, hi))
    return sp.Piecewise((integral, (a <= 0) & (lo * hi > 0) & ((lo <= 1) & (hi <= 1) | (b >= 1))))


def _parabolic_cylinder(v: sp.Expr, z: sp.Expr) -> sp.Expr:
    integral = sp.Integral(_t ** (-v - 1) * sp.exp(-z * _t - _t**2 / 2), (_t, 0, sp.oo))
    return sp.Piecewise((sp.exp(-(z**2) / 4) * integral / sp.gamma(-v), v < 0))


def _owens_t(h: sp.Expr, a: sp.Expr) -> sp.Expr:
    return sp.Integral(sp.exp(-(h**2) * (1 + _t**2) / 2) / (1 + _t**2), (_t, 0, a)) / (2 * sp.pi)


def _appell(a: sp.Expr, b1: sp.Expr, b2: sp.Expr, c: sp.Expr, x: sp.Expr, y: sp.Expr) -> sp.Expr:
    euler = _beta_mean((1 - x * _t) ** -b1 * (1 - y * _t) ** -b2, a, c)
    term = sp.rf(a, _k) * sp.rf(b1, _k) / sp.rf(c, _k) / sp.factorial(_k) * x**_k * sp.hyper([a + _k, b2], [c + _k], y)
    return sp.Piecewise((euler, (a > 0) & (c > a) & (x <= 1) & (y <= 1)), (sp.Sum(term, (_k, 0, sp.oo)), abs(x) < 1))


def _polylog(s: sp.Expr, z: sp.Expr) -> sp.Expr:
    return sp.Piecewise((sp.Sum(z**_k / _k**s, (_k, 1, sp.oo)), abs(z) <= 1))


def hypergeometric(upper_count: int, *args: sp.Expr) -> sp.Expr:
    upper, lower, z = args[:upper_count], args[upper_count:-1], args[-1]
    term = sp.Mul(*(sp.rf(a, _k) for a in upper), *(1 / sp.rf(b, _k) for b in lower), z**_k / sp.factorial(_k))
    series = sp.Sum(term, (_k, 0, sp.oo))
    if len(upper) <= len(lower) or not lower:
        return sp.Piecewise((series, abs(z) < 10**12))  # beyond that, more precision is the quicker remedy
    branches = []
    for place, a in enumerate(upper if len(upper) == len(lower) + 1 else ()):  # Euler's integral lowers both orders
        others = upper[:place] + upper[place + 1 :]
        inner = sp.hyper(others, lower[:-1], z * _t) if lower[:-1] else (1 - z * _t) ** -others[0]
        branches.append((_beta_mean(inner, a, lower[-1]), (a > 0) & (lower[-1] > a) & (z < (0 if lower[:-1] else 1))))
    branches += [(sp.Sum(term, (_k, 0, -a)), sp.Eq(a, sp.floor(a)) & (a <= 0)) for a in upper]
    return sp.Piecewise(*branches, (series, abs(z) <= 1 if len(upper) == len(lower) + 1 else False))


DEFINITIONS: dict[Any, Callable[..., sp.Expr]] = {
    sp.lowergamma: _lower_gamma,
    sp.betainc: _incomplete_beta,
    sp.appellf1: _appell,
    sp.polylog: _polylog,
    special.pcfd: _parabolic_cylinder,
    special.owens_t: _owens_t,
}
