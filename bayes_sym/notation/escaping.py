"""Arbitrary text as LaTeX or Markdown that shows it and runs no command of it. The LaTeX compiles with pdflatex."""

from __future__ import annotations

import re
import unicodedata

from .spelling import ACCENT_NAMES, GREEK_NAMES, LOOKALIKES


def _pairs(table: str) -> dict[str, str]:
    return {entry[0]: entry[1:] for entry in table.split()}


MATH_SIGNS = _pairs(
    r"""≤\le ≥\ge ≠\ne ≈\approx ∝\propto ∼\sim ±\pm ×\times ·\cdot ⋅\cdot −- ∞\infty ∈\in ∉\notin ∪\cup ∩\cap ∅\emptyset
    ∫\int ∑\sum ∏\prod ∂\partial ∇\nabla √\surd →\to ⇒\Rightarrow ⇔\Leftrightarrow ∣\mid ‖\| ℓ\ell ς\varsigma"""
)
_MATH = (
    MATH_SIGNS
    | {letter: "\\" + name for letter, name in GREEK_NAMES.items()}
    | _pairs(r"$\$ £\mathsterling §\mathsection °^\circ ′' •\bullet †\dagger ℝ\mathbb{R} ℤ\mathbb{Z} ℕ\mathbb{N}")
    | {digit: f"^{n}" for n, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {digit: f"_{n}" for n, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")}
)
_TEXT = (
    _pairs(
        r"""\\textbackslash{} ^\textasciicircum{} ~\textasciitilde{} <\textless{} >\textgreater{} |\textbar{}
        [{[} ]{]} `{`} –-- —--- ‘` ’' “`` ”'' …\dots{} ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{}
        ı\i{} ¿?` ¡!` «`` »''"""
    )
    | {sign: "\\" + sign for sign in "{}#%&_"}
    | {sign: rf"\ensuremath{{{command}}}" for sign, command in _MATH.items()}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)


def escape_latex(text: str) -> str:
    """`text` for LaTeX's text mode. A character that the standard fonts lack shows as its code point."""
    pieces: list[str] = []
    for character in unicodedata.normalize("NFC", text).translate(LOOKALIKES).replace(" ~ ", " ∼ "):
        for part in character if character in _TEXT else unicodedata.normalize("NFD", character):
            if part in ACCENT_NAMES and pieces and pieces[-1].startswith(r"\ensuremath"):
                pieces[-1] = rf"\ensuremath{{\{ACCENT_NAMES[part]}{{{pieces[-1]}}}}}"
            elif part in _ACCENTS and pieces:
                pieces[-1] = f"\\{_ACCENTS[part]}{{{pieces[-1]}}}"
            else:
                pieces.append(_escape(part))
    return "".join(pieces)


def unescape_latex(source: str) -> str:
    """The text that `escape_latex` made this LaTeX of."""
    signs = {command: sign for sign, command in _TEXT.items() if command[0] in "\\{"}
    marks = {command: mark for mark, command in (*_ACCENTS.items(), *ACCENT_NAMES.items())}
    known = "|".join(map(re.escape, sorted(signs, key=len, reverse=True)))
    text, closers = [], []
    for match in re.finditer(rf"{known}|(?:\\ensuremath\{{)?\\(\w+|\W)\{{|.", source):
        if match[1] in marks:
            closers += [""] * (match[0].count("{") - 1) + [marks[match[1]]]
        else:
            text.append(closers.pop() if match[0] == "}" and closers else signs.get(match[0], match[0]))
    return unicodedata.normalize("NFC", "".join(text))


def _escape(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character.isspace():
        return " "
    return character if " " < character <= "~" else f"(U+{ord(character):04X})"


def escape_markdown(text: str) -> str:
    """`text` on one line of Markdown, with no emphasis, link, HTML or mathematics."""
    plain = re.sub(r"[\\`*_\[\]#|~$]|^[-+=]|(?<=^\d)[.)]", r"\\\g<0>", re.sub(r"\s+", " ", text))
    return plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
