import math

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayes_sym as bs

figure = pytest.importorskip("matplotlib.figure")

x, p, t, d = sp.symbols("x p theta d")
n = sp.Symbol("n", positive=True, integer=True)
a, b = sp.symbols("a b", positive=True)
MODEL, PRIOR, LOSS = bs.Binomial(x, n, p), bs.Beta(p, a, b), bs.Loss((p - d) ** 2, d)
RISKS = {"MLE": bs.risk(MODEL, x / n, LOSS), r"_$\undefined$ & <b>|": 1 / (4 * (1 + sp.sqrt(n)) ** 2)}


@pytest.fixture
def ax():
    return figure.Figure().subplots()


def legend(ax):
    ax.figure.draw_without_rendering()
    return [label.get_text() for label in ax.get_legend().get_texts()]


def test_a_posterior_comes_with_its_prior_likelihood_and_credible_set(ax):
    bs.posterior(MODEL, PRIOR).plot(subs={n: 10, x: 7, a: 2, b: 3}, level=0.9, kind="equal_tailed", ax=ax)
    (grid, posterior), (prior_grid, prior), (own_grid, likelihood) = (line.get_data() for line in ax.lines)
    assert posterior == pytest.approx(stats.beta(9, 6).pdf(grid))
    assert prior == pytest.approx(stats.beta(2, 3).pdf(prior_grid))
    expected = stats.binom.pmf(7, 10, own_grid)
    assert likelihood == pytest.approx(expected / expected.max() * posterior.max())
    shaded = ax.collections[0].get_paths()[0].vertices[:, 0]
    assert (shaded.min(), shaded.max()) == pytest.approx(stats.beta(9, 6).interval(0.9), abs=1e-4)
    assert legend(ax)[:3] == ["prior", "likelihood (scaled)", "posterior"]


def test_much_data_neither_underflow_nor_shrink_to_a_spike(ax):
    bs.posterior(bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), data=[3, 1, 4] * 300).plot(ax=ax, level=None)
    assert 2 < ax.get_xlim()[0] < 2.5 < 2.8 < ax.get_xlim()[1] < 3.3
    grid, likelihood = ax.lines[2].get_data()
    assert grid[likelihood.argmax()] == pytest.approx(8 / 3, abs=0.01)


def test_an_improper_prior_and_a_likelihood_with_an_edge(ax):
    bs.posterior(bs.Uniform(x, 0, t), bs.density(1 / t, (t, 0, sp.oo)), data=[1, 3]).plot(ax=ax)
    grid, likelihood = ax.lines[2].get_data()
    assert not likelihood[grid < 3].any()
    assert likelihood[grid > 3].all()
    assert legend(ax)[0] == "improper prior (scaled)"


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize(("item", "lo", "hi"), [(bs.Uniform(x, 0, t), 3, 99), (bs.Uniform(x, t - 2, t + 2), 1, 3)])
def test_the_likelihood_of_a_sample_keeps_its_moving_support(ax, item, lo, hi, is_later):
    model, prior = bs.iid(item, n), bs.Gamma(t, 4, rate=1)
    posterior = bs.posterior(model, prior).subs({x: [1, 3]}) if is_later else bs.posterior(model, prior, data=[1, 3])
    grid, likelihood = posterior.plot((t, 0, 9), ax=ax, level=None).lines[2].get_data()
    assert not likelihood[(grid < lo) | (grid > hi)].any()
    assert likelihood[(grid > lo) & (grid < hi)].all()


@pytest.mark.parametrize(
    ("narrow", "wide", "peak"),
    [
        (bs.Normal(x, 0, sd=0.01), bs.Normal(x, 1, sd=10), 19.967),
        (bs.Normal(x, 300, sd=0.1), bs.Normal(x, -50, sd=1), 1.9947),
        (bs.Uniform(x, 3, 3.001), bs.Normal(x, 1, sd=10), 500.02),
        (bs.Exponential(x, rate=1000), bs.Exponential(x, rate=1), 500.5),
        (bs.Poisson(x, 3), bs.DiscreteUniform(x, 0, 10000), 0.11207),
    ],
)
def test_a_narrow_peak_is_drawn_in_full(ax, narrow, wide, peak):
    bs.mixture((0.5, narrow), (0.5, wide)).plot(ax=ax)
    assert np.nanmax(ax.lines[0].get_ydata()) == pytest.approx(peak, rel=1e-4)
    assert ax.get_ylim()[1] > peak


def test_a_pole_does_not_set_the_height(ax):
    bs.posterior(MODEL, PRIOR).plot(subs={n: 10, x: 0, a: 0.5, b: 0.5}, ax=ax)
    assert 10 < ax.get_ylim()[1] < 50


def test_a_statistic_as_an_axis(ax):
    sample = bs.iid(bs.Poisson(x, t), n)
    mean = bs.posterior(sample, bs.Gamma(t, 2, rate=1)).mean()
    assert [float(row[-1]) for row in bs.table(mean, {sample.sum(): [3, 8], n: [4]}).rows] == [1, 2]
    grid, heights = mean.plot((sample.mean(), 0, 5), subs={n: 4}, ax=ax).lines[0].get_data()
    assert heights == pytest.approx((2 + 4 * grid) / 5)


def test_discrete_laws_and_atoms_are_dots(ax):
    bs.plot({"Poisson": bs.Poisson(x, 4), "atoms": bs.atoms(x, {0.5: 1, 2: 3})}, ax=ax)
    grid, masses = ax.lines[0].get_data()
    assert masses == pytest.approx(stats.poisson(4).pmf(grid))
    assert masses.sum() > 0.99
    assert ax.lines[1].get_xydata().tolist() == [[0.5, 0.25], [2, 0.75]]


