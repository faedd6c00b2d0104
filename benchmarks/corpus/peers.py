"""Ask plain SymPy and Maxima the corpus's closed-form cases, as a capable user of each would.

Both follow the definition: integrate or sum, solve for the decision, simplify. Judging is
lenient: any root may be the answer, a branch need only be closed at the case's points, and
Maxima's questions about signs are answered from the first point, off the clock.
"""

from __future__ import annotations

import json
import re
import subprocess
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import sympy as sp
from corpus import UNDEFINED, Case, Law
from harness import Row, agree, arguments, chosen, is_closed, isolated, timed, truth, value_at
from oracle import likelihood
from sympy.printing.str import StrPrinter

MAXIMA_NAMES = {
    "Abs": "abs", "Max": "max", "Min": "min", "sign": "signum", "Heaviside": "unit_step",
    "besseli": "bessel_i", "besselk": "bessel_k", "besselj": "bessel_j", "erfinv": "inverse_erf",
    "uppergamma": "gamma_incomplete", "lowergamma": "gamma_incomplete_lower", "expint": "expintegral_e",
    "Ei": "expintegral_ei", "RisingFactorial": "pochhammer", "LambertW": "lambert_w",
}  # fmt: skip
# What a user does when the first attempt comes back unevaluated: rewrite, and try again.
PERSIST = (
    "is_open(r) := not freeof(nounify(integrate), nounify(sum), r),"
    'tidy_powers(e) := subst("^" = lambda([b,u], b^ratsimp(u)), e),'
    "persist(attempt, e) := block([r: attempt(e)],"
    " if is_open(r) then r: attempt(tidy_powers(radcan(e))),"
    ' if is_open(r) then (e: expand(e), r: if atom(e) or op(e) # "+" then attempt(e)'
    "  else map(lambda([u], attempt(tidy_powers(u))), e)), r), 0"
)


def recipe(case: Case, cas: Any) -> Any:
    """The candidates for the answer, by the definition, in the operations of `cas`."""
    model, prior, d = case.model, case.prior, case.decision
    if case.ask == "risk":
        return cas.tidy(cas.total(case.loss.subs(d, case.estimator) * model.expr, model))
    if case.ask in ("fisher_information", "jeffreys_prior"):
        params, log = [p[0] for p in case.params], sp.expand_log(sp.log(model.expr), force=True)
        smooth = not log.has(sp.Abs, sp.Piecewise, sp.sign)

        def entry(s: Any, t: Any) -> Any:
            return cas.total((-log.diff(s, t) if smooth else log.diff(s) * log.diff(t)) * model.expr, model)

        upper = {(i, j): entry(s, t) for i, s in enumerate(params) for j, t in enumerate(params) if i <= j}
        info = sp.Matrix(len(params), len(params), lambda i, j: upper[min(i, j), max(i, j)])
        return cas.tidy(sp.sqrt(info.det(method="laplace")) if case.ask == "jeffreys_prior" else info)
    if case.ask == "bayes_risk":
        return cas.tidy(cas.total(cas.total(case.loss.subs(d, case.estimator) * model.expr, model) * prior.expr, prior))
    joint = likelihood(model, prior.variables) * prior.expr
    if case.ask == "bayes_estimator":
        return cas.roots(cas.total(case.loss.diff(d) * joint, prior), d)
    evidence = cas.total(joint, prior)
    if case.ask == "marginal":
        return cas.tidy(evidence)
    if case.ask == "posterior":
        return cas.tidy(joint / evidence)
    weight = likelihood(case.future, prior.variables) if case.ask == "predictive" else case.of
    return cas.tidy(cas.total(weight * joint, prior) / evidence)


class SymPy:
    def total(self, expr: Any, law: Law) -> Any:
        for limit in reversed(law.limits):
            expr = sp.summation(expr, limit) if law.discrete else sp.integrate(expr, limit, conds="none")
        return expr

    def tidy(self, expr: Any) -> list[Any]:
        return [sp.simplify(expr)]

    def roots(self, expr: Any, d: Any) -> list[Any]:
        return [sp.simplify(root) for root in sp.solve(expr, d)]


