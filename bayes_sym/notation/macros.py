"""The macros of a manuscript: their definitions, and their expansion as text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..errors import ModelError
from .syntax import MAX_LENGTH

MAX_EXPANSIONS = 2000
DEFINITION = r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|DeclareMathOperator|DeclarePairedDelimiter|[gex]?def|let)(?![A-Za-z])\*?"  # noqa: E501
_COMMAND = re.compile(r"\\(?:[A-Za-z]+|.)", re.DOTALL)
_UNIT = re.compile(r"\\(?:[A-Za-z@]+|.)|.", re.DOTALL)
_SPACE = re.compile(r"\s*")
_PARAMETERS = re.compile(r"(?:#\d)*(?=\s*\{)")


@dataclass(frozen=True)
class Macro:
    body: str
    parameters: int = 0
    default: str | None = None  # of the first parameter, which is then optional
    starred: bool = False  # whether a use may carry a star or a size, as paired delimiters do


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
        if self.take("{"):
            return self.until("}")
        self.take("")
        if (unit := _UNIT.match(self.text, self.position)) is None:
            raise ModelError("a macro lacks an argument")
        self.position = unit.end()
        return unit[0]


@dataclass
class Macros:
    table: dict[str, Macro] = field(default_factory=dict)

    def define(self, command: str, cursor: Cursor) -> None:
        """Read the definition that `command` starts. One that is not plain substitution is left undefined."""
        name = cursor.argument().strip()
        macro: Macro | None
        if command.startswith(r"\DeclareMathOperator"):
            macro = Macro(rf"\operatorname{{{cursor.argument()}}}")
        elif command == r"\DeclarePairedDelimiter":
            macro = Macro(rf"\left{cursor.argument()} #1 \right{cursor.argument()} ", 1, starred=True)
        elif command == r"\let":
            cursor.take("=")
            target = cursor.argument()
            macro = self.table.get(target, Macro(target.replace("\\", "\\\0", 1)))  # NUL: never expand it again
        elif command.endswith("def"):
            parameters = _PARAMETERS.match(cursor.text, cursor.position)
            cursor.position = parameters.end() if parameters else cursor.position
            macro = Macro(cursor.argument(), len(parameters[0]) // 2) if parameters else None
        else:
            count = (cursor.optional() or "0").strip()
            default, body = cursor.optional(), cursor.argument()
            macro = Macro(body, int(count), default) if re.fullmatch("[0-9]", count) else None
        if macro is None:
            self.table.pop(name, None)
        elif not (command.startswith(r"\providecommand") and name in self.table):
            self.table[name] = macro

    def expand(self, text: str) -> str:
        position = expansions = 0
        while use := _COMMAND.search(text, position):
            position = use.end()
            if use[0] not in self.table:
                continue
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
