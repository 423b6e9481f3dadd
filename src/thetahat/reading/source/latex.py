"""Cuts a LaTeX file into prose, formulas, headings and directives."""

import re
from collections.abc import Iterator
from pathlib import Path

from thetahat.reading.source.directives import read_directive
from thetahat.reading.source.macros import Macro, Stream
from thetahat.reading.source.tokens import (
    ITEM,
    PARAGRAPH,
    STRUCK,
    Block,
    Files,
    Formula,
    Gap,
    Heading,
    Prose,
    Token,
    is_file,
    text_of,
    tokenize,
)

MATH_ENVIRONMENTS = (
    "equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math"
    "|dmath|IEEEeqnarray|aligned|split"
)
_IS_MATH = re.compile(rf"(?:{MATH_ENVIRONMENTS})\*?")
_VERBATIM = re.compile(
    r"(?P<kept>\\[\\%]|%[^\n]*)"
    r"|\\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|tikzpicture|alltt"
    r"|Sinput|Soutput|filecontents\*?)\}"
    r".*?(?:\\end\{(?P=name)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\sa-zA-Z{\[])[^\n]{0,500}?(?P=mark)"
    r"|(?P<overlaid>\\(?:alert|item|structure))<[\d+.,|-]*>|\\(?:only|uncover|visible|onslide)<[\d+.,|-]*>"
    r"|\\(?:url|href|lstinline)\{[^{}\n]*\}|\\iffalse\b.*?(?:\\fi\b|\\else\b|\Z)",
    re.DOTALL,
)
_LEVELS = {"\\title": 0, "\\chapter": 1, "\\section": 2, "\\subsection": 3, "\\subsubsection": 4}
_LEVELS |= {"\\paragraph": 5, "\\frametitle": 5}
_UNSPOKEN = {"\\label", "\\ref", "\\eqref", "\\cref", "\\Cref", "\\cite", "\\citep", "\\citet", "\\index"}
_UNSPOKEN |= {
    "\\documentclass",
    "\\includegraphics",
    "\\vspace",
    "\\hspace",
    "\\author",
    "\\date",
    "\\texttt",
}
_CLOSERS = {"$": "$", "\\(": "\\)", "\\[": "\\]"}
_INCLUDES = {"\\input", "\\include", "\\subfile"}
_ITEMS = {"\\question": "Question", "\\problem": "Problem", "\\exercise": "Exercise"}


