"""TeX's conditionals, as far as the source decides them: \\iftrue, \\iffalse, and the switches of \\newif."""

from __future__ import annotations

import re

from .macros import DOUBTFUL, TRUTHS, Macros

_COMMAND = re.compile(r"\\(?:[A-Za-z@]+|.)", re.DOTALL)
_ARGUMENT = re.compile(r"\s*\{")


def is_conditional(command: re.Match[str], macros: Macros) -> bool:
    """Whether \\fi ends the command. It does not end \\iff, or one that takes arguments, such as \\ifthenelse."""
    if macros.meaning(command[0]) in TRUTHS:
        return True
    if not command[0].startswith(r"\if") or command[0] == r"\iff":
        return False
    own = macros.table.get(command[0])
    return own is DOUBTFUL or (own is None and not _ARGUMENT.match(command.string, command.end()))


def without_dead_branch(text: str, opener: re.Match[str], macros: Macros) -> str | None:
    """The text with blanks for all of a conditional but the branch that TeX takes. None if that is not known."""
    if (truth := TRUTHS.get(macros.meaning(opener[0]))) is None:
        return None
    depth, otherwise = 0, None
    for command in _COMMAND.finditer(text, opener.end()):
        if command[0] == r"\else" and not depth:
            otherwise = command
        elif command[0] == r"\fi" and not depth:
            taken = (opener, otherwise or command) if truth else (otherwise or command, command)
            start, end = taken[0].end(), max(taken[0].end(), taken[1].start())
            before, after = (
                re.sub(".", " ", part) for part in (text[opener.start() : start], text[end : command.end()])
            )
            return text[: opener.start()] + before + text[start:end] + after + text[command.end() :]
        depth += is_conditional(command, macros) - (command[0] == r"\fi")
    return None


def live_text(text: str, macros: Macros) -> str:
    """The text without the branches that are known not to be taken. Everything keeps its position."""
    position = 0
    while command := _COMMAND.search(text, position):
        text, position = without_dead_branch(text, command, macros) or text, command.end()
    return text
