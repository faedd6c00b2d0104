"""The prior of greatest entropy among those with given means of some functions, relative to a base measure.

If there is one, it is the base times exp(Σ λ g) (Gibbs' inequality), so the task is to find the multipliers λ.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.piecewise import when
from bayes_sym.engine.regions import Axis, as_bound
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.laws.constructors import atoms, density, mass
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import stated_together
from bayes_sym.laws.parts import common_constraints, loosened
from bayes_sym.laws.restrictions import restricted_prior
from bayes_sym.priors.cells import by_cells
from bayes_sym.priors.feasibility import Constraint, event_of, reduced
from bayes_sym.priors.functions import equations
from bayes_sym.priors.multipliers import by_multipliers
from bayes_sym.results import inputs
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label
from bayes_sym.summaries.support import hull


def maxent_prior(
    domain: Any, constraints: Any = None, base: Any = None, quantiles: Any = None, assume: Any = ()
) -> Law:
    """The law of greatest entropy under `constraints`: a dict from functions to means, and events to chances.

    The domain is (t, lo, hi), of integers if t is an integer symbol or `base` is a law on them, or (t, [values]).
    The entropy is relative to `base`, a law or a density. `quantiles` is a dict from probabilities to values.
    """
    measure = _measure(domain, base, assume)
    measure = restricted_prior(replace(measure, stated=measure.stated.without(*measure.variables)), assume)[0]
    variable = measure.only_variable("maxent_prior")
    if not isinstance(constraints, Mapping | None):
        raise ModelError(f"the constraints are a dict from functions to their means, not {constraints!r}")
    events = [(sp.Le(variable.source, value, evaluate=False), chance) for chance, value in quantile_pairs(quantiles)]
    pairs = [*(constraints or {}).items(), *events]
    stated = inputs.merged(measure.stated, inputs.facts_of(*(value for _, value in pairs)))
    with facts.under(measure.own_axes(stated).given(*common_constraints(measure.parts))):
        wanted = [_constraint(key, value, variable) for key, value in pairs]
    inputs.check_names(measure.symbols.union(*(side.free for pair in wanted for side in pair)))
    measure = replace(measure, stated=_understood(replace(measure, stated=stated), wanted))
    given = equations((_name(key), value) for (key, _), (_, value) in zip(pairs, wanted, strict=True))
    lines = [Line("constraints", "The constraints are", given, None, measure.stated)] if pairs else []
    with facts.under(measure.stated):
        measure, wanted = reduced(measure, wanted)
        law = by_cells(measure, wanted) or by_multipliers(measure, wanted)
    label = Label("π(%s)", r"\pi(%s)", (variable.expr,))
    law.label, law.preface = label, (*lines, *law.preface)
    return law.derived()


def quantile_pairs(quantiles: Any) -> list[tuple[Any, Any]]:
    """Each probability with its value."""
    if not isinstance(quantiles, Mapping | None):
        raise ModelError(f"quantiles is a dict from probabilities to values, such as {{0.5: 2}}, not {quantiles!r}")
    for chance in quantiles or {}:
        value = inputs.expression(chance, "the probability of a quantile")
        if facts.decide(facts.positive(value * (1 - value))) is False:
            raise ModelError(f"quantiles is a dict from probabilities to values, and {chance} is not between 0 and 1")
    return [(chance, inputs.sympy_of(value, "a quantile")) for chance, value in (quantiles or {}).items()]


def _measure(domain: Any, base: Any, assume: Any) -> Law:
    """The base measure on the domain."""
    if not isinstance(domain, tuple | list | sp.Tuple) or len(domain) not in (2, 3):
        raise ModelError(f"the domain is (t, lowest, highest) or (t, [values]), not {domain!r}")
    variable = inputs.variable(domain[0])
    if isinstance(base, Law) and base.variables != (variable,):
        inputs.check_names([*base.symbols, variable])
        raise ModelError(f"the base must be a law of {variable.source} alone")
    if len(domain) == 2:
        if isinstance(domain[1], str) or not hasattr(domain[1], "__len__"):
            raise ModelError(f"a finite domain is (t, [values]), not {domain!r}")
        weight = inputs.sympy_of(1 if base is None else base, "the base") if not isinstance(base, Law) else base
        values = [inputs.sympy_of(value, "a value") for value in domain[1]]
        return atoms(domain[0], {value: weight.subs(domain[0], value) for value in values}, assume)
    if not isinstance(base, Law):
        return (mass if variable.integer else density)(1 if base is None else base, domain, assume=assume)
    with facts.under(base.own_axes(stated := stated_together([base], assume))):
        ends = [facts.positive(end.expr) for end in inputs.read_range(domain, discrete=True)[1]]
        parts = tuple(cut for part in base.parts if (cut := part.times(ONE, loosened(ends, part))).weight is not ZERO)
    if not parts:
        raise ModelError("the base has no mass in the domain")
    return Law((variable,), parts, stated)


def _constraint(key: Any, value: Any, variable: Symbol) -> Constraint:
    key = inputs.sympy_of(key, "a key of the constraints")
    function = when(inputs.event(key), ONE) if _is_event(key) else inputs.expression(key, "a constrained function")
    mean = inputs.expression(value, f"the mean of {key}")
    if variable.source not in key.free_symbols and key.free_symbols:
        inputs.check_names([variable, *function.free])
        raise ModelError(f"{key} is not a function of {variable.source}")
    if variable in mean.free:
        raise ModelError(f"the mean of {key} cannot mention {variable.source}")
    return function, mean


def _is_event(key: Any) -> bool:
    return isinstance(key, sp.logic.boolalg.Boolean) and not isinstance(key, sp.Expr)


def _name(key: Any) -> Label:
    if _is_event(key):
        return Label("P(%s)", r"P\left(%s\right)", (key,))
    return Label("E[%s]", r"\operatorname{E}\left[%s\right]", (sp.sympify(key),))


def _understood(measure: Law, wanted: Sequence[Constraint]) -> Facts:
    """The facts, with what goes unsaid: a symbolic mean or quantile is inside the domain, and quantiles rise."""
    with facts.under(measure.own_axes(measure.stated)):
        axis, lo, hi = hull(measure)
        cuts = [cut for pair in wanted if (cut := _as_quantile(*pair, axis))]
        places = [*(mean for function, mean in wanted if function is axis.variable.expr), *(x for x, _ in cuts)]
        needs = [at(end, {axis.variable: place}) for place in places for end in axis.within(lo, hi)]
        needs += (facts.positive(y - x) for (x, p), (y, q) in permutations(cuts, 2) if facts.is_positive(q - p))
        return measure.stated.given(*(need for need in needs if facts.decide(need) is None))


def _as_quantile(function: Expr, mean: Expr, axis: Axis) -> tuple[Expr, Expr] | None:
    """A value and the probability below it, if that is what a constraint gives."""
    if (event := event_of(function)) is None or (bound := as_bound(event, axis)) is None:
        return None
    return bound[1], mean if bound[0] else 1 - mean
