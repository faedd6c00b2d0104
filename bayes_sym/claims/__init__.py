"""Checking stated results: `verify`, and the derivation files that state them."""

from bayes_sym.claims.entries import Claim, Misprint, Section, claim, misprint, section
from bayes_sym.claims.files import Derivation, LoadError, load
from bayes_sym.claims.verification import verify

__all__ = ["Claim", "Derivation", "LoadError", "Misprint", "Section", "claim", "load", "misprint", "section", "verify"]
