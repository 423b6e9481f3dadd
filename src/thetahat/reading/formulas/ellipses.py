"""Reads `X_1 + \\dots + X_n` and `1 \\cdot 2 \\cdots n` as sums and products."""

from thetahat.reading.formulas.nodes import DOTS, ONE, Node, compare, make, name, number, replaced
from thetahat.reading.source.tokens import Unreadable

_INDEX = "ι"


def without_dots(node: Node) -> Node:
    """`node` is a sum of terms or a product of factors."""
    if DOTS not in node.args:
        return node
    place = node.args.index(DOTS)
    before, after = list(node.args[:place]), list(node.args[place + 1 :])
    if not before or not after or DOTS in after:
        raise Unreadable("the dots need a term on each side")
    pattern, values = _common_pattern(before[-1], after[0])
    if not values[0].text.isdigit():
        raise Unreadable("the terms around the dots follow no plain pattern")
    first = int(values[0].text)
    before.pop()
    counted = False
    while before and first > 0 and before[-1] == _at(pattern, number(first - 1)):
        before.pop()
        first, counted = first - 1, True
    # Without a subscript, only a run such as 1 + 2 shows the step.
    if (not counted and (before or not any(_INDEX in each.sub for each in pattern.names()))) and (
        before or first > 1 or (pattern == name(_INDEX) and values[1].kind not in ("name", "num"))
    ):
        raise Unreadable("the terms around the dots follow no plain pattern")
    start = compare(name(_INDEX), "=", number(first) if first != 1 else ONE)
    whole = Node("sum" if node.kind == "add" else "prod", "", (pattern, start, values[1]), (_INDEX,))
    return make(node.kind, *before, whole, *after[1:]) if before or after[1:] else whole


def _common_pattern(first: Node, last: Node) -> tuple[Node, tuple[Node, Node]]:
    pairs: set[tuple[Node, Node]] = set()

    def merged(one: Node, other: Node) -> Node:
        if one == other:
            return one
        if one.kind == other.kind == "name" and one.text == other.text and one.sub and len(other.sub) == 1:
            end = other.sub[0]
            pairs.add((number("".join(one.sub)), number(end) if end.isdigit() else name(end)))
            return name(one.text, _INDEX)
        if one.args and (one.kind, one.text, len(one.args)) == (other.kind, other.text, len(other.args)):
            return one._replace(args=tuple(map(merged, one.args, other.args)))
        pairs.add((one, other))
        return name(_INDEX)

    pattern = merged(first, last)
    if len(pairs) != 1:
        raise Unreadable("the terms around the dots follow no plain pattern")
    return pattern, pairs.pop()


def _at(pattern: Node, value: Node) -> Node:
    def change(node: Node) -> Node | None:
        if node == name(_INDEX):
            return value
        return name(node.text, *value.text) if node.kind == "name" and node.sub == (_INDEX,) else None

    return replaced(pattern, change)
