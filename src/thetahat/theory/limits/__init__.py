"""Trusted: limits, ordinary and in probability."""

from thetahat.theory.limits import queries

__all__ = ["queries"]
