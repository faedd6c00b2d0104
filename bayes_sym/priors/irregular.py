"""Reference priors of one parameter in models that have no Fisher information.

Where the support moves, the data pin the parameter down through their extremes. The posterior's limit then depends
only on the rates G and L at which a growing parameter takes mass in and lets it go at the edges, and its mean entropy
gives the prior |G − L| exp ψ(max(G, L)/|G − L|). With one moving edge that is its rate.
"""

from __future__ import annotations

from collections.abc import Iterator

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit, strict_sign
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ZERO, Expr
from bayes_sym.algebra.functions import polygamma
from bayes_sym.algebra.piecewise import kinks
from bayes_sym.algebra.powers import absolute, exp
from bayes_sym.engine.regions import project
from bayes_sym.engine.trace import Line
from bayes_sym.errors import UndefinedError
from bayes_sym.inference.information import NotRegularError
from bayes_sym.inference.spaces import ParameterSpace
from bayes_sym.laws.law import Law
from bayes_sym.priors.functions import equations
from bayes_sym.priors.invariant import haar_prior
from bayes_sym.results.steps import Label


def irregular_prior(space: ParameterSpace, obstacle: UndefinedError) -> Law:
    """The reference prior, although the Fisher information meets this obstacle."""
    space = space.normalised()
    if len(space.symbols) > 1:
        raise UndefinedError(
            f"{obstacle}. Such a model has a reference prior here only in one parameter; try invariant_prior"
        )
    with facts.under(space.known):
        opening = Line(
            "irregular",
            "The model has no Fisher information, so Jeffreys' rule does not apply",
            None,
            None,
            space.known,
        )
        try:
            if isinstance(obstacle, NotRegularError):
                return _by_edges(space, opening)
        except UnknownOrderError:
            pass
    if (prior := haar_prior(space, opening=[opening])) is None:
        raise UndefinedError(f"{obstacle}; and its edges and its symmetries give no reference prior either")
    return prior


def _flows(space: ParameterSpace) -> Iterator[Expr]:
    """At each moving end of the support, the density times the speed outwards."""
    (part, *others), [parameter] = space.model.parts, space.symbols
    box, bent = project(part.axes, part.constraints)
    if others or len(box) != 1 or box[0].axis.discrete or kinks(part.weight, parameter):
        raise UnknownOrderError
    [(axis, lo, hi)] = box
    if any(axis.variable in condition.expr.free for condition in bent):
        raise UnknownOrderError
    for end, side in ((lo, 1), (hi, -1)):
        if end is not None and parameter in end.free:
            with facts.under(part.inside(space.known)):
                height = limit(part.weight * space.model.scale, axis.variable, Place(end, side))
            if height is None:
                raise UnknownOrderError
            yield height * derivative(end, parameter) * -side


def _by_edges(space: ParameterSpace, opening: Line) -> Law:
    flows = list(_flows(space))
    if len(flows) == 1:
        gain, loss = absolute(flows[0]), ZERO
    else:
        gain, loss = (add(flow * side for flow in flows if strict_sign(flow) == side) for side in (1, -1))
    if gain is ZERO or loss is ZERO or gain is loss:
        weight = loss if gain is ZERO else gain
        reason = "The reference prior is the rate at which mass crosses the moving edges of the support"
        return space.prior(weight, [opening], reason)
    gap = absolute(gain - loss)
    rates = equations([(Label("G", "G"), gain), (Label("L", "L"), loss)])
    flow = Line(
        "rates", "As the parameter grows, the support gains and loses mass at the rates", rates, None, space.known
    )
    reason = "The reference prior is |G − L| exp ψ(max(G, L)/|G − L|), with ψ the digamma function"
    return space.prior(gap * exp(polygamma(ZERO, (gain + loss + gap) / (2 * gap))), [opening, flow], reason)
