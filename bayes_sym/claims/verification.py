"""`verify`: from a claim as it was written to the comparisons that decide it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import sympy as sp

from bayes_sym import notation
from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Symbol, symbol
from bayes_sym.algebra.indexed import Says, markers_in, shown_index, tags
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.claims.cases import Region
from bayes_sym.claims.families import read_law
from bayes_sym.claims.laws import endless_sides, judge_density, judge_law
from bayes_sym.claims.left_sides import fixed_values, jacobian, law_meant, powered
from bayes_sym.claims.matrices import has_matrices, judge_matrices, parts_of
from bayes_sym.claims.printed import Printed
from bayes_sym.claims.scalars import Terms, as_result, judge
from bayes_sym.claims.sets import DIGITS, judge_set, same_end
from bayes_sym.claims.verdicts import judge_verdict
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.inference.sufficiency import SufficientStatistic
from bayes_sym.laws.law import Law
from bayes_sym.notation.samples import statistics_of
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.verdict import Verdict, Witness, worst
from bayes_sym.summaries.credible import CredibleSet, QuantileInterval

_LISTS = list | tuple | sp.MatrixBase | sp.Tuple
_NO_RANGES = (
    " (a SymPy statement does not know a model's ranges: if this point is impossible, give them in `assume`, "
    "such as Contains(x, Integers), or verify the test in place of its region)"
)


def verify(
    result: Any,
    claim: Any,
    where: Mapping[Any, Any] | None = None,
    *,
    assume: Any = (),
    proportional: Any = False,
) -> Verdict:
    """Whether a derived result is what is claimed: "proved", "supported", "refuted" or "undecided".

    The claim is an expression, a number, a law, LaTeX or `from_tex(path, label)`; or a list, matrix or dict of them.
    `where` defines its other names, and `assume` gives its conditions. With `proportional` it may be off by a positive
    factor that is free of the symbols listed; if that is True, of a law's variables, or else of every symbol.
    """
    if where is not None and not isinstance(where, Mapping):
        raise ModelError(f"`where` is a dict from names to what they stand for, not {where!r}")
    names = {str(name): value for name, value in (where or {}).items()}
    with facts.under(facts.NO_FACTS):
        stated = [_defined(fact, names) for fact in inputs.listed_facts(assume)]
        return _Reading(names, stated, proportional).verdict(result, claim)


@dataclass(frozen=True)
class _Reading:
    where: dict[str, Any]
    assume: list[Any]
    proportional: Any

    def verdict(self, result: Any, claim: Any) -> Verdict:
        if isinstance(result, Verdict):
            return judge_verdict(result, claim, self.assume)
        if isinstance(result, Mapping) or isinstance(claim, Mapping):
            return self._by_key(result, claim)
        if isinstance(claim, sp.Set) or isinstance(result, sp.Set | CredibleSet):
            return self._sets(result, _defined(claim, self.where))
        if isinstance(claim, str | notation.TexEquation):
            verdict = self._latex(result, claim)
        else:
            verdict = self._value(result, _defined(claim, self.where))
        if verdict.status == "refuted" and verdict.correct is None:
            return replace(verdict, correct=_right_formula(result))
        return verdict

    def _by_key(self, result: Any, claim: Any) -> Verdict:
        result = getattr(result, "solution", result)
        if not (isinstance(result, Mapping) and isinstance(claim, Mapping) and result):
            raise ModelError("a dict can be compared only with another, such as a `.solution` or a law's `.parameters`")
        truths, claims = ({str(key): value for key, value in side.items()} for side in (result, claim))
        if truths.keys() != claims.keys():
            return Verdict("refuted", f"the keys are {', '.join(truths)}, and not {', '.join(claims) or 'none'}")
        return worst(_about(key, self.verdict(truths[key], claims[key])) for key in truths)

    def _sets(self, result: Any, claim: Any) -> Verdict:
        if not isinstance(result, sp.Set | CredibleSet) or not isinstance(claim, sp.Set):
            raise ModelError("a set can be compared only with a SymPy Interval, a FiniteSet or a Union of them")
        if isinstance(result, QuantileInterval) and isinstance(claim, sp.Interval) and result.expr.free_symbols:
            ends = zip(result.expr.args[:2], claim.args[:2], strict=True)
            given = result.outcome.known
            return worst(
                same_end(*e) if -sp.oo in e else self.verdict(as_result(e[0], given, "an end"), e[1]) for e in ends
            )
        return judge_set(result if isinstance(result, sp.Set) else result.evalf(DIGITS), claim)

    def _value(self, result: Any, claim: Any, printed: Printed | None = None) -> Verdict:
        """The verdict on a claim that is no longer text."""
        if isinstance(result, SufficientStatistic) and not isinstance(claim, Law):
            result = result.with_facts(lambda given: inputs.with_assumptions(given, self.assume))
            with facts.under(result.given):
                entries = [inputs.expression(entry, "the claim") for entry in _entries(claim)]
            if result.is_equivalent_to(entries):
                return Verdict("proved", "it is a one-to-one function of the derived statistic")
        result, claim = parts_of(result), parts_of(claim)
        if has_matrices(result) or (has_matrices(claim) and not _is_list(result)):
            return judge_matrices(result, claim, self.assume, self.proportional)
        if _is_list(result) or _is_list(claim):
            return self._by_entry(result, claim)
        truth = result if isinstance(result, Result) else as_result(result, facts.NO_FACTS, "the result").derived()
        terms = self._terms(truth)
        if isinstance(claim, Law):
            if not isinstance(truth, Law):
                raise ModelError("the claim is a law, and the result is not")
            return judge_law(truth, claim, terms)
        printed = printed or Printed.of(claim)
        claim = sp.Rational(*claim.as_integer_ratio()) if isinstance(claim, Decimal) and printed else claim
        if printed and not terms.over:
            outcome = (constant := _pinned(truth, terms)).outcome
            if not outcome.values[0].free and not outcome.conditions:
                exact = outcome.values[0].number is not None and judge(truth, claim, terms)
                return exact if exact and exact.status == "proved" else printed.verdict(constant)
        if isinstance(truth, Law):
            return judge_density(truth, claim, replace(terms, endless=endless_sides(self.assume)))
        verdict = judge(truth, claim, terms)
        if verdict.witness and not isinstance(result, Result) and not isinstance(sp.sympify(result), sp.Expr):
            point, *truths = verdict.witness.point, verdict.witness.derived, verdict.witness.claimed
            witness = Witness(point, *({0: sp.false, 1: sp.true}.get(v, v) for v in truths))
            return replace(verdict, reason=verdict.reason + _NO_RANGES * bool(point), witness=witness)
        return verdict

    def _by_entry(self, result: Any, claim: Any) -> Verdict:
        truths, claims = _entries(result), _entries(claim)
        shapes = {tuple(sorted(side.shape)) for side in (result, claim) if getattr(side, "shape", None)}
        if len(truths) != len(claims) or len(shapes) > 1:
            return Verdict("refuted", f"the result has {len(truths)} entries, in another shape than the claim's")
        if self.proportional or not truths:
            raise ModelError("a list or a matrix is compared entry by entry: it cannot be empty, or proportional")
        pairs = enumerate(zip(truths, claims, strict=True), start=1)
        return worst(_about(f"entry {index}", self.verdict(*pair)) for index, pair in pairs)

    def _terms(self, truth: Result) -> Terms:
        stated = tuple(part for fact in self.assume for part in conjuncts(inputs.event(fact, "a condition")))
        named = [] if isinstance(self.proportional, bool | None) else inputs.listed_facts(self.proportional)
        if self.proportional is True or (not named and isinstance(truth, Law) and truth.is_kernel):
            everything = sorted(truth.symbols, key=lambda symbol: symbol.key)
            return Terms(stated, truth.variables if isinstance(truth, Law) else tuple(everything))
        over = [inputs.variable(s, "`proportional`") for s in named]  # those that ∝ implies are read already
        if strangers := [s for s, name in zip(over, named, strict=True) if s is not name and s not in truth.symbols]:
            inputs.check_names([*truth.symbols, *over])
            raise ModelError(f"`proportional` names {strangers[0].source}, which is not a symbol of the result")
        return Terms(stated, tuple(over))

    def _latex(self, result: Any, source: str | notation.TexEquation) -> Verdict:
        symbols = _symbols(result).union(*map(_symbols, (*self.assume, *self.where.values())))
        symbols |= {
            symbol(shown_index(marker, result.given.conditions))
            for marker in markers_in(symbols)
            if isinstance(result, Result)
        }
        sources = [each.source for each in symbols] + _statistics(result)
        if (stated := read_law(source, result, sources, self.where)) is not None:
            verdict = replace(self, assume=[*self.assume, stated.condition])._value(stated.truth, stated.claim)
            verdict = _at_one_value(verdict) if stated.is_loose else verdict
        else:
            verdict = self._formula(result, notation.read_latex(source, sources, self.where))
        if isinstance(source, notation.TexEquation) and not verdict:
            return _about(f"{source.path}:{source.line}", verdict)
        return verdict

    def _formula(self, result: Any, formula: notation.Formula) -> Verdict:
        if hasattr(type(result), "B10") and (order := re.search("01|10", formula.subject or "")):
            result = getattr(result, f"B{order[0]}")  # a Bayes factor is meant the way up that the claim names
        if (result := powered(result, formula.left)) is None:
            reason = f"`{formula.subject}` may name the result or a power of it: leave out the left side, or its power"
            return Verdict("undecided", reason)
        equations, is_loose = fixed_values(result, formula.left)
        if isinstance(result, Law):
            result = law_meant(result, formula.arguments, formula.left.given)
        verdict = worst(replace(self, assume=[*self.assume, formula.condition, *equations])._links(result, formula))
        if verdict and formula.definitions:
            unread = " and ".join(f"`{each}`" for each in formula.definitions)
            verdict = replace(verdict, reason=f"{verdict.reason}; {unread} is taken as its name, and not checked")
        return _at_one_value(verdict) if is_loose else verdict

    def _links(self, result: Any, formula: notation.Formula) -> Iterator[Verdict]:
        """Each side of a chain against what the sides before it come to."""
        reference, reading = result, self
        is_listed = self.proportional and self.proportional is not True
        over = self.proportional if is_listed else _varying(result, formula.arguments)
        stretch = jacobian(result, formula.arguments)
        for side, relation in zip(formula.sides, (formula.subject_relation, *formula.relations), strict=True):
            side = side if stretch == 1 else _stretched(side, stretch)
            place = side.last_place or (1 if relation == "≈" and side.expr.is_Integer else None)
            step = replace(reading, proportional=over) if relation == "∝" else reading
            printed = Printed(side.expr, sp.S(place) / 2, side.is_cut) if place else None
            verdict = step._value(reference, side.expr, printed)
            if verdict and not all(step._value(reference, other) for other in side.reordered):
                verdict = Verdict("undecided", "its cases overlap, and are not all right there: make them exclusive")
            if relation == "≈" and not place and verdict.status == "refuted":
                verdict = Verdict("undecided", "it is not exact, and only a number says how close ≈ is meant to be")
            yield _about(f"at `{side.source}`", verdict) if formula.relations and not verdict else verdict
            if step.proportional and verdict:
                known = result.outcome.known if isinstance(result, Result) else facts.NO_FACTS
                reference, reading = as_result(side.expr, known, "the claim"), replace(self, proportional=False)


def _stretched(side: notation.Side, stretch: sp.Expr) -> notation.Side:
    reordered = tuple(other * stretch for other in side.reordered)
    return replace(side, expr=side.expr * stretch, last_place=None, reordered=reordered)


def _at_one_value(verdict: Verdict) -> Verdict:
    """A claim at a value of some unknown symbol is not refuted by other values."""
    if verdict.witness and verdict.witness.point:
        return Verdict("undecided", "the left side is at one value: say of which symbol, in `assume`")
    return verdict


def _defined(claim: Any, where: Mapping[str, Any]) -> Any:
    """A claim or a condition that is not text, with what `where` says of its symbols."""
    if not isinstance(claim, sp.Basic | sp.MatrixBase | Result):
        return claim
    symbols = [each.source for each in claim.symbols] if isinstance(claim, Result) else claim.free_symbols
    values = {s: inputs.sympy_of(where[str(s)], f"the value of {s}") for s in symbols if str(s) in where}
    return claim if not values else claim.subs(values) if isinstance(claim, Result) else claim.xreplace(values)


def _pinned(truth: Result, terms: Terms) -> Result:
    """The result at the numbers that the claim's equations fix."""
    region = Region(truth.given).within(*terms.stated) if terms.stated else None
    values = {s: value for s, value in (region.pinned if region else {}).items() if not value.free}
    with suppress(BayesSymError):
        return truth.with_values(values) if values and not isinstance(truth, Law) else truth
    return truth


