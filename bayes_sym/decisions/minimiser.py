"""The decision of least expected loss, for a loss written as any expression."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import UnknownOrderError, leading
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.matrices import leading_minors, solve_linear
from bayes_sym.algebra.piecewise import Choice, indicator, kinks, maximum, minimum, tests, when
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.algebra.signs import NIL, NONZERO
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.trigonometry import waves_in
from bayes_sym.decisions.objective import Objective
from bayes_sym.decisions.stationary import numeric_root, slope_label, stationary_point
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.deferred import argmin, deferred, root
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.meaning import describe
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.engine.trace import attempt
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.results.inputs import shown
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label

MOST_CANDIDATES = 40


@dataclass(frozen=True)
class Minimiser:
    """Coordinate `index` of the decision that minimises the expected loss under a normalised law."""

    law: Law
    loss: Expr
    decisions: tuple[Symbol, ...]
    domain: tuple[Condition, ...]
    index: int = 0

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

    def definition(self, values: Mapping[Symbol, Expr]) -> Expr:
        objective = self._objective(values, worked_out=False)
        singled_out = any(_singles_out(c, objective) for c in polynomial.calls_in(objective.loss, Choice))
        if len(self.decisions) == 1 and (
            objective.equality_tests
            or singled_out
            or facts.is_integer(objective.d.expr)
            or _listed_decisions(objective)
        ):
            # No search over real decisions finds these, so candidates are compared with their integrals left open.
            whole = substitute(deferred(self, self.free), values)
            return derive([whole], facts.current(), use_rules=False).values[0]
        if len(self.decisions) == 1 and objective.is_convex:
            return root(objective.law.integral(objective.slope), objective.box[0])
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
                best = _only_finite_decision(objective, error)
            log.provisos[start:] = [p for p in log.provisos[start:] if p.free.isdisjoint(self.decisions)]
        return cancel_gammas(best)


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
    if (listed := _listed_decisions(objective)) is not None:
        return _least(objective, listed)
    if objective.equality_tests:
        return _among_named_values(objective)
    if special := [c for c in polynomial.calls_in(objective.loss, Choice) if _singles_out(c, objective)]:
        return _with_special_decisions(objective, special[0])
    if facts.is_integer(d.expr) or d.integer:
        return _among_integers(objective)
    if all(not part.axes for part in law.parts) and kinks(objective.loss, d) and derivative(objective.slope, d) is ZERO:
        return _least(objective, _breakpoints(objective)) if objective.is_convex else _by_search(objective)
    jumps = (c.args[0] for c in polynomial.calls_in(objective.loss, Choice) if d in c.args[0].free)
    is_stepped = any(d in call.free for call in polynomial.calls_in(objective.loss, sp.floor))
    if is_stepped or (not objective.is_continuous and not all(map(objective.is_smoothed, jumps))):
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
            if not finite and (inside := _on_closed_interval(objective, slope)):
                return _least(objective, inside)
            return stationary_point(objective, slope, finite)
    except (UnsolvedError, PoleError, NotRealError):
        if not objective.is_convex:
            return _by_search(objective)
    if (centre := _centre_of_symmetry(objective)) is not None:
        trace.note(
            "symmetry", "The law is symmetric and the loss is convex and even, so the minimum is", d.expr, centre
        )
        return centre
    trace.note("root", "The loss is convex, so the minimum is where this rising function reaches zero", None, None)
    return numeric_root(objective, slope, finite)


def _on_closed_interval(objective: Objective, slope: Expr) -> list[Expr]:
    """The ends and the stationary points, where a smooth loss that is not strictly convex has a closed range."""
    d, (_, lo, hi) = objective.d, objective.box[0]
    if lo is None or hi is None or kinks(slope, d) or not all(condition.signs & NIL for condition in objective.domain):
        return []
    if waves_in(slope, d) or (objective.is_convex and d in slope.free):
        return []
    roots = solve(slope, d)
    if any(root.conditions for root in roots) or polynomial.fraction(slope.split(d)[1])[1] is not ONE:
        raise UnsolvedError
    return [lo, hi, *(maximum(lo, minimum(hi, root.value)) for root in roots)]


def _listed_decisions(objective: Objective) -> list[Expr] | None:
    """The decisions, if the user's facts leave finitely many. Otherwise those facts must give an interval."""
    d = objective.d
    others = [c for c in project([Axis(d)], objective.domain)[1] if d in c.expr.free]
    for condition in others:
        equations = [t for kink in kinks(condition.expr, d) for t in tests(kink)] or [condition]
        with facts.under(facts.current().without(d).given(*(facts.nonzero(t.expr) for t in equations))):
            if all(t.signs == NIL for t in equations) and not facts.decide(
                Condition(refine(condition.expr), condition.signs)
            ):
                return [root.value for equation in equations for root in solve(equation.expr, d)]
    if awkward := [condition for condition in others if condition.signs != NONZERO]:
        raise ModelError(f"the decisions must form an interval or a finite set, and {shown(awkward[0])} gives neither")
    return None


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
    return _least(objective, [*values, _single(ordinary)])


