"""The integral over one vector, by completing the square.

The body is a polynomial times a function of one quadratic form, and perhaps times a function of one linear form.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place
from bayes_sym.algebra.expr import HALF, ONE, PI, ZERO, Base, Call, E, Expr, Symbol, dummy
from bayes_sym.algebra.functions import gamma
from bayes_sym.algebra.piecewise import Choice
from bayes_sym.algebra.powers import absolute, exp, sqrt, value_of
from bayes_sym.algebra.signs import NEGATIVE, NONZERO, POSITIVE
from bayes_sym.algebra.substitution import Rewriter, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.convergence import DivergentError
from bayes_sym.engine.primitive import evaluate
from bayes_sym.engine.regions import Axis
from bayes_sym.engine.totals import total
from bayes_sym.engine.trace import NoRuleError
from bayes_sym.vectors import inverses
from bayes_sym.vectors.folding import as_one_form, side_by_side
from bayes_sym.vectors.forms import Monomial, Quadratic, Vector, monomials, shifted, split_polynomial
from bayes_sym.vectors.letters import Marker
from bayes_sym.vectors.matrix import Mat, dot
from bayes_sym.vectors.signs import is_definite, is_semidefinite, needs_of

HIGHEST_DEGREE = 8


def normal_moment(form: Monomial, covariance: Mat) -> Expr:
    """The mean of a monomial in a centred normal vector, by Stein's identity E[z g(z)] = covariance E[∇g(z)]."""
    vectors, matrices = form
    if form.degree % 2 or not form.degree:
        return ZERO if form.degree else ONE
    terms = []
    if vectors:
        first, vectors = covariance @ vectors[0], vectors[1:]
        for i, other in enumerate(vectors):
            terms.append(
                dot(other, first) * normal_moment(Monomial(vectors[:i] + vectors[i + 1 :], matrices), covariance)
            )
        for i, other in enumerate(matrices):
            terms.append(
                2 * normal_moment(Monomial((*vectors, other @ first), matrices[:i] + matrices[i + 1 :]), covariance)
            )
        return add(terms)
    first, matrices = matrices[0] @ covariance, matrices[1:]
    for i, other in enumerate(matrices):
        joined = (*matrices[:i], (first @ other).symmetric_part, *matrices[i + 1 :])
        terms.append(2 * normal_moment(Monomial((), joined), covariance))
    return add(terms) + inverses.trace(first) * normal_moment(Monomial((), matrices), covariance)


class InTermsOf(Rewriter):
    """Writes each multiple of one linear or quadratic form, the first that it meets, in terms of a new variable.

    For a quadratic that is its height above its least value, or above its value at a `centre` where it is level.
    `admit` sees the curvature before it is inverted.
    """

    def __init__(
        self,
        z: Vector,
        variable: Symbol,
        is_quadratic: bool,
        admit: Callable[[Mat], None] | None = None,
        centre: Mat | None = None,
    ) -> None:
        super().__init__()
        self.z, self.variable, self.is_quadratic, self.centre = z, variable, is_quadratic, centre
        self.admit = admit or (lambda curvature: require_definite(curvature, z, None))
        self.form: Quadratic | None = None

    def touches(self, node: Expr | Base) -> bool:
        return self.z.symbol in node.free

    def replacement(self, base: Base) -> Expr | None:
        found = Quadratic.of(base.expr, self.z)
        if found is None or bool(found.curvature.terms) != self.is_quadratic:
            return None
        if self.form is None:
            self.form = self._first(found)
        if (ratio := found.ratio_to(self.form)) is None:
            return None
        offset = -dot(self.form.pull, self.centre or self.form.centre) if self.is_quadratic else ZERO
        return found.constant + ratio * (self.variable.expr + offset)

    def _first(self, found: Quadratic) -> Quadratic:
        if not self.is_quadratic:
            return found * (-HALF / inverses.primitive(found.pull)[0])
        found *= 1 / inverses.primitive(found.curvature)[0]
        if is_semidefinite(found.curvature * -1) or (
            facts.is_negative(found.curvature.terms[0][1]) and not is_semidefinite(found.curvature)
        ):
            found *= -1
        self.admit(found.curvature)
        return found


