"""A range of integration or summation that is not empty, with what is known along it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.functions import log
from thetahat.algebra.logic import choice, ne, negate
from thetahat.algebra.prover import is_impossible
from thetahat.algebra.terms import (
    E_BASE,
    NEGATIVE,
    NONNEGATIVE,
    NULL,
    POSITIVE,
    Num,
    Sign,
    Sym,
    Term,
    add,
    exp,
    fresh,
    has_sign,
    is_call,
    is_infinite,
    linear_parts,
    mul,
    power,
    powers_of,
    small_integer,
    summands,
)

T = TypeVar("T")
_WAYS = {POSITIVE: 1, NULL: 0, NEGATIVE: -1}


class Span:
    """An open interval, or a run of integers with its ends. `known` holds at each of its points."""

    def __init__(self, x: Sym, low: Term, high: Term, context: Context, known: tuple[Term, ...] = ()) -> None:
        self.x, self.low, self.high, self.context, self.known = x, low, high, context, known
        self._facts: tuple[Facts, Facts] | None = None

    @property
    def facts(self) -> Facts:
        outer = self.context.facts
        if self._facts is None or self._facts[0] is not outer:
            self._facts = outer, outer.over(self.x, self.low, self.high).plus(*self.known)
        return self._facts[1]

    @property
    def ends(self) -> tuple[tuple[Term, int], tuple[Term, int]]:
        """Each end, with the direction that leads from it into the range."""
        return (self.low, 1), (self.high, -1)

    @property
    def is_finite(self) -> bool:
        return not (is_infinite(self.low) or is_infinite(self.high))

    def between(self, low: Term, high: Term) -> Span:
        """A part of the range. The old ends are kept in mind where the facts might lose sight of them."""
        x, gap = self.x, NONNEGATIVE if self.x.integer else POSITIVE
        moved = ((low, self.low, x - self.low), (high, self.high, self.high - x))
        kept = [
            has_sign(room, gap)
            for new, old, room in moved
            if new != old and not (new.plain or is_infinite(old))
        ]
        return Span(x, low, high, self.context, (*self.known, *kept))

    def knowing(self, condition: Term) -> Span:
        return Span(self.x, self.low, self.high, self.context, (*self.known, condition))

    def branch(self, condition: Term, then: Callable[[Span, bool], Term]) -> Term:
        """`branch`, for a condition that is free of the variable."""

        def within(context: Context, holds: bool) -> Term:
            same = context is self.context
            return then(self if same else Span(self.x, self.low, self.high, context, self.known), holds)

        return branch(condition, self.context, within)

    def apart(self, term: Term) -> tuple[Term, Term]:
        """A product's factor that is free of the variable, and the rest."""
        coefficient, factors = powers_of(term)
        powers = [power(*pair) for pair in factors]
        fixed = mul(Num(coefficient), *(each for each in powers if not each.has(self.x)))
        return fixed, mul(*(each for each in powers if each.has(self.x)))

    def pulled_out(self, term: Term) -> tuple[Term, Term]:
        """Like `apart`, and the fixed part of each exponent of a positive constant comes out too."""
        fixed, moving = self.apart(term)
        for base, exponent in powers_of(moving)[1]:
            if not base.has(self.x) and self.context.knows(base > 0):
                part = base ** add(*(each for each in summands(exponent) if not each.has(self.x)))
                fixed, moving = fixed * part, moving / part
        return fixed, moving

    def coefficients(self, term: Term) -> list[Term] | None:
        """A polynomial's coefficients from the constant on, in the case that makes the last one nonzero."""
        found = self.facts.coefficients(term, self.x)
        while found and len(found) > 1 and not self.context.case(ne(found[-1], 0)):
            found.pop()
        return found

    def about(self, polynomial: Term, centre: Term, slope: Term | int = 1) -> list[tuple[int, Term]]:
        """The degrees and coefficients of a polynomial in slope * (x - centre)."""
        if not polynomial.has(self.x):
            return [(0, polynomial)]
        y = fresh("y")
        found = self.context.facts.coefficients(polynomial.subs({self.x: centre + y / slope}), y)
        if found is None:
            raise Stuck("{} is not a polynomial", polynomial)
        return [(degree, weight) for degree, weight in enumerate(found) if weight != 0]

    def is_end(self, point: Term, end: Term) -> bool:
        return point == end or (not is_infinite(end) and self.context.facts.sign(point - end) == NULL)


def branch(condition: Term, context: Context, then: Callable[[Context, bool], Term]) -> Term:
    """One answer for each case, or a `choice` where the condition turns on something that is bound."""
    if context.knows(condition):
        return then(context, True)
    if context.knows(negate(condition)):
        return then(context, False)
    if not is_bound(condition, context):
        holds = attempt(context, lambda: decide(condition, context))
        if holds is not None:
            return then(context, holds)
    answers = {}
    for holds in (True, False):
        inner = context.given(condition if holds else negate(condition))
        try:
            answers[holds] = then(inner, holds)
        except Stuck as error:
            if isinstance(error, TooLarge) or not is_impossible(inner.facts):
                raise
    if not answers:
        raise Stuck("the conditions allow no point")
    return choice(condition, answers[True], answers[False]) if len(answers) == 2 else answers.popitem()[1]


def decide(condition: Term, context: Context) -> bool:
    """`context.case`, with the case named as plainly as may be."""
    plain = plainly(condition, context)
    holds = context.case(plain)
    if plain is not condition:
        context.learn(condition if holds else negate(condition))
    return holds


def plainly(condition: Term, context: Context) -> Term:
    """The same condition, with log(u) and exp(u) - 1 compared through u."""
    if type(condition) is not Sign or condition.term.plain:
        return condition
    constant, pairs = linear_parts(context.simplify(condition.term))
    if len(pairs) != 1:
        return condition
    (piece, weight), factors = pairs[0], powers_of(pairs[0][0])[1]
    level = Num(-constant / weight)
    if is_call(piece, log):
        return has_sign(Num(weight) * (piece.children[0] - exp(level)), condition.signs)
    if len(factors) == 1 and factors[0][0] is E_BASE and level.value > 0:
        return has_sign(Num(weight) * (factors[0][1] - log(level)), condition.signs)
    return condition


def is_bound(term: Term, context: Context) -> bool:
    """Whether the term varies within one case."""
    return any((each.random and term.random) or term.has(*each.local) for each in _chain(context))


def _chain(context: Context | None) -> Iterator[Context]:
    while context is not None:
        yield context
        context = context.parent


def attempt(context: Context, *methods: Callable[[], T | None]) -> T | None:
    """Like `context.first`, with None where that would be stuck."""
    try:
        return context.first(*methods)
    except TooLarge:
        raise
    except Stuck:
        return None


def sign_in(term: Term, context: Context) -> int:
    """1, 0 or -1, in this case."""
    known = _WAYS.get(context.facts.sign(term))
    if known is not None:
        return known
    return 1 if context.case(term > 0) else -1 if context.case(term < 0) else 0


def natural(term: Term, most: int = 200) -> int | None:
    found = small_integer(term, most)
    return found if found is not None and found >= 0 else None
