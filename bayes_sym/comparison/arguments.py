"""A verdict that carries its argument."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from inspect import signature
from typing import Any, NamedTuple, ParamSpec, TypeVar

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.tidy import statement
from bayes_sym.engine.trace import Line
from bayes_sym.laws.law import Law
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label, Step, explain, formula, steps_of
from bayes_sym.results.verdict import Verdict

Argument = tuple[Line | Result, ...]  # a result stands for its derivation


@dataclass(frozen=True, repr=False, eq=False)
class Argued(Verdict):
    """A verdict with its `argument`, and the name of the `theorem` that it rests on, if there is one."""

    argument: Argument = ()
    theorem: str = ""
    ask: Callable[[Sequence[Any]], Argued] | None = field(default=None, kw_only=True)  # again, with more assumed

    @property
    def lines(self) -> Iterator[Line]:
        return lines_of(self.argument)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The argument as data."""
        return steps_of(self.lines)

    def explain(self, format: str = "text", detail: str = "full", names: Mapping[Any, Any] | None = None) -> str:
        """The argument as "text", "markdown" or "latex", in "full" or "brief"."""
        return explain(self.steps, format, detail, names)

    def omission(self, show: Callable[[Any], str] | None = None) -> str:
        if self.conditions is sp.true:
            return ""
        return f"this holds when {show(self.conditions) if show else formula(self.conditions, as_latex=False)}"


_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer", bound=Argued)


def repeatable(question: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """A question with `assume`, whose verdicts open with what was assumed, and can `ask` it again."""

    @wraps(question)
    def asked(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> _Answer:
        verdict = question(*args, **keywords)
        arguments = signature(question).bind(*args, **keywords).arguments
        argument = (*assumed(arguments.get("assume", ())), *verdict.argument)
        return replace(verdict, argument=argument, ask=partial(_again, asked, arguments))

    return asked


def assumed(assume: Any) -> list[Line]:
    """The step that states the facts as they were given, unless they say nothing."""
    stated = [fact for fact in inputs.listed_facts(assume) if fact is not True and fact is not sp.true]
    with facts.under(facts.NO_FACTS):
        shown = [statement([fact]) if isinstance(fact, Condition) else fact for fact in stated]
        return [says("Assume throughout", sp.And(*shown))] if shown else []


def _again(question: Callable[..., Argued], arguments: dict[str, Any], assume: Sequence[Any]) -> Argued:
    return question(**arguments | {"assume": [*inputs.listed_facts(arguments.get("assume", ())), *assume]})


class Theorem(NamedTuple):
    """A theorem of admissibility whose `hypotheses` have been shown, for the constants that meet `conditions`."""

    name: str
    statement: str
    hypotheses: tuple[Line, ...]
    conditions: tuple[Condition, ...] = ()
    is_unique: bool = False  # whether it shows the Bayes estimator to be unique

    def after(self, line: Line, conditions: tuple[Condition, ...] = ()) -> Theorem:
        return self._replace(hypotheses=(line, *self.hypotheses), conditions=(*self.conditions, *conditions))


def says(reason: str, left: Any = None, right: Any = None, relation: str = "=") -> Line:
    """A step of an argument, under the current facts."""
    return Line("argument", reason, left, right, facts.current(), (), relation)


def sentence(words: str) -> str:
    return words[0].upper() + words[1:]


def renamed(result: Result, label: Label) -> Result:
    """The same derivation, with another name for its quantity."""
    twin = copy(result)
    vars(twin).pop("steps", None)
    twin.label = label
    twin.preface = tuple(
        item._replace(left=label) if isinstance(item, Line) and item.left is result.label else item
        for item in result.preface
    )
    return twin


def concluded(reason: str, conditions: Sequence[Condition] = ()) -> Line:
    return says(f"So {reason}")._replace(conditions=tuple(conditions))


def equations(pairs: Iterable[tuple[Any, Any]]) -> Label:
    """Several equations in a row."""
    sides = tuple(side for pair in pairs for side in pair)
    each = ["%s = %s"] * (len(sides) // 2)
    return Label(",  ".join(each), r",\quad ".join(each), sides)


def lines_of(argument: Argument) -> Iterator[Line]:
    for item in argument:
        yield from item.lines if isinstance(item, Result) else [item]


def introduced(words: str, rule: Any, label: Label) -> Line:
    """The step that states a rule."""
    if isinstance(rule, Law):
        return says(f"{words} randomised", rule.headline())
    entries = rule.values() if isinstance(rule, Mapping) else rule if isinstance(rule, list | tuple) else [rule]
    shown = [entry if isinstance(entry, Result | Expr) else sp.sympify(entry, strict=True) for entry in entries]
    return says(words, label, shown[0] if len(shown) == 1 else Label("(%s)", r"\left(%s\right)", (shown,)))
