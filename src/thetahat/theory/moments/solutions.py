"""The lines that expand a polynomial statistic and average its parts. No verdict rests on them."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.terms import ONE, Binder, Term, add
from thetahat.laws.model import model_of
from thetahat.theory import shown
from thetahat.theory.moments.draws import only_draw
from thetahat.theory.moments.linearity import LINEARITY
from thetahat.theory.moments.power_sums import POWER_SUMS
from thetahat.theory.moments.types import Expect

MOST_LINES = 5


def _is_simple(part: Term, context: Context) -> bool:
    """Whether it is a function of one draw, or a sum of such over different independent draws."""
    if not (isinstance(part, Binder) and is_finite_sum(part)):
        return only_draw(part) is not None
    index, body = part.opened()
    entry = only_draw(body)
    return entry is not None and entry.indices == (index,) and model_of(entry.array, context).replace


def tell_polynomial(term: Term, context: Context, expect: Expect) -> None:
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
