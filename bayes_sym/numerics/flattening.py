"""Nested integrals of a likelihood, seen as one integral over a box."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.numerics.nodes import Mul, Node, Scope
from bayes_sym.special import DataSum

MILD = 3  # the power of a sum in a prior with heavy tails
SHARP = 10  # a power from which on a factor is taken to come from data


class Flattened(NamedTuple):
    variables: tuple[sp.Symbol, ...]
    ends: tuple[tuple[Node, ...], ...]
    body: Node
    weight: Node  # the factors that shape its peaks
    row_sums: tuple[Any, ...]

    def led_by(self, first: set[sp.Symbol]) -> Flattened:
        """The same integral, with these variables outermost."""
        pairs = sorted(zip(self.variables, self.ends, strict=True), key=lambda pair: pair[0] not in first)
        return self._replace(variables=tuple(v for v, _ in pairs), ends=tuple(ends for _, ends in pairs))


def _factors(node: Node) -> list[Node]:
    return [inner for factor in node.args for inner in _factors(factor)] if node.head is sp.Mul else [node]


def _power(factor: Node) -> float:
    is_plain = factor.head is sp.Pow and factor.args[1].head is sp.Rational and not factor.args[1].args
    return abs(float(factor.args[1].value({}))) if is_plain else 1


def _is_polynomial(node: Node, variables: list[sp.Symbol]) -> bool:
    if node.free.isdisjoint(variables) or node.head is sp.Symbol:
        return True
    if node.head is sp.Pow and not node.args[1].free and not node.args[1].depth and node.args[1].value({}) in (2, 3, 4):
        return _is_polynomial(node.args[0], variables)
    return node.head in (sp.Add, sp.Mul) and all(_is_polynomial(arg, variables) for arg in node.args)


def _is_plainly_peaked(factors: list[Node], variables: list[sp.Symbol]) -> bool:
    """Without rows to point to them, the several peaks of a product of sums could be missed."""
    sums = [f for f in factors if f.head is sp.Pow and f.args[0].head is sp.Add and not f.free.isdisjoint(variables)]
    are_mild = all(_power(f) <= MILD and _is_polynomial(f.args[0], variables) for f in sums)
    return len(sums) <= len(variables) and are_mild and max(map(_power, factors)) >= SHARP


@lru_cache(maxsize=64)
def flattened(scope: Scope) -> Flattened | None:
    """None unless the ranges are fixed, and the integrand is smooth, a single product, and made of many factors."""
    variables, ends, factors = list[sp.Symbol](), [], []
    pending: list[Node] = [scope]
    for node in pending:
        if isinstance(node, Scope) and node.head is sp.Integral and (node is scope or node.free & set(variables)):
            if node.variables[0] in variables or any(end.free & set(variables) for end in node.args):
                return None
            variables += node.variables
            ends.append(node.args)
            pending += _factors(node.body)
        else:
            factors.append(node)
    body = Mul(factors)
    moving = [node for node in body.walk() if not node.free.isdisjoint(variables)]
    row_sums: tuple[Any, ...] = tuple(node for node in moving if node.head is DataSum)
    if len(variables) not in (2, 3) or body.jumps or any(node.tests for node in row_sums):
        return None
    if any(isinstance(node, Scope) or node.head in (sp.Abs, sp.Max, sp.Min) for node in moving):
        return None
    if any(factor.head is sp.Add and not _is_polynomial(factor, variables) for factor in factors):
        return None
    if not row_sums and not _is_plainly_peaked(factors, variables):
        return None
    shaping = [f for f in factors if f.head in (sp.exp, sp.Pow) and not _is_polynomial(f, variables)]
    return Flattened(tuple(variables), tuple(ends), body, Mul(shaping), row_sums) if shaping else None
