"""Numbers from SymPy expressions: every digit right, or a `NumericalError`."""

from bayes_sym.numerics.evaluation import evaluate, sign
from bayes_sym.numerics.vectorised import vectorise

__all__ = ["evaluate", "sign", "vectorise"]
