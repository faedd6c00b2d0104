"""SymPy's turn at the integrals and sums that the rules left open. Its answer counts only after a numeric check."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from numbers import Real

import sympy as sp

from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.expr import Call, Expr, PoleError, Symbol, lift
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import Choice, condition_of, kinks, tests
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, POSITIVE
from bayes_sym.algebra.substitution import Rewriter, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.derivation import Outcome, simplified
from bayes_sym.engine.totals import Total, is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, ModelError

DIGITS = 15
SPREAD_POINTS = 12
POINTS_PER_SIDE = 2
SPECIAL_VALUES = (0, 1, -1, 2)  # where a generic formula most often fails
_TRAITS = {POSITIVE: "positive", NEGATIVE: "negative", NONNEGATIVE: "nonnegative", NONPOSITIVE: "nonpositive"}
_UNUSABLE = (BayesSymError, PoleError, NotRealError)

Point = dict[Symbol, Expr]


class Settings:
    """`sympy_seconds` is how long SymPy's integrator may work on one result, and 0 switches it off.

    Checking its answers may take as long again.
    """

    __slots__ = ("_seconds",)

    def __init__(self) -> None:
        self._seconds = 2.0

    @property
    def sympy_seconds(self) -> float:
        return self._seconds

    @sympy_seconds.setter
    def sympy_seconds(self, seconds: float) -> None:
        if not isinstance(seconds, Real) or not 0 <= float(seconds) < math.inf:
            raise ModelError(f"sympy_seconds must be a finite number of seconds, 0 or more, not {seconds!r}")
        self._seconds = float(seconds)

    def __repr__(self) -> str:
        return f"settings(sympy_seconds={self.sympy_seconds:g})"


settings = Settings()


def complete(outcome: Outcome) -> Outcome:
    """The outcome with each integral or sum replaced for which SymPy has a right answer within the budget."""
    if not settings.sympy_seconds:
        return outcome
    attempt = _Attempt(settings.sympy_seconds)
    try:
        with facts.under(outcome.known):
            values = tuple(map(attempt, outcome.values))
    except _UNUSABLE:
        return outcome
    needs = simplified([need for line in attempt.lines for need in line.conditions], outcome.known)
    return replace(
        outcome,
        values=values,
        conditions=(*outcome.conditions, *needs),
        lines=(*outcome.lines, *attempt.lines),
        known=outcome.known.given(*needs),
    )


class _Attempt(Rewriter):
    """One result's budget: the seconds that are left for asking and for checking."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.asking = self.checking = seconds
        self.lines: list[Line] = []

    def binder(self, base: Call) -> Expr:
        if not isinstance(base.head, Total) or min(self.asking, self.checking) <= 0:
            return base.expr
        try:
            return self._checked(base.expr) or base.expr
        except _UNUSABLE:
            return base.expr

    def _checked(self, total: Expr) -> Expr | None:
        known = _relevant(total.free)
        spread = list(sampling.points(total.free, known, SPREAD_POINTS))
        if len(spread) < SPREAD_POINTS:
            return None
        self._number(total, spread[0])  # what has no number cannot be checked, and is not worth asking
        if (value := self._asked(total)) is None:
            return None
        needs = tuple(dict.fromkeys(_divisors(value)))
        known = known.given(*needs)
        found = (*spread, *_in_each_regime(value, known), *_special(spread[0], total.free))
        points = [dict(p) for p in dict.fromkeys(frozenset(p.items()) for p in found if _allows(known, p))]
        if not points or not all(self._agree(total, value, point) for point in points):
            return None
        reason = "By SymPy, checked numerically" + (f" at {len(points)} points" if total.free else "")
        self.lines.append(Line("SymPy", reason, total, value, facts.current(), needs))
        return value

    def _asked(self, total: Expr) -> Expr | None:
        from bayes_sym.engine.sympy_process import service

        names = {symbol.source: _with_its_facts(symbol) for symbol in sorted(total.free, key=lambda s: s.key)}
        answer, spent = service.ask(to_sympy(total).xreplace(names), self.asking)
        self.asking -= spent
        if answer is None:
            return None
        try:
            value = from_sympy(answer.xreplace({new: old for old, new in names.items()}))
        except TypeError:  # SymPy's word for comparing numbers that are not real
            return None
        return value if value.free <= total.free and not to_sympy(value).has(sp.Integral, sp.Sum) else None

    def _agree(self, total: Expr, value: Expr, point: Point) -> bool:
        found, truth = self._number(value, point), self._number(total, point)
        return bool(abs(found - truth) <= abs(truth) * 10.0 ** (2 - DIGITS))

    def _number(self, expr: Expr, point: Point) -> sp.Expr:
        from bayes_sym import numerics
        from bayes_sym.numerics.precision import time_limit

        started = time.thread_time()
        try:
            with time_limit(self.checking):
                return numerics.evaluate(to_sympy(expr), DIGITS, {s.source: to_sympy(v) for s, v in point.items()})
        finally:
            self.checking -= time.thread_time() - started


def _with_its_facts(symbol: Symbol) -> sp.Dummy:
    trait = _TRAITS.get(facts.sign(symbol.expr), "real")
    return sp.Dummy(symbol.key, **{trait: True, "integer": facts.is_integer(symbol.expr) or None})


def _relevant(symbols: frozenset[Symbol]) -> Facts:
    """The facts that bear on these symbols, except those on open integrals, which cannot be decided at a point."""
    known = facts.current()
    closed = [condition for condition in known.conditions if not is_open(condition.expr)]
    for _ in closed:
        symbols = symbols.union(*(c.expr.free for c in closed if c.expr.free & symbols))
    return facts.NO_FACTS.with_integers(known.integers).given(*(c for c in closed if c.expr.free & symbols))


def _divisors(value: Expr) -> Iterator[Condition]:
    """That what the formula divides by is not zero, where the facts of its branch do not say so."""
    for base, exponent in value.factors.items():
        if base.free and facts.is_negative(exponent) and facts.base_sign(base) & NIL:
            yield facts.nonzero(base.expr)
        if isinstance(base, Call) and isinstance(base.head, Choice):
            for side, branch in zip((condition_of(base), ~condition_of(base)), base.args[1:], strict=True):
                with facts.assuming(side):
                    found = list(_divisors(branch))
                yield from found
        else:
            for child in (exponent, *polynomial.children(base)):
                yield from _divisors(child)


def _in_each_regime(value: Expr, known: Facts) -> Iterator[Point]:
    for test in (test for kink in kinks(value) for test in tests(kink)):
        for side in (test, ~test):
            yield from sampling.points(value.free, known.given(side), POINTS_PER_SIDE, seed=1)


def _special(point: Point, symbols: frozenset[Symbol]) -> Iterator[Point]:
    """The point with one symbol at a small integer, or equal to another."""
    for symbol in symbols:
        for value in (*map(lift, SPECIAL_VALUES), *(point[other] for other in symbols)):
            yield {**point, symbol: value}


def _allows(known: Facts, point: Point) -> bool:
    if any(value.integer is None for symbol, value in point.items() if known.is_integer(symbol.expr)):
        return False
    conditions = (*known.conditions, *(Condition(symbol.expr, symbol.signs) for symbol in point))
    try:
        with facts.under(facts.NO_FACTS):
            return all(facts.decide(Condition(substitute(c.expr, point), c.signs)) for c in conditions)
    except (PoleError, NotRealError):
        return False
