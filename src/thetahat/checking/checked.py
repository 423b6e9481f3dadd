"""A derivation together with the outcome of everything that it claims."""

from collections.abc import Callable
from dataclasses import dataclass

from thetahat.checking.derivation import Chain, Entry, Request, Written
from thetahat.checking.results import Claim, Derived, Result, Verdict
from thetahat.errors import CannotDerive

Judge = Callable[[Claim], Result]
# Called as `derive(expression, assuming=hypotheses)`.
Derive = Callable[..., Derived]
# A Chain has a Result for each claim. A Request has a Derived, or the reason why there is none.
Outcome = tuple[Result, ...] | Derived | str | None


@dataclass(frozen=True)
class Checked:
    written: Written
    entries: tuple[tuple[Entry, Outcome], ...]

    @property
    def failed(self) -> bool:
        return any(entry_failed(entry, outcome) for entry, outcome in self.entries)


def check_written(written: Written, judge: Judge, derive: Derive) -> Checked:
    """Record a derivation and settle its entries in order. An `InputError` passes through."""
    entries = written.record().entries
    return Checked(written, tuple((entry, outcome_of(entry, judge, derive)) for entry in entries))


def outcome_of(entry: Entry, judge: Judge, derive: Derive) -> Outcome:
    if isinstance(entry, Chain):
        return tuple(judge(claim) for claim in entry.claims)
    if isinstance(entry, Request):
        try:
            return derive(entry.expression, assuming=entry.hypotheses)
        except CannotDerive as stuck:
            return str(stuck)
    return None


def link_failed(verdict: Verdict, *, rejected: bool = False) -> bool:
    """In a derivation any verdict but proved fails, or any but refuted under `d.reject`."""
    return verdict is not (Verdict.REFUTED if rejected else Verdict.PROVED)


def verdict_of_request(outcome: Derived | str) -> Verdict:
    if isinstance(outcome, str):
        return Verdict.UNDECIDED
    return Verdict.CONDITIONAL if outcome.conditions else Verdict.PROVED


def entry_failed(entry: Entry, outcome: Outcome) -> bool:
    if outcome is None:
        return False
    if isinstance(outcome, tuple):
        rejected = isinstance(entry, Chain) and entry.rejected
        return any(link_failed(result.verdict, rejected=rejected) for result in outcome)
    return link_failed(verdict_of_request(outcome))
