"""Numbers from SymPy expressions: every digit right, or a `NumericalError`."""

from bayes_sym.numerics.evaluation import evaluate, sign

__all__ = ["evaluate", "sign"]
