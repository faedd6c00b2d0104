"""`bayes-sym verify`: the verdict on every claim of some derivation files."""

from __future__ import annotations

import argparse
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from bayes_sym.claims.entries import Claim, Misprint
from bayes_sym.claims.files import LoadError, find, load_file
from bayes_sym.errors import ModelError

PASSED, FAILED = 0, 1
_NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Row(NamedTuple):
    file: Path
    line: int
    title: str
    status: str  # a verdict's, or "misprint" for one that was refuted as it should be, "incomplete" or "error"
    message: str
    seconds: float
    note: str = ""

    @property
    def passed(self) -> bool:
        return self.status in ("proved", "supported", "misprint")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="derivation files, or folders of them")
    parser.add_argument("--junit", "--junit-xml", "--junitxml", type=Path, metavar="FILE", help="write a JUnit report")
    parser.add_argument("--strict", action="store_true", help="fail a claim that omits a condition")
    parser.add_argument("-q", "--quiet", action="store_true", help="print only the failures and the totals")


def run(args: argparse.Namespace) -> int:
    """0 if every claim stands; 1 if one does not, or a file fails. No claim, or a wrong path, is a `ModelError`."""
    try:
        files = find(args.paths)
    except OSError as error:
        raise ModelError(f"cannot read {error.filename}: {error.strerror}") from None
    rows: list[Row] = []
    for index, file in enumerate(files, start=1):
        if not args.quiet:
            print(f"[{index}/{len(files)}] {file}", flush=True)
        for row in _rows(file, args.strict):
            rows.append(row)
            if not args.quiet:
                note = f"  ({row.note})" if row.note else ""
                print(f"  {row.status:<10} {row.line:>4}  {row.title}{note}", flush=True)
    for row in rows:
        if not row.passed:
            print(f"\n{row.file}:{row.line}: {row.title}\n{row.message}")
    if args.junit:
        try:
            args.junit.parent.mkdir(parents=True, exist_ok=True)
            _junit(rows).write(args.junit, encoding="utf-8", xml_declaration=True)
        except OSError as error:
            raise ModelError(f"cannot write {args.junit}: {error.strerror}") from None
    if not rows:
        raise ModelError(f"no claim was found in {', '.join(map(str, args.paths))}: state one with bs.claim")
    print(f"\n{_totals(rows)}")
    return PASSED if all(row.passed for row in rows) else FAILED


def _rows(file: Path, strict: bool) -> Iterator[Row]:
    try:
        yield from (_row(claim, strict) for claim in load_file(file).claims)
    except LoadError as error:
        yield from (_row(claim, strict) for claim in error.loaded.claims)
        yield Row(file, error.line, "the file stops here", "error", error.problem, 0)


def _row(claim: Claim, strict: bool) -> Row:
    started, note = time.perf_counter(), ""
    try:
        verdict = claim.verdict
        status, message, note = str(verdict.status), repr(verdict), verdict.omission()
        if verdict and strict and note:
            status = "incomplete"
        elif verdict and isinstance(claim, Misprint):
            status = "misprint"
    except Exception as error:  # one claim's fault must not hide the verdicts on the others
        status, message = "error", f"{type(error).__name__}: {error}"
    return Row(claim.file, claim.line, claim.title, status, message, time.perf_counter() - started, note)


def _totals(rows: Sequence[Row]) -> str:
    words = {"misprint": "refuted as known misprints", "error": "in error"}
    counts = Counter(row.status for row in sorted(rows, key=lambda row: (not row.passed, row.status != "proved")))
    listing = ", ".join(f"{count} {words.get(status, status)}" for status, count in counts.items())
    return f"{'passed' if all(row.passed for row in rows) else 'FAILED'}: {listing}"


def _junit(rows: Sequence[Row]) -> ElementTree.ElementTree:
    def element(parent: ElementTree.Element, tag: str, text: str = "", **attributes: object) -> ElementTree.Element:
        child = ElementTree.SubElement(parent, tag, {k: _NOT_IN_XML.sub("?", str(v)) for k, v in attributes.items()})
        child.text = _NOT_IN_XML.sub("?", text) or None
        return child

    root = ElementTree.Element("testsuites", name="bayes-sym verify")
    for file, group in groupby(rows, key=lambda row: row.file):
        cases = list(group)
        tags = [None if row.passed else "error" if row.status == "error" else "failure" for row in cases]
        counts = {"tests": len(cases), "failures": tags.count("failure"), "errors": tags.count("error")}
        suite = element(root, "testsuite", "", name=file, time=f"{sum(row.seconds for row in cases):.3f}", **counts)
        for row, tag in zip(cases, tags, strict=True):
            place = {"classname": file.stem, "file": file, "line": row.line}
            case = element(suite, "testcase", "", name=row.title, time=f"{row.seconds:.3f}", **place)
            summary = {"type": row.status, "message": row.message.partition("\n")[0]} if tag else {}
            element(case, tag or "system-out", f"{file}:{row.line}: {row.message}", **summary)
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)
