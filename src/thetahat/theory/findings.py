"""What the theorems say about a link, in one case. `checking` turns findings into a verdict."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sympy import Basic

from thetahat.algebra.context import Context
from thetahat.algebra.terms import Term
from thetahat.syntax.links import Link, Relation
from thetahat.theory.reader import Reader


@dataclass(frozen=True)
class Finding:
    """The link holds exactly where `condition` does. The checker proves it, or seeks a point where it fails.

    TRUE says that the link holds throughout the case, and FALSE that it fails at every point of it, so
    either is a theorem. If `exact` is False, the condition is only enough for the link, and its failure
    refutes nothing. `left` and `right` (terms or laws) are shown in a counterexample, with `note`.
    """

    condition: Term
    left: Any = None
    right: Any = None
    note: str = ""
    exact: bool = True
    # Facts that hold only for this finding's own fresh symbols, which a counterexample must give values.
    extra: tuple[Term, ...] = ()
    # It must hold for every data set, not just almost surely: an equation's solutions are a null set.
    pointwise: bool = False


Examiner = Callable[[Basic, Link, Reader, Context], Finding]
EXAMINERS: dict[Relation, Examiner] = {}


def examines(*relations: Relation) -> Callable[[Examiner], Examiner]:
    """Register the theorems for a kind of link. They get the line before and the link, and read both."""

    def register(examiner: Examiner) -> Examiner:
        EXAMINERS.update(dict.fromkeys(relations, examiner))
        return examiner

    return register
