"""Plim, AsymptoticVar, SymPy's Limit, and the link `tends_to`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TypeVar

import sympy

from thetahat.algebra.asymptotics.expansion import EXPANSION, refined
from thetahat.algebra.asymptotics.series import TooCoarse
from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.functions import floor
from thetahat.algebra.logic import eq, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    FALSE,
    MINUS_ONE,
    NEGATIVE,
    NONZERO,
    POSITIVE,
    TRUE,
    Binder,
    Mul,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    is_infinite,
    mul,
    sqrt,
)
from thetahat.syntax import queries
from thetahat.syntax.links import Link, Relation
from thetahat.theory import shown
from thetahat.theory.expectation import averaging
from thetahat.theory.findings import Finding, examines
from thetahat.theory.limits.chances import PORTMANTEAU, limit_chance
from thetahat.theory.limits.estimators import EFFICIENCY, LargeSampleReader
from thetahat.theory.limits.statistics import StatisticExpansion
from thetahat.theory.optimality.lines import quietly
from thetahat.theory.reader import Reader, reads

T = TypeVar("T")
CONTINUOUS_MAPPING = theorem(
    "limit_of_continuous_function",
    "the continuous mapping theorem",
    """A function of statistics that converge in probability, continuous at their limits, tends to its value
    there. One whose limit law is not a single point has no constant limit in probability.""",
)
DELTA_METHOD = theorem(
    "delta_method",
    "the delta method",
    """A smooth function of jointly asymptotically normal statistics is asymptotically normal, with the
    variance of its linear part.""",
)


class Growing:
    """Where a symbol grows without bound. `inner` takes each condition on it as it stands in the end."""

    def __init__(self, n: Sym, context: Context) -> None:
        self.outer, self.n = context, n
        self.inner = context.varying([n], settle=self._eventually)
        fixed = self.inner.facts.substituted(n)
        if fixed != n:
            if not isinstance(fixed, Sym):
                raise Stuck("a hypothesis fixes {}, so it cannot grow", n)
            self.n = fixed
            self.inner = context.varying([n, fixed], settle=self._eventually)
        # An extreme changes with the size, so no case may turn on it.
        self.inner.random = True
        self.inner.facts = self.inner.facts.without(lambda fact: fact.random)
        # The remainders on division by 2 that the hypotheses leave.
        self.parities = [
            rest for rest in (0, 1) if not any(self._at_parity(fact, rest) is False for fact in self._given())
        ]
        for fact in self.inner.facts.conditions:
            if fact.has(self.n) and type(fact) is not Binder and not self._eventually(fact):
                raise Stuck("{} cannot grow, since it is given that {}", self.n, fact)

    def _given(self) -> list[Term]:
        return [fact for fact in self.inner.facts.conditions if fact.has(self.n) and type(fact) is not Binder]

    def _at_parity(self, condition: Term, rest: int) -> bool | None:
        """Its truth, if it speaks of a floor and that remainder of n settles it."""
        if not self.n.integer or condition.leaves != {self.n}:
            return None
        if not any(is_call(part, floor) for part in condition.walk()):
            return None
        moved, facts = condition.subs({self.n: 2 * fresh("k", integer=True) + rest}), Facts()
        return True if facts.knows(moved) else False if facts.knows(negate(moved)) else None

    def _eventually(self, condition: Term) -> bool:
        answers = {self._at_parity(condition, rest) for rest in self.parities}
        if answers == {True, False}:
            raise Stuck("it depends on whether {} is odd or even: say which", self.n)
        if answers in ({True}, {False}):
            return True in answers
        try:
            return self.ask(
                lambda at: at.eventually(condition) if at.moves(condition) else self.outer.case(condition)
            )
        except TooCoarse:
            raise Stuck("cannot tell whether {} for all large {}", condition, self.n) from None

    def ask(self, question: Callable[[StatisticExpansion], T], *, normal: bool = False) -> T:
        def make(length: int) -> StatisticExpansion:
            # Coefficients are free of n, so forks on them go straight to the outer case.
            return StatisticExpansion(self.n, self.inner.given(TRUE), length, self.inner, normal=normal)

        return refined(make, question)

    def read(self, node: sympy.Basic, read: Reader) -> Term:
        term = self.inner.simplify(LargeSampleReader.of(read)(node, self.inner))
        return self.inner.simplify(closed(term, self.inner)) if term.height and not term.random else term

    def limit_of(self, node: sympy.Basic, read: Reader) -> Term | None:
        """A probability goes by the limit law if it can, since its exact value is seldom needed."""
        line = queries.unnamed(node)
        if isinstance(line, sympy.Add | sympy.Mul) and all(map(_is_number_or_chance, line.args)):
            with sufficient("a probability"):
                parts = [_finite(self.limit_of(part, read), "it") for part in line.args]
            return (add if isinstance(line, sympy.Add) else mul)(*parts)
        if isinstance(line, queries.P) and not line.given and not read.changes(line, self.inner):
            for normal in (True, False):
                try:
                    with self.inner.tentatively():
                        return self._chance(line, read, normal)
                except TooLarge:
                    raise
                except Stuck:
                    continue
        return self.limit(self.read(node, read))

    def _chance(self, node: queries.P, read: Reader, normal: bool) -> Term:
        with sufficient("the event"):
            event = LargeSampleReader.of(read)(node.event, averaging(self.inner))
        with quietly(self.outer) if _has_estimate(event) else nullcontext():
            value = self.ask(lambda at: limit_chance(event, at), normal=normal)
        self.outer.cite(PORTMANTEAU, shown.PLIM(shown.P(event), self.n), value)
        return value

    def limit(self, term: Term) -> Term | None:
        """The limit in probability, which may be infinite. None if there is shown to be none."""
        try:
            # The expansion of an estimate's linear part is no line of a solution.
            with quietly(self.outer) if _has_estimate(term) else nullcontext():
                found = self.ask(lambda at: _limit(at, term))
        except TooCoarse:
            return self._by_parity(term)
        self.outer.cite(
            CONTINUOUS_MAPPING if term.random else EXPANSION,
            *(() if found is None or is_infinite(found) else (shown.PLIM(term, self.n), found)),
        )
        return found

    def _by_parity(self, term: Term) -> Term | None:
        swings = any(
            type(part) is Mul and any(base == MINUS_ONE for base, _ in part.factors) for part in term.walk()
        )
        if term.random or not (swings and self.n.integer and len(self.parities) == 2):
            raise Stuck("no rule gives the limit of {}", term)
        halves = (self.inner.simplify(term.subs({self.n: 2 * self.n + rest})) for rest in (0, 1))
        even, odd = (self.ask(partial(StatisticExpansion.limit, term=half)) for half in halves)
        if is_infinite(even) or is_infinite(odd):
            return even if even == odd else None
        return even if self.outer.case(eq(even, odd)) else None


def _is_number_or_chance(node: sympy.Basic) -> bool:
    if isinstance(node, sympy.Add | sympy.Mul):
        return all(map(_is_number_or_chance, node.args))
    return isinstance(queries.unnamed(node), sympy.Rational | queries.P)


def _has_estimate(term: Term) -> bool:
    return any(is_call(part, shown.ESTIMATE) for part in term.walk())


def _limit(at: StatisticExpansion, term: Term) -> Term | None:
    large = at.do.parts(at(term))[0].terms
    if (
        large
        and large[0][1].has(*at.noise)
        and at.context.facts.sign(large[0][1]) not in (NEGATIVE, POSITIVE)
    ):
        if at.stays_random(large[0][1]):
            return None
        raise Stuck("no rule gives the limit of {}", term)
    value = at.limit(term)
    if not value.has(*at.noise):
        return value
    if at.stays_random(value):
        return None
    raise Stuck("no rule shows whether {} settles down", term)


def _finite(value: Term | None, what: str) -> Term:
    if value is None or is_infinite(value):
        raise Missing(
            f"{what} has no {'limit' if value is None else 'finite limit'}", diverges=value is not None
        )
    return value


@reads(queries.Plim)
def _plim(node: queries.Plim, read: Reader, context: Context) -> Term:
    growing = Growing(read.symbol(node.size), context)
    return _finite(growing.limit_of(node.statistic, read), "the statistic")


@reads(queries.AsymptoticVar)
def _asymptotic_variance(node: queries.AsymptoticVar, read: Reader, context: Context) -> Term:
    growing = Growing(read.symbol(node.size), context)
    term = growing.read(node.statistic, read)
    centre = _finite(growing.limit(term), "the statistic")

    def variance(at: StatisticExpansion) -> Term:
        scaled = sqrt(growing.n) * (term - centre)
        large = at.do.parts(at(scaled))[0].terms
        if large and large[0][1].has(*at.noise) and at.stays_random(large[0][1]):
            raise Missing("the error is of larger order than 1/sqrt(n)")
        value = _finite(at.limit(scaled), "sqrt(n) times the error")
        one_sided = not at.noise.is_normal(value) and at.context.facts.sign(value) & NONZERO != NONZERO
        if one_sided and at.stays_random(value):
            raise Missing("the limit law is all on one side of 0, so it is not normal")
        return at.noise.variance(value)

    if _has_estimate(term):
        with quietly(context):
            value = growing.ask(variance, normal=True)
        context.cite(
            EFFICIENCY if node.has(queries.MLE) else DELTA_METHOD, *(() if read.bound else (node, value))
        )
    else:
        value = growing.ask(variance, normal=True)
    context.cite(DELTA_METHOD)
    return value


@reads(sympy.Limit)
def _ordinary_limit(node: sympy.Limit, read: Reader, context: Context) -> Term:
    return _finite(limit_of(node, read, context), "it")


def limit_of(node: sympy.Limit, read: Reader, context: Context) -> Term | None:
    body, variable, target, side = node.args
    if target is sympy.oo:
        growing = Growing(read.symbol(variable), context)
        return growing.limit_of(body, read)
    if variable.is_integer and not target.is_infinite:
        raise Stuck("an integer cannot approach a finite point")
    values = []
    for way in {"+": (1,), "-": (-1,), "+-": (1, -1)}[str(side)] if not target.is_infinite else (0,):
        n = fresh("n")
        growing = Growing(n, context)
        growing.inner.learn(n > 0)
        point = read(target, context) + way / n if way else -n
        values.append(growing.limit(growing.read(body, read.binding({variable: point}))))
    first, last = values[0], values[-1]
    if first is None or last is None or is_infinite(first) or is_infinite(last):
        return first if first == last else None
    return first if context.case(eq(first, last)) else None


@examines(Relation.TENDS_TO)
def _tends_to(line: sympy.Basic, link: Link, read: Reader, context: Context) -> Finding:
    growing = Growing(read.symbol(link.variable), context)
    value = growing.limit_of(line, read)
    try:
        claimed = read.limit(link.right, context.varying([growing.n]))
    except Missing as error:
        error.on_the_right = True
        raise
    if claimed.has(growing.n):
        raise Stuck("a limit cannot depend on {}: state the limit of the difference or the ratio", growing.n)
    if value is None:
        return Finding(FALSE, note="the left side has no limit in probability")
    if is_infinite(value) or is_infinite(claimed):
        return Finding(TRUE if value == claimed else FALSE, value, claimed)
    return Finding(eq(value, claimed), value, claimed)
