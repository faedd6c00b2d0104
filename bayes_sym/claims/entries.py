"""What a derivation file states: sections, claims and known misprints."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.results.verdict import Verdict


@dataclass(frozen=True)
class Section:
    """A heading, and the prose under it. Both are plain text."""

    title: str
    text: str
    file: Path
    line: int


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    """That `result` is `claimed`. `options` are the keywords of `verify`, and `text` is prose that goes before it."""

    title: str
    text: str
    file: Path
    line: int
    result: Any
    claimed: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    solution: Any = field(default=None, kw_only=True)

    @property
    def worked(self) -> Any:
        """What a document shows the steps of."""
        return self.result if self.solution is None else self.solution

    def judge(self, claimed: Any) -> Verdict:
        from bayes_sym.claims.verification import verify

        try:
            return verify(self.result, claimed, **self.options)
        except BayesSymError as error:
            return Verdict("undecided", str(error))

    @cached_property
    def verdict(self) -> Verdict:
        """Truthy if the entry stands. A claim that cannot be read is undecided."""
        return self.judge(self.claimed)

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __repr__(self) -> str:
        return f"{self.title}: {self.verdict!r}"

    def _repr_markdown_(self) -> str:
        return self.verdict._repr_markdown_()


@dataclass(frozen=True, eq=False, repr=False)
class Misprint(Claim):
    """That `result` is not `printed`; and that it is `claimed`, the correction, unless that is None."""

    printed: Any = None

    @cached_property
    def refutation(self) -> Verdict:
        """The verdict on the formula as printed."""
        return self.judge(self.printed)

    @cached_property
    def verdict(self) -> Verdict:
        if self.refutation:
            return Verdict("refuted", f"it is no misprint: as printed it is {self.refutation.status}")
        if self.refutation.status == "undecided":
            return replace(self.refutation, reason=f"as printed: {self.refutation.reason}")
        if self.claimed is None:
            return Verdict("proved", "the misprint is refuted", self.refutation.witness)
        correction = self.judge(self.claimed)
        if not correction:
            return replace(correction, reason=f"the correction: {correction.reason}")
        reason = f"the misprint is refuted, and its correction is {correction.status}"
        return replace(correction, reason=reason, witness=self.refutation.witness)


Entry = Section | Claim

# The files that are being loaded, the innermost last, with their entries so far. All threads share it.
recording: list[tuple[Path, list[Entry]]] = []


def _place() -> tuple[Path, int]:
    """The innermost call in the file that is being loaded, or else the caller of this module."""
    frame, places = inspect.currentframe(), []
    while frame := frame and frame.f_back:
        if frame.f_code.co_filename != __file__:
            places.append((frame.f_code.co_filename, frame.f_lineno))
    loading = recording[-1] if recording else None
    name, line = next((place for place in places if loading and place[0] == os.fspath(loading[0])), places[0])
    return Path(name), line


def _heading(title: Any, text: Any) -> tuple[str, str, Path, int]:
    if not isinstance(title, str) or not title.strip():
        raise ModelError(f"the first argument is a title, a string that is not empty, and not {title!r}")
    if not isinstance(text, str):
        raise ModelError(f"the text of {title!r} must be a string, not {type(text).__name__}")
    return " ".join(title.split()), inspect.cleandoc(text), *_place()


def _record(entry: Entry) -> None:
    if unknown := sorted(getattr(entry, "options", {}).keys() - {"where", "assume", "proportional"}):
        raise ModelError(f"{entry.title!r} has the unknown keyword {unknown[0]}=: the options are those of verify")
    if recording:
        recording[-1][1].append(entry)


def _as_it_is(value: Any) -> Any:
    """A copy of whatever may change before the claim is judged."""
    if isinstance(value, Mapping):
        return {key: _as_it_is(entry) for key, entry in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(map(_as_it_is, value))
    if isinstance(value, Iterator):
        return list(map(_as_it_is, value))
    return copy(value) if hasattr(type(value), "__setitem__") else value


def section(title: str, text: str = "") -> None:
    """Start a section of a derivation file."""
    _record(Section(*_heading(title, text)))


def claim(title: str, result: Any, claim: Any, *, text: str = "", solution: Any = None, **options: Any) -> Claim:
    """State that `result` is `claim`. The options are those of `verify`, which runs when the verdict is read.

    If `result` is only a part of an answer, such as a test's region, a document shows the steps of `solution`.
    """
    if solution is not None and not hasattr(type(solution), "steps"):
        raise ModelError(f"the solution of {title!r} must be a derived result or verdict: prose goes in text=")
    _record(entry := Claim(*_heading(title, text), *_as_it_is((result, claim, options)), solution=solution))
    return entry


def misprint(title: str, result: Any, printed: Any, *, correct: Any = None, text: str = "", **options: Any) -> Misprint:
    """State that `printed` must be refuted, and that `correct`, if it is given, must be accepted."""
    _record(entry := Misprint(*_heading(title, text), *_as_it_is((result, correct, options, printed))))
    return entry
