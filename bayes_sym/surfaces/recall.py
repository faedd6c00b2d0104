"""What the reader of several solutions has seen, so that a later one cites it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from typing import NamedTuple

from bayes_sym.results.solution import is_calculus
from bayes_sym.results.steps import Step

_MILESTONES = ("result", "moment", "family", "kernel", "information", "probability")


class _Stretch(NamedTuple):
    """How many steps repeat those of an earlier problem, and whether they are its opening."""

    length: int
    is_opening: bool
    number: str


class Solved:
    """The solutions so far. `number` is that of the problem in hand, if they have numbers."""

    def __init__(self) -> None:
        self.number = self._previous = ""
        self._solutions: list[tuple[str, Sequence[Step]]] = []

    def begin(self, number: str) -> None:
        self._previous, self.number = self.number, number

    def add(self, steps: Sequence[Step]) -> None:
        self._solutions.append((self.number, steps))

    @property
    def rules(self) -> set[str]:
        return {step.name for _, steps in self._solutions for step in steps}

    def unseen(self, steps: Sequence[Step]) -> list[Step]:
        """The steps, with each stretch that has been seen cut down to what it found."""
        kept: list[Step] = []
        while steps:
            seen = max(self._stretches(steps), key=lambda each: each[:2], default=_Stretch(1, False, ""))
            source = "From above" if seen.number in (self.number, self._previous) else f"From problem {seen.number}"
            run, steps = steps[: seen.length], steps[seen.length :]
            if seen.length > 1:
                kept += _cited(run, source, seen.is_opening)
            elif run[0].name == "family" and kept and kept[-1].relation == "∝" and any(self._stretches(run)):
                kept[-1:] = [*kept[-1:] * (kept[-1].name != "recalled"), _recalled(run[0], source)]  # for its kernel
            else:
                kept += run
        return kept

    def _stretches(self, steps: Sequence[Step]) -> Iterator[_Stretch]:
        for number, earlier in self._solutions:
            for start in (index for index, step in enumerate(earlier) if _same(step, steps[0])):
                yield _Stretch(sum(takewhile(bool, map(_same, earlier[start:], steps))), not start, number)


def _same(first: Step, second: Step) -> bool:
    """An equation is the same whatever words lead to it."""
    if first.left is None or "argument" in (first.name, second.name):
        return first == second
    parts = ("left", "relation", "right", "conditions", "settings")
    return all(getattr(first, part) == getattr(second, part) for part in parts)


def _cited(run: Sequence[Step], source: str, is_opening: bool) -> Iterator[Step]:
    """A conclusion in words is about whatever its argument began with, so only a whole argument can be cited."""
    if is_opening and (ends := [index for index, step in enumerate(run) if _conclusion(step)]):
        yield replace(run[ends[-1]], name="recalled", reason=f"{source}, {_conclusion(run[ends[-1]])}")
        run = run[ends[-1] + 1 :]
    for is_argument, group in groupby(run, key=lambda step: step.name == "argument"):
        part = list(group)
        end = max((i for i, step in enumerate(part) if step.name in _MILESTONES and step.left is not None), default=0)
        if end and not is_argument:
            found = [step for step in part[:end] if step.name == "result" or step.name == part[end].name == "moment"]
            found = [step for step in found if part[end].name != "family"]
            yield from (_recalled(step, source) for step in (*found, part[end]))
            part = part[end + 1 :]
        yield from _without_working(part, source)


def _without_working(steps: Sequence[Step], source: str) -> Iterator[Step]:
    """Of integrals that were worked out before, only the values."""
    for step, after in zip(steps, [*steps[1:], None], strict=False):
        if is_calculus(step) and (after is None or after.depth <= step.depth):
            yield _recalled(step, source)
        elif is_calculus(step) or step.name != "square" or after is None:
            yield step


def _recalled(step: Step, source: str) -> Step:
    return step if step.settings else replace(step, name="recalled", reason=source)


def _conclusion(step: Step) -> str:
    """The words of a step of an argument that follow its "So"."""
    _, so, words = f". {step.reason}".rpartition(". So ")
    return words if so and step.name == "argument" else ""
