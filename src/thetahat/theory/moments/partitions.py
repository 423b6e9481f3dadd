"""Polynomials in sums with weights, lags, several indices or laws that change with the index.

The mean of a product of functions of draws is a sum over the partitions of its factors: each block
gives a joint cumulant, which is 0 unless its factors are functions of one and the same draw.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from thetahat.algebra.budget import spend
from thetahat.algebra.failures import TooLarge
from thetahat.algebra.indexed import flatten
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, ZERO, Array, Entry, Term, add, mul, small_integer
from thetahat.theory.moments.coincidences import summed_where_equal
from thetahat.theory.moments.draws import Draws, only_draw

MOST_FACTORS = 10
PARTITIONS = theorem(
    "mean_of_product_by_cumulants",
    "expanding, and using the independence of the draws",
    """The mean of a product is the sum, over the partitions of its factors, of the products of the blocks'
    joint cumulants, wherever the moments are finite. A joint cumulant of independent variables is 0.""",
)
Factor = tuple[Entry, Term]  # a draw, and a function of the typical draw's value


def expect(term: Term, draws: Draws) -> Term | None:
    flat = []
    for monomial, coefficient in draws.context.facts.collect(term, lambda part: part.random).items():
        ranges, parts = flatten(monomial)
        weight: Term = ONE
        functions: dict[Entry, Term] = {}
        for part in parts:
            if not part.random:
                weight *= part
                continue
            entry = only_draw(part)
            if entry is None:
                return None
            function = part.subs({entry: draws.value(entry.array)})
            if function.has(*(span.index for span in ranges)):
                return None
            functions[entry] = functions.get(entry, ONE) * function
        if any(span.low.random or span.high.random for span in ranges):
            return None
        if len(functions) > MOST_FACTORS:
            raise TooLarge(f"a product of more than {MOST_FACTORS} weighted sums")
        flat.append((coefficient, ranges, weight, list(functions.items())))
    cumulants = _Cumulants(draws)
    means = []
    for coefficient, ranges, weight, factors in sorted(flat, key=lambda row: -len(row[3])):
        cumulants.need_moments(factors)
        sums = [
            summed_where_equal(
                [weight, value], ranges, [[draw.indices for draw in block] for block in blocks]
            )
            for value, blocks in cumulants.partitions(factors)
        ]
        means.append(coefficient * add(*sums))
    draws.context.cite(PARTITIONS)
    return add(*means)


class _Cumulants:
    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self.memo: dict[tuple[Term, ...], Term] = {}

    def need_moments(self, factors: list[Factor]) -> None:
        """A cumulant of 0 makes the other factors' values irrelevant, but they must still have means."""
        for place, (first, own) in enumerate(factors):
            partners = (each for entry, each in factors[place + 1 :] if _may_coincide(first, entry))
            self.joint(first.array, tuple(sorted([own, *partners], key=hash)))

    def partitions(self, factors: list[Factor]) -> Iterator[tuple[Term, list[list[Entry]]]]:
        """Each partition that may count, with the product of its cumulants."""
        if not factors:
            yield ONE, []
            return
        (first, own), rest = factors[0], factors[1:]
        partners = [k for k, (entry, _) in enumerate(rest) if _may_coincide(first, entry)]
        for size in range(len(partners), -1, -1):
            for chosen in combinations(partners, size):
                spend(10)
                typical = self.joint(
                    first.array, tuple(sorted([own, *(rest[k][1] for k in chosen)], key=hash))
                )
                if typical != ZERO:
                    value = typical.subs(
                        dict(zip(self.draws.place(first.array).indices, first.indices, strict=True))
                    )
                    for others, blocks in self.partitions(
                        [each for k, each in enumerate(rest) if k not in chosen]
                    ):
                        yield value * others, [[first, *(rest[k][0] for k in chosen)], *blocks]

    def joint(self, array: Array, functions: tuple[Term, ...]) -> Term:
        if functions not in self.memo:
            value = self.draws.mean(array, mul(*functions))
            places = range(1, len(functions))
            for size in range(len(places)):
                for chosen in combinations(places, size):
                    others = mul(*(functions[k] for k in places if k not in chosen))
                    value -= self.joint(
                        array, (functions[0], *(functions[k] for k in chosen))
                    ) * self.draws.mean(array, others)
            self.memo[functions] = self.draws.context.simplify(value)
        return self.memo[functions]


def _may_coincide(first: Entry, second: Entry) -> bool:
    return first.array == second.array and not any(
        small_integer(a - b) for a, b in zip(first.indices, second.indices, strict=True)
    )
