"""Tokens, trees, and errors that point into the source. Lark is imported when the first formula is parsed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ModelError

MAX_LENGTH = 10_000  # characters
MAX_NESTING = 25  # brackets, braces, powers or functions within one another
TOO_DEEP = f"the formula is nested more than {MAX_NESTING} deep"
PAIRS = {"(": ")", "[": "]", "{": "}", "|": "|", "⌊": "⌋", "⌈": "⌉"}
OPERAND_ENDS = {"NUMBER", "LETTER", "WORD", "VALUE", "CLOSE", "UNBRACE", "END", "PRIME", "BANG"}
OPENERS, CLOSERS = {"OPEN", "BRACE", "BEGIN"}, {"CLOSE", "UNBRACE", "END"}
_NESTING_RULES = {"group", "brackets", "environment", "enclosed", "power", "signed", "rooted"}


class Node(NamedTuple):
    """A token, whose kind is in capitals, or a rule of the grammar with its children."""

    kind: str
    text: str
    position: int
    children: tuple[Node, ...] = ()

    def leaves(self) -> Iterator[Node]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()


class NotationError(ModelError):
    """A formula that cannot be read. `position` is the offset of the fault in its source."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


@contextmanager
def reading(source: str, origin: str = "") -> Iterator[None]:
    """Refuse a source that is too long, and show the place of any fault that is found in it."""
    try:
        if len(source) > MAX_LENGTH:
            raise NotationError(f"the formula is longer than {MAX_LENGTH} characters", MAX_LENGTH)
        yield
    except NotationError as fault:
        raise NotationError(f"{origin}{fault}{_pointer(source, fault.position)}", fault.position) from None
    except RecursionError:
        raise NotationError(origin + TOO_DEEP) from None


def _pointer(source: str, position: int) -> str:
    *earlier, before = source[:position].split("\n")
    place = f"line {len(earlier) + 1}, column" if "\n" in source.strip() else "column"
    excerpt = before[-50:] + source[position:].partition("\n")[0][:30]
    shown = "".join(c if c.isprintable() else " " for c in excerpt)
    return f"\n  at {place} {len(before) + 1}:\n    {shown}\n    {' ' * len(before[-50:])}^"


def closing(tokens: Sequence[Node], start: int) -> int:
    """The index of the token that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index].kind in OPENERS) - (tokens[index].kind in CLOSERS)
        if depth == 0:
            return index
    raise NotationError(f"this {tokens[start].text} is never closed", tokens[start].position)


def require_pair(opening: Node, close: Node) -> None:
    if PAIRS[opening.text] != close.text:
        raise NotationError(f"{opening.text} is closed by {close.text}", close.position)


def _paired(tokens: Sequence[Node]) -> list[Node]:
    """Check that brackets balance, and decide of each bar whether it opens or closes."""
    paired: list[Node] = []
    unclosed: list[Node] = []
    for token in tokens:
        in_bars = bool(unclosed) and unclosed[-1].kind == "BAR"
        if token.kind in OPENERS or (token.kind == "BAR" and not (in_bars and paired[-1].kind in OPERAND_ENDS)):
            unclosed.append(token)
        elif token.kind in CLOSERS or token.kind == "BAR":
            if not unclosed:
                raise NotationError(f"this {token.text} closes nothing", token.position)
            if in_bars and token.text != "|":
                break
            unclosed.pop()
        if token.kind == "BAR":
            token = token._replace(kind="OPEN" if unclosed and unclosed[-1] is token else "CLOSE")
        paired.append(token)
    if unclosed:
        raise NotationError(f"this {unclosed[-1].text} is never closed", unclosed[-1].position)
    return paired


@cache
def _parser() -> Any:
    from lark import Lark

    grammar = Path(__file__).with_name("grammar.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start=["items", "plain"])


def parse(tokens: Sequence[Node], start: str, end: int) -> Node:
    """The tree of the tokens under the grammar's rule `start`. `end` is the position just after them."""
    from lark import Token, UnexpectedToken

    parser = _parser().parse_interactive("", start=start)
    for token in _paired(tokens):
        try:
            parser.feed_token(Token(token.kind, token.text, token.position))
        except UnexpectedToken:
            raise NotationError(f"{token.text} is not expected here", token.position) from None
    try:
        return _node(parser.feed_token(Token("$END", "", end)), 0)
    except UnexpectedToken:
        raise NotationError("the formula ends too early" if tokens else "the formula is empty", end) from None


def _node(tree: Any, depth: int) -> Node:
    if isinstance(tree, str):
        token: Any = tree
        if depth > MAX_NESTING:
            raise NotationError(TOO_DEEP, token.start_pos)
        return Node(token.type, str(token), token.start_pos)
    children = tuple([_node(child, depth + (tree.data in _NESTING_RULES)) for child in tree.children])
    return Node(str(tree.data), "", children[0].position, children)
