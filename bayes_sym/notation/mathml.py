"""The printer's LaTeX as MathML, which browsers typeset with no script, font or network."""

from __future__ import annotations

import html
import re
import string
from typing import Any

from .escaping import MATH_SIGNS, unescape_latex
from .spelling import LETTERS

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\\\(?:\[\w+\])?|\\[A-Za-z]+\*?|\\.|\d+(?:\.\d+)?|.", re.DOTALL)
_MORE_SIGNS = """{{ }} ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ⟨langle ⟩rangle ≥geq ≤leq …dots ⋮vdots ↦mapsto ∖setminus ⊤top ⊥perp
    ∧wedge ∨vee ¬neg ∀forall ∃exists ⊂subset ⊆subseteq ≡equiv ≃simeq ≪ll ≫gg ↓downarrow ↑uparrow ∘circ ⊗otimes ′prime
    ⋆star"""
SIGNS = {command: sign for sign, command in MATH_SIGNS.items()} | {f"\\{s[1:]}": s[0] for s in _MORE_SIGNS.split()}
_ORDINARY = "∞∂∇∅⊤…ℓ"
_SPACES = {r"\,": 0.17, r"\;": 0.28, r"\ ": 0.33, r"\!": 0, r"\quad": 1, r"\qquad": 2}
_ACCENTS = {r"\bar": "‾", r"\hat": "^", r"\tilde": "~", r"\dot": "˙"}
_BOLD = {ord(c): chr(0x1D400 + n) for n, c in enumerate(string.ascii_uppercase + string.ascii_lowercase)}
_ALPHABETS: dict[str, dict[int, Any]] = {
    r"\mathbb": str.maketrans("RZNEPQCIV", "ℝℤℕ𝔼ℙℚℂ𝕀𝕍"),
    r"\mathbf": _BOLD | {ord("1"): "𝟏"},
    r"\mathcal": str.maketrans(string.ascii_uppercase, "𝒜ℬ𝒞𝒟ℰℱ𝒢ℋℐ𝒥𝒦ℒℳ𝒩𝒪𝒫𝒬ℛ𝒮𝒯𝒰𝒱𝒲𝒳𝒴𝒵"),
    r"\mathrm": {},
}
_FENCES = {"cases": ("{", ""), "pmatrix": ("(", ")"), "bmatrix": ("[", "]")}
_WITH_LIMITS = (r"\sum", r"\prod", r"\lim", r"\max", r"\min", r"\operatorname*")


def mathml(source: str, display: bool = False) -> str:
    """A `<math>` element for LaTeX that this package wrote."""
    body = _Converter(source).run()
    return f'<math display="block">{body}</math>' if display else f"<math>{body}</math>"


