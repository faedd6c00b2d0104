"""Observations from a CSV, TSV or plain text file. Whatever is ambiguous is refused, with its line."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from bayes_sym.errors import ModelError

_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xls", ".xlsx", ".ods")
_NUMBER = re.compile(
    r"[-+]?(?:[0-9]{1,99}\.?[0-9]{0,99}|\.[0-9]{1,99})(?:[eE][-+]?[0-9]{1,3})?|[-+]?[0-9]+/[1-9][0-9]*"
)
_MEANT_AS_A_NUMBER = re.compile(r"[-+−.,(<>~]?\d\S*|#[A-Z/0]+[!?]")
_MISSING = re.compile(r"|[-.?]|#?n/?a|nan|null|none|missing|[-+]?inf", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
_TRUTHS = {"true": 1, "false": 0}
_COMMAS = "if its commas are decimal ones, pass --decimal ,"

Number = int | Fraction


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_file_name(source: str) -> bool:
    return source.lower().endswith(_SUFFIXES) or bool(re.search(r"[^\W\d]", source) and _exists(source))


def _exists(source: str) -> bool:
    try:
        return any(mark in source for mark in "./\\") and Path(source).exists()
    except (OSError, ValueError):
        return False


def read_columns(
    path: Path, wanted: Mapping[str, str | None], decimal: str = ".", optional: Sequence[str] = ()
) -> dict[str, list[Number]]:
    """A column for each variable: the one that `wanted` gives by heading or number, or else its namesake.

    Of the `optional` names, those that head a further column get it.
    """
    try:
        rows = _rows(path.read_text("utf-8-sig"), decimal)
        places, body = _layout(rows, wanted, optional, decimal) if rows else ({}, [])
        if not body:
            raise ModelError("there are no observations in it")
        return {name: _column(body, place, decimal) for name, place in places.items()}
    except (UnicodeDecodeError, csv.Error):
        raise ModelError(f"{path} is not text in UTF-8: save it as CSV UTF-8") from None
    except (OSError, ModelError) as error:
        raise ModelError(f"{path}: {getattr(error, 'strerror', error)}") from None


def _rows(text: str, decimal: str) -> list[Row]:
    """The rows that hold anything but a comment. The delimiter is one that most of the lines have."""
    if "\0" in text:
        raise csv.Error
    text = re.sub(r"(?m)^[ \t]*#(?:[ #].*)?$|\Asep=.$", "", text)
    text = re.sub(r'(?m)^""$', "NA", text)  # how pandas saves a missing value in a lone column
    lines = [line.strip(" ") for line in re.sub(r'"[^"]*"', '""', text).splitlines() if line.strip()][:1000]
    marks = (mark for mark in "\t;|, " if mark != decimal and 2 * sum(mark in line for line in lines) > len(lines))
    delimiter = next(marks, "\t")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    for row in rows:
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    return [row for row in rows if row.cells]


def _layout(
    rows: list[Row], wanted: Mapping[str, str | None], optional: Sequence[str], decimal: str
) -> tuple[dict[str, int], list[Row]]:
    """The place of each name's column, and the rows of observations."""
    headings = [chosen or name for name, chosen in wanted.items()]
    for fold in (str, str.casefold):
        for index, row in enumerate(rows):
            cells = [fold(cell) for cell in row.cells]
            if all(fold(name) in cells for name in headings) and not any(map(str.isdecimal, headings)):
                places = _headed(row, headings, fold)
                named = {name: places[heading] for name, heading in zip(wanted, headings, strict=True)}
                return _with_optional(named, row, optional, fold), _under(row, rows[index + 1 :])
            if _has_data(row):
                break
    start = next((index for index, row in enumerate(rows) if _has_data(row)), len(rows))
    header, body = rows[start - 1] if start else None, rows[start:]
    if header and len(header.cells) == 1 and re.search(r"(?<!\S)[-+~<>]?[\d.,]*\d(?!\S)", header.cells[0]):
        raise ModelError(f"line {header.line} has {header.cells[0]!r}: if that is a heading, give it to --column")
    body = _under(header, body) if header else body
    width = max((len(row.cells) for row in body), default=len(wanted))
    if all(chosen and chosen.isdecimal() and 0 < int(chosen) <= width for chosen in wanted.values()):
        numbered = {name: int(chosen or 0) - 1 for name, chosen in wanted.items()}
        return _with_optional(numbered, header, optional, str) if header else numbered, body
    if not any(wanted.values()) and not (header and len(wanted) > 1):
        if width == len(wanted):
            return {name: place for place, name in enumerate(wanted)}, body
        if len(wanted) == len(rows) == 1 and width > 2:  # the sample on one line
            return dict.fromkeys(wanted, 0), [Row(body[0].line, [cell]) for cell in body[0].cells]
    found = f"its columns are {', '.join(header.cells)}" if header else f"it has {width} columns and no heading"
    example = f"{next(iter(wanted))}=" * (len(wanted) > 1) + (header.cells[-1] if header else "1")
    hint = f"; or {_COMMAS}" if decimal == "." and not header and width == 2 else ""
    raise ModelError(
        f"no column is known to be {' and '.join(headings)}; {found}: choose as in --column {example}{hint}"
    )


