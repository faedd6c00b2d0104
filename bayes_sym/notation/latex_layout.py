"""From the tokens of a display to those of one formula: definitions, rows, punctuation and the left-hand side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .syntax import CLOSERS, OPENERS, OPERAND_ENDS, Node, NotationError

_PUNCTUATION = {"COMMA", "SEMICOLON", "STOP"}
_LAYOUT = {"ROW", "CELL", "QUAD"}
_CONTINUATIONS = {"RELATION", "SIGN", "TIMES", "SLASH", "AND", "OR", *_PUNCTUATION, *CLOSERS}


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
    if not any(token.kind in ("SIGN", "TIMES", "SLASH") for token in _outermost(tokens[start:end])):
        return
    before, after = tokens[start - 1 : start], tokens[end : end + 1]
    if not all(token.kind in {*OPENERS, "RELATION", "COMMA"} for token in before) or not all(
        token.kind in {*CLOSERS, "RELATION", *_PUNCTUATION} for token in after
    ):
        raise NotationError(f"it is unclear whether {key} is meant here as a whole", tokens[start].position)


def _outermost(tokens: Sequence[Node]) -> list[Node]:
    """The tokens outside all brackets, with each opening bracket."""
    outermost, depth = [], 0
    for token in tokens:
        if depth == 0:
            outermost.append(token)
        depth += (token.kind in OPENERS) - (token.kind in CLOSERS)
    return outermost


def without_layout(tokens: Sequence[Node]) -> list[Node]:
    """Join the rows of an alignment, keep those of cases and matrices, and drop end punctuation."""
    kept: list[Node] = []
    pending: list[Node] = []
    environments = ["ALIGN"]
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


def definition_length(tokens: Sequence[Node]) -> int:
    """How many tokens stand before the first relation, if they hold a conditional mean, variance or probability."""
    relation = next((token for token in _outermost(tokens) if token.kind == "RELATION"), None)
    link = tokens[: tokens.index(relation)] if relation else ()
    kinds = [token.kind for token in link]
    is_operator = any(token.text in ("E", r"\mathbb{E}", "Var", "P", "Pr") for token in link)
    return len(link) if "MID" in kinds or (is_operator and kinds.count("BAR") % 2) else 0


def subject_length(tokens: Sequence[Node]) -> int:
    """How many tokens stand before the first relation, if they are one name with any scripts and arguments."""
    outermost = _outermost(tokens)
    kinds = [token.kind for token in outermost]
    if "RELATION" not in kinds:
        return 0
    end = kinds.index("RELATION")
    head = kinds[: kinds.index("MID")] if "MID" in kinds[:end] else kinds[:end]
    rest = [kind for kind in head[1:] if kind not in ("BRACE", "SUBSCRIPT", "SUPERSCRIPT", "PRIME")]
    is_name = head[:1] in (["LETTER"], ["WORD"], ["ACCENT"]) and rest in ([], ["OPEN"])
    return tokens.index(outermost[end]) if is_name else 0


def subject_arguments(subject: Sequence[Node]) -> list[list[Node]]:
    """The tokens of each argument of a name, up to any bar or semicolon: θ and σ in `L(θ, σ; x)`."""
    opening = next((token for token in _outermost(subject) if token.kind in ("OPEN", "MID")), None)
    if opening is None or opening.kind == "MID":
        return []
    inside = subject[subject.index(opening) + 1 :]
    arguments, start = [], 0
    for token in _outermost(inside):
        if token.kind in ("COMMA", "MID", "BAR", "SEMICOLON", "CLOSE"):
            end = inside.index(token)
            arguments.append(list(inside[start:end]))
            if token.kind != "COMMA":
                break
            start = end + 1
    return arguments


def equations_given(subject: Sequence[Node]) -> list[list[Node]]:
    """The tokens of each equation after the bar of a name: x = 2 in `E(t | x = 2)`."""
    bar = next((k for k, token in enumerate(subject) if token.kind in ("MID", "BAR")), len(subject))
    after, items, start = subject[bar + 1 :], [], 0
    for token in [*(token for token in _outermost(after) if token.kind in ("COMMA", "CLOSE")), None]:
        end = after.index(token) if token else len(after)
        items.append(list(after[start:end]))
        if token is None or token.kind == "CLOSE":
            break
        start = end + 1
    return [item for item in items if any(token.text == "=" for token in item)]
