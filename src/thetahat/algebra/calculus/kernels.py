"""Integrals over the whole natural range of a kernel, each with the conditions for its formula."""

from __future__ import annotations

from collections.abc import Callable
from math import factorial

from thetahat.algebra.calculus.primitives import gaussian_reduction
from thetahat.algebra.calculus.products import Line, Product
from thetahat.algebra.calculus.spans import Span, natural, sign_in
from thetahat.algebra.calculus.waves import as_waves, frequency
from thetahat.algebra.derivative import diff
from thetahat.algebra.functions import (
    PI,
    absolute,
    asin,
    atan,
    beta,
    beta_cdf,
    cos,
    erf,
    gamma,
    gamma_cdf,
    polygamma,
    sin,
)
from thetahat.algebra.logic import all_of
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    Term,
    add,
    as_term,
    exp,
    fresh,
    is_call,
    is_infinite,
    small_integer,
    sqrt,
)

GAMMA = theorem(
    "gamma_integral",
    "the gamma integral",
    """For a > 0 and b > 0, the integral of x^(a−1) exp(−bx) over x > 0 is Γ(a)/b^a. Each factor log x
    differentiates it in a. A factor P(c, dx), the incomplete gamma function, multiplies it by I(d/(b+d); c,
    a).""",
)
BETA = theorem(
    "beta_integral",
    "the beta integral",
    """For a > 0 and b > 0, the integral of x^(a−1) (1−x)^(b−1) from 0 to 1 is B(a, b), and so is its image
    under any fractional linear change of variable. Logarithms of the factors differentiate it in the
    exponents. At b = 0 with a factor (log x)^m, m ≥ 1, it is −ψ_m(a).""",
)
GAUSS = theorem(
    "gaussian_integral",
    "the Gaussian integral",
    """For a > 0, the integral of exp(−ax²) over the line is √(π/a). With it go the normal law's
    characteristic function, E[Φ(bZ + c)] = Φ(c/√(1+b²)), and the orthant probabilities of two centred normal
    variables.""",
)
INVERSE_GAUSS = theorem(
    "inverse_gaussian_integral",
    "the inverse Gaussian integral",
    """For a > 0 and b > 0, the integral of x^(ν−1) exp(−ax − b/x) over x > 0 is 2 (b/a)^(ν/2) K_ν(2√(ab)),
    which is elementary if 2ν is odd.""",
)
CAUCHY = theorem(
    "cauchy_transform",
    "the Cauchy law's characteristic function",
    "For c > 0, the integral of cos(tx)/(x² + c²) over the line is π exp(−c|t|)/c.",
)
_CONVERGES = "a part of the integral may diverge"


def by_kernel(product: Product, span: Span) -> Term | None:
    if product.exponent == ZERO:
        found = _cauchy(product, span) if product.others else _beta(product, span)
    else:
        found = _gaussian(product, span)
        found = _gamma(product, span) if found is None else found
    return None if found is None else product.constant * found


def _with_logs(formula: Callable[..., Term], lines: list[Line], powers: list[Term]) -> Term:
    """A formula in the lines' powers, differentiated once in a power for each logarithm of its line."""
    if not any(line.logs for line in lines):
        return formula(*powers)
    names = [fresh("s") for _ in lines]
    value = formula(*names)
    for name, line in zip(names, lines, strict=True):
        for _ in range(line.logs):
            value = diff(value, name)
    return value.subs(dict(zip(names, powers, strict=True)))


def _line_at(end: Term, inward: int, lines: list[Line], span: Span) -> Line:
    own = (line for line in lines if span.is_end(line.root, end))
    return next(own, Line(inward * (span.x - end), as_term(inward), end))


