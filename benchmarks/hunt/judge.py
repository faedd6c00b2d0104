"""Puts a problem to the package, and compares its number, its formula and its conditions with the oracle."""

import traceback
import warnings
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import sympy as sp
from mpmath import mp

import bayes_sym as bs
from bayes_sym.errors import NotAttainedError, TieError
from hunt.bodies import Estimate
from hunt.claims import Claim, checked
from hunt.findings import DIGITS, TOLERANCE, Finding
from hunt.formulas import Unsure, value_of
from hunt.matrices import Linear
from hunt.orders import Orders
from hunt.peaks import Landscape
from hunt.problems import Impossible, Problem
from hunt.samples import Twins, compared

_NAMES = {**vars(sp), "bs": bs}


def asked(problem: Problem) -> tuple[Callable, dict]:
    """The call, and the values of its symbols. The text that is run is the generator's own."""
    symbols = {name: eval(f"Symbol('{name}', {traits})", _NAMES) for name, traits in problem.symbols.items()}
    at = {symbols[name]: value for name, value in problem.at.items()}
    return lambda: eval(problem.call, _NAMES, symbols), at


class Oracle:
    def __init__(self, problem: Problem) -> None:
        self.question, self.truth, self.said = problem.question, cache(problem.truth), ""

    def accepts(self, answer, arbitrate: bool = True) -> bool:
        """Whether a number or an error is right. Where doubles do not say so, mpmath decides."""
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            try:
                if self._accepts(answer, False):
                    return True
            except Unsure:
                pass
            return arbitrate and self._accepts(answer, True)

    def _accepts(self, answer, is_precise: bool) -> bool:
        try:
            truth = self.truth(is_precise)
            if isinstance(truth, Landscape):
                is_right, self.said = truth.accepts(answer), str(truth)
                return is_right
            if callable(truth):
                return self._is_least(answer, cache(truth))
        except (MemoryError, OverflowError):
            raise Unsure("mpmath overflows") from None
        except Impossible:
            self.said = "impossible"
            return isinstance(answer, Exception) or (self.question == "marginal" and answer == 0)
        self.said = mp.nstr(truth.value, 10)
        if not mp.isfinite(truth.value):
            return isinstance(answer, bs.UndefinedError) or (self.question.endswith("risk") and answer == truth.value)
        return _is_number(answer) and abs(answer - truth.value) <= TOLERANCE * abs(truth.value) + 10 * truth.error

    def _is_least(self, answer, slope: Callable[..., Estimate]) -> bool:
        """The losses are convex, or fall and then rise, so the slope must change its sign at the answer."""
        if not _is_number(answer):
            self.said = f"a slope of {mp.nstr(slope(mp.one).value, 10)} at 1"
            return isinstance(answer, bs.UndefinedError) and not mp.isfinite(slope(mp.one).value)
        before, after = (slope(answer + side * (TOLERANCE * abs(answer) or 1e-12)) for side in (-1, 1))
        self.said = f"slopes of {mp.nstr(before.value, 5)} and {mp.nstr(after.value, 5)} around it"
        return all(
            s.value * side >= (-10 * s.error if mp.isfinite(s.value) else 0) for s, side in ((before, -1), (after, 1))
        )


def _is_number(answer) -> bool:
    return isinstance(answer, mp.mpf) and mp.isfinite(answer)


def _is_exceptional(conditions: sp.Basic, at: dict) -> bool:
    """Whether conditions that fail at a point hold right beside it."""
    nudges = ({s: v + side * sp.Rational(i * i + 1, 10**9) for i, (s, v) in enumerate(at.items())} for side in (1, -1))
    beside = [*nudges, *({**at, s: v + sp.Rational(side, 10**9)} for s, v in at.items() for side in (1, -1))]
    return any(value_of(conditions, point) is True for point in beside)


def findings(problem: Problem | Twins | Linear | Orders) -> Iterator[Finding]:
    """The last one counts. Those before it say what to report if time runs out."""
    try:
        if isinstance(problem, Claim):
            yield from checked(problem, asked(problem)[0])
        elif isinstance(problem, Linear | Orders):
            yield from problem.findings()
        else:
            yield from compared(problem) if isinstance(problem, Twins) else _findings(problem)
    except Unsure as doubt:
        yield Finding("oracle unsure", str(doubt))
    except Exception:
        yield Finding("crash", "".join(traceback.format_exc().splitlines(keepends=True)[-7:]))


def _findings(problem: Problem) -> Iterator[Finding]:
    (call, at), oracle, result = asked(problem), Oracle(problem), None
    yield Finding("out of time", "deriving")
    try:
        result = call()
        yield Finding("out of time", "in evalf")
        at = {s: value for s, value in at.items() if any(s == own.source for own in result.symbols)}
        answer = mp.mpf(result.evalf(DIGITS, subs=at)._to_mpmath(60))
    except (NotAttainedError, TieError) as error:
        answer = bs.UndefinedError(error) if problem.question == "least_loss" else error
    except bs.BayesSymError as error:
        answer = error
    yield Finding("oracle unsure", "out of time")
    if not isinstance(answer, bs.NumericalError) and not oracle.accepts(answer):
        status = "false error" if isinstance(answer, Exception) else "wrong number"
        yield Finding(status, f"{answer!r}, and the oracle has {oracle.said}")
        return
    if isinstance(answer, bs.NumericalError):
        so_far = Finding("no digits", str(answer))
    else:
        so_far = Finding("right number" if _is_number(answer) else "rightly none")
    if result is None:
        yield so_far
        return
    yield Finding("out of time", "in expr")
    try:
        formula, conditions, is_closed = result.expr, result.conditions, result.closed_form
        conditions &= result.support if isinstance(result, bs.Law) else True  # where a density is meant
    except bs.UndefinedError as error:
        yield so_far if oracle.accepts(error) else Finding("false error", f"expr raises {error!r}")
        return
    yield so_far._replace(detail=so_far.detail or "mpmath ran out of time on the formula")
    try:
        yield _on_formula(formula, conditions, is_closed, at, answer, oracle) or so_far
    except Unsure as doubt:
        yield so_far._replace(detail=so_far.detail or str(doubt))


def _on_formula(formula, conditions, is_closed: bool, at: dict, answer, oracle: Oracle) -> Finding | None:
    if value_of(conditions, at) is not True:
        is_narrow = _is_number(answer) and answer != 0 and not _is_exceptional(conditions, at)
        return Finding("narrow conditions", str(conditions)) if is_narrow else None
    if not is_closed or isinstance(answer, bs.ModelError):  # the latter says that the values break what was given
        return None

    def is_expected(value) -> bool:
        if _is_number(answer):
            return abs(value - answer) <= TOLERANCE * abs(answer) + (0 if answer else mp.mpf(10) ** -100)
        return value == answer or (isinstance(answer, bs.NumericalError) and oracle.accepts(value, arbitrate=False))

    value = value_of(formula, at, is_expected)
    if is_expected(value) or (_is_number(value) and oracle.accepts(value)):
        return Finding("right formula") if _is_number(answer) else None
    return Finding("wrong formula", f"{formula} if {conditions} is {mp.nstr(value, 10)}, and evalf has {answer!r}")
