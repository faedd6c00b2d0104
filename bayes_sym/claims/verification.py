"""Whether a claim is the derived result."""

from typing import Any

from bayes_sym.results.verdict import Verdict


def verify(result: Any, claim: Any, where: Any = None) -> Verdict:
    return Verdict("undecided", "no method applies")
