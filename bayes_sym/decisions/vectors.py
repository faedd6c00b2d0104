"""Decisions that are vectors of symbolic size, under a loss that is quadratic in them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.expr import ONE, Expr, Symbol
from bayes_sym.algebra.piecewise import indicator
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.decisions.loss import Loss
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError
from bayes_sym.laws.law import IMPROPER, Law, Mass
from bayes_sym.laws.operations import about, marginal_of
from bayes_sym.laws.properties import conditional_label
from bayes_sym.results import inputs
from bayes_sym.results.labels import Label
from bayes_sym.results.result import Result
from bayes_sym.vectors.forms import Quadratic, Vector
from bayes_sym.vectors.invariants import holding, refreshed
from bayes_sym.vectors.inverses import primitive
from bayes_sym.vectors.letters import Marker, markers_in
from bayes_sym.vectors.moments import law_of_function, probes_for, sizes_in
from bayes_sym.vectors.result import MatrixResult, Probe, probed
from bayes_sym.vectors.signs import needs_of
from bayes_sym.vectors.values import matrix_from

_NO_MEAN = Meaning(Kind.FINITE, "the expected loss is infinite for every decision")
_CONVEX = Meaning(
    Kind.MASS, _NO_MEAN.if_infinite, "the loss has no single minimum: its matrix is not positive definite"
)


def best_vectors(belief: Law, loss: Loss, label: Label, best_scalar: Callable[[Law, Loss, Label], Result]) -> Result:
    """The best decisions, some of them vectors. The loss must be a sum with one term for each."""
    decisions = loss.symbols
    if about(belief.stated, markers_in(decisions)):
        raise ModelError("a decision that is a vector cannot be restricted: give it as a column of symbols")
    with facts.under(belief.given):
        function = refreshed(substitute(loss.read(), sizes_in(belief)))
        terms = polynomial.expand_in(function, *decisions)
        parts = [add(key * factor for key, factor in terms.items() if d in key.free) for d in decisions]
    inputs.check_names(belief.symbols | function.free)
    if any(len(key.free.intersection(decisions)) > 1 for key in terms):
        raise ModelError("the loss ties a vector decision to another decision: it must be a sum with a term for each")
    vectors = [Vector.within(function, d) for d in decisions]
    left = probes_for(vectors, "uwst", belief.symbols | function.free)
    law = replace(belief, stated=belief.stated.without(*decisions))
    found = [
        _best_vector(law, part, z, u)
        if u
        else (best_scalar(belief, Loss(to_sympy(part), z.symbol.source), label).definitions[0], [])
        for part, z, u in zip(parts, vectors, left, strict=True)
    ]
    lines = [line for _, own in found for line in own]
    return MatrixResult([each for each, _ in found], law.stated, left, [None], label, (law, *lines), law.observed)


def in_scalars(belief: Law, loss: Loss) -> tuple[Law, Loss]:
    """A loss with kinks and the law of what it mentions, if that is scalars or one linear function of a vector."""
    is_window = loss.expr.is_Piecewise and all(value.is_number and not on.has(sp.Eq) for value, on in loss.expr.args)
    if (is_window and not loss.expr.has(sp.Max, sp.Min, sp.sign, sp.floor)) or not loss.expr.has(
        sp.Abs, sp.Piecewise, sp.Max, sp.Min
    ):
        return belief, loss  # the integrals over the vector serve as they are
    vectors = [each.source for each in markers_in(belief.variables)]
    scalars = [each for each in belief.variables if not each.source.is_Matrix and loss.expr.has(each.source)]
    if scalars and not loss.expr.has(*vectors):
        return replace(marginal_of(belief, scalars), update=belief.update), loss
    forms = sorted((each for each in loss.expr.atoms(MatrixElement, sp.Sum) if each.has(*vectors)), key=str)
    forms = [form for form in forms if not any(other != form and other.has(form) for other in forms)]
    if scalars or not forms:
        return belief, loss
    sums = sorted((each for each in loss.expr.atoms(sp.Add) if each.has(forms[0])), key=sp.count_ops)
    error = sums[0] if sums else forms[0]
    slope = error.coeff(loss.decisions[0])  # so that the loss is in d - g
    estimand = error.as_independent(*vectors, as_Add=True)[1] / (-slope if slope.is_Number and slope else 1)
    g, spare = sp.Dummy("g", real=True), sp.Dummy()
    rest, moving = estimand.xreplace({forms[0]: spare}).as_independent(spare, as_Add=True)
    reduced = loss.expr.xreplace({forms[0]: (g - rest) / (moving / spare)})
    if reduced.has(spare):  # the estimand is a function of the form
        estimand, reduced = forms[0], loss.expr.xreplace({forms[0]: g})
    if not reduced.has(*vectors):
        with suppress(ModelError):  # the estimand is not linear
            law = _worked_out(law_of_function(belief, inputs.variable(g), estimand))
            named = Line("estimand", "The loss depends on the parameters only through", g, estimand, belief.stated)
            return replace(law, preface=(*law.preface, named)), Loss(reduced, *loss.decisions, assume=loss.assumed)
    return belief, loss


def _worked_out(law: Law) -> Law:
    """A marginal law with its integral done, so that its shape can be seen. It still needs what the integral did."""
    [density], needs = law.outcome.values, law.outcome.conditions
    if len(law.parts) > 1 or is_open(density):
        return law
    with facts.under(law.stated):
        premises = [law.scale, Meaning(Kind.MASS, "", "the estimand has no density").of(indicator(needs))]
        kernel = replace(law.parts[0], weight=density.split(*law.variables)[1])
        scale = Meaning.provided(1 / IMPROPER.of(kernel.integral()), [each for each in premises if each.factors])
    return replace(law, parts=(kernel,), scale=scale, mass=Mass.ONE)


def _best_vector(law: Law, function: Expr, d: Vector, probe: Probe) -> tuple[Expr, list[Line]]:
    """w (d - g)'Q(d - g) has its least mean at E[w g]/E[w], for any positive definite Q."""
    with facts.under(law.given):
        bowl = Quadratic.of(function, d)
        if bowl is None or not bowl.curvature.terms:
            raise ModelError(
                f"the loss must be quadratic in {d.name}, as (d - g).T*Q*(d - g) is: "
                "for another loss, give the decision as a column of symbols"
            )
        weight = primitive(bowl.curvature)[0].split(*law.variables)[1]
        curvature = bowl.curvature / weight
        if not curvature.free.isdisjoint(law.variables) or not facts.is_nonnegative(weight):
            raise ModelError("the matrix of a quadratic loss may depend on the parameters only by a positive factor")
        target = bowl.centre
        convex = _CONVEX.of(indicator(needs_of(curvature)))
    with facts.under(law.stated):
        best = law.average(weight * probed(target, probe, None), _NO_MEAN) / law.average(weight, _NO_MEAN)
    if weight is ONE:
        mean: Any = conditional_label("E", r"\operatorname{E}", holding(target), law)
    else:
        both = [conditional_label("E", r"\operatorname{E}", each, law) for each in (holding(target * weight), weight)]
        mean = Label("%s/%s", r"\frac{%s}{%s}", tuple(both))
    reason = "The expected loss is a positive definite quadratic in the decision, so it is least at"
    return Meaning.provided(best, [convex]), [Line("objective", reason, d.symbol.expr, mean, law.given)]


