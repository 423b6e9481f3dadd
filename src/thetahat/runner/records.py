"""The plain data that passes between the command and its workers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from thetahat.runner.defaults import GIGABYTES, SECONDS


@dataclass(frozen=True)
class Settings:
    # The budget of one link.
    seconds: float = SECONDS
    gigabytes: float = GIGABYTES
    strict: bool = False
    audit: bool = False
    theorems: bool = False
    typeset: bool = False


@dataclass(frozen=True)
class Place:
    """A line of a file, or 0 for all of it. If `source` is given, `source[start:end]` is what to point at."""

    file: str
    line: int = 1
    source: str = ""
    start: int = 0
    end: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Problem:
    """Input that cannot be used."""

    place: Place
    message: str
    help: str = ""


@dataclass(frozen=True)
class LinkReport:
    place: Place
    verdict: str
    failed: bool
    claim: str
    conditions: tuple[str, ...] = ()
    counterexample: str = ""
    reason: str = ""
    help: str = ""
    # Stated with `d.reject`.
    rejected: bool = False
    # How a document's formula was read.
    understood: str = ""
    # The name and statement of each.
    theorems: tuple[tuple[str, str], ...] = ()
    # "agrees", "disagrees" or "not audited"; empty if numerics were not asked.
    audit: str = ""
    audit_detail: str = ""
    # The claim has no meaning, and a Problem of the same report says why.
    meaningless: bool = False


@dataclass(frozen=True)
class Heading:
    """One derivation of a file. `name` is unique in the file."""

    name: str
    title: str
    ref: str
    line: int


@dataclass(frozen=True)
class Task:
    """Check a document, check the derivation under `heading`, or else list a file's derivations."""

    file: str
    heading: Heading | None = None
    document: bool = False
    # The path that the user named: the file, or a folder above it.
    under: str = ""


@dataclass(frozen=True)
class Report:
    task: Task
    title: str = ""
    headings: tuple[Heading, ...] = ()
    links: tuple[LinkReport, ...] = ()
    problems: tuple[Problem, ...] = ()
    # What `thetahat.reports.write` takes, if the settings ask for it.
    section: Any = None

    @property
    def claims_nothing(self) -> bool:
        return not self.links and not self.problems

    @property
    def failed(self) -> bool:
        return bool(self.problems) or any(link.failed for link in self.links)
