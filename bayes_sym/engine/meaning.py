"""What an integral stands for, and so what it means when it diverges or vanishes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import sympy as sp

from bayes_sym.algebra import facts, linear_facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Sum, Symbol, call_base
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, indicator, when
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.algebra.substitution import refine
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import Writer
from bayes_sym.engine import trace
from bayes_sym.engine.branching import without_failures
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.primitive import evaluate_all
from bayes_sym.errors import ModelError, UndefinedError


class Kind(Enum):
    FINITE = auto()  # it must converge
    MASS = auto()  # it must converge, and be positive
    MASS_IF_FINITE = auto()  # the mass of a law that is taken as written if it is improper
    RISK = auto()  # it may be +oo


class InfiniteError(UndefinedError):
    """A risk is infinite. That is its value, unless it stands inside another formula."""


class NegativePartError(UndefinedError):
    """An integral's negative part is infinite, so it cannot even be called +oo."""


@dataclass(frozen=True)
class Meaning:
    """The head of an expression that equals its argument, and fails with these words."""

    kind: Kind
    if_infinite: str
    if_zero: str = ""
    bound: tuple[Symbol, ...] = ()

    def __repr__(self) -> str:
        return f"{self.kind.name}{len(self.if_infinite)}"

    @property
    def only_guards(self) -> bool:
        """Whether it does no more than put a divergence in words."""
        return self.kind is Kind.FINITE

    def of(self, value: Expr, premises: Sequence[Expr] = ()) -> Expr:
        """The value. The premises must exist too, and are worked out first."""
        return call_base(self, (value, *premises)).expr

    @staticmethod
    def provided(value: Expr, premises: Sequence[Expr]) -> Expr:
        """The value, where each of the premises exists too."""
        return Meaning(Kind.FINITE, "it diverges").of(value, premises) if premises else value

    def inner_facts(self, outer: facts.Facts) -> facts.Facts:
        return outer

    def sign(self, call: Call) -> int:
        return POSITIVE if self.kind in (Kind.MASS, Kind.MASS_IF_FINITE) else facts.sign(call.args[0])

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        return writer(call.args[0])

    def close(self, call: Call) -> Expr:
        log, known = trace.current(), facts.current()
        start = log.mark()
        try:
            with trace.attempt():
                *premises, value = map(without_failures, evaluate_all(reversed(call.args)))
        except DivergentError as error:
            if self.kind is Kind.MASS_IF_FINITE:
                return ONE
            if self.kind is Kind.RISK and error.signs & NEGATIVE:
                raise UndefinedError(f"the loss has no mean, and is not bounded below: {describe(error)}") from None
            falls = error.signs in (NEGATIVE, NONZERO)
            failure = InfiniteError if self.kind is Kind.RISK else NegativePartError if falls else UndefinedError
            raise failure(f"{self.if_infinite}: {describe(error)}") from None
        log.premises.update(premises, [value])
        if self.kind is Kind.MASS_IF_FINITE and value is ZERO and (needs := log.requirements[start[0] :]):
            log.roll_back(start)  # it is finite only where the range is empty, so elsewhere it is improper
            facts.restore(known)
            trace.require(*conjuncts(facts.positive(1 - indicator(needs))))
            return ONE
        return self._positive(value) if self.kind in (Kind.MASS, Kind.MASS_IF_FINITE) else value

    def _positive(self, mass: Expr) -> Expr:
        if (alive := _unless_zero(mass)) is ZERO:
            raise UndefinedError(self.if_zero)
        if alive is not ONE:
            trace.require(*conjuncts(facts.positive(alive)))
            mass = refine(mass)
        signs = facts.sign(mass)
        if signs == NIL and any(facts.base_sign(base) == NIL for base in polynomial.fraction(mass)[1].factors):
            return mass  # it is 0/0, and the derivation treats that case apart
        if not signs & POSITIVE:
            if signs == NEGATIVE:  # one that may be zero is that of a case whose range is empty
                raise ModelError("a density is negative: its integral is below zero")
            raise UndefinedError(self.if_zero)
        if signs != POSITIVE:
            facts.learn(facts.positive(mass))
        return mass


def _unless_zero(expr: Expr) -> Expr:
    """0 where an expression plainly vanishes, by its cases or because 1/Γ or a count does, and 1 elsewhere."""
    alive = ZERO if expr is ZERO else ONE
    for base, power in expr.factors.items():
        own = ONE
        if power.number is None:
            continue
        if isinstance(base, Call) and base.head is sp.floor and power.number > 0:
            own = when(facts.nonzero(base.expr), ONE)
        elif not base.delicate:
            if power.number > 0 and linear_facts.form_of(base) and facts.is_integer(base.expr):
                own = when(facts.nonzero(base.expr), ONE)
        elif power.number < 0:
            if isinstance(base, Call) and base.head is sp.gamma and facts.is_integer(base.args[0]):
                own = when(facts.positive(base.args[0]), ONE)
        elif isinstance(base, Call) and isinstance(base.head, Choice):
            sides = []
            for side, branch in zip((condition_of(base), ~condition_of(base)), base.args[1:], strict=True):
                with facts.assuming(side):
                    sides.append(_unless_zero(branch))
            own = when(condition_of(base), *sides)
        elif isinstance(base, Sum):
            own = ZERO
            for term in base.terms:
                if (own := when(facts.positive(own), ONE, _unless_zero(term))) is ONE:
                    break
        alive = when(facts.positive(own), alive)
    return alive


def describe(error: DivergentError) -> str:
    from bayes_sym.notation import text

    name, (point, side) = text(error.variable.source), error.place
    where = ("-∞" if side > 0 else "∞") if point is None else text(textbook(point))
    if error.behaviour is None:
        return f"its term at {name} = {where} is infinite"
    if error.variable.source.is_Matrix and error.behaviour is ONE:
        return f"it is level along some direction of {name}, as when a design has collinear columns or too few rows"
    return f"it behaves like {text(textbook(error.behaviour))} as {name} → {where}"
