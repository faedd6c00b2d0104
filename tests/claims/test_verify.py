"""Verdicts on claims whose truth is known from the textbooks."""

import pickle
from decimal import Decimal

import pytest
import sympy as sp

import bayes_sym as bs
from bayes_sym import numerics
from bayes_sym.notation import NotationError

x, p, t, d = sp.symbols("x p t d")
a, b, v = sp.symbols("a b v", positive=True)
n = sp.Symbol("n", positive=True, integer=True)
MEAN, HALF = (a + x) / (a + b + n), sp.S.Half


@pytest.fixture(scope="module")
def posterior():
    return bs.posterior(bs.Binomial(x, n, p), bs.Beta(p, a, b))


@pytest.fixture(scope="module")
def mean(posterior):
    return posterior.mean()


@pytest.fixture(scope="module")
def scale():
    return bs.bayes_estimator(bs.Gamma(x, v, rate=t), bs.Gamma(t, a, rate=b), bs.losses.quadratic(1 / t))


@pytest.mark.parametrize(
    "claim",
    [
        MEAN,
        sp.beta(a + x + 1, b + n - x) / sp.beta(a + x, b + n - x),
        sp.Min(MEAN, 1),
        sp.Piecewise((a / (a + b + n), sp.Eq(x, 0)), (MEAN, True)),
        r"\hat p = \dfrac{a+x}{a+b+n} = 1 - \frac{b+n-x}{a+b+n}.",
        r"\int_0^1 \frac{p^{a+x}(1-p)^{b+n-x-1}}{B(a+x, b+n-x)}\,dp",
    ],
)
def test_identities_are_proved(mean, claim):
    assert bs.verify(mean, claim).status == "proved"


def test_agreement_without_an_identity_is_only_support():
    verdict = bs.verify(sp.zeta(2, a) - sp.zeta(2, a + HALF), sp.Sum((-1) ** n * 4 / (2 * a + n) ** 2, (n, 0, sp.oo)))
    assert verdict
    assert bs.verify(sp.atan(a) + sp.atan(2), sp.pi / 2 + sp.atan((2 * a - 1) / (a + 2))).status == "supported"


@pytest.mark.parametrize(
    "claim",
    [
        MEAN + sp.Rational(1, 10**60),
        MEAN + sp.exp(-1000 - a),
        MEAN * (1 + sp.floor(n / 5000)),
        sp.Piecewise((1, sp.Eq(x, 17)), (MEAN, True)),
        sp.Piecewise((1, sp.Eq(x, n)), (MEAN, True)),
        sp.Piecewise((1, sp.Eq(x, 0) & sp.Eq(n, 1)), (MEAN, True)),
        sp.Piecewise((1, a**2 > 10**15), (MEAN, True)),
        sp.Piecewise((1, abs(a - b - 3) < sp.Rational(1, 10**20)), (MEAN, True)),
        sp.Min(MEAN, 1 - sp.Rational(1, 10**6)),
        MEAN * sp.sqrt(x - 1) / sp.sqrt(abs(x - 1)),
        sp.oo,
    ],
)
def test_a_claim_that_is_wrong_somewhere_is_refuted(mean, claim):
    assert bs.verify(mean, claim).status == "refuted"


def test_a_refutation_has_a_simple_witness_and_the_right_formula(mean):
    verdict = pickle.loads(pickle.dumps(bs.verify(mean, wrong := (a + x) / (a + b + n + 1))))
    point = verdict.witness.point
    assert not verdict
    assert set(point.values()) <= {0, 1, 2}
    assert (verdict.witness.derived, verdict.witness.claimed) == (MEAN.subs(point), wrong.subs(point))
    assert sp.cancel(verdict.correct - MEAN) == 0
    assert "the right formula is" in repr(verdict)
    assert "$" in verdict._repr_markdown_()


def test_a_reason_stays_text_in_a_notebook():
    assert "<script>" not in bs.Verdict("undecided", "<script> $x$")._repr_markdown_()


