"""What a named family is: data that give a density, a support and constraints, and a guess that recognises it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.domains import signs_to_state
from bayes_sym.algebra.expr import Expr, Operand, Symbol, lift
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.piecewise import Choice
from bayes_sym.algebra.powers import value_of
from bayes_sym.algebra.signs import NEGATIVE
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.engine.regions import Axis
from bayes_sym.errors import ModelError
from bayes_sym.laws.constructors import finished, with_room
from bayes_sym.laws.law import Law, Mass
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.setting import Values, closure
from bayes_sym.results.steps import Label, formula

if TYPE_CHECKING:
    from bayes_sym.laws.shape import Shape

Ends = tuple[Expr | int | None, Expr | int | None]

FAMILIES: dict[str, Family] = {}
_RANGES = {
    "positive": "positive",
    "mean": "at least 0",
    "count": "at least 0",
    "probability": "between 0 and 1",
    "chance": "above 0 and at most 1",
}


class Spelt(NamedTuple):
    """A parameter with the keyword that it was given by."""

    name: str
    value: Any


@dataclass(frozen=True)
class Family:
    """`parameters` gives each parameter's range: "real", "integer", or a key of `_RANGES`.

    `keywords` are the parameters on which books disagree, so that output names them. `guess` reads candidate
    parameters off a kernel; recognition then checks them against `density` and `support`. `spellings` give the last
    parameter from another, which is then passed as a `Spelt`.
    """

    name: str
    parameters: dict[str, str]
    density: Callable[..., Expr]
    support: Callable[..., Ends]
    guess: Callable[[Shape], Sequence[Operand]]
    discrete: bool = False
    keywords: tuple[str, ...] = ()
    relations: Callable[..., Sequence[Condition]] = lambda *_: ()
    spellings: Mapping[str, Callable[[Expr], Expr]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        FAMILIES[self.name] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _family, (self.name,)

    def part(self, variable: Symbol, values: Sequence[Expr]) -> Part:
        axis = Axis(variable, self.discrete)
        region = Part(lift(0), (axis,), axis.within(*(None if e is None else lift(e) for e in self.support(*values))))
        with facts.under(region.inside(facts.current())):
            return Part(self.density(variable.expr, *values), region.axes, region.constraints)

    def __call__(self, variable: Any, *arguments: Any, assume: Any = ()) -> Law:
        symbol, stated = (
            inputs.scalar_variable(variable, f"the variable of a {self.name} law"),
            inputs.facts_of(*arguments, assume=assume),
        )
        if len(arguments) != len(self.parameters):
            raise ModelError(f"{self.name} has the parameters {', '.join(self.parameters)}, and no others")
        values = []
        for (own_name, kind), argument in zip(self.parameters.items(), arguments, strict=True):
            name, given = argument if isinstance(argument, Spelt) else (own_name, argument)
            with facts.under(stated), signs_to_state() as needs:
                value = inputs.expression(given, f"the {name}")
            stated = in_range(
                stated.given(*needs, *_under_roots(value, stated)), value, kind, f"the {name} of a {self.name} law"
            )
            values.append(self.spellings[name](value) if name in self.spellings else value)
        if any(symbol in value.free for value in values):
            raise ModelError(f"a parameter of the {self.name} law mentions its own variable {variable}")
        if symbol.integer and not self.discrete:
            raise ModelError(f"{variable} is an integer symbol, and a {self.name} law is continuous")
        for relation in self.relations(*values):
            with facts.under(stated):
                if facts.decide(relation) is False:
                    raise ModelError(f"the parameters of the {self.name} law are out of order")
            stated = stated.given(relation)
        with facts.under(stated), inputs.reading(f"the {self.name} density"):
            part = self.part(symbol, values)
        return finished(Law((symbol,), (part,), with_room(stated, part), Mass.ONE, member=Member(self, tuple(values))))


def _family(name: str) -> Family:
    from bayes_sym.laws import families

    return families.FAMILIES[name]


def _under_roots(value: Expr, known: Facts) -> list[Condition]:
    """A scale t^(1/k) is meant for t > 0."""
    roots = (base for base, power in value.factors.items() if base.free and polynomial.fraction(power)[1].free)
    return [facts.positive(inside) for inside in map(value_of, roots) if known.sign(inside) & NEGATIVE]


def _cases(value: Expr) -> list[Expr]:
    """The two values of a parameter that something else chooses between, such as a group or a change point."""
    for choice in reversed(polynomial.calls_in(value, Choice)):
        cases = [substitute(value, {choice: branch}) for branch in choice.args[1:]]
        if all(case.free.isdisjoint(choice.args[0].free) for case in cases):
            return cases
    return []


def in_range(stated: Facts, value: Expr, kind: str, what: str) -> Facts:
    """The facts with a parameter's range. A probability, a count or a mean may lie at the end of it."""
    if cases := _cases(value):
        with suppress(ModelError):
            return reduce(lambda known, case: in_range(known, case, kind, what), cases, stated)
    needs = {
        "positive": [facts.positive(value)],
        "mean": [facts.positive(value)],
        "probability": [facts.positive(value), facts.positive(1 - value)],
        "chance": [facts.positive(value), facts.positive(1 - value)],
        "count": [facts.nonnegative(value)],
    }.get(kind, [])
    if kind in ("count", "integer"):
        if value.number is not None and value.integer is None:
            raise ModelError(f"{what} must be an integer, not {formula(value, as_latex=False)}")
        stated = stated.with_integers([value.base] if isinstance(value.base, Symbol) else [])
    for need in needs:
        with facts.under(stated):
            is_strict = kind == "positive" or (kind == "chance" and need is needs[0])
            if facts.decide(need if is_strict else closure(need)) is False:
                raise ModelError(f"{what} must be {_RANGES[kind]}, not {formula(value, as_latex=False)}")
            stated = stated.given(need) if value.free and facts.decide(need) is not False else stated
        if is_strict and value.free:
            stated = stated.given(facts.nonzero(value))  # unlike an inequality, this admits no boundary
    return stated


class Named(Protocol):
    """What a member needs of its family in order to be shown."""

    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> Collection[str]: ...
    @property
    def keywords(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Member:
    """A family with values for its parameters. A vector parameter's value is a tuple."""

    family: Named
    values: tuple[Any, ...]

    def _mapped(self, function: Callable[[Expr], Any]) -> list[Any]:
        return [tuple(map(function, value)) if isinstance(value, tuple) else function(value) for value in self.values]

    def with_values(self, values: Values) -> Member:
        free = (s for value in self.values if isinstance(value, Expr) for s in value.free if s.source.is_Indexed)
        values = completed(values, entries) if (entries := list(free)) else values
        return Member(self.family, tuple(self._mapped(lambda value: substitute(value, values))))

    def by_name(self) -> dict[str, Any]:
        shown = (list(value) if isinstance(value, tuple) else value for value in self._mapped(textbook))
        return dict(zip(self.family.parameters, shown, strict=True))

    def label(self) -> Label:
        text, latex = [], []
        for name, value in zip(self.family.parameters, self.values, strict=True):
            slot = "[%s]" if isinstance(value, tuple) else "%s"
            text.append(f"{name}={slot}" if name in self.family.keywords else slot)
            latex.append(rf"\text{{{name}}} = {slot}" if name in self.family.keywords else slot)
        return Label(
            f"{self.family.name}({', '.join(text)})",
            rf"\operatorname{{{self.family.name}}}\left({', '.join(latex)}\right)",
            tuple(self._mapped(textbook)),
        )
