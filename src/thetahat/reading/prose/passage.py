"""One sentence on its way through the reader, with what the reader carries from one to the next."""

from dataclasses import dataclass, field

from thetahat.reading.findings.alarms import Stance
from thetahat.reading.findings.examiner import WITHHELD, Examiner
from thetahat.reading.findings.ledger import Entry, Ledger, Variants
from thetahat.reading.findings.trials import Finding, readable
from thetahat.reading.formulas.families import Family, Spec
from thetahat.reading.formulas.grammar import parses
from thetahat.reading.formulas.layout import Statement
from thetahat.reading.formulas.nodes import Node
from thetahat.reading.meaning.posing import Question
from thetahat.reading.meaning.scope import Scope
from thetahat.reading.outcomes import Outcome
from thetahat.reading.prose.sentences import Sentence
from thetahat.reading.prose.wording import Wording
from thetahat.reading.source.tokens import Unreadable
from thetahat.syntax.links import Origin

_LONGEST_CLAIM = 600


@dataclass
class Equation:
    """The last equation or inequality being solved."""

    condition: Node
    latex: str
    sentence: int
    number: int  # its place in the sentence
    alone: bool  # and not one of a system
    variable: Node | None = None  # of the derivative that it sets to zero


@dataclass
class Progress:
    scope: Scope
    examiner: Examiner
    ledger: Ledger = field(default_factory=Ledger)
    section: str = ""
    equation: Equation | None = None
    slope: Equation | None = None  # the last derivative worked out, set to zero
    # The last quantity that may be optimised: its name, its formula as a tree and as typed, and its place.
    objective: tuple[Node, Node, str, int, int] | None = None
    data: tuple[tuple[Node, ...], int] | None = None  # the last list of observations, and its sentence
    called_data: bool = False  # the prose says that the list is of observations
    chain: Statement | None = None  # the last one, which a display that starts with `=` goes on from
    chain_ended: int = 0  # its sentence
    slipped: tuple[int, int] | None = None  # the epoch and part of the last refutation
    method: str = ""  # the last method of estimation that the prose named
    worked: bool = False  # an exercise has begun, or a link has been checked
    order: int = 0


class Passage:
    def __init__(self, sentence: Sentence, progress: Progress, verb: str = "") -> None:
        """`verb` is that of the directive that the sentence stands in, if any."""
        self.sentence, self.progress, self.verb = sentence, progress, verb
        self.scope = progress.scope
        self.wording = Wording(sentence, self.scope)
        self.statements = sentence.statements
        self.done: set[int] = set()
        self.laws_named: list[Family] = []  # in words
        self.priors_named: list[Spec | None] = []
        progress.order += 1

    def trees(self, number: int, side: int) -> list[Node]:
        return parses(self.statements[number].texts(side), self.scope.role)

    def tree(self, number: int, side: int) -> Node | None:
        return next(iter(self.trees(number, side)), None)

    def origin(self, number: int, link: int) -> Origin:
        place = self.statements[number].place(link)
        return Origin(place.file, place.line)

    def question(self, number: int, link: int, relation: str) -> Question:
        statement = self.statements[number]
        return Question(statement.texts(link), relation, statement.texts(link + 1), self.origin(number, link))

    def examine(self, question: Question, stance: Stance) -> Variants:
        return self.progress.examiner.examine(question, stance)

    def record(
        self,
        number: int,
        link: int,
        found: Finding | Variants,
        *,
        latex: str = "",
        weight: int = 1,
    ) -> None:
        statement, progress = self.statements[number], self.progress
        variants = [({}, found)] if isinstance(found, Finding) else found
        place = statement.place(link) if statement.relations else statement.sides[0][0]
        latex = latex or statement.latex(link, min(link + 1, len(statement.relations)))
        claim = latex if len(latex) <= _LONGEST_CLAIM else f"{latex[:_LONGEST_CLAIM]} ..."
        progress.worked |= variants[0][1].verdict is not Outcome.DECLARED
        if refuted(variants):
            progress.slipped = (self.scope.epoch, self.scope.part)
        entry = Entry(
            (progress.order, number, link),
            place,
            claim,
            "" if statement.fault else latex,
            progress.section,
            variants,
            weight,
        )
        progress.ledger.entries.append(entry)

    def understood(self, node: Node | None) -> str:
        """A value or a condition as the engine would be given it."""
        try:
            return (
                readable(self.progress.examiner.poser.built(lambda builder: builder.build(node)))
                if node
                else ""
            )
        except Unreadable as error:
            return f"nothing, since {error}"

    def declare(self, number: int, link: int, what: str, understood: str = "") -> None:
        self.record(number, link, Finding(Outcome.DECLARED, what, understood=understood))

    def declare_all(self, number: int, what: str, understood: str = "") -> None:
        self.done.add(number)
        for link in range(len(self.statements[number].relations)):
            self.declare(number, link, what, understood)


def refuted(variants: Variants) -> bool:
    return all(finding.verdict is Outcome.REFUTED for _, finding in variants)


def fails(variants: Variants) -> bool:
    """Refuted, or false as it was read."""
    return refuted(variants) or all(finding.reason.startswith(WITHHELD) for _, finding in variants)


def holds(variants: Variants) -> bool:
    return any(finding.holds for _, finding in variants)
