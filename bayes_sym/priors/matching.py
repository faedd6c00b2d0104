"""Hyperparameters at which some formulas take given values: in closed form, or else by Newton's method."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

import sympy as sp

from bayes_sym import numerics
from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol, number
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import ANY
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.systems import Solved, solve_system
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.laws.validation import differs
from bayes_sym.numerics.systems import System
from bayes_sym.priors.functions import NO_PRIOR
from bayes_sym.priors.newton import gaps_of
from bayes_sym.results import inputs
from bayes_sym.results.setting import at, described
from bayes_sym.results.steps import Label

MOST_UNKNOWNS = 4  # of a numerical search
GRID = (0, 2, -2, 4, -4, 7, -7)  # of starting values, on a logarithmic scale
MOST_GRID_POINTS = 200
STARTS = 4
STRIDE = 3
STEPS = 30
SAME_ROOT = 1e-6
SMALL_DENOMINATOR = 1000

Solution = dict[Symbol, Expr]
Guess = Callable[[], Solution]  # rough values of the unknowns, or none


class Target(NamedTuple):
    """A `formula` that must equal `value`, where its `conditions` hold. Their `kind` is their range."""

    label: Label | None
    formula: Expr
    value: Expr
    kind: str  # "real", "positive" or "probability"
    conditions: tuple[Condition, ...]
    lines: tuple[Line, ...]

    @property
    def gap(self) -> Expr:
        return self.formula - self.value

    @property
    def straightened(self) -> sp.Expr:
        """The gap on a scale on which it is nearer to linear."""
        formula, value = to_sympy(self.formula), to_sympy(self.value)
        if self.kind == "real":
            return (formula - value) / (1 + abs(value))
        odds = (1 - value) / (1 - formula) if self.kind == "probability" else 1
        return sp.log(formula / value * odds)


def matching(
    targets: Sequence[Target], unknowns: Sequence[Symbol], known: Facts, guess: Guess
) -> list[tuple[Solution, Facts]]:
    """The solutions at which the facts hold, each with the facts and with what it needs of other symbols."""
    ranges = [*known.conditions, *(Condition(s.expr, s.signs) for s in unknowns if s.signs != ANY)]
    outside, found, rejected = known.without(*unknowns), list[tuple[Solution, Facts]](), []
    for values, needs in _candidates(targets, unknowns, known, guess):
        with facts.under(outside):
            conditions = {at(condition, values): condition for condition in ranges} | {need: need for need in needs}
            if broken := [conditions[there] for there in conditions if facts.decide(there) is False]:
                rejected.append(f"{described(values, unknowns)} breaks {inputs.shown(broken[0])}")
            elif any(known.is_integer(s.expr) and not facts.is_integer(value) for s, value in values.items()):
                rejected.append(f"{described(values, unknowns)} is not in whole numbers")
            elif len(targets) > len(unknowns) and any(
                differs(substitute(t.gap, values), ZERO, outside) for t in targets
            ):
                rejected.append(f"{described(values, unknowns)} meets only some of them")
            elif values not in [each for each, _ in found]:
                found.append((values, outside.given(*simplified(list(conditions), outside))))
    if not found:
        reason = f": {rejected[0]}" if rejected else ""
        raise UndefinedError(f"{NO_PRIOR}: no member of the family has these properties{reason}")
    return found


def exactly(targets: Sequence[Target], unknowns: Sequence[Symbol], known: Facts) -> list[Solved] | None:
    """The solutions, if they have a closed form."""
    gaps = [target.gap for target in targets]
    if any(is_open(gap) or kinks(gap, *unknowns) for gap in gaps):
        return None
    try:
        with facts.under(known):
            return list(solve_system(gaps, unknowns))
    except UnsolvedError:
        return None


def _candidates(targets: Sequence[Target], unknowns: Sequence[Symbol], known: Facts, guess: Guess) -> list[Solved]:
    """The solutions of the first equations that fix every unknown."""
    unsolved = []
    for chosen in combinations(targets, len(unknowns)):
        if (solutions := exactly(chosen, unknowns, known)) is None:
            unsolved.append(chosen)
        elif all(len(values) == len(unknowns) for values, _ in solutions):
            return [({s: values[s] for s in unknowns}, needs) for values, needs in solutions]
    if not unsolved:
        raise ModelError("these properties do not fix every unknown: give others, or name fewer with solve_for=")
    return [(values, ()) for values in _numerically(unsolved[0], unknowns, known, guess)]


def _numerically(targets: Sequence[Target], unknowns: Sequence[Symbol], known: Facts, guess: Guess) -> list[Solution]:
    """The roots that Newton's method reaches from a guess and from the best points of a grid."""
    if missing := frozenset[Symbol]().union(*(target.gap.free for target in targets)).difference(unknowns):
        names = ", ".join(sorted(str(symbol.source) for symbol in missing))
        raise ModelError(f"the hyperparameters have no closed form, so they need numbers for {names}")
    if len(unknowns) > MOST_UNKNOWNS:
        raise ModelError(f"at most {MOST_UNKNOWNS} hyperparameters are found numerically")
    free = [sp.Dummy("u", real=True) for _ in unknowns]
    charts = [_onto_range(u, symbol, known) for symbol, u in zip(unknowns, free, strict=True)]
    maps = {symbol.source: forth for symbol, (forth, _) in zip(unknowns, charts, strict=True)}
    inside = gaps_of([c for c in known.conditions if c.expr.free and c.expr.free.issubset(unknowns)])
    gaps = [target.straightened for target in targets]
    rough = System([gap.xreplace(maps) for gap in gaps], free, [gap.xreplace(maps) for gap in inside])
    reached: list[list[sp.Rational]] = []
    with suppress(NumericalError):
        guessed = {symbol.source: to_sympy(value) for symbol, value in guess().items()}
        if guessed and rough.search([sp.Rational(numerics.evaluate(u, 8, guessed)) for _, u in charts], STRIDE, STEPS):
            reached.append(rough.point)
    # Quantiles alone pin down the usual families. With a moment among them, two members often fit.
    if not reached or any(target.kind != "probability" for target in targets):
        steps = map(sp.Integer, GRID[: int(MOST_GRID_POINTS ** (1 / len(free)))])
        for start in sorted(product(steps, repeat=len(free)), key=rough.misfit)[:STARTS]:
            if rough.search(start, STRIDE, STEPS) and all(_distance(rough.point, each) > SAME_ROOT for each in reached):
                reached.append(rough.point)
    roots = []
    for point in reached:
        there = [
            sp.Rational(numerics.evaluate(each, 15, dict(zip(free, point, strict=True)))) for each in maps.values()
        ]
        with suppress(NumericalError):
            if (system := System(gaps, list(maps), inside)).search(there):
                roots.append(_exact_if_simple(targets, unknowns, system))
    if not roots:
        raise NumericalError("no member of the family was found that has these properties: there may be none")
    return roots


