"""What a numerical search found, as laws and results that every other question accepts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import INEXACT, ONE, ZERO, Expr, Symbol, number
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.piecewise import indicator, when
from bayes_sym.algebra.tidy import textbook
from bayes_sym.games.compiled import Array
from bayes_sym.games.game import Steps
from bayes_sym.games.observations import Panels, Points
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label, formula

DENOMINATOR = 200  # of the fractions that a number may turn out to be
LARGE = 10**6  # a coefficient that is no better than a decimal


def snapped(values: Array, tolerance: Array) -> Array:
    """Each value, or the small fraction that is within the tolerance of it."""
    near = np.reshape([float(Fraction(v).limit_denominator(DENOMINATOR)) for v in values.ravel()], values.shape)
    return np.where(np.abs(near - values) <= tolerance, near, values)


def exact(value: float | Fraction) -> Expr:
    """A fraction as it is; a double as the small fraction or short decimal that it rounds, or else as a decimal."""
    if isinstance(value, Fraction):
        return number(value)
    for near in (Fraction(value).limit_denominator(10 * DENOMINATOR), Fraction(f"{value:.9g}")):
        if abs(near - value) <= 1e-15 * abs(value):
            return number(near)
    return INEXACT.expr * Fraction(value)


def chances(values: Sequence[Any]) -> list[Expr]:
    """Exact numbers that sum to 1."""
    if add(found := [exact(value) for value in values]) is ONE:
        return found
    total = sum(map(Fraction, values))
    return [INEXACT.expr * (Fraction(value) / total) for value in values]


def rounded(value: Any, digits: int = 7) -> Any:
    """A number as it is shown: a long one as a short decimal."""
    value = sp.sympify(value)
    return (
        sp.Float(value, digits)
        if value.is_Float or (value.is_Rational and not value.is_Integer and value.q > DENOMINATOR)
        else value
    )


class FiniteLaw(Law):
    """A law on finitely many numbers, shown as a table of them."""

    @staticmethod
    def of(variable: Symbol, atoms: Sequence[Expr], weights: Sequence[Expr], known: Facts) -> FiniteLaw:
        parts = (Part(weight, points=((variable, atom),)) for atom, weight in zip(atoms, weights, strict=True))
        return FiniteLaw((variable,), tuple(part for part in parts if part.weight is not ZERO), known, Mass.ONE)

    def _answer(self, as_latex: bool) -> str:
        pairs = (": ".join(formula(rounded(each), as_latex) for each in pair) for pair in self.weights.items())
        name = formula(self.variables[0].source, as_latex)
        return name + (r" \sim \{%s\}" % r",\ ".join(pairs) if as_latex else f" ~ {{{', '.join(pairs)}}}")


def _scaled_down(total: sp.Expr) -> sp.Expr:
    size = max(abs(term.as_coeff_Mul()[0]) for term in total.args)
    if size < LARGE:
        return total
    return sp.Mul(sp.Float(size), sp.Add(*(term / sp.Float(size) for term in total.args)), evaluate=False)


class DecimalRule(Result):
    """A rule whose formula shows decimals where the normal form has cleared them into huge integers."""

    @cached_property
    def expr(self) -> Any:
        with facts.under(self.final.known):
            shown = textbook(self.final.values[0]).replace(lambda node: node.is_Add, _scaled_down)
        shown = shown.replace(lambda node: node.is_Pow, lambda node: sp.Pow(*node.args))
        return shown.replace(lambda node: node.is_Mul, lambda node: sp.Mul(*node.args))


def _stepped(x: Symbol, edges: Sequence[Expr], values: Sequence[Expr]) -> Expr:
    """A balanced tree of choices, so that a long table is not deep."""
    if not edges:
        return values[0]
    k = len(edges) // 2
    below, above = _stepped(x, edges[:k], values[: k + 1]), _stepped(x, edges[k + 1 :], values[k + 1 :])
    return when(facts.nonnegative(edges[k] - x.expr), below, above)


def _tabulated(
    model: Law, observation: Points | Panels, edges: Array, values: Sequence[Expr]
) -> tuple[Expr, list[tuple[Any, Any]]]:
    """The function of the observation that has these values between the edges, and its cases in SymPy."""
    if isinstance(observation, Points) and len(model.variables) > 1:
        rows = [dict(zip(model.variables, map(exact, row), strict=True)) for row in observation.rows]
        values = [values[cell] for cell in np.searchsorted(edges, np.arange(len(rows)))]
        hits = (indicator(facts.zero(v.expr - value) for v, value in row.items()) for row in rows)
        function = values[-1] + add(hit * (value - values[-1]) for hit, value in zip(hits, values, strict=True))
        tests = [sp.And(*(sp.Eq(v.source, textbook(value)) for v, value in row.items())) for row in rows[:-1]]
    else:
        [x] = model.variables
        places = [
            exact(e) for e in (observation.rows[edges.astype(int), 0] if isinstance(observation, Points) else edges)
        ]
        function = _stepped(x, places, values)
        tests = [sp.Le(x.source, textbook(place), evaluate=False) for place in places]
    return function, list(zip(map(textbook, values), [*tests, sp.true], strict=True))


def rule_of(model: Law, observation: Points | Panels, d: Symbol, steps: Steps, named: Mapping[float, Expr]) -> Result:
    """A result in the observation or, if the rule randomises, a law of the decision. `named` are exact decisions."""
    observed = frozenset(model.variables)
    known = model.given.without(*model.free)
    with facts.under(facts.NO_FACTS):
        decisions = {value: named.get(value) or exact(value) for value in np.unique(steps.decisions)}
        if (steps.shares.max(axis=1) == 1).all():
            taken = steps.decisions[np.arange(len(steps.shares)), steps.shares.argmax(axis=1)]
            function, cases = _tabulated(model, observation, steps.edges, [decisions[value] for value in taken])
            label = Label("δ(%s)", r"\delta(%s)", ([variable.expr for variable in model.variables],))
            rule = Result([function], known, label, observed=observed)
            rule.expr = sp.Piecewise(*cases, evaluate=False) if len(cases) > 1 else cases[0][0]
            return rule
        shares, parts = [chances(row) for row in steps.shares], []
        for value, decision in decisions.items():
            column = [
                add(s for s, e in zip(*row, strict=True) if e == value)
                for row in zip(shares, steps.decisions, strict=True)
            ]
            parts.append(Part(_tabulated(model, observation, steps.edges, column)[0], points=((d, decision),)))
    return FiniteLaw((d,), tuple(p for p in parts if p.weight is not ZERO), known, Mass.ONE, observed=observed)
