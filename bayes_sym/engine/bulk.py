"""Totals over many variables, by independent groups and by identities for a whole group."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr, product
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.shifts import cancel_gammas
from bayes_sym.engine import trace
from bayes_sym.engine.branching import Failure, by_cases
from bayes_sym.engine.gaussians import over_all_space
from bayes_sym.engine.independence import MANY_AXES, Group, grouped, linking_polynomial
from bayes_sym.engine.orders import axis_by_axis, roles_of
from bayes_sym.engine.simplex import over_simplex
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import NoRuleError, attempt


def in_bulk(whole: Group, signed: bool) -> Expr:
    """A total over many axes, as a product over groups of them: term by term, if only a polynomial links those."""
    link = linking_polynomial(whole)
    if len(grouped(whole._replace(body=whole.body / link))[1]) == 1:
        return _many_at_once(whole, signed)
    if polynomial.is_long_expansion(link):
        raise NoRuleError
    values = []
    for key, coefficient in polynomial.expand_in(link, *(axis.variable for axis in whole.axes)).items():
        fixed, groups = grouped(whole._replace(body=whole.body / link * key))
        with facts.assuming(*fixed.constraints):
            factors = [trace.once((group, signed), partial(_one_group, group, signed)) for group in groups]
        values.append(cancel_gammas(product([coefficient, fixed.body, indicator(fixed.constraints), *factors])))
        if polynomial.calls_in(values[-1], Failure) or (link is not ONE and is_open(values[-1])):
            raise NoRuleError
    return add(values)


def _one_group(group: Group, signed: bool) -> Expr:
    with facts.assuming():  # what one group learns is no concern of the next
        if len(group.axes) >= MANY_AXES:
            with suppress(NoRuleError), attempt():
                return _many_at_once(group, signed)
        return axis_by_axis(group, signed)


def _many_at_once(whole: Group, signed: bool) -> Expr:
    """The axes that range over the whole line, or the innermost ones that fill a simplex; and then any others."""
    blocks = grouped(whole._replace(body=ONE))[1]
    free = tuple(axis for block in blocks for axis in block.axes if not block.constraints and not axis.discrete)
    if len(free) >= MANY_AXES:
        inner, close = Group(ONE, free, ()), over_all_space
    else:
        inner, close = next(block for block in blocks if whole.axes[-1] in block.axes), over_simplex
    axes = tuple(axis for axis in whole.axes if axis not in inner.axes)
    if len(inner.axes) < MANY_AXES or (axes and signed):
        raise NoRuleError
    outer = tuple(condition for condition in whole.constraints if condition not in inner.constraints)
    with facts.assuming(*outer), trace.playing(roles_of(axes)):
        value = by_cases(lambda _: close(inner._replace(body=whole.body)))
    trace.relearn()
    return _one_group(Group(value, axes, outer), signed)
