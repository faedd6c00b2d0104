"""Expressions as quick functions of arrays, for methods that need many values and few digits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, Symbol, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.tidy.special import with_complements
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.numerics.rewriting import distributed
from bayes_sym.numerics.vectorised import roughly

Array: TypeAlias = Any
Points: TypeAlias = Mapping[Symbol, Array]  # a column of values for each symbol

# In plain doubles these go wrong by overflowing, which shows, rather than by losing digits.
_PLAIN: tuple[Any, ...] = (
    sp.Add,
    sp.Mul,
    sp.Pow,
    sp.exp,
    sp.log,
    sp.loggamma,
    sp.Abs,
    sp.Max,
    sp.Min,
    sp.floor,
    sp.sin,
    sp.cos,
)
_PLAIN += (sp.atan, sp.Piecewise, sp.functions.elementary.piecewise.ExprCondPair, sp.Rel, sp.And, sp.Or)
MOST_TERMS = 1000  # that Python's compiler takes in one sum


def values(expr: Expr, points: Points, logarithm: bool = False) -> Array:
    """The expression or its logarithm at each point; nan where it has no value."""
    symbols, function = _compiled(expr, logarithm)
    with np.errstate(all="ignore"):
        found = function(*(points[each] for each in symbols))
    return found if symbols or not points else np.full(np.shape(next(iter(points.values()))), found)


def carefully(expr: Expr, points: Points, most: float = np.inf) -> Array:
    """Like `values`, with a bound on the rounding, so that steps fall on the right side. See `roughly` for `most`."""
    if not expr.free:
        return values(expr, points)
    symbols, _, careful = _written(expr, False)
    if len(symbols) > 1:
        return careful(*(points[each] for each in symbols), most=most)
    distinct, places = np.unique(points[symbols[0]], return_inverse=True)
    return careful(distinct, most=most)[places]


def satisfied(conditions: Iterable[Condition], points: Points) -> Array:
    holds = np.ones(np.shape(next(iter(points.values()))), dtype=bool)
    for expr, signs in conditions:
        x = values(expr, points)
        holds &= ((x > 0) * POSITIVE + (x == 0) * NIL + (x < 0) * NEGATIVE) & signs > 0
    return holds


def factors_of(kernel: Expr) -> list[Expr]:
    """Derivatives are taken a factor at a time, since over a common denominator they grow with the data."""
    return [monomial(1, {base: power}) for base, power in kernel.factors.items()]


def log_size(expr: Expr) -> sp.Expr:
    """The logarithm of the absolute value, as a sum over the factors."""
    return sp.Add(*map(_log_of_factor, sp.Mul.make_args(to_sympy(expr))), evaluate=False)


def _log_of_factor(factor: sp.Expr) -> sp.Expr:
    if isinstance(factor, sp.exp):
        return factor.args[0]
    base, power = factor.args if factor.is_Pow else (factor, sp.S.One)
    if isinstance(base, sp.gamma):
        return sp.Mul(power, sp.loggamma(base.args[0], evaluate=False), evaluate=False)
    return sp.Mul(power, sp.log(sp.Abs(base, evaluate=False), evaluate=False), evaluate=False)


def _in_logarithms(formula: sp.Expr) -> sp.Expr:
    """The formula with each logarithm of a sum of exponentials taken term by term, so that none overflows."""

    def is_exponential(factor: sp.Expr) -> bool:
        base = factor.base if factor.is_Pow else factor
        return isinstance(factor, sp.exp) or bool(base.is_number and base.is_positive)

    sums = {}
    for logarithm in formula.atoms(sp.log):
        inside = logarithm.args[0].args[0] if isinstance(logarithm.args[0], sp.Abs) else logarithm.args[0]
        terms = [sp.Mul.make_args(term) for term in sp.Add.make_args(inside)]
        if 1 < len(terms) < 30 and all(is_exponential(factor) for factors in terms for factor in factors):
            logs = (sp.Add(*map(_log_of_factor, factors)) for factors in terms)
            sums[logarithm] = reduce(sp.Function("logaddexp"), logs)
    with sp.evaluate(False):
        return formula.xreplace(sums)


@lru_cache(maxsize=512)
def _written(expr: Expr, logarithm: bool) -> tuple[list[Symbol], sp.Expr, Callable[..., Array]]:
    symbols = sorted(expr.free, key=lambda each: each.key)
    with facts.under(facts.NO_FACTS):
        expr = with_complements(expr)
        formula = log_size(expr) if logarithm else to_sympy(expr)
    formula = formula.xreplace({m: made for m in formula.atoms(sp.Mul) if (made := distributed(m)) is not m})
    return symbols, formula, roughly(formula, [each.source for each in symbols], absolute=logarithm)


@lru_cache(maxsize=512)
def _compiled(expr: Expr, logarithm: bool) -> tuple[list[Symbol], Callable[..., Array]]:
    symbols, formula, careful = _written(expr, logarithm)
    sources = [each.source for each in symbols]
    if not symbols:
        constant = float(careful())
        return symbols, lambda: constant
    if not all(map(_is_plain, sp.preorder_traversal(formula))):
        return symbols, careful
    stand_ins = sp.symbols(f"x:{len(sources)}", real=True)  # no name of the user's reaches the generated code
    stable = _in_logarithms(formula)
    with sp.evaluate(False):
        renamed = stable.xreplace(dict(zip(sources, stand_ins, strict=True)))
    quick = sp.lambdify(stand_ins, renamed, ["scipy", "numpy"], docstring_limit=0)

    def function(*columns: Array) -> Array:
        found = np.array(quick(*columns), dtype=float)
        if (overflown := ~np.isfinite(found)).any():
            found[overflown] = careful(*(column[overflown] for column in columns))
        return found

    return symbols, function


def _is_plain(part: Any) -> bool:
    if part.is_Rational:
        return bool(max(abs(part.p), part.q) < 2**62)
    if isinstance(part, sp.Abs) and part.args[0].is_Add and part.has(sp.exp, sp.log):
        signs = [term.could_extract_minus_sign() for term in part.args[0].args]
        if len(signs) > 2 and len(set(signs)) > 1:  # it may cancel to a high order, as e^x - 1 - x does
            return False
    return bool(part.is_Atom) or (len(part.args) <= MOST_TERMS and isinstance(part, _PLAIN))
