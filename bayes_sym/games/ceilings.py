"""Whether a rule's risk stays at or below a bound throughout a set of parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, number
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.comparison.arguments import Argued, says
from bayes_sym.comparison.counterexamples import positive_at
from bayes_sym.comparison.inequalities import signs_of
from bayes_sym.comparison.problem import cases
from bayes_sym.comparison.ranges import Point, by_name
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError, ModelError, UndefinedError
from bayes_sym.games.parameters import ParameterSet
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.steps import Label
from bayes_sym.results.verdict import Status, Witness

DIGITS = 15
SLACK = 1e-10  # the relative excess that numerics cannot tell from none
SCANNED = 33
_ORDER: tuple[Status, ...] = ("refuted", "undecided", "supported", "proved")
_EXCESS = Label("R - r", "R - r")


@dataclass(frozen=True)
class Excess(Witness):
    """A `point` at which the rule's risk, `derived`, is above the bound, `claimed`."""

    def sentence(self, show: Callable[[Any], str]) -> str:
        place = ", ".join(show(sp.Eq(*pair, evaluate=False)) for pair in self.point.items())
        return f"at {place} the risk is {show(self.derived)}, which is above {show(self.claimed)}"


def at_most(risk: Result, bound: Expr, parameters: ParameterSet, atoms: Sequence[Expr] = ()) -> Argued:
    """The verdict on "the risk never exceeds the bound". A numerical search looks closely at the `atoms`."""
    found = []
    for verdict in _verdicts(risk, bound, parameters, atoms):
        if verdict.status == "refuted":
            return verdict
        found.append(verdict)
    return min(found, key=lambda verdict: _ORDER.index(verdict.status))


def _verdicts(risk: Result, bound: Expr, parameters: ParameterSet, atoms: Sequence[Expr]) -> Iterator[Argued]:
    for part in parameters.parts:
        fixed = {variable: value for variable, value in part.points if part.is_atom}
        here = risk.with_values(fixed) if fixed else risk
        known = part.inside(parameters.known).merged(here.given)
        yield from _Region(here, bound, parameters, fixed).verdicts(known, atoms)
    for end in parameters.closed_ends:
        with suppress(UndefinedError, ModelError):  # an end at which the model or the loss is undefined is no member
            here = risk.with_values(end)
            yield from _Region(here, bound, parameters, end).verdicts(parameters.known.merged(here.given), ())


@dataclass(frozen=True)
class _Region:
    """A part of the set, on which some parameters are `fixed`."""

    risk: Result
    bound: Expr
    parameters: ParameterSet
    fixed: Point

    def verdicts(self, known: Facts, atoms: Sequence[Expr]) -> Iterator[Argued]:
        for case in cases([self.risk], known):
            if case.values is None:
                yield Argued("undecided", "the risk does not exist throughout the set")
                continue
            with facts.under(case.known):
                verdict = self._judged(ONE if case.values[0] is INFINITY else case.values[0] - self.bound, atoms)
            yield verdict

    def _judged(self, excess: Expr, atoms: Sequence[Expr]) -> Argued:
        if excess is ZERO:
            return Argued("proved", "the risk equals it throughout")
        if not is_open(excess) and not signs_of(excess) & POSITIVE:
            line = says("The excess of the risk over it is never positive", _EXCESS, excess)
            return Argued("proved", "the risk never exceeds it", argument=(line,))
        can_scan = excess.free <= set(self.parameters.variables) and (not excess.free or self.parameters.is_bounded)
        if not (can_scan and is_open(excess)):
            moving = [variable for variable in self.parameters.variables if variable not in self.fixed]
            for point in positive_at(excess, self.risk.symbols | self.bound.free, moving):
                if refuted := self._refuted_at(point, 0):
                    return refuted[0]
        with suppress(BayesSymError):
            if can_scan:
                point = self._highest(atoms) if excess.free else {}
                reason = "numerically, the risk does not exceed it"
                return next(iter(self._refuted_at(point, SLACK, strict=True)), Argued("supported", reason))
        return Argued("undecided", "the risk was not shown to stay below it, and no point was found where it does not")

    def _refuted_at(self, point: Point, slack: float, strict: bool = False) -> list[Argued]:
        try:
            values = [_value(self.risk, point), _value(Result([self.bound], self.parameters.known), point)]
        except BayesSymError:
            if strict:
                raise
            return []
        if slack and values[0] <= values[1] + slack * abs(values[1]):
            return []
        whole = {**{symbol: substitute(value, point) for symbol, value in self.fixed.items()}, **point}
        witness = Excess({symbol.source: textbook(whole[symbol]) for symbol in by_name(whole)}, *values)
        return [Argued("refuted", "the risk exceeds it", witness)]

    def _highest(self, atoms: Sequence[Expr]) -> Point:
        """Where the risk is greatest, by a scan and a search around each of its local maxima."""
        import numpy as np
        from scipy.optimize import minimize_scalar

        from bayes_sym.games.compiled import distinct, real
        from bayes_sym.games.peaks import tops

        [t], (lo, hi) = self.parameters.variables, (real(end) for end in self.parameters.limits[1:] if end)
        count, inset = SCANNED * (1 if is_open(self.risk.outcome.values[0]) else 30), 1e-6 * (hi - lo)
        ts = distinct(
            np.clip(np.r_[np.linspace(lo, hi, count), [real(atom) for atom in atoms]], lo + inset, hi - inset)
        )
        function = self.risk.lambdify(t.source)
        if np.isnan(values := function(ts)).any():
            raise UndefinedError("the risk has no value somewhere")
        best = max(zip(values, ts, strict=True))
        for top in sorted(tops(values), key=lambda index: -values[index])[:SCANNED]:
            if 0 < top < len(ts) - 1 and values[top] > best[0] - np.ptp(values[top - 1 : top + 2]):
                around, options = ts[[top - 1, top + 1]], {"xatol": inset}
                found = minimize_scalar(lambda u: -function(u), bounds=around, method="bounded", options=options)
                best = max(best, (-found.fun, found.x))
        return {t: number(Fraction(best[1]).limit_denominator(round(100 / inset) + 1))}


def _value(result: Result, point: Point) -> Any:
    """Exactly, if it is a rational number."""
    own = {symbol: value for symbol, value in point.items() if symbol in result.symbols}
    if not is_open(result.outcome.values[0]):
        if (value := (there := result.with_values(own)).outcome.values[0]).number is not None or value is INFINITY:
            return there.expr
    return result.number_at(own, DIGITS)