def incurred_by_vectors(function: Expr, estimator: Any, loss: Loss, parameters: Sequence[Symbol]) -> Expr:
    """The loss at a rule's decisions, where the rule's own conditions hold."""
    rule = vector_rule(estimator, loss)
    if cheats := [p for p in parameters if any(p in value.free for value in rule.values())]:
        raise ModelError(f"the estimator mentions the parameter {cheats[0].source}, which is not observed")
    premises = estimator.premise(estimator.observed) if isinstance(estimator, MatrixResult) else []
    with inputs.reading("the loss of this estimator"):
        return substitute(function, rule) * Meaning.provided(ONE, premises)


def vector_rule(estimator: Any, loss: Loss) -> dict[Symbol, Expr]:
    """What each decision is, as a function of the data."""
    if isinstance(estimator, Mapping):
        if set(estimator) != set(loss.decisions):
            raise ModelError(f"the estimator must have the keys {', '.join(map(str, loss.decisions))}")
        estimator = [estimator[decision] for decision in loss.decisions]
    elif len(loss.decisions) == 1 and not (isinstance(estimator, list) and [*map(type, estimator)] == [Expr]):
        estimator = [estimator]
    if not isinstance(estimator, list | tuple | MatrixResult) or len(entries := list(estimator)) != len(loss.decisions):
        raise ModelError(f"the estimator must be a list with an entry for each of the {len(loss.decisions)} decisions")
    return {
        d: holding(matrix_from(entry, "the estimator"))
        if isinstance(d, Marker)
        else inputs.expression(entry, "the estimator")
        for d, entry in zip(loss.symbols, entries, strict=True)
    }
