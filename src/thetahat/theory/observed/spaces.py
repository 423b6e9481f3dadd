"""The set that a search covers: an interval for each variable, perhaps cut by flat walls."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flint import arb, fmpq

from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.logic import conjuncts
from thetahat.algebra.terms import (
    FALSE,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    TRUE,
    Num,
    Sign,
    Sym,
    Term,
    has_sign,
    linear_parts,
    mul,
    power,
    powers_of,
)
from thetahat.theory.observed.objectives import is_shown


@dataclass(frozen=True)
class Span:
    """An interval. An end that is None is infinite, and those in `closed` belong to it."""

    low: fmpq | None = None
    high: fmpq | None = None
    closed: tuple[fmpq, ...] = ()

    def end(self, way: int) -> fmpq | None:
        """The upper end if `way` is 1, and the lower if it is -1."""
        return self.high if way > 0 else self.low

    def inside(self, x: Term) -> list[Term]:
        return Span(self.low, self.high).holding(x)

    def holding(self, x: Term) -> list[Term]:
        return [
            has_sign(way * (Num(end) - x), NONNEGATIVE if end in self.closed else POSITIVE)
            for way in (-1, 1)
            if (end := self.end(way)) is not None
        ]

    def surrounds(self, ball: arb | fmpq) -> bool:
        return (self.low is None or ball > self.low) and (self.high is None or ball < self.high)

    def cut(self, way: int, end: fmpq, *, closed: bool) -> Span:
        """Its part that is not beyond this end."""
        old = self.end(way)
        if old is not None and (way * (end - old) > 0 or (end == old and closed)):
            return self
        kept = tuple(each for each in self.closed if each == self.end(-way)) + (end,) * closed
        low, high = (self.low, end) if way > 0 else (end, self.high)
        return Span(low, high, tuple(sorted(kept)))

    def whole(self) -> Span:
        """From its least integer to its greatest."""
        ends = [
            None
            if (end := self.end(way)) is None
            else end
            if end.q == 1 and end in self.closed
            else way * fmpq((way * end).ceil() - 1)
            for way in (-1, 1)
        ]
        return Span(ends[0], ends[1], tuple(end for end in ends if end is not None))


@dataclass(frozen=True)
class Space:
    """The part of a box where each of `walls`, which are linear, is positive or perhaps 0."""

    variables: tuple[Sym, ...]
    spans: tuple[Span, ...]
    walls: tuple[Term, ...] = ()
    hole: fmpq | None = None  # a point that the span of a lone real variable lacks

    @property
    def inside(self) -> list[Term]:
        box = [each for x, span in zip(self.variables, self.spans, strict=True) for each in span.inside(x)]
        return box + [wall > 0 for wall in self.walls]

    @property
    def holding(self) -> list[Term]:
        """Conditions that hold on its edges too."""
        box = [each for x, span in zip(self.variables, self.spans, strict=True) for each in span.holding(x)]
        return box + [wall >= 0 for wall in self.walls]

    def without(self, place: int) -> Space:
        """For a box."""
        variables, spans = self.variables, self.spans
        return Space(variables[:place] + variables[place + 1 :], spans[:place] + spans[place + 1 :])


def space_of(conditions: Iterable[Term], variables: Sequence[Sym], facts: Facts) -> Space:
    """Stuck unless those conditions that are not linear follow from those that are."""
    spans, walls = dict.fromkeys(variables, Span()), list[Sign]()

    def within() -> Facts:
        return facts.plus(*(each for x, span in spans.items() for each in span.holding(x)), *walls)

    def take(condition: Term) -> bool:
        if not (isinstance(condition, Sign) and condition.signs != NULL):
            return False
        constant, pairs = linear_parts(facts.expand(condition.term))
        if not pairs or not all(x in spans for x, _ in pairs):
            return False
        x, weight = pairs[0]
        if condition.signs == NONZERO:
            end = -constant / weight
            if len(pairs) > 1 or not isinstance(x, Sym) or end not in (spans[x].low, spans[x].high):
                return False
            spans[x] = spans[x].cut(1 if end == spans[x].high else -1, end, closed=False)
            return True
        if len(pairs) > 1:
            walls.append(condition)
        elif isinstance(x, Sym):
            spans[x] = spans[x].cut(
                -1 if weight > 0 else 1, -constant / weight, closed=condition.signs != POSITIVE
            )
        return True

    pending = [part for each in conditions for part in conjuncts(each) if not take(part)]
    while pending:
        known = within()
        reduced = [_without_signed(each, known) for each in pending if not is_shown(each, known)]
        left = [each for each in reduced if each is not TRUE and not take(each)]
        pending, before = left, pending
        if len(pending) == len(before):
            break
    for x, span in spans.items():
        if span.low is not None and span.high is not None and not span.low < span.high:
            raise Stuck("{} has no interval to range over", x)
    pending = [each for each in pending if not is_shown(each, within(), thorough=True)]
    hole = _hole(pending, variables[0], spans[variables[0]], within()) if len(variables) == 1 else None
    if pending and hole is None:
        raise Stuck("no search covers a parameter space with the condition {}", pending[0])
    box = facts.plus(*Space(tuple(variables), tuple(spans.values())).inside)
    return Space(
        tuple(variables),
        tuple(spans.values()),
        tuple(wall.term for wall in walls if not box.knows(wall.term > 0)),
        hole,
    )


def _hole(conditions: Sequence[Term], x: Sym, span: Span, facts: Facts) -> fmpq | None:
    """0 or 1, if the conditions fail just there, as they do where a formula becomes 0/0."""
    for hole in () if x.integer else (fmpq(0), fmpq(1)):
        if conditions and span.surrounds(hole) and _fails_at(conditions, {x: Num(hole)}):
            sides = [facts.plus(way * (x - Num(hole)) > 0) for way in (-1, 1)]
            if all(is_shown(each, side, thorough=True) for side in sides for each in conditions):
                return hole
    return None


def _fails_at(conditions: Sequence[Term], point: dict[Sym, Term]) -> bool:
    try:
        return any(each.subs(point) is FALSE for each in conditions)
    except Singular:
        return True


def _without_signed(condition: Term, facts: Facts) -> Term:
    """The same condition, less the factors that have one sign."""
    if not isinstance(condition, Sign):
        return condition
    coefficient, factors = powers_of(facts.simplify(condition.term))
    kept: list[Term] = [Num(coefficient)]
    for factor in (power(*pair) for pair in factors):
        signs = facts.sign(factor)
        for way in () if signs in (POSITIVE, NEGATIVE) else (POSITIVE, NEGATIVE):
            signs = way if is_shown(has_sign(factor, way), facts, thorough=True) else signs
        kept.append(Num(fmpq(1 if signs == POSITIVE else -1)) if signs in (POSITIVE, NEGATIVE) else factor)
    return has_sign(mul(*kept), condition.signs)
