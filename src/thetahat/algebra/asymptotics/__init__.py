"""Expansions as one symbol grows, each with a proved order of error."""
