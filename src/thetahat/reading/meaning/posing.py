"""Turns one reading of one link into the claims that the engine judges."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import sympy
from sympy import Basic, Derivative, Expr, Ge, Limit, Lt, S, Symbol

from thetahat.checking.results import Claim
from thetahat.errors import InputError
from thetahat.reading.formulas.cursor import Texts, split
from thetahat.reading.formulas.families import Spec
from thetahat.reading.formulas.grammar import parse
from thetahat.reading.formulas.nodes import (
    INDEX_LETTERS,
    INFINITY,
    NOTHING,
    ZERO,
    Choices,
    Node,
    T,
    make,
    name,
)
from thetahat.reading.formulas.spelling import ORDERS
from thetahat.reading.meaning import arithmetic  # noqa: F401
from thetahat.reading.meaning.builder import Again, Builder, Learnt, Setting, over, root_of
from thetahat.reading.meaning.joint import declared_moments
from thetahat.reading.meaning.queries import note_dependence
from thetahat.reading.meaning.samples import law_of, sample_of
from thetahat.reading.meaning.scope import FAVOURED, Scope
from thetahat.reading.source.tokens import Unreadable
from thetahat.syntax.links import Link, Origin, Relation
from thetahat.syntax.queries import AsymptoticVar, Query
from thetahat.syntax.samples import OrderStatistic, samples_in

_PLAIN = Setting()
_RELATIONS = {"=": "=", "\\ne": "!=", "<": "<", ">": ">", "\\le": "<=", "\\ge": ">=", "\\iff": "<=>"}


@dataclass(frozen=True)
class Question:
    """A link to check. A side is its tokens or, where the reader supplies it, a tree.

    Beyond the usual relations, `=c` is equality up to added terms free of `variables`, and `root` says that
    the solution of the equation on the right solves the one on the left.
    """

    left: Texts | Node
    relation: str
    right: Texts | Node | Spec
    origin: Origin
    variables: tuple[Node, ...] = ()
    point: Node = INFINITY  # where the variable of a limit goes
    observed: bool = False
    # Confirming a refutation: sizes are not tiny, indices differ, and every hypothesis in sight holds.
    generous: bool = False
    descending: bool = False  # of two indices in no stated order, the later letter is the smaller
    # The bounds that earlier sentences put on its letters still hold.
    recalling: bool = False

    @property
    def is_between_equations(self) -> bool:
        return all(
            isinstance(side, Node) and side.kind == "rel" and side.text == "="
            for side in (self.left, self.right)
        )


@dataclass
class Posed:
    claims: list[Claim]
    left: Basic
    right: Any
    builder: Builder
    trees: tuple[Node, Node]
    touched: list[Node] = field(default_factory=list)


class Poser:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.shared: dict[object, Any] = {}

    def pose(self, question: Question, setting: Setting, choices: Choices, conventions: Choices) -> Posed:
        trees = [
            side
            if isinstance(side, Node)
            else NOTHING
            if isinstance(side, Spec)
            else parse(side, choices, self.scope.role)
            for side in (question.left, question.right)
        ]
        return self.built(
            lambda builder: _posed(builder, question, trees[0], trees[1]), setting, choices, conventions
        )

    def built(
        self,
        build: Callable[[Builder], T],
        setting: Setting = _PLAIN,
        choices: Choices | None = None,
        conventions: Choices | None = None,
    ) -> T:
        """Starts again whenever something is learnt about a name. Raises `Unreadable` for any fault."""
        learnt = Learnt()
        for _ in range(60):
            try:
                return build(
                    Builder(
                        self.scope,
                        choices or Choices(),
                        conventions or Choices(),
                        setting,
                        learnt,
                        self.shared,
                    )
                )
            except Again:
                continue
            except RecursionError:
                raise Unreadable("it nests too deep") from None
            except InputError as error:
                raise Unreadable(str(error)) from None
            except (TypeError, ValueError, NotImplementedError, ArithmeticError) as error:
                raise Unreadable(f"it has no meaning as mathematics ({error})") from None
        raise Unreadable("it has too many names")


def _posed(builder: Builder, question: Question, first: Node, second: Node) -> Posed:
    left, right, pairs = _links(builder, question, first, second)
    touched = list(builder.touched)
    if (
        isinstance(question.right, Spec)
        or question.relation in ("\\to", *ORDERS)
        or left.has(Query)
        or right.has(Query)
    ):
        builder.doubts |= builder.law_doubts
    if builder.spreads and (not second.has("name") or builder.scope.holds_data(second)):
        builder.doubt("a standard error may be an estimate of it", "claim")
    for_a_size = (
        builder.setting.solving and not builder.samples and "n" in builder.symbols and _solves_for_n(second)
    )
    samples = () if for_a_size else _restricting_samples(builder)
    hypotheses = _hypotheses(builder, question, left)
    claims = [
        Claim(subject, Link(relation, value, origin=question.origin, variable=variable), hypotheses, samples)
        for subject, relation, value, variable in pairs
    ]
    return Posed(claims, left, right, builder, (first, second), touched)


def _solves_for_n(equation: Node) -> bool:
    return equation.args[0].names() == [name("n")]


def _links(builder: Builder, question: Question, first: Node, second: Node) -> tuple[Basic, Any, list[tuple]]:
    relation = question.relation
    if isinstance(question.right, Spec):
        return _law_links(builder, question, question.right, first)
    if relation == "\\iff":
        before, after = builder.condition(first), builder.condition(second)
        return before, after, [(before, Relation.IFF, after, None)]
    if relation in ("root", "no root"):
        return _root_links(builder, question, first, second)
    if first.kind == "integral" and first.args[2:] == (NOTHING, NOTHING) and relation == "=":
        first, second = first.args[0], make("derivative", without_constant(second), first.args[1])
    if relation == "=c":
        first, second = without_constant(first), without_constant(second)
    left, right = builder.number(first), builder.number(second)
    if relation in ("=c", "\\propto"):
        roots = [builder.number(each.root or each) for each in question.variables]
        roots = [each for each in roots if each.is_Symbol and (left.has(each) or right.has(each))]
        if not roots:
            raise Unreadable("it is not said what the constant is free of")
        if relation == "=c":
            return left, right, [(left, Relation.EQUALS, right, each) for each in roots]
        slopes = [Derivative(over(left, right), each, evaluate=False) for each in roots]
        return left, right, [(slope, Relation.EQUALS, S.Zero, None) for slope in slopes]
    if relation == "\\approx":
        if not (printed := printed_decimal(second)):
            raise Unreadable("an approximation is checked only against a printed decimal")
        digits, unit = printed
        subject = left if unit is None else over(left, builder.number(unit))
        return left, right, [(subject, Relation.ROUNDS_TO, digits, None)]
    if relation == "\\to":
        size = _growing(builder, question, left)
        if question.point != INFINITY or not size.is_integer:
            return (
                left,
                right,
                [(Limit(left, size, builder.number(question.point)), Relation.EQUALS, right, None)],
            )
        return left, right, [(left, Relation.TENDS_TO, right, size)]
    return left, right, [(left, Relation(_RELATIONS[relation]), right, None)]


def _growing(builder: Builder, question: Question, left: Expr) -> Symbol:
    sizes = [size for sample in samples_in(left) for size in sample.shape[:1] if size.is_Symbol]
    size = (
        builder.number(question.variables[0])
        if question.variables
        else (sizes or [builder.symbol(name("n"))])[0]
    )
    if not size.is_Symbol or not (left.has(size) or size in sizes):
        raise Unreadable("it is not said how the left side depends on the variable of the limit")
    if any(label.endswith(f"_{size}") for label in builder.symbols):
        raise Unreadable("it is not said how a term depends on its subscript")
    if any(model.is_arbitrary and not model.shape for model in builder.samples.values()):
        raise Unreadable("it is not said how a random term depends on the sample size")
    return size


def _law_links(
    builder: Builder, question: Question, spec: Spec, first: Node
) -> tuple[Basic, Any, list[tuple]]:
    builder.inside_query += 1
    left = builder.number(first)
    builder.inside_query -= 1
    if not samples_in(left):
        raise Unreadable("nothing on the left is known to be random")
    note_dependence(builder, [left], measured=False)
    option = _claimed_option(builder, spec)
    law = law_of(builder, spec, option)
    if question.relation == "\\sim":
        return left, law, [(left, Relation.HAS_LAW, law, None)]
    size = _growing(builder, question, left)
    if spec.family.name != "Normal" or option["mean"] != ZERO or size in law.free_symbols:
        raise Unreadable("of limits in law, only those to a centred normal law are read")
    scaled = over(left, root_of(size))
    variance = law.arguments["var"] if "var" in option else law.arguments["sd"] ** 2
    links = [
        (AsymptoticVar(scaled, size), Relation.EQUALS, variance, None),
        (scaled, Relation.TENDS_TO, S.Zero, size),
    ]
    return left, law, links


def _claimed_option(builder: Builder, spec: Spec) -> dict[str, Node]:
    """The second argument of a normal law is a variance, unless the document as a whole says otherwise."""
    if "var" not in spec.options[0]:
        return spec.options[builder.choices.pick("convention of the law", len(spec.options))]
    count = 1 if builder.scope.writes_variances else len(spec.options)
    return spec.options[builder.conventions.pick(("normal law", FAVOURED), count)]


def _root_links(
    builder: Builder, question: Question, first: Node, second: Node
) -> tuple[Basic, Any, list[tuple]]:
    before, after = builder.condition(first), builder.condition(second)
    unknown = builder.number(question.variables[0])
    square = unknown.is_Pow and unknown.base.is_Symbol
    symbol = unknown.base if square else unknown
    if (
        not symbol.is_Symbol
        or (before.has(Query) and not before.has(Derivative))
        or after.has(Query, Derivative)
    ):
        raise Unreadable("the unknown of the equation is not clear")
    # SymPy solves the second equation, which is linear. The engine judges the first one at that solution.
    if after.lhs == unknown and not after.rhs.has(symbol):
        root = after.rhs
    else:
        stand_in = sympy.Dummy(positive=True)
        gap = (after.lhs - after.rhs).xreplace({symbol: sympy.sqrt(stand_in) if square else stand_in})
        if sympy.count_ops(gap) > 80 or any(
            not p.exp.is_Integer or abs(p.exp) > 6 for p in gap.atoms(sympy.Pow) if p.has(stand_in)
        ):
            raise Unreadable("the equation is not linear")
        line = sympy.fraction(sympy.together(gap))[0].as_poly(stand_in)
        if line is None or line.degree() != 1:
            raise Unreadable("the equation is not linear")
        root = over(-line.nth(0), line.nth(1))
    value = root_of(root) if square else root
    left, right = (sympy.Subs(side, symbol, value) if side.has(symbol) else side for side in before.args)
    return (
        before,
        after,
        [(left, Relation.EQUALS if question.relation == "root" else Relation.DIFFERS_FROM, right, None)],
    )


def interval_ends(question: Question) -> list[Question]:
    """A link between intervals, `m \\pm e` or `(a, b)`, as one link for each end."""

    def ends(side: Texts) -> list[Texts]:
        if side.count("\\pm") == 1 and side[0] != "\\pm":
            return [tuple(sign if text == "\\pm" else text for text in side) for sign in "-+"]
        enclosed = (
            side[:1] in (("(",), ("[",))
            and side[-1] in (")", "]")
            and not split(side, {"+", "-", "\\cdot"})[1]
        )
        parts = split(side[1:-1], {","})[0] if enclosed else []
        return parts if len(parts) == 2 else []

    if isinstance(question.left, Node) or isinstance(question.right, Node | Spec):
        return []
    pairs = list(zip(ends(question.left), ends(question.right), strict=False))
    return [replace(question, left=left, right=right) for left, right in pairs]


def without_constant(node: Node) -> Node:
    """A side without its `+ const` or `+ C`."""
    if node.kind != "add":
        return node
    kept = [term for term in node.args if not is_constant(term.args[0] if term.kind == "neg" else term)]
    return make("add", *kept) if len(kept) > 1 else kept[0] if kept else node


def is_constant(node: Node) -> bool:
    return node.kind == "constant" or (node.kind == "name" and node.text in ("C", "c", "K", "C'"))


def printed_decimal(node: Node) -> tuple[str, Node | None] | None:
    """The digits of a side such as `-0.31` or `0.97 \\sigma`, and the factor after them."""
    sign, node = ("-", node.args[0]) if node.kind == "neg" else ("", node)
    if node.kind == "num":
        return sign + node.text, None
    if node.kind in ("mul", "div") and node.args[0].kind == "num" and "." in node.args[0].text:
        rest = (
            make("mul", *node.args[1:]) if node.kind == "mul" else make("div", Node("num", "1"), node.args[1])
        )
        ten = rest.args[0].kind == "pow" and rest.args[0].args[0].text == "10" and len(rest.args) == 1
        if ten or (rest.has("name") and not any("." in each.text for each in rest.walk())):
            return sign + node.args[0].text, rest
    return None


def _restricting_samples(builder: Builder) -> tuple:
    """A law restricts its parameters in lines that no longer mention the sample."""
    samples, doubts = list(builder.samples), dict(builder.doubts)
    for model in list(builder.scope.models.values()):
        if model not in builder.samples.values() and any(
            each.label in builder.symbols for each in model.parameters()
        ):
            try:
                samples.append(sample_of(builder, model, quietly=True))
            except (Unreadable, InputError):
                continue
    builder.doubts = doubts
    return tuple(samples)


def _hypotheses(builder: Builder, question: Question, left: Basic) -> tuple[Basic, ...]:
    found: dict[Basic, None] = {}
    seen = builder.seen | {each.label for model in builder.samples.values() for each in model.shape}
    in_force = [
        each
        for each in builder.scope.hypotheses
        if each.firm or question.generous or (question.recalling and each.is_bound)
    ]
    # In `0 < s < t`, the bound on s bears on t too.
    orders = [each.labels for each in in_force if each.condition and each.condition.text in ORDERS]
    near = seen.union(*(labels for labels in orders if labels & seen))
    for hypothesis in in_force:
        if not (hypothesis.labels & seen or (hypothesis.labels <= near and hypothesis.labels in orders)):
            continue
        state = dict(builder.doubts), dict(builder.provisos), dict(builder.samples)
        try:
            if hypothesis.condition is None:
                raise Unreadable("")
            condition = builder.condition(hypothesis.condition)
            random = bool(samples_in(condition)) or condition.has(sympy.Indexed)
            # A hypothesis on the data, or on arbitrary moments, bears only on links that hold all of it.
            if not random or hypothesis.labels <= seen:
                found[condition] = None
            builder.doubts, builder.provisos, builder.samples = state
            if condition.has(Query) and not hypothesis.labels <= seen:
                builder.doubt("a hypothesis on moments is in force", "claim")
        except (Unreadable, InputError):
            builder.doubts, builder.provisos, builder.samples = state
            builder.doubt("a hypothesis on its letters was not read", "assume ...")
    found |= builder.implied | dict.fromkeys(declared_moments(builder))
    if builder.setting.charitable:
        chances = [builder.symbols[each] for each in ("p", "q", "\\pi", "\\rho") if each in builder.symbols]
        for below_one in (Lt(each, 1, evaluate=False) for each in chances if not each.is_integer):
            found[below_one], builder.provisos[str(below_one)] = None, ""
    if question.generous:
        found |= dict.fromkeys(_unsaid(builder, question, left))
    return tuple(each for each in found if each is not S.true)


def unordered_indices(builder: Builder, left: Basic) -> list[tuple[Symbol, Symbol]]:
    """The pairs of free indices that no hypothesis puts in order."""
    orders = [
        each.labels for each in builder.scope.hypotheses if each.condition and each.condition.text in ORDERS
    ]
    ranks = {each.rank for each in left.atoms(OrderStatistic) if each.rank not in each.sample.shape}
    labels = sorted(
        (
            label
            for label, symbol in builder.symbols.items()
            if symbol in ranks or (label in INDEX_LETTERS and symbol.is_integer)
        ),
        key=lambda label: label.replace("\\ell", "l"),
    )
    return [
        (builder.symbols[one], builder.symbols[other])
        for one, other in combinations(labels, 2)
        if not any({one, other} <= each for each in orders)
    ]


def _unsaid(builder: Builder, question: Question, left: Basic) -> list[Basic]:
    symbols = builder.symbols
    # `\ne` asks whether any size at all would do, and the prose may have said "two".
    least = 2 if question.relation == "\\ne" else 3
    firm = {
        label
        for each in builder.scope.hypotheses
        for label in each.labels
        if each.condition and each.condition.text in ("<", "\\le", "=")
    }
    sizes = [
        symbol
        for label, symbol in symbols.items()
        if symbol.is_integer and label in ("n", "m", "N") and label not in firm
    ]
    return [
        *(Ge(size, least, evaluate=False) for size in sizes),
        *(
            Lt(*pair[:: -1 if question.descending else 1], evaluate=False)
            for pair in unordered_indices(builder, left)
        ),
    ]
