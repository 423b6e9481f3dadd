"""Computing with some quantities held fixed. Where the answer turns on them, it comes out in pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from thetahat.algebra.budget import spend
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.logic import all_of, any_of, choice, ne, negate
from thetahat.algebra.prover import is_impossible, proves
from thetahat.algebra.terms import (
    FALSE,
    NULL,
    TRUE,
    Array,
    Binder,
    Sign,
    Sym,
    Term,
    has_sign,
    is_call,
)

Compute = Callable[[Context], Term]


def in_pieces(
    compute: Compute,
    local: Iterable[Sym | Array],
    facts: Facts,
    context: Context,
    known: Callable[[Term, Facts], bool],
    missing: Callable[[Term, Missing], None],
) -> Term:
    """A choice, by conditions on the `local` symbols, among the values of `compute`.

    `known` shows conditions that fail only negligibly. `missing` is told where there is no value, and
    returns only if that is negligible too.
    """
    bound = frozenset(local)

    def explore(start: Facts, path: list[Term]) -> Term | None:
        spend(2000)
        here = start
        forks: list[tuple[Term, Term, Facts]] = []

        def settle(condition: Term) -> bool:
            nonlocal here
            opposite = negate(condition)
            for answer, each in ((True, condition), (False, opposite)):
                if here.knows(each) or (proves(each, here) if each.random else known(each, here)):
                    return answer
            if condition.random:
                raise Stuck("cannot tell whether {}", condition)
            if (
                isinstance(condition, Sign)
                and isinstance(opposite, Sign)
                and known(ne(condition.term, 0), here)
            ):
                condition, opposite = (
                    has_sign(each.term, each.signs & ~NULL) for each in (condition, opposite)
                )
            forks.append((condition, opposite, here))
            here = here.plus(condition)
            inner.learn(condition)
            return True

        inner = Context(start, context.run, context, bound, settle=settle)  # type: ignore[arg-type]
        value: Term | None = None
        try:
            value = None if start.contradictory else compute(inner)
        except TooLarge:
            raise
        except (Stuck, Missing) as error:
            where = [*path, *(fork[0] for fork in forks)]
            if not (where and is_impossible(here)):
                if isinstance(error, Stuck):
                    raise
                missing(all_of(*where), error)
        for count in reversed(range(len(forks))):
            condition, opposite, before = forks[count]
            other = explore(before.plus(opposite), [*path, *(fork[0] for fork in forks[:count]), opposite])
            value = other if value is None else value if other is None else choice(condition, value, other)
        return value

    found = explore(facts, [])
    if found is None:
        raise Stuck("no value was found in any case")
    return found


@contextmanager
def without_lines(context: Context) -> Iterator[None]:
    """The steps in the block count as rules used, but are no lines of a worked solution."""
    notes = context.run.notes
    start = len(notes)
    try:
        yield
    finally:
        rules = dict.fromkeys(
            (note.rule, "" if note.left is not None else note.reason) for note in reversed(notes[start:])
        )
        del notes[start:]
        for rule, reason in reversed(rules):
            context.cite(rule, reason=reason)


def resolved(term: Term, x: Sym, decide: Callable[[Term], bool]) -> Term:
    """With each comparison that holds x replaced by its truth. Only those that are reached are decided."""

    def visit(part: Term) -> Term:
        if not part.has(x):
            return part
        if type(part) is Sign:
            return TRUE if decide(has_sign(visit(part.term), part.signs)) else FALSE
        if is_call(part, all_of) or is_call(part, any_of):
            simple_first = sorted(
                part.children, key=lambda each: not all(side.plain for side in each.children)
            )
            found = []
            for each in simple_first:
                found.append(visit(each))
                if found[-1] is (FALSE if is_call(part, all_of) else TRUE):
                    return found[-1]
            return (all_of if is_call(part, all_of) else any_of)(*found)
        if type(part) is Binder and any(type(each) is Sign and each.has(x) for each in part.walk()):
            raise Stuck("no closed form for {}", part)
        return part.map(visit)

    return visit(term)


def along(compute: Compute, x: Sym, context: Context, *ranges: Term) -> Term:
    """The value as a function of a fresh symbol. For a real symbol it is right but for isolated points."""

    def mostly(condition: Term, facts: Facts) -> bool:
        if x.integer or not isinstance(condition, Sign) or condition != ne(condition.term, 0):
            return False
        parts = facts.coefficients(condition.term, x)
        if parts is not None:
            return any(facts.knows(ne(part, 0)) for part in parts)
        return facts.knows(smoothness(condition.term, x)) and facts.knows(ne(diff(condition.term, x), 0))

    def missing(_: Term, error: Missing) -> None:
        raise Stuck(f"it has no value at some points: {error}")

    with without_lines(context):
        return in_pieces(compute, [x], context.facts.plus(*ranges), context, mostly, missing)
