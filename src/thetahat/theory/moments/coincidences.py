"""The ways in which positions may coincide, and sums over the indices at which they do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from math import factorial, prod

from thetahat.algebra.indexed import Range
from thetahat.algebra.logic import eq, indicator
from thetahat.algebra.terms import Term, mul, sum_over

Partition = tuple[tuple[int, ...], ...]
Position = tuple[Term, ...]


def summed_where_equal(factors: list[Term], spans: list[Range], blocks: Sequence[Sequence[Position]]) -> Term:
    """The product summed over the indices at which the positions of each block coincide."""
    limits: dict[Term, tuple[Term, Term]] = {span.index: (span.low, span.high) for span in spans}
    nested = frozenset().union(*(end.leaves for ends in limits.values() for end in ends))
    merged: dict[Term, Term] = {}
    factors = list(factors)
    for first, *others in blocks:
        for other in others:
            for a, b in zip(first, other, strict=True):
                a, b = a.subs(merged), b.subs(merged)
                if a != b and a in limits and limits[a] == limits.get(b) and nested.isdisjoint((a, b)):
                    merged = {key: value.subs({b: a}) for key, value in merged.items()} | {b: a}
                else:
                    factors.append(indicator(eq(a, b)))
    return summed(
        [each.subs(merged) for each in factors], [span for span in spans if span.index not in merged]
    )


def summed(factors: list[Term], spans: list[Range]) -> Term:
    """The product summed over the ranges, outermost first."""
    for span in reversed(spans):
        inside = [factor for factor in factors if factor.has(span.index)]
        total = sum_over(span.index, mul(*inside), span.low, span.high) if inside else span.length
        factors = [*(factor for factor in factors if not factor.has(span.index)), total]
    return mul(*factors)


@cache
def partitions(count: int) -> tuple[Partition, ...]:
    if count == 0:
        return ((),)
    last = count - 1
    return tuple(
        (*smaller[:place], (*smaller[place], last), *smaller[place + 1 :])
        if place < len(smaller)
        else (*smaller, (last,))
        for smaller in partitions(last)
        for place in range(len(smaller) + 1)
    )


def coarser(partition: Partition) -> Iterator[tuple[Partition, int]]:
    """Each partition that joins blocks of this one, with the Möbius function between them."""
    for groups in partitions(len(partition)):
        blocks = sorted(
            tuple(sorted(item for place in group for item in partition[place])) for group in groups
        )
        yield tuple(blocks), prod((-1) ** (len(group) - 1) * factorial(len(group) - 1) for group in groups)
