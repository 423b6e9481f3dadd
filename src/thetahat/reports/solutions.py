"""A checked derivation as blocks of book notation, with each model stated before its use."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from sympy import Basic

from thetahat.checking.checked import Checked
from thetahat.checking.derivation import Chain, Definition, Hypotheses, Prose, Question, Request, Written
from thetahat.checking.exhibits import Plot, Table
from thetahat.reports import chains, exhibits, models
from thetahat.reports.breaking import width_of
from thetahat.reports.items import Item, Task, formulas_of, is_result, items_of
from thetahat.reports.notation import Notation, nodes_in
from thetahat.reports.prose import listing, literal, paragraphs_of
from thetahat.reports.sections import Block, Failure, Mark, Model, Paragraph, Section, slug
from thetahat.reports.sheets import without_solutions
from thetahat.syntax.names import Named
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import Prior
from thetahat.syntax.samples import Sample, Statistic

# A definition wider than this many ems is displayed.
WIDEST_INLINE = 18
# So is one with cases, or with a sum or a fraction inside a fraction or brackets.
_STOREYS = re.compile(r"\\begin|\\frac(\{[^{}]*\})?\{[^{}]*\\sum|\\sum.*\\left\(.*\\frac")
# Displayed definitions share a line up to this width.
WIDEST_ROW = 26


def section_of(checked: Checked) -> Section:
    written, items = checked.written, items_of(checked)
    label = f"{slug(Path(written.origin.file).stem)}:{slug(written.function.__name__)}"
    blocks, sheet = (tuple(_Typesetter(each).blocks()) for each in (items, without_solutions(items)))
    return Section(written.title, written.ref, label, blocks, sheet, _part(written), checked.failed)


def _part(written: Written) -> str:
    docstring = getattr(written.function, "__globals__", {}).get("__doc__") or ""
    return docstring.strip().partition("\n")[0].rstrip(".")


class _Typesetter:
    def __init__(self, items: Sequence[Item]) -> None:
        self.notation = Notation((formula for item in items for formula in formulas_of(item)), stated=True)
        self.data: list[str] = []
        self.declared: set[Basic] = set()
        self.defined: dict[str, Named] = {}
        # Hypotheses that hold throughout are part of the model.
        opening = list(
            takewhile(lambda item: not is_result(item) and not isinstance(item.entry, Question), items)
        )
        standing = [item for item in opening if isinstance(item.entry, Hypotheses) and not _has_names(item)]
        self.standing = [condition for item in standing for condition in item.entry.conditions]
        self.items = [item for item in opening if item not in standing] + list(items[len(opening) :])

    def blocks(self) -> Iterator[Block]:
        statements = self._statements()
        yield from statements.pop(0)
        for _, group in groupby(
            enumerate(self.items), lambda pair: self._group_key(pair[0], pair[1], statements)
        ):
            places, items = zip(*group, strict=True)
            yield from statements.get(places[0], [])
            entries = [item.entry for item in items]
            if isinstance(entries[0], Definition):
                yield from self._definitions(entries)
            elif not isinstance(entries[0], Hypotheses):
                yield from self._item(items[0])
            elif conditions := [condition for entry in entries for condition in entry.conditions]:
                start = "From here on, assume" if any(map(is_result, self.items[: places[0]])) else "Assume"
                yield Paragraph(f"{start} {chains.conditions_phrase(conditions, self.notation)}.")

    def _group_key(self, place: int, item: Item, statements: dict[int, list[Block]]) -> Any:
        """Definitions in a row make one sentence, and so do hypotheses."""
        if isinstance(item.entry, Definition | Hypotheses):
            return type(item.entry), sum(start <= place for start in statements)
        return place

    def _statements(self) -> dict[int, list[Block]]:
        """What is said about the model, by the place of the item that it comes before."""
        introduced: dict[int, list[Basic]] = {0: []}
        current: dict[str, Basic] = {}
        for place, item in enumerate(self.items):
            used = [
                node
                for node in nodes_in(self.standing * (not place) + formulas_of(item))
                if isinstance(node, Sample | Prior)
            ]
            for node in sorted(used, key=lambda node: getattr(node, "serial", float("inf"))):
                name = getattr(node, "name", "")
                if current.get(name) != node:
                    # A name that passes to another sample is introduced again there.
                    start = self._start_of_passage(place) if name in current else 0
                    introduced.setdefault(start, []).append(node)
                    current[name] = node
        passages = pairwise([*sorted(introduced), len(self.items)])
        texts = {start: self._statement(introduced[start], start, end) for start, end in passages}
        return {
            p: [Model(text) if introduced[p] else Paragraph(text)] * bool(text) for p, text in texts.items()
        }

    def _start_of_passage(self, place: int) -> int:
        if not any(map(is_result, self.items[:place])):
            return 0
        while isinstance(self.items[place - 1].entry, Definition | Hypotheses):
            place -= 1
        return place - isinstance(self.items[place - 1].entry, Prose | Question)

    def _statement(self, new: list[Basic], start: int, end: int) -> str:
        notation, samples = self.notation, [node for node in new if isinstance(node, Sample)]
        sentences = [models.sample_sentence(sample, notation) for sample in samples]
        if len(samples) > 1:
            sentences.append(f"{listing([notation.inline(sample) for sample in samples])} are independent.")
        sentences += [models.prior_sentence(node, notation) for node in new if isinstance(node, Prior)]
        standing = [] if start else self.standing
        formulas = [formula for item in self.items[start:end] for formula in formulas_of(item)]
        sentences += self._ranges([*new, *standing, *formulas], standing)
        sentences += models.notation_sentences(self._signs_about(samples), notation)
        if not start:
            printed = (formula for item in self.items for formula in formulas_of(item, with_steps=True))
            sentences += models.glossary_sentences(list(nodes_in(printed)))
        if not start and notation.target is not None:
            sentences.append(f"The quantity to estimate is {notation.inline(notation.target)}.")
        return " ".join(filter(None, sentences))

    def _ranges(self, formulas: list[Any], standing: list[Basic]) -> list[str]:
        samples = [node for node in nodes_in(formulas) if isinstance(node, Sample)]
        laws = [part for sample in samples for part in (sample.law, *sample.shape)]
        chances = [sample.law.arguments["p"] for sample in samples if "p" in sample.law.arguments]
        assumed = [
            each for each in standing if not any(each in (p > 0, p < 1) for p in chances if p.is_Symbol)
        ]
        # That a size is a positive integer goes without saying.
        self.declared.update(size for sample in samples for size in sample.shape)
        symbols = [each for each in models.declared_symbols(formulas + laws) if each not in self.declared]
        self.declared.update(symbols)
        ranges = models.ranges_sentence(symbols, chances, self.notation)
        return [ranges, (assumed and f"Assume {chains.conditions_phrase(assumed, self.notation)}.") or ""]

    def _signs_about(self, samples: list[Sample]) -> list[Basic]:
        """The parts of the printed formulas that involve these samples."""
        printed = []
        for item in self.items:
            if not isinstance(item.entry, Definition):
                printed += formulas_of(item, with_steps=True)
            elif not isinstance(item.entry.named.value, Statistic):
                printed.append(item.entry.named.value)
        return [node for node in nodes_in(printed, behind_names=False) if samples and node.has(*samples)]

    def _definitions(self, entries: list[Definition]) -> Iterator[Block]:
        def equation(entry: Definition) -> str:
            value = models.spelled_statistic(entry.named.value, self.notation)
            return f"{self.notation.latex(entry.named)} = {value}"

        yield from self._data([entry.named for entry in entries])
        self.defined |= {entry.named.name: entry.named for entry in entries}
        equations = list(map(equation, entries))
        if any(_STOREYS.search(each) or width_of(each) > WIDEST_INLINE for each in equations):
            joint = r", \qquad " if sum(map(width_of, equations)) <= WIDEST_ROW else ",$$ $$"
            yield Paragraph(f"Let $${joint.join(equations)}.$$")
        else:
            inline = []
            for entry, displayed in zip(entries, equations, strict=True):
                with self.notation.setting(slashes=r"\sum" not in displayed):
                    inline.append(f"${equation(entry)}$")
            yield Paragraph(f"Let {listing(inline)}.")

    def _data(self, formulas: list[Any]) -> Iterator[Block]:
        observed = [self.notation.data_of(node) for node in nodes_in(formulas) if isinstance(node, Observed)]
        self.notation.data_stated = all(each == observed[0] for each in observed)
        if observed and self.notation.data_stated and observed[0] != self.data:
            self.data = observed[0]
            yield Paragraph(listing([f"${each}$" for each in self.data]) + ".", "Data")

    def _lead(self, question: Question) -> str:
        asked = [item.entry for item in self.items if isinstance(item.entry, Question)]
        place = next(place for place, each in enumerate(asked) if each is question)
        return f"Question ({ascii_lowercase[place]})" if 1 < len(asked) <= 26 else "Question"

    def _item(self, item: Item) -> Iterator[Block]:
        entry, outcome, notation = item.entry, item.outcome, self.notation
        if isinstance(entry, Question):
            for place, text in enumerate(paragraphs_of(entry.text)):
                yield Paragraph(text, "" if place else self._lead(entry))
            for given in item.about:
                yield from self._data([given])
            return
        yield from self._data(formulas_of(item))
        if isinstance(entry, Prose):
            yield from map(Paragraph, paragraphs_of(entry.text))
        elif isinstance(entry, Task):
            yield Paragraph(entry.wording(notation), entry.number)
        elif isinstance(entry, Chain) and entry.rejected:
            yield from chains.rejected_claim(outcome[0], notation)
        elif isinstance(entry, Chain):
            yield chains.shown_chain(outcome, notation)
        elif isinstance(entry, Request) and isinstance(outcome, str):
            yield Failure(
                Mark.UNDECIDED, f"No closed form for {notation.inline(entry.expression)}: {literal(outcome)}"
            )
        elif isinstance(entry, Request):
            yield chains.derived_chain(outcome, notation, list(self.defined.values()))
        elif isinstance(entry, Table):
            yield from exhibits.table_blocks(entry, outcome, notation)
        elif isinstance(entry, Plot):
            yield from exhibits.plot_blocks(entry, outcome, notation)


def _has_names(item: Item) -> bool:
    return any(isinstance(node, Named) for node in nodes_in(formulas_of(item)))
