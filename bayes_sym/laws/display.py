"""A law in one line: as a named family, as a product of named laws, or by its density."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE
from bayes_sym.algebra.indexed import shown_index, span_of
from bayes_sym.algebra.tidy import statement
from bayes_sym.engine.derivation import simplified
from bayes_sym.laws.indices import among_values, apart
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import marginal_of
from bayes_sym.laws.parts import Part, common_constraints
from bayes_sym.results.labels import Label, in_few_digits, is_long_number
from bayes_sym.results.steps import formula

MOST_VARIABLES = 8


def shown(law: Law, name: Label, as_latex: bool) -> str:
    if law.recognised:
        with facts.under(law.outcome.known):
            family = law.recognised.label().render(as_latex)
        return name.render(as_latex) + (r" \sim " if as_latex else " ~ ") + family + _items(law).render(as_latex)
    if (factors := _as_independent(law)) is not None:
        return factors.render(as_latex)
    relation = (r" \propto " if as_latex else " ∝ ") if law.is_kernel else " = "
    support = support_of(law, [Part(ONE, (), common_constraints(law.pointwise))]) if law.is_indexed else law.support
    where = "" if support is sp.true else (r",\quad " if as_latex else ",  ") + formula(support, as_latex)
    return formula(law.label, as_latex) + relation + formula(law.expr, as_latex) + where


def support_of(law: Law, parts: Sequence[Part]) -> sp.Basic:
    """Where some parts of a law lie."""
    known, regions = law.own_axes(law.stated.without(*law.variables)), []
    needs = {c for c in common_constraints(parts) if not law.is_about_support(c)}
    for indexed, part in (apart(part, law.variables) for part in parts):
        region = [*part.equations, *simplified([c for c in part.constraints if c not in needs], known)]
        with facts.under(known):
            regions.append(sp.And(statement(region, as_given=True), among_values(indexed)))
    return sp.Or(*regions)


def rounded(law: Law) -> Label | None:
    """A named law with its long parameters in a few digits, if it has any."""
    if law.free or not law.recognised:
        return None
    with facts.under(law.outcome.known):
        label = law.recognised.label()
    fields = tuple(in_few_digits(field) if is_long_number(field) else field for field in label.fields)
    return None if all(map(operator.is_, fields, label.fields)) else label._replace(fields=fields)


def _items(law: Law) -> Label:
    if not law.vectors:
        return Label("", "")
    region = law.parts[0].constraints
    fields = (shown_index(law.vectors[0], region), *span_of(law.vectors[0], region))
    return Label(",  %s = %s, …, %s", r",\quad %s = %s, \dots, %s", fields)


def _as_independent(law: Law) -> Label | None:
    """`p ~ Beta(…), q ~ Beta(…), independent`, if the weight and the region split by variable into named laws."""
    variables, part = set(law.variables), law.parts[0]
    if not 1 < len(variables) <= MOST_VARIABLES or len(law.parts) > 1 or law.vectors or law.has_columns or part.points:
        return None
    pieces = (*(part.weight.split(v)[1] for v in variables), *(condition.expr for condition in part.constraints))
    if any(len(piece.free & variables) > 1 for piece in pieces) or not law.closed_form or law.is_kernel:
        return None
    margins = [marginal_of(law, [variable]) for variable in law.variables]
    if not all(each.recognised for each in margins):
        return None
    count, heads = len(margins), tuple(each.headline() for each in margins)
    return Label("%s,  " * count + "independent", r"%s,\quad " * count + r"\text{independent}", heads)
