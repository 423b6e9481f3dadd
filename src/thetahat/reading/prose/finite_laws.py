"""Laws with finitely many values, given as a list in words, as a table, or one probability at a time."""

import re
from itertools import takewhile

from thetahat.reading.findings.alarms import Stance
from thetahat.reading.formulas.families import FINITE, Spec
from thetahat.reading.formulas.nodes import DOTS, NOTHING, ONE, Node, make, name
from thetahat.reading.meaning.posing import Question
from thetahat.reading.prose.models import adopt, is_statistic
from thetahat.reading.prose.passage import Passage, holds
from thetahat.reading.prose.wording import Subject, Wording, subjects_in

_ITEM = r"§\d+|-?\d+(?:[./]\d+)?"
_ITEMS = rf"((?:(?:{_ITEM})(?![\d§])[ ,]*(?:and |or )?)+)"
_IN_WORDS = re.compile(rf"values? {_ITEMS}with (?:respective )?probabilit\w+ {_ITEMS}")
_Table = tuple[list[Subject], tuple[Node, ...], tuple[Node, ...], list[int]]


def take_finite_law(passage: Passage) -> set[str]:
    """The letters that the sentence gives such a law."""
    subjects, values, chances, numbers = (
        _listed(passage.wording) or _tabled(passage.wording) or _one_by_one(passage) or ([], (), (), [])
    )
    if not 1 < len(values) == len(chances) or {DOTS, NOTHING} & {*values, *chances} or not passage.statements:
        return set()
    if any(is_statistic(passage, each) for each in subjects):
        return set()
    # A list may be partial, and would then force its letters to make up the rest.
    total = Question(make("add", *chances), "=", ONE, passage.origin(0, -1))
    if not holds(passage.examine(total, Stance(supposed=True))):
        return set()
    spec = Spec(FINITE, ({"values": make("tuple", *values), "chances": make("tuple", *chances)},))
    for subject in subjects:
        text = adopt(passage, passage.wording.model(subject, spec), 0, report=not numbers)
        for number in numbers:
            passage.declare_all(number, "a model", text)
    return {subject.name.label for subject in subjects}


def _value(wording: Wording, word: str) -> Node:
    return (wording.tree(int(word[1:])) if word[0] == "§" else wording.value(word)) or NOTHING


def _listed(wording: Wording) -> _Table | None:
    if not (match := _IN_WORDS.search(wording.text)):
        return None

    def items(words: str) -> tuple[Node, ...]:
        trees = [_value(wording, word) for word in re.findall(_ITEM, words)]
        return tuple(each for tree in trees for each in (tree.args if tree.kind == "tuple" else (tree,)))

    subjects = wording.subjects_before(match.start()) or wording.nameless_subject()
    return subjects, items(match[1]), items(match[2]), []


def _tabled(wording: Wording) -> _Table | None:
    """A row of values under a letter, and a row of their probabilities."""
    cells = [cell.split() for cell in wording.text.split(";") if cell.strip(" -:.")]
    heads = [at for at, cell in enumerate(cells) if _heads_chances(wording, cell[0])]
    if len(heads) != 1:
        return None
    at = heads[0]
    is_item = re.compile(_ITEM).fullmatch
    above = list(takewhile(is_item, (cell[-1] for cell in reversed(cells[:at]))))[::-1]
    chances = list(takewhile(is_item, (cell[0] for cell in cells[at + 1 : at + len(above)])))
    if len(above) < 3:
        return None
    letter, *values = (_value(wording, cell) for cell in above)
    if letter.kind != "name":
        return None
    point = _point_of(_value(wording, cells[at][0])) if cells[at][0][0] == "§" else None
    subjects = _subjects(wording, point[0] if point else name(letter.text.upper()))
    return subjects, tuple(values), tuple(_value(wording, cell) for cell in chances), []


def _heads_chances(wording: Wording, cell: str) -> bool:
    head = _value(wording, cell) if re.fullmatch(r"§\d+", cell) else NOTHING
    mass = head.kind == "call" and head.args[0].text in ("p", "f", "P")
    return mass or _point_of(head) is not None or cell.lower().startswith("prob")


def _point_of(node: Node) -> tuple[Node, Node] | None:
    """The variable and the value in `P(X = 1)`."""
    event = node.args[0] if node.kind == "op" and node.text == "P" and len(node.args) == 1 else NOTHING
    return (event.args[0], event.args[1]) if event.text == "=" and event.args[0].kind == "name" else None


def _one_by_one(passage: Passage) -> _Table | None:
    """`P(X = 1) = p` and `P(X = 0) = 1 - p`, or both in one chain."""
    wording = passage.wording
    chances: dict[tuple[Node, Node], Node] = {}
    numbers = []
    for number, statement in enumerate(passage.statements[:20]):
        sides = [wording.tree(number, side) or NOTHING for side in range(len(statement.sides))]
        plain = [side for side in sides if not side.has("op")]
        if len(plain) != 1 or any(each.text != "=" for each in statement.relations):
            continue
        for side in sides:
            rest = side.args[1] if side.kind == "add" and side.args[0] == ONE else NOTHING
            other = _point_of(rest.args[0]) if rest.kind == "neg" else None
            if (point := _point_of(side) or other) and not point[1].has("name"):
                chances[point] = make("add", ONE, make("neg", plain[0])) if other else plain[0]
                numbers.append(number)
    variables = {variable for variable, _ in chances}
    known = len(variables) == 1 and passage.scope.model_of(variable := variables.pop())
    if variables or not chances or (known and not known.is_arbitrary and not known.doubt):
        return None
    values = tuple(value for _, value in chances)
    return _subjects(wording, variable), values, tuple(chances.values()), list(dict.fromkeys(numbers))


def _subjects(wording: Wording, variable: Node) -> list[Subject]:
    """The variable itself, or the sample that it has been said to stand for."""
    listed = [each for _, some in wording.mentions(0, len(wording.text)) for each in some if each.shape]
    known = wording.scope.models.get((variable.text, True))
    listed += [Subject(known.name, known.shape, known.indices)] if known and known.is_arbitrary else []
    return [each for each in listed if each.name.text == variable.text][:1] or subjects_in(variable)
