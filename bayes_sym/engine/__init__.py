"""The primitive (integrate or sum over a region, under facts), and the rules that it applies."""

from bayes_sym.engine import rules as rules  # registers them
