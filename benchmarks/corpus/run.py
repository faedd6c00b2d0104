"""Ask bayes_sym the corpus through its public API and judge the answers."""

from __future__ import annotations

import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import sympy as sp
from corpus import UNDEFINED, Case, Law
from harness import Row, agree, arguments, chosen, is_closed, isolated, timed, truth, value_at
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

import bayes_sym as bs

DIGITS = 20
ELEMENTARY = (
    sp.exp,
    sp.log,
    sp.Abs,
    sp.sign,
    sp.Piecewise,
    TrigonometricFunction,
    HyperbolicFunction,
    sp.atan,
    sp.asin,
)


def law(raw: Law) -> Any:
    return (bs.mass if raw.discrete else bs.density)(raw.expr, *raw.limits)


def derive(case: Case) -> Any:
    model, facts = law(case.model), case.assume
    prior = law(case.prior) if case.prior else None
    loss = bs.Loss(case.loss, case.decision) if case.loss is not None else None
    match case.ask:
        case "posterior" | "marginal":
            return getattr(bs, case.ask)(model, prior, assume=facts)
        case "predictive":
            return bs.predictive(model, prior, law(case.future), assume=facts)
        case "posterior_expectation":
            return bs.expectation(case.of, bs.posterior(model, prior, assume=facts))
        case "bayes_estimator":
            return bs.bayes_estimator(model, prior, loss, assume=facts)
        case "bayes_risk":
            return bs.bayes_risk(model, prior, loss, estimator=case.estimator, assume=facts)
        case "risk":
            above = [p > lo for p, lo, _ in case.params if lo != -sp.oo]
            below = [p < hi for p, _, hi in case.params if hi != sp.oo]
            return bs.risk(model, case.estimator, loss, assume=[*facts, *above, *below])
    return getattr(bs, case.ask)(model, *case.params, assume=facts)


def formula(case: Case) -> Any:
    """The result, or None for a refusal. Its formula is read here so that lazy work is timed."""
    try:
        result = derive(case)
        _ = result.expr, result.conditions
    except bs.UndefinedError:
        return None
    return result


def first_number(case: Case) -> Any:
    result = derive(case)
    number(result, case.points[0][0])
    return result


def number(result: Any, at: dict[Any, Any]) -> Any:
    try:
        return result.evalf(DIGITS + 3, subs=at)
    except bs.UndefinedError:
        return UNDEFINED


def holds(result: Any, at: dict[Any, Any]) -> Any:
    try:
        return sp.sympify(result.conditions).subs(at)
    except TypeError:  # a condition that divides by zero there
        return sp.false


def fault(case: Case, result: Any) -> str | None:
    """Why `result` is wrong, if it is."""
    numbers, formulas = [], []
    for at, value in case.points:
        right, got = truth(case, at, value), number(result, at)
        exceptional = right in (UNDEFINED, sp.oo)
        if (exceptional or got is UNDEFINED) and got != right:
            return f"evalf gives {got} for {right} at {at}"
        if not exceptional:
            numbers.append((got, right))
        if not result.closed_form:
            continue
        if (admitted := holds(result, at)) not in (sp.true, sp.false):
            return f"its conditions are undecided at {at}"
        if not admitted and value is None:
            return f"its conditions exclude {at}"
        if admitted and not exceptional:
            formulas.append((value_at(result.expr, at), right))
        elif admitted and value_at(result.expr, at) not in (right, sp.nan):
            return f"its conditions admit {at}, where the answer is {right}"
    if not agree(case, numbers, DIGITS):
        return f"evalf gives {numbers}"
    if not agree(case, formulas, DIGITS):
        return f"the formula {result.expr} gives {formulas}"
    if result.closed_form and (not is_closed(result.expr) or result.expr.has(sp.Float)):
        return f"calls {result.expr} a closed form"
    return None


