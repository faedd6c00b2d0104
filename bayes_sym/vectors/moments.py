"""Means, covariances and expectations that are vectors or matrices of symbolic size; and laws of linear functions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sympy.matrices.expressions.matexpr import MatrixElement

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.functions import atom
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import marginal_of
from bayes_sym.laws.properties import NO_EXPECTATION, conditional_label
from bayes_sym.results import inputs
from bayes_sym.results.labels import Label
from bayes_sym.results.result import Result
from bayes_sym.vectors.forms import Quadratic, Vector
from bayes_sym.vectors.integrals import Spike
from bayes_sym.vectors.invariants import holding, names_in, solved_sizes
from bayes_sym.vectors.letters import Marker, markers_in
from bayes_sym.vectors.reading import entry_symbol
from bayes_sym.vectors.result import MatrixResult, Probe, probed, probes, sides_of
from bayes_sym.vectors.values import matrix_from


def vector_of(law: Law, symbol: Symbol) -> Vector:
    """One of a law's symbols with its size, which values may have fixed."""
    if not isinstance(symbol, Marker):
        return Vector(symbol, ONE)
    sizes = [name.rows for part in law.parts for name in names_in(part.weight) if name.marker is symbol]
    return Vector(
        symbol, min(sizes, key=lambda size: len(size.free), default=inputs.expression(symbol.source.shape[0], "a size"))
    )


def sizes_in(law: Law) -> dict[Symbol, Expr]:
    """The sizes that values have fixed."""
    names = (name for part in law.parts for name in names_in(part.weight))
    return solved_sizes(
        (inputs.expression(size, "a size"), actual)
        for name in names
        for size, actual in zip(name.marker.source.shape, (name.rows, name.cols), strict=True)
    )


def probes_for(vectors: Sequence[Vector], letters: str, taken: frozenset[Symbol]) -> tuple[Probe, ...]:
    return probes([z.size if isinstance(z.symbol, Marker) else None for z in vectors], letters, taken)


def _result(
    law: Law,
    definitions: Sequence[Expr],
    left: Sequence[Probe],
    right: Sequence[Probe],
    label: Label,
    opening: Sequence[Line] = (),
) -> Result:
    known = law.stated.without(*law.variables)
    return MatrixResult(definitions, known, left, right, label, (law, *opening), law.observed).derived()


def _averages(law: Law, functions: Sequence[Expr], left: Sequence[Probe], right: Sequence[Probe], shown: Any) -> Result:
    known = law.stated.without(*law.variables)
    with facts.under(known):
        definitions = [law.average(function, NO_EXPECTATION) for function in functions]
    opening = [
        Line(
            "definition",
            "By definition, for any vector" + "s" * all(p) + " " + " and ".join(q.name for q in p if q)
            if any(p)
            else "By definition",
            conditional_label("E", r"\operatorname{E}", function, law),
            definition,
            known,
        )
        for function, definition, p in zip(functions, definitions, [(u, v) for u in left for v in right], strict=True)
    ]
    return _result(law, definitions, left, right, conditional_label("E", r"\operatorname{E}", shown, law), opening)


def expectation(function: Any, law: Law) -> Result:
    with facts.under(law.given):
        total = matrix_from(function, "the function").substituted(sizes_in(law))
        inputs.check_names(law.symbols | total.free)
        left, right = sides_of(total, law.symbols | total.free)
        return _averages(law, [probed(total, left, right)], [left], [right], holding(total))


def mean(law: Law) -> Result:
    vectors = [vector_of(law, symbol) for symbol in law.variables]
    left = probes_for(vectors, "uwst", law.symbols)
    functions = [probed(z.column, u, None) for z, u in zip(vectors, left, strict=True)]
    return _averages(law, functions, left, [None], law.coordinates)


def variance(law: Law) -> Result:
    vectors = [vector_of(law, symbol) for symbol in law.variables]
    left, right = (probes_for(vectors, letters, law.symbols) for letters in ("uwst", "vrqp"))
    sides = [[probed(z.column, u, None) for z, u in zip(vectors, side, strict=True)] for side in (left, right)]
    missing = Meaning(Kind.FINITE, "the variance does not exist")
    known = law.stated.without(*law.variables)
    with facts.under(known):
        entries = [
            law.average(a * b, missing) - law.average(a, missing) * law.average(b, missing)
            for a in sides[0]
            for b in sides[1]
        ]
    both = conditional_label("Cov", r"\operatorname{Cov}", [sides[0][0], sides[1][0]], law)
    opening = [Line("definition", "The mean product minus the product of the means", both, entries[0], known)]
    label = conditional_label("Var", r"\operatorname{Var}", law.coordinates, law)
    return _result(law, entries, left, right, label, opening * (len(vectors) == 1))


def law_of_function(law: Law, variable: Symbol, function: Any) -> Law:
    """The law of a scalar that is a linear function of one of the law's vectors."""
    with facts.under(law.given):
        value = inputs.expression(function, "the function")
        value = substitute(value, sizes_in(law))
        lines = (Quadratic.of(value, vector_of(law, symbol)) for symbol in markers_in(law.variables))
        if not any(line and line.pull.terms and not line.curvature.terms for line in lines):
            raise ModelError(
                "of a vector of symbolic size, only a linear function such as x.T*beta has its law derived"
            )
        spike = atom(Spike(), value - variable.expr)
    if variable in law.symbols | value.free:
        raise ModelError(f"the new variable needs a symbol of its own, not {variable.source}")
    parts = tuple(replace(part, weight=part.weight * spike, axes=(Axis(variable), *part.axes)) for part in law.parts)
    return marginal_of(
        replace(law, variables=(variable, *law.variables), parts=parts, member=None), [variable]
    ).derived()


def law_of_entry(law: Law, entry: MatrixElement) -> Law:
    """The law of one entry, as a symbol such as beta_0."""
    size = to_sympy(vector_of(law, inputs.variable(entry.parent)).size) if entry.i.is_negative else 0
    found = law_of_function(law, own := entry_symbol(entry.parent, entry.i + size), entry)
    return found.with_facts(lambda stated: stated.with_axes([(own, False)]))  # so that a fact may call it beta[0] too
