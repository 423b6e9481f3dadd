"""Symbols that stand for statistics while a problem is solved, which keeps its algebra small."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from thetahat.algebra.axioms import each_bound
from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import maximum, minimum
from thetahat.algebra.logic import indicator, is_condition, ne
from thetahat.algebra.optimisation.profiling import Task, interior
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.questions import holds
from thetahat.algebra.terms import (
    ANY_SIGN,
    HALF,
    NONNEGATIVE,
    NONZERO,
    ONE,
    POSITIVE,
    Add,
    Binder,
    Entry,
    Member,
    Mul,
    Sign,
    Sym,
    Term,
    fresh,
    has_sign,
    is_call,
    is_infinite,
    powers_of,
    sum_over,
    summands,
)


class Summaries:
    """`known` is what the algebra may take for granted of the symbols. It must be true of their meanings."""

    def __init__(self) -> None:
        self.meanings: dict[Sym, Term] = {}
        self.known: list[Term] = []
        self.lemmas: list[Term] = []  # known too, though the data's own facts do not show them

    def name(self, statistic: Term, *, integer: bool = False) -> Sym:
        symbol = fresh("s", integer=integer)
        self.meanings[symbol] = statistic.subs(self.meanings)
        return symbol

    def in_task(self, task: Task, context: Context) -> Task | None:
        """The task with a symbol for each statistic, if no variable shares a sum with the data."""
        if any(each.random for each in task.conditions) or any(x.integer for x in task.variables):
            return self._in_counts(task, context)
        facts = ranging(task.variables, interior(task.conditions), context).facts
        function = facts.prepared(task.function)
        lemmas = [(facts.prepared(each.term), each.signs) for each in task.lemmas if isinstance(each, Sign)]
        statistics: dict[Term, None] = {}
        if not all(
            _gather(each, task.variables, statistics) for each in (function, *(term for term, _ in lemmas))
        ):
            return None
        names: dict[Term, Term] = {}
        for statistic in statistics:
            name = names[statistic] = self.name(statistic)
            self.known += _bounds(statistic, name, context)
        renamed = [has_sign(term.subs(names), signs) for term, signs in lemmas]
        self.lemmas += [each for each in renamed if not each.has(*task.variables)]
        kept = tuple(each for each in renamed if each.has(*task.variables))
        return replace(task, function=function.subs(names), lemmas=kept)

    def _in_counts(self, task: Task, context: Context) -> Task | None:
        """For data that are a few integers. Their bounds in the true parameters only slow the search."""
        terms = [task.function, *task.conditions]
        draws = list(
            dict.fromkeys(p for each in terms for p in each.walk() if isinstance(p, Member) and p.random)
        )
        if (
            task.lemmas
            or any(each.height for each in terms)
            or not all(each.integer and not each.indices for each in draws)
        ):
            return None
        names: dict[Term, Term] = {draw: self.name(draw, integer=True) for draw in draws}
        leaves = frozenset().union(*(each.leaves for each in terms))
        for draw, name in names.items():
            assert isinstance(draw, Member)
            low, high = context.facts.arrays[draw.array].bounds(draw)
            self.known += [name >= end for end in each_bound(low, maximum) if end.leaves <= leaves]
            self.known += [name <= end for end in each_bound(high, minimum) if end.leaves <= leaves]
            self.known += [has_sign(name, context.facts.evident(draw))]
        conditions = tuple(each.subs(names) for each in task.conditions)
        return replace(task, function=task.function.subs(names), conditions=conditions)

    @contextmanager
    def standing_in(self, context: Context) -> Iterator[Context]:
        """A question about the symbols that is left open there is put to the data."""
        if not self.meanings:
            yield context
            return

        def settle(condition: Term) -> bool:
            learnt = [each.subs(self.meanings) for each in (*self.lemmas, *inner.facts.conditions[start:])]
            context.learn(*(each for each in learnt if each.random and each not in context.facts.conditions))
            return holds(_without_root(condition, inner.facts).subs(self.meanings), context)

        inner = ranging(self.meanings, [*self.known, *self.lemmas], context, settle)
        start = len(inner.facts.conditions)
        try:
            yield inner
        except Stuck as error:
            error.args = tuple(
                each.subs(self.meanings) if isinstance(each, Term) else each for each in error.args
            )
            raise


def _without_root(condition: Term, facts: Facts) -> Term:
    """The same comparison between the squares of its two sides, which the data answer more quickly."""
    if not isinstance(condition, Sign):
        return condition
    pieces = summands(condition.term)
    if len(pieces) == 2 and any(count == HALF for each in pieces for _, count in powers_of(each)[1]):
        for above, below in (pieces, pieces[::-1]):
            if facts.knows(above >= 0) and facts.knows(below <= 0):
                return has_sign(facts.simplify(above**2 - below**2), condition.signs)
    return condition


def _gather(term: Term, variables: tuple[Sym, ...], statistics: dict[Term, None]) -> bool:
    """Note the statistics that the term is built from. False if a variable is inside one."""
    if not term.random:
        return True
    if type(term) in (Add, Mul) or (term.has(*variables) and not isinstance(term, Binder | Member)):
        return all(_gather(child, variables, statistics) for child in term.children)
    statistics[term] = None
    return not term.has(*variables) and not is_condition(term)


def _sign(statistic: Term, facts: Facts) -> int:
    """A sum's from that of a term, which is much quicker than showing that it is almost never zero."""
    if (
        isinstance(statistic, Binder)
        and statistic.kind == "sum"
        and facts.knows(statistic.high >= statistic.low)
    ):
        index, body = statistic.opened()
        return _sign(body, facts.over(index, statistic.low, statistic.high))
    (base, count), *others = powers_of(statistic)[1]
    if not others and count == 2 and statistic == base**2:
        return POSITIVE if isinstance(base, Entry) and facts.arrays[base.array].continuous else NONNEGATIVE
    signs = facts.sign(statistic)
    return ANY_SIGN if signs & NONZERO == NONZERO else signs


def _bounds(statistic: Term, name: Sym, context: Context) -> list[Term]:
    """The statistic's sign, and the bounds of a draw or of a total of draws."""
    index, draw, nonempty = None, statistic, True
    if isinstance(statistic, Binder) and statistic.kind == "sum":
        (index, draw), nonempty = statistic.opened(), context.knows(statistic.high >= statistic.low)
    if is_call(draw, indicator) and nonempty:
        most = ONE if index is None else statistic.children[2] - statistic.children[1] + 1
        return [name >= 0, name <= most]
    if not (isinstance(draw, Entry) and nonempty):
        return [has_sign(name, _sign(statistic, context.facts))]
    known = context.facts.arrays[draw.array]
    found = [ne(name, 0)] if known.continuous and index is None else []
    for way, end in zip((1, -1), known.bounds(draw), strict=True):
        if not is_infinite(end):
            total = end if index is None else context.simplify(sum_over(index, end, *statistic.children[1:]))
            found.append(way * (name - total) > 0 if known.strict else way * (name - total) >= 0)
    return found
