"""Computing for every value of some variables at once, one region of their values after another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.logic import conjuncts, negate
from thetahat.algebra.prover import is_impossible
from thetahat.algebra.terms import Array, Sym, Term

MOST_REGIONS = 16


@dataclass(frozen=True)
class Region:
    """The quantity is `value` where the conditions hold. Each exists given those before it."""

    value: Term
    conditions: tuple[Term, ...]


def ranging(
    variables: Iterable[Sym | Array],
    conditions: Iterable[Term],
    context: Context,
    settle: Callable[[Term], bool] | None = None,
) -> Context:
    """Where fresh variables run over all that the conditions allow, so that no case can turn on them."""
    local: frozenset[Any] = frozenset(variables)
    real = [each for each in local if not each.integer]
    return Context(context.facts.plus(*conditions, varying=real), context.run, context, local, settle=settle)


def regions(
    compute: Callable[[Context], Term], variables: Sequence[Sym], conditions: Sequence[Term], context: Context
) -> list[Region]:
    """Disjoint regions, some perhaps empty, outside which the quantity does not exist."""
    found: list[Region] = []
    pending: list[tuple[Term, ...]] = [()]
    missing, count, notes = None, 0, context.run.notes
    start = len(notes)
    while pending:
        path = list(pending.pop())
        count += 1
        if count > MOST_REGIONS:
            raise Stuck(f"it takes more than {MOST_REGIONS} forms as {{}} varies", variables[0])

        def settle(condition: Term, path: list[Term] = path) -> bool:
            # A method that was abandoned may have asked this already.
            facts = ranging(variables, [*conditions, *path], context).facts
            if facts.knows(negate(condition)):
                return False
            if not facts.knows(condition):
                pending.append((*path, negate(condition)))
                path.append(condition)
            return True

        inner, before = ranging(variables, [*conditions, *path], context, settle), len(notes)
        try:
            if not inner.facts.contradictory:
                value = compute(inner)
                found.append(Region(value, tuple(part for each in path for part in conjuncts(each))))
        except Missing as error:
            missing = missing or error
            del notes[before:]
        except Stuck as error:
            whole = ranging(variables, [*conditions, *path], context).facts
            if isinstance(error, TooLarge) or not path or not is_impossible(whole):
                raise
    if not found:
        raise missing or Stuck("no value of {} is allowed", variables[0])
    if len(found) > 1:
        del notes[start:]  # each line holds in one region only
    return found
