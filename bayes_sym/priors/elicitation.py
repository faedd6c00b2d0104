"""The member of a family of priors that has a given mean, spread, mode or quantiles."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import chain, permutations
from statistics import NormalDist
from typing import Any

import sympy as sp

from bayes_sym import numerics
from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import derivative, log_derivative
from bayes_sym.algebra.expr import ZERO, Expr, Symbol, number
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, ModelError, UndefinedError
from bayes_sym.laws.law import Law, law_of
from bayes_sym.laws.operations import about
from bayes_sym.laws.parts import common_constraints, density_of
from bayes_sym.laws.properties import assumed
from bayes_sym.laws.restrictions import mentions_any
from bayes_sym.priors.entropy import quantile_pairs
from bayes_sym.priors.functions import NO_PRIOR, equations, specialised
from bayes_sym.priors.matching import Solution, Target, exactly, matching
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label, formula
from bayes_sym.summaries.support import is_continuous


@dataclass(eq=False, repr=False)
class ElicitedPrior(Law):
    """`solution` gives the value that was found for each hyperparameter, and `others` any further solutions."""

    solution: dict[Any, Any] = field(default_factory=dict)
    others: tuple[dict[Any, Any], ...] = ()


def elicit(
    prior: Law,
    mean: Any = None,
    variance: Any = None,
    quantiles: Any = None,
    *,
    sd: Any = None,
    mode: Any = None,
    solve_for: Any = None,
    assume: Any = (),
) -> Law:
    """The member of a family that has these properties. `quantiles` is a dict from probabilities to values.

    The unknowns are `solve_for`, or else the prior's symbols that the properties do not mention. An equation in
    `assume`, such as a + b = 10, is one more property.
    """
    if sd is not None and variance is not None:
        raise ModelError("give variance= or sd=, and not both")
    prior, listed = law_of(prior, "the prior"), inputs.listed_facts(assume)
    ties = [fact for fact in listed if isinstance(fact, sp.Eq) and mentions_any(fact, prior.free)]
    prior = assumed(prior, [fact for fact in listed if not any(fact is tie for tie in ties)], mean, variance, sd, mode)
    variable = prior.only_variable("elicit")
    with facts.under(prior.stated):
        named = {"mean": mean, "variance": variance, "sd": sd, "mode": mode}
        values = {name: inputs.expression(value, f"the {name}") for name, value in named.items() if value is not None}
        points = [tuple(inputs.expression(each, "a quantile") for each in pair) for pair in quantile_pairs(quantiles)]
    mentioned = frozenset[Symbol]().union(*(value.free for value in (*values.values(), *chain(*points))))
    inputs.check_names(prior.symbols | mentioned)
    with facts.under(prior.stated):
        sides = [[inputs.expression(side, "a fact") for side in tie.args] for tie in ties]
    tied = sorted(prior.free.intersection(s for side in chain(*sides) for s in side.free), key=lambda s: s.key)
    unknowns = list(dict.fromkeys([*_unknowns(prior, solve_for, mentioned), *(s for s in tied if s not in mentioned)]))
    if variable in mentioned or len(values) + len(points) + len(ties) < len(unknowns):
        names = ", ".join(str(unknown.source) for unknown in unknowns)
        raise ModelError(
            f"it takes {len(unknowns)} of mean=, variance=, sd=, mode= and quantiles=, free of {variable.source}, "
            f"to fix {names}; or name fewer unknowns with solve_for="
        )
    family = replace(prior, stated=_with_room(prior, values, points))
    targets = [
        *(_target(family, name, value) for name, value in values.items()),
        *(_quantile(family, *p) for p in points),
        *(Target(Label("%s", "%s", (left,)), left, right, "real", (), ()) for left, right in sides),
    ]
    known = family.stated.given(*(condition for target in targets for condition in target.conditions))
    (solution, stated), *others = matching(targets, unknowns, known, partial(_guess, family, unknowns, values, points))
    plain = specialised(replace(prior, stated=stated.given(*about(prior.stated, unknowns))), Law)
    law = plain.with_parameters(solution)
    wanted = equations((target.label, target.value) for target in targets)
    found, *further = (equations((s.expr, v) for s, v in each.items()) for each in (solution, *(o for o, _ in others)))
    law.label = Label("π(%s)", r"\pi(%s)", (variable.expr,))
    law.preface = (
        *(line for target in targets for line in target.lines),
        Line("targets", "We need", wanted, None, known),
        Line("solution", "One solution is" if others else "The solution is", found, None, law.stated),
        *(Line("other", "Another, which assume= can pick instead, is", each, None, law.stated) for each in further),
    )
    with facts.under(law.stated):
        shown = [{s.source: textbook(v) for s, v in each.items()} for each in (solution, *(o for o, _ in others))]
    return specialised(law, ElicitedPrior, solution=shown[0], others=tuple(shown[1:])).derived()


def _unknowns(prior: Law, solve_for: Any, mentioned: frozenset[Symbol]) -> list[Symbol]:
    if solve_for is None:
        unknowns = sorted(prior.free - mentioned, key=lambda symbol: symbol.key)
    else:
        unknowns = list(dict.fromkeys(inputs.variable(each, "an unknown") for each in inputs.listed_facts(solve_for)))
        inputs.check_names([*prior.symbols, *unknowns])
    if not unknowns or not prior.free.issuperset(unknowns):
        raise ModelError("the unknowns must be symbols of the prior, and there must be some: as in bs.Beta(p, a, b)")
    return unknowns


def _with_room(prior: Law, values: dict[str, Expr], points: Sequence[tuple[Expr, ...]]) -> Facts:
    """The facts, with what any law on the prior's support needs of the properties."""
    support = common_constraints(prior.parts)
    inner = [("mean", values["mean"])] if "mean" in values else []
    inner += (("quantile", value) for _, value in points)
    needs = [
        (f"the {name} {formula(x, as_latex=False)} is not inside the support", at(c, {prior.variables[0]: x}))
        for name, x in inner
        for c in support
    ]
    needs += (
        (f"the {name} must be positive", facts.positive(values[name])) for name in ("variance", "sd") if name in values
    )
    for (p, x), (q, y) in permutations(points, 2):
        if facts.is_positive(q - p):
            needs.append(("quantiles must rise with their probabilities", facts.positive(y - x)))
    known = prior.stated
    for reason, need in needs:
        with facts.under(known):
            if facts.decide(need) is False:
                raise UndefinedError(f"{NO_PRIOR}: {reason}")
            known = known if facts.decide(need) else known.given(need)
    return known