def test_risks_side_by_side_with_any_names(ax):
    bs.plot(RISKS, (p, 0, 1), subs={n: 9}, ax=ax)
    (grid, mle), (_, flat) = (line.get_data() for line in ax.lines)
    assert mle == pytest.approx(grid * (1 - grid) / 9)
    assert flat == pytest.approx(1 / 64)
    assert legend(ax) == list(RISKS)


def test_a_risk_knows_its_range_and_two_ranges_give_contours(ax):
    grid = RISKS["MLE"].plot(subs={"n": 9}, ax=ax).lines[0].get_xdata()
    assert (grid.min(), grid.max()) == pytest.approx((0, 1), abs=1e-4)
    assert RISKS["MLE"].plot((p, 0, 1), (n, 1, 9), ax=ax).collections


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: bs.plot(RISKS, (p, 0, 1)), "needs values for n"),
        (lambda: bs.plot(RISKS, (p, 0, sp.oo), subs={n: 2}), "finite numbers"),
        (lambda: bs.plot([1], (p, 0, 1)), "dict from names"),
        (lambda: bs.plot({"text": "p + 1"}, (p, 0, 1)), "SymPy expression"),
        (lambda: bs.posterior(MODEL, PRIOR).plot(), "needs values for a, b, n, x"),
        (lambda: bs.density(1, (t, 0, sp.oo)).plot(), "has no end"),
        (lambda: bs.Dirichlet([x, p, t], [2, 3, 4]).plot(), "one or two variables"),
        (lambda: bs.table(RISKS, {p: 0.5}), "list of values"),
        (lambda: bs.table(RISKS, {p: [2]}, {n: 3}), "out of range"),
        (lambda: bs.table(RISKS, {p: [0.5]}, {p: 0.5}), "both in the grid"),
    ],
)
def test_mistakes(attempt, words):
    with pytest.raises(bs.ModelError, match=words):
        attempt()


def test_a_table_in_each_form():
    table = bs.table(RISKS, {p: [0.1, sp.S.Half], n: np.array([9, 100])})
    assert bs.table({"r": 1 / p}, {p: [9.805]}).text().endswith(" 0.1020")
    assert table.text().splitlines()[2].split() == ["0.1", "9", "0.01", "0.01563"]
    assert table.markdown().splitlines()[0] == r"| $p$ | $n$ | MLE | \_\$\\undefined\$ &amp; &lt;b&gt;\| |"
    assert table.latex().splitlines()[-3:-1] == [r"$\frac{1}{2}$ & $100$ & $0.0025$ & $0.002066$ \\", r"\bottomrule"]
    assert "<b>" not in table._repr_html_()
    pytest.importorskip("pandas")
    assert table.dataframe().loc[(0.5, 100)].tolist() == pytest.approx([1 / 400, 1 / 484], rel=1e-15)


def test_a_cell_may_be_a_formula_or_undefined():
    assert sp.simplify(bs.table(RISKS, {p: [0.5]}).rows[0][1] - 1 / (4 * n)) == 0
    table = bs.table({"mean": bs.Pareto(x, shape=a, scale=1).mean()}, {a: [1, 2]})
    assert table.text().split()[-4:] == ["1", "undefined", "2", "2.0"]
    assert math.isnan(table.rows[0][1])


def test_a_cell_whose_values_are_out_of_range_is_undefined():
    failures = sp.Symbol("r", positive=True, integer=True)
    sample = bs.iid(bs.Exponential(x, rate=t), n).censor(failures=failures)
    risk = bs.risk(sample, bs.mle(sample, t), bs.losses.quadratic(t))
    for subs, value in [({t: 1}, 2.5), (None, 5 * t**2 / 2)]:
        possible, impossible = bs.table({"risk": risk}, {n: [3], failures: [3, 5]}, subs).rows
        assert possible[-1] - value == 0
        assert impossible[-1] is sp.nan


@pytest.mark.parametrize(("grid", "subs"), [({n: [10]}, {x: n}), ({x: [n]}, {n: 10})])
def test_a_value_in_a_table_may_be_a_formula_in_another(grid, subs):
    table = bs.table(bs.posterior(MODEL, PRIOR).mean(), grid, subs={a: 1, b: a} | subs)
    assert float(table.rows[0][-1]) == pytest.approx(11 / 12)


def test_the_prior_is_drawn_as_the_facts_restrict_it(ax):
    bs.posterior(bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), data=3, assume=[t > 2]).plot((t, 0, 6), ax=ax)
    grid, heights = ax.lines[1].get_data()
    prior = stats.gamma(2)
    assert heights[grid > 2.001] == pytest.approx(prior.pdf(grid[grid > 2.001]) / prior.sf(2))
    assert not np.nan_to_num(heights[grid < 1.999]).any()


def test_the_edge_of_a_null_has_only_its_own_error():
    test = bs.bayes_test(bs.Poisson(x, t), bs.Gamma(t, 2, rate=1), t <= 3)
    edge, outside = bs.table({"I": test.type_I, "II": test.type_II}, {t: [3, 4]}).rows
    assert (float(edge[1]), edge[2]) == (pytest.approx(stats.poisson(3).sf(4)), sp.nan)
    assert (outside[1], float(outside[2])) == (sp.nan, pytest.approx(stats.poisson(4).cdf(4)))