def bloated(ours: Any, theirs: Any) -> bool:
    """Much longer than the textbook's form, or with special functions where that has none."""
    ours, theirs = sp.ImmutableMatrix([ours]), sp.ImmutableMatrix([theirs])
    size = [sum(1 for _ in sp.preorder_traversal(e)) for e in (ours, theirs)]
    special = [any(not isinstance(f, ELEMENTARY) for f in e.atoms(sp.Function)) for e in (ours, theirs)]
    return size[0] > 1.5 * size[1] + 4 or special == [True, False]


def judge(raw: Row, plain: bool) -> Row:
    kind = {None: "numeric", UNDEFINED: "refusal"}.get(raw.get("expected"), "formula")
    case, result, times = timed(first_number if kind == "numeric" else formula, raw, plain)
    if result is None:
        detail = None if kind == "refusal" else "refuses a quantity that exists"
    else:
        detail = fault(case, result)
    row: Row = {"status": "wrong" if detail else "right", "detail": (detail or "")[:300]}
    if kind == "formula" and not detail:
        if not result.closed_form or (result.expr.has(sp.Sum) and not case.expected.has(sp.Sum)):
            row["status"] = "open"
        elif bloated(result.expr, case.expected):
            row.update(status="bloated", detail=f"{result.expr}  for  {case.expected}"[:300])
    return {**row, "seconds": min(times), "first": times[0]}


def summary(raws: list[Row], rows: dict[str, Row], peers: dict[str, Row]) -> str:
    formulas = [rows[r["id"]] for r in raws if r.get("expected") not in (None, UNDEFINED)]
    numerics = [rows[r["id"]] for r in raws if "expected" not in r]
    closed = [row["seconds"] for row in formulas if row["status"] in ("right", "bloated")]
    parts = [f"{n} {status}" for status, n in Counter(r["status"] for r in rows.values()).most_common()]
    if closed:
        parts.append(
            f"closed form {len(closed)}/{len(formulas)}, "
            f"median {median(closed) * 1e3:.1f} ms, worst {max(closed):.2f} s"
        )
        parts.append(f"first call {median(row['first'] for row in formulas if 'first' in row) * 1e3:.0f} ms")
    if times := [row["seconds"] for row in numerics if row["status"] == "right"]:
        parts.append(f"numeric {len(times)}/{len(numerics)}, median {median(times):.2f} s")
    ours = {k: row["seconds"] for k, row in rows.items() if row["status"] in ("right", "bloated")}
    solved = {
        peer: {k: r["seconds"] for k, r in table.items() if r["status"] == "right" and k in ours}
        for peer, table in peers.items()
    }
    if solved:
        solved["fastest peer"] = {
            k: min(t[k] for t in solved.values() if k in t) for k in set().union(*solved.values())
        }
    parts += [f"{geometric_mean(t[k] / ours[k] for k in t):.1f}x {peer}" for peer, t in solved.items() if t]
    return "; ".join(parts)


def main() -> int:
    parser = arguments(__doc__, seconds=60)
    parser.add_argument("--plain", action="store_true", help="variables carry no SymPy assumptions")
    parser.add_argument("--against", help="the JSON file of peers.py, made on this machine")
    args = parser.parse_args()
    raws, rows = chosen(args), {}
    for raw in raws:
        row = rows[raw["id"]] = isolated(partial(judge, raw, args.plain), args.seconds)
        if row["status"] != "right":
            print(f"{row['status']:8}{raw['id']}  {row.get('detail', '')}", flush=True)
    for name in sorted(rows, key=lambda k: -rows[k].get("seconds", 0))[:5]:
        print(f"slowest {name}  {rows[name].get('seconds', 0):.3f} s")
    if args.out:
        Path(args.out).write_text(json.dumps(rows, indent=1))
    print(summary(raws, rows, json.loads(Path(args.against).read_text()) if args.against else {}))
    return any(row["status"] in ("wrong", "error", "timeout") for row in rows.values())


if __name__ == "__main__":
    sys.exit(main())
