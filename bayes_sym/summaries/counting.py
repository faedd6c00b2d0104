"""The likeliest values of a law on the integers or on atoms, whose parameters are numbers."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.piecewise import indicator, when
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.laws.law import IMPROPER, Law
from bayes_sym.numerics import evaluate
from bayes_sym.results.result import Result
from bayes_sym.summaries.quantiles import quantile
from bayes_sym.summaries.support import atoms_of, hull

DIGITS = 40
TIE = sp.Rational(1, 10**32)  # masses whose ratio is this near 1 are equal
MOST_VALUES = 200_000
FEW_VALUES = 100  # that are quicker to list than to find quantiles of


def values_between(law: Law, lo: Any, hi: Any) -> list[sp.Expr]:
    """The law's atoms and, if it has a mass function, the integers, between two numbers and in order."""
    slack = max(abs(lo), abs(hi)) * TIE
    values = {atom for atom in map(to_sympy, atoms_of(law)) if lo - slack <= evaluate(atom, DIGITS) <= hi + slack}
    if any(part.axes for part in law.parts):
        if hi - lo > MOST_VALUES:
            raise NumericalError(f"the law spreads over more than {MOST_VALUES} values, too many to list")
        values.update(map(sp.Integer, range(int(sp.ceiling(lo - slack)), int(sp.floor(hi + slack)) + 1)))
    return sorted(values)


def masses(law: Law, values: list[sp.Expr]) -> dict[sp.Expr, sp.Expr]:
    """The probabilities of those values that have any."""
    with facts.under(law.stated):
        total = Result([IMPROPER.of(law.integral())], law.stated).evalf(DIGITS)
    found = dict.fromkeys(values, sp.S.Zero)
    for part in law.parts:
        weight = Result([part.weight], part.inside(law.stated)).outcome.values[0]
        with facts.under(facts.NO_FACTS):
            formula = to_sympy(when(facts.positive(indicator(part.constraints)), weight))
        variable = law.variables[0].source
        mine = [v for v in values if v.is_Integer] if part.axes else found.keys() & {to_sympy(part.points[0][1])}
        for value in mine:
            found[value] += evaluate(formula, DIGITS, {variable: value}) / total
    return {value: mass for value, mass in found.items() if mass}


def _bulk(law: Law, tail: sp.Rational) -> list[sp.Expr]:
    """Two values beyond each of which lies at most this probability."""
    with facts.under(law.stated):
        _, lo, hi = hull(law)
    if lo and hi and (count := (hi - lo).integer) is not None and count < FEW_VALUES:
        return [evaluate(to_sympy(end), DIGITS) for end in (lo, hi)]
    return [quantile(law, q).evalf(DIGITS) for q in (tail, 1 - tail)]


def _ranked(law: Law, tail: sp.Rational) -> Iterator[list[tuple[sp.Expr, sp.Expr]]]:
    """Ever longer lists of the heaviest values with their masses, in order, with none heavier left out."""
    while True:
        lo, hi = _bulk(law, tail)
        found = masses(law, values_between(law, lo, hi))
        ranked = sorted(found.items(), key=lambda item: -item[1])
        yield [(value, mass) for value, mass in ranked if mass > tail * (1 + 2 * TIE)]
        tail /= 8


def heaviest(law: Law) -> sp.Expr:
    """The least of the likeliest values."""
    ranked = next(filter(None, _ranked(law, sp.Rational(1, 64))))
    return min(value for value, mass in ranked if mass >= ranked[0][1] * (1 - TIE))


def likeliest_run(law: Law, length: int) -> sp.Expr:
    """The start of the first of the likeliest runs of so many whole numbers."""
    if not all(to_sympy(atom).is_Integer for atom in atoms_of(law)):
        raise ModelError("a window over a mass function beside atoms needs the atoms at whole numbers")
    tail = sp.Rational(1, 64)
    while True:
        lo, hi = map(int, _bulk(law, tail))
        values = values_between(law, lo - length, hi + length)
        found = masses(law, values)
        below = [0, *accumulate(found.get(value, 0) for value in values)]
        runs = {v: below[i + length] - below[i] for i, v in enumerate(values[: len(values) - length + 1]) if v in found}
        if runs and (most := max(runs.values())) > tail * (1 + 2 * TIE):
            return min(start for start, mass in runs.items() if mass >= most * (1 - TIE))
        tail /= 8


def likeliest(law: Law, level: sp.Expr) -> sp.FiniteSet:
    """The fewest values that hold the probability `level`, and any that are as likely as the last of them."""
    wanted = evaluate(level, DIGITS)
    for ranked in _ranked(law, sp.Rational(1 - wanted) / 64):
        held = sp.S.Zero
        for _, mass in ranked:
            held += mass
            if held >= wanted * (1 - TIE):
                return sp.FiniteSet(*(value for value, other in ranked if other >= mass * (1 - TIE)))
    raise AssertionError
