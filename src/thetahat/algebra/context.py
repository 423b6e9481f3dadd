"""One run of a computation through one case.

A rule asks `case(condition)`. If the facts do not settle it, this run takes it as true, and a later run
takes it as false. So a rule only ever works where its conditions are decided, and the runs together
cover every allowed point. A run ends with a value, or with `Missing`, or with `Stuck`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.functions import absolute
from thetahat.algebra.logic import all_of, any_of, for_all, negate
from thetahat.algebra.prover import open_question, proves
from thetahat.algebra.rules import Rule
from thetahat.algebra.terms import (
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    TRUE,
    Array,
    Sign,
    Sym,
    Term,
    has_sign,
    is_call,
    is_infinite,
)

T = TypeVar("T")


@dataclass(frozen=True)
class Note:
    """One use of a rule: `left relation right` where `where` holds. Both sides may be None."""

    rule: Rule
    reason: str
    left: Any = None
    relation: str = "="
    right: Any = None
    where: tuple[Term, ...] = ()
    later: Callable[[], list[Note]] | None = None  # more notes, worked out only if they are read


@dataclass
class Run:
    """What every context of one run shares."""

    given: frozenset[Term] = frozenset()  # assumptions, parameter spaces and hypotheses
    path: list[Term] = field(default_factory=list)  # the conditions that this run has taken on
    later: list[tuple[Term, ...]] = field(default_factory=list)  # the paths left for other runs
    forks: list[Term] = field(default_factory=list)  # those of them that are cases, rather than needs
    notes: list[Note] = field(default_factory=list)
    models: dict[Array, Any] = field(default_factory=dict)  # see `laws.model.model_of`


class Context:
    """The facts at one place in an expression. `local` symbols are bound there, so no case turns on them."""

    def __init__(
        self,
        facts: Facts,
        run: Run,
        parent: Context | None = None,
        local: frozenset[Sym] = frozenset(),
        random: bool = False,
        lift: Callable[[Term], Term] | None = None,
        settle: Callable[[Term], bool] | None = None,
    ) -> None:
        self.facts, self.run, self.parent, self.local, self.random = facts, run, parent, local, random
        self._lift, self._settle = lift, settle

    def knows(self, condition: Term) -> bool:
        """Whether the quick rules show it. False means only that they do not."""
        return self.facts.knows(condition)

    def proves(self, condition: Term) -> bool:
        """Whether the full prover shows it. A failure can cost tens of milliseconds."""
        return self.facts.knows(condition) or proves(condition, self.facts)

    def simplify(self, term: Term) -> Term:
        return self.facts.simplify(term)

    def case(self, condition: Term) -> bool:
        """The truth of the condition in this run. Stuck if it turns on something bound here."""
        if self.knows(condition):
            return True
        if self.knows(negate(condition)):
            return False
        if is_call(condition, all_of) or is_call(condition, any_of):
            return (all if is_call(condition, all_of) else any)(map(self.case, condition.children))
        if self.parent is None and (question := open_question(condition, self.facts)) is not None:
            # Cases such as k <= n read better, and combine better, than binomial(n, k) != 0.
            self.case(question)
            return self.case(condition)
        if self.parent is None:
            self.run.later.append((*self.run.path, negate(condition)))
            self.run.path.append(condition)
            self.run.forks.append(condition)
            answer = True
        else:
            condition = self._reduced(condition)
            answer = self._decide(condition) if self._is_local(condition) else self.parent.case(condition)
        self.facts = self.facts.plus(condition if answer else negate(condition))
        return answer

    def need(self, condition: Term, reason: str, *, diverges: bool = False) -> None:
        """The quantity being computed does not exist where this fails. Say so only if that is a theorem."""
        if not self._holds_throughout(condition):
            raise Missing(reason, diverges=diverges)

    def require(self, condition: Term, reason: str) -> None:
        """The method needs this. Where it fails, nothing is concluded."""
        if not self._holds_throughout(condition, needed=False):
            raise Stuck(reason)

    def _reduced(self, condition: Term) -> Term:
        return self.facts.rewrite(condition) if self._is_local(condition) else condition

    def _is_local(self, condition: Term) -> bool:
        return (self.random and condition.random) or not self.local.isdisjoint(condition.leaves)

    def _decide(self, condition: Term) -> bool:
        if self._settle:
            return self._settle(condition)
        if proves(condition, self.facts):
            return True
        if proves(negate(condition), self.facts):
            return False
        raise Stuck("cannot tell whether {}", condition)

    def _holds_throughout(self, condition: Term, needed: bool = True) -> bool:
        """Whether it holds for every value of what is bound. False: it fails for some, not negligibly."""
        if self.knows(condition):
            return True
        if is_call(condition, all_of):
            return all(self._holds_throughout(part, needed) for part in condition.children)
        if self.parent is None:
            forks = len(self.run.forks)
            answer = self.case(condition)
            if self.run.forks[forks:] == [condition]:
                self.run.forks.pop()
            return answer
        reduced = self._reduced(condition)
        if reduced is TRUE:
            return True
        if is_call(reduced, all_of):
            answer = self._holds_throughout(reduced, needed)
        elif self._lift and (self._is_local(reduced) or not (self.local or self.random)):
            answer = self.parent._holds_throughout(self._lift(reduced), needed)
        elif self._is_local(reduced):
            answer = self._decide(reduced)
        else:
            answer = self.parent._holds_throughout(reduced, needed)
        if answer:
            self.facts = self.facts.plus(condition)
        return answer

    def learn(self, *conditions: Term) -> None:
        """Add facts that a theorem gives."""
        self.facts = self.facts.plus(*conditions)

    def over(self, variable: Sym, low: Term, high: Term) -> Context:
        """Inside a sum or an integral. A condition that is needed there is needed all along the range.

        `Missing` from in here holds for the whole only if the range is not empty.
        """
        facts = self.facts.over(variable, low, high)

        def lift(condition: Term) -> Term:
            ends = _at_ends(condition, variable, low, high, facts)
            if ends is not None:
                return ends if self.knows(high >= low) or not variable.integer else any_of(high < low, ends)
            if proves(condition, facts):
                return TRUE
            if variable.integer:
                return for_all(variable, condition, low, high)
            raise Stuck("cannot tell whether {} all along the range", condition)

        return Context(facts, self.run, self, frozenset([variable]), lift=lift)

    def given(self, guard: Term) -> Context:
        """Inside a branch. `Missing` from in here means only that the guard must fail."""
        return Context(self.facts.plus(guard), self.run, self, lift=lambda need: any_of(negate(guard), need))

    def averaging(self, lift: Callable[[Term], Term] | None = None) -> Context:
        """Inside an expectation, where draws are bound and hypotheses about the data do not apply.

        `lift` turns a condition on draws into one on parameters that says it holds almost surely.
        """
        return Context(self.facts.without(lambda fact: fact.random), self.run, self, random=True, lift=lift)

    def varying(
        self,
        symbols: Iterable[Sym],
        *,
        keep: Callable[[Term], bool] = lambda _: True,
        settle: Callable[[Term], bool] | None = None,
    ) -> Context:
        """Where the symbols range over all that the hypotheses allow, whatever this run took them to be.

        `keep` chooses among the hypotheses that mention them. `settle` answers `case` and `need` for
        conditions on them, and whatever it answers becomes a fact.
        """
        local = frozenset(symbols)
        given = self.run.given
        facts = self.facts.without(lambda fact: fact.has(*local) and not (fact in given and keep(fact)))
        facts = facts.plus(varying=[symbol for symbol in local if not symbol.integer])
        return Context(facts, self.run, self, local, settle=settle)

    def first(self, *methods: Callable[[], T | None]) -> T:
        """The answer of the first method that gives one. Those that give None or get stuck leave no trace."""
        trouble: Stuck | None = None
        for method in methods:
            try:
                with self.tentatively() as undo:
                    answer = method()
                    if answer is not None:
                        return answer
                    undo()
            except TooLarge:
                raise
            except Stuck as error:
                trouble = trouble or error
        raise trouble or Stuck("no rule applies")

    @contextmanager
    def tentatively(self) -> Iterator[Callable[[], None]]:
        """If the block gets stuck or calls `undo`, forget the cases and the steps that it took."""
        chain, context = [], self
        while True:
            chain.append((context, context.facts))
            if context.parent is None:
                break
            context = context.parent
        run = self.run
        lengths = len(run.path), len(run.later), len(run.notes)

        def undo() -> None:
            for each, facts in chain:
                each.facts = facts
            del run.path[lengths[0] :], run.later[lengths[1] :], run.notes[lengths[2] :]

        try:
            yield undo
        except Stuck:
            undo()
            raise

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """The rules used in the block stay on record, but print no lines."""
        start = len(self.run.notes)
        yield
        notes = self.run.notes
        notes[start:] = [Note(note.rule, note.rule.reason) for note in notes[start:]]

    def retell(self, rule: Rule, tell: Callable[[Context], object]) -> None:
        """Put off working out some lines until they are read. They are dropped if they need new cases."""
        facts, run = self.facts, self.run

        def notes() -> list[Note]:
            root = Context(facts, Run(run.given, models=dict(run.models)))
            try:
                tell(root.averaging() if self.random else root)
            except (Missing, Stuck):
                return []
            return [] if root.run.later else root.run.notes

        run.notes.append(Note(rule, rule.reason, later=notes))

    def cite(
        self,
        rule: Rule,
        left: Any = None,
        right: Any = None,
        *,
        relation: str = "=",
        reason: str = "",
        where: Iterable[Term] = (),
    ) -> None:
        """Note a step. Give `left` and `right` if it is a line that a textbook would print."""
        self.run.notes.append(Note(rule, reason or rule.reason, left, relation, right, tuple(where)))


@contextmanager
def sufficient(what: str) -> Iterator[None]:
    """For a part that the whole may exist without, as a term of a sum under E: `Missing` becomes `Stuck`."""
    try:
        yield
    except Missing as error:
        raise Stuck(f"{what}: {error}") from None


def _at_ends(condition: Term, x: Sym, low: Term, high: Term, facts: Facts) -> Term | None:
    """A condition that is linear in x holds along a range if it does at the ends."""
    if (
        is_call(condition, any_of)
        and len(moving := [part for part in condition.children if part.has(x)]) == 1
    ):
        ends = _at_ends(moving[0], x, low, high, facts)
        return None if ends is None else any_of(ends, *(p for p in condition.children if not p.has(x)))
    if type(condition) is not Sign:
        return None
    if not x.integer and condition.signs == POSITIVE and facts.knows(condition.term >= 0):
        return _at_ends(has_sign(condition.term, NONZERO), x, low, high, facts)
    if condition.signs == NONZERO and is_call(condition.term, absolute):
        return _at_ends(has_sign(condition.term.children[0], NONZERO), x, low, high, facts)
    parts = facts.coefficients(condition.term, x)
    if condition.signs == NONZERO and not x.integer and parts:
        # A polynomial's roots are a null set. The integral's own rule must deal with the poles.
        return any_of(*(has_sign(part, NONZERO) for part in parts))
    if parts is None or len(parts) != 2 or condition.signs not in (POSITIVE, NONNEGATIVE):
        return None
    signs = condition.signs if x.integer else NONNEGATIVE
    bounds = [
        way * parts[1] >= 0 if is_infinite(end) else has_sign(parts[0] + parts[1] * end, signs)
        for way, end in ((-1, low), (1, high))
    ]
    if signs != condition.signs or (is_infinite(low) and is_infinite(high)):
        bounds.append(any_of(has_sign(parts[1], NONZERO), has_sign(parts[0], condition.signs)))
    return all_of(*bounds)
