"""A solution as a tree of results, and the lines of it that fit on a page."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sympy import Basic

from thetahat.checking.results import Step

MOST_LINES = 10


@dataclass(frozen=True, eq=False)
class Part:
    """One chain of `steps`, and the results that it uses.

    `gist` is the reason when the chain is cut to one line. `filled` may go before the last step: it is the
    line before that with the values of the premises put in.
    """

    steps: tuple[Step, ...]
    premises: tuple[Part, ...] = ()
    gist: str = ""
    filled: Basic | None = None

    @property
    def subject(self) -> Basic:
        """None for a remark."""
        return self.steps[0].left

    @property
    def value(self) -> Basic:
        return self.steps[-1].right

    @property
    def is_one_line(self) -> bool:
        return len(self.steps) == 1 and not self.premises

    @property
    def key(self) -> object:
        first = self.steps[0]
        return first.reason if first.left is None else (first.left, first.relation, first.where)

    def in_brief(self) -> Part:
        first = self.steps[0]
        return Part((replace(first, right=self.value, reason=self.gist or first.reason),))


def laid_out(whole: Part) -> tuple[Step, ...]:
    """The deepest results are cut to one line each until the rest fits."""
    levels = [[whole]]
    while below := [premise for part in levels[-1] for premise in part.premises]:
        levels.append(below)
    keys = list(dict.fromkeys(part.key for level in levels for part in level))
    brief: set[object] = set()
    filled: set[object] = set()
    omitted: set[object] = set()

    def lines() -> list[Step]:
        return list(_lines(whole, brief, filled, set(omitted)))

    for key in reversed(keys[1:]):
        if len(lines()) > MOST_LINES:
            brief.add(key)
    # Many cases can be too much even so. Then each keeps its conclusion alone.
    for part in reversed(whole.premises):
        if len(lines()) > MOST_LINES and part.steps[0].where and part.subject != whole.subject:
            omitted.add(part.key)
    # The last cut may have made room for an earlier one to be undone.
    for key in keys:
        if key in brief:
            brief.remove(key)
            brief.update([key] if len(lines()) > MOST_LINES else [])
    for key in keys:
        if len(lines()) < MOST_LINES:
            filled.add(key)
    return tuple(lines())


def _lines(part: Part, brief: set[object], filled: set[object], told: set[object]) -> Iterator[Step]:
    if part.key in told:
        return
    told.add(part.key)
    part = part.in_brief() if part.key in brief else part
    for premise in part.premises:
        yield from _lines(premise, brief, filled, told)
    *earlier, last = part.steps
    yield from earlier
    if part.filled is not None and part.key in filled:
        yield replace(last, right=part.filled, reason="substituting")
        last = replace(last, reason="simplifying")
    yield last
