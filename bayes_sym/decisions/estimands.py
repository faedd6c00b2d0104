"""A loss in steps about a function of the parameters, as a loss under the law of that function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy
from bayes_sym.algebra.piecewise import kinks, tests, when
from bayes_sym.algebra.substitution import refine, refine_given, substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.decisions.minimiser import Minimiser
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine.deferred import deferred
from bayes_sym.engine.meaning import Meaning
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.transforms import transformed


def by_its_estimand(whole: Minimiser) -> tuple[Law, Expr] | None:
    """The law of g and the best decision under it, if the loss is in d - g and the atoms or the mode of g decide."""
    law, [d], g, error = whole.law, whole.decisions, dummy("g", real=True), dummy("e", real=True)
    with facts.under(law.stated.given(*whole.domain)):
        objective = Objective(law, ONE, whole.loss, whole.decisions, whole.domain)
        with objective.on_support():
            found = _located(whole.loss, d, error, law.variables) if _needs_its_law(objective) else None
        if not found or found[0].free.isdisjoint(law.variables) or (found[0].base,) == law.variables:
            return None
        estimand, shape = found
        try:
            law = replace(transformed(law, g.source, to_sympy(estimand)), update=law.update)
        except ModelError:
            return None
        if not whole.domain and (not d.integer or facts.is_integer(estimand)) and _is_zero_one(shape, error):
            from bayes_sym.summaries.modes import mode

            return law, Meaning.provided(mode(law).definitions[0], [law.scale] if law.scale.factors else [])
        reduced = replace(whole, law=law, loss=substitute(shape, {error: d.expr - g.expr}))
    return law, deferred(reduced, reduced.free)


def _needs_its_law(objective: Objective) -> bool:
    law = objective.law
    axes = [axis for part in law.parts for axis in part.axes]
    is_count = len(law.variables) == 1 and all(axis.discrete for axis in axes)
    if not axes or is_count or law.vectors or law.has_columns or not kinks(objective.loss, objective.d):
        return False
    return bool(objective.equality_tests) or (objective.slope is ZERO and objective.has_level_estimand)


def _is_zero_one(shape: Expr, error: Symbol) -> bool:
    miss = refine_given(shape, facts.nonzero(error.expr))
    return error not in miss.free and facts.is_positive(miss - substitute(shape, {error: ZERO}))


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
