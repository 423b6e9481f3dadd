"""Untrusted proposers of points. Whatever they offer is checked exactly before it is used."""
