"""An author's prose as paragraphs. Its `$...$` is read against a list of known commands, and written out afresh."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bayes_sym.notation.escaping import MATH_SIGNS, escape_latex
from bayes_sym.notation.mathml import SIGNS
from bayes_sym.notation.prose import Maths, Paragraph
from bayes_sym.notation.spelling import GREEK, GREEK_NAMES, LOOKALIKES, WIDE_ACCENTS

LONGEST, DEEPEST = 2000, 20  # characters and groups of one formula

# As in Pandoc, dollars hug their formula and no digit follows, so that "$5 or $10" is money.
_INLINE = re.compile(r"(?<![\\$])\$(?![\s$])([^$]*[^\s\\$])\$(?![\d$])|\\\((.+?)\\\)")
_DISPLAYED = re.compile(r"(?<!\\)(?:\$\$([^$]+)\$\$|\\\[(.+?)\\\])")
_WORDS = re.compile(r"\\(text(?:rm|it|bf)?|mbox|operatorname\*?|begin|end)\s*\{([^\\{}]*)\}")
_TOKEN = re.compile(rf"{_WORDS.pattern}|\\[A-Za-z]+|\\.|[0-9]+(?:\.[0-9]+)?|\S")
_ONLY_SIZES = re.compile(r"\\(?:[bB]igg?[lrm]?|displaystyle|textstyle|limits|nolimits)")

_FUNCTIONS = "log ln exp max min sup inf lim det arg Pr sin cos tan sinh cosh tanh"
_MORE = r"\{ \} \, \; \! \quad \qquad \varepsilon \varphi \vartheta \varrho"
_SIGNS = {
    **{sign: sign for sign in (*"+-=<>()[]|,.;:!/*", *_MORE.split(), *SIGNS)},
    **{f"\\{name}": f"\\{name}" for name in (*GREEK, *_FUNCTIONS.split())},
    **{letter: f"\\{name}" for letter, name in GREEK_NAMES.items()},
    **MATH_SIGNS,
    **dict.fromkeys((r"\ldots", r"\cdots", "…"), r"\dots"),
    r"\leq": r"\le",
    r"\geq": r"\ge",
    r"\neq": r"\ne",
    r"\rightarrow": r"\to",
    r"\implies": r"\Rightarrow",
    r"\iff": r"\Leftrightarrow",
    r"\colon": ":",
    r"\ast": "*",
    **dict.fromkeys((r"\vert", r"\lvert", r"\rvert"), "|"),
    **dict.fromkeys((r"\Vert", r"\lVert", r"\rVert"), r"\|"),
    "\\ ": r"\;",
    "~": r"\;",
    r"\%": r"\text{\%}",
}
_ALIASES = {rf"\{wide}": rf"\{plain}" for wide, plain in WIDE_ACCENTS.items()} | {
    r"\dfrac": r"\frac",
    r"\tfrac": r"\frac",
    r"\stackrel": r"\overset",
    r"\bm": r"\boldsymbol",
    r"\mathbbm": r"\mathbf",
    r"\mathsf": r"\mathrm",
}
_ARGUMENTS = dict.fromkeys((r"\frac", r"\binom", r"\overset", r"\underset"), 2) | dict.fromkeys(
    (r"\sqrt", r"\bar", r"\hat", r"\tilde", r"\dot", r"\boldsymbol"), 1
)
_COLUMNS = {"cases": 2, "aligned": 10, "pmatrix": 10, "bmatrix": 10}  # the most that each takes
_ALPHABETS = (r"\mathrm", r"\mathbf", r"\mathbb", r"\mathcal")
_DELIMITERS = (*"()[]|.", r"\{", r"\}", r"\|", r"\lfloor", r"\rfloor", r"\lceil", r"\rceil", r"\langle", r"\rangle")


class _UnreadableError(Exception):
    pass


def paragraphs(source: str) -> Iterator[Paragraph]:
    """Blank lines part the paragraphs, and so does a display. A formula that cannot be read stays text."""
    for part in re.split(r"\n\s*\n", source):
        words: list[str | Maths] = []
        for piece in _split(" ".join(part.split()), _DISPLAYED):
            if isinstance(piece, Maths):
                yield Paragraph(tuple(words), (piece,))
                words = []
            elif piece.strip():
                words += [w.replace(r"\$", "$") if isinstance(w, str) else w for w in _split(piece.strip(), _INLINE)]
        if words:
            yield Paragraph(tuple(words))


def unread(source: str) -> list[str]:
    """The formulas that stay text, though they were surely meant to be typeset."""
    words = (word for paragraph in paragraphs(source) for word in paragraph.words if isinstance(word, str))
    found = (match[0] for word in words for pattern in (_DISPLAYED, _INLINE) for match in pattern.finditer(word))
    return [formula for formula in found if re.search(r"[\\^_]", formula)]


def _split(text: str, pattern: re.Pattern[str]) -> Iterator[str | Maths]:
    start = 0
    for match in pattern.finditer(text):
        if (latex := rewritten(source := match[1] or match[2])) is not None:
            yield from (text[start : match.start()], Maths(source.strip(), latex))
            start = match.end()
    yield text[start:]


def rewritten(source: str) -> str | None:
    """The formula in LaTeX of our own making, which compiles; None if it has an unknown command or is malformed."""
    if len(source) > LONGEST:
        return None
    tokens = [
        match[0] for match in _TOKEN.finditer(source.translate(LOOKALIKES)) if not _ONLY_SIZES.fullmatch(match[0])
    ]
    try:
        return _run(["", *reversed(tokens)], 0, "")[0] or None
    except _UnreadableError:
        return None


def _run(tokens: list[str], depth: int, *closers: str) -> tuple[str, str]:
    """Consume tokens, from the end of the list, up to one of the `closers`, which is given too."""
    items = []
    while tokens[-1] not in closers:
        item = "{}" if tokens[-1] in ("^", "_") else _item(tokens, depth)
        marks = ["^", "_"]
        while tokens[-1] == "'":
            item += tokens.pop()
        while tokens[-1] in ("^", "_"):
            if (mark := tokens.pop()) not in marks:
                raise _UnreadableError
            marks.remove(mark)
            item += mark + _argument(tokens, depth)
        items.append(item)
    return " ".join(items), tokens.pop()


def _argument(tokens: list[str], depth: int) -> str:
    if tokens[-1].isdigit() and len(tokens[-1]) > 1:  # TeX takes one digit: \frac12
        tokens[-1:] = tokens[-1][1:], tokens[-1][0]
    is_group, item = tokens[-1] == "{", _item(tokens, depth + 1)
    return item if is_group else f"{{{item}}}"


def _item(tokens: list[str], depth: int) -> str:
    if not tokens[-1] or depth > DEEPEST:
        raise _UnreadableError
    token = _ALIASES.get(tokens[-1], tokens[-1])
    tokens.pop()
    if token == "{":
        return "{" + _run(tokens, depth + 1, "}")[0] + "}"
    if token == r"\left":
        left, inside = _delimiter(tokens), _run(tokens, depth + 1, r"\right")[0]
        return rf"\left{left} {inside} \right{_delimiter(tokens)}"
    if token == r"\sqrt" and tokens[-1] == "[":
        tokens.pop()
        return rf"\sqrt[{{{_run(tokens, depth + 1, ']')[0]}}}]{_argument(tokens, depth)}"
    if token in _ARGUMENTS and tokens[-1] != "[":
        return token + "".join(_argument(tokens, depth) for _ in range(_ARGUMENTS[token]))
    if token in _ALPHABETS and re.fullmatch(r"\{[A-Za-z0-9]+\}", word := _argument(tokens, depth).replace(" ", "")):
        return token + word
    if named := _WORDS.fullmatch(token):
        return _named(named[1], named[2], tokens, depth + 1)
    if re.fullmatch(r"[A-Za-z]|[0-9][0-9.]*", token):
        return token
    if token not in _SIGNS:
        raise _UnreadableError
    return _SIGNS[token]


def _named(command: str, word: str, tokens: list[str], depth: int) -> str:
    if command.startswith(("text", "mbox")):
        return rf"\text{{{escape_latex(word)}}}"
    if command.startswith("operatorname") and re.fullmatch("[A-Za-z]+", word):
        return rf"\{command}{{{word}}}"
    if command != "begin" or word not in _COLUMNS:
        raise _UnreadableError
    rows: list[list[str]] = [[]]
    closer, end = "", rf"\end{{{word}}}"
    while closer != end:
        cell, closer = _run(tokens, depth, "&", "\\\\", end)
        rows[-1].append("{}" * cell.startswith(("[", "*")) + cell)  # or it would be an option of the row's break
        rows += [[]] * (closer == "\\\\")
    if max(map(len, rows)) > _COLUMNS[word]:
        raise _UnreadableError
    return rf"\begin{{{word}}} " + r" \\ ".join(filter(None, map(" & ".join, rows))) + f" {end}"


def _delimiter(tokens: list[str]) -> str:
    if (sign := _SIGNS.get(tokens[-1], "")) not in _DELIMITERS:
        raise _UnreadableError
    tokens.pop()
    return sign
