"""Gauss-Hermite quadrature, centred and scaled at the mode."""

from __future__ import annotations

from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from bayes_sym.algebra.writing import to_sympy
from bayes_sym.approximations.approximation import Approximation, Question, count, number
from bayes_sym.approximations.integrand import Integrand
from bayes_sym.approximations.target import Target
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.laws.law import Law
from bayes_sym.numerics import evaluate
from bayes_sym.summaries.modes import as_one_part
from bayes_sym.summaries.support import is_continuous

NODES = 32
USUAL_POINTS = 100_000  # of the default grid in several dimensions
MOST_POINTS = 5_000_000


def gauss_hermite(
    function: Any, law: Law, nodes: int | None = None, subs: Any = None, normalised: bool = True
) -> Approximation:
    """The expectation by a rule with this many `nodes` along each axis; or, if not `normalised`, the plain integral.

    A variable with limits is first stretched onto the line, by a logarithm or a logit.
    """
    question = Question.read(function, law, subs, normalised=normalised).numeric()
    if not is_continuous(question.law):
        raise ModelError("Gauss-Hermite quadrature needs a law with a density")
    target = Target(as_one_part(question.law))
    usual = max(2, min(NODES, int(USUAL_POINTS ** (1 / target.size))))
    nodes = usual if nodes is None else count(nodes, "the number of nodes", 1)
    if nodes**target.size > MOST_POINTS:
        raise NumericalError(
            f"{nodes} nodes in each of {target.size} dimensions are too many: use importance_sampling or metropolis"
        )
    roots, weights = special.roots_hermitenorm(nodes)
    roots, weights = roots[weights > 0], weights[weights > 0]
    grid = np.indices((len(roots),) * target.size).reshape(target.size, -1).T
    peak = target.peaks[0]
    z = peak.centre + roots[grid] @ peak.factor.T
    logs = target.log(z) + (np.log(weights) + roots**2 / 2)[grid].sum(axis=1)
    shares = special.softmax(logs)
    value = shares @ Integrand.of(question, target.part).plainly(target.points(z), shares)
    if not normalised:
        log_mass = special.logsumexp(logs) + np.linalg.slogdet(peak.factor)[1]
        value *= sp.exp(log_mass) * abs(evaluate(to_sympy(target.constant * question.law.scale)))
    return Approximation(number(value), question, f"Gauss-Hermite quadrature with {nodes} nodes")
