"""What the two notations share for functions, operators, matrices, logic and sets."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

import sympy as sp

from .arithmetic import ArithmeticPrinter, Box, Level
from .matrix_printer import MatrixPrinter
from .ordering import Chain, chain, chained
from .signs import FUNCTIONS, Sign


class Printer(MatrixPrinter):
    """Every kind of node, in terms of a few typographic methods."""

    @abstractmethod
    def word(self, name: str) -> str:
        """The name of a function that has no sign."""

    @abstractmethod
    def under(self, operator: str, condition: str) -> str:
        """An operator such as Σ or lim, with a condition below it."""

    @abstractmethod
    def cases(self, rows: Sequence[tuple[str, str | None]]) -> Box:
        """Values and their conditions, None being "otherwise"."""

    @abstractmethod
    def hypergeometric(self, p: int, q: int) -> str: ...

    def call(self, head: str, *groups: Sequence[sp.Basic]) -> Box:
        inside = "; ".join(self.listed(group) if group or len(groups) == 1 else "-" for group in groups)
        return Box(head + self.fence("(", inside, ")"))

    def head_and_arguments(self, function: sp.Basic) -> tuple[str, Sequence[sp.Basic]]:
        name = type(function).__name__
        if name not in FUNCTIONS or isinstance(function, sp.core.function.AppliedUndef):
            return self.word(name), function.args
        below, arguments = function.args[: FUNCTIONS[name].subscripts], function.args[FUNCTIONS[name].subscripts :]
        return self.sign(FUNCTIONS[name]) + (self.script("_", *below) if below else ""), arguments

    def _Basic(self, node: sp.Basic) -> Box:
        head, arguments = self.head_and_arguments(node)
        return self.call(head, arguments) if arguments else Box(head)

    def _AppliedUndef(self, function: sp.Expr) -> Box:
        return self.call(self.name(function.name).text, function.args)

    def _log(self, function: sp.Expr) -> Box:
        base = self.script("_", *function.args[1:]) if function.args[1:] else ""
        return Box(self.call(self.sign(FUNCTIONS["log"]) + base, function.args[:1]).text, Level.POWER)

    def _loggamma(self, function: sp.Expr) -> Box:
        return Box(self._Basic(function).text, Level.OPEN)

    def _beta(self, function: sp.Expr) -> Box:
        return self.call(self.sign(FUNCTIONS["beta"]), (function.args[0], function.args[-1]))

    def _derived(self, name: str, order: sp.Expr, arguments: Sequence[sp.Expr]) -> Box:
        marks = "'" * int(order) if order in (0, 1, 2) else self.script("^", sp.Tuple(order))
        return self.call(self.sign(FUNCTIONS[name]) + marks, arguments)

    def _polygamma(self, function: sp.Expr) -> Box:
        return self._derived("digamma", function.args[0], function.args[1:])

    def _zeta_derivative(self, function: sp.Expr) -> Box:
        return self._derived("zeta", function.args[0], function.args[1:])

    def _incomplete_beta(self, head: str, function: sp.Expr) -> Box:
        a, b, lo, hi = function.args
        # Between two ends it is no difference of integrals from 0, which are infinite where a is not positive.
        return self.call(head + self.script("_", *([hi] if lo == 0 else [lo, hi])), (a, b))

    def _betainc(self, function: sp.Expr) -> Box:
        return self._incomplete_beta(self.sign(FUNCTIONS["beta"]), function)

    def _betainc_regularized(self, function: sp.Expr) -> Box:
        return self._incomplete_beta("I", function)

    def _hyper(self, series: sp.hyper) -> Box:
        return self.call(self.hypergeometric(len(series.ap), len(series.bq)), series.ap, series.bq, [series.argument])

    def _meijerg(self, g: sp.meijerg) -> Box:
        above, below = (map(sp.Integer, (len(i), len(j))) for i, j in ((g.bm, g.an), (g.ap, g.bq)))
        return self.call("G" + self.script("^", *above) + self.script("_", *below), g.ap, g.bq, [g.argument])

    def _LambertW(self, function: sp.Expr) -> Box:
        branch = self.script("_", *function.args[1:]) if function.args[1:] else ""
        return self.call("W" + branch, function.args[:1])

    def _harmonic(self, number: sp.Expr) -> Box:
        return Box("H" + self.script("_", *number.args))

    def _RisingFactorial(self, rising: sp.Expr) -> Box:
        return Box(self.call("", rising.args[:1]).text + self.script("_", rising.args[1]), Level.POWER)

    def _factorial(self, factorial: sp.Expr) -> Box:
        return Box(self.show(factorial.args[0], Level.ATOM) + "!", Level.POWER)

    def _factorial2(self, factorial: sp.Expr) -> Box:
        return Box(self._factorial(factorial).text + "!", Level.POWER)

    def _Abs(self, function: sp.Expr) -> Box:
        return Box(self.fence("|", self.show(function.args[0]), "|"))

    def _floor(self, function: sp.Expr) -> Box:
        return Box(self.fence("⌊", self.show(function.args[0]), "⌋"))

    def _ceiling(self, function: sp.Expr) -> Box:
        return Box(self.fence("⌈", self.show(function.args[0]), "⌉"))

    def _Heaviside(self, step: sp.Expr) -> Box:
        return self.call(self.word("Heaviside"), step.pargs)

    def _Piecewise(self, pieces: sp.Piecewise) -> Box:
        values, event = [value for value, _ in pieces.args], pieces.args[0].cond
        if (values == [1, 0] or (values == [0, 1] and event.is_Relational)) and pieces.args[1].cond is sp.true:
            event = event if values[0] == 1 else event.negated
            return Box(self.mark("indicator") + self.fence("{", self.show(event), "}"), Level.POWER)
        return self.cases([(self.show(value), None if on is sp.true else self.show(on)) for value, on in pieces.args])

    def operator_ends(self, node: sp.Expr) -> tuple[str, str]:
        """What stands before and after the body of an integral, a sum or a product."""
        sign = self.mark(type(node).__name__)
        if isinstance(node, sp.Integral):
            limits = (limit[:1] if limit[0].is_Matrix else limit for limit in reversed(node.limits))
            marks = ("".join(map(self.script, "_^"[3 - len(limit) :], limit[1:])) for limit in limits)
            after = "".join(self.mark("differential") + self.show(limit[0]) for limit in node.limits)
            return "".join(f"{sign}{mark} " for mark in marks), after
        heads = (
            self.under(sign, f"{self.show(k)}={self.show(lo)}") + self.script("^", hi) + " "
            for k, lo, hi in reversed(node.limits)
        )
        return "".join(heads), ""

    def _ExprWithLimits(self, node: sp.Expr) -> Box:
        before, after = self.operator_ends(node)
        return Box(before + self.show(node.function, Level.OPEN) + after, Level.OPEN)

    def _Greatest(self, node: sp.Expr) -> Box:
        index, lo, hi = node.limits[0]
        below = self.show(index) if node in self.whole_samples else self.relation([lo, "<=", index, "<=", hi]).text
        sign = self.sign(FUNCTIONS["Max" if type(node).__name__ == "Greatest" else "Min"])
        return Box(f"{self.under(sign, below)} {self.show(node.function, Level.OPEN)}", Level.OPEN)

    def _Least(self, node: sp.Expr) -> Box:
        return self._Greatest(node)

    def _OrderStatistic(self, node: sp.Expr) -> Box:
        body, (index, *_), rank = node.args
        name = self.show(body.base) if body.is_Indexed and body.indices == (index,) else f"({self.show(body)})"
        return Box(name + self.rank(rank, node.args[1]), Level.ATOM)

    def rank(self, rank: sp.Expr, limits: sp.Tuple) -> str:
        """The subscript of an order statistic."""
        return f"_{{({self.script('', rank)[1:-1]})}}"

    def _Limit(self, limit: sp.Limit) -> Box:
        body, variable, point, side = limit.args
        side = "" if point.is_infinite or str(side) == "+-" else str(side)
        approach = f"{self.show(variable)}{self.mark('to')}{self.show(point)}{side}"
        return Box(f"{self.under(self.mark('lim'), approach)} {self.show(body, Level.OPEN)}", Level.OPEN)

    def _Derivative(self, derivative: sp.Derivative) -> Box:
        def partial(order: sp.Expr, variable: str = "") -> str:
            return self.mark("partial") + variable + ("" if order == 1 else self.script("^", order))

        below = " ".join(partial(order, self.show(v, Level.ATOM)) for v, order in derivative.variable_count)
        operator = self.mark("derivative") % (partial(derivative.derivative_count), below)
        return Box(f"{operator} {self.show(derivative.expr, Level.PRODUCT)}", Level.OPEN)

    def _Subs(self, node: sp.Subs) -> Box:
        at = ", ".join(f"{self.show(v)}={self.show(p)}" for v, p in zip(node.variables, node.point, strict=True))
        return Box(self.under(self.fence("[", self.show(node.expr), "]"), at), Level.POWER)

    def _ranges(self, limits: Sequence[sp.Tuple]) -> str:
        return ", ".join(self._range_of(*limit) for limit in limits)

    def _range_of(self, variable: sp.Expr, lo: sp.Expr, hi: sp.Expr) -> str:
        if hi is sp.oo:
            return self.show(variable) if lo is -sp.oo else self.relation([variable, ">=", lo]).text
        return self.relation([variable, "<=", hi] if lo is -sp.oo else [lo, "<=", variable, "<=", hi]).text

    def _Root(self, root: sp.Expr) -> Box:
        reached = self.relation([root.args[0], ">=", sp.S.Zero]).text
        return Box(self.mark("inf") + self.fence("{", f"{self._ranges(root.args[1:])} : {reached}", "}"), Level.POWER)

    def _ArgMin(self, node: sp.Expr) -> Box:
        objective, limits, index = node.args
        best = f"{self.under(self.mark('argmin'), self._ranges(limits))} {self.show(objective, Level.OPEN)}"
        if len(limits) == 1:
            return Box(best, Level.OPEN)
        return Box(self.fence("[", best, "]") + self.script("_", index + 1), Level.POWER)

    def _Times(self, node: sp.Expr) -> Box:
        return Box(self.mark("ProductSet").join(self.show(a, Level.QUOTIENT) for a in node.args), Level.OPEN)

    def _Order(self, order: sp.Order) -> Box:
        return self.call("O", [order.expr])

    def _Lambda(self, function: sp.Lambda) -> Box:
        return Box(self.listed(function.variables) + self.mark("mapsto") + self.show(function.expr), Level.LOGIC)

    def _Tuple(self, items: sp.Tuple) -> Box:
        return self.call("", items.args)

    def _Dict(self, table: sp.Dict) -> Box:
        rows = sorted(f"{self.show(key)}: {self.show(value)}" for key, value in table.items())
        return Box(self.fence("{", ", ".join(rows), "}"))

    def relation(self, links: Chain) -> Box:
        parts = (self.mark(link) if isinstance(link, str) else self.show(link, Level.SUM) for link in links)
        return Box(" ".join(parts), Level.RELATION)

    def _Relational(self, relation: sp.Basic) -> Box:
        return self.relation(chain(relation))

    def _AppliedPredicate(self, statement: sp.AppliedPredicate) -> Box:
        name = statement.function.name.replace("_", " ")
        return Box(
            self.listed(statement.arguments) + self.sign(Sign(f" {name}", rf" \text{{ {name}}}")), Level.RELATION
        )

    def _Contains(self, membership: sp.Basic) -> Box:
        return self.relation([membership.args[0], "in", membership.args[1]])

    def _And(self, conjunction: sp.And) -> Box:
        boxes = [self.relation(c) if isinstance(c, list) else self.box(c) for c in chained(conjunction.args)]
        if len(boxes) == 1:
            return boxes[0]
        return Box(self.mark("And").join(self.at_least(box, Level.RELATION) for box in boxes), Level.LOGIC)

    def _connective(self, node: sp.Basic) -> Box:
        return Box(self.mark(type(node).__name__).join(self.show(a, Level.RELATION) for a in node.args), Level.LOGIC)

    _Implies = _Equivalent = _connective

    def _Or(self, node: sp.Or) -> Box:
        first, last = node.args[0], node.args[-1]
        if len(node.args) == 2 and {type(first), type(last)} == {sp.Lt, sp.Gt} and first.args == last.args:
            return self.box(sp.Ne(*first.args, evaluate=False))
        return self._connective(node)

    def _ITE(self, choice: sp.Basic) -> Box:
        test, then, otherwise = choice.args
        return self.box((test & then) | (~test & otherwise))

    def _Not(self, negation: sp.Not) -> Box:
        if isinstance(inner := negation.args[0], sp.Contains):
            return self.relation([inner.args[0], "not in", inner.args[1]])
        return Box(self.mark("Not") + self.show(inner, Level.ATOM), Level.RELATION)

    _BooleanAtom = _EmptySet = _Reals = _Integers = _Naturals = _Naturals0 = ArithmeticPrinter._constant

    def _Interval(self, interval: sp.Interval) -> Box:
        left, right = "(" if interval.left_open else "[", ")" if interval.right_open else "]"
        return Box(self.fence(left, self.listed(interval.args[:2]), right))

    def _FiniteSet(self, members: sp.FiniteSet) -> Box:
        return Box(self.fence("{", self.listed(members.args), "}"))

    def _Range(self, run: sp.Range) -> Box:
        start, stop, step = run.args
        if all(arg.is_Integer for arg in run.args) and run.size < 5:
            return Box(self.fence("{", self.listed(run), "}"))
        first = [self.listed([start, start + step])] if start.is_finite is not False else []
        ends = [stop - 2 * step, stop - step] if not first else [stop - step]
        last = [self.listed(ends)] if stop.is_finite is not False else []
        return Box(self.fence("{", ", ".join([*first, self.mark("dots"), *last]), "}"))

    def _set_operation(self, node: sp.Set) -> Box:
        return Box(self.mark(type(node).__name__).join(self.show(a, Level.ATOM) for a in node.args), Level.SUM)

    _Union = _Intersection = _Complement = _ProductSet = _set_operation

    def _ConditionSet(self, members: sp.ConditionSet) -> Box:
        domain = self.relation([members.sym, "in", members.base_set]).text
        return Box(self.fence("{", f"{domain} : {self.show(members.condition)}", "}"))
