import json
import subprocess
import sys

import pytest
from scipy import integrate, stats

BINOMIAL, BETA = "x ~ Binomial(n, p)", "p ~ Beta(a, b)"


@pytest.fixture
def derive(command):
    def run(*arguments):
        status, output, errors = command("derive", *arguments, "--format", "json")
        assert (status, errors) == (0, "")
        return json.loads(output)

    return run


def test_the_posterior_the_estimator_and_its_risks(command):
    status, output, _ = command("derive", BINOMIAL, BETA, "--loss", "(p - d)^2")
    assert status == 0
    assert "p | x ~ Beta(a + x, b + n - x)" in output
    assert "δ(x) = (a + x)/(a + b + n)" in output
    assert "R(p) = " in output
    assert "Bayes risk" in output


def test_numbers(derive):
    found = derive(BINOMIAL, BETA, "--set", "n=10,a=1,b=1")
    assert found["bayes_risk"]["value"] == pytest.approx(1 / 72)
    found = derive(BINOMIAL, BETA, "--set", "n=10,a=1,b=1", "--data", "3", "--credible", "0.9")
    assert found["posterior"]["parameters"] == {"a": "4", "b": "8"}
    assert found["estimator"]["value"] == pytest.approx(1 / 3)
    assert found["credible_set"]["value"].startswith("Interval(0.1")


@pytest.mark.parametrize("data", ["-1.5,3", "[-1.5, 3]", "-1.5 3", "x=-1.5,3"])
def test_a_sample_may_start_with_a_minus(derive, data):
    assert derive("x ~ Normal(t, sd=1)", "t ~ Flat()", "--data", data)["estimator"]["value"] == 0.75


def test_minimax(derive):
    assert derive(BINOMIAL, BETA, "--minimax", "a,b")["minimax"]["solution"] == {"a": "sqrt(n)/2", "b": "sqrt(n)/2"}


def test_jeffreys_prior_is_the_prior_if_none_is_stated(derive):
    found = derive("--jeffreys", BINOMIAL, "--set", "n=10", "--data", "3")
    assert found["jeffreys_prior"]["parameters"] == {"a": "1/2", "b": "1/2"}
    assert found["estimator"]["value"] == pytest.approx(3.5 / 11)


@pytest.mark.parametrize("name", ["lambda", "θ", "N", "E", "S", "I", "beta", "gamma", "pi"])
def test_any_name_is_a_plain_symbol(derive, name):
    arguments = (f"x ~ Poisson({name})", f"{name} ~ Gamma(2, rate=1)", "--loss", f"({name} - d)**2", "--data", "4")
    assert derive(*arguments)["estimator"]["value"] == 3


def test_a_hierarchy_a_raw_density_and_a_named_loss(derive):
    found = derive("x ~ Normal(t, sd=1)", "t ~ Normal(m, sd=1)", "m ~ Normal(0, sd=1)", "--data", "3")
    assert found["estimator"]["expr"] in ("Matrix([[1], [2]])", "Matrix([[2], [1]])")
    found = derive("x ~ Uniform(0, t)", "t ~ Density(1/t, 0, oo)", "--data", "3", "--loss", "absolute")
    assert found["estimator"]["value"] == 6


