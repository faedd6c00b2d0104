"""Life tests that stop early."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import binomial
from bayes_sym.algebra.indexed import Span, items_in
from bayes_sym.algebra.piecewise import indicator, kinks, when
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import ANY, NEGATIVE, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError
from bayes_sym.laws.family import in_range
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part, common_constraints
from bayes_sym.laws.properties import probability
from bayes_sym.results import inputs
from bayes_sym.results.filling import is_sequence
from bayes_sym.results.setting import Values, at, closure
from bayes_sym.samples.factorisation import without_zeros
from bayes_sym.samples.sample import Sample, item_at, repeated


@dataclass(eq=False, repr=False)
class CensoredSample(Sample):
    """`failures` is the number of lifetimes that were seen to end; `time_on_test` is how long all the units ran.

    `lifetime` is the law of one unit before censoring, and `failed` is 1 if that unit was seen to end, or else 0.
    """

    failures: sp.Expr = field(default=sp.S.Zero)
    time_on_test: sp.Expr = field(default=sp.S.Zero)
    lifetime: Law | None = None
    failed: sp.Expr = field(default=sp.S.One)

    @cached_property
    def recognised(self) -> None:
        """Its kernel may be that of a complete sample, which it is not."""

    def refuse_lone_variable(self, function: Expr) -> None:
        super().refuse_lone_variable(function)
        if self.item is None and any(self.vectors[0].position_of(each) for each in function.free):
            raise ModelError("the failures are in no order: the first is sample.min(), and the last is sample.max()")

    def integral(self, function: Expr = ONE, signed: bool = False) -> Expr:
        if self.mass is Mass.EVIDENCE:
            raise ModelError("event indicators give only a likelihood: for a risk, censor by time= or failures=")
        return super().integral(function, signed)

    def with_parameters(self, values: Values) -> Law:
        put = {symbol.source: to_sympy(value) for symbol, value in values.items() if symbol.source.is_Symbol}
        law = super().with_parameters(values)
        changes = {name: getattr(self, name).subs(put) for name in ("failures", "time_on_test", "failed")}
        return replace(law, lifetime=self.lifetime and item_at(self.lifetime, values), **changes)  # type: ignore[call-arg]


def _survival(item: Law, time: Expr, known: Facts) -> tuple[Expr, Facts]:
    """The probability of lasting until a time within the support, and the facts with what its formula needs."""
    variable, end = item.variables[0], dummy("c", real=True)
    within = [at(c, {variable: end.expr}) for c in common_constraints(item.parts)]
    stated = item.stated.with_integers([end] if item.given.is_integer(variable.expr) else [])
    tail = probability(variable.source >= end.source, replace(item, stated=stated.given(*within)))
    is_closed = not is_open(tail.outcome.values[0]) and all(end not in c.expr.free for c in tail.outcome.conditions)
    known = known.given(*tail.outcome.conditions) if is_closed else known
    with facts.under(known.given(*(at(c, {end: time}) for c in within))):
        return substitute(tail.outcome.values[0] if is_closed else tail.definitions[0], {end: time}), known


def censored(sample: Sample, failures: Any, time: Any, observed: Any) -> CensoredSample:
    if sum(each is not None for each in (failures, time, observed)) != 1:
        raise ModelError("say how the lifetimes are censored: censor(failures=r), (time=c) or (observed=e)")
    if is_sequence(time) or is_sequence(observed):
        raise ModelError("a value for each unit is an IndexedBase here, and its list goes into data= or subs")
    time, observed = (
        each[sample.index.source] if isinstance(each, sp.IndexedBase) else each for each in (time, observed)
    )
    item = sample.item
    if item is None or isinstance(sample, CensoredSample):
        raise ModelError("only a complete sample of independent lifetimes can be censored")
    item.only_variable("censoring")
    if observed is not None:
        return _by_events(sample, item, observed)
    return _at_a_time(sample, item, time) if failures is None else _at_a_failure(sample, item, failures)


def _as_censored(sample: Sample, **changes: Any) -> CensoredSample:
    names = (name for name in Sample.__dataclass_fields__ if name not in changes)
    return CensoredSample(**{name: getattr(sample, name) for name in names}, **changes)


def _at_a_time(sample: Sample, item: Law, time: Any) -> CensoredSample:
    """Type I: each unit shows min(lifetime, time), so the value `time` means that it was still running."""
    [variable], known = item.variables, item.stated
    with facts.under(known):
        end = inputs.expression(time, "the censoring time")
        if end.number is not None and end.integer is None and item.given.is_integer(variable.expr):
            raise ModelError(f"the lifetimes are whole numbers, so the censoring time must be one, and not {time}")
        starts = _starts(item.parts[0], known) if items_in(end, sample.index) else []  # one unit may leave before
        limits = [at(c, {variable: end}) for c in common_constraints(item.parts) if c not in starts]
        if any(facts.decide(limit) is False for limit in limits):
            raise ModelError(f"the censoring time {time} is not inside the support of the lifetimes")
        facts.learn(*(limit for limit in limits if limit.expr.free <= end.free))
        known = facts.current()
        early = [part.times(ONE, [facts.positive(end - variable.expr)]) for part in item.parts]
    if any(axis.discrete for part in item.parts for axis in part.axes):
        tail = probability(variable.source >= to_sympy(end), replace(item, stated=known)).as_definition()
    else:
        tail = probability(variable.source > to_sympy(end), replace(item, stated=known)).as_definition()
    with facts.under(known):
        parts = (*(part.scaled(item.normaliser) for part in early), Part(tail, points=((variable, end),)))
    seen = replace(item, parts=parts, stated=known, scale=ONE, member=None, mass=Mass.ONE)
    whole = repeated(seen, sample.index, sample.span, known)
    running = sp.Piecewise((1, sp.Eq(variable.source, to_sympy(end))), (0, True))
    failures = whole.size - whole.sum(running)
    return _as_censored(whole, failures=failures, time_on_test=whole.sum(), lifetime=item, failed=1 - running)


def _at_a_failure(sample: Sample, item: Law, failures: Any) -> CensoredSample:
    """Type II: the first r lifetimes, in any order; the other units outlive the greatest of those."""
    if any(part.points or part.axes[0].discrete for part in item.parts) or _differs(item, sample.index):
        raise ModelError("stopping at a number of failures needs continuous lifetimes with the same law")
    size = sample.span.size
    with facts.under(sample.stated):
        count = inputs.expression(failures, "the number of failures")
        if facts.is_positive(count - size):
            raise ModelError(f"there cannot be {failures} failures among {sample.size} units")
    known = in_range(sample.stated, count, "count", "the number of failures").given(facts.nonnegative(size - count))
    known = _survival(item, item.variables[0].expr, known)[1]
    seen = repeated(item, sample.index, Span(sample.span.lo, sample.span.lo + count - 1), known)
    with facts.under(seen.given):
        last = inputs.expression(seen.max(), "the last failure")
        parts = (seen.parts[0].scaled(binomial(size, count) * _survival(item, last, seen.given)[0] ** (size - count)),)
    total = seen.sum() + to_sympy(size - count) * seen.max()
    return _as_censored(seen, parts=parts, item=None, failures=to_sympy(count), time_on_test=total, lifetime=item)


def _by_events(sample: Sample, item: Law, observed: Any) -> CensoredSample:
    """Each time is a lifetime where `observed` is 1, and a lower bound on one where it is 0."""
    [variable], [part, *others] = item.variables, item.parts
    event = inputs.variable(observed, "the event indicator")
    if others or not part.axes or part.axes[0].discrete or not items_in(event.expr, sample.index):
        raise ModelError("censor(observed=e) needs continuous lifetimes of one density, and an IndexedBase e")
    if any(
        _slope(c, part, item.stated) not in (POSITIVE, NEGATIVE) for c in part.constraints if variable in c.expr.free
    ):
        raise ModelError("censor(observed=e) needs lifetimes whose support is an interval, given by its ends")
    bit = (facts.nonnegative(event.expr), facts.nonnegative(1 - event.expr))
    survival, known = _survival(item, variable.expr, item.stated.with_integers([event]).given(*bit))
    part = _with_event(part, item.normaliser, survival, event.expr, known)
    seen = replace(item, parts=(part,), stated=known, scale=ONE, member=None, mass=Mass.EVIDENCE)
    whole = repeated(seen, sample.index, sample.span, known)
    totals = {"failures": whole.sum(event.source), "time_on_test": whole.sum()}
    return _as_censored(whole, item=None, lifetime=item, failed=event.source, **totals)


def _with_event(part: Part, normaliser: Expr, survival: Expr, event: Expr, known: Facts) -> Part:
    """The density for a failure, and else the survival, which is 1 until the support starts."""
    starts, failed = _starts(part, known), facts.positive(event)
    with facts.under(part.inside(known)):
        density, can_fail = without_zeros(part.weight, part.axes[0].variable)
        survival, can_last = without_zeros(survival, part.axes[0].variable)
        weight = when(facts.positive(can_fail), (density * normaliser) ** event, ONE) * survival ** (1 - event)
    with facts.under(known):
        bounds = {c: closure(c) if _has_density_at(c, density, part.axes[0].variable) else c for c in starts}
        started = facts.positive(indicator(bounds.values()))
        weight = when(started, weight, ONE)
        region = [
            Condition(when(failed, c.expr, _inward(c)), bounds[c].signs) if c in bounds else c for c in part.constraints
        ]
        can_fail *= indicator(c for c in bounds.values() if c != closure(c))  # data on an edge pass a mere bound
        if (possible := when(failed, can_fail, when(started, can_last, ONE))) is not ONE:
            region.append(facts.nonnegative(possible - 1))
    return replace(part, weight=weight, constraints=tuple(region))


def _has_density_at(bound: Condition, density: Expr, variable: Symbol) -> bool:
    """Whether a density is finite and not 0 at the edge of a bound."""
    with suppress(PoleError, NotRealError):
        if line := polynomial.linear(bound.expr, variable):
            edge = substitute(density, {variable: -line[0] / line[1]})
            return edge is not ZERO and not kinks(edge)
    return False


def _inward(bound: Condition) -> Expr:
    """A value that meets the bound."""
    return ONE if bound.signs & POSITIVE else -ONE


def _slope(bound: Condition, part: Part, known: Facts) -> int:
    """POSITIVE for a lower bound on the part's variable, and NEGATIVE for an upper one."""
    variable = part.axes[0].variable
    with facts.under(part.inside(known)), suppress(NoDerivativeError):
        if not kinks(bound.expr, variable):
            return facts.sign(derivative(bound.expr, variable) * _inward(bound))
    return ANY


def _starts(part: Part, known: Facts) -> list[Condition]:
    """The constraints that bound a lifetime below, other than that it is positive, as every time is."""
    lower = (c for c in part.constraints if part.axes and _slope(c, part, known) == POSITIVE)
    return [c for c in lower if known.reduced(c).expr is not part.axes[0].variable.expr]


def _differs(item: Law, index: Symbol) -> bool:
    return any(items_in(each.expr, index) for each in item.free)
