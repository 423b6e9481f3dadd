"""The full prover: the quick rules, then cases, then monotonicity, then z3."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from thetahat.algebra import smt
from thetahat.algebra.budget import capped
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular, Stuck, TooLarge
from thetahat.algebra.forms import times
from thetahat.algebra.functions import absolute, binomial, floor, log, maximum, minimum
from thetahat.algebra.identities import has_identities
from thetahat.algebra.induction import by_induction
from thetahat.algebra.logic import all_of, any_of, choice, eq, indicator, negate
from thetahat.algebra.terms import (
    E_BASE,
    MINUS_ONE,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    TRUE,
    Add,
    App,
    Binder,
    Entry,
    Mul,
    Num,
    Opaque,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    has_sign,
    is_call,
    linear_parts,
    powers_of,
    small_integer,
)

MOST_CASES = 200
MOST_DEPTH = 2
MOST_STEPS_OF_ANALYSIS = 250_000


def proves(condition: Term, facts: Facts) -> bool:
    return open_case(condition, facts) is None


def is_plain(condition: Term, facts: Facts) -> bool:
    """Whether the normal form or the form alone shows it."""
    if type(condition) is not Sign:
        return condition is TRUE
    try:
        if condition.signs == NULL:
            return facts.is_zero(condition.term)
    except Singular:
        return False
    return not facts.evident(condition.term) & ~condition.signs


def is_impossible(facts: Facts) -> bool:
    """Whether the conditions are shown to allow no point."""
    return facts.contradictory or smt.is_unsatisfiable(facts)


def open_case(condition: Term, facts: Facts, *, quick: bool = False) -> Facts | None:
    """None if the condition is proved. Otherwise the case in which it was not, where it may be false.

    `quick` leaves out the costly methods, so that a counterexample can be sought before them.
    """
    return _Prover(quick).attack(condition, facts, MOST_DEPTH)


class _Prover:
    def __init__(self, quick: bool) -> None:
        self.quick, self.cases = quick, 0

    def attack(self, condition: Term, facts: Facts, depth: int) -> Facts | None:
        if facts.contradictory:
            return None
        try:
            if type(condition) is Sign:
                return self._comparison(condition, facts, depth)
            if facts.knows(condition):
                return None
            if is_call(condition, all_of):
                return next(
                    filter(None, (self.attack(part, facts, depth) for part in condition.children)), None
                )
            if is_call(condition, any_of):
                return self._alternatives(condition.children, facts, depth)
            if type(condition) is Binder:
                index, body = condition.opened()
                return self.attack(body, facts.over(index, condition.low, condition.high), depth) and facts
            return None if not self.quick and is_impossible(facts.plus(negate(condition))) else facts
        except Singular:
            return None if not self.quick and is_impossible(facts) else facts

    def _alternatives(self, parts: tuple[Term, ...], facts: Facts, depth: int) -> Facts | None:
        """Suppose that all but one fail. An equation is the most useful thing to suppose."""
        ordered = sorted(parts, key=lambda part: type(part) is Sign and part.signs == NONZERO)
        left = None
        for goal in ordered[: 1 if self.quick else 2]:
            supposed = [negate(part) for part in parts if part != goal]
            restated = [other for each in supposed for other in restatements(facts.rewrite(each), facts)]
            left = self.attack(goal, facts.plus(*restated, *supposed), depth)
            if left is None:
                break
        return left

    def _comparison(self, condition: Sign, facts: Facts, depth: int) -> Facts | None:
        term, signs = condition.term, condition.signs
        if facts.is_zero(term) if signs == NULL else facts.knows(condition):
            return None
        simple = facts.simplify(term)
        if simple.height or simple.random or has_identities(simple):
            if signs & NULL and facts.deep.is_zero(simple):
                return None
            if signs != NULL and facts.deep.knows(has_sign(simple, signs)):
                return None
        if (signs != NULL or not self.quick) and facts.knows(has_sign(simple, signs)):
            return None
        if signs in (POSITIVE, NONNEGATIVE) and self._by_bounds(simple, signs, facts, depth):
            return None
        start, cases = simple, _cases(simple, facts)
        if not cases and simple.arrays:
            start = facts.deep.simplify(simple)
            cases = _cases(start, facts)
        if cases and self.cases < MOST_CASES:
            self.cases += len(cases)
            attempts = (self.attack(has_sign(start, signs), facts.plus(case), depth) for case in cases)
            return next(filter(None, attempts), None)
        if (
            depth > 0
            and (signs != NULL or not self.quick)
            and self._by_analysis(simple, signs, facts, depth - 1)
        ):
            return None
        if self.quick:
            return facts
        # A goal that analysis set up is not worth z3's time.
        return (
            None
            if depth == MOST_DEPTH and is_impossible(facts.plus(negate(has_sign(simple, signs))))
            else facts
        )

    def _shows(self, condition: Term, facts: Facts, depth: int) -> bool:
        return self.attack(condition, facts, depth) is None

    def _by_bounds(self, term: Term, signs: int, facts: Facts, depth: int) -> bool:
        """Replace an unknown mean by a bound on it that makes the term smaller."""
        mean = next((part for part in term.walk() if type(part) is Opaque), None)
        parts = None if mean is None else facts.coefficients(term, mean)
        if mean is None or parts is None or len(parts) != 2:
            return False
        for bound, gap in mean.bounds:
            loss = times(facts.sign(parts[1]), gap)
            if not loss & NEGATIVE:
                goal = has_sign(parts[0] + parts[1] * bound, signs if loss & NULL else NONNEGATIVE)
                if _Prover(quick=True).attack(goal, facts, depth) is None:
                    return True
        return False

    def _by_analysis(self, term: Term, signs: int, facts: Facts, depth: int) -> bool:
        goal = facts.rewrite(has_sign(term, signs))
        if type(goal) is not Sign or goal.term.plain:
            return False
        try:
            with capped(MOST_STEPS_OF_ANALYSIS // (5 if self.quick else 1)):
                return self._by_powers(goal, facts, depth) or any(
                    (depth > 0 and by_induction(goal, x, facts, partial(self._shows, depth=depth)))
                    or self._by_slope(goal, x, facts, depth)
                    for x in goal.term.symbols[: 0 if self.quick or signs in (NULL, NONZERO) else 3]
                )
        except TooLarge:
            raise
        except Stuck:
            return False

    def _by_powers(self, goal: Sign, facts: Facts, depth: int) -> bool:
        """Compare two positive sides by their squares, or by their logarithms."""
        return any(self._shows(other, facts, depth) for other in restatements(goal, facts))

    def _by_slope(self, goal: Sign, x: Sym, facts: Facts, depth: int) -> bool:
        """A function that rises from a constant lower bound of x stays above its value there."""
        bound = facts.digest.bounds.get((x, True))
        if bound is None or goal.term.random or any(x in leaves for leaves in facts.digest.linked):
            return False
        start, t = Num(bound[0]), fresh("t")
        along = goal.term.subs({x: t})
        path = facts.plus(t >= start, t <= x, varying=(t,))
        if not (path.knows(_exists(along)) and path.knows(smoothness(along, t))):
            return False
        slope, first = diff(along, t), goal.term.subs({x: start})
        inside = path.plus(t > start)
        open_start = goal.signs == POSITIVE and bound[1]
        if open_start and self._shows(first >= 0, facts, 0) and self._shows(slope > 0, inside, depth):
            return True
        return self._shows(has_sign(first, goal.signs), facts, 0) and self._shows(slope >= 0, inside, depth)


def restatements(condition: Term, facts: Facts) -> Iterator[Term]:
    """The same comparison of two sides that are not negative, between their squares or their logarithms."""
    if type(condition) is not Sign or condition.term.plain:
        return
    pieces = [
        part * weight for part, weight in facts.collect(condition.term, lambda part: not part.plain).items()
    ]
    above = add(*(piece for piece in pieces if facts.knows(piece >= 0)))
    below = above - add(*pieces)
    if not facts.knows(below >= 0):
        return
    factors = [pair for piece in pieces for pair in powers_of(piece)[1]]
    if any((type(count) is Num and count.value.q == 2) or is_call(base, absolute) for base, count in factors):
        yield has_sign(above**2 - below**2, condition.signs)
    growing = any(type(count) is not Num or base is E_BASE for base, count in factors)
    if growing and facts.knows(above > 0) and facts.knows(below > 0):
        yield has_sign(log(above) - log(below), condition.signs)


def _exists(term: Term) -> Term:
    """Enough for the term to exist, if it is built from arithmetic, powers and logarithms."""
    conditions = []
    for part in term.walk():
        if type(part) is Mul:
            conditions += [base > 0 for base, count in part.factors if (small_integer(count) or -1) < 0]
        elif is_call(part, log):
            conditions.append(part.children[0] > 0)
        elif (part.children and type(part) is not Add) or (
            not part.plain and part.leaves and not part.children
        ):
            raise Stuck("not an elementary function")
    return all_of(*conditions)


def _cases(term: Term, facts: Facts) -> list[Term]:
    """Conditions that cover the facts, and in each of which the normal form can go further."""
    for part in reversed(list(term.walk())):
        if part.leaves <= term.leaves and not part.plain:
            for question in _questions(part, facts):
                if not (facts.knows(question) or facts.knows(negate(question))):
                    return [question, negate(question)]
            if residues := _residues(part):
                return residues
    small = [
        part
        for part in term.walk()
        if part.integer and type(part) in (Sym, Entry) and part.leaves <= term.leaves
    ]
    for entry in term.walk():
        known = (
            facts.arrays.get(entry.array) if type(entry) is Entry and entry.leaves <= term.leaves else None
        )
        if known and known.values and not known.indices:
            return [eq(entry, value) for value in known.values]
    for name in small:
        low = next((edge for edge in (3, 2, 1, 0) if facts.knows(name >= edge)), None)
        if low is not None and facts.knows(name <= low + 6) and not facts.knows(name <= low):
            return [eq(name, low), name > low]
    return []


def open_question(condition: Term, facts: Facts) -> Term | None:
    """A condition on parameters whose answer would take a binomial, a maximum or a choice out of this one."""
    if type(condition) is not Sign or condition.term.plain:
        return None
    term = facts.simplify(condition.term)
    for part in term.walk():
        if type(part) is App and not part.random and part.leaves <= term.leaves:
            for question in _questions(part, facts):
                if not (facts.knows(question) or facts.knows(negate(question)) or question.height):
                    return question
    return None


def _questions(part: Term, facts: Facts) -> list[Term]:
    if type(part) is Mul:
        return [base > 0 for base, count in part.factors if type(count) is not Num and facts.knows(base >= 0)]
    if type(part) is not App:
        return []
    function, arguments = part.function, part.arguments
    if function in (choice, indicator):
        first = arguments[0]
        while type(first) is App and (undecided := [c for c in first.arguments if facts.rewrite(c).leaves]):
            first = undecided[0]
        return [first]
    if function is absolute:
        return [arguments[0] >= 0]
    if function in (maximum, minimum):
        return [arguments[0] >= arguments[1]]
    if function is binomial:
        top, bottom = arguments
        return [bottom >= 0, top >= 0, top - bottom > -1]
    return []


def _residues(part: Term) -> list[Term]:
    """Split an integer by its remainder, for floor(n/2) and (-1)**n."""
    inner = []
    if is_call(part, floor):
        inner = [part.children[0]]
    elif type(part) is Mul:
        inner = [count / 2 for base, count in part.factors if base == MINUS_ONE]
    for each in inner:
        for piece, weight in linear_parts(each)[1]:
            names = piece.symbols
            if piece.integer and piece.plain and 1 < weight.q <= 12:
                quotient = fresh("m", integer=True)
                return [eq(names[0], int(weight.q) * quotient + rest) for rest in range(int(weight.q))]
    return []
