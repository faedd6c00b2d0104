"""Real roots of an equation in one variable, by factoring and by undoing functions."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import comb, lcm
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, PI, ZERO, Base, Call, E, Expr, Oriented, PoleError, Sum, Symbol, number, product
from bayes_sym.algebra.facts import Condition, nonnegative, positive
from bayes_sym.algebra.powers import (
    NotRealError,
    exp,
    inside_bars,
    is_log,
    log,
    log_of_base,
    sqrt,
    up_to_sign,
    value_of,
)
from bayes_sym.algebra.substitution import substitute

DEEPEST = 8
HIGHEST_OPENED = 8  # a term with more brackets is slow to multiply out, and no method here solves the outcome


class UnsolvedError(Exception):
    """The roots have no closed form that the solver can find."""


class Solution(NamedTuple):
    """A root, where its conditions hold."""

    value: Expr
    conditions: tuple[Condition, ...] = ()


def solve(equation: Expr, variable: Symbol, depth: int = 0) -> list[Solution]:
    """Every real root of `equation = 0`. Coefficients are taken to be generic: none vanishes by accident."""
    if depth > DEEPEST:
        raise UnsolvedError
    found = []
    for base, exponent in equation.factors.items():
        if variable in base.free and not facts.is_negative(exponent):
            found += _roots_of_base(base.inner if isinstance(base, Oriented) else base, variable, depth)
    poles = [base.expr for base, power in equation.factors.items() if variable in base.free and power.coefficient < 0]
    lines = [line for pole in poles if (line := polynomial.linear(pole, variable))]
    return [
        root for root in dict.fromkeys(found) if not any(facts.decide(facts.zero(c + k * root.value)) for c, k in lines)
    ]


def _roots_of_base(base: Base, variable: Symbol, depth: int) -> list[Solution]:
    if line := polynomial.linear(base.expr, variable):
        return [Solution(-line[0] / line[1])]
    if facts.decide(facts.nonzero(base.expr)):
        return []
    if not isinstance(base, Sum):
        return _invert(base.expr, ZERO, variable, depth)
    if any(_degree_in_sums(term, variable) > HIGHEST_OPENED for term in base.terms):
        raise UnsolvedError
    terms = dict(polynomial.expand_in(base.expr, variable))
    if len(terms) > 2 and base.delicate and len(grouped := polynomial.by_transcendental_part(base.expr, variable)) == 2:
        if any(power.integer is None and variable in b.free for key in grouped for b, power in key.factors.items()):
            terms = grouped
    if len(terms) == 2 and not all(key.base is not None and is_log(key.base) for key in terms):
        (low, c0), (high, c1) = sorted(terms.items(), key=lambda item: len(item[0].factors))
        calls = [key.base for key in (low, high) if isinstance(key.base, Call) and key.base.head in _INVERSES]
        if len(calls) == 2 and calls[0].head is calls[1].head and (ratio := (c0 / c1).integer) in (1, -1):
            return solve(calls[0].args[0] * ratio + calls[1].args[0], variable, depth + 1)  # odd and one to one
        return _invert(high / low, -c0 / c1, variable, depth)
    if len(terms) > 3 and (power := shifted_power(base.expr, variable)):
        return _invert(*power, variable, depth)
    if len(terms) > 3 and (even := _even_quartic(base.expr, variable)):
        return _quadratic(*even, variable, depth)
    constant = terms.pop(ONE, ZERO)
    if any(root is not variable for root in _square_roots(base.expr, variable)):
        return _by_squaring(base.expr, variable, depth)
    for key, c1 in terms.items():
        if terms.keys() == {key, key * key}:
            return _quadratic(key, constant, c1, terms[key * key], variable, depth)
    if all(key.base is not None and is_log(key.base) for key in terms):
        scale = next(iter(terms.values()))
        inside = product(exp(key * c / scale) for key, c in terms.items())
        return _invert(inside, exp(-constant / scale), variable, depth + 1)
    for key in terms:
        if terms.keys() == {key, key * variable.expr} and key is not variable.expr:
            return _lambert({ONE / key: constant, variable.expr: terms[key * variable.expr]}, terms[key], variable)
    if terms.keys() == {variable.expr, variable.expr * log_of_base(variable)}:
        divided = {1 / variable.expr: constant, log_of_base(variable): terms[variable.expr * log_of_base(variable)]}
        return _lambert(divided, terms[variable.expr], variable)
    return _lambert(terms, constant, variable)


def shifted_power(equation: Expr, variable: Symbol) -> tuple[Expr, Expr] | None:
    """The two sides of (t - c)^k = r, if the equation is that multiplied out."""
    if not (found := polynomial.coefficients(equation, variable, polynomial.LARGEST_EXPANSION)):
        return None
    degree = max(k for k, coefficient in enumerate(found) if coefficient is not ZERO)
    centre = -found[degree - 1] / (degree * found[degree])
    if any(found[k] is not found[degree] * comb(degree, k) * (-centre) ** (degree - k) for k in range(1, degree - 1)):
        return None
    return (variable.expr - centre) ** degree, (-centre) ** degree - found[0] / found[degree]


def _even_quartic(equation: Expr, variable: Symbol) -> tuple[Expr, Expr, Expr, Expr] | None:
    """The square (t - c)², and the coefficients of a quadratic in it, if the equation is that multiplied out."""
    if len(found := polynomial.coefficients(equation, variable) or []) != 5 or found[4] is ZERO:
        return None
    centre = -found[3] / (4 * found[4])
    c0, c1, c2, _, c4 = polynomial.shifted(found, centre)
    return ((variable.expr - centre) ** 2, c0, c2, c4) if c1 is ZERO else None


def _degree_in_sums(term: Expr, variable: Symbol) -> int:
    return sum(
        int(k.coefficient) for b, k in term.factors.items() if variable in b.free and polynomial.expandable(b, k)
    )


def _given(condition: Condition, roots: Callable[[], list[Solution]]) -> list[Solution]:
    if (holds := facts.decide(condition)) is not None:
        return roots() if holds else []
    with facts.assuming(condition):
        return [Solution(root.value, (condition, *root.conditions)) for root in roots()]


def _quadratic(unknown: Expr, c0: Expr, c1: Expr, c2: Expr, variable: Symbol, depth: int) -> list[Solution]:
    discriminant = c1 * c1 - 4 * c0 * c2

    def roots() -> list[Solution]:
        spread = up_to_sign(sqrt(discriminant))  # with ±|s|, the roots would change places where s changes its sign
        values = [(-c1 + side * spread) / (2 * c2) for side in (-1, 1)]
        return [root for value in values for root in _invert(unknown, value, variable, depth)]

    return _given(nonnegative(discriminant), roots)


def _invert(left: Expr, right: Expr, variable: Symbol, depth: int) -> list[Solution]:
    """Solve `left = right`, where only `left` has the variable."""
    constant, left = left.split(variable)
    right /= constant

    def then(new_left: Expr, *values: Callable[[], Expr]) -> Callable[[], list[Solution]]:
        return lambda: [root for value in values for root in solve(new_left - value(), variable, depth + 1)]

    [(base, exponent), *others] = left.factors.items()
    if others or variable in exponent.free:
        if not facts.has_one_sign(left):
            return _by_squaring(polynomial.fraction(left - right)[0], variable, depth)
        flip = 1 if facts.is_nonnegative(left) else -1
        ratios = [(power / exponent).number for power in left.factors.values() if variable not in power.free]
        if len(ratios) == len(left.factors) and None not in ratios:
            degree = lcm(*(ratio.denominator for ratio in ratios if ratio)) / exponent
            return _given(positive(right * flip), then((left * flip) ** degree, lambda: (right * flip) ** degree))
        return _given(positive(right * flip), then(log(left * flip), lambda: log(right * flip)))
    inner = inside_bars(base)
    if inner is not value_of(base) or (exponent.integer is not None and exponent.integer % 2 == 0):
        sides = [s for s in (-1, 1) if facts.decide(positive(inner * s)) is not False]
        return _given(nonnegative(right), then(inner, *(lambda s=s: s * right ** (1 / exponent) for s in sides)))
    if exponent.integer in (1, -1) and not isinstance(base, Call):
        return then(inner, lambda: right**exponent)()
    if exponent.integer is None and facts.is_integer(exponent) and not facts.is_nonnegative(inner):
        raise UnsolvedError  # its roots depend on whether the power is even
    if exponent is not ONE:
        odd = exponent.integer is not None and not facts.is_nonnegative(inner)
        negative = _given(positive(-right), then(inner, lambda: -((-right) ** (1 / exponent)))) if odd else []
        return negative + _given(nonnegative(right), then(inner, lambda: right ** (1 / exponent)))
    if not isinstance(base, Call) or base.head not in _INVERSES:
        raise UnsolvedError
    inverse, reach = _INVERSES[base.head]
    roots = then(base.args[0], lambda: inverse(right))
    if reach is None:
        return roots()
    return _given(positive(reach - right), lambda: _given(positive(reach + right), roots))


def _square_roots(equation: Expr, variable: Symbol) -> list[Base]:
    factors = (pair for term in polynomial.terms(equation) for pair in term.factors.items())
    return [base for base, power in factors if variable in base.free and power.number and power.number.denominator == 2]


def _by_squaring(equation: Expr, variable: Symbol, depth: int) -> list[Solution]:
    """Isolate a square root and square, keeping the roots at which the two sides have opposite signs."""
    for root in _square_roots(equation, variable)[:1]:
        terms = polynomial.terms(equation)
        rooted = add(term for term in terms if term.factors.get(root, ONE).coefficient.denominator == 2)
        rest, found = equation - rooted, []
        opposite = facts.current().reduced(nonnegative(-rooted * rest))
        for solution in solve(rooted * rooted - rest * rest, variable, depth + 1):
            with suppress(PoleError, NotRealError), facts.assuming(*solution.conditions):
                there = Condition(substitute(opposite.expr, {variable: solution.value}), opposite.signs)
                found += _given(there, partial(list, [solution]))
        return found
    raise UnsolvedError


_INVERSES: dict[Any, tuple[Callable[[Expr], Expr], Expr | None]] = {
    sp.log: (exp, None),
    sp.erf: (lambda y: functions.call(sp.erfinv, y), ONE),
    sp.erfinv: (functions.erf, None),
    sp.atan: (lambda y: functions.call(sp.tan, y), PI / 2),
    sp.asin: (functions.sin, PI / 2),
}


def _lambert(terms: dict[Expr, Expr], constant: Expr, variable: Symbol) -> list[Solution]:
    """Equations that come to w exp(w) = z: a line plus a logarithm of a line, or plus an exponential of one."""
    if terms.keys() == {1 / variable.expr, log_of_base(variable)}:
        flipped = {variable.expr: terms[1 / variable.expr], log_of_base(variable): -terms[log_of_base(variable)]}
        return [Solution(1 / value, conditions) for value, conditions in _lambert(flipped, constant, variable)]
    slope = terms.pop(variable.expr, ZERO)
    if len(terms) != 1 or slope is ZERO:
        raise UnsolvedError
    [(key, weight)] = terms.items()
    if key.base is not None and is_log(key.base) and (line := polynomial.linear(exp(key), variable)):
        scale = slope / (weight * line[1])  # with u the logarithm's argument, w = scale u
        z = scale * exp(scale * line[0] - constant / weight)
        return [Solution((w / scale - line[0]) / line[1], c) for w, c in _lambert_branches(z)]
    if facts.is_positive(key) and (line := polynomial.linear(log(key), variable)):
        z = line[1] * weight / slope * exp(line[0] - line[1] * constant / slope)
        return [Solution(-constant / slope - w / line[1], c) for w, c in _lambert_branches(z)]
    raise UnsolvedError


def _lambert_branches(z: Expr) -> list[Solution]:
    def branch(index: int) -> Callable[[], list[Solution]]:
        return lambda: [Solution(functions.call(sp.LambertW, z, number(index)))]

    power = z.factors.get(E, ZERO)
    exists = nonnegative(ONE if z is power * exp(power) else z + exp(-ONE))
    return _given(exists, lambda: branch(0)() + _given(positive(-z), branch(-1)))


def linear_solution(equation: Expr, avoid: frozenset[Symbol] = frozenset()) -> tuple[Symbol, Expr] | None:
    """A symbol and the value that it must have if `equation = 0`."""
    for variable in sorted(equation.free - avoid, key=lambda s: s.key, reverse=True):
        line = polynomial.linear(equation, variable)
        if line and line[1] is not ZERO and facts.decide(facts.nonzero(line[1])):
            return variable, -line[0] / line[1]
    return None


def pinned_values(condition: Condition, avoid: frozenset[Symbol] = frozenset()) -> dict[Symbol, Expr]:
    """A symbol's only possible value, if the current facts leave one at the edge of this condition."""
    expr = facts.current().reduced(condition).expr
    for edge in (expr, expr + 1, expr - 1) if facts.is_integer(expr) else (expr,):
        if facts.decide(facts.zero(edge)) and (found := linear_solution(edge, avoid)):
            return {found[0]: found[1]}
    return {}
