"""A decision problem: its parameter space, and the risks of rules over the whole of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import ZERO, Expr, Oriented, PoleError, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import markers_in, mentions
from bayes_sym.algebra.piecewise import Choice, condition_of, conjuncts, kinks, tests
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.algebra.statistics import Statistic
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.comparison.ranges import by_name, listed, span
from bayes_sym.decisions.loss import Loss, loss_of
from bayes_sym.decisions.risk import incurred, risk, rule_of
from bayes_sym.engine.derivation import derive
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law, Mass, law_of
from bayes_sym.laws.operations import about
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.vectors.invariants import held
from bayes_sym.vectors.result import MatrixResult, of_matrix

MOST_SPLITS = 3
MOST_SMALL_SIZES = 4


@dataclass(frozen=True)
class Problem:
    """The `parameters` range over all that the `known` facts allow. Every other symbol is a known constant."""

    model: Law
    loss: Loss
    known: Facts
    parameters: tuple[Symbol, ...]
    restrictions: tuple[Condition, ...] = ()  # on the decisions

    def given(self, *conditions: Condition) -> Problem:
        return replace(self, known=self.known.given(*conditions))

    @property
    def on_data(self) -> Facts:
        """The facts about the parameters and the observation together."""
        return self.known.merged(self.model.given)

    def risk(self, estimator: Any) -> Result:
        return risk(self.model, estimator, self.loss, self.known.conditions)

    def rule(self, estimator: Any) -> dict[Symbol, Expr]:
        with facts.under(self.on_data):
            return rule_of(estimator, self.loss)

    def keyed(self, entries: Sequence[Expr]) -> dict[Any, Expr]:
        """The estimator that has these entries."""
        return dict(zip(self.loss.decisions, entries, strict=True))

    def entries(self, estimator: Result) -> list[Expr]:
        """What a derived rule decides."""
        if isinstance(estimator, MatrixResult):
            return list(self.rule(estimator).values())
        return list(estimator.first_outcome.values)

    def as_result(self, entries: Sequence[Expr], known: Facts, label: Label) -> Result:
        """A rule, from its entries."""
        observed = frozenset(self.model.variables)
        if len(entries) == 1 and self.loss.decisions[0].is_Matrix:
            found = of_matrix(held(entries[0]), known)
            found.label, found.observed = label, observed
            return found
        return Result(entries, known, label, (), (len(entries), 1) if len(entries) > 1 else None, observed)

    def incurred(self, estimator: Any) -> Expr:
        with facts.under(self.on_data):
            return incurred(self.loss, estimator)

    def label(self, text: str, latex: str) -> Label:
        """The name of a function of the parameters."""
        return Label(f"{text}(%s)", f"{latex}(%s)", ([parameter.expr for parameter in self.parameters],))

    def is_free_of_data(self, expr: Expr) -> bool:
        return not mentions(expr, self.model.variables)

    def is_constant(self, expr: Expr) -> bool:
        return not mentions(expr, self.parameters)


def problem_of(model: Any, loss: Any, estimators: Iterable[Any], parameters: Any, assume: Any) -> Problem:
    """Unless they are named, the parameters are the symbols that the model and the loss share, and no rule uses."""
    model = law_of(model, "the model")
    loss = loss_of(loss, None, model)
    known = inputs.with_assumptions(model.stated, [*loss.assumed, *inputs.listed_facts(assume)])
    known = known.without(*_indexed_entries(known, model))
    known, restrictions = known.without(*model.variables, *loss.symbols), tuple(about(known, loss.symbols))
    used = {name for estimator in estimators for name in _names(estimator)}
    own = [s for s in by_name(model.free) if not isinstance(s, Statistic)]
    if parameters is None:
        estimated = [s for s in own if _name(s.source) in _names(loss.expr)] or own
        candidates = [s for s in estimated if not known.is_integer(s.expr)] or estimated
        chosen = [s for s in candidates if _name(s.source) not in used] or candidates
    else:
        named = {_name(getattr(each, "source", each)) for each in _listed(parameters)}
        chosen = [s for s in own if _name(s.source) in named or str(s.source) in named]
        if strangers := named - {_name(s.source) for s in chosen}:
            raise ModelError(f"{min(strangers)} is not a parameter of the model")
    if not chosen:
        raise ModelError("the model has no parameter, so there is nothing to estimate")
    if seen := [s for s in by_name(chosen) if _name(s.source) in used]:
        raise ModelError(f"the estimator mentions the parameter {seen[0].source}, which is not observed")
    return Problem(model, loss, known.given(*_validity(model, known)), tuple(by_name(chosen)), restrictions)


def require_named_decisions(loss: Loss, assume: Any, *sources: Any) -> None:
    """A loss by name has a decision of its own, which a fact about the user's d would not reach."""
    hidden = {decision.name for decision in loss.decisions if isinstance(decision, sp.Dummy)}
    stated = hidden.intersection(name for fact in inputs.listed_facts(assume) for name in _names(fact))
    variables = (v.expr for source in sources if isinstance(source, Law) for v in source.variables)
    if strangers := stated and stated - _names([loss.expr, *sources, *variables]):
        name = min(strangers)
        raise ModelError(
            f"a fact mentions {name}, which is not this loss's decision: state it of loss.decisions[0], "
            f"or write the loss as bs.Loss(formula, {name})"
        )


