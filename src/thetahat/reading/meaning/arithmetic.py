"""Arithmetic and conditions. Importing this module gives the builder all of its handlers."""

from itertools import pairwise

import sympy
from sympy import And, Basic, Expr, Or, Piecewise, Rational, S

from thetahat.reading.formulas.nodes import DOTS, NOTHING, Node, compare, make, name
from thetahat.reading.meaning import calculus  # noqa: F401
from thetahat.reading.meaning.builder import Builder, negative, over, plus, power, times
from thetahat.reading.meaning.names import defined_square
from thetahat.reading.meaning.samples import sample_of
from thetahat.reading.source.tokens import Unreadable

COMPARISONS = {
    "=": sympy.Eq,
    "\\ne": sympy.Ne,
    "<": sympy.Lt,
    ">": sympy.Gt,
    "\\le": sympy.Le,
    "\\ge": sympy.Ge,
}
_UNARY = {"abs": sympy.Abs, "floor": sympy.floor, "ceiling": sympy.ceiling}


@Builder.handles("num")
def _numeral(builder: Builder, node: Node) -> Expr:
    if "." in node.text:
        builder.decimals.append(node.text)
    whole, _, part = node.text.partition(".")
    return Rational(int(whole + part), 10 ** len(part))


@Builder.handles("infinity")
def _infinity(builder: Builder, node: Node) -> Expr:
    return S.Infinity


@Builder.handles("add", "mul", "div", "neg")
def _arithmetic(builder: Builder, node: Node) -> Expr:
    for factor, following in pairwise(node.args if node.kind == "mul" else ()):
        if (
            factor in (name("D"), name("M"))
            and builder.scope.holds_data(following)
            and not builder.scope.definition_of(factor)
        ):
            builder.doubt(f"{factor.text} may be an operator", "claim")
    operation = {"add": plus, "mul": times, "div": over, "neg": negative}[node.kind]
    return operation(*map(builder.number, node.args))


@Builder.handles("pow")
def _power(builder: Builder, node: Node) -> Expr:
    base, exponent = node.args[0], builder.number(node.args[1])
    if (base.kind == "name" and exponent.is_Integer and exponent % 2 == 0) and (
        (square := defined_square(builder, base)) is not None
    ):
        builder.seen.add(base.label)
        return square if exponent == 2 else power(square, exponent / 2)
    value = builder.number(base)
    return sympy.exp(exponent, evaluate=False) if value is S.Exp1 else power(value, exponent)


@Builder.handles(*_UNARY)
def _unary(builder: Builder, node: Node) -> Expr:
    return _UNARY[node.kind](builder.number(node.args[0]), evaluate=False)


@Builder.handles("factorial")
def _factorial(builder: Builder, node: Node) -> Expr:
    return sympy.factorial(builder.integer(node.args[0]), evaluate=False)


@Builder.handles("binom")
def _binomial(builder: Builder, node: Node) -> Expr:
    return sympy.binomial(builder.integer(node.args[0]), builder.integer(node.args[1]), evaluate=False)


@Builder.handles("function")
def _function(builder: Builder, node: Node) -> Expr:
    value = builder.number(node.args[0])
    if node.text == "log" and isinstance(value, sympy.exp):
        return value.args[0]  # a function that was defined by its logarithm
    if node.text in ("sin", "cos", "tan") and value.is_Rational and abs(value) > 7:
        builder.doubt("the angle may be in degrees", "claim")
    if node.text == "sqrt":
        return power(value, S.Half)
    if node.text == "logit":
        return sympy.log(over(value, plus(S.One, negative(value))), evaluate=False)
    if node.text == "expit":
        return over(S.One, plus(S.One, sympy.exp(negative(value), evaluate=False)))
    return getattr(sympy, node.text)(value, evaluate=False)


