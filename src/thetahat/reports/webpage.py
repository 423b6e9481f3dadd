"""A report as one HTML file that needs no network and no script."""

import base64
import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from thetahat.reports import sections as blocks
from thetahat.reports.breaking import TIMES, pieces_of, width_of
from thetahat.reports.figures import picture_of
from thetahat.reports.layout import WIDEST_LEFT, Report, marked_relation, subchains
from thetahat.reports.mathml import mathml
from thetahat.reports.prose import Kind, Span, plain, spans_of
from thetahat.reports.sections import Block, Figure, Mark, Row

# In ems: the widest piece that is left whole, and the widest line that a phone shows.
WIDEST_PIECE, PHONE = 30, 18
_TICK = '<span class="mark proved" title="proved" role="img" aria-label="proved">✓</span>'

_BEFORE_PUNCTUATION = re.compile(r"<math>(?:(?!</math>).)*</math>[.,;:?!)]+")
_ACCENTED = re.compile(r"\w[\u0300-\u036f]+")


def html_of(report: Report) -> str:
    body, contents = [], []
    for part, members in report.parts:
        if part:
            body.append(f"<h2>{prose(part)}</h2>")
            contents.append(f'<li class="part">{prose(part)}</li>')
        for section in members:
            name, level = section.label.replace(":", "--"), "h3" if part else "h2"
            heading = "" if report.is_titled_by(section) else f"<{level}>{prose(section.heading)}</{level}>"
            alert = ' <span class="mark refuted">failed</span>' * (section.failed and report.solutions)
            contents.append(f'<li><a href="#{name}">{prose(section.heading)}</a>{alert}</li>')
            inside = []
            for place, block in enumerate(section.blocks):
                inside.append(_block(block, f"{name}--{place}"))
                if isinstance(block, blocks.Heading):
                    contents.append(
                        f'<li class="minor"><a href="#{name}--{place}">{prose(block.text)}</a></li>'
                    )
            body.append("\n".join([f'<section id="{name}">{heading}', *inside, "</section>"]))
    entries = "\n".join(contents)
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(plain(report.title))}</title>",
        f"<style>\n{files(__package__).joinpath('page.css').read_text(encoding='utf-8')}</style>",
        '</head>\n<body>\n<div class="page">',
        f"<header><h1>{prose(report.title)}</h1>",
        f'<p class="key">{report.key.format(_TICK)}</p></header>',
        f"<nav><details open><summary>Contents</summary><ul>\n{entries}\n</ul></details></nav>"
        * (len(contents) > 1),
        "<main>",
        *body,
        "</main>\n</div>\n</body>\n</html>\n",
    ]
    return "\n".join(lines)


def prose(text: str) -> str:
    markup = "".join(map(_span, spans_of(text)))
    return _BEFORE_PUNCTUATION.sub(r'<span class="tied">\g<0></span>', markup)


def _span(span: Span) -> str:
    if span.kind is Kind.TEXT:
        return _ACCENTED.sub(r'<span class="accented">\g<0></span>', escape(span.content, quote=False))
    if span.kind is Kind.SOURCE:
        return f"<code>{escape(span.content)}</code>"
    if span.kind is Kind.DISPLAY:
        return f'<span class="chain">{_formula(span.content, "wide")}</span>'
    return "<wbr>".join(_pieces(span.content, PHONE, display=False))


def _pieces(latex: str, room: float, *, display: bool) -> list[str]:
    """A browser breaks no formula, so a long one is given to it in pieces."""
    pieces = pieces_of(latex, room) if width_of(latex) > PHONE * (0.5 if display else 0.8) else [latex]
    return [
        mathml(piece.removeprefix(TIMES), display=display, continued=place > 0 and piece[0] in "+-")
        for place, piece in enumerate(pieces)
    ]


