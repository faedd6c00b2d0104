"""The series of a formula for a large size: Stirling's for Gamma functions, and Taylor's wherever arguments settle."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from math import factorial, prod

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.asymptotics import UnknownOrderError, past_the_pole
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import HALF, ONE, PI, ZERO, Base, Call, Expr, Oriented, Rational, Sum, dummy, number
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.powers import MINUS_ONE, exp, log, log_of_base, sqrt, value_of
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.comparison.series import SIZE, Arithmetic, Series, TooShortError


def _bernoulli(k: int) -> Expr:
    return from_sympy(sp.bernoulli(k))


class Expansion:
    """Expands formulas in `SIZE`, to `length` orders beyond the first of each part."""

    def __init__(self, length: Rational) -> None:
        self.arithmetic = Arithmetic(length, [])
        self.known: dict[Base, Series] = {SIZE: Series({-1: ONE})}

    def holds(self, condition: Condition) -> bool:
        """Whether a condition holds for every large size. If it does not, it fails for every large size."""
        return bool(facts.decide(Condition(number(self.of(condition.expr).sign()), condition.signs)))

    def of(self, expr: Expr) -> Series:
        with facts.assuming():
            return self._product(self._without_error_functions(self._without_kinks(expr)))

    def _without_kinks(self, expr: Expr) -> Expr:
        while found := kinks(expr, SIZE):
            for test in tests(found[0]):
                facts.learn(test if self.holds(test) else ~test)
            if (refined := refine(expr)) is expr:
                raise UnknownOrderError
            expr = refined
        return expr

    def _without_error_functions(self, expr: Expr) -> Expr:
        """Write erf as its limit less its tail, so that the limits cancel exactly."""
        for call in polynomial.calls_in(expr, sp.erf):
            if SIZE in call.free and (argument := self.of(call.args[0])).start < 0:
                side, z = argument.sign(), call.args[0]
                tail = functions.atom(_Tail, z * z)
                expr = substitute(expr, {call: side - exp(-z * z) * tail / (sqrt(PI) * z)})
        return expr

    def _product(self, expr: Expr) -> Series:
        arithmetic = self.arithmetic
        constant, moving = expr.split(SIZE)
        series, logarithms = Series.constant(constant), []
        for base, exponent in moving.factors.items():
            if base is MINUS_ONE:
                raise UnknownOrderError
            if isinstance(base, Call) and base.head is sp.gamma and self._grows(base.args[0]):
                logarithms.append(self._log_gamma(base.args[0]) * self.of(exponent))
            elif SIZE in exponent.free:
                logarithms.append(self.of(log_of_base(base)) * self.of(exponent))
            else:
                series *= self._base(base) if exponent is ONE else arithmetic.power(self._base(base), exponent)
        return series * arithmetic.exp(reduce(arithmetic.sum, logarithms)) if logarithms else series

    def _grows(self, argument: Expr) -> bool:
        series = self.arithmetic.plain(self.of(argument))
        if series.start < 0 and series.sign() < 0:
            raise UnknownOrderError
        return series.start < 0

    def _base(self, base: Base) -> Series:
        if base not in self.known:
            if isinstance(base, Sum):
                self.known[base] = reduce(self.arithmetic.sum, map(self._product, base.terms))
            elif isinstance(base, Oriented):
                self.known[base] = self._product(value_of(base))
            elif isinstance(base, Call):
                self.known[base] = self._call(base)
            else:
                raise UnknownOrderError
        return self.known[base]

    def _in_reciprocal(self, coefficient: Callable[[int], Expr], z: Expr) -> Series:
        return self.arithmetic.composed(coefficient, self.of(1 / z))

    def _log_gamma(self, z: Expr) -> Series:
        rest = self._in_reciprocal(lambda k: _bernoulli(k + 1) / (k * (k + 1)) if k % 2 else ZERO, z)
        return self.arithmetic.sum(self.of((z - HALF) * log(z) - z + log(2 * PI) / 2), rest)

    def _polygamma(self, order: int, z: Expr) -> Series:
        """The derivative of Stirling's series."""

        def coefficient(power: int) -> Expr:
            k = power - order
            if k < 0 or power == 0:
                return ZERO
            return (HALF if k == 1 else _bernoulli(k)) * Fraction(factorial(power - 1), factorial(k)) * -((-1) ** order)

        rest = self._in_reciprocal(coefficient, z)
        return rest if order else self.arithmetic.sum(self.of(log(z)), rest)

    def _call(self, call: Call) -> Series:
        head, z = call.head, call.args[-1]
        moving = [index for index, argument in enumerate(call.args) if SIZE in argument.free]
        if head is sp.log:
            return self.arithmetic.log(self.of(z))
        if head is _Tail:
            return self._in_reciprocal(lambda k: number(Fraction(prod(range(1, 2 * k, 2)), (-2) ** k)), z)
        if len(moving) != 1:
            raise UnknownOrderError
        argument = self.arithmetic.plain(self.of(call.args[moving[0]]))
        if argument.start >= 0:
            return self._by_taylor(call, moving[0], argument)
        if head is sp.polygamma and call.args[0].integer is not None and self._grows(z):
            return self._polygamma(call.args[0].integer, z)
        if head is sp.atan:
            return self.of(PI / 2 * argument.sign() - functions.call(sp.atan, 1 / z))
        raise UnknownOrderError

    def _by_taylor(self, call: Call, position: int, argument: Series) -> Series:
        if argument.error <= 0:
            raise TooShortError
        centre = argument.terms.get(0, ZERO)
        if call.head in (sp.gamma, sp.polygamma) and centre.integer is not None and centre.integer <= 0:
            return self.of(past_the_pole(call, 1 - centre.integer))
        u = dummy("u", real=True)
        with facts.assuming(facts.zero(u.expr - centre)):
            shape = functions.atom(call.head, *(u.expr if i == position else a for i, a in enumerate(call.args)))
            if SIZE in centre.free or not (call.head in (sp.asin, sp.erfinv) or is_smooth(shape, u)):
                raise UnknownOrderError
        derivatives = [shape]

        def coefficient(k: int) -> Expr:
            derivatives.extend([derivative(derivatives[-1], u)] if k else [])
            return substitute(derivatives[k], {u: centre}) / factorial(k)

        return self.arithmetic.composed(coefficient, self.arithmetic.sum(argument, Series.constant(-centre)))


class _Tail(sp.Function):
    """The function of z² that is √π z exp(z²) erfc(z), which tends to 1."""
