"""Determinants of the information, also where it has a symbolic size, and Jeffreys' prior."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import derivative, log_derivative
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import facts_at_index
from bayes_sym.algebra.matrices import Rows, determinant
from bayes_sym.algebra.powers import sqrt
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.inference.information import information_of, steps_to
from bayes_sym.inference.parameters import parameter_space
from bayes_sym.inference.spaces import Items, ParameterSpace
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import about
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label


class Minors:
    """The determinants of the information in the parameters from some position on. They hold under `known`."""

    def __init__(self, space: ParameterSpace) -> None:
        self.space = space
        self.vectors = space.items if space.items and space.items.own else None

    @cached_property
    def information(self) -> Result:
        """The matrix; that of one item, if each has parameters of its own."""
        if self.vectors and self.vectors.tied:
            return _tied_curvature(self.space, self.vectors)
        return information_of(self.vectors.space if self.vectors else self.space)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return () if self.vectors else self.information.outcome.conditions

    @property
    def known(self) -> Facts:
        return self.space.known if self.vectors else self.information.outcome.known

    @property
    def lines(self) -> list[Line]:
        if not self.vectors:
            return steps_to(self.information)
        reason = (
            "That is the matrix's diagonal, and the items' common total adds a matrix of rank one, or ties the entries"
            if self.vectors.tied
            else "Items share only their common parameters, so a determinant is the product of those of the items' own "
            "blocks, times that of the sum of what each block leaves"
        )
        return [*steps_to(self.information, "So one item has"), Line("blocks", reason, None, None, self.known)]

    def after(self, start: int = 0) -> Expr:
        values, size = self.information.outcome.values, len(self.space.symbols)
        rows = [values[k + start : k + size] for k in range(start * size, size * size, size)]
        if not self.vectors:
            volume = determinant(rows)
        elif self.information.outcome.conditions or any(map(is_open, values)):
            raise ModelError("with a parameter for each item, the information of one item must have a closed form")
        elif self.vectors.tied:
            volume = _tied_volume(values[0], self.space, self.vectors)
        else:
            volume = _arrow_volume(rows, self.vectors.space.symbols[start:], self.vectors)
        if volume is ZERO:
            raise UndefinedError("the information matrix is singular: the model does not identify these parameters")
        facts.learn(facts.positive(volume))
        return volume


def _arrow_volume(rows: Rows, symbols: Sequence[Symbol], items: Items) -> Expr:
    """The determinant for all the items, from the matrix of one."""
    own = [k for k, symbol in enumerate(symbols) if symbol in items.own]
    shared = [k for k in range(len(symbols)) if k not in own]

    def bordered(down: Sequence[int], across: Sequence[int]) -> Expr:
        with facts.under(items.space.known):
            return determinant([[rows[i][j] for j in (*own, *across)] for i in (*own, *down)])

    if (block := bordered((), ())) is ZERO:
        return ZERO
    complements = [[items.sum(bordered([i], [j]) / block) for j in shared] for i in shared]
    return items.product(block) * determinant(complements)


def _tied_curvature(space: ParameterSpace, items: Items) -> Result:
    """Minus the mean second derivative, in an entry of the parameter, of the logarithm of that entry's own factor."""
    if len(space.symbols) > 1:
        raise ModelError("on a simplex of symbolic size, name one vector of parameters")
    [entry], [part], model = items.own, items.space.model.parts, space.model
    known = facts_at_index(space.known, items.index.expr).merged(items.space.known)
    with facts.under(part.inside(known)):
        curvature = -derivative(log_derivative(part.weight, entry), entry)
    with facts.under(known):
        mean = (
            model.integral(curvature) * model.scale if curvature.free & set(items.space.model.variables) else curvature
        )
    label = Label(
        "−E[∂² log f/∂%s²]", r"-\operatorname{E}\left[\frac{\partial^2 \log f}{\partial {%s}^2}\right]", (entry.expr,)
    )
    return Result([mean], known, label).derived()


def _tied_volume(diagonal: Expr, space: ParameterSpace, items: Items) -> Expr:
    """det(D + c 11') is det D (1 + c Σ 1/D), and where the entries have a fixed total it is det D Σ 1/D."""
    [entry], reciprocals = items.own, items.sum(1 / diagonal)
    if any(condition.signs == NIL for condition in about(space.known, space.symbols)):
        return items.product(diagonal) * reciprocals
    with facts.under(space.model.given):
        common = items.common(space.model)
        whole = items.sum(entry.expr).base
        if not isinstance(whole, Symbol) or statistics_in(common.free) != [whole]:
            raise ModelError("the information of this law of symbolic size has no determinant here: give the size")
        coupling = -derivative(log_derivative(common, whole), whole)
    return items.product(diagonal) * (1 + coupling * reciprocals)


@dataclass(frozen=True)
class _RootOfDeterminant:
    entries: tuple[Expr, ...]
    size: int

    def _of(self, entries: Sequence[Expr]) -> Expr:
        return sqrt(determinant([entries[i : i + self.size] for i in range(0, len(entries), self.size)]))

    def definition(self, at: Mapping[Symbol, Expr]) -> Expr:
        return self._of([substitute(entry, at) for entry in self.entries])

    def value(self, at: Mapping[Symbol, Expr]) -> Expr:
        return self._of([evaluate(substitute(entry, at)) for entry in self.entries])


def jeffreys_prior(model: Law, *params: Any, assume: Any = ()) -> Law:
    """The prior proportional to √det I. It is normalised if it is proper and its mass has a closed form."""
    space = parameter_space(model, params, assume).reduced
    if space.has_columns:
        from bayes_sym.inference.vector_information import vector_jeffreys

        return vector_jeffreys(space)
    minors, size = Minors(space), len(space.symbols)
    exact = deferred(_RootOfDeterminant(minors.information.definitions, size), minors.information.symbols)
    reason = "Jeffreys' prior is the square root of the " + (
        "determinant" if size > 1 or minors.vectors else "information"
    )
    with facts.under(minors.known):
        return space.prior(sqrt(minors.after()), minors.lines, reason, minors.conditions, exact)
