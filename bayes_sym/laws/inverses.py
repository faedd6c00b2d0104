"""Exchanging a continuous axis for a function of it: cut where the function turns, and invert each branch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import sympy as sp

from bayes_sym.algebra import facts, functions, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, PI, ZERO, Expr, PoleError, Symbol, call_base, dummy
from bayes_sym.algebra.facts import Condition, positive
from bayes_sym.algebra.piecewise import in_turn
from bayes_sym.algebra.powers import NotRealError, absolute, sqrt, value_of
from bayes_sym.algebra.signs import NEGATIVE, NONZERO, POSITIVE
from bayes_sym.algebra.smoothness import divisors
from bayes_sym.algebra.solving import Solution, UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, substitute
from bayes_sym.algebra.trigonometry import waves_in
from bayes_sym.engine.deferred import root
from bayes_sym.engine.regions import Axis, Limits, project
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.laws.parts import Part
from bayes_sym.results.setting import at
from bayes_sym.results.steps import Label

MOST_QUARTER_TURNS = 16
NO_INVERSE = (UnsolvedError, NoDerivativeError, UnknownOrderError, PoleError, NotRealError)


def on(part: Part) -> facts.under:
    """A block in which the part's region holds."""
    return facts.under(part.inside(facts.current()))


def narrowed(part: Part, *conditions: Condition) -> list[Part]:
    """The part where the conditions hold, unless it is empty there."""
    smaller = part.times(ONE, conditions)
    if smaller.weight is ZERO:
        return []
    with on(smaller):
        return [replace(smaller, points=tuple((variable, refine(value)) for variable, value in smaller.points))]


def replaced(part: Part, old: Symbol, new: Axis, inverse: Expr, region: Sequence[Condition]) -> Part:
    """The part in the axis `new` on `region`, with `inverse` put in for `old`. It has no Jacobian."""
    axes = tuple(new if axis.variable is old else axis for axis in part.axes)
    with on(Part(ONE, axes, tuple(region))):
        points = tuple((v, substitute(value, {old: inverse})) for v, value in part.points if v is not new.variable)
        return Part(substitute(part.weight, {old: inverse}), axes, tuple(region), points)


def exchanged(part: Part, old: Symbol, new: Symbol, lines: list[Line]) -> list[Part]:
    """Parts that have the point `new` as an axis in the place of `old`. It raises one of NO_INVERSE."""
    function = dict(part.points)[new]
    if waves_in(function, old):
        return [each for piece, s in _quarters(part, old, function) for each in exchanged(piece, s, new, lines)]
    try:
        branches, are_monotone = _branches(part, old, function), True
    except NO_INVERSE:
        branches, are_monotone = [part], False
    return [each for branch in branches for each in _inverted(branch, old, new, are_monotone, lines)]


def _range_of(part: Part, old: Symbol) -> tuple[Limits, list[Condition]]:
    """The limits of one axis, and the constraints that they leave over."""
    elsewhere = tuple(c for c in part.constraints if old not in c.expr.free)
    with on(replace(part, constraints=elsewhere)):
        [limits], others = project([Axis(old)], (c for c in part.constraints if c not in elsewhere))
    return limits, [*elsewhere, *others]


def _branches(part: Part, old: Symbol, function: Expr) -> list[Part]:
    """Pieces of the part, on each of which the function is continuous and monotone in the axis."""
    with on(part):
        bases = [value_of(base) for base in derivative(function, old).factors if old in base.free]
        bases += divisors(function, old)
        turning = (base for base in bases if facts.sign(base) not in (POSITIVE, NEGATIVE))  # t ≠ 0 does not stop that
        turns = [r for base in turning for r in solve(base, old)]
    if any(turn.conditions for turn in turns):
        raise UnsolvedError
    pieces = [part]
    for turn in dict.fromkeys(turn.value for turn in turns):
        sides = [positive((old.expr - turn) * side) for side in (-1, 1)]
        pieces = [smaller for piece in pieces for side in sides for smaller in narrowed(piece, side)]
    return pieces


def _direction(part: Part, limits: Limits, function: Expr) -> int:
    """1 if a monotone function rises, -1 if it falls, and 0 if that depends on other symbols."""
    (old, _), lo, hi = limits
    middle = (lo + hi) / 2 if lo and hi else lo + 1 if lo else hi - 1 if hi else ZERO
    with on(part):
        slope = derivative(function, old)
        for value in (slope, substitute(slope, {old: middle})):
            if facts.is_positive(value) or facts.is_negative(value):
                return 1 if facts.is_positive(value) else -1
    return 0


