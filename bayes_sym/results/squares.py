"""Quadratic exponents and sums of squares, laid out as a book does when it completes the square."""

from __future__ import annotations

from collections import defaultdict
from itertools import product
from typing import Any, NamedTuple

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.expr import ZERO, E, Expr
from bayes_sym.algebra.powers import exp
from bayes_sym.algebra.tidy import textbook
from bayes_sym.engine.problem import Problem

PLAIN_CENTRE = 3  # nodes; about such a centre the square needs no step of its own


class Square(NamedTuple):
    """A Gaussian `integral`, which is the problem times `scale`; and the `identity` that completes its square."""

    integral: sp.Expr
    scale: Expr
    identity: tuple[sp.Expr, sp.Expr] | None


def _held(kind: Any, *parts: sp.Expr) -> sp.Expr:
    return kind(*(part for part in parts if part is not kind.identity), evaluate=False)


def completed(problem: Problem) -> Square | None:
    """None unless the body has the exponential of a quadratic with a linear term."""
    from bayes_sym.notation.trees import rebuild, size

    t, exponent = problem.variable, problem.body.factors.get(E, ZERO)
    found = polynomial.coefficients(exponent, t, 2)
    if not found or len(found) < 3 or found[1] is ZERO or not facts.is_negative(found[2]):
        return None
    constant, slope, precision = found[0], found[1], -2 * found[2]
    height = slope * slope / (2 * precision)
    variable, centre = textbook(t.expr), textbook(slope / precision)
    square = sp.Pow(_held(sp.Add, variable, *sp.Add.make_args(-centre)), 2, evaluate=False)
    halved = [-sp.S.Half, textbook(precision)] if precision.coefficient % 2 else [textbook(-precision / 2)]
    square = _held(sp.Mul, *halved, square)
    integral = textbook(problem.expr)
    if not isinstance(integral, sp.Integral):
        return None
    body = _held(sp.Mul, textbook(problem.body.without(E)), sp.exp(square, evaluate=False))
    powers = _quadratic(variable, textbook(precision), textbook(slope))
    identity = (powers, _held(sp.Add, square, textbook(height))) if size(centre) > PLAIN_CENTRE else None
    return Square(rebuild(integral, [body, *integral.args[1:]]), exp(-constant - height), identity)


def _quadratic(t: sp.Expr, precision: sp.Expr, slope: sp.Expr, *constants: sp.Expr) -> sp.Expr:
    return _held(sp.Add, _held(sp.Mul, -sp.S.Half, precision, t**2), _held(sp.Mul, slope, t), *constants)


def in_powers(side: Any, t: sp.Expr) -> Any:
    """The formula with each exponent such as t (b - a t/2) multiplied out, so that its coefficients can be read."""
    from bayes_sym.notation.trees import replace

    for power in side.atoms(sp.exp) if isinstance(side, sp.Expr) else ():
        nested = (m for m in power.exp.atoms(sp.Mul) if t in m.args)
        if any(factor.is_Add and factor.has(t) for m in nested for factor in m.args):
            if (terms := _by_degree(power.exp, t)) and {1, 2} <= terms.keys() <= {0, 1, 2}:
                exponent = _quadratic(t, sp.Add(*(-2 * c for c in terms[2])), sp.Add(*terms[1]), *terms.get(0, ()))
                side = replace(side, power, sp.exp(exponent, evaluate=False))
    return side


def _by_degree(node: sp.Expr, t: sp.Expr) -> dict[int, list[sp.Expr]] | None:
    """The terms of each coefficient of a polynomial that has no power of a sum."""
    if not node.has(t):
        return {0: list(sp.Add.make_args(node))}
    if node in (t, t**2):
        return {1 if node == t else 2: [sp.S.One]}
    parts = [part for arg in node.args if (part := _by_degree(arg, t))] if node.is_Add or node.is_Mul else []
    if not parts or len(parts) < len(node.args):
        return None
    terms, found = [[(k, c) for k, each in part.items() for c in each] for part in parts], defaultdict(list)
    for chosen in product(*terms) if node.is_Mul else ([term] for each in terms for term in each):
        found[sum(k for k, _ in chosen)].append(sp.Mul(*(c for _, c in chosen)))
    return found


def _centres(side: Any) -> dict[sp.Sum, tuple[sp.Expr, sp.Expr]]:
    """Each Σ(x_i - c)² of a formula, with its Σx_i and its c."""
    found = {}
    for node in side.atoms(sp.Sum) if isinstance(side, sp.Expr) else ():
        base, power = node.function.as_base_exp()
        if power == 2 and base.is_Add and len(node.limits) == 1 and node.limits[0][1] == 1:
            rest, entry = base.as_independent(node.limits[0][0], as_Add=True)
            if entry.is_Indexed and rest:
                found[node] = sp.Sum(entry, *node.limits), -rest
    return found


def about_the_mean(earlier: Any, later: Any) -> tuple[sp.Expr, sp.Expr] | None:
    """Σ(x - c)² = n (x̄ - c)² + Σ(x - x̄)², if the earlier formula has its left side and the later its last term."""
    for (old, (total, centre)), (new, (same, mean)) in product(_centres(earlier).items(), _centres(later).items()):
        size = total.limits[0][2]
        if total == same and not centre.has(sp.Sum) and (mean * size).dummy_eq(total):
            return old, size * (total / size - centre) ** 2 + new
    return None
