"""The one place where a verdict is formed."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from sympy import Basic, preorder_traversal

from thetahat.algebra.analysis import proves_by_calculus
from thetahat.algebra.budget import MOST_STEPS, allowance, metered
from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.logic import eq
from thetahat.algebra.prover import is_impossible, is_plain, open_case
from thetahat.algebra.terms import FALSE, Num, Sym
from thetahat.checking import counterexamples
from thetahat.checking.advice import advice
from thetahat.checking.claims import as_hypotheses, claims_of, loose_index
from thetahat.checking.conditions import excluding
from thetahat.checking.explaining import steps_of
from thetahat.checking.regions import refuse_if_empty, some_point, spelled
from thetahat.checking.results import Claim, Counterexample, Result, Step, Verdict
from thetahat.checking.witnesses import Witness, Witnesses
from thetahat.syntax import queries
from thetahat.syntax.law import Law
from thetahat.syntax.links import Link, Relation
from thetahat.theory.findings import EXAMINERS, Finding
from thetahat.theory.rules import EXACT_POINT, NORMAL_FORM, SIGN_CERTIFICATE
from thetahat.theory.setting import Case, Setting
from thetahat.theory.writer import Writer

_WEAKEST_FIRST = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.CONDITIONAL, Verdict.PROVED)
MOST_SPECIAL_POINTS = 18
STEPS_AT_A_POINT = 100_000


def check(subject: Any, *links: Link, assuming: Any = ()) -> Result:
    """The verdict on the weakest link of a chain. `.links` has them all."""
    results = tuple(map(judge, claims_of(subject, links, as_hypotheses(assuming))))
    weakest = min(results, key=lambda result: _WEAKEST_FIRST.index(result.verdict))
    conditions = tuple(dict.fromkeys(condition for result in results for condition in result.conditions))
    return replace(
        weakest,
        conditions=conditions,
        links=results,
        explain=lambda: tuple(step for result in results for step in result.steps),
    )


def judge(claim: Claim, steps: float = MOST_STEPS) -> Result:
    trial = None
    try:
        with metered(steps):
            trial = _Trial(claim)
            result = trial.result()
    except Stuck as error:
        return Result(Verdict.UNDECIDED, claim, reason=spelled(error, trial.setting if trial else None))
    except RecursionError:
        return Result(Verdict.UNDECIDED, claim, reason="the claim nests too deeply")
    return replace(result, advise=lambda: advice(result, lambda other: judge(other, MOST_STEPS // 20)))


class _Trial:
    def __init__(self, claim: Claim, laws: dict[Any, Any] | None = None) -> None:
        self.claim, link = claim, claim.link
        parts = [claim.left, link.right, link.variable, link.known, *claim.samples]
        self.setting = Setting(
            [part for part in parts if isinstance(part, Basic | Law)], claim.hypotheses, laws
        )
        self.cases: list[Case[Finding]] = []

    def _examine(self, context: Context) -> Finding:
        examiner = EXAMINERS.get(self.claim.link.relation)
        if examiner is None:
            raise Stuck(f"no rule for the link {self.claim.link.relation}")
        return examiner(self.claim.left, self.claim.link, self.setting.read, context)

    def result(self) -> Result:
        """The cheap ways to prove and to refute go before the dear ones."""
        refuse_if_empty(self.setting, self.claim.hypotheses)
        unsettled: list[Case[Finding]] = []
        for case in self.setting.cases(self._examine):
            self.cases.append(case)
            settled = isinstance(case.outcome, Missing) or self._settle(case)
            if isinstance(settled, Counterexample):
                return self._verdict(Verdict.REFUTED, counterexample=settled)
            unsettled += [] if settled else [case]
        unsettled = [case for case in unsettled if not self._is_empty(case)]
        for case in unsettled:
            settled = self._settle_in_full(case)
            if isinstance(settled, Counterexample):
                return self._verdict(Verdict.REFUTED, counterexample=settled)
            if settled:
                unsettled = [other for other in unsettled if other is not case]
        if unsettled:
            return self._verdict(Verdict.UNDECIDED, reason=self._why_open(unsettled[0]))
        return self._by_existence()

    def _verdict(self, verdict: Verdict, **details: Any) -> Result:
        def explain() -> tuple[Step, ...]:
            equation = self.claim.link.relation in (Relation.EQUALS, Relation.HAS_LAW, Relation.TENDS_TO)
            last = (
                EXACT_POINT if verdict is Verdict.REFUTED else NORMAL_FORM if equation else SIGN_CERTIFICATE
            )
            ending = [] if verdict is Verdict.UNDECIDED else [Step(last.name, last.reason)]
            return (*steps_of(self.setting, self.cases), *ending)

        if verdict is Verdict.REFUTED and (loose := loose_index(self.claim)):
            return Result(Verdict.UNDECIDED, self.claim, reason=loose)
        return Result(verdict, self.claim, explain=explain, **details)

    def _settle(self, case: Case[Finding]) -> Counterexample | bool:
        """True if the quick methods prove the link in this case."""
        finding = case.outcome
        if not isinstance(finding, Finding):
            return False
        facts = _facts_of(case, finding)
        with suppress(TooLarge):
            if is_plain(finding.condition, facts):
                return True
        found = self._counterexample(finding, facts, 4, 0)
        if found is not None:
            return found
        left_open: Facts | None = facts
        with suppress(TooLarge):
            left_open = open_case(finding.condition, facts, quick=True)
        if left_open is None:
            return True
        found = self._counterexample(finding, left_open, 10, 14)
        return found or (left_open is not facts and self._counterexample(finding, facts, 10, 14)) or False

    def _settle_in_full(self, case: Case[Finding]) -> Counterexample | bool:
        finding = case.outcome
        if not isinstance(finding, Finding):
            return self._at_special_points(case) or False
        facts = _facts_of(case, finding)
        computable = finding.exact and counterexamples.can_evaluate(finding)
        found = self._counterexample(finding, facts, 30, 70) if computable else self._at_special_points(case)
        if found is not None:
            return found
        if proves_by_calculus(finding.condition, facts):
            return True
        left_open = open_case(finding.condition, facts)
        if left_open is None:
            return True
        found = self._counterexample(finding, left_open, 10, 30, solver=True)
        return found or (computable and self._at_special_points(case, STEPS_AT_A_POINT // 10)) or False

    def _counterexample(
        self, finding: Finding, facts: Facts, simple: int, varied: int, *, solver: bool = False
    ) -> Counterexample | None:
        if not (finding.exact and counterexamples.can_evaluate(finding)):
            return None
        witness = counterexamples.failing_point(self.setting, facts, finding, simple, varied, solver=solver)
        if witness is None:
            return None
        return counterexamples.report(witness, self.setting, finding, self._bound_symbols())

    def _is_empty(self, case: Case[Finding]) -> bool:
        return bool(case.path) and some_point(self.setting, case.facts) is None and is_impossible(case.facts)

    def _at_special_points(self, case: Case[Finding], steps: int = STEPS_AT_A_POINT) -> Counterexample | None:
        """With numbers for the symbols and a real law for `AnyLaw`, methods apply that do not in general."""
        bound = self._bound_symbols()
        names = [name for name in self.setting.names.symbols.values() if name not in bound]
        seen: set[object] = set()
        facts = case.facts.without(lambda fact: fact.random)
        for witness in islice(Witnesses(self.setting, facts).each(5, 40), 40):
            values = tuple(eq(name, Num(witness.point[name])) for name in names)
            laws = counterexamples.real_laws(witness, self.setting)
            if any(sample.indices for sample in laws) and not all(
                _is_one_law(self.setting, sample) for sample in laws
            ):
                return None
            key = (values, str(laws))
            if (values or laws) and key not in seen and len(seen) < MOST_SPECIAL_POINTS:
                seen.add(key)
                found = self._at_point(values, laws, steps)
                if found is not None:
                    return found
        return None

    def _at_point(self, values: tuple[Any, ...], laws: dict[Any, Any], steps: int) -> Counterexample | None:
        try:
            with allowance(steps):
                trial = _Trial(self.claim, laws) if laws else self
                for case in trial.setting.cases(trial._examine, *values):
                    found = trial._settle(case)
                    if isinstance(found, Counterexample):
                        write = Writer(self.setting.names)
                        return replace(found, laws={sample: write(law) for sample, law in laws.items()})
        except Stuck:
            pass
        return None

    def _by_existence(self) -> Result:
        """The link holds wherever both sides exist. It remains to see where that is."""
        missing = [
            case for case in self.cases if isinstance(case.outcome, Missing) and not self._is_empty(case)
        ]
        if not missing:
            return self._verdict(Verdict.PROVED)
        found = _first(missing, lambda case: some_point(self.setting, case.facts, thorough=True))
        if found is None:
            return self._verdict(
                Verdict.UNDECIDED, reason=f"cannot tell whether both sides always exist: {missing[0].outcome}"
            )
        case, witness = found
        assert isinstance(case.outcome, Missing)
        reason = f"the {'right' if case.outcome.on_the_right else 'left'} side does not exist: {case.outcome}"
        point = counterexamples.report(
            witness, self.setting, Finding(FALSE, note=reason), self._bound_symbols()
        )
        holding = [
            each for each in self.cases if isinstance(each.outcome, Finding) and not self._is_empty(each)
        ]
        if _first(holding, lambda each: some_point(self.setting, each.facts, thorough=True)):
            conditions = excluding([each.path for each in missing], self.setting.facts)
            return self._verdict(
                Verdict.CONDITIONAL,
                conditions=tuple(map(Writer(self.setting.names), conditions)),
                reason=str(replace(point, laws={})),
            )
        if not holding and self._has_side_that_never_exists(missing):
            return self._verdict(
                Verdict.REFUTED, counterexample=point, reason="it exists at no allowed point"
            )
        return self._verdict(Verdict.UNDECIDED, reason=f"no point was found where both sides exist: {reason}")

    def _has_side_that_never_exists(self, missing: list[Case[Finding]]) -> bool:
        if len({case.outcome.on_the_right for case in missing if isinstance(case.outcome, Missing)}) == 1:
            return True
        alone = self.setting.cases(lambda context: self.setting.read(self.claim.link.right, context))
        return all(isinstance(case.outcome, Missing) or is_impossible(case.facts) for case in alone)

    def _bound_symbols(self) -> set[Sym]:
        link = self.claim.link
        variables = [link.variable] if link.relation is Relation.TENDS_TO else []
        for side in (self.claim.left, link.right):
            for node in preorder_traversal(side) if isinstance(side, Basic) else ():
                if isinstance(node, queries.Query):
                    variables += [getattr(node, node.binds)] if node.binds else []
                    variables += node.carried.changes()
        return {self.setting.names.symbols[each] for each in variables if each in self.setting.names.symbols}

    def _why_open(self, case: Case[Finding]) -> str:
        write = Writer(self.setting.names)
        where = f"where {', '.join(str(write(step)) for step in case.path)}: " if case.path else ""
        if isinstance(case.outcome, Stuck):
            return where + spelled(case.outcome, self.setting)
        assert isinstance(case.outcome, Finding)
        return where + spelled(
            Stuck("no proof and no counterexample was found for {}", case.outcome.condition), self.setting
        )


def _is_one_law(setting: Setting, sample: Any) -> bool:
    """Whether one real law can stand for every draw of the sample."""
    model = setting.models[setting.names.samples[sample]]
    return not any(term.has(*model.indices) for key, term in model.law.arguments.items() if key != "identity")


def _first(
    cases: list[Case[Finding]], find: Callable[[Case[Finding]], Witness | None]
) -> tuple[Case[Finding], Witness] | None:
    return next(((case, witness) for case in cases if (witness := find(case)) is not None), None)


def _facts_of(case: Case[Finding], finding: Finding) -> Facts:
    return (case.facts.pointwise() if finding.pointwise else case.facts).plus(*finding.extra)
