"""Karlin's theorem: a linear estimator in an exponential family is admissible if two integrals diverge.

Let δ - g = A ∂log f/∂θ + B, with A and B free of the data, and let h = exp ∫ B/A. Then (δ - g) f h/A = ∂(h f)/∂θ. If a
rule is as good as δ, and D(θ) is its mean squared distance from δ, integration by parts bounds ∫ D h/A between any two
points by 2 h √D at those points. When 1/(h A) has an infinite integral at both ends, that forces D = 0.
A must be smooth and of one strict sign, so that the natural parameter is monotone in θ.
"""

from __future__ import annotations

from contextlib import suppress

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.asymptotics import Place, leading
from bayes_sym.algebra.calculus import log_derivative
from bayes_sym.algebra.expr import ONE, Expr, Symbol, dummy
from bayes_sym.algebra.facts import Facts
from bayes_sym.algebra.indexed import markers_in
from bayes_sym.algebra.powers import absolute, exp
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.smoothness import is_smooth
from bayes_sym.algebra.substitution import substitute
from bayes_sym.comparison.arguments import Theorem, equations, says
from bayes_sym.comparison.inequalities import FAILURES, is_shown, signs_of, unless_zero
from bayes_sym.comparison.problem import Problem
from bayes_sym.comparison.ranges import box, listed
from bayes_sym.comparison.shapes import Shape
from bayes_sym.engine.convergence import margin
from bayes_sym.engine.derivation import derive
from bayes_sym.engine.regions import Axis, Limits, between
from bayes_sym.engine.totals import is_open, total
from bayes_sym.errors import BayesSymError
from bayes_sym.results.steps import Label

STATEMENT = (
    "By Karlin's theorem, under quadratic loss such an estimator is admissible: any rule that is as good equals it "
    "almost surely"
)


def by_karlin(problem: Problem, rule: Expr) -> Theorem | None:
    """The theorem, if the problem has one parameter and a weighted quadratic loss, and the hypotheses are shown."""
    [parameter, *more], [part, *others] = problem.parameters, problem.model.parts
    estimand = Shape(problem).estimand
    fixed = (*(condition.expr for condition in part.constraints), *(value for _, value in part.points))
    if more or others or markers_in([parameter]) or estimand is None or not all(map(problem.is_constant, fixed)):
        return None
    with facts.under(problem.known):
        [limits], left = box([parameter])
    if limits.axis.discrete or listed(limits) or any(parameter in condition.expr.free for condition in left):
        return None
    inside = problem.known.given(*limits.axis.within(limits.lo, limits.hi))
    with suppress(BayesSymError, *FAILURES), facts.under(inside.merged(problem.model.given)):
        density = part.weight * problem.model.scale
        score, variables = log_derivative(density, parameter), problem.model.variables
        mine, its = (polynomial.expand_in(each, *variables) for each in (rule, score))
        statistic = next((key for key in its if key is not ONE and key in mine), None)
        if statistic is None or not (facts.is_positive(density) and is_smooth(density, parameter)):
            return None
        slope = mine[statistic] / its[statistic]
        bias = rule - estimand - slope * score
        if not problem.is_free_of_data(bias) or not is_smooth(bias / slope, parameter):
            return None
        scale, moving = slope.split(parameter)
        if not is_smooth(moving, parameter) or signs_of(moving, strict=True) not in (POSITIVE, NEGATIVE):
            return None
        needs = tuple(unless_zero(1 / scale))  # at a pole in the constants, the model ignores the parameter
        if is_shown(facts.nonzero(slope)) and (tails := _tails(slope, bias, limits, inside.given(*needs))):
            form = Label(
                "δ - g = A ∂log f/∂%s + B", r"\delta - g = A \frac{\partial \log f}{\partial %s} + B", (parameter.expr,)
            )
            values = equations([(Label("g", "g"), estimand), (Label("A", "A"), slope), (Label("B", "B"), bias)])
            words = "The loss is quadratic about g, and the error is linear in the score, so the family is exponential"
            tail = Label("exp(-∫ B/A)/|A|", r"\frac{1}{|A|} \exp\left(-\int \frac{B}{A}\right)")
            lines = (
                says(words, form),
                says(words, values),
                says("This has an infinite integral at each end of the parameter's range", tail, tails[0], "∝"),
            )
            return Theorem("Karlin's theorem", STATEMENT, lines, is_unique=False, conditions=needs)
    return None


def _tails(slope: Expr, bias: Expr, limits: Limits, known: Facts) -> list[Expr] | None:
    """1/(h |A|) on each side of a point, if its integral diverges at both ends."""
    (parameter, _), lo, hi = limits
    with facts.under(known.without(parameter)):
        middle, u, found = between(limits), Axis(dummy("u", real=True)), []
    for place in (Place(hi, -1), Place(lo, 1)):
        ends = (middle, parameter.expr)[:: -place.side]
        with facts.under(known.given(facts.positive(ends[1] - ends[0]))):
            with facts.assuming(*u.within(*ends)):
                body = substitute(bias / slope, {parameter: u.variable.expr})
            outcome = derive([total(body, [u], u.within(*ends), signed=True)], facts.current())
            if outcome.conditions or is_open(outcome.values[0]):
                return None
            tail = (exp(outcome.values[0] * place.side) / absolute(slope)).split(parameter)[1]
            if not _diverges(tail, parameter, place):
                return None
        found.append(tail)
    return found


def _diverges(body: Expr, variable: Symbol, place: Place) -> bool:
    term, trend = leading(body, variable, place)
    if not facts.decide(facts.nonzero(term.coefficient)):
        return False
    if trend:
        return trend > 0
    room = margin(term, place)
    return is_shown(facts.positive(-room)) or (
        is_shown(facts.nonnegative(-room)) and facts.is_nonnegative(term.logs + 1)
    )
