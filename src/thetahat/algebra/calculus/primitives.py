"""Antiderivatives. Each is continuous on a range where no base of the integrand vanishes."""

from __future__ import annotations

from math import comb

from thetahat.algebra.calculus.partial_fractions import partial_fractions
from thetahat.algebra.calculus.products import Line, Product, taken_apart, terms_of
from thetahat.algebra.calculus.spans import Span, natural, sign_in
from thetahat.algebra.calculus.waves import wave_primitive
from thetahat.algebra.derivative import diff
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import PI, asin, atan, beta, beta_cdf, erf, falling, gamma, gamma_cdf, log
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    Num,
    Term,
    add,
    as_term,
    exp,
    small_integer,
    sqrt,
)

ANTIDERIVATIVE = theorem(
    "integral_by_antiderivative",
    "an antiderivative",
    """If F is continuous inside a range and has the integrand for its derivative there, the integral is the
    difference of its limits at the ends. F comes from the standard forms for powers, logarithms,
    exponentials, sines and cosines, partial fractions, roots of quadratics, and the error, incomplete gamma
    and incomplete beta functions.""",
)
MOST_STEPS = 60


def primitive(body: Term, span: Span) -> Term | None:
    found = []
    for term in terms_of(body, span):
        product = taken_apart(term, span)
        each = _of_product(product, span)
        if each is None:
            return None
        found.append(product.constant * each)
    return add(*found)


def _of_product(product: Product, span: Span) -> Term | None:
    exponent = span.coefficients(product.exponent)
    if exponent is None or len(exponent) > 3:
        return None
    lines, polynomial = product.lines, product.polynomial
    if product.others and (found := wave_primitive(product, exponent, span)) is not None:
        return found
    if len(exponent) > 1:
        if product.others or product.has_logs or len(lines) > 3 - len(exponent):
            return None
        if len(exponent) == 3:
            gaussian, weight = gaussian_reduction(polynomial, exponent, span)
            return gaussian * exp(product.exponent) + _error_function(weight, exponent, span)
        if lines:
            return _incomplete_gamma(polynomial, lines[0], exponent[1], span)
        return _exponential(polynomial, exponent[1], span)
    if not product.others and len(lines) < 2:
        line = lines[0] if lines else Line(span.x, ONE, ZERO)
        terms = span.about(polynomial, line.root, line.slope)
        return add(*(w * _power(line.base, line.power + k, line.logs, span) for k, w in terms)) / line.slope
    return None if product.has_logs else _algebraic(product, span)


def _power(y: Term, exponent: Term, logs: int, span: Span) -> Term:
    """Of y**exponent log(y)**logs, in y."""
    if not span.context.case(ne(exponent, -1)):
        return log(y) ** (logs + 1) / (logs + 1)
    steps = (falling(logs, k) * log(y) ** (logs - k) * (-1 / (exponent + 1)) ** k for k in range(logs + 1))
    return y ** (exponent + 1) / (exponent + 1) * add(*steps)


def _exponential(polynomial: Term, rate: Term, span: Span) -> Term:
    terms = span.about(polynomial, ZERO)
    steps = (w * falling(k, j) * span.x ** (k - j) * (-1 / rate) ** j for k, w in terms for j in range(k + 1))
    return exp(rate * span.x) * add(*steps) / rate


def gaussian_reduction(polynomial: Term, exponent: list[Term], span: Span) -> tuple[Term, Term]:
    """Q and c such that polynomial * g = (Q g)' + c g, where g is the exponential of the quadratic."""
    a = exponent[2]
    centre = span.context.simplify(-exponent[1] / (2 * a))
    weights = dict(span.about(polynomial, centre))
    parts = []
    for degree in range(max(weights, default=0), 0, -1):
        weight = weights.pop(degree, ZERO) / (2 * a)
        parts.append(weight * (span.x - centre) ** (degree - 1))
        weights[degree - 2] = weights.get(degree - 2, ZERO) - (degree - 1) * weight
    return add(*parts), span.context.simplify(weights.get(0, ZERO))


