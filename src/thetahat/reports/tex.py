"""A report as LaTeX: a whole document, or a fragment for \\input."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from thetahat.reports import sections as blocks
from thetahat.reports.breaking import lines_of, prose_width, width_of
from thetahat.reports.layout import CONTENTS_FROM, Line, Report, lines_on_page
from thetahat.reports.sections import Block, Figure, Mark, Row, Section
from thetahat.reports.tex_text import bookmark, escaped, foreign_characters, prose, source

# Ems in a line, less the indent: of our page, and of the narrowest standard class.
ROOM, ROOM_IN_FRAGMENT = 39.0, 30.5
ROWS_ON_A_PAGE = 28
CONTENTS_PAGE = 25  # this many entries get pages of their own
SMALL = 0.86  # the size of a reason

PREAMBLE = r"""\documentclass[11pt,a4paper]{article}
\ifdefined\Umathchar\else\usepackage[T1]{fontenc}\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}\fi
\usepackage{amsmath,amssymb,booktabs,graphicx,xcolor}
\usepackage[textwidth=16cm,vmargin=2.5cm]{geometry}
\usepackage[hidelinks,unicode]{hyperref}
\ifdefined\pdftrailerid\pdftrailerid{}\pdfinfoomitdate=1 \pdfsuppressptexinfo=-1 \fi
\raggedbottom
\clubpenalty=10000 \widowpenalty=10000
"""
MACROS = r"""\providecommand{\textcolor}[3][]{#3}
\providecommand{\texorpdfstring}[2]{#1}
\providecommand{\phantomsection}{}
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}
\providecommand{\hatProved}{\textcolor[rgb]{.10,.47,.27}{\ensuremath{\checkmark}}}
\providecommand{\hatAlert}[1]{\textcolor[rgb]{.70,.11,.11}{#1}}
\providecommand{\hatAside}[1]{{\footnotesize\textcolor[rgb]{.30,.32,.36}{#1}}}
\providecommand{\hatWrapped}[2]{\parbox{#1}{\footnotesize\raggedleft\hatAside{#2}}}
\providecommand{\hatBar}[2]{\par\noindent\hbox{\textcolor[rgb]{#1}{\vrule width 1.5pt}%
  \hspace{8pt}\parbox[t]{\dimexpr\linewidth-9.5pt}{\strut#2\ifhmode\strut\fi}}\par}
\providecommand{\resizebox}[3]{#3}
\providecommand{\hatShrunk}[2]{\resizebox{\ifdim\width>#1 #1\else\width\fi}{!}{#2}}
\providecommand{\CurrentFilePath}{}
\providecommand{\hatPlot}[1]{\edef\hatFile{\if\relax\CurrentFilePath\relax\else\CurrentFilePath/\fi#1}%
  \includegraphics[width=11cm]{\hatFile}}
\providecommand{\hatLabel}[2]{\expandafter\def\csname @currentlabel\endcsname{#2}\label{thetahat:#1}}
\setlength{\parindent}{0pt}\setlength{\parskip}{6pt plus 1pt}\setlength{\emergencystretch}{4em}
\setlength{\abovedisplayskip}{7pt plus 1pt}\setlength{\belowdisplayskip}{2pt plus 1pt}
\setlength{\jot}{5pt}\allowdisplaybreaks[1]\relpenalty=10000 \binoppenalty=10000
"""
GREY, RED, AMBER = ".62,.66,.72", ".70,.11,.11", ".80,.55,.10"


def tex_of(report: Report, figure_path: Callable[[Figure], str]) -> str:
    page = _Page(ROOM_IN_FRAGMENT if report.fragment else ROOM, figure_path)
    body = []
    for part, members in report.parts:
        body += [_heading("section", part)] if part else []
        for section in members:
            body.append("" if report.is_titled_by(section) else _heading("subsection", section.heading))
            body[-1] += rf"\hatLabel{{{section.label}}}{{{prose(section.ref or section.title)}}}" + "\n"
            body[-1] += page.section(section)
    text = "\n\n".join(body)
    if report.fragment:
        needs = "amsmath and amssymb" + ", and graphicx for the plots" * (r"\hatPlot" in text)
        comment = f"% Written by thetahat. Needs {needs}; uses xcolor and booktabs if loaded."
        return f"{comment}\n\\begingroup\n{MACROS}\n{text}\n\\par\\endgroup\n"
    front = rf"\begin{{center}}{{\LARGE\bfseries {prose(report.title)}\par}}"
    key = report.key.format(r"\hatProved{}")
    front += rf"\medskip\hatAside{{{key}}}" if key else ""
    front += "\\end{center}\n"
    if len(report.sections) >= CONTENTS_FROM and report.solutions:
        front += "{\\setlength{\\parskip}{0pt}\\footnotesize\\tableofcontents}\n"
        if len(report.sections) + len(report.parts) >= CONTENTS_PAGE:
            front = f"\\pagenumbering{{roman}}\n{front}\\clearpage\\pagenumbering{{arabic}}\n"
    codes = (f"{ord(character):04X}" for character in foreign_characters(front + text))
    stand_ins = "".join(
        rf"\ifdefined\DeclareUnicodeCharacter\DeclareUnicodeCharacter{{{code}}}{{[U+{code}]}}\fi" + "\n"
        for code in codes
    )
    title = rf"\hypersetup{{pdftitle={{{bookmark(report.title)}}}}}"
    preamble = f"% Written by thetahat.\n{PREAMBLE}{stand_ins}{title}"
    return f"{preamble}\n\\begin{{document}}\n{MACROS}\n{front}\n{text}\n\n\\end{{document}}\n"


def _heading(level: str, text: str) -> str:
    title, plain = prose(text.replace("$$", "$")), bookmark(text)
    entry = title if title == plain else rf"\texorpdfstring{{{title}}}{{{plain}}}"
    bold = r"\boldmath " * ("$" in title or "ensuremath" in title)
    return f"\\{level}*{{\\raggedright {bold}{title}}}\\addcontentsline{{toc}}{{{level}}}{{{entry}}}\n"


def _verdict(mark: Mark) -> str:
    if mark is Mark.PROVED:
        return r"\hatProved"
    quiet = mark in (Mark.DECLARED, Mark.UNREAD)
    return rf"\hatAside{{{mark}}}" if quiet else rf"\hatAlert{{\footnotesize\bfseries {mark}}}"


def _narrowest(reason: str) -> float:
    """The least width that a reason can be wrapped to, since its formulas do not break."""
    return max([8, *(SMALL * width_of(formula) + 1 for formula in reason.split("$")[1::2])])


class _Page:
    def __init__(self, room: float, figure_path: Callable[[Figure], str]) -> None:
        self.room, self.figure_path = room, figure_path

    def section(self, section: Section) -> str:
        text = ""
        for before, block in zip((None, *section.blocks), section.blocks, strict=False):
            # A display belongs to the paragraph before it, and must not start one with an empty line.
            if not isinstance(block, blocks.Working) or not block.rows[0].right:
                leads_in = isinstance(before, blocks.Paragraph) and (
                    before.lead
                    or before.text.startswith("Let ")
                    or before is section.blocks[0]
                    or isinstance(block, blocks.Erratum)
                )
                text += r"\par\nopagebreak" * bool(leads_in)
                text += "\n\n" * (before is not None)
            else:
                text += "\n" if isinstance(before, blocks.Paragraph | blocks.Working) else "\n\\noindent\n"
            latex = self.block(block).strip()
            if (
                section.blocks[-2:-1] == (block,)
                and latex.endswith("flalign*}")
                and _is_short(section.blocks[-1])
            ):
                latex = rf"\begingroup\postdisplaypenalty=10000 {latex}\endgroup"
            text += latex
        return text

    def block(self, block: Block) -> str:
        match block:
            case blocks.Paragraph(text, lead):
                return (rf"\textbf{{{escaped(lead)}.}} " if lead else "") + prose(text, self.room)
            case blocks.Model(text):
                return rf"\hatBar{{{GREY}}}{{\textbf{{Model.}} {prose(text)}}}\nopagebreak"
            case blocks.Working(rows):
                return self.chain(rows, self.room)
            case blocks.Erratum(row):
                lead = r"\hatAlert{\textbf{Erratum.}} This claim is false."
                return f"\\hatBar{{{RED}}}{{{lead}\n{self.chain([row], self.room - 1)}}}"
            case blocks.Failure(mark, text):
                return rf"\hatBar{{{AMBER}}}{{\hatAlert{{\textbf{{{mark.capitalize()}.}}}} {prose(text)}}}"
            case blocks.Heading(text):
                return rf"\subsubsection*{{\mdseries\itshape {prose(text.replace('$$', '$'))}}}"
            case blocks.Grid():
                starts = range(0, len(block.rows), ROWS_ON_A_PAGE)
                pages = [replace(block, rows=block.rows[start : start + ROWS_ON_A_PAGE]) for start in starts]
                return "\n\n".join(_centred(self.table(page), block.caption) for page in pages)
            case blocks.Figure():
                return _centred(rf"\hatPlot{{{self.figure_path(block)}}}", block.caption)
        return self.finding(block)

    def chain(self, rows: Sequence[Row], room: float) -> str:
        """Words before the first formula and after the last stand outside the display."""
        parts = [part for line in lines_on_page(rows, room) for part in self._parts(line, room)]
        places = [place for place, (is_formula, _) in enumerate(parts) if is_formula]
        text = ""
        for place, (is_formula, part) in enumerate(parts):
            if not is_formula:
                text += (
                    rf"\intertext{{{part}}}" + "\n"
                    if places and places[0] < place < places[-1]
                    else part + "\n"
                )
                continue
            text += "\\begin{flalign*}\n" * (place == places[0]) + part
            text += (
                "\n\\end{flalign*}\n" if place == places[-1] else "\\\\" + "*" * (r"\tag*" not in part) + "\n"
            )
        return text.strip()

    def _parts(self, line: Line, room: float) -> Iterator[tuple[bool, str]]:
        row = line.row
        if not line.right:
            yield False, prose(row.reason if row else "")
            return
        right = line.right
        if line.spare < -1:
            right = rf"\hatShrunk{{{width_of(right) + line.spare:.0f}em}}{{$\displaystyle {right}$}}"
        formula = rf"\quad {line.left} &{right} &&"
        if row is None:
            yield True, formula
            return
        mark, reason = _verdict(row.mark), prose(row.reason.replace("$$", "$"))
        needed, spare = SMALL * prose_width(row.reason), line.spare - (3 if row.mark is Mark.PROVED else 7.5)
        if not reason:
            yield True, rf"{formula} \tag*{{{mark}}}"
        elif needed <= spare:
            yield True, rf"{formula} \tag*{{\hatAside{{{reason}}}\enspace{mark}}}"
        elif spare >= (least := _narrowest(row.reason)) and needed <= 2.6 * spare:
            width = min(spare, max(needed / 1.7, least))
            yield True, rf"{formula} \tag*{{\hatWrapped{{{width:.1f}em}}{{{reason}}}\enspace{mark}}}"
        else:
            yield True, formula
            yield True, rf"&&& \tag*{{\hatWrapped{{{room - 17:.0f}em}}{{{reason}}}\enspace{mark}}}"
        if row.note:
            yield False, rf"{{\small\rule{{0pt}}{{1.3em}}{prose(row.note)}}}"

    def table(self, grid: blocks.Grid) -> str:
        header, *rows = (
            " & ".join(prose(c.replace("$$", "$")) for c in row) + r" \\" for row in (grid.header, *grid.rows)
        )
        columns = "l" + "c" * (len(grid.header) - 1)
        lines = [
            rf"\renewcommand{{\arraystretch}}{{1.25}}\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
        ]
        table = "\n".join([*lines, *rows, r"\bottomrule", r"\end{tabular}"])
        width = sum(
            max(map(prose_width, column)) + 1.2 for column in zip(grid.header, *grid.rows, strict=True)
        )
        return rf"\hatShrunk{{\linewidth}}{{{table}}}" if width > self.room else table

    def finding(self, finding: blocks.Finding) -> str:
        lines = [rf"$\displaystyle {line}$" for line in lines_of(finding.latex, self.room - 12)]
        claim = r"\\[3pt]\hspace*{2em}".join(lines) if finding.latex else source(finding.source)
        notes = "".join(rf"\par\smallskip\hatAside{{{prose(note)}}}" for note in finding.notes)
        place = rf"\parbox[t]{{5em}}{{\raggedright\hatAside{{{escaped(finding.place)}}}}}"
        body = rf"\parbox[t]{{\dimexpr\linewidth-10.5em}}{{\raggedright {claim}{notes}}}"
        return rf"\noindent{place}{body}\hfill{_verdict(finding.mark)}\smallskip"


def _is_short(block: Block) -> bool:
    """Whether it would look lost at the top of a page."""
    return isinstance(block, blocks.Paragraph) or (isinstance(block, blocks.Working) and len(block.rows) == 1)


def _centred(content: str, caption: str) -> str:
    below = rf"\par\smallskip{{\small {prose(caption)}\par}}" if caption else ""
    opening = r"\smallskip\noindent\begin{minipage}{\linewidth}\centering"
    return f"{opening}\n{content}{below}\n\\end{{minipage}}\\medskip"
