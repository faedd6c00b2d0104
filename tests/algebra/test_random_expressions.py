"""The normal form, tidying, derivatives and signs of random expressions, against mpmath at points."""

import mpmath
import pytest
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import PoleError, symbol
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.reading import condition_from_sympy, from_sympy
from bayes_sym.algebra.signs import of_number
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.tidy import textbook
from bayes_sym.algebra.writing import to_sympy

x, y = sp.symbols("x y", real=True)
a, n = sp.Symbol("a", positive=True), sp.Symbol("n", integer=True)
R = sp.Rational
EXPRESSIONS, POINTS = 15, 4
LEAVES = [x, x, x, y, y, a, n, *map(sp.S, (1, 2, -1, 3)), R(1, 2), R(-2, 3), sp.pi]
FACTS = [x > 0, x < 1, x < 0, y > x, y < -1, x + y < 1, n >= 0, n > x, a > 1, a < 1, x * y > 0, x**2 < a, y >= 0]
FUNCTIONS = [sp.exp, sp.exp, sp.log, sp.log, sp.sqrt, sp.Abs, sp.erf, sp.erfc, sp.atan, sp.sin, sp.cos, sp.tanh]
SPECIAL = [sp.gamma, sp.digamma, sp.floor, sp.sign, sp.cosh, sp.factorial]
MP = mpmath.mp.clone()
MP.dps = 60


class NoValueError(Exception):
    pass


def expression(dice, depth=3, functions=FUNCTIONS + SPECIAL):
    if depth == 0 or dice.random() < 0.1:
        return dice.choice(LEAVES)
    u, v = (expression(dice, depth - 1, functions) for _ in range(2))
    makers = [
        *[lambda: u + v, lambda: u - v, lambda: u * v, lambda: dice.choice(functions)(u)] * 3,
        *[lambda: u / v, lambda: u ** dice.choice([2, 3, -1, -2, R(1, 2), R(-3, 2), R(1, 3), a, n, y])] * 2,
        lambda: dice.choice([sp.Max, sp.Min])(u, v),
        lambda: sp.Piecewise((u, dice.choice(FACTS)), (v, True)),
    ]
    try:
        return dice.choice(makers)()
    except (ValueError, TypeError, RecursionError):
        return u


def value(expr, point, largest=1e4):
    """By mpmath, where every part of the expression is real and of moderate size."""
    if expr.is_Atom:
        found = MP.convert(expr.xreplace(point).evalf(MP.dps)._to_mpmath(MP.prec)) if expr.is_finite else MP.nan
    elif isinstance(expr, sp.Piecewise):
        return next(value(branch, point, largest) for branch, condition in expr.args if holds(condition, point))
    else:
        args = [value(arg, point, largest) for arg in expr.args]
        if expr.func in (sp.floor, sp.sign, sp.gamma, sp.factorial, sp.log, sp.Pow, sp.polygamma):
            args = [MP.nint(arg) if abs(arg - MP.nint(arg)) < 1e-50 else arg for arg in args]
        if expr.is_Pow and args[0] <= 0 and not (expr.exp.is_number or (expr.exp.is_integer and args[0])):
            raise NoValueError  # a real power has a positive base
        names = {"Add": lambda *z: MP.fsum(z), "Mul": lambda *z: MP.fprod(z), "Pow": MP.power, "Abs": abs}
        names |= {"Max": max, "Min": min, "ceiling": MP.ceil, "polygamma": lambda m, z: MP.psi(int(m), z)}
        try:
            found = (names.get(expr.func.__name__) or getattr(MP, expr.func.__name__))(*args)
        except (ZeroDivisionError, ValueError, AttributeError, TypeError):
            raise NoValueError from None
    if not isinstance(found, MP.mpf) or not abs(found) < largest:
        raise NoValueError
    return found


def holds(condition, point):
    if condition.is_Relational:
        return bool(
            condition.func(int(MP.sign(MP.chop(value(condition.lhs - condition.rhs, point, MP.inf), 1e-50))), 0)
        )
    return bool(condition.func(*(holds(part, point) for part in condition.args)) if condition.args else condition)


