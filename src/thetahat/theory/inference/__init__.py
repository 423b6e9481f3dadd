"""Trusted: likelihoods, their maxima, and optimal estimators."""
