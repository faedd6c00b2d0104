"""The measure that the items induce on one or two statistics, so that a function of those is a scalar integral."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import product as tuples
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, PI, ZERO, E, Expr, PoleError, Sum, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.functions import gamma
from bayes_sym.algebra.indexed import EVERY, ITEM, for_every, items_in, markers_in
from bayes_sym.algebra.piecewise import floors, kinks, tests
from bayes_sym.algebra.powers import NotRealError, absolute, exp, sqrt
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.signs import ANY, POSITIVE
from bayes_sym.algebra.statistics import GREATEST, OPPOSITE, SUM, Statistic
from bayes_sym.algebra.substitution import refine_given, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import Failure, by_cases
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.plates.inversion import inverted
from bayes_sym.engine.plates.items import Items
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.trace import NoRuleError, Role

Integrator = Callable[[Items, Expr], Expr]


class Image(NamedTuple):
    """`function`, now of the `axes`, has this `weight` where the `constraints` hold."""

    function: Expr
    weight: Expr
    axes: tuple[Axis, ...]
    constraints: tuple[Condition, ...]


def _linear_forms(function: Expr, pivot: Statistic, wholes: Sequence[Statistic]) -> Iterator[Expr]:
    """The forms in the function that hold all the statistics, and are the pivot plus what is free of it."""
    if len(wholes) == 1:
        yield pivot.expr
        return
    for base, exponent in function.factors.items():
        for inner in (exponent, *([base.expr] if isinstance(base, Sum) else [])):
            terms = polynomial.expand_in(inner, *wholes)
            if pivot.expr in terms and inner.free.issuperset(wholes):
                yield (inner - terms.get(ONE, ZERO)) / terms[pivot.expr]
        for inner in (exponent, *polynomial.children(base)):
            yield from _linear_forms(inner, pivot, wholes) if inner.free.issuperset(wholes) else ()


def by_transform(items: Items, function: Expr, weight: Expr, integral: Integrator) -> list[Image]:
    """A function of one linear statistic T: integrate exp(-u T), which is a product over the items, and invert."""
    wholes, w = sorted(items.statistics(function), key=lambda s: s.kind is not SUM), dummy("T", real=True)
    for line in _linear_forms(function, wholes[0], wholes) if wholes[0].kind is SUM else ():
        slopes = {whole: polynomial.linear(line, whole) for whole in wholes if whole.kind is SUM}
        with suppress(PoleError, NotRealError):
            reduced = substitute(function, {wholes[0]: w.expr - (line - wholes[0].expr)})
            if items.markers.isdisjoint(reduced.free) and all(
                s and not items.statistics(s[1]) for s in slopes.values()
            ):
                break
    else:
        raise NoRuleError
    with items.inside():
        term = add(slope[1] * items.term_of(whole) for whole, slope in slopes.items() if slope)
        side = 1 if facts.sign(term) & POSITIVE else -1
    u, log = dummy("u", positive=True), trace.current()
    start = log.mark()
    try:
        transform = integral(items, weight * exp(-side * u.expr * line))
    except DivergentError:
        raise NoRuleError from None
    except trace.UndecidedError as undecided:
        if u in undecided.condition.expr.free:
            raise NoRuleError from None
        raise
    log.requirements[start[0] :] = [c for c in log.requirements[start[0] :] if u not in c.expr.free]
    log.provisos[start[1] :] = [p for p in log.provisos[start[1] :] if u not in p.free]
    trace.note("transform", "Their product is the Laplace transform, in u, of the law of", w.expr, side * line)
    trace.note("transform", "Invert the transform", None, None)
    images = []
    for measure in inverted(transform, u):
        with facts.under(facts.current().with_axes([measure.axis]).given(*measure.constraints)):
            here = substitute(reduced, {w: side * measure.value})
        images.append(Image(here, measure.weight, (measure.axis,), measure.constraints))
    return images


def by_extremes(items: Items, function: Expr, weight: Expr, integral: Integrator) -> list[Image]:
    """A function of a maximum, a minimum or both: the maximum is below w when every item is."""
    wholes = sorted(items.statistics(function), key=lambda s: s.kind is not GREATEST)
    terms = [items.term_of(whole) for whole in wholes]
    if any(whole.kind not in OPPOSITE for whole in wholes) or len(set(terms)) > 1:
        raise NoRuleError
    has_counts = any(axis.discrete for axis in items.axes)
    with items.inside():
        discrete = has_counts and facts.is_integer(terms[0])
    if has_counts and (items.differs(items.kernel) or any(whole.params for whole in wholes)):
        raise NoRuleError
    if not discrete and (has_counts or kinks(terms[0]) or floors(terms[0])):
        raise NoRuleError
    if items.atoms and (discrete or len(wholes) > 1):
        raise NoRuleError
    if discrete and not all(_has_even_steps(terms[0], axis.variable) for axis in items.axes):
        raise NoRuleError
    trace.require(facts.positive(items.count), *([] if discrete else _not_constant(items, terms[0])))
    if len(wholes) > 1 and not discrete and not trace.holds(facts.positive(items.count - 1)):
        function, wholes = substitute(function, {wholes[1]: wholes[0].expr}), wholes[:1]  # one item is both
    axes = tuple(Axis(dummy("w" if s.kind is GREATEST else "v", real=True), discrete) for s in wholes)
    ends = [axis.variable.expr for axis in axes]
    region = [axes[0].beyond(ends[0] - ends[1])] if len(axes) > 1 else []
    region += range_of(items, terms[0], [axis.variable for axis in axes])
    sides = [1 if whole.kind is GREATEST else -1 for whole in wholes]

    def mass_within(margins: Sequence[int]) -> Expr:
        gaps = [side * (end - terms[0]) - margin for side, end, margin in zip(sides, ends, margins, strict=True)]
        mass = by_cases(lambda _: integral(items.within(axes[0].beyond(gap) for gap in gaps), weight))
        if polynomial.calls_in(mass, Failure):
            raise NoRuleError  # its derivative would pass for 0
        return mass

    jumps = [_jump(items, atom, terms[0], wholes[0], function, weight, integral) for atom in items.atoms]
    if not items.spread:
        return jumps
    roles = {axis.variable: Role.DISCRETE if discrete else Role.CONTINUOUS for axis in axes}
    with facts.under(facts.current().with_axes(axes).given(*region)), trace.playing(roles):
        if discrete:
            density = add([(-1) ** sum(m) * mass_within(m) for m in tuples((0, 1), repeat=len(axes))])
        else:
            density = mass_within([0] * len(axes))
            try:
                for axis, side in zip(axes, sides, strict=True):
                    density = side * derivative(density, axis.variable)
            except NoDerivativeError:
                raise NoRuleError from None
        for whole, end in zip(wholes, ends, strict=True):
            trace.note("extreme", "Let", end, whole.expr)
        trace.note("extreme", "It lies within a bound when every item does, which gives its law", None, None)
        return [Image(substitute(function, dict(zip(wholes, ends, strict=True))), density, axes, tuple(region)), *jumps]


def _not_constant(items: Items, term: Expr) -> list[Condition]:
    """An item whose term has the coefficient 0 would put an atom in the law of the extreme."""
    variables = [axis.variable for axis in items.axes]
    scale = (term - polynomial.expand_in(term, *variables).get(ONE, ZERO)).split(*variables)[0]
    with items.inside():
        if facts.decide(facts.nonzero(scale)):
            return []
    need = facts.nonzero(for_every(scale, ITEM))
    return [for_all(need, items.span) if items_in(scale, ITEM) else need]


def _has_even_steps(term: Expr, count: Symbol) -> bool:
    """The values of a square lie ever further apart, and a sum over all integers would seem to end in a gap."""
    if not (found := kinks(term, count)):
        return polynomial.linear(term, count) is not None
    test = tests(found[0])[0]
    sides = (side for side in (test, ~test) if facts.decide(side) is not False)
    return all((piece := refine_given(term, side)) is not term and _has_even_steps(piece, count) for side in sides)


def range_of(items: Items, term: Expr, values: Sequence[Symbol]) -> list[Condition]:
    """What is known of each of some values that the term takes."""
    if isinstance(variable := term.base, Symbol) and len(items.axes) == 1:
        shared = [c for c in items.region if not items.differs(c.expr)]
        return [Condition(substitute(c.expr, {variable: value.expr}), c.signs) for value in values for c in shared]
    with items.inside():
        return [Condition(value.expr, signs) for value in values if (signs := facts.sign(term)) != ANY]


def _jump(
    items: Items, atom: Expr, term: Expr, whole: Statistic, function: Expr, weight: Expr, integral: Integrator
) -> Image:
    """The mass with which an extreme falls on an atom of the items."""
    if term is not items.axes[0].variable.expr or markers_in(atom.free) or EVERY in atom.free:
        raise NoRuleError
    gap = (atom - term) * (1 if whole.kind is GREATEST else -1)
    upto, before = (integral(items.within([bound(gap)]), weight) for bound in (facts.nonnegative, facts.positive))
    return Image(substitute(function, {whole: atom}), upto - before, (), ())


def by_sphere(items: Items, function: Expr, weight: Expr, integral: Integrator) -> list[Image]:
    """A function of Σx and Σx² on the whole space: the points with a given mean and spread lie on a sphere."""
    if len(items.vectors) > 1 or not items.is_continuous or items.region or items.differs(items.kernel):
        raise NoRuleError
    x, n = items.axes[0].variable, items.count
    exponent = polynomial.coefficients(items.kernel.factors.get(E, ZERO), x, 2)
    mean, spread = dummy("m", real=True), dummy("S", positive=True)
    moments = {x.expr: n * mean.expr, x.expr**2: spread.expr + n * mean.expr**2}
    wholes = {whole: items.term_of(whole) for whole in items.statistics(function * weight)}
    if exponent is None or x in items.kernel.without(E).free:
        raise NoRuleError
    if any(whole.kind is not SUM or term not in moments for whole, term in wholes.items()):
        raise NoRuleError
    trace.require(facts.positive(n - 1))
    values: dict[Symbol, Expr] = {whole: moments[term] for whole, term in wholes.items()}
    kernel = items.kernel.without(E) ** n * exp(
        add(c * s for c, s in zip(exponent, (n, *moments.values()), strict=True))
    )
    area = sqrt(n) * PI ** ((n - 1) / 2) * spread.expr ** ((n - 3) / 2) / gamma((n - 1) / 2)
    trace.note(
        "sphere", "Integrate over the sphere on which the mean is m and the sum of squares about it is S", None, None
    )
    density = substitute(weight, values) * kernel * area
    return [Image(substitute(function, values), density, (Axis(mean), Axis(spread)), (facts.positive(spread.expr),))]


def by_poles(items: Items, function: Expr, weight: Expr, integral: Integrator) -> list[Image]:
    """A function of a sum with no Laplace transform, if each density is 1/quadratic: centres and widths add."""
    [whole, *others], [(x, _), *more] = items.statistics(function), items.axes
    if others or more or whole.kind is not SUM or items.region or not items.is_continuous or items.statistics(weight):
        raise NoRuleError
    line, quadratic = polynomial.linear(items.term_of(whole), x), polynomial.coefficients(1 / items.kernel, x, 2)
    if line is None or quadratic is None or quadratic[2] is ZERO:
        raise NoRuleError
    centre, w = -quadratic[1] / (2 * quadratic[2]), dummy("T", real=True)
    with items.inside():
        width = sqrt(quadratic[0] / quadratic[2] - centre**2) * absolute(line[1])
    mass, centre, width = items.product(items.integral()), items.sum(line[0] + line[1] * centre), items.sum(width)
    trace.note(
        "poles", "A sum of independent Cauchy variables is Cauchy, with the locations and scales added", None, None
    )
    density = weight * mass * width / (PI * (width**2 + (w.expr - centre) ** 2))
    return [Image(substitute(function, {whole: w.expr}), density, (Axis(w),), ())]
