"""A function to be maximised over some parameters, held as a law that is never normalised."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, Symbol, product
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import is_itemwise, mentions
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.sample_facts import facts_at_entries
from bayes_sym.algebra.signs import NIL, NONZERO, POSITIVE
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, ImpossibleError, ModelError
from bayes_sym.fitting.concavity import is_log_concave
from bayes_sym.fitting.moments import REASON, matched
from bayes_sym.fitting.numeric import located
from bayes_sym.fitting.spikes import refuse_rising_edge
from bayes_sym.inference.likelihood import Likelihood
from bayes_sym.inference.posterior import weighed
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label
from bayes_sym.summaries.heights import Subject
from bayes_sym.summaries.modes import Mode
from bayes_sym.summaries.profiles import is_curved, summit
from bayes_sym.summaries.searches import Point


@dataclass(frozen=True)
class Maximum(Mode):
    """A mode that is located as soon as it is a number, so that one that does not exist is refused at once.

    The function is the product of the densities of the `factors` at data. Concavity is shown once, on their formulas.
    """

    factors: tuple[Law, ...] = ()

    def settle(self, part: Part, search: Point) -> Point:
        if not part.free <= search.keys():
            return search
        if top := self._by_curved_edge(part):
            return top
        edges = (c for each in self.law.parts for c in each.constraints)
        may_bend = len(part.axes) < len(self.law.variables) and any(is_curved(c, self.law.variables) for c in edges)
        is_concave = not may_bend and self._is_concave()
        if self.subject.bounded and not is_concave:
            refuse_rising_edge(part, self.subject)
        return located(part, search, self.subject, is_concave)

    def _by_curved_edge(self, part: Part) -> Point | None:
        """A log-concave function is greatest at its own peak, or else on the curved edge that cuts that off."""
        variables = tuple(axis.variable for axis in part.axes)
        curved = [c for c in part.constraints if is_curved(c, variables)]
        if len(variables) < 2 or len(curved) != 1 or any(axis.discrete for axis in part.axes):
            return None
        [edge], wider = curved, replace(part, constraints=tuple(c for c in part.constraints if c not in curved))
        known = wider.inside(facts.NO_FACTS)
        if edge.signs in (NIL, NONZERO) or known.sign(part.weight) != POSITIVE:
            return None
        with facts.under(known):
            is_plain = all(is_smooth(edge.expr, variable) for variable in variables)
            if not is_plain or not is_log_concave(part.weight, variables, known):
                return None
        with suppress(BayesSymError), trace.attempt():
            top = summit(wider, self.subject, self.settle)
            if (is_inside := facts.decide(at(edge, top))) is not None:
                on_edge = replace(wider, constraints=(*wider.constraints, facts.zero(edge.expr)))
                return top if is_inside else summit(on_edge, self.subject, self.settle)
        return None

    def value(self, values: Mapping[Symbol, Expr]) -> Expr:
        """A search in several parameters of a symbolic sample gives way to a formula from the moment equations."""
        log = trace.current()
        start, known = log.mark(), facts.current()
        found = super().value(values)
        if len(self.factors) != 1 or values or not is_open(found) or not self.factors[0].vectors:
            return found
        if (solution := matched(self.factors[0], self.law)) is None:
            return found
        log.roll_back(start)
        facts.restore(known)
        point, needs = solution
        for need in sorted(needs, key=lambda need: len(need.expr.key)):
            trace.require(*conjuncts(need))
        trace.note("moments", REASON, self.variable.expr, point[self.variable])
        return point[self.variable]

    def _is_concave(self) -> bool:
        if not self.factors or any(len(law.parts) > 1 or law.parts[0].points for law in self.factors[1:]):
            return False
        known = self.law.parts[0].inside(facts.NO_FACTS)
        known = facts.NO_FACTS.given(*(c for c in known.conditions if c.expr.free <= set(self.law.variables)))
        for law in self.factors:
            known = known.merged(law.given)
        weight = product(law.parts[0].weight * law.scale for law in self.factors)
        return len(self.factors[0].parts) == 1 and is_log_concave(weight, self.law.variables, known)


def refuse_ties_to_data(model: Law, parameters: Sequence[Symbol], assume: Any, *others: Law) -> None:
    """Refuse a fact between a parameter and the observation, unless the laws imply it."""
    if not inputs.listed_facts(assume):
        return
    stated, implied = inputs.with_assumptions(model.stated, assume), inputs.facts_of(model, *others)
    ties = [c for c in about(stated, parameters) if mentions(c.expr, model.variables)]
    known = implied.given(*(c for c in stated.conditions if c not in ties))
    with facts.under(facts_at_entries(known, (tie.expr for tie in ties))):
        for tie in (tie for tie in ties if not facts.decide(tie)):
            raise ModelError(f"the fact {inputs.shown(tie)} ties a parameter to the observation: put in its value")


def surface_of(flat: Law, found: Likelihood, subject: Subject) -> Law:
    """A likelihood over its parameters' range, which is the support of the law `flat`."""
    parameters = flat.variables
    bounds = (c for c in about(found.known, parameters) if is_itemwise(c) and c.signs != NONZERO)
    ranges = found.known.without(*parameters).given(*bounds)
    [part], stated = weighed(flat, replace(found, known=ranges))
    if part.weight.number == 0:
        names = ", ".join(str(each.source) for each in parameters)
        raise ImpossibleError(f"the data are impossible: no value of {names} in its range can give them")
    name = Label(f"{subject.letter}(%s)", f"{subject.letter}(%s)", ([each.expr for each in parameters],))
    cuts = tuple(c for c in part.constraints if c in found.constraints and not is_itemwise(c))
    opening = Line("likelihood", f"The {subject.noun} is", name, part.weight, part.inside(stated), cuts)
    return Law(parameters, (part,), stated, Mass.AS_WRITTEN, observed=found.observed, preface=(opening,))


def coordinate(surface: Law, variable: Symbol, subject: Subject, factors: Sequence[Law] = ()) -> Expr:
    """The definition of one coordinate of the highest point."""
    return deferred(Maximum(surface, variable, subject, tuple(factors)), surface.free)


def estimate(surface: Law, names: Sequence[Expr], definitions: Sequence[Expr], known: Facts | None = None) -> Result:
    """The estimates of some parameters as a result, not yet worked out: a column, for several."""
    text, latex = (", ".join([hat] * len(names)) for hat in ("%s\N{COMBINING CIRCUMFLEX ACCENT}", r"\hat{%s}"))
    if len(names) > 1:
        text, latex = f"({text})", f"({latex})"
    shape = (len(names), 1) if len(names) > 1 else None
    given = (known or surface.stated).without(*surface.variables)
    return Result(definitions, given, Label(text, latex, tuple(names)), surface.preface, shape, surface.observed)
