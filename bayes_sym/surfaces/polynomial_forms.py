"""Sums that cancel in powers of their variable, rewritten in the binomial or Poisson masses that they came from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import reduce

import sympy as sp
from sympy.core.function import AppliedUndef

from bayes_sym.algebra import facts
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import ANY
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.regions import Axis, project
from bayes_sym.results import inputs
from bayes_sym.sealing import cases

LEAST_DEGREE = 5  # below it a polynomial loses few digits
LEAST_TERMS = 4
_NEW = sp.Dummy("g", positive=True)


def call(name: str, *args: object) -> sp.Expr:
    """A function that only the printer of code knows."""
    return sp.Function(name)(*args)


def by_cases(expr: sp.Expr, rewrite: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """A `Piecewise` with each branch rewritten under the facts that lead to it."""
    branches = []
    with facts.assuming():
        for value, test in expr.args:
            condition = inputs.event(test)
            with facts.assuming(*conjuncts(condition)):
                branches.append((rewrite(value), test))
            facts.learn(*conjuncts(~condition))
    return cases(*branches)


def in_masses(expr: sp.Expr) -> sp.Expr:
    """An equal formula under the current facts. The outermost sums go first, since they may be nested by Horner."""
    if isinstance(expr, sp.Piecewise):
        return by_cases(expr, in_masses)
    if not isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Function) or isinstance(expr, sp.hyper):
        return expr
    if expr.is_Add and _terms(expr) >= LEAST_TERMS and not expr.has(sp.Piecewise):
        if found := _poisson(expr) or _half_poisson(expr) or _bernstein(expr):
            return found
    args = tuple(map(in_masses, expr.args))
    return expr if args == expr.args else expr.func(*args)


def _is_nonnegative(*values: sp.Expr) -> bool:
    return all(not value.atoms(AppliedUndef) and facts.is_nonnegative(from_sympy(value)) for value in values)


def _degrees(expr: sp.Expr) -> dict[sp.Expr, int]:
    """The degree in each part that is no polynomial itself, without multiplying out."""
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return {part: degree * int(expr.exp) for part, degree in _degrees(expr.base).items()}
    if not expr.is_Add and not expr.is_Mul:
        return {} if expr.is_Number else {expr: 1}
    found: dict[sp.Expr, int] = {}
    for arg in expr.args:
        for part, degree in _degrees(arg).items():
            found[part] = max(found.get(part, 0), degree) if expr.is_Add else found.get(part, 0) + degree
    return found


def _terms(expr: sp.Expr) -> int:
    return sum(map(_terms, expr.args)) if expr.is_Add else max(map(_terms, expr.args)) if expr.is_Mul else 1


def _polynomial(expr: sp.Expr, part: sp.Expr) -> sp.Poly:
    """The polynomial in `_NEW`, which stands for the part. Inside other parts, such as its logarithm, it stays."""
    masks = {other: sp.Dummy() for other in _degrees(expr) if other != part}
    masked = sp.poly(expr.xreplace({**masks, part: _NEW}), _NEW, *masks.values())
    back = {mask: other for other, mask in masks.items()}
    return sp.Poly([c.xreplace(back) for c in sp.Poly(masked, _NEW).all_coeffs()], _NEW, domain=sp.EX)


def _range(part: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    if part.is_Symbol:
        [variable] = from_sympy(part).free
        known = [*facts.current().conditions, facts.Condition(variable.expr, variable.signs)]
        [(_, lo, hi)], _ = project([Axis(variable)], (c for c in known if variable in c.expr.free and c.signs != ANY))
        return None if lo is None or lo is hi else (to_sympy(lo), sp.oo if hi is None else to_sympy(hi))
    ends = [(sp.S.Zero, sp.S.One), (-sp.S.One, sp.S.One)] if part.free_symbols else []
    return next(((lo, hi) for lo, hi in ends if _is_nonnegative(part - lo, hi - part)), None)


def _bernstein(total: sp.Expr) -> sp.Expr | None:
    """Σ b_k C(n, k) u^k (1 - u)^(n - k), where u is the share of its range at which a bounded part stands."""
    if geometric := _in_one_exponential(total):
        outside, powers, rate = geometric
        part = sp.exp(-rate)
        inside = _in_basis(_polynomial(powers, _NEW), (sp.S.Zero, sp.S.One), part, -call("expm1", -rate))
        return inside and outside * inside
    total, factors = _in_whole_powers(total)
    for part, degree in sorted(_degrees(total).items(), key=lambda each: (-each[1], str(each[0]))):
        if degree >= LEAST_DEGREE and (ends := _range(part)) and ends != (0, sp.oo):
            (lo, hi), powers = ends, _polynomial(total, part)
            if hi is sp.oo:
                found = _from_end(powers, part, lo)
            else:
                found = _in_basis(powers, ends, (part - lo) / (hi - lo), (hi - part) / (hi - lo))
            if found:
                return found.xreplace(factors)
    return None


def _in_whole_powers(total: sp.Expr) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """The sum with y^(a + k) as y^k times a symbol for the least of those powers; and what the symbols stand for."""
    ladders: dict[tuple[sp.Expr, sp.Expr], list[sp.Expr]] = defaultdict(list)
    for part in (part for part in _degrees(total) if part.is_Pow and not part.exp.is_Integer):
        step, rest = part.exp.as_coeff_Add(rational=True)
        ladders[part.base, rest + step % 1].append(part)
    factors = {}
    rungs = {each: sp.gamma(*each.args) for each in total.atoms(sp.gamma) if each.is_number}  # so that they cancel
    for parts in (parts for parts in ladders.values() if len(parts) > 1):
        factors[name := sp.Dummy()] = least = min(parts, key=lambda part: part.exp - parts[0].exp)
        rungs |= {part: name * part.base ** (part.exp - least.exp) for part in parts}
    return total.xreplace(rungs), factors


def _has_one_sign(powers: sp.Poly) -> bool:
    return len({weight.could_extract_minus_sign() for weight in powers.coeffs()}) == 1


def _from_end(powers: sp.Poly, part: sp.Expr, end: sp.Expr) -> sp.Expr | None:
    """On a half line the basis is the powers of the distance from its end."""
    shifted = powers.shift(end)
    return shifted.as_expr().xreplace({_NEW: part - end}) if _has_one_sign(shifted) else None


def _in_basis(powers: sp.Poly, ends: tuple[sp.Expr, sp.Expr], share: sp.Expr, rest: sp.Expr) -> sp.Expr | None:
    (lo, hi), degree = ends, powers.degree()
    if degree < LEAST_DEGREE or (lo == 0 and _has_one_sign(powers)):
        return None
    powers = sp.Poly(powers.as_expr(), _NEW) if all(c.is_Number for c in powers.coeffs()) else powers
    odds = powers.transform(sp.Poly(lo + hi * _NEW, _NEW), sp.Poly(1 + _NEW, _NEW))
    weights = (in_masses(odds.nth(k) / sp.binomial(degree, k)) for k in range(degree + 1))
    return call("bernstein", share, rest, *weights)


def _in_one_exponential(total: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """A factor, a polynomial in `_NEW` and a rate z that is not negative, if `_NEW` = exp(-z) gives the sum."""
    parts = [part for part in _degrees(total) if isinstance(part, sp.exp) and part.free_symbols]
    if len(parts) < LEAST_TERMS - 1:
        return None
    steps = [sp.cancel(part.args[0] / parts[0].args[0]) for part in parts]
    if not all(step.is_Rational for step in steps):
        return None
    unit = reduce(sp.gcd, steps)
    if (side := next((s for s in (1, -1) if _is_nonnegative(s * unit * parts[0].args[0])), None)) is None:
        return None
    rate = side * unit * parts[0].args[0]
    powers = sp.expand_mul(total.xreplace({p: _NEW ** (-side * k / unit) for p, k in zip(parts, steps, strict=True)}))
    orders = [term.as_coeff_exponent(_NEW) for term in sp.Add.make_args(powers)]
    least = min(order for _, order in orders)
    if any(weight.has(_NEW) for weight, _ in orders) or max(order for _, order in orders) - least > 8 * len(orders):
        return None
    return sp.exp(-least * rate), sp.Add(*(weight * _NEW ** (order - least) for weight, order in orders)), rate


def _poisson(total: sp.Expr) -> sp.Expr | None:
    """A(z) e^z + B(z) as its Taylor polynomial, whose first terms cancel exactly, and incomplete Gamma functions."""
    parts = [part for part, degree in _degrees(total).items() if isinstance(part, sp.exp) and part.free_symbols]
    if len(parts) != 1 or _degrees(total)[parts[0]] > 1:
        return None
    [exponent], line = parts[0].args, _polynomial(total, parts[0]).all_coeffs()
    side = next((s for s in (1, -1) if _is_nonnegative(s * exponent)), None)
    if side is None or len(line) != 2 or (inverse := _inverse(z := side * exponent)) is None:
        return None
    pair = [sp.expand(each.xreplace(inverse)) for each in line[::side]]
    if not all(each.is_polynomial(_NEW) and each != 0 for each in pair):
        return None
    growing, plain = (sp.Poly(each, _NEW) for each in pair)
    order = max(plain.degree(), growing.degree()) + 1
    series, tails = plain, []
    for (power,), weight in growing.terms():
        series += sp.Poly(weight * sp.Add(*(_NEW ** (power + k) / sp.factorial(k) for k in range(order - power))), _NEW)
        tails.append(weight * z**power * call("lower_share", order - power, z))
    if not series.is_zero and series.monoms()[-1][0] < plain.monoms()[-1][0] + 2:
        return None
    return sp.exp(z if side > 0 else 0) * sp.Add(*tails, series.as_expr().xreplace({_NEW: z}) * sp.exp(-z))


def _half_poisson(total: sp.Expr) -> sp.Expr | None:
    """erf √z less the first masses e^-z z^k/Γ(k + 1) at k = 1/2, 3/2, ... is an incomplete Gamma function too."""
    errors = [part for part, degree in _degrees(total).items() if isinstance(part, sp.erf) and degree == 1]
    if len(errors) != 1 or not _is_nonnegative(root := errors[0].args[0]):
        return None
    count, z = len(sp.Add.make_args(sp.expand_mul(total))) - 1, root**2
    masses = (sp.exp(-z) * root ** (2 * k + 1) / sp.gamma(k + 3 * sp.S.Half) for k in range(count))
    found = sp.expand_mul(total.xreplace({errors[0]: sp.Add(call("lower_share", count + sp.S.Half, z), *masses)}))
    return found if _terms(found) < count else None


def _inverse(z: sp.Expr) -> dict[sp.Expr, sp.Expr] | None:
    """One of the symbols of z in terms of `_NEW` = z, if z is linear in it or in a power of it."""
    for symbol in sorted(z.free_symbols, key=str):
        constant, moving = sp.expand_mul(z).as_independent(symbol, as_Add=True)
        weight, power = sp.factor_terms(moving).as_coeff_exponent(symbol)
        if power.is_Rational and power and not weight.has(symbol):
            if abs(power) == 1 or _is_nonnegative(symbol):
                return {symbol: ((_NEW - constant) / weight) ** (1 / power)}
    return None
