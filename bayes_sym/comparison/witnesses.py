"""Points at which two risks are shown side by side."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.comparison.arguments import equations
from bayes_sym.comparison.counterexamples import positive_at
from bayes_sym.comparison.inequalities import FAILURES
from bayes_sym.comparison.ranges import by_name
from bayes_sym.comparison.vectors import Section
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.results.result import Result
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label
from bayes_sym.results.verdict import Witness
from bayes_sym.vectors.checking import formulas_of
from bayes_sym.vectors.instances import instances
from bayes_sym.vectors.invariants import held, holding

DIGITS = (15, 60)
INSTANCES, SIZES, SCALES = 6, (2, 3, 4, 5), (0, 1, 10, 10**4)


@dataclass(frozen=True)
class Risks(Witness):
    """A `point`, and the risks of the `first` and the `second` rule there."""

    @property
    def first(self) -> Any:
        return self.derived

    @property
    def second(self) -> Any:
        return self.claimed

    @property
    def place(self) -> Label:
        vectors = {k: Label("(%s)", r"\left(%s\right)", (v,)) for k, v in self.point.items() if isinstance(v, list)}
        return equations({**self.point, **vectors}.items())

    def sentence(self, show: Callable[[Any], str]) -> str:
        return f"at {show(self.place)}: the first risk is {show(self.first)}, and the second is {show(self.second)}"


def witness(
    risks: Sequence[Result], parameters: Sequence[Symbol], known: Facts, guide: Expr | None, order: int
) -> Risks | None:
    """A point where the `guide` is positive, and the first risk minus the second has the sign `order`.

    The risks are worked out there from the results themselves, so a witness does not rest on the guide.
    """
    symbols = frozenset[Symbol]().union(*(definition.free for risk in risks for definition in risk.definitions))
    if any(symbol.source.is_Matrix for symbol in symbols):
        return _among_matrices(risks, symbols, parameters, known, order) if guide else None
    with suppress(BayesSymError, *FAILURES):
        section = Section.through(symbols, known)
        scalars = frozenset(section.scalars([s for s in symbols if s in section.first or not isinstance(s, Compound)]))
        with facts.under(section.facts(known)):
            for point in positive_at(section.of(guide), scalars, section.scalars(parameters)) if guide else ():
                with suppress(BayesSymError, *FAILURES):
                    if found := _compared(risks, section.shown(point), order):
                        return found
    return None


def _among_matrices(
    risks: Sequence[Result], symbols: frozenset[Symbol], parameters: Sequence[Symbol], known: Facts, order: int
) -> Risks | None:
    """At small seeded matrices, with the parameters that are columns taken at several scales."""
    symbols = symbols.union(*(condition.expr.free for condition in known.conditions))
    columns = [p for p in parameters if p.source.is_Matrix and p.source.shape[1] == 1 and p in symbols]
    for point in islice(instances(formulas_of(*risks), symbols, known, SIZES), INSTANCES):
        for scale in SCALES if columns else (1,):
            with suppress(BayesSymError, *FAILURES), facts.under(facts.NO_FACTS):
                scaled = point | {p: holding(held(point[p]) * scale) for p in columns}
                if all(facts.decide(at(condition, scaled)) for condition in known.conditions):
                    if found := _compared(risks, {s.source: to_sympy(scaled[s]) for s in by_name(scaled)}, order):
                        return found
    return None


def _compared(risks: Sequence[Result], point: Mapping[Any, Any], order: int) -> Risks | None:
    for digits in DIGITS:
        with facts.under(facts.NO_FACTS):
            values = [_value_at(risk, point, digits) for risk in risks]
        high, low = values[:: order or 1]
        if not order or (low is not sp.oo and high - low > abs(low) / 10 ** (digits - 2)):
            return Risks(point, *values)
    return None


def _value_at(risk: Result, point: Mapping[Any, Any], digits: int) -> Any:
    """A risk at a point: exactly, if that is a rational number."""
    vectors = {marker.source.base for marker in markers_in(risk.symbols)}
    point = {key: value for key, value in point.items() if key in vectors or not isinstance(value, list)}
    if not is_open(risk.outcome.values[0]) and (there := risk.subs(point)).outcome.values[0].number is not None:
        return there.expr
    return risk.evalf(digits, point)
