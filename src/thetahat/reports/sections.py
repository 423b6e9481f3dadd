"""A typeset derivation or document: plain data that pickles, and needs no SymPy.

A field called `text`, `reason`, `caption` or the like is prose, with mathematics between dollar signs.
"""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum


class Mark(StrEnum):
    PROVED = "proved"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    DECLARED = "declared"
    UNREAD = "unread"


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # a word or two in bold before the text


@dataclass(frozen=True)
class Model:
    """The laws and the ranges of symbols, stated before their first use."""

    text: str


@dataclass(frozen=True)
class Row:
    """One line of a chain, in LaTeX. `left` is empty if it goes on from the line before.

    A row without `right` is its `reason` alone. `note` says why a line is not proved.
    """

    left: str
    relation: str
    right: str
    reason: str = ""
    mark: Mark = Mark.PROVED
    note: str = ""


@dataclass(frozen=True)
class Working:
    """A chain. `summary` is its outcome in one line of LaTeX, for formats that fold the steps away."""

    rows: tuple[Row, ...]
    summary: str = ""


@dataclass(frozen=True)
class Erratum:
    """A rejected claim that did come out refuted. The row's note holds the counterexample."""

    row: Row


@dataclass(frozen=True)
class Grid:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    caption: str = ""


@dataclass(frozen=True)
class Curve:
    legend: str
    xs: tuple[float, ...]
    ys: tuple[float, ...]  # NaN where the curve has no value


@dataclass(frozen=True)
class Figure:
    curves: tuple[Curve, ...]
    x_label: str
    y_label: str
    caption: str = ""
    discrete: bool = False
    log: bool = False
    mark: Curve | None = None  # the marked place, once for each curve


@dataclass(frozen=True)
class Failure:
    """Something asked of the engine that it could not give in full."""

    mark: str  # a verdict, or a word or two in its place
    text: str


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Finding:
    """One relation of a checked document. `source` is shown where `latex` cannot be typeset."""

    place: str
    mark: Mark
    latex: str
    source: str
    notes: tuple[str, ...] = ()


Block = Paragraph | Model | Working | Erratum | Grid | Figure | Failure | Heading | Finding


@dataclass(frozen=True)
class Section:
    title: str
    ref: str
    label: str  # the same on every run, and safe as a LaTeX label, an HTML id and a file name
    blocks: tuple[Block, ...]
    sheet: tuple[Block, ...] | None = None  # the exercise without its solution; None for a document
    part: str = ""  # the heading that the derivations of one file share
    failed: bool = False

    @property
    def heading(self) -> str:
        return f"{self.ref.rstrip('.')}. {self.title}" if self.ref else self.title


def slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", letters.lower()).strip("-") or "x"
