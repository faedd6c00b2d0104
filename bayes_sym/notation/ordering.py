"""The order of terms and factors, as a textbook has it. None of it changes a value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import sympy as sp

from bayes_sym.special import Greatest, Least

from .trees import size

BIG_OPERATORS = (sp.Integral, sp.Sum, sp.Product, sp.Limit, sp.Derivative)


def flat_factors(expr: sp.Expr) -> Iterator[sp.Expr]:
    if type(expr) is sp.Mul:
        for factor in expr.args:
            yield from flat_factors(factor)
    else:
        yield expr


def _gives_up_minus(factor: sp.Expr, alone: bool) -> bool:
    """Whether a factor's minus is written before its product: -2 x, and -t (h + 1) for t (-h - 1)."""
    if type(factor) is sp.Pow and factor.exp.is_Integer and factor.exp % 2 and type(factor.base) is sp.Add:
        return _gives_up_minus(factor.base, alone)
    if type(factor) is sp.Add:
        return not alone and all(map(is_negative, factor.args))
    return bool(factor.is_Number and factor.is_extended_negative)


def _flipped(factor: sp.Expr) -> sp.Expr:
    if factor.is_Pow:
        return _power(_flipped(factor.base), factor.exp)
    return sp.Add(*map(negated, factor.args), evaluate=False) if factor.is_Add else -factor


def is_negative(term: sp.Expr) -> bool:
    """Whether the term is written with a leading minus."""
    if isinstance(term, sp.MatMul):
        return any(factor.is_Number and factor < 0 for factor in term.args)
    factors = flat_factors(term)
    return sum(_gives_up_minus(factor, alone=not term.is_Mul) for factor in factors) % 2 == 1


def negated(term: sp.Expr) -> sp.Expr:
    """Minus a negative term, with nothing else evaluated."""
    if type(term) is not sp.Mul:
        return -term
    factors = [_flipped(f) if _gives_up_minus(f, alone=False) else f for f in flat_factors(term)]
    return product(f for f in factors if f is not sp.S.One)


def product(factors: Iterable[sp.Expr]) -> sp.Expr:
    return sp.Mul(*factors, evaluate=False)


@lru_cache(maxsize=4096)
def _spelt(expr: sp.Expr) -> str:
    """A key to break ties. `str` would order terms by value, and evaluate any integral or matrix to do so."""
    if expr.has(sp.MatrixSymbol):
        return _outline(expr)
    return str(sp.sstr(expr, order="none") if expr.has(*BIG_OPERATORS) else expr)


@lru_cache(4096)
def _outline(expr: sp.Basic) -> str:
    if isinstance(expr, sp.MatrixSymbol) or not expr.args:
        return str(getattr(expr, "name", expr))
    return f"{' '.join(map(_outline, expr.args))} {type(expr).__name__}"


def _monomial(term: sp.Expr) -> list[tuple[str, int]] | None:
    """The names and negated degrees of a product of whole powers of symbols, or None for any other term."""
    powers = []
    for factor in flat_factors(term):
        base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
        if isinstance(base, sp.Symbol | sp.Indexed) and exponent.is_Integer and exponent > 0:
            powers.append((base.name.lower(), -int(exponent)))
        elif not factor.is_Number:
            return None
    return sorted(powers)


def ordered_terms(terms: Sequence[sp.Expr]) -> list[sp.Expr]:
    """Positive terms first and numbers last, except in `1 + √n` and in a polynomial in one symbol."""
    monomials = {term: _monomial(term) for term in terms}

    def key(term: sp.Expr) -> Any:
        monomial = monomials[term]
        if term.is_Number:
            return is_negative(term), 2
        if monomial is not None:
            return is_negative(term), 0, monomial
        return is_negative(term), 3 if term.is_Order or term.has(*BIG_OPERATORS) else 1, size(term), _spelt(term)

    ordered = sorted(terms, key=key)
    known = [monomial for monomial in monomials.values() if monomial is not None]
    if len(known) == len(terms) > 2 and len({name for monomial in known for name, _ in monomial}) == 1:
        descending = sorted(terms, key=lambda term: sum(degree for _, degree in monomials[term] or ()))
        return next((run for run in (descending, descending[::-1]) if not is_negative(run[0])), ordered)
    if len(ordered) > 1 and ordered[1] is sp.S.One:
        first = monomials[ordered[0]]
        if first is None or any(degree < -1 for _, degree in first):
            ordered[:2] = ordered[1], ordered[0]
    return ordered


