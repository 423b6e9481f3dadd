"""The sign of a polynomial, by changing variables until it can be read off the coefficients.

A fact a x + b >= 0 with a > 0 lets x be written (s - b)/a with s >= 0. A variable between 0 and u is
u t/(1 + t) with t >= 0, or u itself. Each change covers every allowed point, so the reading is a proof.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq

from thetahat.algebra.budget import spend
from thetahat.algebra.forms import SETTLED
from thetahat.algebra.ring import Poly
from thetahat.algebra.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Q0,
    Sign,
    Term,
    sign_of,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts

MOST_CHANGES = 40
MOST_DETOURS = 2
MOST_TERMS = 3000
MOST_FACT_TERMS = 200


@dataclass(frozen=True)
class _State:
    goal: Poly
    facts: tuple[tuple[Poly, bool], ...]  # each is >= 0, or > 0 if marked
    floors: dict[int, bool]  # the variables that are >= 0, or > 0 if marked

    def read(self, poly: Poly) -> int:
        """The signs that the coefficients alone allow."""
        weights, floors = poly.coeffs(), self.floors
        spend(1 + len(weights) // 8)
        if not weights:
            return NULL
        positive = weights[0] > Q0
        if any((weight > Q0) != positive for weight in weights[1:]):
            return ANY_SIGN
        strict = False
        for degrees in poly.monoms():
            firm = True
            for place, degree in enumerate(degrees):
                if degree:
                    floor = floors.get(place)
                    if floor is None and degree % 2:
                        return ANY_SIGN
                    firm = firm and bool(floor)
            strict = strict or firm
        spend(len(weights) * len(degrees) // 16)
        return (POSITIVE if positive else NEGATIVE) | (0 if strict else NULL)

    def implies(self, poly: Poly, strict: bool) -> bool:
        return not self.read(poly) & ~(POSITIVE if strict else NONNEGATIVE)

    def changed(
        self, place: int, top: Poly, bottom: Poly, without: int, floor: bool | None, *more: tuple[Poly, bool]
    ) -> _State:
        """With a variable replaced by top/bottom, where bottom > 0, and one fact used up."""
        floors = {key: strict for key, strict in self.floors.items() if key != place}
        state = _State(self.goal, (), floors if floor is None else floors | {place: floor})
        facts = []
        for number, (poly, strict) in enumerate(self.facts):
            if number != without:
                new = _put(poly, place, top, bottom)
                # Leaving a fact out is always safe.
                if new is poly or (len(new) <= MOST_FACT_TERMS and not state.implies(new, strict)):
                    facts.append((new, strict))
        facts += [fact for fact in more if not state.implies(*fact)]
        return _State(_put(self.goal, place, top, bottom), tuple(facts), state.floors)

    def takes_both_signs(self) -> bool:
        """Whether a few points show that there is nothing to find. This only ever ends a search."""
        size, seen = self.goal.context().nvars(), 0
        for point in _trial_points(size):
            values = [abs(value) if place in self.floors else value for place, value in enumerate(point)]
            spend(2 + len(self.goal) // 4)
            if all(poly(*values) > Q0 for poly, _ in self.facts):
                seen |= sign_of(self.goal(*values))
                if seen & NONZERO == NONZERO:
                    return True
        return False


@lru_cache(maxsize=64)
def _trial_points(size: int) -> list[list[fmpq]]:
    random = Random(size)
    return [
        [fmpq(random.choice((-7, 3, 5)), 4) * fmpq(4) ** random.randint(-reach, reach) for _ in range(size)]
        for reach in (1, 2, 3, 4) * 6
    ]


class _Change(NamedTuple):
    """A variable is top/bottom, where its place now holds the slack of a fact."""

    fact: int
    place: int
    top: Poly
    bottom: Poly
    loses_floor: bool  # the old variable's floor no longer goes without saying


def sign(term: Term, conditions: list[Sign], facts: Facts) -> int:
    ring = facts.ring(term, *(condition.term for condition in conditions))

    def polynomial(part: Term) -> Poly:
        top, bottom = ring.fraction(part)
        way = POSITIVE if bottom.is_one() else facts.evident(ring.term(bottom))
        return top if way == POSITIVE else -top if way == NEGATIVE else top * bottom

    known = []
    for condition in conditions:
        poly = polynomial(condition.term)
        if condition.signs != NONZERO and len(poly) <= MOST_FACT_TERMS:
            known += [(poly, condition.signs == POSITIVE)] + [(-poly, False)] * (condition.signs == NULL)
    known.sort(
        key=lambda fact: (
            sum(degree > 0 for degree in fact[0].degrees()),
            fact[0].total_degree(),
            not fact[1],
        )
    )
    return _Search().sign(_with_floors(polynomial(term), known), MOST_DETOURS)


def _with_floors(goal: Poly, known: list[tuple[Poly, bool]]) -> _State:
    """A fact that a variable is not negative needs no change of variables."""
    floors: dict[int, bool] = {}
    for poly, strict in known:
        if len(poly) == 1 and poly.total_degree() == 1 and poly.leading_coefficient() > Q0:
            place = poly.degrees().index(1)
            floors[place] = strict or floors.get(place, False)
    state = _State(goal, (), floors)
    return _State(goal, tuple(fact for fact in known if not state.implies(*fact)), floors)


class _Search:
    def __init__(self) -> None:
        self.changes = 0

    def sign(self, state: _State, detours: int) -> int:
        found = ANY_SIGN
        while True:
            if any(
                not state.read(poly) & (POSITIVE if strict else NONNEGATIVE) for poly, strict in state.facts
            ):
                return 0
            found &= state.read(state.goal) & _as_multiple(state)
            if found in SETTLED or self.changes > MOST_CHANGES or len(state.goal) > MOST_TERMS:
                return found
            change = next((change for change in _changes_to_slack(state) if not change.loses_floor), None)
            if change is None:
                break
            state = self._apply(change, state)
        spend(len(state.goal))
        if len(state.goal) > MOST_TERMS // 10 or (found == ANY_SIGN and state.takes_both_signs()):
            return found
        for states, left in self._detours(state, detours):
            allowed = 0
            for each in states:
                if found & ~allowed:
                    allowed |= self.sign(each, left)
            found &= allowed
            if found in SETTLED or self.changes > MOST_CHANGES:
                return found
        return found & self._as_quadratic(state, detours)

    def _apply(self, change: _Change, state: _State) -> _State:
        self.changes += 1
        old = [(change.top, state.floors[change.place])] if change.loses_floor else []
        return state.changed(
            change.place, change.top, change.bottom, change.fact, state.facts[change.fact][1], *old
        )

    def _detours(self, state: _State, detours: int) -> Iterator[tuple[list[_State], int]]:
        """Lists of states that together cover this one, each list with the detours left after it."""
        degrees = state.goal.degrees()
        for number, place, way, slope, rest in _linear_facts(state):
            if way == NEGATIVE and place in state.floors and degrees[place] > 0:
                self.changes += 2
                t, strict = state.goal.context().gen(place), state.facts[number][1]
                room = (rest, strict or state.floors[place])
                inside = state.changed(place, rest * t, -slope * (1 + t), number, state.floors[place], room)
                edge = [] if strict else [state.changed(place, rest, -slope, number, None, room)]
                yield [inside, *edge], detours
                break
        if detours > 0:
            for change in _changes_to_slack(state):
                if degrees[change.place] > 0:
                    yield [self._apply(change, state)], detours - 1

    def _as_quadratic(self, state: _State, detours: int) -> int:
        """a x**2 + b x + c has the sign of a if 4 a c - b**2 > 0."""
        goal = state.goal
        for place, degree in enumerate(goal.degrees()):
            if degree == 2 and detours > 0 and len(goal) <= 40:
                slope = goal.derivative(place)
                a, b, c = slope.derivative(place) / 2, slope.subs({place: 0}), goal.subs({place: 0})
                way = state.read(a)
                if way in (POSITIVE, NEGATIVE):
                    self.changes += 1
                    gap = self.sign(_State(4 * a * c - b * b, state.facts, state.floors), detours - 1)
                    if not gap & NEGATIVE:
                        return way | gap & NULL
        return ANY_SIGN


def _linear_facts(state: _State) -> Iterator[tuple[int, int, int, Poly, Poly]]:
    """(fact, variable, sign of slope, slope, rest) for each way to solve a fact that bears on the goal."""
    used = {place for place, degree in enumerate(state.goal.degrees()) if degree > 0}
    tied = [{place for place, degree in enumerate(poly.degrees()) if degree > 0} for poly, _ in state.facts]
    spend(3 * len(tied))
    for _ in range(3):
        used = used.union(*(own for own in tied if own & used))
    for number, (poly, _) in enumerate(state.facts):
        if tied[number] & used:
            degrees = poly.degrees()
            for place in sorted(tied[number], key=lambda place: (place in state.floors, place)):
                if degrees[place] == 1:
                    slope = poly.derivative(place)
                    way = state.read(slope)
                    if way in (POSITIVE, NEGATIVE):
                        yield number, place, way, slope, poly.subs({place: 0})


def _changes_to_slack(state: _State) -> Iterator[_Change]:
    for number, place, way, slope, rest in _linear_facts(state):
        slack = state.goal.context().gen(place)
        top, bottom = (slack - rest, slope) if way == POSITIVE else (rest - slack, -slope)
        after = _State(top, (), state.floors | {place: state.facts[number][1]})
        yield _Change(
            number, place, top, bottom, place in state.floors and not after.implies(top, state.floors[place])
        )


def _as_multiple(state: _State) -> int:
    """The goal as a fact times something of evident sign, plus a rest of the same sign."""
    found = ANY_SIGN
    for poly, strict in state.facts:
        quotient, remainder = divmod(state.goal, poly)
        if not quotient.is_zero():
            own, rest = state.read(quotient) | (0 if strict else NULL), state.read(remainder)
            if (own | rest) & NONZERO != NONZERO:
                found &= (own | rest) & NONZERO | own & rest & NULL
    return found


def _put(poly: Poly, place: int, top: Poly, bottom: Poly) -> Poly:
    """poly at variable = top/bottom, times a power of bottom."""
    degree = poly.degrees()[place]
    if degree <= 0:
        return poly
    spend(5 + len(poly) * int(degree) // 4)
    variable = poly.context().gen(place)
    coefficients = []
    for _ in range(degree + 1):
        poly, low = divmod(poly, variable)
        coefficients.append(low)
    total, scale = coefficients.pop(), bottom
    while coefficients:
        total, scale = total * top + coefficients.pop() * scale, scale * bottom
    spend(len(total) * int(degree) // 4)
    return total