def constants_beyond(problem: Problem, estimator: Any) -> list[Symbol]:
    """The real symbols of the model, other than its parameters, that an estimator does not use."""
    free, used = problem.model.free.difference(problem.parameters), _names(estimator)
    real = (s for s in by_name(free) if s.source.is_Symbol and not problem.known.is_integer(s.expr))
    return [s for s in real if _name(s.source) not in used]


def privilege(problem: Problem, rival: Any, estimator: Any) -> str:
    """The words for the constants that a rival needs to know, and the estimator does not."""
    spared = constants_beyond(problem, rival)
    needed = [str(s.source) for s in constants_beyond(problem, estimator) if s not in spared]
    return f", if {' and '.join(needed)} {'is' if len(needed) == 1 else 'are'} known" if needed else ""


def _indexed_entries(known: Facts, model: Law) -> list[Symbol]:
    """The symbols such as t[i] among the facts. What is said of them is also held of every entry, which is enough."""
    markers = markers_in(model.free)
    places = ((s, marker.position_of(s)) for c in known.conditions for s in c.expr.free for marker in markers)
    return [s for s, place in places if place and isinstance(place.base, Symbol) and place.base not in model.free]


def symbols_in(value: Any, what: str) -> list[Symbol]:
    """A symbol, or a list of them."""
    return [inputs.variable(each, what) for each in _listed(value)]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _name(source: Any) -> str:
    return str(source.base if isinstance(source, sp.Indexed) else source)


def _names(item: Any) -> set[str]:
    """The names of the symbols in an estimator or a formula. An entry of a vector has the name of the vector."""
    if isinstance(item, Mapping | list | tuple):
        return {name for entry in (item.values() if isinstance(item, Mapping) else item) for name in _names(entry)}
    if isinstance(item, Expr):
        return {_name(symbol.source) for symbol in item.free}
    if isinstance(item, Result):
        free = item.free if isinstance(item, Law) else {s for value in item.outcome.values for s in value.free}
        return {_name(symbol.source) for symbol in free}
    return set(map(_name, getattr(item, "free_symbols", ())))


def _validity(model: Law, known: Facts) -> list[Condition]:
    """What a raw density needs of its symbols, to be real and to have a finite mass."""
    if model.mass is Mass.ONE:
        return []
    with facts.under(known.merged(model.given)):
        needs = (c for part in model.parts for s in by_name(model.free) for c in positive_parts(part.weight, s, True))
        found = [c for c in needs if not mentions(c.expr, model.variables) and facts.decide(c) is None]
    with suppress(UndefinedError), facts.under(known.given(*found)):
        found += derive([model.integral() * model.scale], facts.current()).conditions
    return found


