"""The exercise behind a derivation: its setting and its questions, and nothing that answers them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from sympy import Basic

from thetahat.checking.derivation import Chain, Definition, Hypotheses, Prose, Question, Request
from thetahat.checking.exhibits import Plot, Table
from thetahat.checking.results import Derived
from thetahat.reports.items import Item, Task, formulas_of, is_result
from thetahat.reports.notation import nodes_in
from thetahat.syntax.links import Relation
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import Query
from thetahat.syntax.values import is_condition

_WORDING = {
    Relation.EQUALS: "Find {}.",
    Relation.ROUNDS_TO: "Compute {}.",
    Relation.AT_MOST: "Find an upper bound for {}.",
    Relation.LESS_THAN: "Find an upper bound for {}.",
    Relation.AT_LEAST: "Find a lower bound for {}.",
    Relation.GREATER_THAN: "Find a lower bound for {}.",
    Relation.IFF: "Solve {}.",
    Relation.HAS_LAW: "Find the law of {}.",
}


def without_solutions(items: Sequence[Item]) -> list[Item]:
    setting = list(takewhile(lambda item: not is_result(item) and not _is_question(item), items))
    rest = items[len(setting) :]
    return setting + (_questions(rest) if any(map(_is_question, rest)) else _tasks(rest))


def _is_question(item: Item) -> bool:
    return isinstance(item.entry, Question)


def _questions(items: Sequence[Item]) -> list[Item]:
    """The author's questions, each after the definitions and hypotheses that come right before it."""
    kept: list[Item] = []
    waiting: list[Item] = []
    for item in items:
        if _is_question(item):
            kept += [*waiting, item]
        waiting = [*waiting, item] if isinstance(item.entry, Definition | Hypotheses) else []
    return kept


def _tasks(items: Sequence[Item]) -> list[Item]:
    """A task for each result, unless its subject would give away the answer to an earlier one."""
    kept: list[Item] = []
    answers: list[Basic] = []
    for item in items:
        if isinstance(item.entry, Definition | Hypotheses):
            kept += [] if _reveals(formulas_of(item), answers) else [item]
        elif not isinstance(item.entry, Prose):
            task = _task(item)
            if task and not _reveals(task.formulas, answers) and all(task != each.entry for each in kept):
                kept.append(Item(task))
            answers += _answers(item)
    places = [place for place, item in enumerate(kept) if isinstance(item.entry, Task)]
    for number, place in enumerate(places if len(places) > 1 else [], 1):
        kept[place] = Item(replace(kept[place].entry, number=str(number)))
    kept = kept[: places[-1] + 1] if places else []
    used = set(
        nodes_in(f for item in kept if not isinstance(item.entry, Definition) for f in formulas_of(item))
    )
    return [item for item in kept if not isinstance(item.entry, Definition) or item.entry.named in used]


def _task(item: Item) -> Task | None:
    entry = item.entry
    if isinstance(entry, Request):
        return Task("Find {}.", (entry.expression,))
    if isinstance(entry, Table | Plot):
        asked = [each.written for each in entry.quantities if each is not getattr(entry, "mark", None)]
        verb = "Tabulate " if isinstance(entry, Table) else "Plot "
        values = "".join(" at {} $=$ {}" if not place else " and {} $=$ {}" for place in range(len(entry.at)))
        setting = [part for pair in entry.at for part in pair]
        return (
            Task(verb + ", ".join(["{}"] * len(asked)) + values + ".", (*asked, *setting)) if asked else None
        )
    if entry.rejected:
        return None
    subject = entry.claims[0].left
    links = [claim.link for claim in entry.claims]
    # A chain is asked for by its first relation other than equality, unless that is a mere afterword.
    link = links[0] if links[0].relation is Relation.EQUALS and subject.has(Query, Observed) else links[-1]
    if link.relation is Relation.TENDS_TO:
        return Task("Find the limit of {} as {} grows.", (subject, link.variable))
    if link.relation is Relation.IS_SUFFICIENT_FOR:
        return Task("Is {} sufficient?", (subject,))
    if link.relation is Relation.EQUALS and not subject.has(Query, Observed) and not is_condition(subject):
        return Task("Simplify {}.", (subject,))
    return Task(_WORDING[link.relation], (subject,)) if link.relation in _WORDING else None


def _answers(item: Item) -> list[Basic]:
    if isinstance(item.entry, Chain):
        found = [claim.link.right for claim in item.entry.claims if not item.entry.rejected]
    else:
        outcomes = item.outcome.values() if isinstance(item.outcome, dict) else [item.outcome]
        found = [each.value for each in outcomes if isinstance(each, Derived)]
    sides = [
        side
        for each in found
        for side in (each.args if isinstance(each, Basic) and is_condition(each) else [each])
    ]
    # A bare symbol, a small whole number or a question in its own right gives nothing away.
    return [
        side
        for side in sides
        if isinstance(side, Basic) and not (side.is_Symbol or side in (-1, 0, 1, 2) or side.has(Query))
    ]


def _reveals(formulas: Sequence[Basic], answers: Sequence[Basic]) -> bool:
    return any(formula.has(answer) for formula in formulas for answer in answers)
