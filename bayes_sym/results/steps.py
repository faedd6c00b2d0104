"""A derivation as data: the lines that the engine recorded, edited as an author would edit them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, E, Expr
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.functions import factorial
from bayes_sym.algebra.powers import exp
from bayes_sym.algebra.tidy import statement
from bayes_sym.engine.derivation import simplified
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Reduction
from bayes_sym.engine.trace import Line
from bayes_sym.results.labels import Label, formula, written
from bayes_sym.results.squares import about_the_mean, completed, in_powers
from bayes_sym.results.wording import GAUSSIAN, OPENINGS, reason_of

__all__ = ["CLOSING", "Label", "Step", "explain", "formula", "steps_of"]

_ROOTS = {"It is zero only at": "It is zero at one point only", "It is zero at": "Set the derivative to zero"}
CLOSING = "closing"  # the name of a line that waits for the result, since it sums up the working before that
_SAID_ONCE = ("independence", "transform")


@dataclass(frozen=True)
class Step:
    """`left relation right`, by the rule `name`, under `conditions`. `depth` is how deep a sub-calculation it is.

    A side is a SymPy object, a `Label`, or None in a step that is only words. `settings` are the pairs (symbol, value)
    that the `reason` goes on to name, as in "Substitute u = log x". `known` are the facts under which it holds.
    """

    name: str
    reason: str
    left: Any
    relation: str
    right: Any
    conditions: sp.Basic
    depth: int
    settings: tuple[tuple[Any, Any], ...] = ()
    known: Facts = field(default=facts.NO_FACTS, compare=False, repr=False)


def steps_of(lines: Iterable[Line]) -> tuple[Step, ...]:
    lines = list(_within_cases(_in_order(lines)))
    values = {line.left: line.right for line in lines if isinstance(line.left, Problem) and type(line.right) is Expr}
    steps = (step for line in lines if getattr(line.left, "body", None) is not ONE for step in _steps(line, values))
    return tuple(_concluded(_without_repeats(_introduced(_with_settings(_with_asides(steps))))))


def explain(steps: Sequence[Step], form: str, detail: str = "full", names: Any = None) -> str:
    """The steps as a worked solution in "text", "markdown" or "latex"."""
    from bayes_sym.notation.prose import render
    from bayes_sym.results.solution import worked

    return render(worked(steps, detail, names), form)


def _in_order(lines: Iterable[Line]) -> Iterator[Line]:
    waiting: list[Line] = []
    for line in lines:
        if line.name == CLOSING:
            waiting.append(line if line.left is None else line._replace(name="moment"))
            continue
        if line.name in ("result", "substitute"):
            yield from (each for each in waiting if each.left is not None or line.name == "result")
            waiting = []
        yield line


def _within_cases(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines with the cases that they lie in as their conditions, since a heading would not show where one ends."""
    cases: dict[Condition, None] = {}
    for line in lines:
        if line.name == "case":
            cases[line.left] = None
            continue
        if line.name == "result":
            cases.clear()
        with facts.under(line.known):
            inside = [case for case in cases if facts.decide(case) and _bears_on(case, line)]
        yield line._replace(conditions=(*simplified(inside, facts.NO_FACTS), *line.conditions)) if inside else line


def _bears_on(case: Condition, line: Line) -> bool:
    return not isinstance(line.left, Problem) or not case.expr.free.isdisjoint(line.left.expr.free)


def _steps(line: Line, values: dict[Problem, Expr]) -> Iterator[Step]:
    """The line as a step, after another if it has a square to complete."""
    left, right, square = line.left, line.right, None
    with facts.under(line.known):
        if isinstance(left, Problem):
            square = completed(left) if line.name == GAUSSIAN and type(right) is Expr else None
            scale = square.scale if square else _plainest_scale(left, values.get(left))
            left = square.integral if square else left.of(left.body * scale)
            right = _reduced(right, scale) if isinstance(right, Reduction) else right * scale
        left, right = written(left), written(right)
        name, reason = reason_of(line, right)
    with facts.under(facts.NO_FACTS):
        conditions = statement(line.conditions)
    step = Step(name, reason, _laid_out(left), line.relation, _laid_out(right), conditions, line.depth, (), line.known)
    if name == "kernel" and isinstance(left, Label) and left.fields:
        step = replace(step, right=in_powers(right, left.fields[0][0]))
    if square and square.identity:
        first, second = square.identity
        yield replace(step, name="square", reason="Complete the square", left=first, right=second, conditions=sp.true)
    yield step


