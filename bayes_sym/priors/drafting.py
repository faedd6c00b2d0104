"""The shape of a conjugate prior: the likelihood's functions of the parameters, each with a hyperparameter."""

from __future__ import annotations

from collections.abc import Sequence

from bayes_sym.algebra import facts, polynomial
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.calculus import derivative
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, dummy
from bayes_sym.algebra.facts import Condition
from bayes_sym.algebra.powers import exp, is_log, log
from bayes_sym.algebra.signs import NEGATIVE, POSITIVE
from bayes_sym.algebra.substitution import substitute
from bayes_sym.engine.regions import Axis, as_bound
from bayes_sym.errors import UndefinedError
from bayes_sym.inference.spaces import ParameterSpace
from bayes_sym.priors.factorisation import Factorisation
from bayes_sym.priors.functions import affine_span, dot, signs_on
from bayes_sym.results import inputs
from bayes_sym.results.setting import at

DENIAL = "the model has no sufficient statistic of fixed size, and so no conjugate family"
_POSITIVE_STEMS = ("b", "v", "kappa", "lambda")

Terms = dict[Expr, Expr]


class Draft:
    """The logarithm of the prior and the bounds of its support, in slots for hyperparameters that have no names yet."""

    def __init__(self, space: ParameterSpace, form: Factorisation) -> None:
        self.space, self.parameters = space, space.symbols
        self.stems: dict[Symbol, str] = {}
        self.exponent = ZERO
        self.bounds: list[Condition] = []
        self.ends: dict[Symbol, list[Expr]] = {}
        # The log likelihood is the sum of these functions of the parameters, each times a function of the data.
        functions, weights = [*form.natural, -form.cumulant], [*form.statistics, ONE]
        self.rows = [(self._terms(function), weight) for function, weight in zip(functions, weights, strict=True)]
        self.whole = self._terms(dot(functions, weights))
        for key in sorted(filter(self._is_log_of_line, self.whole), key=self._order):
            self._power(key)
        for parameter in self.parameters:  # each with those that it is multiplied by and that are squared too
            if squared := [each for each in self.parameters if self._is_squared_with(each, parameter)]:
                self._square(squared)
        self._others()
        for shape, side in sorted(
            set(map(self._edge, form.edges)), key=lambda edge: (self._order(edge[0]), edge[0].key, -edge[1])
        ):
            self._bound(shape, side)

    def _terms(self, function: Expr) -> Terms:
        found = polynomial.expand_in(function, *self.parameters) if function is not ZERO else {}
        return {key: value for key, value in found.items() if key is not ONE}

    def _order(self, key: Expr) -> tuple[int, int]:
        return max(map(self.parameters.index, key.free.intersection(self.parameters))), len(key.key)

    def _slot(self, stem: str, whole: bool = False) -> Expr:
        slot = dummy(stem, integer=True) if whole else dummy(stem, real=True)
        self.stems[slot] = stem
        return slot.expr

    def _drop(self, *keys: Expr) -> None:
        """Forget functions that now have a hyperparameter to themselves."""
        self.rows = [({k: c for k, c in terms.items() if k not in keys}, weight) for terms, weight in self.rows]
        self.whole = {key: value for key, value in self.whole.items() if key not in keys}

    def _is_log_of_line(self, key: Expr) -> bool:
        if key.base is None or not is_log(key.base):
            return False
        lines = (polynomial.linear(exp(key), parameter) for parameter in self.parameters)
        return all(line is not None and line[1].free.isdisjoint(self.parameters) for line in lines)

    def _power(self, logarithm: Expr) -> None:
        """u^(a − 1), or u^(−a − 1) where the data lower the power, so that a > 0 is what makes the prior proper."""
        side = 1 if signs_on(self.whole[logarithm], self.space.model.parts) & POSITIVE else -1
        self.exponent += (side * self._slot("a") - 1) * logarithm
        self._drop(logarithm)

    def _is_squared_with(self, first: Symbol, second: Symbol) -> bool:
        """Whether the first parameter comes squared, and is the second or comes times it."""
        is_squared = any(key.factors.get(first) is 2 * ONE for key in self.whole)
        is_paired = any(key.factors.get(first) is key.factors.get(second) is ONE for key in self.whole)
        return is_squared and (first is second or is_paired)

    def _square(self, group: Sequence[Symbol]) -> None:
        """Complete the square, where some parameters come only in a quadratic, times a common factor w."""
        keys = [key for key in self.whole if not key.free.isdisjoint(group)]
        factors, shapes = ({key.split(*group)[side] for key in keys} for side in (0, 1))
        lines = [parameter.expr for parameter in group]
        squares = {a * b for a in lines for b in lines}
        if len(factors) != 1 or not {*lines, *(a * a for a in lines)} <= shapes <= {*lines, *squares}:
            return
        [factor] = factors
        form = add(self.whole[key] * key / factor for key in keys if key / factor in squares)
        if not facts.is_positive(factor) or any(facts.sign(self.whole[a * a * factor]) & POSITIVE for a in lines):
            return
        if len(group) == 1:
            form = -(lines[0] ** 2) / 2
        elif not form.free.isdisjoint(self.space.model.variables):
            return
        centred = substitute(form, {parameter: parameter.expr - self._slot("mu") for parameter in group})
        self.exponent += centred / self._slot("v") if factor is ONE else centred * factor * self._slot("kappa")
        self._drop(*keys)
        if factor is not ONE:
            self.exponent += log(factor) * len(group) / 2  # so that the other hyperparameters are the marginal's
            self.rows.insert(0, ({factor: -ONE}, ONE))

    def _others(self) -> None:
        """A hyperparameter for each function that is left: first for those of one term, which the others then lose."""
        while alone := next(((terms, weight) for terms, weight in self.rows if len(terms) == 1), None):
            [(key, coefficient)] = alone[0].items()
            self._line(key, self.whole.get(key, coefficient * alone[1]))
            self._drop(key)
        functions = [dot(terms, terms.values()) for terms, _ in self.rows]
        for position in affine_span(functions, self.parameters).basis:
            is_count = position == len(functions) - 1
            self.exponent += self._slot("lambda" if is_count else "c") * functions[position]

    def _line(self, function: Expr, weight: Expr) -> None:
        signs = signs_on(weight, self.space.model.parts)
        if not signs & POSITIVE and not facts.sign(function) & NEGATIVE:
            self.exponent -= self._slot("b") * function
        elif signs in (POSITIVE, NEGATIVE) and weight.free.isdisjoint(self.space.model.variables):
            self.exponent += self._slot("lambda") * function * (1 if signs == POSITIVE else -1)
        else:
            self.exponent += self._slot("c") * function

    def _edge(self, edge: Condition) -> tuple[Expr, int]:
        """A function of the parameters that an edge of the support bounds by the data, from below (1) or above (-1)."""
        expr, signs = edge
        variables, own = self.space.model.variables, expr.free.intersection(self.parameters)
        with facts.under(self.space.known.merged(facts.current().without(*self.parameters))):
            if len(own) == 1 and (bound := as_bound(edge, Axis(next(iter(own))))):
                return next(iter(own)).expr, -1 if bound[0] else 1
        terms = self._terms(expr)
        if all(key.free.isdisjoint(variables) and value.free.isdisjoint(variables) for key, value in terms.items()):
            return dot(terms, terms.values()), 1 if signs & POSITIVE else -1
        raise UndefinedError(
            f"{DENIAL}: its support, where {inputs.shown(edge)}, bounds no one function of {self.space.names}"
        )

    def _bound(self, shape: Expr, side: int) -> None:
        whole = facts.is_integer(shape)
        end = self._slot("u", whole)
        self.bounds.append((facts.nonnegative if whole else facts.positive)((shape - end) * side))
        if isinstance(shape.base, Symbol):
            self.ends.setdefault(shape.base, []).append(end)

    def assumptions(self) -> list[Condition]:
        """That scales and counts are positive, and that each bound lies in its parameter's range."""
        found = [facts.positive(slot.expr) for slot, stem in self.stems.items() if stem in _POSITIVE_STEMS]
        for position in (0, -1):
            ends = {parameter: values[position] for parameter, values in self.ends.items()}
            there = (at(condition, ends) for condition in self.space.part.constraints)
            found += (condition for condition in there if condition.expr.free.isdisjoint(self.parameters))
        return found

    def usual_names(self) -> list[str]:
        """The stems, but a and b for two powers alone, and b for a bound on a power: as for a Beta and a Pareto law."""
        stems = list(self.stems.values())
        return ["a", "b"] if stems in (["a", "a"], ["a", "u"]) else stems

    def meets(self, slot: Symbol, parameters: Sequence[Symbol]) -> bool:
        """Whether a hyperparameter stands together with one of some parameters."""
        places = [derivative(self.exponent, slot), *(c.expr for c in self.bounds if slot in c.expr.free)]
        return any(not place.free.isdisjoint(parameters) for place in places)
