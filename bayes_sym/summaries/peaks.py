"""Where a density is greatest, from the sign of its logarithmic derivative. It runs inside a derivation."""

from __future__ import annotations

from collections.abc import Sequence

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative, log_derivative
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.piecewise import Choice, kinks, maximum, minimum, tests
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import root
from bayes_sym.engine.regions import Limits
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import UndefinedError
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label

MOST_CONDITIONS = 30
MOST_FACTORS = 8  # of a kernel, beyond which its slope is too long to be of use
NO_FORMULA = (UnsolvedError, NoDerivativeError, UnknownOrderError, PoleError, NotRealError)


def inside(box: Sequence[Limits]) -> list[Condition]:
    return [condition for axis, lo, hi in box for condition in axis.within(lo, hi)]


def trend(kernel: Expr, variable: Symbol) -> Expr:
    """An expression that has the sign of the kernel's slope, under the current facts."""
    if sum(variable in base.free for base in kernel.factors) > MOST_FACTORS:
        raise UnsolvedError
    slope = refine(log_derivative(refine(kernel), variable))
    expr, signs = facts.current().reduced(positive(slope))
    return expr if signs == POSITIVE else -expr


def peak(kernel: Expr, box: Sequence[Limits], interior: bool = False) -> dict[Symbol, Expr]:
    """The highest point of a positive kernel. It raises one of NO_FORMULA.

    If it must be `interior`, a peak at an end is an `UndefinedError`. In several variables, what the facts leave open
    is settled in favour of a peak inside, and becomes a condition.
    """
    variables = [limits.axis.variable for limits in box]
    for _ in range(MOST_CONDITIONS):
        try:
            with trace.attempt():
                return _by_profiles(kernel, box, interior, clip=len(box) == 1 and not interior)
        except trace.UndecidedError as undecided:
            if len(box) == 1:
                raise
            with facts.assuming(*inside(box)):
                condition = facts.current().reduced(undecided.condition)
            if not condition.expr.free.isdisjoint(variables):
                break
            trace.require(condition)
    raise UnsolvedError


def _by_profiles(kernel: Expr, box: Sequence[Limits], interior: bool, clip: bool) -> dict[Symbol, Expr]:
    """Maximise over the innermost variable, then over the others."""
    *outer, limits = box
    variable = limits.axis.variable
    with facts.assuming(*inside(outer)):
        best = _Line(kernel, limits, interior, clip).peak()
        if not outer:
            return {variable: best}
        if is_open(best):
            raise UnsolvedError
        profile = substitute(kernel, {variable: best}).split(*(each.axis.variable for each in outer))[1]
    found = _by_profiles(profile, outer, interior, clip)
    return {**found, variable: substitute(best, found)}


def _holds(condition: Condition) -> bool:
    """Whether a condition holds, which for a power of something is a question about that."""
    expr, signs = facts.current().reduced(condition)
    for base, power in expr.factors.items() if len(expr.factors) == 1 else ():
        if facts.is_positive(power) and facts.is_nonnegative(base.expr):
            return trace.holds(Condition(base.expr, signs))
    return trace.holds(condition)


