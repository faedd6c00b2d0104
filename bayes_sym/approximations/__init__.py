"""Approximations of an expectation, each with an estimate of its error."""

from bayes_sym.approximations.chains import metropolis
from bayes_sym.approximations.hermite import gauss_hermite
from bayes_sym.approximations.laplace import laplace_approximation
from bayes_sym.approximations.samplers import importance_sampling, monte_carlo

__all__ = ["gauss_hermite", "importance_sampling", "laplace_approximation", "metropolis", "monte_carlo"]
