"""The pytest plugin: each claim of a derivation file is a test. `pytest_bayes_sym` calls on it."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from bayes_sym.claims import Claim
from bayes_sym.claims.detection import is_derivation, is_test_module
from bayes_sym.claims.files import LoadError, load_file


class OmittedConditionWarning(UserWarning):
    """A claim holds, but only under a condition that it does not state."""


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, Any, None]:
    outcome = yield
    if not outcome.excinfo and is_derivation(file_path):
        # pytest would import a file that is named on its command line, and so derive everything twice.
        patterns = parent.config.getini("python_files")
        has_tests = is_test_module(file_path) or any(map(file_path.match, patterns))
        others = outcome.get_result() if has_tests else []
        outcome.force_result([*others, DerivationFile.from_parent(parent, path=file_path)])


class DerivationFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            claims = load_file(self.path).claims
        except LoadError as error:
            claims = error.loaded.claims
            yield BrokenFile.from_parent(self, name="the file runs", line=error.line, error=error)
        seen = Counter[str]()
        for claim in claims:
            name = claim.title.replace("::", ":")
            while name in seen:
                seen[name] += 1
                name += f" ({seen[name]})"
            seen[name] = 1
            yield ClaimItem.from_parent(self, name=name, line=claim.line, claim=claim)


class _Item(pytest.Item):
    def __init__(self, *, line: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.line = line

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, self.name


class BrokenFile(_Item):
    """An error in a file fails one test, and leaves the claims before it, and other files, to be checked."""

    def __init__(self, *, error: Exception, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.error = error

    def runtest(self) -> None:
        raise pytest.fail.Exception(str(self.error), pytrace=False)


class ClaimItem(_Item):
    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim

    def runtest(self) -> None:
        verdict = self.claim.verdict
        self.user_properties.append(("verdict", verdict.status))
        if not verdict:
            pytest.fail(f"{self.location[0]}:{self.line}: {verdict!r}", pytrace=False)
        if omission := verdict.omission():
            warnings.warn_explicit(omission, OmittedConditionWarning, str(self.path), self.line)
