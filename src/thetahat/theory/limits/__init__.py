"""Trusted: limits, ordinary and in probability."""
