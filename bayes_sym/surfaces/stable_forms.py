"""A formula rewritten so that double arithmetic neither overflows nor cancels in a tail."""

from __future__ import annotations

from collections import defaultdict
from functools import partial, reduce
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from bayes_sym.algebra import facts
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.notation.normal_cdf import with_normal_cdf
from bayes_sym.surfaces.polynomial_forms import call, in_masses

LARGE = 10**15
MOST_SCALED = 8  # terms, since each repeats the logarithms of all


def stable(entry: sp.Expr) -> sp.Expr:
    """An equal formula under the current facts, with calls that only the printer of code knows."""
    entry = in_masses(entry).replace(lambda node: node.is_Function, _by_library)
    entry = entry.replace(lambda node: node.is_Add and node.has(sp.erf, sp.erfc) and not node.has(sp.I), _by_tails)
    entry = entry.replace(lambda node: node.is_Add, _by_nearer_share)
    return with_normal_cdf(entry, {}).replace(lambda node: node.is_Mul, lambda node: _in_logarithms(sp.Mul(*node.args)))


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


def _by_nearer_share(total: sp.Expr) -> sp.Expr:
    """A sum in which the difference of two Gamma or Beta tails is that of their complements, where those are less."""
    seen: dict[tuple[sp.Expr, ...], tuple[sp.Expr, sp.Expr]] = {}
    for term in total.args:
        for share in (factor for factor in sp.Mul.make_args(term) if type(factor).__name__.endswith("_share")):
            weight, (*shapes, end), name = term / share, share.args, type(share).__name__
            if (pair := seen.get((-weight, share.func, *shapes))) is None:
                seen[weight, share.func, *shapes] = term, share
                continue
            other, start = pair[0], pair[1].args[-1]
            if name == "beta_share":
                mean, complements = shapes[0] / sum(shapes), [call(name, *shapes[::-1], 1 - z) for z in (start, end)]
            else:
                opposite = "lower_share" if name == "upper_share" else "upper_share"
                mean, complements = shapes[0], [call(opposite, *shapes, z) for z in (start, end)]
            is_near_one = (sp.Lt if name == "upper_share" else sp.Gt)(start + end, 2 * mean, evaluate=False)
            rest = total - term - other
            gap = call("where", is_near_one, complements[0] - complements[1], share - pair[1])
            return weight * gap + (_by_nearer_share(rest) if rest.is_Add else rest)
    return total


def _log_of_large(factor: sp.Expr) -> sp.Expr | None:
    """The logarithm of the size of a factor that soon overflows: a Gamma or Bessel function, or a long number."""
    base, power = factor.as_base_exp()
    if type(base).__name__ == "scale":
        return power * base.args[0]
    if factor.is_Rational and max(abs(factor.p), factor.q) > LARGE and factor > 0:
        return sp.log(factor.evalf(30)).evalf(17)
    if isinstance(base, sp.beta) and _is_positive(*base.args):
        return power * call("logbeta", base.args[0], base.args[-1])
    if isinstance(base, sp.besseli | sp.besselk) and _is_positive(base.order + 1, base.argument):
        return power * call(f"log_{type(base).__name__}", *base.args)
    if (gammas := _gammas(base)) and (power.is_Integer or _is_positive(*(z for z, _ in gammas))):
        return power * sp.Add(*(sign * call("loggamma", z) for z, sign in gammas))
    return None


def _gammas(base: sp.Expr) -> list[tuple[sp.Expr, int]]:
    """The arguments and powers of the Gamma functions whose product it is. A pole may stand only below."""
    if isinstance(base, sp.binomial) and _is_positive(base.args[0] + 1):
        return [(base.args[0] + 1, 1), (base.args[1] + 1, -1), (base.args[0] - base.args[1] + 1, -1)]
    return [(base.args[0] + isinstance(base, sp.factorial) * 1, 1)] if isinstance(base, sp.gamma | sp.factorial) else []


def _signs(factor: sp.Expr) -> list[sp.Expr]:
    """What log|Γ| leaves out. At an integer Γ is positive or has a pole, where the logarithm is infinite."""
    base, power = factor.as_base_exp()
    doubtful = (z for z, _ in _gammas(base) if power.is_odd and not _is_positive(z))
    return [call("gamma_sign", z) for z in doubtful if z.atoms(AppliedUndef) or not facts.is_integer(from_sympy(z))]


def _scaled(factor: sp.Expr) -> sp.Expr:
    """A sum of large terms as the largest one's scale times the rest, so that a ratio of such sums stays finite."""
    base, power = factor.as_base_exp()
    if not base.is_Add or not power.is_Integer:
        return factor
    sizes = [{f: _log_of_large(f) for f in sp.Mul.make_args(term)} for term in base.args]
    logarithms = [sp.Add(*(size for size in each.values() if size is not None)) for each in sizes]
    if len(base.args) > MOST_SCALED or all(each.is_number for each in logarithms):
        return factor
    # The floor keeps the scale finite where each term is 0.
    top = reduce(partial(call, "Max"), dict.fromkeys([*logarithms, -sp.Float(1e300)]))
    terms = (
        sp.Mul(call("scale", logarithm - top), *(g for f in each for g in ([f] if each[f] is None else _signs(f))))
        for each, logarithm in zip(sizes, logarithms, strict=True)
    )
    return call("scale", top) ** power * sp.Add(*terms) ** power


def _in_logarithms(product: sp.Expr) -> sp.Expr:
    """A product with large factors as one exponential, together with the powers that would cancel them."""
    product = sp.Mul(*map(_scaled, product.args))
    logarithms = {factor: found for factor in sp.Mul.make_args(product) if (found := _log_of_large(factor)) is not None}
    for factor in sp.Mul.make_args(product) if logarithms else ():
        base, power = factor.as_base_exp()
        if base is sp.E:
            logarithms[factor] = power
        elif factor not in logarithms and not (power.is_Rational and abs(power) < 9) and _is_positive(base):
            logarithms[factor] = call("xlogy", power, base)
    rest = [factor for factor in sp.Mul.make_args(product) if factor not in logarithms]
    rest += [sign for factor in logarithms for sign in _signs(factor)]
    return sp.Mul(*rest, call("scale", sp.Add(*logarithms.values()))) if len(logarithms) > 1 else product
