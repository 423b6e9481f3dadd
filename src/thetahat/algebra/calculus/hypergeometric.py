"""Sums of a polynomial times a term whose successive ratios are a rational function of the index.

Gosper's equation lowers the polynomial's degree. If nothing is left the sum telescopes, and if a constant is
left it is one of the classical series, perhaps without some first or last terms.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from thetahat.algebra.calculus.spans import Span, branch, decide, natural, sign_in
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import (
    beta_cdf,
    binomial,
    cos,
    factorial,
    gamma,
    gamma_cdf,
    sin,
)
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    ONE,
    TRUE,
    ZERO,
    Num,
    Term,
    add,
    as_term,
    exp,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    small_integer,
    sqrt,
)

GOSPER = theorem(
    "sum_by_gosper",
    "a telescoping sum",
    """If u(k) h(k) = v(k) h(k+1) along a range, then for any polynomial q the terms
    (u(k) q(k+1) − v(k−1) q(k)) h(k) telescope. With linear factors in u and v, the term at infinity is 0
    whenever the series converges.""",
)
EXPONENTIAL = theorem(
    "exponential_series",
    "the exponential series",
    """The sum of z^j/j! over j ≥ 0 is exp(z). For z > 0, the part from j = m on is exp(z) P(m, z). Its even
    and odd parts give the hyperbolic and circular functions.""",
)
BINOMIAL = theorem(
    "binomial_series",
    "the binomial theorem",
    """The sum of C(n, j) z^j over j ≥ 0 is (1 + z)^n, for every real n where the series converges. If its
    terms are positive, the part from j = m on is the whole times an incomplete beta function.""",
)
VANDERMONDE = theorem(
    "vandermonde_identity",
    "Vandermonde's identity",
    """The sum of (a)_j (b)_j / ((c)_j j!) over j ≥ 0 is (c − b)_n / (c)_n if a = −n, and
    Γ(c) Γ(c−a−b) / (Γ(c−a) Γ(c−b)) if c − a − b > 0.""",
)


@dataclass
class Hypergeometric:
    """polynomial * term, where term(k + 1)/term(k) is ratio * (k + up) ... / ((k + down) ...)."""

    polynomial: Term = ONE
    term: Term = ONE
    ratio: Term = ONE
    ups: list[Term] = field(default_factory=list)
    downs: list[Term] = field(default_factory=list)
    falling: list[tuple[Term, Term]] = field(default_factory=list)  # (base, r) for each base**(c - r k)

    def above(self, k: Term) -> Term:
        return mul(self.ratio, *(k + up for up in self.ups))

    def below(self, k: Term) -> Term:
        return mul(*(k + down for down in self.downs))


def as_hypergeometric(body: Term, span: Span, *, absorb: bool = False) -> Hypergeometric | None:
    """With `absorb`, linear factors of the polynomial go into the term, and nothing is moved back."""
    k, context = span.x, span.context
    coefficient, factors = powers_of(body)
    found = Hypergeometric(term=Num(coefficient))
    for base, count in factors:
        factor = power(base, count)
        if not absorb and base.has(k) and natural(count) and span.facts.coefficients(base, k) is not None:
            found.polynomial *= factor
            continue
        found.term *= factor
        if not factor.has(k):
            continue
        moving = count if count.has(k) else base.children[0] if is_call(base, gamma) else base
        line, times = span.facts.coefficients(moving, k), small_integer(count, 12)
        if line is None or len(line) != 2 or (base.has(k) and times is None):
            return None
        if not base.has(k):
            if not context.knows(line[1] >= 0):
                context.require(ne(base, 0), "a base in the terms may be 0")
            if natural(-line[1]):
                found.falling.append((base, -line[1]))
            found.ratio *= power(base, line[1])
            continue
        assert times is not None
        if is_call(base, gamma):
            slope = small_integer(line[1], 4)
            if slope is None:
                return None
            steps = [(line[0] + step) / slope for step in (range(slope) if slope > 0 else range(slope, 0))]
            ups, downs = (steps, []) if slope > 0 else ([], steps)
            found.ratio *= as_term(slope) ** (slope * times)
        else:
            context.require(ne(line[1], 0), "a factor may not depend on the index")
            ups, downs = [line[0] / line[1] + 1], [line[0] / line[1]]
        found.ups += (ups if times > 0 else downs) * abs(times)
        found.downs += (downs if times > 0 else ups) * abs(times)
    found.ratio = context.simplify(found.ratio)
    found.ups, found.downs = (
        [context.facts.expand(each) for each in side] for side in (found.ups, found.downs)
    )
    _cancel(found, span, 0 if absorb else 40)
    return found


def _cancel(found: Hypergeometric, span: Span, most: int) -> None:
    """A factor above that exceeds one below by an integer is part of the polynomial, if that has no zero."""
    while True:
        gaps = [(natural(up - down, most), up, down) for up in found.ups for down in found.downs]
        for gap, up, down in sorted(
            (each for each in gaps if each[0] is not None), key=lambda each: each[0] or 0
        ):
            steps = [span.x + down + step for step in range(gap or 0)]
            if all(span.facts.knows(ne(step, 0)) for step in steps):
                found.ups.remove(up)
                found.downs.remove(down)
                found.polynomial, found.term = mul(found.polynomial, *steps), found.term / mul(*steps)
                break
        else:
            return


def hypergeometric_sum(body: Term, span: Span) -> Term | None:
    """For a range that starts at an integer, and a series that is known to converge."""
    found = as_hypergeometric(body, span)
    if found is None:
        return None
    k, low, high = span.x, span.low, span.high
    certificate, remainder = reduced(found, span)
    if remainder.has(k):
        return None
    total = ZERO if remainder == ZERO else _classical(found, span)
    if total is None:
        return None
    total *= remainder
    if certificate != ZERO:
        image = found.above(k) * certificate.subs({k: k + 1}) - found.below(k - 1) * certificate
        if not span.facts.is_zero(found.polynomial - remainder - image):
            raise Stuck("the certificate for the sum of {} was not confirmed", body)
        span.context.cite(GOSPER)
        total -= found.below(low - 1) * (certificate * found.term).subs({k: low})
        if not is_infinite(high):
            total += found.above(high) * certificate.subs({k: high + 1}) * found.term.subs({k: high})
    return total


def reduced(found: Hypergeometric, span: Span) -> tuple[Term, Term]:
    """q and r with polynomial = u(k) q(k + 1) - v(k - 1) q(k) + r, where r has the least degree."""
    k, context = span.x, span.context
    weights = span.facts.coefficients(found.polynomial, k) or []
    rise = max(len(found.ups), len(found.downs))
    if len(found.ups) == len(found.downs) and not decide(ne(found.ratio, 1), context):
        found.ratio, rise = ONE, rise - 1
    certificate: Term = ZERO
    while len(weights) > max(rise, 0):
        degree = len(weights) - 1 - rise
        image = span.facts.coefficients(
            found.above(k) * (k + 1) ** degree - found.below(k - 1) * k**degree, k
        )
        if weights[-1] != ZERO:
            if image is None or len(image) != len(weights) or not context.case(ne(image[-1], 0)):
                break
            share = context.simplify(weights[-1] / image[-1])
            certificate += share * k**degree
            weights = [context.simplify(a - share * b) for a, b in zip(weights, image, strict=True)]
        weights.pop()
    return certificate, add(*(weight * k**degree for degree, weight in enumerate(weights)))


def _classical(found: Hypergeometric, span: Span) -> Term | None:
    """In j = k + down - 1, the term is a multiple of z**j (a)_j ... / (j! (c)_j ...)."""
    expand = span.context.facts.expand
    starts = [(expand(span.low + down - 1), place) for place, down in enumerate(found.downs)]
    starts.sort(key=lambda start: (natural(start[0]) is None, natural(start[0]) or 0))
    for start, place in starts[: 1 if len(starts) < 2 else 2]:
        shift = found.downs[place] - 1
        ups = [expand(up - shift) for up in found.ups]
        downs = [expand(down - shift) for other, down in enumerate(found.downs) if other != place]
        series = _Series(
            found, span, start, span.high if is_infinite(span.high) else expand(span.high + shift)
        )
        value = series.value(ups, downs)
        if value is not None:
            return value
    return None


class _Series:
    """The terms from j = first to j = last of a classical series."""

    def __init__(self, found: Hypergeometric, span: Span, first: Term, last: Term) -> None:
        self.found, self.span, self.context, self.first, self.last = found, span, span.context, first, last

    def value(self, ups: list[Term], downs: list[Term]) -> Term | None:
        z, context = self.found.ratio, self.context
        if not ups and not downs:
            context.cite(EXPONENTIAL)
            return self._part(exp(z), None, lambda m: z**m / factorial(m), lambda m: gamma_cdf(m, z), z > 0)
        if not ups and downs in ([HALF], [1 + HALF]) and is_infinite(self.last):
            return self._part(self._even_or_odd(z, downs == [HALF]), None)
        sizes = [] if is_infinite(self.last) else [up for up in ups if context.facts.is_integer(up)]
        sizes = [up for up in sizes if context.knows(self.last <= -up)]
        sizes.sort(key=lambda up: natural(context.facts.expand(-up - self.last)) is None)
        if len(ups) == 1 and not downs:
            context.cite(BINOMIAL)
            return self._binomial(ups[0], z, bool(sizes))
        if len(ups) != 2 or len(downs) != 1 or z != ONE or not (sizes or is_infinite(self.last)):
            return None
        (a, b), c = (ups if not sizes or sizes[0] == ups[0] else ups[::-1]), downs[0]
        context.cite(VANDERMONDE)
        if sizes:
            if self.first != ZERO or self.last != -a:
                context.require(ne(binomial(c - a - 1, -a), 0), "a term beyond the range may not exist")
            return self._part(binomial(c - b - a - 1, -a) / binomial(c - a - 1, -a), -a)
        context.require(all_of(c > 0, c > a, c > b, c > a + b), "no closed form for this series")
        return self._part(gamma(c) * gamma(c - a - b) / (gamma(c - a) * gamma(c - b)), None)

    def _even_or_odd(self, z: Term, even: bool) -> Term:
        context = self.context
        way = 1 if context.knows(z >= 0) else -1 if context.knows(z <= 0) else sign_in(z, context)
        context.cite(EXPONENTIAL)
        # These are even functions of y, so either root will do.
        factors = powers_of(context.simplify(way * z))[1]
        halves = [base ** (count / 2) for base, count in factors if (count / 2).integer]
        y = 2 * mul(*halves) * sqrt(way * z / mul(*halves) ** 2)
        if way == 0 or not (even or context.case(ne(y, 0))):
            return ONE
        if way > 0:
            return (exp(y) + exp(-y)) / 2 if even else (exp(y) - exp(-y)) / (2 * y)
        return cos(y) if even else sin(y) / y

    def _binomial(self, a: Term, z: Term, stops: bool) -> Term | None:
        if stops:
            # Bases with falling exponents go under the same power, where their signs cannot matter.
            n, falling = -a, self.found.falling
            joined = self.context.simplify((1 - z) * mul(*(base**rate for base, rate in falling))) ** n
            return self._part(
                mul(joined, *(base ** (-rate * n) for base, rate in falling)),
                n,
                lambda m: binomial(n, m) * (-z) ** m,
                lambda m: beta_cdf(m, n - m + 1, z / (z - 1)),
                z < 0,
            )
        self.context.require(z < 1, "no closed form for this sum")
        return self._part(
            (1 - z) ** -a,
            None,
            lambda m: gamma(a + m) * z**m / (gamma(a) * factorial(m)),
            lambda m: beta_cdf(m, a, z),
            all_of(z > 0, a > 0),
        )

    def _part(
        self,
        whole: Term,
        size: Term | None,
        term: Callable[[Term], Term] | None = None,
        share: Callable[[Term], Term] | None = None,
        positive: Term | None = None,
    ) -> Term | None:
        """`whole` sums `term(j)` up to `size`. If `positive` holds, `share(m)` of it lies from j = m on."""
        found, span, context = self.found, self.span, self.context
        before = natural(self.first)
        after = (
            0
            if is_infinite(self.last)
            else None
            if size is None
            else natural(context.facts.expand(size - self.last))
        )
        if before is None or after is None:
            if term is None or share is None or positive is None:
                return None
            context.require(all_of(positive, self.first >= 0), "no closed form for this part of the series")
        edge, missing, portion = found.term.subs({span.x: span.low}), [], ONE
        if before is None:
            assert term and share
            edge /= term(self.first)
            portion = branch(self.first > 0, context, lambda _, late: share(self.first) if late else ONE)
        for step in range(1, (before or 0) + 1):
            context.require(ne(found.above(span.low - step), 0), "the series cannot be taken further back")
            edge = edge * found.below(span.low - step) / found.above(span.low - step)
            missing.append(edge)
        if after is None:
            assert share
            early = TRUE if size is None else self.last < size
            portion -= branch(early, context, lambda _, short: share(self.last + 1) if short else ZERO)
        elif after:
            each = found.term.subs({span.x: span.high})
            for step in range(after):
                each = each * found.above(span.high + step) / found.below(span.high + step)
                missing.append(each)
        return edge * whole * portion - add(*missing)
