"""The macros of a manuscript: their definitions, and their expansion as text."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import ModelError
from .syntax import MAX_LENGTH

MAX_EXPANSIONS = 2000
DEFINITION = (
    r"(?:\\global\s*)?\\(?:(?:re)?new(?:command|environment)|providecommand|[gex]?def|let|newif"
    r"|Declare(?:RobustCommand|MathOperator|PairedDelimiter)|(?:New|Renew|Provide|Declare)DocumentCommand)(?![A-Za-z])\*?"
)
_COMMAND = re.compile(r"\\(?:[A-Za-z]+|.)", re.DOTALL)
_UNIT = re.compile(r"\\(?:[A-Za-z@]+|.)|.", re.DOTALL)
_SPACE = re.compile(r"\s*")
_PARAMETERS = re.compile(r"(?:#\d)*(?=\s*\{)")
_SPECIFICATION = re.compile(r"\s*(?:O\s*\{([^{}]*)\})?((?:\s*m)*)\s*")


@dataclass(frozen=True)
class Macro:
    body: str
    parameters: int = 0
    default: str | None = None  # of the first parameter, which is then optional
    starred: bool = False  # whether a use may carry a star or a size, as paired delimiters do


def _primitive(name: str) -> Macro:
    return Macro(name.replace("\\", "\\\0", 1))  # NUL: never expand it again


TRUTHS = {_primitive(r"\iftrue"): True, _primitive(r"\iffalse"): False}
DOUBTFUL = Macro("", -1)  # redefined in a place that TeX may or may not have run


class _Region(NamedTuple):
    """Source that `closer` ends. `before` holds what the macros that it changed had been."""

    closer: str
    is_group: bool
    before: dict[str, Macro | None]
    lasting: set[str]  # those that it changed globally


@dataclass
class Cursor:
    """A place in TeX source, from which arguments are taken."""

    text: str
    position: int = 0

    def take(self, literal: str) -> bool:
        start = _SPACE.match(self.text, self.position).end()  # type: ignore[union-attr]
        if found := self.text.startswith(literal, start):
            self.position = start + len(literal)
        return found

    def until(self, close: str) -> str:
        start, depth = self.position, 0
        for unit in _UNIT.finditer(self.text, start):
            if unit[0] == close and depth == 0:
                self.position = unit.end()
                return self.text[start : unit.start()]
            depth += (unit[0] == "{") - (unit[0] == "}")
        raise ModelError(f"a closing {close} is missing")

    def optional(self) -> str | None:
        return self.until("]") if self.take("[") else None

    def argument(self) -> str:
        return self.until("}") if self.take("{") else self.unit()

    def unit(self) -> str:
        self.take("")
        if (unit := _UNIT.match(self.text, self.position)) is None:
            raise ModelError("a macro lacks an argument")
        self.position = unit.end()
        return unit[0]


@dataclass
class Macros:
    table: dict[str, Macro] = field(default_factory=dict)
    regions: list[_Region] = field(default_factory=list)

    def open(self, closer: str, is_group: bool) -> None:
        """Begin a group; or else a region that may not be run, or not here: a branch, or a command's argument."""
        self.regions.append(_Region(closer, is_group, {}, set()))

    def close(self, closer: str) -> bool:
        """End the innermost region that `closer` ends, if there is one within the current braces."""
        last = next((region for region in reversed(self.regions) if region.closer in (closer, "}")), None)
        if last is None or last.closer != closer:
            return False
        while True:
            region = self.regions.pop()
            for name, before in region.before.items():
                after = self.table.get(name)
                self._put(name, before)
                if region is not last or not region.is_group:
                    self._set(name, after if before in (None, after) else DOUBTFUL, name in region.lasting)
            if region is last:
                return True

    def _put(self, name: str, macro: Macro | None) -> None:
        if macro is None:
            self.table.pop(name, None)
        else:
            self.table[name] = macro

    def _set(self, name: str, macro: Macro | None, is_global: bool = False) -> None:
        for region in reversed(self.regions):
            if not (is_global and region.is_group):
                region.before.setdefault(name, self.table.get(name))
                region.lasting.update([name] * is_global)
                break
            region.before.pop(name, None)
        self._put(name, macro)

    def meaning(self, name: str) -> Macro:
        return self.table.get(name) or _primitive(name)

    def switch(self, command: str) -> None:
        """Run a command such as \\drafttrue, if \\newif made it."""
        if (made := re.fullmatch(r"\\(\w+)(true|false)", command)) and rf"\if{made[1]}" in self.table:
            self._set(rf"\if{made[1]}", _primitive(rf"\if{made[2]}"))

    def define(self, prefixed: str, cursor: Cursor) -> None:
        """Read the definition that a command starts. One that is not plain substitution is left undefined."""
        command, name = prefixed.removeprefix(r"\global").strip().rstrip("*"), cursor.argument().strip()
        macro = self._read(command, cursor)
        if command.endswith("environment"):
            cursor.argument()
        elif not (command.lower().startswith(r"\provide") and name in self.table):
            self._set(name, macro, prefixed.startswith((r"\global", r"\gdef", r"\xdef")))

    def _read(self, command: str, cursor: Cursor) -> Macro | None:
        if command == r"\DeclareMathOperator":
            return Macro(rf"\operatorname{{{cursor.argument()}}}")
        if command == r"\DeclarePairedDelimiter":
            return Macro(rf"\left{cursor.argument()} #1 \right{cursor.argument()} ", 1, starred=True)
        if command == r"\newif":
            return _primitive(r"\iffalse")
        if command == r"\let":
            cursor.take("=")
            return self.meaning(cursor.unit())
        if command.endswith("DocumentCommand"):
            kinds, body = _SPECIFICATION.fullmatch(cursor.argument()), cursor.argument()
            return Macro(body, kinds[2].count("m") + (kinds[1] is not None), kinds[1]) if kinds else None
        if command.endswith("def"):
            parameters = _PARAMETERS.match(cursor.text, cursor.position)
            cursor.until("{")
            body = cursor.until("}")
            with suppress(ModelError):
                body = self.expand(body) if command in (r"\edef", r"\xdef") else body
                return Macro(body, len(parameters[0]) // 2) if parameters else None
            return None
        count = (cursor.optional() or "0").strip()
        default, body = cursor.optional(), cursor.argument()
        return Macro(body, int(count), default) if re.fullmatch("[0-9]", count) else None

    def expand(self, text: str) -> str:
        position = expansions = 0
        while use := _COMMAND.search(text, position):
            position = use.end()
            if use[0] not in self.table:
                continue
            if self.table[use[0]] is DOUBTFUL:
                raise ModelError(
                    f"{use[0]} is redefined under a condition, or in a command's argument, so its meaning here "
                    "is not known: define it once"
                )
            cursor = Cursor(text, position)
            body = self._substitute(self.table[use[0]], cursor)
            text, position = _joined(text[: use.start()], body, text[cursor.position :]), use.start()
            expansions += 1
            if expansions > MAX_EXPANSIONS or len(text) > 2 * MAX_LENGTH:
                raise ModelError(f"the expansion of {use[0]} does not end, or is too long")
        return text.replace("\0", "")

    @staticmethod
    def _substitute(macro: Macro, cursor: Cursor) -> str:
        if macro.starred and not cursor.take("*"):
            cursor.optional()
        arguments = []
        if macro.default is not None:
            given = cursor.optional()
            arguments.append(macro.default if given is None else given)
        arguments += [cursor.argument() for _ in range(macro.parameters - len(arguments))]
        by_name = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
        return _joined(*(by_name.get(part, part) for part in re.split(r"(#[1-9])", macro.body.replace(r"\xspace", ""))))


def _joined(*parts: str) -> str:
    """The parts in a row, without a command running into the letter after it."""
    text = ""
    for part in parts:
        text += " " * bool(part[:1].isalpha() and re.search(r"\\\0?[A-Za-z]+$", text[-40:])) + part
    return text
