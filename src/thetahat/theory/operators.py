"""How sums, products, integrals and derivatives are read."""

from __future__ import annotations

from collections.abc import Callable

import sympy

from thetahat.algebra.calculus import Conditional, integrate, multiply, summate
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.indexed import MOST_UNROLLED
from thetahat.algebra.logic import negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    FALSE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Entry,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    has_sign,
    is_infinite,
    mul,
    small_integer,
)
from thetahat.syntax.queries import unnamed
from thetahat.theory.elementary import about
from thetahat.theory.moments.layers import as_mean, is_total_of_chances
from thetahat.theory.reader import Reader, reads

DERIVATIVE = theorem(
    "derivative",
    "differentiating",
    """Sums, products, powers and compositions of smooth functions are differentiated term by term, at points
    that have a neighbourhood free of poles, kinks and the edges of cases.""",
)
FUNDAMENTAL = theorem(
    "derivative_of_integral",
    "the fundamental theorem of calculus",
    "The derivative of an integral in a limit is the integrand there, if that is continuous at the limit.",
)
Body = Callable[[Reader, Context], Term]


@reads(sympy.Sum, sympy.Product, sympy.Integral)
def _with_limits(node: sympy.Sum, read: Reader, context: Context) -> Term:
    if not is_total_of_chances(node):
        return _term_by_term(node, read, context)
    return context.first(
        lambda: None if (found := _term_by_term(node, read, context)).height else found,
        lambda: as_mean(node, read, context),
        lambda: _term_by_term(node, read, context),
    )


def _term_by_term(node: sympy.Sum, read: Reader, context: Context) -> Term:
    def level(depth: int, reader: Reader, outer: Context) -> Term:
        if depth < 0:
            return reader(node.function, outer)
        if len(node.limits[depth]) != 3:
            raise Stuck("an integral without both limits has no one value")
        variable, *ends = node.limits[depth]
        low, high = (reader.limit(end, outer) for end in ends)

        def body(point: Term, inner: Context) -> Term:
            return level(depth - 1, reader.binding({variable: point}), inner)

        if isinstance(node, sympy.Integral):
            return _integral(body, fresh(variable.name), low, high, outer)
        return over_range(
            body, fresh(variable.name, integer=True), low, high, outer, isinstance(node, sympy.Product)
        )

    return level(len(node.limits) - 1, read, context)


def over_range(
    body: Callable[[Term, Context], Term],
    index: Sym,
    low: Term,
    high: Term,
    context: Context,
    product: bool = False,
) -> Term:
    if not all(is_infinite(end) or context.facts.is_integer(end) for end in (low, high)):
        raise Stuck(
            "the limits of a sum or product must be integers: declare their symbols with integer=True"
        )
    context.need(high >= low - 1, "the upper limit of a sum or product is more than one below its lower")
    empty = ONE if product else ZERO
    if context.knows(high < low):
        return empty
    count = None if is_infinite(low) or is_infinite(high) else small_integer(context.simplify(high - low + 1))
    try:
        with context.tentatively():
            term = body(index, context.over(index, low, high))
    except Missing:
        if context.case(high >= low):
            raise
        return empty
    except Stuck as error:
        if count is None or count > MOST_UNROLLED or isinstance(error, TooLarge):
            raise
        return (mul if product else add)(*(body(low + step, context) for step in range(count)))
    if product:
        return multiply(term, index, low, high, context)
    return summate(term, index, low, high, context, Conditional.EXISTS)


def _integral(body: Callable[[Term, Context], Term], x: Sym, low: Term, high: Term, context: Context) -> Term:
    way = 1
    if low == high:
        return ZERO
    if not context.knows(low <= high) and not context.case(low <= high):
        low, high, way = high, low, -1
    try:
        term = body(x, context.over(x, low, high))
    except Missing:
        if context.case(low < high):
            raise
        return ZERO
    return way * integrate(term, x, low, high, context)


@reads(sympy.Subs)
def _at_point(node: sympy.Subs, read: Reader, context: Context) -> Term:
    values = {
        variable: read(point, context) for variable, point in zip(node.variables, node.point, strict=True)
    }
    return read.binding(values)(node.expr, context)