class Case(NamedTuple):
    """Where the `known` facts hold, some risks have these `values`. They are None if one does not exist there."""

    known: Facts
    values: tuple[Expr, ...] | None


def complement(conditions: Sequence[Condition], known: Facts) -> Iterator[Facts]:
    """The rest of a region, beside the part where all the conditions hold."""
    for condition in conditions:
        with facts.under(known):
            if not facts.decide(condition):
                yield known.given(~condition)
            if facts.decide(condition) is False:
                return
        known = known.given(condition)


def alternatives(known: Facts) -> list[Facts]:
    """The facts in parts, one for each side of every "or" and of every absolute value among them."""
    for condition in known.conditions:
        bars = [tests(kink)[0] for kink in kinks(condition.expr) if isinstance(kink, Oriented)]
        for test in [*bars, *map(condition_of, polynomial.calls_in(condition.expr, Choice))][-1:]:
            rest = Facts((), known.integers, known.ranged).given(*(c for c in known.conditions if c != condition))
            parts = []
            for side in (test, ~test):
                with facts.under(rest):
                    if facts.decide(side) is False:
                        continue
                    facts.learn(side)
                    needs = conjuncts(Condition(refine(condition.expr), condition.signs))
                    if not any(need.expr is ZERO for need in needs):
                        parts += alternatives(facts.current().given(*needs))
            return parts
    return [known]


def cases(risks: Sequence[Result], known: Facts) -> list[Case]:
    """Risks throughout a region. Where the conditions of a formula fail they are derived again, and are often ∞."""
    return [case for part in alternatives(known) for case in _cases(risks, part, part is not known, MOST_SPLITS)]


def _cases(risks: Sequence[Result], known: Facts, afresh: bool, room: int) -> Iterator[Case]:
    try:
        outcomes = [(under_facts(each, known) if afresh else each).outcome for each in risks]
    except UndefinedError:
        yield Case(known, None)
        return
    conditions = list(dict.fromkeys(condition for outcome in outcomes for condition in outcome.conditions))
    if conditions and not room:
        yield Case(known, tuple(each.definitions[0] for each in risks))
        return
    inside = known
    for condition in conditions:
        with facts.under(inside):
            if facts.decide(condition) is False:
                break
        inside = inside.given(condition)
    else:
        yield Case(inside, tuple(outcome.values[0] for outcome in outcomes))
    for rest in complement(conditions, known):
        for part in _value_by_value(rest, conditions):
            yield from _cases(risks, part, True, room - 1)


def under_facts(risk: Result, known: Facts) -> Result:
    """The same question under more facts. Where those fix a sample's size, its statistics follow."""
    with facts.under(known):
        fixed = dict(filter(None, (linear_solution(c.expr) for c in known.conditions if c.signs == NIL)))
        sizes = {symbol: value for symbol, value in fixed.items() if value.integer is not None}
        try:
            return Result([substitute(each, completed(sizes, each.free)) for each in risk.definitions], known)
        except (PoleError, NotRealError) as error:
            raise UndefinedError(f"the risk has no value there: {error}") from None


def _value_by_value(known: Facts, conditions: Sequence[Condition]) -> list[Facts]:
    """A region in parts, if it leaves a size only a few values. At one of them a formula may be exceptional."""
    for symbol in by_name({s for condition in conditions for s in condition.expr.free if known.is_integer(s.expr)}):
        with facts.under(known):
            if (values := listed(span(symbol))) and len(values) <= MOST_SMALL_SIZES:
                equations = (facts.zero(symbol.expr - value) for value in values)
                return [known.given(each) for each in equations if facts.decide(each) is not False]
    return [known]
