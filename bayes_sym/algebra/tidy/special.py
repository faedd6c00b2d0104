"""The choice among equivalent special functions, and among forms that agree on a two-valued symbol."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, PoleError, Symbol, monomial
from bayes_sym.algebra.functions import atom
from bayes_sym.algebra.powers import NotRealError, exp
from bayes_sym.algebra.shifts import classes, gamma_factors
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy.size import shortest, size


def simplest(expr: Expr) -> Expr:
    """A shorter expression, still in normal form."""
    if not expr.delicate:
        return expr
    for group in classes(polynomial.calls_in(expr, sp.polygamma), position=1):
        expr = shortest([expr, *(_shift_polygammas(expr, group, target) for target in (group[0], group[-1]))])
    for group in classes(polynomial.calls_in(expr, sp.uppergamma)):
        expr = shortest([expr, substitute(expr, {call: _shifted_uppergamma(call, group[0]) for call in group[1:]})])
    for symbol in expr.free:
        if facts.is_bit(symbol) and not facts.is_positive(symbol.expr):
            expr = shortest([expr, *_by_cases(expr, symbol)])
    return expr


def _by_cases(expr: Expr, bit: Symbol) -> Iterator[Expr]:
    gammas = monomial(1, {base: expr.factors[base] for base in gamma_factors(expr) if bit in base.free})
    for part in (gammas, expr.split(bit)[1]):
        try:
            off, on = substitute(part, {bit: ZERO}), substitute(part, {bit: ONE})
        except (PoleError, NotRealError):
            continue
        yield expr / part * (off + (on - off) * bit.expr)
        if facts.is_positive(off) and facts.is_positive(on):
            yield expr / part * off * (on / off) ** bit.expr


def _shift_polygammas(expr: Expr, group: list[Call], target: Call) -> Expr:
    order, z = target.args
    steps = {call: int((call.args[1] - z).coefficient) for call in group if call is not target}
    return substitute(expr, {call: target.expr + functions.polygamma_steps(order, z, k) for call, k in steps.items()})


def _shifted_uppergamma(call: Call, lowest: Call) -> Expr:
    (a, z), value = lowest.args, lowest.expr
    while a is not call.args[0]:
        a, value = a + 1, a * value + z**a * exp(-z)
    return value


def with_complements(expr: Expr) -> Expr:
    """Use erfc for 1 - erf, and the other tail of an incomplete Gamma or Beta function, where they are shorter."""
    for call in polynomial.calls_in(expr, sp.erf):
        z = call.args[0]
        choices = [substitute(expr, {call: side * (1 - atom(sp.erfc, side * z))}) for side in (1, -1)]
        expr = min([expr, *choices], key=lambda choice: size(choice) + (0.7 if choice is expr else 0))
    if floors := [call for call in polynomial.calls_in(expr, sp.floor) if call.args[0].coefficient < 0]:
        expr = substitute(expr, {call: -atom(sp.ceiling, -call.args[0]) for call in floors})
    if uppers := [call for call in polynomial.calls_in(expr, sp.uppergamma) if facts.is_positive(call.args[0])]:
        lowers = {call: functions.gamma(call.args[0]) - atom(sp.lowergamma, *call.args) for call in uppers}
        expr = shortest([expr, substitute(expr, lowers)])
    for call in polynomial.calls_in(expr, sp.betainc):
        a, b, lo, hi = call.args
        if call not in expr.factors and lo is ZERO and all(map(facts.is_positive, (a, b, 1 - hi))):
            expr = shortest([expr, substitute(expr, {call: functions.beta(a, b) - functions.betainc(a, b, hi, ONE)})])
    return expr
