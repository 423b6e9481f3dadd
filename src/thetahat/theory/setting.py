"""What a claim takes as given: assumptions, models and hypotheses. And the runs that cover its cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from sympy import Basic, Ge, Gt, Le, Lt

from thetahat.algebra.context import Context, Note, Run
from thetahat.algebra.facts import ArrayFacts, Facts
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.logic import conjuncts, for_all, negate
from thetahat.algebra.terms import ONE, ZERO, Array, Entry, Term, fresh
from thetahat.errors import InputError
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.family import Family
from thetahat.laws.model import Model, register, takes_integers
from thetahat.laws.written import ByFormula
from thetahat.syntax.law import Law
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import Query
from thetahat.syntax.samples import Sample
from thetahat.theory.names import Names
from thetahat.theory.observed.reading import implied_by
from thetahat.theory.reader import Reader
from thetahat.theory.written_laws import conditions_of

T = TypeVar("T")
MOST_CASES = 64
_INEQUALITIES = (Ge, Gt, Le, Lt)


@dataclass(frozen=True)
class Case(Generic[T]):
    """How one run ended. `path` is what it took on beyond what is given."""

    outcome: T | Missing | Stuck
    facts: Facts
    path: tuple[Term, ...]
    notes: list[Note]


class _Assuming(Context):
    """Where what is given is read. Whatever that needs in order to exist is given too."""

    def case(self, condition: Term) -> bool:
        if self.proves(condition):
            return True
        if self.proves(negate(condition)):
            return False
        raise Stuck("a law or a hypothesis takes different forms according to whether {}", condition)

    def _holds_throughout(self, condition: Term, needed: bool = True) -> bool:
        if not needed:
            return self.proves(condition)
        if self.knows(negate(condition)):
            return False
        if not self.knows(condition):
            self.learn(condition)
        return True


class Setting:
    """`laws` replaces the laws of some samples, for a counterexample to a claim about every law."""

    def __init__(
        self,
        nodes: Iterable[Basic | Law],
        hypotheses: Sequence[Basic],
        laws: Mapping[Sample, Family] | None = None,
    ) -> None:
        self.names = Names([*nodes, *hypotheses])
        self.read, self._hypotheses = Reader(self.names), hypotheses
        context = _Assuming(Facts(self.names.design_facts()).plus(*self.names.assumptions()), Run())
        first_user: dict[int, Array] = {}
        for sample in self.names.in_order:
            try:
                self._add_sample(sample, (laws or {}).get(sample), first_user, context)
            except Missing as error:
                raise InputError(
                    f"{sample.law}, the law of {sample}, is a law at no allowed point: {error}"
                ) from None
        for hypothesis in hypotheses:
            try:
                condition = self.read(hypothesis, context)
                context.need(
                    condition, "it contradicts the symbols' assumptions, the laws or an earlier hypothesis"
                )
                context.learn(
                    *(part for part in conjuncts(condition) if part not in context.facts.conditions)
                )
                if context.facts.contradictory:
                    raise Missing("it contradicts an earlier hypothesis")
            except Missing as error:
                raise InputError(
                    f"the hypothesis {hypothesis} allows no point: {error}. Correct it or remove it"
                ) from None
        self.given = context.run.given = frozenset(context.facts.conditions)
        # These restrict the points, but not the space that an estimator searches.
        self.facts = context.facts.plus(*implied_by(self.names.observations, self.read, context))
        self.models: dict[Array, Model] = context.run.models

    def _add_sample(
        self, sample: Sample, law: Family | None, first_user: dict[int, Array], context: Context
    ) -> None:
        shape = tuple(self.read(size, context) for size in sample.shape)
        if not all(map(context.facts.is_integer, shape)):
            raise InputError(
                f"the size of {sample} must be an integer: declare its symbols with integer=True"
            )
        for size in shape:
            context.need(size >= 1, "a sample has at least one draw")
        indices = tuple(fresh(index.name, integer=True) for index in sample.indices)
        inner = context
        for index, size in zip(indices, shape, strict=False):
            inner = inner.over(index, ONE, size)
        if law is None:
            assert isinstance(sample.law, Family)
            law = self.read.binding(dict(zip(sample.indices, indices, strict=True))).law(sample.law, inner)
        if any(term.random for term in law.terms()):
            raise Stuck(f"the law of {sample} has a random parameter, and no rule covers hierarchical models")
        number = sum(other.name == sample.name for other in self.names.samples)
        array = Array(sample.name, number, takes_integers(law), random=True)
        if isinstance(law, AnyLaw):
            owner = first_user.setdefault(id(sample.law), Array(sample.name, number))
            law.arguments["identity"] = Entry(owner, indices)
            even = {law.unknown(order).array: ArrayFacts(low=ZERO) for order in range(2, 17, 2)}
            context.facts = context.facts.plus(law.finite_moments >= law.highest_named, arrays=even)
        model = Model(array, law, shape, indices, sample.replace)
        for condition in model.space():
            context.need(
                condition, "its arguments are outside the parameter space. Correct them, or their assumptions"
            )
        for condition in (
            conditions_of(law, self._with_inequalities(inner)) if isinstance(law, ByFormula) else ()
        ):
            for index, size in reversed(list(zip(indices, shape, strict=False))):
                condition = for_all(index, condition, ONE, size) if condition.has(index) else condition
            context.need(
                condition,
                "it must never be negative, and its total must be 1. Correct the formula or its range",
            )
        self.names.samples[sample], self.names.originals[array] = array, sample
        register(model, context)

    def _with_inequalities(self, context: Context) -> Context:
        """A formula need only be examined where the hypotheses about its parameters hold."""
        known = _Assuming(context.facts, context.run)
        for hypothesis in self._hypotheses:
            if isinstance(hypothesis, _INEQUALITIES) and not hypothesis.has(Sample, Query, Observed):
                with suppress(Missing, Stuck):
                    known.learn(self.read(hypothesis, known))
        return context if known.facts.contradictory or known.facts.digest.values else known

    def context(self, *path: Term) -> Context:
        """The start of a run in which these conditions hold."""
        run = Run(self.given, list(path), models=dict(self.models))
        return Context(self.facts.plus(*path), run)

    def cases(self, compute: Callable[[Context], T], *start: Term) -> Iterator[Case[T]]:
        """Runs that together cover every allowed point where the conditions in `start` hold."""
        pending, count = [start], 0
        while pending:
            context = self.context(*pending.pop())
            count += 1
            outcome: T | Missing | Stuck
            try:
                if context.facts.contradictory:
                    continue
                if count > MOST_CASES:
                    raise TooLarge(f"it splits into more than {MOST_CASES} cases")
                outcome = compute(context)
            except (Missing, Stuck) as error:
                outcome = error
            pending += context.run.later
            if isinstance(outcome, TooLarge):
                raise outcome
            if not context.facts.contradictory:
                yield Case(outcome, context.facts, tuple(context.run.path), context.run.notes)