def _guess(family: Law, unknowns: list[Symbol], values: dict[str, Expr], points: list[tuple[Expr, ...]]) -> Solution:
    """The member with the mean and variance of a normal law that has the same properties, if that has a closed form."""

    def rough(value: Expr) -> float:
        return float(numerics.evaluate(to_sympy(value), 12))

    places = [(0.0, rough(values[name])) for name in ("mean", "mode") if name in values]
    places = sorted([*places, *((NormalDist().inv_cdf(rough(p)), rough(x)) for p, x in points)])
    if len(unknowns) != 2 or not places or ("variance" not in values and places[0][0] == places[-1][0]):
        return {}
    (z0, x0), (z1, x1) = places[0], places[-1]
    sd = rough(values["variance"]) ** 0.5 if "variance" in values else (x1 - x0) / (z1 - z0)
    moments = {"mean": x0 - z0 * sd, "variance": sd * sd}
    with suppress(BayesSymError):
        targets = [_target(family, name, number(Fraction(f"{value:.10e}"))) for name, value in moments.items()]
        if closed := exactly(targets, unknowns, family.stated):
            return closed[0][0]
    return {}


def _from_result(result: Result, value: Expr, kind: str) -> Target:
    outcome = result.outcome
    line = Line("moment", "In this family", result.label, outcome.values[0], outcome.known, outcome.conditions)
    return Target(result.label, outcome.values[0], value, kind, outcome.conditions, (line,))


def _target(family: Law, name: str, value: Expr) -> Target:
    if name == "mode":
        return _mode(family, value)
    try:
        result = family.mean() if name == "mean" else family.variance()
    except UndefinedError as error:
        raise UndefinedError(f"{NO_PRIOR}: {error}") from None
    is_positive = name != "mean" or family.given.sign(family.variables[0].expr) == POSITIVE
    return _from_result(result, value * value if name == "sd" else value, "positive" if is_positive else "real")


def _is_formula(result: Result) -> bool:
    return not is_open(result.outcome.values[0]) and not kinks(result.outcome.values[0])


def _mode(family: Law, value: Expr) -> Target:
    """The mode's own formula if it has no cases, and else that the density peaks at the value."""
    with suppress(BayesSymError):
        if _is_formula(result := family.mode()):
            return _from_result(result, value, "real")
    [variable], support = family.variables, common_constraints(family.parts)
    there = tuple(at(condition, {variable: value}) for condition in support)
    with facts.under(family.given):
        if not is_continuous(family) or any(facts.decide(condition) is False for condition in there):
            raise ModelError("a mode can be matched only inside the support of a density")
        slope = log_derivative(density_of(family.parts), variable)
        peak = at(facts.positive(-derivative(slope, variable)), {variable: value})
        label = Label("(log π)′(%s)", r"(\log \pi)'(%s)", (value,))
        slope = substitute(slope, {variable: value})
    line = Line("moment", "At a mode the slope is zero, and in this family", label, slope, family.stated)
    return Target(label, slope, ZERO, "real", (*there, peak), (line,))


def _quantile(family: Law, chance: Expr, value: Expr) -> Target:
    if is_continuous(family):
        with suppress(BayesSymError):
            if _is_formula(result := family.quantile(chance)):
                return _from_result(result, value, "real")
    return _from_result(family.cdf(to_sympy(value)), chance, "probability")
