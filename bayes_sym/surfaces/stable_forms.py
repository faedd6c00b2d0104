"""A formula rewritten so that double arithmetic neither overflows nor cancels in a tail."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from bayes_sym.algebra import facts
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.notation.normal_cdf import with_normal_cdf

LARGE = 10**15


def stable(entry: sp.Expr) -> sp.Expr:
    """An equal formula under the current facts, with calls that only the printer of code knows."""
    entry = entry.replace(lambda node: node.is_Function, _by_library)
    entry = entry.replace(lambda node: node.is_Add and node.has(sp.erf, sp.erfc) and not node.has(sp.I), _by_tails)
    return with_normal_cdf(entry, {}).replace(lambda node: node.is_Mul, lambda node: _in_logarithms(sp.Mul(*node.args)))


def call(name: str, *args: Any) -> sp.Expr:
    return sp.Function(name)(*args)


def _is_positive(*values: sp.Expr) -> bool:
    return all(not value.atoms(AppliedUndef) and facts.is_positive(from_sympy(value)) for value in values)


def _by_library(expr: Any) -> Any:
    """The regularised Gamma and Beta functions and Hurwitz's zeta, at arguments that the libraries take."""
    name, args = type(expr).__name__, expr.args
    if name in ("lowergamma", "uppergamma") and _is_positive(args[0]):
        return sp.gamma(args[0]) * call(name[:5] + "_share", *args)
    if name.startswith("betainc") and _is_positive(*args[:2]):
        share = call("beta_share", *args[:2], args[3]) - (call("beta_share", *args[:3]) if args[2] != 0 else 0)
        return share * (sp.beta(*args[:2]) if name == "betainc" else 1)
    if name == "zeta" and _is_positive(args[0] - 1, *args[1:]):
        return call("hurwitz", args[0], args[1] if len(args) > 1 else 1)
    return expr


def _by_tails(total: sp.Expr) -> sp.Expr:
    """A sum in which erf(b) - erf(a) and 1 ± erf(z) are normal probabilities, which do not cancel in a tail."""
    groups: dict[sp.Expr, dict[Any, sp.Expr]] = defaultdict(lambda: defaultdict(lambda: sp.S.Zero))
    for term in total.args:
        error = next((f for f in sp.Mul.make_args(term) if isinstance(f, sp.erf | sp.erfc)), sp.S.One)
        count, weight = (term / error).as_coeff_Mul()
        if isinstance(error, sp.erfc):
            groups[weight][sp.S.One] += count
            error, count = sp.erf(*error.args, evaluate=False), -count
        groups[weight][error] += count
    terms, is_changed = [], False
    for weight, counts in groups.items():
        constant = counts.pop(sp.S.One, sp.S.Zero)
        scores = [(sp.expand_mul(sp.sqrt(2) * error.args[0]), count) for error, count in counts.items()]
        if len(scores) == 1 and abs(constant) == abs(scores[0][1]) != 0:
            bracket = 2 * constant * call("NormalCdf", scores[0][0] * scores[0][1] / constant)
        elif len(scores) == 2 and not constant and abs(scores[0][1]) == abs(scores[1][1]) != 0:
            (hi, count), (lo, other) = sorted(scores, key=lambda score: -score[1])
            bracket = 2 * count * call("normal_between", -lo * other / count, hi)
        else:
            terms += [weight * constant, *(weight * count * error for error, count in counts.items())]
            continue
        terms, is_changed = [*terms, weight * bracket], True
    return sp.Add(*terms) if is_changed else total


def _log_of_large(factor: sp.Expr) -> sp.Expr | None:
    """The logarithm of a positive factor that soon overflows: a Gamma or Bessel function, or a long number."""
    base, power = factor.as_base_exp()
    if factor.is_Rational and max(abs(factor.p), factor.q) > LARGE and factor > 0:
        return sp.log(factor.evalf(30)).evalf(17)
    if isinstance(base, sp.beta) and _is_positive(*base.args):
        return power * call("logbeta", base.args[0], base.args[-1])
    if isinstance(base, sp.besseli | sp.besselk) and _is_positive(base.order + 1, base.argument):
        return power * call(f"log_{type(base).__name__}", *base.args)
    if isinstance(base, sp.binomial):
        gammas = {base.args[0] + 1: 1, base.args[1] + 1: -1, base.args[0] - base.args[1] + 1: -1}
        gammas = gammas if len(gammas) == 3 else {}
    else:
        gammas = (
            {base.args[0] + isinstance(base, sp.factorial) * 1: 1} if isinstance(base, sp.gamma | sp.factorial) else {}
        )
    if gammas and _is_positive(*gammas):
        return power * sp.Add(*(sign * call("loggamma", argument) for argument, sign in gammas.items()))
    return None


def _in_logarithms(product: sp.Expr) -> sp.Expr:
    """A product with large factors as one exponential, together with the powers that would cancel them."""
    logarithms = {factor: found for factor in product.args if (found := _log_of_large(factor)) is not None}
    for factor in product.args if logarithms else ():
        base, power = factor.as_base_exp()
        if base is sp.E:
            logarithms[factor] = power
        elif factor not in logarithms and not (power.is_Rational and abs(power) < 9) and _is_positive(base):
            logarithms[factor] = call("xlogy", power, base)
    rest = [factor for factor in product.args if factor not in logarithms]
    return sp.Mul(*rest, call("exp", sp.Add(*logarithms.values()))) if len(logarithms) > 1 else product
