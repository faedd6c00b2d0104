"""The best shares of a fixed sum when each has bounds: a multiple of its power, clipped to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.indexed import Span, for_every
from bayes_sym.algebra.piecewise import maximum, minimum, when
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.statistics import summed
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.errors import ModelError
from bayes_sym.results.setting import at
from bayes_sym.summaries.heights import Subject

MULTIPLE = dummy("c", positive=True)
MOST_STEPS = 200


@dataclass(frozen=True)
class BoundedShares:
    """One `share` and the `excess` of their sum, in MULTIPLE. The bounds do not bind where the `slack` holds."""

    share: Expr
    power: Expr
    excess: Expr
    slope: Expr  # of the excess
    rest: Expr  # what is left of the sum once the shares that have a power are at their upper bounds
    idle: tuple[Expr, Expr, Expr]  # of the shares without a power: their number, and the sums of their two bounds
    hi: Expr
    slack: tuple[Condition, ...]

    @staticmethod
    def of(power: Expr, lo: Expr, hi: Expr, whole: Expr, index: Symbol, span: Span) -> BoundedShares:
        def total(term: Expr) -> Expr:
            return summed(term, index, span)

        free = MULTIPLE.expr * power
        share, plain = minimum(maximum(free, lo), hi), whole * power / total(power)
        slope = total(when(positive(free - lo), when(positive(hi - free), power, ZERO), ZERO))
        count, least, most = (total(when(positive(power), ZERO, each)) for each in (ONE, lo, hi))
        slack = tuple(for_all(nonnegative(for_every(room, index)), span) for room in (plain - lo, hi - plain))
        rest = whole - total(hi) + most
        return BoundedShares(share, power, total(share) - whole, slope, rest, (count, least, most), hi, slack)

    @property
    def free(self) -> frozenset[Symbol]:
        exprs = (self.share, self.excess, self.slope, self.rest, *self.idle, *(c.expr for c in self.slack))
        return frozenset(symbol for expr in exprs for symbol in expr.free) - {MULTIPLE}

    def at(self, values: Mapping[Symbol, Expr], subject: Subject) -> Expr | None:
        """The share, if a bound binds. Otherwise it becomes a condition that none does."""
        slack = [at(condition, values) for condition in self.slack]
        if all(facts.decide(condition) is not False for condition in slack):
            trace.require(*slack)
            return None
        power, rest, count, least, most, hi = (
            substitute(each, values) for each in (self.power, self.rest, *self.idle, self.hi)
        )
        if any(each.free for each in (rest, count, least, most)):
            raise ModelError("a bound on the shares binds, so the data and the bounds must be numbers")
        if facts.is_positive(rest - most):
            raise ModelError("the upper bounds of the shares add up to less than their sum")
        trace.note("mode", "Each share is one multiple of its power, clipped to its bounds", None, None)
        if facts.is_positive(rest - least):
            if count is not ONE and rest is not most:
                raise subject.missing("is level on a face of the simplex", single=True)
            return when(positive(power), hi, rest if count is ONE else hi)
        multiple = _root(substitute(self.excess, values), substitute(self.slope, values))
        return substitute(self.share, {**values, MULTIPLE: multiple})


@lru_cache(16)  # each entry asks in turn
def _root(excess: Expr, slope: Expr) -> Expr:
    """The exact zero of a rising broken line: bisection finds its piece, from which Newton's step lands on it."""

    def there(function: Expr, point: Expr) -> Expr:
        if (value := substitute(function, {MULTIPLE: point})).free:
            raise ModelError("a bound on the shares binds, so the data and the bounds must be numbers")
        return value

    low, high, point = ZERO, None, ONE
    for _ in range(MOST_STEPS):
        if (value := there(excess, point)) is ZERO:
            return point
        if (rate := there(slope, point)) is not ZERO and facts.is_positive(step := point - value / rate):
            if there(excess, step) is ZERO:
                return step
        low, high = (low, point) if facts.is_positive(value) else (point, high)
        point = 2 * low if high is None else (low + high) / 2
    raise ModelError("no shares within the bounds were found to have the right sum")