def _error_function(weight: Term, exponent: list[Term], span: Span) -> Term:
    if weight == ZERO:
        return ZERO
    _, b, a = exponent
    span.context.require(a < 0, "the integral of a growing Gaussian factor has no closed form")
    return weight * exp(-(b**2) / (4 * a)) * sqrt(-PI / a) / 2 * erf(sqrt(-a) * (span.x + b / (2 * a)))


def _incomplete_gamma(polynomial: Term, line: Line, growth: Term, span: Span) -> Term:
    """By parts, every power of the base comes down, or up, to one."""
    context, y, rate = span.context, line.base, -growth / line.slope
    weights = dict(span.about(polynomial, line.root, line.slope))
    least = min(weights, default=0)
    parts = []
    for degree in range(max(weights, default=0), least, -1):
        weight = weights.pop(degree, ZERO) / rate
        parts.append(-weight * y ** (line.power + degree))
        weights[degree - 1] = weights.get(degree - 1, ZERO) + weight * (line.power + degree)
    weight, shape = context.simplify(weights.get(least, ZERO)), line.power + least + 1
    while weight != ZERO and type(shape) is Num and -MOST_STEPS < shape.value < 0:
        parts.append(weight * y**shape / shape)
        weight, shape = weight * rate / shape, shape + 1
    total = add(*parts) * exp(-rate * y)
    if weight != ZERO:
        context.require(all_of(shape > 0, rate > 0), "no closed form for this incomplete integral")
        total += weight * gamma(shape) * gamma_cdf(shape, rate * y) / rate**shape
    return exp(growth * line.root) * total / line.slope


def _algebraic(product: Product, span: Span) -> Term | None:
    lines, polynomial = product.lines, product.polynomial
    powers = [(line.base, line.power) for line in lines] + product.others
    if any(count.has(span.x) or len(span.coefficients(base) or ()) not in (2, 3) for base, count in powers):
        return None
    counts = [natural(-count, MOST_STEPS) for _, count in powers]
    if all(counts):
        return _rational(polynomial, [(b, k or 0) for (b, _), k in zip(powers, counts, strict=True)], span)
    if not lines and len(powers) == 1:
        return _quadratic_power(polynomial, *powers[0], span)
    if len(lines) != 2 or product.others:
        return None
    first, second = lines
    twice = [small_integer(2 * line.power, MOST_STEPS) or 0 for line in lines]
    if twice[0] % 2 and twice[1] % 2:
        least = as_term(min(twice)) / 2
        polynomial *= first.base ** (first.power - least) * second.base ** (second.power - least)
        return _quadratic_power(polynomial, first.base * second.base, least, span)
    return _incomplete_beta(polynomial, first, second, span)


def _rational(top: Term, below: list[tuple[Term, int]], span: Span) -> Term:
    whole, fractions = partial_fractions(top, below, span)
    total = add(*(weight * span.x ** (k + 1) / (k + 1) for k, weight in span.about(whole, ZERO)))
    for numerator, base, count in fractions:
        weights = span.coefficients(base) or []
        if len(weights) == 2:
            total += numerator * _bare_power(base, as_term(-count), span) / weights[1]
        else:
            total += _quadratic_power(numerator, base, as_term(-count), span)
    for base, count in below:
        top /= base**count
    if not span.facts.is_zero(diff(total, span.x) - top):
        raise Stuck("the antiderivative of {} was not confirmed", top)
    return total


def _bare_power(y: Term, exponent: Term, span: Span) -> Term:
    """Of y**exponent, in y, which may be negative."""
    return y ** (exponent + 1) / (exponent + 1) if span.context.case(ne(exponent, -1)) else log(y**2) / 2