def _about(place: str, verdict: Verdict) -> Verdict:
    return verdict if verdict else replace(verdict, reason=f"{place}: {verdict.reason}")


def _is_list(value: Any) -> bool:
    return isinstance(value, _LISTS) or (isinstance(value, Result) and value.shape is not None)


def _entries(value: Any) -> list[Any]:
    if isinstance(value, Result):
        return [value] if value.shape is None else [value[index] for index in range(len(value.definitions))]
    rows = list(value) if isinstance(value, _LISTS) else [value]
    return [entry for row in rows for entry in (row if isinstance(row, list | tuple) else [row])]


def _symbols(value: Any) -> frozenset[Symbol]:
    if isinstance(value, Result):
        return value.symbols
    if isinstance(value, list | tuple):
        return frozenset[Symbol]().union(*map(_symbols, value))
    entries = value.atoms(sp.Indexed) if isinstance(value, sp.Basic) else set()
    names = {entry.base.label for entry in entries}
    return frozenset(
        map(symbol, (*entries, *(s for s in getattr(value, "free_symbols", ()) if s.is_Symbol and s not in names)))
    )


def _statistics(value: Any) -> list[sp.Expr]:
    """Statistics that say over what range each vector is taken, for a value that has none among its symbols."""
    if isinstance(value, Result) and not statistics_in(value.symbols):
        with facts.under(value.given):
            extents = [map(to_sympy, call.args) for call in tags(value.given.conditions, Says.EXTENT)]
            return [sp.Sum(entry, (entry.indices[-1], lo, hi)) for entry, lo, hi in extents if entry.rank == 1]
    if isinstance(value, _LISTS):
        return [each for entry in value for each in _statistics(entry)]
    return statistics_of(value) if isinstance(value, sp.Basic) else []


def _varying(result: Any, arguments: Sequence[sp.Basic]) -> list[Symbol] | bool:
    """What ∝ is in: the left side's arguments, if each stands for one symbol of the result; or else as by default."""
    own = {each.source: each for each in _symbols(result)}
    named = [argument.free_symbols for argument in arguments]
    if named and all(len(each) == 1 and each <= own.keys() for each in named):
        return list(dict.fromkeys(own[source] for each in named for source in each))
    return list(result.variables) if isinstance(result, Law) else True


def _right_formula(result: Any) -> Any:
    """The result, if it is a closed form that can be shown."""
    if isinstance(result, Result):
        if any(map(is_open, result.outcome.values)):
            return None
        return result.headline() if isinstance(result, Law) else result.expr
    return result if isinstance(result, sp.Basic | sp.MatrixBase) else None
