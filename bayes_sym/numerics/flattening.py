"""Nested integrals, seen as one integral of a product; and where that product has its peaks."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy as sp

from bayes_sym.numerics.balancing import log_of
from bayes_sym.numerics.balls import Number, ball, real
from bayes_sym.numerics.nodes import PEAKS, Env, Mul, Node, Scope
from bayes_sym.numerics.precision import state
from bayes_sym.sealing import binder
from bayes_sym.special import DataSum

if TYPE_CHECKING:
    from bayes_sym.numerics.sieve import Summits

MOST_TERMS = 12
REACHED = 4  # widths from a peak
GENTLE = (sp.log, sp.sin, sp.cos, sp.tanh, sp.atan, sp.erf, sp.polygamma)  # factors that change sign, and little else
SHARP = 10  # a power from which on a factor is taken to come from data


class Flattened(NamedTuple):
    variables: tuple[sp.Symbol, ...]
    ends: tuple[tuple[Node, ...], ...]
    body: Node
    row_sums: tuple[Any, ...]
    is_likelihood: bool  # whether it seems to come from data, which makes nested integrals slow

    @property
    def is_box(self) -> bool:
        return all(end.free.isdisjoint(self.variables) for pair in self.ends for end in pair)

    def led_by(self, first: set[sp.Symbol]) -> Flattened:
        """The same integral, with these variables outermost. Only a box can be reordered."""
        pairs = sorted(zip(self.variables, self.ends, strict=True), key=lambda pair: pair[0] not in first)
        return self._replace(variables=tuple(v for v, _ in pairs), ends=tuple(ends for _, ends in pairs))

    def terms(self) -> list[Flattened]:
        """An integral for each term of its first mixture, since each may have a scale of its own."""
        factors = factors_of(self.body)
        sums = (f for f in factors if f.head is sp.Add and not _is_polynomial(f, self.variables))
        if (mixture := next(sums, None)) is None or len(mixture.args) > MOST_TERMS:
            return [self]
        others = [factor for factor in factors if factor is not mixture]
        return [self._replace(body=Mul([term, *others])) for term in mixture.args]

    def shaping(self) -> list[Node]:
        """The factors that shape its peaks; none if a sum that may change its sign could hide some."""
        factors = [f for f in factors_of(self.body) if not _is_polynomial(f, self.variables)]
        is_signed = any(f.head is sp.Add and not f.positive for f in factors)
        return [] if is_signed else [f for f in factors if f.head not in GENTLE]

    def nested(self) -> Node | None:
        """The same integral, one variable inside another."""
        from bayes_sym.numerics.lowering import lower

        limits = [sp.Tuple(v, lo.source, hi.source) for v, (lo, hi) in zip(self.variables, self.ends, strict=True)]
        return None if (body := self._integrand()) is None else lower(binder(sp.Integral, body, *limits[::-1]))

    def shared(self) -> Flattened:
        """The same integral, in the nodes that an equal one from another expression gets too."""
        from bayes_sym.numerics.lowering import lower

        if (body := self._integrand()) is None:
            return self
        return self._replace(body=lower(body), ends=tuple(tuple(lower(e.source) for e in pair) for pair in self.ends))

    def _integrand(self) -> sp.Expr | None:
        factors = [factor.source for factor in factors_of(self.body)]
        return None if any(factor is None for factor in factors) else sp.Mul(*factors, evaluate=False)


def factors_of(node: Node) -> list[Node]:
    return [inner for factor in node.args for inner in factors_of(factor)] if node.head is sp.Mul else [node]


def _power(factor: Node) -> float:
    is_plain = factor.head is sp.Pow and factor.args[1].head is sp.Rational and not factor.args[1].args
    return abs(float(factor.args[1].value({}))) if is_plain else 1


def _is_polynomial(node: Node, variables: Sequence[sp.Symbol]) -> bool:
    if node.free.isdisjoint(variables) or node.head is sp.Symbol:
        return True
    if node.head is sp.Pow and not node.args[1].free and not node.args[1].depth and node.args[1].value({}) in (2, 3, 4):
        return _is_polynomial(node.args[0], variables)
    return node.head in (sp.Add, sp.Mul) and all(_is_polynomial(arg, variables) for arg in node.args)


@lru_cache(maxsize=64)
def unnested(scope: Scope) -> tuple[list[sp.Symbol], list[tuple[Node, ...]], list[Node]]:
    """The variables from the outermost inwards, the ends of their ranges, and the factors of the integrand."""
    variables, ends, factors = list[sp.Symbol](), [], []
    pending: list[Node] = [scope]
    for node in pending:
        is_inner = isinstance(node, Scope) and node.head is sp.Integral and not node.free.isdisjoint(variables)
        if isinstance(node, Scope) and (node is scope or is_inner) and node.variables[0] not in variables:
            variables += node.variables
            ends.append(node.args)
            pending += factors_of(node.body)
        else:
            factors.append(node)
    return variables, ends, factors


def _narrowed(
    variables: list[sp.Symbol], ends: list[tuple[Node, ...]], factors: list[Node]
) -> tuple[list[tuple[Node, ...]], list[Node]]:
    """The ends and the factors, with each event that is linear in its innermost variable made a limit of that one."""
    from bayes_sym.numerics.lowering import lower

    ends, kept = list(ends), []
    for factor in factors:
        branches: Any = factor.source.args if isinstance(factor.source, sp.Piecewise) else ()
        edges: list[Any] = [None]
        if len(branches) == 2 and branches[1] == (0, True):
            edges = [_edge(condition, variables) for condition in sp.And.make_args(branches[0].cond)]
        kept += [factor] if None in edges else factors_of(factor.args[0])
        for place, side, edge in () if None in edges else edges:
            pair = list(ends[place])
            old = pair[side].source
            pair[side] = lower(edge if old.is_infinite else (sp.Min if side else sp.Max)(old, edge, evaluate=False))
            ends[place] = tuple(pair)
    return ends, kept


def _edge(condition: Any, variables: list[sp.Symbol]) -> Any:
    """Which variable a condition bounds, whether from above, and where; or None."""
    if not hasattr(condition, "gts") or not condition.has(*variables):
        return None
    gap, place = condition.gts - condition.lts, max(k for k, v in enumerate(variables) if condition.has(v))
    rest, moving = gap.as_independent(variables[place], as_Add=True)
    slope = moving / variables[place]
    return (place, int(bool(slope < 0)), -rest / slope) if slope.is_number else None


@lru_cache(maxsize=64)
def flattened(scope: Scope) -> Flattened | None:
    """None unless the integrand is smooth. The ranges must be fixed too, unless it is a likelihood."""
    variables, ends, factors = unnested(scope)
    if len(variables) not in (2, 3):
        return None
    ends, factors = _narrowed(variables, ends, factors)
    body = Mul(factors)
    moving = [node for node in body.walk() if not node.free.isdisjoint(variables)]
    row_sums: tuple[Any, ...] = tuple(node for node in moving if node.head is DataSum)
    if body.jumps or any(node.tests for node in row_sums):
        return None
    if any(isinstance(node, Scope) or node.head in (sp.Abs, sp.Max, sp.Min) for node in moving):
        return None
    is_likelihood = bool(row_sums) or max(map(_power, factors)) >= SHARP
    whole = Flattened(tuple(variables), tuple(ends), body, row_sums, is_likelihood)
    return whole if is_likelihood or whole.is_box else None


def peaks_of(factors: Sequence[Node], limits: Sequence[tuple[sp.Symbol, Any, Any]], env: Env) -> Summits:
    """The peaks of a product that count at the tolerance in force. Polynomials are taken to make none."""
    variables = [variable for variable, _, _ in limits]
    shaping = (f for f in factors if f.source is not None and not _is_polynomial(f, variables))
    return _summits(
        sp.Add(*(log_of(f.source) for f in shaping if not any(map(f.costs_quadrature, variables)))), limits, env
    )


def peaks_along(factors: Sequence[Node], variable: sp.Symbol, lo: Number, hi: Number, env: Env) -> Summits:
    """The same in one variable. A search of a wider range serves any part of it that reaches its highest peak."""
    others = sorted(frozenset().union(*(f.free for f in factors)) - {variable}, key=sp.default_sort_key)
    searches = _searches(tuple(f.source for f in factors), *(as_double(env[symbol]) for symbol in others))
    lo, hi = as_double(lo), as_double(hi)
    for first, last, tolerance, summits in searches:
        if first <= lo and hi <= last and tolerance >= state.tolerance:
            (top,), (width,) = summits.found[0][:2]
            if lo < top + REACHED * width and top - REACHED * width < hi:
                return summits
    summits = peaks_of(factors, [(variable, lo, hi)], env)
    if summits.found:
        searches.append((lo, hi, state.tolerance, summits))
    return summits


@lru_cache(maxsize=16)
def _searches(*key: Any) -> deque[tuple[sp.Expr, sp.Expr, int, Summits]]:
    return deque(maxlen=8)


def _summits(height: sp.Expr, limits: Sequence[tuple[sp.Symbol, Any, Any]], env: Env) -> Summits:
    from bayes_sym.numerics.sieve import summits

    return summits(height, limits, env, (state.tolerance + 8) * math.log(2), jacobian=len(limits) > 1)


def _with(summits: Summits, variables: Sequence[sp.Symbol], env: Env) -> Env:
    """The values, with the place and the width of each peak along each variable."""
    return {**env, PEAKS: {v: [(p.point[k], p.widths[k]) for p in summits.found] for k, v in enumerate(variables)}}


def with_joint_peaks(scope: Scope, env: Env) -> Env:
    variables, ends, factors = unnested(scope)
    if len(variables) == 1:
        return {**env, PEAKS: {variables[0]: []}}
    return _with(peaks_of(factors, limits_of(variables, ends, env), env), variables, env)


def with_marginal_peaks(height: sp.Expr, limit: tuple[sp.Symbol, Any, Any], env: Env) -> Env:
    """If this is the logarithm of a marginal density, it peaks about where the joint density does."""
    terms = (term.as_coeff_Mul() for term in sp.Add.make_args(height))
    height = sp.Add(*(c * (log_of(term.args[0]) if isinstance(term, sp.log) else term) for c, term in terms))
    logs = [term for term in sp.Add.make_args(height) if isinstance(term, sp.log) and limit[0] in term.free_symbols]
    inner = [term for term in logs if isinstance(term.args[0], sp.Integral)]
    if len(inner) != 1:
        return env
    integral = inner[0].args[0]
    limits = [limit, *map(tuple, integral.limits[::-1])]
    return _with(_summits(height - inner[0] + log_of(integral.function), limits, env), [v for v, _, _ in limits], env)


def limits_of(variables: Sequence[sp.Symbol], ends: Sequence[Sequence[Node]], env: Env) -> list[tuple[Any, Any, Any]]:
    """The ranges for the sieve: in numbers, where they do not move with the variables."""
    written = ([as_double(e.value(env)) if e.free.isdisjoint(variables) else e.source for e in pair] for pair in ends)
    return [(variable, lo, hi) for variable, (lo, hi) in zip(variables, written, strict=True)]


def as_double(x: Number) -> sp.Expr:
    near = float(ball(real(x)))
    return sp.Rational(near) if math.isfinite(near) else sp.sympify(near)
