"""A normal form for real expressions, with facts, calculus, and the way to and from SymPy."""

from bayes_sym.algebra import expr as expr  # first, because the modules of arithmetic import each other
