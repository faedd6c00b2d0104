"""A probability law, or an improper one: the type of models, priors and posteriors alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.matrices.expressions.slice import MatrixSlice

from bayes_sym.algebra import facts
from bayes_sym.algebra.addition import add
from bayes_sym.algebra.compound import Compound
from bayes_sym.algebra.expr import ONE, ZERO, Expr, Symbol, free_of, symbol
from bayes_sym.algebra.facts import Condition, Facts
from bayes_sym.algebra.indexed import Generic, Says, entry_of, is_itemwise, mentions, shown_index, span_of, tags
from bayes_sym.algebra.sample_facts import for_all, relations
from bayes_sym.algebra.statistics import statistics_in
from bayes_sym.algebra.substitution import substitute
from bayes_sym.algebra.writing import to_sympy
from bayes_sym.engine.derivation import Outcome
from bayes_sym.engine.meaning import Kind, Meaning
from bayes_sym.engine.totals import is_open
from bayes_sym.engine.trace import Line
from bayes_sym.errors import ModelError, NumericalError, UndefinedError
from bayes_sym.laws.indices import without_indices
from bayes_sym.laws.parts import Part, common_constraints, density_of, is_count, require_limits, with_atoms_apart
from bayes_sym.results import inputs
from bayes_sym.results.filling import by_item
from bayes_sym.results.result import Result
from bayes_sym.results.setting import Values, at, closure, facts_at
from bayes_sym.results.steps import Label

if TYPE_CHECKING:
    from bayes_sym.laws.family import Member

UNDECIDED_MASS = "whether the law is proper could not be decided"
IMPROPER = Meaning(Kind.MASS, "the law is improper", "the law has no mass: its density is zero throughout")
_IF_PROPER = replace(IMPROPER, kind=Kind.MASS_IF_FINITE)


class Mass(Enum):
    """What is known of a law's total mass."""

    ONE = auto()
    RAW = auto()  # nothing; the density is normalised if it can be
    AS_WRITTEN = auto()  # nothing; the density stays as it is
    KERNEL = auto()  # the same, but it stands for its multiples too
    EVIDENCE = auto()  # nothing; the density is a marginal's, so its size means something even if it is improper


