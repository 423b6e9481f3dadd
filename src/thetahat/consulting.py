"""The library's `check`: a verdict, with a second opinion on call where there is none."""

from dataclasses import replace
from typing import Any

from thetahat.checking import judge
from thetahat.checking.results import Result, Verdict
from thetahat.opinions import OF_UNDECIDED
from thetahat.syntax.links import Link


def check(subject: Any, *links: Link, assuming: Any = ()) -> Result:
    """The verdict on the weakest link of a chain. `.links` has them all."""
    result = judge.check(subject, *links, assuming=assuming)
    return replace(_consulted(result), links=tuple(map(_consulted, result.links)))


def _consulted(result: Result) -> Result:
    def consult() -> str:
        from thetahat.audit import audit

        opinion = audit(result.claim)
        return f"{OF_UNDECIDED[opinion.outcome]}: {opinion.detail}"

    return replace(result, consult=consult) if result.verdict is Verdict.UNDECIDED else result
