"""An integrand taken apart into the kinds of factor that the rules know."""

from __future__ import annotations

from dataclasses import dataclass, field

from thetahat.algebra.calculus.spans import Span, natural
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import log
from thetahat.algebra.terms import (
    E_BASE,
    MINUS_ONE,
    NEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Add,
    Num,
    Term,
    add,
    exp,
    is_call,
    mul,
    power,
    powers_of,
    summands,
)


@dataclass
class Line:
    """base**power * log(base)**logs, where base = slope * (x - root) is positive along the range."""

    base: Term
    slope: Term
    root: Term
    power: Term = ZERO
    logs: int = 0


@dataclass
class Product:
    """constant * polynomial * exp(exponent) * the lines * the other powers."""

    constant: Term
    polynomial: Term = ONE
    exponent: Term = ZERO
    lines: list[Line] = field(default_factory=list)
    others: list[tuple[Term, Term]] = field(default_factory=list)

    @property
    def has_logs(self) -> bool:
        return any(line.logs for line in self.lines)


def taken_apart(body: Term, span: Span) -> Product:
    """For a body from `smooth_pieces`, or a term of one."""
    coefficient, factors = powers_of(body)
    product, x, facts = Product(Num(coefficient)), span.x, span.facts
    lines: dict[Term, Line] = {}
    for base, count in factors:
        if count.has(x) and (base is E_BASE or (not base.has(x) and facts.knows(base > 0))):
            product.exponent += count * log(base)
            continue
        if not (base.has(x) or count.has(x)):
            product.constant *= power(base, count)
            continue
        logs = natural(count, 12) if is_call(base, log) else None
        inner = base.children[0] if logs else base
        if not logs and natural(count) and facts.coefficients(base, x) is not None:
            product.polynomial *= power(base, count)
            continue
        weights = (
            None if count.has(x) or len(facts.coefficients(inner, x) or ()) != 2 else span.coefficients(inner)
        )
        if weights is None:
            product.others.append((base, count))
        elif len(weights) == 1:
            product.constant *= power(log(weights[0]) if logs else weights[0], count)
        else:
            sign = facts.sign(inner)
            if sign == NEGATIVE and not logs and facts.is_integer(count):
                inner, weights = -inner, [-weight for weight in weights]
                product.constant *= MINUS_ONE**count
            elif sign != POSITIVE:
                raise Stuck("cannot tell the sign of {}", inner)
            root = span.context.simplify(-weights[0] / weights[1])
            line = lines.setdefault(inner, Line(inner, weights[1], root))
            line.logs, line.power = line.logs + (logs or 0), line.power + (ZERO if logs else count)
    product.lines = list(lines.values())
    if product.exponent != ZERO:
        pieces = summands(facts.expand(product.exponent))
        product.constant *= exp(add(*(piece for piece in pieces if not piece.has(x))))
        product.exponent = add(*(piece for piece in pieces if piece.has(x)))
    return product


def terms_of(body: Term, span: Span, *, fully: bool = False) -> list[Term]:
    """The body as a sum of products. Polynomial factors stay whole unless `fully`."""
    x = span.x
    whole, opened = [], []
    for base, count in powers_of(body)[1]:
        is_sum = type(base) is Add and base.has(x) and natural(count)
        if is_sum and (fully or span.facts.coefficients(base, x) is None):
            opened.append(power(base, count))
        else:
            whole.append(power(base, count))
    if not opened:
        return [body]
    rest = mul(Num(powers_of(body)[0]), *whole)
    parts = span.facts.collect(mul(*opened), lambda part: part.has(x) and (fully or part != x))
    return [span.facts.simplify(rest * monomial * weight) for monomial, weight in parts.items()]
