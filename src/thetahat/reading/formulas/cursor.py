"""The grammar's view of a side: brackets, names, numbers, lists and conditions."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Self

from thetahat.reading.formulas.nodes import Choices, Node, compare, make, name, number, squared
from thetahat.reading.formulas.spelling import CLOSERS, LETTERS, OPENERS, RELATIONS
from thetahat.reading.source.tokens import Unreadable

Texts = tuple[str, ...]
ACCENTS = {"\\hat", "\\tilde", "\\bar", "\\check"}
_CONJUNCTIONS = {",": "and", '"and': "and", "\\cap": "and", "\\land": "and", '"or': "or", "\\cup": "or"}


def is_letter(text: str) -> bool:
    return (len(text) == 1 and text.isalpha()) or text in LETTERS


def shown(text: str) -> str:
    return text.lstrip('@"') if text else "the end"


def split(texts: Texts, marks: set[str] | dict[str, str]) -> tuple[list[Texts], list[str]]:
    """The parts between the marks that stand outside all brackets, and those marks."""
    parts: list[list[str]] = [[]]
    found, depth = [], 0
    for text in texts:
        if depth == 0 and text in marks:
            parts.append([])
            found.append(text)
        else:
            depth += (text in OPENERS) - (text in CLOSERS)
            parts[-1].append(text)
    return [tuple(part) for part in parts], found


def with_conditional_bar(texts: Texts) -> Texts:
    """Of an odd number of bars, one means "given": the one with an even number on each side."""
    parts, bars = split(texts, {"|"})
    if len(bars) % 2 == 0 or any(part[:1] in (("_",), ("^",)) for part in parts[-1:]):
        return texts
    for place in range(0, len(bars), 2):
        before = parts[place]
        if (before or place) and not (before and before[-1] in RELATIONS | {"+", "-"}):
            bars[place] = "\\mid"
            return tuple(
                text for part, bar in zip(parts, [*bars, None], strict=True) for text in (*part, bar) if text
            )
    return texts


class Cursor:
    """`role` says whether a label is known as a "function" or a "number", or not at all."""

    def __init__(
        self, texts: Texts, choices: Choices, role: Callable[[Node], str], bound: Texts = ()
    ) -> None:
        self.texts, self.choices, self.role, self.bound = texts, choices, role, bound
        self.at = 0

    def expression(self) -> Node:
        raise NotImplementedError

    def peek(self, ahead: int = 0) -> str:
        return self.texts[self.at + ahead] if self.at + ahead < len(self.texts) else ""

    def take(self, *wanted: str) -> str:
        text = self.peek()
        if wanted and text not in wanted:
            return ""
        self.at += 1
        return text

    def inner(self, texts: Texts) -> Self:
        return type(self)(texts, self.choices, self.role, self.bound)

    def whole(self, texts: Texts) -> Node:
        """An expression that takes up all of `texts`."""
        inner = self.inner(texts)
        node = inner.expression()
        if inner.peek():
            raise Unreadable(f"unexpected {shown(inner.peek())}")
        return node

    def bracketed(self) -> tuple[str, Texts]:
        """The two brackets at the cursor, and what stands between them."""
        start, depth = self.at, 0
        while text := self.take():
            depth += (text in OPENERS) - (text in CLOSERS)
            if depth == 0:
                return self.texts[start] + text, self.texts[start + 1 : self.at - 1]
        raise Unreadable(f"the bracket {self.texts[start]} is never closed")

    def argument(self) -> Texts:
        """What TeX takes as one argument."""
        if self.peek() == "{":
            return self.bracketed()[1]
        start, text = self.at, self.take()
        if not text or text in CLOSERS or text in OPENERS:
            raise Unreadable(f"an argument is missing before {shown(text)}")
        for _ in range(2 if text in ("\\frac", "\\binom") else text in ACCENTS or text == "\\sqrt"):
            self.argument()
        return self.texts[start : self.at]

    def scripts(self) -> tuple[Texts, Texts]:
        found: dict[str, Texts] = {}
        while self.peek() in ("_", "^") and self.peek() not in found:
            mark = self.take()
            found[mark] = self.argument()
        return found.get("_", ()), found.get("^", ())

    def numeral(self) -> Node:
        digits = ""
        while self.peek().isdigit() or (self.peek() == "." and self.peek(1).isdigit()):
            digits += self.take()
        if not re.fullmatch(r"[0-9]{0,300}\.?[0-9]{1,300}", digits):
            raise Unreadable(f"{digits[:20]} is no number")
        if self.take("\\%"):
            whole, _, part = digits.partition(".")
            whole = whole.zfill(3)
            digits = f"{int(whole[:-2])}.{whole[-2:]}{part}"
        return number(digits)

    def accented(self) -> Node:
        """A name under an accent. A bar over anything else is its sample mean."""
        accent, inside = self.take(), self.argument()
        node = name(inside[0]) if len(inside) == 1 and inside[0][0] == "@" else self.whole(inside)
        root = node.root
        if accent == "\\bar" and (root is None or root != node):
            return make("mean", node)
        if root is None:
            raise Unreadable(f"{accent} stands over more than a name")
        root = root._replace(text=f"{accent} {root.text}")
        return root if node.kind == "name" else squared(root)

    def decorated(self, node: Node) -> tuple[Node, int, Texts]:
        """A name with its subscript and marks; then its primes and its exponent."""
        primes, exponent = 0, ()  # type: tuple[int, Texts]
        while self.peek() in ("_", "^", "'"):
            mark = self.take()
            script = ("'",) if mark == "'" else self.argument()
            if mark == "_" and not node.sub:
                node = node._replace(sub=tuple(t.lstrip('@"') for t in script if t not in ("{", "}")))
            elif mark == "_" or exponent:
                raise Unreadable(f"{mark} is used twice on {shown(node.text)}")
            elif set(script) == {"'"}:
                primes += len(script)
            elif (
                node.text in ("x", "y", "X", "Y")
                and not node.sub
                and script[::2] == ("(", ")")
                and script[1] in "ij1nmN"
            ):
                node = node._replace(sub=script[1:2])  # the draws are numbered above, as in machine learning
            elif _is_mark(script) or (
                node.accent and len(script) > 1 and all(len(t) == 1 and t.isupper() for t in script)
            ):
                node = node._replace(text=f"{node.text}^{''.join(script).replace('@', '')}")
            else:
                exponent = script
        return node, primes, exponent

    def listed(self, texts: Texts) -> tuple[tuple[Node, ...], Texts]:
        """The items of a list, and the separators between them."""
        parts, marks = split(with_conditional_bar(texts), {",", ";", "\\mid"})
        return tuple(self.condition(part) for part in parts), tuple(marks)

    def condition(self, texts: Texts) -> Node:
        """An expression, or relations joined by "and" or "or"."""
        parts, marks = split(texts, _CONJUNCTIONS)
        if marks:
            kinds = {_CONJUNCTIONS[mark] for mark in marks}
            nodes = tuple(self.condition(part) for part in parts)
            if len(kinds) > 1 or any(node.kind not in ("rel", "and", "or") for node in nodes):
                raise Unreadable("a list stands where one condition should")
            return make(kinds.pop(), *nodes)
        parts, marks = split(texts, RELATIONS)
        sides = [self.whole(part) for part in parts]
        links = [compare(sides[place], mark, sides[place + 1]) for place, mark in enumerate(marks)]
        return make("and", *links) if len(links) > 1 else (links or sides)[0]


def _is_mark(script: Texts) -> bool:
    """Whether a superscript belongs to the name, as in `\\theta^*` or `\\theta^{(t)}`."""
    if script in (("T",), ("\\top",), ("@T",), ("\\intercal",)):
        raise Unreadable("matrices and vectors are not read")
    if len(script) == 1 and (script[0] in ("*", "+", "-", "\\circ", "\\dagger") or script[0][0] in '@"'):
        return True
    return len(script) == 3 and script[0] == "(" and script[2] == ")"