def _distance(first: Sequence[sp.Rational], second: Sequence[sp.Rational]) -> float:
    return float(sum(abs(x - y) for x, y in zip(first, second, strict=True)))


def _onto_range(u: sp.Symbol, unknown: Symbol, known: Facts) -> tuple[sp.Expr, sp.Expr]:
    """A map from the line onto an unknown's own range, in which steps are relative ones; and its inverse."""
    own = [
        c for c in (*known.conditions, Condition(unknown.expr, known.sign(unknown.expr))) if c.expr.free == {unknown}
    ]
    [(_, lo, hi)], _ = project([Axis(unknown)], [c for c in own if c.signs != ANY])
    t, low, high = unknown.source, lo and to_sympy(lo), hi and to_sympy(hi)
    if low is not None and high is not None:
        return low + (high - low) / (1 + sp.exp(-u)), sp.log((t - low) / (high - t))
    if low is not None:
        return low + sp.exp(u), sp.log(t - low)
    return (sp.sinh(u), sp.asinh(t)) if high is None else (high - sp.exp(u), sp.log(high - t))


def _exact_if_simple(targets: Sequence[Target], unknowns: Sequence[Symbol], system: System) -> Solution:
    """The root, in small fractions if those meet the equations exactly."""
    near = [Fraction(x.p, x.q).limit_denominator(SMALL_DENOMINATOR) for x in system.point]
    values = dict(zip(unknowns, map(number, near), strict=True))
    with suppress(PoleError, NotRealError):
        if _distance(system.point, near) < SAME_ROOT and all(substitute(t.gap, values) is ZERO for t in targets):
            return values
    return dict(zip(unknowns, map(from_sympy, system.root()), strict=True))
