"""Trusted: exact terms, their normal form, signs, sums, integrals and enclosures."""
