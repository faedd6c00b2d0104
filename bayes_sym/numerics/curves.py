"""A node as a function of one variable, at whatever precision is in force."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import zip_longest
from typing import Any, TypeAlias

import sympy as sp
from flint import acb, arb, ctx

from bayes_sym.errors import NumericalError
from bayes_sym.numerics import balls
from bayes_sym.numerics.balls import NAN, ONE, TWO, ZERO, Ball, Number, ball, real
from bayes_sym.numerics.nodes import Binding, Env, Function, Node, Variable
from bayes_sym.numerics.precision import GUARD_BITS, OutOfTime, check_time, state, working
from bayes_sym.special import DataSum

Place: TypeAlias = Callable[[], Number]  # a point, computed to the precision in force
Polynomial: TypeAlias = list[Number]  # coefficients, the constant first

MAX_DEGREE = 12
SPARE_BITS = 512  # at least, with which a polynomial is expanded
PLAIN_SIZE = 10  # nodes, in an exponential that is evaluated as it is written
VANISHING = TWO ** -(1 << 24)  # a factor so small that no width makes up for it
ROUGH = 12  # the tolerance, in bits, of inner integrals where only a magnitude is needed


def spare_precision() -> working:
    return working((ctx.prec // SPARE_BITS + 2) * SPARE_BITS)


def fixed(x: Number) -> Place:
    return lambda: x


class Curve:
    """The real function that a node is of one variable, the others being fixed by `env`."""

    def __init__(self, node: Node, variable: sp.Symbol, env: Env) -> None:
        self.node, self.variable, self.env = node, variable, env
        self.nested = node.costs_quadrature(variable)
        self.row_sums: list[Any] = [n for n in node.walk(variable) if n.head is DataSum] if node.depth else []
        self.peak: Ball | None = None  # a height of the curve, against which rough values may do
        self._bindings: dict[tuple[int, int, bool, Place | None], Binding] = {}
        self._polynomials: dict[tuple[Node, int], Polynomial | None] = {}

    def function(self, node: Node | None = None, origin: Place | None = None) -> Function:
        """The curve, or a part of it, as a function of the variable or of its offset from `origin`."""
        if node is None and self.peak is not None and state.tolerance > ROUGH:
            return self._frugal(origin)
        key = (ctx.prec, state.tolerance if self.node.depth else 0, state.ties, origin)
        if (binding := self._bindings.get(key)) is None:
            binding = self._bindings[key] = Binding(self.variable, self.env, self._shifted(origin) if origin else {})
            for bell, variable, square in self._bells():
                binding.special[bell] = _bell(binding.function(variable), *square)
        return binding.special.get(node or self.node) or binding.function(node or self.node)

    def _frugal(self, origin: Place | None) -> Function:
        """The curve, with its sums over rows taken roughly where it is negligible."""
        accurate, faint = self.function(self.node, origin), self.peak * TWO ** (GUARD_BITS - ctx.prec)
        with working(ctx.prec, ROUGH):
            rough = self.function(self.node, origin)
        heavy: list[Number] = []  # the ends of a stretch where it is not

        def value(x: Number) -> Number:
            if not (heavy and heavy[0] <= x <= heavy[1]):
                with working(ctx.prec, ROUGH):
                    y = ball(rough(x))
                if abs(y) < (faint if balls.accuracy(y) > 4 else faint * VANISHING):
                    return y
                heavy[:] = min([x, *heavy]), max([x, *heavy])
            return accurate(x)

        return value

    def _bells(self) -> Iterator[tuple[Node, Node, tuple[Number, Number, Number]]]:
        """Exponentials of quadratics whose terms may cancel, each with the variable and the completed square."""
        for node in self._exponentials:
            if len(p := self.polynomial(node.args[0]) or []) != 3 or ball(p[2]).contains(0):
                continue
            with spare_precision():
                vertex = -p[1] / (2 * p[2])
                square = p[2], vertex, p[0] - p[2] * vertex * vertex
            yield node, next(inner for inner in node.walk(self.variable) if isinstance(inner, Variable)), square

    @cached_property
    def _exponentials(self) -> list[Node]:
        nodes = self.node.walk(self.variable)
        return [node for node in nodes if node.head is sp.exp and not node.depth and node.size > PLAIN_SIZE]

    def __call__(self, x: Number) -> Number:
        check_time()
        return real(self.function()(x))

    def glance(self, x: Number, node: Node | None = None) -> Ball:
        """A rough value of the curve or a part of it; not a number where it has no real value."""
        if not (node or self.node).depth:
            value = self.function(node)(x)
        else:
            try:
                with working(ctx.prec, ROUGH):
                    value = self.function(node)(x)
            except OutOfTime:
                raise
            except NumericalError:
                return NAN
        if type(value) is arb:
            return value
        if type(value) is acb:
            return value.real if value.imag.contains(0) else NAN
        return ball(value)

    def polynomial(self, node: Node) -> Polynomial | None:
        """The coefficients, with bits to spare for the cancellation in finding and shifting its roots."""
        with spare_precision():
            return self._polynomial(node)

    def _polynomial(self, node: Node) -> Polynomial | None:
        key = (node, ctx.prec)
        if key not in self._polynomials:
            self._polynomials[key] = self._expand(node)
        return self._polynomials[key]

    def _expand(self, node: Node) -> Polynomial | None:
        if self.variable not in node.free:
            with working(ctx.prec - SPARE_BITS * (node.depth > 0)):
                constant = node.value(self.env)
            return None if type(constant) is acb or not balls.is_finite(constant) else [constant]
        if node.head is sp.Symbol:
            return [ZERO, ONE]
        factors = node.args
        if node.head is sp.Pow:
            index = None if self.variable in factors[1].free else balls.as_integer(factors[1].value(self.env))
            if index is None or not 0 <= index <= MAX_DEGREE:
                return None
            factors = factors[:1] * index
        elif node.head not in (sp.Add, sp.Mul):
            return None
        result = [ZERO if node.head is sp.Add else ONE]
        for part in sorted(factors, key=lambda factor: self.variable not in factor.free):
            other = self._polynomial(part)
            if other is None:
                return None
            if node.head is sp.Add:
                result = [a + b for a, b in zip_longest(result, other, fillvalue=ZERO)]
            elif len(result := _product(result, other)) > MAX_DEGREE + 1:
                return None
        while len(result) > 1 and result[-1] == 0:
            result.pop()
        return result

    def _shifted(self, place: Place) -> dict[Node, Function]:
        """Functions of the offset from `origin`. Polynomials that vanish there lose nothing to cancellation."""
        special: dict[Node, Function] = {}
        origin = place()
        for node in self.node.walk(self.variable):
            if isinstance(node, Variable):
                special[node] = (lambda offset: offset) if origin == 0 else partial(operator.add, origin)
            elif node.head is sp.Add and (polynomial := self.polynomial(node)):
                shifted = _translate(polynomial, origin)
                if type(shifted[0]) is arb and ball(shifted[0]).contains(0) and not self.nested:
                    with spare_precision():
                        shifted = _translate(polynomial, place())
                order = next((k for k, c in enumerate(shifted) if not ball(c).contains(0)), 0)
                if order:
                    special[node] = _horner([ZERO] * order + shifted[order:])
            elif node.head is sp.log and node.args[-1].head is sp.Symbol and origin == 1:
                special[node] = arb.log1p
            elif not node.args or node.depth > max(arg.depth for arg in node.args):
                special[node] = self._unshifted(node, origin)
        return special

    def _unshifted(self, node: Node, origin: Number) -> Function:
        return lambda offset: node.value({**self.env, self.variable: balls.midpoint(offset) + origin})


def _bell(variable: Function, bend: Number, vertex: Number, top: Number) -> Function:
    bend, top = ball(bend), ball(top)

    def value(x: Number) -> Number:
        gap = variable(x) - vertex
        return (bend * gap * gap + top).exp()

    return value


def _product(p: Polynomial, q: Polynomial) -> Polynomial:
    result = [ZERO] * (len(p) + len(q) - 1)
    for i, a in enumerate(p):
        for j, b in enumerate(q):
            result[i + j] += a * b
    return result


def _translate(p: Polynomial, origin: Number) -> Polynomial:
    """The coefficients of p(origin + x)."""
    p = list(p)
    for done in range(len(p) - 1):
        for k in range(len(p) - 2, done - 1, -1):
            p[k] += p[k + 1] * origin
    return p


def _horner(p: Polynomial) -> Function:
    def value(x: Number) -> Number:
        total = p[-1]
        for coefficient in p[-2::-1]:
            total = x * total + coefficient
        return total

    return value
