"""Losses, Bayes estimators, risks and minimax rules."""
