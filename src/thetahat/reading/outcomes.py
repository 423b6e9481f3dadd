"""What checking a document returns: plain data that pickles, and needs no SymPy."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from thetahat.errors import InputError

# The endings of the files that are read as documents, in lower case.
SUFFIXES = (".tex", ".md", ".markdown", ".qmd", ".rmd")


class Outcome(StrEnum):
    PROVED = "proved"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    DECLARED = "declared"  # taken as a model, definition or hypothesis
    UNREAD = "unread"


class DocumentError(InputError):
    """A document that cannot be used. Prints as `file:line: message`."""

    def __init__(self, file: str, line: int, message: str) -> None:
        super().__init__(f"{file}:{line}: {message}")
        self.file, self.line, self.message = file, line, message

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self.line, self.message)


@dataclass(frozen=True)
class CheckedLink:
    """One relation in a document, or a model given in words."""

    file: str  # an included file has its own name
    line: int  # where the right side starts, from 1
    verdict: Outcome
    claim: str  # on one line, as the author wrote it
    latex: str = ""  # macros expanded, without alignment marks; empty for a model in words
    conditions: tuple[str, ...] = ()
    counterexample: str = ""
    reason: str = ""  # why it is undecided or unread, or what it declares
    help: str = ""  # the right value, where the engine proved one
    directive: str = ""  # the whole comment that would settle it, in the file's own syntax
    understood: str = ""  # the claim or model that the engine was given
    rules: tuple[str, ...] = ()
    section: str = ""  # the nearest heading


@dataclass(frozen=True)
class CheckedDocument:
    file: str
    title: str  # the document's own title, or else the file's name
    links: tuple[CheckedLink, ...]

    @property
    def counts(self) -> Counter[Outcome]:
        return Counter(link.verdict for link in self.links)
