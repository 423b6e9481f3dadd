"""Claims with no relation sign: "the variance of T is θ²/n", "T has mean θ"."""

import re
from dataclasses import replace

from thetahat.reading.findings.ledger import Entry
from thetahat.reading.formulas.nodes import Node
from thetahat.reading.meaning.posing import Question
from thetahat.reading.prose import cues
from thetahat.reading.prose.passage import Passage, holds, refuted
from thetahat.reading.prose.stances import stance_of

_OPERATORS = {
    "mean squared error": "MSE",
    "mse": "MSE",
    "mean": "E",
    "expectation": "E",
    "expected value": "E",
    "variance": "Var",
    "bias": "Bias",
}
_WHAT = "|".join(_OPERATORS)
# The value ends its clause, so that "is θ times as large" is no claim.
_VALUE = r"§(?P<value>\d+) (?=[,.;:]|$|and\b|so\b|which\b)"
_OF = re.compile(
    rf"(?i)\b(?:the|and) (?P<what>{_WHAT}) of §(?P<subject>\d+) is (?:therefore |then |thus )?{_VALUE}"
)
_HAS = re.compile(r"§(\d+) (?:has|is (?:\w+ ){1,2}with) (?=mean|exp|var|bias|MSE)")
_NEXT = re.compile(rf"(?i)(?:, |and )*(?P<what>{_WHAT}) {_VALUE}")


def check_worded_claims(passage: Passage) -> None:
    text = passage.wording.text
    for match in _OF.finditer(text):
        _check(passage, int(match["subject"]), match)
    for start in _HAS.finditer(text):
        at = start.end()
        while following := _NEXT.match(text, at):
            _check(passage, int(start[1]), following)
            at = following.end()


def _check(passage: Passage, place: int, match: re.Match[str]) -> None:
    """Only what the engine settles is reported, since the words may introduce the value."""
    scope, progress, number = passage.scope, passage.progress, int(match["value"])
    subject, value = passage.tree(place, 0), passage.tree(number, 0)
    model = subject and scope.model_of(subject)
    if not subject or not value or passage.statements[number].relations or not scope.holds_data(subject):
        return
    if (model and model.sentence == scope.sentence) or scope.holds_data(value):
        return
    operator = _OPERATORS[match["what"].lower()]
    stance = stance_of(passage, number, -1)
    before = passage.sentence.before(place)
    rough = cues.IN_THE_LIMIT.search(passage.sentence.text) or cues.SUPPOSES.search(cues.clause(before))
    stance = replace(stance, hedge=stance.hedge or ("it may not be asserted exactly" if rough else ""))
    question = Question(Node("op", operator, (subject,)), "=", value, passage.origin(number, -1))
    variants = passage.examine(question, stance)
    if holds(variants) or refuted(variants):
        left, right = (passage.statements[each].latex(0, 0) for each in (place, number))
        latex = rf"\operatorname{{{operator}}}({left}) = {right}"
        where = passage.statements[number].place(-1)
        progress.ledger.entries.append(
            Entry((progress.order, number, -1), where, latex, latex, progress.section, variants)
        )
