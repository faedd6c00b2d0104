"""Bodies with sines and cosines."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import HALF, ONE, PI, ZERO, Expr, dummy
from bayes_sym.algebra.facts import positive
from bayes_sym.algebra.functions import besseli, cos, gamma, sin
from bayes_sym.algebra.powers import absolute, exp, sqrt, up_to_sign
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.trigonometry import as_waves, in_terms_of, linearised, multiple_angle, waves_in
from bayes_sym.engine.changes import new_variable
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.rulebook import Reduction, Stage, rule
from bayes_sym.engine.rules.gaussian import bell_of
from bayes_sym.engine.trace import generic, require


def _frequency(p: Problem) -> Expr | None:
    """The lowest frequency among the waves of the body."""
    lines = [polynomial.linear(call.args[0], p.variable) for call in waves_in(p.body, p.variable)]
    slopes = [absolute(line[1]) for line in lines if line]
    if not slopes or len(slopes) < len(lines):
        return None
    return next((step for step in slopes if all((other / step).integer is not None for other in slopes)), None)


def _whole_periods(p: Problem, frequency: Expr) -> bool:
    return p.lo is not None and p.hi is not None and ((p.hi - p.lo) * frequency / (2 * PI)).integer is not None


@rule("Von Mises integral", Stage.COMPLETE, ("cos(t - b)**2*exp(a*cos(t - c))", "-pi", "pi"))
def von_mises_integral(p: Problem) -> Expr | None:
    """∫ cos(k (t - m)) exp(R cos(t - m)) dt = 2 π I_k(R), over a period."""
    exponent, variable = p.kernel.exponent, p.variable
    if not waves_in(exponent, variable) or p.lo is None or p.hi is None:
        return None
    rest, exponent = p.body / exp(exponent), linearised(exponent, variable)
    step, c, s = _frequency(p.of(exponent)), dummy("c"), dummy("s")
    if not step or not _whole_periods(p, step) or not (plane := in_terms_of(exponent, variable, c.expr, s.expr, step)):
        return None
    if not (by_c := polynomial.linear(plane, c)) or not (by_s := polynomial.linear(by_c[0], s)):
        return None
    offset, a, b = by_s[0], by_c[1], by_s[1]
    if not (offset.free | a.free | b.free).isdisjoint((variable, c, s)):
        return None
    size, values = up_to_sign(sqrt(linearised(a * a + b * b))), []
    for weight, angle in as_waves(rest, variable):
        line = polynomial.linear(angle, variable)
        if variable in weight.free or not line or (k := (line[1] / step).integer) is None:
            return None
        along, across = multiple_angle(k, a, b)
        turn = linearised(along * cos(line[0]) - across * sin(line[0])) / (generic(size) if k else ONE) ** abs(k)
        values.append(weight * besseli(abs(k), size) * turn)
    return (p.hi - p.lo) * exp(offset) * add(values)


def _single_wave(p: Problem) -> tuple[Problem, Expr, Expr] | None:
    """The rest of the body, and the phase and frequency of its one factor cos(phase + frequency t)."""
    waves = waves_in(p.body, p.variable)
    if len(waves) != 1 or p.body.factors.get(waves[0]) is not ONE:
        return None
    line, rest = polynomial.linear(waves[0].args[0], p.variable), p.body.without(waves[0])
    if line is None or waves_in(rest, p.variable):
        return None
    return p.of(rest), line[0] - (PI / 2 if waves[0].head is sp.sin else 0), line[1]


@rule("Damped wave", Stage.ELEMENTARY, ("t**2*exp(-a*t)*sin(b*t + c)", "0", "2"))
def damped_wave(p: Problem) -> Expr | None:
    """∫ P(t) exp(c t) cos(w t) dt is exp(c t) (A(t) cos(w t) + B(t) sin(w t)). An infinite end needs decay."""
    if not (found := _single_wave(p)) or p.whole_line:
        return None
    rest, phase, w = found
    if not rest.has_only_polynomials or not (line := rest.exponent_terms(0, 1)):
        return None
    offset, c = line
    require(*(positive(c * side) for end, side in p.ends if end is None))
    norm = generic(c * c + w * w)
    along: list[Expr] = []
    across: list[Expr] = []
    terms = polynomial.coefficients(rest.polynomial_part, p.variable) or [ONE]
    for k in reversed(range(len(terms))):
        u, v = (terms[k] - (k + 1) * along[0], -(k + 1) * across[0]) if along else (terms[k], ZERO)
        along, across = [(c * u - w * v) / norm, *along], [(w * u + c * v) / norm, *across]
    return add(
        -side * exp(offset + c * end) * polynomial.from_coefficients(part, end) * wave(phase + w * end)
        for end, side in p.ends
        if end is not None
        for part, wave in ((along, cos), (across, sin))
    )


@rule("Fourier transform", Stage.SPECIAL, ("cos(b*t + 1)*exp(-a*(t - c)**2)", "-oo", "oo"))
def fourier_transform(p: Problem) -> Expr | None:
    """E[cos(w t)] is exp(-w² v/2) for a centred normal, a Bessel K for a Student, and a power for a Gamma kernel."""
    if not (found := _single_wave(p)):
        return None
    rest, phase, w = found
    lines, exponent, others = rest.kernel
    if p.whole_line and not lines and not others and (bell := bell_of(rest)):
        return bell.mass * exp(-w * w * bell.variance / 2) * cos(phase + w * bell.mean)
    if p.whole_line and not lines and exponent is ZERO and len(others) == 1:
        [(base, power)] = others.items()
        if not (quadratic := polynomial.coefficients(base.expr, p.variable, 2)):
            return None
        centre = -quadratic[1] / (2 * quadratic[2])
        square, order = quadratic[0] / quadratic[2] - centre**2, -power - HALF
        require(positive(square), positive(order))
        size = absolute(generic(w))
        value = (size / (2 * sqrt(square))) ** order * functions.besselk(order, size * sqrt(square))
        return quadratic[2] ** power * 2 * sqrt(PI) / gamma(-power) * value * cos(phase + w * centre)
    if (
        p.lo is ZERO
        and p.hi is None
        and not others
        and not rest.other_lines(ZERO)
        and (line := rest.exponent_terms(0, 1))
    ):
        a, b = rest.power_at(ZERO), -line[1]
        require(positive(a), positive(b))
        angle = phase + a * functions.call(sp.atan, w / b)
        return rest.scale() * exp(line[0]) * gamma(a) / (b * b + w * w) ** (a / 2) * cos(angle)
    return None


@rule("Products of waves", Stage.EXPAND, ("t*cos(a*t)**2*sin(t)", "0", "b"))
def product_to_sum(p: Problem) -> Iterator[Reduction]:
    """2 cos(u) cos(v) = cos(u - v) + cos(u + v)."""
    terms = as_waves(p.body, p.variable) if waves_in(p.body, p.variable) else []
    if terms and not any(waves_in(weight, p.variable) for weight, _ in terms):
        whole = polynomial.collect(
            add(c * cos(angle) for c, angle in terms), lambda b, _: bool(waves_in(b.expr, p.variable))
        )
        if whole and (len(whole) > 1 or not _single_wave(p)):
            yield Reduction([p.of(key * c) for key, c in whole.items()])


@rule("Trigonometric substitution", Stage.SUBSTITUTE, ("sin(t)**2/(a + 1 + cos(t))", "0", "2*pi"))
def trigonometric_substitution(p: Problem) -> Iterator[Reduction]:
    """u = cos t, sin t or tan(t/2), for a function of sines and cosines; a whole period may start anywhere."""
    step = _frequency(p)
    if step is None or p.lo is None or p.hi is None:
        return
    body, lo, hi, periods = p.body, p.lo * step, p.hi * step, ONE
    if _whole_periods(p, step):
        inner = [call for call in waves_in(body, p.variable) if call not in body.factors] or waves_in(body, p.variable)
        offset, slope = polynomial.linear(inner[0].args[0], p.variable) or (ZERO, ONE)
        body, lo, hi, periods = substitute(body, {p.variable: p.t - offset / slope}), -PI, PI, (hi - lo) / (2 * PI)
        if substitute(body, {p.variable: -p.t}) is body:
            lo, periods = ZERO, periods * 2
    u = new_variable(p)
    v, angle = u.expr, p.t * step

    def within(start: Expr, stop: Expr) -> bool:
        return facts.is_nonnegative(lo - start) and facts.is_nonnegative(stop - hi)

    def half_tangent(end: Expr) -> Expr | None:
        return None if end is PI or end is -PI else sin(end / 2) / cos(end / 2)

    with facts.assuming(positive(1 - v), positive(1 + v)):
        root = sqrt(1 - v * v)
    options = [(cos(angle), v, root, 1 / root, cos(hi), cos(lo))] if within(ZERO, PI) else []
    options += [(sin(angle), root, v, 1 / root, sin(lo), sin(hi))] if within(-PI / 2, PI / 2) else []
    tangent = (functions.atom(sp.tan, angle / 2), (1 - v * v) / (1 + v * v), 2 * v / (1 + v * v), 2 / (1 + v * v))
    choices = [*([(*tangent, half_tangent(lo), half_tangent(hi))] if within(-PI, PI) else []), *options]
    is_rational = all(power.integer is not None for power in body.factors.values())
    for forward, cosine, sine, jacobian, low, high in choices[:: 1 if is_rational and len(options) != 2 else -1]:
        with facts.assuming(*Axis(u).within(low, high)):
            changed = in_terms_of(body, p.variable, cosine, sine, step)
        if changed is not None and p.variable not in changed.free:
            yield Reduction([Problem(changed * jacobian * periods / step, u, low, high)], change=(v, forward))