def require_definite(curvature: Mat, z: Vector, kernel: Expr | None) -> None:
    """Along a direction in which the quadratic of a Gaussian `kernel` does not grow, the integral diverges."""
    needs = needs_of(curvature)
    fails = curvature.is_explicit and any(facts.decide(need) is False for need in needs)
    if kernel is not None and (fails or inverses.determinant(curvature) is ZERO or is_semidefinite(curvature * -1)):
        is_level = curvature.terms and is_semidefinite(curvature)
        raise DivergentError(z.symbol, Place(None, -1), ONE if is_level else kernel, POSITIVE)
    trace.require(*needs)


def _almost_everywhere(body: Expr, z: Vector) -> Expr:
    """The body without the cases that differ only where a definite quadratic is zero."""
    for case in polynomial.calls_in(body, Choice):
        test, then, otherwise = case.args
        if (side := facts.sign(test) & NONZERO) in (POSITIVE, NEGATIVE) and (bowl := Quadratic.of(test, z)):
            if is_definite(bowl.curvature * (1 if side == POSITIVE else -1)):
                body = substitute(body, {case: then if case.head.signs == side else otherwise})
    return body


@dataclass
class Integrator:
    """`bounds` gather the sizes of the terms that cancel by symmetry, since those must converge too."""

    signed: bool
    bounds: list[Expr] = field(default_factory=list)

    def over(self, body: Expr, z: Vector) -> Expr:
        if (body := _almost_everywhere(body, z)) is ZERO:
            return ZERO
        groups = defaultdict(list)
        for key, coefficient in polynomial.expand_in(body, z.symbol).items():
            kernel = split_polynomial(key, z)[1]
            groups[kernel].append(key / kernel * coefficient)
        try:
            return add(self._against(kernel, add(terms), z) for kernel, terms in groups.items())
        except DivergentError as error:
            if len(groups) > 1:
                raise NoRuleError from None  # the parts may cancel
            error.signs = facts.sign(body)
            raise

    def _against(self, kernel: Expr, weight: Expr, z: Vector) -> Expr:
        """The integral of a polynomial times a kernel."""
        constant, weight = weight.split(z.symbol)
        if E in kernel.factors:  # a square reads best whole
            constant, kernel = constant.without(E), kernel * exp(constant.factors.get(E, ZERO))
        bell = Quadratic.of(-2 * kernel.factors.get(E, ZERO), z)
        if bell and kernel.factors.keys() <= {E}:
            require_definite(bell.curvature, z, kernel)
            return constant * self._gaussian(bell, weight, constant, z)
        with suppress(NoRuleError), trace.attempt():
            return constant * self._elliptical(kernel, weight, constant, z)
        if bell and bell.curvature.terms:
            with suppress(NoRuleError), trace.attempt():
                return constant * _chi_square(bell, kernel.without(E) * weight, z)
        for base, power in kernel.factors.items():
            bowl = bell if base is E else Quadratic.of(value_of(base), z) if z.symbol not in power.free else None
            if bowl and bowl.curvature.terms:
                with suppress(NoRuleError), trace.attempt():
                    trace.require(*needs_of(bowl.curvature))
                    return constant * _projected(bowl, None if base is E else -power, kernel.without(base), weight, z)
        mixed, t = _as_scale_mixture(kernel, z)
        both = total(mixed * weight, [Axis(t), Axis(z.symbol)], [facts.positive(t.expr)], signed=True)
        reason = "Write the power of a quadratic as a Gamma integral"
        trace.note("Scale mixture", reason, total(kernel * weight, [Axis(z.symbol)], []), both)
        return constant * evaluate(both)

    def _gaussian(self, bell: Quadratic, weight: Expr, constant: Expr, z: Vector) -> Expr:
        _note_square(bell, z)
        mass = _mass(bell, z)
        value = mass * self._moments(bell, weight, z, lambda degree: ONE, constant * mass)
        whole = total(weight * exp(-bell.at(z) / 2), [Axis(z.symbol)], [])
        trace.note(
            "Gaussian integral over a vector",
            "By the Gaussian integral" + " and its moments" * (weight is not ONE),
            whole,
            value,
        )
        return value

    def _elliptical(self, kernel: Expr, weight: Expr, constant: Expr, z: Vector) -> Expr:
        r = dummy("r", positive=True)
        radial = InTermsOf(z, r, is_quadratic=True)
        before = facts.current()
        profile = radial(kernel)
        if radial.form is None or z.symbol in profile.free:
            raise NoRuleError
        bell, half = radial.form, z.size / 2
        with facts.under(before):
            is_known = is_semidefinite(bell.curvature)
        _note_square(bell, z)

        def shell(degree: int) -> Expr:
            order = half + Fraction(degree, 2)
            along = total(r.expr ** (order - 1) * profile, [Axis(r)], [facts.positive(r.expr)], signed=True)
            try:
                return evaluate(along) / (2 ** (HALF * degree) * gamma(order))
            except DivergentError as error:
                if error.variable is r and error.place.point not in (None, ZERO) and not is_known:
                    raise NoRuleError from None  # the pole may come of taking the quadratic the wrong way up
                raise

        scale = PI**half / sqrt(inverses.determinant(bell.curvature))
        value = scale * self._moments(bell, weight, z, shell, constant * scale)
        reason = "The quadratic is constant on ellipsoids, so integrate over their radius"
        trace.note("Elliptical integral", reason, total(weight * kernel, [Axis(z.symbol)], []), value)
        return value

    def _moments(self, bell: Quadratic, weight: Expr, z: Vector, radial: Callable[[int], Expr], scale: Expr) -> Expr:
        """The sum of the polynomial's central moments, each times the radial factor of its degree."""
        by_degree = defaultdict(list)
        for form, _, coefficient in monomials(shifted(weight, z, bell.centre) if weight.free else weight, z):
            if form.degree > HIGHEST_DEGREE:
                raise NoRuleError
            moment = normal_moment(form, bell.spread) if form.degree else ONE
            by_degree[form.degree].append(coefficient * moment)
            if moment is ZERO and self.signed:
                self.bounds.append(
                    scale * coefficient * radial(form.degree) * inverses.trace(bell.spread) ** (HALF * form.degree)
                )
        return add(add(terms) * radial(degree) for degree, terms in by_degree.items())


