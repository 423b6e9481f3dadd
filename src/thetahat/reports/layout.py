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
        if len(parts) < 2:
            return [("", list(self.sections))]
        # Without a heading of its own, a section would seem to belong under the one before.
        return [
            (part or ("Further results" if place else ""), members)
            for place, (part, members) in enumerate(parts)
        ]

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
    place = "underset" if row.relation.startswith(r"\xrightarrow") else "overset"
    return rf"\{place}{{{sign}}}{{{row.relation}}}"


@dataclass(frozen=True)
class Line:
    """`left` stands before the alignment point. `row` is set on the last line of a row."""

    left: str
    right: str
    spare: float
    row: Row | None = None


def subchains(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows, cut wherever a new left side starts."""
    found: list[list[Row]] = []
    for row in rows:
        if row.left or not found:
            found.append([])
        found[-1].append(row)
    return found


def lines_on_page(rows: Sequence[Row], room: float) -> list[Line]:
    """All relations are aligned if every left side is short. If not, each part starts at the margin."""
    if margin := _margin(rows, room):
        return [line for row in rows for line in _broken(row.left, row, margin, room)]
    lines = []
    for part in subchains(rows):
        first, *rest = part
        if _margin(part, room) or not first.right:
            lines += _broken("", first, 0, room, f"{first.left} ")
            lines += [
                line for row in rest for line in _broken("", row, 0, room, rf"\hphantom{{{first.left}}} ")
            ]
        else:
            left = lines_of(first.left, room)
            lines += [
                Line("", r"\qquad " * bool(place) + text, room - width_of(text))
                for place, text in enumerate(left)
            ]
            lines += [line for row in part for line in _broken("", row, 0, room, r"\quad ")]
    return lines


def _margin(rows: Sequence[Row], room: float) -> float:
    """The width of the left sides, or 0 if the right sides cannot stand beside them."""
    formulas = [row for row in rows if row.right]
    margin = max((width_of(row.left) for row in formulas), default=0)
    widest = max((width_of(f"{row.relation} {row.right}") for row in formulas), default=0)
    fits = margin + widest <= room and (margin <= WIDEST_LEFT or len(formulas) == 1)
    return margin if fits or margin <= WIDEST_LEFT / 2 else 0


def _broken(left: str, row: Row, margin: float, room: float, start: str = "") -> list[Line]:
    if not row.right:
        return [Line("", "", room, row)]
    first, *rest = lines_of(f"{marked_relation(row)} {row.right}", room - margin - width_of(start))
    indent = rf"\hphantom{{{start}}} " * bool(start)
    texts = [start + first, *(rf"{indent}\qquad {text}" for text in rest)]
    return [
        Line(left * (not place), text, room - margin - width_of(text), row if place == len(rest) else None)
        for place, text in enumerate(texts)
    ]
