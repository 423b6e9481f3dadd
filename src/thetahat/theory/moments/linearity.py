"""The theorems on linear combinations, which many rules and worked solutions cite."""

from thetahat.algebra.rules import theorem

LINEARITY = theorem(
    "mean_of_sum",
    "linearity of expectation",
    """If each term of a finite linear combination has a mean, the combination has the same combination of
    the means.""",
)
INDEPENDENT_VARIANCES = theorem(
    "variance_of_independent_sum",
    "variances of independent terms add",
    """The variance of a linear combination of independent terms is the sum of their variances times the
    squared weights.""",
)
