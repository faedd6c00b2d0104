"""A derived quantity."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Protocol

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, PoleError, Symbol, symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.statistic_values import completed
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.tidy import statement, textbook
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine import last_resort
from bayes_sym.engine.derivation import EFFORT, Outcome, derive, simplified
from bayes_sym.engine.meaning import InfiniteError, Kind, Meaning, definition_at
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import BayesSymError, ModelError, UndefinedError
from bayes_sym.limits import checked_digits
from bayes_sym.results import inputs
from bayes_sym.results.filling import filled, is_sequence
from bayes_sym.results.labels import SHOWN_DIGITS, is_long_number
from bayes_sym.results.numbers import number_at
from bayes_sym.results.operators import Operators
from bayes_sym.results.setting import Values, at, described, facts_at, powers_a_negative
from bayes_sym.results.steps import Label, Step, explain, formula, steps_of

if TYPE_CHECKING:
    from bayes_sym.results.verdict import Verdict

SHORT_EFFORT = 1
INFINITY = symbol(sp.oo).expr
DataCheck = Callable[[Mapping[Any, Any]], None]  # it refuses lists at which a quantity does not exist


class Introduced(Protocol):
    """What stands in a preface for some steps, as a law does."""

    def introduction(self) -> list[Line]: ...


class Result(Operators):
    """A quantity given by `definitions` in integrals and sums: one, or the entries of a matrix of this `shape`.

    The engine works them out under the facts `given`. At values where the formula's conditions fail, it works them
    out afresh, which is how `evalf` and `subs` find the true value there or the reason that there is none.
    """

    data_checks: tuple[DataCheck, ...] = ()

    def __init__(
        self,
        definitions: Sequence[Expr],
        given: Facts,
        label: Label | None = None,
        preface: Sequence[Line | Introduced] = (),
        shape: tuple[int, int] | None = None,
        observed: frozenset[Symbol] = frozenset(),
    ) -> None:
        self.definitions, self.given, self.shape = tuple(definitions), given, shape
        self.label, self.preface, self.observed = label, tuple(preface), observed

    def derived(self) -> Result:
        """Itself, after raising any error that the derivation meets."""
        inputs.check_names(self.symbols)
        _ = self.first_outcome
        return self

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        free = (expr.free for expr in (*self.definitions, *(c.expr for c in self.given.conditions)))
        return frozenset[Symbol]().union(*free)

    @cached_property
    def first_outcome(self) -> Outcome:
        """What a short search makes of the definitions. That is enough to raise errors, and to get numbers."""
        return vars(self).get("outcome") or self._derived(SHORT_EFFORT)

    @cached_property
    def outcome(self) -> Outcome:
        """What the rules make of the definitions."""
        first = self.first_outcome
        return self._derived(EFFORT) if first.gave_up and any(map(is_open, first.values)) else first

    def _derived(self, effort: int) -> Outcome:
        try:
            return derive(self.definitions, self.given, effort=effort)
        except InfiniteError as error:
            head = getattr(self.definitions[0].base, "head", None)
            if not isinstance(head, Meaning) or head.kind is not Kind.RISK:
                raise
            return Outcome(
                (INFINITY,),
                simplified(error.where, self.given),
                (Line("divergence", str(error)[0].upper() + str(error)[1:], None, None, self.given),),
                self.given,
            )

    @cached_property
    def final(self) -> Outcome:
        """The outcome, once SymPy has had its turn at what the rules left open."""
        return last_resort.complete(self.outcome) if any(map(is_open, self.outcome.values)) else self.outcome

    def shaped(self, entries: Sequence[sp.Expr]) -> Any:
        return entries[0] if self.shape is None else sp.ImmutableMatrix(*self.shape, entries)

    @cached_property
    def expr(self) -> Any:
        """The formula, a SymPy expression or matrix. With no closed form it holds an integral, a sum or a root."""
        with facts.under(self.final.known):
            return self.shaped([textbook(value) for value in self.final.values])

    @property
    def closed_form(self) -> bool:
        if any(map(is_open, self.final.values)):
            return False
        constants = (each for value in self.final.values for each in to_sympy(value).atoms(sp.NumberSymbol))
        return not any(hasattr(each, "enclosure") for each in constants)  # a root that was found numerically

    @cached_property
    def conditions(self) -> Any:
        """When `expr` is the answer, beyond what was given: a SymPy Boolean."""
        with facts.under(self.given):
            return statement(self.final.conditions)

    def as_definition(self) -> Expr:
        """What stands for this result inside another question."""
        if self.shape is not None:
            raise ModelError("a matrix cannot stand for a scalar: index the result")
        settled = not self.outcome.conditions and not is_open(self.outcome.values[0])
        return (
            refine(self.outcome.values[0])
            if settled and self.outcome.values[0] is not INFINITY
            else self.definitions[0]
        )

    def subs(self, values: Any, value: Any = None) -> Result:
        """The result at some values of its symbols: `subs({a: 1})`, or `subs(a, 1)`."""
        if value is not None:
            values = {values if isinstance(values, str | sp.Basic) else inputs.variable(values, "a key of subs"): value}
        if self.has_entries and isinstance(values, Mapping):
            lists = {key: each for key, each in values.items() if is_sequence(each)}
            for check in self.data_checks if lists else ():
                check(lists)
            return filled(self, values)
        return self.with_values(inputs.substitutions(values, self.symbols))

    @cached_property
    def has_entries(self) -> bool:
        """Whether it is about the entries of some vector."""
        return any(each.source.is_Indexed for each in self.symbols)

    @cached_property
    def has_matrices(self) -> bool:
        """Whether it is about matrix symbols."""
        return any(each.source.is_Matrix for each in self.symbols)

    def completed(self, values: Values) -> Values:
        """Values, with what follows for the statistics and entries: a sum's limit, or its data."""
        if not self.has_entries:
            return values
        outcome = vars(self).get("outcome")
        derived = (*outcome.values, *(condition.expr for condition in outcome.conditions)) if outcome else ()
        with facts.under(self.given):
            symbols = self.symbols.union(*(expr.free for expr in derived))
            return completed(values, (s for s in symbols if s not in getattr(self, "variables", ())))

    def as_formula(self) -> Result:
        """The same quantity as a plain result."""
        result = Result(self.definitions, self.given, self.label, self.preface, self.shape, self.observed)
        vars(result).update({name: vars(self)[name] for name in ("outcome",) if name in vars(self)})
        return result

    def with_facts(self, change: Callable[[Facts], Facts]) -> Result:
        """The same question with facts added, or with some dropped that no longer bear on it."""
        if (given := change(self.given)) is self.given:
            return self
        result = copy(self)
        for name in [name for name in vars(self) if isinstance(vars(Result).get(name), cached_property)]:
            del vars(result)[name]
        result.given = given
        if outcome := vars(self).get("outcome"):
            result.outcome = replace(outcome, known=outcome.known.merged(given))
        return result

    def with_data(self, subs: Any) -> tuple[Any, Any]:
        """The result with the lists and statistics among some substitutions put in, and the other substitutions."""
        if not self.has_entries or not isinstance(subs, Mapping):
            return self, subs
        others = {k: v for k, v in subs.items() if not is_sequence(v) and getattr(k, "is_symbol", True)}
        return self.subs(subs) if len(others) < len(subs) else self, others

    def with_values(self, values: Values) -> Result:
        _ = self.outcome
        result = self.afresh(values := self.completed(values))
        on_boundary = facts_at(self.given, values, self.observed)[1]
        if not on_boundary and (outcome := self._outcome_at(values, result.given)) is not None:
            result.outcome = outcome
            result.preface = (*self.preface, *self.outcome.lines, *result.preface[len(self.preface) :])
        return result.derived()

    def afresh(self, values: Values) -> Result:
        """The same question with values put into its definitions."""
        given, _ = facts_at(self.given, values, self.observed)
        with facts.under(given):
            try:
                definitions = [definition_at(definition, values) for definition in self.definitions]
            except (PoleError, NotRealError) as error:
                raise UndefinedError(f"there is no value at {described(values, self.symbols)}: {error}") from None
        put = (Line("substitute", "Put", s.expr, value, given) for s, value in values.items() if s in self.symbols)
        there = Result(definitions, given, self.label, (*self.preface, *put), self.shape, self.observed - values.keys())
        return there.checking(*self.data_checks)

    def checking(self, *checks: DataCheck) -> Result:
        self.data_checks = checks
        return self

    def _outcome_at(self, values: Values, given: Facts) -> Outcome | None:
        """The formula with values put in, if it is closed and they meet its conditions."""
        outcome = self.outcome
        with facts.under(given):
            conditions = [at(condition, values) for condition in outcome.conditions]
            if any(map(is_open, outcome.values)) or any(facts.decide(c) is False for c in conditions):
                return None
            if powers_a_negative(outcome.values, values):
                return None
            facts.learn(*(conditions := list(simplified(conditions, given))))
            try:
                found = tuple(substitute(value, values) for value in outcome.values)
            except (PoleError, NotRealError):
                return None
            return replace(outcome, values=found, conditions=tuple(conditions), known=facts.current(), lines=())

    def evalf(self, digits: int = 15, subs: Mapping[Any, Any] | None = None) -> Any:
        """The number, or matrix, right to this many digits."""
        checked_digits(digits)
        if self.has_entries and isinstance(subs, Mapping) and subs:
            return self.subs(subs).evalf(digits)
        values = inputs.substitutions(subs, self.symbols)
        if symbolic := [symbol for symbol, value in values.items() if value.free]:
            raise ModelError(f"evalf needs numbers, and the value of {symbolic[0].source} is not one")
        return self.number_at(values, digits)

    def number_at(self, values: Values, digits: int) -> Any:
        return number_at(self, values, digits)

    def lambdify(self, *symbols: sp.Symbol) -> Callable[..., Any]:
        """A vectorised NumPy function of these symbols or statistics, which does not overflow."""
        from bayes_sym.results.functions import vectorised

        if self.has_matrices:
            from bayes_sym.vectors.values import as_function

            return as_function(self, symbols)
        is_statistic = [self.has_entries and not getattr(each, "is_symbol", True) for each in symbols]
        names = {each: sp.Dummy(real=True) for each in compress(symbols, is_statistic)}
        stand_ins = (names[each] if named else each for each, named in zip(symbols, is_statistic, strict=True))
        arguments = [inputs.variable(each, "an argument of lambdify") for each in stand_ins]
        return vectorised(self.subs(names) if names else self, arguments)

    def asymptotic(self, size: sp.Symbol, order: int = 1) -> Result:
        """The expansion for large `size`, up to and including the term in `size**-order`."""
        from bayes_sym.comparison.asymptotic import asymptotic

        return asymptotic(self, size, order)

    def check(self) -> Verdict:
        """A verdict on the formula, from numerics on the original definition."""
        from bayes_sym.results.checking import check

        return check(self)

    def plot(self, *over: Any, **options: Any) -> Any:
        """A matplotlib picture of the result."""
        from bayes_sym.surfaces.plots import plot_result

        return plot_result(self, *over, **options)

    def code(self, language: str = "python", name: str = "f") -> str:
        """The formula as the source of a "python" or "r" function."""
        from bayes_sym.surfaces.code import code

        return code(self, language, name)

    @property
    def lines(self) -> tuple[Line, ...]:
        label = self.label or Label("result", r"\text{result}")
        last = Line("result", "Hence", label, self.expr, self.given, self.final.conditions)
        return (*self.opening, *self.final.lines, last)

    @property
    def opening(self) -> list[Line]:
        """The steps before the engine's. A law in the preface stands for the steps that introduce it."""
        return [line for item in self.preface for line in ([item] if isinstance(item, Line) else item.introduction())]

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The derivation as data."""
        return steps_of(self.lines)

    def explain(self, format: str = "text", detail: str = "full", names: Mapping[Any, Any] | None = None) -> str:
        """The derivation as "text", "markdown" or "latex", in "full" or "brief". `names` name subexpressions."""
        return explain(self.steps, format, detail, names)

    def latex(self, names: Mapping[Any, Any] | None = None) -> str:
        """The answer alone."""
        return formula(self.expr, as_latex=True, names=names)

    def _answer(self, as_latex: bool) -> str:
        return formula(self.expr, as_latex)

    def _rounded(self) -> Any:
        """What is shown after a long exact number, to tell its size."""
        is_plain = type(self)._answer is Result._answer
        return self.evalf(SHOWN_DIGITS) if is_plain and self.closed_form and is_long_number(self.expr) else None

    def _shown(self, as_latex: bool) -> str:
        shown = self._answer(as_latex)
        with suppress(BayesSymError):
            if (rounded := self._rounded()) is not None:
                shown += (r" \approx " if as_latex else " ≈ ") + formula(rounded, as_latex)
        joint = r",\quad\text{if }" if as_latex else ",  if "
        return shown + ("" if self.conditions is sp.true else joint + formula(self.conditions, as_latex))

    def __repr__(self) -> str:
        return self._shown(as_latex=False)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self._shown(as_latex=True)}$"

    def _sympy_(self) -> Any:
        return self.expr

    def _latex(self, _: Any) -> str:
        return self.latex()

    def __getitem__(self, index: int | tuple[int, int]) -> Result:
        if self.shape is None:
            raise TypeError("a scalar result has no entries")
        positions = range(len(self.definitions))
        position = (
            positions[index] if isinstance(index, int) else int(sp.ImmutableMatrix(*self.shape, positions)[index])
        )
        return Result([self.definitions[position]], self.given, observed=self.observed).checking(*self.data_checks)

    def _combined(self, other: Any, operation: Callable[[Expr, Expr], Expr]) -> Result:
        from bayes_sym.results.arithmetic import combined

        return combined(self, other, operation)
