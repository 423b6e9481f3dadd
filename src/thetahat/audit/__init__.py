"""A second opinion on a claim, from plain numerics that share no rule with the engine."""

from thetahat.audit.opinion import Opinion, Outcome
from thetahat.checking.results import Claim

__all__ = ["Opinion", "Outcome", "audit"]


def audit(claim: Claim) -> Opinion:
    return Opinion(Outcome.NOT_AUDITED, "no numerical method covers this link")
