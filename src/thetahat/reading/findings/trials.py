"""What the engine answered for a link, and how that is put to the author."""

import re
from dataclasses import dataclass

from thetahat.checking.results import Result, Verdict
from thetahat.reading.meaning.posing import Posed
from thetahat.reading.outcomes import Outcome


@dataclass(frozen=True)
class Finding:
    verdict: Outcome
    reason: str = ""
    conditions: tuple[str, ...] = ()
    counterexample: str = ""
    help: str = ""
    directive: str = ""
    understood: str = ""
    rules: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        return self.verdict in (Outcome.PROVED, Outcome.CONDITIONAL)


@dataclass(frozen=True)
class Trial:
    """The engine's answer over all readings: the best one, or the likeliest if all are refuted."""

    verdict: Verdict | None  # None if there is no reading
    reason: str = ""
    posed: Posed | None = None
    result: Result | None = None
    doubts: tuple[tuple[str, str], ...] = ()

    @property
    def holds(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)

    @property
    def fails(self) -> bool:
        return self.verdict is Verdict.REFUTED


def readable(text: object) -> str:
    """Without the marks that keep bound variables and indexed letters apart inside."""
    return re.sub(r"(?<![\w\]])_(?=[A-Za-z])|_(?=\[)", "", str(text))


def understanding(trial: Trial) -> str:
    if trial.result is None or not trial.posed:
        return ""
    claim = trial.result.claim
    given = [f"{sample} ~ {sample.law}" for sample in trial.posed.builder.samples] + [
        str(each) for each in claim.hypotheses
    ]
    return readable(f"{claim}{', given ' if given else ''}{', '.join(given)}")


def held(trial: Trial, *more: str) -> Finding:
    assert trial.result is not None and trial.posed
    provisos = trial.posed.builder.provisos
    conditions = (*map(readable, trial.result.conditions), *provisos, *more)
    return Finding(
        Outcome.CONDITIONAL if conditions or trial.verdict is Verdict.CONDITIONAL else Outcome.PROVED,
        conditions=conditions,
        directive=next(iter(provisos.values()), ""),
        understood=understanding(trial),
        rules=tuple(dict.fromkeys(step.rule for step in trial.result.steps)),
    )


def failed(trial: Trial) -> Finding:
    assert trial.result is not None
    result = trial.result
    left, _, right = result.help.partition(" = ")  # plain algebra may have no simpler value
    return Finding(
        Outcome.REFUTED,
        readable(result.reason),
        counterexample=readable(result.counterexample or ""),
        help="" if left == right else readable(result.help),
        understood=understanding(trial),
    )
