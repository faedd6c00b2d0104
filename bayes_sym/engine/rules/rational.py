"""Rational functions, and powers of a quadratic."""

from __future__ import annotations

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import HALF, INEXACT, ONE, PI, ZERO, Base, Expr, Symbol, monomial, product
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.functions import beta
from bayes_sym.algebra.powers import absolute, log, sqrt, value_of
from bayes_sym.algebra.tidy.decimals import has_decimal, unmarked
from bayes_sym.engine import trace
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Stage, rule
from bayes_sym.engine.trace import NoRuleError, generic, holds, require

HIGHEST_POLE = 12
FEW_POLES = 3
MOST_MOVING_POLES = 3  # that move with an outer variable. More give residues too long to integrate, or to evaluate well


def rational_part(p: Problem) -> Expr:
    """The polynomial factors, and the denominators of degree one or two."""
    poles = {
        base: power
        for base, power in p.body.factors.items()
        if power.integer is not None
        and -HIGHEST_POLE <= power.integer < 0
        and polynomial.coefficients(base.expr, p.variable, 2)
    }
    return p.polynomial_part * monomial(1, poles)


def _coefficients(expr: Expr, variable: Symbol) -> list[Expr]:
    if (found := polynomial.coefficients(expr, variable)) is None:
        raise NoRuleError
    return found


def _modulo(expr: Expr, modulus: list[Expr], variable: Symbol) -> Expr:
    """A rational function's remainder on division by a polynomial of degree one or two."""
    t, result = variable.expr, expr.split(variable)[0]

    def remainder(value: Expr) -> list[Expr]:
        return [*polynomial.divide(_coefficients(value, variable), modulus)[1], ZERO]

    for base, power in expr.split(variable)[1].factors.items():
        r0, r1, *_ = remainder(base.expr)
        factor = r0 + r1 * t
        if power.coefficient < 0 and r1 is ZERO:
            factor = 1 / generic(r0)
        elif power.coefficient < 0:
            m0, m1, m2 = modulus
            factor = (r0 * m2 - r1 * m1 - r1 * m2 * t) / generic(r0 * r0 * m2 - r0 * r1 * m1 + r1 * r1 * m0)
        for _ in range(abs(int(power.coefficient))):
            result = polynomial.from_coefficients(remainder(result * factor), t)
    return result


def partial_fractions(rational: Expr, variable: Symbol) -> list[Expr]:
    """Terms with one pole each, and then the polynomial part unless it is zero."""
    if rational.free == {variable} and (terms := _with_decimals_marked(rational, variable)):
        return terms
    poles = [
        (base, power) for base, power in rational.factors.items() if variable in base.free and power.coefficient < 0
    ]
    if -sum(power.coefficient for base, power in poles if trace.current().roles_in(base.expr)) > MOST_MOVING_POLES:
        raise NoRuleError
    terms = []
    while pole := next((b for b, e in rational.factors.items() if variable in b.free and e.coefficient < 0), None):
        power = monomial(1, {pole: rational.factors[pole]})
        terms.append(_modulo(rational / power, _coefficients(pole.expr, variable), variable) * power)
        rational -= terms[-1]
        if rational.factors.get(pole) is power.factors[pole]:
            raise NoRuleError
    return terms + [rational] * (rational is not ZERO)


def _with_decimals_marked(rational: Expr, variable: Symbol) -> list[Expr]:
    """The partial fractions of many poles from floats, without the mark of a float as a second unknown meanwhile."""
    poles = [base.expr for base, power in rational.factors.items() if variable in base.free and power.coefficient < 0]
    if len(poles) <= FEW_POLES or not has_decimal(rational):
        return []
    exact = {(plain := unmarked(pole)).unit.base: pole / plain for pole in poles}
    if len(exact) < len(poles) or None in exact or has_decimal(whole := unmarked(rational)):
        return []
    return [  # each has its own power of the mark, so that it does not cancel from a ratio of two integrals
        product([term, INEXACT.expr**index, *(exact[b] ** power for b, power in term.factors.items() if b in exact)])
        for index, term in enumerate(partial_fractions(whole, variable), start=1)
    ]