def _laid_out(side: Any) -> Any:
    for integral in side.atoms(sp.Integral) if isinstance(side, sp.Expr) and not side.is_Matrix else ():
        side = side if (t := integral.limits[0][0]).is_Matrix else in_powers(side, t)
    return side


def _with_asides(steps: Iterable[Step]) -> Iterator[Step]:
    """What a book would say, and the engine needs no step for."""
    opening, is_median = None, False
    for step in steps:
        if step.name == "Bayes":
            opening = step.right
        elif opening is not None and (
            split := about_the_mean(opening, step.left) or about_the_mean(opening, step.right)
        ):
            opening, reason = None, "Split the sum of squares about the mean"
            yield Step("square", reason, split[0], "=", split[1], sp.true, step.depth, known=step.known)
        if not (is_median and step.name == "slope" and step.right.has(sp.Piecewise)):
            yield step
        if step.name == "objective":
            is_median = (median := _median(step)) is not None
            yield from [median] if median else ()


def _median(objective: Step) -> Step | None:
    """The step that follows ρ(d) = E[|d - g| | x]."""
    rho, mean = objective.left, objective.right
    if not (isinstance(rho, Label) and isinstance(mean, Label) and isinstance(loss := mean.fields[0][0], sp.Abs)):
        return None
    d, error = rho.fields[0][0], loss.args[0]
    estimand = next((g for g in (d - error, d + error) if not g.has(d)), None)
    if estimand is None or len(rho.fields[0]) > 1 or estimand.has(sp.Piecewise):
        return None
    slope = Label("ρ'(%s)", r"\rho'(%s)", ((d,),))
    sides = Label("P(%s < %s) - P(%s > %s)", "P(%s < %s) - P(%s > %s)", ((estimand,), (d,)) * 2)
    reason = "Under absolute loss it is a posterior median, since in posterior probabilities"
    return replace(objective, name="median", reason=reason, left=slope, right=sides)


def _plainest_scale(problem: Problem, value: Expr | None) -> Expr:
    """The engine strips a body of its constants. Some read better put back: a sign, or the n! of C(n, x)."""
    scales = [ONE]
    if problem.discrete and problem.lo is ZERO and problem.hi is not None and facts.is_nonnegative(problem.hi):
        scales.append(factorial(problem.hi))

    if constant := polynomial.expand_in(problem.body.factors.get(E, ZERO), problem.variable).get(ONE):
        scales.append(exp(-constant))

    def length(scale: Expr) -> int:
        sides = [problem.of(problem.body * scale), *([] if value is None else [value * scale])]
        return sum(len(formula(side, as_latex=False)) for side in sides)

    return min([*scales, *(-scale for scale in scales)], key=length)


def _reduced(reduction: Reduction, scale: Expr) -> Expr:
    """The pieces with their constants outside, so that each is the integral that a later step works out."""
    splits = [(piece, *piece.body.split(piece.variable)) for piece in reduction.pieces]
    return add([reduction.known * scale, *(scale * fixed * piece.of(moving).expr for piece, fixed, moving in splits)])


def _with_settings(steps: Iterable[Step]) -> Iterator[Step]:
    """A change of variable, or values put in, become part of the step that uses them."""
    waiting: list[Step] = []
    for step in steps:
        is_setting = step.reason in ("Substitute", "Put") and isinstance(step.left, sp.Expr)
        if waiting and not (is_setting and step.reason == waiting[0].reason):
            first, settings, waiting = waiting[0], tuple((each.left, each.right) for each in waiting), []
            if not is_setting and step.name in ("result", first.name):
                step = replace(step, reason=first.reason, settings=settings)
            else:
                yield replace(first, left=None, right=None, settings=settings)
        if is_setting:
            waiting.append(step)
        else:
            yield step


