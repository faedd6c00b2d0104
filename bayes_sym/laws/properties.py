"""Expectations and probabilities under a law."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.domains import signs_in_doubt
from bayes_sym.algebra.expr import ONE, Expr
from bayes_sym.algebra.piecewise import when
from bayes_sym.engine.finiteness import surely_finite
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import NumericalError, UndefinedError
from bayes_sym.laws.constructors import renormalised
from bayes_sym.laws.law import IMPROPER, UNDECIDED_MASS, Law, law_of
from bayes_sym.laws.operations import about
from bayes_sym.laws.restrictions import cut_at_entries
from bayes_sym.laws.validation import unreal_somewhere
from bayes_sym.results import inputs
from bayes_sym.results.filling import by_item
from bayes_sym.results.held import apart
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label

NO_EXPECTATION = Meaning(Kind.FINITE, "the expectation does not exist")


def assumed(law: Any, assume: Any, *sources: Any) -> Law:
    """The law under further facts. Those about its own variables restrict its support."""
    law, assume = cut_at_entries(law_of(law, "the law"), assume)
    known = inputs.with_assumptions(law.stated.merged(inputs.facts_of(*sources).without(*law.variables)), assume)
    if known is law.stated:
        return law
    with facts.under(law.given):
        cuts = [c for c in about(known, law.variables) if not facts.decide(c)]
    if not cuts:
        return replace(law, stated=known)
    stated = known.without(*law.variables)
    with facts.under(stated):
        return renormalised(law, [part.times(ONE, cuts) for part in law.parts], stated)


def _averages(law: Law, functions: Sequence[Expr], label: Label, shape: tuple[int, int] | None = None) -> Result:
    known = law.stated.without(*law.variables)
    with facts.under(known):
        definitions = [law.average(function, NO_EXPECTATION) for function in functions]
    opening = [Line("definition", "By definition", label, definitions[0], known)] * (shape is None and not law.vectors)
    return by_item(Result(definitions, known, label, (law, *opening), shape, law.observed).derived())


def conditional_label(operator: str, latex: str, inside: Any, law: Law, brackets: str = "[]") -> Label:
    observed = [symbol.expr for symbol in sorted(law.observed - set(law.variables), key=lambda s: s.key)]
    text, tex = ("%s | %s", r"%s \mid %s") if observed else ("%s", "%s")
    if law.update and not observed:
        text, tex = "%s | data", r"%s \mid \text{data}"
    fields = (inside, observed) if observed else (inside,)
    return Label(operator + text.join(brackets), rf"{latex}\left{brackets[0]}{tex}\right{brackets[1]}", fields)


def expectation(function: Any, law: Law, assume: Any = ()) -> Result:
    """The expectation of an expression, or of each entry of a matrix."""
    function = law_of(law, "the law").at_its_size(apart(function, law))
    law = assumed(law, assume, function)
    is_symbolic = isinstance(function, sp.MatrixExpr) and not isinstance(function, sp.MatrixBase)
    if hasattr(function, "as_matrix") or (is_symbolic and function.shape != (1, 1)):
        from bayes_sym.vectors import moments

        return moments.expectation(function, law)
    is_matrix = isinstance(function, sp.MatrixBase)
    with facts.under(law.given), signs_in_doubt():
        entries = [inputs.expression(entry, "the function") for entry in (function if is_matrix else [function])]
    inputs.check_names(law.symbols.union(*(entry.free for entry in entries)))
    label = conditional_label("E", r"\operatorname{E}", sp.ImmutableMatrix(function) if is_matrix else entries[0], law)
    return _averages(law, entries, label, function.shape if is_matrix else None)


def probability(event: Any, law: Law, assume: Any = ()) -> Result:
    """The probability of an event, such as `t > 0` or `Eq(k, 2)`."""
    law = assumed(law, assume)
    event = law.at_its_size(event)
    with facts.under(law.given):
        condition = inputs.event(event)
        inputs.check_names(law.symbols | condition.expr.free)
        if unreal := unreal_somewhere(condition.expr, law.variables, law.given) if len(law.parts) == 1 else None:
            raise UndefinedError(f"the event has no meaning where {inputs.shown(unreal)}, since it is not real there")
        return _averages(law, [when(condition, ONE)], conditional_label("P", "P", sp.sympify(event), law, "()"))


def cdf(law: Law, value: Any) -> Result:
    variable = law.only_variable("cdf")
    bound = inputs.scalar_of(value, "the value")
    if bound.has(variable.source):  # F(2 t), and not the probability that t <= 2 t
        stand_in = variable.renamed()
        at_stand_in = cdf(law, bound.xreplace({variable.source: stand_in.source}))
        return at_stand_in.with_values({stand_in: variable.expr})
    return probability(sp.Le(variable.source, bound, evaluate=False), law, inputs.conditions_of(value))


def _shape(law: Law, columns: int) -> tuple[int, int] | None:
    return None if len(law.variables) == 1 else (len(law.variables), columns)


def mean(law: Law) -> Result:
    if law.has_columns:
        from bayes_sym.vectors import moments

        return moments.mean(law)
    law = assumed(law, ())
    values = law.coordinates
    return _averages(law, values, conditional_label("E", r"\operatorname{E}", values, law), _shape(law, 1))


def variance(law: Law) -> Result:
    if law.has_columns:
        from bayes_sym.vectors import moments

        return moments.variance(law)
    law = assumed(law, ())
    values, known = law.coordinates, law.stated.without(*law.variables)
    missing = Meaning(Kind.FINITE, "the variance does not exist")

    def moment(factors: Iterable[Expr]) -> Expr:
        first, *second = factors
        return law.average(first * second[0] if second else first, missing)

    with facts.under(known):
        entries = [moment((a, b)) - moment([a]) * moment([b]) for a in values for b in values]
    label = conditional_label("Var", r"\operatorname{Var}", values, law)
    opening = [Line("definition", "The mean square minus the squared mean", label, entries[0], known)] * (
        len(values) == 1
    )
    return by_item(Result(entries, known, label, (law, *opening), _shape(law, len(values)), law.observed).derived())


def mass_of(law: Law) -> Result | None:
    """The mass of the parts, or None if the rules show the law to be improper."""
    known = law.stated.without(*law.variables)
    with facts.under(known):
        mass = Result([IMPROPER.of(law.integral())], known)
    try:
        _ = mass.outcome
    except UndefinedError:
        return None
    return mass


def has_finite_mass(law: Law) -> Any:
    """True, False or the condition; None if the mass hangs on symbols and its convergence cannot be told."""
    if (mass := law.derived_mass) is None:
        return False
    [value] = (outcome := mass.outcome).values
    if value.free and not surely_finite(outcome):
        return None
    if outcome.conditions:
        return mass.conditions
    if is_open(value) and not value.free:
        try:
            mass.evalf(5)
        except NumericalError as error:
            raise NumericalError(f"{UNDECIDED_MASS}: {error}") from None
    return True
