"""Trusted: expressions at observed data."""

from thetahat.theory.observed import reading

__all__ = ["reading"]
