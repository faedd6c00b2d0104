"""The prior of greatest entropy among those with given means of some functions, relative to a base measure.

If there is one, it is the base times exp(Σ λ g) (Gibbs' inequality), so the task is to find the multipliers λ.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of, kinks, tests, when
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.engine.regions import project
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.constructors import atoms, density, mass
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import stated_together
from bayes_sym.laws.parts import common_constraints, loosened
from bayes_sym.priors.cells import by_cells
from bayes_sym.priors.functions import NO_PRIOR, Span, equations, signs_on, span_on
from bayes_sym.priors.multipliers import by_multipliers
from bayes_sym.results import inputs
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label, formula
from bayes_sym.summaries.support import hull

Constraint = tuple[Expr, Expr]


def maxent_prior(
    domain: Any, constraints: Any = None, base: Any = None, quantiles: Any = None, assume: Any = ()
) -> Law:
    """The law of greatest entropy under `constraints`: a dict from functions to means, and events to chances.

    The domain is (t, lo, hi), of integers if t is an integer symbol or `base` is a law on them, or (t, [values]).
    The entropy is relative to `base`, a law or a density. `quantiles` is a dict from probabilities to values.
    """
    measure = _measure(domain, base, assume)
    variable = measure.only_variable("maxent_prior")
    if not isinstance(constraints or {}, Mapping):
        raise ModelError(f"the constraints are a dict from functions to their means, not {constraints!r}")
    events = [(sp.Le(variable.source, value, evaluate=False), chance) for chance, value in quantile_pairs(quantiles)]
    pairs = [*(constraints or {}).items(), *events]
    stated = inputs.merged(measure.stated, inputs.facts_of(*(value for _, value in pairs)))
    with facts.under(measure.own_axes(stated).given(*common_constraints(measure.parts))):
        wanted = [_constraint(key, value, variable) for key, value in pairs]
    inputs.check_names(measure.symbols.union(*(side.free for pair in wanted for side in pair)))
    measure = replace(measure, stated=stated.given(*_inner_cuts(measure, wanted), *_inner_means(measure, wanted)))
    given = equations((_name(key), value) for (key, _), (_, value) in zip(pairs, wanted, strict=True))
    lines = [Line("constraints", "The constraints are", given, None, measure.stated)] if pairs else []
    with facts.under(measure.stated):
        measure, wanted = _reduced(measure, wanted)
        law = by_cells(measure, wanted) or by_multipliers(measure, wanted)
    label = Label("π(%s)", r"\pi(%s)", (variable.expr,))
    law.label, law.preface = label, (*lines, *law.preface)
    return law.derived()


def quantile_pairs(quantiles: Any) -> list[tuple[Any, Any]]:
    """Each probability with its value."""
    if not isinstance(quantiles or {}, Mapping):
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
    if variable in mean.free:
        raise ModelError(f"the mean of {key} cannot mention {variable.source}")
    return function, mean


def _is_event(key: Any) -> bool:
    return isinstance(key, sp.logic.boolalg.Boolean) and not isinstance(key, sp.Expr)


def _name(key: Any) -> Label:
    if _is_event(key):
        return Label("P(%s)", r"P\left(%s\right)", (key,))
    return Label("E[%s]", r"\operatorname{E}\left[%s\right]", (sp.sympify(key),))


def _inner_cuts(measure: Law, wanted: Sequence[Constraint]) -> list[Condition]:
    """A symbolic quantile is taken to lie inside the domain."""
    [variable], found = measure.variables, list[Condition]()
    for function in (function for function, _ in wanted if len(measure.parts) == 1):
        for test in (test for kink in kinks(function, variable) for test in tests(kink) if len(test.expr.free) > 1):
            for side in (POSITIVE, NEGATIVE) if test.signs not in (NIL, NONZERO) and function.base else ():
                with facts.under(measure.stated):
                    region = [*measure.parts[0].constraints, Condition(test.expr, side)]
                    found += (c for c in project(measure.parts[0].axes, region)[1] if variable not in c.expr.free)
    return found


def _inner_means(measure: Law, wanted: Sequence[Constraint]) -> list[Condition]:
    """A symbolic mean of the variable is taken to lie inside the domain."""
    with facts.under(measure.stated):
        axis, lo, hi = hull(measure)
        means = (mean for function, mean in wanted if function is axis.variable.expr and mean.free)
        inside = (at(end, {axis.variable: mean}) for mean in means for end in axis.within(lo, hi))
        return [condition for condition in inside if facts.decide(condition) is None]


def _spreads(measure: Law, wanted: Sequence[Constraint]) -> Iterator[Constraint]:
    """The means of (t − E t)² and (t − lo)(hi − t), which cannot be negative, if the constraints fix them."""
    t, (_, lo, hi) = measure.variables[0].expr, hull(measure)

    def implied(function: Expr) -> Expr | None:
        span = span_on(measure.parts, [*(each for each, _ in wanted), function])
        return None if len(wanted) in span.basis else _combined(span, len(wanted), wanted)

    if (centre := implied(t)) is not None:
        for function in ((t - centre) ** 2, *([(t - lo) * (hi - t)] if lo and hi else [])):
            if (mean := implied(function)) is not None:
                yield function, mean


def _combined(span: Span, position: int, wanted: Sequence[Constraint]) -> Expr:
    """The mean of one of a span's functions, from the means of its basis."""
    return sum((c * wanted[k][1] for k, c in span.combinations[position].items()), span.constants[position])


def _where_equal(function: Expr, value: Expr) -> list[Condition]:
    choice = function.base
    if isinstance(choice, Call) and isinstance(choice.head, Choice) and not any(arg.free for arg in choice.args[1:]):
        return [condition_of(choice) if choice.args[1] is value else ~condition_of(choice)]
    return [facts.zero(function - value)]


def _reduced(measure: Law, wanted: Sequence[Constraint]) -> tuple[Law, list[Constraint]]:
    """The problem without the values that an extreme mean rules out, or the constraints that others imply."""
    for function, mean in (*wanted, *_spreads(measure, wanted)):
        signs = signs_on(function - mean, measure.parts)
        if facts.is_negative(mean) and not signs_on(function, measure.parts) & NEGATIVE:
            signs = POSITIVE
        if signs & NONZERO in (POSITIVE, NEGATIVE):
            kept = (part.times(ONE, _where_equal(function, mean)) for part in measure.parts)
            is_step = function.base is not None and bool(kinks(function))
            parts = tuple(p for p in kept if p.weight is not ZERO and (is_step or all(a.discrete for a in p.axes)))
            if not parts or not signs & NIL:
                shown = formula(function, as_latex=False), formula(mean, as_latex=False)
                raise UndefinedError(f"{NO_PRIOR}: no law on this domain gives {shown[0]} the mean {shown[1]}")
            return _reduced(replace(measure, parts=parts), [pair for pair in wanted if pair != (function, mean)])
    span = span_on(measure.parts, [function for function, _ in wanted])
    for position, (function, mean) in enumerate(wanted):
        if (implied := _combined(span, position, wanted)) is not mean:
            shown = formula(function, as_latex=False), formula(implied, as_latex=False)
            raise UndefinedError(
                f"{NO_PRIOR}: the domain and the other constraints give {shown[0]} the mean {shown[1]}"
            )
    return measure, [wanted[position] for position in span.basis]