@pytest.mark.parametrize(("form", "sign"), [("text", "∫_0^1"), ("latex", "\\[\n\\int_{0}^{1}"), ("markdown", "$$\n")])
def test_steps_in_each_format(command, form, sign):
    status, output, _ = command("derive", BINOMIAL, BETA, "--steps", "--format", form)
    assert status == 0
    assert sign in output
    assert output.count("likelihood times prior") == 1


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["x ~ Binomal(n, p)", BETA], 2, "did you mean Binomial"),
        (["x ~ Loss(n, p)", BETA], 2, "no family Loss"),
        (["x ~ Binomial(p)", BETA], 2, "parameters of Binomial are n, p"),
        (["x ~ Binomial(n, p, assume=1)", BETA], 2, "parameters of Binomial"),
        (["x ~ Normal(p, 1)", BETA], 2, "sd="),
        (["x Binomial", BETA], 2, "a statement has the form"),
        ([BINOMIAL], 2, "no parameter has a prior"),
        ([BINOMIAL, "q ~ Beta(a, b)"], 2, "nothing in common"),
        ([BINOMIAL, "p ~ Beta(x, b)"], 2, "circle"),
        ([BINOMIAL, BETA, "--loss", "(p - d"], 2, "never closed"),
        ([BINOMIAL, BETA, "--loss", "p > d"], 2, "must be an expression"),
        ([BINOMIAL, BETA, "--loss", "c (p - u)^2"], 2, "--decision"),
        ([BINOMIAL, BETA, "--loss", "(q - d)^2"], 2, "does not mention the parameter p"),
        ([BINOMIAL, BETA, "--data", "1,,2"], 2, "missing value"),
        ([BINOMIAL, BETA, "--data", "1,NA,2"], 2, "missing value"),
        ([BINOMIAL, BETA, "--data", "nowhere.csv"], 2, "nowhere.csv"),
        ([BINOMIAL, BETA, "--loss", "hinge"], 2, "no loss hinge"),
        ([BINOMIAL, BETA, "--test", "x > 1"], 2, "a condition on the parameter"),
        (["x[i] ~ Binomial(n, p)", BETA], 2, "--size n"),
        ([BINOMIAL, BETA, "--set", "m=3"], 2, "in no statement"),
        ([BINOMIAL, BETA, "--set", "x=3"], 2, "--data"),
        ([BINOMIAL, BETA, "--minimax", "n"], 2, "not a hyperparameter"),
        ([BINOMIAL, BETA, "--set", "n=10", "--data", "11"], 1, "impossible"),
    ],
)
def test_a_mistake_is_one_message(command, arguments, status, words):
    found = command("derive", *arguments)
    assert found[:2] == (status, "")
    assert words in found[2]


def test_arguments_are_not_python(command, tmp_path):
    target = tmp_path / "made"
    assert command("derive", BINOMIAL, BETA, "--loss", f"open('{target}', 'w')")[0] == 2
    assert not target.exists()


def test_the_program_writes_utf8_to_a_pipe_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "bayes_sym", "derive", BINOMIAL, BETA]
    assert "δ(x)" in subprocess.run(command, capture_output=True, check=True).stdout.decode()


POISSON = ("x ~ Poisson(t)", "t ~ Gamma(2, rate=1)")


def test_a_sample_of_symbolic_size(derive):
    found = derive(*POISSON, "--size", "n", "--mle")
    assert found["mle"]["text"] == "t̂ = x̄"
    assert found["bayes_risk"]["expr"] == "2/(n + 1)"


def test_a_null_and_a_point_null(derive):
    found = derive(*POISSON, "--data", "3", "1", "4", "--test", "t <= 2")
    assert found["null_probability"]["value"] == pytest.approx(stats.gamma(10, scale=1 / 4).cdf(2))
    found = derive(BINOMIAL, "p ~ Beta(1, 1)", "--set", "n=10", "--data", "7", "--test", "p = 1/2")
    assert found["bayes_factor"]["value"] == pytest.approx(11 * stats.binom(10, 0.5).pmf(7))


def test_each_parameter_has_its_marginal_and_its_credible_set(derive):
    found = derive("x ~ Normal(m, variance=v)", "--reference", "--data", "1,2,4,9", "--credible", "0.9")
    lo, hi = stats.t(3, 4, stats.sem([1, 2, 4, 9])).interval(0.9)
    assert found["marginal_v"]["family"] == "InverseGamma"
    assert found["credible_set_m"]["text"] == f"C ≈ [{lo:.6g}, {hi:.6g}]"


