"""From SymPy to the normal form, under the current facts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from bayes_sym.algebra import facts, functions, powers
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.domains import where_real
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Expr, Rational, number, product, symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import when
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE
from bayes_sym.errors import ModelError
from bayes_sym.sealing import head_of

RELATIONS = {">": POSITIVE, ">=": NONNEGATIVE, "<": NEGATIVE, "<=": NONPOSITIVE, "==": NIL, "!=": NONZERO}
MOST_CHAINED = 8  # branches that are read one after another
SHORT_DIGITS = 12
SMALL_DENOMINATOR = 10_000
FLOAT_SLACK = Fraction(1, 2**49)


def from_sympy(expr: sp.Basic) -> Expr:
    if expr.is_Symbol or expr.is_NumberSymbol:
        return powers.exp(ONE) if expr is sp.E else symbol(expr).expr
    if expr.is_Rational:
        return number(int(expr.p) if expr.q == 1 else Fraction(int(expr.p), int(expr.q)))  # they may be FLINT integers
    if reader := READERS.get(head_of(expr)):
        return reader(expr)
    if isinstance(expr, sp.Derivative | sp.Limit | sp.Subs) and not (done := expr.doit()).has(type(expr)):
        return from_sympy(done)
    if isinstance(expr, sp.re | sp.im | sp.conjugate):
        if expr.args[0].is_rational_function() and not expr.has(sp.I):  # every symbol is real
            return ZERO if expr.func is sp.im else from_sympy(expr.args[0])
    elif expr.is_Function and all(isinstance(arg, sp.Expr) for arg in expr.args):
        return functions.call(expr.func, *map(from_sympy, expr.args))
    if expr.is_Atom:
        raise ModelError(f"{expr} is not a finite real number")
    if not isinstance(expr, sp.Expr) or expr.is_Matrix:
        raise ModelError(f"{expr} is not a scalar expression")
    variables = sorted(expr.free_symbols, key=str)
    return functions.atom(sp.Lambda(tuple(variables), expr), *map(from_sympy, variables))


def meant_by(value: sp.Float) -> tuple[Rational, bool]:
    """The short decimal or small fraction that a float stands for, or else its own value; and which it is."""
    rational = sp.Rational(value)
    exact = Fraction(rational.p, rational.q)
    slack = abs(exact) * FLOAT_SLACK / 2 ** max(value._prec - 53, 0)
    decimal = Fraction(str(value.evalf(SHORT_DIGITS)))
    for short in (decimal, exact.limit_denominator(SMALL_DENOMINATOR)):
        is_small = short.denominator * abs(short.numerator) < 10**SHORT_DIGITS or short is decimal
        if abs(short - exact) <= slack and is_small:
            return short, True
    return exact, False


def _float(value: sp.Float) -> Expr:
    rational, is_short = meant_by(value)
    return number(rational) if is_short else INEXACT.expr * rational


def read_float(value: float) -> Expr:
    return _float(sp.Float(value))


def condition_from_sympy(statement: sp.Basic) -> Condition:
    if found := next(filter(None, (read(statement) for read in STATEMENT_READERS)), None):
        return found
    if statement.is_Relational:
        lhs, rhs = statement.args
        for side, direction in ((lhs, 1), (rhs, -1)):
            if side in (sp.oo, -sp.oo):
                return Condition(number(direction if side > 0 else -direction), RELATIONS[statement.rel_op])
        return Condition(from_sympy(lhs) - from_sympy(rhs), RELATIONS[statement.rel_op])
    if statement is sp.true or statement is sp.false:
        return facts.positive(ONE if statement else ZERO)
    if isinstance(statement, sp.Not):
        return ~condition_from_sympy(statement.args[0])
    if isinstance(statement, sp.Contains):
        return condition_from_sympy(statement.args[1].as_relational(statement.args[0]))
    if isinstance(statement, sp.And | sp.Or):
        every = isinstance(statement, sp.And)
        truth = ONE if every else ZERO
        for part in map(condition_from_sympy, statement.args):
            truth = when(part, truth) if every else when(part, ONE, truth)
        return facts.positive(truth)
    if isinstance(statement, sp.ITE):
        test, *branches = map(condition_from_sympy, statement.args)
        return facts.positive(when(test, *(when(branch, ONE) for branch in branches)))
    if isinstance(statement, sp.logic.boolalg.BooleanFunction):
        return condition_from_sympy(statement.to_nnf(simplify=False))
    raise ModelError(f"{statement} is not an inequality, an equation, or a combination of them")


def _branches(pairs: Sequence[Any]) -> Expr:
    """A `Piecewise` is 0 where none of its conditions holds."""
    if not pairs:
        return ZERO
    if len(pairs) > MOST_CHAINED and (halved := _halved(pairs)) is not None:
        return halved
    value, statement = pairs[0].args
    condition = condition_from_sympy(statement)
    if (holds := facts.decide(condition)) is not None:
        return from_sympy(value) if holds else _branches(pairs[1:])
    with facts.assuming(condition):
        then = from_sympy(value)
    with facts.assuming(~condition):
        otherwise = _branches(pairs[1:])
    return when(condition, then, otherwise)


def _halved(pairs: Sequence[Any]) -> Expr | None:
    """Many steps as a balanced tree, so that each lies under few facts. None, if the middle test rules out too few."""
    middle = min(pairs[len(pairs) // 2].cond.atoms(Relational), key=sp.default_sort_key, default=None)
    if middle is None:
        return None
    test = condition_from_sympy(middle)
    test = facts.positive(test.expr) if test.signs in (NIL, NONZERO) else test
    sides = {side: facts.current().given(side) for side in (test, ~test)}
    halves = [list(_reachable(pairs, known)) for known in sides.values()]
    if facts.decide(test) is not None or max(map(len, halves)) > len(pairs) * 3 // 4:
        return None
    values = []
    for known, half in zip(sides.values(), halves, strict=True):
        with facts.under(known):
            values.append(_branches(half))
    return when(test, *values)


def _reachable(pairs: Sequence[Any], known: facts.Facts) -> Iterator[Any]:
    for pair in pairs:
        with facts.under(known):
            holds = facts.decide(condition_from_sympy(pair.cond))
        if holds is not False:
            yield pair
        if holds:
            return


def _step(argument: sp.Expr, below: Expr, at: Expr) -> Expr:
    test = from_sympy(argument)
    return when(facts.positive(test), ONE, when(facts.zero(test), at, below))


def _power(expr: sp.Pow) -> Expr:
    base, exponent = expr.args
    if base.is_Pow and base.exp.is_Integer and base.exp.is_even and not exponent.is_Integer:
        return powers.power(powers.absolute(from_sympy(base.base)), from_sympy(base.exp) * from_sympy(exponent))
    inside, degree = from_sympy(base), from_sympy(exponent)
    if len(inside.factors) < 2 or facts.is_integer(degree):
        return powers.power(inside, degree)
    return where_real(lambda value: powers.power(value, degree), inside)


def _dirac(expr: sp.DiracDelta) -> Expr:
    raise ModelError(f"{expr} is no density: write a point mass with bs.atoms")


STATEMENT_READERS: list[Callable[[Any], Condition | None]] = []  # higher layers add to both
READERS: dict[type, Callable[[Any], Expr]] = {
    sp.Add: lambda e: add(map(from_sympy, e.args)),
    sp.Mul: lambda e: product(map(from_sympy, e.args)),
    sp.Pow: _power,
    sp.exp: lambda e: powers.exp(from_sympy(e.args[0])),
    sp.log: lambda e: where_real(powers.log, from_sympy(e.args[0])),
    sp.Abs: lambda e: powers.absolute(from_sympy(e.args[0])),
    sp.Float: _float,
    sp.Indexed: lambda e: symbol(e).expr,
    sp.Idx: lambda e: symbol(e).expr,
    sp.Max: lambda e: functions.call(sp.Max, *map(from_sympy, e.args)),
    sp.Min: lambda e: functions.call(sp.Min, *map(from_sympy, e.args)),
    sp.Piecewise: lambda e: _branches(e.args),
    sp.sign: lambda e: _step(e.args[0], -ONE, ZERO),
    sp.Heaviside: lambda e: _step(e.args[0], ZERO, from_sympy(e.args[1])),
    sp.SingularityFunction: lambda e: from_sympy(e.rewrite(sp.Heaviside)),
    sp.KroneckerDelta: lambda e: when(facts.zero(from_sympy(e.args[0]) - from_sympy(e.args[1])), ONE),
    sp.DiracDelta: _dirac,
    sp.hyper: lambda e: functions.hyper([*map(from_sympy, e.ap)], [*map(from_sympy, e.bq)], from_sympy(e.argument)),
}
