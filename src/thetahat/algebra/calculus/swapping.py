"""Taking a finite sum out of an integral or a series."""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.calculus.hypergeometric import BINOMIAL
from thetahat.algebra.calculus.spans import Span
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import binomial
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.terms import (
    MINUS_ONE,
    ONE,
    Add,
    Binder,
    Mul,
    Sym,
    Term,
    add,
    fresh,
    powers_of,
    sum_over,
    summands,
)

# An integral or a sum: of a body, in a variable, between two limits.
Total = Callable[[Term, Sym, Term, Term, Context], Term]


def with_sums_outside(body: Term, span: Span, total: Total, summate: Total) -> Term:
    parts = span.facts.collect(body, lambda part: part.has(span.x))
    return add(*(_of_term(monomial * weight, span, total, summate) for monomial, weight in parts.items()))


def _of_term(term: Term, span: Span, total: Total, summate: Total) -> Term:
    x, context = span.x, span.context
    sums = [
        base for base, count in powers_of(term)[1] if count == ONE and is_finite_sum(base) and base.has(x)
    ]
    with sufficient("a term under the sign"):
        if not any(isinstance(part, Binder) and part.has(x) for part in term.walk()):
            return total(term, x, span.low, span.high, context)
        each = sums[0] if sums else None
        if not isinstance(each, Binder) or each.low.has(x) or each.high.has(x):
            raise Stuck("no rule takes the sum out of {}", term)
        index, inner = each.opened()
        inside = context.over(index, each.low, each.high)
        value = total(term / each * inner, x, span.low, span.high, inside)
        return summate(value, index, each.low, each.high, context)


def by_binomial_theorem(body: Term, span: Span, total: Total, summate: Total) -> Term | None:
    """For a power (1 - u)**n at a symbolic n, where u is exponential, as in the mean of a maximum."""
    x = span.x
    for base, count in (pair for part in body.walk() if isinstance(part, Mul) for pair in part.factors):
        if not isinstance(base, Add) or len(summands(base)) != 2 or not base.has(x):
            continue
        if count.has(x) or not (count.leaves and count.integer and span.context.knows(count >= 0)):
            continue
        for first, second in (summands(base), summands(base)[::-1]):
            u = span.facts.simplify(-second / first) if span.facts.knows(first > 0) else ONE
            if _is_exponential(u, x) and span.facts.knows(u > 0) and span.facts.knows(u <= 1):
                k, rest = fresh("j", integer=True), fresh()
                line = span.facts.coefficients(_replaced(body, base, count, first**count * (1 + rest)), rest)
                if line is None or len(line) != 2:
                    return None
                tail = sum_over(k, MINUS_ONE**k * binomial(count, k) * u**k * line[1], 1, count)
                span.context.cite(BINOMIAL)
                return _of_term(line[0], span, total, summate) + _of_term(tail, span, total, summate)
    return None


def _is_exponential(term: Term, x: Sym) -> bool:
    return term.has(x) and not any(base.has(x) for base, _ in powers_of(term)[1])


def _replaced(term: Term, base: Term, count: Term, value: Term) -> Term:
    if isinstance(term, Mul) and (base, count) in term.factors:
        return term / base**count * value
    return term.map(lambda part: _replaced(part, base, count, value)) if isinstance(term, Add | Mul) else term