def _quadratic_power(polynomial: Term, base: Term, exponent: Term, span: Span) -> Term:
    """With y measured from the vertex, the base is a y**2 + c, and y**2 is linear in the base."""
    context, weights = span.context, span.coefficients(base)
    if weights is None or len(weights) != 3:
        raise Stuck("{} is not a quadratic", base)
    a = weights[2]
    centre = context.simplify(-weights[1] / (2 * a))
    c, y = context.simplify(weights[0] - a * centre**2), span.x - centre

    def even(count: Term) -> Term:
        twice = small_integer(2 * count, 2 * MOST_STEPS)
        if twice is None:
            raise Stuck("no elementary antiderivative for a power of {}", base)
        if twice == 0:
            return y
        if twice > 0:
            return (y * base**count + twice * c * even(count - 1)) / (twice + 1)
        context.require(ne(c, 0), "a quadratic may have a double root")
        if twice < -2:
            return ((twice + 3) * even(count + 1) - y * base ** (count + 1)) / ((twice + 2) * c)
        if twice == -1:
            if context.case(a > 0):
                if context.knows(c > 0):
                    return log(sqrt(a) * y + sqrt(base)) / sqrt(a)
                return log((sqrt(a) * y + sqrt(base)) ** 2) / (2 * sqrt(a))
            return asin(y * sqrt(-a / c)) / sqrt(-a)
        if context.case(a * c > 0):
            return atan(y * sqrt(a / c)) / (c * sqrt(a / c))
        root = sqrt(-c / a)
        return (log((y - root) ** 2) - log((y + root) ** 2)) / (4 * a * root)

    parts = []
    for degree, weight in span.about(polynomial, centre):
        half = degree // 2
        for k in range(half + 1):
            each = _bare_power(base, exponent + k, span) / (2 * a) if degree % 2 else even(exponent + k)
            parts.append(weight * comb(half, k) * (-c) ** (half - k) / a**half * each)
    return add(*parts)


def _incomplete_beta(polynomial: Term, first: Line, second: Line, span: Span) -> Term:
    context = span.context
    gap = context.simplify(second.base.subs({span.x: first.root}))
    side = sign_in(gap, context)
    if side == 0:
        raise Stuck("two factors share a root")
    if side < 0:
        return _incomplete_beta(polynomial, second, first, span)
    # Now second.base = gap (1 + u) or gap (1 - u), with u a positive multiple of first.base.
    between = context.case(first.slope * second.slope < 0)
    stretch = second.slope / (first.slope * gap) * (MINUS_ONE if between else ONE)
    u = stretch * first.base
    parts = []
    for degree, weight in span.about(polynomial, first.root, first.slope):
        a = first.power + degree + 1
        b = second.power + 1 if between else -second.power - a
        parts.append(weight / stretch**a * _beta_part(a, b, u if between else u / (1 + u), span))
    return gap**second.power * add(*parts) / first.slope


def _beta_part(a: Term, b: Term, u: Term, span: Span) -> Term:
    """Of u**(a - 1) (1 - u)**(b - 1), in u."""
    for first, second, point, way in ((a, b, u, 1), (b, a, 1 - u, -1)):
        count = natural(second - 1, MOST_STEPS)
        if count is not None:
            steps = (
                (-1) ** k * comb(count, k) * _power(point, first + k - 1, 0, span) for k in range(count + 1)
            )
            return way * add(*steps)
    for first, second, point, way in ((a, b, u, 1), (b, a, 1 - u, -1)):
        if type(first) is Num and -MOST_STEPS < first.value < 0:
            edge = point**first * (1 - point) ** second
            return way * (edge + (first + second) * _beta_part(first + 1, second, point, span)) / first
        if first == ZERO and (small_integer(second - HALF, MOST_STEPS)) is not None:
            return way * _root_over_line(second, point)
    span.context.require(all_of(a > 0, b > 0), "no closed form for this incomplete integral")
    return beta(a, b) * beta_cdf(a, b, u)


def _root_over_line(b: Term, u: Term) -> Term:
    """Of (1 - u)**(b - 1) / u, for b half an odd integer."""
    if b == HALF:
        return log(u) - 2 * log(1 + sqrt(1 - u))
    if (small_integer(2 * b) or 0) > 0:
        return _root_over_line(b - 1, u) + (1 - u) ** (b - 1) / (b - 1)
    return _root_over_line(b + 1, u) - (1 - u) ** b / b
