"""Bodies with an elementary antiderivative."""

from __future__ import annotations

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.functions import is_long_series
from bayes_sym.algebra.powers import exp, log
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Stage, rule
from bayes_sym.engine.trace import NoRuleError, generic, require


@rule("Power integral", Stage.COMPLETE, ("(t + b)**(a - 3)", "1", "c + 1"))
def power_integral(p: Problem) -> Expr | None:
    """∫ (t - r)^(a - 1) dt = (t - r)^a/a, or log(t - r) if a = 0. An end at r needs a > 0; one at ∞, a < 0."""
    lines, exponent, others = p.kernel
    if len(lines) > 1 or others or exponent is not ZERO:
        return None
    if not lines or (lines[0].is_polynomial and None not in (p.lo, p.hi)):
        return None
    line, side = lines[0], p.side(lines[0])
    a = line.exponent + 1
    ends = [None if end is None else (end - line.root) * side for end in (p.lo, p.hi)]
    require(*(positive(-a if end is None else a) for end in ends if end is None or end is ZERO))
    low, high = (ZERO if end in (None, ZERO) else log(end) if a is ZERO else end**a / generic(a) for end in ends)
    return p.scale() * side * (high - low)


@rule("Polynomial integral", Stage.ELEMENTARY, ("(t + a)**2*(b - t)", "-c", "2"))
def polynomial_integral(p: Problem) -> Expr | None:
    """∫ t^k dt = t^(k + 1)/(k + 1), over a finite range."""
    if p.body is not p.polynomial_part or p.lo is None or p.hi is None:
        return None
    terms = polynomial.coefficients(p.body, p.variable) or []
    return add(c * (p.hi**k - p.lo**k) / k for k, c in enumerate(terms, start=1))


@rule("Exponential integral by parts", Stage.ELEMENTARY, ("(t + a)**2*exp(-b*t)", "c", "oo"))
def polynomial_times_exponential(p: Problem) -> Expr | None:
    """∫ P(t) exp(c t) dt = exp(c t) Σ (-1)^k P^(k)(t)/c^(k + 1). An infinite end needs exp(c t) to vanish there."""
    found = p.exponent_terms(0, 1)
    if not found or found[1] is ZERO or not p.has_only_polynomials:
        return None
    if p.whole_line:
        raise NoRuleError
    offset, c = found
    if len(lines := p.kernel.lines) == 1 and any(
        is_long_series(lines[0].exponent + 1, c * end) and facts.is_negative(c * p.side(lines[0]))
        for end in (p.lo, p.hi)
        if end is not None
    ):
        return None
    require(*(positive(c * end.side) for end in p.ends if end.point is None))
    generic(c)
    antiderivative: list[Expr] = []
    terms = polynomial.coefficients(p.polynomial_part, p.variable) or [ONE]
    for degree in reversed(range(len(terms))):
        antiderivative.insert(0, (terms[degree] - (antiderivative[0] * (degree + 1) if antiderivative else 0)) / c)
    values = (
        polynomial.from_coefficients(antiderivative, end) * exp(offset + c * end) * -side
        for end, side in p.ends
        if end is not None
    )
    return add(values)
