"""Decisions against nature: minimax rules and least favorable priors."""
