"""Moves that put a parameter into the body: to bring down logarithms, or to get round poles that cancel."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from bayes_sym.algebra import polynomial
from bayes_sym.algebra.asymptotics import Place, limit
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Symbol, dummy, product
from bayes_sym.algebra.functions import gamma
from bayes_sym.algebra.powers import is_log
from bayes_sym.engine import convergence, trace
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.rulebook import Reduction, Stage, rule
from bayes_sym.engine.trace import NoRuleError, Role

MOST_LOGARITHMS = 4


def _at_zero(value: Expr, parameter: Symbol) -> Expr:
    if (found := limit(value, parameter, Place(ZERO, 1))) is None:
        raise NoRuleError
    return found


@rule("Differentiate in a parameter", Stage.DIFFERENTIATE, ("log(t)**2*t**(a - 1)*exp(-b*t)", "0", "oo"))
def differentiate(p: Problem) -> Iterator[Reduction]:
    """∫ f log(g)^k is the k-th derivative in ε of ∫ f g^ε, at ε = 0."""
    logs = {
        base: (dummy("epsilon", real=True), int(power.coefficient))
        for base, power in p.body.factors.items()
        if isinstance(base, Call) and is_log(base) and polynomial.expandable_power(power)
    }
    if not logs or sum(count for _, count in logs.values()) > MOST_LOGARITHMS:
        return

    def finish(value: Expr) -> Expr:
        for epsilon, count in logs.values():
            for _ in range(count):
                value = derivative(value, epsilon)
            value = _at_zero(value, epsilon)
        return value

    body = product([p.body.without(*logs), *(base.args[0] ** epsilon.expr for base, (epsilon, _) in logs.items())])
    yield Reduction([p.of(body)], finish=finish, roles={epsilon: Role.INFINITESIMAL for epsilon, _ in logs.values()})


@rule("Continue in a parameter", Stage.LAST, ("(t**a - t**b)/(1 - t)", "0", "1"))
def regularise(p: Problem) -> Iterator[Reduction]:
    """Where terms diverge at an end but their sum does not, raise the power there by δ and let δ tend to 0."""
    at_ends = [line for line in p.kernel.lines if line.root in (p.lo, p.hi)]
    poles = [line for line in at_ends if line.exponent.number is not None and line.exponent.number <= -1]
    if not poles or not p.kernel.others or Role.REGULATOR in trace.current().roles.values():
        return
    exact = convergence.conditions(p)
    if None in exact:
        return
    trace.require(*filter(None, exact))
    delta = dummy("delta", positive=True)
    body = product([p.body, *(((p.t - line.root) * p.side(line)) ** delta.expr for line in poles)])
    yield Reduction([p.of(body)], finish=lambda value: _at_zero(value, delta), roles={delta: Role.REGULATOR})


@rule(
    "Differentiate a Gamma function",
    Stage.DIFFERENTIATE,
    ("polygamma(0, k + a)*gamma(k + a)/(factorial(k)*(b + 1)**k)", "0", "oo"),
    discrete=True,
)
def differentiate_gamma(p: Problem) -> Iterator[Reduction]:
    """Σ f ψ(g) is the derivative in ε of Σ f Γ(g + ε)/Γ(g), at ε = 0."""
    for base, power in p.body.factors.items():
        if isinstance(base, Call) and base.head is sp.polygamma and base.args[0] is ZERO and power is ONE:
            epsilon, z = dummy("epsilon", real=True), base.args[1]
            body = p.body.without(base) * gamma(z + epsilon.expr) / gamma(z)

            def finish(value: Expr, epsilon: Symbol = epsilon) -> Expr:
                return _at_zero(derivative(value, epsilon), epsilon)

            yield Reduction([p.of(body)], finish=finish, roles={epsilon: Role.INFINITESIMAL})
