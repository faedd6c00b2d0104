"""The power of a test and its two errors."""

from __future__ import annotations

from dataclasses import dataclass

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import conjuncts, when
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.solving import linear_solution
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.derivation import Outcome, derive
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.hypotheses.question import Question
from bayes_sym.hypotheses.sums import summed
from bayes_sym.laws.validation import require_normalised
from bayes_sym.results.result import SHORT_EFFORT, Result
from bayes_sym.results.steps import Label

_CHANCE = Meaning(Kind.FINITE, "the probability does not exist")
_ERRORS = {  # by whether the error is to accept
    False: ("α", r"\alpha", "The type I error is the probability of rejecting", "null"),
    True: ("β", r"\beta", "The type II error is the probability of accepting", "alternative"),
}


@dataclass(frozen=True)
class Chances:
    """Those of a `rule` that is 1 where it accepts. If it is the question's region, that holds under `solved`."""

    question: Question
    rule: Expr
    solved: Facts | None

    def power(self) -> Result:
        label = self._label("power", r"\operatorname{power}")
        return self._of_decision(False, label, "The power is the probability of the rejection region")

    def error(self, accepting: bool) -> Result:
        """Under a hypothesis that is one point, it is the probability there."""
        text, latex, words, side = _ERRORS[accepting]
        label, words = self._label(text, latex), f"{words} under the {side}"
        where = ~self.question.null if accepting else self.question.null
        constants = where.expr.free.difference(self.question.prior.variables)
        if where.signs == NIL and (point := linear_solution(where.expr, constants)):
            return self._of_decision(accepting, label, words).with_values(dict([point]))
        return self._of_decision(accepting, label, words, where)

    def average(self, accepting: bool) -> Result:
        (text, latex, words, side), prior = _ERRORS[accepting], self.question.sides[accepting]
        label = Label(text, latex)
        chance = self._of_decision(accepting, label, words)
        known = chance.given.without(*prior.variables)
        with facts.under(known):
            improper = Meaning(Kind.MASS, f"the prior is improper on the {side}, so it gives no average")
            mass = improper.of(prior.integral())
            definition = _CHANCE.of(prior.integral(chance.as_definition()), [mass]) / mass
        opening = Line("definition", f"{words}, averaged over the prior on the {side}", label, definition, known)
        return Result([definition], known, label, [opening]).derived()

    def _label(self, text: str, latex: str) -> Label:
        return Label(f"{text}(%s)", f"{latex}(%s)", ([v.expr for v in self.question.prior.variables],))

    def _of_decision(self, accepting: bool, label: Label, words: str, where: Condition | None = None) -> Result:
        """The probability of a decision as a function of the parameters, where they meet a condition."""
        model = self.question.model
        known = self.question.known.without(*model.variables)
        require_normalised(model, known, "an error probability")
        with facts.under(known):
            held = conjuncts(where) if where else ()  # a strict bound's edge belongs to the other hypothesis
            known = known.given(*held, *(facts.nonzero(c.expr) for c in held if not c.signs & NIL))
        definition = self._definition(self.rule, accepting, known)
        result = Result([definition], known, label, [Line("definition", words, label, definition, known)])
        if outcome := self._by_named_thresholds(accepting, known):
            result.outcome = outcome
        return result.derived()

    def _definition(self, rule: Expr, accepting: bool, known: Facts) -> Expr:
        model = self.question.model
        with facts.under(known.merged(model.given)):
            decision = when(facts.positive(rule), *((ONE, ZERO) if accepting else (ZERO, ONE)))
        with facts.under(known):
            return _CHANCE.of(model.integral(decision) * model.scale)

    def _by_named_thresholds(self, accepting: bool, known: Facts) -> Outcome | None:
        """The probability for any thresholds, at the test's own. That is quicker, and gives a shorter formula."""
        if self.solved is None:
            return None
        with facts.under(self.solved):
            region, values, bounds = self.question.region.named()
        is_numeric = all(value.integer is not None for value in values.values())
        if not values or (is_numeric and len(self.question.model.variables) > 1):
            return None
        named = known.given(*bounds)
        with facts.under(named.merged(self.question.model.given)):
            rule = when(region.condition, ONE)
        outcome = derive([self._definition(rule, accepting, named)], named, effort=SHORT_EFFORT)
        if outcome.conditions or is_open(outcome.values[0]):
            return None
        lines = [Line("substitute", "Put", name.expr, value, known) for name, value in values.items()]
        with facts.under(known):
            terms = polynomial.terms(outcome.values[0]) if is_numeric else outcome.values
            total = summed([substitute(term, values) for term in terms], longest=0)  # factorials have no common form
        return Outcome((total,), (), (*outcome.lines, *lines), known)
