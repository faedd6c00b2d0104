"""The member of a class of rules that has the least risk at every value of the parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, leading
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ZERO, Expr, Symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import floor
from bayes_sym.algebra.matrices import leading_minors
from bayes_sym.algebra.piecewise import conjuncts, maximum, minimum
from bayes_sym.algebra.signs import ANY, NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.smoothness import is_smooth, smooth_pieces
from bayes_sym.algebra.solving import linear_solution, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.systems import solve_system
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.comparison.arguments import Argument, assumed, equations, introduced, lines_of, says
from bayes_sym.comparison.counterexamples import positive_at
from bayes_sym.comparison.inequalities import FAILURES, is_shown, needs_to_be_real, signs_of
from bayes_sym.comparison.problem import (
    Case,
    Problem,
    cases,
    problem_of,
    require_named_decisions,
    symbols_in,
    under_facts,
)
from bayes_sym.comparison.ranges import Point, beyond, box, listed, span
from bayes_sym.comparison.shapes import Shape
from bayes_sym.comparison.solutions import Solved
from bayes_sym.engine.deferred import root
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.regions import Axis, Limits
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import about
from bayes_sym.results import inputs
from bayes_sym.results.result import INFINITY, Result
from bayes_sym.results.setting import at, described
from bayes_sym.results.steps import Label, formula

DELTA = Label("δ", r"\delta")
EXCESS = Label("R - R*", "R - R^*")


class BestInClass(Solved):
    """The best member of a class: the `solution` for its constants, the `estimator` and its `risk`.

    As a result it is the estimator.
    """

    def __init__(self, values: Point, estimator: Result, risk: Result, argument: Sequence[Line | Result]) -> None:
        super().__init__(estimator.definitions, estimator.given, DELTA, (), estimator.shape, estimator.observed)
        self.estimator, self.risk, self.argument, self.outcome = estimator, risk, tuple(argument), estimator.outcome
        self.conditions = estimator.conditions
        with facts.under(risk.given):
            self.solution = {symbol.source: textbook(value) for symbol, value in values.items()}

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(lines_of(self.argument))

    def _answer(self, as_latex: bool) -> str:
        return equations([*self.solution.items(), (DELTA, self.expr), (Label("R", "R"), self.risk.expr)]).render(
            as_latex
        )


def best_in_class(
    model: Law, estimator: Any, loss: Any, solve_for: Any = (), assume: Any = (), parameters: Any = None
) -> BestInClass:
    """The values of the constants `solve_for` at which an estimator has the least risk, whatever the parameters are.

    The `parameters` are by default the symbols that the model and the loss share. The rest are taken to be known.
    """
    problem, unknowns = problem_of(model, loss, [estimator], parameters, assume), symbols_in(solve_for, "an unknown")
    if not unknowns or len(set(unknowns)) < len(unknowns):
        raise ModelError("name the constants of the class once each, as in solve_for=[c]")
    if isinstance(estimator, Law):
        raise ModelError("a class is an estimator with free constants, not a randomised rule")
    require_named_decisions(problem.loss, assume, model, estimator)
    problem = Shape(problem).allowing(estimator)
    risk = problem.risk(estimator)
    inputs.check_names([*risk.symbols, *unknowns])
    with facts.under(problem.on_data):
        entries = list(problem.rule(estimator).values())
    for unknown in unknowns:
        if unknown in problem.model.symbols or unknown.source in problem.loss.expr.free_symbols:
            raise ModelError(f"{unknown.source} is a symbol of the model or the loss, so a rule cannot choose it")
        if all(unknown not in entry.free for entry in entries):
            raise ModelError(f"the estimator does not mention {unknown.source}")
    problem = replace(problem, known=problem.known.merged(risk.given))
    values, value, conditions, lines = _optimum(problem, entries, risk, unknowns)
    known = problem.known.without(*unknowns).given(*conditions)
    least = Result([value], known, problem.label("R*", "R^*"))
    with facts.under(given := known.merged(problem.model.given)):
        best = problem.as_result([substitute(entry, values) for entry in entries], given, DELTA)
        Shape(replace(problem, known=known)).require_kept(best, f"the member of least risk, {best},")
        argument: Argument = (
            *assumed(assume),
            introduced("The class is", estimator, DELTA),
            risk,
            *lines,
            says("So the best rule is", DELTA, best)._replace(conditions=conditions),
            says("Its risk is", least.label, least),
        )
    with facts.under(problem.known.without(*unknowns)):  # among the facts, a condition could simplify itself away
        stated = statement(conditions)
    for each in (best, least):
        each.outcome, each.conditions = replace(each.outcome, conditions=conditions), stated
    return BestInClass(values, best, least, argument)


def _optimum(problem: Problem, entries: Sequence[Expr], risk: Result, unknowns: Sequence[Symbol]) -> Optimum:
    """The search, among the unknowns that linear equations between them leave free."""
    for equation in (c.expr for c in problem.known.conditions if c.signs == NIL and len(unknowns) > 1):
        with facts.under(problem.known.without(*unknowns)):
            if not problem.is_constant(equation) or not (tie := linear_solution(equation, equation.free - {*unknowns})):
                continue
            known, fixed = problem.known.without(tie[0]), dict([tie])
            stated = (*about(problem.known, fixed), Condition(tie[0].expr, tie[0].signs))
            needs = [part for condition in stated for part in conjuncts(at(condition, fixed))]
            if problem.known.is_integer(tie[0].expr) and not known.is_integer(tie[1]):
                continue
            fewer = replace(problem, known=known.given(*needs))
        with facts.under(fewer.on_data):
            entries = [substitute(entry, fixed) for entry in entries]
        rest = [unknown for unknown in unknowns if unknown not in fixed]
        found = _optimum(fewer, entries, fewer.risk(fewer.keyed(entries)), rest)
        with facts.under(known.without(*unknowns).given(*found.conditions)):
            values = {unknown: substitute(fixed.get(unknown, unknown.expr), found.values) for unknown in unknowns}
        return found._replace(values=values, lines=[says("The facts give", tie[0].expr, tie[1]), *found.lines])
    return ClassSearch(problem, entries, risk, tuple(unknowns)).best()


def _zero_of(rising: Expr, limits: Limits) -> Expr:
    with suppress(*FAILURES), facts.under(facts.current().without(limits.axis.variable)):
        for value, needs in solve(rising, limits.axis.variable):
            inside = (at(end, {limits.axis.variable: value}) for end in limits.axis.within(limits.lo, limits.hi))
            if all(map(is_shown, (*needs, *inside))):
                return value
    return root(rising, limits)


class Optimum(NamedTuple):
    """The best `values`, the `least` risk, what they need of the constants, and the proof."""

    values: Point
    least: Expr
    conditions: tuple[Condition, ...]
    lines: list[Line]


@dataclass
class ClassSearch:
    """A rule whose `entries` and `risk` depend on some `unknowns`, and the values of those that make the risk least."""

    problem: Problem
    entries: Sequence[Expr]
    risk: Result
    unknowns: tuple[Symbol, ...]

    def __post_init__(self) -> None:
        known, outcome = self.problem.known, self.risk.outcome
        fixed = (*self.problem.parameters, *self.unknowns)
        self.conditions = [condition for condition in outcome.conditions if condition.expr.free.isdisjoint(fixed)]
        self.known = known.given(*self.conditions)
        regimes = cases([self.risk], self.known)
        if not is_open(outcome.values[0]) and any(values and is_open(values[0]) for _, values in regimes):
            # Whether the risk is infinite beyond its formula's conditions often turns on the sign of an unknown.
            regimes = [case for part in self._by_sign() for case in cases([under_facts(self.risk, part)], part)]
        self.finite = [Case(k, values) for k, values in regimes if values is not None and values[0] is not INFINITY]

    def _by_sign(self) -> list[Facts]:
        sides = [Condition(self.unknowns[0].expr, signs) for signs in (POSITIVE, NEGATIVE, NIL)]
        with facts.under(self.known):
            return [self.known.given(side) for side in sides if facts.decide(side) is not False]

    def pieces(self) -> Iterator[tuple[Facts, Expr]]:
        for known, values in self.finite:
            with facts.under(known):
                found = smooth_pieces(values[0]) if values else []
            yield from found

    def stationary_points(self) -> list[Point]:
        """Where the gradient is zero. These may depend on the parameters."""
        found: list[Point] = []
        for known, piece in self.pieces():
            with suppress(*FAILURES), facts.under(known):
                gradient = [derivative(piece, unknown) for unknown in self.unknowns]
                found += (values for values, _ in solve_system([] if is_open(piece) else gradient, self.unknowns))
        return [values for values in found if len(values) == len(self.unknowns)]

    def _candidates(self) -> Iterator[Point]:
        with facts.under(self.known.without(*self.problem.parameters)):
            ranges = box(self.unknowns)[0]
        for point in self.stationary_points():
            yield point
            if len(ranges) == 1:
                [(axis, lo, hi)], [value] = ranges, point.values()
                with facts.under(self.known):
                    near = [floor(value), floor(value) + 1] if axis.discrete else [value]
                    clipped = [minimum(maximum(v, lo or v), hi or maximum(v, lo or v)) for v in near]
                yield from ({axis.variable: each} for each in clipped)
        ends = (listed(limits) or [end for end in limits[1:] if end] for limits in ranges)
        yield from (dict(zip(self.unknowns, corner, strict=True)) for corner in product(*ends))
        if len(ranges) == 1 and not ranges[0].axis.discrete:
            yield from ({self.unknowns[0]: kink} for kink in self._kinks(self.unknowns[0]))

    def _kinks(self, unknown: Symbol) -> list[Expr]:
        """Where one piece of the risk meets another."""
        found: list[Expr] = []
        for edge in dict.fromkeys(c.expr for known, _ in self.pieces() for c in known.conditions):
            with suppress(*FAILURES), facts.under(self.known):
                found += [each.value for each in solve(edge, unknown)] if unknown in edge.free else []
        return list(dict.fromkeys(found))

    def _needs(self, known: Facts, values: Point) -> list[Condition] | None:
        """What the constants must meet for these values to be in a case; None if they are not, for some parameters."""
        with facts.under(self.known.without(*self.unknowns)):
            own = [Condition(unknown.expr, unknown.signs) for unknown in values]
            needs = [c for c in (at(c, values) for c in (*known.conditions, *own)) if not is_shown(c)]
            needs += needs_to_be_real(values.values())
            needs = [part for need in needs for part in conjuncts(need)]
        is_whole = all(known.is_integer(v) for unknown, v in values.items() if known.is_integer(unknown.expr))
        return needs if is_whole and all(c.expr.free and self.problem.is_constant(c.expr) for c in needs) else None

    def best(self) -> Optimum:
        if not self.finite:
            raise UndefinedError("every member of the class has an infinite risk, so none is best")
        if unsettled := [known for known, piece in self.pieces() if is_open(piece)]:
            needs = () if is_open(self.risk.outcome.values[0]) else beyond(unsettled[0], self.known)[:1]
            where = "".join(f" where {inputs.shown(need)}" for need in needs)
            raise ModelError(
                f"the risk has no closed form{where}, so its minimum cannot be shown to be uniform: {self.risk}"
            )
        for values in self._candidates():
            if all(self.problem.is_constant(value) and value.free.isdisjoint(values) for value in values.values()):
                with suppress(*FAILURES):
                    if found := self._verified({unknown: values[unknown] for unknown in self.unknowns}):
                        return found
        if found := self._by_convexity():
            return found
        raise self._failure()

    def _verified(self, values: Point) -> Optimum | None:
        for known, found in self.finite:
            if found and (needs := self._needs(known, values)) is not None:
                break
        else:
            return None
        with facts.under(self.known.without(*values).given(*needs)):
            least = substitute(found[0], values)
            lines = [says("Try", equations(values.items())), says("The risk there is", Label("R*", "R^*"), least)]
        for known, found in self.finite:
            with facts.under(known.given(*needs)):
                excess = found[0] - least if found else ZERO
                if not (self._is_definite(excess, values) or is_shown(facts.nonnegative(excess))):
                    return None
                line = says("No member does better, since the excess risk is never negative", EXCESS, excess)
            lines.append(line._replace(conditions=beyond(known, self.known)))
        return Optimum(values, least, simplified([*self.conditions, *needs], self.problem.known), lines)

    def _is_definite(self, excess: Expr, values: Point) -> bool:
        """Whether the excess is a positive definite quadratic form in the distance from these values."""
        if len(values) < 2 or not is_smooth(excess, *values):
            return False
        gradient = [derivative(excess, unknown) for unknown in values]
        hessian = [[derivative(slope, unknown) for unknown in values] for slope in gradient]
        return (
            all(substitute(each, values) is ZERO for each in (excess, *gradient))
            and all(entry.free.isdisjoint(values) for row in hessian for entry in row)
            and all(is_shown(facts.positive(minor)) for minor in leading_minors(hessian))
        )

    def _by_convexity(self) -> Optimum | None:
        """A risk that is convex in the unknown is least at a root of its slope, which need have no closed form."""
        [c, *others] = self.unknowns
        with facts.under(self.problem.on_data):
            is_linear = all(polynomial.linear(entry, c) for entry in self.entries)
        if others or self.known.is_integer(c.expr) or not is_linear or not Shape(self.problem).is_convex:
            return None
        for known, piece in self.pieces():
            with suppress(*FAILURES), facts.under(known):
                scale, slope = derivative(piece, c).split(c)
                ([(_, lo, hi)], cuts), signs = box([c]), signs_of(scale)
                slope *= 1 if signs == POSITIVE else -1
                own = (slope, *(condition.expr for condition in beyond(known, self.known)))
                if signs not in (POSITIVE, NEGATIVE) or not all(map(self.problem.is_constant, own)):
                    continue
                ends = [leading(slope, c, place)[0].coefficient for place in (Place(lo, 1), Place(hi, -1))]
                if is_smooth(piece, c) and list(map(signs_of, ends)) == [NEGATIVE, POSITIVE]:
                    value = _zero_of(slope, Limits(Axis(c), lo, hi))
                    needs = [need for need in beyond(known, self.known) if c not in need.expr.free]
                    with facts.under(known.without(c)):
                        if not all(is_shown(at(cut, {c: value})) for cut in cuts if c in cut.expr.free):
                            continue
                    least = substitute(piece, {c: value})
                    lines = [
                        says("The risk's derivative has the sign of a function that is free of the parameters", slope),
                        says(
                            "The risk is convex, as the loss is, so it is least at that function's root", c.expr, value
                        ),
                    ]
                    return Optimum({c: value}, least, (*self.conditions, *needs), lines)
        return None

    def _is_never_stationary(self) -> bool:
        """Whether a smooth risk is shown to be always stationary at no member, and least at no end of the class."""
        [(known, piece), *others] = self.pieces()
        with suppress(*FAILURES), facts.under(known):
            if others or not is_smooth(piece, *self.unknowns) or any(known.is_integer(u.expr) for u in self.unknowns):
                return False
            gradient = [derivative(piece, unknown) for unknown in self.unknowns]
            bounds = (*known.conditions, *(Condition(u.expr, u.signs) for u in self.unknowns if u.signs != ANY))
            closed = [c for c in bounds if c.signs & NIL and not c.expr.free.isdisjoint(self.unknowns)]
            if not all(self._falls_from(edge, gradient) for edge in closed):
                return False
            tied = {s for c in known.conditions if c.signs == NIL for s in c.expr.free}
            for values, _ in solve_system(gradient, self.unknowns):
                with facts.under(known.without(*self.unknowns)):
                    if len(values) < len(self.unknowns):
                        return False
                    moves = any(p not in tied and not listed(span(p)) for p in self._moving(values))
                    if not moves and not any(is_shown(~at(bound, values)) for bound in bounds):
                        return False
            return True
        return False

    def _falls_from(self, edge: Condition, gradient: Sequence[Expr]) -> bool:
        """Whether the risk falls inwards from an end of the one unknown's range, at some value of the parameters."""
        [c, *others] = self.unknowns
        line = polynomial.linear(edge.expr, c)
        if others or line is None or edge.signs == NIL or not self.problem.is_constant(edge.expr):
            return False
        with facts.under(facts.current().without(c)):
            inwards = line[1] if edge.signs & POSITIVE else -line[1]
            slope = substitute(gradient[0], {c: -line[0] / line[1]}) * inwards
            return next(positive_at(-slope, frozenset(), self.problem.parameters), None) is not None

    def _moving(self, values: Point) -> list[Symbol]:
        return [p for p in self.problem.parameters if any(p in value.free for value in values.values())]

    def _failure(self) -> BayesSymError:
        names = ", ".join(str(unknown.source) for unknown in self.unknowns)
        reason = f"the risk is {self.risk}"
        if values := next(filter(self._moving, self.stationary_points()), None):
            with facts.under(self.known.without(*values)):
                reason = (
                    f"the risk is stationary at {described(values, values)}, which depends on the parameter "
                    f"{formula(self._moving(values)[0].expr, False)}; if that is known, name the unknown ones in "
                    "parameters="
                )
        if self._is_never_stationary():
            return UndefinedError(f"no member is uniformly best: {reason}")
        return ModelError(f"no value of {names} could be shown to be best throughout, though one may be: {reason}")
