"""Greatest entropy where the constraints are step functions that fix the probability of each cell, as quantiles do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.systems import solve_system
from bayes_sym.engine.derivation import Outcome, derive
from bayes_sym.engine.regions import project
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import UndefinedError
from bayes_sym.laws.law import Law, Mass, live
from bayes_sym.laws.parts import Part
from bayes_sym.priors.functions import NO_PRIOR, by_regime, dot, regimes
from bayes_sym.results import inputs
from bayes_sym.summaries.support import limits_of

Cells = dict[tuple[Expr, ...], list[Part]]


def by_cells(measure: Law, wanted: Sequence[tuple[Expr, Expr]]) -> Law | None:
    """The base, scaled on each cell to the probability that the constraints leave it. None if they leave a choice."""
    cells = _cells(measure, [function for function, _ in wanted])
    if cells is None or len(cells) > len(wanted) + 1:
        return None
    unknowns = [dummy("p", real=True) for _ in cells]
    chances = [unknown.expr for unknown in unknowns]
    system = [dot(chances, (values[k] for values in cells)) - mean for k, (_, mean) in enumerate(wanted)]
    found = next((values for values, _ in solve_system([add(chances) - 1, *system], unknowns)), None)
    if found is None or any(facts.is_negative(chance) for chance in found.values()):
        raise UndefinedError(f"{NO_PRIOR}: the constraints contradict each other, or ask for a negative probability")
    if len(found) < len(unknowns):
        return None
    stated = measure.stated.given(*(facts.positive(p) for p in found.values() if p.free))
    with facts.under(stated):
        pairs = zip(cells.values(), unknowns, strict=True)
        parts = [part.scaled(scale) for cell, p in pairs for scale in [_scale(cell, found[p])] for part in cell]
        reason = "They fix the probability of each cell, and within a cell the entropy is greatest for the base itself"
        lines = (Line("cells", reason, None, None, stated),) if wanted else ()
        law = Law(measure.variables, live(parts, NO_PRIOR), stated, Mass.ONE, preface=lines)
        return _joined(law, measure) if len(law.parts) == len(parts) else law


def _cells(measure: Law, functions: Sequence[Expr]) -> Cells | None:
    """The pieces of the base that have mass, by the values of the functions, if those are constant on each."""
    cells: Cells = {}
    for whole in measure.parts:
        with facts.under(whole.inside(facts.current())):
            pieces = list(regimes([substitute(f, dict(whole.points)) for f in functions], measure.variables))
        for region, values in pieces:
            region = tuple(c for c in region if c.signs != NONZERO or any(axis.discrete for axis in whole.axes))
            if any(not value.free.isdisjoint(measure.variables) for value in values):
                return None
            part = whole.times(ONE, region)
            if _mass([part]) is not ZERO:
                cells.setdefault(tuple(values), []).append(part)
    return cells


def _mass(parts: Sequence[Part]) -> Expr | None:
    """None if it is infinite. A mass that is finite only under conditions stays as its definition."""
    definition = add(part.integral() for part in parts)
    try:
        outcome = derive([definition], facts.current())
    except UndefinedError:
        return None
    return definition if outcome.conditions else outcome.values[0]


def _scale(cell: Sequence[Part], chance: Expr) -> Expr:
    if chance is ZERO:
        return ZERO
    if (mass := _mass(cell)) is None:
        where = " and ".join(map(inputs.shown, cell[0].constraints))
        raise UndefinedError(
            f"{NO_PRIOR}: the base has infinite mass{' where ' * bool(where)}{where}, so the entropy has no bound. "
            "Give a bounded domain, a proper base, or a constraint on a moment"
        )
    return chance / mass


def _joined(law: Law, measure: Law) -> Law:
    """The law as one part with a weight by cases, if the base is one part. Intervals are put in order."""
    [whole, *others], variable = measure.parts, measure.variables[0]
    if others or not whole.axes:
        return law
    ends = {part: limits_of(part).hi for part in law.parts}

    def below(end: Expr | None) -> tuple[Condition, ...]:
        return () if end is None else (facts.positive(end + int(whole.axes[0].discrete) - variable.expr),)

    def rank(part: Part) -> int:
        own = ends[part]
        return sum(end is not None and (own is None or facts.is_positive(own - end)) for end in ends.values())

    ordered = sorted(law.parts, key=rank)
    is_bent = any(variable in c.expr.free for part in ordered for c in project(part.axes, part.constraints)[1])
    is_chain = not is_bent and list(map(rank, ordered)) == list(range(len(ordered)))
    regions = [below(ends[part]) if is_chain else part.constraints for part in ordered]
    with facts.under(whole.inside(facts.current())):
        weight = by_regime([(region, part.weight) for region, part in zip(regions, ordered, strict=True)])
    joined = replace(law, parts=(replace(whole, weight=weight),))
    if not is_open(weight):
        joined.outcome = Outcome((weight,), (), (), joined.given)
    return joined
