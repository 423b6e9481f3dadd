"""A report as Markdown that GitHub, Quarto and Jupyter all show."""

import re
from collections.abc import Callable, Sequence

from thetahat.reports import sections as blocks
from thetahat.reports.breaking import lines_of, prose_width
from thetahat.reports.layout import CONTENTS_FROM, Report, lines_on_page
from thetahat.reports.prose import Kind, Span, spans_of
from thetahat.reports.sections import Block, Figure, Mark, Row

ROOM = 36.0
# GitHub reads Markdown's escapes and emphasis inside mathematics, and refuses \operatorname.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\operatorname\*\{((?:[^{}])*)\}", r"\\mathop{\\mathrm{\1}}\\limits"),
        (r"\\operatorname", r"\\mathrm"),
        (r"(?<!\\)\\\{", r"\\lbrace "),
        (r"(?<!\\)\\\}", r"\\rbrace "),
        (r"(?<!\\)\\[,:;]", r"\\thinspace "),
        (r"\\!", ""),
        (r"\\\|", r"\\Vert "),
        (r"\|", r"\\vert "),
        (r"\*", r"\\ast "),
        (r"(?<=[^\w\s\\])_", " _ "),
        (r"<(?=\S)", "< "),
        (r"\]\(", "] ("),
    )
]


def math(latex: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        latex = pattern.sub(replacement, latex)
    return latex.strip()


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|&$~@^{}]", r"\\\g<0>", text)


def prose(text: str) -> str:
    line = "".join(map(_span, spans_of(text))).strip()
    return re.sub(r"^(\d+(?=[.)] )|(?=[-+=:]))", r"\1\\", line)  # not the start of a list


def _span(span: Span) -> str:
    if span.kind is Kind.MATH:
        return f"${math(span.content)}$"
    if span.kind is Kind.DISPLAY:
        return f"\n\n{_display(span.content)}\n\n"
    return escaped(span.content)


def _one_line(text: str) -> str:
    return prose(text.replace("$$", "$"))


def _display(latex: str) -> str:
    lines = lines_of(latex, ROOM)
    return _aligned([f"&{lines[0]}", *(rf"&\qquad {line}" for line in lines[1:])])


def _aligned(lines: Sequence[str]) -> str:
    rows = " \\\\\n".join(map(math, lines))
    return f"$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n$$"


def markdown_of(report: Report, figure_path: Callable[[Figure], str]) -> str:
    # A search of a folder passes over a file that starts so.
    parts = ["<!-- Written by thetahat. -->"]
    if not report.fragment:
        parts += [f"# {_one_line(report.title)}", report.key.format("✓")]
    if not report.fragment and len(report.sections) >= CONTENTS_FROM:
        links = (
            f"- [{_one_line(each.heading)}](#{each.label.replace(':', '--')})" for each in report.sections
        )
        parts.append("\n".join(links))
    for part, members in report.parts:
        parts += [f"## {_one_line(part)}"] if part else []
        for section in members:
            if not report.is_titled_by(section):
                parts.append(f'<a id="{section.label.replace(":", "--")}"></a>')
                parts.append(f"{'###' if part else '##'} {_one_line(section.heading)}")
            parts += [block_of(block, figure_path) for block in section.blocks]
    return "\n\n".join(filter(None, parts)) + "\n"


def block_of(block: Block, figure_path: Callable[[Figure], str]) -> str:
    match block:
        case blocks.Paragraph(text, lead):
            return (f"**{escaped(lead)}.** " if lead else "") + prose(text)
        case blocks.Model(text):
            return f"> **Model.** {_one_line(text)}"
        case blocks.Working(rows):
            return chain(rows)
        case blocks.Erratum(row):
            return f"**Erratum.** This claim is false.\n\n{chain([row])}"
        case blocks.Failure(mark, text):
            return f"> **{mark.capitalize()}.** {_one_line(text)}"
        case blocks.Heading(text):
            return f"#### {_one_line(text)}"
        case blocks.Grid(header, cells, caption):
            table = [f"| {' | '.join(map(_one_line, row))} |" for row in (header, *cells)]
            table.insert(1, "| :-- |" + " :-: |" * (len(header) - 1))
            return "\n".join(table) + (f"\n\n{_one_line(caption)}" if caption else "")
        case blocks.Figure():
            return f"![]({figure_path(block)})\n\n{_one_line(block.caption)}".strip()
    claim = f"${math(block.latex)}$" if block.latex else escaped(" ".join(block.source.split()))
    notes = "".join(f"\n  - {prose(note)}" for note in block.notes)
    return f"- {escaped(block.place)}, **{block.mark}**: {claim}{notes}"


def chain(rows: Sequence[Row]) -> str:
    """A reason stands beside its line if it fits and is plain, and otherwise below, under a number."""
    parts: list[str] = []
    formulas: list[str] = []
    below: list[str] = []
    lines = lines_on_page(rows, ROOM)
    spare = min(line.spare for line in lines) + 6

    def close() -> None:
        parts.extend([_aligned(formulas)] * bool(formulas) + below)
        formulas.clear()
        below.clear()

    for line in lines:
        row = line.row
        if row is None:
            formulas.append(f"{line.left} &{line.right}")
        elif not row.right:
            close()
            parts.append(prose(row.reason))
        else:
            reason = _as_math(row.reason) if prose_width(row.reason) <= spare else None
            if reason is None:
                reason = rf"\text{{({len(below) + 1})}}"
                below.append(f"({len(below) + 1}) {_one_line(row.reason)}")
            mark = r"\checkmark" if row.mark is Mark.PROVED else rf"\textbf{{{row.mark}}}"
            formulas.append(
                f"{line.left} &{line.right} && {mark}" + (rf"\quad {reason}" if row.reason else "")
            )
            if row.note:
                close()
                parts.append(prose(row.note))
    close()
    return "\n\n".join(parts)


def _as_math(reason: str) -> str | None:
    spans = spans_of(reason)
    words = "".join(span.content for span in spans if span.kind is not Kind.MATH)
    if not re.fullmatch(r"[A-Za-z0-9 ,.;:'()/=+?!-]*", words):
        return None
    return "".join(f"{{{s.content}}}" if s.kind is Kind.MATH else rf"\text{{{s.content}}}" for s in spans)
