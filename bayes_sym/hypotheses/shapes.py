"""How the probability of a null moves with a statistic, from the total positivity of the likelihood."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import conjuncts, floors, kinks
from bayes_sym.algebra.powers import NotRealError, inside_bars, is_absolute, log
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, NONZERO, POSITIVE
from bayes_sym.algebra.substitution import refine
from bayes_sym.engine.regions import Axis, as_bound
from bayes_sym.laws.law import Law
from bayes_sym.results.setting import at
from bayes_sym.summaries.support import as_count, hull


class Shape(NamedTuple):
    """The null's posterior probability rises (1) or falls (-1) with the statistic; if `turns`, it then turns back."""

    direction: int
    turns: bool = False


def shape_of(
    kernel: Expr, support: Sequence[Condition], prior: Law, null: Condition, statistic: Symbol
) -> Shape | None:
    """For a likelihood in one parameter, if the null or the alternative is an interval."""
    if len(prior.variables) != 1:
        return None
    [parameter] = prior.variables
    with suppress(NoDerivativeError, NotRealError):
        with facts.assuming(*support, *prior.given.conditions):
            signs, is_exponential = _dependence(refine(kernel), support, parameter, statistic)
        for event, side in ((null, 1), (~null, -1)) if signs in (POSITIVE, NEGATIVE) else ():
            with facts.under(prior.own_axes(facts.current().without(parameter))):
                below, above = _bounded(event, prior)
            if below and above and is_exponential:
                return Shape(side, turns=True)
            if below != above:
                return Shape(side if below == (signs == POSITIVE) else -side)
    return None


def _dependence(kernel: Expr, support: Sequence[Condition], t: Symbol, x: Symbol) -> tuple[int, bool]:
    """The signs of the mixed derivative of the log likelihood, and whether that is a function of t times one of x.

    It has a spike along an end of the support that moves with t, and along the kink of an absolute value.
    """

    def mixed(expr: Expr) -> Expr:
        return derivative(derivative(expr, x), t)

    def slopes(line: Expr) -> Expr:
        return derivative(line, t) * derivative(line, x)

    logarithm = log(kernel.split(t)[1].split(x)[1])
    spikes = [-slopes(edge.expr) for edge in support if {t, x} <= edge.expr.free]
    for kink in kinks(logarithm, t, x):
        found = polynomial.powers_of(logarithm, kink)
        if not is_absolute(kink) or found.keys() - {0} != {1} or found[1].free & {t, x}:
            return ANY, False
        if mixed(inside_bars(kink)) is not ZERO:
            return ANY, False
        spikes.append(found[1] * slopes(inside_bars(kink)))
        logarithm = found.get(0, ZERO)
    if kinks(logarithm, t, x) or floors(logarithm):
        return ANY, False
    signs = 0
    for part in (mixed(logarithm), *spikes):
        signs |= facts.sign(part) & NONZERO
    return signs, not spikes and t not in mixed(logarithm).split(x)[1].free


def _bounded(event: Condition, prior: Law) -> tuple[bool, bool]:
    """Whether the prior may have mass below the event, and above it. Neither, unless the event is an interval."""
    plain, value_at = as_count(prior)
    axis, ends, found = Axis(prior.variables[0]), [end and value_at(end) for end in hull(plain)[1:]], [False, False]
    for part in conjuncts(event):
        for side in (facts.nonnegative(part.expr), facts.nonnegative(-part.expr)) if part.signs == NIL else (part,):
            if (bound := as_bound(side, axis)) is None:
                return False, False
            upper, end = bound[0], ends[bound[0]]
            found[upper] |= end is None or not facts.decide(at(side, {axis.variable: end}))
    return found[0], found[1]
