"""Products of powers of lines: the Beta integral and its relatives."""

from __future__ import annotations

from collections.abc import Iterator

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, ZERO, Expr
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.functions import beta, betainc
from bayes_sym.algebra.signs import NEGATIVE
from bayes_sym.engine.changes import change_variable, new_variable
from bayes_sym.engine.hypergeometric import hypergeometric
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Reduction, Stage, rule
from bayes_sym.engine.trace import generic, holds, require


def _only_lines(p: Problem) -> bool:
    return not p.kernel.others and p.kernel.exponent is ZERO and p.lo is not None


def _power_at_infinity(p: Problem) -> Expr:
    return -add(line.exponent for line in p.kernel.lines) - 1


@rule("Beta integral", Stage.COMPLETE, ("t**(a - 1)*(c - t)**(b - 1)", "0", "c"))
def beta_integral(p: Problem) -> Expr | None:
    """∫_0^1 t^(a - 1) (1 - t)^(b - 1) dt = B(a, b), for a > 0 and b > 0."""
    if not _only_lines(p) or p.lo is None or p.hi is None or p.other_lines(p.lo, p.hi):
        return None
    a, b = p.power_at(p.lo), p.power_at(p.hi)
    require(positive(a), positive(b))
    return p.scale() * (p.hi - p.lo) ** (a + b - 1) * beta(a, b)


@rule("Beta integral of the second kind", Stage.COMPLETE, ("t**(a - 1)*(c + t)**(-a - b)", "0", "oo"))
def beta_prime_integral(p: Problem) -> Expr | None:
    """∫_0^∞ t^(a - 1) (1 + t)^(-a - b) dt = B(a, b), for a > 0 and b > 0."""
    if not _only_lines(p) or p.lo is None or p.hi is not None or len(others := p.other_lines(p.lo)) != 1:
        return None
    a, b, gap = p.power_at(p.lo), _power_at_infinity(p), p.lo - others[0].root
    require(positive(a), positive(b), positive(gap))
    return p.scale() * beta(a, b) / gap**b


@rule("Incomplete Beta integral", Stage.SPECIAL, ("t**(a - 1)*(1 + t)**(-b)", "0", "c"))
def incomplete_beta_integral(p: Problem) -> Expr | None:
    """∫_u^v t^(a - 1) (1 - t)^(b - 1) dt = B_(u, v)(a, b); a Möbius map brings any two lines to this."""
    if not _only_lines(p) or len(p.kernel.lines) != 2 or p.lo is None:
        return None
    first, second = sorted(p.kernel.lines, key=p.side, reverse=True)
    side = p.side(first)
    if side != p.side(second):
        assert p.hi is not None
        width = second.root - first.root
        a, b, size = first.exponent + 1, second.exponent + 1, width ** (first.exponent + second.exponent + 1)
        low, high = (p.lo - first.root) / width, (p.hi - first.root) / width
    else:
        if not holds(positive(generic(first.root - second.root) * side)):
            first, second = second, first
        a, b = first.exponent + 1, _power_at_infinity(p)
        size = ((first.root - second.root) * side) ** -b
        low, high = (ONE if end is None else (end - first.root) / (end - second.root) for end in (p.lo, p.hi)[::side])
    require(*([positive(a)] if low is ZERO else []), *([positive(b)] if high is ONE else []))
    return p.scale() * size * betainc(a, b, low, high)


@rule("Euler's hypergeometric integral", Stage.SPECIAL, ("t**(a - 1)*(1 - t)**(b - 1)*(1 + c*t)**(-2/3)", "0", "1"))
def euler_integral(p: Problem) -> Expr | None:
    """∫_0^1 t^(a - 1) (1 - t)^(b - 1) (1 - z t)^(-c) dt = B(a, b) 2F1(c, a; a + b; z), for a > 0, b > 0 and z < 1."""
    if not _only_lines(p) or p.lo is None or p.hi is None or len(others := p.other_lines(p.lo, p.hi)) != 1:
        return None
    a, b, [line] = p.power_at(p.lo), p.power_at(p.hi), others
    flip = -1 if facts.is_integer(line.exponent) and facts.base_sign(line.base) == NEGATIVE else 1
    first, last = (line.slope * (end - line.root) * flip for end in (p.lo, p.hi))
    require(positive(a), positive(b), positive(first), positive(last))
    if facts.is_positive(last - first):  # from the other end, so that 0 < z < 1
        first, last, a, b = last, first, b, a
    factor = p.of(p.body.without(line.base)).scale() * (p.hi - p.lo) ** (a + b - 1) * (first * flip) ** line.exponent
    return factor * beta(a, b) * hypergeometric([-line.exponent, a], [a + b], 1 - last / first)


@rule("Möbius substitution", Stage.SUBSTITUTE, ("t**(a - 1)*(1 + t)**(-a)*(c + t)**(-b)", "0", "oo"))
def moebius(p: Problem) -> Iterator[Reduction]:
    """u = (t - lo)/(t - r) sends the root r to ∞, which leaves one power fewer if ∞ was an end or was regular."""
    if not _only_lines(p) or p.lo is None or not 1 < len(others := p.other_lines(p.lo, p.hi)) < 4:
        return
    if p.hi is None or _power_at_infinity(p) is ONE:
        u = new_variable(p)
        line = min(others, key=lambda line: not all(facts.is_nonnegative(o.root - line.root) for o in others))
        side = p.side(line)
        forward = (p.t - p.lo) / (p.t - line.root) * side
        end = ONE if p.hi is None else (p.hi - p.lo) / (p.hi - line.root) * side
        yield change_variable(p, u, forward, (p.lo - line.root * side * u.expr) / (1 - side * u.expr), ZERO, end)
