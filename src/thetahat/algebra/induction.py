"""Inequalities in an integer, by induction from its least value."""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import gamma, polygamma
from thetahat.algebra.logic import eq
from thetahat.algebra.terms import (
    NONZERO,
    TRUE,
    Binder,
    Mul,
    Num,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    summands,
)

MOST_BASE_CASES = 4


def by_induction(goal: Sign, n: Sym, facts: Facts, shows: Callable[[Term, Facts], bool]) -> bool:
    """For a goal that says > or >=, and that exists wherever the facts hold. `shows` proves the parts."""
    bound, top = (facts.digest.bounds.get((n, lower)) for lower in (True, False))
    if not n.integer or bound is None or goal.random or not _has_recurrence(goal.term, n):
        return False
    # Then every integer from the bound up to an allowed one is allowed too.
    if any(n in each.leaves for each in facts.digest.others) or any(
        n in each for each in facts.digest.linked
    ):
        return False
    if any(key.has(n) and signs & NONZERO == NONZERO for key, signs in facts.digest.signs.items()):
        return False
    least, k = int(bound[0].floor()) + 1 if bound[1] else int(bound[0].ceil()), fresh("k", integer=True)
    for start in range(least, least + MOST_BASE_CASES):
        if not shows(goal, facts.plus(eq(n, start))):
            return False
        before = facts.plus(
            k >= start, TRUE if top is None else k + 1 < Num(top[0]) if top[1] else k + 1 <= Num(top[0])
        )
        if _is_passed_on(goal.term.subs({n: k}), k, before, shows):
            return True
    return False


def _has_recurrence(term: Term, n: Sym) -> bool:
    return any(
        part.has(n)
        and (
            is_call(part, gamma)
            or is_call(part, polygamma)
            or type(part) is Binder
            or (type(part) is Mul and any(count.has(n) for _, count in part.factors))
        )
        for part in term.walk()
    )


def _is_passed_on(term: Term, k: Sym, facts: Facts, shows: Callable[[Term, Facts], bool]) -> bool:
    """Whether its positive part grows at least as fast as the rest, or it does not fall."""
    step = {k: k + 1}
    above = add(*(part for part in summands(facts.expand(term)) if facts.knows(part > 0)))
    below = facts.expand(above - term)
    if facts.knows(above > 0) and facts.knows(below > 0):
        growth = facts.simplify(above.subs(step) / above) - facts.simplify(below.subs(step) / below)
        if shows(growth >= 0, facts):
            return True
    return shows(facts.deep.simplify(term.subs(step) - term) >= 0, facts)
