"""The usual losses by name. Each takes the estimand first, and is only a shorthand for a `Loss`."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from bayes_sym.decisions.loss import Loss
from bayes_sym.errors import ModelError
from bayes_sym.results.inputs import conditions_of, scalar_of, sympy_of

__all__ = ["absolute", "entropy", "huber", "linex", "quadratic", "stein", "two_slope", "weighted", "zero_one"]
_Arguments = ParamSpec("_Arguments")


def _with_conditions(make: Callable[_Arguments, Loss]) -> Callable[_Arguments, Loss]:
    """A loss needs the conditions of any result among its arguments."""

    @wraps(make)
    def made(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Loss:
        loss, needs = make(*args, **kwargs), conditions_of(*args, *kwargs.values())
        return Loss(loss.expr, *loss.decisions, assume=[*loss.assumed, *needs]) if needs else loss

    return made


def _error(estimand: Any) -> tuple[sp.Expr, sp.Symbol]:
    """d - g, and the decision d."""
    d = sp.Dummy("d", real=True)
    return d - scalar_of(estimand, "the estimand"), d


def _needs(relation: Any, **constants: Any) -> list[Any]:
    """That each constant of a loss is above zero (`sp.Gt`), or is not zero (`sp.Ne`)."""
    needs = {name: relation(value, 0) for name, value in constants.items()}
    for name, need in needs.items():
        if need is sp.false:
            raise ModelError(f"the loss needs {name} {relation.rel_op} 0, and it is {constants[name]}")
    return list(needs.values())


def _square(name: str, estimand: Any) -> tuple[sp.Expr, Any]:
    """The squared distance to a scalar or to a column of symbolic size, and its decision."""
    if not estimand.is_Matrix or estimand.shape == (1, 1):
        d = sp.Dummy(name, real=True)
        return (d - scalar_of(estimand, "the estimand")) ** 2, d
    d = sp.MatrixSymbol(f"{name}_hat", *estimand.shape)
    return MatrixElement(sp.MatMul(sp.Transpose(d - estimand), d - estimand), 0, 0), d


@_with_conditions
def quadratic(estimand: Any) -> Loss:
    """(d - g)², or its sum over a list of estimands."""
    estimands = list(estimand) if isinstance(estimand, list | tuple | sp.MatrixBase) else [estimand]
    if not estimands:
        raise ModelError("the list of estimands is empty")
    names = ["d"] if len(estimands) == 1 else [f"d{i + 1}" for i in range(len(estimands))]
    squares, decisions = zip(*map(_square, names, (sympy_of(g, "the estimand") for g in estimands)), strict=True)
    return Loss(sum(squares), *decisions)


@_with_conditions
def weighted(estimand: Any, weight: Any) -> Loss:
    """w (d - g)²."""
    error, d = _error(estimand)
    return Loss(scalar_of(weight, "the weight") * error**2, d)


@_with_conditions
def absolute(estimand: Any) -> Loss:
    """|d - g|."""
    error, d = _error(estimand)
    return Loss(sp.Abs(error, evaluate=False), d)


@_with_conditions
def two_slope(estimand: Any, over: Any, under: Any) -> Loss:
    """`over` (d - g) for an overestimate, and `under` (g - d) for an underestimate."""
    error, d = _error(estimand)
    over, under = scalar_of(over, "the slope `over`"), scalar_of(under, "the slope `under`")
    return Loss(
        sp.Piecewise((over * error, error > 0), (-under * error, True)), d, assume=_needs(sp.Gt, over=over, under=under)
    )


@_with_conditions
def linex(estimand: Any, c: Any) -> Loss:
    """exp(c Δ) - c Δ - 1, with Δ = d - g and c not 0."""
    error, d = _error(estimand)
    c = scalar_of(c, "the shape c")
    return Loss(sp.exp(c * error) - c * error - 1, d, assume=_needs(sp.Ne, c=c))


@_with_conditions
def entropy(estimand: Any, q: Any = 1) -> Loss:
    """(d/g)^q - q log(d/g) - 1, for a positive estimand and q not 0. q = 1 is Stein's loss."""
    d, q = sp.Dummy("d", positive=True), scalar_of(q, "the power q")
    ratio = d / scalar_of(estimand, "the estimand")
    return Loss(ratio**q - q * sp.log(ratio) - 1, d, assume=_needs(sp.Ne, q=q))


def stein(estimand: Any) -> Loss:
    """d/g - log(d/g) - 1, for a positive estimand."""
    return entropy(estimand)


@_with_conditions
def huber(estimand: Any, k: Any) -> Loss:
    """Δ²/2 where |Δ| <= k, and k |Δ| - k²/2 beyond."""
    error, d = _error(estimand)
    k, size = scalar_of(k, "the threshold k"), sp.Abs(error, evaluate=False)
    return Loss(sp.Piecewise((error**2 / 2, size <= k), (k * size - k**2 / 2, True)), d, assume=_needs(sp.Gt, k=k))


@_with_conditions
def zero_one(estimand: Any, tolerance: Any = None) -> Loss:
    """0 if d = g, or if |d - g| <= tolerance, and otherwise 1. Without a tolerance it gives the posterior mode."""
    error, d = _error(estimand)
    if tolerance is None:
        return Loss(sp.Piecewise((0, sp.Eq(error, 0)), (1, True)), d)
    tolerance = scalar_of(tolerance, "the tolerance")
    return Loss(
        sp.Piecewise((0, sp.Abs(error, evaluate=False) <= tolerance), (1, True)),
        d,
        assume=_needs(sp.Gt, tolerance=tolerance),
    )
