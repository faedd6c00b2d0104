"""A bias or a risk for large samples."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import SMALL, UnknownOrderError
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import ONE, Expr, Rational, Symbol, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import either, kinks, tests, when
from bayes_sym.algebra.powers import exp
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.solving import pinned_values
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.algebra.tidy.special import simplest
from bayes_sym.comparison.arguments import says
from bayes_sym.comparison.expansion import Expansion
from bayes_sym.comparison.inequalities import FAILURES
from bayes_sym.comparison.ranges import by_name
from bayes_sym.comparison.series import SIZE, N, TooShortError
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label, formula

HIGHEST_ORDER = 12
SPARE_ORDERS = (1, 2, 3, 5, 8)  # to work with, beyond those wanted, for what cancels
MOST_CASES = 3

Terms = dict[Expr, Expr]  # the coefficient of each function of the size, the largest first


class Expanded(Result):
    """The first terms of the result `exact` for a large `size`. What is left out is smaller than `size**-order`."""

    def __init__(
        self, exact: Result, size: Symbol, order: Expr, entries: list[Terms], needs: tuple[Condition, ...]
    ) -> None:
        with facts.under(exact.given.given(*needs)):
            sums = [add(key * value for key, value in terms.items()) for terms in entries]
            super().__init__(sums, facts.current(), shape=exact.shape, observed=exact.observed)
        self.exact, self.size, self.order, self._entries, self._needs = exact, size, order, entries, needs
        self.outcome = replace(self.outcome, conditions=needs)

    @cached_property
    def terms(self) -> Any:
        """The coefficient of each power of the size, the largest first; for a matrix, a list of those."""
        with facts.under(self.given):
            found = [{textbook(key): textbook(value) for key, value in terms.items()} for terms in self._entries]
        return found if self.shape else found[0]

    @cached_property
    def expr(self) -> Any:
        with facts.under(self.given):
            return self.shaped([sp.Add(*(textbook(v) * textbook(k) for k, v in t.items())) for t in self._entries])

    @cached_property
    def conditions(self) -> Any:
        with facts.under(self.exact.given):
            return statement(self._needs)

    def _series(self) -> Any:
        """The terms in their own order, which a SymPy sum would not keep."""
        with facts.under(self.given):
            terms = [textbook(value) * textbook(key) for key, value in self._entries[0].items()]
        if self.shape or len(terms) < 2:
            return self.expr
        terms[1:] = (sp.factor_terms(term) if formula(term, False).startswith("-") else term for term in terms[1:])
        signs = [" - " if term.could_extract_minus_sign() and term.is_Mul else " + " for term in terms]
        pattern = "%s" + "".join(f"{sign}%s" for sign in signs[1:])
        return Label(
            pattern, pattern, (terms[0], *(-t if s == " - " else t for s, t in zip(signs[1:], terms[1:], strict=True)))
        )

    def _answer(self, as_latex: bool) -> str:
        return formula(self._series(), as_latex)

    def latex(self, names: Any = None) -> str:
        return formula(self._series(), True, names)

    @property
    def lines(self) -> tuple[Line, ...]:
        fixed = (
            ", with the data held fixed" if any(not e.free.isdisjoint(self.observed) for e in self.definitions) else ""
        )
        words = f"Expand for large {self.size.source}{fixed}, as far as the order {self.order.number}"
        with facts.under(self.given):
            line = says(words, self.exact.label or self.exact, self._series(), "≈")
        return (*self.exact.lines, line._replace(conditions=self._needs))


def asymptotic(result: Result, size: sp.Symbol, order: Any = 1) -> Expanded:
    """The expansion for large `size`, up to and including the term in `size**-order`."""
    n, wanted = inputs.variable(size, "the size"), inputs.expression(order, "the order")
    if wanted.number is None or not -HIGHEST_ORDER <= wanted.number <= HIGHEST_ORDER:
        raise ModelError(f"the order must be a number, at most {HIGHEST_ORDER}, not {order!r}")
    if isinstance(result, Law):
        raise ModelError("a law has no expansion: expand its .mean() or its .variance()")
    inputs.check_names([*result.symbols, n])
    outcome = result.final
    _refuse_unsuitable(result, n)
    tied = [
        condition
        for condition in outcome.known.conditions
        if n in condition.expr.free and not _is_about_data(condition)
    ]
    needs = [condition for condition in outcome.conditions if n not in condition.expr.free]
    with facts.under(outcome.known.without(n).given(facts.positive(N - 1))):
        try:
            for condition in (*tied, Condition(n.expr, n.signs)):
                needs += _eventually(at(condition, {n: N}), n)
            entries = [
                _terms(substitute(simplest(value), {n: N}), wanted.number, needs, MOST_CASES)
                for value in outcome.values
            ]
        except FAILURES:
            raise ModelError(f"no expansion in powers of {size} was found for {result}") from None
    with facts.under(outcome.known.given(facts.positive(n.expr))):
        entries = [
            {substitute(k, {SIZE: n.expr}): substitute(v, {SIZE: n.expr}) for k, v in t.items()} for t in entries
        ]
    return Expanded(result, n, wanted, entries, simplified(needs, result.given))


def _is_about_data(condition: Condition) -> bool:
    return any(isinstance(symbol, Compound) for symbol in condition.expr.free)


def _refuse_unsuitable(result: Result, n: Symbol) -> None:
    for value in result.final.values:
        if value is INFINITY:
            raise UndefinedError("it is infinite for every size, so it has no expansion")
        if is_open(value):
            raise ModelError(f"only a closed form can be expanded, and this is {result}")
        statistics = (s for s in value.free if isinstance(s, Compound) and n.source in s.source.free_symbols)
        counts = (s for c in result.given.conditions if n in c.expr.free for s in c.expr.free & result.observed)
        if growing := by_name([*statistics, *(s for s in counts if s in value.free and not isinstance(s, Compound))]):
            raise ModelError(
                f"the formula holds {formula(growing[0].expr, False)}, which changes with {n.source}: "
                "expand a bias or a risk, in which the sample has been averaged out"
            )
    if n not in result.symbols:
        raise ModelError(f"{n.source} is not a symbol of the result")


def _eventually(condition: Condition, n: Symbol) -> list[Condition]:
    """What the other symbols must meet for a condition to hold for every large size."""
    try:
        if Expansion(2).holds(condition):
            return []
    except UnknownOrderError as error:
        for side in (error.blocker, Condition(-error.blocker.expr, POSITIVE)) if error.blocker else ():
            with facts.assuming(side):
                if Expansion(2).holds(condition):
                    return [side]
        raise
    raise ModelError(f"the formula needs {inputs.shown(at(condition, {SIZE: n.expr}))}, so {n.source} cannot be large")


def _terms(value: Expr, order: Rational, needs: list[Condition], room: int) -> Terms:
    """The terms, by cases where the other symbols decide which part of the formula dominates."""
    value = refine(value)
    fixed = (test for kink in kinks(value) if SIZE in kink.free for test in tests(kink) if SIZE not in test.expr.free)
    blocker = next(fixed, None)
    if blocker is None:
        try:
            return _expanded(value, order, needs)
        except UnknownOrderError as error:
            blocker = error.blocker
    if blocker is None or not room or not blocker.expr.free.isdisjoint((SIZE, SMALL)):
        raise UnknownOrderError
    sides = []
    for side in (blocker, ~blocker):
        with facts.assuming(side):
            own: list[Condition] = []
            sides.append(_terms(substitute(value, pinned_values(side)), order, own, room - 1))
        needs += [either(~side, need) for need in own]
    return {ONE: when(blocker, *(add(key * each for key, each in terms.items()) for terms in sides))}


def _expanded(value: Expr, order: Rational, needs: list[Condition]) -> Terms:
    for spare in SPARE_ORDERS:
        expansion = Expansion(max(order, 0) + spare)
        with suppress(TooShortError):
            series = expansion.of(value)
            with suppress(UnknownOrderError):
                series = expansion.arithmetic.plain(series)
            if series.error > order:
                needs += map(facts.nonzero, expansion.arithmetic.nonzero)
                scale = exp(series.growth)
                return {scale * N ** number(-k): each for k, each in series.terms.items() if k <= order}
    raise UnknownOrderError
