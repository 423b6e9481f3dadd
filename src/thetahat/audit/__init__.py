"""A second opinion on a claim, from plain numerics that share no rule with the engine."""

from thetahat.audit.auditing import audit
from thetahat.audit.opinion import Opinion, Outcome

__all__ = ["Opinion", "Outcome", "audit"]
