"""Sums whose length grows with an integer n, from a recurrence in n that Zeilberger's method finds."""

from __future__ import annotations

from thetahat.algebra.calculus.hypergeometric import as_hypergeometric, hypergeometric_sum, reduced
from thetahat.algebra.calculus.spans import Span, natural
from thetahat.algebra.context import Context
from thetahat.algebra.functions import gamma
from thetahat.algebra.indexed import Range, unrolled
from thetahat.algebra.logic import ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NONNEGATIVE,
    POSITIVE,
    Sym,
    Term,
    add,
    as_term,
    fresh,
    is_call,
    powers_of,
    product_over,
)

RECURRENCE = theorem(
    "sum_by_recurrence",
    "induction, with a step that telescopes (Zeilberger's method)",
    "If S(m + 1) = c(m) S(m) for each m from a up to n − 1, then S(n) is S(a) times the product of the c(m).",
)
MOST_STRIDE, MOST_FIRST = 3, 20


def by_recurrence(body: Term, span: Span) -> Term | None:
    k, low, high, context = span.x, span.low, span.high, span.context
    gammas = sum(
        abs(natural(count) or natural(-count) or 0)
        for base, count in powers_of(body)[1]
        if is_call(base, gamma) and base.has(k)
    )
    if (
        not span.is_finite
        or low.leaves
        or len(high.symbols) != 1
        or not high.plain
        or span.known
        or gammas < 3
    ):
        return None
    (n,), m = high.symbols, fresh("m", integer=True)
    stride = natural(context.facts.expand(high.subs({n: n + 1}) - high), MOST_STRIDE)
    start = next(
        (
            edge
            for edge in range(MOST_FIRST, -1, -1)
            if context.facts.evident(n - edge) in (POSITIVE, NONNEGATIVE)
        ),
        None,
    )
    if not stride or start is None or not n.integer or not _holds_from(start, n, m, context):
        return None
    first = unrolled(Range(k, low, high.subs({n: start})), body.subs({n: start}), MOST_STRIDE * MOST_FIRST)
    inner, last = context.over(m, as_term(start), n - 1), high.subs({n: m})
    here, onward = body.subs({n: m}), body.subs({n: m + 1})
    step = Span(k, low, last, inner)
    ratio = _ratio(here, onward, step) if first and inner.knows(last >= low) else None
    if ratio is None or not first:
        return None
    change = hypergeometric_sum(step.facts.simplify(onward - ratio * here), step)
    if change is None or not inner.facts.is_zero(
        add(change, *(onward.subs({k: last + j + 1}) for j in range(stride)))
    ):
        return None
    context.cite(RECURRENCE)
    return add(*first) * context.simplify(product_over(m, ratio, start, n - 1))


def _holds_from(start: int, n: Sym, m: Sym, context: Context) -> bool:
    """Whether all that is known of n holds for each integer from the start up to it."""
    facts = context.facts.over(m, as_term(start), n)
    return all(facts.knows(fact.subs({n: m})) for fact in context.facts.conditions if fact.has(n))


def _ratio(here: Term, onward: Term, span: Span) -> Term | None:
    """A guess at the c for which onward - c * here telescopes."""
    c = fresh("c")
    found = as_hypergeometric(span.facts.simplify(onward - c * here), span)
    rest = None if found is None else span.facts.coefficients(reduced(found, span)[1], span.x)
    line = span.facts.coefficients(rest[-1], c) if rest else None
    if line is None or len(line) != 2:
        return None
    ratio = span.context.simplify(-line[0] / line[1])
    exists = all(
        span.context.knows(ne(base, 0)) for base, count in powers_of(ratio)[1] if natural(count) is None
    )
    return ratio if exists else None
