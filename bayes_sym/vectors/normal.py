"""The multivariate normal and Student laws, of a `MatrixSymbol` or of an explicit column of symbols."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, PI, Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.functions import gamma
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.powers import exp, sqrt
from bayes_sym.algebra.signs import ANY, NIL
from bayes_sym.data.columns import is_sequence
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import ModelError
from bayes_sym.laws.constructors import finished
from bayes_sym.laws.families.simplex import VectorFamily
from bayes_sym.laws.family import Member, in_range
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.labels import formula
from bayes_sym.vectors import explicit
from bayes_sym.vectors.invariants import holding, names_in
from bayes_sym.vectors.inverses import determinant, inverse
from bayes_sym.vectors.letters import marker
from bayes_sym.vectors.matrix import Mat, dot, named, zero
from bayes_sym.vectors.reading import read_matrix
from bayes_sym.vectors.signs import definiteness, needs_of
from bayes_sym.vectors.values import matrix_from, with_dimensions

NORMAL = VectorFamily("MultivariateNormal", ("mean", "covariance"), ("covariance",))
STUDENT = VectorFamily("MultivariateStudent", ("df", "location", "scale"), ("location", "scale"))


def normal_density(gap: Mat, precision: Mat) -> Expr:
    return sqrt(determinant(precision)) / (2 * PI) ** (gap.rows / 2) * exp(-dot(gap, precision @ gap) / 2)


def student_density(gap: Mat, precision: Mat, df: Expr) -> Expr:
    power = (df + gap.rows) / 2
    constant = gamma(power) / (gamma(df / 2) * (df * PI) ** (gap.rows / 2)) * sqrt(determinant(precision))
    return constant * (1 + dot(gap, precision @ gap) / df) ** -power


def MultivariateNormal(y: Any, mean: Any, *, covariance: Any = None, precision: Any = None, assume: Any = ()) -> Law:
    """The normal law of a column `y`, with its `covariance` or else that matrix's inverse, the `precision`."""
    if (covariance is None) == (precision is None):
        raise ModelError("MultivariateNormal needs exactly one of covariance= and precision=")
    name, given = ("covariance", covariance) if precision is None else ("precision", precision)
    stated = inputs.facts_of(mean, given, assume=assume)

    def build(gap: Mat, spread: Mat) -> tuple[Expr, tuple[Expr, ...]]:
        both = (spread, inverse(spread)) if precision is None else (inverse(spread), spread)
        return normal_density(gap, both[1]), (holding(both[0]),)

    return _law(NORMAL, y, ("mean", mean), (name, given), stated, (), build)


def MultivariateStudent(y: Any, df: Any, location: Any, *, scale: Any, assume: Any = ()) -> Law:
    """Student's law of a column `y`. The matrix `scale` is its covariance times (df - 2)/df."""
    stated = inputs.facts_of(df, location, scale, assume=assume)
    with facts.under(stated):
        freedom = inputs.expression(df, "the df")
    stated = in_range(stated, freedom, "positive", "the df of a MultivariateStudent law")

    def build(gap: Mat, spread: Mat) -> tuple[Expr, tuple[Expr, ...]]:
        return student_density(gap, inverse(spread), freedom), (holding(spread),)

    return _law(STUDENT, y, ("location", location), ("scale", scale), stated, (freedom,), build)


def _law(
    family: VectorFamily,
    y: Any,
    centre: tuple[str, Any],
    spread: tuple[str, Any],
    stated: Facts,
    leading: tuple[Expr, ...],
    build: Callable[[Mat, Mat], tuple[Expr, tuple[Expr, ...]]],
) -> Law:
    names = [f"the {name} of a {family.name} law" for name, _ in (centre, spread)]
    with facts.under(stated):
        variables, column = _variables(y, family.name)
        is_zero = isinstance(centre[1], int | float | sp.Integer) and centre[1] == 0
        middle = zero(column.rows, ONE) if is_zero else matrix_from(centre[1], names[0])
        matrix = matrix_from(spread[1], names[1])
    for value, columns, name in zip((middle, matrix), (ONE, column.rows), names, strict=True):
        if value.shape != (column.rows, columns):
            wanted, actual = (
                "×".join(formula(size, False) for size in s) for s in ((column.rows, columns), value.shape)
            )
            raise ModelError(f"{name} must be {wanted}, and is {actual}")
        if not value.free.isdisjoint(variables):
            raise ModelError(f"{name} mentions the law's own variable")
    with inputs.reading(names[1]):
        stated = with_definite(with_dimensions(stated, column, middle, matrix), matrix, names[1])
        with facts.under(stated):
            middle, matrix = middle.substituted({}), matrix.substituted({})
            weight, last = build(column - middle, matrix)
    member = Member(family, (*leading, holding(middle), *last))
    return finished(Law(variables, (Part(weight, tuple(map(Axis, variables))),), stated, Mass.ONE, member=member))


def _variables(y: Any, family: str) -> tuple[tuple[Symbol, ...], Mat]:
    if isinstance(y, sp.MatrixSymbol) and y.shape[1] == 1:
        return (marker(y),), read_matrix(y)
    if not is_sequence(y) or not len(y) or min(getattr(y, "shape", (1,))) > 1:
        raise ModelError(f"the variable of a {family} law is a MatrixSymbol with one column, or a column of symbols")
    variables = tuple(inputs.variable(entry, f"each variable of a {family} law") for entry in y)
    if len(set(variables)) < len(variables):
        raise ModelError(f"the variables of a {family} law must be different symbols")
    if bounded := [v for v in variables if v.integer or v.signs != ANY]:
        raise ModelError(f"a {family} law reaches every real number, and the assumptions of {bounded[0].source} do not")
    return variables, explicit.of_entries([[variable.expr] for variable in variables])


def with_definite(stated: Facts, matrix: Mat, what: str) -> Facts:
    """The facts, with the matrix symmetric and positive definite.

    So is each of the fewest matrix symbols in it that must be symmetric for it to be.
    """
    squares = dict.fromkeys(n for n in names_in(matrix) if n.rows is n.cols and n.rows is not ONE and not n.definite)
    for chosen in (each for count in range(len(squares) + 1) for each in combinations(squares, count)):
        known = stated.given(*(facts.positive(definiteness(named(n.marker, n.rows, n.cols))) for n in chosen))
        with facts.under(known):
            total = matrix.substituted({})
            if total == total.T:
                needs = [part for need in needs_of(total) for part in conjuncts(need)]
                if any(facts.decide(need) is False for need in needs):
                    raise ModelError(f"{what} must be positive definite, and is not")
                edges = (need.expr for need in needs if not need.signs & NIL and not need.expr.delicate)
                return known.given(*needs, *map(facts.nonzero, edges))  # an inequality alone admits its boundary
    raise ModelError(f"{what} must be symmetric, and is not")
