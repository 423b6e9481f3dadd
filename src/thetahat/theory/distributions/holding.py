"""Computing with some statistics held fixed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.logic import negate
from thetahat.algebra.terms import (
    Array,
    Member,
    Sym,
    Term,
    fresh,
    has_sign,
)
from thetahat.theory.distributions.draws import renamed
from thetahat.theory.pieces import Compute, in_pieces, without_lines


def held_symbols(statistics: Iterable[Term]) -> dict[Term, Sym]:
    return {statistic: fresh("t", integer=statistic.integer) for statistic in statistics}


def holding(
    compute: Compute, held: Mapping[Term, Sym], context: Context, samples: Mapping[Array, Array] | None = None
) -> Term:
    """The value where each statistic is fixed at its symbol, as a function of the statistics.

    `samples` fixes whole samples, each at an array that is not random. If the value is missing with
    positive probability, so is the whole.
    """
    back = {symbol: statistic for statistic, symbol in held.items()}
    frozen = {fixed: sample for sample, fixed in (samples or {}).items()}
    ranges = []
    for statistic, symbol in held.items():
        ranges.append(has_sign(symbol, context.facts.sign(statistic)))
        if isinstance(statistic, Member) and (known := context.facts.arrays.get(statistic.array)):
            low, high = known.bounds(statistic)
            ranges += [symbol > low, symbol < high] if known.strict else [symbol >= low, symbol <= high]

    def restored(term: Term) -> Term:
        for fixed, sample in frozen.items():
            term = renamed(term, fixed, sample)
        return term.subs(back)

    def missing(where: Term, error: Missing) -> None:
        context.need(restored(negate(where)), error.args[0], diverges=error.diverges)

    def surely(condition: Term, _: Facts) -> bool:
        return context.knows(restored(condition))

    arrays = {fixed: context.facts.arrays[sample] for fixed, sample in frozen.items()}
    facts = context.facts.plus(*ranges, arrays=arrays)
    try:
        with without_lines(context):
            return restored(in_pieces(compute, [*back, *frozen], facts, context, surely, missing))
    except Stuck as error:
        raise type(error)(
            *(restored(part) if isinstance(part, Term) else part for part in error.args)
        ) from None
