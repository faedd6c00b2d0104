"""The risk of a shrinkage rule, by Stein's identity.

If x is normal about θ with the variance v, then E[(x - θ)·g(x)] = v E[div g(x)] for a weakly differentiable g. So the
risk of x + g is the mean of p v + |g|² + 2 v div g, in which θ does not appear. For g = (h(Q) - 1) (x - m) that is a
function of Q = |x - m|² alone, and Q/v is noncentral chi-square.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, leading, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ZERO, Expr, PoleError, Symbol
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.functions import gamma, hyper
from bayes_sym.algebra.piecewise import Choice, when
from bayes_sym.algebra.powers import NotRealError, exp
from bayes_sym.algebra.signs import NIL
from bayes_sym.algebra.smoothness import is_smooth, smooth_pieces
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import Line
from bayes_sym.laws.law import Law
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label
from bayes_sym.samples.shrinkage import DISTANCE, Shrinkage, as_shrinkage

Q = DISTANCE.expr
_INFINITE = Meaning(Kind.RISK, "the risk is infinite")
_FAILURES = (NoDerivativeError, NotRealError, PoleError, UnknownOrderError, UnsolvedError)


def unbiased_estimate(rule: Shrinkage) -> Expr | None:
    """Stein's estimate of the risk, a function of Q. It is unbiased wherever the risk is finite; None if not shown."""
    space, change = rule.space, rule.factor - 1
    with suppress(*_FAILURES):
        if _is_absolutely_continuous(change) and _vanishes_at_the_centre(change, rule.freedom):
            divergence = rule.freedom * change + 2 * Q * derivative(change, DISTANCE)
            estimate = space.weight * (space.variance * (space.size + 2 * divergence) + change**2 * Q)
            return derive([estimate], facts.current()).values[0]  # with its cases outermost
    return None


def _is_smooth_by_pieces(change: Expr) -> bool:
    for known, piece in smooth_pieces(change):
        with facts.under(known):
            if not is_smooth(piece, DISTANCE):
                return False
    return True


def _is_absolutely_continuous(change: Expr) -> bool:
    for choice in polynomial.calls_in(change, Choice):
        for root in solve(choice.args[0], DISTANCE):
            right, left = (limit(change, DISTANCE, Place(root.value, side)) for side in (1, -1))
            if right is None or right is not left or choice.head.signs == NIL:
                return False
    return _is_smooth_by_pieces(change)


def _vanishes_at_the_centre(change: Expr, freedom: Expr) -> bool:
    """Whether integration by parts leaves no term from a small sphere, given that |g|² has a finite mean."""
    if change is ZERO:
        return True
    term, trend = leading(change, DISTANCE, Place(ZERO, 1))
    if trend:
        return trend < 0
    square = facts.positive(freedom / 2 + 1 + 2 * term.power)
    if facts.decide(square) is False:
        return False
    with facts.assuming(square, facts.positive(freedom)):
        return facts.is_positive(freedom / 2 + term.power)


def _mean(function: Expr, freedom: Expr, noncentrality: Expr, variance: Expr) -> Expr:
    """The mean of a function of Q, when Q/v is noncentral chi-square."""
    level = (polynomial.laurent(function, DISTANCE) or {}).get(0, ZERO)
    scaled, half = Q / (2 * variance), freedom / 2
    density = scaled**half / (Q * gamma(half)) * exp(-scaled - noncentrality / 2)
    series = hyper([], [half], noncentrality * scaled / 2)
    return level + total((function - level) * density * series, [Axis(DISTANCE)], [facts.positive(Q)], signed=True)


