"""Worked solutions and reports, as LaTeX, PDF, HTML and Markdown, and in Jupyter.

Only `typeset` and `install_display` need SymPy, and they import it when called.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thetahat.checking.checked import Checked
    from thetahat.reports.documents import Document
    from thetahat.reports.sections import Section

SUFFIXES = (".tex", ".pdf", ".html", ".md")


def typeset(checked: Checked) -> Section:
    """A checked derivation in book notation, both as a worked solution and as an exercise."""
    from thetahat.reports.solutions import section_of

    return section_of(checked)


def typeset_document(document: Document) -> Section:
    """The formulas of a checked document, each with its verdict."""
    from thetahat.reports.documents import section_of

    return section_of(document)


def write(
    sections: Sequence[Section],
    path: str | Path,
    *,
    fragment: bool = False,
    solutions: bool = True,
    inputs: Iterable[str | Path] = (),
    title: str = "",
) -> None:
    """Write `path` atomically, in the format of its ending. Raises `InputError`, and then changes nothing."""
    from thetahat.reports import output

    output.write(sections, Path(path), fragment, solutions, list(map(Path, inputs)), title)


def check_target(path: str | Path, *, fragment: bool = False, inputs: Iterable[str | Path] = ()) -> None:
    """Raise the `InputError` that `write` would raise about `path`, before any work is spent."""
    from thetahat.reports import output

    output.check_target(Path(path), fragment, list(map(Path, inputs)))


def install_display() -> None:
    """Make results, derivations and expressions show as mathematics in Jupyter and in `sympy.latex`."""
    from thetahat.reports.display import install

    install()
