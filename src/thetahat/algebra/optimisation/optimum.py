"""What is sought in a maximisation, and what is found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from thetahat.algebra.failures import Missing
from thetahat.algebra.rules import Rule
from thetahat.algebra.terms import Term


@dataclass(frozen=True)
class Goal:
    """With `closure`, a finite limit at an end that is left out counts as the value there.

    `bounded` promises that the function is bounded above. The rest are words for messages.
    """

    closure: bool = False
    bounded: bool = False
    name: str = "the objective"
    best: str = "maximum"


class Unbounded(Missing):
    """The supremum is infinite."""


def unbounded(goal: Goal) -> Missing:
    return Unbounded(f"{goal.name} is unbounded, so it has no {goal.best}")


def not_attained(goal: Goal) -> Missing:
    return Missing(f"{goal.name} has no {goal.best}: it keeps improving towards an end that is not allowed")


@dataclass(frozen=True)
class Tie:
    """Where `when` holds, each of `points` is a maximiser. Unless `complete`, so is a continuum of others."""

    when: Term
    points: tuple[Term, ...]
    complete: bool

    def subs(self, mapping: Mapping[Any, Term]) -> Tie:
        return Tie(self.when.subs(mapping), tuple(each.subs(mapping) for each in self.points), self.complete)

    def missing(self, goal: Goal) -> Missing:
        shape = "it has a tie" if self.complete else "it is flat there"
        return Missing(f"{goal.name} has its {goal.best} at more than one point: {shape}")


@dataclass(frozen=True)
class Optimum:
    """`point` is a maximiser, and the only one unless there is a `tie`. `rule` is the theorem that shows it.

    `slope` is the derivative, and `root` is where it changes sign, if the proof used them. `on_edge` says
    that the point may be an end of the range, and `singular` is a condition under which the function's
    formula may have no value there, but only a limit.
    """

    point: Term
    rule: Rule
    tie: Tie | None = None
    slope: Term | None = None
    root: Term | None = None
    on_edge: bool = False
    singular: Term | None = None

    def subs(self, mapping: Mapping[Any, Term]) -> Optimum:
        parts = {name: getattr(self, name) for name in ("point", "tie", "slope", "root", "singular")}
        return replace(self, **{name: part.subs(mapping) for name, part in parts.items() if part is not None})
