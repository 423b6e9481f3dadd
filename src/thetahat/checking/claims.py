"""From a subject and its links to the claims that are judged one by one."""

from collections.abc import Sequence
from typing import Any

from sympy import Basic, Indexed, Tuple

from thetahat.checking.results import Claim
from thetahat.errors import InputError
from thetahat.syntax.law import Law
from thetahat.syntax.links import Link, Relation
from thetahat.syntax.samples import Draw, samples_in
from thetahat.syntax.values import as_basic, as_condition, as_expr, is_condition


def as_hypotheses(assuming: Any) -> tuple[Basic, ...]:
    conditions = assuming if hasattr(assuming, "__iter__") and not isinstance(assuming, str) else [assuming]
    return tuple(as_condition(condition, "a hypothesis") for condition in conditions)


def claims_of(subject: Any, links: Sequence[Link], hypotheses: tuple[Basic, ...]) -> list[Claim]:
    if not links:
        raise InputError("a chain needs a link after its subject, such as equals(...)")
    for link in links:
        if not isinstance(link, Link):
            raise InputError(f"{link!r:.60} is not a link: wrap it, as in equals(...) or at_most(...)")
    if isinstance(subject, tuple | list):
        subject = Tuple(*subject)
    line = as_basic(subject, "the subject")
    samples = tuple(samples_in(line, *(link.right for link in links if isinstance(link.right, Basic))))
    claims = []
    for link in links:
        _refuse_mismatch(line, link)
        claims.append(Claim(line, link, hypotheses, samples))
        line = link.line_after(line)
    return claims


def loose_index(claim: Claim) -> str:
    """A complaint if a hypothesis such as x[i] > 0 was surely meant for every i, though it speaks of one."""
    for hypothesis in claim.hypotheses:
        for entry in sorted(hypothesis.atoms(Indexed, Draw), key=str):
            indices = Tuple(*entry.indices).free_symbols & hypothesis.free_symbols
            if indices and (loose := indices - _symbols_outside_hypotheses(claim)):
                return (
                    f"the hypothesis {hypothesis} speaks of one {min(map(str, loose))} only, and then the "
                    "claim can fail. To say it of every entry, use IndexedBase(..., positive=True), or "
                    "X.min() and X.max()"
                )
    return ""


def _symbols_outside_hypotheses(claim: Claim) -> set[Basic]:
    sides = [side for side in (claim.left, claim.link.right) if isinstance(side, Basic | Law)]
    samples = [*claim.samples, *samples_in(*claim.hypotheses)]
    return set().union(*(side.free_symbols for side in sides), *(sample.parameters for sample in samples))


def _refuse_mismatch(line: Basic, link: Link) -> None:
    if link.relation is Relation.IFF:
        as_condition(line, "the line before iff")
    elif is_condition(line):
        raise InputError(f"{line} is a condition, so the link after it must be iff(...)")
    elif link.relation is not Relation.IS_SUFFICIENT_FOR:
        as_expr(line, "the line before a link")