def _rank(term: sp.Expr) -> int:
    """2 for an observation, 1 for a parameter or a decision, and 0 for anything else, by the usual letters."""
    name = term.base.name if term.is_Indexed else term.name if term.is_Symbol else ""
    return 2 if name in ("x", "y") else int(name in ("d", "p", "t", "theta", "θ"))


def about_its_centre(difference: sp.Expr) -> sp.Expr:
    """x - μ for μ - x, where the sign does not matter."""
    if type(difference) is sp.Add and sorted(map(is_negative, difference.args)) == [False, True]:
        centre, moving = sorted(difference.args, key=is_negative)
        if (centre.is_Symbol or centre.is_Indexed) and _rank(-moving) > _rank(centre):
            return sp.Add(-moving, -centre, evaluate=False)
    return difference


def over_common_denominator(total: sp.Add) -> tuple[sp.Expr, sp.Expr] | None:
    """The two sides of (n - 1)/2, which SymPy holds as n/2 - 1/2; None unless the terms share a denominator."""
    if type(total) is not sp.Add or len(total.args) > 4 or any(_monomial(term) is None for term in total.args):
        return None
    denominators = {getattr(term.as_coeff_Mul()[0], "q", 1) for term in total.args}
    if len(denominators) > 1 or (denominator := denominators.pop()) == 1:
        return None
    return sp.Add(*(term * denominator for term in total.args), evaluate=False), sp.Integer(denominator)


def is_radical(expr: sp.Expr) -> bool:
    return bool(expr.is_Pow and expr.exp is sp.S.Half)


def _factor_key(factor: sp.Expr) -> Any:
    base = factor.base if factor.is_Pow else factor
    if not factor.is_commutative or factor.is_Matrix:
        return (9,)
    if factor.is_Number:
        return (0,)
    if isinstance(factor, (*BIG_OPERATORS, sp.Piecewise, Greatest, Least)):
        return 8, size(factor)
    if isinstance(factor, sp.exp):
        return (7,)
    if isinstance(base, sp.binomial) or (base.is_number and not is_radical(factor) and not base.is_Function):
        return 1, base.is_Function, base.is_Number, _spelt(base)
    if is_radical(factor):
        return 4, size(base), _spelt(base)
    if isinstance(base, sp.Symbol | sp.Indexed):
        return 2, base.name.lower()
    if isinstance(base, sp.factorial):
        return 3, size(base), _spelt(base)
    return 6 if base.is_Function else 5, size(base), _spelt(base).replace("-", "~")


@dataclass
class Quotient:
    """A product as a sign, the factors above the line and those below it."""

    negative: bool = False
    above: list[sp.Expr] = field(default_factory=list)
    below: list[sp.Expr] = field(default_factory=list)


def quotient(factors: Sequence[sp.Expr]) -> Quotient:
    parts = Quotient()
    for factor in factors:
        if _gives_up_minus(factor, alone=len(factors) == 1):
            parts.negative, factor = not parts.negative, _flipped(factor)
        if factor.is_Rational:
            parts.above += [sp.Integer(factor.p)] * (factor.p != 1)
            parts.below += [sp.Integer(factor.q)] * (factor.q != 1)
        elif _belongs_below(factor, alone=len(factors) == 1):
            exponent = sp.Add(*map(negated, sp.Add.make_args(factor.exp)))
            parts.below += flat_factors(factor.base) if exponent is sp.S.One else [_power(factor.base, exponent)]
        else:
            parts.above.append(factor)
    _turn_difference(parts)
    _join_radicals(parts)
    parts.above.sort(key=_factor_key)
    parts.below.sort(key=_factor_key)
    return parts