@pytest.fixture
def from_file(command, tmp_path):
    def run(content, *options):
        (path := tmp_path / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return command("derive", "x ~ Normal(t, sd=1)", "--mle", "--data", path, *options)

    return run


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("1.5\n-2\n8", ()),
        ("1.5, -2, 8\n", ()),
        ("\ufeffweight\r\n1.5\r\n\r\n−2\r\n8e0\r\n", ()),
        ('Trial of 2024,,\n\nid, X ,site\n1,1.5,"a, b"\n2,-2,\n3,8,c\n,,\n', ()),
        ("# by hand\nid   kg\n1    1.5\n2   -2\n3    8\n", ("--column", "kg")),
        ("1\t1.5\n2\t-2\n3\t8\n", ("--column", "2")),
        ("id;x\n1;1,5\n2;-2\n3;8\n", ("--decimal", ",")),
    ],
)
def test_data_from_a_file(from_file, content, options):
    assert from_file(content, *options) == (0, "Maximum likelihood estimator\n  t̂ = 5/2\n", "")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("1,5\n2,5\n", "--decimal ,"),
        ("x\n1,5\n2,5\n", "--decimal ,"),
        ("id;x\n1;1,5\n", "line 2"),
        ("a,b\n1,2\n", "--column"),
        ("NA\n1\n", "line 1 has a missing value"),
        ('x\n1\n""\n', "line 3 has a missing value"),
        ("kg\nabout 3\n1\n", "line 2"),
        ("#DIV/0!\n1\n", "line 1"),
        ("id,x\n1,2\nTotal,2\n", "line 3"),
        ("x\n", "no observations"),
        ("x\n1\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_ambiguous_file_is_refused(from_file, content, words):
    status, output, errors = from_file(content)
    assert (status, output, words in errors) == (2, "", True), errors


@pytest.mark.parametrize(
    ("statements", "content", "options", "estimate"),
    [
        ([BINOMIAL, "p ~ Beta(1, 1)"], "arm,size,sum\nA,10,3\nB,20,4\n", "--column x=sum --column n=size", 8 / 32),
        ([BINOMIAL, "--jeffreys"], "10,3\n20,4\n", "--column 2 --column n=1 --assume n>1", 7.5 / 31),
        ([BINOMIAL, "p ~ Beta(1, 1)"], "x,n\n3,10\n", "--column n=n --assume n>1", 4 / 12),
        ([BINOMIAL, "y ~ Binomial(n, p)", "p ~ Beta(1, 1)"], "x,y,n\n1,2,3\n4,1,5\n", "--column n=n", 9 / 18),
        (["x ~ Poisson(i*t)", "t ~ Gamma(1, rate=1)"], "x,years\n3,0.5\n4,2.5\n", "--column i=years", 2),
        (["y ~ Normal(b*z, sd=1)", "b ~ Flat()"], "y,z\n1,1\n3,2\n", "--column z=z", 7 / 5),
        ([BINOMIAL, "p ~ Beta(1, 1)"], "x,n,p\n3,10,1\n5,12,1\n0,4,1\n", "", 9 / 28),
        ([BINOMIAL, "p ~ Beta(1, 1)"], "won,n\n3,10\n5,12\n", "--column 1", 9 / 24),
        ([BINOMIAL, "p ~ Beta(1, 1)"], "X,N\n3,10\n5,12\n", "", 9 / 24),
        (["x ~ Bernoulli(p)", "p ~ Beta(1, 1)"], ",x\n0,True\n1,False\n2,False\n", "", 2 / 5),
        (["x ~ Bernoulli(p)", "p ~ Beta(1, 1)"], '"won"\nTRUE\nTRUE\nFALSE\n', "", 3 / 5),
        (["x ~ Bernoulli(p)", "p ~ Beta(1, 1)"], "True\nTrue\nFalse\n", "", 3 / 5),
    ],
)
def test_columns_of_constants_and_of_truth_values(derive, tmp_path, statements, content, options, estimate):
    (path := tmp_path / "data.csv").write_text(content)
    found = derive(*statements, "--data", str(path), *options.split())
    assert found["estimator"]["value"] == pytest.approx(estimate)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("x,n\n3,10\n12,10\n", "--column n=n", "impossible"),
        ("x,n\n3,10\n", "--column p=n", "the variable is x or n"),
        ("x,n\n3,10\n", "--column n=n --size 2", "--size is 2"),
        ("true\n1\n0\n", "", "line 1 has 'true' among numbers"),
    ],
)
def test_columns_that_do_not_fit(command, tmp_path, content, options, words):
    (path := tmp_path / "data.csv").write_text(content)
    status, _, errors = command("derive", BINOMIAL, BETA, "--data", str(path), *options.split())
    assert status
    assert words in errors


@pytest.mark.parametrize("size", [(), ("--size", "n")])
def test_minimax_is_for_as_many_observations_as_the_data_have(derive, size):
    found = derive("x ~ Bernoulli(p)", BETA, "--data", "1,0,0,0", "--minimax", "a,b", *size)
    assert found["minimax"]["solution"] == {"a": "1", "b": "1"}  # √n/2


@pytest.mark.parametrize("loss", ["(d - m)^2", "quadratic"])
def test_a_fact_restricts_the_decision(derive, loss):
    found = derive("x ~ Normal(m, sd=1)", "m ~ Normal(0, sd=1)", "--loss", loss, "--assume", "d >= 0", "--data=-2")
    assert found["estimator"]["value"] == 0


NORMAL = ("x ~ Normal(m, sd=1)", "m ~ Normal(0, sd=1)")
EXPOSURE = ("x ~ Poisson(w*t)", "--data", "x=3,4", "--data", "w=1,2")


