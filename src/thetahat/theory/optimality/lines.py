"""Helpers for the lines of worked solutions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from sympy import latex

from thetahat.algebra.context import Context
from thetahat.algebra.terms import Term
from thetahat.syntax.queries import LogLikelihood
from thetahat.syntax.samples import Sample
from thetahat.theory.inference.likelihood import LIKELIHOOD, reason_for
from thetahat.theory.presentation import present
from thetahat.theory.reader import Reader
from thetahat.theory.writer import Writer


@contextmanager
def quietly(context: Context) -> Iterator[None]:
    """The theorems used in the block are noted, but its lines are not printed."""
    notes = context.run.notes
    start = len(notes)
    try:
        yield
    finally:
        notes[start:] = [replace(note, left=None, right=None) for note in notes[start:]]


def presented(term: Term, read: Reader, context: Context) -> Callable[[], Any]:
    """A side of a line, in the form that a book would give it."""
    facts = context.facts
    return lambda: present(facts.simplify(term), facts, Writer(read.names))


def cite_likelihood(samples: Sequence[Sample], total: Term, read: Reader, context: Context) -> None:
    """`total` is the log-likelihood of the samples, at the true parameters."""
    facts = context.facts
    if read.bound or read.stand_ins:
        context.cite(LIKELIHOOD, reason=reason_for(samples))
    else:
        context.cite(
            LIKELIHOOD,
            lambda: LogLikelihood(list(samples)),
            lambda: facts.prepared(total),
            reason=reason_for(samples),
        )


@dataclass(frozen=True)
class Naming:
    """A reason that names some terms in its `{}`. They are typeset only if the steps are read."""

    text: str
    terms: Sequence[Term]
    read: Reader

    def __str__(self) -> str:
        names = ", ".join(latex(Writer(self.read.names)(term)) for term in self.terms)
        return self.text.format(f"${names}$" if len(self.terms) == 1 else f"$({names})$")
