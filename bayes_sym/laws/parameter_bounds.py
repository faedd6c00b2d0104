"""Where a formula is a law: a raw density bounds its parameters as a named family's constraints do."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.domains import positive_parts
from bayes_sym.algebra.expr import Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import Generic, entry_of, facts_at_index, for_every, mentions
from bayes_sym.algebra.piecewise import as_check, conjuncts
from bayes_sym.algebra.powers import up_to_sign
from bayes_sym.algebra.signs import NIL, NONZERO, POSITIVE
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import project
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import without_edges
from bayes_sym.results import inputs
from bayes_sym.results.setting import at, closure, described, interior


def under_prior(model: Law, prior: Law) -> Law:
    """The model, with the bounds that matter for this prior, and with what they need of its other symbols."""
    model = where_it_is_a_law(model, prior)
    needs = [*_for_atoms(model, prior), *_for_a_spread(model, prior)]
    return model.with_facts(lambda stated: stated.given(*needs)) if needs else model


def where_it_is_a_law(model: Law, prior: Law) -> Law:
    """The model, with the bounds outside which it is unreal, negative or of infinite mass, if the prior passes them."""
    item, index = getattr(model, "item", None) or model, getattr(model, "index", None)
    own = (entry_of(v, index.expr) if index and isinstance(v, Generic) else v for v in prior.variables)
    if not (parameters := [v for v in own if v in item.free]) or not _is_one_formula(item):
        return model
    weight, known = item.parts[0].weight, prior.given.merged(item.given)
    with facts.under(facts_at_index(known, index.expr) if index else known):
        bounds = _learnt((c for each in parameters for c in positive_parts(weight, each)), parameters, item)
        if not facts.is_nonnegative(weight):
            if not facts.sign(weight) & POSITIVE:
                raise ModelError("the model's density is not positive at any value that the prior allows")
            inner = (_strict(c) for c in (*item.stated.conditions, *bounds) if c.signs != NIL)
            powers = (base for base, power in weight.factors.items() if mentions(power, item.variables))
            rest = facts.positive(weight.without(*powers))  # m^x t^x is positive, if only as a whole
            sign = facts.current().given(*inner).reduced(rest)
            bounds += _learnt([sign], parameters, item) or _for_values_only(sign, (*parameters, *item.variables))
        about_parameters = (c for c in prior.given.conditions if mentions(c.expr, parameters))
        finite = for_a_finite_mass(item, parameters, set(about_parameters))  # where it fails, so does the law
        bounds += (*_learnt(finite, parameters, item), *without_edges(finite, prior.parts))
    if index:
        bounds = [Condition(for_every(c.expr, index), c.signs) for c in bounds]
    return model.with_facts(lambda stated: stated.given(*bounds)) if bounds else model


def _for_atoms(model: Law, prior: Law) -> Iterator[Condition]:
    """A listed value past a bound is a slip, so the other symbols must keep it within.

    A count may be past one, as a population may be below a sample size.
    """
    for points in (dict(part.points) for part in prior.parts if part.points):
        reals = [v for v in points if not model.stated.is_integer(v.expr)]
        with facts.under(prior.stated.without(*points)):
            for bound in (c for c in model.stated.conditions if _is_a_bound(_as_a_side(c), reals, model)):
                if (holds := facts.decide(there := closure(at(bound, points)))) is False:
                    where, need = described(points, bound.expr.free), inputs.shown(bound)
                    raise ModelError(f"the prior has an atom at {where}, and the model needs {need}")
                if holds is None and there.expr.free <= model.free.union(prior.free).difference(prior.variables):
                    yield there


def _as_a_side(condition: Condition) -> Condition:
    """A model says that the edge of a range is no part of it by an inequation."""
    return facts.positive(condition.expr) if condition.signs == NONZERO else condition


def _for_a_spread(model: Law, prior: Law) -> Iterator[Condition]:
    """A rate u² t is positive for some of the prior's values only if u is not 0."""
    for bound in (c for c in model.stated.conditions if len(c.expr.factors) > 1 and mentions(c.expr, prior.variables)):
        rest = prior.given.given(*map(interior, prior.given.conditions)).reduced(bound)
        is_of_others = rest.expr.free and not mentions(rest.expr, (*prior.variables, *model.variables))
        if is_of_others and not prior.given.sign(bound.expr) & ~closure(bound).signs:
            yield rest
        elif is_of_others and _is_a_width(bound, model):
            yield as_check(rest)


def _is_a_width(bound: Condition, model: Law) -> bool:
    """Whether it says that the range of a density is more than a point."""
    part = model.parts[0]
    is_density = len(model.parts) == len(part.axes) == 1 and not part.axes[0].discrete and not model.vectors
    with facts.under(facts.NO_FACTS):
        return is_density and bound in project(part.axes, part.constraints)[1]


def for_a_finite_mass(law: Law, parameters: Sequence[Symbol], ignored: Container[Condition] = ()) -> list[Condition]:
    """Bounds beyond the current facts, apart from those that are `ignored`.

    Only a normalising constant that may vanish is a sign of any.
    """
    if _is_one_formula(law):
        constant, kernel = law.parts[0].weight.split(*law.variables)
        if not facts.is_positive(constant.split(*parameters)[1]):
            own = (c for c in facts.current().conditions if c not in ignored)
            inner = (interior(c) if c in law.stated.conditions else c for c in own)  # 0^x is no divergence
            known = facts.NO_FACTS.given(*inner).with_integers(facts.current().integers.difference(parameters))
            with suppress(UndefinedError):  # a likelihood that has no finite mass anywhere is taken as written
                mass = replace(law.parts[0], weight=kernel).integral()
                outcome = derive([mass], known.without(*law.variables), use_rules=False)
                return [_strict(c) for c in map(_without_bars, outcome.conditions) if _is_a_bound(c, parameters, law)]
    return []


def _without_bars(condition: Condition) -> Condition:
    """|m| |t| < 1 is m t < 1, where the product is known not to be negative."""
    terms = ((unit, up_to_sign(unit), count) for unit, count in polynomial.parts(condition.expr).items())
    total = add((bare if facts.is_nonnegative(bare) else unit) * count for unit, bare, count in terms)
    return Condition(total, condition.signs)


def _for_values_only(need: Condition, variables: Sequence[Symbol]) -> list[Condition]:
    """A need of the other symbols alone. As a plain fact it would be missing from the conditions of results."""
    if not need.expr.free or need.expr.delicate or mentions(need.expr, variables):
        return []
    return [as_check(closure(need))]


def _strict(bound: Condition) -> Condition:
    return Condition(bound.expr, bound.signs & NONZERO)


def _is_one_formula(law: Law) -> bool:
    return law.mass is not Mass.ONE and len(law.parts) == 1 and not law.vectors and not law.has_columns


def _is_a_bound(condition: Condition, parameters: Sequence[Symbol], law: Law) -> bool:
    """Whether it is an inequality without the law's variables, and is linear or quadratic in a parameter."""
    expr, signs = condition
    if signs in (NIL, NONZERO) or expr.delicate or mentions(expr, law.variables):
        return False
    return any(polynomial.coefficients(expr, each, 2) for each in expr.free.intersection(parameters))


def _learnt(conditions: Iterable[Condition], parameters: Sequence[Symbol], law: Law) -> list[Condition]:
    """The new bounds among some conditions, with their edges, where a prior may have an atom."""
    parts = (part for c in conditions if not mentions(c.expr, law.variables) for part in conjuncts(closure(c)))
    facts.learn(*(bounds := [part for part in parts if _is_a_bound(part, parameters, law)]))
    return bounds
