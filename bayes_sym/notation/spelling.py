"""How a symbol's name is written: `xbar` is x̄, `theta0` is θ_0, and `\\hat{p}` is p̂."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_LOWER = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega"  # noqa: E501
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = dict(zip(f"{_LOWER} {_UPPER}".split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", strict=True))
GREEK_NAMES = {letter: name for name, letter in GREEK.items()}
# Other ways to write the same letter.
VARIANTS = {"lamda": "λ", "Lamda": "Λ", "varepsilon": "ε", "vartheta": "θ", "varphi": "φ", "varrho": "ρ", "ell": "ℓ"}
LOOKALIKES = str.maketrans("µϵϑϕϱ∆", "μεθφρΔ")
LETTERS = GREEK | VARIANTS
ACCENTS = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303", "dot": "\u0307"}
WIDE_ACCENTS = {"overline": "bar", "widehat": "hat", "widetilde": "tilde"}

ACCENT_NAMES = {mark: name for name, mark in ACCENTS.items()}
_LETTER = f"[A-Za-z{''.join(GREEK_NAMES)}ℓ]"
_LETTER_NAME = "|".join(sorted(LETTERS, key=len, reverse=True))
_ACCENT = "|".join(ACCENTS)
_SCRIPT = rf"(?:{_LETTER}|[0-9,*+-])+"
_NAME = re.compile(
    rf"(?:(?P<letter>{_LETTER_NAME}|{_LETTER})(?:_?(?P<accent>{_ACCENT}))?|(?P<word>[A-Za-z]+))"
    rf"(?P<digits>[0-9]*)(?P<subscript>(?:_{_SCRIPT})*)(?:\^(?P<superscript>{_SCRIPT}))?(?P<primes>'*)"
)
_ACCENT_COMMAND = re.compile(rf"\\({_ACCENT}|{'|'.join(WIDE_ACCENTS)})(?: *\{{(\\?\w+)\}}| *(\\[A-Za-z]+)| +(\w))")


@dataclass(frozen=True)
class Spelling:
    """The parts of a name. Each holds only letters, digits and `,*+-`; Greek letters are Unicode."""

    base: str
    accent: str = ""
    subscript: str = ""
    superscript: str = ""
    primes: int = 0

    def __str__(self) -> str:
        """A symbol name with this spelling."""
        subscript, superscript = self.subscript and "_" + self.subscript, self.superscript and "^" + self.superscript
        return self.base + self.accent + subscript + superscript + "'" * self.primes


@lru_cache(maxsize=4096)
def spell(name: str) -> Spelling | None:
    """The parts of a mathematical name, or None for one that can only be shown as text."""
    match = _NAME.fullmatch(_plain(name))
    if not match:
        return None
    subscripts = [match["digits"], *match["subscript"].split("_")]
    return Spelling(
        base=match["word"] or LETTERS.get(match["letter"], match["letter"]),
        accent=match["accent"] or "",
        subscript=",".join(LETTERS.get(part, part) for part in subscripts if part),
        superscript=LETTERS.get(match["superscript"], match["superscript"] or ""),
        primes=len(match["primes"]),
    )


def _plain(name: str) -> str:
    """Turn the LaTeX and Unicode ways of writing a name into the ASCII one."""
    name = _ACCENT_COMMAND.sub(lambda m: (m[2] or m[3] or m[4]) + "_" + WIDE_ACCENTS.get(m[1], m[1]), name)
    name = re.sub(rf"\\({_LETTER_NAME})(?![A-Za-z])", lambda m: LETTERS[m[1]], name)
    name = re.sub(r"([_^])\{([^{}]*)\}", r"\1\2", name)
    name = unicodedata.normalize("NFD", name.translate(LOOKALIKES))
    name = re.sub("[₀-₉]+", lambda m: "_" + unicodedata.normalize("NFKD", m[0]), name)
    return "".join("_" + ACCENT_NAMES[c] if c in ACCENT_NAMES else c for c in name)
