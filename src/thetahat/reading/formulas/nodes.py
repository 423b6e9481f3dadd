"""The syntax tree of a formula, and the choices that make one reading of an ambiguous one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

T = TypeVar("T")
INDEX_LETTERS = frozenset("ijkl")
BINDERS = ("sum", "prod")


class Node(NamedTuple):
    """`sub` holds a name's subscript, a condition's relations or a call's separators."""

    kind: str
    text: str = ""
    args: tuple[Node, ...] = ()
    sub: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """A name with its subscript, as a key."""
        return f"{self.text}_{''.join(self.sub)}" if self.sub else self.text

    @property
    def accent(self) -> str:
        return self.text.rpartition(" ")[0]

    @property
    def letter(self) -> str:
        return self.text.rpartition(" ")[2]

    @property
    def root(self) -> Node | None:
        """The name in `x` or `x^2`, the two forms that can be defined."""
        inner = self.args[0] if self.kind == "pow" and self.args[1] == TWO else self
        return inner if inner.kind == "name" else None

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.args)

    def has(self, *kinds: str) -> bool:
        return any(node.kind in kinds for node in self.walk())

    def names(self) -> list[Node]:
        return list(dict.fromkeys(node for node in self.walk() if node.kind == "name"))

    def mentions(self, letter: str) -> bool:
        """Whether `letter` is free here, as a name or in a subscript."""
        if self.kind == "name":
            return self.label == letter or letter in self.sub
        if self.kind in BINDERS and letter in self.sub:
            return False
        return any(part.mentions(letter) for part in self.args)


def name(text: str, *sub: str) -> Node:
    return Node("name", text, sub=sub)


def number(value: int | str) -> Node:
    return Node("num", str(value))


def make(kind: str, *args: Node) -> Node:
    return Node(kind, args=args)


def squared(node: Node) -> Node:
    return make("pow", node, TWO)


def compare(left: Node, relation: str, right: Node) -> Node:
    return Node("rel", relation, (left, right))


def replaced(node: Node, change: Callable[[Node], Node | None]) -> Node:
    return change(node) or node._replace(args=tuple(replaced(part, change) for part in node.args))


ZERO, ONE, TWO = number(0), number(1), number(2)
NOTHING, DOTS, INFINITY = Node("nothing"), Node("dots"), Node("infinity")


class Choices:
    """One reading. Whoever meets an ambiguity asks `pick`, and the same key always gets the same answer."""

    def __init__(self, fixed: dict[object, int] | None = None) -> None:
        self.fixed = fixed or {}
        self.asked: dict[object, int] = {}

    def pick(self, key: object, count: int = 2) -> int:
        if count > 1:
            self.asked[key] = count
        return min(self.fixed.get(key, 0), count - 1)


def readings(read: Callable[[Choices], T]) -> Iterator[T]:
    """What `read` gives under every combination of the choices that it asks for, the likeliest first."""
    pending: list[dict[object, int]] = [{}]
    for fixed in pending:
        choices = Choices(fixed)
        yield read(choices)
        settled = dict(fixed)
        for key, count in choices.asked.items():
            if key not in fixed:
                pending += [settled | {key: other} for other in range(1, count)]
                settled[key] = 0
