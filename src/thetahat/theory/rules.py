"""Every theorem, and every kind of node that can be read. Importing a module registers what it holds."""

from thetahat.algebra.rules import RULES
from thetahat.theory import elementary, inference, limits, moment_queries, operators, statistics

__all__ = ["RULES", "elementary", "inference", "limits", "moment_queries", "operators", "statistics"]
