"""Worked solutions for moments. They retell a result at a textbook's grain, and no verdict rests on them."""

from __future__ import annotations

from itertools import combinations

from thetahat.algebra.context import Context
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, Binder, Term, add, fresh, sum_over
from thetahat.laws.model import model_of
from thetahat.theory import shown
from thetahat.theory.moments.draws import are_independent, draws_in, only_draw
from thetahat.theory.moments.power_sums import POWER_SUMS
from thetahat.theory.moments.types import Expect
from thetahat.theory.one_variable import MOMENTS

LINEARITY = theorem(
    "mean_of_sum",
    "linearity of expectation",
    """If each term of a finite linear combination has a mean, the combination has the same combination of
    the means.""",
)
INDEPENDENT_VARIANCES = theorem(
    "variance_of_independent_sum",
    "variances of independent terms add",
    """The variance of a linear combination of independent terms is the sum of their variances times the
    squared weights.""",
)
MOST_LINES = 5


def _is_simple(part: Term, context: Context) -> bool:
    """Whether it is a function of one draw, or a sum of such over different independent draws."""
    if not (isinstance(part, Binder) and is_finite_sum(part)):
        return only_draw(part) is not None
    index, body = part.opened()
    entry = only_draw(body)
    return entry is not None and entry.indices == (index,) and model_of(entry.array, context).replace


def _first_if_typical(total: Binder, context: Context) -> Term | None:
    """The first term of a sum, if all its terms have one law."""
    index, body = total.opened()
    (entry,) = draws_in(body)
    alike = model_of(entry.array, context).is_iid and not body.subs({entry: fresh()}).has(index)
    return total.at(total.low) if alike and context.knows(total.high >= total.low) else None


def _linear_parts(term: Term, context: Context) -> dict[Term, Term] | None:
    """The weights, if the statistic is a linear combination of terms that use different draws."""
    parts = context.facts.collect(term, lambda part: part.random)
    random = [part for part in parts if part != ONE]
    if len(random) > 3 or not all(_is_simple(part, context) for part in random):
        return None
    return parts if all(are_independent(a, b, context) for a, b in combinations(random, 2)) else None


def tell_linear(term: Term, context: Context, expect: Expect, *, variance: bool) -> bool:
    """The mean or variance of one draw, and then of the combination. False for any other statistic."""
    parts = _linear_parts(term, context)
    if parts is None or (parts == {term: ONE} and not term.height):
        return False
    query, pieces = shown.VAR if variance else shown.E, []
    for part, weight in parts.items():
        if part == ONE:
            pieces += [] if variance else [weight]
            continue
        typical: Term | None = part
        general = query(part)
        if isinstance(part, Binder):
            index, body = part.opened()
            typical, general = (
                _first_if_typical(part, context),
                sum_over(index, query(body), part.low, part.high),
            )
        if typical is not None:
            with context.quietly():
                value = (
                    expect(typical**2, context) - expect(typical, context) ** 2
                    if variance
                    else expect(typical, context)
                )
            context.cite(MOMENTS, query(typical), context.simplify(value), reason="from the law of one draw")
        pieces.append(weight ** (2 if variance else 1) * general)
    context.cite(INDEPENDENT_VARIANCES if variance else LINEARITY, query(term), add(*pieces))
    return True


def tell_polynomial(term: Term, context: Context, expect: Expect) -> None:
    if tell_linear(term, context, expect, variance=False):
        return
    parts = context.facts.collect(term, lambda part: part.random)
    if not 1 < len(parts) <= MOST_LINES:
        return
    for part in sorted((part for part in parts if part != ONE), key=lambda part: len(repr(part))):
        with context.quietly():
            value = context.simplify(expect(part, context))
        alone = _is_simple(part, context)
        reason = (
            "linearity, and the moments of one draw"
            if alone
            else "multiplying out, with different draws independent"
        )
        context.cite(POWER_SUMS, shown.E(part), value, reason=reason)
    whole = add(*(weight * (shown.E(part) if part != ONE else part) for part, weight in parts.items()))
    context.cite(
        LINEARITY, shown.E(term), whole, reason="expanding the statistic, and linearity of expectation"
    )
