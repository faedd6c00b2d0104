"""Sums of powers of k: digamma, zeta and Lerch functions."""

from __future__ import annotations

from collections.abc import Iterator

from bayes_sym import special
from bayes_sym.algebra import functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, monomial
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.functions import lerch, polygamma, zeta
from bayes_sym.algebra.powers import MINUS_ONE, is_log
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Reduction, Stage, rule
from bayes_sym.engine.rules.linearity import about
from bayes_sym.engine.rules.rational import partial_fractions, rational_part
from bayes_sym.engine.rules.sums import geometric_ratio
from bayes_sym.engine.trace import generic, require


def _power_factors(p: Problem) -> Expr:
    return monomial(1, {base: power for base, power in p.body.factors.items() if p.variable in base.free})


@rule("Rational sum", Stage.ELEMENTARY, ("1/((k + a)*(k + a + b))", "0", "oo"), discrete=True)
def rational_sum(p: Problem) -> Expr | None:
    """Σ 1/(k + a)^m is a difference of polygamma functions; an endless sum needs the degree to be below -1."""
    lines = p.kernel.lines
    poles = [line for line in lines if not line.is_polynomial]
    if p.lo is None or rational_part(p) is not p.body or not poles:
        return None
    if any(power.coefficient < 0 for power in p.kernel.others.values()):
        return None
    top = len(polynomial.coefficients(p.polynomial_part, p.variable) or [ONE]) - 1
    if top + sum(line.exponent.coefficient for line in poles) > (-2 if p.hi is None else -1):
        return None
    values = []
    for term in partial_fractions(p.body, p.variable):
        [line] = p.of(term.split(p.variable)[1]).kernel.lines
        require(positive(p.lo - line.root))
        order = -line.exponent - 1
        ends = [(p.lo, -1)] + ([] if p.hi is None else [(p.hi + 1, 1)])
        weight = term / (p.t - line.root) ** line.exponent * (-1) ** order / functions.factorial(order)
        values += [weight * side * polygamma(order, end - line.root) for end, side in ends]
    return add(values)


@rule("Zeta sum", Stage.ELEMENTARY, ("log(k + b)/(k + b)**(a + 1)", "1", "oo"), discrete=True)
def zeta_sum(p: Problem) -> Expr | None:
    """Σ z^k/(k + a)^s = Φ(z, s, a) for |z| < 1, and ζ(s, a) at z = 1 for s > 1; each logarithm differentiates in s."""
    lines, _, others = p.kernel
    logs = {base: power for base, power in others.items() if isinstance(base, Call) and is_log(base)}
    others = {base: power for base, power in others.items() if base not in logs and p.variable in base.free}
    if p.lo is None or len(lines) > 1 or others or len(logs) > 1 or (z := geometric_ratio(p)) is None:
        return None
    [(logarithm, count)] = logs.items() or [(None, ZERO)]
    inside = polynomial.linear(logarithm.args[0], p.variable) if logarithm else None
    if not (inside or (lines and not logs and not lines[0].is_polynomial)):
        return None
    root, s = (lines[0].root, -lines[0].exponent) if lines else (-inside[0] / inside[1], ZERO)  # type: ignore[index]
    if logs and (z is not ONE or inside != (-root, ONE) or not polynomial.expandable_power(count)):
        return None
    if s.number is not None and s.number < -functions.LARGEST_WORKED_OUT:
        return None  # the terms are easier to add up than such a function is to evaluate
    require(positive(p.lo - root))
    if p.hi is None or z is not ONE:
        require(*([positive(s - 1)] if z in (ONE, -ONE) else [positive(1 - z), positive(1 + z)]))
    generic(z * (s - 1) if z is ONE else z)
    weight = p.body / _power_factors(p) * (lines[0].slope ** -s if lines else ONE)

    def tail(start: Expr) -> Expr:
        if logs:
            return (-1) ** count * functions.call(special.zeta_derivative, count, s, start - root)
        return zeta(s, start - root) if z is ONE else lerch(z, s, start - root)

    ends = [(p.lo, 1)] + ([] if p.hi is None else [(p.hi + 1, -1)])
    return add(side * substitute(weight, {p.variable: end}) * tail(end) for end, side in ends)


@rule("Split the powers", Stage.EXPAND, ("(k + 2)/(k*(k + 1)*(a + 1)**k)", "1", "oo"), discrete=True)
def split_powers(p: Problem) -> Iterator[Reduction]:
    """A polynomial times a power is a sum of powers, and a rational function one of partial fractions."""
    singular = [line for line in p.kernel.lines if not line.is_polynomial]
    rational = rational_part(p)
    if len(singular) == 1 and not p.kernel.others.keys() - {MINUS_ONE} - rational.factors.keys():
        if reduction := about(p, p.polynomial_part, singular[0].root):
            yield reduction
    elif singular and len(terms := partial_fractions(rational, p.variable)) > 1:
        yield Reduction([p.of(term * p.body / rational) for term in terms])
