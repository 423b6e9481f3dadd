"""Goes through a chain link by link, and takes what it defines or states into scope."""

import re
from dataclasses import replace

from thetahat.reading.findings.alarms import EQUATION, Stance
from thetahat.reading.findings.ledger import Variants
from thetahat.reading.findings.trials import Finding
from thetahat.reading.formulas.nodes import DOTS, INDEX_LETTERS, NOTHING, ZERO, Node, compare
from thetahat.reading.formulas.spelling import ORDERS
from thetahat.reading.meaning.calls import LOG_LIKELIHOODS
from thetahat.reading.meaning.posing import (
    Question,
    interval_ends,
    is_constant,
    printed_decimal,
)
from thetahat.reading.meaning.scope import Hypothesis
from thetahat.reading.outcomes import Outcome
from thetahat.reading.prose import cues
from thetahat.reading.prose.bayes import check_posterior, is_written_out, posterior_parameter
from thetahat.reading.prose.data import check_summary
from thetahat.reading.prose.definitions import EQUALITIES, Definer
from thetahat.reading.prose.densities import take_density
from thetahat.reading.prose.equations import learn_sizes
from thetahat.reading.prose.estimators import check_named_result, with_its_parameters
from thetahat.reading.prose.hypotheses import is_condition
from thetahat.reading.prose.law_syntax import head_of, read_law
from thetahat.reading.prose.models import SIMS, law_hedge, take_moment
from thetahat.reading.prose.optima import note_formula
from thetahat.reading.prose.passage import fails, holds, refuted
from thetahat.reading.prose.stances import is_solving, stance_of
from thetahat.reading.prose.steps import check_step, remember_equation

_NOT_READ = {
    "\\asto": "almost sure convergence and convergence in mean are not read",
    "\\asim": "an approximate law is not read",
    "=d": "equality in law is not read",
}


