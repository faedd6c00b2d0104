"""Write error functions with Φ wherever that is no longer, and their inverses with Φ⁻¹."""

from __future__ import annotations

from collections.abc import Container

import sympy as sp

from .ordering import is_negative
from .trees import rebuild, size


class NormalCdf(sp.Function):
    """Φ. It exists only while an expression is being printed."""

    is_commutative = True


class NormalQuantile(sp.Function):
    """Φ⁻¹, likewise."""

    is_commutative = True


def with_normal_quantile(expr: sp.Basic, keep: Container[sp.Basic] = ()) -> sp.Basic:
    """erfinv(z) = Φ⁻¹((1 + z)/2)/√2. The √2 cancels against those of the same product."""
    if expr in keep or not expr.has(sp.erfinv, sp.erfcinv):
        return expr
    args = [with_normal_quantile(arg, keep) for arg in expr.args]
    if isinstance(expr, sp.erfinv | sp.erfcinv):
        level = (1 + args[0]) / 2 if isinstance(expr, sp.erfinv) else 1 - args[0] / 2
        return NormalQuantile(level) / sp.sqrt(2)
    return expr.func(*args) if type(expr) in (sp.Mul, sp.Pow) else rebuild(expr, args)


def with_normal_cdf(expr: sp.Basic, keep: Container[sp.Basic] = ()) -> sp.Basic:
    """An equal expression that uses Φ. The subexpressions in `keep` stay as they are."""
    if expr in keep or not expr.has(sp.erf, sp.erfc):
        return expr
    args = [with_normal_cdf(arg, keep) for arg in expr.args]
    absorbs_two = type(expr) in (sp.Mul, sp.Pow) and tuple(args) != expr.args
    inner = expr.func(*args) if absorbs_two else rebuild(expr, args)
    if type(expr) not in (sp.Add, sp.erf, sp.erfc):
        return inner
    # The terms of a sum are rewritten together, so that their constants cancel.
    forms = [sp.Add(*(_term(term, side, keep) for term in sp.Add.make_args(expr))) for side in (1, -1)]
    forms.sort(key=lambda form: form.is_Add)
    return min([*(_without_common_two(form) for form in forms if form.has(NormalCdf)), inner], key=size)


def _without_common_two(form: sp.Expr) -> sp.Expr:
    content, primitive = form.primitive()
    return sp.Mul(content, primitive, evaluate=False) if form.is_Add and content == 2 else form


def _term(term: sp.Expr, side: int, keep: Container[sp.Basic]) -> sp.Expr:
    """erf(z) = 2Φ(√2 z) - 1 = 1 - 2Φ(-√2 z); `side` chooses between the two."""
    factors = sp.Mul.make_args(term)
    error = next((f for f in factors if isinstance(f, sp.erf | sp.erfc) and f not in keep), None)
    if error is not None and error.has(sp.I):  # nobody writes Φ of a complex number
        return term
    if error is None or term in keep:
        return with_normal_cdf(term, keep)
    weight = sp.Mul(*(with_normal_cdf(f, keep) for f in factors if f is not error))
    cdf = NormalCdf(_scaled(error.args[0], side * sp.sqrt(2)))
    if isinstance(error, sp.erf):
        return 2 * side * weight * cdf - side * weight
    return (1 + side) * weight - 2 * side * weight * cdf


def _scaled(z: sp.Expr, factor: sp.Expr) -> sp.Expr:
    product = sp.Add(*(factor * term for term in sp.Add.make_args(z)))
    factors = list(sp.Mul.make_args(product))
    sums = [index for index, f in enumerate(factors) if f.is_Add and any(map(is_negative, f.args))]
    if product.is_Mul and sums and product.could_extract_minus_sign():
        factors[sums[0]] *= -1
        return -sp.Mul(*factors)
    return product
