"""Read formulas and statements as they are typed on a command line. Nothing is evaluated as Python."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import sympy as sp

from . import building
from .scope import Scope, Symbols, spelling_of
from .signs import FUNCTIONS
from .spelling import spell
from .syntax import CLOSERS, OPENERS, Node, NotationError, closing, parse, reading, require_pair

_FUNCTIONS = {
    **{name: name for name in FUNCTIONS if name.islower() and len(name) > 2},
    **building.WORDS,
    **{name: name for name in ("sqrt", "Abs", "Max", "Min", "floor", "ceiling", "factorial", "binomial", "polygamma")},
    "abs": "Abs",
    "ceil": "ceiling",
    "choose": "binomial",
    "indicator": "indicator",
    "Gamma": "gamma",
    "Γ": "gamma",
    "Phi": "NormalCdf",
    "Φ": "NormalCdf",
    "Φ⁻¹": "normal_quantile",
}
_CONSTANTS = {"e": sp.E, "pi": sp.pi, "π": sp.pi, "oo": sp.oo, "inf": sp.oo, "∞": sp.oo}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_FROM_SUPERSCRIPT = str.maketrans(_SUPERSCRIPTS, "0123456789-")
_SYNONYMS = {"**": "^", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠", "−": "-"}
_NAME = rf"[^\W\d_{_SUPERSCRIPTS}](?:[^\W{_SUPERSCRIPTS}]|[\u0300-\u036f])*'*"
_PATTERNS = {
    "NUMBER": r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
    "AND": r"and\b|&",
    "OR": r"or\b",
    "CALL": rf"(?:{'|'.join(_FUNCTIONS)})(?=\()|exp(?=\{{)|(?:{'|'.join(building.WORDS)}|sqrt|abs)(?= +\()",
    "WORD": f"{_NAME}|∞",
    "SUPERSCRIPT": r"\^|\*\*",
    "RAISED": f"[{_SUPERSCRIPTS}]+",
    "RELATION": "[<>=!]=|[<>=≤≥≠]",
    "SIGN": "[-+−]",
    "TIMES": "[*·×⋅]",
    "SLASH": "/",
    "OPEN": r"[(\[{]",
    "CLOSE": r"[)\]}]",
    "BAR": r"\|",
    "COMMA": ",",
    "BANG": "!",
    "SQRT": "√",
    "TILDE": "[~∼]",
    "OTHER": r"\S",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))


@dataclass(frozen=True)
class Statement:
    """`variable ~ family(*args, **kwargs)`. What was written in square brackets is a list."""

    variable: Any
    family: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    given: tuple[sp.Symbol, ...] = ()  # the p of `x | p ~ ...`


def read_formula(source: str, symbols: Symbols = (), *, strict: bool = False) -> Any:
    """An expression or a condition, such as `(p - d)^2` or `a > 1`.

    A name that is not among `symbols` becomes a new plain symbol, or with `strict` an error.
    """
    with reading(source):
        return _Reader(symbols, strict).read(_tokens(source), len(source))


def read_statement(source: str, symbols: Symbols = ()) -> Statement:
    """The parts of `x ~ Binomial(n, p)` or `x ~ Normal(m, sd=1)`. The family's name is not looked up."""
    with reading(source):
        tokens, reader = _tokens(source), _Reader(symbols, strict=False)
        kinds = [token.kind for token in tokens]
        tilde = kinds.index("TILDE") if "TILDE" in kinds else 0
        if not tilde or kinds[tilde + 1 : tilde + 3] not in (["WORD", "OPEN"], ["CALL", "OPEN"]):
            raise NotationError("a statement has the form x ~ Binomial(n, p)", tokens[tilde].position if tokens else 0)
        if (end := closing(tokens, tilde + 2)) != len(tokens) - 1:
            raise NotationError("nothing may follow the family's arguments", tokens[end + 1].position)
        require_pair(tokens[tilde + 2], tokens[end])
        bar = kinds.index("BAR") if "BAR" in kinds[:tilde] else tilde
        variable = reader.variables(tokens[:bar], tokens[bar].position)
        given = tuple(reader.variables(*part) for part in _split(tokens[bar + 1 : tilde + 1]))
        return Statement(variable, tokens[tilde + 1].text, *reader.arguments(tokens[tilde + 3 :]), given)


def _tokens(source: str, offset: int = 0) -> list[Node]:
    tokens = []
    for match in _TOKEN.finditer(source):
        kind, position = str(match.lastgroup), match.start() + offset
        if kind == "RAISED":
            tokens += _tokens("^" + match[0].translate(_FROM_SUPERSCRIPT), position - 1)
        else:
            tokens.append(Node(kind, _SYNONYMS.get(match[0], match[0]), position))
    return tokens


def _split(tokens: Sequence[Node]) -> Iterator[tuple[Sequence[Node], int]]:
    """The runs between outermost commas, each with its end. The last token only ends the last run."""
    start = depth = 0
    for index, token in enumerate(tokens):
        if (token.kind == "COMMA" and depth == 0) or 0 < index == len(tokens) - 1:
            yield tokens[start:index], token.position
            start = index + 1
        depth += (token.kind in OPENERS) - (token.kind in CLOSERS)


