"""Asks the engine about every reading of a link, and decides what may be said of it."""

import re
from collections.abc import Callable
from dataclasses import replace

from sympy import Abs, Basic, Derivative, Dummy, Function, Pow, S
from sympy.core.function import AppliedUndef

from thetahat.checking.results import Claim, Result, Verdict
from thetahat.errors import InputError
from thetahat.reading.findings import alarms
from thetahat.reading.findings.alarms import Stance
from thetahat.reading.findings.trials import Finding, Trial, failed, held, readable, understanding
from thetahat.reading.formulas.families import DENSITY, MASS
from thetahat.reading.formulas.nodes import Choices, Node, readings
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.builder import Setting, over
from thetahat.reading.meaning.posing import Posed, Poser, Question, printed_decimal, unordered_indices
from thetahat.reading.meaning.scope import Fact, Scope, fact_key
from thetahat.reading.outcomes import Outcome
from thetahat.reading.source.tokens import Unreadable
from thetahat.syntax.links import Relation
from thetahat.syntax.queries import MSE, E, Query, Var
from thetahat.syntax.samples import samples_in

MOST_READINGS = 16
_MOST_UNDECIDED = 4  # readings of one link, after which the rest are not worth the wait
WITHHELD = "it fails as it was read, but"
_WEAKEST_FIRST = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.CONDITIONAL, Verdict.PROVED)
_REVERSED = {"<": "\\ge", "\\le": "\\ge", ">": "\\le", "\\ge": "\\le"}
_OVER_BUDGET = re.compile(r"budget|limit for one link")
_ABOUT_THE_LAW = re.compile(r"^the law of .* was not read|^the variable was not introduced")
_RELAXED = {"<": "\\le", ">": "\\ge"}


