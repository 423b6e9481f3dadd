"""Checks one derivation, and reports each of its links in plain text."""

from dataclasses import replace
from typing import Any

from sympy import Basic

from thetahat.checking.checked import Checked, check_written, link_failed, verdict_of_request
from thetahat.checking.claims import claims_of
from thetahat.checking.derivation import Chain, Request, Written
from thetahat.checking.results import Claim, Derived, Result, Verdict
from thetahat.errors import CannotDerive, InputError
from thetahat.runner.records import LinkReport, Settings
from thetahat.runner.worker.engine import Engine, theorems_named
from thetahat.runner.worker.places import place_of_argument
from thetahat.syntax.links import Link, Relation


class Checker:
    def __init__(self, written: Written, engine: Engine, settings: Settings) -> None:
        self._written, self._engine, self._settings = written, engine, settings
        # The claims and expressions that have no meaning. They cost their own link, not the derivation.
        self._refused: list[tuple[object, str]] = []

    def check(self) -> Checked:
        """Whatever the user's function raises passes through."""
        return check_written(self._written, self._judge, self._derive)

    def links(self, checked: Checked) -> tuple[LinkReport, ...]:
        links = []
        for entry, outcome in checked.entries:
            if isinstance(entry, Chain) and isinstance(outcome, tuple):
                pairs = zip(entry.claims, outcome, strict=True)
                links += [self._of_claim(claim, result, entry.rejected) for claim, result in pairs]
            elif isinstance(entry, Request) and isinstance(outcome, Derived | str):
                links.append(self._of_request(entry, outcome))
        return tuple(links)

    def _judge(self, claim: Claim) -> Result:
        try:
            return self._engine.judge(claim)
        except InputError as error:
            self._refused.append((claim, str(error)))
            return Result(Verdict.UNDECIDED, claim, reason=str(error))

    def _derive(self, expression: Basic, assuming: Any) -> Derived:
        try:
            return self._engine.derive(expression, assuming)
        except InputError as error:
            self._refused.append((expression, str(error)))
            raise CannotDerive(str(error)) from error

    def _was_refused(self, subject: object, reason: str) -> bool:
        return any(subject is other and reason == why for other, why in self._refused)

    def _of_claim(self, claim: Claim, result: Result, rejected: bool) -> LinkReport:
        failed = link_failed(result.verdict, rejected=rejected)
        link = LinkReport(
            place_of_argument(claim.link.origin or self._written.origin),
            str(result.verdict),
            failed,
            str(claim),
            conditions=tuple(map(str, result.conditions)),
            counterexample=str(result.counterexample or ""),
            reason=result.reason,
            help=(result.help or _assume(result.conditions)) if failed and not rejected else "",
            rejected=rejected,
            theorems=self._theorems(result),
            meaningless=self._was_refused(claim, result.reason),
        )
        if result.verdict is Verdict.UNDECIDED:
            wants_numbers = not link.meaningless and not self._engine.gave_up_on(claim)
        else:
            wants_numbers = self._settings.audit and result.verdict is Verdict.PROVED
        return self._engine.audited(link, claim) if wants_numbers else link

    def _of_request(self, request: Request, outcome: Derived | str) -> LinkReport:
        verdict = verdict_of_request(outcome)
        place = place_of_argument(request.origin)
        link = LinkReport(place, str(verdict), link_failed(verdict), f"{request.expression} = ?")
        if isinstance(outcome, str):
            return replace(link, reason=outcome, meaningless=self._was_refused(request.expression, outcome))
        link = replace(
            link,
            claim=f"{request.expression} = {outcome.value}",
            conditions=tuple(map(str, outcome.conditions)),
            help=_assume(outcome.conditions),
            theorems=self._theorems(outcome),
        )
        if self._settings.audit and verdict is Verdict.PROVED:
            [claim] = claims_of(
                request.expression, [Link(Relation.EQUALS, outcome.value)], request.hypotheses
            )
            return self._engine.audited(link, claim)
        return link

    def _theorems(self, outcome: Result | Derived) -> tuple[tuple[str, str], ...]:
        return theorems_named(step.rule for step in outcome.steps) if self._settings.theorems else ()


def _assume(conditions: tuple[Basic, ...]) -> str:
    return f"add d.assume({', '.join(map(str, conditions))})" if conditions else ""