class _Reader:
    def __init__(self, symbols: Symbols, strict: bool) -> None:
        self.scope, self.strict = Scope.of(symbols), strict
        self.given = set(self.scope.scalars)

    def read(self, tokens: Sequence[Node], end: int) -> Any:
        return self.value(parse(tokens, "plain", end).children[0])

    def item(self, tokens: Sequence[Node], end: int) -> Any:
        if tokens and tokens[0].text == "[" and closing(tokens, 0) == len(tokens) - 1:
            require_pair(tokens[0], tokens[-1])
            return [self.item(*part) for part in _split(tokens[1:])]
        return self.read(tokens, end)

    def variables(self, tokens: Sequence[Node], end: int) -> Any:
        for token in tokens:
            if token.kind == "WORD" and token.text in ("e", "pi", "π"):  # here they are not the constants
                self.scope.scalars.setdefault(spelling_of(token.text), {sp.Symbol(token.text)})
        value = self.item(tokens, end)
        if not all(isinstance(v, sp.Symbol) for v in (value if isinstance(value, list) and value else [value])):
            raise NotationError("a variable is a name, or a list of names such as [x1, x2]", tokens[0].position)
        return value

    def arguments(self, tokens: Sequence[Node]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        positional: list[Any] = []
        named: dict[str, Any] = {}
        for part, end in _split(tokens):
            if len(part) > 1 and part[0].kind == "WORD" and part[1].text == "=":
                if part[0].text in named:
                    raise NotationError(f"{part[0].text} is given twice", part[0].position)
                named[part[0].text] = self.item(part[2:], end)
            elif named and part:
                raise NotationError("an argument without a name cannot follow one with a name", part[0].position)
            else:
                positional.append(self.item(part, end))
        return tuple(positional), named

    def value(self, node: Node) -> Any:
        with building.at(node):
            return getattr(self, "_" + node.kind.lower())(node)

    def values(self, nodes: Sequence[Node]) -> list[Any]:
        return [self.value(node) for node in nodes]

    def _number(self, node: Node) -> sp.Expr:
        return building.number(node)

    def _word(self, node: Node) -> sp.Expr:
        name = spelling_of(node.text)
        if (known := self.scope.scalar(name, node)) is not None:
            return known
        if node.text in _CONSTANTS:
            return _CONSTANTS[node.text]
        if node.text in building.WORDS or node.text in ("sqrt", "abs"):
            raise NotationError(f"{node.text} needs its argument in parentheses", node.position)
        if self.strict:
            raise self.scope.unbound(node.text, node)
        self.scope.define(name, symbol := sp.Symbol(node.text))
        return symbol

    def _either(self, node: Node) -> sp.Basic:
        return sp.Or(*map(building.condition, self.values(node.children[::2])))

    def _both(self, node: Node) -> sp.Basic:
        return sp.And(*map(building.condition, self.values(node.children[::2])))

    def _comparison(self, node: Node) -> sp.Basic:
        return building.compare(self.values(node.children[::2]), node.children[1::2])

    def _total(self, node: Node) -> sp.Expr:
        signs = ["+", *(sign.text for sign in node.children[1::2])]
        terms = map(building.operand, self.values(node.children[::2]))
        return building.add([-term if sign == "-" else term for sign, term in zip(signs, terms, strict=True)])

    def _product(self, node: Node) -> sp.Expr:
        factors, divided = [self.value(node.children[0])], False
        for before, factor in pairwise(node.children):
            if factor.kind in ("TIMES", "SLASH"):
                continue
            if before.kind not in ("TIMES", "SLASH"):
                if divided:
                    raise building.ambiguous_quotient(factor)
                self._check_juxtaposition(before, factor)
            divided = before.kind == "SLASH"
            factors.append(building.power(self.value(factor), sp.S.NegativeOne) if divided else self.value(factor))
        return building.multiply(factors)

    def _check_juxtaposition(self, left: Node, right: Node) -> None:
        last, following = list(left.leaves())[-1], list(right.leaves())
        if following[0].kind == "NUMBER" and (right.kind == "NUMBER" or left.kind == "NUMBER"):
            raise NotationError("an operator is missing before this number", right.position)
        if last.kind == "WORD" and following[0].text == "(" and right.position == last.position + len(last.text):
            parts = spell(last.text)
            is_letter = (parts is not None and len(parts.base) == 1) or spelling_of(last.text) in self.given
            if not is_letter or following[2:3] == [] or following[2].kind in ("CLOSE", "COMMA"):
                raise building.ambiguous_call(last.text, last)

    def _signed(self, node: Node) -> sp.Expr:
        value = building.operand(self.value(node.children[1]))
        return -value if node.children[0].text == "-" else value

    def _power(self, node: Node) -> sp.Expr:
        base, _, exponent = node.children
        return building.power(self.value(base), self.value(exponent))

    def _postfix(self, node: Node) -> sp.Expr:
        if len(node.children) > 3:
            raise NotationError("! is not expected here", node.children[3].position)
        return building.call("factorial" if len(node.children) == 2 else "factorial2", [self.value(node.children[0])])

    def _rooted(self, node: Node) -> sp.Expr:
        return building.call("sqrt", [self.value(node.children[1])])

    def _inside(self, node: Node) -> list[Any]:
        require_pair(node.children[0], node.children[-1])
        return self.values(node.children[1:-1:2])

    def _enclosed(self, node: Node) -> Any:
        inside = self._inside(node)
        if len(inside) != 1:
            raise NotationError("these brackets must hold one expression", node.position)
        return building.call("Abs", inside) if node.children[0].text == "|" else inside[0]

    def _call(self, node: Node) -> sp.Expr:
        name, arguments = _FUNCTIONS[node.children[0].text], self._inside(node.children[1])
        return building.call("uppergamma" if name == "gamma" and len(arguments) == 2 else name, arguments)
