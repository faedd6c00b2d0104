"""Recognising a law as a member of a named family, from the normal form of its density."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, lift
from bayes_sym.algebra.piecewise import Choice, kinks, tests
from bayes_sym.algebra.polynomial import calls_in
from bayes_sym.algebra.smoothness import smooth_pieces
from bayes_sym.algebra.substitution import refine
from bayes_sym.algebra.trigonometry import in_plain_waves
from bayes_sym.engine.regions import project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError
from bayes_sym.laws.families import FAMILIES, simplex
from bayes_sym.laws.family import Family, Member, in_range
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.shape import MISFITS, Shape
from bayes_sym.laws.validation import differs


def _has_kernel(family: Family, values: list[Expr], shape: Shape) -> bool:
    model = Shape(family.part(shape.variable, values).weight, shape.limits)
    if not family.discrete:
        ratio = refine(model.kernel / shape.kernel)
        if kinks(ratio, shape.variable) and len(pieces := {piece for _, piece in smooth_pieces(ratio)}) == 1:
            [ratio] = pieces  # the same kink, spelled in two ways
        jumps = any(shape.variable in call.free for call in polynomial.calls_in(ratio, Choice, sp.floor))
        return not jumps and in_plain_waves(log_derivative(ratio, shape.variable)) is ZERO
    if shape.limits[1:] == (ZERO, ONE):
        return model.at(1) * shape.at(0) is model.at(0) * shape.at(1)
    return model.ratio is shape.ratio


def _fit(family: Family, shape: Shape, density: Expr) -> Member | None:
    try:
        values = [lift(value) for value in family.guess(shape)]
        known = facts.current()
        for value, kind in zip(values, family.parameters.values(), strict=True):
            known = in_range(known, value, kind, family.name)
        ends = tuple(None if end is None else lift(end) for end in family.support(*values))
        if any(shape.variable in value.free for value in values) or ends != shape.limits[1:]:
            return None
        if _goes_beyond(density, known):
            return None
        with facts.under(known):
            return Member(family, tuple(values)) if _has_kernel(family, values, shape) else None
    except (*MISFITS, ModelError, NoDerivativeError):
        return None


def _goes_beyond(density: Expr, ranges: facts.Facts) -> bool:
    """Whether a density has a case outside a family's ranges, as |c| y^(c - 1) exp(-y^c) has for c < 0."""
    undecided = [test for kink in kinks(density) for test in tests(kink) if facts.decide(test) is None]
    with facts.under(ranges):
        return any(facts.decide(test) is not None for test in undecided)


def recognise(law: Law) -> Member | None:
    part = law.parts[0]
    if law.is_indexed:
        return None
    if not part.axes or any((other.axes, other.constraints) != (part.axes, part.constraints) for other in law.parts):
        return None
    with facts.under(law.outcome.known):
        kernel = law.outcome.values[0].split(*law.variables)[1]
        if len(law.parts) == 1 and calls_in(kernel, Choice) and not is_open(part.weight):
            kernel = refine(part.weight).split(*law.variables)[1]  # the cases may be only the normaliser's
        if law.vectors:
            from bayes_sym.samples import recognition

            return recognition.recognise(law, kernel)
        if law.has_columns or len(law.variables) > max(len(part.constraints), 1):
            from bayes_sym.vectors.recognition import recognise_vector

            return recognise_vector(law, part, kernel)
        if len(law.variables) > 1:
            in_order = sorted(part.axes, key=lambda axis: law.variables.index(axis.variable))
            return simplex.recognise(replace(part, axes=tuple(in_order)), kernel)
        [limits], others = project(part.axes, part.constraints)
        if any(not condition.expr.free.isdisjoint(law.variables) for condition in others):
            return None
        shape = Shape(kernel, limits)
        ordered = sorted(FAMILIES.values(), key=lambda family: family.name != law.kin)
        density = law.outcome.values[0]
        fits = (_fit(family, shape, density) for family in ordered if family.discrete == limits.axis.discrete)
        member = next(filter(None, fits), None)
        if member and law.mass is Mass.EVIDENCE:
            own = FAMILIES[member.family.name].part(shape.variable, member.values).weight
            return None if differs(density, own, facts.current()) else member
        return member
