"""A claim about one quantity, with the conditions that it states and those that it leaves out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import sympy as sp
from mpmath.libmp import prec_to_dps

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import EVERY, markers_in, mentions
from bayes_sym.algebra.piecewise import kinks, tests, when
from bayes_sym.algebra.reading import meant_by
from bayes_sym.algebra.signs import NONZERO
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import statement
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.claims.cases import Region, is_misstated
from bayes_sym.claims.comparison import FEWEST_POINTS, Comparison
from bayes_sym.claims.points import Point, Probe
from bayes_sym.claims.sizes import trials
from bayes_sym.errors import BayesSymError, ModelError, NumericalError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.filling import free_indices
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import Values, at, described
from bayes_sym.results.small_samples import in_scalars, is_about_samples
from bayes_sym.results.verdict import Verdict, Witness, worst

FLOAT_DIGITS = 13  # to which a formula that holds a long float is compared
_INFINITE = sp.Dummy("oo")


@dataclass(frozen=True)
class Terms:
    """The terms of a claim: the conditions that it `stated`, and the symbols `over` which it is only proportional.

    If it was written by `cases`, they are the conditions of each. A range that it stated may be `endless` for some
    symbols, each with whether that is downwards.
    """

    stated: tuple[Condition, ...] = ()
    over: tuple[Symbol, ...] = ()
    cases: tuple[tuple[Condition, ...], ...] = ()
    endless: frozenset[tuple[Symbol, bool]] = frozenset()

    def with_statistics(self, wholes: Iterable[Symbol]) -> Terms:
        """A factor that is free of a sample is free of its statistics."""
        moving = (whole for whole in wholes if whole not in self.over and mentions(whole.expr, markers_in(self.over)))
        return replace(self, over=(*self.over, *moving))

    def written_out(self, sizes: Values, symbols: Iterable[Symbol]) -> Terms:
        """The terms for a sample of some sizes, which has these symbols. Conditions on its items are left out."""
        over = (s for s in symbols if any(mentions(s.expr, [v]) for v in self.over))
        stated = (at(c, sizes) for c in self.stated if not markers_in(c.expr.free))
        cases = (case for case in self.cases if not any(markers_in(c.expr.free) for c in case))
        return Terms(tuple(stated), tuple(over), tuple(tuple(at(c, sizes) for c in case) for case in cases))


def as_result(value: Any, known: Facts, what: str) -> Result:
    """A formula as a result, so that its integrals are worked out. A statement is 1 where it holds, and else 0."""
    with facts.under(known):
        if isinstance(value, Result):
            return Result(value.definitions, known)
        formula = inputs.sympy_of(value, what)
        if not isinstance(formula, sp.Expr):
            return Result([when(inputs.event(formula, what), ONE)], known)
        definition = inputs.expression(_with_named_infinity(formula), what)
        return Result([substitute(definition, {inputs.variable(_INFINITE): INFINITY})], known)


def _with_named_infinity(formula: sp.Expr) -> sp.Expr:
    if isinstance(formula, sp.Piecewise):
        return sp.Piecewise(*((_with_named_infinity(value), test) for value, test in formula.args), evaluate=False)
    return _INFINITE if formula is sp.oo else formula


def _float_digits(claim: Any) -> int | None:
    """How many digits a formula is good for, if it holds a long float."""
    floats = () if isinstance(claim, Result) else inputs.sympy_of(claim, "the claim").atoms(sp.Float)
    digits = [prec_to_dps(number._prec) - 1 for number in floats if not meant_by(number)[1]]
    return max(2, min(FLOAT_DIGITS, *digits)) if digits else None


def density_variables(truth: Result) -> Sequence[Symbol]:
    """The variables of a law without atoms, whose density may be anything at a single point."""
    if not isinstance(truth, Law) or any(part.is_atom for part in truth.parts):
        return ()
    return [axis.variable for part in truth.parts for axis in part.axes if not axis.discrete]


def judge(truth: Result, claim: Any, terms: Terms, densities: Sequence[Symbol] | None = None) -> Verdict:
    """The verdict on a formula, wherever the truth's own conditions hold."""
    if truth.outcome.conditions:
        terms = replace(terms, cases=tuple(_cases_of(claim)))
    if not is_about_samples(truth) and not getattr(claim, "has", lambda _: False)(sp.Indexed):
        return _judge(truth, claim, terms, densities)
    claimed = _claimed(_with_indices_of(truth, claim), truth.given.given(*terms.stated))
    if not is_about_samples(truth, claimed):
        return _judge(truth, claim, terms, densities)
    # What holds for unrelated statistics holds for any sample. What fails for them may still hold for every sample.
    wholes, doubt, verdicts = statistics_in(truth.symbols | claimed.symbols), {}, []
    with suppress(BayesSymError):
        general = _judge(truth, claimed, terms.with_statistics(wholes), densities)
        if general.status == "proved" or (general and not any(whole.params for whole in wholes)):
            return general
        if general.witness and terms.over and not wholes:
            return general
        doubt = dict(general.witness.point) if general.witness else {}
        verdicts += [general] if general.witness and _fails_for_any_data(truth, general.witness) else []
    densities = density_variables(truth) if densities is None else densities
    stated = truth.as_formula().with_facts(lambda given: given.given(*terms.stated))
    for sizes, sides, ties in trials([stated, claimed], doubt):
        if sides is None:
            place = described(sizes, sizes)
            verdicts.append(Verdict("undecided", f"they may differ at {place}, where a sample cannot be written out"))
            continue
        small, small_claim = map(in_scalars, sides)
        small_terms = terms.written_out(sizes, small.symbols)
        if _stated_region(small, small_terms) is None:
            continue
        verdict = _judge(small, small_claim, small_terms, densities)
        if verdict.witness:
            point = {s.source: to_sympy(value) for s, value in sizes.items()}
            point |= {key: value for key, value in verdict.witness.point.items() if not key.has(EVERY.source)}
            witness = replace(verdict.witness, point=point)
            return replace(verdict, reason=verdict.reason + ties, witness=witness, conditions=sp.true)
        if verdict and not sizes.keys().isdisjoint(terms.over):
            verdict = Verdict("undecided", "a sample of one size does not show how the factor depends on the size")
        elif sizes and verdict:
            verdict = replace(verdict, status="supported", reason="it agrees on samples of several small sizes")
        verdicts.append(verdict)
    return (
        worst(verdicts) if verdicts else Verdict("undecided", "the two sides could not be compared on a small sample")
    )


