"""Random models, priors, truncations and losses, against SciPy's densities and quadrature."""

import math
import warnings

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, stats

import bayes_sym as bs

x, t, d, a, b, c = sp.symbols("x t d a b c")
R = sp.Rational

# Each is a law, and SciPy's log-density at x and t or at t, a and b; by the range of t.
MODELS = {
    "unit": [
        (bs.Binomial(x, 6, t), lambda x, t: stats.binom.logpmf(x, 6, t)),
        (bs.Binomial(x, 4, t**2), lambda x, t: stats.binom.logpmf(x, 4, t**2)),
        (bs.Binomial(x, 4, (1 + 2 * t) / 4), lambda x, t: stats.binom.logpmf(x, 4, (1 + 2 * t) / 4)),
        (bs.NegativeBinomial(x, 2, t), lambda x, t: stats.nbinom.logpmf(x, 2, t)),
        (bs.Poisson(x, 3 * t), lambda x, t: stats.poisson.logpmf(x, 3 * t)),
        (bs.Normal(x, t, sd=1), lambda x, t: stats.norm.logpdf(x, t)),
    ],
    "positive": [
        (bs.Poisson(x, t), stats.poisson.logpmf),
        (bs.Poisson(x, t + 1), lambda x, t: stats.poisson.logpmf(x, t + 1)),
        (bs.Binomial(x, 4, sp.exp(-t)), lambda x, t: stats.binom.logpmf(x, 4, np.exp(-t))),
        (bs.Exponential(x, rate=t), lambda x, t: stats.expon.logpdf(x, scale=1 / t)),
        (bs.Gamma(x, R(5, 2), scale=t), lambda x, t: stats.gamma.logpdf(x, 2.5, scale=t)),
        (bs.Normal(x, 0, variance=t), lambda x, t: stats.norm.logpdf(x, 0, np.sqrt(t))),
        (bs.Normal(x, 0, sd=t), lambda x, t: stats.norm.logpdf(x, 0, t)),
        (bs.Normal(x, t, sd=1), lambda x, t: stats.norm.logpdf(x, t)),
        (bs.Uniform(x, 0, t), lambda x, t: stats.uniform.logpdf(x, 0, t)),
        (bs.Laplace(x, t, 1), lambda x, t: stats.laplace.logpdf(x, t)),
        (bs.Cauchy(x, location=0, scale=t), lambda x, t: stats.cauchy.logpdf(x, 0, t)),
        (bs.Lomax(x, t, 1), stats.lomax.logpdf),
    ],
    "real": [
        (bs.Normal(x, t, sd=2), lambda x, t: stats.norm.logpdf(x, t, 2)),
        (bs.Laplace(x, t, 2), lambda x, t: -abs(x - t) / 2),
        (bs.Cauchy(x, location=t, scale=2), lambda x, t: stats.cauchy.logpdf(x, t, 2)),
        (bs.Student(x, 3, t, 1), lambda x, t: stats.t.logpdf(x, 3, t)),
        (bs.Logistic(x, t, 1), stats.logistic.logpdf),
        (bs.Gumbel(x, t, 1), stats.gumbel_r.logpdf),
        (bs.Uniform(x, t - 2, t + 2), lambda x, t: stats.uniform.logpdf(x, t - 2, 4)),
        (bs.Poisson(x, sp.exp(t)), lambda x, t: x * t - np.exp(t)),
    ],
}
PRIORS = {
    "unit": [
        (bs.Beta(t, a, b), stats.beta.logpdf),
        (bs.Uniform(t, 0, 1), lambda t, a, b: 0 * t),
        (bs.density(sp.exp(-a * t), (t, 0, 1)), lambda t, a, b: -a * t),
        (bs.density(t**a / (b + t), (t, 0, 1)), lambda t, a, b: a * np.log(t) - np.log(b + t)),
        (bs.density(-sp.log(t), (t, 0, 1)), lambda t, a, b: np.log(-np.log(t))),
    ],
    "positive": [
        (bs.Gamma(t, a, rate=b), lambda t, a, b: stats.gamma.logpdf(t, a, scale=1 / b)),
        (bs.InverseGamma(t, a, scale=b), lambda t, a, b: stats.invgamma.logpdf(t, a, scale=b)),
        (bs.Pareto(t, shape=a, scale=b), lambda t, a, b: stats.pareto.logpdf(t, a, scale=b)),
        (bs.BetaPrime(t, a, b), stats.betaprime.logpdf),
        (bs.Rayleigh(t, b), lambda t, a, b: stats.rayleigh.logpdf(t, scale=b)),
        (bs.InverseGaussian(t, a, b), lambda t, a, b: stats.invgauss.logpdf(t, a / b, scale=b)),
        (bs.LogNormal(t, 0, variance=b), lambda t, a, b: stats.lognorm.logpdf(t, math.sqrt(b))),
        (bs.density(t ** (a - 2), (t, 0, sp.oo)), lambda t, a, b: (a - 2) * np.log(t)),
    ],
    "real": [
        (bs.Normal(t, a, variance=b), lambda t, a, b: stats.norm.logpdf(t, a, math.sqrt(b))),
        (bs.Laplace(t, a, b), lambda t, a, b: -abs(t - a) / b),
        (bs.Cauchy(t, location=a, scale=b), stats.cauchy.logpdf),
        (bs.Uniform(t, -a, b + 2), lambda t, a, b: stats.uniform.logpdf(t, -a, a + b + 2)),
        (bs.density(1, (t, -sp.oo, sp.oo)), lambda t, a, b: 0 * t),
    ],
}
RANGES = {"unit": (0, 1), "positive": (0, sp.oo), "real": (-sp.oo, sp.oo)}
FUNCTIONS = [t, t, t**2, sp.exp(-c * t), sp.exp(c * t), sp.Abs(t - c), sp.Max(t, c), sp.Heaviside(t - c)]
OF_POSITIVE = [1 / t, sp.log(t), sp.sqrt(t), t**c, t * sp.log(t), 1 / (t + c), t**-c]
LOSSES = [
    bs.Loss((d - t) ** 2, d),
    bs.Loss((1 + t**2) * (d - t) ** 2, d),
    bs.Loss(sp.Abs(d - t), d),
    bs.Loss(sp.Max(c * (d - t), t - d), d),
    bs.Loss(sp.exp(c * (d - t)) - c * (d - t), d),
    bs.Loss((d - t) ** 2 + c * sp.Abs(d - 1), d),
    bs.Loss(sp.Piecewise(((d - t) ** 2, sp.Abs(d - t) < c), (2 * c * sp.Abs(d - t) - c**2, True)), d),
    bs.Loss(sp.Max(d - t, 0) ** 2 + c * sp.Max(t - d, 0) ** 2, d),
]


