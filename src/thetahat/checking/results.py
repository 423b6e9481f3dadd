"""What a check or a derivation returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from sympy import Basic, Expr
from sympy.concrete.expr_with_limits import ExprWithLimits

from thetahat.syntax.law import Law
from thetahat.syntax.links import Link, Relation
from thetahat.syntax.samples import Sample


class Verdict(StrEnum):
    PROVED = "proved"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Claim:
    """One link with the line before it. `samples` are those of its chain, whose laws restrict it too."""

    left: Basic
    link: Link
    hypotheses: tuple[Basic, ...] = ()
    samples: tuple[Sample, ...] = ()

    def __str__(self) -> str:
        return self.link.claim_about(self.left)


@dataclass(frozen=True)
class Step:
    """One use of a named rule: `left relation right`, wherever the conditions in `where` hold.

    `left` is None if the line goes on from the one before, and `right` is None if the step is words alone.
    `reason` is prose, with mathematics between dollar signs.
    """

    rule: str
    reason: str
    left: Basic | None = None
    relation: Relation = Relation.EQUALS
    right: Basic | Law | None = None
    where: tuple[Basic, ...] = ()

    def __str__(self) -> str:
        if self.right is None:
            return f"({self.reason})"
        where = f" for {', '.join(map(str, self.where))}" if self.where else ""
        return (
            f"{'' if self.left is None else self.left} {self.relation} {self.right}{where}   ({self.reason})"
        )


@dataclass(frozen=True)
class Counterexample:
    """An allowed point where a claim fails.

    `point` maps symbols, draws and entries to exact values, and `laws` gives a real law for each `AnyLaw`
    sample. A side is None where it does not exist or is no number; `note` then says what fails.
    """

    point: dict[Basic, Expr]
    left: Basic | None = None
    right: Basic | None = None
    laws: dict[Sample, Law] = field(default_factory=dict)
    note: str = ""

    def __str__(self) -> str:
        parts = [f"{name} = {value}" for name, value in self.point.items()]
        parts += [f"{sample} ~ {law}" for sample, law in self.laws.items()]
        place = f"at {', '.join(parts)} " if parts else ""
        if self.left is None or self.right is None:
            return place + self.note
        note = f"; {self.note}" if self.note else ""
        left, right = _with_decimal(self.left), _with_decimal(self.right)
        return f"{place}the left side is {left} and the right side is {right}{note}"


def _with_decimal(value: Basic) -> str:
    """Two irrational values are compared by eye through their decimals."""
    irrational = isinstance(value, Expr) and value.is_number and not value.is_Number
    return f"{value} ≈ {float(value):.6g}" if irrational and not value.has(ExprWithLimits) else str(value)


@dataclass(frozen=True)
class Result:
    """The verdict on one link or, from `check`, on the weakest link of a chain. Truthy only when proved."""

    verdict: Verdict
    claim: Claim
    conditions: tuple[Basic, ...] = ()
    counterexample: Counterexample | None = None
    # Where it got stuck, or what does not exist.
    reason: str = ""
    # Every link of the chain, from `check`.
    links: tuple[Result, ...] = ()
    # Steps and advice are built only if someone reads them.
    explain: Callable[[], tuple[Step, ...]] = field(default=tuple, repr=False, compare=False)
    advise: Callable[[], str] = field(default=str, repr=False, compare=False)
    consult: Callable[[], str] = field(default=str, repr=False, compare=False)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return self.explain()

    @cached_property
    def help(self) -> str:
        """The right value, or the hypothesis to add, where that was itself proved."""
        return self.advise()

    @cached_property
    def numbers(self) -> str:
        """For an undecided link from `check`: whether plain numerics agree with it."""
        return self.consult()

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PROVED

    def __repr__(self) -> str:
        details = [
            str(self.counterexample or ""),
            self.reason,
            self.numbers,
            self.help and f"help: {self.help}",
        ]
        return "\n  ".join([f"{self.verdict}: {self.claim}", *filter(None, details)])


@dataclass(frozen=True)
class Derived:
    """A closed form for `expression`, right wherever `hypotheses` and `conditions` hold."""

    expression: Basic
    value: Basic
    conditions: tuple[Basic, ...] = ()
    hypotheses: tuple[Basic, ...] = ()
    explain: Callable[[], tuple[Step, ...]] = field(default=tuple, repr=False, compare=False)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return self.explain()

    def __repr__(self) -> str:
        conditions = f" for {', '.join(map(str, self.conditions))}" if self.conditions else ""
        return f"{self.expression} = {self.value}{conditions}"
