"""Dirichlet's integral and the multinomial theorem, which take all the axes of a simplex at once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product as combinations
from math import prod

from sympy.functions.combinatorial.numbers import stirling

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr, Symbol, monomial, product
from bayes_sym.algebra.functions import factorial, gamma
from bayes_sym.algebra.powers import value_of
from bayes_sym.algebra.shifts import cancel_gammas, rising
from bayes_sym.engine import trace
from bayes_sym.engine.independence import Group, Monomials, monomials
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError


def over_simplex(whole: Group) -> Expr:
    """The total over shares that are positive and leave a positive rest. It raises `NoRuleError` for any other."""
    variables = [axis.variable for axis in whole.axes]
    shares = _shares(whole)
    constant, moving = whole.body.split(*variables)
    edges = {share.unit.base for share in shares} if not whole.axes[0].discrete else set()
    factor = monomial(
        1,
        {
            base: power
            for base, power in moving.factors.items()
            if base not in edges and polynomial.expandable_power(power) and not base.delicate
        },
    )
    terms, kernel = monomials(factor, variables), moving / factor
    if whole.axes[0].discrete:
        name, reason, value = "Multinomial theorem", "By the multinomial theorem", _sum(kernel, terms, shares)
    else:
        name, reason, value = "Dirichlet integral", "By Dirichlet's integral", _integral(kernel, terms, shares)
    trace.note(name, reason, total(moving, whole.axes, whole.constraints), value)
    return cancel_gammas(constant * value)


def _shares(whole: Group) -> list[Expr]:
    """The variables and the rest, if the constraints say just that these are positive, or as counts not negative."""
    first, shares = whole.axes[0], [axis.variable.expr for axis in whole.axes]
    used = add(shares)
    widest = [c.expr for c in whole.constraints if used.free <= c.expr.free]
    if len(widest) != 1 or any(axis.discrete != first.discrete for axis in whole.axes):
        raise NoRuleError
    shares.append(widest[0])
    room = widest[0] + used
    if set(whole.constraints) != set(map(first.beyond, shares)) or not room.free.isdisjoint(used.free):
        raise NoRuleError
    if not facts.decide(first.beyond(room)) or (first.discrete and not facts.is_integer(room)):
        raise NoRuleError
    return shares


def _integral(kernel: Expr, terms: Monomials, shares: Sequence[Expr]) -> Expr:
    """∫ Π p_i^(a_i - 1) = c^(Σa - 1) Π Γ(a_i)/Γ(Σa), where the p_i add up to c."""
    places, shapes, scale = {share.unit: i for i, share in enumerate(shares)}, [ONE] * len(shares), ONE
    variables = frozenset[Symbol]().union(*(share.free for share in shares[:-1]))
    for base, power in kernel.factors.items():
        if (i := places.get(value_of(base).unit)) is None or not power.free.isdisjoint(variables):
            raise NoRuleError
        if (ratio := value_of(base) / shares[i]).coefficient < 0 and power.integer is None:
            raise NoRuleError
        shapes[i], scale = shapes[i] + power, scale * ratio**power
    trace.require(*map(facts.positive, shapes))
    room, weight = add(shares), add(shapes)
    mean = add(
        c * product(rising(shapes[i], k) * room**k for i, k in degrees.items()) / rising(weight, sum(degrees.values()))
        for c, degrees in terms
    )
    return product([scale, mean, room ** (weight - 1), *map(gamma, shapes), 1 / gamma(weight)])


def _sum(kernel: Expr, terms: Monomials, shares: Sequence[Expr]) -> Expr:
    """Σ Π q_i^x_i/x_i! = (Σq)^n/n!, where the x_i add up to n. A falling factorial of x_i brings out powers of q_i."""
    variables = [symbol for share in shares[:-1] for symbol in share.free]
    odds, start = dict.fromkeys(shares[:-1], ONE), ONE
    for base, power in product([kernel, *map(factorial, shares)]).factors.items():
        if not base.free.isdisjoint(variables) or not facts.is_positive(value_of(base)):
            raise NoRuleError
        for key, coefficient in polynomial.expand_in(power, *variables).items():
            if key is ONE:
                start *= value_of(base) ** coefficient
            elif key in odds:
                odds[key] *= value_of(base) ** coefficient
            else:
                raise NoRuleError
    count, whole = add(shares), add([ONE, *odds.values()])
    chances = [each / whole for each in odds.values()]
    moments = []
    for coefficient, degrees in terms:
        for orders in combinations(*(range(1, degree + 1) for degree in degrees.values())):
            ways = prod(map(int, map(stirling, degrees.values(), orders)))
            powers = (chances[i] ** order for i, order in zip(degrees, orders, strict=True))
            moments.append(product([coefficient * ways, rising(count + 1 - sum(orders), sum(orders)), *powers]))
    return start * whole**count * add(moments) / factorial(count)
