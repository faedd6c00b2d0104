"""The answer to "is this true?"."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import sympy as sp

from bayes_sym.results.steps import formula

Status = Literal["refuted", "undecided", "supported", "proved"]  # from the worst to the best
_COLOURS = {"refuted": "#c62828", "undecided": "#b26a00", "supported": "#1565c0", "proved": "#2e7d32"}


@dataclass(frozen=True)
class Witness:
    """A `point`, by SymPy symbol, and the two values there. A side that has no value there is None."""

    point: Mapping[Any, Any]
    derived: Any
    claimed: Any

    def sentence(self, show: Callable[[Any], str]) -> str:
        place = ", ".join(show(sp.Eq(*pair, evaluate=False)) for pair in self.point.items())
        derived = "there is no true value" if self.derived is None else f"the true value is {show(self.derived)}"
        claimed = "has no value" if self.claimed is None else f"gives {show(self.claimed)}"
        return (f"at {place}: " if place else "") + f"{derived}, and the claim {claimed}"

    def __str__(self) -> str:
        return self.sentence(_as_text)


@dataclass(frozen=True, repr=False)
class Verdict:
    """A `status` with its `reason`. Only "proved" and "supported" are truthy.

    A refutation has a `witness`, and the `correct` formula or law if one is known. `conditions` are those that the
    truth needs and the claim leaves out.
    """

    status: Status
    reason: str = ""
    witness: Witness | None = None
    correct: Any = None
    conditions: Any = sp.true

    def __bool__(self) -> bool:
        return self.status in ("proved", "supported")

    def details(self, show: Callable[[Any], str] | None = None) -> list[str]:
        """The lines that follow the status and its reason. `show` writes a formula, by default as text."""
        show = show or _as_text
        lines = [self.witness.sentence(show)] if self.witness else []
        if self.correct is not None:
            lines.append(f"the right formula is {show(self.correct)}")
        return [*lines, omission] if (omission := self.omission(show)) else lines

    def omission(self, show: Callable[[Any], str] | None = None) -> str:
        """The sentence about the conditions that the claim leaves out; empty if there are none."""
        if self.conditions is sp.true:
            return ""
        return f"the claim omits the condition {(show or _as_text)(self.conditions)}"

    def __repr__(self) -> str:
        return "\n  ".join([self.status + (f": {self.reason}" if self.reason else ""), *self.details()])

    def _repr_markdown_(self) -> str:
        head = f'<b style="color:{_COLOURS[self.status]}">{self.status}</b>'
        reason = "".join(f"&#{ord(c)};" if c in "\\`*_[]$|~" else html.escape(c) for c in self.reason)
        lines = self.details(lambda item: f"${formula(_printable(item), as_latex=True)}$")
        return head + (f": {reason}" if reason else "") + "\n" + "".join(f"\n- {line}" for line in lines)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on several statements together: the first of the least good. It stops at a refutation."""
    seen = []
    for verdict in verdicts:
        if verdict.status == "refuted":
            return verdict
        seen.append(verdict)
    least = min(seen, key=lambda verdict: get_args(Status).index(verdict.status))
    return replace(least, conditions=sp.And(*(verdict.conditions for verdict in seen)))


def _printable(item: Any) -> Any:
    return sp.sympify(item) if isinstance(item, int | float) else item


def _as_text(item: Any) -> str:
    return formula(_printable(item), as_latex=False)
