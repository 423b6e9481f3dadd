"""Trusted: one declaration for each family of laws."""

from thetahat.laws.any_law import AnyLaw
from thetahat.laws.discrete import (
    Bernoulli,
    Binomial,
    DiscreteUniform,
    Geometric,
    Hypergeometric,
    NegativeBinomial,
    Poisson,
)
from thetahat.laws.location_scale import Cauchy, Laplace, Normal, StudentT, Uniform
from thetahat.laws.positive import (
    Beta,
    ChiSquared,
    Exponential,
    FisherF,
    Gamma,
    InverseGamma,
    LogNormal,
    Pareto,
    Rayleigh,
    Weibull,
)
from thetahat.laws.written import Density, Finite, Mass

__all__ = [
    "AnyLaw",
    "Bernoulli",
    "Beta",
    "Binomial",
    "Cauchy",
    "ChiSquared",
    "Density",
    "DiscreteUniform",
    "Exponential",
    "Finite",
    "FisherF",
    "Gamma",
    "Geometric",
    "Hypergeometric",
    "InverseGamma",
    "Laplace",
    "LogNormal",
    "Mass",
    "NegativeBinomial",
    "Normal",
    "Pareto",
    "Poisson",
    "Rayleigh",
    "StudentT",
    "Uniform",
    "Weibull",
]
