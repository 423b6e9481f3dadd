"""The register of named theorems. A verdict rests on these, and the manual lists them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """`reason` is a few words for a worked solution, and `statement` is the theorem with its hypotheses."""

    name: str
    reason: str
    statement: str


RULES: dict[str, Rule] = {}


def theorem(name: str, reason: str, statement: str) -> Rule:
    rule = Rule(name, reason, " ".join(statement.split()))
    if RULES.setdefault(name, rule) != rule:
        raise ValueError(f"two theorems are named {name}")
    return rule
