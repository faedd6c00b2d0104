"""Invariant, reference and Jeffreys priors: against published forms, the algorithm by quadrature, and products."""

import math
import pickle

import pytest
import sympy as sp
from scipy.integrate import quad
from sympy import exp, oo, sqrt

import bayes_sym as bs

x, y, t, m, s, a, b, size = sp.symbols("x y t m s a b L")
n, k = sp.symbols("n k", positive=True, integer=True)
i = sp.Symbol("i", integer=True)
X, Y, Z, M = map(sp.IndexedBase, "xyzm")
CELLS, (p1, p2, p3) = sp.symbols("x1:4"), sp.symbols("p1:4")
PRODUCT = bs.Normal(x, sqrt(t * m), sd=1) * bs.Normal(y, sqrt(t / m), sd=1)
CORRELATED = bs.Normal(x, 0, sd=a) * bs.Normal(y, t * x * b / a, variance=b**2 * (1 - t**2))
PAIR = bs.Normal(X[i], M[i], sd=s) * bs.Normal(Y[i], M[i], sd=s)


@pytest.mark.parametrize(
    ("model", "parameters", "right", "left"),
    [
        (bs.Gamma(x, 3, rate=t), [t], 1 / t, 1 / t),
        (bs.Normal(x, t**3, sd=1), [t], t**2, t**2),
        (bs.Normal(x, t, sd=t), [t], 1 / t, 1 / t),
        (bs.density(exp(t - x), (x, t, oo)), [t], 1, 1),
        (bs.Beta(x, t, 1), [t], 1 / t, 1 / t),
        (bs.VonMises(x, t, 2), [t], 1, 1),
        (bs.Normal(x, m, precision=t), [m, t], 1 / t, 1 / sqrt(t)),
        (bs.Laplace(x, m, exp(t)), [m, t], 1, exp(-t)),
        (bs.Uniform(x, a, b), [a, b], 1 / (b - a), 1 / (b - a) ** 2),
        (bs.Weibull(x, shape=a, scale=s), [a, s], 1 / (a * s), 1 / s),
        (bs.plate(bs.Logistic(Y[i], a + b * Z[i], s), (i, 1, n)), [a, b, s], 1 / s, s**-3),
        (bs.plate(PAIR, (i, 1, n)), [M[i], s], 1 / s, s ** -(n + 1)),
    ],
)
def test_haar_measures(model, parameters, right, left):
    assert bs.verify(bs.invariant_prior(model, *parameters), right)
    assert bs.verify(bs.invariant_prior(model, *parameters, haar="left"), left)


@pytest.mark.parametrize("model", [bs.Poisson(x, t), bs.Gamma(x, t, rate=1), bs.Normal(x, t, variance=t)])
def test_no_invariant_prior(model):
    with pytest.raises(bs.UndefinedError, match="no location or scale family"):
        bs.invariant_prior(model, t)


def test_a_random_disguise_gives_its_jacobian(dice):
    scale = dice.choice([t ** dice.randint(2, 4), 1 / sqrt(t), exp(t), t / (1 + t)])
    law = dice.choice([bs.Cauchy, bs.Laplace, bs.Logistic, bs.Gumbel])(x, dice.randint(2, 5) * m, scale, assume=t > 0)
    assert bs.verify(bs.invariant_prior(law, m, t), abs(scale.diff(t) / scale))


@pytest.mark.parametrize(
    ("model", "parameters", "truth"),
    [
        (bs.Normal(x, m, sd=s), [[m, s]], 1 / s**2),
        (bs.Gamma(x, a, rate=b), [a, b], sqrt(sp.trigamma(a) - 1 / a) / b),
        (bs.Gamma(x, a, rate=b), [b, a], sqrt(sp.trigamma(a)) / b),
        (bs.Gamma(x, a, rate=a / m), [m, a], sqrt(sp.trigamma(a) - 1 / a) / m),
        (bs.Weibull(x, shape=a, scale=s), [s, a], 1 / (a * s)),
        (bs.Normal(x, t * m, sd=1) * bs.Normal(y, m, sd=1), [t, m], 1 / sqrt(1 + t**2)),
        (bs.Poisson(x, t * m) * bs.Poisson(y, m), [t, m], 1 / sqrt(m * t * (1 + t))),
        (bs.Multinomial(CELLS, n, [p1, p2, p3]), [p1, p2], 1 / (sp.pi**2 * sqrt(p1 * p2 * (1 - p1) * (1 - p1 - p2)))),
        (bs.Multinomial(CELLS, n, [p1, p2, p3]), [p3, p1, p2], 1 / (sp.pi**2 * sqrt(p3 * p1 * (1 - p3) * p2))),
        (bs.plate(bs.Normal(Y[i], a + b * Z[i], sd=s), (i, 1, n)), [[a, b], s], 1 / s),
        (bs.density(exp(-((x - m) ** 2) / (2 * s**2)) / (sqrt(2 * sp.pi) * s), (x, -oo, oo)), [s, m], 1 / s),
        (CORRELATED, [(t, -1, 1), a, (b, 0, oo)], 1 / (a * b * (1 - t**2))),
        (bs.iid(bs.Uniform(x, 0, t), n), [t], 1 / t),
        (bs.Uniform(x, t - 1, t + 1), [t], 1),
        (bs.Uniform(x, t, t**2), [(t, 1, oo)], (2 * t - 1) / (t * (t - 1)) * exp(sp.digamma(2 * t / (2 * t - 1)))),
        (bs.density((x - t) * exp(t - x), (x, t, oo)), [t], 1),
    ],
)
def test_published_reference_priors(model, parameters, truth):
    assert bs.verify(bs.reference_prior(model, *parameters), truth)


