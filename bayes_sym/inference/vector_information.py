"""Fisher information and Jeffreys' prior for vectors of symbolic size, from the information along lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.powers import sqrt
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.inference.information import entries_of
from bayes_sym.inference.spaces import ParameterSpace
from bayes_sym.laws.law import Law
from bayes_sym.laws.validation import require_normalised
from bayes_sym.results.labels import Label
from bayes_sym.vectors.inverses import determinant, inverse
from bayes_sym.vectors.letters import markers_in
from bayes_sym.vectors.matrix import Mat
from bayes_sym.vectors.moments import probes_for, vector_of
from bayes_sym.vectors.result import MatrixResult
from bayes_sym.vectors.signs import needs_of


def vector_information(space: ParameterSpace) -> MatrixResult:
    """u'Iv is the information between s and t in the model at β + s u + t v, where s = t = 0."""
    if wide := [each for each in markers_in(space.symbols) if each.source.shape[1] != 1]:
        raise ModelError(f"a parameter is a scalar or a column, and {wide[0].key} is neither")
    model = space.model
    require_normalised(model, space.known, "Fisher information")
    vectors = [vector_of(model, symbol) for symbol in space.symbols]
    left, right = (probes_for(vectors, letters, model.symbols) for letters in ("uwst", "vrqp"))
    steps: list[list[Symbol]] = [[], []]
    moves: dict[Symbol, Expr] = {}
    for z, *pair in zip(vectors, left, right, strict=True):
        moved = z.column
        for side, probe in zip(steps, pair, strict=True):
            side.append(dummy("t", real=True) if probe else z.symbol)
            moved = moved + probe.column * side[-1].expr if probe else moved
        moves |= z.at(moved) if pair[0] else {}
    scalars = list(dict.fromkeys([*steps[0], *steps[1]]))
    with facts.under(model.own_axes(space.known)):
        parts = tuple(part.with_values(moves) for part in model.parts)
        along = replace(model, parts=parts, scale=substitute(model.scale, moves), member=None)
    found, _ = entries_of(along, scalars, space.known)
    origin = {step: ZERO for step in scalars if step not in space.symbols}
    with facts.under(space.known):
        entries = [
            substitute(found[scalars.index(s) * len(scalars) + scalars.index(t)], origin)
            for s in steps[0]
            for t in steps[1]
        ]
    label = Label("I(%s)", "I(%s)", ([symbol.expr for symbol in space.symbols],))
    reason = "The information is minus the mean of the second derivative of log f, along any two directions"
    opening = [Line("information", reason, None, None, space.known)]
    return MatrixResult(entries, space.known, left, right, label, opening).derived()  # type: ignore[return-value]


def block_determinant(blocks: Sequence[Sequence[Mat]]) -> Expr:
    """By Schur complements. Each pivot is learnt to be positive definite."""
    if not blocks:
        return ONE
    (pivot, *top), *rows = blocks
    if (volume := determinant(pivot)) is ZERO:
        return ZERO
    facts.learn(*needs_of(pivot))
    return volume * block_determinant(
        [[each - first @ inverse(pivot) @ above for each, above in zip(row, top, strict=True)] for first, *row in rows]
    )


def vector_jeffreys(space: ParameterSpace) -> Law:
    information = vector_information(space)
    outcome, size = information.outcome, len(space.symbols)
    with facts.under(outcome.known):
        blocks: Any = information.blocks(outcome.values)
        if None in blocks or outcome.conditions:
            raise ModelError("Jeffreys' prior of a vector needs its information in closed form, with no conditions")
        try:
            volume = block_determinant([blocks[start : start + size] for start in range(0, size * size, size)])
        except PoleError:
            volume = ZERO
        if volume is ZERO:
            raise UndefinedError("the information matrix is singular: the model does not identify these parameters")
        needs = tuple(
            c
            for c in facts.current().conditions
            if c not in outcome.known.conditions and c.expr.free.isdisjoint(space.symbols)
        )
        lines = [*information.opening, Line("information", "So", information.label, information, outcome.known)]
        space = replace(space, known=space.known.given(*needs))
        return space.prior(sqrt(volume), lines, "Jeffreys' prior is the square root of its determinant")
