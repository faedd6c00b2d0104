"""Samples and plates: laws of vectors whose length may be a symbol."""