def _by_search(objective: Objective, index: int = 0) -> Expr:
    expected, finite = _mean_and_range(objective, objective.loss)
    trace.note("search", "The minimum has no closed form, so it is left to a numerical search", None, None)
    return argmin(expected, project([limits.axis for limits in objective.box], (*objective.domain, *finite))[0], index)


def _centres(objective: Objective) -> Iterator[Expr]:
    """Points about which the law might be symmetric: the middle of its range, or of its landmarks."""
    [part] = objective.law.parts
    [(axis, lo, hi)], _ = project(part.axes, part.constraints)
    if lo is not None and hi is not None:
        yield (lo + hi) / 2
    landmarks, pending = dict[Expr, None](), [part.weight]
    while pending and lo is hi is None:
        expr = pending.pop()
        if axis.variable in expr.free and (found := polynomial.coefficients(expr, axis.variable, 2)):
            landmarks[-found[1] / (2 * found[2]) if found[2] is not ZERO else -found[0] / found[1]] = None
        elif axis.variable in expr.free:
            for base, power in expr.factors.items():
                pending += [power, *(polynomial.children(base) if base is expr.base else [base.expr])]
    yield from landmarks
    if len(landmarks) > 1:
        yield add(landmarks) / len(landmarks)


def _centre_of_symmetry(objective: Objective) -> Expr | None:
    law, d = objective.law, objective.d
    if len(law.parts) > 1 or len(law.parts[0].axes) != 1 or law.parts[0].axes[0].discrete or objective.domain:
        return None
    [part], t = law.parts, law.parts[0].axes[0].variable
    for centre in _centres(objective):
        mirror = {t: 2 * centre - t.expr, d: 2 * centre - d.expr}
        with objective.on_support():
            try:
                if all(_same(substitute(f, mirror), f, d) for f in (part.weight, objective.loss)):
                    return centre
            except (PoleError, NotRealError):
                continue
    return None


def _same(first: Expr, second: Expr, d: Symbol) -> bool:
    """Whether two expressions agree on each side of every kink."""
    difference = refine(first - second)
    undecided = [test for kink in kinks(difference, d) for test in tests(kink) if facts.decide(test) is None]
    for test in undecided[:1]:
        return all(_same_given(difference, d, positive(test.expr * side)) for side in (1, -1))
    return difference is ZERO


def _same_given(difference: Expr, d: Symbol, condition: Condition) -> bool:
    with facts.assuming(condition):
        return _same(difference, ZERO, d)


def _least(objective: Objective, candidates: Sequence[Expr]) -> Expr:
    """The first of some decisions that has the least expected loss."""
    d, allowed = objective.d, []
    if len(candidates) > MOST_CANDIDATES:
        raise ModelError(f"the loss leaves {len(candidates)} decisions to compare, and the limit is {MOST_CANDIDATES}")
    with facts.under(facts.current().without(d)):
        for candidate in dict.fromkeys(candidates):
            if all(trace.holds(at(condition, {d: candidate})) for condition in objective.domain):
                with objective.on_support():
                    loss = substitute(objective.loss, {d: candidate})
                allowed.append((candidate, objective.mean(loss)))
                trace.note("candidate", "The expected loss", Label("ρ(%s)", r"\rho(%s)", (candidate,)), allowed[-1][1])
        if not allowed:
            raise UndefinedError("none of the decisions that the loss names is allowed")
        best = allowed[-1][0]
        for index in reversed(range(len(allowed) - 1)):
            candidate, cost = allowed[index]
            wins = indicator(nonnegative(other - cost) for _, other in allowed[index + 1 :])
            best = when(positive(wins), candidate, best)
    return best


def _breakpoints(objective: Objective) -> list[Expr]:
    """The decisions at which the loss has a kink at some atom, and the ends of the domain."""
    found = [end for end in objective.box[0][1:] if end is not None]
    for part in objective.law.parts:
        loss = substitute(objective.loss, dict(part.points))
        found += [
            r.value for kink in kinks(loss, objective.d) for test in tests(kink) for r in solve(test.expr, objective.d)
        ]
    return found  # type: ignore[return-value]