def _introduced(steps: Iterable[Step]) -> list[Step]:
    """A move that is recorded after its sub-calculation is announced before it."""
    kept: list[Step] = []
    for step in steps:
        if step.name in OPENINGS:
            start = len(kept)
            while start and kept[start - 1].depth > step.depth:
                start -= 1
            kept.insert(start, Step(step.name, OPENINGS[step.name], None, "=", None, sp.true, step.depth))
        kept.append(step)
    return kept


def _without_repeats(steps: Sequence[Step]) -> list[Step]:
    """Each equation once, and none whose two sides are the same."""
    kept: list[Step] = []
    for step in steps:
        if step.left is None:
            said = kept if step.name in _SAID_ONCE else kept[-1:] if step.name == "argument" else []
            repeated = step in kept[-1:] or any(each.reason.startswith(step.reason) for each in said)
        elif step.name == "result":
            repeated = step in kept[-1:] or (step is not steps[-1] and any(_restates(step, each) for each in kept))
        else:
            repeated = step.left == step.right or any(_restates(step, earlier) for earlier in kept)
        if not repeated:
            kept.append(step)
    # An announcement whose calculation was a repeat has nothing left to announce.
    pairs = zip(kept, [*kept[1:], None], strict=True)
    return [step for step, after in pairs if not _leads_nowhere(step, after)]


def _leads_nowhere(step: Step, after: Step | None) -> bool:
    if step.name == CLOSING:
        return after is None or after.name != "result"
    return step.reason in OPENINGS.values() and (after is None or after.depth <= step.depth)


def _restates(step: Step, earlier: Step) -> bool:
    if step.relation != earlier.relation or (step.name == "argument" and step.reason != earlier.reason):
        return False
    if earlier.conditions not in (sp.true, step.conditions) and step.conditions is not sp.true:
        return False
    return all(map(_same, (step.left, step.right), (earlier.left, earlier.right)))


def _same(first: Any, second: Any) -> bool:
    """Whether two sides differ at most in which symbol each substitution made for its new variable."""
    if isinstance(first, sp.Expr) and isinstance(second, sp.Expr) and first.has(sp.Dummy):
        return formula(first, as_latex=False) == formula(second, as_latex=False)
    return bool(first == second)


def _concluded(steps: Iterable[Step]) -> list[Step]:
    """A result joins the argument that gives it, so that one formula is not shown twice running."""
    kept: list[Step] = []
    for step in steps:
        if step.name == "result" and kept and not step.settings:
            last = kept[-1]
            if last.name in ("minimum", "root", "search", CLOSING) and last.left is None and last.conditions is sp.true:
                step = replace(step, reason=kept.pop().reason)
                if kept and kept[-1].reason in _ROOTS and _gives(kept[-1], step):
                    kept[-1] = replace(kept[-1], reason=_ROOTS[kept[-1].reason], left=None, right=None)
            elif (_gives(last, step) or _reads_alike(last, step)) and (
                last.left == step.left or isinstance(last.left, sp.Symbol)
            ):
                step = replace(step, reason=kept.pop().reason)
        kept.append(step)
    if len(kept) > 1 and kept[-2].relation in "∝≈" and _gives(replace(kept[-2], relation="="), kept[-1]):
        kept[-2:] = [replace(kept[-2], name="result")]  # an improper law is its kernel, an approximation its value
    return kept


def _reads_alike(step: Step, result: Step) -> bool:
    if (step.left, step.relation, step.conditions) != (result.left, result.relation, result.conditions):
        return False
    return formula(step.right, as_latex=False) == formula(result.right, as_latex=False)


def _gives(step: Step, result: Step) -> bool:
    return step.relation == "=" and step.right == result.right and step.conditions in (sp.true, result.conditions)