def _leaf(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{html.escape(text)}</{tag}>"


def _node(tag: str, *children: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{''.join(children)}</{tag}>"


def _fenced(left: str, inside: str, right: str) -> str:
    stretchy = f' stretchy="{str(bool(re.search("<mfrac|<mtable|<munder|∫", inside))).lower()}"'
    opener, closer = (_leaf("mo", sign, stretchy) if sign else "" for sign in (left, right))
    return _node("mrow", opener, inside, closer)


def _word(text: str) -> str:
    return _leaf("mo", text, ' lspace="0.1em" rspace="0.1em" movablelimits="true"')


class _Converter:
    def __init__(self, source: str) -> None:
        self.tokens = _TOKEN.findall(source)[::-1]

    def peek(self) -> str:
        while self.tokens and self.tokens[-1].isspace():
            self.tokens.pop()
        return self.tokens[-1] if self.tokens else ""

    def take(self) -> str:
        return self.tokens.pop() if self.peek() else ""

    def run(self) -> str:
        """Items up to the end of the group, the cell or the fence, which is left for the caller."""
        items: list[str] = []
        while (token := self.peek()) not in ("", "}", "&", r"\right") and not token.startswith(("\\\\", r"\end")):
            leading = token == "-" and bool(items) and bool(re.search(r">[(\[{=,<≤≥∝]</mo>$", items[-1]))
            item = self.scripted()
            items.append(item.replace("<mo>", '<mo form="prefix">', 1) if leading else item)
        return _node("mrow", *items)

    def scripted(self) -> str:
        tags = ("munder", "mover", "munderover") if self.peek() in _WITH_LIMITS else ("msub", "msup", "msubsup")
        base, scripts = self.item(), {"_": "", "^": ""}
        while self.peek() in ("_", "^", "'"):
            mark = self.take()
            scripts[mark.replace("'", "^")] += _leaf("mo", "′") if mark == "'" else self.item()
        present = [_node("mrow", script) for script in scripts.values() if script]
        return _node(tags[bool(scripts["_"]) + 2 * bool(scripts["^"]) - 1], base, *present) if present else base

    def verbatim(self) -> str:
        """The source of the next group."""
        self.take()
        pieces, depth = [], 1
        while self.tokens and (depth := depth + (self.tokens[-1] == "{") - (self.tokens[-1] == "}")):
            pieces.append(self.tokens.pop())
        self.take()
        return "".join(pieces)

    def delimiter(self) -> str:
        token = self.take()
        return "" if token == "." else SIGNS.get(token, token)

    def item(self) -> str:
        token = self.take()
        if token == "{":
            inside = self.run()
            self.take()
            return inside
        if token == r"\left":
            left, inside, _ = self.delimiter(), self.run(), self.take()
            return _fenced(left, inside, self.delimiter())
        if token.startswith(r"\begin"):
            return self.table(token[7:-1])
        if token in (r"\Bigl", r"\Bigr"):
            return _leaf("mo", self.delimiter(), ' stretchy="true" minsize="1.8em" maxsize="1.8em"')
        return self.with_arguments(token) or self.single(token)

    def with_arguments(self, token: str) -> str | None:
        if token == r"\frac":
            return _node("mfrac", self.item(), self.item())
        if token == r"\binom":
            return _fenced("(", _node("mfrac", self.item(), self.item(), attributes=' linethickness="0"'), ")")
        if token in (r"\overset", r"\underset"):
            script, base = self.item(), self.item()
            return _node("mover" if token == r"\overset" else "munder", base, script)
        if token == r"\boldsymbol":
            return _node("mrow", self.item(), attributes=' style="font-weight: bold"')
        if token == r"\sqrt" and self.peek() == "[":
            _, order, _ = self.take(), self.item(), self.take()
            return _node("mroot", self.item(), order)
        if token == r"\sqrt":
            return _node("msqrt", self.item())
        if token in _ACCENTS:
            return _node("mover", self.item(), _leaf("mo", _ACCENTS[token]), attributes=' accent="true"')
        if token in _ALPHABETS:
            return _leaf("mi", self.verbatim().translate(_ALPHABETS[token]), ' mathvariant="normal"')
        if token in (r"\text", r"\operatorname", r"\operatorname*"):
            text = unescape_latex(self.verbatim().replace(r"\,", " ")).replace(" ", "\xa0")
            return _leaf("mtext", text) if token == r"\text" else _word(text)
        return None

    @staticmethod
    def single(token: str) -> str:
        if token in _SPACES:
            return f'<mspace width="{_SPACES[token]}em"></mspace>'
        sign = SIGNS.get(token) or (LETTERS.get(token[1:], token) if token.startswith("\\") else token)
        if sign.startswith("\\"):
            return _word(sign[1:])
        if sign[:1].isdigit():
            return _leaf("mn", sign)
        if sign.isalpha() or sign in _ORDINARY + "/":
            return _leaf("mi", sign, ' mathvariant="normal"' if sign.isupper() and not sign.isascii() else "")
        plain = ' stretchy="false"' + (' lspace="0" rspace="0"' if sign == "|" else "")
        return _leaf("mo", sign.replace("-", "−"), plain if sign in "()[]{}|⌊⌋⌈⌉" else "")

    def table(self, name: str) -> str:
        if name == "array":
            self.verbatim()
        rows, end = [[self.run()]], self.take()
        while end == "&" or end.startswith("\\\\"):
            rows += [[]] * (end != "&")
            rows[-1].append(self.run())
            end = self.take()
        if name == "aligned":  # an empty operand, so that a leading sign is spaced as a binary one
            rows = [[row[0], *(cell.replace("<mrow>", "<mrow><mi></mi>", 1) for cell in row[1:])] for row in rows]
        lines = (_node("mtr", *(_node("mtd", cell) for cell in row)) for row in rows)
        table = _node("mtable", *lines, attributes=f' class="{name}" displaystyle="true"')
        left, right = _FENCES.get(name, ("", ""))
        return _fenced(left, table, right)