def _among_named_values(objective: Objective) -> Expr:
    """A loss that only asks whether d equals something: the actions that it names, or else the mode."""
    d, law = objective.d, objective.law
    values = [r.value for test in objective.equality_tests for r in solve(test, d)]
    if all(value.free.isdisjoint(law.variables) for value in values):
        return _least(objective, values)
    atoms = [dict(part.points) for part in law.parts if not part.axes]
    if atoms and not any(axis.discrete for part in law.parts for axis in part.axes):
        return _least(objective, [substitute(value, atom) for value in values for atom in atoms])
    if not objective.has_atoms and values == [variable.expr for variable in law.variables] and not objective.domain:
        with objective.on_support(), facts.assuming(facts.nonzero(objective.equality_tests[0])):
            gain = refine(objective.loss) - substitute(objective.loss, {d: values[0]})
        if gain.free.isdisjoint(law.variables) and facts.is_positive(gain):
            from bayes_sym.summaries.modes import mode

            trace.note(
                "mode", "All decisions tie; the limit of those for a shrinking tolerance is the mode", None, None
            )
            return evaluate(mode(law).definitions[0])
    if len(law.parts) > 1 or len(law.variables) > 1 or not law.parts[0].axes[0].discrete:
        raise UndefinedError(
            "every decision has the same expected loss, because the posterior gives no single value a probability: "
            "give the loss a tolerance, as in bs.losses.zero_one(t, c)"
        )
    [part], [k] = law.parts, law.variables
    [(_, lo, hi)], _ = project(part.axes, part.constraints)
    count = (hi - lo).integer if lo is not None and hi is not None else None
    if lo is not None and count is not None and count < MOST_CANDIDATES // 4:
        return _least(objective, [substitute(value, {k: lo + j}) for value in values for j in range(count + 1)])
    with objective.on_support():
        with facts.assuming(facts.nonzero(objective.equality_tests[0])):
            miss = refine(objective.loss)
        gain = (miss - substitute(objective.loss, {d: values[0]})) * part.weight
        if len(values) > 1 or not polynomial.linear(values[0], k) or not facts.is_positive(gain):
            raise ModelError("a 0-1 loss on an endless range must reward one linear function of the parameter")
    return substitute(values[0], {k: _discrete_mode(gain, k, lo, hi, objective)})


def _discrete_mode(mass: Expr, k: Symbol, lo: Expr | None, hi: Expr | None, objective: Objective) -> Expr:
    """The first k at which the mass stops rising, where the ratio of consecutive masses falls."""
    with objective.on_support(), facts.assuming(*([] if hi is None else [nonnegative(hi - k.expr - 1)])):
        ratio = cancel_gammas(substitute(mass, {k: k.expr + 1}) / mass)
        falls = facts.current().reduced(nonnegative(1 - ratio))
        line = polynomial.linear(falls.expr * (1 if falls.signs == nonnegative(ONE).signs else -1), k)
        if facts.decide(falls) is not None and (end := lo if facts.decide(falls) else hi) is not None:
            return end
        if line is not None and facts.is_positive(line[1]):
            mode = functions.ceiling(-line[0] / line[1])
        elif facts.is_nonnegative(-derivative(ratio, k)):
            mode = functions.ceiling(root(1 - ratio, Limits(Axis(k), lo, hi)))
        else:
            raise ModelError("the mode of this law is out of reach: the ratio of its consecutive masses does not fall")
    trace.note("mode", "The best decision is the mode: the first value at which this ratio is at most 1", ratio, None)
    mode = mode if lo is None else maximum(mode, lo)
    return mode if hi is None else minimum(mode, hi)


def _among_integers(objective: Objective) -> Expr:
    d = objective.d
    [(_, lo, hi)], _ = project([Axis(d, discrete=True)], objective.domain)
    count = (hi - lo).integer if lo is not None and hi is not None else None
    if lo is not None and count is not None and count < MOST_CANDIDATES:
        return _least(objective, [lo + j for j in range(count + 1)])
    real = dummy(str(d.source), real=True)
    domain = Axis(real, discrete=True).within(lo, hi)
    with facts.assuming(*domain):
        relaxed = replace(objective, loss=substitute(objective.loss, {d: real.expr}), decisions=(real,), domain=domain)
        if not relaxed.is_convex:
            raise ModelError(f"the decision {d.source} is an integer, which needs a convex loss or a short range")
        below = functions.floor(_single(relaxed))
    return _least(objective, [below, below + 1])


def _several(objective: Objective, index: int) -> Expr:
    decisions = objective.decisions
    with objective.on_support():
        gradient = [derivative(objective.loss, d) for d in decisions]
    if all(len(e.free.intersection(decisions)) < 2 for e in (*gradient, *(c.expr for c in objective.domain))) and all(
        g.free.intersection(decisions) <= {d} for g, d in zip(gradient, decisions, strict=True)
    ):
        own = polynomial.collect(objective.loss, lambda base, power: decisions[index] in base.free | power.free)
        loss = add(key * coefficient for key, coefficient in own.items() if key is not ONE)
        if loss.free.intersection(decisions) == {decisions[index]}:
            return _single(objective.with_loss(loss, decisions[index]))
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


def _only_finite_decision(objective: Objective, error: DivergentError) -> Expr:
    """Where the expected loss diverges, one decision may still make the loss vanish fast enough there."""
    failure = UndefinedError(f"no decision has a finite expected loss: {describe(error)}")
    if len(objective.decisions) > 1 or error.variable not in objective.law.variables:
        raise failure from None
    d = objective.d
    try:
        with objective.on_support():
            roots = solve(leading(objective.loss, error.variable, error.place)[0].coefficient, d)
        with facts.under(facts.current().without(d)):
            for value, conditions in roots:
                if not conditions and value.free.isdisjoint(objective.law.variables):
                    if all(facts.decide(at(condition, {d: value})) for condition in objective.domain):
                        objective.mean(substitute(objective.loss, {d: value}))
                        trace.note("finite", "The expected loss is infinite for every decision but", d.expr, value)
                        return value
    except (UnknownOrderError, UnsolvedError, DivergentError, PoleError, NotRealError):
        pass
    raise failure from None