class LatexReader:
    def __init__(self, root: Path, files: Files, macros: dict[str, Macro]) -> None:
        self.root, self.files, self.macros = root, files, macros
        self.theorems: dict[str, str] = {}
        self.lists = 0
        self.in_table = False

    def read(self, path: Path, asked_by: Token | None = None) -> Iterator[Block]:
        text = _VERBATIM.sub(_blanked, self.files.enter(path, asked_by))
        stream = Stream(tokenize(text, str(path)), self.macros)
        words: list[str] = []
        for token in stream:
            text = token.text
            if text[0] not in "\\$%":
                words.append({"~": " ", "{": "", "}": "", "&": " ; "}.get(text, text))
            elif text == PARAGRAPH:
                words.append("\n\n")
            elif text in ("\\ ", "\\,", "\\;", "\\\\", "\\%"):
                words.append({"\\%": "%", "\\\\": " ; " if self.in_table else " "}.get(text, " "))
            elif text == "\\end" and self._ends_document(stream, words):
                break
            else:
                blocks = self._command(token, stream, path)
                if first := next(blocks, None):
                    yield Prose("".join(words))
                    words.clear()
                    yield first
                    yield from blocks
        yield Prose("".join(words))
        self.files.leave()

    def _ends_document(self, stream: Stream, words: list[str]) -> bool:
        name = text_of(stream.argument())
        self.lists -= name == "enumerate"
        self.in_table = False
        words.append("\n\n")
        return name == "document"

    def _command(self, token: Token, stream: Stream, path: Path) -> Iterator[Block]:
        text = token.text
        if text[0] == "%":
            yield from read_directive(text.lstrip("%"), token.file, token.line, self.macros)
        elif text in _CLOSERS:
            yield from self._formula(token, stream)
        elif text == "\\begin":
            yield from self._environment(token, stream)
        elif text in _LEVELS:
            stream.takes("*")
            stream.optional()
            title = text_of([t for t in Stream(stream.argument(), self.macros) if t.text[0] != "%"])
            yield Heading(" ".join(re.sub(r"\\\\|\\label\{.*?\}|[{}]", " ", title).split()), _LEVELS[text])
        elif text in ("\\sout", "\\st", "\\xout", "\\xcancel", "\\deleted"):
            yield Prose(f" {STRUCK} ")
        elif text in _ITEMS:
            yield Heading(_ITEMS[text], ITEM)
        elif text in ("\\item", "\\choice", "\\CorrectChoice"):
            yield Heading("1." if self.lists == 1 else "", ITEM)
        elif text in _UNSPOKEN:
            stream.takes("*"), stream.optional(), stream.argument()
        elif text == "\\newtheorem":
            stream.takes("*")
            name, _ = text_of(stream.argument()), stream.optional()
            self.theorems[name] = text_of(stream.argument())
        elif text == "\\usepackage":
            stream.optional()
            for name in text_of(stream.argument()).split(","):
                if (
                    is_file(style := self.root / f"{name.strip()}.sty")
                    and style.resolve() not in self.files.open
                ):
                    list(self.read(style, token))
        elif text in _INCLUDES:
            yield from self._include(token, stream, path)

    def _include(self, token: Token, stream: Stream, path: Path) -> Iterator[Block]:
        if stream.takes("{"):
            stream.push([token._replace(text="{")])
            name = text_of(list(Stream(stream.argument(), self.macros))).strip()
        else:
            name = ""
            while (part := stream.raw()) and part.text not in (" ", PARAGRAPH):
                name += part.text
        places = [folder / (name + end) for folder in (self.root, path.parent) for end in (".tex", "")]
        if found := next(filter(is_file, places), None):
            yield from self.read(found, token)
        else:
            yield Gap(f"{token.text}{{{name}}}", "there is no such file", token.file, token.line)

    def _environment(self, token: Token, stream: Stream) -> Iterator[Block]:
        name = text_of(stream.argument())
        if _IS_MATH.fullmatch(name):
            if name.startswith(("alignat", "IEEE")):
                stream.argument()
            yield from self._formula(token, stream, name)
        else:
            self.lists += name == "enumerate"
            self.in_table = name.startswith("tabular")
            yield Heading(self.theorems.get(name, name.rstrip("*")).capitalize(), ITEM)

    def _formula(self, opener: Token, stream: Stream, environment: str = "") -> Iterator[Block]:
        display = opener.text not in ("$", "\\(")
        if opener.text == "$" and (second := stream.raw()):
            display = second.text == "$"
            stream.push([] if display else [second])
        tokens: list[Token] = []
        braces = 0
        in_text: list[int] = []  # the depths at which a `\text` group opened: dollars there do not close
        fault = "the formula is never closed"
        while token := stream.next():
            text = token.text
            if text[0] == "%":
                yield from read_directive(text.lstrip("%"), token.file, token.line, self.macros)
                continue
            if text == PARAGRAPH or text in _LEVELS:
                stream.push([token])
                break
            if text == _CLOSERS.get(opener.text) and not (text == "$" and in_text):
                if display and text == "$":
                    stream.takes("$")
                fault = ""
                break
            if text == "\\end":
                name = stream.argument()
                if text_of(name) == environment:
                    fault = ""
                    break
                tokens += [token, token._replace(text="{"), *name, token._replace(text="}")]
                continue
            if text == "{":
                braces += 1
                if tokens and tokens[-1].text.startswith(("\\text", "\\mbox", "\\intertext", "\\tag")):
                    in_text.append(braces)
            elif text == "}":
                if in_text and in_text[-1] == braces:
                    in_text.pop()
                braces -= 1
            tokens.append(token)
        yield Formula(tokens, display, fault)


def _blanked(match: re.Match[str]) -> str:
    return match["kept"] or match["overlaid"] or " " + "%\n" * match.group().count("\n")
