"""From the normal form to SymPy, as it stands. `tidy` chooses a better form first."""

from __future__ import annotations

from functools import cmp_to_key

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.domains import is_surely_real
from bayes_sym.algebra.expr import (
    INEXACT,
    ONE,
    ZERO,
    Base,
    Call,
    E,
    Expr,
    Oriented,
    Prime,
    Sum,
    Symbol,
    monomial,
    stays_a_power,
)
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.piecewise import Choice, condition_of
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, flipped
from bayes_sym.sealing import cases, comparable

_RELATIONS = {POSITIVE: sp.Gt, NONNEGATIVE: sp.Ge, NEGATIVE: sp.Lt, NONPOSITIVE: sp.Le, NIL: sp.Eq, NONZERO: sp.Ne}
_sympy_order = cmp_to_key(sp.Basic.compare)


def _joined(kind: type, args: list[sp.Expr]) -> sp.Expr:
    """A sum or product of unlike parts, in SymPy's own order, without the cost of its search for like ones."""
    flat = [part for arg in args for part in (arg.args if arg.func is kind else (arg,))]
    numbers = [part for part in flat if part.is_Number]
    others = sorted((part for part in flat if not part.is_Number), key=_sympy_order)
    constant = numbers[0] if len(numbers) == 1 else kind(*numbers)
    if constant is kind.identity:  # type: ignore[attr-defined]
        return kind(*others, evaluate=False)
    if kind is sp.Mul and len(others) == 1 and others[0].is_Add:
        return _joined(sp.Add, [_joined(sp.Mul, [constant, term]) for term in others[0].args])
    return kind(constant, *others, evaluate=False)