def test_conditions(scale):
    formula = (b + x) / (a + v - 1)
    omitted = bs.verify(scale, formula)
    assert omitted
    assert omitted.conditions.subs({a: HALF, v: 1})
    assert not omitted.conditions.subs({a: HALF, v: HALF})
    assert bs.verify(scale, r"\frac{b+x}{a+v-1}, \quad a + v > 1").conditions is sp.true
    assert bs.verify(scale, formula, assume=a + v > 2).conditions is sp.true
    for wrong in (a + v > HALF, a + v < 1):
        assert bs.verify(scale, formula, assume=wrong).status == "refuted"
    with pytest.raises(bs.ModelError, match="no point"):
        bs.verify(scale, 0, assume=[a > 2, a < 1])


@pytest.mark.parametrize(("edge", "holds"), [(1, False), (2, True), (3, False)])
def test_a_risk_that_is_infinite_in_one_case(edge, holds):
    risk = bs.risk(bs.Student(x, v, t), x, bs.losses.quadratic(t))
    assert bool(bs.verify(risk, sp.Piecewise((v / (v - 2), v > edge), (sp.oo, True)))) is holds


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        (0.8413, True),
        (0.8414, False),
        ("0.84134", True),
        ("0.8400", False),
        (Decimal("0.840"), False),
        (r"\Phi(1) \approx 0.841", True),
        (r"8.413 \times 10^{-1}", True),
        (0.8413447460685429, True),
        (0.8413447460695429, False),
        (sp.Rational(8413, 10000), False),
    ],
)
def test_numbers_hold_to_their_printed_digits(claim, holds):
    assert bool(bs.verify(bs.probability(t < 1, bs.Normal(t, 0, sd=1)), claim)) is holds


def test_laws(posterior):
    kernel = p ** (a + x - 1) * (1 - p) ** (b + n - x - 1)
    for claim in (bs.Beta(p, a + x, b + n - x), bs.density(kernel, (p, 0, 1)), r"p|x \sim \text{Be}(a+x,\, b+n-x)."):
        assert bs.verify(posterior, claim).status == "proved"
    for claim in (bs.Beta(p, a + x, b + n), bs.density(kernel, (p, 0, HALF)), kernel, bs.Gamma(p, a, rate=b)):
        assert bs.verify(posterior, claim).status == "refuted"
    assert not bs.verify(bs.density(1, (t, 0, sp.oo)), bs.density(1, (t, -sp.oo, sp.oo)))
    assert bs.verify(bs.Binomial(x, 2, HALF), bs.atoms(x, {0: 1, 1: 2, 2: 1}))
    for extra in (3, HALF):
        assert not bs.verify(bs.Binomial(x, 2, HALF), bs.atoms(x, {0: 1, 1: 2, 2: 1, extra: 1}))


@pytest.mark.parametrize(("bound", "holds"), [(r"\max(b, x)", True), ("b + x", True), ("b", False), ("0", False)])
def test_a_density_is_not_claimed_beyond_its_support(bound, holds):
    posterior = bs.posterior(bs.Uniform(x, 0, t), bs.Pareto(t, shape=a, scale=b))
    assert bool(bs.verify(posterior, rf"\pi(t \mid x) \propto t^{{-a-2}}, \quad t > {bound}")) is holds


def test_a_law_in_latex_names_a_disputed_parameter():
    law = bs.Gamma(t, a, rate=b)
    assert bs.verify(law, r"t \sim \operatorname{Gamma}\left(a, \text{scale} = 1/b\right)")
    with pytest.raises(bs.ModelError, match="rate"):
        bs.verify(law, r"t \sim \mathrm{Gamma}(a, b)")


def test_proportional_claims(posterior):
    assert bs.verify(posterior, r"\pi(p \mid x) \propto p^{a+x-1} (1-p)^{b+n-x-1}").status == "proved"
    assert not bs.verify(posterior, p ** (a + x) * (1 - p) ** (b + n - x - 1), proportional=True)
    assert not bs.verify(posterior, 0, proportional=True)
    assert not bs.verify(bs.Uniform(p, 0, 1), sp.Piecewise((1, p < HALF), (2, True)), proportional=True)
    assert bs.verify(n / p, 1 / p, proportional=[p])
    assert not bs.verify(n / p, 1 / p, proportional=True)


