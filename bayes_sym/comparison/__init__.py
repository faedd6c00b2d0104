"""Comparing rules and gambles: dominance, admissibility, large samples and utility."""
