"""Which rows of an alignment make up the equation that has a label."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ..errors import ModelError
from .latex_layout import outermost, subject_length
from .latex_tokens import tokenize
from .syntax import Node

Span = tuple[int, int]
_ROW_PARTS = re.compile(r"\\begin\b|\\end\b|\\\\\*?(?:\[[^]]*\])?|\\.|[{}]")
_UNNUMBERED = re.compile(r"\\(?:nonumber|notag)(?![A-Za-z])")
_JOINING = ("SIGN", "TIMES", "SLASH", "RELATION")


def chain_at(body: str, label: int, expand: Callable[[str], str]) -> Span:
    """The span of the equation whose label stands at a position. A row without a number passes it to the next."""
    rows = _rows(body)
    later = [k for k, (_, hi) in enumerate(rows) if hi > label]
    numbered = (k for k in later if r"\tag" in (row := body[slice(*rows[k])]) or not _UNNUMBERED.search(row))
    own, tokens = next(numbered, later[0]), [_tokens(body[lo:hi], expand) for lo, hi in rows]
    starts = [0]
    for k in range(1, len(rows)):
        starts += [k] * _starts_anew(tokens[k], tokens[k - 1], tokens[starts[-1]])
    first, end = max(k for k in starts if k <= own), min((k for k in starts if k > own), default=len(rows))
    return rows[first][0], rows[end - 1][1]


def _rows(body: str) -> list[Span]:
    rows, start, depth = [], 0, 0
    for part in _ROW_PARTS.finditer(body):
        depth += (part[0] in ("{", r"\begin")) - (part[0] in ("}", r"\end"))
        if part[0].startswith("\\\\") and depth == 0:
            rows.append((start, part.start()))
            start = part.end()
    return [*rows, (start, len(body))]


def _tokens(row: str, expand: Callable[[str], str]) -> list[Node]:
    """A row that cannot be read has none, and so stays with the one above, to be refused with it."""
    try:
        return [t._replace(kind="RELATION") if t.text == r"\sim" else t for t in tokenize(expand(row))]
    except ModelError:
        return []


def _starts_anew(row: Sequence[Node], above: Sequence[Node], first: Sequence[Node]) -> bool:
    """Whether a row has a left-hand side of its own, given the row above it and the first of that row's chain."""
    content, before = ([t for t in each if t.kind not in ("CELL", "QUAD")] for each in (row, above))
    if not any(token.kind == "RELATION" for token in outermost(content)) or content[0].kind == "RELATION":
        return False
    if before and before[-1].kind in _JOINING:
        return False
    if row[0].kind not in ("CELL", "QUAD"):
        is_in_left_column = any(token.kind == "CELL" for token in outermost(row))
        return is_in_left_column or content[0].kind not in _JOINING
    if content[0].kind in _JOINING:
        return False
    if before and before[-1].kind in ("COMMA", "SEMICOLON", "STOP"):
        return True
    is_flush = bool(first) and first[0].kind == "CELL" and row[1].kind != "QUAD"
    return is_flush or bool(subject_length(content))
