"""The public names, which the top-level package hands out on first use."""

# ruff: noqa: F401, F403
from thetahat.checking.derivation import Derivation, derivation
from thetahat.checking.estimates import estimate
from thetahat.checking.results import Verdict
from thetahat.checking.worked import derive
from thetahat.consulting import check
from thetahat.errors import CannotDerive, InputError
from thetahat.laws import *
from thetahat.reports import install_display
from thetahat.syntax.links import (
    at_least,
    at_most,
    differs_from,
    equals,
    greater_than,
    has_law,
    iff,
    is_sufficient_for,
    less_than,
    rounds_to,
    tends_to,
)
from thetahat.syntax.queries import (
    CDF,
    CRLB,
    MLE,
    MSE,
    PDF,
    UMVUE,
    ArgMax,
    ArgMin,
    AsymptoticVar,
    Bias,
    Cov,
    E,
    Fisher,
    Likelihood,
    LogLikelihood,
    MoM,
    P,
    Plim,
    PosteriorMean,
    Var,
)
from thetahat.syntax.samples import Sample, Variable

install_display()
