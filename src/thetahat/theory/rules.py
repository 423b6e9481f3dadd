"""Every theorem, and every kind of node that can be read. Importing a module registers what it holds."""

from thetahat.algebra.rules import RULES, theorem
from thetahat.theory import (
    comparisons,
    elementary,
    inference,
    law_claims,
    law_queries,
    limits,
    moment_queries,
    operators,
    optimality,
    statistics,
)

__all__ = [
    "RULES",
    "comparisons",
    "elementary",
    "inference",
    "law_claims",
    "law_queries",
    "limits",
    "moment_queries",
    "operators",
    "optimality",
    "statistics",
]

NORMAL_FORM = theorem(
    "normal_form",
    "simplifying",
    """Two expressions are equal where both exist if their difference has numerator 0 as a quotient of
    polynomials in generators: symbols, draws, sums of symbolic length, gammas, powers and logarithms. Each
    rewrite on the way has its guard proved, or the claim is split into cases.""",
)
SIGN_CERTIFICATE = theorem(
    "sign_certificate",
    "by the sign of the difference",
    """A comparison holds if a rigorous enclosure shows it; or if, after a change of variables that covers the
    allowed points, all coefficients of the difference have one sign; or if it holds at the global minimum in
    one symbol; or if a monotone difference has that sign at the end of its range; or by induction on an
    integer; or if z3 finds its negation impossible. Generators enter with their supports and with the
    Cauchy–Schwarz, Jensen, Bernoulli and tangent-line inequalities.""",
)
EXACT_POINT = theorem(
    "exact_counterexample",
    "evaluating both sides at one point",
    """A claim is false if exact values or Arb balls show that it fails at an allowed point: with a real law
    for AnyLaw, and with data that have positive mass or around which it fails on a whole ball of positive
    density.""",
)
