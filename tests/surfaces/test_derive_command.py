import json
import subprocess
import sys

import pytest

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
    command = [sys.executable, "-m", "bayes_sym.surfaces.cli", "derive", BINOMIAL, BETA]
    assert "δ(x)" in subprocess.run(command, capture_output=True, check=True).stdout.decode()
