"""A loss in steps about a function of the parameters, as a loss under the law of that function."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy
from bayes_sym.algebra.piecewise import kinks, tests, when
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.decisions.objective import Objective
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.transforms import transformed


def in_its_estimand(law: Law, loss: Expr, d: Symbol) -> tuple[Law, Expr]:
    """The law of g and the loss in g, if the loss is in d - g and the answer turns on the atoms or the mode of g."""
    objective, g, error = Objective(law, ONE, loss, (d,), ()), dummy("g", real=True), dummy("e", real=True)
    axes = [axis for part in law.parts for axis in part.axes]
    is_count = len(law.variables) == 1 and all(axis.discrete for axis in axes)
    if not axes or is_count or law.vectors or law.has_columns or not kinks(loss, d):
        return law, loss
    if not objective.equality_tests and (objective.slope is not ZERO or not objective.has_level_estimand):
        return law, loss
    with objective.on_support():
        found = _located(loss, d, error, law.variables)
    if found and found[0].free.intersection(law.variables) and [found[0].base] != list(law.variables):
        with suppress(ModelError):
            image = transformed(law, g.source, to_sympy(found[0]))
            return replace(image, update=law.update), substitute(found[1], {error: d.expr - g.expr})
    return law, loss


def _located(loss: Expr, d: Symbol, error: Symbol, variables: Sequence[Symbol]) -> tuple[Expr, Expr] | None:
    """g, and the loss in the `error` d - g alone. Cases of g may have spread over the loss, and are gathered again."""
    loss = refine(loss)
    open_tests = [test for kink in kinks(loss, d, *variables) for test in tests(kink) if facts.decide(test) is None]
    for line in filter(None, (polynomial.linear(test.expr, d) for test in open_tests if d in test.expr.free)):
        estimand = -line[0] / line[1]
        if (shape := substitute(loss, {d: estimand + error.expr})).free.isdisjoint(variables):
            return estimand, shape
    for test in [test for test in open_tests if d not in test.expr.free][:1]:
        sides = []
        for side in (test, ~test):
            with facts.assuming(side):
                sides.append(_located(loss, d, error, variables) if facts.decide(test) is not None else None)
        first, second = sides
        if first and second and first[1] is second[1]:
            return when(test, first[0], second[0]), first[1]
    return None