class _Line:
    """A kernel along one variable. If it may `clip`, a peak that may be out of range is no case of its own."""

    def __init__(self, kernel: Expr, limits: Limits, interior: bool, clip: bool) -> None:
        self.limits, self.interior, self.clip = limits, interior, clip
        self.t, self.lo, self.hi = limits.axis.variable, limits.lo, limits.hi
        self.within = inside([limits])
        with facts.assuming(*self.within):
            self.kernel = refine(kernel).split(self.t)[1]
            self.trend = trend(self.kernel, self.t)

    def _is_never(self, sign: int, expr: Expr, *conditions: Condition) -> bool:
        with facts.assuming(*self.within, *conditions):
            return facts.is_nonnegative(refine(expr) * -sign)

    def peak(self) -> Expr:
        if any(self.t in choice.args[0].free for choice in polynomial.calls_in(self.kernel, Choice)):
            raise UnsolvedError  # it may jump
        if self.trend is ZERO:
            raise UndefinedError(f"there is no single mode: the density is constant in {self.t.source}")
        label = Label("∂ log f/∂%s", r"\partial \log f / \partial %s", (self.t.expr,))
        with facts.assuming(*self.within):
            trace.note(
                "slope", "The density rises and falls with the sign of", label, log_derivative(self.kernel, self.t)
            )
        if kinks(self.kernel, self.t):
            return self._cusp()
        if self.t not in self.trend.free:
            return self._between_ends(self.trend, self.trend)
        if line := polynomial.linear(self.trend, self.t):
            return self._of_linear_trend(*line)
        for sign in (1, -1):
            if self._is_never(-sign, self.trend):
                return self._end(sign)
        try:
            with trace.attempt():
                return self._by_stationary_points()
        except NO_FORMULA:
            with facts.assuming(*self.within):
                slopes = (self.trend, log_derivative(self.kernel, self.t))
                falling = [s for s in slopes if self._has_no_pole(s) and self._is_never(1, derivative(s, self.t))]
            if not falling:
                raise
        trace.note("root", "It falls throughout, so the mode is where it reaches zero", None, None)
        return root(-falling[0], self.limits)

    def _has_no_pole(self, expr: Expr) -> bool:
        with facts.assuming(*self.within):
            divisors = (b for b, power in expr.factors.items() if self.t in b.free and not facts.is_nonnegative(power))
            return all(facts.decide(facts.nonzero(base.expr)) for base in divisors)

    def _end(self, side: int) -> Expr:
        end = self.hi if side > 0 else self.lo
        if end is None:
            raise UndefinedError(
                f"there is no mode: the density rises as {self.t.source} → {'∞' if side > 0 else '-∞'}"
            )
        if self.interior:
            raise UndefinedError(f"the density is greatest at an end of the range of {self.t.source}")
        trace.note("mode", "The density is greatest at the end", self.t.expr, end)
        return end

    def _clipped(self, top: Expr) -> Expr:
        """The highest point in range, for a kernel that rises up to `top` and falls after it."""
        trace.note("mode", "It changes from positive to negative at", self.t.expr, top)
        for side, end in ((-1, self.lo), (1, self.hi)):
            if end is not None and not self.clip and not trace.holds(positive((end - top) * side)):
                return self._end(side)
        if not self.clip:
            return top
        top = top if self.lo is None else maximum(top, self.lo)
        return top if self.hi is None else minimum(top, self.hi)

    def _of_linear_trend(self, constant: Expr, slope: Expr) -> Expr:
        if trace.holds(positive(-slope)):
            return self._clipped(-constant / slope)
        is_level = None in (self.lo, self.hi) and not trace.holds(positive(slope))
        first, last = (
            constant if is_level else slope * side if end is None else constant + slope * end
            for side, end in ((-1, self.lo), (1, self.hi))
        )
        return self._between_ends(first, last)

    def _between_ends(self, first: Expr, last: Expr) -> Expr:
        """The higher end, for a trend that never falls, given its signs at the two ends."""
        if not trace.holds(positive(last)):
            if trace.holds(positive(-first)):
                return self._end(-1)
            raise UndefinedError(f"there is no single mode: the density is constant in {self.t.source}")
        return self._end(1) if trace.holds(nonnegative(first)) else self._highest([])

    def _highest(self, points: list[Expr]) -> Expr:
        """The highest of some inner points and the two ends."""
        with facts.assuming(*self.within):
            ends = {side: limit(self.kernel, self.t, Place(end, -side)) for side, end in ((-1, self.lo), (1, self.hi))}
        heights = [(place, height) for place, height in ends.items() if height is not None]
        if not heights:
            raise UndefinedError("there is no single mode: the density is unbounded at both ends")
        if len(heights) == 1:
            return self._end(-heights[0][0])
        candidates: list[tuple[Expr | int, Expr]] = [(p, substitute(self.kernel, {self.t: p})) for p in points]
        candidates += heights
        for place, height in candidates:
            if all(trace.holds(positive(height - other)) for rival, other in candidates if rival is not place):
                return self._end(place) if isinstance(place, int) else place
        raise UndefinedError("there is no single mode: the density is equally high at several points")

    def _by_stationary_points(self) -> Expr:
        if not self._has_no_pole(self.trend) or not self._has_no_pole(self.kernel):
            raise UnsolvedError
        with facts.assuming(*self.within):
            roots = solve(self.trend, self.t)
        points = []
        for value, needs in roots:
            if all(map(trace.holds, needs)) and all(_holds(at(c, {self.t: value})) for c in self.within):
                points.append(value)
        if not points:
            lo, hi = self.lo, self.hi
            middle = (lo + hi) / 2 if lo and hi else lo + 1 if lo else hi - 1 if hi else ZERO
            sign = substitute(self.trend, {self.t: middle})
            return self._between_ends(sign, sign)
        if len(points) == 1:
            with facts.assuming(*self.within):
                bend = derivative(self.trend, self.t)
            if self._is_never(1, bend) or _holds(positive(-substitute(bend, {self.t: points[0]}))):
                trace.note("mode", "Its only zero, a maximum of the density, is", self.t.expr, points[0])
                return points[0]
        if any(point.free for point in points) and len(points) > 1:
            raise UnsolvedError
        return self._highest(points)

    def _cusp(self) -> Expr:
        """A kink that the kernel rises to and falls from."""
        for test in (test for kink in kinks(self.kernel, self.t) for test in tests(kink)):
            if line := polynomial.linear(test.expr, self.t):
                top = -line[0] / line[1]
                with facts.assuming(*self.within):
                    if all(self._falls_from(top, side) for side in (-1, 1)):
                        break
        else:
            raise UnsolvedError
        return self._clipped(top)

    def _falls_from(self, top: Expr, side: int) -> bool:
        with facts.assuming(positive((self.t.expr - top) * side)):
            return facts.is_negative(trend(self.kernel, self.t) * side)
