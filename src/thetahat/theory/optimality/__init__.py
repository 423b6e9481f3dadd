"""Trusted: information, sufficiency, best unbiased estimators and posterior means."""

from thetahat.theory.optimality import information, posterior, sufficiency, umvue

__all__ = ["information", "posterior", "sufficiency", "umvue"]