def _headed(header: Row, names: Sequence[str], fold: Callable[[str], str]) -> dict[str, int]:
    """The places of those names that the heading has."""
    cells = [fold(cell) for cell in header.cells]
    if twice := [name for name in names if cells.count(fold(name)) > 1]:
        raise ModelError(f"line {header.line} has two columns named {twice[0]}: give --column its number")
    return {name: cells.index(fold(name)) for name in names if fold(name) in cells}


def _with_optional(
    places: dict[str, int], header: Row, names: Sequence[str], fold: Callable[[str], str]
) -> dict[str, int]:
    return places | {name: at for name, at in _headed(header, names, fold).items() if at not in places.values()}


def _has_data(row: Row) -> bool:
    """A title or a heading has no number or truth value, and no mark of a missing one but an empty cell."""
    cells = filter(None, row.cells)
    return any(
        _MEANT_AS_A_NUMBER.fullmatch(cell) or cell.lower() in _TRUTHS or _MISSING.fullmatch(cell) for cell in cells
    )


def _under(header: Row, body: list[Row]) -> list[Row]:
    for row in body:
        if len(row.cells) > len(header.cells):
            raise ModelError(f"line {row.line} has more cells than the heading on line {header.line}: {_COMMAS}")
    return body


def _column(body: list[Row], place: int, decimal: str) -> list[Number]:
    """Numbers or truth values, but not both: a lone "true" may be a heading."""
    values = [_value(row, place, decimal) for row in body]
    truths = [row for row in body if row.cells[place].lower() in _TRUTHS]
    if 0 < len(truths) < len(body):
        line, cells = truths[0]
        raise ModelError(f"line {line} has {cells[place]!r} among numbers: if that is a heading, give it to --column")
    return values


def _value(row: Row, place: int, decimal: str) -> Number:
    if summary := next(filter(_SUMMARY.fullmatch, row.cells), None):
        raise ModelError(f"line {row.line} says {summary!r}, and is no observation: delete it")
    cell = row.cells[place] if place < len(row.cells) else ""
    plain = cell.replace("−", "-").translate({ord(","): ".", ord("."): ","} if decimal == "," else {})
    if _NUMBER.fullmatch(plain) and len(plain) < 200:
        return int(plain) if plain.isdecimal() else Fraction(plain)
    if cell.lower() in _TRUTHS:
        return _TRUTHS[cell.lower()]
    if _MISSING.fullmatch(cell):
        raise ModelError(f"line {row.line} has a missing value, {cell!r}: fill it in or delete the line")
    hint = f"; {_COMMAS}" if "," in cell and decimal == "." else ""
    raise ModelError(f"line {row.line} has {cell!r}, which is no plain number: leave out units and groups{hint}")
