"""Trusted: likelihoods, their maxima, the method of moments, and optimal constants."""

from thetahat.theory.inference import likelihood_queries, mle

__all__ = ["likelihood_queries", "mle"]
