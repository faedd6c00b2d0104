"""`bayes-sym derive`: the posterior, the Bayes estimator and its risks, from statements such as x ~ Binomial(n, p)."""

from __future__ import annotations

import argparse
import json
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import sympy as sp

import bayes_sym as bs
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.laws.law import Law
from bayes_sym.notation import text
from bayes_sym.notation.prose import Paragraph
from bayes_sym.results.result import Result
from bayes_sym.results.solution import worked
from bayes_sym.results.steps import Step
from bayes_sym.surfaces import documents
from bayes_sym.surfaces.answers import answer, decimals, solution, stated
from bayes_sym.surfaces.statements import Reader


class Finding(NamedTuple):
    """One answer, or the error that says why there is none."""

    key: str
    title: str
    result: Result | Exception


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "statements",
        nargs="+",
        metavar="STATEMENT",
        help='the model and the prior: "x ~ Binomial(n, p)" "p ~ Beta(a, b)"',
    )
    add(
        "--loss",
        default="quadratic",
        help='a formula such as "(p - d)^2"; or quadratic, absolute, entropy, stein, zero_one',
    )
    add("--decision", metavar="NAMES", help="the decision symbols of the loss, if they are not d")
    add("--data", action="append", default=[], metavar="VALUES", help="one observation, a sample 3,1,4, or x=3,1,4")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="values of other symbols: n=10,a=1")
    add("--assume", action="append", default=[], metavar="FACT", help='a fact such as "a > 1"')
    add("--minimax", metavar="NAMES", help="solve for these hyperparameters so that the risk is constant: a,b")
    add("--jeffreys", action="store_true", help="derive Jeffreys' prior; it is the prior if none is stated")
    add("--parameters", metavar="NAMES", help="of Jeffreys' prior, if they are not all of the model's")
    add("--credible", type=float, metavar="LEVEL", help="also the highest-density credible set of this level")
    add("--steps", action="store_true", help="show the derivations")
    add("--detail", choices=["full", "brief"], default="full", help="of the steps")
    add("--format", choices=["text", "latex", "markdown", "json"], default="text")


def run(args: argparse.Namespace) -> int:
    found = list(findings(args))
    detail = args.detail if args.steps else None
    if args.format == "json":
        print(json.dumps({each.key: _record(each.result, detail) for each in found}, indent=2, ensure_ascii=False))
    else:
        print(getattr(documents, args.format)(list(_blocks(found, detail, args.format))), end="")
    return 0


def _sources(symbols: Any) -> list[sp.Symbol]:
    return [symbol.source for symbol in symbols]


def _model_and_prior(laws: Sequence[Law]) -> tuple[Law, Law | None]:
    """What no other statement depends on is observed."""
    causes = {symbol for law in laws for symbol in law.free}
    observed = [law for law in laws if causes.isdisjoint(law.variables)]
    hidden = [law for law in laws if not causes.isdisjoint(law.variables)]
    if not observed:
        raise ModelError("the statements depend on each other in a circle, so that nothing is observed")
    for law in observed if len(observed) > 1 else ():
        others = {symbol for other in laws if other is not law for symbol in (*other.free, *other.variables)}
        if law.free.isdisjoint(others):
            raise ModelError(f"{law} has nothing in common with the other statements: check the names of the symbols")
    return reduce(operator.mul, observed), reduce(operator.mul, hidden) if hidden else None


def _jeffreys_parameters(args: argparse.Namespace, reader: Reader, model: Law, prior: Law | None) -> list[sp.Symbol]:
    if args.parameters:
        return reader.names(args.parameters)
    if prior is not None:
        return _sources(variable for variable in prior.variables if variable in model.free)
    if not (found := _sources(s for s in model.free if not model.given.is_integer(s.expr))):
        raise ModelError("the model has no continuous parameter, and so no Jeffreys prior")
    return sorted(found, key=reader.mentioned.index)


