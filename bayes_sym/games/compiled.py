"""Formulas as plain NumPy functions, for searches that call them thousands of times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Call, E, Expr, Symbol, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine_given
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.errors import ModelError
from bayes_sym.numerics import evaluate, vectorise
from bayes_sym.numerics.vectorised import roughly
from bayes_sym.results.steps import formula

Array: TypeAlias = Any
Function: TypeAlias = Callable[..., Array]

TIE = 4e-15  # two sides of a test that are this close, relative to their size, are equal

_BRANCHING = (sp.Piecewise, sp.Max, sp.Min, sp.And, sp.Or)
_PLAIN = (
    *(sp.Add, sp.Mul, sp.Pow, sp.exp, sp.log, sp.Abs, sp.floor, sp.ceiling, sp.sin, sp.cos, sp.tan, sp.atan),
    *(sp.erf, sp.erfc, sp.gamma, sp.loggamma, sp.Tuple, sp.Rel, *_BRANCHING),
)
_excess, _power_log = sp.Function("excess"), sp.Function("xlogy")


def _excess_of(left: Array, right: Array) -> Array:
    return np.where(np.abs(left - right) < TIE * np.abs(left + right), 0.0, left - right)


def _decimal(constant: sp.Expr) -> sp.Expr:
    with sp.evaluate(True):
        return sp.Float(evaluate(constant, 17), 17)


def _function(source: sp.Expr, symbols: Sequence[Symbol]) -> Function:
    from scipy.special import erf, erfc, gamma, gammaln, xlogy

    names = [symbol.source for symbol in symbols]
    constants = (call for call in source.atoms(sp.Function) if not call.free_symbols and call.func is not _power_log)
    with sp.evaluate(False):
        source = source.xreplace({call: _decimal(call) for call in constants if not isinstance(call, _PLAIN)})
    calls = (node for node in sp.preorder_traversal(source) if node.args and node.func is not _power_log)
    if not all(isinstance(node, _PLAIN) for node in calls):
        inner = vectorise(source.replace(_power_log, lambda power, base: power * sp.log(base)), names)
    else:
        blunt = {test: test.func(_excess(*test.args), 0, evaluate=False) for test in source.atoms(sp.Rel)}
        library = {"excess": _excess_of, "xlogy": xlogy, "loggamma": gammaln, "erf": erf, "erfc": erfc, "gamma": gamma}
        stand_ins = {name: sp.Symbol(f"_{index}") for index, name in enumerate(names)}  # no name reaches the code
        with sp.evaluate(False):
            source = source.xreplace(blunt).xreplace(stand_ins)
        floats = {n: sp.Float(n, 17) for n in source.atoms(sp.Rational) if max(abs(n.p), n.q) > 2**53}
        inner = sp.lambdify(list(stand_ins.values()), source.xreplace(floats), [library, np], docstring_limit=0)
    is_branching = source.has(*_BRANCHING)

    def function(*arrays: Array) -> Array:
        with np.errstate(all="ignore"):
            values = inner(*(np.broadcast_arrays(*arrays) if is_branching else arrays))
        return np.broadcast_to(np.asarray(values, float), np.broadcast_shapes(*map(np.shape, arrays)))

    return function


def compiled(expr: Expr, symbols: Sequence[Symbol]) -> Function:
    """A function that broadcasts its arguments."""
    source = to_sympy(expr)
    if not any(E in term.factors for base in expr.factors for term in polynomial.children(base)):
        return _function(source, symbols)
    tidy = textbook(expr)  # 1 - exp(-q), where the normal form has (exp(q) - 1) exp(-q)
    plain = _function(source if tidy.has(sp.Float) else tidy, symbols)
    wide = roughly(source, [symbol.source for symbol in symbols], absolute=False)

    def function(*arrays: Array) -> Array:
        """An exponential that was taken out of a sum can make 0 times infinity of an ordinary value."""
        values = plain(*arrays).copy()
        if (lost := ~np.isfinite(values)).any():
            values[lost] = wide(*(np.broadcast_to(array, lost.shape)[lost] for array in arrays))
        return values

    return function


def compiled_log(density: Expr, region: Iterable[Condition], symbols: Sequence[Symbol]) -> Function:
    """The logarithm of a density, factor by factor so that nothing overflows; -inf outside its region."""
    terms = [_decimal(sp.log(abs(to_sympy(number(density.coefficient)))))]
    for base, power in density.factors.items():
        if base is E:
            terms.append(to_sympy(power))
        elif isinstance(base, Call) and base.head is sp.gamma:
            terms.append(to_sympy(power) * sp.loggamma(to_sympy(base.args[0]), evaluate=False))
        else:
            terms.append(_power_log(to_sympy(power), sp.Abs(to_sympy(base.expr), evaluate=False)))
    logarithm = _function(sp.Add(*terms, evaluate=False), symbols)
    with facts.under(facts.NO_FACTS):
        statements = [Writer(exact=True).condition(condition) for condition in region]
    inside = [_function(statement, symbols) for statement in statements]

    def function(*arrays: Array) -> Array:
        values = np.fmax(logarithm(*arrays), -np.inf)
        for test in inside:
            values = np.where(test(*arrays), values, -np.inf)
        return values

    return function


def real(value: Expr) -> float:
    return float(value.number) if value.number is not None else float(evaluate(to_sympy(value), 17))


def zeros(test: Expr, variable: Symbol) -> list[Expr]:
    """Every place at which a test can change its sign, and perhaps others."""
    if variable not in test.free:
        return []
    for kink in kinks(test, variable)[:1]:
        for edge in (edge for edge in tests(kink) if facts.decide(edge) is None):
            found = zeros(edge.expr, variable)
            for side in (edge, ~edge):
                with facts.assuming(side):
                    found += zeros(refine_given(test, side), variable)
            return found
    with suppress(UnsolvedError):
        return [root.value for root in solve(test, variable)]
    raise ModelError(f"the kink or jump at {formula(test, False)} = 0 could not be solved for {variable.source}")


def corners(expr: Expr, variable: Symbol) -> list[Expr]:
    """Where a formula may have a kink or a jump."""
    edges = (test.expr for kink in kinks(expr, variable) for test in tests(kink))
    return list(dict.fromkeys(place for edge in edges for place in zeros(edge, variable)))


def compiled_places(places: Iterable[Expr], variable: Symbol) -> Function:
    """A function from values of the variable to a column for each place; nan where one is not real."""
    functions = [compiled(place, [variable]) for place in dict.fromkeys(places)]
    return lambda values: np.reshape([function(values) for function in functions], (len(functions), len(values))).T


def distinct(*arrays: Array) -> Array:
    """The finite values, in order and each once."""
    values = np.concatenate([np.ravel(array) for array in arrays])
    return np.unique(values[np.isfinite(values)])


def midpoints(values: Array) -> Array:
    return (values[1:] + values[:-1]) / 2
