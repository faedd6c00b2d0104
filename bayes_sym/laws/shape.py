"""The features of a kernel in one variable from which families guess their parameters.

Asking for a feature that the kernel lacks raises one of `MISFITS`.
"""

from __future__ import annotations

from functools import cached_property

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, dummy, lift
from bayes_sym.algebra.powers import NotRealError, exp, sqrt, value_of
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.trigonometry import in_terms_of, linearised
from bayes_sym.engine.problem import LinePower, Problem
from bayes_sym.engine.regions import Axis, Limits

MISFITS = (KeyError, ValueError, PoleError, NotRealError)


class Shape:
    def __init__(self, kernel: Expr, limits: Limits) -> None:
        self.kernel, self.limits, self.variable = kernel, limits, limits.axis.variable
        self.problem = Problem(kernel, self.variable, limits.lo, limits.hi, limits.axis.discrete)
        self.t, self.exponent = self.variable.expr, self.problem.kernel.exponent

    @property
    def lo(self) -> Expr:
        [end] = filter(None, [self.limits.lo])
        return end

    @property
    def hi(self) -> Expr:
        [end] = filter(None, [self.limits.hi])
        return end

    def at(self, value: int) -> Expr:
        return substitute(self.kernel, {self.variable: value})

    def power(self, root: int) -> Expr:
        """One more than the exponent of t - root."""
        return self.problem.power_at(lift(root))

    @cached_property
    def exponent_terms(self) -> dict[Expr, Expr]:
        """The coefficient of each function of t in the exponent of e."""
        return {key: c for key, c in polynomial.expand_in(self.exponent, self.variable).items() if key is not ONE}

    def terms_of(self, expr: Expr) -> list[Expr]:
        return [key * coefficient for key, coefficient in polynomial.expand_in(expr, self.variable).items()]

    @property
    def other_line(self) -> LinePower:
        """The one line whose root is not 0."""
        [line] = self.problem.other_lines(ZERO)
        return line

    @property
    def other(self) -> tuple[Expr, Expr]:
        """The one base that is not a line, and its exponent."""
        [(base, exponent)] = self.problem.kernel.others.items()
        return value_of(base), exponent

    def square(self, expr: Expr) -> tuple[Expr, Expr, Expr]:
        """The a, m and c for which a quadratic is a ((t - m)² + c)."""
        c0, c1, c2 = polynomial.coefficients(expr, self.variable, 2) or []
        return c2, -c1 / (2 * c2), c0 / c2 - (c1 / (2 * c2)) ** 2

    def line(self, expr: Expr) -> tuple[Expr, Expr]:
        """The slope and root of a line."""
        intercept, slope = list(polynomial.linear(expr, self.variable) or ())
        return slope, -intercept / slope

    def quotient(self, expr: Expr) -> tuple[Expr, Expr]:
        """The roots of the numerator and the denominator of a ratio of lines."""
        top, bottom = polynomial.fraction(expr.split(self.variable)[1])
        return self.line(top)[1], self.line(bottom)[1]

    def logarithmic(self) -> Shape:
        """The shape of the law of log t."""
        u = dummy("u", real=True)
        return Shape(substitute(self.kernel * self.t, {self.variable: exp(u.expr)}), Limits(Axis(u), None, None))

    @property
    def wave(self) -> tuple[Expr, Expr, Expr]:
        """The a, b and √(a² + b²) of an exponent a cos t + b sin t."""
        c, s = dummy("c"), dummy("s")
        plane = in_terms_of(self.exponent, self.variable, c.expr, s.expr) or ZERO
        a, b = (polynomial.powers_of(plane, axis)[1] for axis in (c, s))
        return a, b, sqrt(linearised(a * a + b * b))

    @cached_property
    def ratio(self) -> Expr:
        """The ratio of consecutive masses."""
        with facts.assuming(*([] if self.limits.hi is None else [facts.nonnegative(self.hi - self.t - 1)])):
            return cancel_gammas(substitute(self.kernel, {self.variable: self.t + 1}) / self.kernel)
