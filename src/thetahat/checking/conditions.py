"""The hypothesis that would leave out some cases, in its plainest form."""

from __future__ import annotations

from collections.abc import Sequence

from thetahat.algebra.facts import Facts
from thetahat.algebra.logic import all_of, any_of, conjuncts, negate
from thetahat.algebra.terms import NONNEGATIVE, NONPOSITIVE, NONZERO, Num, Sign, Term, has_sign, is_call


def excluding(paths: Sequence[tuple[Term, ...]], facts: Facts) -> list[Term]:
    """Conditions that hold exactly off these paths, among the points that the facts allow."""
    found: list[Term] = []
    for path in sorted(paths, key=len):
        known = facts.plus(*found)
        # A step of a path that its last one implies says nothing more.
        steps = [step for step in path[:-1] if not known.plus(path[-1]).knows(step)] + list(path[-1:])
        condition = plainest(any_of(*map(negate, steps)), known)
        found += conjuncts(_as_least_size(condition, known) if condition.random else condition)
    for condition in list(found):
        if facts.plus(*(other for other in found if other is not condition)).knows(condition):
            found.remove(condition)
    return found


def plainest(condition: Term, facts: Facts) -> Term:
    condition = facts.rewrite(condition)
    if is_call(condition, all_of) or is_call(condition, any_of):
        return condition.map(lambda part: plainest(part, facts))
    if (
        isinstance(condition, Sign)
        and condition.signs == NONZERO
        and facts.sign(condition.term) in (NONNEGATIVE, NONPOSITIVE)
    ):
        return facts.rewrite(has_sign(condition.term, facts.sign(condition.term) & NONZERO))
    return condition


def _as_least_size(condition: Term, facts: Facts) -> Term:
    """A condition on the data, such as a positive variance, often just asks for enough draws."""
    for name in condition.symbols:
        bound = facts.digest.bounds.get((name, True))
        for extra in (1, 2, 3) if name.integer and bound else ():
            enough = name >= Num(bound[0] + extra)  # type: ignore[index]
            if facts.plus(enough).knows(condition):
                return enough
    return condition
