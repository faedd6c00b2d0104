"""A function to be maximised over some parameters, held as a law that is never normalised."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, Symbol, product
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import is_itemwise
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import UndefinedError
from bayes_sym.fitting.concavity import is_log_concave
from bayes_sym.fitting.moments import REASON, matched
from bayes_sym.fitting.numeric import located
from bayes_sym.inference.likelihood import Likelihood
from bayes_sym.inference.posterior import weighed
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import Part
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.summaries.heights import Subject
from bayes_sym.summaries.modes import Mode
from bayes_sym.summaries.profiles import Point


@dataclass(frozen=True)
class Maximum(Mode):
    """A mode that is located as soon as it is a number, so that one that does not exist is refused at once.

    The function is the product of the densities of the `factors` at data. Concavity is shown once, on their formulas.
    """

    factors: tuple[Law, ...] = ()

    def settle(self, part: Part, search: Point) -> Point:
        return located(part, search, self.subject, self._is_concave()) if part.free <= search.keys() else search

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


def surface_of(flat: Law, found: Likelihood, subject: Subject) -> Law:
    """A likelihood over its parameters' range, which is the support of the law `flat`."""
    parameters = flat.variables
    bounds = (c for c in about(found.known, parameters) if is_itemwise(c) and c.signs != NONZERO)
    ranges = found.known.without(*parameters).given(*bounds)
    [part], stated = weighed(flat, replace(found, known=ranges))
    if part.weight.number == 0:
        names = ", ".join(str(each.source) for each in parameters)
        raise UndefinedError(f"the data are impossible: no value of {names} in its range can give them")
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
