"""Finding the draws in a term, and putting new variables in their place."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from thetahat.algebra.budget import next_name
from thetahat.algebra.context import Context, Note
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import all_of, eq
from thetahat.algebra.terms import Array, Binder, Entry, Member, Sym, Term
from thetahat.laws.affine import Affine
from thetahat.laws.family import Family
from thetahat.laws.model import Model, model_of, register, takes_integers

Origin = Callable[..., Term]  # from a stand-in's indices to the statistic that it stands for


def samples_in(*terms: Term) -> list[Array]:
    return sorted({array for term in terms for array in term.arrays if array.random})


def random_parts(*terms: Term) -> list[Term]:
    """The draws, order statistics and sums over draws that no sum encloses."""
    found: dict[Term, None] = {}
    seen: set[Term] = set()

    def visit(term: Term) -> None:
        if term.random and term not in seen:
            seen.add(term)
            if type(term) is Binder or (isinstance(term, Member) and term.array.random):
                found[term] = None
            else:
                for child in term.children:
                    visit(child)

    for term in terms:
        visit(term)
    return list(found)


def parts_from(term: Term, array: Array) -> list[Term]:
    return [part for part in random_parts(term) if part.has(array)]


def variables(*terms: Term) -> list[Entry]:
    """The draws that are named one by one."""
    return [part for part in random_parts(*terms) if type(part) is Entry]


def members(term: Term, array: Array) -> list[Member]:
    return [part for part in term.walk() if isinstance(part, Member) and part.array == array]


def is_plainly_drawn(term: Term, array: Array, context: Context) -> bool:
    """Whether the sample's draws are independent, and the term picks them by fixed positions."""
    return model_of(array, context).replace and all(
        type(member) is Entry and not any(index.random for index in member.indices)
        for member in members(term, array)
    )


def has_only_variables(term: Term, context: Context) -> bool:
    return all(type(part) is Entry for part in random_parts(term)) and all(
        is_plainly_drawn(term, array, context) for array in samples_in(term)
    )


def law_at(entry: Entry, context: Context) -> Family:
    return model_of(entry.array, context).law_of(entry)


def with_members(term: Term, array: Array, function: Callable[[Member], Term]) -> Term:
    """With each draw and order statistic of a sample replaced."""
    memo: dict[Term, Term] = {}

    def visit(part: Term) -> Term:
        if array not in part.leaves:
            return part
        if part not in memo:
            mapped = part.map(visit)
            memo[part] = (
                function(mapped)
                if isinstance(mapped, Member) and isinstance(part, Member) and part.array == array
                else mapped
            )
        return memo[part]

    return visit(term)


def renamed(term: Term, old: Array, new: Array) -> Term:
    return with_members(term, old, lambda member: type(member)(new, member.indices))


def told_apart(terms: list[Term], context: Context) -> list[Term]:
    """With one spelling for each named draw, so that those that look different are different."""
    kept: list[Entry] = []
    same: dict[Term, Term] = {}
    for entry in variables(*terms):
        for other in kept:
            if other.array == entry.array and context.case(all_of(*map(eq, other.indices, entry.indices))):
                same[entry] = other
                break
        else:
            kept.append(entry)
    return [term.subs(same) for term in terms]


def _at_indices(origin: Origin, member: Member) -> Term:
    return origin(*member.indices)


class StandIns:
    """New independent variables and samples, each of which takes the place of a statistic."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._origins: dict[Array, Origin | None] = {}

    def sample(
        self,
        law: Family,
        shape: tuple[Term, ...],
        indices: tuple[Term, ...] = (),
        origin: Origin | None = None,
    ) -> Array:
        array = Array(f"Z#{next_name()}", 0, takes_integers(law), random=True)
        names = tuple(index for index in indices if isinstance(index, Sym))
        varies = any(term.has(*names) for term in law.terms())
        register(Model(array, law, shape, names if varies else ()), self.context)
        self._origins[array] = origin
        return array

    def variable(self, law: Family, origin: Term | None = None) -> Term:
        return self.sample(law, (), origin=None if origin is None else lambda: origin)[()]

    def like(self, law: Affine, statistic: Term) -> Term:
        """A term in a new variable that has the statistic's law."""
        if law.scale == 0:
            return law.shift
        return law.at(self.variable(law.law, law.standardised(statistic)))

    def original(self, side: Any) -> Any:
        """A side of a step in the user's own statistics, or None if it has no such form."""
        side = side() if callable(side) else side
        if isinstance(side, Term):
            for array, origin in reversed(self._origins.items()):
                if side.has(array):
                    if origin is None:
                        return None
                    side = with_members(side, array, partial(_at_indices, origin))
        return side

    def _restated(self, note: Note) -> Note:
        if note.left is None or not self._origins:
            return note

        def side(own: Any, other: Any) -> Any:
            return lambda: None if self.original(other) is None else self.original(own)

        return replace(note, left=side(note.left, note.right), right=side(note.right, note.left))


@contextmanager
def standing_in(context: Context) -> Iterator[StandIns]:
    """Steps and reasons that leave the block speak of the user's statistics again."""
    stand, notes = StandIns(context), context.run.notes
    start = len(notes)
    try:
        yield stand
    except Stuck as error:
        reason, *terms = error.args
        restated = [stand.original(term) for term in terms]
        if any(term is None for term in restated):
            raise type(error)(
                "no rule covers the statistic, once it is written in independent parts"
            ) from None
        raise type(error)(reason, *restated) from None
    finally:
        notes[start:] = map(stand._restated, notes[start:])


def linked(parts: Iterable[Term]) -> list[list[Term]]:
    """The parts in groups, such that no two groups draw on one sample."""
    groups: list[list[Term]] = []
    for part in parts:
        own = samples_in(part)
        joined = [group for group in groups if any(other.has(*own) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), part])
    return groups
