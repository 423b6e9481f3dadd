"""Limits at the ends of a range, and exactly when an integral or a series converges there."""

from __future__ import annotations

from enum import Enum

from thetahat.algebra.calculus.expansions import Coarse, Expansion, Series, expansions
from thetahat.algebra.calculus.scales import UNIT, Scale, W, borderline, ranked
from thetahat.algebra.calculus.spans import Span, plainly
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.functions import absolute
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import all_of, any_of, eq, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    FALSE,
    INFINITY,
    NEGATIVE,
    NONPOSITIVE,
    ONE,
    TRUE,
    ZERO,
    Term,
    exp,
    has_sign,
    is_infinite,
    mul,
    power,
    powers_of,
)

COMPARISON = theorem(
    "convergence_by_comparison",
    "comparing with powers and exponentials at each end",
    """A function that is continuous inside a range has a finite integral exactly if the leading term of its
    asymptotic expansion at each end has one. The same holds of a series, by the integral test. A series whose
    terms alternate, and from some point on fall in size, converges exactly if they tend to 0.""",
)


class Conditional(Enum):
    """What to make of a series that converges, but not absolutely."""

    UNDECIDED = "undecided"
    EXISTS = "exists"  # a series as written has its terms in order
    DIVERGES = "diverges"  # a mean has no order of terms


def limit_at(term: Term, span: Span, end: Term, inward: int) -> Term:
    """The limit from inside the range, which may be INFINITY or its negative."""
    if not term.has(span.x):
        return term
    if not is_infinite(end) and is_total(span.apart(term)[1]) and term.plain:
        return term.subs({span.x: end})
    for near in expansions(span, end, inward):
        try:
            way, level, _ = near.tendency(near.of(term))
        except Coarse:
            continue
        return way * INFINITY if way else level
    raise Stuck("no rule gives the limit of {} at an end of the range", term)


def change(term: Term, span: Span) -> Term:
    """The limit at the upper end less that at the lower. Stuck unless both are finite."""
    low, high = (limit_at(term, span, *end) for end in span.ends)
    if is_infinite(low) or is_infinite(high):
        raise Stuck("{} has no finite limit at an end of the range", term)
    return high - low


def _falls(scale: Scale, ratio: Term, near: Expansion) -> Term:
    """The condition under which scale * |ratio|**w tends to 0."""
    context, size = near.context, near.context.simplify(absolute(ratio))
    pairs = ranked(scale if size == ONE else Scale({W: ZERO, **scale.weights}), near.sign)
    if size != ONE and all(key != W for key, _ in pairs):
        raise Stuck("cannot compare the terms with a geometric series")
    condition: Term = FALSE
    for key, weight in reversed(pairs):
        gaps = [weight]
        if key == W and size != ONE:
            signed = [size] if context.knows(ratio >= 0) or context.knows(ratio <= 0) else [ratio, -ratio]
            gaps = [each * exp(weight) - 1 for each in signed]
        gaps = [context.simplify(gap) for gap in gaps]
        below, level = (
            all_of(*(plainly(has_sign(gap, s), context) for gap in gaps)) for s in (NEGATIVE, NONPOSITIVE)
        )
        if condition is TRUE or condition is FALSE:
            condition = level if condition is TRUE else below
        else:
            condition = all_of(level, any_of(below, condition))
        if context.knows(condition) or context.knows(negate(condition)):
            condition = TRUE if context.knows(condition) else FALSE
    if size == ONE or pairs[0][0] == W or context.knows(size > 0):
        return condition
    return any_of(condition, eq(ratio, 0))


def _geometric_part(body: Term, span: Span) -> tuple[Term, Term]:
    """The body as ratio**x times the rest, up to a factor that is 0 only if the ratio is."""
    ratios, rest = [], []
    for base, exponent in powers_of(body)[1]:
        line = None if base.has(span.x) else span.facts.coefficients(exponent, span.x)
        if line is not None and len(line) == 2 and (line[1].integer or span.context.knows(base > 0)):
            ratios.append(power(base, line[1]))
        else:
            rest.append(power(base, exponent))
    return mul(*ratios), mul(*rest)


def need_convergence(body: Term, span: Span, conditional: Conditional = Conditional.UNDECIDED) -> None:
    """Tell the context exactly where a body from `smooth_pieces` has an integral or a sum."""
    for end, inward in span.ends:
        if is_infinite(end) or not span.x.integer:
            _at_end(body, span, end, inward, conditional)
    span.context.cite(COMPARISON)


def surely_converges(body: Term, span: Span) -> bool:
    """Whether it converges absolutely in this case, which may be narrowed to tell."""
    try:
        with span.context.tentatively():
            for end, inward in span.ends:
                if is_infinite(end) or not span.x.integer:
                    _at_end(body, span, end, inward, None)
    except TooLarge:
        raise
    except Stuck:
        return False
    return True


def _at_end(body: Term, span: Span, end: Term, inward: int, conditional: Conditional | None) -> None:
    """With `conditional` None, divergence is only `Stuck`."""
    context, ratio = span.context, ONE
    fixed, body = span.apart(body)
    if span.x.integer:
        ratio, body = _geometric_part(body, span)
        ratio = ratio**-inward
    stretch = UNIT if is_infinite(end) else W**-2
    what = "series" if span.x.integer else "integral"
    enough: Term = FALSE
    for near in expansions(span, end, inward):
        try:
            series = near.of(body).times(fixed, stretch)
            conditions = {scale: _falls(borderline(scale), ratio, near) for scale in series.scales}
            open_scales = [scale for scale, each in conditions.items() if not context.knows(each)]
            if not open_scales:
                return
            enough = all_of(*conditions.values())
            terms = {scale: weight for scale, weight in series.terms.items() if scale in open_scales}
            lead = near.leading(Series(terms, [error for error in series.errors if error in open_scales]))
        except Coarse:
            continue
        except TooLarge:
            raise
        except Stuck:
            if enough is FALSE:
                raise
            break
        if lead is None:
            return
        condition = conditions[lead[0]]
        if conditional is None:
            enough = condition
            break
        vanishes = condition if context.knows(ratio >= 0) else _falls(lead[0], ratio, near)
        if conditional is not Conditional.DIVERGES and vanishes != condition:
            context.need(vanishes, f"the {what} diverges", diverges=True)
            context.need(any_of(condition, ratio < 0), f"the {what} diverges", diverges=True)
            if conditional is Conditional.EXISTS and not near.oscillates:
                return
            enough = condition
            break
        context.need(condition, f"the {what} diverges", diverges=True)
        return
    context.require(enough, f"cannot tell whether the {what} converges absolutely")
