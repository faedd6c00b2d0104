"""Functions of some variables: their regimes, and the linear relations between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import chain, count
from typing import Any, NamedTuple, TypeVar

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, PI, ZERO, Base, Expr, Symbol, monomial, symbol
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import indicator, kinks, tests, when
from bayes_sym.algebra.powers import absolute
from bayes_sym.algebra.solving import pinned_values
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.trigonometry import waves_in
from bayes_sym.errors import ModelError
from bayes_sym.inference.spaces import ParameterSpace
from bayes_sym.laws.law import Law
from bayes_sym.laws.parts import Part
from bayes_sym.results import inputs
from bayes_sym.results.steps import Label

NO_PRIOR = "there is no such prior"
MOST_KINKS = 40  # one inside another

Key = TypeVar("Key")
Kind = TypeVar("Kind", bound=Law)
Regime = tuple[tuple[Condition, ...], list[Expr]]


def regimes(
    functions: Sequence[Expr], variables: Sequence[Symbol], within: Sequence[Condition] = ()
) -> Iterator[Regime]:
    """Each region in which the functions have no kink or jump in the variables, with their formulas there."""
    with facts.assuming(*within):
        here = [refine(function) for function in functions]
        found = (test for function in here for kink in kinks(function, *variables) for test in tests(kink))
        test = next((test for test in found if facts.decide(test) is None), None)
    if test is None:
        yield tuple(within), here
    elif len(within) > MOST_KINKS:
        raise ModelError(f"a function may have at most {MOST_KINKS} kinks")
    else:
        for side in (test, ~test):
            yield from regimes(here, variables, (*within, side))


def by_regime(cells: Sequence[tuple[Sequence[Condition], Expr]]) -> Expr:
    """The function that has each value on its region. The regions fill the support, so the last needs no test."""
    *others, (_, function) = cells
    for region, value in reversed(others):
        function = when(facts.positive(indicator(region)), value, function)
    return function


def coefficient_rows(functions: Sequence[Expr], variables: Sequence[Symbol]) -> list[dict[Expr, Expr]]:
    """Each function times their common denominator, as coefficients of unrelated functions of the variables."""
    below: dict[Base, int] = {}
    for function in functions:
        for base, power in function.split(*variables)[1].factors.items():
            whole = polynomial.constant_term(power) // 1
            if whole < 0 and not base.free.isdisjoint(variables):
                below[base] = max(below.get(base, 0), -int(whole))
    common = monomial(1, {base: ONE * power for base, power in below.items()})
    return [{} if f is ZERO else dict(polynomial.expand_in(f * common, *variables)) for f in functions]


class Span(NamedTuple):
    """Some functions as `constants` plus `combinations` of those among them whose positions are in `basis`."""

    basis: list[int]
    constants: list[Expr]
    combinations: list[dict[int, Expr]]

    def column(self, position: int) -> list[Expr]:
        """How much each function has of this one in the basis."""
        return [combination.get(position, ZERO) for combination in self.combinations]


def affine_span(functions: Sequence[Expr], variables: Sequence[Symbol]) -> Span:
    """The first functions of which no combination is constant, and every function in terms of those."""
    return _eliminated(coefficient_rows([ONE, *functions], variables))


def span_on(parts: Sequence[Part], functions: Sequence[Expr]) -> Span:
    """The same on the support of some parts, for functions that may have kinks and jumps."""
    rows: list[dict[tuple[int, Expr], Expr]] = [{} for _ in range(len(functions) + 1)]
    cells = count()
    for part in parts:
        variables = [axis.variable for axis in part.axes]
        with facts.under(part.inside(facts.current())):
            for region, here in regimes([substitute(f, dict(part.points)) for f in functions], variables):
                with facts.assuming(*region):
                    pinned = {s: v for c in region for s, v in pinned_values(c).items() if s in variables}
                    if any(not facts.is_integer(each.expr) for each in pinned):
                        continue  # a point has no length
                    cell, found = (
                        next(cells),
                        coefficient_rows([ONE, *(substitute(f, pinned) for f in here)], variables),
                    )
                for row, coefficients in zip(rows, found, strict=True):
                    row |= {(cell, key): value for key, value in coefficients.items()}
    return _eliminated(rows)


def _eliminated(rows: Sequence[dict[Key, Expr]]) -> Span:
    """Gaussian elimination, for functions given by their coefficients. The first is the constant 1."""
    reduced: list[tuple[Key, dict[Key, Expr], dict[int, Expr]]] = []  # a pivot, its row, and what that combines
    span = Span([], [], [])
    for position, row in enumerate(rows, start=-1):
        recipe = {position: ONE}
        for pivot, other, other_recipe in reduced:
            if pivot in row:
                factor = row[pivot] / other[pivot]
                row, recipe = _minus(row, factor, other), _minus(recipe, factor, other_recipe)
        if row:
            reduced.append((min(row, key=lambda key: (len(row[key].free), len(row[key].key))), row, recipe))
        if position >= 0:
            combination = {position: ONE} if row else {k: -c for k, c in recipe.items() if k != position}
            span.basis.extend([position] if row else [])
            span.constants.append(combination.pop(-1, ZERO))
            span.combinations.append(combination)
    return span


def _minus(first: dict[Key, Expr], factor: Expr, second: dict[Key, Expr]) -> dict[Key, Expr]:
    differences = ((key, first.get(key, ZERO) - factor * second.get(key, ZERO)) for key in first | second)
    return {key: value for key, value in differences if value is not ZERO}


def signs_on(function: Expr, parts: Sequence[Part]) -> int:
    """The signs that a function may have on the support of some parts."""
    signs = 0
    for part in parts:
        with facts.under(part.inside(facts.current())):
            signs |= facts.sign(substitute(function, dict(part.points)))
    return signs


def has_period(function: Expr, angle: Symbol) -> bool:
    """Whether a function of an angle has the period 2π."""
    return bool(waves_in(function, angle)) and substitute(function, {angle: angle.expr + 2 * PI}) is function


def require_scalars(space: ParameterSpace) -> None:
    if space.has_columns:
        raise ModelError("this is derived for scalar parameters, not matrix symbols: write the model with bs.plate")


def kernel_in(weight: Expr, symbols: Iterable[Symbol]) -> Expr:
    """A positive weight without its factors that are free of some symbols. What is left is positive too."""
    return absolute(weight.split(*symbols)[1])


def dot(first: Iterable[Expr], second: Iterable[Expr]) -> Expr:
    return add(a * b for a, b in zip(first, second, strict=True))


def fresh(stems: Sequence[str], taken: Iterable[Symbol]) -> list[Symbol]:
    """A plain symbol for each stem. A stem that is taken, or that repeats, gets a number."""
    names, made = {str(getattr(each.source, "base", each.key)) for each in taken}, []
    for stem in stems:
        numbered = (f"{stem}{k}" for k in count(stems.count(stem) > 1))
        name = next(name for name in chain([stem] * (stems.count(stem) == 1), numbered) if name not in names)
        names.add(name)
        made.append(symbol(sp.Symbol(name)))
    return made


def named(names: object, stems: Sequence[str], taken: Iterable[Symbol], what: str) -> list[Symbol]:
    """The symbols that a user gave for these stems, or else fresh ones."""
    taken = list(taken)
    if names is None:
        return fresh(stems, taken)
    chosen = [inputs.variable(name, "each of names") for name in inputs.listed_facts(names)]
    if len(set(chosen)) != len(stems) or len(chosen) != len(stems):
        usual = ", ".join(each.key for each in fresh(stems, taken))
        raise ModelError(f"names must be {len(stems)} different symbols, one for each {what} ({usual})")
    inputs.check_names([*taken, *chosen])
    if used := [each for each in chosen if each in taken]:
        raise ModelError(f"{used[0].source} is a symbol of the model already, so it cannot name a {what}")
    return chosen


def equations(pairs: Iterable[tuple[object, object]]) -> Label:
    """Several equations in one line."""
    sides = tuple(side for pair in pairs for side in pair)
    patterns = ["%s = %s"] * (len(sides) // 2)
    return Label(",  ".join(patterns), r",\quad ".join(patterns), sides)


def specialised(law: Law, kind: type[Kind], **extra: Any) -> Kind:
    """The same law as one of a subclass, with its outcome if that is worked out."""
    made = kind(**{field.name: getattr(law, field.name) for field in fields(Law)}, **extra)
    vars(made).update({name: value for name, value in vars(law).items() if name == "outcome"})
    return made