@dataclass(eq=False, repr=False)
class Law(Result):
    """The sum of `parts` times `scale`, a law of `variables`. `stated` are the facts about its other symbols."""

    variables: tuple[Symbol, ...]
    parts: tuple[Part, ...]
    stated: Facts
    mass: Mass = Mass.RAW
    scale: Expr = ONE
    member: Member | None = None  # the named family that it was made as
    kin: str | None = None  # the family to try first in recognising it
    observed: frozenset[Symbol] = frozenset()
    label: Label | None = None
    preface: tuple[Line | Law, ...] = ()
    update: tuple[Law, Expr, tuple[Condition, ...]] | None = None  # a posterior's prior, likelihood and its region
    sizes: tuple[tuple[sp.Expr, sp.Expr], ...] = ()  # the symbols that its vectors' lengths had, with their values
    shape = None

    def __post_init__(self) -> None:
        self.label = self.label or Label("f(%s)", "f(%s)", (self._names(self.variables),))

    @cached_property
    def given(self) -> Facts:  # type: ignore[override]
        """The facts on the support."""
        known = self.own_axes(self.stated).given(*filter(self.is_about_support, common_constraints(self.pointwise)))
        if not self.vectors:
            return known
        with facts.under(known):
            return known.given(*relations(s for part in self.parts for s in part.free))

    def is_about_support(self, constraint: Condition) -> bool:
        """A constraint on the other symbols alone is a condition for the law to exist."""
        return self.mass is Mass.ONE or not constraint.expr.free <= self.free

    @property
    def vectors(self) -> list[Generic]:
        """The variables that are vectors of symbolic length."""
        return [variable for variable in self.variables if isinstance(variable, Generic)]

    @property
    def length_symbols(self) -> set[Symbol]:
        """The symbols in its vectors' last indices."""
        return {s for call in tags(self.parts[0].constraints, Says.EXTENT) for s in call.args[2].free}

    @property
    def has_columns(self) -> bool:
        """Whether some of its variables are matrix symbols."""
        return any(variable.source.is_Matrix for variable in self.variables)

    @property
    def is_indexed(self) -> bool:
        """Whether some of its values, such as k/n, are a function of a count that is not among its variables."""
        return len(self.bound) > len(self.variables)

    @cached_property
    def pointwise(self) -> tuple[Part, ...]:
        """The parts as functions of the variables alone."""
        with facts.under(self.stated):
            return without_indices(self.parts, self.variables) if self.is_indexed else self.parts

    @property
    def coordinates(self) -> list[Expr]:
        """The variables, with each vector as its entry at any index."""
        region = self.parts[0].constraints
        return [
            entry_of(v, symbol(shown_index(v, region)).expr).expr if v in self.vectors else v.expr
            for v in self.variables
        ]

    def own_axes(self, known: Facts) -> Facts:
        """The facts with the law's variables as variables of integration."""
        return known.with_axes((v, is_count(v, self.parts)) for v in self.variables)

    @cached_property
    def definitions(self) -> tuple[Expr, ...]:  # type: ignore[override]
        with facts.under(self.given):
            density, scale = density_of(self.pointwise), self.normaliser
            return (Meaning.provided(ZERO, [scale]) if density is ZERO and is_open(scale) else density * scale,)

    def _derived(self, effort: int) -> Outcome:
        outcome = super()._derived(effort)
        with facts.under(outcome.known):
            return replace(outcome, values=(with_atoms_apart(outcome.values[0], self.parts),))

    @property
    def normaliser(self) -> Expr:
        """The factor that makes the parts a probability law, if they have finite mass."""
        if self.mass is not Mass.RAW:
            return self.scale
        with facts.under(self.stated):
            return 1 / _IF_PROPER.of(self.integral())

    @cached_property
    def free(self) -> frozenset[Symbol]:
        """The symbols other than its variables."""
        return free_of(self.scale.free.union(*(part.free for part in self.parts)), self.bound)

    @property
    def bound(self) -> tuple[Symbol, ...]:
        """Its variables, and any counts that they are functions of."""
        return tuple(dict.fromkeys((*self.variables, *(axis.variable for part in self.parts for axis in part.axes))))

    @property
    def unknowns(self) -> frozenset[Symbol]:
        """Those of them that a number would need: not the vectors whose data it holds."""
        return self.free.difference(call.args[0].base for call in tags(self.stated.conditions, Says.DATA))

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        stated = (condition.expr.free for condition in self.stated.conditions)
        return self.scale.free.union(self.variables, *(part.free for part in self.parts), *stated)

    def integral(self, function: Expr = ONE, signed: bool = False) -> Expr:
        """The integral of a function against the parts, without the scale."""
        return add(part.integral(function, signed) for part in self.parts)

    def average(self, function: Expr, meaning: Meaning, signed: bool = True) -> Expr:
        """The definition of an expectation, which fails in the words of `meaning`."""
        scale = self.scale if self.mass is Mass.ONE else 1 / IMPROPER.of(self.integral())
        premises = [scale] * bool(scale.factors) + [self.scale] * (self.mass is Mass.EVIDENCE and is_open(self.scale))
        if not mentions(function, self.variables):
            return Meaning.provided(function, premises)
        return meaning.of(self.integral(function, signed) * scale, premises)

    def derived(self) -> Law:
        super().derived()
        return self

    def with_values(self, values: Values) -> Result:
        if any(
            not s.free.isdisjoint(self.variables) and (s in self.variables or v.free.isdisjoint(self.variables))
            for s, v in values.items()
        ):
            return self._density_at(values)
        return self.with_parameters(values).derived()

    def with_facts(self, change: Callable[[Facts], Facts]) -> Law:
        stated = change(self.stated)
        return self if stated is self.stated else replace(self, stated=stated)

    def with_parameters(self, values: Values) -> Law:
        """The law at these values of its other symbols."""
        if not (values := self.completed(values)):
            return self
        plain = [value for symbol, value in values.items() if not isinstance(symbol, Compound)]
        if captured := [v for v in self.variables if any(v in value.free for value in plain)]:
            raise ModelError(f"{captured[0].source} is the law's own variable, and cannot be put into its parameters")
        stated, _ = facts_at(self.stated, values, self.observed)
        with facts.under(self.own_axes(stated)), inputs.reading("the law"):
            parts = tuple(part.with_values(values) for part in self.parts)
            if self.observed.isdisjoint(values):
                require_limits(self.parts, parts, values)
            member = self.member and self.member.with_values(values)
            scale, update = substitute(self.scale, values), self.update
            if update:
                prior = update[0].with_parameters({s: value for s, value in values.items() if s in update[0].symbols})
                update = prior, substitute(update[1], values), tuple(at(condition, values) for condition in update[2])
        sized = (s for s in self.length_symbols if values.get(s, s.expr).integer)
        return replace(
            self,
            update=update,
            parts=parts,
            stated=stated,
            scale=scale,
            member=member,
            observed=self.observed - values.keys(),
            sizes=(*self.sizes, *((s.source, to_sympy(values[s])) for s in sized)),
        )

    def at_its_size(self, written: Any) -> Any:
        """What a user wrote about its vectors, such as a sum up to n, at the size that it has since been given."""
        return written.xreplace(dict(self.sizes)) if self.sizes and isinstance(written, sp.Basic) else written

    def _outside(self, values: Values) -> bool:
        with facts.under(self.stated.without(*values)):
            region = list(common_constraints(self.pointwise))
            if self.vectors and statistics_in(values):
                region += [for_all(c, span_of(self.vectors[0], region)) for c in region if is_itemwise(c)]
            if any(facts.decide(closure(at(c, values))) is False for c in region):
                return True
        return any(self.given.is_integer(v.expr) and (values.get(v, ZERO).number or 0) % 1 for v in self.variables)

    def _density_at(self, values: Values) -> Result:
        if not self._outside(values):
            return Result.with_values(self, values)
        law = self.with_parameters({s: value for s, value in values.items() if s not in self.variables}).derived()
        return Result([ZERO], law.stated)

    def number_at(self, values: Values, digits: int) -> Any:
        return self._density_at(values).evalf(digits) if self._outside(values) else super().number_at(values, digits)

    @cached_property
    def proper(self) -> Any:
        """Whether the mass is finite: True, False, or the SymPy condition for it."""
        if self.properness is None:
            raise NumericalError(f"{UNDECIDED_MASS} for symbols: give its parameters values with subs")
        return self.properness

    @cached_property
    def properness(self) -> Any:
        """What `proper` is, or None if that cannot be told until the parameters have values."""
        if self.mass is Mass.ONE and (not self.update or self.update[0].properness is True):
            return True
        from bayes_sym.laws.properties import has_finite_mass

        return has_finite_mass(replace(self, mass=Mass.RAW, scale=ONE) if self.mass is Mass.ONE else self)

    @cached_property
    def is_kernel(self) -> bool:
        """Whether it is defined only up to a constant, as an improper prior is, and an improper marginal is not."""
        return self.mass is Mass.KERNEL or (self.mass not in (Mass.ONE, Mass.EVIDENCE) and self.derived_mass is None)

    @cached_property
    def derived_mass(self) -> Result | None:
        """The mass of the parts, or None if the rules show the law to be improper."""
        from bayes_sym.laws.properties import mass_of

        return mass_of(self)

    @cached_property
    def support(self) -> Any:
        """Where the law lives: a SymPy Boolean in its variables."""
        from bayes_sym.laws.display import support_of

        return support_of(self, self.parts)

    @cached_property
    def recognised(self) -> Member | None:
        from bayes_sym.laws.recognition import recognise

        return self.member or recognise(self)

    @property
    def family(self) -> str | None:
        """The name of the law's family, if it has one."""
        return self.recognised.family.name if self.recognised else None

    @property
    def parameters(self) -> dict[str, Any]:
        """The family's parameters by name."""
        with facts.under(self.outcome.known):
            return self.recognised.by_name() if self.recognised else {}

    @cached_property
    def weights(self) -> dict[Any, Any]:
        """The probability of each atom, by its value (a tuple, for several variables)."""
        from bayes_sym.laws.lattices import weights_of

        results = {key: Result([weight], self.stated) for key, weight in weights_of(self).items()}
        return {key: r.expr if r.closed_form or r.definitions[0].free else r.evalf() for key, r in results.items()}

    def _answer(self, as_latex: bool) -> str:
        from bayes_sym.laws.display import shown

        return shown(self, self._name(), as_latex)

    def _rounded(self) -> Label | None:
        from bayes_sym.laws.display import rounded

        return rounded(self)

    def headline(self) -> Label:
        """The law in one line, as a step shows it."""
        text, latex = (self._answer(as_latex).replace("%", "%%") for as_latex in (False, True))
        return Label(text, latex)

    @staticmethod
    def _names(symbols: Any) -> list[Expr]:
        return [symbol.expr for symbol in symbols]

    def _name(self) -> Label:
        observed = sorted(self.observed - set(self.variables), key=lambda symbol: symbol.key)
        if not observed and (self.update or (self.label and "| data" in self.label.text)):
            return Label("%s | data", r"%s \mid \text{data}", (self.coordinates,))
        if not observed:
            return Label("%s", "%s", (self.coordinates,))
        return Label("%s | %s", r"%s \mid %s", (self.coordinates, self._names(observed)))

    @property
    def lines(self) -> tuple[Line, ...]:
        return (*super().lines, *self._family_lines())

    def _family_lines(self) -> list[Line]:
        if not self.recognised:
            return []
        with facts.under(self.outcome.known):
            return [Line("family", "That is", self._name(), self.recognised.label(), self.outcome.known, (), "~")]

    def introduction(self) -> list[Line]:
        """The steps that say what a derived law is, before a question about it."""
        return [*self.opening, *(self._family_lines() if self.preface else [])]

    def as_definition(self) -> Expr:
        raise ModelError("a law cannot stand for an expression: use its .expr, or .mean()")

    def __mul__(self, other: Any) -> Law:
        from bayes_sym.laws.operations import joint

        if not isinstance(other, Law):
            raise ModelError("a law can be multiplied only by another law; to weight it, use .weight(w)")
        return joint(self, other)

    def truncate(self, lo: Any = -sp.oo, hi: Any = sp.oo) -> Law:
        """The law given that its variable lies between `lo` and `hi`."""
        from bayes_sym.laws.operations import truncated

        return truncated(self, lo, hi)

    def weight(self, weight: Any) -> Law:
        """The law whose density is proportional to this one's times `weight`."""
        from bayes_sym.laws.operations import weighted

        return weighted(self, weight)

    def transform(self, variable: Any, function: Any) -> Law:
        """The law of `variable`, which is this function of the law's own."""
        from bayes_sym.laws.transforms import transformed

        if self.has_columns:
            from bayes_sym.vectors.moments import law_of_function

            return law_of_function(self, inputs.variable(variable), function)
        return transformed(self, variable, self.at_its_size(function))

    def marginal(self, *variables: sp.Symbol) -> Law:
        """The law of some of its variables."""
        from bayes_sym.laws.operations import marginal_of

        variables = tuple(map(self.at_its_size, inputs.unpacked(variables)))
        if self.has_columns and len(variables) == 1 and isinstance(variables[0], MatrixElement):
            from bayes_sym.vectors.moments import law_of_entry

            return law_of_entry(self, variables[0])
        if any(isinstance(each, MatrixElement | MatrixSlice) for each in variables):
            raise ModelError("a marginal is of whole vectors or of one entry: for a linear function, use .transform")
        variables = tuple(variables[0]) if len(variables) == 1 and isinstance(variables[0], list | tuple) else variables
        named = {name: m for m in self.vectors for name in (m.source.base, m.source.base.label)}
        named = {name: m for name, m in named.items() if all(name != v.source for v in self.variables)}
        found = (named.get(each, each) if isinstance(each, sp.Basic) else each for each in variables)
        return marginal_of(self, list(map(inputs.variable, found))).derived()

    def mean(self) -> Result:
        """The mean: a column, for several variables."""
        from bayes_sym.laws.properties import mean

        return mean(self)

    def variance(self) -> Result:
        """The variance: the covariance matrix, for several variables."""
        from bayes_sym.laws.properties import variance

        return variance(self)

    def cdf(self, value: Any) -> Result:
        """The probability that the variable is at most `value`."""
        from bayes_sym.laws.properties import cdf

        return cdf(self, value)

    def quantile(self, probability: Any) -> Result:
        """The least value at which the cdf reaches `probability`."""
        from bayes_sym.summaries.quantiles import quantile

        return by_item(quantile(self, probability))

    def mode(self) -> Result:
        """The value of greatest density."""
        from bayes_sym.summaries.modes import mode

        return by_item(mode(self))

    def summary(
        self, quantiles: Sequence[Any] = (0.025, 0.5, 0.975), names: Any = None, subs: Any = None, digits: int = 4
    ) -> Any:
        """A table with a row for each variable, or entry of a vector: its mean, standard deviation and quantiles."""
        from bayes_sym.surfaces.summary import summary

        return summary(self, quantiles, names, subs, digits)

    def sample(self, size: int, seed: Any = None, subs: Any = None) -> Any:
        """A NumPy array of draws."""
        from bayes_sym.approximations.draws import sample

        return sample(self, size, seed, subs)

    def to_scipy(self, subs: Any = None) -> Any:
        """The law as a frozen SciPy distribution."""
        from bayes_sym.surfaces.scipy_laws import to_scipy

        return to_scipy(self, subs)

    def to_stats(self) -> Any:
        """The law as a `sympy.stats` random variable."""
        from bayes_sym.surfaces.interop import to_stats

        return to_stats(self)

    def only_variable(self, purpose: str) -> Symbol:
        if len(self.variables) != 1 or self.vectors or self.has_columns:
            raise ModelError(f"{purpose} needs a law of one variable: take its .marginal first")
        return self.variables[0]


def law_of(value: Any, what: str) -> Law:
    if not isinstance(value, Law):
        raise ModelError(f"{what} must be a law, such as bs.Beta(p, a, b) or bs.density(...), not {value!r}")
    return value


def model_of(value: Any, what: str = "the model") -> Law:
    """A law that has a likelihood."""
    model = law_of(value, what)
    if model.is_indexed:
        raise ModelError("the model's variable is a function of a count: use the count itself as the observation")
    return model


def live(parts: Sequence[Part], message: str) -> tuple[Part, ...]:
    """The parts that have weight. If none has, the law does not exist."""
    if not (kept := tuple(part for part in parts if part.weight is not ZERO)):
        raise UndefinedError(message)
    return kept