def _power_antiderivative(c: Expr, e: Expr, u: Expr | int) -> Expr:
    """∫_0^u (c + v²)^e dv for c > 0. An integer u stands for the infinity of its sign."""
    if isinstance(u, int):
        return u * c ** (e + HALF) * beta(HALF, -e - HALF) / 2
    if e is -ONE:
        return functions.call(sp.atan, u / sqrt(c)) / sqrt(c)
    if e is -HALF:
        return log(u + sqrt(c + u * u)) - log(c) / 2
    if (2 * e).integer is not None and -HIGHEST_POLE < e.coefficient < -1:
        return ((2 * e + 3) * _power_antiderivative(c, e + 1, u) - u * (c + u * u) ** (e + 1)) / (2 * c * (e + 1))
    if (2 * e).integer is not None and 0 < e.coefficient < HIGHEST_POLE:
        return (u * (c + u * u) ** e + 2 * e * c * _power_antiderivative(c, e - 1, u)) / (2 * e + 1)
    return u * c**e * (ONE if e is ZERO else functions.hyper([-e, HALF], [3 * HALF], -u * u / c))


def _quadratic_antiderivative(top: list[Expr], c: Expr, e: Expr, u: Expr | int) -> Expr:
    """An antiderivative of P(u) (c + u²)^e. At ∞ a logarithm counts as 0, as it does in a convergent sum."""
    if not any(coefficient is not ZERO for coefficient in top):
        return ZERO
    quotient, (even, odd) = polynomial.divide([*top, ZERO, ZERO], [c, ZERO, ONE])
    from_odd = ZERO
    if not isinstance(u, int) and odd is not ZERO:
        from_odd = log(c + u * u) / 2 if e is -ONE else (c + u * u) ** (e + 1) / (2 * generic(e + 1))
    from_even = even * _power_antiderivative(c, e, u) if even is not ZERO else ZERO
    return add([from_even, odd * from_odd, _quadratic_antiderivative(quotient, c, e + 1, u)])


def _over_quadratic(p: Problem, top: Expr, base: Base, e: Expr) -> Expr:
    c0, c1, c2 = _coefficients(value_of(base), p.variable)
    centre = -c1 / (2 * generic(c2))
    c = c0 / c2 - centre * centre
    require(positive(c))
    shifted = polynomial.shifted(_coefficients(top, p.variable), centre)
    ends = ((-side if end is None else end - centre, side) for end, side in p.ends)
    return c2**e * add(-side * _quadratic_antiderivative(shifted, c, e, u) for u, side in ends)


@rule("Student integral", Stage.ELEMENTARY, ("(t + 1)**2*(c + (t - b)**2)**(-a - 2)", "-oo", "oo"))
def student_integral(p: Problem) -> Expr | None:
    """∫ (c + t²)^(-a) dt = c^(1/2 - a) B(1/2, a - 1/2) over the line, for c > 0 and a > 1/2; moments recur."""
    top = p.polynomial_part
    rest = p.body / top
    if len(rest.factors) != 1:
        return None
    [(base, e)] = rest.factors.items()
    quadratic = polynomial.coefficients(value_of(base), p.variable, 2)
    if p.variable in e.free or not quadratic or quadratic[2] is ZERO:
        return None
    if facts.is_nonnegative(quadratic[1] ** 2 - 4 * quadratic[0] * quadratic[2]):
        return None
    if p.lo is None or p.hi is None:
        require(positive(-2 * e - len(_coefficients(top, p.variable))))
    return _over_quadratic(p, top, base, e)


