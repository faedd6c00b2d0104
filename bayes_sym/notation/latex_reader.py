"""Read a claim in LaTeX as its author typed it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import sympy as sp

from . import building
from .latex_layout import definition_length, subject_length, with_definitions, without_layout
from .latex_left import LeftSide, read_given, read_left
from .latex_names import Factor, entries, lone_factor, script_text
from .latex_tokens import tokenize
from .latex_values import Evaluator
from .manuscript import TexEquation
from .samples import Ranked
from .scope import Range, Scope, Symbols, as_expression
from .spelling import Spelling, spell
from .syntax import Node, NotationError, parse, reading

_CLAIMS = ("=", "∝", "≈")
# A whole side such as 1.35e-3. Inside a formula, e is the constant.
_SCIENTIFIC = re.compile(r"((?:^|=|\\approx)[\s&]*-?)(\d+\.?\d*)[eE]([-+]?\d+)(?=\s*(?:$|[,.]\s|\\q?quad))")
_PRINTED_NUMBER = re.compile(r"[-+]?(\d*\.\d+|\d+)(?:\*10\^([-+]?\d+))?")


@dataclass(frozen=True)
class Side:
    """One side of a chain. Decimals in `expr` are exact fractions."""

    expr: sp.Basic
    source: str
    digits: int | None = None  # the fewest significant digits among its decimals; None if it has none
    last_place: sp.Rational | None = None  # if it is just a decimal, one unit of its last printed place
    is_cut: bool = False  # whether dots follow that decimal, so that it may be cut off and not rounded
    reordered: tuple[sp.Basic, ...] = ()  # its value with each later case put first, which matters if they overlap


@dataclass(frozen=True)
class Formula:
    """`subject relation side relation side ..., condition`. A relation is "=", "∝" or "≈"."""

    sides: tuple[Side, ...]
    relations: tuple[str, ...]  # relations[i] stands between sides[i] and sides[i + 1]
    subject: str | None = None  # a left-hand side that only names the quantity, such as R(p, \delta)
    subject_relation: str = "="  # what stands between the subject and sides[0]
    condition: sp.Basic = sp.true
    definitions: tuple[str, ...] = ()  # leading links such as E(t | x), which say what is meant and are not read
    left: LeftSide = field(default_factory=LeftSide)  # the parts of the subject

    @property
    def arguments(self) -> tuple[sp.Basic, ...]:
        """The subject's, before any bar; none unless all can be read."""
        return self.left.values


def read_latex(
    source: str | TexEquation,
    symbols: Symbols,
    where: Mapping[str, Any] | None = None,
    *,
    default_range: Range | None = None,
) -> Formula:
    """The sides and relations of a formula whose names are `symbols` or the keys of `where`.

    `default_range` gives the limits of a `\\sum`, `\\prod`, `\\max` or `\\min` that has none. Without it they are those
    of the statistics among the `symbols`, such as `Sum(x[i], (i, 1, n))`.
    """
    origin = ""
    if isinstance(source, TexEquation):
        origin, source = f"{source.path}:{source.line}: ", source.source
    source = _SCIENTIFIC.sub(r"\1\2 \\times 10^{\3}", source)
    evaluator, phrases = _definitions(symbols, where or {}, default_range)
    with reading(source, origin):
        tokens = without_layout(with_definitions(tokenize(source), phrases))
        if negation := next((token for token in tokens if token.text == r"\not"), None):
            raise NotationError(r"\not is not read: write \ne, or state a denial with bs.misprint", negation.position)
        subject, relation, left = None, "=", LeftSide()
        named: list[Node] = []
        if (length := subject_length(tokens)) and tokens[length].text in _CLAIMS:
            if _only_names_it(tokens[:length], tokens[length].text, evaluator):
                subject, relation = _excerpt(source, tokens[0], tokens[length].position), tokens[length].text
                named, tokens = tokens[:length], tokens[length + 1 :]
        unread, defining = [], []
        while (length := definition_length(tokens, relation)) and tokens[length].text in _CLAIMS:
            unread.append(_excerpt(source, tokens[0], tokens[length].position))
            if relation == "=":
                defining.append(tokens[:length])
                relation = tokens[length].text
            tokens = tokens[length + 1 :]
        for token in tokens:
            if token.kind in ("UNKNOWN", "MID"):
                message = f"{token.text} cannot be read: define it, or the phrase that it is part of, in `where`"
                raise NotationError(message, token.position)
        chain, *after = parse(tokens, "items", len(source)).children
        conditions = _without_definitions(chain, after[1::2], evaluator)
        parts = chain.children if chain.kind == "relation" else (chain,)
        for link in parts[1::2]:
            if link.text not in _CLAIMS:
                raise NotationError(rf"a claim uses =, \propto or \approx, not {link.text}", link.position)
        ends = [node.position for node in (*parts[1::2], *after[:1])] + [len(source)]
        sides = tuple(
            _side(node, _excerpt(source, node, end), evaluator) for node, end in zip(parts[::2], ends, strict=False)
        )
        links = tuple(link.text for link in parts[1::2])
        left = read_left(named, evaluator) if named else left
        given = [item for link in defining for item in read_given(link, evaluator)]
        condition = sp.And(evaluator.conditions(conditions), *(item.equation for item in (*left.given, *given)))
        left = replace(left, given=(*left.given, *(item for item in given if item.is_loose)))
        return Formula(sides, links, subject, relation, condition, tuple(unread), left)


