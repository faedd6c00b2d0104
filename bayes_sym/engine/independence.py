"""Many variables that fall into groups which have nothing to do with each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.expr import CACHE_SIZE, Base, E, Expr, Prime, Symbol, monomial, product, settle
from bayes_sym.algebra.facts import Condition
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.trace import NoRuleError

MANY_AXES = 4  # fewer are quick to take in turn

Monomials = list[tuple[Expr, dict[int, int]]]  # each coefficient, with the degree of each axis by its position


class Group(NamedTuple):
    """A function of some axes, and their region."""

    body: Expr
    axes: tuple[Axis, ...]
    constraints: tuple[Condition, ...]


def _factors(body: Expr, variables: tuple[Symbol, ...]) -> Iterator[Expr]:
    """The factors, with exp(u + v) and 2^(u + v) as two."""
    for base, power in body.factors.items():
        if (base is E or (isinstance(base, Prime) and base.value > 0)) and len(power.free) > 1:
            yield from (settle(1, {base: key * c}) for key, c in polynomial.expand_in(power, *variables).items())
        else:
            yield monomial(1, {base: power})


@lru_cache(CACHE_SIZE // 16)
def grouped(whole: Group) -> tuple[Group, Sequence[Group]]:
    """What mentions no axis, and the smallest groups of axes that no factor or constraint links."""
    variables = tuple(axis.variable for axis in whole.axes)
    factors, linked = list(_factors(whole.body, variables)), {v: frozenset([v]) for v in variables}
    for expr in (*factors, *(condition.expr for condition in whole.constraints)):
        joined = frozenset[Symbol]().union(*{linked[v] for v in expr.free if v in linked})
        linked |= dict.fromkeys(joined, joined)

    if len(set(linked.values())) == 1 and all(not c.expr.free.isdisjoint(linked) for c in whole.constraints):
        constant, moving = whole.body.split(*variables)  # without putting the exponent together again
        return Group(constant, (), ()), [whole._replace(body=moving)]

    def home(expr: Expr) -> frozenset[Symbol] | None:
        return next((linked[v] for v in expr.free if v in linked), None)

    found = {key: (list[Expr](), list[Axis](), list[Condition]()) for key in (None, *linked.values())}
    for factor in factors:
        found[home(factor)][0].append(factor)
    for axis in whole.axes:
        found[linked[axis.variable]][1].append(axis)
    for condition in whole.constraints:
        found[home(condition.expr)][2].append(condition)
    fixed, *groups = (Group(product(own), tuple(axes), tuple(region)) for own, axes, region in found.values())
    return fixed._replace(body=fixed.body * whole.body.coefficient), groups


def linking_polynomial(whole: Group) -> Expr:
    """The whole powers of sums in several of the axes, which linearity can take apart."""
    variables = {axis.variable for axis in whole.axes}
    sums = {base: power for base, power in whole.body.factors.items() if polynomial.expandable(base, power)}
    return monomial(1, {base: power for base, power in sums.items() if len(base.free & variables) > 1})


def monomials(factor: Expr, variables: Sequence[Symbol]) -> Monomials:
    """The terms of a polynomial. It raises `NoRuleError` for anything else, or for too many."""
    if polynomial.is_long_expansion(factor):
        raise NoRuleError
    found, places = [], {v: index for index, v in enumerate[Base](variables)}
    for key, coefficient in polynomial.expand_in(factor, *variables).items():
        if not all(base in places and (power.integer or 0) > 0 for base, power in key.factors.items()):
            raise NoRuleError
        found.append((coefficient, {places[base]: int(power.coefficient) for base, power in key.factors.items()}))
    return found
