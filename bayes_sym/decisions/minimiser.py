"""The decision of least expected loss, for a loss written as any expression."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import HALF, ZERO, Call, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Condition, positive
from bayes_sym.algebra.matrices import leading_minors, solve_linear
from bayes_sym.algebra.piecewise import Choice, floors, indicator, kinks
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.decisions.candidates import (
    MOST_CANDIDATES,
    among_named_values,
    breakpoints,
    has_gaps,
    least,
    listed_decisions,
    on_closed_interval,
)
from bayes_sym.decisions.cusps import best_cusp
from bayes_sym.decisions.cuts import across_a_jump, over_intervals
from bayes_sym.decisions.divergence import among_finite
from bayes_sym.decisions.objective import Objective
from bayes_sym.decisions.offers import best_of, offer_of
from bayes_sym.decisions.stationary import numeric_root, slope_label, stationary_point
from bayes_sym.decisions.symmetry import centre_of_symmetry
from bayes_sym.decisions.windows import best_window
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.deferred import Search, argmin, deferred, root
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import attempt
from bayes_sym.errors import EndlessFallError, ModelError, NotAttainedError, TieError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.results.inputs import shown
from bayes_sym.results.setting import at

FEW_CANDIDATES = 6


@dataclass(frozen=True)
class Minimiser:
    """Coordinate `index` of the decision that minimises the expected loss under a normalised law."""

    law: Law
    loss: Expr
    decisions: tuple[Symbol, ...]
    domain: tuple[Condition, ...]
    index: int = 0

    def unreached(self, error: TieError | NotAttainedError) -> UndefinedError:
        return UndefinedError(f"there is no single best decision ({error})")

    @property
    def free(self) -> frozenset[Symbol]:
        symbols = self.law.free.union(self.loss.free, *(condition.expr.free for condition in self.domain))
        return symbols.difference(self.decisions, self.law.variables)

    def _objective(self, values: Mapping[Symbol, Expr], worked_out: bool) -> Objective:
        law = self.law.with_parameters(values)
        scale = evaluate(law.scale) if worked_out else law.scale
        domain = tuple(at(condition, values) for condition in self.domain)
        with facts.under(law.own_axes(facts.current().without(*self.decisions)).given(*domain)):
            return Objective(law, scale, substitute(self.loss, values), self.decisions, domain)

    def merit(self, values: Mapping[Symbol, Expr], decision: Expr) -> Expr | None:
        """The expected loss, where atoms let decisions tie. For one that is not allowed it is off by 1."""
        objective = self._objective(values, worked_out=False)
        if len(self.decisions) > 1 or not objective.has_atoms:
            return None
        allowed = [at(condition, {objective.d: decision}) for condition in objective.domain]
        allowed += [facts.zero(decision - functions.floor(decision))] * facts.is_integer(objective.d.expr)
        return objective.unevaluated(substitute(objective.loss, {objective.d: decision})) + 1 - indicator(allowed)

    def definition(self, values: Mapping[Symbol, Expr]) -> Expr:
        objective = self._objective(values, worked_out=False)
        if len(self.decisions) == 1 and _defies_search(objective):
            # No search over real decisions finds these, so candidates are compared with their integrals left open.
            whole = substitute(deferred(self, self.free), values)
            return derive([whole], facts.current(), use_rules=False).values[0]
        if len(self.decisions) == 1 and objective.is_convex:
            return root(objective.law.integral(objective.slope), objective.box[0])
        if len(self.decisions) > 1 and (alone := _alone(objective, self.index)) is not None and alone.is_convex:
            line = polynomial.linear(alone.slope, alone.d)
            if line is not None and line[1] is not ZERO and not alone.domain:
                return -alone.law.integral(line[0]) / alone.law.integral(line[1])
        return argmin(objective.law.integral(objective.loss), objective.box, self.index)

    def value(self, values: Mapping[Symbol, Expr]) -> Expr:
        objective = self._objective(values, worked_out=True)
        log = trace.current()
        with facts.under(facts.current().without(*self.decisions).given(*objective.domain)):
            start = len(log.provisos)
            try:
                with attempt():
                    best = _several(objective, self.index) if len(self.decisions) > 1 else _single(objective)
            except DivergentError as error:
                best = among_finite(objective, error)
            log.provisos[start:] = [p for p in log.provisos[start:] if p.free.isdisjoint(self.decisions)]
        return cancel_gammas(best)


def _defies_search(objective: Objective) -> bool:
    singled_out = any(_singles_out(c, objective) for c in polynomial.calls_in(objective.loss, Choice))
    is_stepped = objective.has_atoms and objective.slope is ZERO
    return bool(
        singled_out
        or is_stepped
        or objective.equality_tests
        or facts.is_integer(objective.d.expr)
        or has_gaps(objective)
    )


def _mean_and_range(objective: Objective, function: Expr) -> tuple[Expr, tuple[Condition, ...]]:
    """An expectation, and the decisions at which it is finite. Those are no conditions of the result."""
    log, decisions = trace.current(), objective.decisions
    start = len(log.requirements)
    value = objective.mean(function)
    finite = tuple(c for c in log.requirements[start:] if not c.expr.free.isdisjoint(decisions))
    log.requirements[start:] = [c for c in log.requirements[start:] if c not in finite]
    return value, finite


def _single(objective: Objective) -> Expr:
    d, law = objective.d, objective.law
    if (listed := listed_decisions(objective)) is not None:
        return least(objective, listed)
    is_whole = facts.is_integer(d.expr) or d.integer
    if not is_whole and floors(objective.loss, d):
        raise ModelError(f"the loss rounds its decision: make {d.source} an integer symbol instead")
    if has_gaps(objective):
        return over_intervals(objective, _single)
    if objective.equality_tests:
        return among_named_values(objective)
    if special := [c for c in polynomial.calls_in(objective.loss, Choice) if _singles_out(c, objective)]:
        return _with_special_decisions(objective, special[0])
    with suppress(UnsolvedError, UnknownOrderError):
        if (window := best_window(objective)) is not None:
            return window
    if is_whole:
        return _among_integers(objective)
    if all(not part.axes for part in law.parts) and kinks(objective.loss, d):
        if objective.slope is ZERO:
            return least(objective, breakpoints(objective))
        if objective.is_convex and derivative(objective.slope, d) is ZERO:
            return least(objective, _about_the_bottom(objective, breakpoints(objective)))
    if (cusp := best_cusp(objective, _single)) is not None:
        return cusp
    jumps = [c for c in polynomial.calls_in(objective.loss, Choice) if d in c.args[0].free]
    if not objective.is_continuous and (rough := [c for c in jumps if not objective.is_smoothed(c.args[0])]):
        return across_a_jump(objective, rough[0], _single)
    if objective.jumps_unseen:
        return _by_search(objective)
    if objective.is_continuous:
        slope, finite = _mean_and_range(objective, objective.slope)
    else:
        expected, finite = _mean_and_range(objective, objective.loss)
        try:
            slope = derivative(expected, d)
        except NoDerivativeError:
            return _by_search(objective)
    trace.note("slope", "The expected loss ρ has the derivative", slope_label(d), slope)
    try:
        with attempt():
            if not finite and (inside := on_closed_interval(objective, slope)):
                return least(objective, inside)
            return stationary_point(objective, slope, finite)
    except (UnsolvedError, PoleError, NotRealError):
        if not objective.is_convex:
            return _by_search(objective)
    if (centre := centre_of_symmetry(objective)) is not None:
        trace.note(
            "symmetry", "The law is symmetric and the loss is convex and even, so the minimum is", d.expr, centre
        )
        return centre
    trace.note("root", "The loss is convex, so the minimum is where this rising function reaches zero", None, None)
    return numeric_root(objective, slope, finite)


def _about_the_bottom(objective: Objective, candidates: list[Expr]) -> list[Expr]:
    """Of many numbers, a few among which a convex expected loss is least, found by bisection."""
    if len(candidates) <= FEW_CANDIDATES or any(each.number is None for each in candidates):
        return candidates
    d, log = objective.d, trace.current()
    lines = len(log.lines)
    with facts.under(facts.current().without(d)):
        left = [each for each in candidates if all(trace.holds(at(c, {d: each})) for c in objective.domain)]
        left.sort(key=lambda each: each.coefficient)
        while len(left) > FEW_CANDIDATES:
            middle = len(left) // 2
            here, after = (objective.mean(substitute(objective.loss, {d: each})) for each in left[middle : middle + 2])
            if (rises := facts.decide(facts.nonnegative(after - here))) is None:
                break
            left = left[: middle + 2] if rises else left[middle:]
    del log.lines[lines:]
    trace.note("bisection", "The expected loss is convex, so only the decisions at its turn compete", None, None)
    return left


def _singles_out(choice: Call, objective: Objective) -> bool:
    """Whether the loss treats single decisions apart, in a way that survives averaging."""
    return choice.head.signs == NIL and objective.d in choice.args[0].free and not objective.is_smoothed(choice.args[0])


def _with_special_decisions(objective: Objective, choice: Call) -> Expr:
    test, law = choice.args[0], objective.law
    atoms = [dict(part.points) for part in law.parts if part.is_atom]
    values = [substitute(root.value, atom) for root in solve(test, objective.d) for atom in atoms or [{}]]
    if any(not value.free.isdisjoint(law.variables) for value in values):
        raise ModelError("a loss that singles out each value of a discrete parameter must be a 0-1 loss")
    ordinary = replace(objective, loss=substitute(objective.loss, {choice: choice.args[2]}))
    return best_of(objective, [offer_of(ordinary, _single)], values)


def _by_search(objective: Objective, index: int = 0) -> Expr:
    expected, finite = _mean_and_range(objective, objective.loss)
    if expected.free == {objective.d} and not finite and not is_open(expected):
        _refuse_endless_fall(expected, objective.box[0])
        if len(zeros := _zeros(expected, objective)) == 1:
            trace.note("minimum", "The expected loss is never negative, and zero only at", objective.d.expr, zeros[0])
            return zeros[0]
    trace.note("search", "The minimum has no closed form, so it is left to a numerical search", None, None)
    return argmin(expected, project([limits.axis for limits in objective.box], (*objective.domain, *finite))[0], index)


def _zeros(expected: Expr, objective: Objective) -> list[Expr]:
    """The decisions that cost nothing, if none costs less. A search can miss one at the tip of a cusp."""
    d = objective.d
    with suppress(UnsolvedError, PoleError, NotRealError):
        roots = solve(expected, d) if facts.is_nonnegative(expected) else []
        with facts.under(facts.current().without(d)):
            allowed = (r.value for r in roots if all(facts.decide(at(c, {d: r.value})) for c in objective.domain))
            return [value for value in allowed if substitute(expected, {d: value}) is ZERO]
    return []


def _refuse_endless_fall(expected: Expr, limits: Limits) -> None:
    """A positive function that tends to 0 has no minimum, though it may fall too slowly for a search to see."""
    (d, _), lo, hi = limits
    for side, end in ((1, lo), (-1, hi)):
        with suppress(UnknownOrderError, PoleError, NotRealError):
            if end is None and facts.is_positive(expected) and limit(expected, d, Place(None, side)) is ZERO:
                towards = "-∞" if side > 0 else "∞"
                raise EndlessFallError(f"the expected loss has no minimum: it falls to 0 as {d.source} → {towards}")


def _among_integers(objective: Objective) -> Expr:
    d = objective.d
    [(_, lo, hi)], _ = project([Axis(d, discrete=True)], objective.domain)
    count = (hi - lo).integer if lo is not None and hi is not None else None
    if lo is not None and count is not None and count < MOST_CANDIDATES:
        return least(objective, [lo + j for j in range(count + 1)])
    real = dummy(str(d.source), real=True)
    domain = Axis(real, discrete=True).within(lo, hi)
    with facts.assuming(*domain):
        relaxed = replace(objective, loss=substitute(objective.loss, {d: real.expr}), decisions=(real,), domain=domain)
        if not relaxed.is_convex:
            raise ModelError(f"the decision {d.source} is an integer, which needs a convex loss or a short range")
        best = _single(relaxed)
    if not polynomial.calls_in(best, Search):
        return least(objective, [functions.floor(best), functions.floor(best) + 1])
    step, finite = _mean_and_range(objective, substitute(objective.loss, {d: d.expr + 1}) - objective.loss)
    if finite:
        raise ModelError(f"the expected loss is infinite at some integers: restrict {d.source} to the others")
    trace.note("root", "The best integer is the first from which a step up does not lower the loss", None, None)
    with facts.assuming(*domain):
        rising = substitute(step, {d: functions.floor(real.expr)})
    return functions.floor(root(rising, Limits(Axis(real), lo, hi)) + HALF)  # rounding makes the number exact


def _gradient(objective: Objective) -> list[Expr]:
    with objective.on_support():
        return [derivative(objective.loss, d) for d in objective.decisions]


def _alone(objective: Objective, index: int) -> Objective | None:
    """The problem of one decision, if the loss is a sum of one term for each and no constraint ties them."""
    decisions, own = objective.decisions, objective.decisions[index]
    if any(len(c.expr.free.intersection(decisions)) > 1 for c in objective.domain) or any(
        slope.free.intersection(decisions) - {d} for slope, d in zip(_gradient(objective), decisions, strict=True)
    ):
        return None
    terms = polynomial.expand_in(objective.loss, *decisions)
    loss = add(key * coefficient for key, coefficient in terms.items() if own in key.free)
    return objective.with_loss(loss, own) if loss.free.intersection(decisions) == {own} else None


def _several(objective: Objective, index: int) -> Expr:
    if (alone := _alone(objective, index)) is not None:
        return _single(alone)
    decisions, gradient = objective.decisions, _gradient(objective)
    if tied := [c for c in objective.domain if len(c.expr.free.intersection(decisions)) > 1]:
        raise ModelError(f"each decision must have a range of its own, and {shown(tied[0])} ties them together")
    slopes = [_mean_and_range(objective, g)[0] for g in gradient] if not kinks(objective.loss, *decisions) else []
    hessian = [[derivative(slope, d) for d in decisions] for slope in slopes]
    if not slopes or objective.domain or any(not entry.free.isdisjoint(decisions) for row in hessian for entry in row):
        return _by_search(objective, index)
    for minor in leading_minors(hessian):
        if facts.decide(positive(minor)) is False:
            raise UndefinedError("the expected loss has no single minimum: its Hessian is not positive definite")
        trace.require(positive(minor))
    trace.note(
        "minimum", "The gradient is linear and the Hessian positive definite, so its zero is the minimum", None, None
    )
    return solve_linear(hessian, [-substitute(slope, dict.fromkeys(decisions, ZERO)) for slope in slopes], index)
