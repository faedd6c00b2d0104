"""Estimates by maximising: the likelihood, the posterior density, or the marginal likelihood of a prior."""
