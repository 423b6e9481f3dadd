"""Trusted: the laws of statistics, and expectations through them.

A statistic is rewritten, with the same law, in as few independent variables as possible. `sums` and `normal`
replace the sums over samples, `merging` joins variables two at a time, and `images` gives the law of a
function of the last one. Where several remain, `iterated` averages over them in turn.
"""

from thetahat.theory.distributions.counts import by_counts
from thetahat.theory.distributions.designs import mean_given_design
from thetahat.theory.distributions.iterated import integrate_out
from thetahat.theory.distributions.means import by_scale, expect, of_folded_extreme, of_normal_spread
from thetahat.theory.distributions.statistics import law_of

__all__ = [
    "by_counts",
    "by_scale",
    "expect",
    "integrate_out",
    "law_of",
    "mean_given_design",
    "of_folded_extreme",
    "of_normal_spread",
]
