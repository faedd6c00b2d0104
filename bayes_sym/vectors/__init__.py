"""Vectors and matrices of symbolic size: their normal form, integrals over them, and their laws."""

from bayes_sym.vectors import reading  # noqa: F401  (it teaches the scalar reader u'Av, det A and tr A)
