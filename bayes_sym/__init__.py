"""Symbolic derivations in Bayesian decision theory."""
