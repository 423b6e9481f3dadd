"""Cuts Markdown (GitHub, Jekyll, Quarto, R Markdown) into prose, formulas, headings and directives."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from thetahat.reading.source.directives import read_directive
from thetahat.reading.source.latex import MATH_ENVIRONMENTS
from thetahat.reading.source.macros import Macro, Stream
from thetahat.reading.source.tokens import (
    ITEM,
    STRUCK,
    Block,
    Files,
    Formula,
    Gap,
    Heading,
    Prose,
    Token,
    is_file,
    tokenize,
)

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=[\w#\"'-])(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_DEFINER = r"\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|def)(?![a-zA-Z])[^\n]*"
_MARK = re.compile(
    r"(?P<code>\x01)|(?P<fence>\x02)|(?P<comment><!--)|(?P<ticks>`+)"
    r"|^ {0,3}(?P<hashes>#{1,6})[ \t]+(?P<title>[^\n]*)"
    r"|^(?P<underlined>[^\s$\\][^\n$]*)\n(?P<rule>={3,}|-{3,})[ \t]*$"
    r"|^(?P<item>[ \t]*(?:[-*+•]|\d{1,3}[.)]|\(?[a-h]\)))[ \t]"
    r"|^[ \t]*:::+[ \t]*(?P<division>[^\n]*)"
    rf"|(?P<definer>{_DEFINER})"
    rf"|\\begin\{{(?P<environment>(?:{MATH_ENVIRONMENTS})\*?)\}}"
    r"|(?P<math>\$\$|\$`|\$|\\\\?[(\[])|\\[$`\\]"
    r"|<(?P<tag>pre|code|script|style)\b|\{%-?\s*(?P<liquid>highlight|comment)\b"
    r"|\{\{<\s*include\s+(?P<include>[^\s>]+)\s*>\}\}",
    re.MULTILINE,
)
_MARKUP = re.compile(r"\]\([^()\s]*\)|\{[#.%][^{}\n]*\}|</?[a-zA-Z][^<>\n]*>|[*\[\]]|(?<!\w)_+|_+(?!\w)")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&", "&nbsp;": " ", "\\_": "_", "\\*": "*"}
_ENTITY = re.compile("|".join(map(re.escape, _ENTITIES)))
_BOOKDOWN_LABEL = re.compile(r"\(\\#eq:[\w/-]+\)")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_DIVISIONS = {"exm": "Example", "exr": "Exercise", "thm": "Theorem", "lem": "Lemma", "def": "Definition"}
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "html_block", "lheading", "reference"])


def read_markdown(
    path: Path, files: Files, macros: dict[str, Macro], asked_by: Token | None = None
) -> Iterator[Block]:
    text = files.enter(path, asked_by)
    if front := _FRONT_MATTER.match(text):
        for definition in re.findall(_DEFINER, front[1]):
            list(Stream(tokenize(definition, str(path)), macros))
        if not asked_by and (title := re.search(r"^title:(.*)", front[1], re.MULTILINE)):
            yield Heading(title[1].strip().strip("\"'"), 0)
        text = "\n" * front.group().count("\n") + text[front.end() :]
    yield from _Scanner(_without_code(text), path, files, macros).blocks()
    files.leave()


def _without_code(text: str) -> str:
    """Blanks fenced code and quotation marks. Marks indented code with \\x01, and math fences with \\x02.

    An indented line is code only outside a formula, which the scanner alone can tell.
    """
    lines = re.sub("[\x01\x02]", " ", text).split("\n")
    for block in _BLOCKS.parse(text):
        start, end = block.map or (0, 0)
        end = min(end, len(lines))
        if block.type == "fence" and block.info.strip() in ("math", "{math}"):
            lines[start] = lines[end - 1] = "\x02"
        elif block.type == "fence" and block.info.strip() in ("{=latex}", "{=tex}"):
            lines[start] = lines[end - 1] = ""
        elif block.type == "fence":
            lines[start:end] = [""] * (end - start)
        elif block.type == "code_block" and not block.content.lstrip().startswith(("$$", "\\[", "\\begin")):
            if not any(line.startswith(("!!!", "???")) for line in lines[max(start - 2, 0) : start]):
                lines[start:end] = ["\x01" + line for line in lines[start:end]]
        elif block.type == "blockquote_open" and lines[start].lstrip().startswith(">"):
            # A line of a formula may start with "> 0", which is no quotation.
            before = lines[start - 1].strip() if start else ""
            if not before or before[-1] in ".:" or before[0] == "#":
                lines[start:end] = [re.sub(r"^(\x01?)(?: {0,4}>)+", r"\1", line) for line in lines[start:end]]
    return "\n".join(lines)


class _Scanner:
    def __init__(self, text: str, path: Path, files: Files, macros: dict[str, Macro]) -> None:
        self.text, self.path, self.files, self.macros = text, path, files, macros
        self.breaks = [match.start() for match in re.finditer("\n", text)]
        self.blanks = [match.start() for match in _BLANK_LINE.finditer(text)] + [len(text)]
        self.found: dict[str, int] = {}
        self.at = 0

    def line(self, offset: int) -> int:
        return bisect_right(self.breaks, offset - 1) + 1

    def find(self, closer: str) -> int:
        """The next `closer`, or the end. Remembering the last answer keeps unclosed marks linear."""
        if self.found.get(closer, -1) < self.at:
            place = self.text.find(closer, self.at)
            self.found[closer] = len(self.text) if place < 0 else place
        return self.found[closer]

    def paragraph_end(self) -> int:
        return self.blanks[min(bisect_right(self.blanks, self.at - 1), len(self.blanks) - 1)]

    def blocks(self) -> Iterator[Block]:
        while mark := _MARK.search(self.text, self.at):
            yield _prose(self.text[self.at : mark.start()])
            self.at = mark.end()
            yield from self._marked(mark)
        yield _prose(self.text[self.at :])

    def _skip_past(self, closer: str) -> str:
        start, end = self.at, self.find(closer)
        self.at = min(end + len(closer), len(self.text))
        return self.text[start:end]

    def _marked(self, mark: re.Match[str]) -> Iterator[Block]:
        file, line = str(self.path), self.line(mark.start())
        if mark["code"]:
            self._skip_past("\n")
        elif mark["comment"]:
            yield from read_directive(self._skip_past("-->").strip("-"), file, line, self.macros)
        elif mark["ticks"]:
            if self.find(mark["ticks"]) < self.paragraph_end():
                self._skip_past(mark["ticks"])
                yield Prose(" code ")
        elif mark["tag"] or mark["liquid"]:
            closer = f"</{mark['tag']}>" if mark["tag"] else f"end{mark['liquid']}"
            if self.find(closer) < len(self.text):
                self._skip_past(closer)
        elif mark["hashes"]:
            yield Heading(re.sub(r"\{[#.-][^{}]*\}", "", mark["title"]).strip("# \t"), len(mark["hashes"]))
        elif mark["underlined"]:
            yield Heading(mark["underlined"].strip(), 1 if "=" in mark["rule"] else 2)
        elif mark["item"]:
            yield Heading("1." if mark["item"][0].isdigit() else "", ITEM)
        elif mark["division"] is not None:
            kind = re.search(r"[#.]([a-z]+)", mark["division"])
            yield Heading(_DIVISIONS.get(kind[1], kind[1].capitalize()) if kind else "", ITEM)
        elif mark["definer"]:
            list(Stream(tokenize(mark["definer"], file, line), self.macros))
        elif mark["include"]:
            if is_file(included := self.path.parent / mark["include"].strip("\"'")):
                yield from read_markdown(included, self.files, self.macros, Token("", line, file))
            else:
                yield Gap(mark.group(), "there is no such file", file, line)
        elif mark["environment"]:
            self.at = mark.start()
            yield self._formula(f"\\end{{{mark['environment']}}}", display=True, keep_closer=True)
        elif mark["fence"]:
            yield self._formula("\x02", display=True)
        elif mark["math"] == "$":
            yield self._formula("$", display=False) if self._opens_formula() else Prose(" $")
        elif opener := mark["math"]:
            closer = {"$`": "`$"}.get(opener, opener.replace("(", ")").replace("[", "]"))
            yield self._formula(closer, display=opener[-1] in "$[")

    def _opens_formula(self) -> bool:
        """Tells a formula from a price, as Pandoc does, but lets one be padded with spaces."""
        end = self.find("$")
        if end >= self.paragraph_end() or self.text[end + 1 : end + 2].isdigit():
            return False
        inside = self.text[self.at : end]
        if "`" in inside and not re.search(r"`\{?(r|python)\b", inside):
            return False
        if inside == inside.strip() and inside[-1:] != "\\":
            return True
        words = re.search(r"(?<![\\{a-zA-Z])[a-z]{3,} ", inside)
        return bool(re.search(r"[\\=^_<>]", inside) or len(inside.strip()) == 1) and not (
            words and "\\" not in inside
        )

    def _formula(self, closer: str, *, display: bool, keep_closer: bool = False) -> Formula:
        start, end, fault = self.at, self.find(closer), ""
        # A display may hold blank lines, but no paragraph of prose.
        runs_on = end > self.paragraph_end() and (
            not display
            or re.search(r"\n\s*\n(#|[A-Za-z]+,? [a-z]{2,} )", self.text[start : min(end, start + 5000)])
        )
        if end == len(self.text) or runs_on:
            end, closer, fault = max(self.paragraph_end(), start + 1), "", "the formula is never closed"
        self.at = min(end + len(closer), len(self.text))
        source = self.text[start : self.at if keep_closer else end].replace("\x01", "")
        source = _ENTITY.sub(lambda match: _ENTITIES[match.group()], source).replace("\\\\\\\\", "\\\\")
        source = _BOOKDOWN_LABEL.sub("", source)
        tokens = tokenize(re.sub(r"(?<=\d)%", r"\\%", source), str(self.path), self.line(start))
        return Formula([t for t in Stream(tokens, self.macros) if t.text[0] != "%"], display, fault)


def _prose(text: str) -> Prose:
    return Prose(
        _MARKUP.sub("", text.replace("&nbsp;", " ").replace("~~", f" {STRUCK} ")).replace("|", " ; ")
    )
