"""Sums, products, integrals, derivatives, limits and evaluation bars."""

from sympy import Derivative, Expr, Integral, Limit, Product, S, Subs, Sum, oo

from thetahat.reading.formulas.nodes import INDEX_LETTERS, INFINITY, NOTHING, ONE, Node, compare, make, name
from thetahat.reading.formulas.spelling import shown_name
from thetahat.reading.meaning.builder import Again, Builder, negative, over, plus, times
from thetahat.reading.meaning.calls import LIKELIHOODS, LOG_LIKELIHOODS
from thetahat.reading.meaning.names import extent_of
from thetahat.reading.meaning.samples import option_of, support_of
from thetahat.reading.source.tokens import Unreadable
from thetahat.syntax.queries import ArgMax, ArgMin, Plim, Query
from thetahat.syntax.samples import samples_in


@Builder.handles("sum", "prod")
def _big_operator(builder: Builder, node: Node) -> Expr:
    body, low, high = node.args
    if not node.sub:
        raise Unreadable("a sum has no index")
    kind, index = Sum if node.kind == "sum" else Product, name(node.sub[0])
    if (
        low.kind == "rel"
        and low.text == "\\le"
        and low.args[0] == index
        and low.args[1].text not in INDEX_LETTERS
    ):
        low, high = compare(index, "=", ONE), low.args[1]
    elif low.kind == "and" and [(each.text, index in each.args) for each in low.args] == [("\\le", True)] * 2:
        low, high = compare(index, "=", low.args[0].args[0]), low.args[1].args[1]
    if low.kind == "rel" and low.text in ("\\ne", "<", ">") and kind is Sum:
        return _over_pairs(builder, node)
    if len(node.sub) == 2 and low.kind == "name":
        inner = Node(node.kind, "", (body, NOTHING, high), node.sub[1:])
        return builder.number(Node(node.kind, "", (inner, NOTHING, high), node.sub[:1]))
    if low.kind == "rel" and low.args[0] == index and low.text in ("=", "\\ge"):
        first = builder.integer(low.args[1])
        high = INFINITY if low.text == "\\ge" and high == NOTHING else high
    elif (ends := _support(builder, index, low)) is not None and high == NOTHING:
        return _summed(builder, kind, body, index, *ends)
    elif low in (NOTHING, index, ONE) and any(index.label in each.sub for each in body.names()):
        first = S.One
    elif low == NOTHING and not any(each.sub for each in body.names()) and body.has("name"):
        raise Unreadable("a sum has neither limits nor an index")
    elif low in (NOTHING, index) and not body.mentions(index.label):
        first = S.One
    else:
        raise Unreadable("the range of a sum is not read")
    if high.text in ("S", "s"):
        builder.learn(builder.learnt.limits, high)
    if high == NOTHING:
        high = extent_of(builder, body, index.label)
    elif first == 1 and high.kind in ("name", "num") and high not in builder.bound:
        for each in body.names():
            if each.sub == node.sub and each.text not in builder.learnt.extents:
                builder.learnt.extents[each.text] = high
                raise Again
    return _summed(builder, kind, body, index, first, builder.integer(high))


def _summed(builder: Builder, kind: type, body: Node, index: Node, first: Expr, last: Expr) -> Expr:
    position = builder.dummy(index.label.replace("ι", "i"), integer=True)
    with builder.binding({index: position}):
        return kind(builder.number(body), (position, first, last))


def _over_pairs(builder: Builder, node: Node) -> Expr:
    """A sum over `i \\ne j` or `i < j`. If one index is bound already, only the other one runs."""
    body, low, high = node.args
    if any(side.kind != "name" for side in low.args):
        raise Unreadable("the range of a sum is not read")
    running = [side for side in low.args if side not in builder.bound]
    if len(running) == 2:
        inner = node._replace(sub=(running[1].label,))
        size = high if high != NOTHING else extent_of(builder, body, running[0].label)
        return _summed(builder, Sum, inner, running[0], S.One, builder.integer(size))
    if not running:
        raise Unreadable("the range of a sum is not read")
    index = running[0]
    other = builder.bound[low.args[low.args[0] == index]]
    last = builder.integer(high if high != NOTHING else extent_of(builder, body, index.label))
    if low.text == "\\ne":
        with builder.binding({index: other}):
            diagonal = builder.number(body)
        return plus(_summed(builder, Sum, body, index, S.One, last), negative(diagonal))
    below = (low.text == "<") == (low.args[0] == index)
    return _summed(builder, Sum, body, index, *((S.One, other - 1) if below else (other + 1, last)))


def _support(builder: Builder, variable: Node, low: Node) -> tuple[Expr, Expr] | None:
    """The ends of a range written as the support, `x \\in \\mathcal{X}`, or as the letter alone."""
    region = low.args[1] if low.kind == "rel" and low.text == "\\in" else low
    letter = variable.text.upper()
    model = builder.scope.models.get((letter, False)) or builder.scope.models.get((letter, True))
    if not model or model.is_arbitrary or region not in (variable, name(f"@cal{letter}")):
        return None
    return support_of(builder, model.spec, option_of(builder, model))


