"""What "the best value is c = ..." says of the formula or the derivative just before it."""

import re

from thetahat.reading.formulas.nodes import ZERO, Node, compare, make, name
from thetahat.reading.prose import cues
from thetahat.reading.prose.passage import Equation, Passage

_TO_ZERO = re.compile(r"(?i)\b(?:to (?:zero|0)|vanish\w*|is zero|equals? zero|root)\b")
_AT_AN_END = re.compile(r"(?i)boundar|end ?point|constrain|subject to|unbiased|creasing|monoton|integer")
_ERRORS = re.compile(r"(?i)\b(?:mse|squared?|risk|errors?|loss)\b")


def note_formula(passage: Passage, number: int, subject: Node, last: Node) -> None:
    """Remembers a derivative that has been worked out, or a quantity that may be optimised."""
    statement, progress, now = passage.statements[number], passage.progress, passage.scope.sentence
    end = len(statement.relations)
    latex = statement.latex(end, end)
    primed = subject.kind == "call" and subject.text == "1" and len(subject.args) > 1
    if primed or (subject.kind == "derivative" and len(subject.args) == 2):
        alone = progress.slope is None or now - progress.slope.sentence > 1
        zero = compare(last, "=", ZERO)
        progress.slope = Equation(zero, f"{latex} = 0", now, number, alone, subject.args[1])
    elif last.has("name") and subject.kind in ("op", "call"):
        squared_error = subject.text == "E" and subject.args[0].kind == "pow"
        wanted = (
            squared_error or subject.text in ("MSE", "Var") or (subject.kind == "call" and not subject.text)
        )
        progress.objective = (subject, last, latex, now, number) if wanted else None


def stationary(passage: Passage, number: int, left: Node) -> Equation | None:
    """The equation that the prose says a statement solves, when it does not write that equation."""
    progress, words, root = passage.progress, passage.sentence.between(number), left.root
    if root is None:
        return None
    best = cues.OPTIMUM.search(words) and not _AT_AN_END.search(passage.sentence.around(number))
    slope = progress.slope
    if (
        slope
        and slope.variable
        and not slope.alone
        and (slope.variable.root or slope.variable).text != root.letter
    ):
        return None  # one of several derivatives, and not the last
    if slope and passage.scope.sentence - slope.sentence <= 1 and (best or _TO_ZERO.search(words)):
        return slope
    if not (best and progress.objective):
        return None
    subject, formula, latex, sentence, place = progress.objective
    letter = name(root.letter.removesuffix("^*"))
    if letter not in formula.names() or (subject.text == "Var" and _ERRORS.search(words)):
        return None
    zero = compare(make("derivative", formula, letter), "=", ZERO)
    return Equation(
        zero, rf"\frac{{d}}{{d {letter.text}}}\left({latex}\right) = 0", sentence, place, True, letter
    )
