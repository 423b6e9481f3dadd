"""Checks a mean or a total against the list of observations that the prose has just given."""

import re

from thetahat.reading.findings.alarms import Stance
from thetahat.reading.formulas.nodes import Node, make, name, number, squared
from thetahat.reading.meaning.posing import Question
from thetahat.reading.prose.passage import Passage, holds, refuted
from thetahat.reading.prose.sentences import MARK
from thetahat.reading.prose.stances import stance_of
from thetahat.reading.source.tokens import spelled

_NUMBER = r"-?\d+(?:\.\d+)?"
_LIST = re.compile(rf"(?<![\d.]){_NUMBER}(?:, ?{_NUMBER}){{2,200}}(?:,? and {_NUMBER})?(?![\d.]*\d|, ?\\\\)")
_OBSERVED = re.compile(
    r"(?i)\b(?:data|sample|observations|observed?|measurements|values|readings|recorded|timings|results|trial)\b"
)
_MORE_TO_IT = re.compile(
    r"(?i)frequenc|probabilit|weight(?:s|ed)|outlier|remov|drop|log|transform|first|among|include"
)


def note_data(passage: Passage) -> None:
    """Remembers a list that is all the numbers of a sentence about observations."""
    statements, progress = passage.statements, passage.progress

    def written(mark: re.Match[str]) -> str:
        statement = statements[int(mark[1])]
        return "" if statement.relations else spelled(list(statement.texts(0)))

    text = MARK.sub(written, passage.sentence.text[:3000])
    # The cells of a table's row are a list too, unless they only number the columns.
    rows = re.sub(r"(?<=\d) [;,] (?=-?\d)", ", ", " ".join(text.split()))
    lists = [each for each in _LIST.findall(rows) if " ; " not in text or not each.startswith("1, 2, 3")]
    if len(lists) == 1 and not _MORE_TO_IT.search(text):
        progress.called_data = bool(_OBSERVED.search(text))
        earlier = progress.data and passage.scope.sentence - progress.data[1] < 3
        values = [number(each.lstrip("-")) for each in re.findall(_NUMBER, lists[0])]
        signs = [each[0] == "-" for each in re.findall(_NUMBER, lists[0])]
        signed = tuple(make("neg", each) if sign else each for each, sign in zip(values, signs, strict=True))
        progress.data = (() if earlier else signed, passage.scope.sentence)
    elif progress.data and (lists or _MORE_TO_IT.search(text) or re.search(r"\d", re.sub(r"_\S+", "", text))):
        progress.data = ((), progress.data[1])


def check_summary(passage: Passage, place: int, left: Node, relation: str) -> bool:
    """Records the first link as a claim about the list, and says so, if the engine settles it."""
    values, sentence = passage.progress.data or ((), 0)
    right = passage.tree(place, 1)
    if not values or passage.scope.sentence - sentence > 2 or right is None or right.has("name"):
        return False
    mean = make("div", make("add", *values), number(len(values)))
    body = left.args[0] if left.kind == "sum" else left
    if left.kind == "sum" and body.root and body.root.sub and not body.root.accent:
        summary = make("add", *(values if body.kind == "name" else map(squared, values)))
    elif left.kind == "name" and left.accent == "\\bar":
        summary = mean
    elif left.root == name("s"):
        squares = (squared(make("add", each, make("neg", mean))) for each in values)
        summary = make("div", make("add", *squares), number(len(values) - 1))
        summary = summary if left.kind == "pow" else Node("function", "sqrt", (summary,))
    else:
        return False
    letter = (body.root or body).letter.lower()
    hedge = stance_of(passage, place, 0).hedge or (
        "" if letter in "xy" and passage.progress.called_data else "it may be about other values"
    )
    variants = passage.examine(
        Question(summary, relation, right, passage.origin(place, 0)), Stance(hedge=hedge)
    )
    if holds(variants) or refuted(variants):
        passage.record(place, 0, variants)
    return holds(variants) or refuted(variants)
