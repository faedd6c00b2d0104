"""Problems whose answer is more than one number, such as a verdict or a fitted prior. Each brings its own check."""

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import sympy as sp

import bayes_sym as bs
from hunt.findings import Finding
from hunt.formulas import value_of
from hunt.problems import Problem


class Wrong(Exception):
    """The oracle contradicts the answer."""


class Claim(Problem):
    """`truth(answer)` takes the answer or the package's error, and gives a status or raises `Wrong`."""

    is_precise = False  # whether the oracle integrates in mpmath

    def value(self, kind: str) -> sp.Expr:
        self.wildness = min(self.wildness, 0.05)
        return super().value(kind)

    def where(self, point: dict) -> "Claim":
        """With other values for some symbols, which may be the package's."""
        there, named = copy.copy(self), {str(s): sp.S(value) for s, value in point.items()}
        there.values = {s: named.get(s.name, value) for s, value in self.values.items()}
        return there

    def own(self, expr: sp.Basic) -> sp.Basic:
        """A formula of the package, in the oracle's symbols."""
        return expr.xreplace({s: sp.Symbol(s.name, real=True) for s in expr.atoms(sp.Symbol)})

    def holds(self, statement: sp.Basic) -> bool:
        return value_of(self.own(sp.S(statement)), self.values) is True

    @property
    def is_allowed(self) -> bool:
        """Whether the values meet what the call assumes."""
        return all(map(self.holds, self.assumed))


def require(is_true: bool, complaint: str) -> None:
    if not is_true:
        raise Wrong(complaint)


def _status(claim: Claim, answer) -> str:
    """Where doubles contradict the answer, mpmath decides."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        with suppress(Wrong):
            return claim.truth(answer)
        claim.is_precise = True
        return claim.truth(answer)


def checked(claim: Claim, call: Callable) -> Iterator[Finding]:
    yield Finding("out of time", "deriving")
    try:
        answer = call()
    except bs.BayesSymError as error:
        answer = error
    yield Finding("oracle unsure", "out of time")
    try:
        found = Finding(_status(claim, answer))
    except Wrong as complaint:
        found = Finding("false error" if isinstance(answer, Exception) else "wrong claim", f"{answer!r}: {complaint}")
    except bs.BayesSymError as error:
        found = Finding("refused", repr(error))
    yield found
