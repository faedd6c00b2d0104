"""Where a formula is a law: a raw density bounds its parameters as a named family's constraints do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import conjuncts
from bayes_sym.algebra.signs import NIL, NONZERO
from bayes_sym.engine.derivation import derive
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.results import inputs
from bayes_sym.results.setting import at, closure, described


def where_it_is_a_law(model: Law, prior: Law) -> Law:
    """The model, with the bounds outside which it is unreal, negative or of infinite mass, if the prior passes them."""
    item = getattr(model, "item", None) or model
    parameters = [v for v in prior.variables if v in item.free]
    if not parameters or not _is_one_formula(item):
        return model
    weight = item.parts[0].weight
    with facts.under(prior.given.merged(item.given)):
        bounds = _learnt((c for each in parameters for c in positive_parts(weight, each)), parameters)
        if not facts.is_nonnegative(weight):
            inner = (_strict(c) for c in (*item.stated.conditions, *bounds) if c.signs != NIL)
            bounds += _learnt([facts.current().given(*inner).reduced(facts.positive(weight))], parameters)
        bounds += _learnt(for_a_finite_mass(item, parameters), parameters)
    return model.with_facts(lambda stated: stated.given(*bounds)) if bounds else model


def refuse_stray_atoms(model: Law, prior: Law) -> None:
    """A listed value past a bound is a slip. A count may be past one, as a population may be below a sample size."""
    for points in (dict(part.points) for part in prior.parts if part.points):
        reals = [v for v in points if not model.stated.is_integer(v.expr)]
        with facts.under(prior.stated.without(*points)):
            for bound in (c for c in model.stated.conditions if _is_a_bound(c, reals)):
                if facts.decide(closure(at(bound, points))) is False:
                    where, need = described(points, bound.expr.free), inputs.shown(bound)
                    raise ModelError(f"the prior has an atom at {where}, and the model needs {need}")


def for_a_finite_mass(law: Law, parameters: Sequence[Symbol]) -> list[Condition]:
    """Bounds beyond the current facts. Only a normalising constant that may vanish is a sign of any."""
    if _is_one_formula(law):
        constant = law.parts[0].weight.split(*law.variables)[0].split(*parameters)[1]
        if not facts.is_positive(constant):
            with suppress(UndefinedError):  # a likelihood that has no finite mass anywhere is taken as written
                outcome = derive([law.integral()], facts.current().without(*law.variables), use_rules=False)
                return [_strict(c) for c in outcome.conditions if _is_a_bound(c, parameters)]
    return []


def _strict(bound: Condition) -> Condition:
    return Condition(bound.expr, bound.signs & NONZERO)


def _is_one_formula(law: Law) -> bool:
    return law.mass is not Mass.ONE and len(law.parts) == 1 and not law.vectors and not law.has_columns


def _is_a_bound(condition: Condition, parameters: Sequence[Symbol]) -> bool:
    expr, signs = condition
    is_of_one = len(expr.free) == 1 and expr.free.issubset(parameters)
    return is_of_one and signs not in (NIL, NONZERO) and polynomial.linear(expr, *expr.free) is not None


def _learnt(conditions: Iterable[Condition], parameters: Sequence[Symbol]) -> list[Condition]:
    """The new bounds among some conditions, with their edges, where a prior may have an atom."""
    parts = (part for c in conditions if c.expr.free.issubset(parameters) for part in conjuncts(closure(c)))
    facts.learn(*(bounds := [part for part in parts if _is_a_bound(part, parameters)]))
    return bounds