def _mass(bell: Quadratic, z: Vector) -> Expr:
    return (2 * PI) ** (z.size / 2) / sqrt(inverses.determinant(bell.curvature)) * exp(-bell.least / 2)


def _chi_square(bell: Quadratic, function: Expr, z: Vector) -> Expr:
    """The integral against exp(-bell/2) of a function of one quadratic, such as a residual sum of squares.

    It must be least at the bell's centre, with a curvature A for which A spread A = c A. Then it is c χ² above that.
    """
    trace.require(*needs_of(bell.curvature))
    r = dummy(_spare_letter(function, bell.at(z)), positive=True)
    radial = InTermsOf(z, r, is_quadratic=True, admit=lambda _: None, centre=bell.centre)
    profile, form = radial(function), radial.form
    if form is None or z.symbol in profile.free or form.curvature @ bell.centre != form.pull:
        raise NoRuleError
    twice = form.curvature @ bell.spread @ form.curvature
    scale = twice.terms[0][1] / form.curvature.terms[0][1] if twice.terms else ZERO
    if not facts.is_positive(scale) or twice != form.curvature * scale:
        raise NoRuleError
    half = inverses.trace(form.curvature @ bell.spread) / (2 * scale)
    trace.require(facts.positive(half))
    density = r.expr ** (half - 1) * exp(-r.expr / (2 * scale)) / ((2 * scale) ** half * gamma(half))
    left = _mass(bell, z) * total(profile * density, [Axis(r)], [facts.positive(r.expr)], signed=True)
    reason = "The quadratic is a multiple of a chi-square variable, by Cochran's theorem"
    trace.note("Chi-square", reason, total(function * exp(-bell.at(z) / 2), [Axis(z.symbol)], []), left)
    return evaluate(left)


