"""Computing with some order statistics held fixed, where the answer may take several forms."""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import choice, ne, negate
from thetahat.algebra.prover import is_impossible
from thetahat.algebra.terms import NONNEGATIVE, NONZERO, NULL, POSITIVE, Sign, Sym, Term, has_sign, powers_of

MOST_BRANCHES = 24


def piecewise(
    symbols: list[Sym], known: list[Term], compute: Callable[[Context], Term], context: Context
) -> Term:
    """The value for all `symbols` that meet `known`, but for a null set of those that are real.

    A case that turns on them becomes a choice in the value. `Missing` means that it exists for none.
    """
    runs = 0

    def explore(path: list[Term]) -> Term:
        nonlocal runs
        runs += 1
        if runs > MOST_BRANCHES:
            raise Stuck("the conditional mean takes too many forms")
        taken: list[Term] = []

        def settle(condition: Term) -> bool:
            if condition.random:
                raise Stuck("cannot tell whether {}", condition)
            if _has_null_edge(condition, symbols, inner.facts):
                assert isinstance(condition, Sign)
                if condition.signs in (NULL, NONZERO):
                    return condition.signs == NONZERO
                inner.learn(ne(condition.term, 0))
            taken.append(condition)
            return True

        facts = context.facts.plus(*known, *path)
        if facts.contradictory:
            raise _Impossible("no value of the order statistics is allowed")
        inner = Context(facts, context.run, context, frozenset(symbols), random=True, settle=settle)
        try:
            value: Term | None = inner.simplify(compute(inner))
        except (Missing, Stuck) as error:
            if isinstance(error, TooLarge) or not (path or taken):
                raise
            if not is_impossible(facts.plus(*taken)):
                raise Stuck(
                    "for some values of the order statistics: " + _text(error), *error.args[1:]
                ) from None
            value = None
        while taken:
            condition = taken.pop()
            before = context.facts.plus(*known, *path, *taken)
            opposite = negate(condition)
            if (
                type(opposite) is Sign
                and opposite.signs == NONNEGATIVE
                and _has_null_edge(opposite, symbols, before)
            ):
                opposite = has_sign(opposite.term, POSITIVE)
            try:
                other = explore([*path, *taken, opposite])
            except _Impossible:
                continue
            value = other if value is None else _joined(condition, value, other, before)
        if value is None:
            raise _Impossible("no value of the order statistics is allowed")
        return value

    return explore([])


class _Impossible(Stuck):
    """The branch allows no point."""


def _text(error: Exception) -> str:
    return str(error.args[0])


def _has_null_edge(condition: Term, symbols: list[Sym], facts: Facts) -> bool:
    """Whether its two sides are equal on a null set only."""
    if type(condition) is not Sign:
        return False
    polynomials = (facts.coefficients(condition.term, x) for x in symbols if not x.integer)
    return any(parts and len(parts) > 1 and facts.knows(ne(parts[-1], 0)) for parts in polynomials)


def _joined(condition: Term, then: Term, otherwise: Term, facts: Facts) -> Term:
    for value, other, where in ((then, otherwise, negate(condition)), (otherwise, then, condition)):
        if _is_polynomial_in(value, condition, facts) and facts.plus(where).is_zero(value - other):
            return value
    return choice(condition, then, otherwise)


def _is_polynomial_in(value: Term, condition: Term, facts: Facts) -> bool:
    """So that it exists on both sides of the condition."""
    parts = facts.collect(value, lambda part: part.has(*condition.leaves))
    factors = [pair for part in parts for pair in powers_of(part)[1]]
    return all(is_total(base) and is_total(k) and k.integer and facts.knows(k >= 0) for base, k in factors)
