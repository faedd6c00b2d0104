"""Sums and products over the items of a collection, reduced to sums of functions of the items alone."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Call, E, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of, when
from bayes_sym.algebra.powers import NotRealError, absolute, exp, log
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.substitution import decide_by_cases, refine, substitute

_SURE_OF_SIGN = (sp.log, sp.gamma, sp.erf, sp.floor, sp.Max, sp.Min)


def separated(term: Expr, items: Collection[Symbol]) -> dict[Expr, Expr]:
    """A term as a sum of functions of the items, each with its coefficient. The key `ONE` has the constant.

    A choice that depends on the items becomes an indicator, so that other symbols come out of its branches.
    """
    for choice in polynomial.calls_in(term, Choice):
        if not choice.args[0].free.isdisjoint(items) and not _is_indicator(choice):
            test = condition_of(choice)
            if (holds := decide_by_cases(test)) is not None:
                return separated(substitute(term, {choice: choice.args[1 if holds else 2]}), items)
            then, otherwise = _cases(term, choice)
            pieces: list[tuple[Condition | None, Expr]] = [(None, otherwise), (test, then - otherwise)]
            if test.signs == NIL and (point := linear_solution(test.expr, test.expr.free - set(items))):
                try:
                    pieces[1] = test, substitute(then - otherwise, dict([point]))
                    if _may_have_pole(pieces[1][1]):
                        raise PoleError
                except (PoleError, NotRealError):  # the other branch has no value at the point, as log t at 0
                    pieces = [(~test, otherwise), (test, then)]
            elif _may_fail_where(test, otherwise, items):
                pieces = [(~test, otherwise), (test, then)]
            found: dict[Expr, Expr] = {}
            for side, piece in pieces:
                for key, coefficient in separated(piece, items).items():
                    key = key if side is None else _only_where(side, key)
                    found[key] = found.get(key, ZERO) + coefficient
            return found
    return polynomial.expand_in(term, *items)


def _may_have_pole(value: Expr) -> bool:
    """Whether it holds Γ of a whole number that may not be positive."""
    arguments = (call.args[0] for call in polynomial.calls_in(value, sp.gamma))
    return any(facts.is_integer(z) and not facts.is_positive(z) for z in arguments)


def _may_fail_where(test: Condition, value: Expr, items: Collection[Symbol]) -> bool:
    """Whether one case's formula may have no value for an item of the other case.

    A special function's sign holds only in its domain, so it proves nothing.
    """
    special = (b for b in polynomial.bases_in(value) if isinstance(b, Call) and b.head not in _SURE_OF_SIGN)
    if any(not isinstance(call.head, Choice) and test.expr.free & call.free & set(items) for call in special):
        return True
    needs = [facts.positive(call.args[0]) for call in polynomial.calls_in(value, sp.log)]
    for term in polynomial.terms(value):
        needs += (facts.nonzero(base.expr) for base, power in term.factors.items() if power.coefficient < 0)
    with facts.assuming(test):
        return not all(facts.decide(need) for need in needs if not need.expr.free.isdisjoint(items))


def _only_where(test: Condition, key: Expr) -> Expr:
    may_fail = polynomial.calls_in(key, sp.log) or any(p.coefficient < 0 for p in key.factors.values())
    return when(test, key) if may_fail else key * when(test, ONE)  # 0 log 0 has no value


def _is_indicator(choice: Call) -> bool:
    return {choice.args[1], choice.args[2]} == {ZERO, ONE}


def sum_over(term: Expr, items: Collection[Symbol], count: Expr, total: Callable[[Expr], Expr]) -> Expr:
    """The sum of a term over `count` items. `total` sums what linearity cannot take apart."""
    return add(value * (count if key is ONE else total(key)) for key, value in separated(term, items).items())


def product_over(factor: Expr, items: Collection[Symbol], count: Expr, total: Callable[[Expr], Expr]) -> Expr:
    """The product of a positive factor over `count` items: the factorisation that shows the sufficient statistics."""
    constant, moving = factor.split(*items)
    if not facts.is_nonnegative(moving) and (size := absolute(constant)) is not constant:
        constant, moving = size, moving * (constant / size) if size is -constant else absolute(moving)
    logarithms = (logarithm(moving.without(E)), moving.factors.get(E, ZERO))
    return constant**count * exp(add([sum_over(each, items, count, total) for each in logarithms]))


def logarithm(value: Expr) -> Expr:
    """The logarithm of a positive value, taken inside its choices."""
    for choice in value.factors:
        if isinstance(choice, Call) and isinstance(choice.head, Choice) and ZERO not in choice.args[1:]:
            test = condition_of(choice)
            branches = _cases(value, choice)
            return when(test, *(logarithm(-each if facts.is_negative(each) else each) for each in branches))
    return log(value)


def _cases(value: Expr, choice: Call) -> Iterator[Expr]:
    """Each branch is put in outright, since facts that contradict its side would leave the choice standing."""
    test = condition_of(choice)
    for branch, side in zip(choice.args[1:], (test, ~test), strict=True):
        with facts.assuming(side):
            found = refine(substitute(value, {choice: branch}))
        yield found
