"""Builds the parts of a solution. A tactic proposes lines, and each is kept only if it is proved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sympy import Add, Basic, Expr, Integral, Piecewise, Sum, count_ops

from thetahat.algebra.budget import MOST_STEPS
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.rules import Rule
from thetahat.checking.deriving import derive
from thetahat.checking.exhibits import is_random
from thetahat.checking.judge import judge
from thetahat.checking.results import Claim, Derived, Step
from thetahat.checking.worked.outline import Part
from thetahat.errors import CannotDerive, InputError
from thetahat.syntax.cases import Cases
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
        self._chains: dict[Basic, list[Part]] = {}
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
        quoted = [each for each in premises if each.subject == before and each.is_one_line]
        if quoted and not last:
            premises, last = (
                tuple(each for each in premises if each is not quoted[0]),
                quoted[0].steps[0].reason,
            )
        filled = filled_in(before, premises)
        if before != value or not steps:
            reason = "substituting" if filled == value else "substituting and simplifying"
            reason = "simplifying" if filled == before else reason
            steps.append(Step(NORMAL_FORM.name, last or reason, right=value))
        telling = (
            not (last or filled.has(Query) or filled == before)
            and any(total.has(Query) for total in before.atoms(Add))
            and count_ops(value) + 1 < count_ops(filled) <= 40
            and self.holds(before, Step("", "", right=filled))
        )
        steps[0] = replace(steps[0], left=subject)
        return Part(tuple(steps), premises, gist, filled if telling else None)

    def cited(self, subject: Basic, keep: Callable[[Step], bool] = lambda _: True) -> Part:
        """The lines that the engine's own rules noted on their way to the value."""
        chains, value = [each for each in self.chains(subject) if keep(each.steps[0])], self.value(subject)
        ends = [place for place, each in enumerate(chains) if (each.subject, each.value) == (subject, value)]
        *premises, main = chains[: ends[0] + 1] if ends else [*chains, self.fact(subject, NORMAL_FORM)]
        # A value whose source was left out would come from nowhere.
        premises = [each for each in premises if each.subject is None or not each.subject.has(Integral)]
        opening = main.steps[0]
        if premises and opening.rule == NORMAL_FORM.name and self._restates(premises[-1], main):
            steps = list(premises.pop().steps)
            steps[0] = replace(steps[0], left=subject)
            main = Part((*steps[:-1], replace(steps[-1], right=value)))
        elif premises and premises[-1].subject is None and premises[-1].steps[0].rule == opening.rule:
            main = Part((replace(opening, reason=premises.pop().steps[0].reason), *main.steps[1:]))
        if (
            isinstance(value, Piecewise)
            and premises
            and main.steps == (opening,)
            and not _is_value(premises[-1])
        ):
            main = Part((replace(opening, reason="collecting the cases"),))
        first, *rest = main.steps
        if [step.rule for step in rest] == [NORMAL_FORM.name] and _is_closed(first.right, value):
            main = Part((replace(first, right=value),))
        noted = [step for each in (main, *reversed(premises)) for step in each.steps]
        telling = [step for step in (*noted, *self.derived(subject).steps) if step.reason != "simplifying"]
        if telling and not premises and noted == [opening] != telling[:1]:
            main = Part((replace(opening, rule=telling[0].rule, reason=telling[0].reason),))
        gist = telling[0].reason if telling else ""
        return Part(
            main.steps,
            tuple(premises),
            "integrating against " * gist.startswith("the density") + gist if len(main.steps) > 1 else gist,
        )

    def chains(self, subject: Basic) -> list[Part]:
        """The engine's lines, chain by chain, without any that cannot be proved as they are printed."""
        if subject in self._chains:
            return self._chains[subject]
        chains: list[list[Step]] = []
        before = None
        for noted in self.derived(subject).steps:
            if noted.right is None:
                chains += [[noted]] if len(noted.reason.split()) >= FEWEST_WORDS else []
                continue
            start = before if noted.left is None else noted.left
            goes_on = noted.left is None and bool(chains) and chains[-1][-1].right == before
            step = self._without_cases(noted, subject)
            if (
                start not in (None, step.right)
                and _is_readable(start, step.right)
                and self.holds(start, step)
            ):
                chains += [] if goes_on else [[]]
                chains[-1].append(step if goes_on else replace(step, left=start))
                start = step.right
            before = start
        return self._chains.setdefault(subject, [Part(tuple(each)) for each in chains])

    def _without_cases(self, step: Step, subject: Basic) -> Step:
        """If the value has one form, a line that holds only for some parameters is no part of its story."""
        step = replace(
            step,
            where=tuple(c for c in step.where if {c, getattr(c, "reversed", c)}.isdisjoint(self.hypotheses)),
        )
        if isinstance(self.value(subject), Piecewise):
            return step
        own = subject.free_symbols
        return replace(step, where=tuple(c for c in step.where if is_random(c) or not c.free_symbols <= own))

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


def filled_in(line: Basic, premises: Iterable[Part]) -> Basic:
    return line.xreplace({each.subject: each.value for each in premises if _is_value(each)})


def _is_value(part: Part) -> bool:
    first = part.steps[0]
    return first.left is not None and first.relation is Relation.EQUALS and not first.where


def _is_closed(line: Basic, value: Basic) -> bool:
    """Whether nothing but tidying is left between them."""
    return not line.has(Query, Integral) and (value.has(Sum) or not line.has(Sum))


def _is_readable(*sides: Basic | Law) -> bool:
    branches = [each for side in sides if isinstance(side, Basic) for each in side.atoms(Piecewise, Cases)]
    return not any(piece.has(Piecewise, Cases) for each in branches for piece in each.args)
