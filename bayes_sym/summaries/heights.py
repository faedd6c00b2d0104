"""What is being maximised, and which of some places is highest. It runs inside a derivation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bayes_sym.algebra import facts
from bayes_sym.algebra.asymptotics import Place
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.powers import log
from bayes_sym.engine import trace
from bayes_sym.errors import (
    BayesSymError,
    EscapeError,
    ImpossibleError,
    NotAttainedError,
    NumericalError,
    TieError,
    UndefinedError,
)
from bayes_sym.results.steps import formula


class TiedPeaksError(UndefinedError):
    """Several points are highest."""


class UnboundedError(UndefinedError):
    """The function has no upper bound."""


@dataclass(frozen=True)
class Subject:
    """What is maximised, in words and as a letter, and what counts as its maximum."""

    noun: str = "density"
    answer: str = "mode"
    letter: str = "f"
    interior: bool = False  # an end of the range does not count
    bounded: bool = False  # nor does a place where the function is infinite

    def missing(self, reason: str, single: bool = False, kind: type[UndefinedError] = UndefinedError) -> UndefinedError:
        return kind(f"there is no {'single ' * single}{self.answer}: the {self.noun} {reason}")

    def tied(self, where: str) -> UndefinedError:
        return self.missing(f"is equally high at {where}", True, TiedPeaksError)

    def unbounded(self, where: str, single: bool = False) -> UndefinedError:
        return self.missing(f"is unbounded {where}", single, UnboundedError)

    def unreached(self, error: TieError | NotAttainedError) -> BayesSymError:
        """What it means that a search found no one point."""
        if isinstance(error, TieError):
            return self.tied(f"several points ({str(error).split(': ')[-1]})")
        if self.bounded or isinstance(error, EscapeError):
            return self.missing("keeps rising towards an end of the range")
        return NumericalError(f"the search for the {self.answer} found no peak: the {self.noun} may be unbounded")

    def impossible(self) -> UndefinedError:
        return self.missing("is zero throughout, so the data are impossible", kind=ImpossibleError)


class Candidate(NamedTuple):
    """A place, and the height there or its limit. A height of None is infinite."""

    place: Place
    height: Expr | None


def exceeds(first: Expr | None, second: Expr | None) -> bool:
    """Whether one height is above another."""
    if first is None or second is None:
        return second is not None
    if facts.is_positive(first) and facts.is_positive(second) and (ratio := first / second).delicate:
        return trace.holds(positive(log(ratio)))
    return trace.holds(positive(first - second))


def highest(candidates: Sequence[Candidate], subject: Subject) -> Candidate:
    """The candidate that is above all those at other points."""
    best = [candidates[0]]
    for candidate in candidates[1:]:
        if exceeds(candidate.height, best[0].height):
            best = [candidate]
        elif not exceeds(best[0].height, candidate.height):
            best.append(candidate)
    points = list(dict.fromkeys(place.point or place.side for place, _ in best))
    if len(points) > 1 and not all(isinstance(p, Expr) and trace.holds(facts.zero(p - points[0])) for p in points):
        where = " and ".join(formula(p, False) if isinstance(p, Expr) else "-" * (p > 0) + "∞" for p in points[:2])
        raise subject.unbounded(f"at {where}", single=True) if best[0].height is None else subject.tied(where)
    return best[0]
