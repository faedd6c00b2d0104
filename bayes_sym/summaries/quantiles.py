"""Quantiles: the least value at which the cdf reaches a probability."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from bayes_sym.algebra import facts, functions
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.piecewise import kinks, maximum, minimum, when
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.crossings import root_by_pieces
from bayes_sym.decisions.minimiser import FEW_CANDIDATES, Minimiser
from bayes_sym.engine import trace
from bayes_sym.engine.branching import by_cases
from bayes_sym.engine.deferred import deferred, root
from bayes_sym.engine.primitive import evaluate, unguarded
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.images import Image
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.laws.properties import assumed
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label, formula
from bayes_sym.summaries.support import (
    as_count,
    atoms_of,
    fills_an_interval,
    hull,
    is_countable,
    require_own_axes,
    worked_out,
)


def quantile(law: Law, probability: Any) -> Result:
    """The least value of the law's variable at which its cdf is at least `probability`."""
    law, q = with_probability(law, probability, "quantile")
    label = Label("Q(%s)", "Q(%s)", (q,))
    return Result([quantile_of(law, q)], law.stated, label, law.preface, observed=law.observed).derived()


def with_probability(law: Any, probability: Any, purpose: str) -> tuple[Law, Expr]:
    """The law, with the fact that the probability lies between 0 and 1, and the probability."""
    law = assumed(law, (), probability)
    variable = law.only_variable(f"a {purpose}")
    require_own_axes(as_count(law)[0])
    with facts.under(law.stated):
        q = inputs.expression(probability, f"the probability of a {purpose}")
        inputs.check_names(law.symbols | q.free)
        needs = [need for need in (facts.positive(q), facts.positive(1 - q)) if not facts.decide(need)]
        if variable in q.free or any(facts.decide(need) is False for need in needs):
            raise ModelError(f"a {purpose} needs a probability strictly between 0 and 1, not {formula(q, False)}")
    return replace(law, stated=law.stated.given(*needs)), q


def quantile_of(law: Law, q: Expr) -> Expr:
    """The definition of a quantile."""
    law, value_at = as_count(law)
    with facts.under(law.stated):
        scale = law.scale if law.mass is Mass.ONE else 1 / IMPROPER.of(law.integral())
    return value_at(deferred(_Quantile(replace(law, scale=scale, mass=Mass.AS_WRITTEN), q), law.free | q.free))


def _mass_up_to(law: Law, value: Expr) -> Expr:
    below = facts.nonnegative(value - law.variables[0].expr)
    if isinstance(law, Image):
        return law.integral(when(below, ONE))
    return add(replace(part, weight=unguarded(part.weight)).times(ONE, [below]).integral() for part in law.parts)


@dataclass(frozen=True)
class _Quantile:
    """A quantile of a law whose scale normalises it."""

    law: Law
    q: Expr

    def definition(self, values: Mapping[Symbol, Expr]) -> Expr:
        law, v = self.law.with_parameters(values), dummy("v", real=True)
        limits = hull(law)._replace(axis=Axis(v))
        with facts.assuming(*limits.axis.within(limits.lo, limits.hi)):
            return root(_mass_up_to(law, v.expr) * law.scale - substitute(self.q, values), limits)

    def value(self, values: Mapping[Symbol, Expr]) -> Expr:
        law, q = self.law.with_parameters(values), evaluate(substitute(self.q, values))
        if facts.decide(facts.positive(q * (1 - q))) is False:
            raise ModelError(f"a quantile needs a probability strictly between 0 and 1, not {formula(q, False)}")
        scale = evaluate(law.scale)
        trace.relearn()
        law = replace(law, parts=tuple(replace(part, weight=worked_out(part)) for part in law.parts))
        is_closed = not any(is_open(part.weight.split(*law.variables)[1]) for part in law.parts)
        if is_closed and fills_an_interval(law) and (found := _by_two_slopes(law, q)) is not None:
            return found
        if not any(part.axes for part in law.parts):
            atoms = _near_quantile(atoms_of(law), lambda atom: evaluate(_mass_up_to(law, atom)) * scale - q)
            reached = (facts.nonnegative(evaluate(_mass_up_to(law, atom)) * scale - q) for atom in atoms)
            return minimum(*(when(enough, atom, maximum(*atoms)) for enough, atom in zip(reached, atoms, strict=True)))
        if len(law.parts) == 1 and is_countable(law) and (found := _by_inverting(law, scale, q)) is not None:
            return found
        trace.note("root", "The quantile is the least value at which the cdf reaches the level", None, q)
        is_smooth = len(law.parts) == 1 and not kinks(law.parts[0].weight, *law.variables)
        if is_closed and not is_smooth and not is_countable(law) and (found := _by_pieces(law, scale, q)) is not None:
            return found
        return evaluate(self.definition(values))


