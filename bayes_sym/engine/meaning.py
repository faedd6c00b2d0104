"""What an integral stands for, and so what it means when it diverges or vanishes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Base, Call, Expr, Oriented, Sum, Symbol, call_base, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, indicator, when
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.algebra.writing import Writer
from bayes_sym.engine import trace
from bayes_sym.engine.branching import each_of, without_failures
from bayes_sym.engine.convergence import DivergentError, UnboundedError
from bayes_sym.engine.primitive import evaluator
from bayes_sym.engine.totals import Total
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
                    self._require_positive_constant(call.args[0])
                if self.kind is Kind.RISK:
                    each_of([partial(work, term.expr) for term in _added_totals(call.args[0])], call.args[0])
                value = without_failures(work(call.args[0]))
        except DivergentError as error:
            if self.kind is Kind.MASS_IF_FINITE:
                trace.require(*_unless_constant_vanishes(call.args[0]))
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
        alive = _unless_constant_vanishes(call.args[0])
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

    def _require_positive_constant(self, mass: Expr) -> None:
        """A factor of a density that is the same throughout must be positive, although it cancels."""
        constant, rest, inside = _taken_apart(mass)
        if constant is not ONE and not trace.current().roles_in(constant) and not facts.is_positive(constant):
            need = facts.positive(constant) if inside.sign(rest) in (POSITIVE, NONNEGATIVE) else facts.nonzero(constant)
            if facts.decide(need) is None:
                trace.require(*conjuncts(need))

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


def definition_at(definition: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """A definition at some values. If a factor becomes zero, the masses that it is divided by must still exist."""
    if (there := substitute(definition, values)) is not ZERO:
        return there
    guards = (base for base in definition.factors if isinstance(base, Call) and isinstance(base.head, Meaning))
    return Meaning.provided(ZERO, [substitute(guard.expr, values) for guard in guards])


def _added_totals(value: Expr) -> list[Base]:
    """The totals of which it is a sum, one for each part of a law."""
    terms = (term for base in value.factors if isinstance(base, Sum) for term in base.terms)
    return [base for term in terms for base in term.factors if isinstance(getattr(base, "head", None), Total)]


def _taken_apart(value: Expr) -> tuple[Expr, Expr, facts.Facts]:
    """The plain factors of an integral that its variables do not move, the rest of its body, and the facts inside."""
    totals = [base for base in value.factors if isinstance(base, Call) and isinstance(base.head, Total)]
    if len(totals) != 1 or value.factors[totals[0]] is not ONE:
        return ONE, value, facts.current()
    [total] = totals
    body = value.without(total) * total.args[0]
    own = {base: k for base, k in body.factors.items() if base.free.isdisjoint(total.head.bound) and _is_plain(base, k)}
    if not own:
        return ONE, value, facts.current()
    inside = total.head.inner_facts(facts.current().without(*total.head.bound)).given(*total.head.constraints(total))
    return monomial(1, own), body.without(*own), inside


def _is_plain(base: Base, power: Expr) -> bool:
    """Whether a factor is a fixed power of a polynomial, which may hold floors and absolute values."""
    inner = polynomial.bases_in(base.expr) if base.free and power.number is not None else None
    return inner is not None and all(isinstance(each, Oriented) or each.head is sp.floor for each in inner)


def unless_plainly_zero(product: Expr) -> list[Condition]:
    """That its polynomial factors are not zero, as far as the facts leave that open."""
    bases = (base for base, power in product.factors.items() if _is_plain(base, power) and power.coefficient > 0)
    return [need for base in bases if not facts.decide(need := facts.nonzero(base.expr))]


def _unless_constant_vanishes(value: Expr) -> list[Condition]:
    return [need for need in unless_plainly_zero(_taken_apart(value)[0]) if not trace.current().roles_in(need.expr)]


def _shown(condition: Condition) -> str:
    from bayes_sym.notation import text

    return text(statement([condition]))


def _unless_zero(expr: Expr) -> Expr:
    """0 where an expression plainly vanishes, by its cases or because 1/Γ or a linear factor does, and 1 elsewhere."""
    alive = ZERO if expr is ZERO else ONE
    for base, power in expr.factors.items():
        own = ONE
        if power.number is None:
            continue
        if _is_plain(base, power):
            if power.number > 0 and _is_linear(base) and (facts.is_integer(base.expr) or not _may_cancel(base, expr)):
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


def _is_linear(base: Base) -> bool:
    """Whether it is linear in symbols and in floors."""
    return all(unit is ONE or unit.base is not None for unit in polynomial.parts(base.expr))


def _may_cancel(zero: Base, expr: Expr) -> bool:
    """Whether another factor may have a pole where this one is zero."""
    others = ((base, power) for base, power in expr.factors.items() if not base.free.isdisjoint(zero.free))
    return any(facts.base_sign(b) != POSITIVE for b, k in others if k.coefficient < 0 or not _is_plain(b, k))


def describe(error: DivergentError) -> str:
    from bayes_sym.notation import text

    name, (point, side) = text(error.variable.source), error.place
    where = ("-∞" if side > 0 else "∞") if point is None else text(textbook(point))
    if error.behaviour is None:
        return f"its term at {name} = {where} is infinite"
    if error.variable.source.is_Matrix and error.behaviour is ONE:
        return f"it is level along some direction of {name}, as when a design has collinear columns or too few rows"
    return f"it behaves like {text(textbook(error.behaviour))} as {name} → {where}"
