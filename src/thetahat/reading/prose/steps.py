"""Checks the step from one equation being solved to the next."""

import re
from dataclasses import replace

from thetahat.reading.findings.alarms import Stance
from thetahat.reading.formulas.layout import IFF, IMPLIES, ROW
from thetahat.reading.formulas.nodes import INDEX_LETTERS, Node, compare, replaced
from thetahat.reading.meaning.posing import Question
from thetahat.reading.outcomes import Outcome
from thetahat.reading.prose.optima import stationary
from thetahat.reading.prose.passage import Equation, Passage, holds, refuted

_LEADS_ON = re.compile(
    r"(?i)\b(?:so|hence|thus|therefore|gives?|giving|yields?|yielding|implies|get|obtain|solv\w+"
    r"|rearrang\w+|ie|that is|or|equivalently|whence|solution|root)\b"
)
_ANOTHER = re.compile(
    r"(?i)unbiased|correct|adjust|instead|compar|another|second|other|while|whereas|if\b|unless|constrain"
    r"|boundary|invarian|pseudo|smooth|prior|penal"
)


def check_step(passage: Passage, number: int, condition: Node) -> bool:
    """Records the statement's first link as a step, and says so, if the engine settles it."""
    previous, scope, sentence = passage.progress.equation, passage.scope, passage.sentence
    slope = stationary(passage, number, condition.args[0]) if condition.text == "=" else None
    zeroed = slope is not None
    if slope and (previous is None or previous.sentence < slope.sentence):
        previous = slope
    if previous is None or scope.sentence - previous.sentence > 1:
        return False
    same = previous.sentence == scope.sentence
    joiner = (
        sentence.text[sentence.spans[previous.number][1] : sentence.spans[number][0]]
        if same
        else sentence.before(number)
    )
    joiner = joiner if joiner.strip(" ,") or not (same and passage.statements[number].display) else ROW
    arrow = IFF if IFF in joiner else IMPLIES if IMPLIES in joiner else ""
    loosely = same and joiner.strip(" ,") == "and" and condition.args[0].accent == "\\hat"
    if not (arrow or zeroed or loosely or ROW in joiner or _LEADS_ON.search(joiner)) or _ANOTHER.search(
        joiner
    ):
        return False
    hats = {
        each._replace(text=each.letter): each
        for tree in (previous.condition, condition)
        for each in tree.names()
        if each.accent == "\\hat"
    }
    before, after = (
        replaced(tree, lambda node: _plain(node, scope.parameters()))
        for tree in (previous.condition, condition)
    )
    # An optimum may lie at an end, and may go by another name than the variable.
    renamed = previous.variable and after.args[0].root not in before.names()
    at_an_end = previous.variable and (after.args[1].root or after.args[1].has("extreme"))
    at_an_end = at_an_end or (previous.variable and not after.args[1].has("name") and len(before.names()) > 1)
    if renamed and previous.variable:
        after = compare(previous.variable, "=", after.args[1])
    statement = passage.statements[number]
    latex = f"{previous.latex} \\iff {statement.latex(0, 1)}"
    question = Question(before, "\\iff", after, passage.origin(number, 0))
    unknown = _unknown(passage, before, after, alone=previous.alone and bool(arrow or ROW not in joiner))
    strict = arrow == IFF and previous.alone
    with scope.as_unknown([each for each in (unknown, *hats) if each]):
        variants = passage.examine(
            question, Stance(hedge="" if strict and condition.text != "=" else "it may be one way only")
        )
        # A root of a difference, as in (1 - q)^{1/k}, is meant only where that difference is positive.
        powers = [each for each in after.walk() if each.kind == "pow" and each.args[1].kind != "num"]
        at_an_end = at_an_end or any(
            each.args[0].kind == "add" and each.args[0].has("neg") for each in powers
        )
        solved = unknown and before.text == after.text == "=" and not (renamed or at_an_end or loosely)
        if unknown and solved and not (holds(variants) or refuted(variants)):
            root = passage.examine(replace(question, relation="root", variables=(unknown,)), Stance())
            if root[0][1].verdict is Outcome.UNREAD and previous.alone:
                # Only the first equation is linear, and its solution must solve the second.
                turned = Question(after, "root", before, question.origin, (unknown,))
                root = passage.examine(turned, Stance())
            variants = root if refuted(root) else variants
    if holds(variants) or refuted(variants) or (strict and variants[0][1].verdict is Outcome.UNDECIDED):
        passage.record(number, 0, variants, latex=latex)
        return True
    return False


def _plain(node: Node, parameters: set[str]) -> Node | None:
    """While an equation is solved, the estimate and the parameter are one unknown."""
    if node.kind != "name" or (node.accent != "\\hat" and not node.text.endswith("^*")):
        return None
    plain = node._replace(text=node.letter.removesuffix("^*"))
    return plain if plain.label in parameters or "".join(plain.sub).isdigit() else plain._replace(sub=())


def _unknown(passage: Passage, before: Node, after: Node, *, alone: bool) -> Node | None:
    """The letter solved for. Among several, a step may also use equations that stand elsewhere."""
    scope = passage.scope
    sizes = {"n", "m", "N", "e", "\\pi"} | INDEX_LETTERS | (scope.constants & scope.parameters())
    letters = [
        each
        for each in Node("pair", args=(before, after)).names()
        if not (
            each.accent
            or each.label in sizes
            or scope.model_of(each)
            or set(each.sub) & INDEX_LETTERS
            or scope.definition_of(each)
            or each.label in scope.functions
        )
    ]
    parameters = [each for each in letters if each.label in scope.parameters() or each.text[0] == "\\"]
    if after.args[0].root in letters and (alone or len(parameters) <= 1):
        return after.args[0]
    others = [each for each in letters if each not in parameters]
    size = [each for each in after.names() if each.label == "n" and not letters]
    single = [some[0] for some in (parameters, letters, others * alone, size) if len(some) == 1]
    return single[0] if single else None


def remember_equation(passage: Passage, number: int, condition: Node, latex: str, *, stepped: bool) -> None:
    previous, scope = passage.progress.equation, passage.scope
    alone = previous is None or previous.sentence != scope.sentence or previous.number == number
    alone = alone and not re.search(
        r"(?i)\b(?:equations|system|simultaneous\w*)\b", passage.sentence.before(number)
    )
    if previous and stepped:
        alone = previous.alone
    passage.progress.equation = Equation(condition, latex, scope.sentence, number, alone)
