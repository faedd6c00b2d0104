"""Problems that come down to comparing finitely many decisions."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, pairwise

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.calculus import derivative, log_derivative
from bayes_sym.algebra.expr import ONE, ZERO, E, Expr, Symbol, monomial
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.indexed import mentions
from bayes_sym.algebra.piecewise import conjuncts, floors, indicator, kinks, maximum, minimum, tests, when
from bayes_sym.algebra.powers import log
from bayes_sym.algebra.shifts import cancel_gammas, vanishing_gammas
from bayes_sym.algebra.signs import NIL, NONZERO
from bayes_sym.algebra.smoothness import poles
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.trigonometry import waves_in
from bayes_sym.decisions.objective import Objective
from bayes_sym.engine import trace
from bayes_sym.engine.deferred import root
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.results.setting import at, closure
from bayes_sym.results.steps import Label

MOST_CANDIDATES = 40
MOST_NUMBERS = 400  # candidates, where the expected losses are numbers


def on_closed_interval(objective: Objective, slope: Expr) -> list[Expr]:
    """The ends and the stationary points, where a smooth loss that is not strictly convex has a closed range."""
    d, (_, lo, hi) = objective.d, objective.box[0]
    if lo is None or hi is None or kinks(slope, d) or not all(condition.signs & NIL for condition in objective.domain):
        return []
    if waves_in(slope, d) or objective.rims or (objective.is_convex and d in slope.free):
        return []
    roots = solve(slope, d)
    if any(root.conditions for root in roots) or poles(slope, d):
        raise UnsolvedError
    return [lo, hi, *(maximum(lo, minimum(hi, root.value)) for root in roots)]


def listed_decisions(objective: Objective) -> list[Expr] | None:
    """The decisions, if the user's facts leave finitely many. Otherwise those facts must give an interval."""
    d = objective.d
    others = [c for c in project([Axis(d)], objective.domain)[1] if d in c.expr.free]
    for condition in others:
        equations = [t for kink in kinks(condition.expr, d) for t in tests(kink)] or [condition]
        with facts.under(facts.current().without(d).given(*(facts.nonzero(t.expr) for t in equations))):
            is_list = all(t.signs == NIL for t in equations) and not facts.decide(
                Condition(refine(condition.expr), condition.signs)
            )
        if is_list:
            with suppress(UnsolvedError), facts.under(facts.current().without(d)):
                roots = [root for equation in equations for root in solve(equation.expr, d)]
                if not any(root.conditions for root in roots):
                    return [root.value for root in roots]
            raise ModelError(
                f"the equations for {d.source} could not be solved outright: list the decisions themselves"
            )
    return None


def has_gaps(objective: Objective) -> bool:
    """Whether the decisions may be no interval. A single real number that is left out does not count."""
    d = objective.d
    others = (c for c in project([Axis(d)], objective.domain)[1] if d in c.expr.free)
    return any(condition.signs != NONZERO or facts.is_integer(d.expr) for condition in others)


def least(objective: Objective, candidates: Sequence[Expr]) -> Expr:
    """The first of some decisions that has the least expected loss."""
    d, allowed = objective.d, []
    is_numeric = not objective.law.free.union(objective.loss.free).difference([d], objective.law.variables)
    if len(candidates) > (most := MOST_NUMBERS if is_numeric else MOST_CANDIDATES):
        raise ModelError(f"the loss leaves {len(candidates)} decisions to compare, and the limit is {most}")
    with facts.under(facts.current().without(d)):
        for candidate in dict.fromkeys(candidates):
            if all(trace.holds(at(condition, {d: candidate})) for condition in objective.domain):
                allowed.append((candidate, objective.cost_of(candidate)))
                trace.note("candidate", "The expected loss", Label("ρ(%s)", r"\rho(%s)", (candidate,)), allowed[-1][1])
        if not allowed:
            raise UndefinedError("none of the decisions that the loss names is allowed")
        for _, cost in allowed if is_numeric else ():
            if any(other is cost for _, other in allowed):
                allowed = [pair for pair in allowed if not facts.is_positive(pair[1] - cost)]
        best = allowed[-1][0]
        for index in reversed(range(len(allowed) - 1)):
            candidate, cost = allowed[index]
            wins = indicator(nonnegative(other - cost) for _, other in allowed[index + 1 :])
            best = when(positive(wins), candidate, best)
    return best


