"""Sums of incomplete functions that lie so near their limits that no precision shows the difference.

Each such function is written as its limit less the other tail, and the limits cancel in exact algebra.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import sympy as sp
from flint import arb, ctx

from bayes_sym.numerics.balls import Number, accuracy, ball
from bayes_sym.numerics.nodes import Add, Binding, Env, Function, Node

LARGEST_FACTORIAL = 30  # beyond this, formulas keep a Gamma function of an integer
LONGEST_SHIFT = 40  # between the arguments of Gamma functions that are written as multiples of one
MOST_TAILS = 24


def _complement(tail: Any) -> tuple[Any, Any] | None:
    """The whole of which an incomplete function is a part, and the other part."""
    head = type(tail)
    if head in (sp.lowergamma, sp.uppergamma):
        other = sp.uppergamma if head is sp.lowergamma else sp.lowergamma
        is_worked_out = tail.args[0].is_Integer and 0 < tail.args[0] <= LARGEST_FACTORIAL
        return sp.gamma(tail.args[0], evaluate=bool(is_worked_out)), other(*tail.args, evaluate=False)
    if head in (sp.betainc, sp.betainc_regularized):
        a, b, lo, hi = tail.args
        if lo == 0 or hi == 1:
            whole = sp.beta(a, b, evaluate=False) if head is sp.betainc else sp.S.One
            return whole, head(a, b, *((hi, 1) if lo == 0 else (0, lo)))
    return None


def complemented(terms: Any) -> list[Any]:
    """Replace each "whole minus one tail" by the other tail, which may be too small to get by subtraction."""
    terms = list(terms)
    for term in terms[:]:
        for factor in sp.Mul.make_args(term):
            if (pair := _complement(factor)) and term in terms:
                whole, other = (-term.xreplace({factor: part}) for part in pair)
                if whole in terms:
                    terms = [*(rest for rest in terms if rest not in (term, whole)), other]
    return terms


def _splits(tail: Any) -> list[tuple[Any, int, Any]]:
    """Each limit that a function may lie near, with the sign and the size of its distance from it."""
    if type(tail) is sp.erf:
        return [(sp.Integer(side), -side, sp.erfc(side * tail.args[0], evaluate=False)) for side in (1, -1)]
    if type(tail) is sp.erfc:
        return [(sp.Integer(2), -1, sp.erfc(-tail.args[0], evaluate=False))]
    return [(pair[0], -1, pair[1])] if (pair := _complement(tail)) else []


def _leaves(expr: Any) -> Iterator[Any]:
    """What the expression is a polynomial in."""
    if expr.is_Add or expr.is_Mul:
        for arg in expr.args:
            yield from _leaves(arg)
    else:
        yield expr


def guarded(total: Node, expr: sp.Expr, lower: Callable[[Any], Node], nodes: dict[Any, Node]) -> Node:
    """The node of a sum, with a second form to fall back on if it holds incomplete functions."""
    heads = (sp.erf, sp.erfc, sp.lowergamma, sp.uppergamma, sp.betainc, sp.betainc_regularized)
    tails = list(dict.fromkeys(leaf for leaf in _leaves(expr) if type(leaf) in heads))
    is_open = type(total) is Add and 0 < len(tails) <= MOST_TAILS and not total.depth
    return _TailSum(total.args, expr, tails, lower, nodes) if is_open else total


class _TailSum(Add):
    def __init__(
        self,
        args: Sequence[Node],
        expr: sp.Expr,
        tails: list[Any],
        lower: Callable[[Any], Node],
        nodes: dict[Any, Node],
    ) -> None:
        super().__init__(args)
        self.expr, self.tails, self.lower, self.nodes = expr, tails, lower, nodes
        self.forms: dict[tuple[Any, ...], Node] = {}

    def value(self, env: Env) -> Number:
        return self._mended(super().value(env), lambda node: node.value(env))

    def specialise(self, binding: Binding) -> Function:
        plain = super().specialise(binding)
        return lambda x: self._mended(plain(x), lambda node: binding.function(node)(x))

    @cached_property
    def _choices(self) -> list[tuple[Any, tuple[Any, int, Any]]]:
        return [(tail, split) for tail in self.tails for split in _splits(tail)]

    def _mended(self, value: Number, value_of: Callable[[Node], Number]) -> Number:
        if type(value) is not arb or value.rel_accuracy_bits() > ctx.prec // 4 or not value.is_finite():
            return value

        def is_near(tail: Any, limit: Any) -> bool:
            return bool(abs(ball(value_of(self.lower(tail))) / value_of(self.lower(limit)) - 1) < 2.0**-10)

        near = tuple((tail, split) for tail, split in self._choices if is_near(tail, split[0]))
        if not near:
            return value
        if near not in self.forms:
            self.forms[near] = self._rewritten(dict(near))
        other = value_of(self.forms[near])
        return other if accuracy(other) > accuracy(value) else value

    def _rewritten(self, splits: dict[Any, tuple[Any, int, Any]]) -> Node:
        """The algebra is done on names, because SymPy would write out a factorial or an incomplete function."""
        names: dict[Any, sp.Dummy] = {}
        shapes: list[Any] = []

        def name(expr: Any) -> sp.Dummy:
            if expr not in names:
                self.nodes[names.setdefault(expr, sp.Dummy())] = self.lower(expr)
            return names[expr]

        def gamma(shape: Any) -> sp.Expr:
            if shape.is_Integer and 0 < shape <= LARGEST_FACTORIAL:
                return sp.gamma(shape)
            for other in shapes:
                if (shift := shape - other).is_Integer and abs(shift) <= LONGEST_SHIFT:
                    return named(sp.rf(other, shift)) * name(sp.gamma(other, evaluate=False))
            shapes.append(shape)
            return name(sp.gamma(shape, evaluate=False))

        def named(expr: Any) -> sp.Expr:
            if expr in splits:
                limit, sign, rest = splits[expr]
                return named(limit) + sign * name(rest)
            if expr.is_Add or expr.is_Mul:
                return expr.func(*map(named, expr.args))
            if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) <= 4:
                return named(expr.base) ** expr.exp
            if type(expr) is sp.beta:
                return gamma(expr.args[0]) * gamma(expr.args[-1]) / gamma(expr.args[0] + expr.args[-1])
            return gamma(expr.args[0]) if type(expr) is sp.gamma else expr if expr.is_Rational else name(expr)

        whole = sp.expand_mul(named(self.expr))
        limits, tails = whole.as_independent(*(name(rest) for _, _, rest in splits.values()), as_Add=True)
        return self.lower(sp.factor(limits) + tails)
