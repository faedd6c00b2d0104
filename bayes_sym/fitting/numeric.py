"""Locating a maximum that has no formula, once everything else is a number."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import product

import sympy as sp

from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy, number
from bayes_sym.algebra.piecewise import floors, kinks, tests
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import NEGATIVE, NIL
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ImpossibleError, ModelError, NotAttainedError, NumericalError, TieError, UndefinedError
from bayes_sym.fitting.concavity import log_terms
from bayes_sym.laws.parts import Part
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.levels import stretches
from bayes_sym.numerics.systems import System
from bayes_sym.results.setting import at
from bayes_sym.special import ArgMin, DataSum
from bayes_sym.summaries.heights import Subject, TiedPeaksError
from bayes_sym.summaries.peaks import LONGEST_FACTOR
from bayes_sym.summaries.profiles import COMPARED_DIGITS, MOST_LISTED
from bayes_sym.summaries.searches import Point, searched, stepped_axes

SCANNED_AXES = 3  # the most that a scan covers
SCAN_DIGITS = 10
CLIMB_DIGITS = 4
MOST_COUNTED = 2000  # whole numbers that are compared one by one


def located(part: Part, search: Point, subject: Subject, is_concave: bool) -> Point:
    """The point that a search stands for: as exact numbers, or as constants that are known to any precision."""
    return dict(_located(part, tuple(search.items()), subject, is_concave))


@lru_cache(16)  # each coordinate asks in turn
def _located(part: Part, searches: tuple[tuple[Symbol, Expr], ...], subject: Subject, is_concave: bool) -> Point:
    search, variables = dict(searches), [axis.variable for axis in part.axes]
    if any(axis.discrete for axis in part.axes):
        tied = {symbol for c in part.constraints if c.signs == NIL for symbol in c.expr.free}
        for k in (k for k, discrete in part.axes if discrete and len(variables) > 1):
            if k in tied or kinks(part.weight, k):  # a search would miss the best
                raise ModelError(f"{k.source} needs a range of at most {MOST_LISTED} whole numbers to compare")
        return _among_integers(part, subject) if len(variables) == 1 else search
    with facts.under(part.inside(facts.NO_FACTS)):
        system = _score_equations(part, variables, is_concave)
    if system is not None and is_concave:
        if (top := _solved(system, start := _start(part))) is not None:
            return dict(zip(variables, top, strict=True))
        if not part.constraints and system.has_flattened(start):
            raise subject.missing("keeps rising in some direction, or is level along it", single=True)
    if len(variables) > 1:
        return _of_several(part, search, system, subject)
    [t] = variables
    try:
        [rough] = _scanned([to_sympy(search[t])], subject)
    except UndefinedError:
        if (end := _approached_end(part, subject)) is None:
            raise
        return {t: end}
    if (corner := _corner_at(part, search[t], rough, system is not None)) is not None:
        return {t: corner}
    top = _polished(system, [rough], SCAN_DIGITS)
    return {t: top[0]} if top else search


def _approached_end(part: Part, subject: Subject) -> Expr | None:
    """A finite end at which the formula has no value, if the function rises there to a finite limit."""
    [(axis, lo, hi)], others = project(part.axes, part.constraints)
    t, formula = axis.variable, to_sympy(part.weight)
    for side, end in ((1, lo), (-1, hi)):
        if end is None or others:
            continue
        near, nearer = (end + side * (hi - lo if lo and hi else ONE) / 10**digits for digits in (9, 18))
        shorter = replace(part, constraints=(*part.constraints, facts.positive((t.expr - near) * side)))
        with suppress(NumericalError, UndefinedError):
            first, second = (evaluate(formula, SCAN_DIGITS, {t.source: to_sympy(at)}) for at in (near, nearer))
            if abs(second - first) < abs(first) / 10**CLIMB_DIGITS:
                if _is_near(near, _scanned([to_sympy(searched(shorter)[t])], subject)[0]):
                    return end
    return None


def _of_several(part: Part, search: Point, system: System | None, subject: Subject) -> Point:
    """The better of what a scan finds and what climbs from many starts find. Only both together show there is none."""
    from bayes_sym.fitting.climbs import lowest

    variables = [axis.variable for axis in part.axes]
    written = [to_sympy(search[variable]) for variable in variables]
    problem = next(iter(written[0].atoms(ArgMin)))
    coordinates = [ArgMin(problem.function, problem.limits, index) for index in range(len(variables))]

    def polished(point: Sequence[sp.Expr], digits: int) -> list[Expr] | None:
        return _polished(
            system, [each.xreplace(dict(zip(coordinates, point, strict=True))) for each in written], digits
        )

    bottom = lowest(problem.function, problem.limits)
    climbed = None if bottom is None or bottom.tied else polished(bottom.point, CLIMB_DIGITS)
    try:
        if len(variables) > SCANNED_AXES:
            raise NumericalError(
                f"no single {subject.answer} of the {subject.noun} was found inside the range, and a search of its "
                f"edges covers at most {SCANNED_AXES} parameters that have no formula"
            )
        point = [sp.Rational(value) for value in _scanned(coordinates, subject)]
    except (NumericalError, UndefinedError) as error:
        if bottom is not None and bottom.tied and isinstance(error, NumericalError):
            raise subject.tied("several points, or keeps rising") from None
        if climbed is None or isinstance(error, TiedPeaksError):
            raise
        return dict(zip(variables, climbed, strict=True))
    depth = evaluate(problem.function, 2 * SCAN_DIGITS, dict(zip(problem.bound_symbols, point, strict=True)))
    if bottom is None or not bottom.is_below(float(depth)):
        climbed = polished(point, SCAN_DIGITS)
    elif climbed is None:
        raise NumericalError(f"two searches for the {subject.answer} of the {subject.noun} disagree: it may have none")
    return dict(zip(variables, climbed, strict=True)) if climbed else search


def _polished(system: System | None, rough: Sequence[sp.Expr], digits: int) -> list[Expr] | None:
    """The stationary point at a place that is known to some digits, if there is one."""
    start = [sp.Rational(evaluate(value, 2 * SCAN_DIGITS)) for value in rough]
    if system is None or (top := _solved(system, start)) is None:
        return None
    return (
        top
        if max(abs(a - b) for a, b in zip(system.point, start, strict=True))
        <= max(map(abs, start)) / 10 ** (digits - 2)
        else None
    )


def _is_near(exact: Expr, rough: sp.Expr, digits: int = SCAN_DIGITS) -> bool:
    return bool(abs(evaluate(to_sympy(exact), digits) - rough) <= abs(rough) / 10 ** (digits - 2))


def _scanned(searches: Sequence[sp.Expr], subject: Subject) -> list[sp.Expr]:
    try:
        return [evaluate(search, SCAN_DIGITS) for search in searches]
    except (TieError, NotAttainedError) as error:
        raise subject.unreached(error) from None


def _corner_at(part: Part, search: Expr, rough: sp.Expr, is_smooth: bool) -> Expr | None:
    """The end, the kink or the observation at which a search in one variable has stopped, to every digit compared."""
    [(t, _)] = part.axes
    edges = [*part.constraints, *(test for kink in kinks(part.weight, t) for test in tests(kink))]
    lines = filter(None, (polynomial.linear(edge.expr, t) for edge in edges))
    near = [corner for intercept, slope in lines if _is_near(corner := -intercept / slope, rough)]
    if is_smooth and not near:
        return None
    precise = evaluate(to_sympy(search), COMPARED_DIGITS)
    near.append(from_sympy(sp.Float(float(precise))))
    return next((each for each in near if _is_near(each, precise, COMPARED_DIGITS)), None)


def _score_equations(part: Part, variables: list[Symbol], is_concave: bool) -> System | None:
    """That the slopes of the logarithm of the weight are zero, if it is smooth."""
    if kinks(part.weight, *variables) or stepped_axes(part) or is_open(part.weight):
        return None
    terms = [-term for term in log_terms(part.weight, variables)]
    orders = [(), *((v,) for v in variables), *(product(variables, repeat=2) if is_concave else ())]
    try:
        potential, *sums = (sp.Add(*(_derivative(term, order) for term in terms), evaluate=False) for order in orders)
    except NoDerivativeError:
        return None
    inside = [to_sympy(c.expr * (-1 if c.signs & NEGATIVE else 1)) for c in part.constraints]
    size = len(variables)
    return System(sums[:size], [v.source for v in variables], inside, sums[size:], potential if is_concave else None)


def _derivative(term: Expr, variables: Sequence[Symbol]) -> sp.Expr:
    """A long term is left to SymPy, which does not factor its sums."""
    if len(term.key) > LONGEST_FACTOR and not (written := to_sympy(term)).has(DataSum):
        return reduce(sp.diff, (variable.source for variable in variables), written)
    return to_sympy(reduce(derivative, variables, term))


def _start(part: Part) -> list[sp.Rational]:
    """A point inside the region, with 0 for each variable that is free."""
    point = next(sampling.points((), facts.NO_FACTS.given(*part.constraints), 1), {})
    return [sp.Rational(point.get(axis.variable, ZERO).coefficient) for axis in part.axes]


def _solved(system: System, start: Sequence[sp.Rational]) -> list[Expr] | None:
    with suppress(NumericalError):
        if system.search(start):
            return [from_sympy(value) for value in system.root()]
    return None


def _among_integers(part: Part, subject: Subject) -> Point:
    """The greatest of the best whole numbers: of all in a short range, or else of those beside the real peaks."""
    [(axis, lo, hi)], others = project(part.axes, part.constraints)
    k, real = axis.variable, dummy("k", real=True)
    count = (hi - lo).integer if lo and hi else None
    if lo is not None and count is not None and count < MOST_COUNTED:
        values = [lo + j for j in range(count + 1)]
    elif others or floors(part.weight) or kinks(part.weight, k):
        raise NumericalError(f"{k.source} needs a range of at most {MOST_COUNTED} whole numbers to compare")
    else:
        region = Axis(real).within(lo, hi)
        with facts.assuming(*region):
            relaxed = Part(substitute(part.weight, {k: real.expr}), (Axis(real),), region)
        [best] = _scanned([to_sympy(searched(relaxed)[real])], subject)
        first, last = (-sp.oo if lo is None else to_sympy(lo)), (sp.oo if hi is None else to_sympy(hi))
        runs = stretches(to_sympy(relaxed.weight), real.source, first, last, COMPARED_DIGITS)
        tops = [best, last, *(run.lo for run in runs if run.direction < 0)]
        values = list(map(number, sorted({int(sp.floor(x)) + j for x in tops if x.is_finite for j in (-1, 0, 1, 2)})))
    formula, heights = to_sympy(part.weight), {}
    for value in values:
        if all(facts.decide(at(condition, {k: value})) for condition in part.constraints):
            heights[value] = _height(part, formula, k, value)
    if not any(heights.values()):
        raise ImpossibleError(f"the data are impossible: no value of {k.source} in its range can give them")
    most = max(heights.values()) * (1 - sp.Rational(1, 10 ** (COMPARED_DIGITS - 5)))
    return {k: [value for value, height in heights.items() if height >= most][-1]}


def _height(part: Part, formula: sp.Expr, k: Symbol, value: Expr) -> sp.Expr:
    try:
        return evaluate(formula, COMPARED_DIGITS, {k.source: to_sympy(value)})
    except NumericalError:  # as at 0 to the power 0
        return evaluate(to_sympy(substitute(part.weight, {k: value})), COMPARED_DIGITS)
