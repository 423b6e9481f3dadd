"""The hypothesis that would leave out some cases, in its plainest form."""

from __future__ import annotations

from collections.abc import Sequence

from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import floor
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import all_of, any_of, conjuncts, eq, negate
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
        return _pruned(condition.map(lambda part: plainest(part, facts)), facts)
    if (
        isinstance(condition, Sign)
        and condition.signs == NONZERO
        and facts.sign(condition.term) in (NONNEGATIVE, NONPOSITIVE)
    ):
        return facts.rewrite(has_sign(condition.term, facts.sign(condition.term) & NONZERO))
    return condition


def _always_exists(condition: Term) -> bool:
    if not isinstance(condition, Sign):
        return False
    floors = {part: part.children[0] for part in condition.term.walk() if is_call(part, floor)}
    return is_total(condition.term.subs(floors))


def _pruned(condition: Term, facts: Facts) -> Term:
    """Without each part of an `and` that the others imply, or of an `or` that implies the others."""
    if is_call(condition, any_of):
        return negate(_pruned(negate(condition), facts))
    kept = list(conjuncts(condition))
    for term in (part.term for part in list(kept) if isinstance(part, Sign)):
        if (term >= 0) in kept and (term <= 0) in kept:
            kept = [*(part for part in kept if part not in (term >= 0, term <= 0)), eq(term, 0)]
    for part in list(kept) if len(kept) > 1 else ():
        others = [other for other in kept if other is not part]
        # A root or a logarithm in the others may need this part in order to exist.
        if all(map(_always_exists, others)) and facts.plus(*others).knows(part):
            kept = others
    return all_of(*kept)


def _as_least_size(condition: Term, facts: Facts) -> Term:
    """A condition on the data, such as a positive variance, often just asks for enough draws."""
    for name in condition.symbols:
        bound = facts.digest.bounds.get((name, True))
        if name.integer and bound:
            for enough in (name >= Num(bound[0] + extra) for extra in (1, 2, 3)):
                if facts.plus(enough).knows(condition):
                    return enough
    return condition
