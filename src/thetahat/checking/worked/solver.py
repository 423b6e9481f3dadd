"""Builds the parts of a solution. A tactic proposes lines, and each is kept only if it is proved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sympy import Basic, Expr, count_ops

from thetahat.algebra.budget import MOST_STEPS
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.rules import Rule
from thetahat.checking.deriving import derive
from thetahat.checking.judge import judge
from thetahat.checking.results import Claim, Derived, Step
from thetahat.checking.worked.outline import Part
from thetahat.errors import CannotDerive, InputError
from thetahat.syntax.law import Law
from thetahat.syntax.links import Link, Relation
from thetahat.syntax.queries import Query
from thetahat.syntax.samples import samples_in
from thetahat.theory.rules import NORMAL_FORM

Tactic = Callable[[Any, "Solver"], Part | None]
T = TypeVar("T", bound=Tactic)
# A right side, the theorem behind it, and the words for the reader if they are not the theorem's own.
Line = tuple[Basic, Rule] | tuple[Basic, Rule, str]
DEEPEST = 5
# A remark from the engine with fewer words is the bare name of a rule.
FEWEST_WORDS = 6


class NotShown(Exception):
    """A tactic needs a value that has no closed form here, or a line that is not proved."""


class Tactics(list[tuple[tuple[type, ...], Tactic]]):
    """Tactics with the kinds of subject that each is for. The first that gives a part is used."""

    def tells(self, *kinds: type) -> Callable[[T], T]:
        def register(tactic: T) -> T:
            self.append((kinds, tactic))
            return tactic

        return register


class Solver:
    def __init__(self, derived: Derived, hypotheses: Sequence[Basic], tactics: Tactics) -> None:
        self._tactics = tactics
        self.hypotheses = (*hypotheses, *derived.conditions)
        self.samples = tuple(samples_in(derived.expression))
        self._derived = {derived.expression: replace(derived, conditions=())}
        self._parts: dict[Basic, Part] = {}
        self._open: list[Basic] = []

    @property
    def is_at_top(self) -> bool:
        return len(self._open) == 1

    def derived(self, subject: Basic, *where: Basic) -> Derived:
        if where or subject not in self._derived:
            try:
                found = derive(subject, [*self.hypotheses, *where])
            except (CannotDerive, InputError):
                raise NotShown from None
            if found.conditions:
                raise NotShown
            return found if where else self._derived.setdefault(subject, found)
        return self._derived[subject]

    def value(self, subject: Basic, *where: Basic) -> Expr:
        return subject if subject.is_Atom else self.derived(subject, *where).value

    def holds(self, left: Basic, step: Step) -> bool:
        claim = Claim(left, Link(step.relation, step.right), (*self.hypotheses, *step.where), self.samples)
        try:
            return bool(judge(claim, MOST_STEPS // 2))
        except InputError:
            return False

    def part(self, subject: Basic) -> Part:
        if subject in self._open:
            raise NotShown
        if subject not in self._parts:
            self.derived(subject)
            self._open.append(subject)
            try:
                self._parts[subject] = self._by_tactic(subject) or self.cited(subject)
            finally:
                self._open.pop()
        return self._parts[subject]

    def _by_tactic(self, subject: Basic) -> Part | None:
        for kinds, tactic in self._tactics if len(self._open) <= DEEPEST else ():
            with suppress(NotShown, Missing, Stuck):
                if isinstance(subject, kinds) and (found := tactic(subject, self)):
                    return found
        return None

    def fact(self, subject: Basic, rule: Rule, reason: str = "") -> Part:
        """A value in one line."""
        return Part((Step(rule.name, reason or rule.reason, subject, right=self.value(subject)),))

    def stated(self, left: Basic, right: Basic | Law, rule: Rule, reason: str = "") -> Part:
        """An identity, or a law, in one line."""
        relation = Relation.HAS_LAW if isinstance(right, Law) else Relation.EQUALS
        step = Step(rule.name, reason or rule.reason, left, relation, right)
        if not self.holds(left, step):
            raise NotShown
        return Part((step,))

    def chain(
        self, subject: Basic, premises: Iterable[Part], *lines: Line, last: str = "", gist: str = ""
    ) -> Part:
        """From the subject through the lines to its value, for which `last` is the reason."""
        premises, value = tuple(premises), self.value(subject)
        steps: list[Step] = []
        before = subject
        for right, rule, *words in lines:
            if right != before and before != value:
                steps.append(Step(rule.name, "".join(words) or rule.reason, right=right))
                if right != value and not self.holds(before, steps[-1]):
                    raise NotShown
                before = right
        filled = before.xreplace({each.subject: each.value for each in premises if _is_value(each)})
        if before != value or not steps:
            reason = "substituting" if filled == value else "substituting and simplifying"
            reason = "simplifying" if filled == before else reason
            steps.append(Step(NORMAL_FORM.name, last or reason, right=value))
        telling = (
            not (last or filled.has(Query) or filled == before)
            and count_ops(value) + 1 < count_ops(filled) <= 40
            and self.holds(before, Step("", "", right=filled))
        )
        steps[0] = replace(steps[0], left=subject)
        return Part(tuple(steps), premises, gist, filled if telling else None)

    def cited(self, subject: Basic, keep: Callable[[Step], bool] = lambda _: True) -> Part:
        """The lines that the engine's own rules noted on their way to the value."""
        chains = self.chains(subject, keep)
        value = self.value(subject)
        ends = [place for place, each in enumerate(chains) if (each.subject, each.value) == (subject, value)]
        if not ends:
            chains.append(self.fact(subject, NORMAL_FORM))
        *premises, main = chains[: ends[0] + 1] if ends else chains
        if premises and main.steps[0].rule == NORMAL_FORM.name and self._restates(premises[-1], main):
            first, *rest = premises.pop().steps
            main = Part((replace(first, left=subject), *rest))
            main = Part((*main.steps[:-1], replace(main.steps[-1], right=value)))
        reasons = [step.reason for each in (main, *reversed(premises)) for step in each.steps]
        gist = next((reason for reason in reasons if reason != NORMAL_FORM.reason), "")
        return Part(main.steps, tuple(premises), gist)

    def chains(self, subject: Basic, keep: Callable[[Step], bool] = lambda _: True) -> list[Part]:
        """The engine's lines, chain by chain, without any that cannot be proved as they are printed."""
        chains: list[list[Step]] = []
        before = None
        for step in self.derived(subject).steps:
            if step.right is None:
                chains += [[step]] if len(step.reason.split()) >= FEWEST_WORDS and keep(step) else []
                continue
            start = before if step.left is None else step.left
            goes_on = step.left is None and bool(chains) and chains[-1][-1].right == before
            if start == step.right:
                continue
            if start is not None and keep(step) and self.holds(start, step):
                chains += [] if goes_on else [[]]
                chains[-1].append(step if goes_on else replace(step, left=start))
                start = step.right
            before = start
        return [Part(tuple(each)) for each in chains]

    def _restates(self, earlier: Part, main: Part) -> bool:
        """Whether the last line only spells the subject of the chain before it in another way."""
        old, new = earlier.subject, main.subject
        if not (isinstance(new, Query) and type(old) is type(new) and _is_value(earlier)):
            return False
        same = Step("", "", right=new.args[0])
        return (
            isinstance(old, Query)
            and (not isinstance(new.args[0], Expr) or self.holds(old.args[0], same))
            and self.holds(earlier.value, main.steps[-1])
        )


def _is_value(part: Part) -> bool:
    first = part.steps[0]
    return first.left is not None and first.relation is Relation.EQUALS and not first.where