def _formula(latex: str, kind: str = "") -> str:
    classes, pieces = f"formula {kind}".strip(), "".join(_pieces(latex, WIDEST_PIECE, display=True))
    return f'<span class="{classes}">{pieces}</span>'


def _mark(mark: Mark) -> str:
    return _TICK if mark is Mark.PROVED else f'<span class="mark {mark}">{mark}</span>'


def _chain(rows: Sequence[Row]) -> str:
    aligned = all(width_of(row.left) <= WIDEST_LEFT for row in rows)
    return "".join(map(_aligned, [rows] if aligned else subchains(rows)))


def _aligned(rows: Sequence[Row]) -> str:
    cells = []
    formulas = [row for row in rows if row.right]
    stacked = any(width_of(row.left) > WIDEST_LEFT for row in formulas)
    for row in rows:
        if not row.right:
            cells.append(f"<p>{prose(row.reason)}</p>")
            continue
        right, kind = f"{marked_relation(row)} {row.right}", "step"
        if len(formulas) == 1:
            right, kind = f"{row.left} {right}", "step wide"
        elif stacked:
            cells += [_formula(row.left, "wide")] if row.left else []
            kind = "step wide under"
        elif row.left:
            cells.append(_formula(row.left, "left"))
        why = (
            f'<span class="why"><span>{prose(row.reason)}</span>' if row.reason else '<span class="why bare">'
        )
        cells.append(f'<div class="{kind}">{_formula(right)}{why}{_mark(row.mark)}</span></div>')
        cells += [f'<p class="note">{prose(row.note)}</p>'] if row.note else []
    widest = max((width_of(r.left) for r in formulas), default=0) + max(
        (width_of(r.right) for r in formulas), default=0
    )
    return f'<div class="chain{" long" * (widest + 2 > PHONE)}">{"".join(cells)}</div>'


def image_address(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture_of(figure, "svg")).decode()


def _block(block: Block, name: str) -> str:
    match block:
        case blocks.Paragraph(text, lead):
            return f"<p>{f'<b>{escape(lead)}.</b> ' if lead else ''}{prose(text)}</p>"
        case blocks.Model(text):
            return f'<p class="model"><b>Model.</b> {prose(text)}</p>'
        case blocks.Working(rows, ""):
            return _chain(rows)
        case blocks.Working(rows, summary):
            folded = f'<span class="chain">{_formula(summary, "wide")}</span>'
            handle = f'<summary title="Show or hide the steps">{folded}</summary>'
            return f'<details class="fold" open>{handle}{_chain(rows)}</details>'
        case blocks.Erratum(row):
            return f'<div class="erratum"><b>Erratum.</b> This claim is false.{_chain([row])}</div>'
        case blocks.Failure(mark, text):
            return f'<p class="failure"><b>{mark.capitalize()}.</b> {prose(text)}</p>'
        case blocks.Heading(text):
            return f'<h3 id="{name}">{prose(text)}</h3>'
        case blocks.Grid(header, cells, caption):
            head = "".join(f"<th>{prose(cell)}</th>" for cell in header)
            body = "".join(f"<tr>{''.join(f'<td>{prose(cell)}</td>' for cell in row)}</tr>" for row in cells)
            return _figure(f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>", caption)
        case blocks.Figure():
            about = escape(plain(block.caption or f"A plot against {block.x_label}"))
            return _figure(f'<img alt="{about}" src="{image_address(block)}">', block.caption)
    claim = (
        _formula(block.latex, "claim")
        if block.latex
        else f'<code class="claim">{escape(block.source)}</code>'
    )
    notes = "".join(f'<p class="note">{prose(note)}</p>' for note in block.notes)
    place = f'<span class="place">{escape(block.place)}</span>'
    return f'<div class="finding {block.mark}">{place}{claim}{_mark(block.mark)}{notes}</div>'


def _figure(content: str, caption: str) -> str:
    return f"<figure>{content}{f'<figcaption>{prose(caption)}</figcaption>' if caption else ''}</figure>"