def _over_real_roots(p: Problem, term: Expr, base: Base) -> Expr:
    """(A t + B)/(a quadratic whose roots are real, irrational and outside the range)."""
    (c0, c1, c2), top = _coefficients(base.expr, p.variable), term * base.expr
    if (line := polynomial.linear(top, p.variable)) is None or not facts.decide(facts.nonzero(base.expr)):
        raise NoRuleError
    gap = sqrt(c1 * c1 - 4 * c0 * c2)
    roots = (((side * gap - c1) / (2 * c2), side) for side in (1, -1))
    return add((line[0] + line[1] * root) * side / gap * _log_difference(p, root) for root, side in roots)


def _log_difference(p: Problem, root: Expr) -> Expr:
    return add(-side * log(absolute(generic(end - root))) for end, side in p.ends if end is not None)


@rule("Mellin transform of a rational function", Stage.EXPAND, ("t**(1/3)/((t + a)*(t + a + b))", "0", "oo"))
def mellin_transform(p: Problem) -> Expr | None:
    """∫_0^∞ t^(s - 1)/(t + a)^m dt = a^(s - m) B(s, m - s) holds for each partial fraction, if the whole converges."""
    line, rational = p.line_at(ZERO), rational_part(p)
    if p.lo is not ZERO or p.hi is not None or line is None or p.body is not rational * line.expr or p.kernel.others:
        return None
    s, others = line.exponent + 1, p.other_lines(ZERO)
    # At an integer s the terms have poles that cancel, so s must be a fraction, or about to be taken to its limit.
    if len(others) < 2 or not (s.number is not None or trace.current().roles_in(s) == {trace.Role.INFINITESIMAL}):
        return None
    require(positive(s), positive(-s - add(other.exponent for other in others)))
    values = []
    for term in partial_fractions(rational, p.variable):
        for pole in p.of(term.split(p.variable)[1]).kernel.lines:
            if not pole.is_polynomial:
                require(positive(-pole.root))
                m = -pole.exponent
                values.append(
                    term
                    * (p.t - pole.root) ** m
                    * (-pole.root) ** (s - m)
                    * functions.pochhammer(1 - s, m - 1)
                    / functions.gamma(m)
                )
    return line.slope**line.exponent * PI / functions.sin(PI * s) * add(values)


@rule("Rational integral", Stage.EXPAND, ("(t + 1)/((t + a)**2*(t**2 + b))", "0", "oo"))
def rational_integral(p: Problem) -> Expr | None:
    """Partial fractions give powers, logarithms and arctangents. An infinite end needs the degree to be below -1."""
    if rational_part(p) is not p.body or p.body is p.polynomial_part:
        return None
    variable = p.variable
    degree = sum((len(_coefficients(b.expr, variable)) - 1) * e.coefficient for b, e in p.body.factors.items())
    if (p.lo is None or p.hi is None) and degree > -2:
        return None
    sides = {line.base: (line, p.side(line)) for line in p.kernel.lines if not line.is_polynomial}
    if any(line.root is p.lo or line.root is p.hi for line, _ in sides.values()):
        return None
    values = []
    for term in partial_fractions(p.body, variable):
        base, e = next(
            ((b, e) for b, e in term.factors.items() if variable in b.free and e.coefficient < 0), (None, ONE)
        )
        ends = [(end, side) for end, side in p.ends if end is not None]
        if base is None:
            powers = list(enumerate(_coefficients(term, variable), start=1))
            values += [-side * c * end**k / k for end, side in ends for k, c in powers]
        elif base in sides:
            line, side = sides[base]
            c = term / (p.t - line.root) ** e
            if e is -ONE:
                values += [-way * c * log((end - line.root) * side) for end, way in ends]
            else:
                values += [-way * c * (end - line.root) ** (e + 1) / (e + 1) for end, way in ends]
        else:
            c0, c1, c2 = _coefficients(base.expr, variable)
            if holds(positive(generic(4 * c0 * c2 - c1 * c1))):
                values.append(_over_quadratic(p, term / monomial(1, {base: e}), base, e))
            else:
                values.append(_over_real_roots(p, term, base))
    return add(values)
