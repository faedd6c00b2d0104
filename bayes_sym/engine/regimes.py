"""How a formula with kinks is best written: by cases, or with extremes and absolute values."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, PoleError, Symbol, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of, first_test, maximum, minimum, tests, when
from bayes_sym.algebra.powers import NotRealError, absolute
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NIL, NONZERO, POSITIVE
from bayes_sym.algebra.solving import linear_solution, pinned_values
from bayes_sym.algebra.substitution import refine, refine_given, substitute
from bayes_sym.algebra.tidy.size import size
from bayes_sym.engine import trace
from bayes_sym.engine.branching import Values, by_cases
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import NoRuleError

MOST_LIFTED_TESTS = 6
LONG = 30  # nodes, beyond which a formula with extremes is also tried by cases
MOST_EXTREMES = 4
GAIN = 1.2  # by which the cases must be shorter


def by_regime(value: Expr) -> Expr:
    """The value with its choices outermost, and with mirror images joined by an absolute value."""
    for extreme in polynomial.calls_in(value, sp.Max)[:1] if polynomial.calls_in(value, sp.Min) else ():
        if facts.has_one_sign((test := tests(extreme)[0]).expr):  # it was kept for the edge of the range
            break
        with suppress(PoleError, NotRealError):
            first, second = (refine_given(value, side) for side in (test, ~test))
            value = first if first is second else value  # max(a, b) + min(a, b) is a + b
    choices = polynomial.calls_in(value, Choice)
    if len({choice.args[0] for choice in choices}) > MOST_LIFTED_TESTS:
        return value
    return without_extremes(_lifted(value) if choices else value)


def without_extremes(value: Expr) -> Expr:
    """A long formula in maxima and minima by cases, if that is shorter."""
    extremes = polynomial.calls_in(value, sp.Max, sp.Min)
    if not 0 < sum(len(each.args) - 1 for each in extremes) <= MOST_EXTREMES or size(value) < LONG or is_open(value):
        return value
    with suppress(PoleError, NotRealError):
        if GAIN * size(cases := _lifted(value, sp.Max, sp.Min)) < size(value):
            return cases
    return value


def _lifted(value: Expr, *extremes: type) -> Expr:
    """The value by the cases of its choices, and of its calls with these heads."""

    def lifted(values: Values) -> Expr:
        here = refine(substitute(value, values))
        for choice in reversed(polynomial.calls_in(here, Choice)):
            trace.holds(first_test(condition_of(choice)))
        for extreme in polynomial.calls_in(here, *extremes) if extremes else ():
            for test in tests(extreme):
                trace.holds(test)
        return cancel_gammas(here)

    log = trace.current()
    lines = len(log.lines)
    try:
        return _merged(by_cases(lifted))
    except (NoRuleError, PoleError, NotRealError):  # a branch without a value may be one that is never taken
        return value
    finally:
        del log.lines[lines:]


def _merged(value: Expr) -> Expr:
    choice = value.base
    if not (isinstance(choice, Call) and isinstance(choice.head, Choice)):
        return value
    condition, branches = condition_of(choice), []
    for side, branch in ((condition, choice.args[1]), (~condition, choice.args[2])):
        with facts.assuming(side):
            branches.append(_merged(branch))
    then, otherwise = branches
    bit = condition.expr.base
    if (
        isinstance(bit, Symbol)
        and facts.is_bit(bit)
        and condition.signs == POSITIVE
        and not (is_open(then) or is_open(otherwise))
    ):
        off, on = substitute(otherwise, {bit: ZERO}), substitute(then, {bit: ONE})
        if len((line := off + (on - off) * bit.expr).key) < len(value.key):
            return line
    if _agree(otherwise, then, condition):
        return otherwise
    if _agree(then, otherwise, ~condition):
        return then
    same = monomial(1, {base: power for base, power in then.factors.items() if otherwise.factors.get(base) is power})
    for common in dict.fromkeys((ONE, same)):
        if (joined := _mirrored(condition, then / common, otherwise / common)) is not None:
            return common * joined
    return (
        _by_extreme(condition, then, otherwise)
        or _by_extreme(~condition, otherwise, then)
        or when(condition, *branches)
    )


def _agree(general: Expr, special: Expr, side: Condition) -> bool:
    """Whether one formula also serves a side on which an equation holds."""
    with facts.assuming(side):
        cases = [pinned_values(side)]
        if not cases[0] and facts.decide(facts.zero(side.expr)):
            cases = [dict(filter(None, [linear_solution(base.expr)])) for base in side.expr.factors]
    try:
        return all(values and substitute(general, values) is substitute(special, values) for values in cases)
    except (PoleError, NotRealError):
        return False


def _by_extreme(condition: Condition, then: Expr, otherwise: Expr) -> Expr | None:
    """f(max(y, c)), if the branches are f(y) for y > c and f(c) elsewhere; likewise with a minimum."""
    for symbol in then.free - otherwise.free if condition.signs not in (NIL, NONZERO) else ():
        line = polynomial.linear(condition.expr, symbol)
        if line and line[1].number is not None and line[1] is not ZERO and (edge := -line[0] / line[1]).free:
            extreme = maximum if (line[1].number > 0) == bool(condition.signs & POSITIVE) else minimum
            with facts.assuming(~condition):
                strays = facts.sign(edge) & ~facts.sign(symbol.expr)
            if strays and (then.delicate or any(power.coefficient < 0 for power in then.factors.values())):
                continue  # the formula may need the symbol's sign, which the edge lacks
            with suppress(PoleError, NotRealError):
                if substitute(then, {symbol: edge}) is otherwise:
                    return substitute(then, {symbol: extreme(symbol.expr, edge)})
    return None


def _mirrored(condition: Condition, then: Expr, otherwise: Expr) -> Expr | None:
    """f(|g|), if the two branches are f(g) and f(-g)."""
    test = condition.expr
    for symbol in sorted(test.free, key=lambda s: s.key) if condition.signs != NIL else ():
        line = polynomial.linear(test, symbol)
        if line is None:
            continue
        try:
            with facts.assuming(~condition):
                image = substitute(then, {symbol: symbol.expr - 2 * test / line[1]})
            if image is otherwise:
                size = absolute(test) * (1 if facts.decide(Condition(ONE, condition.signs)) else -1)
                merged = substitute(then, {symbol: symbol.expr + (size - test) / line[1]})
                if facts.decide(facts.nonzero(line[1])) or line[1].unit.base not in merged.factors:
                    return merged
        except (PoleError, NotRealError):
            continue
    return None
