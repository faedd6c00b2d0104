"""Summaries of a law: quantiles, modes and credible sets."""
