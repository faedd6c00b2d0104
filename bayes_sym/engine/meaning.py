"""What an integral stands for, and so what it means when it diverges or vanishes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Base, Call, Expr, Sum, Symbol, call_base
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import conjuncts, indicator
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.algebra.writing import Writer
from bayes_sym.engine import trace
from bayes_sym.engine.branching import each_of, without_failures
from bayes_sym.engine.convergence import DivergentError, UnboundedError
from bayes_sym.engine.primitive import evaluator
from bayes_sym.engine.totals import Total
from bayes_sym.engine.vanishing import require_positive_constant, unless_constant_vanishes, unless_zero
from bayes_sym.errors import ModelError, UndefinedError


class Kind(Enum):
    FINITE = auto()  # it must converge
    MASS = auto()  # it must converge, and be positive
    MASS_IF_FINITE = auto()  # the mass of a law that is taken as written if it is improper
    RISK = auto()  # it may be +oo


class InfiniteError(UndefinedError, UnboundedError):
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
        start, work, needs = log.mark(), evaluator(), list[Condition]()
        try:
            with trace.attempt():
                premises = [without_failures(work(premise)) for premise in reversed(call.args[1:])]
                needs = log.requirements[start[0] :]
                if self.kind in (Kind.MASS, Kind.MASS_IF_FINITE):
                    require_positive_constant(call.args[0])
                if self.kind is Kind.RISK:
                    each_of([partial(work, term.expr) for term in _added_totals(call.args[0])], call.args[0])
                value = without_failures(work(call.args[0]))
        except DivergentError as error:
            if self.kind is Kind.MASS_IF_FINITE:
                trace.require(*unless_constant_vanishes(call.args[0]))
                return ONE
            raise self._failure(error, call, needs) from None
        log.premises.update(premises, [value])
        if self.kind is Kind.MASS_IF_FINITE and value is ZERO and (needs := log.requirements[start[0] :]):
            log.roll_back(start)  # it is finite only where the range is empty, so elsewhere it is improper
            facts.restore(known)
            trace.require(*conjuncts(facts.positive(1 - indicator(needs))))
            return ONE
        return self._positive(value) if self.kind in (Kind.MASS, Kind.MASS_IF_FINITE) else value

    def _failure(self, error: DivergentError, call: Call, needs: Sequence[Condition]) -> UndefinedError:
        """The divergence in the question's words. `needs` are those of the premises."""
        alive = unless_constant_vanishes(call.args[0])
        if self.kind is not Kind.RISK:
            failure = NegativePartError if error.signs in (NEGATIVE, NONZERO) else UndefinedError
            unless = " unless " + " or ".join(_shown(~each) for each in alive) if alive else ""
            return failure(f"{self.if_infinite}{unless}: {describe(error)}")
        if error.signs & NEGATIVE:
            for doubt in (doubt for doubt in error.doubts if doubt.expr.free and doubt.expr.free <= call.free):
                trace.holds(doubt)
            return UndefinedError(f"the loss has no mean, and is not bounded below: {describe(error)}")
        infinity = InfiniteError(f"{self.if_infinite}: {describe(error)}")
        infinity.where = (*needs, *error.where, *alive)
        return infinity

    def _positive(self, mass: Expr) -> Expr:
        if (alive := unless_zero(mass)) is ZERO:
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
            if not trace.current().roles_in(mass):
                trace.current().masses[mass] = None
            facts.learn(facts.positive(mass))
        return mass


def definition_at(definition: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """A definition at some values. If a factor becomes zero, the masses that it is divided by must still exist."""
    if (there := substitute(definition, values)) is not ZERO:
        return there
    return Meaning.provided(ZERO, [substitute(guard.expr, values) for guard in guards_of(definition)])


def guards_of(product: Expr) -> list[Call]:
    """The factors that must exist, such as the masses that it is divided by."""
    return [base for base in product.factors if isinstance(base, Call) and isinstance(base.head, Meaning)]


def _added_totals(value: Expr) -> list[Base]:
    """The totals of which it is a sum, one for each part of a law."""
    terms = (term for base in value.factors if isinstance(base, Sum) for term in base.terms)
    return [base for term in terms for base in term.factors if isinstance(getattr(base, "head", None), Total)]


def _shown(condition: Condition) -> str:
    from bayes_sym.notation import text

    return text(statement([condition]))


def describe(error: DivergentError) -> str:
    from bayes_sym.notation import text

    name, (point, side) = text(error.variable.source), error.place
    where = ("-∞" if side > 0 else "∞") if point is None else text(textbook(point))
    if error.behaviour is None:
        return f"its term at {name} = {where} is infinite"
    if error.variable.source.is_Matrix and error.behaviour is ONE:
        return f"it is level along some direction of {name}, as when a design has collinear columns or too few rows"
    return f"it behaves like {text(textbook(error.behaviour))} as {name} → {where}"
