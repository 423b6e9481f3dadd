"""What there is to print of a checked derivation, in order."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from sympy import Basic, S

from thetahat.checking.checked import Checked
from thetahat.checking.derivation import Chain, Definition, Hypotheses, Question, Request
from thetahat.checking.exhibits import Plot, Quantity, Table
from thetahat.checking.results import Derived
from thetahat.reports.notation import Notation, nodes_in
from thetahat.reports.renaming import with_normal_cdf
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import Prior
from thetahat.syntax.samples import Spread, samples_in


@dataclass(frozen=True)
class Task:
    """What an exercise sheet asks in place of a chain. `template` has a {} for each formula."""

    template: str
    formulas: tuple[Basic, ...]
    number: str = ""

    def wording(self, notation: Notation) -> str:
        return self.template.format(*map(notation.inline, self.formulas))


@dataclass(frozen=True)
class Item:
    entry: Any  # an entry of the derivation, or a Task
    outcome: Any = None  # for a table or a plot, the outcome of each quantity
    about: tuple[Basic, ...] = ()  # the samples and data that a question needs stated


def items_of(checked: Checked) -> list[Item]:
    items, pending = [], []
    for entry, outcome in checked.entries:
        if isinstance(entry, Request) and not entry.shown:
            pending.append(outcome)
        elif isinstance(entry, Table | Plot):
            items.append(Item(entry, dict(zip(entry.quantities, pending, strict=True))))
            pending = []
        else:
            items.append(Item(entry, outcome))
    for place, item in enumerate(items):
        if isinstance(item.entry, Question):
            answer = takewhile(lambda later: not isinstance(later.entry, Question), items[place + 1 :])
            items[place] = replace(item, about=_givens(item.entry, list(filter(is_result, answer))))
    return items


def _givens(question: Question, results: list[Item]) -> tuple[Basic, ...]:
    """The samples, priors and data that a question is about, found in the subjects of its answer."""
    subjects = [formula for item in results for formula in formulas_of(item)[:1]]
    by_name: dict[str, Basic] = {}
    for place, subject in enumerate(subjects):
        # A lone variable that comes in later may be a device of the solution.
        for sample in (each for each in samples_in(subject) if each.shape or not place):
            by_name.setdefault(sample.name, sample)
    observed = {node.data: node for node in nodes_in(subjects) if isinstance(node, Observed)}
    data = (Observed(S.Zero, each) for each in observed if set(samples_in(each)) <= set(by_name.values()))
    priors = [node for node in nodes_in(subjects) if isinstance(node, Prior)]
    mentions_spread = any(re.search(r"\bS\b", formula) for formula in question.text.split("$")[1::2])
    spreads = [node for node in nodes_in(subjects) if mentions_spread and isinstance(node, Spread)]
    return (*by_name.values(), *priors[:1], *spreads[:1], *data)


def is_result(item: Item) -> bool:
    return isinstance(item.entry, Chain | Request | Table | Plot | Task)


def formulas_of(item: Item, *, with_steps: bool = False) -> list[Any]:
    """The expressions and laws that the item prints."""
    entry = item.entry
    found: list[Any] = list(item.about)
    if isinstance(entry, Definition):
        found.append(entry.named)
    elif isinstance(entry, Hypotheses):
        found += entry.conditions
    elif isinstance(entry, Task):
        found += entry.formulas
    elif isinstance(entry, Chain):
        found += [side for claim in entry.claims for side in (claim.left, claim.link.right)]
    elif isinstance(entry, Request):
        found.append(entry.expression)
        if with_steps and isinstance(item.outcome, Derived):
            sides = [item.outcome.value, *(side for s in item.outcome.steps for side in (s.left, s.right))]
            found += map(with_normal_cdf, sides)
    elif isinstance(entry, Table):
        found += [cell for row in (entry.header, *entry.rows) for cell in row]
    elif isinstance(entry, Plot):
        found += [*(legend for legend, _ in entry.curves), *entry.quantities]
    written = (each.written if isinstance(each, Quantity) else each for each in found)
    return [each for each in written if each is not None and not isinstance(each, str)]
