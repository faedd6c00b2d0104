"""Observed values: reading them, checking them, and summing over them."""
