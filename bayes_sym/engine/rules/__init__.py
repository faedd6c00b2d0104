"""Identities and moves, filed by the shape of the body. Importing a module registers its rules."""

from bayes_sym.engine.rules import (
    beta,
    elementary,
    gamma,
    gaussian,
    linearity,
    logarithms,
    parts,
    rational,
    series,
    substitutions,
    sums,
    trigonometric,
    zeta_sums,
)

__all__ = [
    "beta",
    "elementary",
    "gamma",
    "gaussian",
    "linearity",
    "logarithms",
    "parts",
    "rational",
    "series",
    "substitutions",
    "sums",
    "trigonometric",
    "zeta_sums",
]
