"""Trusted: likelihoods, their maxima, the method of moments, and optimal constants."""

from thetahat.theory.inference import likelihood_queries, method_of_moments, mle, optimisers

__all__ = ["likelihood_queries", "method_of_moments", "mle", "optimisers"]
