"""What the formats share: the words for verdicts, the outline, and the lines of a chain on a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from thetahat.reports.breaking import lines_of, width_of
from thetahat.reports.sections import Block, Erratum, Failure, Finding, Mark, Row, Section, Working

# A report with this many sections gets a table of contents.
CONTENTS_FROM = 4
WIDEST_LEFT = 11


@dataclass(frozen=True)
class Report:
    title: str
    sections: tuple[Section, ...]
    solutions: bool = True
    fragment: bool = False

    @property
    def parts(self) -> list[tuple[str, list[Section]]]:
        """The sections under their files' headings, or under none if there is only one."""
        parts = [(part, list(group)) for part, group in groupby(self.sections, lambda section: section.part)]
        return parts if len(parts) > 1 else [("", list(self.sections))]

    @property
    def key(self) -> str:
        """One sentence on how to read the marks. The tick stands at the {}."""
        if not self.solutions:
            return ""
        failed = sum(section.failed for section in self.sections)
        unproved = any(_is_unproved(block) for section in self.sections for block in section.blocks)
        rest = " Every other line carries its verdict." * bool(failed or unproved)
        return f"Each line marked {{}} was proved by thetahat.{rest}"

    def is_titled_by(self, section: Section) -> bool:
        return len(self.sections) == 1 and self.title == section.heading and not self.fragment


def _is_unproved(block: Block) -> bool:
    if isinstance(block, Working):
        return any(row.mark is not Mark.PROVED for row in block.rows)
    return isinstance(block, Failure | Erratum) or (
        isinstance(block, Finding) and block.mark is not Mark.PROVED
    )


def marked_relation(row: Row) -> str:
    """A relation that was not proved never stands bare, even if the line is copied out."""
    if row.mark is Mark.PROVED:
        return row.relation
    sign = r"\times" if row.mark is Mark.REFUTED else "?"
    return rf"\overset{{{sign}}}{{{row.relation}}}"


@dataclass(frozen=True)
class Line:
    """`left` stands before the alignment point. `row` is set on the last line of a row."""

    left: str
    right: str
    spare: float
    row: Row | None = None


def lines_on_page(rows: Sequence[Row], room: float) -> list[Line]:
    """Relations are aligned after the left side if it is short, and under it if not."""
    formulas = [row for row in rows if row.right]
    lefts = [width_of(row.left) for row in formulas]
    margin = max((width for width in lefts if width <= WIDEST_LEFT), default=0)
    widest = max((width_of(f"{row.relation} {row.right}") for row in formulas), default=0)
    if len(formulas) == 1:
        margin = lefts[0]
    stacked = (margin + widest > room and margin > 4) or max(lefts, default=0) > margin
    lines = []
    for place, row in enumerate(rows):
        if not row.right:
            lines.append(Line("", "", room, row))
            continue
        right = f"{marked_relation(row)} {row.right}"
        if not stacked:
            lines += _broken(row.left, right, margin, room, row)
            continue
        continued = any(later.right and not later.left for later in rows[place + 1 : place + 2])
        if row.left and not continued and width_of(f"{row.left} {right}") <= room:
            lines.append(Line("", f"{row.left} {right}", room - width_of(f"{row.left} {right}"), row))
            continue
        lines += _broken("", row.left, 0, room, None) if row.left else []
        lines += _broken("", right, 0, room, row, indent=r"\quad ")
    return lines


def _broken(
    left: str, right: str, margin: float, room: float, row: Row | None, indent: str = ""
) -> list[Line]:
    first, *rest = lines_of(right, room - margin - width_of(indent))
    texts = [indent + first, *(rf"{indent}\qquad {text}" for text in rest)]
    return [
        Line(left * (not place), text, room - margin - width_of(text), row if place == len(rest) else None)
        for place, text in enumerate(texts)
    ]