@pytest.mark.parametrize(
    ("statements", "options", "key", "value"),
    [
        (POISSON, "--data 1,2 --assume d>=2", "estimator", 2),
        (POISSON, "--data 1,2 --assume u>=2 --decision u", "estimator", 2),
        (POISSON, "--data 1,2 --assume d>=2 --decision d", "posterior_loss", 5 / 9 + 1 / 9),
        (POISSON, "--data 1,2 --assume t>=2 --mle", "mle", 2),
        (NORMAL, "--data 1 --assume x>0", "estimator", 1 / 2),
        (NORMAL, "--assume x>0", "bayes_risk", 1 / 2),
        (NORMAL, "--assume x>0 --test m<0", "test", 0),
        (EXPOSURE, "--mle", "mle", 7 / 3),
        (EXPOSURE, "--mle --assume w*t<=4", "mle", 2),
        (EXPOSURE, "--jeffreys", "estimator", 7.5 / 3),
        (EXPOSURE, "--reference --size n --loss (n*t-d)^2", "estimator", 2 * 7.5 / 3),
        ((BINOMIAL, BETA), "--set a=n,n=4,b=1 --data 2", "estimator", 6 / 9),
        (("x ~ Poisson(e)", "e ~ Flat(0, oo)"), "--data 0 --assume e>2", "estimator", 3),
    ],
)
def test_options_reach_every_question(derive, statements, options, key, value):
    assert derive(*statements, *options.split())[key]["value"] == pytest.approx(value)


def test_a_fact_restricts_the_joint_prior(derive):
    def moment(k):  # b integrates out to t/(1 + t)^5
        return integrate.quad(lambda t: t ** (k + 1) / (1 + t) ** 5 * stats.poisson(t).pmf(4), 2, 80)[0]

    hierarchy = ("x ~ Poisson(t)", "t ~ Gamma(2, rate=b)", "b ~ Gamma(3, rate=1)")
    found = derive(*hierarchy, "--data", "4", "--assume", "t > 2", "--loss", "(t - d)^2")
    assert found["estimator"]["value"] == pytest.approx(moment(1) / moment(0))
    rates = ("x ~ Poisson(a)", "y ~ Poisson(b)", "a ~ Gamma(1, rate=1)", "b ~ Gamma(1, rate=1)")
    assert derive(*rates, "--data", "1,4", "--assume", "a < b")["estimator"]["expr"] == "Matrix([[33/38], [50/19]])"


def test_a_fact_does_not_reorder_the_parameters(derive):
    found = derive("x ~ Normal(m, sd=s)", "--mle", "--data", "1,5", "--assume", "s > 0")
    assert found["mle"]["expr"] == "Matrix([[3], [2]])"


def test_a_point_null_may_be_a_symbol_and_keeps_its_half_under_a_fact(derive):
    uniform = ("x ~ Binomial(10, p)", "p ~ Beta(1, 1)", "--data", "3", "--test")
    assert derive(*uniform, "p = p0")["bayes_factor"]["expr"] == "1320*p0**3*(1 - p0)**7"
    null, other = stats.binom(10, 0.5).pmf(3), 2 * stats.beta(4, 8).sf(0.5) / 11
    found = derive(*uniform, "2*p = 1", "--assume", "p >= 1/2")
    assert found["null_probability"]["value"] == pytest.approx(null / (null + other))


def test_a_detail_shows_the_steps(derive):
    assert derive(*POISSON, "--data", "1", "--detail", "brief")["posterior"]["steps"]


@pytest.mark.parametrize(
    ("statements", "options", "words"),
    [
        (POISSON, "--assume u>2", "--assume names u"),
        (POISSON, "--parameters t", "--parameters is for"),
        (POISSON, "--decision u,v", "one name for each"),
        (POISSON, "--size 2 --data 0,1 --assume x>0", "row 1"),
        (POISSON[:1], "--mle --data 3,2 --assume x>2", "row 2"),
        (POISSON[:1], "--mle --loss absolute", "no parameter has a prior"),
        (EXPOSURE, "--mle --assume w<2", "row 2"),
        (("t ~ Gamma(w, rate=1)", *EXPOSURE), "", "w is in the prior"),
    ],
)
def test_no_option_is_ignored(command, statements, options, words):
    status, output, errors = command("derive", *statements, *options.split())
    assert (bool(status), output, words in errors) == (True, "", True), errors