class Problem:
    def __init__(self, dice):
        self.kind = dice.choice(["unit", "positive", "positive", "real"])
        (self.model, self.likelihood), (self.prior, self.belief) = (
            dice.choice(of[self.kind]) for of in (MODELS, PRIORS)
        )
        self.at = {s: R(6 * dice.randint(0, 5) + 5, 9) for s in (a, b)} | {c: R(dice.randint(1, 9), 5)}
        self.at[x] = sp.S(dice.randint(1, 3))
        self.lo, self.hi = RANGES[self.kind]
        if dice.random() < 0.4:
            cuts = (R(1, 4), R(2, 3)) if self.kind == "unit" else (R(1, 2), R(9, 2))
            self.lo, self.hi = dice.choice([(cuts[0], self.hi), (self.lo, cuts[1]), cuts])
            self.prior = self.prior.truncate(self.lo, self.hi)
        fixed = {s: value for s, value in self.at.items() if dice.random() < 0.35}
        self.data = fixed.pop(x, None)
        self.prior, self.fixed = self.prior.subs(fixed), fixed

    def __repr__(self):
        return f"{self.asked}; {self.model}; {self.prior} on {self.lo, self.hi}; data={self.data}; at {self.at}"

    def weight(self, ts):
        with np.errstate(all="ignore"):
            at = {symbol: float(value) for symbol, value in self.at.items()}
            return np.nan_to_num(np.exp(self.likelihood(at[x], ts) + self.belief(ts, at[a], at[b])))

    def integral(self, function, *kinks):
        """Its value, nan if quadrature is unsure, or infinity if a tail or a pole plainly does not shrink."""

        def body(ts):
            with np.errstate(all="ignore"):
                return np.where((w := self.weight(ts)) > 0, function(ts) * w, 0)

        ends = float(self.lo), float(self.hi)
        for end in ends:
            probes = np.array([1e4, 1e8]) * np.sign(end) if math.isinf(end) else np.array([1e-8, 1e-12])
            near, far = abs(body(probes) * probes)
            if (end == 0 or math.isinf(end)) and far > 0.99 * near > 0:
                return math.inf
        at = [float(value) for value in self.at.values()]
        marks = {0, 30, 1e3, *at, -at[0], at[1] + 2, at[3] - 2, at[3] + 2, *kinks}
        marks = np.array(sorted({*ends, *(mark for mark in marks if ends[0] < mark < ends[1])}))
        found = integrate.tanhsinh(body, marks[:-1], marks[1:], rtol=1e-11, atol=1e-300, minlevel=5)
        return found.integral.sum() if found.error.sum() < 1e-9 * abs(found.integral).sum() else math.nan

    def numeric(self, expr, *variables):
        return sp.lambdify(variables, expr.subs(c, self.at[c]).rewrite(sp.Piecewise))

    def compare(self, derive, truth, tolerance):
        try:
            result = derive()
            found = float(result.evalf(9, subs=self.at))
        except bs.UndefinedError as error:
            # Where a density underflows before an exponential outgrows it, quadrature misses the divergence.
            if math.isfinite(truth) and not str(error).endswith("∞"):
                pytest.fail(f"{error}: {self}")
            return
        assert math.isnan(truth) or found == pytest.approx(truth, rel=tolerance, abs=tolerance), (
            f"{found} or {truth}: {self}"
        )
        assert result.conditions.subs(self.at) or not result.closed_form, f"{self} fails {result.conditions}"
        if result.closed_form:
            assert complex(result.expr.evalf(20, subs=self.at)) == pytest.approx(found, 1e-7), (
                f"{found} or {truth}: {self}"
            )


