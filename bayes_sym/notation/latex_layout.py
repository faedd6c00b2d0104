"""From the tokens of a display to those of one formula: definitions, rows, punctuation and the left-hand side."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from .syntax import CLOSERS, OPENERS, OPERAND_ENDS, Node, NotationError

_PUNCTUATION = {"COMMA", "SEMICOLON", "STOP"}
_LAYOUT = {"ROW", "CELL", "QUAD"}
_CONTINUATIONS = {"RELATION", "SIGN", "TIMES", "SLASH", "AND", "OR", *_PUNCTUATION, *CLOSERS}
_REASON = re.compile(r"\(?(?:by|from|using)\b[^<>=]*", re.IGNORECASE)


def with_definitions(tokens: Sequence[Node], phrases: Mapping[str, Sequence[Node]]) -> list[Node]:
    """Replace each occurrence of a phrase, the longest first, by a VALUE token that holds its key."""
    patterns = sorted((([t.text for t in phrase], key) for key, phrase in phrases.items()), key=lambda p: -len(p[0]))
    texts = [token.text for token in tokens]
    result, index = [], 0
    while index < len(tokens):
        token, length = tokens[index], 1
        for pattern, key in patterns:
            end = index + len(pattern)
            if texts[index:end] == pattern and texts[end : end + 1] not in (["_"], ["'"]):
                _require_whole(tokens, index, end, key)
                token, length = Node("VALUE", key, token.position), len(pattern)
                break
        result.append(token)
        index += length
    return result


def _require_whole(tokens: Sequence[Node], start: int, end: int, key: str) -> None:
    """`1 - p` is not a part of `1 - p^2`, nor of `2 - 1 - p`."""
    if not any(token.kind in ("SIGN", "TIMES", "SLASH") for token in outermost(tokens[start:end])):
        return
    before, after = tokens[start - 1 : start], tokens[end : end + 1]
    if not all(token.kind in {*OPENERS, "RELATION", "COMMA"} for token in before) or not all(
        token.kind in {*CLOSERS, "RELATION", *_PUNCTUATION} for token in after
    ):
        raise NotationError(f"it is unclear whether {key} is meant here as a whole", tokens[start].position)


def outermost(tokens: Sequence[Node]) -> list[Node]:
    """The tokens outside all brackets, with each opening bracket."""
    found, depth = [], 0
    for token in tokens:
        if depth == 0:
            found.append(token)
        depth = max(0, depth + (token.kind in OPENERS) - (token.kind in CLOSERS))
    return found


def without_layout(tokens: Sequence[Node]) -> list[Node]:
    """Join the rows of an alignment, keep those of cases and matrices, and drop end punctuation."""
    kept: list[Node] = []
    pending: list[Node] = []
    environments = ["ALIGN"]
    tokens = [token for index, token in enumerate(tokens) if not _is_a_reason(tokens, index)]
    for index, token in enumerate(tokens):
        if token.kind in ("ALIGN", "BEGIN"):
            environments.append(token.kind)
        elif token.kind in ("UNALIGN", "END") and len(environments) > 1:
            environments.pop()
        if token.kind in ("ALIGN", "UNALIGN"):
            continue
        if token.kind == "QUAD" or (token.kind in _LAYOUT and environments[-1] == "ALIGN"):
            pending.append(token)
            continue
        if token.kind in ("ROW", "CELL", "END"):
            _drop_last(kept, _PUNCTUATION | ({"ROW"} if token.kind == "END" else set()))
        elif pending and kept:
            _bridge(kept, pending, token)
        pending = []
        if token.kind == "SIGN" and tokens[index + 1 : index + 2] and tokens[index + 1].kind == "SEMICOLON":
            token = token._replace(kind="DOTS")  # the empty list of 0F1(-; b; z)
        if not (token.kind == "COMMA" and kept and kept[-1].kind in ("COMMA", "CELL")):
            kept.append(token)
    _drop_last(kept, _PUNCTUATION)
    return kept


def _is_a_reason(tokens: Sequence[Node], index: int) -> bool:
    """Whether a token is words such as "by Bayes", set apart at the end of a row."""
    if tokens[index].kind != "WORD" or not index or tokens[index - 1].kind not in ("CELL", "QUAD"):
        return False
    is_last = all(token.kind in ("ROW", "UNALIGN", "STOP") for token in tokens[index + 1 : index + 2])
    return is_last and bool(_REASON.fullmatch(tokens[index].text))


def _drop_last(tokens: list[Node], kinds: set[str]) -> None:
    while tokens and tokens[-1].kind in kinds:
        tokens.pop()


def _bridge(kept: list[Node], gap: Sequence[Node], following: Node) -> None:
    """Decide what a row break or a wide space between two tokens means."""
    kinds = [token.kind for token in gap]
    if following.kind == "RELATION":
        _drop_last(kept, _PUNCTUATION)
    elif kept[-1].kind in OPERAND_ENDS and following.kind not in _CONTINUATIONS:
        if "ROW" not in kinds:
            kept.append(Node("COMMA", ",", gap[0].position))
        elif "CELL" not in kinds[kinds.index("ROW") :]:
            raise NotationError("this row starts another equation: give one at a time", following.position)
    elif kept[-1].kind in _PUNCTUATION and "ROW" in kinds and "CELL" not in kinds[kinds.index("ROW") :]:
        raise NotationError("this row starts another equation: give one at a time", following.position)


def definition_length(tokens: Sequence[Node], after: str) -> int:
    """How many tokens stand before the first relation, if they hold a conditional mean, variance or probability.

    After ∝ they must be a product of named densities, such as f(x | θ) π(θ).
    """
    relation = next((token for token in outermost(tokens) if token.kind == "RELATION"), None)
    link = tokens[: tokens.index(relation)] if relation else ()
    kinds = [token.kind for token in link]
    shape = " ".join(token.kind for token in outermost(link) if token.kind != "TIMES") + " "
    is_densities = re.fullmatch("((LETTER|WORD) (SUBSCRIPT BRACE )?OPEN )+", shape)
    if after != "=" and not (after == "∝" and is_densities):
        return 0
    is_operator = is_densities or any(token.text in ("E", r"\mathbb{E}", "Var", "P", "Pr") for token in link)
    return len(link) if "MID" in kinds or (is_operator and kinds.count("BAR") % 2) else 0


def subject_length(tokens: Sequence[Node]) -> int:
    """How many tokens stand before the first relation, if they are one name with any scripts and arguments."""
    outer = outermost(tokens)
    kinds = [token.kind for token in outer]
    if "RELATION" not in kinds:
        return 0
    end = kinds.index("RELATION")
    head = kinds[: kinds.index("MID")] if "MID" in kinds[:end] else kinds[:end]
    rest = [kind for kind in head[1:] if kind not in ("BRACE", "SUBSCRIPT", "SUPERSCRIPT", "PRIME")]
    is_name = head[:1] in (["LETTER"], ["WORD"], ["ACCENT"]) and rest in ([], ["OPEN"])
    return tokens.index(outer[end]) if is_name else 0