def breakpoints(objective: Objective) -> list[Expr]:
    """The decisions at which the loss has a kink at some atom, the ends of the domain, and any level stretches."""
    d = objective.d
    found = [end for end in (objective.box[0].lo, objective.box[0].hi) if end is not None]
    for part in objective.law.parts:
        loss = substitute(objective.loss, dict(part.points))
        edges = (
            c for kink in kinks(loss, d) for test in tests(kink) for side in (test, ~test) for c in conjuncts(side)
        )
        found += [root.value for edge in edges if not kinks(edge.expr, d) for root in solve(edge.expr, d)]
    found = list(dict.fromkeys(found))
    if objective.slope is not ZERO:
        return found
    if all(value.number is not None for value in found):
        pairs = list(pairwise(sorted(found, key=lambda value: value.coefficient)))
    else:
        pairs = list(combinations(found, 2))
    return [*((first + second) / 2 for first, second in pairs), *found, minimum(*found) - 1, maximum(*found) + 1]


def among_named_values(objective: Objective) -> Expr:
    """A loss that only asks whether d equals something: the actions that it names, or else the mode."""
    d, law = objective.d, objective.law
    values = [r.value for test in objective.equality_tests for r in solve(test, d)]
    if not any(mentions(value, law.variables) for value in values):
        return least(objective, values)
    if objective.has_level_estimand and any(not axis.discrete for part in law.parts for axis in part.axes):
        raise ModelError("the estimand has atoms, and their law is out of reach: list the values of the decision")
    atoms = [dict(part.points) for part in law.parts if not part.axes]
    if atoms and not any(axis.discrete for part in law.parts for axis in part.axes):
        return least(objective, [substitute(value, atom) for value in values for atom in atoms])
    if not objective.has_atoms and values == [variable.expr for variable in law.variables] and not objective.domain:
        with objective.on_support(), facts.assuming(facts.nonzero(objective.equality_tests[0])):
            gain = refine(objective.loss) - substitute(objective.loss, {d: values[0]})
        if gain.free.isdisjoint(law.variables) and facts.is_positive(gain):
            from bayes_sym.summaries.modes import mode

            trace.note(
                "mode", "All decisions tie; the limit of those for a shrinking tolerance is the mode", None, None
            )
            return evaluate(mode(law).definitions[0])
    if len(law.parts) + len(law.variables) > 2 and any(part.axes and not part.dimension for part in law.parts):
        raise ModelError("a 0-1 loss under this mixture or joint law needs finitely many values to compare")
    if len(law.parts) > 1 or len(law.variables) > 1 or not law.parts[0].axes[0].discrete:
        raise UndefinedError(
            "every decision has the same expected loss, because the posterior gives no single value a probability: "
            "give the loss a tolerance, as in bs.losses.zero_one(t, c)"
        )
    [part], k = law.parts, law.parts[0].axes[0].variable
    if len(part.axes) > 1:
        raise ModelError("a 0-1 loss on a function of several counts needs finitely many values to compare")
    named, values = values, [substitute(value, dict(part.points)) for value in values]  # it may be k/n, say
    [(_, lo, hi)], gaps = project(part.axes, part.constraints)
    count = (hi - lo).integer if lo is not None and hi is not None else None
    if lo is not None and count is not None and count < MOST_CANDIDATES // 4:
        return least(objective, [substitute(value, {k: lo + j}) for value in values for j in range(count + 1)])
    if any(k in gap.expr.free for gap in gaps):
        raise ModelError("a 0-1 loss on a range with gaps needs finitely many values to compare")
    with objective.on_support():
        with facts.assuming(facts.nonzero(objective.equality_tests[0])):
            miss = refine(objective.loss)
        gain = substitute(miss - substitute(objective.loss, {d: named[0]}), dict(part.points)) * part.weight
        if len(values) > 1 or not polynomial.linear(values[0], k) or not facts.is_positive(gain):
            raise ModelError("a 0-1 loss on an endless range must reward one linear function of the parameter")
        try:
            best = last_rise(gain, Limits(part.axes[0], lo, hi))
        except UnsolvedError:
            raise ModelError("the mode of this law is out of reach: the ratio of its masses does not fall") from None
    return substitute(values[0], {k: best})


