"""The expected utility of a gamble, and what the gamble is worth."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cmp_to_key
from typing import Any

from bayes_sym.algebra import facts
from bayes_sym.algebra.asymptotics import Place, leading, limit
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import Expr, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import mentions
from bayes_sym.algebra.piecewise import floors, kinks, maximum, minimum
from bayes_sym.algebra.signs import NEGATIVE, NONZERO, POSITIVE, of_number
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.solving import Solution, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.comparison.arguments import says
from bayes_sym.comparison.counterexamples import positive_at
from bayes_sym.comparison.inequalities import FAILURES, is_shown, signs_of
from bayes_sym.comparison.preferences import MeanUtility, Utility, at_worst, utility_of
from bayes_sym.decisions.crossings import root_by_pieces
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import deferred, root
from bayes_sym.engine.regions import Axis, project
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.laws.properties import assumed
from bayes_sym.results import inputs
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import at, described
from bayes_sym.results.steps import Label

MEAN_UTILITY = Label("E[U]", r"\operatorname{E}\left[U\right]")
_RANKS = {INFINITY: 1, -INFINITY: -1}


def _gamble(gamble: Law, utility: Any, gain: Any, wealth: Any, assume: Any) -> tuple[MeanUtility, Expr]:
    """The mean utility of the wealth after the gamble, and the wealth before it."""
    gamble = assumed(gamble, assume)
    with facts.under(gamble.given):
        if gain is None and (len(gamble.variables) > 1 or gamble.vectors):
            raise ModelError("the gamble has several variables: say what it pays, as in gain=x + y")
        payoff = gamble.variables[0].expr if gain is None else inputs.expression(gain, "the gain")
        start = inputs.expression(wealth, "the wealth")
    if mentions(start, gamble.variables):
        raise ModelError("the wealth is what one has before the gamble, so it cannot depend on the outcome")
    with facts.under(gamble.stated):
        mean = MeanUtility(gamble, utility_of(utility, gamble), start + payoff)
    inputs.check_names(gamble.symbols | mean.free)
    return mean, start


def _result(computation: MeanUtility | _Indifference, mean: MeanUtility, label: Label, line: trace.Line) -> Result:
    known = mean.gamble.stated.without(*mean.gamble.variables)
    with facts.under(known.given(*mean.utility.domain)):
        name = Label("U(%s)", "U(%s)", (mean.utility.wealth.expr,))
        words = "The utility, which is -∞ elsewhere" if mean.utility.domain else "The utility is"
        utility = says(words, name, mean.utility.value)._replace(conditions=mean.utility.domain)
    definition = deferred(computation, computation.free)
    return Result([definition], known, label, (mean.gamble, utility, line), observed=mean.gamble.observed).derived()


def expected_utility(gamble: Law, utility: Any, gain: Any = None, wealth: Any = 0, assume: Any = ()) -> Result:
    """The mean utility of `wealth` plus the `gain`, which is by default the gamble's variable. It may be `oo` or `-oo`.

    The utility is a function, such as `sp.log` or `sp.Lambda(r, r/(c + r))`, or a formula in one symbol. It is -∞ where
    it is not real, and below a pole.
    """
    mean, _ = _gamble(gamble, utility, gain, wealth, assume)
    with facts.under(mean.gamble.stated):
        return _result(mean, mean, MEAN_UTILITY, says("By definition", MEAN_UTILITY, mean.definition({})))


def fair_price(gamble: Law, utility: Any, gain: Any = None, wealth: Any = 0, assume: Any = ()) -> Result:
    """The greatest fee at which the gamble is as good as keeping one's `wealth`. It may be `oo`."""
    mean, start = _gamble(gamble, utility, gain, wealth, assume)
    fee = dummy("f", real=True)
    paying = replace(mean, amount=mean.amount - fee.expr, is_safe=True)
    sides = Label("E[U(%s)] = U(%s)", r"\operatorname{E}\left[U\left(%s\right)\right] = U(%s)", (paying.amount, start))
    return _solved(_Indifference(paying, start, fee), "The fair fee f makes playing as good as not playing", sides)


