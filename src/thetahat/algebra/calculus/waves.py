"""Products of sines and cosines of linear functions."""

from __future__ import annotations

from thetahat.algebra.budget import spend
from thetahat.algebra.calculus.products import Product
from thetahat.algebra.calculus.spans import Span, natural
from thetahat.algebra.functions import cos, falling, sin
from thetahat.algebra.logic import any_of, ne
from thetahat.algebra.terms import ONE, ZERO, Term, add, exp, is_call

# For each angle, the weights of its cosine and its sine.
Waves = dict[Term, tuple[Term, Term]]


def as_waves(powers: list[tuple[Term, Term]], span: Span) -> Waves | None:
    """The product as a sum, by the addition formulas."""
    waves: Waves = {ZERO: (ONE, ZERO)}
    for base, count in powers:
        times = natural(count, 24)
        if not (is_call(base, sin) or is_call(base, cos)) or times is None:
            return None
        turn = base.children[0]
        if len(span.facts.coefficients(turn, span.x) or ()) != 2:
            return None
        for _ in range(times):
            spend(20 * len(waves))
            before, waves = waves, {}
            for angle, (c, s) in before.items():
                for way in (1, -1):
                    new = (c, s) if is_call(base, cos) else (-way * s, way * c)
                    old = waves.get(angle + way * turn, (ZERO, ZERO))
                    waves[angle + way * turn] = old[0] + new[0] / 2, old[1] + new[1] / 2
    return waves


def frequency(angle: Term, span: Span) -> Term:
    return [*(span.facts.coefficients(angle, span.x) or ()), ZERO][1]


def wave_primitive(product: Product, exponent: list[Term], span: Span) -> Term | None:
    """Of a polynomial times exp(a x) times sines and cosines."""
    waves = None if product.lines or len(exponent) > 2 else as_waves(product.others, span)
    if waves is None:
        return None
    x, a, parts = span.x, [*exponent, ZERO][1], []
    terms = span.about(product.polynomial, ZERO)
    for angle, pair in waves.items():
        b = frequency(angle, span)
        moves = span.context.case(any_of(ne(a, 0), ne(b, 0)))
        for degree, weight in terms:
            c, s = pair
            if not moves:
                parts.append(weight * (c * cos(angle) + s * sin(angle)) * x ** (degree + 1) / (degree + 1))
                continue
            for k in range(degree + 1):
                c, s = (a * c - b * s) / (a**2 + b**2), (a * s + b * c) / (a**2 + b**2)
                wave = c * cos(angle) + s * sin(angle)
                parts.append((-1) ** k * weight * falling(degree, k) * x ** (degree - k) * wave)
    return exp(a * x) * add(*parts)