def findings(args: argparse.Namespace) -> Iterator[Finding]:
    reader = Reader(args.set, args.assume)
    model, prior = _model_and_prior(reader.laws(args.statements))
    if args.jeffreys:
        parameters = _jeffreys_parameters(args, reader, model, prior)
        yield Finding("fisher_information", "Fisher information", bs.fisher_information(model, *parameters))
        jeffreys = bs.jeffreys_prior(model, *parameters)
        yield Finding("jeffreys_prior", "Jeffreys' prior", jeffreys)
        prior = jeffreys if prior is None else prior
    if prior is None:
        raise ModelError('no parameter has a prior: add a statement such as "p ~ Beta(a, b)", or --jeffreys')
    known = set(_sources(model.symbols | prior.symbols))
    loss, data = reader.loss(args.loss, args.decision, _sources(prior.variables), known), reader.data(args.data)
    if unused := reader.values.keys() - set(reader.mentioned):
        raise ModelError(f"--set names {', '.join(sorted(map(text, unused)))}, which is in no statement")
    unknowns = reader.names(args.minimax) if args.minimax else None
    best = unknowns and bs.minimax(model, prior, loss, solve_for=unknowns)

    def attempted(key: str, title: str, question: Callable[[], Result]) -> Finding:
        try:
            return Finding(key, title, question())
        except (UndefinedError, NumericalError) as error:
            return Finding(key, title, error)

    try:
        posterior = bs.posterior(model, prior, data)
    except UndefinedError as error:
        if not args.jeffreys:
            raise
        yield Finding("posterior", "Posterior", error)
        return
    yield Finding("posterior", "Posterior", posterior)
    if args.credible is not None:
        yield attempted("credible_set", "Credible set", lambda: bs.credible_set(posterior, args.credible))
    several = len(loss.decisions) > 1 and args.loss == "quadratic"
    title = "Bayes estimator" + f" of {', '.join(map(text, _sources(prior.variables)))}" * several
    estimator = attempted("estimator", title, lambda: bs.bayes_estimator(model, prior, loss, data))
    yield estimator
    if isinstance(rule := estimator.result, Result):
        yield attempted(
            "posterior_loss", "Posterior expected loss", lambda: bs.posterior_loss(model, prior, loss, rule, data)
        )
        if data is None:
            yield attempted("risk", "Risk", lambda: bs.risk(model, rule, loss))
            yield attempted("bayes_risk", "Bayes risk", lambda: bs.bayes_risk(model, prior, loss, rule))
    if isinstance(best, Result):
        yield Finding("minimax", "Minimax estimator", best)


def _blocks(found: Sequence[Finding], detail: str | None, form: str) -> Iterator[documents.Block]:
    solved: list[Step] = []
    for _, title, result in found:
        yield documents.Heading(2 if form == "latex" else 0, title)
        if isinstance(result, Exception):
            yield Paragraph((f"None: {result}.",))
        elif detail:
            yield from solution(result, solved, detail)
        else:
            yield answer(result)


def _record(result: Result | Exception, detail: str | None) -> dict[str, Any]:
    if isinstance(result, Exception):
        return {"error": str(result)}
    record = stated(result)._asdict() | {
        "expr": str(result.expr),
        "conditions": str(result.conditions),
        "closed_form": result.closed_form,
    }
    if isinstance(result, Law):
        parameters = {name: str(value) for name, value in result.parameters.items()}
        record |= {"family": result.family, "parameters": parameters, "support": str(result.support)}
    if values := getattr(result, "solution", None):
        record["solution"] = {str(name): str(value) for name, value in values.items()}
    if isinstance(number := decimals(result), sp.Number) or (
        isinstance(result.expr, sp.Rational) and not isinstance(result, Law)
    ):
        record["value"] = float(result)
    elif number is not None:
        record["value"] = str(number)
    if detail:
        record["steps"] = [
            {
                "reason": each.sentence(str, lambda maths: maths.text),
                "formulas": [m._asdict() for m in (*each.displays, *each.definitions)],
            }
            for each in worked(result.steps, detail)
        ]
    return record
