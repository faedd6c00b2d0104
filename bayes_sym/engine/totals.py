"""Integrals and sums as expressions, so that a question can be written down before it is answered."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ZERO, Call, Expr, Symbol, call_base, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Generic, Span
from bayes_sym.algebra.piecewise import indicator, kinks, when
from bayes_sym.algebra.reading import READERS, from_sympy
from bayes_sym.algebra.signs import ANY, NONNEGATIVE, POSITIVE
from bayes_sym.algebra.smoothness import off_lattices
from bayes_sym.algebra.statistic_reading import read_aggregate, runs_over_entries, unsorted
from bayes_sym.algebra.statistic_values import written_out
from bayes_sym.algebra.statistics import OVER_INDEX, SUM
from bayes_sym.algebra.writing import Writer
from bayes_sym.engine.regions import Axis, project
from bayes_sym.errors import ModelError
from bayes_sym.sealing import cases, head_of, sealed_binder


@dataclass(frozen=True)
class Total:
    """The head of (body, *constraints): the integral or sum over `axes` where each constraint has its `signs`.

    A `signed` body may cancel between axes, so its absolute convergence is checked apart.
    """

    axes: tuple[Axis, ...]
    masks: tuple[int, ...]
    signed: bool = False

    @property
    def bound(self) -> tuple[Symbol, ...]:
        return tuple(axis.variable for axis in self.axes)

    def rebound(self, variables: tuple[Symbol, ...]) -> Total:
        return replace(self, axes=tuple(Axis(v, axis.discrete) for v, axis in zip(variables, self.axes, strict=True)))

    def inner_facts(self, outer: Facts) -> Facts:
        return outer.with_axes(self.axes)

    def constraints(self, call: Call) -> list[Condition]:
        return [Condition(*pair) for pair in zip(call.args[1:], self.masks, strict=True)]

    def sign(self, call: Call) -> int:
        with facts.under(self.inner_facts(facts.current().without(*self.bound)).given(*self.constraints(call))):
            return NONNEGATIVE if facts.is_nonnegative(call.args[0]) else ANY

    def derivative(self, call: Call, variable: Symbol) -> Expr:
        if any(variable in arg.free for arg in call.args[1:]) or kinks(call.args[0], variable):
            raise NoDerivativeError(self)
        return total(derivative(call.args[0], variable), self.axes, self.constraints(call), signed=True)

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        limits, others = project(self.axes, self.constraints(call))
        inner = [c for c in others if not c.expr.free.isdisjoint(self.bound)]
        with facts.under(self.inner_facts(facts.current().without(*self.bound))):
            written = writer(call.args[0] * indicator(inner))
        for axis, lo, hi in reversed(limits):
            ends = (-sp.oo if lo is None else writer(lo), sp.oo if hi is None else writer(hi))
            written = _unevaluated(sp.Sum if axis.discrete else sp.Integral, written, (axis.variable.source, *ends))
        outer = [writer.condition(c) for c in others if c not in inner]
        return cases((written, sp.And(*outer)), (0, True)) if outer else written


def _unevaluated(kind: type, body: sp.Expr, limit: tuple[sp.Expr, ...]) -> sp.Expr:
    inner = body.args if head_of(body) is kind else (body,)
    return sealed_binder(kind, *inner, sp.Tuple(*limit))


def total(body: Expr, axes: Sequence[Axis], constraints: Iterable[Condition], signed: bool = False) -> Expr:
    """The integral or sum, not yet worked out. A matrix symbol brings its own `total`."""
    kept = tuple(dict.fromkeys(constraints))
    if body is ZERO or not axes:
        below = (base.expr for base, power in body.factors.items() if kept and power.coefficient < 0 and base.free)
        has_pole = not all(facts.decide(facts.nonzero(each)) for each in below)  # which the region may keep out
        return when(facts.positive(indicator(kept)), body) if has_pole else body * indicator(kept)
    vector: Any = next((v for v, _ in reversed(axes) if isinstance(v, Generic) or v.source.is_Matrix), None)
    if isinstance(vector, Generic):
        from bayes_sym.engine.plates.total import plate_total

        return plate_total(body, axes, kept, signed)
    if vector:
        return cast(Expr, vector.total(body, axes, kept, signed))
    if any(axis.variable.source.is_Indexed for axis in axes):
        body = written_out(body, [axis.variable for axis in axes])
    body = off_lattices(body, [axis.variable for axis in axes if not axis.discrete])
    if body is ZERO:
        return ZERO
    head = Total(tuple(axes), tuple(condition.signs for condition in kept), signed)
    return call_base(head, (body, *(condition.expr for condition in kept))).expr


def is_open(expr: Expr) -> bool:
    """Whether an integral, a sum or a root is left in it."""
    return any(base.binds for base in polynomial.bases_in(expr))


def read_limit(end: Any, side: int) -> Expr | None:
    if end == side * sp.oo:
        return None
    if end in (sp.oo, -sp.oo):
        raise ModelError(f"{end} cannot be the {'upper' if side > 0 else 'lower'} limit of a range")
    return from_sympy(end)


def _read(expr: sp.Integral | sp.Sum) -> Expr:
    if isinstance(expr, sp.Sum) and runs_over_entries(expr := unsorted(expr)):
        return read_aggregate(expr)
    value = None
    for limit in expr.limits:
        if len(limit) != 3:
            raise ModelError(f"{expr} has no limits for {limit[0]}")
        axis = Axis(symbol(limit[0]), isinstance(expr, sp.Sum))
        lo, hi = read_limit(limit[1], -1), read_limit(limit[2], 1)
        with facts.under(facts.current().without(axis.variable).with_axes([axis])):
            body = from_sympy(expr.function) if value is None else value
        value = total(body, [axis], axis.within(lo, hi), signed=True)
        if lo is not None and hi is not None and not axis.discrete:
            value = when(Condition(hi - lo, POSITIVE), value, -total(body, [axis], axis.within(hi, lo), signed=True))
    assert value is not None
    return value


def _over_index(term: Expr, index: Symbol, span: Span) -> Expr:
    axis = Axis(index, discrete=True)
    return total(term, [axis], axis.within(*span), signed=True)


READERS[sp.Integral] = READERS[sp.Sum] = _read
OVER_INDEX[SUM] = _over_index
