"""The highest point of a density in vectors: each goes to the centre of its quadratic, and scalars are left."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from bayes_sym.algebra import facts
from bayes_sym.algebra.calculus import NoDerivativeError, log_derivative
from bayes_sym.algebra.expr import Expr, PoleError, Symbol, dummy
from bayes_sym.algebra.piecewise import indicator, kinks
from bayes_sym.algebra.signs import POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.results.labels import Label
from bayes_sym.results.result import Result
from bayes_sym.vectors.forms import Quadratic, Vector
from bayes_sym.vectors.integrals import InTermsOf
from bayes_sym.vectors.invariants import refreshed
from bayes_sym.vectors.letters import markers_in
from bayes_sym.vectors.matrix import Mat
from bayes_sym.vectors.moments import probes_for, vector_of
from bayes_sym.vectors.result import MatrixResult, probed
from bayes_sym.vectors.signs import needs_of

_FLAT = "there is no single highest point: the density stays level in some direction"


def _bowl(weight: Expr, z: Vector) -> Quadratic | None:
    """The quadratic in z of which the weight is a decreasing function."""
    r = dummy("r", positive=True)
    radial = InTermsOf(z, r, is_quadratic=True, admit=lambda curvature: facts.learn(*needs_of(curvature)))
    with facts.under(facts.current()):
        try:
            profile = radial(weight.split(z.symbol)[1])
            if radial.form is None or z.symbol in profile.free or kinks(profile, r):
                return None
            falls = not facts.sign(log_derivative(profile, r)) & POSITIVE
        except NoDerivativeError:
            return None
        except PoleError:
            raise UndefinedError(_FLAT) from None
    return radial.form if falls else None


def highest_point(
    law: Law,
    variables: Sequence[Symbol],
    label: Label | None,
    of_scalars: Callable[[Law], Result],
    premises: Sequence[Expr] = (),
) -> Result:
    """Some coordinates of the highest point. `of_scalars` finds that of a law without vectors."""
    [part, *others] = law.parts
    bounded = {symbol for condition in part.constraints for symbol in condition.expr.free}
    vectors = markers_in(law.variables)
    if not bounded.isdisjoint(vectors):
        raise ModelError("the highest point in a vector is found only on the whole space: write a column of symbols")
    if others or part.points:
        raise ModelError("the highest point in a vector of symbolic size needs one density, on the whole space")
    lines = [axis.variable for axis in part.axes if not axis.discrete and axis.variable not in (*vectors, *bounded)]
    centres: dict[Symbol, Mat] = {}
    steps = []
    with facts.under(part.inside(law.stated)):
        outcome = derive([part.weight], facts.current())
        facts.learn(*outcome.conditions)
        weight, needs = refreshed(outcome.values[0]), list(outcome.conditions)
        for symbol in (*lines, *vectors):
            z = vector_of(law, symbol)
            if (bowl := None if is_open(weight) else _bowl(weight, z)) is None:
                if symbol in vectors:
                    raise ModelError(
                        f"the density is not seen to be a decreasing function of one quadratic in {z.name}: "
                        "give that vector as a column of symbols"
                    )
                continue
            needs += (own := needs_of(bowl.curvature))
            facts.learn(*own)
            weight = substitute(weight, z.at(bowl.centre))
            centres = {s: centre.substituted(z.at(bowl.centre)) for s, centre in centres.items()} | {
                symbol: bowl.centre
            }
            reason = f"It falls as a quadratic in {z.name} grows, and that is least at"
            steps.append(Line("candidate", reason, symbol.expr, z.shown(bowl.centre), facts.current()))
    rest = [symbol for symbol in law.variables if symbol not in centres]
    known = law.stated.without(*law.variables)
    needs = [need for need in needs if need.expr.free.isdisjoint(rest)]
    with facts.under(known):
        premises = [*premises, Meaning(Kind.MASS, _FLAT, _FLAT).of(indicator(needs))]
    scalars: dict[Symbol, Expr] = {}
    if rest:
        profile = replace(part, weight=weight, axes=tuple(axis for axis in part.axes if axis.variable in rest))
        found = of_scalars(Law(tuple(rest), (profile,), law.stated, law.mass, observed=law.observed))
        scalars = dict(zip(rest, found.definitions, strict=True))
    columns = [vector_of(law, symbol) for symbol in variables]
    left = probes_for(columns, "uwst", law.symbols)
    with facts.under(known):
        if any(not centre.free.isdisjoint(rest) for centre in centres.values()):
            raise ModelError("the best vector moves with a scalar that is not known: take the mode given that scalar")
        entries = [
            probed(centres[s], u, None) if s in centres else scalars[s] for s, u in zip(variables, left, strict=True)
        ]
        definitions = [Meaning.provided(entry, [*scalars.values(), *premises]) for entry in entries]
    return MatrixResult(definitions, known, left, [None], label, (*law.preface, *steps), law.observed).derived()
