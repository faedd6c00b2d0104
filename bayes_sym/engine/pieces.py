"""Cut one variable's region into ranges on each of which the body is smooth."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.asymptotics import Place, UnknownOrderError, limit
from bayes_sym.algebra.calculus import NoDerivativeError, derivative
from bayes_sym.algebra.expr import ONE, ZERO, Call, Expr, Oriented, PoleError, Symbol, dummy, monomial, number
from bayes_sym.algebra.facts import Condition, Facts, positive
from bayes_sym.algebra.functions import ceiling, floor
from bayes_sym.algebra.piecewise import Choice, floors, kinks, maximum, minimum, tests
from bayes_sym.algebra.powers import NotRealError, sqrt
from bayes_sym.algebra.shifts import gamma_factors
from bayes_sym.algebra.signs import NEGATIVE, NIL, NONNEGATIVE, NONZERO, POSITIVE, flipped
from bayes_sym.algebra.smoothness import divisors, is_rarely_zero
from bayes_sym.algebra.solving import UnsolvedError, solve
from bayes_sym.algebra.substitution import refine, refine_given, substitute
from bayes_sym.engine import trace
from bayes_sym.engine.branching import Failure, each_of, raise_failure
from bayes_sym.engine.problem import Problem
from bayes_sym.engine.regions import Axis, end_of
from bayes_sym.engine.trace import NoRuleError, holds

MOST_CUTS = 14
MOST_KINKED_TERMS = 6


@dataclass(frozen=True)
class Piece:
    """Part of a region: the ends found so far. `outside` are the facts that do not mention the variable."""

    axis: Axis
    outside: Facts
    finish: Callable[[Problem], Expr]
    lows: tuple[Expr, ...] = ()
    highs: tuple[Expr, ...] = ()
    cuts: int = 0

    def total(self, body: Expr, pending: Sequence[Condition]) -> Expr:
        """The sum of `finish` over the smooth ranges of this piece in which the pending conditions hold."""
        if not pending:
            return self._cut_body(refine(body))
        simple = [c for c in pending if polynomial.linear(c.expr, self.axis.variable)]
        first = (simple or pending)[0]
        return self._impose(first, body, [c for c in pending if c is not first])

    def _either(self, body: Expr, rest: Sequence[Condition], *alternatives: Sequence[Condition]) -> Expr:
        if self.cuts > MOST_CUTS:
            raise NoRuleError
        deeper = replace(self, cuts=self.cuts + 1)
        pieces = [partial(deeper._in_order, body, alternative, rest) for alternative in alternatives]
        return add(each_of(pieces, body))

    def _in_order(self, body: Expr, first: Sequence[Condition], rest: Sequence[Condition]) -> Expr:
        return self._impose(first[0], body, [*first[1:], *rest]) if first else self.total(body, rest)

    def _impose(self, condition: Condition, body: Expr, rest: Sequence[Condition]) -> Expr:
        variable = self.axis.variable
        if not self.axis.discrete and variable in condition.expr.free and not kinks(condition.expr):
            if steps := floors(condition.expr, variable):
                inside = refine_given(body, condition)
                return self._either(inside, rest, *_without_floor(condition, steps[-1], variable))
            if is_rarely_zero(condition.expr, [variable]):
                if condition.signs in (NIL, NONZERO):
                    with facts.assuming(condition):
                        return ZERO if condition.signs == NIL else self.total(body, rest)
                condition = Condition(condition.expr, condition.signs & NONZERO)
        condition = Condition(refine(condition.expr), condition.signs)
        expr, signs = facts.current().reduced(condition)
        if variable not in expr.free:
            return self.total(body, rest) if holds(Condition(expr, signs)) else ZERO
        line = polynomial.linear(expr, variable)
        if line is None and (known := facts.decide(condition)) is not None:
            return self.total(body, rest) if known else ZERO
        if signs == NONZERO and not kinks(expr):
            return self._either(body, rest, [Condition(expr, POSITIVE)], [Condition(expr, NEGATIVE)])
        if line is not None:
            return self._impose_line(condition, line, signs, body, rest)
        if (test := self._test_in(expr)) is not None:
            return self._either(body, rest, [test, condition], [~test, condition])
        return self._either(refine_given(body, condition), rest, *self._linearised(expr, signs))

    def _impose_line(
        self, condition: Condition, line: tuple[Expr, Expr], signs: int, body: Expr, rest: Sequence[Condition]
    ) -> Expr:
        if not holds(positive(line[1])):
            if not holds(positive(-line[1])):
                return self.total(body, rest) if holds(Condition(line[0], signs)) else ZERO
            signs = flipped(signs)
        root = -line[0] / line[1]
        lows = () if signs & NEGATIVE else (end_of(self.axis, root, signs | POSITIVE),)
        highs = () if signs & POSITIVE else (end_of(self.axis, root, signs | NEGATIVE),)
        gaps = [high - low for low in lows for high in (*self.highs, *highs)]
        gaps += [high - low for high in highs for low in self.lows]
        with facts.under(self.outside.given(*trace.current().requirements)):
            if any(facts.decide(self.axis.beyond(gap)) is False for gap in gaps):
                return ZERO
            if not all(holds(self.axis.beyond(gap)) for gap in gaps):
                return ZERO
        narrower = replace(self, lows=self.lows + lows, highs=self.highs + highs)
        with facts.assuming(condition, *self.axis.within(next(iter(lows), None), next(iter(highs), None))):
            return narrower.total(body, rest)

    def _test_in(self, expr: Expr) -> Condition | None:
        """The first undecided test on which the form of `expr` in the variable depends."""
        found = kinks(expr)
        inside = {base for outer in found for base in _only_in_branches(outer)} if len(found) > 1 else set()
        for kink in found:
            if kink not in inside and (self.axis.variable in kink.free or polynomial.calls_in(kink.expr, Failure)):
                if undecided := [test for test in tests(kink) if facts.decide(test) is None]:
                    return undecided[0]
        return None

    def _linearised(self, expr: Expr, signs: int) -> list[list[Condition]]:
        """Simpler conditions, as alternatives, that say that `expr` has one of these signs."""
        t, variable = self.axis.variable.expr, self.axis.variable
        [(base, exponent), *others] = expr.factors.items()
        if others or exponent is not ONE:
            if exponent.integer is None and facts.is_integer(exponent) and facts.base_sign(base) & NEGATIVE:
                raise NoRuleError  # the sign depends on whether the power is even
            rest = expr / monomial(1, {base: exponent})
            odd = exponent.integer is not None and exponent.integer % 2
            inner = (base.inner if isinstance(base, Oriented) else base).expr
            found = [[positive(inner), Condition(rest, signs)]]
            found += [[positive(-inner), Condition(rest, flipped(signs) if odd else signs)]]
            return found + [[facts.zero(inner)]] * bool(signs & NIL)
        if (found_ := polynomial.coefficients(expr, variable, 2)) is not None:
            c0, c1, c2 = found_
            signs = signs if holds(positive(trace.generic(c2))) else flipped(signs)
            if not holds(facts.nonnegative(c1 * c1 - 4 * c0 * c2)):
                return [[]] * bool(signs & POSITIVE)
            centre, reach = -c1 / (2 * c2), sqrt((c1 * c1 - 4 * c0 * c2) / (4 * c2 * c2))
            edge = NIL if signs & NIL else 0
            outside = [
                [Condition(t - centre - reach, POSITIVE | edge)],
                [Condition(t - centre + reach, NEGATIVE | edge)],
            ]
            if signs == NIL or (self.axis.discrete and edge and not facts.is_positive(reach)):
                raise NoRuleError
            between = [Condition(t - centre + reach, POSITIVE | edge), Condition(t - centre - reach, NEGATIVE | edge)]
            return outside if signs & POSITIVE else [between]
        return [[self._by_monotony(expr, signs)]]

    def _by_monotony(self, expr: Expr, signs: int) -> Condition:
        variable = self.axis.variable
        try:
            # The root is a threshold only if the function is monotone all the way to it.
            with facts.under(self.outside):
                roots = solve(expr, variable)
            if len(roots) != 1:
                roots = solve(expr, variable)
            if len(roots) != 1 or not all(map(holds, roots[0].conditions)):
                raise NoRuleError
            with facts.under(self.outside):
                slope = substitute(derivative(expr, variable), {variable: roots[0].value})
            for pole in divisors(expr, variable):
                with facts.under(self.outside):
                    at_root = substitute(pole, {variable: roots[0].value})
                if (side := facts.sign(pole)) not in (POSITIVE, NEGATIVE) or not holds(Condition(at_root, side)):
                    raise NoRuleError
        except (UnsolvedError, NoDerivativeError, PoleError, NotRealError):
            raise NoRuleError from None
        if any(power.coefficient < 0 and not facts.decide(facts.nonzero(b.expr)) for b, power in expr.factors.items()):
            raise NoRuleError
        rises = holds(positive(slope))
        if not rises and not holds(positive(-slope)):
            raise NoRuleError
        return Condition(variable.expr - roots[0].value, signs if rises else flipped(signs))

    def _cut_body(self, body: Expr) -> Expr:
        if body is ZERO:
            return ZERO
        if (test := self._test_in(body)) is not None:
            return self._term_by_term(body) or self._either(body, [], [test], [~test])
        raise_failure(body)
        if not self.axis.discrete and (value := self._step_by_step(body)) is not None:
            return value
        if self.axis.discrete and (start := self._vanishing_start(body)) is not None:
            return self._either(body, [], [start])
        if self.axis.discrete and (value := self._with_zero_log_zero(body)) is not None:
            return value
        with facts.under(self.outside):
            trace.relearn()
            problem = Problem(body, self.axis.variable, self._end(body, 1), self._end(body, -1), self.axis.discrete)
            return self.finish(problem)

    def _step_by_step(self, body: Expr) -> Expr | None:
        """An integral with the floor of a line, if that jumps only a few times in the range."""
        variable = self.axis.variable
        for step in floors(body, variable) if self.lows and self.highs else ():
            if line := polynomial.linear(step.args[0], variable):
                with facts.under(self.outside):
                    ends = [(line[0] + line[1] * end).number for end in (maximum(*self.lows), minimum(*self.highs))]
                if ends[0] is not None and ends[1] is not None:
                    least, most = sorted((ends[0], ends[1]))
                    if most <= (level := least // 1) + 1:
                        return self._cut_body(substitute(body, {step: level}))
                    if most <= least + MOST_KINKED_TERMS:
                        passed = facts.nonnegative(step.args[0] - level - 1)
                        return self._either(body, [], [~passed], [passed])
        return None

    def _term_by_term(self, body: Expr) -> Expr | None:
        """A short sum is simpler written out than cut at its kinks."""
        if not (self.axis.discrete and self.lows and self.highs) or polynomial.calls_in(body, Failure):
            return None
        lo, hi = maximum(*self.lows).integer, minimum(*self.highs).integer
        if lo is None or hi is None or hi - lo >= MOST_KINKED_TERMS:
            return None
        with facts.under(self.outside), suppress(PoleError, NotRealError):
            trace.relearn()
            value = add([substitute(body, {self.axis.variable: k}) for k in range(lo, hi + 1)])
            trace.note(
                "Add the terms", "Add the terms", Problem(body, self.axis.variable, number(lo), number(hi), True), value
            )
            return value
        return None

    def _with_zero_log_zero(self, body: Expr) -> Expr | None:
        """A sum whose first or last term holds 0 log 0, which is 0."""
        variable = self.axis.variable
        logs = [call for call in polynomial.calls_in(body, sp.log) if variable in call.free]
        for side in (1, -1) if logs else ():
            if (end := self._end(body, side)) is None:
                continue
            with suppress(PoleError, NotRealError, UnknownOrderError), facts.under(self.outside):
                if all(substitute(call.args[0], {variable: end}) is not ZERO for call in logs):
                    continue
                substitute(substitute(body, dict.fromkeys(logs, dummy("l").expr)), {variable: end})  # no other pole
                levels = {step: substitute(step.expr, {variable: end}) for step in floors(body, variable)}
                if (term := limit(substitute(body, levels), variable, Place(end, side))) is not None:
                    break
        else:
            return None
        return term + self._either(body, [], [positive((variable.expr - end) * side)])

    def _vanishing_start(self, body: Expr) -> Condition | None:
        """Where a reciprocal factorial stops being zero."""
        powers = gamma_factors(body)
        if not all(facts.is_positive(base.args[0]) for base, power in powers.items() if power > 0):
            return None
        for base, power in powers.items():
            z = base.args[0]
            line = polynomial.linear(z, self.axis.variable)
            if power < 0 and line and facts.is_positive(line[1]) and facts.is_integer(z) and not facts.is_positive(z):
                return positive(z)
        return None

    def _end(self, body: Expr, side: int) -> Expr | None:
        ends = self.lows if side > 0 else self.highs
        if not ends:
            return None
        end = maximum(*ends) if side > 0 else minimum(*ends)
        if isinstance(end.base, Call) and end not in ends and end.base.head in (sp.Max, sp.Min):
            # A rule must know whether an end is the root of a factor; a sum, at which term it starts.
            kernel = Problem(body, self.axis.variable, None, None).kernel
            if self.axis.discrete or any(line.root in ends and not line.is_polynomial for line in kernel.lines):
                holds(Condition(end.base.args[0] - end.base.args[1], NONNEGATIVE))
        return end


def _without_floor(condition: Condition, step: Call, variable: Symbol) -> list[list[Condition]]:
    """A linear condition on ⌊g⌋, as alternatives for g."""
    terms, g = polynomial.powers_of(condition.expr, step), step.args[0]
    if terms.keys() - {0} != {1} or any(variable in term.free for term in terms.values()):
        raise NoRuleError
    signs = condition.signs if holds(positive(trace.generic(terms[1]))) else flipped(condition.signs)
    level = -terms.get(0, ZERO) / terms[1]
    reached, passed = facts.nonnegative(g - ceiling(level)), facts.nonnegative(g - floor(level) - 1)
    return {
        POSITIVE: [[passed]],
        NONNEGATIVE: [[reached]],
        NEGATIVE: [[~reached]],
        NEGATIVE | NIL: [[~passed]],
        NIL: [[reached, ~passed]],
        NONZERO: [[~reached], [passed]],
    }[signs]


def _only_in_branches(kink: Call | Oriented) -> set[Call | Oriented]:
    """What stands in a choice's branches, and not in its test."""
    if not (isinstance(kink, Call) and isinstance(kink.head, Choice)):
        return set()
    test, then, otherwise = map(polynomial.bases_in, kink.args)
    return {*then, *otherwise}.difference(test)
