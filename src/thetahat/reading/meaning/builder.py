"""The state of one reading of one link, while its trees become SymPy expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar

from sympy import Add, Basic, Dummy, Expr, IndexedBase, Mul, Pow, S, Symbol

from thetahat.reading.formulas.nodes import Choices, Node, T
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.scope import Model, Scope, fact_key
from thetahat.reading.source.tokens import Unreadable
from thetahat.syntax.samples import Sample
from thetahat.syntax.values import is_condition

_MOST_NODES = 20_000
Handler = Callable[["Builder", Node], Any]


class Again(Exception):
    """Something was learnt about a name that has been used already, so the link is built anew."""


@dataclass(frozen=True)
class Setting:
    """How one attempt departs from the plain reading."""

    facts: frozenset[Node] = frozenset()
    # Every free letter is positive: what an author most often leaves unsaid.
    charitable: bool = False
    # Variables whose dependence is unknown get one particular joint law, which can only refute.
    witness: bool = False
    # A lower-case `x` is the observed value of `X`.
    observed: bool = False
    # An equation is being solved, so that n may be any positive number unless the formula counts with it.
    solving: bool = False
    circle: bool = False  # pi is 3.14, although the document also has it as a parameter


@dataclass
class Learnt:
    integers: set[str] = field(default_factory=set)
    random: set[str] = field(default_factory=set)
    indexed: set[str] = field(default_factory=set)
    extents: dict[str, Node] = field(default_factory=dict)
    limits: set[Node] = field(default_factory=set)  # the upper limits of sums
    joint: bool = False


class Builder:
    handlers: ClassVar[dict[str, Handler]] = {}

    def __init__(
        self,
        scope: Scope,
        choices: Choices,
        conventions: Choices,
        setting: Setting,
        learnt: Learnt,
        shared: dict[object, Any],
    ) -> None:
        """`shared` lasts as long as the document, so that one model is always one sample."""
        self.scope, self.choices, self.conventions = scope, choices, conventions
        self.setting, self.learnt, self.shared = setting, learnt, shared
        self.bound: dict[Node, Expr] = {}
        self.expanding: list[object] = []
        self.inside_query = self.count = 0
        self.symbols: dict[str, Symbol] = {}
        self.bases: dict[str, IndexedBase] = {}
        self.seen: set[str] = set()
        self.touched: dict[Node, None] = {}  # the facts that bear on the link
        self.samples: dict[Sample, Model] = {}
        self.joined: dict[Model, None] = {}  # the variables that may depend on each other
        self.implied: dict[Basic, None] = {}  # hypotheses that the notation implies
        self.doubts: dict[str, str] = {}  # why it may not be refuted, and the directive that would help
        self.law_doubts: dict[str, str] = {}  # the same, for a link that depends on a law
        self.provisos: dict[str, str] = {}  # what a proof takes for granted, and the directive
        self.spreads = False  # it holds a standard error
        self.decimals: list[str] = []

    @classmethod
    def handles(cls, *kinds: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            cls.handlers.update(dict.fromkeys(kinds, handler))
            return handler

        return register

    def build(self, node: Node) -> Any:
        self.count += 1
        if self.count > _MOST_NODES:
            raise Unreadable("with its definitions written out, it is too large")
        if node in self.bound:
            return self.bound[node]
        if (value := self.from_fact(node)) is not None:
            return value
        if node.kind not in self.handlers:
            raise Unreadable(_STRAY.get(node.kind, f"a {node.kind} is not read here"))
        return self.handlers[node.kind](self, node)

    def number(self, node: Node) -> Expr:
        value = self.build(node)
        if not isinstance(value, Expr):
            raise Unreadable("a condition stands where a number should")
        return value

    def condition(self, node: Node) -> Basic:
        value = self.build(node)
        if not is_condition(value):
            raise Unreadable("an event is named, but not written out")
        return value

    def from_fact(self, node: Node) -> Expr | None:
        if not self.scope.facts or node.kind not in ("name", "pow", "sum", "op", "call"):
            return None
        key = fact_key(node)
        fact = self.scope.facts.get(key)
        if fact is None or fact in self.expanding or any(each in self.bound for each in key.names()):
            return None
        in_a_law = any(isinstance(each, Model) for each in self.expanding)
        if in_a_law and fact.values[0].has("op"):
            return None  # a law's parameter is no function of that law
        # An observed value says nothing of the statistic as a random variable, nor an estimate of the law.
        if (in_a_law or self.inside_query) and any(map(self.scope.holds_data, (key, fact.values[0]))):
            return None
        self.touched[key] = None
        return self.expand(fact, fact.values) if key in self.setting.facts else None

    def expand(self, owner: object, values: list[Node]) -> Expr:
        self.expanding.append(owner)
        try:
            return self.number(values[self.choices.pick(owner, len(values))])
        finally:
            self.expanding.pop()

    @contextmanager
    def binding(self, values: dict[Node, Expr], *, alone: bool = False) -> Iterator[None]:
        outer = self.bound
        self.bound = ({} if alone else outer) | values
        try:
            yield
        finally:
            self.bound = outer

    def learn(self, known: set[T], label: T) -> None:
        if label not in known:
            known.add(label)
            raise Again

    def integer(self, node: Node) -> Expr:
        """A value that must be an integer. The letters in it are then integers too."""
        value = self.number(node)
        for label, symbol in self.symbols.items():
            if not symbol.is_integer and value.has(symbol):
                self.learn(self.learnt.integers, label)
        return value

    def symbol(self, node: Node) -> Symbol:
        label = node.label
        if label not in self.symbols:
            sizes = {each.label for model in self.scope.models.values() for each in model.shape}
            counts = label in sizes or label == "n"
            integer = (
                (counts and not self.setting.solving)
                or label in self.learnt.integers
                or label in self.scope.integers
            )
            positive = (
                counts or (node.letter == "\\sigma" and len(set(node.sub)) < 2) or self._is_positive(label)
            )
            flags = {"integer" if integer else "real": True} | ({"positive": True} if positive else {})
            self.symbols[label] = Symbol(shown_name(label), **flags)
        return self.symbols[label]

    def _is_positive(self, label: str) -> bool:
        limits = [each for each in self.scope.hypotheses if label in each.labels and each.firm]
        capped = all(each.leaves_sign_open(label) for each in limits)
        return any(each.makes_positive for each in limits) or (self.setting.charitable and capped)

    def base(self, letter: str) -> IndexedBase:
        if letter not in self.bases:
            flag = "positive" if letter in self.scope.positive or self.setting.charitable else "real"
            self.bases[letter] = IndexedBase(Symbol(shown_name(letter) + "_", **{flag: True}), **{flag: True})
        return self.bases[letter]

    def dummy(self, label: str, **flags: bool) -> Dummy:
        """A bound variable. The same one comes back at the same depth, so equal formulas stay equal."""
        key = ("dummy", label, len(self.bound), len(self.expanding), *flags)
        if key not in self.shared:
            self.shared[key] = Dummy(shown_name(label), **flags)
        return self.shared[key]

    def doubt(self, why: str, directive: str = "") -> None:
        if why:
            self.doubts.setdefault(why, directive)


_STRAY = {
    "tuple": "a list or a vector is not read",
    "dots": "the dots follow no plain pattern",
    "constant": "a constant is left unnamed",
    "nothing": "a limit is missing",
}


# Nothing cancels on the way in: the engine must see each division that the author wrote.
def plus(*terms: Expr) -> Expr:
    return Add(*terms, evaluate=False)


def times(*factors: Expr) -> Expr:
    return Mul(*factors, evaluate=False)


def power(base: Expr, exponent: Expr) -> Expr:
    return Pow(base, exponent, evaluate=False)


def negative(value: Expr) -> Expr:
    return -value if value.is_Number else times(S.NegativeOne, value)


def over(above: Expr, below: Expr) -> Expr:
    if above.is_Integer and below.is_Integer and below != 0:
        return above / below
    inverse = power(below, S.NegativeOne)
    return inverse if above is S.One else times(above, inverse)


def root_of(value: Expr) -> Expr:
    return power(value, S.Half)