def _definitions(
    symbols: Symbols, where: Mapping[str, Any], default_range: Range | None
) -> tuple[Evaluator, dict[str, list[Node]]]:
    """A key of `where` is a name such as \\bar{x}, or else a phrase that is matched token by token."""
    scope, phrases = Scope.of(symbols), {}
    values = {key: as_expression(key, value) for key, value in where.items()}
    for key, value in values.items():
        name = spell(key.strip())
        if name:
            scope.define(name, value)
        if name is None or len(name.base) > 1:
            with reading(key, "in `where`: "):
                phrases[key] = tokenize(key)
                if not phrases[key]:
                    raise NotationError("a name is empty")
    return Evaluator(scope, values, default_range), phrases


def _without_definitions(chain: Node, items: Sequence[Node], evaluator: Evaluator) -> tuple[Node, ...]:
    """The conditions among what follows a formula. The rest, as in "where q = 1 - p", define new names."""
    pending = {}
    for item in items:
        for each in item.children[::2] if item.kind == "conjunction" else [item]:
            is_equation = each.kind == "relation" and [sign.text for sign in each.children[1::2]] == ["="]
            left = lone_factor(each.children[0]) if is_equation else None
            is_new = left and left.superscript is None and not left.factorials and not evaluator.is_bound(left)
            pending[each] = left.spelling() if left and is_new else None
            if pending[each] and not any(_uses(other, pending[each], each) for other in (chain, *items)):
                raise NotationError("this starts another equation: give one at a time", each.position)
    conditions = tuple(each for each, name in pending.items() if name is None)
    waiting = [(name, each.children[2]) for each, name in pending.items() if name is not None]
    for turns_left in reversed(range(len(waiting) ** 2)):  # one may use another that comes before or after it
        if waiting:
            name, value = waiting.pop(0)
            try:
                evaluator.scope.define(name, evaluator.value(value))
            except NotationError:
                if not turns_left:
                    raise
                waiting.append((name, value))
    return conditions


def _uses(node: Node, name: Spelling | None, definition: Node) -> bool:
    """Whether a name stands in a node, outside its definition."""
    if node is definition:
        return False
    if node.kind == "factor" and Factor.of(node).spelling() == name:
        return True
    return any(_uses(child, name, definition) for child in node.children)


def _only_names_it(tokens: Sequence[Node], relation: str, evaluator: Evaluator) -> bool:
    """Whether a left-hand side is a label, like `\\hat p` or `\\pi(p \\mid x)`, rather than a quantity to compare."""
    try:
        side = parse(tokens, "items", 0).children[0]
    except NotationError:
        return True
    head = Factor.of(side.children[0].children[0])
    is_call = head.is_bare and len(side.children[0].children) > 1 and not _ends_with_sum(side)
    if is_call and (head.base.text in ("π", "φ") or relation == "∝"):
        return True  # π(σ²) and p(σ²) ∝ are no products
    try:
        evaluator.value(side)
    except NotationError as fault:
        if head.is_bare and head.base.text.islower() and _ends_with_sum(side):
            return False  # q(1 - p) is a product, even if q is unbound
        # A fault further in, as in Γ(z) or n(1 - z) with z unbound, is a real one.
        return fault.position == head.base.position or head.superscript is not None or "," in script_text(side)
    return False


def _ends_with_sum(side: Node) -> bool:
    last = Factor.of(side.children[0].children[-1]).base
    return last.kind == "brackets" and all(e.kind == "sum" and len(e.children) > 2 for e in entries(last))


def _excerpt(source: str, first: Node, end: int) -> str:
    return " ".join(source[first.position : end].split()).rstrip(" &\\.,;")


def _side(node: Node, source: str, evaluator: Evaluator) -> Side:
    with building.at(node):
        value = building.operand(evaluator.value(node))
    if value.has(Ranked):
        raise NotationError("an order statistic needs a sum or a product over its index", node.position)
    if value.has(building.IDENTITY):
        raise NotationError("nothing here tells the size of I: write I_n", node.position)
    decimals = [Decimal(leaf.text) for leaf in node.leaves() if leaf.kind == "NUMBER" and "." in leaf.text]
    others = (replace(evaluator, first_case=k).value(node) for k in range(1, _most_cases(node)))
    side = Side(value, source, reordered=tuple(dict.fromkeys(other for other in others if other != value)))
    if not decimals:
        return side
    printed = _PRINTED_NUMBER.fullmatch(script_text(node))
    place = sp.Integer(10) ** (int(printed[2] or 0) - len(printed[1].partition(".")[2])) if printed else None
    digits = min(len(decimal.as_tuple().digits) for decimal in decimals)
    return replace(side, digits=digits, last_place=place, is_cut=bool(printed and re.search(r"dots|\.{3}|…", source)))


def _most_cases(node: Node) -> int:
    is_cases = node.kind == "environment" and node.children[0].text == "cases"
    return max([len(node.children) // 2 * is_cases, *map(_most_cases, node.children)])