def last_rise(mass: Expr, limits: Limits, through_ties: bool = False, stride: Expr = ONE) -> Expr:
    """The whole number at which a mass stops rising, where the ratio of consecutive masses passes 1 only once.

    Of two equal masses it is the first, unless it goes `through_ties`. With a `stride` it is the start of the likeliest
    run of that length. It raises `UnsolvedError`.
    """
    axis, lo, hi = _with_mass(mass, limits) if stride is ONE else limits
    k, hi = axis.variable, hi and hi - stride + 1
    with _within(Limits(axis, lo, hi and hi - 1)):
        if kinks(mass, k) or floors(mass):
            raise UnsolvedError
        ratio = cancel_gammas(substitute(mass, {k: k.expr + stride}) / mass)
        is_exponential = E in ratio.factors and k not in ratio.without(E).free and facts.is_positive(ratio)
        gap = facts.current().signed(-log(ratio) if is_exponential else 1 - ratio)
        falls = positive(gap)
        line, known = polynomial.linear(gap, k), facts.decide(falls if through_ties else closure(falls))
        if known is not None and ratio is not ONE:
            if (end := lo if known else hi) is None:
                raise UndefinedError(f"there is no maximum: it rises as {k.source} → {'-∞' if known else '∞'}")
            return end
        if line is not None and facts.is_nonnegative(line[1]) and trace.holds(positive(line[1])):
            crossing = -line[0] / line[1]
        elif not through_ties and ratio is not ONE and _never_rises(ratio, k):
            crossing = root(1 - ratio, Limits(Axis(k), lo, hi))
        else:
            raise UnsolvedError
    passes = "below" if through_ties else "at most"
    trace.note("mode", f"The greatest is at the first value where this ratio of neighbours is {passes} 1", ratio, None)
    outer = facts.current().without(k)
    edged = facts.NO_FACTS.given(*map(closure, outer.conditions))  # a ceiling drops where a chance reaches 0
    with facts.under(outer if through_ties else edged.with_integers(outer.integers)):
        best = functions.floor(crossing) + 1 if through_ties else functions.ceiling(crossing)
        best = best if hi is None else minimum(best, hi)
        return best if lo is None else maximum(best, lo)


def _with_mass(mass: Expr, limits: Limits) -> Limits:
    """The range without the values at which some 1/(k - c)! or 1/(c - k)! is zero."""
    axis, k = limits.axis, limits.axis.variable
    with _within(limits):
        whole = vanishing_gammas(mass)
    with facts.under(facts.current().without(k)):
        lows = [*filter(None, [limits.lo]), *(k.expr - z + 1 for z in whole if k not in (z - k.expr).free)]
        highs = [*filter(None, [limits.hi]), *(k.expr + z - 1 for z in whole if k not in (z + k.expr).free)]
        return Limits(axis, maximum(*lows) if lows else None, minimum(*highs) if highs else None)


def _within(limits: Limits) -> facts.under:
    axis, lo, hi = limits
    with facts.under(known := facts.current().without(axis.variable).with_axes([axis])):
        ends = [each for condition in axis.within(lo, hi) for each in conjuncts(condition)]
    return facts.under(facts.current().merged(known).given(*ends))


def _never_rises(product: Expr, k: Symbol) -> bool:
    slopes = (log_derivative(monomial(1, {base: power}), k) for base, power in product.factors.items())
    return all(facts.is_nonnegative(-slope) for slope in slopes) or facts.is_nonnegative(-derivative(product, k))
