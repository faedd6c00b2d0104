"""Exponential families, and priors from rules: conjugate, invariant, reference, of greatest entropy, and elicited."""