def _fails_for_any_data(truth: Result, witness: Witness) -> bool:
    """Whether the truth has no finite value at a point, where a condition that is not about the data fails."""
    if witness.derived not in (None, sp.oo):
        return False
    plain = (condition for condition in truth.outcome.conditions if not markers_in(condition.expr.free))
    return any(
        facts.decide(at(c, {s: inputs.expression(witness.point[s.source], "a value") for s in c.expr.free})) is False
        for c in plain
    )


def _with_indices_of(truth: Result, claim: Any) -> Any:
    """An index is known by its name, since a vector of symbolic size is made without one."""
    own = {str(index.source): index.source for index in free_indices(truth)}
    if not isinstance(claim, sp.Basic):
        return claim
    return claim.xreplace({s: own[str(s)] for s in claim.free_symbols if str(s) in own})


def _judge(truth: Result, claim: Any, terms: Terms, densities: Sequence[Symbol] | None) -> Verdict:
    if (base := _stated_region(truth, terms)) is None:
        raise ModelError("no point could be found that meets both the claim's conditions and what was given")
    known = truth.given.given(*terms.stated)
    omitted = [condition for condition in truth.outcome.conditions if base.within(~condition) is not None]
    claimed = _claimed(claim, known)
    inputs.check_names(truth.symbols | claimed.symbols)
    densities = density_variables(truth) if densities is None else densities
    whole = Comparison(truth, claimed, base, terms.over, densities, _float_digits(claim))
    inside = base.within(*omitted)
    if inside is None or (omitted and terms.stated and not _is_reached(inside)):
        return replace(whole, must_exist=True).verdict()
    verdict = replace(whole, region=inside).verdict()
    if not verdict or not omitted:
        return verdict
    for case in terms.cases:  # one that lies wholly outside the conditions gives a value for where they fail
        if (part := base.within(*case)) and part.within(*omitted) is None:
            if (found := replace(whole, region=part, must_exist=True).verdict()).status == "refuted":
                return found
    elsewhere = {condition: _outside(whole, condition, terms) for condition in omitted}
    verdict = worst([verdict, *(found for found in elsewhere.values() if found is not None)])
    with facts.under(known):
        return replace(verdict, conditions=statement([c for c, found in elsewhere.items() if not found]))


