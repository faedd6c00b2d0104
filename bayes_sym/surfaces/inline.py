"""An author's prose as paragraphs. Its `$...$` is read against a list of known commands, and written out afresh."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bayes_sym.notation.escaping import MATH_SIGNS, escape_latex
from bayes_sym.notation.prose import Maths, Paragraph
from bayes_sym.notation.spelling import GREEK, GREEK_NAMES, LOOKALIKES, WIDE_ACCENTS

LONGEST, DEEPEST = 2000, 20  # characters and groups of one formula

# As in Pandoc, dollars hug their formula and no digit follows, so that "$5 or $10" is money.
_INLINE = re.compile(r"(?<![\\$])\$(?![\s$])([^$]*[^\s\\$])\$(?![\d$])")
_DISPLAYED = re.compile(r"(?<!\\)\$\$([^$]+)\$\$")
_TOKEN = re.compile(r"\\(?:text|operatorname)\s*\{[^\\{}]*\}|\\[A-Za-z]+|\\.|[0-9]+(?:\.[0-9]+)?|\S")

_FUNCTIONS = "log ln exp max min sup inf lim det arg Pr sin cos tan sinh cosh tanh"
_MORE = r"\{ \} \, \; \! \quad \qquad \dots \top \mapsto \setminus \varepsilon \varphi \vartheta \varrho"
_SIGNS = {
    **{sign: sign for sign in (*"+-=<>()[]|,.;:!/*", *_MORE.split(), *MATH_SIGNS.values())},
    **{f"\\{name}": f"\\{name}" for name in (*GREEK, *_FUNCTIONS.split())},
    **{letter: f"\\{name}" for letter, name in GREEK_NAMES.items()},
    **MATH_SIGNS,
    **dict.fromkeys((r"\ldots", r"\cdots", "…"), r"\dots"),
    r"\leq": r"\le",
    r"\geq": r"\ge",
    r"\neq": r"\ne",
    r"\rightarrow": r"\to",
    r"\lvert": "|",
    r"\rvert": "|",
    "\\ ": r"\;",
    "~": r"\;",
    r"\%": r"\text{\%}",
}
_ALIASES = {rf"\{wide}": rf"\{plain}" for wide, plain in WIDE_ACCENTS.items()} | {
    r"\dfrac": r"\frac",
    r"\tfrac": r"\frac",
}
_ARGUMENTS = {r"\frac": 2, r"\binom": 2, r"\sqrt": 1, r"\bar": 1, r"\hat": 1, r"\tilde": 1, r"\dot": 1}
_ALPHABETS = (r"\mathrm", r"\mathbf", r"\mathbb", r"\mathcal")
_DELIMITERS = (*"()[]|.", r"\{", r"\}", r"\|")


class _UnreadableError(Exception):
    pass


def paragraphs(source: str) -> Iterator[Paragraph]:
    """Blank lines part the paragraphs, and `$$...$$` is displayed. A formula that cannot be read stays text."""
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


def _split(text: str, pattern: re.Pattern[str]) -> Iterator[str | Maths]:
    start = 0
    for match in pattern.finditer(text):
        if (latex := rewritten(match[1])) is not None:
            yield from (text[start : match.start()], Maths(match[1].strip(), latex))
            start = match.end()
    yield text[start:]


def rewritten(source: str) -> str | None:
    """The formula in LaTeX of our own making, which compiles; None if it has an unknown command or is malformed."""
    if len(source) > LONGEST:
        return None
    try:
        return _run(["", *reversed(_TOKEN.findall(source.translate(LOOKALIKES)))], "", 0) or None
    except _UnreadableError:
        return None


def _run(tokens: list[str], closer: str, depth: int) -> str:
    """Consume tokens, from the end of the list, up to and with the `closer`."""
    items = []
    while tokens[-1] != closer:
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
    tokens.pop()
    return " ".join(items)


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
        return "{" + _run(tokens, "}", depth + 1) + "}"
    if token == r"\left":
        left, inside = _delimiter(tokens), _run(tokens, r"\right", depth + 1)
        return rf"\left{left} {inside} \right{_delimiter(tokens)}"
    if token in _ARGUMENTS and tokens[-1] != "[":
        return token + "".join(_argument(tokens, depth) for _ in range(_ARGUMENTS[token]))
    if token in _ALPHABETS and re.fullmatch(r"\{[A-Za-z0-9]+\}", word := _argument(tokens, depth).replace(" ", "")):
        return token + word
    if named := re.fullmatch(r"(\\text)\s*\{(.*)\}|(\\operatorname)\s*\{([A-Za-z]+)\}", token):
        return f"{named[1] or named[3]}{{{escape_latex(named[2] or named[4] or '')}}}"
    if re.fullmatch(r"[A-Za-z]|[0-9][0-9.]*", token):
        return token
    if token not in _SIGNS:
        raise _UnreadableError
    return _SIGNS[token]


def _delimiter(tokens: list[str]) -> str:
    if tokens[-1] not in _DELIMITERS:
        raise _UnreadableError
    return tokens.pop()
