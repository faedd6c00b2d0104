"""The leading term of an expression as a variable tends to a point, and so its limit."""

from __future__ import annotations

from math import factorial
from typing import NamedTuple

import sympy as sp

from bayes_sym import special
from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import (
    HALF,
    ONE,
    PI,
    ZERO,
    Base,
    Call,
    Expr,
    Oriented,
    PoleError,
    Sum,
    Symbol,
    dummy,
    number,
)
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import floors, kinks, tests
from bayes_sym.algebra.powers import MINUS_ONE, NotRealError, exp, log, log_of_base, sqrt, value_of
from bayes_sym.algebra.signs import NEGATIVE, NIL, POSITIVE
from bayes_sym.algebra.substitution import refine, substitute

MOST_STEPS = 24
HIGHEST_ORDER = 6
LONGEST_DIFFERENTIATED = 4000  # in characters of an expression's key: derivatives swell
SMALL = dummy("u", positive=True)  # the distance to the point, or its reciprocal at infinity
_U = SMALL.expr


class UnknownOrderError(Exception):
    """The leading term could not be found; `blocker` is a condition that would help, if there is one."""

    def __init__(self, blocker: Condition | None = None) -> None:
        self.blocker = blocker


class Place(NamedTuple):
    """A point approached from the right (side 1) or the left (-1). None is the infinity that has that side."""

    point: Expr | None
    side: int

    @property
    def nearby(self) -> Expr:
        return -self.side / _U if self.point is None else self.point + self.side * _U


class Leading(NamedTuple):
    """coefficient u^power log(1/u)^logs exp(growth) as u tends to 0, where `growth` outruns log u or is 0."""

    coefficient: Expr
    power: Expr = ZERO
    logs: Expr = ZERO
    growth: Expr = ZERO

    def times(self, other: Leading) -> Leading:
        return Leading(self.coefficient * other.coefficient, *(a + b for a, b in zip(self[1:], other[1:], strict=True)))

    def raised(self, exponent: Expr) -> Leading:
        return Leading(self.coefficient**exponent, *(part * exponent for part in self[1:]))

    @property
    def shape(self) -> Expr:
        return _U**self.power * (-log(_U)) ** self.logs * exp(self.growth)


def strict_sign(value: Expr) -> int:
    """1, -1 or 0."""
    signs = facts.sign(value)
    if signs not in (POSITIVE, NEGATIVE, NIL):
        raise UnknownOrderError(facts.positive(value if signs & POSITIVE else -value))
    return {POSITIVE: 1, NEGATIVE: -1, NIL: 0}[signs]


