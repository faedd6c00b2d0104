"""Tests, Bayes factors and the probabilities of models."""
