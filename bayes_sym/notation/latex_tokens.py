"""LaTeX as tokens, with everything that is only typography removed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence

from .spelling import ACCENT_NAMES, ACCENTS, GREEK_NAMES, LETTERS, LOOKALIKES, WIDE_ACCENTS
from .syntax import MAX_NESTING, TOO_DEEP, Node, NotationError, closing

COMMENT = r"%[^\n]*"
GROUP = r"\{(?:\\.|[^{}\\]|\{(?:\\.|[^{}\\])*\})*\}"
_SCAN = re.compile(
    rf"""(?P<skip>\s+|{COMMENT}|\$|\ufeff|\{{\}}(?!\s*[_^])|\\[][()!]|\\(?:left|right|[bB]igg?[lr]?)\s*\.
            |\\(?:label|tag\*?|[hv]?phantom|hspace\*?|(?:text|math)?color|(?:short)?intertext)\s*{GROUP})
    |\\(?:overset|underset|stackrel)\s*{GROUP}\s*(?:\{{\s*(?P<annotated>=|\\propto|\\approx)\s*\}}|=)(?P<remark>)
    |(?P<cases>\\left\s*\\\{{\s*\\begin\{{array\}}\s*{GROUP})
    |\\(?P<edge>begin|end)\s*\{{(?P<environment>[A-Za-z]+)\*?\}}
    |(?P<series>(?:\{{\s*\}}|\\,)\s*_\s*\{{?(?P<p>\d)\}}?\s*F\s*_\s*(?:\{{(?P<q>\d)\}}|(?P<bare_q>\d)))
    |\\(?:text(?:rm|it|normal|up)?|mbox|math(?:rm|it|sf)|operatorname\*?)\s*(?P<word>{GROUP}|(?<=\s)[A-Za-z])
    |\{{\s*\\rm\s+(?P<roman>[A-Za-z]+)\s*\}}
    |\\(?P<font>mathbf|mathbb|mathbbm|mathds|mathcal|boldsymbol|bm)(?![A-Za-z])\s*(?:\{{\s*(?P<styled>\\?\w+)\s*\}}|(?P<bare>\\[A-Za-z]+|\w))
    |(?P<sized>\\(?:m?left|m?right|[bB]igg?[lr]))\s*(?:\||\\vert(?![A-Za-z]))
    |_\{{\s*(?P<rank>[a-z])\s*:\s*[a-zN]\s*\}}
    |(?P<row>\\\\\*?(?:\[\s*-?[\d.]+\s*[a-z]{{2}}\s*\])?)
    |\\[A-Za-z]+|\\.|:=|\.\.\.|.""",
    re.VERBOSE | re.DOTALL,
)
_COLUMNS = re.compile(rf"\s*{GROUP}")

# A kind, then its spellings. `a→b` is a spelling a of the sign b.
_TABLE = r"""
    SKIP \left \right \middle \big \Big \bigg \Bigg \bigl \Bigl \biggl \Biggl \bigr \Bigr \biggr \Biggr \bigm \Bigm
    SKIP \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber \notag \allowbreak \qedhere \mathstrut
    SKIP \mleft \mright \mathopen \mathclose
    THIN \, \; \: \> ~ \thinspace \enspace
    QUAD \quad \qquad
    WRAP \boxed \ensuremath \smash \mathop \lefteqn
    LABELLED \underbrace→_ \overbrace→^
    SIGN + - −→-
    TIMES \cdot→* \times→* \ast→* * ·→* ×→* ⋅→*
    SLASH / \div→/
    RELATION = :=→= \equiv→= \coloneqq→= \triangleq→= \propto→∝ ∝ \approx→≈ \simeq→≈ ≈ \in→∈ ∈ \ne→≠ \neq→≠ ≠
    RELATION < \lt→< > \gt→> \le→≤ \leq→≤ \leqslant→≤ ≤ \ge→≥ \geq→≥ \geqslant→≥ ≥
    AND \land \wedge
    OR \lor \vee
    COMMA , \forall→,
    SEMICOLON ;
    STOP .
    DOTS \dots→… \ldots→… \cdots→… ...→… …
    SUPERSCRIPT ^
    SUBSCRIPT _
    PRIME ' \prime→'
    BANG !
    OPEN ( [ \{→{ \lbrace→{ \lbrack→[ \lvert→| \lfloor→⌊ \lceil→⌈
    CLOSE ) ] \}→} \rbrace→} \rbrack→] \rvert→| \rfloor→⌋ \rceil→⌉
    BAR | \vert→|
    MID \mid→|
    BRACE {
    UNBRACE }
    CELL &
    FRAC \frac \dfrac→\frac \tfrac→\frac \cfrac→\frac \nicefrac→\frac \sfrac→\frac
    BINOM \binom \dbinom→\binom \tbinom→\binom
    OVER \over \choose
    SQRT \sqrt
    BIG_OPERATOR \sum \prod \int ∑→\sum ∏→\prod ∫→\int
    LETTER \infty→∞ ∞ \top→⊤ \intercal→⊤ \star→*
    WORD \exp→exp \log→log \ln→ln \max→max \min→min \det→det \sin→sin \cos→cos \tan→tan \cot→cot \sec→sec \csc→csc
    WORD \sinh→sinh \cosh→cosh \tanh→tanh \coth→coth \arcsin→arcsin \arccos→arccos \arctan→arctan \Pr→Pr
"""
_KINDS = {
    **{
        entry.partition("→")[0]: (kind, entry.rpartition("→")[2])
        for kind, *entries in map(str.split, _TABLE.strip().splitlines())
        for entry in entries
    },
    **{"\\" + name: ("LETTER", letter) for name, letter in LETTERS.items()},
    **{"\\" + name: ("ACCENT", WIDE_ACCENTS.get(name, name)) for name in (*ACCENTS, *WIDE_ACCENTS)},
    **dict.fromkeys(("\\ ", "\\\n"), ("THIN", " ")),
}
_KEYWORDS = {
    "and": "AND",
    "or": "OR",
    **dict.fromkeys(("if", "for", "for all", "when", "provided", "where", "with"), "COMMA"),
}
_ARGUMENTS = {"FRAC": 2, "BINOM": 2, "SQRT": 1, "ACCENT": 1, "SUPERSCRIPT": 1, "SUBSCRIPT": 1}
_ALIGNMENTS = {"equation", "align", "aligned", "alignat", "flalign", "gather", "gathered", "multline", "split"}
_ALIGNMENTS |= {"eqnarray", "displaymath", "math", "multlined", "subequations"}
_TABLES = {"cases": "cases", "dcases": "cases", **dict.fromkeys(("pmatrix", "bmatrix", "matrix", "array"), "matrix")}


def tokenize(source: str) -> list[Node]:
    """Tokens in a normal form: every argument is in braces, and digits are joined into numbers."""
    scanned = list(_scan(source, 0, len(source)))
    return _with_numbers(_with_braces(_without_spaces(scanned)))


def _scan(source: str, position: int, end: int) -> Iterator[Node]:
    while match := _SCAN.match(source, position, end):
        start, position = match.span()
        if match["edge"]:
            name = match["environment"]
            if match["edge"] == "begin" and name in ("array", "alignat"):
                position = columns.end() if (columns := _COLUMNS.match(source, position, end)) else position
            if name in _ALIGNMENTS:
                yield Node("ALIGN" if match["edge"] == "begin" else "UNALIGN", name, start)
            else:
                yield Node(match["edge"].upper() if name in _TABLES else "UNKNOWN", _TABLES.get(name, match[0]), start)
        elif match["word"]:
            braced = len(match["word"]) > 1
            yield from _words(source, match.start("word") + braced, position - braced, start)
        elif not match["skip"]:
            yield from (Node(kind, text, start) for kind, text in _meaning(match) if kind != "SKIP")


def _meaning(match: re.Match[str]) -> list[tuple[str, str]]:
    if match["cases"]:
        return [("BEGIN", "cases")]
    if match["remark"] is not None:
        return [_KINDS[match["annotated"] or "="]]
    if match["series"]:
        return [("WORD", f"{match['p']}F{match['q'] or match['bare_q']}")]
    if match["roman"]:
        return [("WORD", match["roman"])]
    if match["font"]:
        styled = match["styled"] or match["bare"]
        return [("WORD", "indicator" if styled == "1" else rf"\{match['font']}{{{styled}}}")]
    if match["sized"]:
        return [("OPEN" if match["sized"].endswith(("left", "l")) else "CLOSE", "|")]
    if match["rank"]:  # x_{r:n} is x_{(r)}. x_{1:n} is not read, since it also names a whole sample
        return [_KINDS.get(sign, ("LETTER", sign)) for sign in f"_{{({match['rank']})}}"]
    if match["row"]:
        return [("ROW", "\\\\")]
    text = match[0].translate(LOOKALIKES)
    if text in _KINDS:
        return [_KINDS[text]]
    base, *marks = list(unicodedata.normalize("NFD", text))
    if (base in GREEK_NAMES or base == "ℓ" or re.match("[A-Za-z]", base)) and all(m in ACCENT_NAMES for m in marks):
        return [*(("ACCENT", ACCENT_NAMES[mark]) for mark in marks), ("LETTER", base)]
    return [("MARK" if text in ACCENT_NAMES else "DIGIT" if text in "0123456789" else "UNKNOWN", text)]


def _words(source: str, start: int, end: int, position: int) -> Iterator[Node]:
    """The inside of \\text: a name or a keyword, and any mathematics between dollars."""
    for index, part in enumerate(re.split(r"(?<!\\)\$", source[start:end])):
        word = part.strip(" \n,.;~")
        if index % 2:
            yield from _scan(source, start, start + len(part))
        elif word:
            yield Node(_KEYWORDS.get(word, "WORD"), word, position)
        start += len(part) + 1


def _without_spaces(tokens: Sequence[Node]) -> list[Node]:
    """A thin space matters only in `\\,dx`, where it marks the d as a differential."""
    kept: list[Node] = []
    for index, token in enumerate(tokens):
        if token.kind == "MARK" and kept and kept[-1].kind == "LETTER":
            kept.insert(-1, Node("ACCENT", ACCENT_NAMES[token.text], kept[-1].position))
        elif token.kind != "THIN":
            spaced_d = token[:2] == ("LETTER", "d") and index and tokens[index - 1].kind == "THIN"
            kept.append(token._replace(kind="WORD") if spaced_d else token)
    return kept


def _with_braces(tokens: Sequence[Node], depth: int = 0) -> list[Node]:
    result: list[Node] = []
    index = 0
    while index < len(tokens):
        unit, index = _unit(tokens, index, depth)
        result += unit
    return result


def _unit(tokens: Sequence[Node], index: int, depth: int) -> tuple[list[Node], int]:
    """A token with its arguments, or a group; and the index after it."""
    token = tokens[index]
    if depth > 2 * MAX_NESTING:
        raise NotationError(TOO_DEEP, token.position)
    if token.kind == "BRACE":
        end = closing_brace(tokens, index)
        return [token, *_with_braces(tokens[index + 1 : end], depth + 1), tokens[end]], end + 1
    unit, index = [token], index + 1
    if token.kind in ("WRAP", "LABELLED") and index < len(tokens) and tokens[index].kind == "BRACE":
        group, index = _unit(tokens, index, depth + 1)
        if token.kind == "LABELLED":  # a brace under or over some terms does not group them, and its script is a remark
            has_remark = index < len(tokens) and tokens[index].text == token.text
            return group[1:-1], _unit(tokens, index, depth + 1)[1] if has_remark else index
        return group[1:-1] if any(t.kind == "RELATION" for t in group) else group, index
    if token.kind == "SQRT" and index < len(tokens) and tokens[index][:2] == ("OPEN", "["):
        end = closing(tokens, index)
        unit, index = [token._replace(kind="ROOT"), *_with_braces(tokens[index : end + 1], depth + 1)], end + 1
    for _ in range(_ARGUMENTS.get(token.kind, 0)):
        if index == len(tokens):
            raise NotationError(f"{token.text} lacks an argument", token.position)
        argument, index = _unit(tokens, index, depth + 1)
        if argument and argument[0].kind != "BRACE":
            argument = [Node("BRACE", "{", argument[0].position), *argument, Node("UNBRACE", "}", token.position)]
        unit += argument
    inside = unit[2:-1]
    if token.kind == "SUPERSCRIPT" and inside and all(t.kind == "PRIME" for t in inside):
        return inside, index
    if token.kind in ("SUPERSCRIPT", "SUBSCRIPT") and len(inside) == 1 and inside[0].kind in ("TIMES", "SIGN"):
        unit[2] = inside[0]._replace(kind="LETTER")
    return unit, index


def closing_brace(tokens: Sequence[Node], start: int) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index].kind == "BRACE") - (tokens[index].kind == "UNBRACE")
        if depth == 0:
            return index
    raise NotationError("this { is never closed", tokens[start].position)


def _with_numbers(tokens: Sequence[Node]) -> list[Node]:
    joined: list[Node] = []
    for index, token in enumerate(tokens):
        last = joined[-1] if joined else token
        touches = last.kind == "NUMBER" and last.position + len(last.text) == token.position
        following = tokens[index + 1] if index + 1 < len(tokens) else token
        point = token.kind == "STOP" and following.kind == "DIGIT" and following.position == token.position + 1
        if touches and (token.kind == "DIGIT" or (point and "." not in last.text)):
            joined[-1] = last._replace(text=last.text + token.text)
        elif not (token.kind == "DOTS" and last.kind == "NUMBER" and "." in last.text):
            joined.append(token._replace(kind="NUMBER") if token.kind == "DIGIT" or point else token)
    return joined
