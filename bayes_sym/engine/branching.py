"""Derive each side of a condition that the facts leave open, and join the two answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Expr, PoleError, Symbol, call_base
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of, either, when
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.solving import pinned_values
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError, UnboundedError
from bayes_sym.engine.trace import NoRuleError, UndecidedError, attempt
from bayes_sym.errors import ModelError, UndefinedError

MOST_BRANCHINGS = 10
NONEXISTENT = (DivergentError, UndefinedError, PoleError, NotRealError)

Values = Mapping[Symbol, Expr]


@dataclass(frozen=True, eq=False)
class Failure:
    """The head of a branch without a value. The error is raised again if an outer variable ever gets there."""

    error: Exception

    def __repr__(self) -> str:
        return f"Failure{id(self)}"


def raise_failure(expr: Expr) -> None:
    for call in polynomial.calls_in(expr, Failure):
        raise call.head.error


def without_failures(expr: Expr) -> Expr:
    """The expression in the case at hand: a caller that must see a failure itself splits on its conditions."""
    while failing := [c for c in polynomial.calls_in(expr, Choice) if polynomial.calls_in(c.expr, Failure)]:
        choice = failing[-1]
        expr = substitute(expr, {choice: choice.args[1 if trace.holds(condition_of(choice)) else 2]})
    raise_failure(expr)
    return expr


def by_cases(derive: Callable[[Values], Expr], keep: frozenset[Symbol] = frozenset()) -> Expr:
    """Run `derive`, once for each case that it turns out to need.

    It gets the values of the symbols that a case pins down, other than those to `keep`.
    """
    return _cases(derive, {}, keep, MOST_BRANCHINGS)


def _cases(derive: Callable[[Values], Expr], values: Values, keep: frozenset[Symbol], room: int) -> Expr:
    try:
        with attempt():
            return derive(values)
    except UndecidedError as undecided:
        condition = undecided.condition
    if not room or not condition.expr.free.isdisjoint(keep):
        raise NoRuleError
    log = trace.current()
    is_free = not log.roles_in(condition.expr)
    outcomes: list[Expr | Exception] = []
    guarded: list[tuple[Condition, Condition]] = []
    for side in (condition, ~condition):
        start, pinned = len(log.requirements), dict[Symbol, Expr]()
        try:
            with facts.assuming(side), attempt():
                trace.note("case", "Case", side, None)
                pinned = pinned_values(side, keep)
                known = {**{symbol: substitute(value, pinned) for symbol, value in values.items()}, **pinned}
                outcomes.append(_cases(derive, known, keep, room - 1))
        except NONEXISTENT as error:
            outcomes.append(error)
        except ModelError as error:
            if not pinned:
                raise
            outcomes.append(error)  # the special case lies outside the model
        if is_free:
            guarded += [(side, requirement) for requirement in log.requirements[start:]]
            del log.requirements[start:]
    return _joined(condition, outcomes, guarded, is_free)


def _joined(
    condition: Condition, outcomes: list[Expr | Exception], guarded: list[tuple[Condition, Condition]], is_free: bool
) -> Expr:
    then, otherwise = outcomes
    if isinstance(then, Exception) and isinstance(otherwise, Exception):
        raise _either_failure(condition, then, otherwise) if is_free else _with_signs_of(otherwise, then)
    if is_free:
        for side, outcome, other in ((condition, then, otherwise), (~condition, otherwise, then)):
            if isinstance(other, Exception) and isinstance(outcome, Expr):
                trace.require(side, *(requirement for _, requirement in guarded))
                return outcome
    on_both = {requirement for side, requirement in guarded if (~side, requirement) in guarded}
    trace.require(*(r if r in on_both else either(~side, r) for side, r in guarded))
    first, second = (o if isinstance(o, Expr) else call_base(Failure(o), ()).expr for o in outcomes)
    return when(condition, first, second)


def _either_failure(condition: Condition, then: Exception, otherwise: Exception) -> Exception:
    """The failure that stands for both sides. An infinity says where it holds, since it may be the value of a risk."""
    sides = ((condition, then), (~condition, otherwise))
    unbounded = [(side, error) for side, error in sides if isinstance(error, UnboundedError)]
    if not unbounded:
        return then
    side, first = unbounded[0]
    if len(unbounded) == 1:
        first.where = (side, *first.where)
    else:
        first.where = tuple(either(~side, need) for side, error in unbounded for need in error.where)
    return _with_signs_of(otherwise, first)


def _with_signs_of(other: Exception, error: Exception) -> Exception:
    if isinstance(error, DivergentError) and isinstance(other, DivergentError) and other is not error:
        error.signs, error.doubts = error.signs | other.signs, (*error.doubts, *other.doubts)
    return error


def each_of(pieces: Sequence[Callable[[], Expr]], whole: Expr) -> list[Expr]:
    """The values of the pieces of a whole. If one diverges, the others say whether an infinity of either sign does."""
    values: list[Expr] = []
    try:
        values.extend(piece() for piece in pieces)
    except DivergentError as error:
        for piece in () if facts.has_one_sign(whole) else pieces[len(values) + 1 :]:
            try:
                with suppress(NoRuleError, PoleError, NotRealError, UndefinedError), attempt():
                    piece()
            except DivergentError as other:
                _with_signs_of(other, error)
        raise
    return values
