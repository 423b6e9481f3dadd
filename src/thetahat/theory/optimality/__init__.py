"""Trusted: information, sufficiency, best unbiased estimators and posterior means."""

from thetahat.theory.optimality import umvue

__all__ = ["umvue"]
