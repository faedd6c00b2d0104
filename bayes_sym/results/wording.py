"""What a worked solution says for each rule, and the general identities that it quotes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra.expr import Call
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.trace import Line
from bayes_sym.special import hyperu

GAUSSIAN = "Gaussian integral"
# A rule that is not here is an identity, and is cited by its name.
_REASONS = {
    "Power integral": "By the power rule",
    "Polynomial integral": "Integrate the polynomial term by term",
    "Exponential integral by parts": "Integrate by parts, once for each power",
    "Normal times erf": "By the formula for the mean of Φ under a normal law",
    "Reflection": "Reflect the variable",
    "Expand the polynomial": "Expand the polynomial factor",
    "Linearity": "Integrate term by term",
    "Linearity of sums": "Sum term by term",
    "Partial fractions": "Split into partial fractions",
    "Fold at zero": "Split the range at zero, and reflect its negative half",
    "Differentiate in a parameter": "Now differentiate in the extra exponent, at zero",
    "Continue in a parameter": "Now let the extra exponent tend to zero",
    "Integration by parts": "Integrate by parts",
    "Rational integral": "Split into partial fractions, and integrate each",
    "Incomplete Gamma against Gamma": "By the Laplace transform of the incomplete Gamma function",
    "Bessel K against Gamma": "By the Mellin transform of the Bessel function K",
    "Series against Gamma or Beta": "Integrate the power series term by term",
    "Square the argument": "Take the square as the variable",
    "Centre the square": "Centre the variable",
    "Add the terms": "Add the terms",
    "Add all the terms": "Add the terms",
    "Reverse the sum": "Reverse the order of the sum",
    "Finite geometric sum": "The sum telescopes, as a geometric one does",
    "Hypergeometric sum": "The ratio of consecutive terms is rational, so this is a hypergeometric series",
    "Damped wave": "Integrate the damped wave by parts",
    "Products of waves": "Turn the products of sines and cosines into sums",
    "Rational sum": "Split into partial fractions, which sum to polygamma functions",
    "Summation by parts": "Sum by parts",
    "Zeta sum": "By the series of the zeta function",
    "Split the powers": "Split the term into single powers",
}
# What is said before the sub-calculation of a move that gives its result only afterwards.
OPENINGS = {
    "Differentiate in a parameter": "A logarithm is the derivative of a power in its exponent, so first put a power "
    "with an extra exponent in its place",
    "Continue in a parameter": "The terms diverge one by one, so first give them an extra exponent that makes each "
    "converge",
}
# By how many Gamma functions of the index stand above and below the line.
_SERIES = {
    (0, 0): "Geometric series",
    (0, 1): "Exponential series",
    (0, 2): "Binomial theorem",
    (1, 1): "Binomial series",
}
_ADJECTIVES = {
    "Incomplete",
    "Inverse",
    "Parabolic",
    "Binomial",
    "Geometric",
    "Exponential",
    "Trigonometric",
    "Logarithmic",
}


def reason_of(line: Line, value: Any) -> tuple[str, str]:
    """The name of a line's rule as a reader knows it, and the words for it."""
    if line.reason or not isinstance(line.left, Problem):
        return line.name, line.reason or line.name
    name = _familiar(line.name, line.left, value)
    return name, _REASONS.get(name, f"By {cited(name)}")


def cited(name: str) -> str:
    """A rule's name within a sentence: "the Beta integral", "Kummer's integral"."""
    first = name.split()[0]
    if first.endswith("'s"):
        return name
    return "the " + (name[0].lower() + name[1:] if first in _ADJECTIVES else name)


def _familiar(name: str, problem: Problem, value: Any) -> str:
    """A general rule's commonest cases have names of their own."""
    if name.startswith("Beta integral") and len(problem.body.factors) <= 1:
        return "Power integral"
    if name == "Hypergeometric sum" and not value.has(sp.hyper, sp.uppergamma, sp.lowergamma, sp.betainc, sp.log):
        powers = [
            power.integer or 0
            for base, power in problem.body.factors.items()
            if isinstance(base, Call) and base.head is sp.gamma
        ]
        return _SERIES.get((sum(p for p in powers if p > 0), -sum(p for p in powers if p < 0)), name)
    return name


class Identity(NamedTuple):
    left: sp.Expr
    right: sp.Expr
    conditions: sp.Basic


def _unit(body: sp.Expr, t: sp.Symbol) -> sp.Expr:
    return sp.Integral(body, (t, 0, 1))


def _half_line(body: sp.Expr, t: sp.Symbol) -> sp.Expr:
    return sp.Integral(body, (t, 0, sp.oo))


# Each takes a variable and three parameters.
IDENTITIES: dict[str, Callable[..., Identity]] = {
    "Beta integral": lambda t, r, s, _: Identity(
        _unit(t ** (r - 1) * (1 - t) ** (s - 1), t), sp.beta(r, s), (r > 0) & (s > 0)
    ),
    "Beta integral of the second kind": lambda t, r, s, _: Identity(
        _half_line(t ** (r - 1) / (1 + t) ** (r + s), t), sp.beta(r, s), (r > 0) & (s > 0)
    ),
    "Gamma integral": lambda t, r, s, _: Identity(
        _half_line(t ** (r - 1) * sp.exp(-s * t), t), sp.gamma(r) / s**r, (r > 0) & (s > 0)
    ),
    "Inverse Gamma integral": lambda t, r, s, _: Identity(
        _half_line(t ** (-r - 1) * sp.exp(-s / t), t), sp.gamma(r) / s**r, (r > 0) & (s > 0)
    ),
    GAUSSIAN: lambda t, r, s, _: Identity(
        sp.Integral(sp.exp(-((t - r) ** 2) / (2 * s)), (t, -sp.oo, sp.oo)), sp.sqrt(2 * sp.pi * s), s > 0
    ),
    "Bessel K integral": lambda t, r, s, z: Identity(
        _half_line(t ** (r - 1) * sp.exp(-s * t - z / t), t),
        2 * (z / s) ** (r / 2) * sp.besselk(r, 2 * sp.sqrt(s * z)),
        (s > 0) & (z > 0),
    ),
    "Kummer's integral": lambda t, r, s, z: Identity(
        _unit(t ** (r - 1) * (1 - t) ** (s - 1) * sp.exp(z * t), t),
        sp.beta(r, s) * sp.hyper([r], [r + s], z),
        (r > 0) & (s > 0),
    ),
    "Tricomi's integral": lambda t, r, s, z: Identity(
        _half_line(t ** (r - 1) * (1 + t) ** (s - r - 1) * sp.exp(-z * t), t),
        sp.gamma(r) * hyperu(r, s, z),
        (r > 0) & (z > 0),
    ),
    "Student integral": lambda t, r, s, _: Identity(
        sp.Integral((s + t**2) ** -r, (t, -sp.oo, sp.oo)),
        s ** (sp.S.Half - r) * sp.beta(sp.S.Half, r - sp.S.Half),
        (r > sp.S.Half) & (s > 0),
    ),
}


def identity(name: str, taken: set[str]) -> Identity | None:
    """The general form of a rule, in letters that the derivation does not use."""
    if name not in IDENTITIES:
        return None

    def free(letters: str) -> Iterator[sp.Symbol]:
        return (sp.Symbol(letter) for letter in letters.split() if letter not in taken)

    letters = [*list(free("t y xi"))[:1], *sorted(list(free("r s z v w h g"))[:3], key=str)]
    return IDENTITIES[name](*letters) if len(letters) == 4 else None