def test_the_constant_of_an_improper_law_counts_only_in_a_marginal():
    assert bs.verify(bs.jeffreys_prior(bs.Poisson(x, t), t), 3 / sp.sqrt(t))
    marginal = bs.marginal(bs.Normal(x, t, sd=1), bs.density(1, (t, -sp.oo, sp.oo)))
    assert bs.verify(marginal, 1)
    assert not bs.verify(marginal, 2)


def test_each_link_of_a_chain_is_checked(mean, posterior):
    verdict = bs.verify(mean, r"\frac{a+x}{a+b+n} = \frac{a+x}{a+b} = \frac{x+a}{n+b+a}")
    assert verdict.status == "refuted"
    assert r"\frac{a+x}{a+b}`" in verdict.reason
    chain = r"\pi(p \mid x) \propto p^x (1-p)^{n-x} p^{a-1} (1-p)^{b-1} = %s p^{a+x-1} (1-p)^{b+n-x-1}"
    assert bs.verify(posterior, chain % "")
    assert not bs.verify(posterior, chain % "2")


def test_a_manuscript(mean, tmp_path):
    paper = tmp_path / "paper.tex"
    paper.write_text("\\newcommand{\\N}{a+b+n}\n\n\\begin{equation}\\label{m}\\frac{a+x}{\\N+1}\\end{equation}")
    verdict = bs.verify(mean, bs.from_tex(paper, "m"))
    assert verdict.status == "refuted"
    assert "paper.tex:3" in verdict.reason


def test_matrices_dicts_statements_and_sets():
    information = bs.fisher_information(bs.Normal(x, t, sd=v), t, v)
    assert bs.verify(information, sp.diag(1, 2) / v**2)
    assert not bs.verify(information, sp.eye(2) / v**2)
    assert not bs.verify(information, 1 / v**2)
    assert bs.verify({a: sp.sqrt(n) / 2}, {"a": r"\sqrt n/2"})
    assert not bs.verify({a: n, b: n}, {a: n})
    assert bs.verify(x**2 < 1, abs(x) < 1).status == "proved"
    assert bs.verify(x**2 < 1, abs(x) <= 1).witness.claimed is sp.true
    region = bs.credible_set(bs.Normal(t, 0, sd=1), 0.95)
    assert bs.verify(region, sp.Interval(-1.96, 1.96))
    assert not bs.verify(region, sp.Interval(-1.96, 1.97))
    region, z = bs.credible_set(bs.Normal(t, x, sd=1), 0.95), sp.sqrt(2) * sp.erfinv(sp.Rational(19, 20))
    assert bs.verify(region, sp.Interval(x - z, x + z))
    assert not bs.verify(region, sp.Interval(x - z, x + 2))
    with pytest.raises(bs.ModelError, match="a set"):
        bs.verify(region, x - z)


def test_a_result_without_a_closed_form():
    estimator = bs.bayes_estimator(bs.Cauchy(x, t, 1), bs.Logistic(t, 0, 1))
    assert bs.verify(estimator, x / 2).status == "refuted"


def test_a_point_that_runs_out_of_time_never_gives_a_pass(mean, monkeypatch):
    evaluate = numerics.evaluate

    def loaded(formula, digits=15, values=None):
        if values and values.get(n, 0) >= 5000:
            raise bs.NumericalError("the time ran out")
        return evaluate(formula, digits, values) if values else loaded(formula, digits, {n: 5000})

    monkeypatch.setattr(numerics, "evaluate", loaded)
    assert bs.verify(mean, MEAN * (1 + sp.floor(n / 5000))).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "options", "error", "words"),
    [
        ("z + 1", {}, NotationError, "z is not defined"),
        ("__import__('os')", {}, NotationError, "column"),
        (None, {}, bs.ModelError, "must be a SymPy expression"),
        (sp.Symbol("a"), {}, bs.ModelError, "two different symbols"),
        (bs.Beta(p, a, b), {}, bs.ModelError, "is a law"),
        (MEAN, {"where": ["q"]}, bs.ModelError, "dict"),
        (MEAN, {"proportional": [t]}, bs.ModelError, "not a symbol"),
    ],
)
def test_bad_input(mean, claim, options, error, words):
    with pytest.raises(error, match=words):
        bs.verify(mean, claim, **options)
