"""Prose as LaTeX source in which nothing but its mathematics can act."""

import re
import unicodedata

from thetahat.reports import commands
from thetahat.reports.breaking import TIMES, lines_of, pieces_of, width_of
from thetahat.reports.prose import Kind, Span, plain, spans_of, spelled_out

WIDEST_UNBROKEN = 14  # ems of a formula inside a sentence
_ESCAPES = {
    **{character: "\\" + character for character in "&%_#${}"},
    "\\": r"\textbackslash{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "\u00a0": "~",
}
# What pdfLaTeX sets in T1 fonts without being told.
_NATIVE = re.compile(
    r"[\x20-\x7e\xa1-\xff\u0100-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017eȘșȚț–—‘’‚“”„†‡•…‰€™]"
)
_ACCENTED = re.compile(f"[^{''.join(commands.ACCENTS)}][{''.join(commands.ACCENTS)}]|.", re.DOTALL)


def escaped(text: str, *, quotes: bool = True) -> str:
    text = unicodedata.normalize("NFC", text)
    if quotes:
        text = re.sub(r'(^|(?<=[\s(\[]))"', "“", text).replace('"', "”")
    latex = "".join(map(_character, _ACCENTED.findall(text)))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", latex)  # no ligatures that were not typed


def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if len(character) == 1 and _NATIVE.match(character):
        return character
    latex = spelled_out(character)
    if latex.isascii() and (len(character) == 1 or character[0].isalpha()):
        return rf"\ensuremath{{{'{}' * (latex[0] in '_^')}{latex}}}"
    return "".join(_ESCAPES.get(each, each) for each in character)


def foreign_characters(latex: str) -> list[str]:
    """The characters that pdfLaTeX has no glyph for."""
    return sorted(
        {character for character in latex if not character.isascii() and not _NATIVE.match(character)}
    )


def prose(text: str, room: float = 30) -> str:
    latex = "".join(_span(span, room) for span in spans_of(text))
    return re.sub(r" (?=\$[^$ ]{1,12}\$[.?]$)", "~", latex)  # a last line is never one symbol


def _span(span: Span, room: float) -> str:
    if span.kind is Kind.TEXT:
        return "".join(map(_breakable, re.split(r"(\S{25,})", span.content)))
    if span.kind is Kind.SOURCE:
        return source(span.content)
    if span.kind is Kind.MATH:
        pieces = pieces_of(span.content, WIDEST_UNBROKEN) if width_of(span.content) > WIDEST_UNBROKEN else []
        return (
            "$" + (r"\allowbreak ".join(piece.removeprefix(TIMES) for piece in pieces) or span.content) + "$"
        )
    lines = "\\\\\n&\\qquad ".join(lines_of(span.content, room))
    return f"\n\\begin{{flalign*}}\n\\quad &{lines} &&\n\\end{{flalign*}}\n"


def _breakable(text: str) -> str:
    """An address or a piece of code has no spaces, and may break after its punctuation."""
    pieces = (
        [text] if " " in text or len(text) < 25 else re.findall(r".{4,20}?[/*(,_.+=](?![*,])|.{1,20}", text)
    )
    return r"\allowbreak{}".join(map(escaped, pieces))


def source(text: str) -> str:
    """Typewriter text that may break anywhere."""
    pieces = re.findall(r".{1,8}", " ".join(text.split()))
    return r"\texttt{" + r"\allowbreak{}".join(escaped(piece, quotes=False) for piece in pieces) + "}"


def bookmark(text: str) -> str:
    """A heading for the PDF's outline, which shows plain characters only."""
    return re.sub(r"[\\{}$^~]", "", plain(text)).translate({ord(c): "\\" + c for c in "&%_#"})
