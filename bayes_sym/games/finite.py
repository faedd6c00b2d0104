"""Finite games: a table of losses, in which randomising can lower the greatest loss."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

from bayes_sym.algebra import facts
from bayes_sym.algebra.expr import Expr
from bayes_sym.algebra.tidy import textbook
from bayes_sym.comparison.arguments import says
from bayes_sym.errors import ModelError, NumericalError
from bayes_sym.games.compiled import real
from bayes_sym.games.decimals import exact
from bayes_sym.games.programmes import exact_saddle, fits_exactly, saddle
from bayes_sym.results import inputs
from bayes_sym.results.result import Result
from bayes_sym.results.steps import Label, formula

THEOREM = "No rule does better than that against the prior, and no state does worse than that against the rule"
MOST_ENTRIES = 1_000_000
AGREEMENT = 1e-9  # between the two bounds of a game that is solved in doubles, relative to its largest loss


class FiniteGame(Result):
    """The `value` of a game, a minimax `rule` and a least favorable `prior`, each a dict of probabilities.

    `pure` is the least greatest loss without randomising. As a result it is the value.
    """

    theorem = THEOREM

    def __init__(self, value: Expr, rule: dict[Any, Any], prior: dict[Any, Any], pure: Expr, is_exact: bool) -> None:
        self.rule, self.prior, self.value, self.pure = rule, prior, textbook(value), textbook(pure)
        means = "exactly" if is_exact else "numerically"
        preface = [
            says("Without randomising, the least greatest loss is", Label("min max L", r"\min \max L"), pure),
            says(f"A linear programme, solved {means}, gives the rule these chances", _listed(rule)),
            says("Its dual gives the states these weights", _listed(prior)),
            says("The rule's greatest mean loss equals the prior's least mean loss, v"),
            says(THEOREM),
        ]
        super().__init__([value], facts.NO_FACTS, Label("v", "v"), preface)

    def _answer(self, as_latex: bool) -> str:
        parts = (self.value, _listed(self.rule), _listed(self.prior))
        pattern = r"v = %s,\quad \text{rule } %s,\quad \text{prior } %s" if as_latex else "v = %s,  rule %s,  prior %s"
        return pattern % tuple(formula(part, as_latex) for part in parts)


def _listed(chances: Mapping[Any, Any]) -> Label:
    """Names stay text."""
    pairs = [(key if isinstance(key, sp.Basic) else _named(key), value) for key, value in chances.items() if value]
    text, latex = (joint.join(["%s: %s"] * len(pairs)) for joint in (", ", r",\ "))
    return Label(f"{{{text}}}", rf"\{{{latex}\}}", tuple(item for pair in pairs for item in pair))


def _named(key: Any) -> Label:
    from bayes_sym.notation.escaping import escape_latex

    return Label(str(key).replace("%", "%%"), rf"\text{{{escape_latex(str(key))}}}".replace("%", "%%"))


def _by_name(items: Any, what: str) -> dict[Any, Any]:
    if isinstance(items, Mapping):
        return dict(items)
    if isinstance(items, str) or not isinstance(items := getattr(items, "tolist", lambda: items)(), Sequence):
        raise ModelError(f"{what} must be a list or a dict, not {items!r}")
    return dict(enumerate(items))


def _read(losses: Any) -> tuple[list[Any], list[Any], list[list[Expr | float]]]:
    """The states, the decisions and the table. Doubles stay as they are in one too large to be solved exactly."""
    losses = losses.to_dict("index") if hasattr(losses, "columns") else losses
    rows = {state: _by_name(row, "a row of losses") for state, row in _by_name(losses, "the losses").items()}
    first = next(iter(rows.values()), {})
    if not first:
        raise ModelError("a game needs at least one state and one decision")
    if ragged := [state for state, row in rows.items() if row.keys() != first.keys()]:
        raise ModelError(f"the row of state {ragged[0]!r} does not have the same decisions as the first")
    if len(rows) * len(first) > MOST_ENTRIES:
        raise ModelError(f"a game may have {MOST_ENTRIES} losses, and this one has {len(rows) * len(first)}")
    is_small = fits_exactly(len(rows), len(first), 1)

    def entry(state: Any, decision: Any) -> Expr | float:
        if not is_small and isinstance(value := rows[state][decision], int | float) and np.isfinite(value):
            return float(value)
        found = inputs.expression(rows[state][decision], f"the loss of {decision!r} in state {state!r}")
        if names := sorted(str(symbol.source) for symbol in found.free):
            raise ModelError(f"a linear programme needs numbers: give values to {', '.join(names)}")
        return found

    table = [[entry(state, decision) for decision in first] for state in rows]
    return list(rows), list(first), table


def finite_game(losses: Any) -> FiniteGame:
    """Solve the game whose losses have a row for each state and a column for each decision, or each rule.

    They are a matrix, a list of lists or a dict of dicts. Rational losses give exact answers.
    """
    with facts.under(facts.NO_FACTS):
        states, decisions, table = _read(losses)
        doubles = np.array([[e if isinstance(e, float) else real(e) for e in row] for row in table])
        safest = doubles.max(axis=0).argmin()
        pure = inputs.expression(table[doubles[:, safest].argmax()][safest], "a loss")
        rationals: list[list[Any]] = [[getattr(entry, "number", None) for entry in row] for row in table]
        if is_exact := fits_exactly(len(states), len(decisions), 1) and not any(None in row for row in rationals):
            found = exact_saddle(rationals, [0] * len(decisions))
        else:
            found = saddle(doubles, np.zeros(len(decisions), int))
            if (doubles @ found.shares).max() - (found.weights @ doubles).min() > AGREEMENT * np.abs(doubles).max():
                raise NumericalError("the game is too ill-conditioned for doubles: give its losses as rationals")
        rule, prior = (
            {name: textbook(exact(chance)) for name, chance in zip(names, chances, strict=True)}
            for names, chances in ((decisions, found.shares), (states, found.weights))
        )
        return FiniteGame(exact(found.value), rule, prior, pure, is_exact)