class Examiner:
    def __init__(self, scope: Scope, judge: Callable[[Claim], Result]) -> None:
        self.scope, self.judge, self.poser = scope, judge, Poser(scope)
        self.conventions = Choices()
        self.answers: dict[object, Result] = {}
        # Once a reading of a link passes the budget, the engine is not asked about the others.
        self.spent: Result | None = None

    def examine(self, question: Question, stance: Stance) -> list[tuple[dict[object, int], Finding]]:
        """One finding for each convention, such as rate or scale, that the link depends on."""
        self.answers, self.spent = {}, None

        def under(conventions: Choices) -> tuple[dict[object, int], Finding]:
            self.conventions = conventions
            finding = self._settle(question, stance)
            return {key: conventions.fixed.get(key, 0) for key in conventions.asked}, finding

        found = []
        for variant in readings(under):
            found.append(variant)
            if len(found) > 8:
                return [
                    (
                        {},
                        Finding(Outcome.UNDECIDED, "it rests on too many conventions", directive="model ..."),
                    )
                ]
        return found

    def _ask(self, claim: Claim) -> Result:
        link = claim.link
        key = (
            claim.left,
            link.relation,
            link.right if isinstance(link.right, Basic) else repr(link.right),
            link.variable,
            claim.hypotheses,
            claim.samples,
        )
        if key not in self.answers and self.spent:
            return replace(self.spent, claim=claim)
        if key not in self.answers:
            try:
                self.answers[key] = self.judge(claim)
            except InputError as error:
                self.answers[key] = Result(Verdict.UNDECIDED, claim, reason=str(error))
            if _OVER_BUDGET.search(self.answers[key].reason):
                self.spent = self.answers[key]
            elif (
                self.answers[key].verdict is Verdict.UNDECIDED
                and claim.samples
                and not samples_in(claim.left)
            ):
                # A line of pure algebra should not wait on a law that the engine cannot use.
                bare = (
                    self._ask(replace(claim, samples=()))
                    if isinstance(link.right, Basic)
                    else self.answers[key]
                )
                if bare.verdict in (Verdict.PROVED, Verdict.CONDITIONAL):
                    self.answers[key] = bare
        return self.answers[key]

    def trial(self, question: Question, setting: Setting) -> Trial:
        setting = replace(setting, observed=question.observed, solving=question.is_between_equations)

        def attempt(choices: Choices) -> Posed | str:
            try:
                return self.poser.pose(question, setting, choices, self.conventions)
            except Unreadable as error:
                return str(error)

        fault, trials = "", []  # type: tuple[str, list[Trial]]
        doubts: dict[str, str] = {}
        for count, posed in enumerate(readings(attempt)):
            if count == MOST_READINGS:
                doubts["it has too many readings"] = ""
                break
            if isinstance(posed, str):
                fault = fault or posed
                continue
            if _is_hopeless(posed):
                result = Result(Verdict.UNDECIDED, posed.claims[0], reason="a function in it is not defined")
            else:
                result = min(
                    map(self._ask, posed.claims), key=lambda each: _WEAKEST_FIRST.index(each.verdict)
                )
            if (
                result.verdict in _WEAKEST_FIRST[2:]
                and question.is_between_equations
                and self._is_vacuous(posed)
            ):
                result = Result(Verdict.UNDECIDED, result.claim, reason="neither has a solution")
            trials.append(Trial(result.verdict, result.reason, posed, result))
            if trials[-1].holds:
                return trials[-1]
            doubts |= posed.builder.doubts
            if sum(not each.fails for each in trials) == _MOST_UNDECIDED:
                break
        if not trials:
            return Trial(None, fault)
        undecided = [each for each in trials if not each.fails]
        return replace((undecided or trials)[0], doubts=tuple(doubts.items()))

    def _rounded_trial(self, question: Question, setting: Setting) -> Trial:
        """`1/3 = 0.333` is how people write a rounded value."""
        trial = self.trial(question, setting)
        printed = (
            trial.posed
            and not trial.holds
            and question.relation == "="
            and printed_decimal(trial.posed.trees[1])
        )
        if printed and "." in printed[0]:
            rounded = self.trial(replace(question, relation="\\approx"), setting)
            return rounded if rounded.holds else trial
        return trial

    def _settle(self, question: Question, stance: Stance) -> Finding:
        setting = Setting()
        plain = self._rounded_trial(question, setting)
        if plain.posed is None:
            return self._from_facts_alone(question) or Finding(Outcome.UNREAD, plain.reason)
        if plain.holds:
            self._corroborate(plain.posed, question)
            return held(plain)
        if alarms.letters_of(plain.posed.left) | alarms.letters_of(plain.posed.right) == {"pi"}:
            circle = self._rounded_trial(question, Setting(circle=True))
            if circle.holds:
                return held(circle)
        trial = plain
        for keys in self._fact_sets(plain.posed, question):
            tried = self._rounded_trial(question, Setting(keys))
            if tried.holds:
                return self._held_by_facts(plain, tried, keys)
            values = all(self.scope.facts[key].kind == "value" for key in keys)
            # A formula for a letter may hold at one point only, as the root of a likelihood equation does.
            numbers = tried.posed and not any(
                self.scope.facts[key].values[0].has("name") for key in tried.posed.touched if key in keys
            )
            if values and not setting.facts and tried.posed and (numbers or plain.fails):
                setting, trial = Setting(keys), tried
        if any(each.is_bound and not each.firm for each in self.scope.hypotheses) and not stance.supposed:
            recalled = self.trial(replace(question, recalling=True), setting)
            if recalled.holds and recalled.posed:
                bounds = set(recalled.posed.claims[0].hypotheses) - set(plain.posed.claims[0].hypotheses)
                return held(recalled, *sorted(map(str, bounds)))
        if _may_need_signs(plain.posed, question, stance):
            kind = self.trial(question, replace(setting, charitable=True))
            if kind.posed and kind.holds:
                signs = [f"{each} > 0" for each in _signed(kind.posed) if each not in _signed(plain.posed)]
                return held(kind, *signs)
            trial = kind if kind.fails and not trial.fails else trial
        if question.relation == "=" and alarms.is_equation(plain.posed, stance):
            return Finding(
                Outcome.DECLARED, alarms.EQUATION, directive="claim", understood=understanding(plain)
            )
        if stance.supposed and not stance.insisted:
            return Finding(
                Outcome.DECLARED, "a supposition", directive="claim", understood=understanding(plain)
            )
        if question.relation == "\\ne":
            return self._inequation(question, stance, plain)
        if trial.posed and trial.posed.builder.learnt.joint and not trial.fails:
            setting = replace(setting, witness=True)
            trial = witness if (witness := self.trial(question, setting)).fails else trial
        if finding := self._false_for_every_law(question, stance, setting, trial):
            return finding
        if not trial.fails:
            why, directive = (trial.doubts or [(trial.reason, "")])[0]
            return Finding(
                Outcome.UNDECIDED, readable(why), directive=directive, understood=understanding(trial)
            )
        return self._refuted(question, stance, setting, plain, trial)

    def _fact_sets(self, posed: Posed, question: Question) -> list[frozenset[Node]]:
        """All values in force; each alone; then also what was stated without proof."""
        facts = self.scope.facts
        # A result may be used in a later line, but it does not prove itself when it is repeated.
        whole = {fact_key(tree) for tree in posed.trees}
        usable = [key for key, fact in facts.items() if fact.kind == "value" or key not in whole]
        values = frozenset(key for key in usable if facts[key].kind == "value")
        touched = [key for key in posed.touched if key in values]
        sets = [values, *(frozenset([key]) for key in touched[:3] if len(values) > 1)] if touched else []
        if any(key in usable and key not in values for key in posed.touched):
            sets += [frozenset(usable) - values, frozenset(usable)]
        return list(dict.fromkeys(sets))

    def _from_facts_alone(self, question: Question) -> Finding | None:
        """A side that has no meaning by itself may have been given a value, as with `P(A) = 0.3`."""
        keys = frozenset(
            key for key, fact in self.scope.facts.items() if fact.kind == "value" and not key.root
        )
        tried = self._rounded_trial(question, Setting(keys)) if keys else None
        return held(tried) if tried and tried.holds else None

    def _held_by_facts(self, plain: Trial, tried: Trial, keys: frozenset[Node]) -> Finding:
        assert plain.posed and tried.posed
        used = {key: self.scope.facts[key] for key in tried.posed.touched if key in keys}
        stated = [fact for fact in used.values() if fact.kind != "value"]
        slips = [fact for fact in stated if fact.kind == "slip" or (plain.fails and not plain.doubts)]
        if slips:
            why = f"it follows from line {slips[0].line}, which does not hold"
            return Finding(Outcome.UNDECIDED, why, understood=understanding(tried))
        sides = [alarms.letters_of(side) for side in (plain.posed.left, plain.posed.right)]
        for key, fact in used.items():
            symbol = plain.posed.builder.symbols.get(key.root.label) if key.root else None
            # A number that was not put in, and that was given a while ago, may fit by chance.
            kept = (
                symbol is not None
                and all(str(symbol) in side for side in sides)
                and not fact.values[0].has("name")
            )
            if kept and self.scope.paragraph != fact.paragraph and not fact.lasting:
                why = f"it holds for {fact.text} (line {fact.line}), but not in general"
                return Finding(
                    Outcome.UNDECIDED, why, directive=f"let {fact.text}", understood=understanding(tried)
                )
        return held(tried, *(f"{fact.text} (line {fact.line})" for fact in stated))

    def _fails_for_any_value(self, trial: Trial, question: Question, setting: Setting) -> bool:
        """Whether no value of the letters on the left only could make the link hold."""
        assert trial.posed and trial.result is not None
        if question.relation == "root":
            numeric = not alarms.data_of(trial.posed.right)
            return numeric and self.trial(replace(question, relation="no root"), setting).holds
        claim, gone = trial.result.claim, alarms.vanished(trial.posed)
        same_data = alarms.data_of(trial.posed.left) == alarms.data_of(trial.posed.right)
        if (
            gone
            and same_data
            and not any(each in sample.parameters for sample in claim.samples for each in gone)
        ):
            other = claim.left.xreplace({each: Dummy(**each.assumptions0) for each in gone})
            if self._ask(replace(claim, link=replace(claim.link, right=other))).verdict in _WEAKEST_FIRST[2:]:
                return True
        return self.trial(replace(question, relation="\\ne"), setting).holds

    def _is_vacuous(self, posed: Posed) -> bool:
        """Two equations with no solution are equivalent. With data, "never" is only "almost never"."""
        claim = posed.claims[0]
        if claim.link.relation is not Relation.IFF or samples_in(claim.left):
            return False
        never = replace(claim.link, relation=Relation.DIFFERS_FROM, right=claim.left.args[1])
        return self._ask(replace(claim, left=claim.left.args[0], link=never)).verdict in _WEAKEST_FIRST[2:]

    def _corroborate(self, posed: Posed, question: Question) -> None:
        """A model that was only guessed is the one meant, once the author states a result peculiar to it."""
        if question.relation != "=" or not posed.left.has(Query):
            return
        result = not posed.right.has(Query) and alarms.letters_of(posed.right) and posed.trees[1].root is None
        recalled = any(why.endswith("defined for an earlier model") for why in posed.builder.doubts)
        for model in posed.builder.samples.values() if result or recalled else ():
            if not model.is_arbitrary:
                self.scope.confirm(model, letters=bool(result))

    def _false_for_every_law(
        self, question: Question, stance: Stance, setting: Setting, trial: Trial
    ) -> Finding | None:
        """What else was said of a law cannot matter, if the declared moments alone make the sides differ."""
        doubts = [why for why, _ in trial.doubts]
        if not (trial.fails and trial.posed and doubts and all(map(_ABOUT_THE_LAW.search, doubts))):
            return None
        exact = question.relation == "=" and not trial.posed.builder.decimals and not self.scope.facts
        if not exact or stance.hedge or stance.law_hedge or not stance.continues:
            return None
        differ = self.trial(replace(question, relation="\\ne"), replace(setting, witness=False))
        return failed(trial) if differ.holds and differ.posed and not differ.posed.builder.provisos else None

    def _unused_value(self, posed: Posed) -> Fact | None:
        """A number that this paragraph gives a parameter, and that the link was built without."""
        letters, scope = alarms.letters_of(posed.left), self.scope
        for key, fact in scope.facts.items():
            given = (
                fact.kind == "value" and fact.paragraph == scope.paragraph and not fact.values[0].has("name")
            )
            if given and key.root and shown_name(key.root.label) in letters and key not in posed.touched:
                return fact
        return None

    def _agree_in_the_limit(self, trial: Trial) -> bool:
        """Whether a moment, in a part on large samples, may be right to first order."""
        assert trial.posed and trial.result is not None
        claim, left = trial.result.claim, trial.posed.left
        sizes = [size for sample in samples_in(left) for size in sample.shape[:1] if size.is_Symbol]
        if "large samples" not in self.scope.topics or not sizes or not left.has(E, Var, MSE):
            return False
        if all(power.exp.is_Integer and power.exp > 0 for power in left.atoms(Pow) if samples_in(power)) and (
            not any(samples_in(each) for each in left.atoms(Function))
        ):
            return False  # nobody approximates the moments of a polynomial
        ratio = replace(claim, left=over(left, trial.posed.right))
        limit = replace(claim.link, relation=Relation.TENDS_TO, right=S.One, variable=sizes[0])
        return self._ask(replace(ratio, link=limit)).verdict is not Verdict.REFUTED

    def _inequation(self, question: Question, stance: Stance, plain: Trial) -> Finding:
        """Authors mostly mean "not always equal", which only an identity contradicts."""
        same = self.trial(replace(question, relation="="), Setting())
        certain = (
            same.verdict is Verdict.PROVED
            and same.posed
            and not (same.posed.builder.doubts or same.posed.builder.provisos)
        )
        if certain and plain.fails and not stance.hedge:
            return failed(plain)
        why = "the sides are not always equal, but they may be at some points" if same.fails else plain.reason
        return Finding(Outcome.UNDECIDED, readable(why), understood=understanding(plain))

    def _refuted(
        self, question: Question, stance: Stance, setting: Setting, plain: Trial, trial: Trial
    ) -> Finding:
        assert trial.posed and trial.result is not None and plain.posed
        if stance.insisted:
            return failed(trial)

        def withheld(why: str, directive: str = "claim") -> Finding:
            reason = f"{WITHHELD} {why}"
            return Finding(Outcome.UNDECIDED, reason, directive=directive, understood=understanding(trial))

        if stance.hedge:
            return withheld(stance.hedge)
        if trial.doubts:
            return withheld(*trial.doubts[0])
        if trial.posed.left.has(Query) or not isinstance(trial.posed.right, Basic):
            if stance.law_hedge:
                return withheld(stance.law_hedge)
            if question.relation == "=" and self._agree_in_the_limit(trial):
                return withheld("it may be meant for large samples")
        used = [self.scope.facts[key] for key in trial.posed.touched if key in setting.facts]
        if unused := self._unused_value(trial.posed):
            return withheld(f"{unused.text} (line {unused.line}) could not be put in", "assume ...")
        if any(fact.changed for fact in used) and not (
            plain.fails and not alarms.unmatched(plain.posed, question, stance)[0]
        ):
            return withheld("a letter in it has had several values", "let ...")
        if why := alarms.about_any_law(trial.posed):
            return withheld(why, "model ... \\sim ...")
        if why := alarms.needs_unsaid_range(trial.posed) or alarms.about_special_data(trial.posed):
            return withheld(why)
        kindly, generous = replace(setting, charitable=True), replace(question, generous=True)
        why, unless_always = alarms.unmatched(trial.posed, question, stance)
        if why and not (
            unless_always
            and question.relation in ("=", "root")
            and self._fails_for_any_value(trial, generous, kindly)
        ):
            return withheld(why, "let ...")
        if question.relation in _REVERSED:
            generous = replace(generous, relation=_RELAXED.get(question.relation, question.relation))
            posed = trial.posed
            general = (stance.continues or posed.left.has(Query)) and not (
                alarms.data_of(posed.left) or stance.solving
            )
            general = (
                general
                and alarms.letters_of(posed.right)
                >= alarms.letters_of(posed.left) - set(map(str, posed.builder.symbols.values()))
                and bool(alarms.letters_of(posed.right))
            )
            if (
                not general
                and not self.trial(replace(generous, relation=_REVERSED[question.relation]), kindly).holds
            ):
                return withheld("it holds for some values, and may be meant for those", "assume ...")
        confirmed = self.trial(generous, kindly)
        if not confirmed.fails:
            return withheld(
                "it may hold where the letters are positive and the sample is not tiny", "assume ..."
            )
        assert confirmed.posed and confirmed.result is not None
        if (
            unordered_indices(confirmed.posed.builder, confirmed.posed.left)
            and not self.trial(replace(generous, descending=True), kindly).fails
        ):
            return withheld("it may hold for one order of its indices", "assume ...")
        if why := alarms.outside_support(confirmed.posed, confirmed.result) or alarms.within_rounding(
            confirmed.posed, question, confirmed.result
        ):
            return withheld(why)
        if stance.in_units and alarms.is_conversion(confirmed.posed):
            return withheld("its sides may be in different units")
        if used and plain.fails and not alarms.unmatched(plain.posed, question, stance)[0]:
            confirmed, used = plain, []  # the values have no part in the failure
        finding = failed(confirmed)
        values = "".join(f"with {fact.text} (line {fact.line}), " for fact in used)
        return replace(
            finding, counterexample=values + finding.counterexample, understood=understanding(trial)
        )


