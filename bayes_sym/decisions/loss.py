"""A loss and its decision symbols."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.domains import signs_in_doubt
from bayes_sym.algebra.expr import ZERO, E, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import shown_index, span_of
from bayes_sym.algebra.piecewise import Choice, conjuncts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import ANY, NEGATIVE, POSITIVE
from bayes_sym.algebra.smoothness import divisors
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.setting import interior
from bayes_sym.results.steps import formula


@dataclass(frozen=True, init=False, repr=False)
class Loss:
    """The loss `expr`, an expression in the parameters and in the `decisions`. `assumed` is what it needs of them."""

    expr: sp.Expr
    decisions: tuple[sp.Symbol, ...]
    assumed: tuple[Any, ...]

    def __init__(self, expr: Any, *decisions: sp.Symbol, assume: Any = ()) -> None:
        loss, decisions = inputs.sympy_of(expr, "a loss"), inputs.unpacked(decisions)
        loss = loss[0] if isinstance(loss, sp.MatrixBase) and loss.shape == (1, 1) else loss
        if not decisions:
            raise ModelError("a loss needs its decision symbol, as in Loss((t - d)**2, d)")
        if len({inputs.variable(decision, "a decision") for decision in decisions}) < len(decisions):
            raise ModelError("a loss names each of its decisions once")
        free = loss.free_symbols
        for decision in decisions:
            inputs.check_names(map(inputs.variable, (*(s for s in free if s.is_Symbol), decision)))
            if decision not in free and not (decision.is_Indexed and loss.has(decision.base)):
                raise ModelError(f"the loss {loss} does not mention its decision {decision}")
        object.__setattr__(self, "expr", loss)
        object.__setattr__(self, "decisions", tuple(decisions))
        object.__setattr__(self, "assumed", (*inputs.listed_facts(assume), *inputs.conditions_of(expr)))

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(map(inputs.variable, self.decisions))

    def read(self) -> Expr:
        with signs_in_doubt():
            return inputs.expression(self.expr, "the loss")

    def named_by(self, stated: Sequence[Any], taken: Collection[sp.Basic]) -> Loss:
        """A loss by name has a private decision. It becomes the d of some facts, unless that is `taken` as another."""
        symbols = {s for fact in stated for s in getattr(fact, "free_symbols", ())} - self.expr.free_symbols
        by_name = {str(symbol): symbol for symbol in symbols if symbol not in taken}
        return self.with_decisions([by_name.get(d.name, d) if isinstance(d, sp.Dummy) else d for d in self.decisions])

    def with_decisions(self, decisions: Sequence[sp.Basic]) -> Loss:
        """The same loss in other decision symbols."""
        names = dict(zip(self.decisions, decisions, strict=True))
        if tuple(names.values()) == self.decisions:
            return self
        return Loss(self.expr.xreplace(names), *names.values(), assume=[sp.S(c).xreplace(names) for c in self.assumed])

    def of_one_item(self) -> Loss:
        """The term of a loss that adds over the entries of its decision: each entry can then be chosen alone."""
        entries = [decision for decision in self.decisions if decision.is_Indexed]
        sums = [each for each in self.expr.atoms(sp.Sum) if any(each.has(entry.base) for entry in entries)]
        if not sums:
            return self
        stand_ins = {each: sp.Dummy() for each in sums}
        outer = self.expr.xreplace(stand_ins)
        slopes = [outer.diff(stand_in) for stand_in in stand_ins.values()]
        if any(slope.has(*stand_ins.values()) for slope in slopes) or any(outer.has(entry.base) for entry in entries):
            raise ModelError("the entries of the decision are tied together: the loss must be a sum over them")
        index = next(k for k in entries[0].indices if k.is_symbol)
        terms = (each.function.xreplace({each.variables[0]: index}) for each in sums)
        return Loss(
            sp.Add(*(s * term for s, term in zip(slopes, terms, strict=True))), *self.decisions, assume=self.assumed
        )

    def domain(self, parameters: Sequence[Symbol], with_rims: bool = False) -> list[Condition]:
        """Where the loss is real as it was written, as far as that does not depend on the parameters.

        The rims, such as 0 for √d, are left out unless asked for, because the slope may be infinite there.
        """
        found = [Condition(d.expr, d.signs) for d in self.symbols if d.signs != ANY]
        nodes = sp.preorder_traversal(self.expr)
        for node in nodes:
            if isinstance(node, sp.Piecewise) or not node.has(*self.decisions):
                nodes.skip()
                continue
            for need in _needs(node):
                inside = facts.current().reduced(need if with_rims else interior(need))
                if inside.expr.free.isdisjoint(parameters) and not inside.expr.free.isdisjoint(self.symbols):
                    found += [] if facts.has_one_sign(inside.expr) else conjuncts(inside)
        with facts.assuming(*found):
            return found + self._sides_of_poles(parameters)

    def _sides_of_poles(self, parameters: Sequence[Symbol]) -> list[Condition]:
        """A pole in the decision ends its range: (d - t)²/d is meant for d > 0, the side on which it can vanish."""
        below = (
            node.base for node in self.expr.atoms(sp.Pow) if node.exp.is_negative and node.base.has(*self.decisions)
        )
        bases = [base for node in below for base in inputs.expression(node, "the loss").factors]
        poles = [base.expr for base in dict.fromkeys(bases) if base.free and base.free <= set(self.symbols)]
        if not poles or len(self.decisions) > 1:
            return []
        [d], function = self.symbols, self.read()
        bent = [function.factors.get(E, ZERO), *(call.args[0] for call in polynomial.calls_in(function, sp.atan))]
        jumps = {divisor.unit for inner in bent for divisor in divisors(inner, d)}  # as in exp(1/d), which is no wall
        poles = [pole for pole in poles if pole.unit not in jumps and not _is_bypassed(pole, function, d)]
        try:
            ideals = [p.expr for p in parameters if substitute(function, {d: p.expr}) is ZERO]
            ideals = ideals or [root.value for root in solve(function, d)]
            signs = [{facts.sign(substitute(pole, {d: ideal})) for ideal in ideals} for pole in poles]
        except (UnsolvedError, PoleError, NotRealError):
            return []
        sides = (Condition(pole, min(s)) for pole, s in zip(poles, signs, strict=True) if s in ({POSITIVE}, {NEGATIVE}))
        return [side for side in sides if facts.decide(side) is not False]

    def __repr__(self) -> str:
        return (
            f"L({', '.join(formula(d, as_latex=False) for d in self.decisions)}) = {formula(self.expr, as_latex=False)}"
        )

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle L = {formula(self.expr, as_latex=True)}$"


def _is_bypassed(pole: Expr, function: Expr, d: Symbol) -> bool:
    """Whether a divisor vanishes only where its branch of a Piecewise is not taken."""
    with suppress(UnsolvedError, PoleError, NotRealError):
        if polynomial.calls_in(function, Choice):
            return bool([substitute(function, {d: root.value}) for root in solve(pole, d)])
    return False


def _needs(node: sp.Basic) -> list[Condition]:
    """Where a function is real and finite, given that its argument is."""
    is_root, is_angle = node.is_Pow and not node.exp.is_integer, isinstance(node, sp.asin | sp.acos)
    if not (is_root or is_angle or isinstance(node, sp.log)):
        return []
    inside = inputs.expression(node.args[0], "the loss")
    if is_angle:
        return [facts.nonnegative(1 + inside), facts.nonnegative(1 - inside)]
    return [facts.nonnegative(inside) if is_root and node.exp.is_positive else facts.positive(inside)]


def _of_whole_vector(prior: Law) -> Loss | None:
    """The squared error summed over the entries, for a law of one vector of symbolic length."""
    if len(prior.variables) > 1 or not prior.vectors:
        return None
    entry, region = to_sympy(prior.coordinates[0]), prior.parts[0].constraints
    index, span = shown_index(prior.vectors[0], region), span_of(prior.vectors[0], region)
    decision = sp.IndexedBase(sp.Dummy("d"))[index]
    return Loss(sp.Sum((decision - entry) ** 2, (index, *map(to_sympy, span))), decision)


def loss_of(loss: Any, prior: Law | None, *laws: Law) -> Loss:
    """The loss that was passed, or else the quadratic loss in the prior's variables."""
    if loss is None and prior is not None:
        from bayes_sym.decisions.losses import quadratic

        return _of_whole_vector(prior) or quadratic([to_sympy(coordinate) for coordinate in prior.coordinates])
    if not isinstance(loss, Loss):
        raise ModelError(f"the loss must be a bs.Loss(expression, decision) or one of bs.losses, not {loss!r}")
    for law in (*laws, *([prior] if prior else [])):
        inputs.check_names([*law.symbols, *loss.symbols])
        if taken := (law.free | set(law.variables)).intersection(loss.symbols):
            raise ModelError(f"the decision {next(iter(taken)).source} is also a symbol of the model or the prior")
    return loss
