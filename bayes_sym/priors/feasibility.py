"""Constraints on means that no law meets, that confine it to a few values, or that others imply."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.piecewise import Choice, condition_of, kinks, maximum, minimum
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.errors import UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part
from bayes_sym.priors.functions import NO_PRIOR, Span, signs_on, span_on
from bayes_sym.results.steps import formula
from bayes_sym.summaries.support import atoms_of, hull, is_countable

Constraint = tuple[Expr, Expr]


def event_of(function: Expr) -> Condition | None:
    """The event whose indicator a function is."""
    choice = function.base
    if not isinstance(choice, Call) or not isinstance(choice.head, Choice) or set(choice.args[1:]) != {ZERO, ONE}:
        return None
    return condition_of(choice) if choice.args[1] is ONE else ~condition_of(choice)


def reduced(measure: Law, wanted: Sequence[Constraint]) -> tuple[Law, list[Constraint]]:
    """The problem without the values that an extreme mean rules out, or the constraints that others imply."""
    for function, mean in wanted:
        if (signs := signs_on(function - mean, measure.parts)) & NONZERO in (POSITIVE, NEGATIVE):
            event = event_of(function)
            equal = facts.zero(function - mean) if event is None else event if mean is ONE else ~event
            may_be_level = function.base is not None and bool(kinks(function))
            parts = (part for part in measure.parts if may_be_level or all(axis.discrete for axis in part.axes))
            kept = [part.times(ONE, [equal]) for part in parts] if signs & NIL else []
            return reduced(_on(measure, kept, function, mean), [pair for pair in wanted if pair != (function, mean)])
    [variable] = measure.variables
    for first, second, sign in _gaps(measure, wanted):
        function = (variable.expr - first) * (variable.expr - second) * sign
        if (spread := _implied(function, measure, wanted)) is not None and facts.is_nonnegative(-spread):
            ends = dict.fromkeys([first, second]) if spread is ZERO else {}
            measure = _on(
                measure, [_atom(part, variable, end) for part in measure.parts for end in ends], function, spread
            )
            break
    span = span_on(measure.parts, [function for function, _ in wanted])
    for position, (function, mean) in enumerate(wanted):
        if (implied := _combined(span, position, wanted)) is not mean:
            name, value = (formula(each, as_latex=False) for each in (function, implied))
            raise UndefinedError(f"{NO_PRIOR}: the domain and the other constraints give {name} the mean {value}")
    return measure, [wanted[position] for position in span.basis]


def _on(measure: Law, parts: Sequence[Part], function: Expr, mean: Expr) -> Law:
    """The measure on what a mean leaves of the domain."""
    if not (kept := tuple(part for part in parts if part.weight is not ZERO)):
        name, value = (formula(each, as_latex=False) for each in (function, mean))
        raise UndefinedError(f"{NO_PRIOR}: no law on this domain gives {name} the mean {value}")
    return replace(measure, parts=kept)


def _atom(part: Part, variable: Symbol, value: Expr) -> Part:
    """The mass that a part has at one value."""
    if not part.axes:
        return part if part.points[0][1] is value else Part(ZERO)
    if not part.axes[0].discrete or not facts.is_integer(value):
        return Part(ZERO)
    return Part(ONE, points=((variable, value),)).times(part.weight, part.constraints)


def _gaps(measure: Law, wanted: Sequence[Constraint]) -> Iterator[tuple[Expr, Expr, int]]:
    """Each a, b and sign for which sign (t − a)(t − b) is not negative on the domain, and bounds the variance."""
    axis, lo, hi = hull(measure)
    if (centre := _implied(axis.variable.expr, measure, wanted)) is None:
        return
    yield centre, centre, 1
    if lo is not None and hi is not None:
        yield lo, hi, -1
    if not centre.free and all(part.axes for part in measure.parts) and is_countable(measure):
        yield floor(centre), floor(centre) + 1, 1
    elif not any(part.axes or part.free for part in measure.parts) and not centre.free:
        below, above = ([x for x in atoms_of(measure) if facts.is_positive((x - centre) * s)] for s in (-1, 1))
        if below and above and centre not in atoms_of(measure):
            yield maximum(*below), minimum(*above), 1


def _implied(function: Expr, measure: Law, wanted: Sequence[Constraint]) -> Expr | None:
    """The mean of a function, if the constraints fix it."""
    span = span_on(measure.parts, [*(each for each, _ in wanted), function])
    return None if len(wanted) in span.basis else _combined(span, len(wanted), wanted)


def _combined(span: Span, position: int, wanted: Sequence[Constraint]) -> Expr:
    """The mean of one of a span's functions, from the means of its basis."""
    return sum((c * wanted[k][1] for k, c in span.combinations[position].items()), span.constants[position])