def _gamma(product: Product, span: Span) -> Term | None:
    finite = [(end, inward) for end, inward in span.ends if not is_infinite(end)]
    if len(finite) != 1:
        return None
    context, line = span.context, _line_at(*finite[0], product.lines, span)
    if any(other is not line for other in product.lines):
        return None
    y = fresh("y")
    parts = context.facts.collect(
        product.exponent.subs({span.x: line.root + y / line.slope}), lambda g: g.has(y)
    )
    outside = exp(parts.pop(ONE, ZERO)) / (finite[0][1] * line.slope)
    rate, inverse = -parts.pop(y, ZERO), -parts.pop(1 / y, ZERO)
    if parts or rate == ZERO:
        return None
    terms = span.about(product.polynomial, line.root, line.slope)
    if inverse != ZERO:
        if line.logs or product.others or small_integer(line.power + HALF, 60) is None:
            return None
        context.require(all_of(rate > 0, inverse > 0), _CONVERGES)
        context.cite(INVERSE_GAUSS)
        return outside * add(*(w * _bessel(line.power + k + 1, rate, inverse) for k, w in terms))
    chance: Callable[[Term], Term] = lambda _: ONE  # noqa: E731
    if product.others:
        (call, count), *more = product.others
        if more or line.logs or count != ONE or not is_call(call, gamma_cdf) or call.children[0].has(span.x):
            return None
        shape, other = call.children[0], span.facts.simplify(call.children[1] / line.base)
        if other.has(span.x):
            return None
        chance = lambda a: beta_cdf(shape, a, other / (rate + other))  # noqa: E731
    context.require(all_of(rate > 0, line.power + terms[0][0] > -1), _CONVERGES)
    context.cite(GAMMA)

    def formula(power: Term) -> Term:
        return gamma(power + 1) / rate ** (power + 1) * chance(power + 1)

    return outside * add(*(weight * _with_logs(formula, [line], [line.power + k]) for k, weight in terms))