def _inverted(part: Part, old: Symbol, new: Symbol, is_monotone: bool, lines: list[Line]) -> Iterator[Part]:
    function, (limits, others) = dict(part.points)[new], _range_of(part, old)
    outer = [condition for condition in others if old not in condition.expr.free]
    direction, image, is_finite = _direction(part, limits, function) if is_monotone else 0, None, True
    with on(replace(part, constraints=tuple(outer))), suppress(*NO_INVERSE):
        if direction:
            ends = [limit(function, old, Place(*end)) for end in ((limits.lo, 1), (limits.hi, -1))[::direction]]
            image, is_finite = Limits(Axis(new), *ends), all(map(_is_finite, filter(None, ends)))
    with on(part):
        signs = facts.sign(function) & NONZERO
        with suppress(*NO_INVERSE):  # an inverse can state a limit that is infinite for some parameters
            image = None if not is_finite and solve(function - new.expr, old) else image
    bounds = [Condition(new.expr, signs)] * (signs != NONZERO) + [*(image.axis.within(*image[1:]) if image else ())]
    shell = Part(ONE, (*part.axes, Axis(new)), (*outer, *bounds))
    with on(shell):
        try:
            roots = _roots(function - new.expr, old, [c for c in part.constraints if c not in outer])
        except UnsolvedError:
            if image is None:
                raise
            roots = [Solution(root((function - new.expr) * direction, limits))]
    for inverse, needs in roots:
        if image and len(roots) == 1:  # the branch has an inverse, so this is it
            needs = tuple(at(c, {old: inverse}) for c in others if c not in outer)
        with on(shell):
            region = [*shell.constraints, *in_turn(needs)]
        moved = replaced(part, old, Axis(new), inverse, region)
        with on(part):
            slope = derivative(function, old)
        with on(moved):
            jacobian = absolute(1 / substitute(slope, {old: inverse}) if is_open(inverse) else derivative(inverse, new))
            lines += _steps(old, new, inverse, jacobian)
            moved = replace(moved, weight=_with_conjugates_joined(moved.weight * jacobian))
        yield moved


def _is_finite(end: Expr) -> bool:
    logarithms = (call.args[0] for call in polynomial.calls_in(end, sp.log))
    below = (divisor for symbol in end.free for divisor in divisors(end, symbol))
    return all(facts.decide(facts.nonzero(each)) for each in (*logarithms, *below))


def _with_conjugates_joined(weight: Expr) -> Expr:
    """√(1 - √y) √(1 + √y) as √(1 - y)."""
    roots = [(value_of(b), b, power) for b, power in weight.factors.items() if power.integer is None and b.delicate]
    for (first, a, power), (second, b, other) in combinations(roots, 2):
        if power is other and a.free and b.free:
            both = add(polynomial.terms(first * second))
            if len(both.key) < max(len(first.key), len(second.key)):
                return _with_conjugates_joined(weight.without(a, b) * both**power)
    return weight


def _roots(equation: Expr, old: Symbol, constraints: Sequence[Condition]) -> list[Solution]:
    """The roots that may meet the constraints, each with what that needs."""
    found = []
    with facts.assuming(*(c for c in constraints if c.expr.free == {old})):
        roots = solve(equation, old)
    for value, needs in roots:
        with facts.assuming(*needs):
            inside = [at(condition, {old: value}) for condition in constraints]
            if not any(facts.decide(condition) is False for condition in inside):
                found.append(Solution(value, (*needs, *inside)))
    return found


def _steps(old: Symbol, new: Symbol, inverse: Expr, jacobian: Expr) -> list[Line]:
    size = Label("|∂%s/∂%s|", r"\left|\frac{\partial %s}{\partial %s}\right|", (old.expr, new.expr))
    sides = ((old.expr, inverse), (size, jacobian))
    return [Line("inverse", "Invert, and differentiate", left, right, facts.current()) for left, right in sides]


def _quarters(part: Part, old: Symbol, function: Expr) -> Iterator[tuple[Part, Symbol]]:
    """Parts in s = |sin u| or |cos u|, in which a function of sin u and cos u is algebraic on each quarter turn."""
    waves, (limits, _) = waves_in(function, old), _range_of(part, old)
    angle, is_sine = waves[0].args[0], any(wave.head is sp.sin for wave in waves)
    line = polynomial.linear(angle, old)
    if line is None or limits.lo is None or limits.hi is None or any(wave.args[0] is not angle for wave in waves):
        raise UnsolvedError
    ends = (functions.floor(substitute(angle, {old: end}) * 2 / PI).integer for end in (limits.lo, limits.hi))
    turns = sorted(end for end in ends if end is not None)
    if len(turns) < 2 or turns[1] - turns[0] > MOST_QUARTER_TURNS:
        raise UnsolvedError
    for quarter in range(turns[0], turns[1] + 1):
        for piece in narrowed(part, positive(angle - quarter * PI / 2), positive((quarter + 1) * PI / 2 - angle)):
            s, rises = dummy("s", real=True), (quarter % 2 == 0) == is_sine
            (_, lo, hi), others = _range_of(piece, old)
            wave = functions.sin if is_sine else functions.cos
            sizes = [absolute(wave(substitute(angle, {old: end or ZERO}))) for end in (lo, hi)]
            with facts.assuming(*Axis(s).within(ZERO, ONE)):
                arc, other = functions.call(sp.asin, s.expr), sqrt(1 - s.expr**2)
                inverse = ((quarter * PI / 2 + arc if rises else (quarter + 1) * PI / 2 - arc) - line[0]) / line[1]
                sine, cosine = (s.expr, other) if is_sine else (other, s.expr)
                signed = {
                    sp.sin: sine * (1 if quarter % 4 < 2 else -1),
                    sp.cos: cosine * (-1 if quarter % 4 in (1, 2) else 1),
                }
                plain = {call_base(head, (angle,)): value for head, value in signed.items()}
                points = tuple((variable, substitute(value, plain)) for variable, value in piece.points)
                algebraic = replace(
                    piece, weight=substitute(piece.weight, plain) / (other * absolute(line[1])), points=points
                )
                span = Axis(s).within(*(sizes if facts.is_positive(sizes[1] - sizes[0]) else sizes[::-1]))
                region = (*span, *(at(condition, {old: inverse}) for condition in others))
            yield replaced(algebraic, old, Axis(s), inverse, region), s
