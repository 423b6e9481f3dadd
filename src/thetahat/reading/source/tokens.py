"""From a file to TeX tokens that know their line, and the blocks that both formats are cut into."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from thetahat.reading.outcomes import DocumentError

MOST_BYTES = 20_000_000
DEEPEST = 200
MOST_INCLUDES = 5_000

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|%[^\n]*\n?[ \t]*|\n[ \t]*(?:\n[ \t]*)+|\s|.", re.DOTALL)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff\u00ad"))
_SPACES = dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
STRUCK = "wrong"  # the word that stands for a line drawn through the text
PARAGRAPH = "\\par"


class Token(NamedTuple):
    text: str
    line: int
    file: str
    # The TeX that it stands for, once `text` has been given its standard spelling.
    source: str = ""


class Unreadable(Exception):
    """A formula, or a part of one, that has no reading. It costs that formula alone."""


@dataclass(frozen=True)
class Prose:
    text: str


@dataclass(frozen=True)
class Formula:
    tokens: list[Token]
    display: bool
    fault: str = ""


@dataclass(frozen=True)
class Heading:
    """A section, or the start of an environment or item. Level 0 is the document's title."""

    title: str
    level: int


@dataclass(frozen=True)
class Directive:
    """What follows `thetahat:` in a comment."""

    verb: str
    blocks: list["Prose | Formula"]
    file: str
    line: int


@dataclass(frozen=True)
class Gap:
    """Something that was left out, such as an included file that does not exist."""

    what: str
    reason: str
    file: str
    line: int


Block = Prose | Formula | Heading | Directive | Gap
ITEM = 9  # the level of a heading that is only a list item or an environment


class Files:
    """Reads a document and what it includes, within the limits."""

    def __init__(self) -> None:
        self.open: list[Path] = []
        self.bytes = self.count = 0

    def enter(self, path: Path, asked_by: Token | None = None) -> str:
        file, line = (asked_by.file, asked_by.line) if asked_by else (str(path), 1)
        if path.resolve() in self.open:
            raise DocumentError(file, line, f"{path} includes itself: remove the loop")
        self.count += 1
        if len(self.open) >= DEEPEST or self.count > MOST_INCLUDES:
            limit = f"{DEEPEST} deep or {MOST_INCLUDES} in all"
            raise DocumentError(file, line, f"files are included past {limit}: check the parts one by one")
        try:
            self.bytes += path.stat().st_size
            if self.bytes > MOST_BYTES:
                raise DocumentError(file, line, "the document is past the limit of 20 MB: split it")
            text = path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise DocumentError(file, line, f"cannot read {path}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise DocumentError(str(path), line, "the file is not UTF-8: save it as UTF-8") from None
        if "\0" in text:
            raise DocumentError(
                str(path), 1, "the file is not UTF-8 text (it has NUL bytes): save it as UTF-8"
            )
        self.open.append(path.resolve())
        return unicodedata.normalize("NFC", text).translate(_INVISIBLE | _SPACES)

    def leave(self) -> None:
        self.open.pop()


def is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name that is too long
        return False


def tokenize(text: str, file: str, line: int = 1) -> Iterator[Token]:
    """Comments stay, as one token each. A blank line is `\\par`, and other white space is one space."""
    for match in _TOKEN.finditer(text):
        piece = match.group()
        breaks = piece.count("\n")
        if piece.isspace():
            yield Token(PARAGRAPH if breaks > 1 else " ", line, file)
        else:
            yield Token("\\ " if piece[0] == "\\" and piece[1:].isspace() else piece, line, file)
        line += breaks


def spelled(pieces: list[str]) -> str:
    """Pieces of TeX joined, with a space only where a command would run into a letter."""
    out: list[str] = []
    for piece in filter(None, pieces):
        if out and piece[0].isalpha() and re.search(r"\\[a-zA-Z]+$", out[-1]):
            out.append(" ")
        out.append(piece)
    return "".join(out)


def text_of(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens)