def certainty_equivalent(gamble: Law, utility: Any, gain: Any = None, wealth: Any = 0, assume: Any = ()) -> Result:
    """The sure gain that is as good as the gamble: the least price at which to sell it."""
    mean, start = _gamble(gamble, utility, gain, wealth, assume)
    sure = dummy("s", real=True)
    fields = (mean.amount, start + sure.expr)
    sides = Label("E[U(%s)] = U(%s)", r"\operatorname{E}\left[U\left(%s\right)\right] = U(%s)", fields)
    return _solved(
        _Indifference(replace(mean, is_safe=True), start + sure.expr, sure),
        "The sure gain s is as good as the gamble",
        sides,
    )


def _solved(problem: _Indifference, words: str, sides: Label) -> Result:
    name = problem.unknown.source.name
    with facts.under(problem.mean.gamble.stated):
        return _result(problem, problem.mean, Label(name, name), says(words, sides))


def _fall(utility: Utility, values: Mapping[Symbol, Expr]) -> str | None:
    """A place at which a utility falls, if one is found."""
    with suppress(*FAILURES), facts.assuming(*(at(condition, values) for condition in utility.domain)):
        slope = substitute(derivative(utility.value, utility.wealth), values)
        points = positive_at(-slope, frozenset([utility.wealth]), ()) if signs_of(slope) & NEGATIVE else ()
        return next((described(point, slope.free | {utility.wealth}) for point in points), None)
    return None


def _may_be_flat(utility: Utility, values: Mapping[Symbol, Expr]) -> bool:
    """Whether a utility may be constant on a stretch, so that many prices are equally good."""
    with facts.assuming(*(at(condition, values) for condition in utility.domain)):
        value = substitute(utility.value, values)
        if not kinks(value, utility.wealth) and not floors(value):
            return False
        with suppress(*FAILURES):
            return not is_shown(facts.positive(derivative(value, utility.wealth)))
    return True


