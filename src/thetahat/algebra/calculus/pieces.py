"""The pieces of a range on which a function has no kink and no pole."""

from __future__ import annotations

from thetahat.algebra.calculus.cuts import OnTerm, by_sign, first_kink, without_kinks
from thetahat.algebra.calculus.spans import Span
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import (
    gamma,
    log,
    polygamma,
)
from thetahat.algebra.terms import (
    E_BASE,
    NEGATIVE,
    NULL,
    POSITIVE,
    Mul,
    Term,
    has_sign,
    is_call,
    small_integer,
)


def smooth_pieces(term: Term, span: Span, then: OnTerm) -> Term:
    """Like `without_kinks`, in normal form. On an interval, each base keeps one strict sign."""

    def simplified(part: Span, plain: Term) -> Term:
        plain = part.facts.simplify(plain)
        if first_kink(plain, part) is not None:
            return smooth_pieces(plain, part, then)
        unsure = None if part.x.integer else _may_vanish(plain, part)
        if unsure is None:
            return then(part, plain)

        def signed(piece: Span, sign: int) -> Term:
            if sign == NULL:
                raise Stuck("{} vanishes along the range", unsure)
            if piece.facts.sign(unsure) != sign:
                piece = piece.knowing(has_sign(unsure, sign))
                if piece.facts.sign(unsure) != sign:
                    raise Stuck("cannot tell the sign of {}", unsure)
            return smooth_pieces(plain, piece, then)

        return by_sign(unsure, part, signed)

    return without_kinks(term, span, simplified)


def _may_vanish(term: Term, span: Span) -> Term | None:
    for part in reversed(list(term.walk())):
        if not part.has(span.x) or not part.leaves <= term.leaves:
            continue
        bases = [part.children[0]] if is_call(part, log) else []
        if type(part) is Mul:
            bases = [
                b for b, count in part.factors if b is not E_BASE and not (small_integer(count, 200) or 0) > 0
            ]
        elif (is_call(part, gamma) or is_call(part, polygamma)) and not span.facts.knows(
            part.children[-1] > 0
        ):
            raise Stuck("{} may have a pole in the range", part)
        for base in bases:
            if base.has(span.x) and span.facts.sign(base) not in (POSITIVE, NEGATIVE):
                return base
    return None
