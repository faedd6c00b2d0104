"""Check each case's closed form against brute-force quadrature of its definition.

Usage: python oracle.py FILE_OR_FOLDER... [--only ID,ID]
It never imports bayes_sym. Points that carry their own `value` are not recomputed.
"""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Callable
from typing import Any

import mpmath as mp
import sympy as sp
from corpus import Case, Law, read

Point = dict[sp.Symbol, sp.Expr]
SPECIAL = {"RisingFactorial": mp.rf, "FallingFactorial": mp.ff, "Max": max, "Min": min, "binomial": mp.binomial}
SPECIAL["betainc_regularized"] = lambda a, b, lo, hi: mp.betainc(a, b, lo, hi, regularized=True)


def compiled(expr: sp.Expr, variables: list[sp.Symbol]) -> Callable[..., Any]:
    return sp.lambdify(variables, expr, [SPECIAL, "mpmath"], dummify=True)


def kinks(expr: sp.Expr, var: sp.Symbol) -> list[sp.Expr]:
    """Where `expr` may stop being smooth in `var`."""
    zeros = [a.args[0] for a in expr.atoms(sp.Abs, sp.sign, sp.Heaviside)]
    zeros += [r.lhs - r.rhs for r in expr.atoms(sp.core.relational.Relational)]
    zeros += [m.args[0] - m.args[1] for m in expr.atoms(sp.Max, sp.Min)]
    real = sp.Dummy(real=True)
    smooth = [z for z in zeros if z.has(var) and not z.has(sp.Abs)]
    smooth += [z.replace(sp.Abs, lambda a, s=s: s * a) for z in zeros if z.has(sp.Abs) for s in (1, -1)]
    return [root for z in smooth for root in sp.solve(z.subs(var, real), real)]


def series(term: Callable[[Any], Any], lo: Any, hi: Any) -> Any:
    if lo == -mp.inf:
        return series(term, 0, hi) + series(lambda k: term(-k), 1, mp.inf)
    if hi != mp.inf:
        return mp.fsum(term(mp.mpf(k)) for k in range(int(mp.ceil(lo)), int(mp.floor(hi)) + 1))
    head = [term(mp.mpf(k)) for k in range(int(lo), int(lo) + 300)]
    if abs(head[-1]) <= mp.eps * max(map(abs, head)):
        return mp.fsum(head)
    return mp.fsum(head) + mp.sumem(term, [int(lo) + 300, mp.inf])


def total(expr: sp.Expr, axes: list[tuple[Any, Any, Any, bool]]) -> Any:
    """Integrate or sum `expr` over `axes`, outermost first."""
    variables = [axis[0] for axis in axes]
    body = compiled(expr, variables)
    ends = [compiled(sp.Tuple(lo, hi), variables[:i]) for i, (_, lo, hi, _) in enumerate(axes)]
    cuts = [
        compiled(sp.Tuple(0, *(k for k in kinks(expr, v) if k.free_symbols <= set(variables[:i]))), variables[:i])
        for i, v in enumerate(variables)
    ]

    def go(fixed: tuple[Any, ...]) -> Any:
        i = len(fixed)
        if i == len(axes):
            try:
                value = body(*fixed)
            except (ZeroDivisionError, OverflowError):
                return 0  # a node rounded onto an integrable singularity
            return value if mp.isfinite(value) else 0
        lo, hi = map(mp.mpf, ends[i](*fixed))
        if axes[i][3]:
            return series(lambda k: go((*fixed, k)), lo, hi)
        grid = [-8, -1, 1, 8] if len(axes) == 1 and mp.isinf(hi - lo) else []
        inner = sorted({c for c in [*cuts[i](*fixed), *grid] if mp.im(c) == 0 and lo < c < hi})
        return mp.quad(lambda v: go((*fixed, v)), [lo, *inner, hi]) if lo < hi else 0

    return go(())


def axes_of(law: Law, at: Point) -> list[tuple[Any, Any, Any, bool]]:
    return [(v, lo.subs(at), hi.subs(at), law.discrete) for v, lo, hi in law.limits]


def likelihood(law: Law, unknown: list[sp.Symbol]) -> sp.Expr:
    """The law's function, zero where a support that depends on `unknown` excludes the data."""
    inside = [v >= lo for v, lo, _ in law.limits if lo.has(*unknown)]
    inside += [v <= hi for v, _, hi in law.limits if hi.has(*unknown)]
    return sp.Piecewise((law.expr, sp.And(*inside)), (0, True))


