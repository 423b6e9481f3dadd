"""The engine and the audit, with every call on a budget."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sympy import Basic

from thetahat.algebra.budget import MOST_STEPS
from thetahat.checking import judge, worked
from thetahat.checking.results import Claim, Derived, Result, Verdict
from thetahat.errors import CannotDerive, InputError
from thetahat.runner.records import LinkReport
from thetahat.runner.worker.guard import GivenUp, Guard


class Engine:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._given_up: list[Claim] = []

    def judge(self, claim: Claim, steps: float = MOST_STEPS) -> Result:
        try:
            result = self._guard.run(lambda: judge.judge(claim, steps))
        except GivenUp as why:
            self._given_up.append(claim)
            return Result(Verdict.UNDECIDED, claim, reason=str(why))
        # Steps and advice are worked out when first read. The verdict stands even if they cannot be.
        return replace(
            result,
            explain=lambda: self._guard.attempt(lambda: result.steps, ()),
            advise=lambda: self._guard.attempt(lambda: result.help, ""),
        )

    def derive(self, expression: Basic, assuming: Any) -> Derived:
        try:
            derived = self._guard.run(lambda: worked.derive(expression, assuming=assuming))
        except GivenUp as why:
            raise CannotDerive(str(why)) from why
        return replace(derived, explain=lambda: self._guard.attempt(lambda: derived.steps, ()))

    def gave_up_on(self, claim: Claim) -> bool:
        return any(claim is other for other in self._given_up)

    def audited(self, link: LinkReport, claim: Claim) -> LinkReport:
        """The link with the opinion of plain numerics. It fails if they disagree."""

        def ask() -> tuple[str, str]:
            from thetahat.audit import audit

            opinion = audit(claim)
            return str(opinion.outcome), opinion.detail

        try:
            outcome, detail = self._guard.run(ask)
        except (GivenUp, InputError, CannotDerive) as why:
            outcome, detail = "not audited", str(why)
        return replace(link, audit=outcome, audit_detail=detail, failed=link.failed or outcome == "disagrees")


def theorems_named(names: Iterable[str]) -> tuple[tuple[str, str], ...]:
    from thetahat.theory.rules import RULES

    statements = {name: RULES[name].statement if name in RULES else "" for name in names}
    return tuple((name, " ".join(statement.split())) for name, statement in statements.items())
