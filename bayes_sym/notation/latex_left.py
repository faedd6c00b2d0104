"""What a left-hand side says besides naming a quantity: its power, its arguments and what is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy as sp

from .latex_layout import outermost
from .latex_names import lone_factor
from .latex_tokens import closing_brace
from .latex_values import Evaluator
from .syntax import Node, NotationError, parse


class Item(NamedTuple):
    """An argument, or something after the bar. What cannot be read is None."""

    text: str
    value: sp.Basic | None  # of x = 2, it is x
    statement: sp.Basic | None = None
    relation: str = ""
    is_at_a_number: bool = False

    @property
    def is_loose(self) -> bool:
        """Whether it is a number, and does not say of which symbol."""
        return self.is_at_a_number and self.statement is None

    @property
    def equation(self) -> sp.Basic:
        return self.statement if self.relation == "=" and self.statement is not None else sp.true


@dataclass(frozen=True)
class LeftSide:
    """`name^power(arguments | given)`. The name is an accent and a letter or a word, without scripts."""

    name: tuple[str, ...] = ()
    has_subscript: bool = False
    power: sp.Expr = sp.S.One
    arguments: tuple[Item, ...] = ()
    given: tuple[Item, ...] = ()

    @property
    def values(self) -> tuple[sp.Basic, ...]:
        """The values of the arguments, if all can be read."""
        values = tuple(item.value for item in self.arguments if item.value is not None)
        return values if len(values) == len(self.arguments) else ()


def read_left(tokens: Sequence[Node], evaluator: Evaluator) -> LeftSide:
    """A name with any scripts and arguments, or a variable with a bar."""
    outer = outermost(tokens)
    opening = next((token for token in outer if token.kind in ("OPEN", "MID")), None)
    start = tokens.index(opening) if opening else len(tokens)
    inside = tokens[start + 1 :] if opening and opening.kind == "OPEN" else tokens if opening else ()
    end = next((inside.index(t) for t in outermost(inside) if t.kind in ("MID", "BAR", "SEMICOLON")), len(inside))
    letter = next(k for k, token in enumerate(tokens) if token.kind not in ("ACCENT", "BRACE"))
    # A script may stand under the accent too. Before a bare bar, a power belongs to the variable.
    marks = [k for k, t in enumerate(tokens) if t.kind == "SUPERSCRIPT" and (t in outer or k == letter + 1)]
    exponents = [_exponent(tokens[k + 1 : closing_brace(tokens, k + 1) + 1], evaluator) for k in marks]
    return LeftSide(
        tuple(token.text for token in tokens[: letter + 1] if token.kind != "BRACE"),
        any(token.kind == "SUBSCRIPT" for token in tokens[:start]),
        sp.S.One if inside is tokens else sp.Mul(*exponents),
        _items(inside[:end], evaluator),
        _items(inside[end + 1 :], evaluator),
    )


def read_given(link: Sequence[Node], evaluator: Evaluator) -> tuple[Item, ...]:
    """What stands after the first bar of a link that is not read."""
    bar = next((k for k, token in enumerate(link) if token.kind in ("MID", "BAR")), len(link))
    return _items(link[bar + 1 :], evaluator)


def _exponent(group: Sequence[Node], evaluator: Evaluator) -> sp.Expr:
    """1 for a script that only tells names apart, such as π, *, 0 or (2)."""
    try:
        node = parse(group[1:-1], "items", 0).children[0]
        factor = lone_factor(node)
        value = sp.S.One if factor and (factor.is_name or factor.base.kind == "brackets") else evaluator.value(node)
    except NotationError:
        return sp.S.One
    return value if isinstance(value, sp.Expr) and value != 0 else sp.S.One


def _items(tokens: Sequence[Node], evaluator: Evaluator) -> tuple[Item, ...]:
    """What stands between the commas, up to a bracket that closes."""
    items, start = [], 0
    for token in [*(token for token in outermost(tokens) if token.kind in ("COMMA", "SEMICOLON", "CLOSE")), None]:
        end = tokens.index(token) if token else len(tokens)
        items += [_item(tokens[start:end], evaluator)] if end > start else []
        if token is None or token.kind == "CLOSE":
            break
        start = end + 1
    return tuple(items)


def _item(tokens: Sequence[Node], evaluator: Evaluator) -> Item:
    text = "".join(token.text for token in tokens)
    sign = next((token for token in outermost(tokens) if token.kind == "RELATION"), None)
    if sign is None:
        value = _value(tokens, evaluator)
        return Item(text, value, is_at_a_number=bool(value is not None and value.is_number))
    place, evaluator = tokens.index(sign), _with_capitals(evaluator)
    left, right = _value(tokens[:place], evaluator), _value(tokens[place + 1 :], evaluator)
    is_at_a_number = bool(sign.text == "=" and right is not None and right.is_number)
    return Item(text, left, _value(tokens, evaluator), sign.text, is_at_a_number)


def _value(tokens: Sequence[Node], evaluator: Evaluator) -> sp.Basic | None:
    try:
        return evaluator.value(parse(tokens, "items", 0).children[0])
    except NotationError:
        return None


def _with_capitals(evaluator: Evaluator) -> Evaluator:
    """In X = 0, a capital that is not defined is the random variable whose value is the symbol x."""
    scalars = evaluator.scope.scalars
    capitals = {replace(name, base=name.base.upper()): meanings for name, meanings in scalars.items()}
    return replace(evaluator, scope=replace(evaluator.scope, scalars=capitals | scalars))