def _cases_of(claim: Any) -> Iterator[tuple[Condition, ...]]:
    """Where each branch of a claim that was written by cases applies."""
    for choice in sp.ordered(claim.atoms(sp.Piecewise)) if isinstance(claim, sp.Basic) else ():
        if choice.free_symbols <= claim.free_symbols:
            conditions = [inputs.event(pair.cond) for pair in choice.args]
            yield from ((*(~c for c in conditions[:place]), own) for place, own in enumerate(conditions))


def _claimed(claim: Any, known: Facts) -> Result:
    try:
        return as_result(claim, known, "the claim").derived()
    except UndefinedError as error:
        raise ModelError(f"the claim has no value: {error}") from None


def _stated_region(truth: Result, terms: Terms) -> Region | None:
    """Where the claim's conditions hold, if a point of that can be found."""
    region = Region(truth.given).within(*terms.stated)
    return region if region and (not terms.stated or _is_reached(region)) else None


def _is_reached(region: Region) -> bool:
    return next(Probe((), region).ordinary(3), None) is not None


def _outside(whole: Comparison, condition: Condition, terms: Terms) -> Verdict | None:
    """What the claim comes to where one of the truth's conditions fails, or None if it says nothing of that region.

    It speaks of it if it misstates the condition, has a case in the same symbols, or is finite like the truth.
    """
    misstated = is_misstated(condition, terms.stated, whole.truth.given)
    has_case = any(test.expr.free == condition.expr.free for kink in kinks(whole.formulas[1]) for test in tests(kink))
    region = whole.region.within(~condition)
    if region is None or (isinstance(whole.truth, Law) and not misstated):
        return None
    outside, agreed = replace(whole, region=region, must_exist=misstated), []
    points = chain((point for point, _ in outside.points([region])), _just_outside(outside, whole, condition))
    for point in islice(points, None if misstated or has_case else 3):
        try:
            pair = outside.pair(point)
        except NumericalError as error:
            return Verdict("undecided", f"no number could be found where a condition fails: {error}")
        both_finite = pair.derived is not sp.oo and pair.claimed is not None
        is_excused = condition.signs == NONZERO and pair.claimed is None and outside.is_exceptional(point)
        if outside.refutes(pair) and not is_excused and (misstated or has_case or both_finite):
            return outside.refutation(point, pair)
        agreed.append(pair.derived is not None and not outside.refutes(pair))
    return Verdict("supported", "it agrees in every case") if has_case and agreed and all(agreed) else None


def _just_outside(outside: Comparison, whole: Comparison, condition: Condition) -> Iterator[Point]:
    """Points on and beside the edge of a condition, which reach a gap that is too narrow to be hit at random."""
    for start in whole.probe.ordinary(FEWEST_POINTS):
        for point in map(whole.probe.completed, whole.probe.around(condition.expr, start, whole.effort.gap)):
            if facts.decide(at(condition, point)) is False:
                yield {symbol: point[symbol] for symbol in outside.probe.symbols}