@dataclass(frozen=True)
class _Indifference:
    """The value of the `unknown` at which a `sure` amount, which rises with it or stays, catches up with a gamble."""

    mean: MeanUtility
    sure: Expr
    unknown: Symbol

    @property
    def free(self) -> frozenset[Symbol]:
        return (self.mean.free | self.sure.free) - {self.unknown}

    def _safe(self, values: Mapping[Symbol, Expr]) -> list[Condition]:
        """What keeps the utility finite, of the sure amount and of every outcome."""
        mean, found = self.mean, self.mean.utility.allows(self.sure)
        for part in mean.gamble.parts:
            for condition in mean.utility.allows(substitute(mean.amount, dict(part.points))):
                found += at_worst(condition, part)
        return [at(condition, values) for condition in found]

    def _sure_utility(self, values: Mapping[Symbol, Expr]) -> Expr:
        return substitute(self.mean.utility.of(self.sure), values)

    def definition(self, values: Mapping[Symbol, Expr]) -> Expr:
        safe = self._safe(values)
        with facts.assuming(*safe):
            rising = self._sure_utility(values) - self.mean.definition(values)
        return self._search(rising, safe, _may_be_flat(self.mean.utility, values))

    @property
    def side(self) -> int:
        """1 for a fee, of which the greatest is wanted, and -1 for a sure gain, of which the least is."""
        return -1 if self.unknown in self.sure.free else 1

    def _search(self, rising: Expr, safe: list[Condition], may_be_flat: bool) -> Expr:
        """A search finds the least root, so the greatest fee is minus the least gift that makes up for playing."""
        if self.side < 0 or not may_be_flat:
            [limits], _ = project([Axis(self.unknown)], safe)
            return (root_by_pieces(rising, limits) if kinks(rising, self.unknown) else None) or root(rising, limits)
        gift = dummy("g", real=True)
        mirror = {self.unknown: -gift.expr}
        safe = [at(condition, mirror) for condition in safe]
        with facts.assuming(*safe):
            rising = -substitute(rising, mirror)
        return -root(rising, project([Axis(gift)], safe)[0][0])

    def _is_last(self, value: Expr, rising: Expr, safe: list[Condition]) -> bool:
        """Whether a root is shown to have no other beyond it."""
        with facts.assuming(*safe, facts.positive((self.unknown.expr - value) * self.side)):
            return is_shown(facts.positive(rising * self.side))

    def value(self, values: Mapping[Symbol, Expr]) -> Expr:
        safe, log, unknown = self._safe(values), trace.current(), self.unknown
        if any(facts.decide(condition) is False for condition in safe):
            if self.side < 0 and replace(self.mean, is_safe=False).value(values) is -INFINITY:
                return self._as_extreme(-INFINITY, values, [c for c in safe if unknown in c.expr.free])
            raise UndefinedError("the utility is -∞ at the wealth, or with a positive probability at any price")
        trace.require(*(condition for condition in safe if unknown not in condition.expr.free))
        with facts.assuming(*safe):
            start = log.mark()
            mean = self.mean.value(values)
            if mean in _RANKS:
                return self._as_extreme(mean, values, safe)
            if any(
                unknown in e.free for e in (*(c.expr for c in log.requirements[start[0] :]), *log.provisos[start[1] :])
            ):
                log.roll_back(start)
                mean = self.mean.definition(values)
            rising = self._sure_utility(values) - mean
            trace.note("utility", "The expected utility is", MEAN_UTILITY, mean)
            roots = []
            with suppress(*FAILURES):
                roots = [] if is_open(rising) else solve(rising, unknown)
        trace.relearn()
        if place := _fall(self.mean.utility, values):
            return self._outermost(rising, [] if safe else roots, place)
        may_be_flat = _may_be_flat(self.mean.utility, values)
        if may_be_flat and not safe and is_shown(facts.nonnegative(-rising * self.side)):
            return INFINITY * self.side
        for value, needs in roots:
            if all(map(is_shown, (*needs, *(at(condition, {unknown: value}) for condition in safe)))):
                if not may_be_flat or self._is_last(value, rising, safe):
                    return value
        trace.note("root", "The utility rises, so this is found as a root", None, None)
        return self._search(rising, safe, may_be_flat)

    def _as_extreme(self, mean: Expr, values: Mapping[Symbol, Expr], safe: list[Condition]) -> Expr:
        """The price for an infinite mean. A sure gain is as extreme already at a pole of the utility."""
        [(_, lo, hi)], _ = project([Axis(self.unknown)], safe)
        place = Place(hi, -1) if mean is INFINITY else Place(lo, 1)
        if self.side < 0 and place.point is not None:
            with suppress(*FAILURES):
                if limit(self._sure_utility(values), self.unknown, place) is None:
                    return place.point
        return mean

    def _outermost(self, gap: Expr, roots: list[Solution], place: str) -> Expr:
        """Under a utility that turns, as a quadratic does: the greatest fee, or the least sure gain, that is a root."""
        side = self.side
        with suppress(*FAILURES):
            far = leading(gap, self.unknown, Place(None, -side))[0].coefficient * side
            if roots and is_smooth(gap, self.unknown) and facts.is_positive(far):
                trace.require(*(need for each in roots for need in each.conditions))
                return (maximum if side > 0 else minimum)(*(each.value for each in roots))
        raise ModelError(f"this price needs a utility that rises with wealth, and it falls at {place}")


def rank_gambles(gambles: Mapping[Any, Any], utility: Any, wealth: Any = 0, assume: Any = ()) -> dict[Any, Result]:
    """The expected utility of each gamble by name, the best first. A gamble is a law, or a pair (law, gain)."""
    if not isinstance(gambles, Mapping) or not gambles:
        raise ModelError("the gambles are a dict from names to laws, or to pairs (law, gain)")
    pairs = {name: entry if isinstance(entry, tuple) else (entry, None) for name, entry in gambles.items()}
    means = {name: expected_utility(law, utility, gain, wealth, assume) for name, (law, gain) in pairs.items()}

    def order(first: Any, second: Any) -> int:
        outcomes = (means[first].outcome, means[second].outcome)
        [one], [other] = (outcome.values for outcome in outcomes)
        if not any(outcome.conditions for outcome in outcomes):
            if one in _RANKS or other in _RANKS:
                return _RANKS.get(other, 0) - _RANKS.get(one, 0)
            with facts.under(inputs.facts_of(means[first], means[second])):
                gap = other - one
                signs = signs_of(gap) if gap.free else of_number((means[second] - means[first]).evalf(5))
            if signs & NONZERO != NONZERO:
                return bool(signs & POSITIVE) - bool(signs & NEGATIVE)
        raise ModelError(
            f"which of {first!r} and {second!r} is better depends on the symbols, so give values or facts: "
            f"the expected utilities are {means[first]} and {means[second]}"
        )

    return {name: means[name] for name in sorted(means, key=cmp_to_key(order))}
