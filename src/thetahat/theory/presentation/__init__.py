"""A value in the form that a book would print. Nothing here bears on a verdict."""

from __future__ import annotations

from typing import Any

from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import Term
from thetahat.theory.presentation.special import with_harmonic_numbers, with_joined_logs
from thetahat.theory.presentation.statistics import note_medians, with_deviations, with_statistics
from thetahat.theory.presentation.tidying import tidied
from thetahat.theory.writer import Writer


def present(value: Term, facts: Facts, write: Writer) -> Any:
    """`value` is in normal form."""
    try:
        form = value if value.plain else with_joined_logs(with_harmonic_numbers(value, facts))
        if not form.height:
            if form.random:
                note_medians(form, write)
            return write(tidied(form, facts))
        return with_deviations(write(tidied(with_statistics(form, facts, write), facts)))
    except Stuck:
        return write(value)


def neat(term: Term, facts: Facts, write: Writer) -> Any:
    """A line of a solution: tidied like a value if it is in normal form, and otherwise left as it is."""
    return present(term, facts, write) if not term.height and facts.simplify(term) == term else write(term)
