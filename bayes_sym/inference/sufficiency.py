"""Sufficient statistics, by the factorisation theorem."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, E, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import is_itemwise, markers_in, span_of
from bayes_sym.algebra.powers import NotRealError, log_of_base
from bayes_sym.algebra.sample_facts import for_all
from bayes_sym.algebra.solving import UnsolvedError
from bayes_sym.algebra.statistics import SUM, Statistic, flattened, statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.systems import solve_system
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law, law_of
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label, formula


class SufficientStatistic(Result):
    """Any one-to-one function of it and of the model's known `constants` serves as well."""

    constants: frozenset[Symbol] = frozenset()

    def is_equivalent_to(self, others: Sequence[Expr]) -> bool:
        """Whether each is shown to determine the other."""
        symbols = frozenset[Symbol]().union(*(each.free for each in (*self.definitions, *others)))
        wholes = statistics_in(symbols)
        if not symbols <= self.constants.union(wholes, self.observed):
            return False
        with facts.under(self.given), suppress(UnsolvedError, PoleError, NotRealError):
            twins = [{whole: dummy("s", real=True) for whole in wholes} for _ in range(2)]
            facts.learn(*(Condition(name.expr, facts.sign(whole.expr)) for s in twins for whole, name in s.items()))
            return _determines(self.definitions, others, twins) and _determines(others, self.definitions, twins)
        return False


def _determines(known: Sequence[Expr], sought: Sequence[Expr], twins: list[dict[Statistic, Symbol]]) -> bool:
    """Whether two samples that agree in what is known agree in what is sought."""

    def gap(expr: Expr) -> Expr:
        first, second = (substitute(expr, {whole: name.expr for whole, name in twin.items()}) for twin in twins)
        return first - second

    solutions = [found for found, _ in solve_system(list(map(gap, known)), list(twins[0].values()))]
    return bool(solutions) and all(substitute(gap(each), found) is ZERO for each in sought for found in solutions)


def sufficient_statistic(sample: Law, *params: Any, assume: Any = ()) -> Result:
    """The statistics through which alone the likelihood depends on the data: a column, if there are several."""
    sample = law_of(sample, "the sample").with_facts(lambda stated: inputs.with_assumptions(stated, assume))
    if not sample.vectors or len(sample.parts) > 1:
        raise ModelError("a sufficient statistic is of a sample: make one with bs.iid or bs.plate")
    parameters = _parameters(sample, params)
    [part] = sample.parts
    with facts.under(sample.given):
        span = span_of(sample.vectors[0], part.constraints)
        moving = (c for c in part.constraints if not c.expr.free.isdisjoint(parameters))
        edges = [for_all(c, span) if is_itemwise(c) else c for c in moving]
        density = part.weight * sample.scale
        found = _combinations(density, sample, parameters)
        found += _of_edges(edges, sample, parameters)
        found = list(dict.fromkeys(found))
        for whole in (s for each in found for s in _of_data(each, sample)):
            if not whole.value.free.isdisjoint(parameters):
                kind = UndefinedError if whole.kind is SUM else ModelError  # an extreme may hide a plain bound
                raise kind(
                    "the factorisation gives no statistic of fixed dimension: the likelihood holds "
                    f"{formula(whole.value, as_latex=False)}, from which the parameters cannot be taken out"
                )
    if not found:
        raise UndefinedError("the likelihood does not depend on the data and the parameters together")
    label = Label("T(%s)", "T(%s)", ([v.expr for v in sample.variables],))
    lines = [
        Line("likelihood", "The joint density is", sample.label, density, sample.given, tuple(edges)),
        Line(
            "factorisation",
            "By the factorisation theorem, what meets the parameters there is sufficient",
            None,
            None,
            sample.given,
        ),
    ]
    shape = (len(found), 1) if len(found) > 1 else None
    statistic = SufficientStatistic(found, sample.given, label, lines, shape, frozenset(sample.variables))
    statistic.constants = sample.free.difference(parameters)
    return statistic.derived()


def _parameters(sample: Law, params: Sequence[Any]) -> list[Symbol]:
    if not params:
        raise ModelError("name the parameters")
    found: list[Symbol] = []
    for param in params:
        named = inputs.variable(param[0] if isinstance(param, tuple) else param, "a parameter")
        vectors = [marker for marker in markers_in(sample.free) if marker.position_of(named) is not None]
        if not vectors and named not in sample.free:
            inputs.check_names([*sample.symbols, named])
            raise ModelError(f"{to_sympy(named.expr)} is not a parameter of the sample")
        found += [*vectors] or [named]
    return found


def _of_data(expr: Expr, sample: Law) -> list[Statistic]:
    return [each for each in statistics_in(expr.free) if not each.free.isdisjoint(sample.variables)]


def _of_edges(edges: list[Condition], sample: Law, parameters: list[Symbol]) -> list[Expr]:
    """The extremes that bound the parameters. Two that bound one from the same side act only together."""
    if len(parameters) == 1:
        [(_, lo, hi)], _ = project([Axis(parameters[0])], edges)
        for end in (end for end in (lo, hi) if end is not None and len(_of_data(end, sample)) > 1):
            others = (c for c in edges if not end.free.issuperset(_of_data(c.expr, sample)))
            return [end, *(whole.value for c in others for whole in _of_data(c.expr, sample))]
    return [whole.value for condition in edges for whole in _of_data(condition.expr, sample)]


def _combinations(density: Expr, sample: Law, parameters: list[Symbol]) -> list[Expr]:
    """For each function of the parameters in the log density, the statistic that multiplies it."""
    exponents = [exponent * (ONE if base is E else log_of_base(base)) for base, exponent in density.factors.items()]
    found: list[Expr] = []
    for key, coefficient in polynomial.expand_in(add(exponents), *parameters).items():
        found += [whole.value for whole in _of_data(key, sample)]
        if key is not ONE and (wholes := _of_data(coefficient, sample)):
            constant = polynomial.expand_in(flattened(coefficient), *wholes).get(ONE, ZERO)
            is_square = len(wholes) > 1 and facts.has_one_sign(coefficient)
            combination = (coefficient if is_square else coefficient - constant).split(*sample.variables)[1]
            found.append(-combination if is_square and facts.is_nonnegative(-combination) else combination)
    found.sort(key=lambda each: (len(_of_data(each, sample)), [len(s.body.key) for s in _of_data(each, sample)]))
    kept: list[Expr] = []
    for each in found:  # without what the earlier ones determine
        if not {whole.value for whole in _of_data(each, sample)} <= set(kept):
            kept.append(each)
    return kept
