"""NumPy functions of SymPy expressions: in doubles where an error bound allows, and point by point elsewhere."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import sympy as sp

from bayes_sym.errors import NumericalError
from bayes_sym.numerics.evaluation import evaluate
from bayes_sym.special import DataSum

TRUSTED = 2e-11  # the largest bound on the relative error at which a double is kept
ROUGH = 1e-6  # the same, for sampling


def _binary(x: float) -> sp.Expr:
    return sp.Rational(*x.as_integer_ratio())


def vectorise(expr: Any, symbols: Sequence[sp.Symbol], read: Callable[[float], Any] = _binary) -> Callable[..., Any]:
    """A function of arrays that broadcasts, and whose intermediate values neither overflow nor cancel.

    Its values are right to about 11 digits or better. Where there is none it gives `nan`, with a `RuntimeWarning`.
    `read` gives the exact number that a double stands for, at the points where its last bits matter.

    >>> a = sp.Symbol("a")
    >>> vectorise(sp.gamma(a + 1) / sp.gamma(a), [a])([2, 800]).round(6)
    array([  2., 800.])
    """
    import numpy as np

    expr, symbols = sp.sympify(expr, strict=True), tuple(symbols)
    if missing := {s for s in expr.free_symbols if not any(given.has(s) for given in symbols)}:
        raise NumericalError(f"no argument stands for {', '.join(sorted(map(str, missing)))}")
    in_doubles = _in_doubles(expr, symbols)

    def function(*arguments: Any) -> Any:
        if len(arguments) != len(symbols):
            raise TypeError(f"expected {len(symbols)} arguments, for {symbols}, and got {len(arguments)}")
        arrays = [np.asarray(argument, dtype=float) for argument in arguments]
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
        with np.errstate(all="ignore"):
            found = in_doubles(arrays)
            values, trusted = found.double(), (found.error <= TRUSTED) & np.isfinite(found.mantissa)
        result = np.array(np.broadcast_to(values, shape))
        doubtful = ~np.broadcast_to(trusted, shape)
        if doubtful.any():
            points = zip(*(np.broadcast_to(array, shape)[doubtful].tolist() for array in arrays), strict=True)
            exactly = cache(lambda point: _at_point(expr, symbols, point, read))
            result[doubtful] = [exactly(point) for point in (points if arrays else [()])]
        return result[()]

    return function


def roughly(expr: sp.Expr, symbols: Sequence[sp.Symbol], absolute: bool) -> Callable[..., Any]:
    """Like `vectorise`, for sampling: right to about 6 digits, or decimal places if `absolute`, and silent.

    An infinity or a nan from doubles stands, if they have every function that the expression needs.
    The function raises if doubles leave more than `most` points in doubt.
    """
    import numpy as np

    from bayes_sym.numerics.doubles import OPERATIONS

    in_doubles = _in_doubles(expr, symbols)
    heads = {type(part) for part in sp.preorder_traversal(expr) if isinstance(part, sp.Expr) and part.args}
    partial = {sp.besseli, sp.besselk, sp.lowergamma, sp.uppergamma, sp.polygamma}
    is_elementary = heads <= OPERATIONS.keys() - partial

    def function(*columns: Any, most: float = math.inf) -> Any:
        with np.errstate(all="ignore"):
            found = in_doubles(list(columns))
            values, error = np.broadcast_arrays(found.double(), found.error, *columns)[:2]
            allowed = ROUGH * np.fmax(1, absolute / np.abs(values))
            doubtful = np.where(np.isfinite(values), ~(error <= allowed), not is_elementary)
        if np.sum(doubtful) > most:
            raise NumericalError("the formula loses its digits in double precision")
        values, exactly = values.copy(), cache(lambda *point: _at_point(expr, symbols, point, _binary, 8))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            for place in map(tuple, np.argwhere(doubtful)):
                values[place] = exactly(*(float(column[place]) for column in columns))
        return values

    return function


def _at_point(
    expr: sp.Expr, symbols: Sequence[sp.Symbol], point: Sequence[float], read: Callable[[float], Any], digits: int = 16
) -> float:
    if any(map(math.isnan, point)):
        return math.nan
    exact = (read(x) if math.isfinite(x) else sp.sympify(x) for x in point)
    try:
        return float(evaluate(expr, digits, dict(zip(symbols, exact, strict=True))))
    except NumericalError as error:
        warnings.warn(f"nan in the result: {error}", RuntimeWarning, stacklevel=2)
        return math.nan


def _in_doubles(expr: sp.Expr, symbols: Sequence[sp.Symbol]) -> Callable[[list[Any]], Any]:
    """A function from arrays to the expression's values with their error bounds."""
    import numpy as np

    from bayes_sym.numerics.doubles import EPSILON, OPERATIONS, Wide, wide

    unknown = wide(np.nan, np.inf)

    @cache
    def constant(part: Any) -> Wide:
        if part in (sp.true, sp.false, sp.oo, -sp.oo):
            return wide(float(part if part.is_Number else bool(part)))
        if part.is_Number and part.is_finite and abs(part) < 2**53 and sp.Rational(float(part)) == sp.Rational(part):
            return wide(float(part))
        try:
            negative, mantissa, shift, _ = sp.Float(evaluate(part, 17), 17)._mpf_
            return wide(float(-mantissa if negative else mantissa), EPSILON, float(shift))
        except (NumericalError, OverflowError):
            return unknown

    def run(arrays: list[Any]) -> Wide:
        given = dict(zip(symbols, arrays, strict=True))

        @cache
        def value(part: Any) -> Wide:
            if part in given:
                return wide(given[part])
            if not part.args or (isinstance(part, sp.Expr) and not part.free_symbols):
                return constant(part)
            if isinstance(part, DataSum):
                from bayes_sym.numerics.row_sums import row_sum

                return wide(*row_sum(part).in_doubles(given))
            if type(part) not in OPERATIONS:
                return unknown
            args = [x for branch in part.args for x in branch.args] if part.is_Piecewise else part.args
            return OPERATIONS[type(part)](*map(value, args))

        return value(expr)

    return run
