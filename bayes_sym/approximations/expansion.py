"""The terms of Laplace's expansion, in any number of variables.

About the mode, the kernel is its normal approximation times exp(R), where R starts with cubic terms. Term j is the
normal mean of those terms of b R^m / m! whose degree is 2 (j + m).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from math import factorial
from typing import TypeAlias

from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative, log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.matrices import leading_minors, solve_linear
from bayes_sym.approximations.arrays import factors_of

Monomial: TypeAlias = tuple[int, ...]  # the indices of its variables, in order and with repeats
Form: TypeAlias = dict[Monomial, Expr]  # a homogeneous polynomial


class Taylor:
    """The forms of each degree in the Taylor series of a function, given its gradient. `at` puts the centre in."""

    def __init__(self, gradient: list[Expr], variables: Sequence[Symbol], at: Callable[[Expr], Expr]) -> None:
        self.variables, self.at = variables, at
        self.derivatives: list[Form] = [{}, {(i,): slope for i, slope in enumerate(gradient) if slope is not ZERO}]
        self.forms: dict[int, Form] = {}

    def form(self, degree: int) -> Form:
        while len(self.derivatives) <= degree:
            higher = {
                (*key, i): derivative(value, self.variables[i]) / (key.count(i) + 1)
                for key, value in self.derivatives[-1].items()
                for i in range(key[-1], len(self.variables))
            }
            self.derivatives.append({key: value for key, value in higher.items() if value is not ZERO})
        if degree not in self.forms:
            self.forms[degree] = {key: self.at(value) for key, value in self.derivatives[degree].items()}
        return self.forms[degree]


def _product_sum(pairs: list[tuple[Form, Form]]) -> Form:
    terms: dict[Monomial, list[Expr]] = {}
    for first, second in pairs:
        for left, a in first.items():
            for right, b in second.items():
                terms.setdefault(tuple(sorted(left + right)), []).append(a * b)
    return {key: add(values) for key, values in terms.items()}


class Expansion:
    """The expansion about the mode of a kernel. `minors` are those of minus the Hessian of its logarithm."""

    def __init__(self, kernel: Expr, variables: Sequence[Symbol], at: Callable[[Expr], Expr]) -> None:
        self.variables, self.at = variables, at
        self.logs = [Taylor([log_derivative(f, v) for v in variables], variables, at) for f in factors_of(kernel)]
        self._log = cache(self.log)
        size, square = len(variables), self._log(2)
        self.curvature = [
            [square.get((min(i, j), max(i, j)), ZERO) * (-2 if i == j else -1) for j in range(size)]
            for i in range(size)
        ]
        self.minors = leading_minors(self.curvature)
        self._covariance, self._moment, self._power = cache(self.covariance), cache(self.moment), cache(self.power)

    def log(self, degree: int) -> Form:
        """The terms of one degree in the logarithm of the kernel."""
        return _product_sum([(factor.form(degree), {(): ONE}) for factor in self.logs])

    def covariance(self, i: int, j: int) -> Expr:
        return solve_linear(self.curvature, [ONE if k == j else ZERO for k in range(len(self.variables))], i)

    def moment(self, key: Monomial) -> Expr:
        """A normal moment, by Isserlis' theorem."""
        if not key:
            return ONE
        first, rest = key[0], key[1:]
        return add(
            self._covariance(first, i) * self._moment(rest[: rest.index(i)] + rest[rest.index(i) + 1 :]) * rest.count(i)
            for i in set(rest)
        )

    def power(self, exponent: int, degree: int) -> Form:
        """The terms of one degree in a power of R."""
        if not exponent:
            return {} if degree else {(): ONE}
        splits = range(3, degree - 3 * (exponent - 1) + 1) if exponent > 1 else [degree] * (degree >= 3)
        return _product_sum([(self._log(k), self._power(exponent - 1, degree - k)) for k in splits])

    def series(self, function: Expr, order: int) -> Expr:
        """The sum of the first `order` terms, for an integral of the function, relative to the normal integral."""
        taylor = Taylor([derivative(function, variable) for variable in self.variables], self.variables, self.at)
        terms = [self.at(function)]
        constant: Form = {(): terms[0]}
        for j in range(1, order):
            for m in range(2 * j + 1):
                forms = [(k, taylor.form(k) if k else constant) for k in range(2 * j - m + 1)]
                product = _product_sum([(form, self._power(m, 2 * (j + m) - k)) for k, form in forms if form])
                terms += [value * self._moment(key) / factorial(m) for key, value in product.items()]
        return add(terms)
