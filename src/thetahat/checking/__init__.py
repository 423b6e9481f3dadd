"""Links, verdicts and derivations. Nothing else forms a verdict."""