def _bessel(order: Term, a: Term, b: Term) -> Term:
    count, z = (abs(small_integer(2 * order) or 0) - 1) // 2, 2 * sqrt(a * b)
    steps = (
        as_term(factorial(count + k) // (factorial(k) * factorial(count - k))) / (2 * z) ** k
        for k in range(count + 1)
    )
    return 2 * (b / a) ** (order / 2) * sqrt(PI / (2 * z)) * exp(-z) * add(*steps)


def _beta(product: Product, span: Span) -> Term | None:
    context, x = span.context, span.x
    at_ends = [_line_at(end, way, product.lines, span) for end, way in span.ends if not is_infinite(end)]
    outer = [line for line in product.lines if not any(line is own for own in at_ends)]
    if len(product.lines) < 2 or not at_ends or len(outer) > 1 or len(at_ends + outer) < 2:
        return None
    first, second = lines = (at_ends + outer)[:2]
    terms = span.about(product.polynomial, first.root, first.slope)
    inward = 1 if not is_infinite(span.low) else -1
    # Each base's size at the other's root, and the length that these set.
    own, other = (context.simplify(a.base.subs({x: b.root})) for a, b in (lines, lines[::-1]))
    if len(at_ends) == 1:
        context.require(other > 0, _CONVERGES)
        own = -own
    length = own / (inward * first.slope)

    def second_shape(p: Term, q: Term) -> Term:
        return q + 1 if len(at_ends) == 2 else -p - q - 1

    def formula(p: Term, q: Term) -> Term:
        return length * own**p * other**q * beta(p + 1, second_shape(p, q))

    if len(at_ends) == 2 and outer:
        return _three_points(product, [first, second, outer[0]], formula, span)
    total = []
    for degree, weight in terms:
        p, q = first.power + degree, second.power
        value = _at_pole(lines, [p, q], [own, other], len(at_ends) == 2, span)
        if value is None:
            context.require(all_of(p > -1, second_shape(p, q) > 0), _CONVERGES)
        total.append(weight * (_with_logs(formula, lines, [p, q]) if value is None else length * value))
    context.cite(BETA)
    return add(*total)


def _at_pole(
    lines: list[Line], powers: list[Term], sizes: list[Term], finite: bool, span: Span
) -> Term | None:
    """A factor 1/(1 - u) whose pole is cancelled by a power of log(u). On a half-line u is 1/base."""
    for pole, rest in ((0, 1), (1, 0)):
        logs = lines[rest].logs
        if (
            powers[pole] == MINUS_ONE
            and not lines[pole].logs
            and logs
            and sizes[rest] == ONE
            and (finite or rest)
        ):
            shape = powers[rest] + 1 if finite else -powers[rest]
            span.context.require(shape > 0, _CONVERGES)
            return -polygamma(logs, shape) * (1 if finite else (-1) ** logs) / sizes[pole]
    return None


def _three_points(
    product: Product, lines: list[Line], formula: Callable[..., Term], span: Span
) -> Term | None:
    """The exponents must add up to -2, so that nothing happens at infinity."""
    first, second, third = lines
    if product.has_logs or product.polynomial.has(span.x):
        return None
    if not span.context.facts.is_zero(first.power + second.power + third.power + 2):
        return None
    near, far = (third.base.subs({span.x: line.root}) for line in (first, second))
    span.context.require(all_of(first.power > -1, second.power > -1, near > 0, far > 0), _CONVERGES)
    span.context.cite(BETA)
    return formula(first.power, second.power) / (far ** (first.power + 1) * near ** (second.power + 1))


def _gaussian(product: Product, span: Span) -> Term | None:
    context, x = span.context, span.x
    exponent = None if product.lines or span.is_finite else span.coefficients(product.exponent)
    if exponent is None or len(exponent) != 3:
        return None
    a, centre = -exponent[2], context.simplify(-exponent[1] / (2 * exponent[2]))
    finite = [(end, inward) for end, inward in span.ends if not is_infinite(end)]
    if finite and (not span.is_end(centre, finite[0][0]) or product.polynomial.has(x)):
        return None
    context.require(a > 0, _CONVERGES)
    if not product.others:
        mean = HALF if finite else gaussian_reduction(product.polynomial, exponent, span)[1]
    elif (waves := as_waves(product.others, span)) is not None and not finite:
        mean = _normal_waves(product.polynomial, waves, a, centre, span)
    else:
        found = None if product.polynomial.has(x) else _normal_erfs(product, a, centre, finite, span)
        if found is None:
            return None
        mean = found
    context.cite(GAUSS)
    return sqrt(PI / a) * exp(a * centre**2) * mean


def _normal_waves(
    polynomial: Term, waves: dict[Term, tuple[Term, Term]], a: Term, centre: Term, span: Span
) -> Term:
    """Each power of x - centre differentiates the characteristic function."""
    t, parts = fresh("t"), []
    for degree, weight in span.about(polynomial, centre):
        slope = exp(-(t**2) / (4 * a))
        for _ in range(degree):
            slope = diff(slope, t)
        for angle, (c, s) in waves.items():
            for _ in range(degree):
                c, s = -s, c
            phase = angle.subs({span.x: centre})
            parts.append(weight * slope.subs({t: frequency(angle, span)}) * (c * cos(phase) + s * sin(phase)))
    return add(*parts)


def _normal_erfs(
    product: Product, a: Term, centre: Term, finite: list[tuple[Term, int]], span: Span
) -> Term | None:
    """The mean of a product of error functions, over the line or the half on one side of the centre."""
    lines = []
    for call, count in product.others:
        line = span.facts.coefficients(call.children[0], span.x) if is_call(call, erf) else None
        times = natural(count, 20)
        if line is None or len(line) != 2 or times is None:
            return None
        lines += [(span.context.simplify(line[0] + line[1] * centre), line[1])] * times
    if len(lines) == 1 and not finite:
        return erf(lines[0][0] / sqrt(1 + lines[0][1] ** 2 / a))
    if any(level != ZERO for level, _ in lines):
        return None
    if len(lines) == 1:
        return finite[0][1] * atan(lines[0][1] / sqrt(a)) / PI
    if len(lines) == 2:
        (_, b), (_, c) = lines
        return (1 if finite else 2) * asin(b * c / sqrt((a + b**2) * (a + c**2))) / PI
    return ZERO if len(lines) % 2 and not finite else None


def _cauchy(product: Product, span: Span) -> Term | None:
    below = [base for base, count in product.others if count == MINUS_ONE]
    if len(below) != 1 or product.lines or product.polynomial.has(span.x) or span.is_finite:
        return None
    waves = as_waves([pair for pair in product.others if pair[0] != below[0]], span)
    weights = span.coefficients(below[0]) if waves and len(product.others) > 1 else None
    if waves is None or weights is None or len(weights) != 3:
        return None
    centre = span.context.simplify(-weights[1] / (2 * weights[2]))
    square = span.context.simplify(weights[0] / weights[2] - centre**2)
    finite = [end for end, _ in span.ends if not is_infinite(end)]
    if sign_in(square, span.context) <= 0 or not all(span.is_end(centre, end) for end in finite):
        return None
    parts = []
    for angle, (c, s) in waves.items():
        phase = span.context.simplify(angle.subs({span.x: centre}))
        if finite and (phase != ZERO or s != ZERO):
            return None
        parts.append(
            (c * cos(phase) + s * sin(phase)) * exp(-sqrt(square) * absolute(frequency(angle, span)))
        )
    span.context.cite(CAUCHY)
    return PI * add(*parts) / (weights[2] * sqrt(square) * (2 if finite else 1))