class _Expansion:
    def __init__(self) -> None:
        self.steps = MOST_STEPS
        self.known: dict[Base, Leading] = {}

    def step(self) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise UnknownOrderError

    def trend(self, term: Leading) -> int:
        """1 if the term grows without bound, -1 if it vanishes, and 0 if it is constant."""
        if term.growth is not ZERO:
            return strict_sign(self.of(term.growth).coefficient)
        return -strict_sign(term.power) or strict_sign(term.logs)

    def without_kinks(self, expr: Expr) -> Expr:
        while found := kinks(expr, SMALL):
            self.step()
            for test in tests(found[0]):
                side = strict_sign(self.of(test.expr).coefficient)
                facts.learn(facts.positive(test.expr * side))
            expr = refine(expr)
        return expr

    def without_floors(self, expr: Expr) -> Expr:
        """A floor whose argument has a limit is constant near it, at the level of the side that it comes from."""
        for step in floors(expr, SMALL):
            term = self.of(inside := self.without_kinks(step.args[0]))
            if (trend := self.trend(term)) <= 0:
                end = ZERO if trend else term.coefficient
                level = functions.floor(end)
                if facts.decide(facts.zero(level - end)) is not False and SMALL in inside.free:
                    is_below = strict_sign(self.of(inside - end).coefficient) < 0
                    level = functions.ceiling(end) - 1 if is_below else level
                return self.without_floors(substitute(expr, {step: level}))
        return expr

    def of(self, expr: Expr) -> Leading:
        constant, moving = expr.split(SMALL)
        term, exponents = Leading(constant), []
        for base, exponent in moving.factors.items():
            if base is MINUS_ONE:
                raise UnknownOrderError
            if SMALL in exponent.free:
                exponents.append(exponent * log_of_base(base))
            elif isinstance(base, Call) and base.head is sp.gamma and self.trend(self.of(base.args[0])) > 0:
                z = base.args[0]
                if strict_sign(self.of(z).coefficient) < 0:
                    raise UnknownOrderError
                exponents.append(((z - HALF) * log(z) - z + log(2 * PI) / 2) * exponent)
            else:
                term = term.times(self._base(base).raised(exponent))
        return term.times(self._exp(add(exponents))) if exponents else term

    def _exp(self, exponent: Expr) -> Leading:
        for call in polynomial.bases_in(exponent):  # a sum over data is a product, once it is an exponent
            if isinstance(call, Call) and SMALL in call.free and hasattr(call.head, "leading_of_exp"):
                found = polynomial.powers_of(exponent, call)
                if found.keys() - {0} != {1} or any(call in polynomial.bases_in(part) for part in found.values()):
                    raise UnknownOrderError
                return call.head.leading_of_exp(call, found[1]).times(self._exp(found.get(0, ZERO)))
        power = growth = ZERO
        while SMALL in exponent.free:
            term = self.of(exponent)
            if (trend := self.trend(term)) <= 0:
                return Leading(ONE if trend else exp(term.coefficient), power, ZERO, growth)
            self.step()
            if term[1:] == (ZERO, ONE, ZERO):
                power -= term.coefficient
            elif self.trend(term.times(Leading(ONE, ZERO, -ONE))) > 0:
                growth += term.coefficient * term.shape
            else:
                raise UnknownOrderError
            exponent -= term.coefficient * term.shape
        return Leading(exp(exponent), power, ZERO, growth)

    def _base(self, base: Base) -> Leading:
        if base not in self.known:
            if base is SMALL:
                self.known[base] = Leading(ONE, ONE)
            elif isinstance(base, Oriented) and not base.absolute:
                self.known[base] = self.of(value_of(base))
            elif isinstance(base, Sum):
                is_smooth = not polynomial.calls_in(base.expr, sp.floor, sp.LambertW, sp.atan2)
                self.known[base] = (is_smooth and _by_taylor(base.expr)) or self._sum(base)
            elif isinstance(base, Call) and isinstance(base.head, type | functions.Hypergeometric):
                self.known[base] = self._call(base)
            elif isinstance(base, Call) and hasattr(base.head, "leading"):
                self.known[base] = base.head.leading(base)
            else:
                raise UnknownOrderError
        return self.known[base]

    def _sum(self, base: Sum) -> Leading:
        best: list[Leading] = []
        for key, coefficient in polynomial.expand_in(base.expr, SMALL).items():
            term = self.of(key * coefficient)
            order = self.trend(term.times(best[0]._replace(coefficient=ONE).raised(-ONE))) if best else 1
            best = [term] if order > 0 else [*best, term] if order == 0 else best
        total = add(term.coefficient for term in best)
        if facts.sign(total) != NIL:
            return best[0]._replace(coefficient=total)
        scale = best[0]._replace(coefficient=ONE)
        return scale.times(self._by_derivative(base.expr / scale.shape))

    def _by_derivative(self, expr: Expr) -> Leading:
        """L'Hôpital's rule, for an expression that tends to 0 or to infinity."""
        self.step()
        if len(expr.key) > LONGEST_DIFFERENTIATED or floors(expr, SMALL):
            raise UnknownOrderError
        slope = self.of(derivative(expr, SMALL))
        if slope.growth is not ZERO:
            return slope.times(self.of(derivative(slope.growth, SMALL)).raised(-ONE))
        if strict_sign(slope.power + 1):
            return slope.times(Leading(1 / (slope.power + 1), ONE))
        if not strict_sign(slope.logs + 1):
            raise UnknownOrderError
        return slope.times(Leading(-1 / (slope.logs + 1), ONE, ONE))

    def _log(self, argument: Expr) -> Leading:
        term = self.of(argument)
        if term.growth is not ZERO:
            return self.of(term.growth)
        if strict_sign(term.power):
            return Leading(-term.power, ZERO, ONE)
        if term.logs is not ZERO:
            raise UnknownOrderError
        return self.of(argument - 1) if term.coefficient is ONE else Leading(log(term.coefficient))

    def _call(self, call: Call) -> Leading:
        head, args = call.head, call.args
        if head is sp.log:
            return self._log(args[0])
        if head is sp.floor:
            if self.trend(term := self.of(args[0])) <= 0:
                raise UnknownOrderError
            return term
        terms = [self.of(arg) for arg in args]
        trends = [self.trend(term) for term in terms]
        values = [ZERO if trend else term.coefficient for term, trend in zip(terms, trends, strict=True)]
        if max(trends[:-1], default=0) > 0:
            raise UnknownOrderError
        if trends[-1] > 0:
            return self._at_infinity(call, strict_sign(terms[-1].coefficient))
        if head in (sp.gamma, sp.polygamma) and values[-1].integer is not None and values[-1].integer <= 0:
            return self.of(past_the_pole(call, 1 - values[-1].integer))
        if values[-1] is ZERO and (form := _near_zero(call)) is not None:
            return self.of(form)
        try:
            value = functions.call(head, *values)
        except PoleError:
            value = ZERO
        return self._by_derivative(call.expr) if value is ZERO else Leading(value)

    def _at_infinity(self, call: Call, side: int) -> Leading:
        head, order, z = call.head, call.args[0], call.args[-1]
        if head in (sp.erf, sp.atan):
            return Leading((ONE if head is sp.erf else PI / 2) * side)
        if head is sp.erfi:
            return self.of(exp(z * z) / (sqrt(PI) * z))
        if head is sp.Ei:
            return self.of(exp(z) / z)
        if side < 0:
            raise UnknownOrderError
        if head is sp.uppergamma:
            return self.of(z ** (order - 1) * exp(-z))
        if head is sp.polygamma:
            return self.of(log(z) if order is ZERO else (-1) ** (order + 1) * functions.gamma(order) / z**order)
        if head in (sp.besselk, sp.besseli):
            return self.of(sqrt(PI / (2 * z)) * exp(-z) if head is sp.besselk else exp(z) / sqrt(2 * PI * z))
        if head is special.hyperu:
            return self.of(z**-order)
        if head is sp.zeta:
            return self.of(z ** (1 - order) / (order - 1))
        raise UnknownOrderError


