"""Posteriors, marginals, predictive laws, information and priors."""
