"""Locating a maximum that has no formula, once everything else is a number."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import sympy as sp

from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ZERO, Expr, Symbol, dummy, number
from bayes_sym.algebra.piecewise import kinks, tests
from bayes_sym.algebra.reading import from_sympy
from bayes_sym.algebra.signs import NEGATIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import NumericalError, UndefinedError
from bayes_sym.fitting.concavity import log_terms
from bayes_sym.laws.parts import Part
from bayes_sym.numerics import evaluate
from bayes_sym.numerics.systems import System
from bayes_sym.results.setting import at
from bayes_sym.summaries.peaks import Subject
from bayes_sym.summaries.profiles import Point, searched

SCANNED_AXES = 3  # the most that a scan covers
SCAN_DIGITS = 10
FLATTENED = sp.Rational(1, 10**12)  # of the curvature at the start, below which Newton's method has run onto a plain
MOST_COUNTED = 2000  # whole numbers that are compared one by one
COMPARED_DIGITS = 40


def located(part: Part, search: Point, subject: Subject, is_concave: bool) -> Point:
    """The point that a search stands for: as exact numbers, or as constants that are known to any precision."""
    return dict(_located(part, tuple(search.items()), subject, is_concave))


@lru_cache(16)  # each coordinate asks in turn
def _located(part: Part, searches: tuple[tuple[Symbol, Expr], ...], subject: Subject, is_concave: bool) -> Point:
    search, variables = dict(searches), [axis.variable for axis in part.axes]
    if any(axis.discrete for axis in part.axes):
        return _among_integers(part, subject) if len(variables) == 1 else search
    with facts.under(part.inside(facts.NO_FACTS)):
        system = _score_equations(part, variables, is_concave)
    if system is not None and is_concave:
        if (top := _solved(system, start := _start(part))) is not None:
            return dict(zip(variables, top, strict=True))
        if not part.constraints and _has_flattened(system, start):
            raise subject.missing("keeps rising in some direction, or is level along it", single=True)
    if len(variables) > SCANNED_AXES:
        raise NumericalError(
            f"the {subject.noun} could not be shown to be log-concave with its maximum inside the range, and a search "
            f"for the global maximum covers at most {SCANNED_AXES} parameters that have no formula"
        )
    rough = _scanned([search[variable] for variable in variables], subject)
    if len(variables) == 1 and (corner := _corner_at(part, rough[0])) is not None:
        return {variables[0]: corner}
    top = system and _solved(system, [sp.Rational(value) for value in rough])
    return dict(zip(variables, top, strict=True)) if top and all(map(_is_near, top, rough)) else search


def _is_near(exact: Expr, rough: sp.Expr) -> bool:
    return bool(abs(evaluate(to_sympy(exact), SCAN_DIGITS) - rough) <= abs(rough) / 10 ** (SCAN_DIGITS - 2))


def _scanned(searches: Sequence[Expr], subject: Subject) -> list[sp.Expr]:
    try:
        return [evaluate(to_sympy(search), SCAN_DIGITS) for search in searches]
    except NumericalError as error:
        if "not unique" in str(error):
            raise subject.missing(f"is equally high at several points ({str(error).split(': ')[-1]})", True) from None
        if "there is no" in str(error):
            raise subject.missing("keeps rising towards an end of the range") from None
        raise


def _corner_at(part: Part, rough: sp.Expr) -> Expr | None:
    """The end or the kink at which a search in one variable has stopped, if it is one to every digit compared."""
    [(t, _)] = part.axes
    edges = [*part.constraints, *(test for kink in kinks(part.weight, t) for test in tests(kink))]
    lines = filter(None, (polynomial.linear(edge.expr, t) for edge in edges))
    near = [corner for intercept, slope in lines if _is_near(corner := -intercept / slope, rough)]
    if near and rough != 0:
        search = to_sympy(searched(part)[t])
        return next(
            (c for c in near if evaluate(to_sympy(c), COMPARED_DIGITS) == evaluate(search, COMPARED_DIGITS)), None
        )
    return next(iter(near), None)


def _score_equations(part: Part, variables: list[Symbol], is_concave: bool) -> System | None:
    """That the slopes of the logarithm of the weight are zero, if it is smooth."""
    if kinks(part.weight, *variables) or is_open(part.weight):
        return None
    terms = [-term for term in log_terms(part.weight, variables)]
    try:
        slopes = [[derivative(term, v) for term in terms] for v in variables]
        bends = [[derivative(slope, v) for slope in row] for row in slopes for v in variables]
    except NoDerivativeError:
        return None
    potential, *sums = (sp.Add(*map(to_sympy, row), evaluate=False) for row in (terms, *slopes, *bends))
    inside = [to_sympy(c.expr * (-1 if c.signs & NEGATIVE else 1)) for c in part.constraints]
    size = len(variables)
    return System(sums[:size], [v.source for v in variables], inside, sums[size:], potential if is_concave else None)


def _start(part: Part) -> list[sp.Rational]:
    """A point inside the region, with 0 for each variable that is free."""
    point = next(sampling.points((), facts.NO_FACTS.given(*part.constraints), 1), {})
    return [sp.Rational(point.get(axis.variable, ZERO).coefficient) for axis in part.axes]


def _solved(system: System, start: Sequence[sp.Rational]) -> list[Expr] | None:
    with suppress(NumericalError):
        if system.search(start):
            return [from_sympy(value) for value in system.root()]
    return None


def _has_flattened(system: System, start: Sequence[sp.Rational]) -> bool:
    """Whether the curvature in some direction was nil at the start, or has all but vanished where the search ended."""
    size = len(start)
    points = (dict(zip(system.unknowns, point, strict=True)) for point in (start, system.point))
    first, last = (
        sp.Matrix(size, size, [sp.Rational(evaluate(entry, COMPARED_DIGITS, point)) for entry in system.jacobian])
        for point in points
    )
    return bool(last.det() <= FLATTENED * first.det() or first.det() <= FLATTENED**2 * sp.prod(first.diagonal()))


def _among_integers(part: Part, subject: Subject) -> Point:
    """The greatest of the best whole numbers: of all in a short range, or else of those beside the best real one."""
    [(axis, lo, hi)], others = project(part.axes, part.constraints)
    k, real = axis.variable, dummy("k", real=True)
    count = (hi - lo).integer if lo and hi else None
    if lo is not None and count is not None and count < MOST_COUNTED:
        values = [lo + j for j in range(count + 1)]
    elif others or polynomial.calls_in(part.weight, sp.floor) or kinks(part.weight, k):
        raise NumericalError(f"{k.source} needs a range of at most {MOST_COUNTED} whole numbers to compare")
    else:
        region = Axis(real).within(lo, hi)
        with facts.assuming(*region):
            relaxed = Part(substitute(part.weight, {k: real.expr}), (Axis(real),), region)
        [best] = _scanned([searched(relaxed)[real]], subject)
        values = [number(int(sp.floor(best)) + j) for j in (-1, 0, 1, 2)]
    formula, heights = to_sympy(part.weight), {}
    for value in values:
        if all(facts.decide(at(condition, {k: value})) for condition in part.constraints):
            heights[value] = _height(part, formula, k, value)
    if not any(heights.values()):
        raise UndefinedError(f"the data are impossible: no value of {k.source} in its range can give them")
    most = max(heights.values()) * (1 - sp.Rational(1, 10 ** (COMPARED_DIGITS - 5)))
    return {k: [value for value, height in heights.items() if height >= most][-1]}


def _height(part: Part, formula: sp.Expr, k: Symbol, value: Expr) -> sp.Expr:
    try:
        return evaluate(formula, COMPARED_DIGITS, {k.source: to_sympy(value)})
    except NumericalError:  # as at 0 to the power 0
        return evaluate(to_sympy(substitute(part.weight, {k: value})), COMPARED_DIGITS)