def _near_quantile(atoms: Sequence[Expr], excess: Callable[[Expr], Expr]) -> Sequence[Expr]:
    """The atoms that bisection leaves, while they are numbers and the cdf's excess over q has a known sign."""
    if any(atom.number is None for atom in atoms):
        return atoms
    left = sorted(atoms, key=lambda atom: atom.coefficient)
    while len(left) > FEW_CANDIDATES:
        middle = len(left) // 2
        if (enough := facts.decide(facts.nonnegative(excess(left[middle])))) is None:
            break
        left = left[: middle + 1] if enough else left[middle + 1 :]
    return left


def _by_two_slopes(law: Law, q: Expr) -> Expr | None:
    """The quantile as the best decision under a loss with two slopes, if that has a closed form."""
    d = dummy("d", real=True)
    error = d.expr - law.variables[0].expr
    loss = when(facts.positive(error), (1 - q) * error, -q * error)
    with suppress(UnsolvedError, UndefinedError), trace.attempt():
        trace.note("quantile", "The quantile is the decision of least expected loss under", Label("L", "L"), loss)
        if is_open(best := Minimiser(law, loss, (d,), ()).value({})):
            raise UnsolvedError
        return best
    return None


def _by_pieces(law: Law, scale: Expr, q: Expr) -> Expr | None:
    """The quantile of a law whose cdf has kinks or jumps, if each piece has an inverse."""
    limits = hull(law)._replace(axis=Axis(v := dummy("v", real=True)))
    with suppress(UnsolvedError, trace.NoRuleError), trace.attempt():
        start = trace.current().mark()
        with facts.assuming(*limits.axis.within(limits.lo, limits.hi)):
            cdf = by_cases(lambda values: evaluate(substitute(_mass_up_to(law, v.expr), values))) * scale
        if trace.current().mark()[:2] != start[:2] or (found := root_by_pieces(cdf - q, limits)) is None:
            raise UnsolvedError
        return found
    return None


def _by_inverting(law: Law, scale: Expr, q: Expr) -> Expr | None:
    """The quantile of a law on the integers, if a smooth formula for its cdf meets q only once."""
    (_, lo, hi), k, real = hull(law), dummy("k", integer=True), dummy("k", real=True)
    try:
        with trace.attempt(), trace.playing({k: trace.Role.DISCRETE}):
            with facts.assuming(*Axis(k, True).within(lo, hi)):
                cdf = evaluate(_mass_up_to(law, k.expr)) * scale
            if is_open(cdf) or kinks(cdf, k):
                raise UnsolvedError
            roots = solve(substitute(cdf, {k: real.expr}) - q, real)
            if len(roots) != 1 or roots[0].conditions:
                raise UnsolvedError
    except (UnsolvedError, PoleError, NotRealError, trace.NoRuleError, trace.UndecidedError):
        return None
    trace.note("cdf", "The cdf is", Label("F(%s)", "F(%s)", (k.expr,)), cdf)
    first = functions.ceiling(roots[0].value)
    return first if lo is None else maximum(first, lo)
