"""Changes of variable, for the moves that substitute."""

from __future__ import annotations

from collections.abc import Mapping

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import Base, Expr, Symbol, dummy
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.rulebook import Reduction
from bayes_sym.engine.trace import NoRuleError


def new_variable(problem: Problem, integer: bool = False) -> Symbol:
    """A symbol whose name the problem does not use."""
    taken = {getattr(symbol.source, "name", "") for symbol in problem.expr.free | {problem.variable}}
    name = next((name for name in ("jlm" if integer else "uvwszy") if name not in taken), "xi")
    return dummy(name, integer=True) if integer else dummy(name, real=True)


def change_variable(
    problem: Problem,
    new: Symbol,
    forward: Expr,
    inverse: Expr,
    lo: Expr | None,
    hi: Expr | None,
    shortcuts: Mapping[Base, Expr] | None = None,
) -> Reduction:
    """The problem in `new = forward`, a monotone function with this `inverse` and the range (lo, hi).

    `shortcuts` give bases in the new variable, where substituting the inverse would not simplify them.
    """
    with facts.assuming(*Axis(new).within(lo, hi)):
        slope = derivative(inverse, new)
        if not facts.has_one_sign(slope):
            raise NoRuleError
        body = substitute(problem.body, {problem.variable: inverse, **(shortcuts or {})}) * absolute(slope)
    return Reduction([Problem(body, new, lo, hi)], change=(new.expr, forward))


def affine(problem: Problem, origin: Expr, side: int = 1) -> Reduction:
    """The problem in the distance from `origin`, to the right (1) or the left (-1)."""
    new = new_variable(problem)
    lo, hi = (None if end is None else (end - origin) * side for end in (problem.lo, problem.hi)[::side])
    return change_variable(problem, new, (problem.t - origin) * side, origin + new.expr * side, lo, hi)
