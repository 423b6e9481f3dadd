"""What users write: inert SymPy nodes for draws, statistics and queries, and the links of a chain."""
