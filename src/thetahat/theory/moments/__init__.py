"""Trusted: moments of polynomials in sums of independent draws."""
