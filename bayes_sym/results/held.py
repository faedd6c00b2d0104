"""Inputs that hold their own values for vectors of one name, as a posterior does for the data that it has seen."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Any, TypeVar, cast

import sympy as sp

from bayes_sym.algebra.expr import Expr, Symbol
from bayes_sym.algebra.indexed import Generic, Says, generic, markers_in, tags
from bayes_sym.errors import ModelError
from bayes_sym.results.result import Result

_Input = TypeVar("_Input")


def _held(source: Result) -> dict[Generic, Any]:
    """The data that a law or a result holds, by vector."""
    found = tags((source.stated if hasattr(source, "stated") else source.given).conditions, Says.DATA)
    return {cast(Generic, call.args[0].base): call.head.payload for call in found}


def apart(source: _Input, *others: Any, filled: Container[str] = ()) -> _Input:
    """The source, with a prime on each vector that it holds and that means something else beside it.

    That is so if another input has it without those same values, or if it is about to be `filled` again.
    """
    if not isinstance(source, Result) or not (own := _held(source)):
        return source
    rivals, taken = [other for other in others if isinstance(other, Result)], set[Generic]()
    for other in rivals:
        theirs = _held(other)
        taken |= {marker for marker in theirs.keys() & own.keys() if not theirs[marker].equals(own[marker])}
        taken |= set(markers_in(other.symbols)) - theirs.keys()
    names = {marker.name for marker in own if marker in taken or marker.name in filled}
    if not names:
        return source
    used = {m.name for m in markers_in(source.symbols.union(*(other.symbols for other in rivals)))}
    values: dict[Symbol, Expr] = {marker: _primed(marker, used).expr for marker in own if marker.name in names}
    moved = source.with_parameters(values) if hasattr(source, "with_parameters") else source.with_values(values)
    if not values.keys().isdisjoint(markers_in(moved.symbols)):
        raise ModelError(f"one input holds values for {min(names)}, which another uses too: give each its own name")
    return cast(_Input, moved)


def all_apart(sources: Iterable[_Input]) -> list[_Input]:
    found: list[_Input] = []
    for source in sources:
        found.append(apart(source, *found))
    return found


def refuse_listed(symbols: Iterable[Symbol], law: Result) -> None:
    """A symbol in a list of values is a constant: nothing can be integrated or maximised over it."""
    wanted = set(symbols)
    for data in _held(law).values():
        for each in wanted.intersection(data.symbols):
            raise ModelError(
                f"{each.source} stands in the list of values for {data.name}, where it can only be a constant: "
                f"give {data.name}[i] a formula in i, or write the law item by item"
            )


def _primed(marker: Generic, used: Container[str]) -> Generic:
    name, label = marker.name + "'", marker.source.base.label
    while name in used:
        name += "'"
    return generic(sp.IndexedBase(sp.Symbol(name, **label.assumptions0))[marker.source.indices])