@Builder.handles("extreme")
def _extreme(builder: Builder, node: Node) -> Expr:
    first, last = node.args[0], node.args[-1]
    if (
        DOTS in node.args
        and (start := next((each for each in node.args if each.text == last.text), first)) != first
    ):
        # Other values beside a whole sample.
        cut = node.args.index(start)
        return builder.number(node._replace(args=(*node.args[:cut], node._replace(args=node.args[cut:]))))
    model = builder.scope.sample_of(first.text) if first.kind == last.kind == "name" else None
    if model and (
        len(node.args) == 1 or (DOTS in node.args and first.sub == ("1",) and last.text == first.text)
    ):
        sample = sample_of(builder, model, many=True)
        if len(node.args) == 1 or (
            len(model.shape) < 2 and "".join(last.sub) == (model.shape or [name("n")])[0].label
        ):
            return sample.max() if node.text == "max" else sample.min()
    if len(node.args) == 1 or DOTS in node.args:
        raise Unreadable(f"the {node.text} is over values that have no model")
    return (sympy.Max if node.text == "max" else sympy.Min)(*map(builder.number, node.args), evaluate=False)


@Builder.handles("cases")
def _cases(builder: Builder, node: Node) -> Expr:
    pieces = [
        (builder.number(value), S.true if condition == NOTHING else builder.condition(condition))
        for value, condition in zip(node.args[::2], node.args[1::2], strict=True)
    ]
    if not pieces:
        raise Unreadable("there are no cases")
    return Piecewise(*pieces, evaluate=False)


@Builder.handles("indicator")
def _indicator(builder: Builder, node: Node) -> Expr:
    return Piecewise((1, builder.condition(node.args[0])), (0, True), evaluate=False)


@Builder.handles("and", "or")
def _connective(builder: Builder, node: Node) -> Basic:
    return (And if node.kind == "and" else Or)(*map(builder.condition, node.args))


@Builder.handles("rel")
def _relation(builder: Builder, node: Node) -> Basic:
    left, right = node.args
    if node.text in ("\\in", "\\notin"):
        inside = builder.condition(membership(left, right))
        return inside if node.text == "\\in" else sympy.Not(inside)
    if node.text not in COMPARISONS:
        raise Unreadable(f"{node.text} is not read in a condition")
    sides = builder.number(left), builder.number(right)
    if any(side.is_infinite for side in sides) and node.text in "<>":
        return sympy.S((sides[0] is S.NegativeInfinity or sides[1] is S.Infinity) == (node.text == "<"))
    return COMPARISONS[node.text](*sides, evaluate=False)


def is_run(region: Node) -> bool:
    """Whether a set is consecutive integers, such as `\\{0, 1, \\dots, n\\}`."""
    if region.kind != "tuple" or DOTS not in region.args[1:] or region.text not in ("", "\\{\\}"):
        return False
    start = [each.text for each in region.args[: region.args.index(DOTS)]]
    return len(start) == 1 or not all(map(str.isdigit, start)) or int(start[1]) - int(start[0]) == 1


def membership(element: Node, region: Node) -> Node:
    """`element \\in region` as inequalities."""
    if is_run(region):
        upper = [] if region.args[-1] == DOTS else [compare(element, "\\le", region.args[-1])]
        return make("and", compare(region.args[0], "\\le", element), *upper)
    if region.kind == "tuple" and region.text in ("", "\\{\\}") and DOTS not in region.args:
        return make("or", *(compare(element, "=", each) for each in region.args))
    if region.kind == "tuple" and len(region.args) == 2 and len(region.text) == 2:
        relations = [
            "\\le" if mark == closed else "<" for mark, closed in zip(region.text, "[]", strict=True)
        ]
        return make(
            "and",
            compare(region.args[0], relations[0], element),
            compare(element, relations[1], region.args[1]),
        )
    if region.kind == "name" and region.text[0] in "RNZ":
        marks = region.label[1:].strip("^_")
        if marks in ("+", ">0") or (region.text[0] == "N" and not marks):
            return compare(element, ">", Node("num", "0"))
        if marks in ("\\ge0", "0", "+_0"):
            return compare(element, "\\ge", Node("num", "0"))
        if not marks:
            return compare(element, "<", Node("infinity"))
    raise Unreadable("that set is not read")
