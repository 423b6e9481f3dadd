"""The value of an integral: kernels, antiderivatives, linearity, substitution and parts.

Each method shows for itself that what it evaluates converges, and is stuck otherwise.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from thetahat.algebra.budget import capped
from thetahat.algebra.calculus.convergence import change, limit_at, surely_converges
from thetahat.algebra.calculus.cuts import by_floor, cut
from thetahat.algebra.calculus.kernels import by_kernel
from thetahat.algebra.calculus.pieces import smooth_pieces
from thetahat.algebra.calculus.primitives import ANTIDERIVATIVE, gaussian_reduction, primitive
from thetahat.algebra.calculus.products import Line, Product, taken_apart, terms_of
from thetahat.algebra.calculus.spans import Span, natural, sign_in
from thetahat.algebra.derivative import diff
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import PI, asin, atan, beta_cdf, cos, erf, gamma_cdf, log, sin
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    E_BASE,
    NULL,
    ONE,
    ZERO,
    Add,
    App,
    Mul,
    Sym,
    Term,
    add,
    as_term,
    exp,
    fresh,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    sqrt,
)

SUBSTITUTION = theorem(
    "integral_by_substitution",
    "a change of variable",
    """If g is continuously differentiable inside a range, the integral of f(g(x)) g′(x) is that of f between
    the limits of g.""",
)
PARTS = theorem(
    "integral_by_parts",
    "integration by parts",
    """If u and v are continuously differentiable inside a range, uv has finite limits at its ends, and u′v
    has an integral, then the integral of uv′ is the change in uv less that of u′v.""",
)
MOST_STEPS = 100_000  # for the moves on one term
_SIMPLER_WHEN_DIFFERENTIATED = (log, erf, atan, asin, gamma_cdf, beta_cdf)
Used = tuple[str, ...]  # the moves that led here, so that none is undone or repeated without end


def value_of(body: Term, span: Span, used: Used = ()) -> Term:
    return smooth_pieces(body, span, lambda part, smooth: smooth_value(smooth, part, used))


def smooth_value(body: Term, span: Span, used: Used = ()) -> Term:
    if body == ZERO:
        return ZERO
    constant, body = span.apart(body)
    product = taken_apart(body, span)
    return constant * span.context.first(
        lambda: by_kernel(product, span),
        lambda: _by_primitive(body, span),
        lambda: _by_terms(body, span, used),
        lambda: _by_moves(body, product, span, used),
    )


def _by_primitive(body: Term, span: Span) -> Term | None:
    found = primitive(body, span)
    if found is None:
        return None
    span.context.cite(ANTIDERIVATIVE)
    return change(found, span)


def _by_terms(body: Term, span: Span, used: Used) -> Term | None:
    terms = terms_of(body, span)
    return add(*(value_of(term, span, used) for term in terms)) if len(terms) > 1 else None


def _by_moves(body: Term, product: Product, span: Span, used: Used) -> Term | None:
    if not used:
        with capped(MOST_STEPS):
            return _by_moves(body, product, span, ("start",))
    if _is_bell(product, span):
        return span.context.first(
            lambda: _by_gaussian_parts(product, span, used),
            *(partial(_by_inner, body, call, span, used) for call, _ in product.others[:1]),
        )
    by_parts = [partial(_by_parts, body, u, span, used) for u in _to_differentiate(body, span, used)]
    whole = _all_but_powers(body, span) if used.count("parts") < 3 else None
    return span.context.first(
        lambda: None if whole is None else _by_parts(body, whole, span, used),
        *_substitutions(body, product, span, used),
        *by_parts,
        lambda: _by_powers(body, span, used),
    )


def _by_powers(body: Term, span: Span, used: Used) -> Term | None:
    terms = terms_of(body, span, fully=True) if "powers" not in used else []
    return add(*(value_of(term, span, (*used, "powers")) for term in terms)) if len(terms) > 1 else None


def _substitutions(
    body: Term, product: Product, span: Span, used: Used
) -> Iterator[Callable[[], Term | None]]:
    x, facts = span.x, span.facts
    inside = [product.exponent, *(part for pair in product.others for part in pair)]
    parts = [part for each in inside for part in each.walk() if part.has(x) and part.leaves <= body.leaves]
    powers = list(dict.fromkeys(pair for part in parts if type(part) is Mul for pair in part.factors))
    if used.count("inner") < 2:
        for inner in _inner_functions(body, product, span):
            yield partial(_by_inner, body, inner, span, (*used, "inner"))
    angles = dict.fromkeys(part.children[0] for part in parts if is_call(part, sin) or is_call(part, cos))
    if len(angles) == 1:
        yield partial(_by_sine, body, next(iter(angles)), span, (*used, "sine"))
    if "exp" not in used:
        rates = [
            line[1] * log(base)
            for base, count in powers
            if count.has(x) and not base.has(x) and (base is E_BASE or facts.knows(base > 0))
            if len(line := facts.coefficients(count, x) or []) == 2
        ]
        for rate in list(dict.fromkeys(rates))[:2]:
            yield partial(_by_exponential, body, rate, span, (*used, "exp"))
        for base in dict.fromkeys(part.children[0] for part in parts if is_call(part, log)):
            if len(facts.coefficients(base, x) or ()) == 2:
                yield partial(_by_logarithm, body, base, span, (*used, "exp"))
    for first, second in combinations(product.lines if "power" not in used else [], 2):
        if first.power == second.power and not (first.logs or second.logs):
            yield partial(_by_square, body, first, second, span, (*used, "power"))
    if used.count("power") < 2:
        for centre, count in list(dict.fromkeys(_power_changes(inside, powers, product, span)))[:3]:
            yield partial(_by_power, body, centre, count, span, (*used, "power"))


def _changed(new: Term, u: Sym, forward: Term, span: Span, used: Used, way: int = 0) -> Term:
    """The integral of `new` in u, between the limits of u = forward(x). `way` is 1 if that rises."""
    low, high = (limit_at(forward, span, *end) for end in span.ends)
    if not way:
        if low == high:
            raise Stuck("the new variable returns to where it began")
        way = 1 if high is not low and span.context.case(low < high) else -1
        span.context.require(low < high if way > 0 else low > high, "the new variable may stand still")
    low, high = (low, high) if way > 0 else (high, low)
    context = span.context
    if not context.knows(low < high):
        context = context.given(low < high)
    value = way * value_of(new, Span(u, low, high, context), used)
    span.context.cite(SUBSTITUTION)
    return value


def _inverted(body: Term, backward: Term, u: Sym, forward: Term, way: int, span: Span, used: Used) -> Term:
    return _changed(body.subs({span.x: backward}) * diff(backward, u), u, forward, span, used, way)


def _by_inner(body: Term, inner: Term, span: Span, used: Used) -> Term | None:
    u, slope = fresh("u"), span.facts.simplify(diff(inner, span.x))
    if slope == ZERO:
        return None
    new = span.facts.simplify(body / slope).subs({inner: u})
    return None if new.has(span.x) else _changed(new, u, inner, span, used)


def _by_sine(body: Term, angle: Term, span: Span, used: Used) -> Term | None:
    """On each quarter turn, the size of the sine is a variable."""
    u, line = fresh("u"), span.coefficients(angle) or []
    if len(line) != 2 or body.subs({sin(angle): u, cos(angle): u}).has(span.x):
        return None
    rises = sign_in(line[1], span.context)

    def on_quarter(part: Span, quarter: int) -> Term:
        s, c = (1 if quarter % 4 < 2 else -1), (1 if quarter % 4 in (0, 3) else -1)
        new = body.subs({sin(angle): s * u, cos(angle): c * sqrt(1 - u**2)}) / (
            s * c * line[1] * sqrt(1 - u**2)
        )
        return _changed(new, u, s * sin(angle), part, used, s * c * rises)

    return by_floor(2 * angle / PI, span, on_quarter)


def _by_exponential(body: Term, rate: Term, span: Span, used: Used) -> Term | None:
    u, way = fresh("u"), sign_in(rate, span.context)
    return _inverted(body, log(u) / rate, u, exp(rate * span.x), way, span, used) if way else None


def _by_logarithm(body: Term, base: Term, span: Span, used: Used) -> Term | None:
    u, line = fresh("u"), span.coefficients(base) or []
    if len(line) != 2:
        return None
    way = sign_in(line[1], span.context)
    return _inverted(body, (exp(u) - line[0]) / line[1], u, log(base), way, span, used)


def _by_power(body: Term, centre: Term, count: Term, span: Span, used: Used) -> Term | None:
    way = sign_in(count, span.context)

    def on_side(part: Span, upper: bool) -> Term:
        u, side = fresh("u"), 1 if upper else -1
        forward = (side * (part.x - centre)) ** count
        return _inverted(body, centre + side * u ** (1 / count), u, forward, way * side, part, used)

    return cut(span, centre, on_side) if way else None


def _by_square(body: Term, first: Line, second: Line, span: Span, used: Used) -> Term:
    """Two lines under one power are a quadratic, which is linear in the squared distance from its vertex."""
    centre, half = (first.root + second.root) / 2, (first.root - second.root) / 2
    rest = span.facts.simplify(body / (first.base**first.power * second.base**first.power))

    def on_side(part: Span, upper: bool) -> Term:
        u, side = fresh("u"), 1 if upper else -1
        joined = (first.slope * second.slope * (u - half**2)) ** first.power
        new = rest.subs({part.x: centre + side * sqrt(u)}) * joined * side / (2 * sqrt(u))
        return _changed(new, u, (part.x - centre) ** 2, part, used, side)

    return cut(span, span.context.simplify(centre), on_side)


def _by_gaussian_parts(product: Product, span: Span, used: Used) -> Term | None:
    exponent = span.coefficients(product.exponent) if product.polynomial.has(span.x) else None
    if exponent is None or len(exponent) != 3:
        return None
    bell, u = exp(product.exponent), mul(*(power(*pair) for pair in product.others))
    factor, weight = gaussian_reduction(product.polynomial, exponent, span)
    span.context.cite(PARTS)
    return product.constant * (
        change(factor * bell * u, span)
        + value_of(weight * bell * u, span, used)
        - value_of(factor * bell * diff(u, span.x), span, used)
    )


def _by_parts(body: Term, u: Term, span: Span, used: Used) -> Term | None:
    v = primitive(span.facts.simplify(body / u), span)
    if v is None:
        return None
    if any(
        type(part) is App and part.function in _SIMPLER_WHEN_DIFFERENTIATED and part.has(span.x)
        for part in v.walk()
    ):
        if "exchange" in used:
            return None
        used = (*used, "exchange")

    def from_end(end: tuple[Term, int] | None) -> Term | None:
        start = ZERO if end is None else limit_at(v, span, *end)
        if is_infinite(start) or (end is not None and start == ZERO):
            return None
        edge = change(u * (v - start), span)
        return edge - value_of(diff(u, span.x) * (v - start), span, (*used, "parts"))

    span.context.cite(PARTS)
    return span.context.first(*(partial(from_end, end) for end in (None, *span.ends)))


def _is_bell(product: Product, span: Span) -> bool:
    """Whether it is a polynomial times a Gaussian times error functions, which no other variable improves."""
    errors = product.others and all(is_call(base, erf) and natural(count) for base, count in product.others)
    return (
        bool(errors)
        and not product.lines
        and len(span.facts.coefficients(product.exponent, span.x) or ()) == 3
    )


def _inner_functions(body: Term, product: Product, span: Span) -> list[Term]:
    x = span.x
    found: list[Term] = []
    for base, count in [*product.others, (E_BASE, product.exponent)]:
        calls = [part for part in power(base, count).walk() if type(part) is App and part.has(x)]
        found += [call for call in calls if call.function.name != "floor" and call.leaves <= body.leaves][:2]
        if type(base) is Add and not natural(count):
            found.append(base)
    return list(dict.fromkeys(found))[:3]


def _power_changes(
    inside: list[Term], powers: list[tuple[Term, Term]], product: Product, span: Span
) -> Iterator[tuple[Term, Term]]:
    """Centres c and powers p for which |x - c|**p may be the better variable."""
    x, facts = span.x, span.facts
    for each in inside:
        weights = facts.coefficients(each, x) if each.has(x) else None
        if weights is not None and len(weights) == 3 and not facts.sign(weights[2]) & NULL:
            yield span.context.simplify(-weights[1] / (2 * weights[2])), as_term(2)
    if product.others:
        powers = powers + [
            (line.base, 1 / as_term(2))
            for line in product.lines
            if (2 * line.power).integer and not line.power.integer
        ]
    for base, count in powers:
        line = facts.coefficients(base, x) if base.has(x) and not count.has(x) and count != ONE else None
        if line is not None and len(line) == 2 and not facts.sign(line[1]) & NULL:
            yield span.context.simplify(-line[0] / line[1]), count


def _to_differentiate(body: Term, span: Span, used: Used) -> Iterator[Term]:
    """The factors to take as u in integration by parts."""
    if used.count("parts") > 5:
        return
    x = span.x
    pairs = [(base, count) for base, count in powers_of(body)[1] if base.has(x) and not count.has(x)]
    for base, count in pairs:
        calls = (part for part in base.walk() if type(part) is App and part.has(x))
        if natural(count) and any(call.function in _SIMPLER_WHEN_DIFFERENTIATED for call in calls):
            yield power(base, count)


def _all_but_powers(body: Term, span: Span) -> Term | None:
    """What to differentiate in a sum of terms that diverge apart, such as (1 - exp(-x))/x**(3/2)."""
    pairs, facts = powers_of(body)[1], span.facts
    powers = [
        pair for pair in pairs if not pair[1].has(span.x) and facts.coefficients(pair[0], span.x) is not None
    ]
    if not any(type(base) is Add and natural(count) for base, count in pairs if (base, count) not in powers):
        return None
    if all(surely_converges(term, span) for term in terms_of(body, span)):
        return None
    return body / mul(*(power(*pair) for pair in powers))