@pytest.fixture(autouse=True)
def _quiet():
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        yield


@pytest.mark.parametrize("turn", range(3))
def test_posterior_expectations(dice, turn):
    dice.seed(dice.random() + turn)
    problem = Problem(dice)
    function = problem.asked = dice.choice(FUNCTIONS + (OF_POSITIVE if problem.kind != "real" else []))
    mass, moment = problem.integral(np.ones_like), problem.integral(problem.numeric(function, t))
    truth = math.inf if mass in (0, math.inf) else moment / mass
    problem.compare(
        lambda: bs.expectation(function.subs(problem.fixed), bs.posterior(problem.model, problem.prior, problem.data)),
        truth,
        1e-7,
    )


def test_bayes_estimators(dice):
    problem, loss = Problem(dice), dice.choice(LOSSES)
    function, problem.asked = problem.numeric(loss.expr, d, t), loss

    def expected(decision):
        return problem.integral(lambda ts: function(decision, ts), decision)

    if not 0 < problem.integral(np.ones_like) < math.inf or not math.isfinite(expected(0.5)):
        return
    best = optimize.minimize_scalar(expected, (0.2, 0.8), tol=1e-6)
    problem.compare(
        lambda: bs.bayes_estimator(problem.model, problem.prior, loss, problem.data, assume=[c > 0]),
        best.x if best.success else math.nan,
        1e-4,
    )
