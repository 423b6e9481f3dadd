"""Checks an author's own LaTeX or Markdown. Importing this package does not import SymPy."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING

from thetahat.reading.outcomes import SUFFIXES, CheckedDocument, CheckedLink, DocumentError, Outcome

if TYPE_CHECKING:
    from thetahat.checking.results import Claim, Result

__all__ = ["SUFFIXES", "CheckedDocument", "CheckedLink", "DocumentError", "Outcome", "check_document"]


def check_document(path: str | PathLike[str], judge: Callable[[Claim], Result]) -> CheckedDocument:
    """Give every relation in a document its outcome. Raises `DocumentError` on unusable input."""
    from thetahat.reading.document import check

    return check(path, judge)
