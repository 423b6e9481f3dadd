"""The report on a checked document: each formula with its verdict."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from thetahat.reports.prose import listing, literal, safe_math
from thetahat.reports.sections import Block, Finding, Heading, Mark, Paragraph, Section, slug

# The report has no equation numbers to refer to.
_REFERENCE = re.compile(r"\\(?:eqref|ref|label|tag\*?)\{[^{}]*\}")


class Link(Protocol):
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def verdict(self) -> str: ...
    @property
    def claim(self) -> str: ...
    @property
    def latex(self) -> str: ...
    @property
    def conditions(self) -> Sequence[str]: ...
    @property
    def counterexample(self) -> str: ...
    @property
    def reason(self) -> str: ...
    @property
    def help(self) -> str: ...
    @property
    def directive(self) -> str: ...
    @property
    def section(self) -> str: ...


class Document(Protocol):
    @property
    def file(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def links(self) -> Sequence[Link]: ...


def section_of(document: Document) -> Section:
    counts = Counter(Mark(link.verdict) for link in document.links)
    tally = [f"{counts[mark]} {mark}" for mark in Mark if counts[mark]]
    name, summary = Path(document.file).name, f"{listing(tally)}." if tally else "No relation was found."
    blocks: list[Block] = [Paragraph(literal(f"{name}: " * (name != document.title) + summary))]
    refuted = [_place(link, document) for link in document.links if link.verdict == Mark.REFUTED]
    if refuted:
        blocks.append(Paragraph(literal(f"See {listing(list(dict.fromkeys(refuted)))}."), "To correct"))
    heading = ""
    for link in document.links:
        if link.section and link.section != heading:
            blocks.append(Heading(heading := link.section))
        latex = safe_math(_REFERENCE.sub("{}", link.latex)) if link.latex else None
        blocks.append(
            Finding(_place(link, document), Mark(link.verdict), latex or "", link.claim, _notes(link))
        )
    return Section(
        document.title, "", slug(name), tuple(blocks), part="Checked documents", failed=bool(refuted)
    )


def _place(link: Link, document: Document) -> str:
    return f"line {link.line}" if link.file == document.file else f"{Path(link.file).name}:{link.line}"


def _notes(link: Link) -> tuple[str, ...]:
    notes = [
        link.counterexample,
        f"needs {listing(list(link.conditions))}" if link.conditions else "",
        link.reason,
        link.help and f"help: {link.help}",
        link.directive and f"to have it checked, add: {link.directive}",
    ]
    return tuple(literal(note) for note in dict.fromkeys(notes) if note)
