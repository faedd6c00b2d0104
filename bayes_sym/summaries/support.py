"""The support of a law of one variable."""

from __future__ import annotations

from collections.abc import Callable

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import Expr, dummy
from bayes_sym.algebra.piecewise import maximum, minimum
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases, without_failures
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regimes import without_extremes
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part


def require_own_axes(law: Law) -> None:
    if law.is_indexed:
        raise ModelError(
            "the law's values are a function of a count: ask this of the count's law, and apply the function"
        )


def as_count(law: Law) -> tuple[Law, Callable[[Expr], Expr]]:
    """The law of the count that a law's one variable rises with in a line, and that line; or else the law itself."""
    [part, *others] = law.parts
    if law.is_indexed and not others and len(law.variables) == len(part.axes) == len(part.points) == 1:
        index, line = part.axes[0].variable, polynomial.linear(part.points[0][1], part.axes[0].variable)
        if line and (signs := law.stated.sign(line[1])) in (POSITIVE, NEGATIVE):
            (start, step), side, count = line, 1 if signs == POSITIVE else -1, dummy("k", integer=True)
            with facts.under(law.stated):
                own = Part(part.weight, (Axis(count, True),), part.constraints).with_values({index: count.expr * side})
            plain = Law((count,), (own,), law.stated, law.mass, law.scale, observed=law.observed)
            return plain, lambda value: start + step * side * value
    return law, lambda value: value


def limits_of(part: Part) -> Limits:
    """The range of a part in one variable; an atom's is one point."""
    if part.axes:
        return project(part.axes, part.constraints)[0][0]
    [(variable, value)] = part.points
    return Limits(Axis(variable), value, value)


def hull(law: Law) -> Limits:
    """The least interval that holds every part."""
    require_own_axes(law)
    _, lows, highs = zip(*map(limits_of, law.parts), strict=True)
    return Limits(
        Axis(law.variables[0]), None if None in lows else minimum(*lows), None if None in highs else maximum(*highs)
    )


def is_continuous(law: Law) -> bool:
    return all(part.axes and not part.is_atom and not any(axis.discrete for axis in part.axes) for part in law.parts)


def is_countable(law: Law) -> bool:
    return all(axis.discrete for part in law.parts for axis in part.axes)


def atoms_of(law: Law) -> list[Expr]:
    return list(dict.fromkeys(part.points[0][1] for part in law.parts if not part.axes))


def fills_an_interval(law: Law) -> bool:
    """Whether the law is one density, which is positive all over its range."""
    [part, *others] = law.parts
    if others or not is_continuous(law):
        return False
    if any(not c.expr.free.isdisjoint(law.variables) for c in project(part.axes, part.constraints)[1]):
        return False
    with facts.under(part.inside(facts.current())):
        return facts.is_positive(part.weight)


def finite(end: Expr | None, if_infinite: str) -> Expr:
    if end is None:
        raise UndefinedError(if_infinite)
    return end


def worked_out(part: Part) -> Expr:
    """The weight, with the integrals of a marginal law done. It runs inside a derivation."""
    if not is_open(part.weight) or not part.axes:
        return part.weight
    roles = {v: trace.Role.DISCRETE if discrete else trace.Role.CONTINUOUS for v, discrete in part.axes}
    try:
        with facts.under(part.inside(facts.current())), trace.playing(roles), trace.attempt():
            lines = len(trace.current().lines)
            weight = without_failures(by_cases(lambda values: evaluate(substitute(part.weight, values))))
            del trace.current().lines[lines:]
            weight = without_extremes(weight)
    except trace.NoRuleError:
        return part.weight
    trace.relearn()
    return weight
