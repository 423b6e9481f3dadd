"""From the notes of the runs to the steps that a reader sees."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from sympy import Basic

from thetahat.algebra.budget import metered
from thetahat.algebra.context import Note
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.logic import is_condition
from thetahat.algebra.rules import RULES, Rule
from thetahat.algebra.terms import Term, powers_of
from thetahat.checking.results import Step
from thetahat.syntax.links import Relation
from thetahat.theory import shown
from thetahat.theory.presentation import neat
from thetahat.theory.setting import Case, Setting
from thetahat.theory.writer import Writer


def steps_of(setting: Setting, cases: Iterable[Case[Any]]) -> list[Step]:
    steps: dict[tuple[Any, str], Step] = {}
    with metered(first_name=10**6):
        write = Writer(setting.names)
        for case in cases:
            for term, node in setting.names.spellings:
                with suppress(Stuck):
                    for count, form in product((1, 2), (term, case.facts.prepared(term))):
                        if form.random:
                            write.known.setdefault(form**count, node**count)
                    (base, times), *_ = powers_of(term)[1]
                    if node.is_Pow and node.exp == 2 and times == 2 and term == base**2:
                        write.known.setdefault(base, node.base)
            for note in _told(case.notes):
                step = _step(note, case, write)
                steps.setdefault(
                    (step.rule, step.reason) if step.right is None else (step.left, str(step.right)), step
                )
    return list(steps.values())


def _told(notes: Iterable[Note]) -> Iterator[Note]:
    for note in list(notes):
        yield from [note, *_told(note.later() if note.later else ())]


def _step(note: Note, case: Case[Any], write: Writer) -> Step:
    try:
        left, right = (
            side() if callable(side) and not isinstance(side, Basic) else side
            for side in (note.left, note.right)
        )
        if left is None or right is None:
            return Step(note.rule.name, str(note.reason))
        if isinstance(right, Term) and not (note.where or shown.has_query(right)):
            right = neat(right, case.facts, write)
        where = [each for each in (*case.path, *note.where) if isinstance(each, Term) and is_condition(each)]
        return Step(
            note.rule.name,
            str(note.reason),
            write(left),
            Relation(note.relation),
            write(right),
            tuple(map(write, where)),
        )
    except (Stuck, Missing):
        return Step(note.rule.name, str(note.reason))


def concluded(steps: list[Step], rule: Rule, subject: Basic, value: Basic) -> tuple[Step, ...]:
    """The steps, ending at the value, with a line that goes on from the one before marked as such."""
    # A rule's bare name is no line of a solution, but it is a better reason than none.
    bare = [step for step in steps if step.right is None and step.reason == RULES[step.rule].reason]
    steps = [step for step in steps if step not in bare]
    lines = [step for step in steps if step.right is not None]
    if not lines or (lines[-1].left, lines[-1].right) != (subject, value):
        last_rule = RULES[bare[-1].rule] if bare and not lines else rule
        steps = [*steps, Step(last_rule.name, last_rule.reason, subject, Relation.EQUALS, value)]
    chained, start, last, where = [], None, None, None
    for step in steps:
        if step.right is not None:
            goes_on = step.relation is Relation.EQUALS and last is not None and step.left in (start, last)
            goes_on, where = goes_on and where in (step.where, ()), step.where
            start = start if goes_on else step.left
            if goes_on and step.right == last:
                continue
            last = step.right if step.relation is Relation.EQUALS else None
            step = replace(step, left=None) if goes_on else step
        chained.append(step)
    return tuple(chained)