class MaximaPrinter(StrPrinter):
    def _print_Function(self, e: Any) -> str:
        name = type(e).__name__
        return f"{MAXIMA_NAMES.get(name, name)}({self.stringify(e.args, ',')})"

    _print_LatticeOp = _print_MinMaxBase = _print_Function

    def _print_polygamma(self, e: Any) -> str:
        return f"psi[{self._print(e.args[0])}]({self._print(e.args[1])})"

    def _print_Piecewise(self, e: Any) -> str:
        text = "0"
        for value, when in reversed(e.args):
            steps = [f"unit_step({self._print(r.gts - r.lts)})" for r in sp.And.make_args(when) if r != sp.true]
            on = "*".join(steps) or "1"
            text = f"({on}*({self._print(value)})+(1-{on})*{text})"
        return text

    def _print_Symbol(self, e: Any) -> str:
        return f"v_{e.name}"

    def _print_Pi(self, e: Any) -> str:
        return "%pi"

    def _print_Exp1(self, e: Any) -> str:
        return "%e"

    def _print_Infinity(self, e: Any) -> str:
        return "inf"

    def _print_NegativeInfinity(self, e: Any) -> str:
        return "minf"


class Maxima:
    """One Maxima process. `clock` adds up the time that it spends on a derivation."""

    show = MaximaPrinter().doprint

    def __init__(self, case: Case) -> None:
        self.case, self.clock, self.count = case, 0.0, 0
        self.process = subprocess.Popen(
            ["maxima", "--very-quiet"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.ask(
            "display2d:false, linel:100000, load(simplify_sum), "
            "integrate(x^2*exp(-x^2),x,0,inf), simplify_sum(sum(1/k!,k,0,inf))"
        )
        self.ask(PERSIST)
        if any(e is not None and e.has(sp.Abs, sp.Piecewise, sp.Max, sp.Min, sp.sign) for e in self.inputs()):
            self.ask("load(abs_integrate)")
        laws = [law for law in (case.prior, case.model, case.future) if law]
        limits = [(*limit, law.discrete) for law in laws for limit in law.limits] + [(*p, False) for p in case.params]
        facts = [f"{self.show(s)}{'>' if s.is_positive else '>='}0" for s in case.names.values() if s.is_nonnegative]
        facts += [f"{self.show(v)}{'<=' if whole else '<'}{self.show(hi)}" for v, _, hi, whole in limits if hi != sp.oo]
        facts += [
            f"{self.show(v)}{'>=' if whole else '>'}{self.show(lo)}" for v, lo, _, whole in limits if lo != -sp.oo
        ]
        facts += [self.show(fact) for fact in case.assume if isinstance(fact, sp.core.relational._Inequality)]
        self.ask(",".join(["0", *(f"assume({fact})" for fact in facts)]))
        self.ask(",".join(["0", *(f"declare({self.show(s)},integer)" for s in case.names.values() if s.is_integer)]))

    def inputs(self) -> list[Any]:
        case = self.case
        joint = likelihood(case.model, case.prior.variables) * case.prior.expr if case.prior else case.model.expr
        return [joint, case.loss, case.estimator, case.of]

    def ask(self, code: str) -> str:
        self.send(f'print("=>", errcatch(({code})))$')
        while line := self.process.stdout.readline():
            if line.startswith("=>"):
                self.clock += time.perf_counter() - self.sent
                if line.split() == ["=>", "[]"]:
                    raise ArithmeticError("Maxima reported an error")
                return line[2:].strip()[1:-1]
            if line.startswith("Is "):
                self.clock += time.perf_counter() - self.sent
                self.send(self.reply(line.strip()))
            elif "incorrect syntax" in line or "Acceptable answers" in line:
                break
        raise ArithmeticError(f"Maxima stopped: {line}")

    def send(self, text: str) -> None:
        self.sent = time.perf_counter()
        print(text, file=self.process.stdin, flush=True)

    def reply(self, question: str) -> str:
        asked = re.fullmatch(r"Is (.*?) +((?:positive|negative|zero).*)\?", question)
        if not asked:
            return "no;"
        value = self.parse(asked[1]).subs(self.case.points[0][0])
        value = sp.re(value.subs(dict.fromkeys(value.free_symbols, sp.Rational(3, 7))).evalf())
        if "nonzero" in asked[2]:
            return "nonzero;"
        return "negative;" if "negative" in asked[2] and (value < 0 or "positive" not in asked[2]) else "positive;"

    def parse(self, text: str) -> Any:
        if re.search(r"'|\binf\b|\bminf\b|\bund\b|\bind\b|\bif\b", text):
            return [] if text.startswith("[") else sp.Symbol("unevaluated")
        names = {f"v_{s.name}": s for s in self.case.names.values()}
        names |= {theirs: getattr(sp, ours) for ours, theirs in MAXIMA_NAMES.items()}
        names |= {"hypergeometric": sp.hyper, "li": sp.polylog, "psi": sp.polygamma, "matrix": lambda *r: sp.Matrix(r)}
        text = re.sub(r"%f\[\d+,\d+\]", "hypergeometric", text)
        text = re.sub(r"\b(psi|li)\[(\w+)\]\(", r"\1(\2,", text)
        for theirs, ours in {"%pi": "pi", "%e": "E", "%i": "I", "%gamma": "EulerGamma"}.items():
            text = text.replace(theirs, ours)
        return sp.sympify(text, locals=names)

    def total(self, expr: Any, law: Law) -> Any:
        code = self.show(expr)
        for limit in reversed(law.limits):
            over = ",".join(map(self.show, limit))
            step = f"simplify_sum(apply(sum,[f,{over}]))" if law.discrete else f"integrate(f,{over})"
            code = f"persist(lambda([f],{step}),{code})"
        self.count += 1
        self.ask(f"v_total{self.count}: {code}, 0")
        return sp.Symbol(f"total{self.count}")

    def tidy(self, expr: Any) -> list[Any]:
        if isinstance(expr, sp.MatrixBase):
            return [expr.applyfunc(lambda e: self.tidy(e)[0])]
        return [self.parse(self.ask(f"factor({self.show(expr)})"))]

    def roots(self, expr: Any, d: Any) -> list[Any]:
        return list(self.parse(self.ask(f"factor(map(rhs, solve(radcan({self.show(expr)}), {self.show(d)})))")))


def verdict(case: Case, candidates: list[Any], seconds: float) -> Row:
    points = [(at, truth(case, at, value)) for at, value in case.points]
    points = [(at, right) for at, right in points if right not in (UNDEFINED, sp.oo)][
        : 3 if case.ask == "jeffreys_prior" else 2
    ]
    closed = [c for c in candidates if all(is_closed(c.subs(at)) and not c.subs(at).free_symbols for at, _ in points)]
    right = any(agree(case, [(value_at(c, at), want) for at, want in points], digits=10) for c in closed)
    return {"status": "right" if right else "wrong" if closed else "open", "seconds": seconds}


def ask_sympy(raw: Row) -> Row:
    case, candidates, times = timed(lambda case: recipe(case, SymPy()), raw)
    return verdict(case, candidates, min(times))


def ask_maxima(raw: Row) -> Row:
    case, best = Case(raw), float("inf")
    cas = Maxima(case)
    for _ in range(3):
        cas.clock = 0
        candidates = recipe(case, cas)
        best = min(best, cas.clock)
        if best > 1:
            break
    return verdict(case, candidates, best)


def main() -> None:
    parser = arguments(__doc__, seconds=10)
    parser.add_argument("--peers", default="sympy,maxima")
    args = parser.parse_args()
    raws = [raw for raw in chosen(args) if raw.get("expected") not in (None, UNDEFINED)]
    t, a = sp.symbols("t a", positive=True)
    sp.simplify(sp.integrate(t**a * sp.exp(-t), (t, 0, sp.oo)))  # builds SymPy's tables off the clock
    tables = {}
    for peer in args.peers.split(","):
        ask = {"sympy": ask_sympy, "maxima": ask_maxima}[peer]
        tables[peer] = {raw["id"]: isolated(partial(ask, raw), args.seconds) for raw in raws}
        print(peer, dict(Counter(row["status"] for row in tables[peer].values())), flush=True)
    if args.out:
        Path(args.out).write_text(json.dumps(tables, indent=1))


if __name__ == "__main__":
    main()
