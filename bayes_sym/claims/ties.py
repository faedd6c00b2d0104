"""A mode or an estimator is one of several where they tie, and a claim may name another."""

from __future__ import annotations

from contextlib import suppress

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Call, PoleError
from bayes_sym.algebra.powers import NotRealError
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.deferred import Deferred
from bayes_sym.engine.totals import is_open
from bayes_sym.errors import BayesSymError
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values


def is_tied(truth: Result, claimed: Result, point: Values) -> bool:
    """Whether the claimed value is exactly as good as the derived one, at a point."""
    call = truth.definitions[0].base
    if not isinstance(call, Call) or not isinstance(call.head, Deferred) or is_open(truth.outcome.values[0]):
        return False
    with suppress(BayesSymError, PoleError, NotRealError), facts.under(facts.NO_FACTS):
        values = (substitute(side.outcome.values[0], point) for side in (truth, claimed))
        best, other = (call.head.merit([substitute(arg, point) for arg in call.args], value) for value in values)
        return best is not None and other is not None and Result([best - other], facts.NO_FACTS).evalf() == 0
    return False
