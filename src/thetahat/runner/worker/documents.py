"""Checks one document, and reports each of its relations."""

from collections import defaultdict
from dataclasses import replace

from thetahat.algebra.budget import MOST_STEPS
from thetahat.checking.results import Claim, Result
from thetahat.reading import CheckedDocument, CheckedLink, Outcome, check_document
from thetahat.runner.records import LinkReport, Place, Settings
from thetahat.runner.worker.engine import Engine, theorems_named

# A line has several readings, and a document has many lines that no rule applies to.
_STEPS = MOST_STEPS // 4


def check(file: str, engine: Engine, settings: Settings) -> tuple[CheckedDocument, tuple[LinkReport, ...]]:
    proved: defaultdict[tuple[str, int], list[Claim]] = defaultdict(list)

    def judge(claim: Claim) -> Result:
        result = engine.judge(claim, _STEPS)
        if settings.audit and result and claim.link.origin:
            proved[claim.link.origin.file, claim.link.origin.line].append(claim)
        # The steps serve only to name the theorems, and are dear.
        return result if settings.theorems or settings.typeset else replace(result, explain=tuple)

    document = check_document(file, judge)
    links = [
        _with_audit(_report(link, settings), proved[link.file, link.line], engine)
        if settings.audit and link.verdict is Outcome.PROVED
        else _report(link, settings)
        for link in document.links
    ]
    return document, tuple(links)


def _report(link: CheckedLink, settings: Settings) -> LinkReport:
    passes = (Outcome.PROVED, Outcome.DECLARED)
    return LinkReport(
        Place(link.file, link.line),
        str(link.verdict),
        link.verdict not in passes if settings.strict else link.verdict is Outcome.REFUTED,
        link.claim,
        conditions=link.conditions,
        counterexample=link.counterexample,
        reason=link.reason,
        help=link.help or (link.directive and f"a comment would settle it: {link.directive}"),
        understood=link.understood,
        theorems=theorems_named(link.rules) if settings.theorems else (),
    )


def _with_audit(link: LinkReport, claims: list[Claim], engine: Engine) -> LinkReport:
    """`claims` are those proved on the link's line."""
    own = [claim for claim in claims if str(claim) in link.understood] or claims
    if not own:
        return replace(link, audit="not audited", audit_detail="it was settled without a claim to recompute")
    opinions = [engine.audited(link, claim) for claim in own]
    return max(opinions, key=lambda opinion: ("agrees", "not audited", "disagrees").index(opinion.audit))
