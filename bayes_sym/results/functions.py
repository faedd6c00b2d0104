"""A result as a vectorised NumPy function."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import ANY
from bayes_sym.algebra.writing import Writer, to_sympy
from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.numerics import vectorise
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import closure
from bayes_sym.sealing import cases

Array = Any


def vectorised(result: Result, symbols: Sequence[Symbol]) -> Callable[..., Array]:
    """A function that broadcasts its arguments; a matrix result adds two last axes.

    The formula serves where its conditions hold. Elsewhere the function gives what `evalf` does, or else `nan`.
    """
    return _Function(result, tuple(symbols))


def meant(x: float) -> sp.Expr:
    return to_sympy(inputs.expression(x, "an argument"))


class _Function:
    def __init__(self, result: Result, symbols: tuple[Symbol, ...]) -> None:
        inputs.check_names([*result.symbols, *symbols])
        outcome = result.outcome
        needed = (expr.free for expr in (*outcome.values, *(condition.expr for condition in outcome.conditions)))
        if missing := sorted(str(each.source) for each in frozenset[Symbol]().union(*needed).difference(symbols)):
            raise ModelError(f"the function needs {', '.join(missing)} too: add them to lambdify, or use .subs first")
        if len(set(symbols)) < len(symbols):
            raise ModelError("lambdify takes each symbol once")
        self.result, self.symbols, self.sources = result, symbols, [each.source for each in symbols]
        with facts.under(outcome.known):
            self.formulas = [self._formula(to_sympy(value)) for value in outcome.values]
        self.variables = frozenset(getattr(result, "variables", ()))
        own = (Condition(each.expr, each.signs) for each in symbols if each.signs != ANY)
        given = [*result.given.conditions, *own]
        on_support = [c for c in given if not c.expr.free.isdisjoint(self.variables)]
        on_parameters = [c for c in given if c not in on_support]
        self.may_be_in_range = self._test(map(closure, on_parameters))
        self.may_be_in_support = self._test(map(closure, on_support))
        self.is_regular = self._test([*on_parameters, *outcome.conditions], of_parameters=True)
        self.is_served = self._test([*given, *outcome.conditions])

    def _formula(self, expr: sp.Expr) -> Callable[..., Array]:
        return (lambda *_: math.inf) if expr is sp.oo else vectorise(expr, self.sources, meant)

    def _test(self, conditions: Iterable[Condition], of_parameters: bool = False) -> Callable[..., Array]:
        """A function that is 1 where those conditions that the arguments settle hold, and 0 or nan elsewhere."""
        arguments = frozenset(self.symbols) - (self.variables if of_parameters else frozenset())
        truth = sp.S.One
        with facts.under(facts.NO_FACTS):
            for condition in reversed([c for c in conditions if c.expr.free <= arguments]):
                truth = cases((truth, Writer(exact=True).condition(condition)), (0, True))
        return vectorise(truth, self.sources, meant)

    def _are_whole(self, columns: list[Array], symbols: frozenset[Symbol], size: int) -> Array:
        whole = np.ones(size, dtype=bool)
        for each, column in zip(self.symbols, columns, strict=True):
            if each in symbols and self.result.given.is_integer(each.expr):
                whole &= column % 1 == 0
        return whole

    def __call__(self, *arguments: Any) -> Array:
        if len(arguments) != len(self.symbols):
            raise TypeError(f"expected {len(self.symbols)} arguments, for {self.sources}, and got {len(arguments)}")
        try:
            arrays = np.broadcast_arrays(*(np.asarray(argument, dtype=float) for argument in arguments))
        except (TypeError, ValueError) as error:
            raise ModelError(f"the arguments must be numbers, or arrays of numbers that broadcast: {error}") from None
        shape = arrays[0].shape if arrays else ()
        with warnings.catch_warnings(), np.errstate(invalid="ignore"):
            warnings.filterwarnings("ignore", "nan in the result", RuntimeWarning)
            values, failures = self._rows([array.ravel() for array in arrays], math.prod(shape))
        for failure in failures[:1]:
            warnings.warn(f"nan in the result: {failure}", RuntimeWarning, stacklevel=2)
        return values.reshape(shape + (self.result.shape or ()))[()]

    def _rows(self, columns: list[Array], size: int) -> tuple[Array, list[str]]:
        """A row of entries for each point, and why some have none."""
        values, failures = np.full((size, len(self.formulas)), np.nan), []
        is_number = ~np.isnan(np.reshape(columns, (len(columns), size))).any(axis=0)
        allowed = self._are_whole(columns, frozenset(self.symbols) - self.variables, size)
        allowed &= is_number & (self.may_be_in_range(*columns) != 0)
        if (is_number & ~allowed).any():
            failures.append("some arguments are outside their ranges")
        on_lattice = self._are_whole(columns, self.variables, size)
        if self.variables:
            outside = ~on_lattice | (self.may_be_in_support(*columns) == 0)
            values[allowed & outside & (self.is_regular(*columns) == 1)] = 0.0
        served = allowed & on_lattice & (self.is_served(*columns) == 1)
        for entry, formula in enumerate(self.formulas if served.any() else ()):
            values[served, entry] = formula(*(column[served] for column in columns))

        @cache
        def afresh(point: tuple[float, ...]) -> Array:
            try:
                return np.array(self.result.evalf(16, dict(zip(self.sources, point, strict=True))), float).ravel()
            except BayesSymError as error:
                failures.append(str(error))
                return np.nan

        for row in np.flatnonzero(allowed & np.isnan(values).any(axis=1)):
            values[row] = afresh(tuple(float(column[row]) for column in columns))
        return values, failures
