"""The oracle for matrix symbols: the package's calls over again, for normal vectors that share one unknown scale v.

Vectors are columns of symbols. Given v the linear algebra is SymPy's, and exact; mpmath then integrates over v.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from types import SimpleNamespace

import sympy as sp
from mpmath import mp
from sympy.polys.matrices import DomainMatrix

from hunt.formulas import Unsure
from hunt.problems import Impossible

v = sp.Symbol("v", positive=True)
FIELD = sp.QQ.frac_field(v)
STEP, REACH = 0.25, 400  # the grid in log v, beyond which each integrand is a power of v


def _inverted(matrix) -> tuple[DomainMatrix, sp.Expr]:
    """The inverse and the determinant of a matrix that must be positive definite."""
    if matrix.has(sp.zoo, sp.nan):
        raise ZeroDivisionError
    for sample in (matrix.subs(v, sp.S(10) ** power) for power in (-40, 0, 40)[: 3 if matrix.has(v) else 1]):
        if not sample.is_symmetric() or any(sample[:j, :j].det() <= 0 for j in range(1, matrix.rows + 1)):
            raise Impossible
    exact = DomainMatrix([[FIELD.from_sympy(e) for e in row] for row in matrix.tolist()], matrix.shape, FIELD)
    return exact.inv(), FIELD.to_sympy(exact.det())


def _over_scale(function: sp.Expr):
    """The integral over v > 0, by the trapezoidal rule in log v, with geometric tails."""
    at = sp.lambdify(v, function * v, "mpmath")
    heights = [mp.mpf(at(mp.exp(STEP * j))) for j in range(-REACH, REACH + 1)]
    total = sum(heights)
    for last, before in (heights[:2], heights[:-3:-1]):
        if last and abs(last) > 0.999 * abs(before):
            raise Impossible
        total += last and last * last / (before - last)
    if abs(total) > 1e-20 * max(map(abs, heights)) and abs(sum(heights[::2]) / sum(heights[1::2]) - 1) > 1e-3:
        raise Unsure("the peak in v is narrow")
    return STEP * total


@dataclass(frozen=True)
class Kernel:
    """factor(v) exp(exponent), with an exponent that is quadratic in the variables other than v."""

    variables: tuple
    exponent: sp.Expr
    factor: sp.Expr = sp.S.One
    shown: tuple = ()  # the variables that are not integrated out, if some are

    def __mul__(self, other: "Kernel") -> "Kernel":
        return Kernel(self.variables + other.variables, self.exponent + other.exponent, self.factor * other.factor)

    def given(self, values: dict) -> "Kernel":
        rest = tuple(z for z in self.variables if z not in values)
        return Kernel(rest, self.exponent.xreplace(values), self.factor.xreplace(values))

    @cached_property
    def ring(self):
        return sp.ring([z for z in self.variables if z != v] or [sp.Dummy()], FIELD)[0]

    def polynomial(self, expr: sp.Expr):
        if expr.has(sp.zoo, sp.nan):
            raise ZeroDivisionError
        return self.ring(expr)

    @cached_property
    def square(self) -> tuple[list, list, sp.Expr, sp.Expr]:
        """Given v: the mean, the covariance, the exponent at the mean, and the mass."""
        exponent, lines = self.polynomial(self.exponent), self.ring.gens
        if set(self.variables) <= {v}:
            return [], [], self.exponent, self.factor * sp.exp(self.exponent)
        spread, volume = _inverted(sp.Matrix([[-exponent.diff(a).diff(b).as_expr() for a in lines] for b in lines]))
        pull, spread = [exponent.diff(z).coeff(1) for z in lines], spread.to_list()
        mean = [sum(entry * each for entry, each in zip(row, pull, strict=True)) for row in spread]
        top = FIELD.to_sympy(exponent.coeff(1) + sum(a * b for a, b in zip(mean, pull, strict=True)) / 2)
        return mean, spread, top, self.factor * sp.sqrt((2 * sp.pi) ** len(lines) / volume) * sp.exp(top)

    def given_scale(self, polynomial: sp.Expr) -> sp.Expr:
        """The mean of a polynomial given v, by Stein's identity."""
        mean, spread, *_ = self.square

        @cache
        def moment(places: tuple):
            if not places:
                return FIELD.one
            first, rest = places[0], places[1:]
            pairs = (spread[first][other] * moment(rest[:j] + rest[j + 1 :]) for j, other in enumerate(rest))
            return sum(pairs, mean[first] * moment(rest))

        terms = self.polynomial(polynomial).terms()
        found = (c * moment(tuple(j for j, power in enumerate(powers) for _ in range(power))) for powers, c in terms)
        return FIELD.to_sympy(sum(found, FIELD.zero))

    def total(self, of_scale: sp.Expr = sp.S.One):
        body = of_scale * self.square[3]
        return _over_scale(body) if v in self.variables else mp.mpf(sp.lambdify([], body, "mpmath")())

    @cached_property
    def mass(self):
        return self.total()

    def integral(self, function: sp.Expr):
        """Of a polynomial, perhaps over a power of a quadratic q: 1/q^p is the integral of v^(p-1) exp(-q v)/Γ(p)."""
        above, below = sp.fraction(sp.together(function))
        if below.free_symbols - {v}:
            above, below = sp.fraction(sp.cancel(function))
        if below.free_symbols - {v}:
            scale, [(q, power)] = sp.sqf_list(below)
            q, scale = (q, scale) if sp.Poly(q).LC() > 0 else (-q, scale * (-1) ** power)
            return (self * Kernel((v,), -q * v, v ** (power - 1) / sp.gamma(power))).integral(above / scale)
        if v in self.variables:
            self.total(sp.sqrt(self.given_scale(function**2)))  # it must converge absolutely
        return self.total(self.given_scale(function))

    def average(self, function):
        return [self.integral(each) / self.mass for each in (function if function.is_Matrix else [function])]

    def marginal(self, *variables) -> "Kernel":
        return replace(self, shown=_flat(variables))

    def mean(self):
        return self.average(sp.Matrix(self.shown or self.variables))

    def variance(self):
        z, mean = sp.Matrix(self.shown or self.variables), mp.matrix(self.mean())
        return [a - b for a, b in zip(self.average(z * z.T), mean * mean.T, strict=True)]

    def below(self, line: sp.Expr):
        """The probability that a linear function is negative."""
        centre = self.given_scale(line)
        if (spread := sp.cancel(self.given_scale(line**2) - centre**2)) == 0:
            raise Unsure("the function is constant")
        return [self.total(sp.erfc(centre / sp.sqrt(2 * spread)) / 2) / self.mass]

    def highest(self):
        mean, _, top, _ = self.square
        best = {}
        if v in self.variables:
            height = top + sp.expand_log(sp.log(self.factor))
            slope = sp.Poly(sp.numer(sp.cancel(top.diff(v) + self.factor.diff(v) / self.factor)), v)
            ends = [sp.Float(10, 60) ** -50, sp.Float(10, 60) ** 50]
            roots = [root.evalf(60) for root in slope.real_roots() if root > 0] if slope else []
            best = {v: max([*ends, *roots], key=lambda root: height.subs(v, root).evalf(60))}
            if best[v] in ends:
                raise Impossible
        point = dict(zip(self.ring.symbols, map(FIELD.to_sympy, mean), strict=False))
        return [mp.mpf(point.get(z, v).subs(best).evalf(50)) for z in self.variables]


