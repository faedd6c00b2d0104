"""Whether one rule dominates another."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.smoothness import smooth_pieces
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.algebra.tidy.special import simplest
from bayes_sym.comparison.arguments import Argued, Argument, concluded, introduced, renamed, repeatable, says, sentence
from bayes_sym.comparison.counterexamples import GRID, is_clearly_negative
from bayes_sym.comparison.inequalities import FAILURES, is_unwieldy
from bayes_sym.comparison.problem import (
    Case,
    Problem,
    alternatives,
    cases,
    complement,
    problem_of,
    require_named_decisions,
)
from bayes_sym.comparison.proofs import GAP, Proof, prove
from bayes_sym.comparison.ranges import beyond
from bayes_sym.comparison.regions import where_positive
from bayes_sym.comparison.shapes import Shape
from bayes_sym.comparison.shrinking import by_shrinking
from bayes_sym.comparison.vectors import Section
from bayes_sym.comparison.witnesses import Risks, witness
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.steps import Label, formula
from bayes_sym.results.verdict import Status

LONGEST_REGION = 80  # in characters, for a summary to show it
DOMINATES = "the first rule dominates the second"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Dominance(Argued):
    """Whether the first of two rules dominates the second, with their `risks` and where each is the better one."""

    risks: tuple[Result, ...]
    problem: Problem
    regimes: tuple[Case, ...]

    @cached_property
    def difference(self) -> Result:
        """The first risk minus the second."""
        return self.risks[0] - self.risks[1]

    @cached_property
    def first_better(self) -> Any:
        """Where the first risk is the smaller: a SymPy Boolean."""
        return self._where_less(0, 1)

    @cached_property
    def second_better(self) -> Any:
        """Where the second risk is the smaller: a SymPy Boolean."""
        return sp.false if self.status == "proved" and self.conditions is sp.true else self._where_less(1, 0)

    def advantage(self) -> Risks | None:
        """A point at which the first risk is the smaller."""
        guides = ((case, _excess(case._replace(values=case.values and case.values[::-1]))) for case in self.regimes)
        found = (witness(self.risks, self.problem.parameters, case.known, guide, -1) for case, guide in guides)
        return next(filter(None, found), None)

    def _where_less(self, low: int, high: int) -> Any:
        regions = []
        for case in self.regimes:
            if case.values is None or (less := case.values[low]) is INFINITY:
                continue
            with facts.under(case.known):
                if case.values[high] is not INFINITY:
                    inside = where_positive(case.values[high] - less, self.problem.parameters)
                else:
                    inside = sp.Lt(textbook(less), sp.oo, evaluate=False) if is_open(less) else sp.true
            with facts.under(self.problem.known):
                regions.append(sp.And(statement(beyond(case.known, self.problem.known)), inside))
        return sp.Or(*regions)

    def _crossing(self) -> list[tuple[str, Any]]:
        """Where each rule is better, if the risks are formulas and neither rule always is."""
        values = [value for case in self.regimes for value in case.values or ()]
        if self.status != "refuted" or any(is_open(value) or is_unwieldy(value) for value in values):
            return []
        regions = [("first", self.first_better), ("second", self.second_better)]
        return [(f"the {name} rule is better where", where) for name, where in regions if where.free_symbols]

    def details(self, show: Callable[[Any], str] | None = None) -> list[str]:
        show = show or (lambda item: formula(item, as_latex=False))
        short = [(words, where) for words, where in self._crossing() if len(formula(where, False)) < LONGEST_REGION]
        return [*super().details(show), *(f"{words} {show(where)}" for words, where in short)]

    @property
    def lines(self) -> Iterator[Line]:
        yield from super().lines
        yield from (says(sentence(words), where) for words, where in self._crossing())


@repeatable
def dominates(model: Law, first: Any, second: Any, loss: Any, assume: Any = (), parameters: Any = None) -> Dominance:
    """Whether the risk of `first` is nowhere above that of `second`, and is somewhere below it.

    The statement is about every value that the model and `assume` allow. The `parameters` are by default the symbols
    that the model and the loss share; the rules must differ in risk at some value of those, whatever the others are.
    """
    problem = problem_of(model, loss, (first, second), parameters, assume)
    require_named_decisions(problem.loss, assume, model, first, second)
    shape = Shape(Shape(problem).allowing(first, second))
    shape.require_kept(first, "the first rule")
    shape.require_kept(second, "the second rule")
    return compare(shape.problem, first, second)


def compare(problem: Problem, first: Any, second: Any, by_numerics: bool = True) -> Dominance:
    """The verdict on dominance. Unless it may go `by_numerics`, no risk is found by quadrature."""
    risks = tuple(
        renamed(problem.risk(rule), problem.label(f"R{'₁₂'[index]}", f"R_{index + 1}"))
        for index, rule in enumerate((first, second))
    )
    known = problem.known.merged(risks[0].given).merged(risks[1].given)
    contest = _Contest(replace(problem, known=known), (first, second), risks, tuple(cases(risks, known)))
    return contest.verdict(by_numerics)


@dataclass(frozen=True)
class _Contest:
    problem: Problem
    rules: tuple[Any, Any]
    risks: tuple[Result, ...]
    regimes: tuple[Case, ...]

    def verdict(self, by_numerics: bool) -> Dominance:
        if self.regimes[0].values and all(map(_is_tie, self.regimes)):
            point = next(filter(None, (self._witness(case, ONE, equal=True) for case in self.regimes)), None)
            return self._concluded("refuted", "the risks are equal, so neither rule dominates", [], point)
        proofs: dict[Case, Proof | None] = {}
        for case in self.regimes:
            found = self._settled(case, by_numerics)
            if isinstance(found, Risks):
                return self._refuted(case, found, proofs)
            proofs[case] = found
        return self._from_proofs(proofs, by_numerics)

    def _settled(self, case: Case, by_numerics: bool) -> Proof | Risks | None:
        excess = _excess(case)
        if case.values and INFINITY not in case.values:
            with facts.under(case.known):
                if proof := by_shrinking(self.problem, self.rules):
                    return proof
        # A formula is quicker to refute than to prove, and an integral the other way round.
        if excess and not (is_open(excess) or is_unwieldy(excess)) and case.known.sign(excess) & POSITIVE:
            return self._witness(case, excess) or prove(self.problem, self.rules, case)
        return prove(self.problem, self.rules, case) or (self._witness(case, excess) if by_numerics else None)

    def _witness(self, case: Case, excess: Expr | None, equal: bool = False) -> Risks | None:
        return witness(self.risks, self.problem.parameters, case.known, excess, 0 if equal else 1)

    def _refuted(self, case: Case, witness: Risks, proofs: dict[Case, Proof | None]) -> Dominance:
        excess, place = _excess(case), witness.place
        both = Label("R₁ = %s > %s = R₂", "R_1 = %s > %s = R_2", (witness.first, witness.second))
        with facts.under(case.known):
            is_formula = excess is not None and not is_open(excess) and INFINITY not in (case.values or ())
            lines = [says("The difference of the risks is", GAP, excess)] if is_formula else []
        lines += [says("Take the point", place), says("There the first risk is greater", both)]
        reason = "the first rule does not dominate the second"
        if elsewhere := self._conditions({each: proofs.get(each) for each in self.regimes}):
            reason += f", though it does when {' and '.join(map(inputs.shown, elsewhere))}"
        return self._concluded("refuted", reason, lines, witness)

    def _from_proofs(self, proofs: dict[Case, Proof | None], by_numerics: bool) -> Dominance:
        known, lines = self.problem.known, list[Line]()
        for case, proof in proofs.items():
            lines += [line._replace(conditions=beyond(case.known, known)) for line in (proof.lines if proof else ())]
        if (conditions := self._conditions(proofs)) is not None:
            reason = f"{DOMINATES}: its risk is never greater, and is somewhere smaller"
            return self._concluded("proved", reason, lines, conditions=conditions)
        if all(proofs.values()):
            reason = "the first risk is never greater, but it could not be shown to be anywhere smaller"
            return self._concluded("undecided", reason, lines)
        with facts.under(known):
            if (
                by_numerics
                and len(proofs) == 1
                and (excess := _excess(self.regimes[0]))
                and is_clearly_negative(excess)
            ):
                reason = f"the first risk is the smaller at {GRID + 1} points across the range, though this is no proof"
                return self._concluded("supported", reason, lines)
        reason = "no point was found at which the first risk is greater, and no proof that there is none"
        return self._concluded("undecided", reason, lines)

    def _conditions(self, proofs: dict[Case, Proof | None]) -> Sequence[Condition] | None:
        """What the constants must meet for each case that is left to have a proof, and one a strict inequality."""
        known, main = self.problem.known, self.regimes[0]
        if not proofs[main]:
            return None
        usual = [condition for condition in beyond(main.known, known) if self.problem.is_constant(condition.expr)]
        limits = []
        for case in (case for case, proof in proofs.items() if not proof):
            with facts.under(case.known):
                limits.append(next((c for c in usual if facts.decide(c) is False), facts.positive(ZERO)))
        options = sorted((needs for proof in proofs.values() if proof for needs in proof.strictly), key=len)
        for needs in options:
            rest = (each for part in complement(needs, known.given(*limits)) for each in alternatives(part))
            is_covered = all(any(not simplified(other, part) for other in options) for part in rest)
            conditions = simplified(limits if is_covered else [*limits, *needs], known)
            with suppress(BayesSymError, *FAILURES):
                there = known.given(*conditions)
                if not conditions or Section.through((), there).is_inhabited(there):
                    return conditions
        return None

    def _concluded(
        self,
        status: Status,
        reason: str,
        lines: list[Line],
        witness: Risks | None = None,
        conditions: Sequence[Condition] = (),
    ) -> Dominance:
        with facts.under(self.problem.on_data):
            first = introduced("The first rule is", self.rules[0], Label("δ₁", r"\delta_1"))
            second = introduced("The second rule is", self.rules[1], Label("δ₂", r"\delta_2"))
        with facts.under(self.problem.known):
            argument: Argument = (first, self.risks[0], second, self.risks[1], *lines, concluded(reason, conditions))
            stated = statement(list(conditions))
        return Dominance(
            status,
            reason,
            witness,
            None,
            stated,
            argument,
            risks=self.risks,
            problem=self.problem,
            regimes=self.regimes,
        )


def _is_tie(case: Case) -> bool:
    """Whether the two risks are the same throughout a case, as far as they exist."""
    if case.values is None or case.values[0] is case.values[1]:
        return True
    if INFINITY in case.values or any(map(is_unwieldy, case.values)):
        return False
    with facts.under(case.known):
        return all(simplest(piece) is ZERO for _, piece in smooth_pieces(case.values[0] - case.values[1]))


def _excess(case: Case) -> Expr | None:
    """What is positive where the first risk is the greater, if it may be anywhere."""
    if case.values is None or case.values[1] is INFINITY:
        return None
    return ONE if case.values[0] is INFINITY else case.values[0] - case.values[1]
