"""Where a function of one variable is greatest, by the sign of its slope. It runs inside a derivation."""

from __future__ import annotations

from contextlib import suppress
from itertools import permutations

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative, log_derivative
from bayes_sym.algebra.expr import ZERO, E, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.piecewise import Choice, floors, kinks, maximum, minimum, tests
from bayes_sym.algebra.powers import NotRealError, log, sqrt
from bayes_sym.algebra.smoothness import is_smooth, poles
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.trigonometry import linearised, waves_in
from bayes_sym.decisions.stationary import trough
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import root
from bayes_sym.engine.regions import Limits
from bayes_sym.errors import UndefinedError
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label, formula
from bayes_sym.summaries.heights import Candidate, Subject, highest

MOST_FACTORS = 8  # of a kernel, beyond which its slope is too long to be of use
LONGEST_FACTOR = 600  # in characters of its key, likewise
NO_FORMULA = (UnsolvedError, NoDerivativeError, UnknownOrderError, PoleError, NotRealError)


def trend(kernel: Expr, variable: Symbol) -> Expr:
    """An expression that has the sign of the kernel's slope, under the current facts."""
    bases = [base for base in kernel.factors if variable in base.free]
    if len(bases) > MOST_FACTORS or any(base.delicate and len(base.key) > LONGEST_FACTOR for base in bases):
        raise UnsolvedError
    if floors(refine(kernel), variable):
        raise UnsolvedError  # the slope says nothing of the steps
    short = facts.current().signed(refine(log_derivative(refine(kernel), variable)))
    return short / variable.expr if short.unit is variable.expr and facts.is_positive(variable.expr) else short


def _holds(condition: Condition) -> bool:
    """Whether a condition holds, which for a power of something is a question about that."""
    expr, signs = facts.current().reduced(condition)
    for base, power in expr.factors.items() if len(expr.factors) == 1 else ():
        if facts.is_positive(power) and facts.is_nonnegative(base.expr):
            return trace.holds(Condition(base.expr, signs))
    return trace.holds(condition)


