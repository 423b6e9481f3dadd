"""Conditions in the form in which they are looked up: solved equations, and signs by term."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from flint import fmpq

from thetahat.algebra import linear
from thetahat.algebra.failures import Singular
from thetahat.algebra.logic import all_of, any_of, conjuncts, negate
from thetahat.algebra.rewriting import reduced
from thetahat.algebra.terms import (
    ANY_SIGN,
    FALSE,
    NEGATIVE,
    NULL,
    POSITIVE,
    Add,
    Array,
    Entry,
    Member,
    Mul,
    Sign,
    Sym,
    Term,
    flipped,
    has_sign,
    is_call,
    leading_weight,
    linear_parts,
    scale,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts


@dataclass(frozen=True)
class Digest:
    """The conditions, reduced: solved equations, signs by term, and those that are neither."""

    values: dict[Term, Term]
    signs: dict[Term, int]  # keyed by terms of leading weight 1
    others: tuple[Term, ...]

    @cached_property
    def bounds(self) -> dict[tuple[Term, bool], tuple[fmpq, bool]]:
        """For (term, is a lower bound): the tightest constant bound, and whether it is strict."""
        found: dict[tuple[Term, bool], tuple[fmpq, bool]] = {}
        for key, allowed in self.signs.items():
            constant, pairs = linear_parts(key)
            for lower, excluded in ((True, NEGATIVE), (False, POSITIVE)):
                if len(pairs) == 1 and not allowed & excluded:
                    bound, old = (-constant, not allowed & NULL), found.get((pairs[0][0], lower))
                    if old is None or (bound[0] > old[0] if lower else bound[0] < old[0]):
                        found[pairs[0][0], lower] = bound
        return found

    @cached_property
    def linked(self) -> list[frozenset[Sym | Array]]:
        """The leaves of each fact that is more than a constant bound on one symbol."""
        return [
            key.leaves for key in self.signs if [type(piece) for piece, _ in linear_parts(key)[1]] != [Sym]
        ]

    @cached_property
    def mentioned(self) -> set[Term]:
        """The parts of those facts."""
        linked = (key for key in self.signs if [type(piece) for piece, _ in linear_parts(key)[1]] != [Sym])
        return {part for key in linked for part in key.walk() if part.leaves and type(part) not in (Add, Mul)}

    @cached_property
    def rows(self) -> list[linear.Row]:
        return linear.rows_of(self.signs)

    @cached_property
    def curved(self) -> bool:
        """Whether a fact that is not linear may bear on symbols alone."""
        return any(not (key.random or key.height or linear.is_linear(key)) for key in self.signs)

    def recorded(self, term: Term) -> int:
        weight = leading_weight(term)
        found = self.signs.get(scale(term, 1 / weight), ANY_SIGN)
        return found if weight > 0 else flipped(found)

    def plus(self, condition: Term, facts: Facts, free: bool = False) -> Digest:
        """`facts` are the conditions before this one. With `free`, they are known to leave room for it."""
        try:
            condition = _reduced(condition, facts)
        except Singular:
            return self  # leaving a fact out is always safe
        digest = self
        for part in conjuncts(condition):
            digest = digest._plus_sign(part, facts, free) if type(part) is Sign else digest._plus_other(part)
        return digest

    def _plus_other(self, condition: Term) -> Digest:
        return Digest(self.values, self.signs, (*self.others, condition))

    def _plus_sign(self, condition: Sign, facts: Facts, free: bool) -> Digest:
        term = condition.term
        new = linear.is_linear(term) and (
            # A range with one point fixes its index, so one with constant ends is looked at.
            (free and len(term.leaves) > 1)
            or bool(term.leaves.difference(*[key.leaves for key in self.signs]))
        )
        known = self.recorded(term) if new else facts.sign(term)
        allowed = condition.signs & known
        if not allowed:
            return self._plus_other(FALSE)
        if allowed == NULL and (solution := _solved(term, facts)):
            return self._with_value(solution, facts)
        if term.integer and allowed in (NEGATIVE, POSITIVE) and allowed not in (condition.signs, known):
            return self.plus(has_sign(term, allowed), facts)
        weight = leading_weight(term)
        key = scale(term, 1 / weight)
        found = {**self.signs, key: allowed if weight > 0 else flipped(allowed)}
        return Digest(self.values, found, self.others)

    def _with_value(self, solution: dict[Term, Term], facts: Facts) -> Digest:
        ((name, value),) = solution.items()
        conditions = [has_sign(term, allowed) for term, allowed in self.signs.items()] + list(self.others)
        if isinstance(name, Member) and name.array in facts.arrays:
            known = facts.arrays[name.array]
            conditions += [value >= (bounds := known.bounds(name))[0], value <= bounds[1]]
        try:
            values = {key: old.subs(solution) for key, old in self.values.items()} | solution
        except Singular:
            return self
        return facts.with_only(values).plus(*conditions).digest


def _reduced(condition: Term, facts: Facts) -> Term:
    if type(condition) is Sign:
        return reduced(condition, facts)
    if is_call(condition, any_of):
        possible = [part for part in condition.children if not facts.knows(negate(part))]
        return _reduced(possible[0], facts) if len(possible) == 1 else facts.substituted(any_of(*possible))
    if is_call(condition, all_of):
        return all_of(*(_reduced(part, facts) for part in condition.children))
    return facts.substituted(condition)


def _solved(term: Term, facts: Facts) -> dict[Term, Term] | None:
    """Solve term = 0 for a symbol or an entry. Only a real symbol takes a value that may be no integer."""
    names: list[Term] = [piece for piece, _ in linear_parts(term)[1] if isinstance(piece, Entry)]
    if not term.random or term.has(*facts.varying):
        # The newest name first, so that an index goes rather than a parameter.
        names += sorted(
            term.symbols, key=lambda name: (name not in facts.varying, name.integer, "#" not in name.name)
        )
    for name in names:
        parts = facts.coefficients(term, name)
        if parts and len(parts) == 2 and not facts.sign(parts[1]) & NULL:
            value = facts.simplify(-parts[0] / parts[1])
            moving = value.has(*facts.varying) and name not in facts.varying
            alone = type(name) is Sym or not value.has(*name.arrays) or not value.height
            moving = moving or (value.random and not name.random and name not in facts.varying)
            if alone and not moving and (value.integer or not name.integer):
                return {name: value}
    return None
