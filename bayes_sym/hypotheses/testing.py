"""The Bayes test under a0-a1 loss, with its rejection region and its error probabilities."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import kinks, when
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.engine.derivation import Outcome
from bayes_sym.engine.trace import Line
from bayes_sym.hypotheses.chances import Chances
from bayes_sym.hypotheses.factor import BayesFactor
from bayes_sym.hypotheses.factors import bayes_factor
from bayes_sym.hypotheses.question import Question
from bayes_sym.hypotheses.sums import summed
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.filling import is_sequence, name_of
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, closure
from bayes_sym.results.steps import Label, formula
from bayes_sym.sealing import cases

_LABEL = Label("φ", r"\varphi")


def bayes_test(
    model: Law, prior: Law, null: Any, a0: Any = 1, a1: Any = 1, data: Any = None, assume: Any = ()
) -> Test | Decisions:
    """The rule that is 1 where it accepts the event `null`, and 0 where it rejects it.

    A false rejection costs `a0` and a false acceptance `a1`, so it accepts when P(null | x) > a1/(a0 + a1).
    With `data`, a null about any item, such as t[i] <= 2, has a column of decisions.
    """
    question = Question.read(model, prior, null, a0, a1, data, assume)
    if question.probability.shape is None:
        return Test(question).derived()
    return Decisions(question, question.probability, {})


def _is_constant(key: Any, value: Any, observed: set[str]) -> bool:
    return isinstance(key, str | sp.Symbol) and name_of(key) not in observed and not is_sequence(value)


def _is_generic(condition: Condition, observed: frozenset[Symbol]) -> bool:
    """Whether it only keeps a smooth function of the data from zero."""
    expr = condition.expr
    if expr.free.isdisjoint(observed) or any(map(kinks, (expr, *(each.body for each in statistics_in(expr.free))))):
        return False
    return condition.signs == NONZERO or bool(facts.decide(closure(condition)))


class Decisions(Result):
    """What a test decides at data: 1 or 0 for each entry of the null's posterior `probability`."""

    def __init__(self, question: Question, probability: Result, values: Values) -> None:
        self.question, self.probability = question, probability
        entries = [probability[k] for k in range(probability.shape[0])] if probability.shape else [probability]
        with facts.under(probability.given):
            critical = substitute(question.critical, values)
            rules = [question.decided(summed([entry.as_definition(), -critical])) for entry in entries]
        super().__init__(rules, probability.given, _LABEL, probability.preface, probability.shape, probability.observed)
        self.derived()

    @cached_property
    def rule(self) -> Test:
        """The test as a function of the data."""
        return Test(self.question if self.question.data is None else self.question.before_the_data())