@reads(sympy.Derivative)
def _derivative(node: sympy.Derivative, read: Reader, context: Context) -> Term:
    if not all(count.is_Integer and count < 50 for _, count in node.variable_count):
        raise Stuck("the order of a derivative must be a small number")

    def level(depth: int, reader: Reader, outer: Context) -> Term:
        if depth < 0:
            return reader(node.expr, outer)
        variable, count = node.variable_count[depth]
        return outer.first(
            lambda: _differentiated(lambda r, c: level(depth - 1, r, c), variable, int(count), reader, outer),
            lambda: (
                _at_moving_limits(node.expr, variable, reader, outer) if (depth, count) == (0, 1) else None
            ),
        )

    return level(len(node.variable_count) - 1, read, context)


def _differentiated(body: Body, variable: sympy.Expr, count: int, read: Reader, context: Context) -> Term:
    point = read(variable, context)
    x: Sym | Entry
    if isinstance(variable, sympy.Symbol):
        own = read.bound.get(variable, read.names.symbols.get(variable))
        # A law's parameter keeps its symbol, so that the data stay the same data.
        stays = type(own) is Sym and not own.integer
        x = own if stays and isinstance(own, Sym) else fresh(variable.name)
        try:
            with context.tentatively():
                function = body(read if stays else read.binding({variable: x}), _near(x, point, context))
        except Stuck:
            body(read, context)  # it may not even exist at the point, which settles the matter
            raise
    elif isinstance(point, Entry):
        x, function = point, body(read, context)
    else:
        raise Stuck(f"no rule differentiates with respect to {variable}")
    at = {x: point} if x != point else {}
    context.require(
        smoothness(function, x).subs(at), about("the function may have a kink or an edge in {}", variable)
    )
    for _ in range(count):
        function = diff(function, x)
    context.cite(DERIVATIVE)
    return function.subs(at)


def _at_moving_limits(node: sympy.Expr, variable: sympy.Expr, read: Reader, context: Context) -> Term | None:
    node = unnamed(node)
    if not isinstance(node, sympy.Integral) or len(node.limits) != 1 or len(node.limits[0]) != 3:
        return None
    own, *ends = node.limits[0]
    if own != variable and variable in node.function.free_symbols:
        return None
    read(node, context)
    total = ZERO
    for way, end in zip((-1, 1), ends, strict=True):
        if variable in end.free_symbols:
            point, x = read(end, context), fresh()
            with sufficient("the integrand near a limit"):
                function = read.binding({own: x})(node.function, _near(x, point, context))
            diff(function, x)  # an arbitrary function need not be continuous
            context.require(smoothness(function, x).subs({x: point}), "the integrand may jump at a limit")
            total += way * function.subs({x: point}) * read(sympy.Derivative(end, variable), context)
    context.cite(FUNDAMENTAL)
    return total


def _near(x: Sym, point: Term, context: Context) -> Context:
    """A neighbourhood of the point. Only strict conditions carry over to it."""

    def is_open(condition: Term) -> bool:
        return (
            type(condition) is Sign
            and condition.signs in (POSITIVE, NONZERO)
            and smoothness(condition.term, x) is TRUE
        )

    def strictly(condition: Term) -> Term:
        if type(condition) is not Sign:
            return condition.map(strictly) if condition.children and not condition.height else FALSE
        strict = has_sign(condition.term, condition.signs & ~NULL)
        return (
            strict.subs({x: point})
            if context.knows(smoothness(condition.term, x).subs({x: point}))
            else FALSE
        )

    def settle(condition: Term) -> bool:
        if context.case(strictly(condition)):
            return True
        if context.case(strictly(negate(condition))):
            return False
        raise Stuck("the derivative is taken at the edge of a case")

    # A model's own conditions hold wherever its parameter may be.
    near = context.varying(
        [x], keep=lambda fact: is_open(fact) or (fact.height > 0 and not fact.random), settle=settle
    )
    near.learn(
        *(fact for fact in context.facts.conditions if fact.has(x) and is_open(fact) and not fact.random)
    )
    return near