def by_definition(case: Case, at: Point, claimed: Any) -> Any:
    """The asked quantity at `at`. `claimed` only seeds the search for a minimiser."""
    model, prior, d = case.model, case.prior, case.decision
    if case.ask == "risk":
        return total((case.loss.subs(d, case.estimator) * model.expr).subs(at), axes_of(model, at))
    if case.ask in ("fisher_information", "jeffreys_prior"):
        score = [sp.diff(model.expr, p[0]) / model.expr for p in case.params]
        entry = sp.cacheit(lambda product: total((product * model.expr).subs(at), axes_of(model, at)))
        info = mp.matrix([[entry(s * t) for t in score] for s in score])
        return mp.sqrt(mp.det(info)) if case.ask == "jeffreys_prior" else info
    fixed = {k: v for k, v in at.items() if k not in prior.variables}
    if case.ask == "bayes_risk":
        integrand = case.loss.subs(d, case.estimator) * model.expr * prior.expr
        return total(integrand.subs(fixed), axes_of(prior, fixed) + axes_of(model, fixed))
    joint = (likelihood(model, prior.variables) * prior.expr).subs(fixed)

    def against(g: Any) -> Any:
        return total(sp.sympify(g).subs(fixed) * joint, axes_of(prior, fixed))

    if case.ask == "marginal":
        return against(1)
    if case.ask == "posterior":
        return number(joint.subs(at)) / against(1)
    if case.ask == "predictive":
        return against(likelihood(case.future, prior.variables)) / against(1)
    if case.ask == "posterior_expectation":
        return against(case.of) / against(1)
    step = mp.mpf(10) ** -(mp.mp.dps // 4) * max(abs(claimed), 0.01)
    left, mid, right = (against(case.loss.subs(d, sp.Float(claimed + k * step, mp.mp.dps))) for k in (-1, 0, 1))
    if not mid < min(left, right):
        return mp.nan
    return claimed - step * (right - left) / (2 * (left - 2 * mid + right))


def number(expr: Any) -> Any:
    if isinstance(expr, sp.MatrixBase):
        return mp.matrix([[number(e) for e in row] for row in expr.tolist()])
    return mp.mpmathify(sp.N(expr.doit(), mp.mp.dps + 5, chop=False)._to_mpmath(mp.mp.prec))


def worst_error(case: Case) -> Any:
    laws = {"bayes_risk": [case.model, case.prior]}.get(case.ask, [case.prior or case.model])
    mp.mp.dps = 40 if sum(len(law.limits) for law in laws) == 1 else 16
    pairs = []
    for at, value in case.points:
        if value is None:
            claimed = number(case.expected.subs(at))
            pairs.append(
                (
                    mp.matrix([claimed]) if not isinstance(claimed, mp.matrix) else claimed,
                    by_definition(case, at, claimed),
                )
            )
    pairs = [(c, t if isinstance(t, mp.matrix) else mp.matrix([t])) for c, t in pairs]
    scale = pairs[0][1][0] / pairs[0][0][0] if case.ask == "jeffreys_prior" else 1
    errors = [mp.norm(c * scale - t) / (mp.norm(t) or 1) for c, t in pairs]
    return mp.inf if any(map(mp.isnan, errors)) else max(errors)


def expire(*_: object) -> None:
    raise TimeoutError("no answer in 60 s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--only", default="")
    args = parser.parse_args()
    signal.signal(signal.SIGALRM, expire)
    passed = failed = 0
    for raw in read(args.paths):
        if args.only and raw["id"] not in args.only.split(","):
            continue
        signal.alarm(60)
        try:
            case = Case(raw)
            if case.expected is None or all(value for _, value in case.points):
                continue
            error = worst_error(case)
            good, detail = error < (1e-12 if mp.mp.dps > 16 else 1e-6), f"relative error {mp.nstr(error, 3)}"
        except Exception as problem:
            good, detail = False, repr(problem)[:200]
        finally:
            signal.alarm(0)
        passed, failed = passed + good, failed + (not good)
        if not good:
            print(f"{raw['id']}: {detail}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
