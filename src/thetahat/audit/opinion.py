"""What an audit returns."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    AGREES = "agrees"
    DISAGREES = "disagrees"
    NOT_AUDITED = "not audited"


@dataclass(frozen=True)
class Opinion:
    """`detail` gives the method and the points, the values that disagree, or why there is no opinion."""

    outcome: Outcome
    detail: str

    def __str__(self) -> str:
        return f"{self.outcome}: {self.detail}"
