"""Takes conditions such as `0 < p < 1`, `n \\ge 2` and `x = 0, 1, \\dots` into scope."""

import re

from thetahat.reading.formulas.nodes import DOTS, INDEX_LETTERS, ZERO, Node, compare
from thetahat.reading.formulas.spelling import ORDERS
from thetahat.reading.meaning.arithmetic import is_run, membership
from thetahat.reading.meaning.scope import Hypothesis
from thetahat.reading.prose import cues
from thetahat.reading.prose.passage import Passage
from thetahat.reading.source.tokens import Unreadable

_COMPUTED = ("op", "call", "derivative", "integral", "sum", "prod", "lim")


def is_condition(passage: Passage, number: int) -> bool:
    """Whether a statement restricts its letters, where another might assert something of them."""
    statement = passage.statements[number]
    relations = {relation.text for relation in statement.relations}
    if statement.order == "claim" or not relations:
        return False
    trees = [passage.wording.tree(number, side) for side in range(len(statement.sides))]
    if relations == {"="}:
        return (
            trees[-1] is not None
            and trees[-1].kind == "tuple"
            and DOTS in trees[-1].args
            and not trees[-1].args[0].sub
        )
    if relations == {"\\to"}:
        return (
            trees[0] is not None
            and trees[0].kind == "name"
            and (
                trees[0].label in ("n", "m", "N")
                or bool(re.search(r"\bas\s*$", passage.sentence.between(number)))
            )
        )
    if not relations <= ORDERS | {"\\in", "\\notin", "\\subset", "\\subseteq", "\\perp", "\\gg", "\\ll"}:
        return False
    if not relations <= ORDERS or passage.verb or (trees[-1] is not None and trees[-1].kind == "infinity"):
        return True
    before = passage.sentence.before(number)
    if re.search(r"[⇔]\s*$", before) or re.match(r"\s*⇔", passage.sentence.after(number)):
        return False
    if any(tree and tree.has(*_COMPUTED) for tree in trees):
        return bool(
            re.search(r"(?i)\b(?:suppos\w+|assum\w+|provided|if|when|such that)(?: that)?\s*$", before)
        )
    if not any(tree and tree.has("name") for tree in trees):
        return False
    simple = any(tree and (tree.root or tree.kind in ("tuple", "abs")) for tree in trees)
    return simple or bool(
        cues.SUPPOSES.search(cues.clause(before)) or cues.QUALIFIES.search(passage.sentence.between(number))
    )


def take_condition(passage: Passage, number: int) -> None:
    statement, scope, sentence = passage.statements[number], passage.scope, passage.sentence
    words = cues.clause(sentence.before(number))
    # "Suppose" lasts, and so does what comes with a model. "For" and "if" end with the sentence.
    near = re.findall(
        r"(?i)\b(?:for|if|when|whenever|since|because|as|on|at)\b|" + cues.ASSUMES.pattern, words
    )
    modelling = any(model.sentence == scope.sentence for model in scope.models.values())
    lasting = bool(
        passage.verb or (near and cues.ASSUMES.fullmatch(near[-1]) and not re.search(r"(?i)\bif\b", words))
    )
    trees = [passage.wording.tree(number, side) for side in range(len(statement.sides))]
    derived = (
        not near and bool(cues.CONSEQUENCE.search(sentence.before(number))) and not re.search(r",\s*$", words)
    )
    lasting = lasting or (not near and not derived and _describes_a_letter(passage, number, trees))
    # A new case takes the place of the one before: "for x < 0 ..., and for x > 0 ...".
    letters = {each.label for tree in trees if tree for each in tree.names()}
    adjacent = number - 1 in passage.done and not cues.QUALIFIES.search(sentence.between(number))
    scope.hypotheses = [
        each
        for each in scope.hypotheses
        if each.lasting or not each.labels <= letters or (adjacent and each.firm)
    ]
    for link, relation in enumerate(statement.relations):
        left, right = trees[link : link + 2]
        if relation.text == "\\to":
            passage.declare(number, link, "the variable of a limit")
            continue
        labels = frozenset(each.label for tree in (left, right) if tree for each in tree.names())
        on_parameters = modelling and labels <= scope.parameters()
        conditions = _conditions(passage, left, relation.text, right)
        for condition in conditions:
            if condition:
                labels = frozenset(each.label for each in condition.names())
            if labels:
                scope.assume(
                    Hypothesis(condition, labels, scope.sentence, lasting or on_parameters, not derived)
                )
        passage.done.add(number)
        what = "a hypothesis" if lasting or on_parameters else "a hypothesis for this sentence"
        passage.declare(number, link, what, ", ".join(filter(None, map(passage.understood, conditions))))


def _describes_a_letter(passage: Passage, number: int, trees: list[Node | None]) -> bool:
    """A range that comes with the letter's noun, as in "a known threshold c > 0"."""
    letters = [tree for tree in trees if tree is None or tree.has("name")]
    noun = re.search(r"(?i)\b(?:an?|the|some|its)(?: [a-z-]+){1,3}\s*$", passage.sentence.between(number))
    return bool(noun and len(letters) == 1 and letters[0] and letters[0].root) and not (
        cues.IDENTITY.search(passage.sentence.between(number))
        or re.search(r"\bcase\b", noun[0] if noun else "")
    )


def _conditions(passage: Passage, left: Node | None, relation: str, right: Node | None) -> list[Node | None]:
    """The plain conditions that a link amounts to. None stands for one that was not read."""
    scope = passage.scope
    if relation == "\\perp":
        for model in scope.models.values():
            model.independent = True
        scope.topics.add("independence between")
        return []
    if left is None or right is None or relation not in ORDERS | {"\\in", "="}:
        return [None]
    if "infinity" in (left.kind, right.kind, *(each.kind for each in left.args[:1] if left.kind == "neg")):
        return []
    conditions: list[Node | None] = []
    for each in left.args if left.kind == "tuple" else (left,):
        if each == DOTS:
            continue
        if relation in ORDERS:
            others = right.args if right.kind == "tuple" else (right,)
            indexed = (
                each.kind == "name" and each.sub and (DOTS in left.args or set(each.sub) <= INDEX_LETTERS)
            )
            if indexed and right == ZERO and relation == ">":
                scope.positive.add(each.text)
            else:
                conditions += [compare(each, relation, other) for other in others]
            continue
        if each.kind == "name" and (is_run(right) or right.text[:1] in ("N", "Z")):
            if each.label in ("i", "j") and is_run(right) and right.args[0].text == "1":
                continue  # the range of an index
            scope.integers.add(each.label)
        try:
            condition = membership(each, right)
            parts = condition.args if condition.kind == "and" else (condition,)
            conditions += [part for part in parts if not part.has("infinity")]
        except Unreadable:
            conditions += (
                [] if right.text in ("\\Theta", "\\Omega") or right.text.startswith("@cal") else [None]
            )
    return conditions
