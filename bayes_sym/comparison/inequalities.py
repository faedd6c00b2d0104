"""Proofs that a formula keeps one sign, by calculus, where the algebra's quick reasoner has none."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, reduce
from operator import or_

import sympy as sp

from bayes_sym.algebra import facts, polynomial, sampling
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.domains import real_parts
from bayes_sym.algebra.expr import CACHE_SIZE, HALF, ONE, ZERO, Call, Expr, PoleError, Sum, Symbol, dummy, monomial
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.algebra.piecewise import conjuncts, floors, kinks
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.signs import (
    ANY,
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    flipped,
    of_number,
    plus,
    times,
)
from bayes_sym.algebra.smoothness import is_smooth, smooth_pieces
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.comparison.ranges import box, by_name, listed, scalars_in, sign_at, span
from bayes_sym.engine.regions import Axis, Limits, between
from bayes_sym.engine.totals import is_open
from bayes_sym.vectors.invariants import Invariant

MOST_STEPS = 80  # a long formula counts for several
SECONDS = 3  # of processor time for one formula
DEEPEST = 4
MOST_PIECES = 16
TRIAL_POINTS = 8
LONGEST = 2500  # in characters of an expression's key
FAILURES = (NoDerivativeError, NotRealError, PoleError, UnknownOrderError, UnsolvedError)

_EXACT = (POSITIVE, NEGATIVE, NIL)
_Method = Callable[[Expr, Limits, int], int]


def signs_of(expr: Expr, strict: bool = False) -> int:
    """The signs that a formula may have under the current facts. Each one that is left out is disproved.

    The search stops once one of + and - is ruled out, unless it is to be `strict` and rule out 0 too.
    """
    if any(symbol.source.is_Matrix for symbol in expr.free):
        return facts.sign(expr) & _signs_of(_in_scalars(expr), strict, facts.current())
    return _signs_of(expr, strict, facts.current())


def _in_scalars(expr: Expr) -> Expr:
    """With a symbol of the same signs for each scalar that is made of matrices. What links them is forgotten."""
    kinds = {POSITIVE: "positive", NEGATIVE: "negative", NONNEGATIVE: "nonnegative", NONPOSITIVE: "nonpositive"}
    names = {
        c: dummy("q", **{kinds.get(facts.sign(c.expr), "real"): True}) for c in polynomial.calls_in(expr, Invariant)
    }
    return substitute(expr, {call: name.expr for call, name in names.items()})


@lru_cache(CACHE_SIZE)
def _signs_of(expr: Expr, strict: bool, _: facts.Facts) -> int:
    signs, deadline = ANY, time.thread_time() + SECONDS
    for depth in (1, 2, DEEPEST):
        signs &= _Search(depth if strict else None, deadline).signs(expr, depth)
        if signs in _EXACT or (_is_settled(signs) and (depth > 1 or not strict)):
            break
    return signs


def is_unwieldy(expr: Expr) -> bool:
    """Whether a formula is too long, or has too many jumps, for calculus to be of use."""
    return len(expr.key) > LONGEST * MOST_PIECES or bool(floors(expr))


def is_shown(condition: Condition) -> bool:
    return not signs_of(condition.expr, strict=not condition.signs & NIL) & ~condition.signs


def unless_zero(expr: Expr) -> list[Condition]:
    """Simple conditions that say that a formula is not zero: e^c - c - 1 is not, if c is not."""
    if is_shown(facts.nonzero(expr)):
        return []
    for variable in scalars_in(expr) if expr.delicate else ():
        with suppress(*FAILURES):
            for turn in turning_points(derivative(expr, variable), variable):
                gap = variable.expr - turn
                if substitute(expr, {variable: turn}) is ZERO and all(_is_nonzero_if(expr, gap * s) for s in (1, -1)):
                    return conjuncts(facts.nonzero(gap))
    return conjuncts(facts.nonzero(expr))


def needs_to_be_real(formulas: Iterable[Expr]) -> list[Condition]:
    """What the roots, logarithms and divisions in some formulas need, beyond the current facts."""
    needs: list[Condition] = []
    for each in formulas:
        needs += [*real_parts(each, *by_name(each.free)), *unless_zero(polynomial.fraction(each)[1])]
    return [need for need in dict.fromkeys(needs) if not is_shown(need)]


def _is_nonzero_if(expr: Expr, side: Expr) -> bool:
    if facts.decide(facts.positive(side)) is False:
        return True
    with facts.assuming(facts.positive(side)):
        return is_shown(facts.nonzero(expr))


def turning_points(slope: Expr, variable: Symbol) -> list[Expr]:
    """Places at which a slope may change its sign."""
    found = []
    for base in slope.factors:
        with suppress(*FAILURES):
            found += [root.value for root in solve(base.expr, variable)]
    return list(dict.fromkeys([*found, ZERO]))


@lru_cache(CACHE_SIZE)
def _changes_sign(expr: Expr, known: facts.Facts) -> bool:
    """Whether a few values show that no proof is worth seeking."""
    if markers_in(expr.free):
        return False
    formula, seen, known = (
        to_sympy(expr),
        set(),
        known.without(*markers_in(s for c in known.conditions for s in c.expr.free)),
    )
    for point in sampling.points(expr.free, known, TRIAL_POINTS):
        seen.add(sign_at(formula, point))
        if seen >= {1, -1}:
            return True
    return False


def rational_polynomial(expr: Expr, variable: Symbol) -> sp.Poly | None:
    """The expression as a polynomial, for counting and isolating its roots, if its coefficients are rational."""
    found = polynomial.coefficients(expr, variable)
    if found is None or any(value.number is None for value in found):
        return None
    return sp.Poly([sp.Rational(value.number) for value in reversed(found)], sp.Dummy())


def _is_settled(signs: int) -> bool:
    return signs & NONZERO != NONZERO


class _Search:
    def __init__(self, strict_depth: int | None, deadline: float) -> None:
        self.steps, self.strict_depth, self.deadline = MOST_STEPS, strict_depth, deadline

    @property
    def is_spent(self) -> bool:
        return self.steps < 0 or time.thread_time() > self.deadline

    def signs(self, expr: Expr, depth: int) -> int:
        signs = facts.sign(expr)
        if signs in _EXACT or is_open(expr) or is_unwieldy(expr):
            return signs
        found = 0
        for known, piece in smooth_pieces(expr):
            with facts.under(known):
                found |= facts.sign(piece) & self._of_product(piece, depth)
            if found == ANY:
                break
        return signs & found

    def _of_product(self, expr: Expr, depth: int) -> int:
        signs, doubtful = of_number(expr.coefficient.numerator), []
        for base, power in expr.factors.items():
            own = facts.sign(monomial(1, {base: power}))
            is_enough = own in _EXACT if depth == self.strict_depth else _is_settled(own)
            if not is_enough and isinstance(base, Sum | Call) and power.integer is not None:
                found = self._of_sum(base.expr, depth)
                own &= found if power.integer % 2 else times(found, found) & NONNEGATIVE or ANY
            doubtful += [] if _is_settled(own) else [base.expr]
            signs = times(signs, own)
        if len(doubtful) == 1 and depth and _is_settled(counted := self._by_counting(expr, doubtful[0], depth)):
            return signs & counted
        if len(doubtful) < 2 or not depth or _changes_sign(expr, facts.current()):
            return signs
        # Two factors may change their signs together, as c - 1 and log c do.
        signs, simplest = NIL, min(doubtful, key=lambda factor: (factor.delicate, len(factor.key)))
        for side in (1, -1):
            with facts.assuming(facts.positive(simplest * side)):
                signs |= self._of_product(expr, depth - 1) if _is_settled(signs) else ANY
        return signs

    def _by_counting(self, expr: Expr, factor: Expr, depth: int) -> int:
        """A factor may have its other sign only at a whole number where the rest is zero, as in (n - 1) (n - 2)."""
        for variable in scalars_in(factor):
            (_, is_whole), lo, _ = span(variable)
            with suppress(*FAILURES):
                if is_whole and lo is not None and substitute(expr, {variable: lo}) is ZERO:
                    with facts.assuming(facts.nonnegative(variable.expr - lo - 1)):
                        return NIL | self._of_product(expr, depth - 1)
        return ANY

    def _of_sum(self, expr: Expr, depth: int) -> int:
        if not depth or self.is_spent or len(expr.key) > LONGEST or kinks(expr):
            return ANY
        for variable in scalars_in(expr):
            if values := listed(span(variable)):
                with suppress(*FAILURES), facts.under(facts.current().without(variable)):
                    return reduce(or_, (self.signs(substitute(expr, {variable: v}), depth) for v in values))
        if _changes_sign(expr, facts.current()):
            return ANY
        for method in (self._by_roots, self._by_shifting, self._by_slope):
            for variable in scalars_in(expr):
                self.steps -= 1 + len(expr.key) // 150
                if self.is_spent:
                    return ANY
                with suppress(*FAILURES):
                    if _is_settled(signs := self._over_range(method, expr, variable, depth - 1)):
                        return signs
        return ANY

    def _over_range(self, method: _Method, expr: Expr, variable: Symbol, depth: int) -> int:
        """The signs on the open range of a variable, taken as real, and at the ends that belong to it."""
        [(_, lo, hi)], implied = box([variable])
        reached = [end for end in (lo, hi) if end and not facts.decide(facts.nonzero(variable.expr - end))]
        real = Axis(dummy(variable.key, real=True))
        with facts.under(facts.current().without(variable).given(*(c for c in implied if variable not in c.expr.free))):
            with facts.assuming(*real.within(lo, hi)):
                signs = method(substitute(expr, {variable: real.variable.expr}), Limits(real, lo, hi), depth)
            for end in reached if _is_settled(signs) else ():
                signs |= self.signs(substitute(expr, {variable: end}), depth)
        return signs

    def _by_roots(self, expr: Expr, limits: Limits, depth: int) -> int:
        """A polynomial without a root in its range has one sign there."""
        (variable, _), *ends = limits
        exact = rational_polynomial(expr, variable)
        if exact is None or any(end and end.number is None for end in ends):
            return ANY
        lo, hi = (end and sp.Rational(end.number) for end in ends)
        at_ends = sum(end is not None and not exact.eval(end) for end in (lo, hi))
        return ANY if exact.count_roots(lo, hi) > at_ends else facts.sign(substitute(expr, {variable: between(limits)}))

    def _by_shifting(self, expr: Expr, limits: Limits, depth: int) -> int:
        """Write the range with a positive variable, in which the terms of a polynomial often have one sign."""
        (variable, _), lo, hi = limits
        rooted = any(term.factors.get(variable, ONE).integer is None for term in polynomial.terms(expr))
        if rooted and lo is not None and facts.is_nonnegative(lo):
            root = Axis(dummy("r", real=True))
            with facts.under(facts.current().without(variable).given(*root.within(lo**HALF, hi and hi**HALF))):
                return self.signs(substitute(expr, {variable: root.variable.expr**2}), depth + 1)
        if polynomial.laurent(expr, variable) is None or (lo in (None, ZERO) and hi is None):
            return ANY
        u = dummy("u", positive=True).expr
        value = (lo + hi * u) / (1 + u) if lo and hi else lo + u if lo else (hi or ZERO) - u
        with facts.under(facts.current().without(variable).given(*([facts.positive(hi - lo)] if lo and hi else []))):
            return self.signs(substitute(expr, {variable: value}), depth)

    def _by_slope(self, expr: Expr, limits: Limits, depth: int) -> int:
        """A function lies between its values at the ends of the stretches on which it is monotone."""
        variable = limits.axis.variable
        for divisor in _divisors(expr, variable):
            scaled = expr / divisor
            if not is_smooth(scaled, variable):
                continue
            slope = derivative(scaled, variable)
            for stretches in _partitions(slope, limits):
                signs = 0
                for stretch in stretches:
                    with suppress(*FAILURES):
                        signs |= self._monotone(scaled, slope, stretch, depth) if _is_settled(signs) else ANY
                        if stretch.hi is not limits.hi and stretch.hi is not None and _is_settled(signs):
                            signs |= self.signs(substitute(scaled, {variable: stretch.hi}), depth)
                        continue
                    signs = ANY
                if _is_settled(signs):
                    return signs
        return ANY

    def _monotone(self, expr: Expr, slope: Expr, stretch: Limits, depth: int) -> int:
        axis, lo, hi = stretch
        with facts.assuming(*axis.within(lo, hi)):
            trend = self.signs(slope, depth)
        signs = ANY
        for place, change in ((Place(lo, 1), trend), (Place(hi, -1), flipped(trend))):
            with suppress(*FAILURES), facts.under(facts.current().without(axis.variable)):
                if _is_settled(trend) and not _is_settled(signs) and (end := limit(expr, axis.variable, place)):
                    signs &= plus(self.signs(end, depth), change)
        return signs


def _divisors(expr: Expr, variable: Symbol) -> Iterator[Expr]:
    """Positive functions to divide by: 1, and those that leave a special function alone, for the slope to lose it."""
    yield ONE
    for call in polynomial.bases_in(expr):
        moving = polynomial.powers_of(expr, call).get(1, ONE).split(variable)[1] if variable in call.free else ONE
        if moving is not ONE and (signs := facts.sign(moving)) in (POSITIVE, NEGATIVE):
            yield moving if signs == POSITIVE else -moving


def _partitions(slope: Expr, limits: Limits) -> Iterator[list[Limits]]:
    """The range whole, and cut in two at each place where the slope may change its sign."""
    axis, lo, hi = limits
    yield [limits]
    for cut in turning_points(slope, axis.variable):
        if all(end is None or facts.is_nonnegative((cut - end) * side) for end, side in ((lo, 1), (hi, -1))):
            if cut not in (lo, hi):
                yield [Limits(axis, lo, cut), Limits(axis, cut, hi)]
