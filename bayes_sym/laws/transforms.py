"""The law of a function of a law's variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial, sampling
from bayes_sym.algebra.domains import real_parts
from bayes_sym.algebra.expr import ONE, Expr, Symbol, dummy
from bayes_sym.algebra.facts import Facts, positive
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.trigonometry import waves_in
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.laws import lattices
from bayes_sym.laws.constructors import with_room
from bayes_sym.laws.cutting import smooth_pieces
from bayes_sym.laws.images import Image
from bayes_sym.laws.indices import with_bound_indices
from bayes_sym.laws.inverses import NO_INVERSE, exchanged, on
from bayes_sym.laws.law import Law, Mass, live
from bayes_sym.laws.merging import merged
from bayes_sym.laws.operations import marginal_of, normalised
from bayes_sym.laws.parts import Part
from bayes_sym.laws.validation import TRIAL_POINTS
from bayes_sym.results import inputs
from bayes_sym.results.steps import formula


def transformed(law: Law, variable: Any, function: Any) -> Law:
    """The law of `variable = function`. Lists of variables and of functions make a joint change."""
    new, given = _pairs(variable, function)
    if law.has_columns or (law.vectors and len(new) > 1):
        raise ModelError("a joint change needs a law of scalars, or a sample: take the law's .marginal first")
    if law.vectors:
        from bayes_sym.samples.sampling_laws import sampling_law

        return sampling_law(law, given[0], new[0].source)
    known = inputs.merged(law.stated, inputs.facts_of(*given)).without(*law.variables)
    with facts.under(law.given.merged(known)):
        values = [inputs.expression(each, "the function") for each in given]
    _check_symbols(law, new, values)
    lines = [Line("definition", "Let", y.expr, value, law.given) for y, value in zip(new, values, strict=True)]
    known, exact = _with_slopes(known, values, law.variables), normalised(law)
    with facts.under(known), inputs.reading("the function"):
        starts = [_with_points(part, dict(zip(new, values, strict=True))) for part in law.parts]
        changed = [each for part in starts for each in _changed(part, new, lines)]
        parts = merged([_marginal(part, new) for part in changed])
    places = (value for part in parts if not part.axes for _, value in part.points)
    known = known.given(*(facts.nonzero(b.expr) for v in places for b in polynomial.fraction(v)[1].factors if b.free))
    indexed = any(axis.variable not in new for part in parts for axis in part.axes)
    for part in () if indexed else parts:
        _check_assumptions(part, known)
    with facts.under(known):
        parts = [with_bound_indices(part, new) for part in parts]
    result = Law(
        new,
        live(parts, "the law has no mass"),
        known,
        exact.mass,
        exact.scale,
        kin=law.member.family.name if law.member else law.kin,
        observed=law.observed - set(law.variables),
    )
    opening = Line("transform", _reason(changed, new), result.label, result.definitions[0], result.given)
    result = replace(result, preface=(law, *dict.fromkeys(lines), opening)).derived()
    if indexed or len(changed) == 1 or not is_open(result.first_outcome.values[0]):
        return result
    kept = {field.name: getattr(result, field.name) for field in fields(result)}
    with facts.under(known):
        return Image(**kept, sources=tuple(part.renamed(law.variables) for part in starts), image=result.parts)


def _pairs(variable: Any, function: Any) -> tuple[tuple[Symbol, ...], list[Any]]:
    variables, values = (list(v) if isinstance(v, list | tuple | sp.MatrixBase) else [v] for v in (variable, function))
    new = tuple(inputs.scalar_variable(each, "the new variable") for each in variables)
    if not new or len(new) != len(values) or len(set(new)) < len(new):
        raise ModelError("transform takes a new variable and its function, or lists with one function for each")
    return new, values


def _check_symbols(law: Law, new: Sequence[Symbol], values: Sequence[Expr]) -> None:
    others = law.free.union(*(value.free for value in values)).difference(law.variables)
    inputs.check_names([*law.symbols, *others, *new])
    if taken := others.intersection(new):
        raise ModelError(
            f"{next(iter(taken)).source} is a parameter already: give the new variable a symbol of its own"
        )


def _check_assumptions(part: Part, known: Facts) -> None:
    with_room(known, part)
    for variable, discrete in part.axes:
        if variable.integer and not discrete:
            raise ModelError(f"{variable.source} is an integer symbol, and the function is continuous")


def _with_slopes(known: Facts, values: Sequence[Expr], variables: Sequence[Symbol]) -> Facts:
    """The facts, with a ≠ 0 for a function h(a g(x) + b): otherwise it is constant, and has no density."""
    for value in values:
        terms = [(key, slope) for key, slope in polynomial.expand_in(value, *variables).items() if key is not ONE]
        if len(terms) == 1:
            [(key, slope)] = terms
            known = known.given(*[facts.nonzero(slope)] * bool(known.sign(slope) & NIL))
            if len(key.factors) == 1:
                [(base, power)] = key.factors.items()
                inner = [each for each in (power, *polynomial.children(base)) if not each.free.isdisjoint(variables)]
                known = _with_slopes(known, inner, variables) if len(inner) == 1 else known
    return known


def _with_points(part: Part, values: dict[Symbol, Expr]) -> Part:
    """The part with the new variables as its points. An axis that has the name of one is renamed."""
    with on(part):
        points = tuple((y, substitute(value, dict(part.points))) for y, value in values.items())
        for _, value in points:
            _require_real(value, [axis.variable for axis in part.axes])
    return replace(part, points=points).renamed(values)


def _require_real(value: Expr, variables: Sequence[Symbol]) -> None:
    for need in real_parts(value, *variables):
        if not facts.is_nonnegative(need.expr):
            points = sampling.points(need.expr.free, facts.current().given(positive(-need.expr)), TRIAL_POINTS)
            if next(points, None) is not None:
                raise ModelError(
                    f"the function is not real where {inputs.shown(positive(-need.expr))}, "
                    "and the law may have mass there: truncate it, or say more of its parameters"
                )


def _changed(part: Part, new: Sequence[Symbol], lines: list[Line]) -> Iterator[Part]:
    """Parts in which each new variable is an axis, or a point that does not move with a continuous old axis."""
    for piece in smooth_pieces(part):
        old = [axis for axis in reversed(piece.axes) if axis.variable not in new]
        if (through := _through_tangent(piece, new, old, lines)) is not None:
            yield from through
            continue
        moves = [(y, [axis for axis in old if axis.variable in value.free]) for y, value in piece.points]
        moves.sort(key=lambda move: (not move[1], all(axis.discrete for axis in move[1]), len(move[1])))
        pieces = _moved(piece, *moves[0], lines) if moves and moves[0][1] else None
        if pieces is None:
            yield piece
        for each in pieces or ():
            yield from _changed(each, new, lines)


def _through_tangent(part: Part, new: Sequence[Symbol], old: list[Axis], lines: list[Line]) -> list[Part] | None:
    """An angle among several variables is changed to last, so that the other changes stay algebraic."""
    variables = {axis.variable for axis in old if not axis.discrete}
    for y, value in part.points if len(variables) > 1 else ():
        for angle in polynomial.calls_in(value, sp.atan):
            w = dummy("w", real=True)
            outer = substitute(value, {angle: functions.call(sp.atan, w.expr)})
            if len(angle.free & variables) > 1 and outer.free.isdisjoint(variables):
                lines.append(Line("definition", "Let", w.expr, angle.args[0], facts.current()))
                inner = replace(
                    part, points=((w, angle.args[0]), *(point for point in part.points if point[0] is not y))
                )
                pieces = [_settled(_marginal(piece, (*new, w))) for piece in _changed(inner, (*new, w), lines)]
                ready = [replace(p, points=(*p.points, (y, substitute(outer, dict(p.points))))) for p in pieces]
                return [each for piece in ready for each in _changed(piece, new, lines)]
    return None


def _settled(part: Part) -> Part:
    """The part with its weight worked out, if that needs no conditions."""
    outcome = derive([part.weight], part.inside(facts.current()))
    return part if outcome.conditions else replace(part, weight=outcome.values[0])


def _moved(part: Part, y: Symbol, axes: list[Axis], lines: list[Line]) -> list[Part] | None:
    """The part with one of these axes exchanged for `y`. None if they are discrete, and must stay as its index."""
    value = dict(part.points)[y]
    if all(axis.discrete for axis in axes):
        shifts = (lattices.shifted(part, axis.variable, y, lines) for axis in axes)
        shift = next(filter(None, shifts), None)
        return [shift] if shift else lattices.listed(part, axes[::-1])

    for old, discrete in axes if len(axes) > 1 and not waves_in(value) else ():
        square = dummy("u", positive=True)  # a sum of squares is simplest as a sum
        if not discrete and _is_even(value, old):
            lines.append(Line("definition", "Let", square.expr, old.expr**2, facts.current()))
            return exchanged(replace(part, points=(*part.points, (square, old.expr**2))), old, square, lines)

    def difficulty(axis: Axis) -> tuple[bool, bool]:
        line = polynomial.linear(value, axis.variable)
        return line is None, line is None or bool(line[1].free)

    for axis in sorted((axis for axis in axes if not axis.discrete), key=difficulty):
        steps: list[Line] = []
        try:
            pieces = exchanged(part, axis.variable, y, steps)
        except NO_INVERSE:
            continue
        lines += steps
        return pieces
    raise ModelError(
        f"{y.source} = {formula(value, as_latex=False)} could not be inverted: truncate the law to where it is "
        "monotone, or ask for expectations and probabilities of the function under the law itself"
    )


def _is_even(function: Expr, variable: Symbol) -> bool:
    try:
        with facts.under(facts.current().without(variable)):
            return substitute(function, {variable: -variable.expr}) is function
    except NO_INVERSE:
        return False


def _marginal(part: Part, new: tuple[Symbol, ...]) -> Part:
    """The part without the old axes that no point needs, and with plain limits."""
    indices = [
        a.variable for a in part.axes if a.variable not in new and any(a.variable in v.free for _, v in part.points)
    ]
    variables = (*(axis.variable for axis in part.axes), *(y for y, _ in part.points))
    [found] = marginal_of(
        Law(variables, (part,), facts.current(), Mass.ONE), [v for v in variables if v in (*new, *indices)]
    ).parts
    axes = tuple(sorted(found.axes, key=lambda axis: (*indices, *new).index(axis.variable)))
    box, others = project(axes, found.constraints)
    ends = [condition for axis, lo, hi in box for condition in axis.within(lo, hi)]
    if len(axes) > 1 and any(c.expr.free.intersection(new) for c in others):
        return replace(found, axes=axes)
    region = tuple(dict.fromkeys((*ends, *(c for c in others if not facts.decide(c)))))
    return replace(found, axes=axes, constraints=region)


def _reason(parts: Sequence[Part], new: Sequence[Symbol]) -> str:
    if not any(axis.variable in new and not axis.discrete for part in parts for axis in part.axes):
        return "Each value has the mass of all that is sent to it"
    words = "The density is the old one at the inverse, times the Jacobian"
    words += ", summed over the branches" * (len(parts) > 1)
    return words + ", with the other variables integrated out" * any(len(part.axes) > len(new) for part in parts)
