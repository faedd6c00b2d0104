"""A claim that a set of numbers is another: the same pieces, with the same ends."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from bayes_sym.claims.printed import Printed
from bayes_sym.errors import ModelError
from bayes_sym.results.verdict import Verdict, worst

DIGITS = 25


def judge_set(truth: sp.Set, claim: sp.Set) -> Verdict:
    """Whether an end belongs to its interval is not compared."""
    truths, claims = _pieces(truth), _pieces(claim)
    if [(kind, len(ends)) for kind, ends in truths] != [(kind, len(ends)) for kind, ends in claims]:
        return Verdict("refuted", "the sets have different shapes", correct=truth.evalf(10))
    ends = ([end for _, piece in pieces for end in piece] for pieces in (truths, claims))
    verdict = worst(map(same_end, *ends))
    return verdict if verdict else replace(verdict, correct=truth.evalf(10))


def _pieces(region: sp.Set) -> list[tuple[type, list[sp.Expr]]]:
    """The intervals and finite sets from left to right, each with its ends or its members."""
    pieces = region.args if isinstance(region, sp.Union) else [region]
    if not all(isinstance(piece, sp.Interval | sp.FiniteSet) and not piece.free_symbols for piece in pieces):
        raise ModelError(f"{region} is not made of intervals and points that are numbers")
    ordered = sorted(pieces, key=lambda piece: piece.inf)
    return [(type(p), [p.start, p.end] if isinstance(p, sp.Interval) else sorted(p.args)) for p in ordered]


def same_end(truth: sp.Expr, claim: sp.Expr) -> Verdict:
    if truth.is_infinite or claim.is_infinite:
        return Verdict("proved", "both are unbounded") if truth == claim else Verdict("refuted", "one is unbounded")
    value = sp.Rational(claim.evalf(DIGITS))
    return (Printed.of(claim) or Printed(value, (abs(value) or sp.S.One) / 10 ** (DIGITS - 5))).verdict(truth)