def _end(builder: Builder, node: Node) -> Expr:
    value = builder.number(node)
    if node.has("infinity") and not value.is_Number:
        # An end such as (-oo - mu)/sigma, as left by a substitution.
        far = builder.dummy("far", positive=True)
        slope = value.xreplace({oo: far, -oo: -far}).diff(far)
        if slope.has(far) or not (slope.is_positive or slope.is_negative):
            raise Unreadable("a limit does arithmetic with infinity")
        return oo if slope.is_positive else -oo
    return value


@Builder.handles("integral")
def _integral(builder: Builder, node: Node) -> Expr:
    body, variable, low, high = node.args
    if variable.kind != "name":
        # After a substitution, as in d(sigma z + mu), the limits may be those of either variable.
        fresh = [each for each in variable.names() if each.label in "uvzwtysx" and not each.sub]
        if len(fresh) != 1:
            raise Unreadable("the variable of integration is not clear")
        builder.doubt("the differential is of an expression", "claim")
        body, variable = make("mul", body, make("derivative", variable, fresh[0])), fresh[0]
    builder.scope.integration_variable = variable
    if high != NOTHING and low != NOTHING:
        ends: tuple[Expr, Expr] | None = (_end(builder, low), _end(builder, high))
    else:
        ends = (
            (-oo, oo) if low == name("R") else _support(builder, variable, low) if low != variable else None
        )
    if ends is None:
        raise Unreadable(
            "an integral has no limits" if low == NOTHING else "the range of an integral is not read"
        )
    point = builder.dummy(variable.label, real=True)
    with builder.binding({variable: point}):
        return Integral(builder.number(body), (point, *ends))


@Builder.handles("derivative")
def _derivative(builder: Builder, node: Node) -> Expr:
    body, *variables = node.args
    variable = variables[-1]
    renamed = builder.scope.definitions.get(variable)
    if renamed and renamed.values and renamed.values[0].root and variable not in builder.bound:
        variable = renamed.values[0]  # as after "write v for the variance"
    root = variable.root or variable
    if (
        body.kind == "name" and body.label in LOG_LIKELIHOODS | LIKELIHOODS - set(builder.scope.functions)
    ) and (body.label not in builder.scope.functions and not builder.scope.definition_of(body)):
        body = Node("call", "", (body, variable))
    body = make("derivative", body, *variables[:-1]) if variables[:-1] else body
    at = builder.number(root)
    if at.is_Symbol:
        value, point = builder.number(body), at
    else:
        at = builder.number(variable)
        point = builder.dummy(root.label, **{"real" if root == variable else "positive": True})
        with builder.binding({variable: point}):
            value = builder.number(body)
        if value.has(Query):
            raise Unreadable("a derivative is taken at a point that is not read")
    if point not in value.free_symbols:
        if body.has("call") or body.root:
            raise Unreadable(f"it is not said how the quantity depends on {shown_name(root.label)}")
        builder.doubt(f"it is not said what depends on {shown_name(root.label)}", "claim")
    slope = Derivative(value, point, evaluate=False)
    if point != at:
        return Subs(slope, point, at)
    return slope if root == variable else over(slope, times(S(2), point))


@Builder.handles("at")
def _evaluated(builder: Builder, node: Node) -> Expr:
    body, variable, low, high = node.args
    if variable == NOTHING:
        variable = builder.scope.integration_variable or NOTHING
        if high == NOTHING or variable not in body.names():
            raise Unreadable("the variable of the evaluation bar is not clear")
    if variable.root is None or low == NOTHING:
        raise Unreadable("the evaluation bar is not read")

    def at(end: Node) -> Expr:
        value = _end(builder, end)
        point = builder.dummy(variable.label, real=True) if value.is_infinite else value
        with builder.binding({variable: point}):
            inner = builder.number(body)
        if inner.has(Query):
            raise Unreadable("an evaluation bar after an expectation is not read")
        return Limit(inner, point, value) if value.is_infinite else inner

    return at(low) if high == NOTHING else plus(at(high), negative(at(low)))


@Builder.handles("lim", "plim")
def _limit(builder: Builder, node: Node) -> Expr:
    body, variable, point = node.args
    end = _end(builder, point)
    if variable.kind != "name":
        raise Unreadable("the variable of a limit is not a name")
    if variable.label == "n" or variable in [
        size for model in builder.scope.models.values() for size in model.shape
    ]:
        size = builder.symbol(variable)
        with builder.binding({variable: size}):
            value = builder.number(body)
        if any(each.sub == (variable.label,) and each.label in builder.symbols for each in body.names()):
            raise Unreadable("it is not said how a term depends on its subscript")
        if end is oo:
            return Plim(value, size) if samples_in(value) or node.kind == "plim" else Limit(value, size, oo)
    near = builder.dummy(variable.label, real=True)
    with builder.binding({variable: near}):
        value = builder.number(body)
    if near not in value.free_symbols:
        raise Unreadable(f"it is not said what depends on {shown_name(variable.label)}")
    return Limit(value, near, end, node.text or "+-")


@Builder.handles("optimiser")
def _optimiser(builder: Builder, node: Node) -> Expr:
    body, variable = node.args
    symbol = builder.symbol(variable)
    builder.doubt("the range of the optimisation is not given", "claim")
    with builder.binding({variable: symbol}):
        return (ArgMax if node.text == "max" else ArgMin)(builder.number(body), symbol)
