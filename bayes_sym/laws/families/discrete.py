"""Families on the integers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bayes_sym.algebra.expr import ONE, Expr
from bayes_sym.algebra.facts import nonnegative
from bayes_sym.algebra.functions import beta, binomial, factorial, gamma
from bayes_sym.algebra.powers import exp
from bayes_sym.laws.family import Family
from bayes_sym.laws.law import Law

if TYPE_CHECKING:
    from bayes_sym.laws.shape import Shape


def _chance(odds: Expr) -> Expr:
    return odds / (1 + odds)


_BERNOULLI = Family(
    "Bernoulli",
    {"p": "probability"},
    density=lambda x, p: p**x * (1 - p) ** (1 - x),
    support=lambda p: (0, 1),
    guess=lambda s: [_chance(s.at(1) / s.at(0))],
    discrete=True,
)


def Bernoulli(x: Any, p: Any, *, assume: Any = ()) -> Law:
    """1 with probability p, and otherwise 0."""
    return _BERNOULLI(x, p, assume=assume)


_DISCRETE_UNIFORM = Family(
    "DiscreteUniform",
    {"lo": "integer", "hi": "integer"},
    density=lambda x, lo, hi: ONE / (hi - lo + 1),
    support=lambda lo, hi: (lo, hi),
    guess=lambda s: [s.lo, s.hi],
    discrete=True,
    relations=lambda lo, hi: [nonnegative(hi - lo)],
)


def DiscreteUniform(x: Any, lo: Any, hi: Any, *, assume: Any = ()) -> Law:
    """Each integer from lo to hi alike."""
    return _DISCRETE_UNIFORM(x, lo, hi, assume=assume)


_BINOMIAL = Family(
    "Binomial",
    {"n": "count", "p": "probability"},
    density=lambda x, n, p: binomial(n, x) * p**x * (1 - p) ** (n - x),
    support=lambda n, p: (0, n),
    guess=lambda s: [s.hi, _chance(s.ratio * (s.t + 1) / (s.hi - s.t))],
    discrete=True,
)


def Binomial(x: Any, n: Any, p: Any, *, assume: Any = ()) -> Law:
    """The successes in n trials."""
    return _BINOMIAL(x, n, p, assume=assume)


_GEOMETRIC = Family(
    "Geometric",
    {"p": "chance"},
    density=lambda x, p: p * (1 - p) ** x,
    support=lambda p: (0, None),
    guess=lambda s: [1 - s.ratio],
    discrete=True,
)


def Geometric(x: Any, p: Any, *, assume: Any = ()) -> Law:
    """The failures before the first success: x = 0, 1, 2, ..."""
    return _GEOMETRIC(x, p, assume=assume)


def _guess_negative_binomial(s: Shape) -> list[Expr]:
    slope, root = s.line(s.ratio * (s.t + 1))
    return [-root, 1 - slope]


_NEGATIVE_BINOMIAL = Family(
    "NegativeBinomial",
    {"n": "positive", "p": "chance"},
    density=lambda x, n, p: gamma(x + n) / (gamma(n) * factorial(x)) * p**n * (1 - p) ** x,
    support=lambda n, p: (0, None),
    guess=_guess_negative_binomial,
    discrete=True,
)


def NegativeBinomial(x: Any, n: Any, p: Any, *, assume: Any = ()) -> Law:
    """The failures before n successes, each trial a success with probability p."""
    return _NEGATIVE_BINOMIAL(x, n, p, assume=assume)


_POISSON = Family(
    "Poisson",
    {"mean": "mean"},
    density=lambda x, mean: mean**x * exp(-mean) / factorial(x),
    support=lambda mean: (0, None),
    guess=lambda s: [s.ratio * (s.t + 1)],
    discrete=True,
)


def Poisson(x: Any, mean: Any, *, assume: Any = ()) -> Law:
    """A count with this mean."""
    return _POISSON(x, mean, assume=assume)


def _guess_beta_binomial(s: Shape) -> list[Expr]:
    top, bottom = s.quotient(s.ratio * (s.t + 1) / (s.hi - s.t))
    return [s.hi, -top, bottom - s.hi + 1]


_BETA_BINOMIAL = Family(
    "BetaBinomial",
    {"n": "count", "a": "positive", "b": "positive"},
    density=lambda x, n, a, b: binomial(n, x) * beta(a + x, b + n - x) / beta(a, b),
    support=lambda n, a, b: (0, n),
    guess=_guess_beta_binomial,
    discrete=True,
)


def BetaBinomial(x: Any, n: Any, a: Any, b: Any, *, assume: Any = ()) -> Law:
    """A binomial count whose probability is Beta(a, b)."""
    return _BETA_BINOMIAL(x, n, a, b, assume=assume)


def _guess_hypergeometric(s: Shape) -> list[Expr]:
    top, bottom = s.quotient(s.ratio * (s.t + 1) / (s.hi - s.t))
    return [top + s.hi - bottom - 1, top, s.hi]


_HYPERGEOMETRIC = Family(
    "Hypergeometric",
    {"population": "count", "successes": "count", "draws": "count"},
    density=lambda x, size, good, draws: binomial(good, x) * binomial(size - good, draws - x) / binomial(size, draws),
    support=lambda size, good, draws: (0, draws),
    guess=_guess_hypergeometric,
    discrete=True,
    keywords=("population", "successes", "draws"),
    relations=lambda size, good, draws: [nonnegative(size - good), nonnegative(size - draws)],
)


def Hypergeometric(x: Any, population: Any, successes: Any, draws: Any, *, assume: Any = ()) -> Law:
    """The successes among some draws without replacement, from a population that has so many successes."""
    return _HYPERGEOMETRIC(x, population, successes, draws, assume=assume)