class Test(Result):
    """A Bayes test. Its definition compares the posterior probability; its formula is that, solved for the data."""

    __test__ = False  # for pytest

    def __init__(self, question: Question) -> None:
        self.question, probability = question, question.probability
        with facts.under(probability.given):
            rule = when(facts.positive(probability.definitions[0] - question.critical), ONE)
        super().__init__([rule], probability.given, _LABEL, observed=probability.observed)

    def derived(self) -> Test:
        super().derived()
        return self

    @property
    def probability(self) -> Result:
        """The posterior probability of the null."""
        return self.question.probability

    @property
    def critical_probability(self) -> sp.Expr:
        """The posterior probability above which the null is accepted."""
        return textbook(self.question.critical)

    @cached_property
    def outcome(self) -> Outcome:
        outcome = self.probability.outcome
        with facts.under(outcome.known):
            return replace(outcome, values=(when(self.question.region.condition, ONE),), lines=())

    @cached_property
    def first_outcome(self) -> Outcome:
        return self.outcome

    @cached_property
    def final(self) -> Outcome:
        return self.outcome

    def as_definition(self) -> Expr:
        return self.outcome.values[0] if self._is_almost_sure else self.definitions[0]

    @cached_property
    def _is_almost_sure(self) -> bool:
        """Whether the formula's conditions can fail only for data of probability 0, such as a sample of ties."""
        parts = self.question.model.parts
        is_continuous = all(part.axes and not any(axis.discrete for axis in part.axes) for part in parts)
        with facts.under(self.given):
            return all(is_continuous and _is_generic(c, self.observed) for c in self.outcome.conditions)

    def subs(self, values: Any, value: Any = None) -> Result:
        """At values of constants, the test solved afresh; at data, the decision."""
        values, names = values if value is None else {values: value}, {name_of(s.source) for s in self.observed}
        if not isinstance(values, Mapping):
            return super().subs(values)
        constants = {key: value for key, value in values.items() if _is_constant(key, value, names)}
        read = inputs.substitutions(constants, self.symbols)
        if len(constants) == len(values):
            return Test(self.question.at(read)).derived()
        return Decisions(self.question, self.probability.subs(values), read)

    def with_values(self, values: Values) -> Result:
        return Decisions(self.question, self.probability.with_values(values), values)

    def number_at(self, values: Values, digits: int) -> Any:
        with facts.under(self.given):
            gap = self.probability.definitions[0] - self.question.critical
        return sp.S.One if Result([gap], self.given, observed=self.observed).number_at(values, 3) > 0 else sp.S.Zero

    @cached_property
    def expr(self) -> Any:
        with facts.under(self.outcome.known):
            accepted = self.question.region.acceptance()
        if accepted in (sp.true, sp.false):
            return sp.S.One if accepted else sp.S.Zero
        return cases((1, accepted), (0, True))

    @cached_property
    def rule(self) -> Test:
        """The test as a function of the data, even if it was given some."""
        return self if self.question.data is None else Test(self.question.before_the_data())

    @cached_property
    def acceptance_region(self) -> Any:
        """Where the null is accepted: a SymPy Boolean in the data."""
        with facts.under(self.rule.outcome.known):
            return self.rule.question.region.acceptance()

    @cached_property
    def rejection_region(self) -> Any:
        """Where the null is rejected: a SymPy Boolean in the data."""
        with facts.under(self.rule.outcome.known):
            return self.rule.question.region.rejection()

    @property
    def statistic(self) -> Result:
        """What the regions compare with the `thresholds`."""
        return Result([self.rule.question.region.statistic], self.rule.outcome.known, observed=self.rule.observed)

    @property
    def thresholds(self) -> list[Result]:
        """The values of the `statistic` at which the decision changes, in order. The null is rejected at each."""
        region, known = self.rule.question.region, self.rule.outcome.known.without(*self.rule.observed)
        return [Result([end], known) for end in (region.lo, region.hi) if end]

    @cached_property
    def bayes_factor(self) -> BayesFactor:
        """B01: the posterior odds of the null over its prior odds."""
        question = self.question
        pairs = [(question.model, prior) for prior in question.sides]
        return bayes_factor(pairs[0], pairs[1], shared=question.shared, data=question.data)

    @cached_property
    def _chances(self) -> Chances:
        rule, question = self.rule, self.rule.question
        if (unseen := question.known.without(*question.model.variables)) is not question.known:
            prior = question.prior.with_facts(lambda stated: stated.without(*question.model.variables))
            rule = Test(replace(question, prior=prior, known=unseen))  # they are over all data, whatever was seen
        return Chances(rule.question, rule.as_definition(), rule.outcome.known if rule._is_almost_sure else None)

    @cached_property
    def power(self) -> Result:
        """The probability of rejecting the null, as a function of the parameters."""
        return self._chances.power()

    @cached_property
    def type_I(self) -> Result:
        """The probability of rejecting, as a function of the parameters in the null."""
        return self._chances.error(accepting=False)

    @cached_property
    def type_II(self) -> Result:
        """The probability of accepting, as a function of the parameters outside the null."""
        return self._chances.error(accepting=True)

    @cached_property
    def average_type_I(self) -> Result:
        """The probability of rejecting, given that the null is true."""
        return self._chances.average(accepting=False)

    @cached_property
    def average_type_II(self) -> Result:
        """The probability of accepting, given that the null is false."""
        return self._chances.average(accepting=True)

    @property
    def lines(self) -> tuple[Line, ...]:
        known, question = self.outcome.known, self.question
        words = "Accepting has the smaller expected loss when"
        steps = [Line("test", words, self.probability.label, question.critical, known, relation=">")]
        if reason := question.region.reason:
            steps.append(Line("test", reason, None, None, known))
        *earlier, last = self.probability.lines
        conclusion = Line("result", "With 1 for accepting", self.label, self.expr, self.given, self.outcome.conditions)
        return (*earlier, last._replace(name="probability"), *steps, conclusion)

    def _answer(self, as_latex: bool) -> str:
        region = self.question.region
        null = formula(self.question.null, as_latex)
        words = (lambda text: rf"\text{{{text}}}") if as_latex else str
        if region.lo is None and region.hi is None:
            verdict = words("reject " if region.outside else "accept ") + null
            if self.probability.outcome.values[0].free:
                return verdict + words(", whatever the data")
            sign = r" \approx " if as_latex else " ≈ "
            chance = formula(self.probability.label, as_latex) + sign + formula(self.probability.evalf(6), as_latex)
            return f"{self.expr}: {verdict}{words(', since ')}{chance}"
        with facts.under(self.outcome.known):
            return words("reject ") + null + words(" when ") + formula(region.rejection(), as_latex)
