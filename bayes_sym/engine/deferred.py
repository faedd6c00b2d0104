"""Expressions that stand for a computation, or for the outcome of a numerical search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol, call_base
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import Writer
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis, Limits
from bayes_sym.errors import UndefinedError


class Computation(Protocol):
    def value(self, at: Mapping[Symbol, Expr]) -> Expr:
        """Carry it out, with these values for its free symbols, inside the current derivation."""

    def definition(self, at: Mapping[Symbol, Expr]) -> Expr:
        """The same quantity in integrals, roots and minimisers."""


@dataclass(frozen=True, eq=False)
class Deferred:
    """The head of a computation. Its arguments are the values of the computation's free symbols."""

    computation: Computation
    symbols: tuple[Symbol, ...]
    bound: tuple[Symbol, ...] = ()

    def __repr__(self) -> str:
        return f"Deferred{id(self)}"

    def _values(self, call: Call) -> dict[Symbol, Expr]:
        return {symbol: arg for symbol, arg in zip(self.symbols, call.args, strict=True) if arg is not symbol.expr}

    def inner_facts(self, outer: facts.Facts) -> facts.Facts:
        return outer

    def close(self, call: Call) -> Expr:
        return self.computation.value({symbol: evaluate(value) for symbol, value in self._values(call).items()})

    def merit(self, args: Sequence[Expr], candidate: Expr) -> Expr | None:
        """What the computation makes greatest or least, at any value, if it is of that kind."""
        merit = getattr(self.computation, "merit", None)
        return merit and merit(dict(zip(self.symbols, args, strict=True)), candidate)

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        return writer(self.computation.definition(self._values(call)))


def deferred(computation: Computation, free: Iterable[Symbol]) -> Expr:
    symbols = tuple(sorted(free, key=lambda symbol: symbol.key))
    return call_base(Deferred(computation, symbols), tuple(symbol.expr for symbol in symbols)).expr


@dataclass(frozen=True)
class _Needs:
    conditions: tuple[facts.Condition, ...]
    otherwise: str

    def definition(self, at: Mapping[Symbol, Expr]) -> Expr:
        return ONE

    def value(self, at: Mapping[Symbol, Expr]) -> Expr:
        conditions = [facts.Condition(substitute(c.expr, at), c.signs) for c in self.conditions]
        if any(facts.decide(condition) is False for condition in conditions):
            raise UndefinedError(self.otherwise)
        trace.require(*conditions)
        return ONE


def provided(conditions: Iterable[facts.Condition], otherwise: str) -> Expr:
    """1, under conditions that become the result's. Where they fail, there is an error with these words."""
    needs = tuple(conditions)
    return deferred(_Needs(needs, otherwise), {s for c in needs for s in c.expr.free}) if needs else ONE


@dataclass(frozen=True)
class Search:
    """The head of (function, *ends): where a rising function reaches 0, or coordinate `index` of its minimiser."""

    bound: tuple[Symbol, ...]
    finite: tuple[bool, ...]
    index: int | None

    def rebound(self, variables: tuple[Symbol, ...]) -> Search:
        return replace(self, bound=variables)

    def inner_facts(self, outer: facts.Facts) -> facts.Facts:
        return outer

    def limits(self, call: Call) -> list[Limits]:
        ends = [end if finite else None for end, finite in zip(call.args[1:], self.finite, strict=True)]
        return [Limits(Axis(variable), *ends[2 * i : 2 * i + 2]) for i, variable in enumerate(self.bound)]

    def _inside(self, call: Call) -> facts.under:
        inside = [condition for axis, lo, hi in self.limits(call) for condition in axis.within(lo, hi)]
        return facts.under(facts.current().without(*self.bound).given(*inside))

    def close(self, call: Call) -> Expr:
        log = trace.current()
        start = log.mark()
        with self._inside(call):
            function = by_cases(lambda values: evaluate(substitute(call.args[0], values)))
        needs = [c.expr for c in log.requirements[start[0] :]] + log.provisos[start[1] :]
        if any(not need.free.isdisjoint(self.bound) for need in needs):
            log.roll_back(start)
            return call.expr
        return call_base(self, (function, *call.args[1:])).expr

    def write(self, call: Call, writer: Writer) -> sp.Expr:
        box = [
            (axis.variable.source, -sp.oo if lo is None else writer(lo), sp.oo if hi is None else writer(hi))
            for axis, lo, hi in self.limits(call)
        ]
        with self._inside(call):
            function = writer(call.args[0])
        return special.Root(function, box[0]) if self.index is None else special.ArgMin(function, box, self.index)


def _search(function: Expr, box: Iterable[Limits], index: int | None) -> Expr:
    axes, *sides = zip(*box, strict=True)
    ends = [end for pair in zip(*sides, strict=True) for end in pair]
    head = Search(tuple(axis.variable for axis in axes), tuple(end is not None for end in ends), index)
    return call_base(head, (function, *(end or ZERO for end in ends))).expr


def root(rising: Expr, limits: Limits) -> Expr:
    """The least value of the variable at which a nondecreasing function is at least 0."""
    return _search(rising, [limits], None)


def argmin(objective: Expr, box: Iterable[Limits], index: int = 0) -> Expr:
    return _search(objective, box, index)