class Chain(Definer):
    def run(self) -> None:
        for tree in filter(None, self.trees):
            learn_sizes(self.scope, tree)
        self.subject = (
            with_its_parameters(self.scope, self.subject) if self.relations[0] == "=" else self.subject
        )
        for link in range(len(self.relations)):
            if self.relations and (link or not self._first_link()):
                self._record(link, self._link(link))
        self._take_into_scope()

    def _record(self, link: int, found: Finding | Variants, weight: int = 1) -> None:
        self.found[link] = [({}, found)] if isinstance(found, Finding) else found
        density = link == 0 and self.subject.kind == "call" and self.subject.args[0].text == "f"
        self.passage.record(self.number, link, found, weight=3 if density else weight)

    def _first_link(self) -> bool:
        """True if it was recorded here: as a model, a definition or a step in solving."""
        passage, number, left, right = self.passage, self.number, self.subject, self.trees[1]
        relation = self.relations[0]
        if (
            relation in ORDERS | {"="}
            and self.trees[0]
            and right
            and (left.kind != "op" or "⇔" in passage.sentence.between(number))
        ):
            self.stepped = check_step(passage, number, compare(left, relation, right))
        if (
            relation in ("=", "\\approx")
            and not self.stepped
            and check_summary(passage, number, left, relation)
        ):
            self._define_value()
            return True
        if relation not in ("=", "\\equiv", ":=") or self.statement.order == "claim":
            return self.stepped
        if not self.stepped:
            if take_density(passage, number, left):
                self.relations = []
                return True
            if right and take_moment(passage, number, left, right):
                return True
        logged = left.args[0] if left.kind == "function" and left.text == "log" else NOTHING
        if logged.kind == "call" and self._is_definable(logged) and not self._has_a_formula(logged):
            # `log L = ...` defines L.
            self.subject, self.logged, self.defines = logged, True, True
            self._record_definition(check_named_result(passage, number, logged, logged=True), "a definition")
            return True
        if not self._is_definable(left):
            return self.stepped
        if self.stepped:
            self.defines = True
            return True
        explicit = relation == ":=" or passage.verb == "let"
        if self._has_meaning(left) and not explicit:
            variants = self._link(0, hedge="" if self._asserts_again(left) else "it may be a new definition")
            meant = self._asserts_again(left) and self._is_fixed_by_model(left)
            if holds(variants) or refuted(variants) or meant:
                self.defines = not meant and not (holds(variants) and self._is_defined(left))
                self._record(0, variants)
                return True
        self.defines = True
        value = right is not None and not right.has("name")
        self._record_definition(
            check_named_result(passage, number, left), "a value" if value else "a definition"
        )
        return True

    def _record_definition(self, as_claim: Variants, what: str) -> None:
        self.misnamed = bool(as_claim) and refuted(as_claim)
        self.passage.record(
            self.number, 0, as_claim or Finding(Outcome.DECLARED, what, understood=self._meaning())
        )

    def _meaning(self) -> str:
        value = self.passage.understood(self.trees[1])
        return value and f"{self.statement.latex(0, 0)} stands for {value}"

    def _define_value(self) -> None:
        if self.subject.root:
            self.defines = True
        else:
            self.scope.note(self.subject, self._fact(1))

    def _link(self, link: int, hedge: str = "") -> Variants:
        passage, number, relation = self.passage, self.number, self.relations[link]
        left, right = self.trees[link : link + 2]
        statement = self.statement

        def only(verdict: Outcome, reason: str, directive: str = "") -> Variants:
            return [({}, Finding(verdict, reason, directive=directive))]

        if right == DOTS and link + 1 < len(self.relations):
            return only(Outcome.DECLARED, "steps that are left out")
        arguments = (
            frozenset(each.label for part in self.subject.args[1:] for each in part.names())
            if self.subject.kind == "call"
            else frozenset()
        )
        stance = stance_of(passage, number, link, arguments)
        stance = replace(
            stance,
            hedge=hedge or stance.hedge,
            continues=stance.continues
            or bool(hedge == "" and link == 0 and self._is_definable(self.subject)),
        )
        question = passage.question(number, link, "=" if relation in EQUALITIES else relation)
        question = replace(question, observed=bool(self.scope.priors) and self.subject.has("given"))
        if relation in (*EQUALITIES, "\\approx") and (ends := interval_ends(question)):
            found = [passage.examine(each, replace(stance, continues=True, supposed=False)) for each in ends]
            return next((each for each in found if refuted(each)), None) or next(
                (each for each in found if not holds(each)), found[0]
            )
        if left == DOTS and link:
            question, left = replace(question, left=statement.texts(link - 1)), self.trees[link - 1]
        parameter = posterior_parameter(self.scope, self.subject) if relation == "\\propto" else None
        if parameter and right and is_written_out(self.scope, right) and not is_written_out(self.scope, left):
            return check_posterior(passage, number, link, parameter, right)
        if relation in _NOT_READ:
            return only(Outcome.UNREAD, _NOT_READ[relation])
        if relation in (*SIMS, "\\dto") or (
            relation == "\\to"
            and head_of(statement.texts(link + 1))[0]
            and read_law(statement.texts(link + 1), self.scope)
        ):
            spec = read_law(statement.texts(link + 1), self.scope, passage.sentence.around(number))
            if spec is None or not spec.options[0] or spec.family.name == "AnyLaw":
                return only(Outcome.UNREAD, "the law is not one that is read")
            limit = relation not in SIMS
            question = replace(question, relation="\\dto" if limit else "\\sim", right=spec)
            return passage.examine(
                question, replace(stance, hedge=stance.hedge if limit else law_hedge(passage, number, spec))
            )
        if link and relation in EQUALITIES and left and self._is_named_here(link):
            self._define(left, list(range(link + 1, self._equal_run() + 1)))
            return only(Outcome.DECLARED, "a definition")
        if relation in EQUALITIES and right and self._names_the_left(link, right):
            if left and left.has("op") and holds(variants := passage.examine(question, stance)):
                return variants
            self._define(right, [link])
            return only(Outcome.DECLARED, "a definition")
        if (
            relation in ORDERS
            and link == 0
            and left
            and left.root
            and not self.scope.holds_data(left)
            and not stance.insisted
        ):
            return only(Outcome.DECLARED, "a supposition")
        if relation == "\\approx":
            printed = right and printed_decimal(right)
            if link == 0 and left and left.root and right and not right.has("name"):
                variants = passage.examine(question, stance) if printed and self._is_defined(left) else []
                self.defines = not holds(variants)
                return (
                    variants
                    if holds(variants) or (variants and refuted(variants))
                    else only(Outcome.DECLARED, "a value")
                )
            if not printed:
                return only(Outcome.UNDECIDED, "an approximation is checked only against a printed decimal")
        elif relation == "\\to":
            question, stance = self._limit(question, stance, link)
        elif relation == "\\propto":
            question = replace(question, variables=self._variables())
            stance = replace(
                stance,
                hedge="a proportion may leave out a term as well as a factor"
                if self._is_log_likelihood()
                else stance.hedge,
            )
        elif relation not in ORDERS and relation not in EQUALITIES:
            return only(Outcome.UNREAD, f"the relation {statement.relations[link].source} is not read")
        elif relation in EQUALITIES and any(self._drops_constant(each) for each in (left, right)):
            variables = (
                self._variables()
                or tuple(
                    each
                    for each in (left or NOTHING).names()
                    if each.text[0] == "\\" and not each.sub and not each.accent
                )[:1]
            )
            question = replace(question, relation="=c", variables=variables)
            stance = (
                stance
                if self._variables()
                else replace(stance, hedge="it is not said what the constant is free of")
            )
        variants = passage.examine(question, stance)
        if question.relation == "=" and self._is_log_likelihood() and not holds(variants):
            # Terms free of the parameter come and go without notice in a log-likelihood.
            loose = passage.examine(replace(question, relation="=c", variables=self._variables()), stance)
            if holds(loose):
                return [
                    (
                        fixed,
                        replace(
                            each,
                            verdict=Outcome.UNDECIDED,
                            reason="the sides agree up to terms free of the parameter",
                            conditions=(),
                        ),
                    )
                    for fixed, each in loose
                ]
            return variants if refuted(loose) or not refuted(variants) else loose
        return variants

    def _limit(self, question: Question, stance: Stance, link: int) -> tuple[Question, Stance]:
        passage = self.passage
        for other, statement in enumerate(passage.statements[: self.number + 4]):
            variable, point = (passage.wording.tree(other, side) for side in (0, -1))
            if (
                (
                    other != self.number
                    and [each.text for each in statement.relations] == ["\\to"]
                    and variable
                    and point
                )
                and variable.kind == "name"
                and other in passage.done
                and is_condition(passage, other)
            ):
                question = replace(question, variables=(variable,), point=point)
        marked = "{" in self.statement.relations[link].source
        if not (marked or question.variables or cues.CONVERGES.search(passage.sentence.text)):
            stance = replace(stance, hedge="the arrow may not mean a limit")
        return question, stance

    def _variables(self) -> tuple[Node, ...]:
        """The letters that the chain is about, as opposed to those that count as constants."""
        calls = [node for node in self.subject.walk() if node.kind == "call" and len(node.args) > 1]
        if not calls:
            return ()
        cut = next((at + 1 for at, mark in enumerate(calls[0].sub) if mark != ","), len(calls[0].args))
        first, rest = calls[0].args[1 : cut + 1], calls[0].args[cut + 1 :]
        data_first = rest and all(
            each.root and (each.root.text.startswith("@vector") or each.root.text in "xyXYD")
            for each in first
        )
        return tuple(each for each in (rest if data_first else first) if each.root)

    def _is_log_likelihood(self) -> bool:
        subject = self.subject
        logged = self.logged or (
            subject.kind == "function" and subject.text == "log" and subject.args[0].kind == "call"
        )
        return (
            logged
            or (subject.kind == "call" and not subject.text and subject.args[0].label in LOG_LIKELIHOODS)
        ) and bool(self._variables())

    def _drops_constant(self, side: Node | None) -> bool:
        terms = side.args if side and side.kind == "add" else ()
        return any(
            term.kind == "constant" or (is_constant(term) and self._is_log_likelihood()) for term in terms
        )

    def _take_into_scope(self) -> None:
        scope, statement, passage = self.scope, self.statement, self.passage
        if not self.relations:
            return
        run = self._equal_run()
        reasons = [
            self.found[link][0][1].reason if link in self.found else "" for link in range(len(self.relations))
        ]
        sides = list(range(1, next((at for at in range(run) if reasons[at] == EQUATION and at), run) + 1))
        if self.defines:
            self._define(self.subject, sides)
        elif self.subject.kind in ("op", "call", "sum") and sides and 0 in self.found:
            self._note_result(sides[-1], reasons[0])
        for tree in filter(None, self.trees):
            calls = {node.args[0] for node in tree.walk() if node.kind == "call"}
            scope.used |= (
                {each.label for each in tree.names() if each not in calls and not self._is_defined(each)}
                if len(scope.used) < 500
                else set()
            )
            for node in tree.walk():
                if node.kind == "sum" and node.args[2].kind == "name" and len(scope.extents) < 100:
                    scope.extents |= {
                        each.text: node.args[2] for each in node.args[0].names() if each.sub == node.sub
                    }
        for link in range(len(self.relations)):
            printed = printed_decimal(self.trees[link + 1] or NOTHING)
            if printed and (link or self.relations[0] != "="):
                scope.rounded.add(printed[0].lstrip("-"))
        self._remember_equation(reasons)
        if any(fails(variants) for variants in self.found.values()):
            passage.progress.slope = passage.progress.objective = None  # the next line may have recovered
        elif self.trees[-1] and self.trees[-1] != ZERO and run == len(self.relations):
            note_formula(passage, self.number, self.subject, self.trees[-1])
        passage.progress.chain, passage.progress.chain_ended = statement, scope.sentence

    def _remember_equation(self, reasons: list[str]) -> None:
        passage = self.passage
        open_links = [at for at, reason in enumerate(reasons) if reason in (EQUATION, "a supposition")]
        leads_on = passage.sentence.after(self.number).lstrip().startswith("⇔")
        if (self.stepped and not self.defines) or (leads_on and not open_links):
            open_links = open_links or [0 if self.stepped else len(reasons) - 1]
        if not open_links:
            if (
                self.defines
                and passage.progress.equation
                and passage.progress.equation.sentence != self.scope.sentence
            ) or self.stepped:
                passage.progress.equation = None
            return
        link = open_links[-1]
        if (
            self.subject.kind == "sum"
            and len(self.trees) == 2
            and not self._has_letters(1)
            and not is_solving(passage, self.number)
        ):
            if self.trees[1] and any(
                each.text != "x" and not self.scope.model_of(each) for each in self.subject.args[0].names()
            ):
                self._constrain(compare(self.subject, "=", self.trees[1]))
            return  # a value, such as a total of the data
        left, right = self.trees[link : link + 2]
        if link == 0 and len(self.trees) > 2 and left and left.kind == "num" and self.trees[-1]:
            right = self.trees[-1]
        if left and right and self.relations[link] in ORDERS | set(EQUALITIES):
            condition = compare(left, self.relations[link] if self.relations[link] in ORDERS else "=", right)
            remember_equation(
                passage, self.number, condition, self.statement.latex(link, link + 1), stepped=self.stepped
            )
            self._constrain(condition)

    def _constrain(self, condition: Node) -> None:
        """An equation in letters of no model, such as weights that add up to one, may be relied on later."""
        scope = self.scope
        words = cues.clause(self.passage.sentence.before(self.number))
        assumed = bool(
            self.passage.verb
            or re.search(r"(?i)\b(?:suppos|assum|such that|subject to|satisfying|with\b|where\b|if\b)", words)
        )
        free = [
            each
            for each in condition.names()
            if not (
                each.label in scope.parameters()
                or scope.model_of(each)
                or each.accent
                or self._is_defined(each)
                or each.label in scope.functions
            )
        ]
        labels = (
            {
                f"{each.text}_" if set(each.sub) & INDEX_LETTERS else each.label
                for each in (condition.names() if assumed else free)
            }
            - INDEX_LETTERS
            - {"n", "e", "\\pi"}
        )
        if labels and not condition.has("derivative", "call") and not self.stepped:
            firm = (assumed and not is_solving(self.passage, self.number)) or bool(self.passage.verb)
            scope.assume(
                Hypothesis(
                    condition,
                    frozenset(labels),
                    scope.sentence,
                    lasting="if" not in words.lower().split(),
                    firm=firm,
                )
            )

    def _note_result(self, side: int, reason: str) -> None:
        """A result that was not proved may still be what a later line rests on."""
        variants = [self.found[link] for link in range(side) if link in self.found]
        last = self.trees[side]
        if (
            last is None
            or all(map(holds, variants))
            or self.subject in last.walk()
            or (self.relations[side - 1] == "\\approx" and side > 1)
        ):
            return
        given = reason in (EQUATION, "a supposition") or (self.subject.kind == "sum" and not last.has("name"))
        if given and (
            is_solving(self.passage, self.number) or (self.subject.kind == "call" and self.subject.text)
        ):
            return
        kind = "slip" if any(map(refuted, variants)) else "value" if given else "stated"
        self.scope.note(self.subject, self._fact(side, kind))
