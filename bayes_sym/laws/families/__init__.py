"""The named families. Recognition tries them in the order in which they are defined."""

from bayes_sym.laws.families import continuous, discrete, simplex
from bayes_sym.laws.family import FAMILIES

__all__ = ["FAMILIES", "continuous", "discrete", "simplex"]
