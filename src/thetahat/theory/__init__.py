"""Trusted: named theorems with their hypotheses, which answer queries."""
