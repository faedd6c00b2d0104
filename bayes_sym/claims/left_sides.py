"""What a claim is about, by its left side: a power of the result, a marginal or conditional law, or one value."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.claims.scalars import density_variables
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import Law
from bayes_sym.laws.restrictions import restricted_prior
from bayes_sym.notation import NotationError, read_latex
from bayes_sym.notation.latex_left import Item, LeftSide
from bayes_sym.notation.spelling import Spelling, spell
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.setting import interior

_PROBABILITIES = (("P",), ("Pr",), (r"\mathbb{P}",))
_SQUARED_NAMES = "στωχsSR"  # whose square is a name in its own right
_DATA = re.compile(r"(?:\\[a-z]+\{|bar\{|\{)*(?:[xyzd](?![a-z])|data|…)", re.IGNORECASE)


def _own_name(result: Any) -> tuple[str, ...] | None:
    """The name that a result is shown under, if that has no scripts."""
    if isinstance(result, Result) and result.label:
        with suppress(NotationError):
            left = read_latex(result.label.render(as_latex=True) + " = 0", ()).left
            return None if left.has_subscript or left.power != 1 else left.name
    return None


def powered(result: Any, left: LeftSide) -> Any:
    """The result to the left side's power, or itself if the power is part of a name. None if it may be either."""
    if left.power == 1:
        return result
    own, letter = _own_name(result) or (), left.name[-1]
    is_own = left.name == own
    if left.power == -1 and letter in "FΦ":  # an inverse function
        return None if is_own else result
    if is_own:
        return result**left.power if not isinstance(result, Law) and result.shape is None else None
    estimates_a_root = len(own) > 1 and own[-1] in _SQUARED_NAMES
    if left.power != 2 or letter not in _SQUARED_NAMES or estimates_a_root:
        return None
    # With an accent, it may be the square of an estimator of that very letter.
    definitions = result.definitions if isinstance(result, Result) and len(left.name) > 1 else ()
    names = {spell(each.name) for definition in definitions for each in to_sympy(definition).atoms(sp.Symbol)}
    return None if Spelling(letter) in names else result


def fixed_values(result: Any, left: LeftSide) -> tuple[list[sp.Basic], bool]:
    """The equations that the arguments state, and whether a number is left whose symbol is not known."""
    if left.name in _PROBABILITIES and not isinstance(result, Law):
        left = replace(left, arguments=())  # they are the event
    places: Sequence[Any] = ()
    if isinstance(result, Law):
        _require_a_density(result, left)
        if len(result.variables) == len(left.arguments) == 1 and not result.vectors and left.name[-1] in "fpPrmπ":
            places = [result.variables[0].expr]
    elif left.arguments and left.name == _own_name(result) and "(%s" in result.label.latex:
        places = result.label.fields[0] if isinstance(result.label.fields[0], list) else ()
    equations = [item.equation for item in left.arguments]
    is_loose = any(item.is_loose for item in left.given)
    for item, place in zip(left.arguments, [*places, *[None] * len(left.arguments)], strict=False):
        if item.is_loose:
            own = to_sympy(place) if isinstance(place, Expr) and len(places) == 1 and not item.relation else None
            if isinstance(own, sp.Symbol):
                equations.append(sp.Eq(own, item.value))
            else:
                is_loose = True
    return equations, is_loose


def _require_a_density(law: Law, left: LeftSide) -> None:
    for item in (item for item in left.arguments if item.relation):
        is_smooth = any(item.value == variable.source for variable in density_variables(law))
        if item.relation != "=" or (left.name in _PROBABILITIES and is_smooth and item.equation is not sp.true):
            raise ModelError(f"the result is a law, and the claim is about the event {item.text}: use bs.probability")


def _variables_in(law: Law, values: Iterable[sp.Basic | None]) -> list[Symbol]:
    symbols = set().union(*(value.free_symbols for value in values if value is not None))
    return [variable for variable in law.variables if variable.source in symbols]


def law_meant(law: Law, about: Sequence[sp.Basic], given: Sequence[Item]) -> Law:
    """The law of the variables in `about`, given what follows the bar. The other variables are integrated out."""
    if not all(_variables_in(law, [value]) for value in about):
        return law  # a likelihood
    unread = [item for item in given if item.statement is None and item.value is None and not _DATA.match(item.text)]
    if unknown := [item.text for item in unread if item.relation not in ("", "=")]:
        raise ModelError(f"the event {unknown[0]} after the bar cannot be read: use the law's names")
    events = [item.statement for item in given if item.relation != "=" and _variables_in(law, [item.statement])]
    law = restricted_prior(law, events)[0].derived() if events else law
    kept = _variables_in(law, about) or list(law.variables)
    values = [item.value for item in given if item.relation in ("", "=") and _variables_in(law, [item.value])]
    held = _variables_in(law, values)
    if not set(held).isdisjoint(kept):
        raise ModelError("the same variable stands before and after the bar: name the variables that are meant")
    for value in values:
        _stretch(law, value)  # to be given it is to be given its variable
    if others := [str(v.source) for v in law.variables if v not in (*kept, *held)]:
        if unread:
            raise ModelError(f"it is unclear whether {unread[0].text} gives {others[0]}: use the law's names")
        law = law.marginal(*(variable.source for variable in (*kept, *held)))
    return _conditional(law, held) if held else law


def _conditional(law: Law, held: Sequence[Symbol]) -> Law:
    part, *others = law.parts
    if others or part.points or law.is_indexed or not set(held).isdisjoint(law.vectors):
        raise ModelError(f"the law given {held[0].source} cannot be taken from this one: derive it as a posterior")
    kept = tuple(variable for variable in law.variables if variable not in held)
    outer = [c for c in part.constraints if c.expr.free.isdisjoint(kept)]
    stated = law.stated.with_integers([a.variable for a in part.axes if a.discrete and a.variable in held])
    axes = tuple(axis for axis in part.axes if axis.variable in kept)
    part = replace(part, axes=axes, constraints=tuple(c for c in part.constraints if c not in outer))
    return Law(kept, (part,), stated.given(*outer), observed=law.observed).derived()


def jacobian(result: Any, arguments: Sequence[sp.Basic]) -> sp.Expr:
    """What turns a density in the left side's arguments, such as π(μ, σ²), into one in the law's own variables."""
    own = [each for each in arguments if isinstance(result, Law) and _variables_in(result, [each])]
    return sp.Mul(*(_stretch(result, argument) for argument in own))


def _stretch(law: Law, function: sp.Basic) -> sp.Expr:
    """The size of the slope of a function, which must be one-to-one in one of the law's variables."""
    variable, *others = _variables_in(law, [function])
    if function == variable.source:
        return sp.S.One
    if not others and isinstance(function, sp.Expr):
        slope = function.diff(variable.source)
        with facts.under(law.given.given(*map(interior, law.given.conditions))):
            if facts.has_one_sign(inputs.expression(slope, "the left side")):
                return abs(slope)
    raise ModelError(f"a density in {function}, or given it, needs the law of that: use .transform")