def _finiteness(rule: Shrinkage) -> list[Expr]:
    """An integral that is finite exactly when the risk is, unless that is so at a glance."""
    change = rule.factor - 1
    is_regular = False
    with suppress(*_FAILURES):
        term, trend = leading(change, DISTANCE, Place(ZERO, 1))
        if _is_smooth_by_pieces(change) and trend <= 0 and facts.is_nonnegative(term.power):
            return []
        is_regular = _vanishes_at_the_centre(change, rule.freedom)
    mean = _mean(change**2 * Q, rule.freedom, ZERO, rule.space.variance)
    return [mean if is_regular else when(facts.nonzero(change.split(DISTANCE)[0]), mean)]


def _is_tame(factor: Expr) -> bool:
    """Whether the factor and its slope grow no faster than a power, so that only Q = 0 can make a mean infinite."""
    for known, piece in smooth_pieces(factor):
        try:
            with facts.under(known):
                if polynomial.calls_in(piece, sp.sin, sp.cos) or leading(piece, DISTANCE, Place(None, -1))[1] > 0:
                    return False
        except UnknownOrderError:
            return False
    return True


def stein_risk(model: Law, loss: Expr, rule: Mapping[Symbol, Expr], known: Facts, label: Label) -> Result | None:
    """The risk, if the model is several normal means, the loss their squared errors, and the rule a shrinkage."""
    found = as_shrinkage(model, loss, rule)
    if not found or DISTANCE not in found.factor.free or not _is_tame(found.factor):
        return None
    known = known.given(facts.positive(found.freedom))
    with facts.assuming(facts.positive(found.freedom)):
        estimate = unbiased_estimate(found)
        lines = _introduction(found)
        value, more = _directly(found, label) if estimate is None else _by_identity(found, estimate, label)
        definition = _INFINITE.of(value, _finiteness(found))
    return Result([definition], known, label, (*lines, *more), observed=model.observed - set(model.variables)).derived()


def _line(reason: str, left: object, right: object, relation: str = "=") -> Line:
    return Line("Stein's identity", reason, left, right, facts.current(), (), relation)


def _introduction(rule: Shrinkage) -> list[Line]:
    space, is_origin = rule.space, rule.centre is not None and set(rule.centre) == {ZERO}
    middle = "the origin" if is_origin else "its average" if rule.centre is None else "a fixed point"
    words = f"The rule multiplies the observation's displacement from {middle} by h, a function of its squared length Q"
    law = Label("χ²(%s, noncentrality=%s)", r"\chi^2_{%s}\left(%s\right)", (rule.freedom, rule.noncentrality))
    return [
        _line(words, Q, rule.distance),
        _line(words, Label("h", "h"), rule.factor),
        _line("The observations are independent and normal, so", Q / space.variance, law, "~"),
    ]


def _by_identity(rule: Shrinkage, estimate: Expr, label: Label) -> tuple[Expr, list[Line]]:
    space = rule.space
    mean = Label("E[%s]", r"\operatorname{E}\left[%s\right]", (estimate,))
    lines = [
        _line(
            "Write the rule as x + g. Since h is continuous and piecewise smooth, and small enough near Q = 0 whenever "
            "|g|² has a finite mean, g is weakly differentiable",
            None,
            None,
        ),
        _line(
            "By Stein's identity the risk, if it is finite, is the mean of an unbiased estimate: the risk of x, plus "
            "|g|², plus twice the variance times the divergence of g",
            label,
            mean,
        ),
    ]
    return _mean(estimate, rule.freedom, rule.noncentrality, space.variance), lines


def _directly(rule: Shrinkage, label: Label) -> tuple[Expr, list[Line]]:
    """For any h, the mean of h θ·x is |θ|² times that of h with two more degrees of freedom."""
    space, h, k, size = rule.space, rule.factor, rule.freedom, rule.noncentrality
    v = space.variance
    value = _mean(h * h * Q, k, size, v) - 2 * v * size * _mean(h, k + 2, size, v) + v * (size + space.size - k)
    words = (
        "Stein's identity may fail for this h, so expand the square: the cross term is a mean of h with two more "
        "degrees of freedom"
    )
    return space.weight * value, [_line(words, label, space.weight * value)]
