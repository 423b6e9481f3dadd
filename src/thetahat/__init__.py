"""A checker of derivations in statistical estimation.

Names load on first use, so that the pytest plugin and `thetahat --help` never import SymPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from thetahat.api import *  # noqa: F403

__all__ = [
    *("Derivation", "derivation", "check", "derive", "estimate", "Verdict", "CannotDerive", "InputError"),
    *("equals", "differs_from", "at_most", "at_least", "less_than", "greater_than", "rounds_to", "iff"),
    *("has_law", "tends_to", "is_sufficient_for", "Sample", "Variable"),
    *("E", "Var", "Cov", "P", "Bias", "MSE", "PDF", "CDF", "Likelihood", "LogLikelihood", "MLE", "MoM"),
    *("ArgMin", "ArgMax", "Fisher", "CRLB", "UMVUE", "PosteriorMean", "Plim", "AsymptoticVar"),
    *("Bernoulli", "Binomial", "Poisson", "Geometric", "NegativeBinomial", "DiscreteUniform"),
    *("Hypergeometric", "Finite", "Mass", "Uniform", "Normal", "LogNormal", "Exponential", "Gamma"),
    *("InverseGamma", "Beta", "ChiSquared", "StudentT", "FisherF", "Laplace", "Cauchy", "Rayleigh"),
    *("Pareto", "Weibull", "Density", "AnyLaw"),
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'thetahat' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module("thetahat.api"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