def _flat(parts) -> tuple:
    return tuple(z for part in parts for z in (part if part.is_Matrix else [part]))


def normal(z, mean, covariance=None, precision=None) -> Kernel:
    if precision is not None and precision.subs(v, 1).det() == 0:
        raise Unsure("the package takes the limit at the edge of a range")
    inverse, volume = _inverted(covariance if precision is None else precision)
    precision, volume = (inverse.to_Matrix(), volume) if precision is None else (precision, 1 / volume)
    gap = z if mean == 0 else z - mean
    return Kernel(tuple(z), -(gap.T * precision * gap)[0] / 2, 1 / sp.sqrt((2 * sp.pi) ** len(z) * volume))


def inverse_gamma(_, shape, scale) -> Kernel:
    return Kernel((v,), -scale / v, scale**shape / sp.gamma(shape) / v ** (shape + 1))


def student(z, df, location, scale) -> Kernel:
    return (normal(z, location, v * scale) * inverse_gamma(v, df / 2, df / 2)).marginal(z)


def density(body, *ranges) -> Kernel:
    factor, bell = sp.S(body).as_independent(sp.exp, as_Add=False)
    exponent = sum((each.exp for each in sp.Mul.make_args(bell) if each != 1), sp.S.Zero)
    return Kernel(_flat(each[0] for each in ranges), exponent, factor)


def calls(point: dict) -> SimpleNamespace:
    """What stands for the package, where the data and the true parameters are at `point`."""

    def at(*variables) -> dict:
        return {z: point[z] for z in _flat(variables)}

    def posterior(model, prior, data=None):
        return (model * prior).given(at(*model.shown or model.variables))

    def marginal(model, prior, data=None):
        return [posterior(model, prior).mass]

    def expected(function, model):
        truth = {z: value for z, value in point.items() if z not in model.variables}
        return model.given(truth).average(function.xreplace(truth))

    def estimator(model, prior, loss, data=None):
        (body, d), belief = loss, posterior(model, prior)
        slope = sp.Matrix([body]).jacobian(d)
        curvature, pull = belief.average(slope.jacobian(d)), belief.average(slope.xreplace(dict.fromkeys(d, 0)))
        _inverted(slope.jacobian(d).expand().subs(point))
        return list(mp.lu_solve(mp.matrix([curvature[j :: len(d)] for j in range(len(d))]), -mp.matrix(pull)))

    def incurred(loss, rule):
        return loss[0].xreplace(dict(zip(loss[1], rule, strict=True)))

    def information(model, *parameters):
        return expected(-sp.hessian(model.exponent + sp.log(model.factor), _flat(parameters)), model)

    def mode(model, prior, data=None):
        belief = posterior(model, prior)
        return belief.mass and belief.highest()

    return SimpleNamespace(
        MultivariateNormal=normal,
        MultivariateStudent=student,
        Normal=lambda z, mean, variance: normal(sp.Matrix([z]), sp.Matrix([mean]), sp.Matrix([variance])),
        InverseGamma=inverse_gamma,
        Gamma=lambda _, shape, rate: Kernel((v,), -rate * v, rate**shape / sp.gamma(shape) * v ** (shape - 1)),
        density=density,
        Loss=lambda body, d: (sp.Matrix([body])[0], d),
        posterior=posterior,
        marginal=marginal,
        predictive=lambda model, prior, new, data: (posterior(model, prior) * new).marginal(*new.variables),
        bayes_factor=lambda null, other, data: SimpleNamespace(B10=[marginal(*other)[0] / marginal(*null)[0]]),
        expectation=lambda function, law: law.average(function),
        probability=lambda event, law: law.below(event.lts - event.gts if event.args else sp.S.Zero),
        bayes_estimator=estimator,
        risk=lambda model, rule, loss: expected(incurred(loss, rule), model),
        bayes_risk=lambda model, prior, loss, rule: (model * prior).average(incurred(loss, rule)),
        fisher_information=information,
        mle=lambda model, *free, data: posterior(model, Kernel(_flat(free), sp.S.Zero)).highest(),
        map_estimator=mode,
    )