def _is_hopeless(posed: Posed) -> bool:
    """An undefined function on one side only can be neither proved nor refuted, so the engine is spared."""
    sides = [side for side in (posed.left, posed.right) if isinstance(side, Basic)]
    functions = [{each.func for each in side.atoms(AppliedUndef)} for side in sides]
    return not posed.builder.learnt.joint and functions[0] != functions[-1] and not all(functions)


def _signed(posed: Posed) -> list[str]:
    builder = posed.builder
    entries = [f"{base.label}i" for base in builder.bases.values() if base.is_positive]
    return [str(each) for each in builder.symbols.values() if each.is_positive] + entries


def _may_need_signs(posed: Posed, question: Question, stance: Stance) -> bool:
    """Rational functions that agree for positive values agree everywhere, so only other forms can gain."""
    if stance.supposed or not alarms.letters_of(posed.left):
        return False
    if question.relation == "\\iff":
        return True
    if question.relation in _REVERSED:
        return stance.continues or posed.left.has(Query, Derivative)
    if question.relation != "=" or alarms.is_equation(posed, stance):
        return False
    if any(model.spec.family in (DENSITY, MASS) for model in posed.builder.scope.models.values()):
        return True  # the formula may be a law for positive letters only
    if posed.left.has(Abs):
        return posed.left.has(Query)
    from_signs = ("function", "integral", "sum", "prod", "call", "at", "lim", "factorial", "binom", "rel")
    roots = any(
        node.kind == "pow" and node.args[1].kind != "num" for tree in posed.trees for node in tree.walk()
    )
    return roots or any(tree.has(*from_signs) for tree in posed.trees)