def cases(dice, denominators=(1, 2, 7, 11), **options):
    """An expression, its normal form under some facts, and its values at points where they hold."""
    for _ in range(EXPRESSIONS):
        expr, stated, found = expression(dice, **options), dice.sample(FACTS, dice.randint(0, 3)), []
        for _ in range(40):
            point = {s: R(dice.randint(-3 * (q := dice.choice(denominators)), 3 * q), q) for s in (x, y)}
            point |= {a: R(dice.randint(1, 20), 7), n: sp.S(dice.randint(-3, 4))}
            if len(found) < POINTS and all(fact.xreplace(point) for fact in stated):
                try:
                    found.append((point, value(expr, point)))
                except NoValueError:
                    continue
        if found and not expr.has(sp.I, sp.re, sp.im, sp.zoo, sp.nan, sp.arg):
            known = facts.NO_FACTS.given(*map(condition_from_sympy, stated))
            try:
                with facts.under(known):
                    form = from_sympy(expr)
            except (PoleError, NotRealError):
                assert expr.has(sp.Piecewise), f"{expr} given {stated}"  # one branch has no value anywhere
                continue
            yield f"{expr} given {stated}", expr, form, known, found


def close(found, truth, tolerance=1e-25):
    return abs(found - truth) <= tolerance * (1 + abs(truth))


def written_value(expr, point):
    try:
        return value(expr, point, MP.inf)
    except NoValueError:
        return complex(expr.xreplace(point).evalf(30))


@pytest.mark.parametrize("write", [to_sympy, textbook])
def test_the_normal_form_and_the_textbook_form_keep_the_value(dice, write):
    for name, _, form, known, found in cases(dice, denominators=(7, 11, 13)):
        with facts.under(known):
            written = write(form)
        for point, truth in found:
            if point[x].q > 1 and point[y].q > 1:
                assert close(written_value(written, point), truth, 1e-12), f"{name}: {written} at {point}"


def test_substitution_gives_the_value(dice):
    for name, _, form, _, found in cases(dice):
        for point, truth in found:
            number = substitute(form, {symbol(s): from_sympy(v) for s, v in point.items()})
            assert close(written_value(to_sympy(number), {}), truth, 1e-12), f"{name} at {point}"


def test_a_sign_that_is_claimed_is_never_contradicted(dice):
    for name, _, form, known, found in cases(dice):
        for point, truth in found:
            if truth == 0 or abs(truth) > 1e-40:
                assert known.sign(form) & of_number(truth), f"{name} at {point}"


def test_derivatives_match_difference_quotients(dice):
    step = R(1, 10**15)
    for name, expr, form, known, found in cases(dice, denominators=(17, 19)):
        try:
            with facts.under(known):
                slope = to_sympy(derivative(form, symbol(x)))
        except NoDerivativeError:
            continue
        for point, middle in found:
            if point[x].q > 1 and point[y].q not in (1, point[x].q):
                above = value(expr, {**point, x: point[x] + step})
                assert close(written_value(slope, point), (above - middle) * step.q, 1e-8), f"{name} at {point}"


@pytest.mark.parametrize("end", [0, 1, sp.oo])
def test_limits_match_values_close_by(dice, end):
    for _ in range(EXPRESSIONS):
        try:
            expr = expression(dice, functions=FUNCTIONS).xreplace({y: x, n: sp.S(2), a: R(3, 2)})
            near = [sp.S(10) ** k if end is sp.oo else end + R(1, 10**k) for k in (4, 8, 16)]
            if expr.has(sp.I, sp.zoo, sp.nan) or any(call.args[0].has(sp.exp) for call in expr.atoms(sp.Function)):
                continue
            values = [value(expr, {x: place}, 1e200) for place in near]
            found = limit(
                from_sympy(expr), symbol(x), Place(None, -1) if end is sp.oo else Place(from_sympy(sp.S(end)), 1)
            )
        except (NoValueError, UnknownOrderError, NotRealError, PoleError, OverflowError, ValueError):
            continue
        if found is None:
            assert abs(values[2] - values[1]) > 1e-3 or abs(values[2]) > 1e3, f"{expr} at {end} is finite"
        else:
            gaps = [abs(each - written_value(to_sympy(found), {})) for each in values]
            assert gaps[2] < 1e-4 or gaps[2] < 0.95 * gaps[1], f"{expr} at {end} is not {to_sympy(found)}"
