"""Two equations or inequalities that say the same once logarithms are taken of both sides."""

from __future__ import annotations

from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import log
from thetahat.algebra.terms import NEGATIVE, NONZERO, NULL, POSITIVE, ZERO, Sign, Term, add, summands

MOST_LOGARITHMS = 3


def are_equivalent(first: Term, second: Term, facts: Facts) -> bool:
    """At every point, and not just almost surely. False means only that it was not shown."""
    if not (isinstance(first, Sign) and isinstance(second, Sign) and first.signs == second.signs):
        return False
    if first.term.plain and second.term.plain:
        return False
    wanted = (POSITIVE, NEGATIVE) if first.signs in (NULL, NONZERO) else (POSITIVE,)
    ones, others = (_with_the_sign_of(each.term, facts) for each in (first, second))
    return any(facts.evident(facts.simplify(one / other)) in wanted for one in ones for other in others)


def _with_the_sign_of(term: Term, facts: Facts) -> list[Term]:
    found = []
    for _ in range(MOST_LOGARITHMS + 1):
        term = facts.prepared(term)
        if facts.is_zero(term):
            break
        found.append(term)
        above = add(*(part for part in summands(term) if facts.evident(part) == POSITIVE))
        if above == ZERO or facts.evident(above - term) != POSITIVE:
            break
        term = log(above) - log(above - term)
    return found
