"""A loss and its decision symbols."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.signs import ANY
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.steps import formula


@dataclass(frozen=True, init=False, repr=False)
class Loss:
    """The loss `expr`, an expression in the parameters and in the `decisions`. `assumed` is what it needs of them."""

    expr: sp.Expr
    decisions: tuple[sp.Symbol, ...]
    assumed: tuple[Any, ...]

    def __init__(self, expr: Any, *decisions: sp.Symbol, assume: Any = ()) -> None:
        loss = inputs.sympy_of(expr, "a loss")
        if not decisions:
            raise ModelError("a loss needs its decision symbol, as in Loss((t - d)**2, d)")
        if len(set(decisions)) < len(decisions):
            raise ModelError("a loss names each of its decisions once")
        free = loss.free_symbols
        for decision in decisions:
            inputs.check_names(map(inputs.variable, (*(s for s in free if s.is_Symbol), decision)))
            if decision not in free:
                raise ModelError(f"the loss {loss} does not mention its decision {decision}")
        object.__setattr__(self, "expr", loss)
        object.__setattr__(self, "decisions", tuple(decisions))
        object.__setattr__(self, "assumed", tuple(inputs.listed_facts(assume)))

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(map(inputs.variable, self.decisions))

    def read(self) -> Expr:
        return inputs.expression(self.expr, "the loss")

    def domain(self, parameters: Sequence[Symbol]) -> list[Condition]:
        """Where the loss is real as it was written, as far as that does not depend on the parameters."""
        found = [Condition(d.expr, d.signs) for d in self.symbols if d.signs != ANY]
        nodes = sp.preorder_traversal(self.expr)
        for node in nodes:
            if isinstance(node, sp.Piecewise) or not node.has(*self.decisions):
                nodes.skip()
            elif isinstance(node, sp.log) or (node.is_Pow and not node.exp.is_integer):
                inside = facts.current().reduced(facts.positive(inputs.expression(node.args[0], "the loss")))
                if inside.expr.free.isdisjoint(parameters) and not inside.expr.free.isdisjoint(self.symbols):
                    found += [] if facts.has_one_sign(inside.expr) else conjuncts(inside)
        with facts.assuming(*found):
            # (d - t)²/d is meant for d > 0: past its pole it is negative, and has no lower bound.
            function = self.read()
            side = facts.current().reduced(facts.positive(function)).expr
            poles = [
                base for base, power in side.factors.items() if power is ONE and function.factors[base].coefficient < 0
            ]
            if len(poles) == 1 and poles[0].free <= set(self.symbols) and facts.has_one_sign(function * poles[0].expr):
                found.append(
                    facts.positive(poles[0].expr * (1 if facts.is_nonnegative(function * poles[0].expr) else -1))
                )
        return found

    def __repr__(self) -> str:
        return (
            f"L({', '.join(formula(d, as_latex=False) for d in self.decisions)}) = {formula(self.expr, as_latex=False)}"
        )

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle L = {formula(self.expr, as_latex=True)}$"


def loss_of(loss: Any, prior: Law | None, *laws: Law) -> Loss:
    """The loss that was passed, or else the quadratic loss in the prior's variables."""
    if loss is None and prior is not None:
        from bayes_sym.decisions.losses import quadratic

        return quadratic([variable.source for variable in prior.variables])
    if not isinstance(loss, Loss):
        raise ModelError(f"the loss must be a bs.Loss(expression, decision) or one of bs.losses, not {loss!r}")
    for law in (*laws, *([prior] if prior else [])):
        inputs.check_names([*law.symbols, *loss.symbols])
        if taken := (law.free | set(law.variables)).intersection(loss.symbols):
            raise ModelError(f"the decision {next(iter(taken)).source} is also a symbol of the model or the prior")
    return loss