class Writer:
    """Writes expressions, each once. An `exact` writer gives a float's exact value instead of a decimal."""

    def __init__(self, exact: bool = False) -> None:
        self.exact = exact
        self.written: dict[Expr | Base, sp.Expr] = {}

    def __call__(self, expr: Expr) -> sp.Expr:
        if expr not in self.written and self.exact and (mixed := _sum_beside_a_tower(expr)):
            tower = monomial(1, {E: expr.factors[E]})
            terms = _joined(sp.Add, [self(tower * term) for term in mixed.terms])
            self.written[expr] = _joined(sp.Mul, [self(expr.without(E, mixed)), terms])
        if expr not in self.written:
            coefficient = expr.coefficient
            first = sp.Integer(coefficient) if isinstance(coefficient, int) else sp.Rational(coefficient)
            factors = [self._power(base, exponent) for base, exponent in expr.factors.items()]
            alone = len(factors) == 1 and coefficient == 1
            self.written[expr] = factors[0] if alone else _joined(sp.Mul, [first, *factors]) if factors else first
        return self.written[expr]

    def _power(self, base: Base, exponent: Expr) -> sp.Expr:
        if base is E:
            return sp.exp(self(exponent), evaluate=exponent.number is not None)
        if base not in self.written:
            self.written[base] = self._base(base)
        value = self.written[base]
        if exponent is ONE:
            return value
        size = base.value if isinstance(base, Prime) else 1
        is_small = not exponent.free and not stays_a_power(size, exponent.coefficient)
        is_root = isinstance(base, Prime) and base.value > 0 and 0 < (exponent.number or 0) < 1  # factored already
        return sp.Pow(value, self(exponent), evaluate=bool(value.is_Number) and is_small and not is_root)

    def _base(self, base: Base) -> sp.Expr:
        if isinstance(base, Compound):
            return base.write(self)
        if isinstance(base, Symbol):
            return sp.S.One if base is INEXACT and self.exact else base.source
        if isinstance(base, Prime):
            return sp.Integer(base.value)
        if isinstance(base, Sum):
            return _joined(sp.Add, [self(term) for term in base.terms])
        if isinstance(base, Oriented):
            return sp.Abs(self(base.inner.expr), evaluate=False) if base.absolute else self(-base.inner.expr)
        assert isinstance(base, Call)
        return self._call(base)

    def _call(self, call: Call) -> sp.Expr:
        head = call.head
        if isinstance(head, Choice):
            return self._piecewise(call)
        if hasattr(head, "write"):
            return head.write(call, self)
        args = [self(arg) for arg in call.args]
        if head in (sp.Add, sp.Mul):
            return _joined(head, args)
        if (head is sp.zeta and call.args[1] is ONE) or (head is sp.LambertW and call.args[1] is ZERO):
            args.pop()
        if head is sp.uppergamma and call.args[0] is ZERO:
            head, args[0] = sp.expint, sp.S.One
        has_decimal = not self.exact and any(arg.is_Float for arg in args)
        lazy = isinstance(head, type) and head not in (sp.betainc, sp.betainc_regularized) and not has_decimal
        return comparable(head(*args, evaluate=False)) if lazy else head(*args)

    def _piecewise(self, choice: Call) -> sp.Expr:
        pairs: list[tuple[sp.Expr, sp.Basic]] = []

        def visit(value: Expr, path: list[Condition]) -> None:
            call = value.base
            if isinstance(call, Call) and isinstance(call.head, Choice):
                test = condition_of(call)
                visit(call.args[1], [*(outer for outer in path if not _implies(test, outer)), test])
                visit(call.args[2], path)
            else:
                tests = list(map(self.condition, path))
                pairs.append((self(value), tests[0] if len(tests) == 1 else sp.And(*tests)))

        visit(choice.expr, [])
        while len(pairs) > 1 and pairs[-2][0] == pairs[-1][0]:
            del pairs[-2]
        return cases(*pairs) if len(pairs) > 1 else pairs[0][0]

    def condition(self, condition: Condition) -> sp.Basic:
        expr, signs = condition
        if expr.number is not None:
            return sp.true if signs & (POSITIVE if expr.number > 0 else NEGATIVE if expr.number else NIL) else sp.false
        if getattr(getattr(expr.base, "head", None), "is_tag", False):
            return sp.true
        if statement := getattr(getattr(expr.base, "head", None), "statement", None):
            if (said := statement(condition, self)) is not None:
                return said
        if isinstance(call := expr.base, Call) and isinstance(call.head, Choice):
            test = condition_of(call)
            then, otherwise = (self.condition(Condition(value, signs)) for value in call.args[1:])
            if sp.true in (then, otherwise):
                return sp.Or(self.condition(test), otherwise) if then is sp.true else sp.Or(self.condition(~test), then)
            return sp.Or(sp.And(self.condition(test), then), sp.And(self.condition(~test), otherwise))
        terms = polynomial.terms(expr) if isinstance(expr.unit.base, Sum) else [expr]
        unit = {POSITIVE: ONE, NEGATIVE: -ONE}.get(signs)
        if len(terms) > 2 and unit in terms and facts.is_integer(expr):  # k + 1 > n is k ≥ n
            terms, signs = [term for term in terms if term is not unit], signs | NIL
        left, right = (add(abs_term(t) for t in terms if (t.coefficient > 0) == side) for side in (True, False))
        if not left.free or (right.free and len(left.key) < len(right.key) and len(right.free) > len(left.free)):
            left, right, signs = right, left, flipped(signs)
        if right.number is not None and len(polynomial.parts(left)) == 1:
            left, right = left.unit, right / left.coefficient
        return _RELATIONS[signs](self(left), self(right), evaluate=False)


def _sum_beside_a_tower(expr: Expr) -> Sum | None:
    """The sum in exp(-eᵗ) (1 + exp(eᵗ)). A number needs the factor inside it, since each overflows alone."""
    if not _is_tower(expr):
        return None
    sums = (base for base, power in expr.factors.items() if isinstance(base, Sum) and power is ONE)
    return next((base for base in sums if any(map(_is_tower, base.terms))), None)


def _is_tower(expr: Expr) -> bool:
    exponent = expr.factors.get(E)
    return exponent is not None and any(term.factors.get(E, ZERO).free for term in polynomial.terms(exponent))


def _implies(inner: Condition, outer: Condition) -> bool:
    """Whether a test makes an outer one needless. It must not rest on that one to be real."""
    with facts.under(facts.NO_FACTS):
        if not is_surely_real(inner.expr):
            return False
    with facts.under(facts.NO_FACTS.given(inner)):
        return inner.expr.free == outer.expr.free and bool(facts.decide(outer))


def abs_term(term: Expr) -> Expr:
    return -term if term.coefficient < 0 else term


def to_sympy(expr: Expr) -> sp.Expr:
    """The exact SymPy expression."""
    return Writer(exact=True)(expr)