class Curve:
    """A positive kernel along one variable. If it may `clip`, a peak that may be out of range is no case of its own."""

    def __init__(self, kernel: Expr, limits: Limits, subject: Subject, clip: bool) -> None:
        self.limits, self.subject, self.clip = limits, subject, clip and not subject.interior
        self.t, self.lo, self.hi = limits.axis.variable, limits.lo, limits.hi
        self.within = limits.axis.within(self.lo, self.hi)
        with facts.assuming(*self.within):
            self.whole = refine(kernel)
            self.kernel = self.whole.split(self.t)[1]
            self.steps = floors(self.kernel, self.t)
            self.trend = ZERO if self.steps else trend(self.kernel, self.t)
            self.breaks = poles(self.kernel, self.t, inner=True)  # where the slope tells nothing

    def _is_never(self, sign: int, expr: Expr) -> bool:
        with facts.assuming(*self.within):
            return facts.is_nonnegative(refine(expr) * -sign)

    def peak(self) -> Expr:
        """The highest point. It raises one of NO_FORMULA."""
        if self.steps and self.whole.free == {self.t} and self.infinite_ends():
            return self._highest_of(self.infinite_ends())
        if self.breaks or self.steps or any(self.t in c.args[0].free for c in polynomial.calls_in(self.kernel, Choice)):
            raise UnsolvedError  # it may jump
        if self.trend is ZERO:
            raise self._level()
        name = self.subject.letter
        latex = name.replace("π", r"\pi")
        label = Label(f"∂ log {name}/∂%s", rf"\frac{{\partial \log {latex}}}{{\partial %s}}", (self.t.expr,))
        with facts.assuming(*self.within):
            reason = f"The {self.subject.noun} rises and falls with the sign of"
            trace.note("slope", reason, label, log_derivative(self.kernel, self.t))
        if kinks(self.kernel, self.t):
            return self._cusp()
        if self.t not in self.trend.free:
            return self._between_ends(self.trend, self.trend)
        if waves_in(self.trend, self.t):
            with suppress(UnsolvedError):
                return self._of_wave()
        if line := polynomial.linear(self.trend, self.t):
            return self._of_linear_trend(*line)
        for sign in (1, -1):
            if self._is_never(-sign, self.trend):
                return self.end(sign)
        try:
            with trace.attempt():
                return self._of_two_terms() or self._of_parabola() or self._by_stationary_points()
        except NO_FORMULA:
            with facts.assuming(*self.within):
                slopes = (self.trend, log_derivative(self.kernel, self.t))
                falling = [s for s in slopes if self._has_no_pole(s) and self._is_never(1, derivative(s, self.t))]
            if not falling:
                if self.whole.free == {self.t} and self.infinite_ends():
                    return self._highest([])
                raise
        trace.note("root", f"It falls throughout, so the {self.subject.answer} is where it reaches zero", None, None)
        return root(-falling[0], self.limits)

    def infinite_ends(self) -> list[Candidate]:
        """The ends at which the kernel is unbounded, if it is finite between them."""
        if self.breaks or not self._has_no_pole(self.kernel):
            raise UnsolvedError
        return [end for end in map(self._at_end, (-1, 1)) if end.height is None]

    def _level(self) -> UndefinedError:
        return self.subject.missing(f"is constant in {self.t.source}", single=True)

    def _has_no_pole(self, expr: Expr) -> bool:
        with facts.assuming(*self.within):
            divisors = (b for b, power in expr.factors.items() if self.t in b.free and not facts.is_nonnegative(power))
            return all(facts.decide(facts.nonzero(base.expr)) for base in divisors)

    def height(self, point: Expr) -> Expr | None:
        """The whole kernel at a point, or its limit at an end. None is infinite."""
        if point not in (self.lo, self.hi):
            return substitute(self.whole, {self.t: point})
        return self._at_end(-1 if point is self.lo else 1).height

    def _at_end(self, side: int) -> Candidate:
        place = Place(self.hi if side > 0 else self.lo, -side)
        try:
            with facts.assuming(*self.within):
                return Candidate(place, limit(self.whole, self.t, place))
        except UnknownOrderError as error:
            if error.blocker is not None and self.t not in error.blocker.expr.free:
                trace.holds(error.blocker)
            raise

    def end(self, side: int) -> Expr:
        """The upper or the lower end, as the highest point."""
        end = self.hi if side > 0 else self.lo
        if end is None:
            raise self.subject.missing(f"rises as {self.t.source} → {'∞' if side > 0 else '-∞'}")
        if self.subject.interior:
            raise UndefinedError(f"the {self.subject.noun} is greatest at an end of the range of {self.t.source}")
        if self.subject.bounded and self._at_end(side).height is None:
            raise self.subject.unbounded(f"as {self.t.source} → {formula(end, as_latex=False)}")
        trace.note("mode", f"The {self.subject.noun} is greatest at the end", self.t.expr, end)
        return end

    def _clipped(self, top: Expr) -> Expr:
        """The highest point in range, for a kernel that rises up to `top` and falls after it."""
        trace.note("mode", "It changes from positive to negative at", self.t.expr, top)
        for side, end in ((-1, self.lo), (1, self.hi)):
            if end is None or facts.is_positive(room := (end - top) * side):
                continue
            if facts.is_nonnegative(-room) or not self.clip or (self.subject.bounded and self._may_blow_up(end)):
                if not trace.holds(positive(room)):
                    return self.end(side)
            else:
                top = minimum(top, end) if side > 0 else maximum(top, end)
        return top

    def _may_blow_up(self, end: Expr) -> bool:
        doubtful = (b for b, power in self.kernel.factors.items() if self.t in b.free and facts.is_negative(power))
        return any(substitute(base.expr, {self.t: end}) is ZERO for base in doubtful)

    def _of_linear_trend(self, constant: Expr, slope: Expr) -> Expr:
        if trace.holds(positive(-slope)):
            return self._clipped(-constant / slope)
        is_level = None in (self.lo, self.hi) and not trace.holds(positive(slope))
        first, last = (
            constant if is_level else slope * side if end is None else constant + slope * end
            for side, end in ((-1, self.lo), (1, self.hi))
        )
        return self._between_ends(first, last)

    def _of_wave(self) -> Expr:
        """The peak of an angle, if the trend is a sine wave."""
        with facts.assuming(*self.within):
            if not facts.is_positive(self.kernel) or not is_smooth(self.kernel, self.t):
                raise UnsolvedError
        top = trough(-self.trend, self.limits, self.subject.noun)
        if not trace.holds(positive(linearised(self.trend**2 + derivative(self.trend, self.t) ** 2))):
            raise self._level()
        return top

    def _of_two_terms(self) -> Expr | None:
        """The peak, if the trend has the sign of c - k g, where g is a rising power or exponential."""
        terms = polynomial.expand_in(self.trend, self.t)
        for low, high in permutations(terms, 2) if len(terms) == 2 else ():
            with facts.assuming(*self.within):
                order = self._order(high / low) if facts.is_positive(low) else None
            if order is not None and trace.holds(positive(-terms[high])):
                if not trace.holds(positive(terms[low])):
                    return self.end(-1)
                level = -terms[low] / terms[high]
                return self._clipped(log(level) / order if E in (high / low).factors else level ** (1 / order))
            if order is not None and trace.holds(positive(terms[low])):
                return self.end(1)
        return None

    def _of_parabola(self) -> Expr | None:
        """The peak, if the variable is positive and the trend is a parabola that falls from above zero."""
        found = polynomial.coefficients(self.trend, self.t, 2)
        if found is None or self.lo is None or not facts.is_nonnegative(self.lo):
            return None
        c0, c1, c2 = found
        if not facts.is_negative(c2) or not facts.is_nonnegative(c0) or facts.decide(facts.zero(c0)):
            return None
        if self.subject.bounded and c0.free and not trace.current().roles_in(c0):
            trace.require(positive(c0))
        elif not trace.holds(positive(c0)):
            return None
        top = (c1 + sqrt(c1 * c1 - 4 * c0 * c2)) / (-2 * c2)
        facts.learn(positive(top))
        return self._clipped(top)

    def _order(self, function: Expr) -> Expr | None:
        """k, if the function is exp(k t), or a power k of a positive t, and k is positive."""
        order = function.factors.get(self.t) or function.factors.get(E, ZERO) / self.t.expr
        is_plain = function.factors.keys() == {E} or (
            function.factors.keys() == {self.t} and facts.is_positive(self.t.expr)
        )
        return order if is_plain and self.t not in order.free and facts.is_positive(order) else None

    def _between_ends(self, first: Expr, last: Expr) -> Expr:
        """The higher end, for a trend that never falls, given its signs at the two ends."""
        if not trace.holds(positive(last)):
            if trace.holds(positive(-first)):
                return self.end(-1)
            raise self._level()
        return self.end(1) if trace.holds(nonnegative(first)) else self._highest([])

    def _candidates(self, points: list[Expr]) -> list[Candidate]:
        inner = (Candidate(Place(point, 0), self.height(point)) for point in points)
        return [*inner, self._at_end(-1), self._at_end(1)]

    def candidates(self) -> list[Candidate]:
        """The stationary points and the ends of a smooth kernel."""
        if self.breaks or self.steps:
            raise UnsolvedError
        is_monotone = any(self._is_never(sign, self.trend) for sign in (1, -1))
        return self._candidates([] if is_monotone else self._stationary_points())

    def _highest(self, points: list[Expr]) -> Expr:
        """The highest of some inner points and the two ends."""
        return self._highest_of(self._candidates(points))

    def _highest_of(self, candidates: list[Candidate]) -> Expr:
        point, side = highest(candidates, self.subject).place
        if point is None or side:
            return self.end(-side)
        trace.note("mode", "Of the stationary points and the ends, the highest is", self.t.expr, point)
        return point

    def _stationary_points(self) -> list[Expr]:
        if not self._has_no_pole(self.trend) or not self._has_no_pole(self.kernel):
            raise UnsolvedError
        with facts.assuming(*self.within):
            roots = solve(self.trend, self.t)
        divisors = (
            polynomial.fraction(each)[1] for value, needs in roots for each in (value, *(c.expr for c in needs))
        )
        if not all(trace.holds(facts.nonzero(base.expr)) for each in divisors for base in each.factors):
            raise UnsolvedError  # the equation is of lower degree there
        return [
            value
            for value, needs in roots
            if all(map(trace.holds, needs)) and all(_holds(at(c, {self.t: value})) for c in self.within)
        ]

    def _by_stationary_points(self) -> Expr:
        points = self._stationary_points()
        if not points:
            lo, hi = self.lo, self.hi
            middle = (lo + hi) / 2 if lo and hi else lo + 1 if lo else hi - 1 if hi else ZERO
            sign = substitute(self.trend, {self.t: middle})
            return self._between_ends(sign, sign)
        if len(points) == 1:
            with facts.assuming(*self.within):
                bend = derivative(self.trend, self.t)
            if self._is_never(1, bend) or _holds(positive(-substitute(bend, {self.t: points[0]}))):
                trace.note("mode", f"Its only zero, a maximum of the {self.subject.noun}, is", self.t.expr, points[0])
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