def _note_square(bell: Quadratic, z: Vector) -> None:
    if bell.pull.terms:
        gap = z.column - bell.centre
        square = (
            as_one_form(gap, bell.curvature, gap) if isinstance(z.symbol, Marker) else dot(gap, bell.curvature @ gap)
        )
        trace.note("square", f"Complete the square in {z.name}", bell.at(z), side_by_side(square, bell.least))


def _spare_letter(*formulas: Expr) -> str:
    used = {symbol.key for each in formulas for symbol in each.free}
    return next((letter for letter in "tswu" if letter not in used), "t")


def _as_scale_mixture(kernel: Expr, z: Vector) -> tuple[Expr, Symbol]:
    """q^-p is the integral of t^(p - 1) exp(-q t)/Γ(p) over t > 0, which is Gaussian in a quadratic q."""
    t = dummy(_spare_letter(kernel), positive=True)
    for base, power in kernel.factors.items():
        if base is not E and z.symbol not in power.free and facts.is_negative(power):
            q = absolute(value_of(base))  # the normal form may hold a sum of squares as its negative
            if (bowl := Quadratic.of(q, z)) and bowl.curvature.terms:
                return kernel / q**power * t.expr ** (-power - 1) * exp(-q * t.expr) / gamma(-power), t
    raise NoRuleError


def _projected(bell: Quadratic, power: Expr | None, function: Expr, weight: Expr, z: Vector) -> Expr:
    """The integral of a function of a'z times a polynomial, against exp(-bell/2) or bell^-power.

    All directions but a's come first, which leaves the polynomial's mean given a'z.
    """
    t = dummy(_spare_letter(function, weight, bell.at(z)), real=True)
    along = InTermsOf(z, t, is_quadratic=False)
    profile = along(function)
    if along.form is None or z.symbol in profile.free:
        raise NoRuleError
    direction = along.form.pull * -2
    variance, others = dot(direction, bell.spread @ direction), (z.size - 1) / 2
    trace.require(facts.current().reduced(facts.positive(variance)))
    gap, lean = t.expr - dot(direction, bell.centre), bell.spread @ direction
    square = bell.least + gap**2 / variance
    if z.symbol in (given := along(weight)).free:
        terms = list(monomials(shifted(weight, z, bell.centre + lean * (gap / variance)), z))
        if (degree := max(form.degree for form, _, _ in terms)) > (HIGHEST_DEGREE if power is None else 1):
            raise NoRuleError
        trace.require(*([] if power is None else [facts.positive(power - others - HALF * degree)]))
        spread = bell.spread - lean @ lean.T / variance
        given = add(factor * normal_moment(form, spread) for form, _, factor in terms)
    if power is None:
        density = (2 * PI) ** others * exp(-square / 2)
    else:
        trace.require(facts.positive(power - others), facts.positive(bell.least))
        density = PI**others * gamma(power - others) / gamma(power) * square ** (others - power)
    body = profile * given * density / sqrt(variance * inverses.determinant(bell.curvature))
    reason = f"Only one linear function of {z.name} is left, so integrate over the other directions"
    for spike in polynomial.calls_in(profile, Spike):
        line = polynomial.linear(spike.args[0], t)
        assert line is not None
        return substitute(body.without(spike), {t: -line[0] / line[1]}) / sqrt(line[1] ** 2)
    left = total(body, [Axis(t)], [], signed=True)
    trace.note("Projection", reason, t.expr, dot(direction, z.column))
    return evaluate(left)


@dataclass(frozen=True)
class Spike:
    """The head of Dirac's delta, which turns an integral into the density of a linear function."""

    def __call__(self, argument: sp.Expr) -> sp.Expr:
        return sp.DiracDelta(argument, evaluate=False)

    def sign(self, _: Call) -> int:
        return POSITIVE