def test_the_prior_for_a_product_of_means_depends_on_the_sets():
    usual = bs.reference_prior(PRODUCT, (t, 0, oo), (m, 0, oo))
    boxes = bs.reference_prior(PRODUCT, (t, 0, oo), (m, 0, oo), sets=(size, {m: (t / size**2, size**2 / t)}))
    assert bs.verify(usual, sqrt((m + 1 / m) / t) / m)
    assert bs.verify(boxes, sqrt((m + 1 / m) * t) / m)
    assert pickle.loads(pickle.dumps(boxes)).sets[m] == (t / size**2, size**2 / t)
    assert "compact sets" in usual.explain()
    with pytest.raises(bs.ModelError, match="whole range"):
        bs.reference_prior(PRODUCT, (t, 0, oo), (m, 0, oo), sets=(size, {m: (1, size)}))


@pytest.mark.parametrize(
    ("model", "reach", "tolerance"),
    [
        (bs.Normal(x, t / m, sd=1) * bs.Normal(y, m, sd=1), 20, 1e-5),
        (bs.Normal(x, 0, variance=m) * bs.Normal(y, 0, variance=m + t), 80, 5e-3),
    ],
)
def test_the_limit_against_the_algorithm_on_a_large_set(model, reach, tolerance):
    matrix = bs.fisher_information(model, (t, 0, oo), (m, 0, oo)).expr
    first, second = (sp.lambdify((t, m), sp.factor(h), "math") for h in (matrix.det() / matrix[1, 1], matrix[1, 1]))

    def on_the_set(value):
        def total(function):
            def body(u):
                return function(math.exp(u)) * math.sqrt(second(value, math.exp(u))) * math.exp(u)

            return quad(body, -reach, reach, points=[-5, 0, 5], limit=200)[0]

        mass = total(lambda _: 1)
        return math.sqrt(second(value, 1)) / mass * math.exp(total(lambda v: math.log(first(value, v))) / (2 * mass))

    prior = bs.reference_prior(model, (t, 0, oo), (m, 0, oo))
    found = prior.evalf(8, subs={t: 3, m: 1}) / prior.evalf(8, subs={t: 1, m: 1})
    assert float(found) == pytest.approx(on_the_set(3) / on_the_set(1), rel=tolerance)


def test_several_parameters_with_a_moving_support_are_refused():
    with pytest.raises(bs.UndefinedError, match="invariant_prior"):
        bs.reference_prior(bs.Uniform(x, a, b), a, b)


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("rule", [bs.jeffreys_prior, bs.reference_prior])
@pytest.mark.parametrize("item", [PAIR, bs.Poisson(X[i], M[i]) * bs.Poisson(Y[i], s * M[i])])
def test_a_parameter_for_each_item_against_the_product(item, rule, count):
    means = [M[j] for j in range(1, count + 1)]
    general = rule(bs.plate(item, (i, 1, n)), s, M[i]).expr.subs(n, count).doit()
    product = bs.plate(item, (i, 1, count)).written_out()
    explicit = (rule(product, s, means) if rule is bs.reference_prior else rule(product, s, *means)).expr
    points = [{s: 0.5 + k, **{mean: 1 + k * j + j / 7 for j, mean in enumerate(means)}} for k in (0, 1)]
    first, second = (float((general / explicit).subs(point)) for point in points)
    assert first == pytest.approx(second)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_information_with_covariates_against_the_product(count):
    item = bs.Bernoulli(Y[i], 1 / (1 + exp(-a - b * Z[i])))
    values = [sp.Rational(j, 3) - 1 for j in range(count)]
    general = bs.fisher_information(bs.plate(item, (i, 1, n)), a, b).evalf(subs={a: 0.3, b: -0.7, Z: values})
    chances = [(z, 1 / (1 + math.exp(-0.3 + 0.7 * z))) for z in values]
    truth = [sum(z**power * q * (1 - q) for z, q in chances) for power in (0, 1, 1, 2)]
    assert [float(entry) for entry in general] == pytest.approx([float(each) for each in truth])


def test_censored_samples():
    lives, end = bs.iid(bs.Exponential(x, rate=t), n), sp.Symbol("c", positive=True)
    assert bs.verify(bs.fisher_information(lives.censor(time=end), t), n * (1 - exp(-t * end)) / t**2)
    assert bs.verify(bs.fisher_information(lives.censor(failures=k), t), k / t**2)


@pytest.mark.parametrize("count", [2, 3])
def test_simplexes_of_symbolic_size(count):
    assert bs.verify(bs.jeffreys_prior(bs.Multinomial(X, n, M, size=k), M).parameters["a"], sp.S.Half)
    shapes = [M[j] for j in range(1, count + 1)]
    general = bs.jeffreys_prior(bs.Dirichlet(X, M, size=k), M).expr.subs(k, count).doit()
    explicit = bs.fisher_information(bs.Dirichlet(sp.symbols(f"x:{count}"), shapes), *shapes).expr.det()
    point = {shape: 0.7 + j for j, shape in enumerate(shapes)}
    assert float(general.subs(point)) ** 2 == pytest.approx(float(explicit.subs(point)))


def test_a_die_whose_mean_is_the_fair_one():
    face, mean = sp.Symbol("k", integer=True), sp.Symbol("m")
    assert float(bs.maxent_prior((face, 1, 6), {face: mean}).subs(mean, 3.5).mean().evalf()) == pytest.approx(3.5)