def _turn_difference(parts: Quotient) -> None:
    """-(a - b)/c becomes (b - a)/c."""
    differences = [f for f in parts.above if type(f) is sp.Add and sorted(map(is_negative, f.args)) == [False, True]]
    if parts.negative and differences and len(parts.above) + len(parts.below) > 1:
        parts.negative = False
        terms = (
            negated(term) if is_negative(term) else product([sp.S.NegativeOne, term]) for term in differences[0].args
        )
        parts.above[parts.above.index(differences[0])] = sp.Add(*terms, evaluate=False)


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    return sp.Pow(base, exponent, evaluate=False)


def _belongs_below(factor: sp.Expr, alone: bool) -> bool:
    if type(factor) is not sp.Pow or not factor.is_commutative:
        return False
    if alone and not (factor.exp.is_Integer or factor.exp == -sp.S.Half):
        return False
    return all(map(is_negative, sp.Add.make_args(factor.exp)))


def _join_radicals(parts: Quotient) -> None:
    """√2/(2 √π √v) becomes 1/√(2π v). Radicals join only where the signs of the radicands make it exact."""
    surd = next((f for f in parts.above if is_radical(f) and f.base.is_Integer and f.base > 0), None)
    whole = next((f for f in parts.below if f.is_Integer), None)
    if surd is not None and whole is not None and whole % surd.base == 0:
        parts.above.remove(surd)
        parts.below.remove(whole)
        parts.below += [surd] + [whole // surd.base] * (whole != surd.base)
    above, below = _take_radicands(parts.above), _take_radicands(parts.below)
    if above and below and all(radicand.is_positive for radicand in below):
        above, below = above + [_power(radicand, sp.S.NegativeOne) for radicand in below], []
    for side, radicands in ((parts.above, above), (parts.below, below)):
        if radicands:
            side.append(_power(product(radicands), sp.S.Half))


def _take_radicands(factors: list[sp.Expr]) -> list[sp.Expr]:
    """Remove the radicals that can be joined: the nonnegative ones, and one more if it is the only other."""
    radicals = [f for f in factors if is_radical(f)]
    unsigned = [f for f in radicals if not f.base.is_nonnegative]
    taken = [f for f in radicals if len(unsigned) == 1 or f not in unsigned]
    factors[:] = [f for f in factors if f not in taken]
    return [f.base for f in taken]


Chain = list[Any]  # sides and the signs between them, alternating
_VARIABLES = ("p", "t", "theta", "θ", "x", "y", "z")
_MIRROR = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def chain(relation: sp.Basic) -> Chain:
    """One relation, with a number on the right. SymPy turns `x < n` into `n > x`, which is undone here."""
    number, rest = relation.lhs.as_coeff_Add() if type(relation.lhs) is sp.Add else (0, relation.lhs)
    if number and relation.rhs is sp.S.Zero and rest.is_Symbol:
        return [rest, relation.rel_op, -number]
    lone_variable = relation.rhs.is_Symbol and relation.rhs.name in _VARIABLES
    constant = not any(getattr(symbol, "name", "") in _VARIABLES for symbol in relation.lhs.free_symbols)
    if (relation.lhs.is_number and not relation.rhs.is_number) or (lone_variable and constant):
        return [relation.rhs, _MIRROR[relation.rel_op], relation.lhs]
    return [relation.lhs, relation.rel_op, relation.rhs]


def chained(conditions: Sequence[sp.Basic]) -> list[Chain | sp.Basic]:
    """The parts of a conjunction, with `p > 0` and `p < 1` joined into `0 < p < 1`."""
    chains: list[Chain] = []
    others = []
    for condition in conditions:
        if condition.is_Relational and condition.rel_op not in ("==", "!="):
            chains.append(_ascending(condition))
        else:
            others.append(condition)
    joined: list[Chain] = []
    while chains:
        current = chains.pop(0)
        while link := next((c for c in chains if _meet(current, c) or _meet(c, current)), None):
            chains.remove(link)
            current = current + link[1:] if _meet(current, link) else link + current[1:]
        joined.append(current)
    written = {tuple(_ascending(c)): c for c in conditions if c not in others}
    return [written.get(tuple(c), c) for c in joined] + others


def _ascending(inequality: sp.Basic) -> Chain:
    left, sign, right = chain(inequality)
    return [left, sign, right] if "<" in sign else [right, _MIRROR[sign], left]


def _meet(lower: Chain, upper: Chain) -> bool:
    return bool(lower[-1] == upper[0] and not upper[0].is_number)
