"""Symbolic derivations in Bayesian decision theory."""

from importlib import import_module
from typing import Any

from bayes_sym.decisions import losses
from bayes_sym.decisions.estimator import bayes_estimator
from bayes_sym.decisions.loss import Loss
from bayes_sym.decisions.risk import bayes_risk, posterior_loss, risk
from bayes_sym.errors import BayesSymError, ModelError, NumericalError, UndefinedError
from bayes_sym.inference.information import fisher_information
from bayes_sym.inference.jeffreys import jeffreys_prior
from bayes_sym.inference.posterior import marginal, posterior, predictive
from bayes_sym.laws.constructors import atoms, density, mass
from bayes_sym.laws.families.continuous import (
    Beta,
    BetaPrime,
    Cauchy,
    ChiSquare,
    Exponential,
    Gamma,
    Gumbel,
    InverseGamma,
    InverseGaussian,
    Laplace,
    Logistic,
    LogNormal,
    Lomax,
    Normal,
    Pareto,
    Rayleigh,
    Student,
    Uniform,
    VonMises,
    Weibull,
)
from bayes_sym.laws.families.discrete import (
    Bernoulli,
    BetaBinomial,
    Binomial,
    DiscreteUniform,
    Geometric,
    Hypergeometric,
    NegativeBinomial,
    Poisson,
)
from bayes_sym.laws.law import Law
from bayes_sym.laws.operations import mixture
from bayes_sym.laws.properties import expectation, probability
from bayes_sym.results.result import Result
from bayes_sym.samples.simplex import Dirichlet, Multinomial

__all__ = [
    "BayesSymError",
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "BetaPrime",
    "Binomial",
    "Cauchy",
    "ChiSquare",
    "Dirichlet",
    "DiscreteUniform",
    "Exponential",
    "Gamma",
    "Geometric",
    "Gumbel",
    "Hypergeometric",
    "InverseGamma",
    "InverseGaussian",
    "Laplace",
    "Law",
    "LogNormal",
    "Logistic",
    "Lomax",
    "Loss",
    "ModelError",
    "Multinomial",
    "NegativeBinomial",
    "Normal",
    "NumericalError",
    "Pareto",
    "Poisson",
    "Rayleigh",
    "Result",
    "Student",
    "UndefinedError",
    "Uniform",
    "VonMises",
    "Weibull",
    "atoms",
    "bayes_estimator",
    "bayes_risk",
    "density",
    "expectation",
    "fisher_information",
    "jeffreys_prior",
    "losses",
    "marginal",
    "mass",
    "mixture",
    "posterior",
    "posterior_loss",
    "predictive",
    "probability",
    "risk",
]

# Imported on first use, so that `import bayes_sym` stays quick.
_LAZY = {
    "iid": "samples.sample",
    "plate": "samples.sample",
    "sufficient_statistic": "inference.sufficiency",
    "MultivariateNormal": "vectors.normal",
    "MultivariateStudent": "vectors.normal",
    "credible_set": "summaries.credible",
    "mle": "fitting.maxima",
    "map_estimator": "fitting.maxima",
    "empirical_bayes": "fitting.empirical",
    "exponential_family": "priors.exponential",
    "conjugate_prior": "priors.conjugate",
    "invariant_prior": "priors.invariant",
    "reference_prior": "priors.reference",
    "maxent_prior": "priors.entropy",
    "elicit": "priors.elicitation",
    "dominates": "comparison.dominance",
    "best_in_class": "comparison.classes",
    "admissible": "comparison.admissibility",
    "expected_utility": "comparison.utility",
    "fair_price": "comparison.utility",
    "certainty_equivalent": "comparison.utility",
    "rank_gambles": "comparison.utility",
    "minimax": "games.minimax",
    "least_favorable": "games.least_favorable",
    "is_minimax": "games.verdicts",
    "finite_game": "games.finite",
    "estimator_in_moments": "games.moments",
    "finite_prior": "games.moments",
    "model_probabilities": "hypotheses.factors",
    "minimal_training_samples": "hypotheses.training",
    "bayes_test": "hypotheses.testing",
    "bayes_factor": "hypotheses.factors",
    "gauss_hermite": "approximations",
    "importance_sampling": "approximations",
    "laplace_approximation": "approximations",
    "metropolis": "approximations",
    "monte_carlo": "approximations",
    "Verdict": "results.verdict",
    "verify": "claims",
    "claim": "claims",
    "misprint": "claims",
    "section": "claims",
    "from_tex": "notation",
    "from_stats": "surfaces.interop",
    "plot": "surfaces.plots",
    "table": "surfaces.tables",
    "settings": "engine.last_resort",
}
__all__.extend(_LAZY)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