def _by_taylor(expr: Expr) -> Leading | None:
    """The first term of the Taylor series that is not zero, if the derivatives up to it are finite."""
    try:
        for order in range(HIGHEST_ORDER):
            if facts.sign(value := substitute(expr, {SMALL: ZERO})) != NIL:
                return Leading(value / factorial(order), number(order))
            if len(expr.key) > LONGEST_DIFFERENTIATED:
                break
            expr = derivative(expr, SMALL)
    except (PoleError, NoDerivativeError):
        pass
    return None


def past_the_pole(call: Call, steps: int) -> Expr:
    z = call.args[-1]
    if call.head is sp.gamma:
        return functions.gamma(z + steps) / functions.pochhammer(z, steps)
    return functions.polygamma(call.args[0], z + steps) - functions.polygamma_steps(call.args[0], z, steps)


def _near_zero(call: Call) -> Expr | None:
    """The leading term of a function whose behaviour at 0 depends on its order."""
    head, order, z = call.head, call.args[0], call.args[-1]
    if head is sp.besseli:
        return (z / 2) ** order / functions.gamma(order + 1)
    if head is sp.besselk:
        order *= strict_sign(order)
        return -log(z) if order is ZERO else functions.gamma(order) * (2 / z) ** order / 2
    if head is sp.uppergamma and strict_sign(order) <= 0:
        return -log(z) if order is ZERO else -(z**order) / order
    if head in (special.hyperu, sp.zeta):
        raise UnknownOrderError
    return None


def leading(expr: Expr, variable: Symbol, place: Place) -> tuple[Leading, int]:
    """The leading term at a place, and whether its exponential part grows (1), vanishes (-1) or is absent (0)."""
    expansion = _Expansion()
    with facts.under(facts.current().without(variable).given(facts.positive(1 - _U))):
        try:
            nearby = expansion.without_floors(substitute(expr, {variable: place.nearby}))
            term = expansion.of(expansion.without_kinks(nearby))
            if _may_hide_zero(term.coefficient, expr):
                raise UnknownOrderError
            return term, 0 if term.growth is ZERO else expansion.trend(term)
        except (NoDerivativeError, PoleError, NotRealError) as error:
            raise UnknownOrderError from error


def _may_hide_zero(coefficient: Expr, expr: Expr) -> bool:
    """Whether the expansion has made a sum that is not worked out, as in 2 Σi - n (n + 1)."""
    totals = set(polynomial.binders_in(coefficient))
    return bool(totals and totals - set(polynomial.binders_in(expr))) and not facts.decide(facts.nonzero(coefficient))


def limit(expr: Expr, variable: Symbol, place: Place) -> Expr | None:
    """The one-sided limit, or None if it is infinite."""
    if variable not in expr.free:
        return expr
    if place.point is not None and not kinks(expr, variable) and not floors(expr, variable):
        try:
            with facts.under(facts.current().without(variable)):
                return substitute(expr, {variable: place.point})
        except PoleError:
            pass
    term, trend = leading(expr, variable, place)
    trend = trend or -strict_sign(term.power) or strict_sign(term.logs)
    return None if trend > 0 else ZERO if trend else term.coefficient
